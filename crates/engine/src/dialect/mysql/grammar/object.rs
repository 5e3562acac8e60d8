//! CREATE, ALTER, DROP and RENAME, by the kind of their object.

use sqlparser::tokenizer::Token;

use super::table::{parse_create_table, parse_table_options};
use super::{
    alter, constraint, parse_name, parse_name_list, parse_table_name, reject_syntax, require_keywords, skip_statement,
};
use crate::Result;
use crate::catalog::DatabaseError;
use crate::sql::parser::Parser;
use crate::sql::{
    Alteration, CatalogAction, CatalogStatement, ConstraintClass, CreateView, ObjectKind, StatementKind, Strictness,
    TableChange, TableName,
};

/// The objects that no load depends on.
const INERT_OBJECTS: &[&str] =
    &["USER", "ROLE", "SERVER", "TABLESPACE", "UNDO TABLESPACE", "LOGFILE", "RESOURCE GROUP", "INSTANCE"];

pub fn build_statement(tag: &'static str, action: CatalogAction) -> StatementKind {
    StatementKind::Catalog(CatalogStatement { tag, action }.into())
}

pub fn build_rebuild(table: TableName, changes: Vec<TableChange>) -> StatementKind {
    StatementKind::AlterTable { table, if_exists: false, is_only: false, changes: vec![Alteration::Rebuild(changes)] }
}

/// Parses a statement on an object that is not simulated.
fn parse_other_object(parser: &mut Parser<'_>) -> Result<StatementKind> {
    if parser.peek_any(INERT_OBJECTS) {
        if skip_statement(parser, &["IDENTIFIED WITH"]) && parser.consume_keywords("IDENTIFIED WITH") {
            let plugin = parser.peek().to_string();
            if plugin.trim_matches(['\'', '`']).eq_ignore_ascii_case("mysql_native_password") {
                let error = DatabaseError::new("1524", "Plugin 'mysql_native_password' is not loaded");
                return Err(super::reject(parser, error));
            }
        }
        skip_statement(parser, &[]);
        Ok(StatementKind::Skipped)
    } else if parser.peek_any(&[
        "EVENT",
        "SPATIAL",
        "LIBRARY",
        "PREPARE",
        "AGGREGATE",
        "JSON",
        "MATERIALIZED",
        "EXTERNAL",
    ]) {
        Err(parser.build_unsupported_error(&format!("This {}", parser.peek_spelling(0).to_uppercase())))
    } else {
        Err(reject_syntax(parser, "an object such as TABLE"))
    }
}

fn skip_definition_options(parser: &mut Parser<'_>) {
    loop {
        if parser.consume_any(&["ALGORITHM =", "SQL SECURITY"]) {
            parser.advance();
        } else if parser.consume_keywords("DEFINER =") {
            parser.advance();
            parser.consume_keywords("( )");
            if matches!(parser.peek(), Token::Placeholder(_)) {
                parser.advance();
            }
        } else {
            return;
        }
    }
}

pub fn parse_create(parser: &mut Parser<'_>) -> Result<StatementKind> {
    if parser.peek_any(&["TABLE", "TEMPORARY TABLE"]) {
        return Ok(StatementKind::CreateTable(parse_create_table(parser)?.into()));
    }
    if parser.consume_any(&["DATABASE", "SCHEMA"]) {
        let if_not_exists = parser.consume_keywords("IF NOT EXISTS");
        let name = Some(parse_name(parser, "a database's name")?);
        let collation_name = parse_table_options(parser)?.collation_name;
        return Ok(build_statement(
            "CREATE DATABASE",
            CatalogAction::DefineSchema { name, collation_name, is_new: true, if_not_exists },
        ));
    }
    if parser.peek_any(&["INDEX", "UNIQUE INDEX", "FULLTEXT INDEX", "SPATIAL INDEX"]) {
        let (table, index) = constraint::parse_create_index(parser)?;
        return Ok(build_rebuild(table, vec![TableChange::AddConstraint(index)]));
    }
    let replaces = parser.consume_keywords("OR REPLACE");
    skip_definition_options(parser);
    if parser.consume_keywords("VIEW") {
        parse_view(parser, replaces)
    } else if replaces {
        parse_other_object(parser)
    } else if parser.consume_keywords("TRIGGER") {
        super::trigger::parse_trigger(parser)
    } else if let Some(is_function) = parser.consume_one_of(&[("FUNCTION", true), ("PROCEDURE", false)]) {
        parse_routine(parser, is_function)
    } else {
        parse_other_object(parser)
    }
}

fn parse_view(parser: &mut Parser<'_>, replaces: bool) -> Result<StatementKind> {
    let if_not_exists = parser.consume_keywords("IF NOT EXISTS");
    let name = parse_table_name(parser)?;
    let columns = if parser.peek_keywords("(") { parse_name_list(parser)? } else { Vec::new() };
    require_keywords(parser, "AS")?;
    let start_index = parser.token_index;
    skip_statement(parser, &["WITH CHECK OPTION", "WITH CASCADED CHECK OPTION", "WITH LOCAL CHECK OPTION"]);
    let query = parser.get_text_since(start_index);
    skip_statement(parser, &[]);
    let view = CreateView {
        name,
        columns,
        query,
        sources: Vec::new(),
        is_materialized: false,
        is_temporary: false,
        replaces,
        if_not_exists,
    };
    Ok(build_statement("CREATE VIEW", CatalogAction::CreateView(view)))
}

