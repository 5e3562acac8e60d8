//! SET, USE, LOCK TABLES and transaction control.

use sqlparser::tokenizer::Token;

use super::data_type::parse_character_set_name;
use super::{parse_name, parse_table_name, parse_word_or_string, peek_name, reject, require_keywords, skip_statement};
use crate::Result;
use crate::dialect::mysql::charsets::select_collation;
use crate::dialect::mysql::variables::GLOBAL_PREFIX;
use crate::sql::parser::Parser;
use crate::sql::{Expr, SavepointCommand, StatementKind, TableLock};
use crate::types::Value;

type VariableAssignments = Vec<(String, Option<Expr>)>;

/// Returns `None`, without moving, at any other statement.
pub fn parse_session_statement(parser: &mut Parser<'_>) -> Result<Option<StatementKind>> {
    let savepoint_commands = [
        ("SAVEPOINT", SavepointCommand::Define),
        ("RELEASE SAVEPOINT", SavepointCommand::Release),
        ("ROLLBACK TO SAVEPOINT", SavepointCommand::RollBack),
        ("ROLLBACK WORK TO SAVEPOINT", SavepointCommand::RollBack),
        ("ROLLBACK TO", SavepointCommand::RollBack),
        ("ROLLBACK WORK TO", SavepointCommand::RollBack),
    ];
    let transaction_commands = [
        ("BEGIN", StatementKind::Begin),
        ("START TRANSACTION", StatementKind::Begin),
        ("COMMIT", StatementKind::Commit),
        ("ROLLBACK", StatementKind::RollBack),
    ];
    Ok(Some(if parser.consume_keywords("SET") {
        parse_set(parser)?
    } else if parser.consume_keywords("USE") {
        StatementKind::SetDefaultDatabase(parse_word_or_string(parser, "a database's name")?)
    } else if parser.consume_any(&["LOCK TABLES", "LOCK TABLE"]) {
        StatementKind::LockTables(parser.parse_comma_separated(parse_table_lock)?)
    } else if parser.consume_any(&["UNLOCK TABLES", "UNLOCK TABLE"]) {
        StatementKind::LockTables(Vec::new())
    } else if let Some(command) = parser.consume_one_of(&savepoint_commands) {
        StatementKind::Savepoint(command, parse_name(parser, "a savepoint's name")?.to_lowercase())
    } else if let Some(kind) = parser.consume_one_of(&transaction_commands) {
        while parser.consume_any(&["WORK", "WITH CONSISTENT SNAPSHOT", "READ WRITE", ",", "AND NO CHAIN", "NO RELEASE"])
        {
        }
        kind
    } else {
        return Ok(None);
    }))
}

fn parse_table_lock(parser: &mut Parser<'_>) -> Result<TableLock> {
    let table = parse_table_name(parser)?;
    if parser.consume_keywords("AS") || peek_name(parser) {
        return Err(parser.build_unsupported_error("A lock on an alias"));
    }
    let allows_writes = !parser.consume_any(&["READ LOCAL", "READ"]);
    if allows_writes {
        require_keywords(parser, "WRITE")?;
    }
    Ok(TableLock { table, allows_writes })
}

fn parse_set(parser: &mut Parser<'_>) -> Result<StatementKind> {
    if parser.peek_any(&["TRANSACTION", "SESSION TRANSACTION", "GLOBAL TRANSACTION", "PASSWORD", "DEFAULT ROLE"]) {
        return match skip_statement(parser, &["READ ONLY"]) {
            true => Err(parser.build_unsupported_error("A read-only transaction")),
            false => Ok(StatementKind::Skipped),
        };
    }
    // A scope keyword also applies to the names after its own.
    let mut is_global = false;
    let assignments = parser.parse_comma_separated(|parser| parse_assignment(parser, &mut is_global))?;
    Ok(StatementKind::SetVariables(assignments.concat()))
}

fn parse_assignment(parser: &mut Parser<'_>, is_global: &mut bool) -> Result<VariableAssignments> {
    if parser.consume_any(&["NAMES", "CHARACTER SET", "CHAR SET", "CHARSET"]) {
        return parse_names(parser);
    }
    let scopes = [("GLOBAL", true), ("PERSIST", true), ("PERSIST_ONLY", true), ("SESSION", false), ("LOCAL", false)];
    *is_global = parser.consume_one_of(&scopes).unwrap_or(*is_global);
    let name = match parse_variable_name(parser) {
        Some(name) => name,
        None => format!(
            "{}{}",
            if *is_global { GLOBAL_PREFIX } else { "@@" },
            parser.parse_table_name()?.to_string().to_lowercase()
        ),
    };
    parser.consume_any(&["=", ":="]).ok_or_else(|| parser.build_syntax_error("`=`"))?;
    let is_system_variable = name.starts_with("@@");
    let is_single_word = matches!(parser.peek(), Token::Word(_))
        && matches!(parser.peek_ahead(1), Token::Comma | Token::SemiColon | Token::EOF);
    let value = if is_system_variable && parser.consume_keywords("DEFAULT") {
        None
    } else if is_system_variable && is_single_word && !parser.peek_keywords("NULL") {
        Some(Expr::Literal(Value::from_text(parser.parse_identifier("a value")?)))
    } else {
        parser.is_in_query = true;
        let value = parser.parse_expression();
        parser.is_in_query = false;
        Some(value?)
    };
    Ok(vec![(name, value)])
}

/// Parses the rest of SET NAMES.
fn parse_names(parser: &mut Parser<'_>) -> Result<VariableAssignments> {
    let mut value = None;
    if !parser.consume_keywords("DEFAULT") {
        let name = parse_character_set_name(parser)?;
        let collation =
            parser.consume_keywords("COLLATE").then(|| parse_word_or_string(parser, "a collation")).transpose()?;
        select_collation(Some(&name), collation.as_deref()).map_err(|error| reject(parser, error))?;
        value = Some(Expr::Literal(Value::from_text(name)));
    }
    Ok(["client", "connection", "results"].map(|part| (format!("@@character_set_{part}"), value.clone())).into())
}

/// Parses `@name` or `@@name`, in lower case and without the scope SESSION. Returns `None`, without moving, at anything else.
pub fn parse_variable_name(parser: &mut Parser<'_>) -> Option<String> {
    let Token::Placeholder(name) = parser.peek() else { return None };
    let name = name.to_lowercase();
    parser.advance();
    let session_name = name.strip_prefix("@@session.").or(name.strip_prefix("@@local."));
    Some(session_name.map_or_else(|| name.replacen("@@persist.", GLOBAL_PREFIX, 1), |name| format!("@@{name}")))
}