/// Skips the body of a trigger or a routine. In a script, the client has already found its end.
pub fn skip_body(parser: &mut Parser<'_>) -> Result<()> {
    parser.skip_body()?;
    while parser.strictness == Strictness::Strict && *parser.peek() != Token::EOF {
        parser.advance();
    }
    Ok(())
}

fn parse_routine(parser: &mut Parser<'_>, is_function: bool) -> Result<StatementKind> {
    parser.consume_keywords("IF NOT EXISTS");
    let name = parse_table_name(parser)?;
    let start_index = parser.token_index;
    let is_declared_safe = skip_statement(parser, &["NO SQL", "READS SQL DATA"]) || {
        parser.token_index = start_index;
        skip_statement(parser, &["NOT DETERMINISTIC", "DETERMINISTIC"]) && parser.peek_keywords("DETERMINISTIC")
    };
    parser.token_index = start_index;
    skip_body(parser)?;
    if is_function && !is_declared_safe && parser.strictness == Strictness::Strict {
        let text = "This function has none of DETERMINISTIC, NO SQL, or READS SQL DATA in its declaration and binary logging is enabled \
                    (you *might* want to use the less safe log_bin_trust_function_creators variable)";
        let waiver = Some("@@log_bin_trust_function_creators");
        return Ok(StatementKind::Rejected { error: DatabaseError::new("1418", text).into(), waiver });
    }
    Ok(build_statement(
        if is_function { "CREATE FUNCTION" } else { "CREATE PROCEDURE" },
        CatalogAction::CreateRoutine(name),
    ))
}

pub fn parse_drop(parser: &mut Parser<'_>) -> Result<StatementKind> {
    let is_temporary = parser.consume_keywords("TEMPORARY");
    if parser.consume_any(&["TABLE", "TABLES"]) {
        let if_exists = parser.consume_keywords("IF EXISTS");
        let parse_table = |parser: &mut Parser<'_>| {
            Ok(StatementKind::DropTable { table: parse_table_name(parser)?, if_exists, cascades: false })
        };
        let mut drops = parser.parse_comma_separated(parse_table)?;
        parser.consume_any(&["RESTRICT", "CASCADE"]);
        return Ok(match is_temporary {
            true => StatementKind::DropTemporaryTables(drops),
            false if drops.len() == 1 => drops.remove(0),
            false => StatementKind::DropObjects(drops),
        });
    }
    if parser.consume_any(&["DATABASE", "SCHEMA"]) {
        let if_exists = parser.consume_keywords("IF EXISTS");
        return Ok(StatementKind::DropSchema {
            name: parse_name(parser, "a database's name")?,
            if_exists,
            cascades: true,
        });
    }
    if parser.consume_keywords("INDEX") {
        let name = parse_name(parser, "an index's name")?;
        require_keywords(parser, "ON")?;
        let table = parse_table_name(parser)?;
        while alter::consume_algorithm(parser) {}
        return Ok(build_rebuild(table, vec![TableChange::DropConstraint(ConstraintClass::Index, name)]));
    }
    if parser.consume_keywords("TRIGGER") {
        let if_exists = parser.consume_keywords("IF EXISTS");
        return Ok(build_statement(
            "DROP TRIGGER",
            CatalogAction::DropTrigger { name: parse_table_name(parser)?, if_exists },
        ));
    }
    let kinds = [("VIEW", ObjectKind::View), ("PROCEDURE", ObjectKind::Routine), ("FUNCTION", ObjectKind::Routine)];
    let Some(kind) = parser.consume_one_of(&kinds) else { return parse_other_object(parser) };
    let if_exists = parser.consume_keywords("IF EXISTS");
    let names = parser.parse_comma_separated(parse_table_name)?;
    parser.consume_any(&["RESTRICT", "CASCADE"]);
    Ok(build_statement("DROP", CatalogAction::Drop { kind, names, if_exists, cascades: false }))
}

pub fn parse_alter(parser: &mut Parser<'_>) -> Result<StatementKind> {
    if parser.consume_keywords("TABLE") {
        return alter::parse_alter_table(parser);
    }
    if parser.consume_any(&["DATABASE", "SCHEMA"]) {
        let has_name = !parser.peek_any(&["DEFAULT", "CHARACTER", "CHARSET", "COLLATE"]);
        let name = has_name.then(|| parse_name(parser, "a database's name")).transpose()?;
        let collation_name = parse_table_options(parser)?.collation_name;
        return Ok(build_statement(
            "ALTER DATABASE",
            CatalogAction::DefineSchema { name, collation_name, is_new: false, if_not_exists: false },
        ));
    }
    skip_definition_options(parser);
    if parser.consume_keywords("VIEW") {
        return parse_view(parser, true);
    }
    if parser.peek_any(&["FUNCTION", "PROCEDURE"]) {
        skip_statement(parser, &[]);
        return Ok(StatementKind::Skipped);
    }
    parse_other_object(parser)
}

pub fn parse_rename(parser: &mut Parser<'_>) -> Result<StatementKind> {
    if !parser.consume_any(&["TABLE", "TABLES"]) {
        return parse_other_object(parser);
    }
    let renames = parser.parse_comma_separated(|parser| {
        let name = parse_table_name(parser)?;
        require_keywords(parser, "TO")?;
        Ok((name, parse_table_name(parser)?))
    })?;
    Ok(build_statement("RENAME TABLE", CatalogAction::RenameTables(renames)))
}
