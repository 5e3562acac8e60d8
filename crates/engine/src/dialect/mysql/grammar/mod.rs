//! MySQL's statements and expressions, as the shared syntax trees. Queries use the shared grammar.
//!
//! A statement of a script that does not parse is rejected only where the server certainly rejects it. Otherwise it is unchecked.

mod alter;
mod call;
mod column;
mod constraint;
mod data_type;
mod expression;
mod inspection;
mod object;
mod partition;
mod session;
mod table;
mod trigger;
mod write;

pub use column::is_clock_of;
pub use constraint::PRIMARY_KEY_NAME;
pub use expression::decode_digits;

use sqlparser::tokenizer::Token;

use super::keywords::is_reserved;
use super::statement_messages::build_syntax_error;
use crate::catalog::{DatabaseError, Warning};
use crate::dialect::detect::translate_foreign_statement;
use crate::sql::parser::Parser;
use crate::sql::{self, Grammar, Statement, StatementKind, Strictness, TableName, Unchecked};
use crate::{Position, Result, ScenarioError};

pub static GRAMMAR: Grammar = Grammar {
    tokenize: super::lexer::tokenize,
    parse_statement,
    parse_write: write::parse_write,
    parse_expression: expression::parse_expression,
    convert_to_condition: expression::convert_to_condition,
    is_reserved,
};

/// The parts of the shared grammar of queries that MySQL lacks or defines otherwise.
#[rustfmt::skip]
pub const FOREIGN_PHRASES: &[&str] = &[
    "SEL", "TOP", "QUALIFY", "MINUS", "SAMPLE", "LOCKING", "FULL JOIN", "FULL OUTER JOIN", "DISTINCT ON", "NULLS FIRST",
    "NULLS LAST", "FETCH FIRST", "FETCH NEXT", "FILTER", "BOOL_AND", "BOOL_OR", "EVERY", "STRING_AGG", "ARRAY_AGG", "VARIANCE", "STDDEV",
    "PERCENTILE_CONT", "PERCENTILE_DISC", "MODE",
];

/// The first words of statements that change neither rows nor constraints.
const SKIPPED_STATEMENTS: &[&str] = &["HELP", "FLUSH", "ANALYZE", "OPTIMIZE", "CHECK", "CHECKSUM", "REVOKE"];

/// The first words of the other statements that are not simulated.
#[rustfmt::skip]
const UNCHECKED_STATEMENTS: &[&str] = &[
    "CALL", "DO", "PREPARE", "EXECUTE", "DEALLOCATE", "HANDLER", "XA", "LOAD", "IMPORT", "REPAIR", "SIGNAL", "RESIGNAL", "GET", "INSTALL",
    "UNINSTALL", "CHANGE", "START", "STOP", "RESET", "PURGE", "KILL", "SHUTDOWN", "RESTART", "BINLOG", "CACHE", "CLONE", "LOCK", "UNLOCK",
];

/// Parses one statement of a script, which starts on `first_line`. `None` if `text` has only comments.
pub fn parse_script_statement(text: &str, first_line: u32) -> Option<Statement> {
    let build_statement = |kind| Statement::from_kind(kind, text, Position { line: first_line, column: 1 });
    let build_unchecked = |reason: String| Statement {
        unchecked: vec![Unchecked::new(reason).with_line(first_line)],
        ..build_statement(StatementKind::Unchecked)
    };
    match sql::parse_from(text, &super::MODE.sql, first_line) {
        Ok(mut statements) if statements.len() <= 1 => statements.pop(),
        Ok(_) => Some(build_unchecked("Several statements before one delimiter are not simulated.".into())),
        Err(_) if let Err(offset) = super::lexer::tokenize(text) => {
            let error = build_syntax_error(&text[offset..], 1 + text[..offset].matches('\n').count() as u32);
            Some(build_statement(StatementKind::Rejected { error: error.into(), waiver: None }))
        }
        Err(error) => Some(build_unchecked(error.message)),
    }
}

fn parse_statement(parser: &mut Parser<'_>) -> Result<StatementKind> {
    let start_index = parser.token_index;
    let line = parser.position().line;
    let is_query = parser.peek_query() && !parser.peek_keywords("WITH");
    let is_table_definition = parser.peek_any(&["CREATE TABLE", "CREATE TEMPORARY"]);
    parser.unsupported_feature.take();
    parser.calls_unknown_function = false;
    let error = match dispatch_statement(parser) {
        Ok(kind) if parser.is_at_statement_end() => return Ok(kind),
        Ok(_) => parser.build_syntax_error("`;` to end the statement"),
        Err(error) => error,
    };

    let feature = parser.unsupported_feature.take();
    let is_certain =
        feature.is_none() && matches!(parser.peek(), Token::EOF | Token::SemiColon | Token::Comma | Token::RParen);
    let rejection =
        parser.rejection.take().or_else(|| is_certain.then(|| build_syntax_error(parser.get_remaining_text(), 0)));
    let relative_line = 1 + parser.position().line - line;
    let token =
        crate::text::truncate_for_display(parser.get_remaining_text().split_whitespace().next().unwrap_or_default())
            .to_string();
    if parser.strictness == Strictness::Lenient && !is_query && (feature.is_none() || is_table_definition) {
        parser.token_index = start_index;
        parser.depth = 0;
        return parse_foreign_statement(parser, line).ok_or(error);
    }
    parser.token_index = start_index;
    parser.depth = 0;
    parser.is_in_query = false;
    parser.foreign_token = None;
    parser.unchecked.clear();
    parser.warnings.clear();
    let calls_unknown_function =
        std::mem::take(&mut parser.calls_unknown_function) && parser.strictness == Strictness::Strict;
    let has_effect = !is_query || calls_unknown_function || skip_statement(parser, &["INTO", ":="]);
    skip_statement(parser, &[]);
    if let Some(mut error) = rejection.filter(|_| parser.strictness == Strictness::Strict) {
        if let Some(start) = error.text.strip_suffix(" at line 0") {
            error.text = format!("{start} at line {relative_line}");
        }
        return Ok(StatementKind::Rejected { error: error.into(), waiver: None });
    }
    // A query that only uses a feature which is known, and not simulated, changes nothing.
    if has_effect || feature.is_none() && parser.strictness == Strictness::Strict {
        let feature = feature.unwrap_or_else(|| format!("The syntax at `{token}`"));
        parser.record_unchecked(
            Unchecked::new(format!("{feature} is not simulated, so its statement is skipped.")).with_line(line),
        );
    }
    Ok(if has_effect { StatementKind::Unchecked } else { StatementKind::Skipped })
}

/// Parses a statement in another database's syntax, which `setup` keeps when a step's tool changes.
fn parse_foreign_statement(parser: &mut Parser<'_>, line: u32) -> Option<StatementKind> {
    let start_index = parser.token_index;
    skip_statement(parser, &[]);
    let text = translate_foreign_statement(&parser.get_text_since(start_index), super::DEFINITION.dialect())?;
    let mut own_parser = Parser::new(&text, parser.rules, line).ok()?;
    own_parser.strictness = Strictness::Lenient;
    parser.unchecked.clear();
    match dispatch_statement(&mut own_parser) {
        Ok(kind) if own_parser.is_at_statement_end() => {
            parser.unchecked = own_parser.unchecked;
            Some(kind)
        }
        _ => {
            let reason = "A statement has another database's syntax, so it is skipped.";
            parser.record_unchecked(Unchecked::new(reason).with_line(line));
            Some(StatementKind::Unchecked)
        }
    }
}

fn dispatch_statement(parser: &mut Parser<'_>) -> Result<StatementKind> {
    if parser.peek_query() || parser.peek_any(&["INSERT", "REPLACE", "UPDATE", "DELETE"]) {
        write::parse_query_statement(parser)
    } else if parser.consume_keywords("CREATE") {
        object::parse_create(parser)
    } else if parser.consume_keywords("DROP") {
        object::parse_drop(parser)
    } else if parser.consume_keywords("ALTER") {
        object::parse_alter(parser)
    } else if parser.consume_keywords("RENAME") {
        object::parse_rename(parser)
    } else if parser.consume_keywords("TRUNCATE") {
        parser.consume_keywords("TABLE");
        let tables = vec![parse_table_name(parser)?];
        Ok(StatementKind::Truncate { tables, only_tables: Vec::new(), restarts_identity: true, cascades: false })
    } else if let Some(kind) = session::parse_session_statement(parser)? {
        Ok(kind)
    } else if let Some(kind) = inspection::parse_inspection(parser)? {
        Ok(kind)
    } else if parser.peek_any(SKIPPED_STATEMENTS) {
        skip_statement(parser, &[]);
        Ok(StatementKind::Skipped)
    } else if let Some(keyword) = UNCHECKED_STATEMENTS.iter().find(|keyword| parser.peek_keywords(keyword)) {
        Err(parser.build_unsupported_error(keyword))
    } else {
        Err(reject_syntax(parser, "a statement"))
    }
}

/// Moves to the end of the statement or to one of `stop_phrases`, and returns whether it is at such a phrase.
fn skip_statement(parser: &mut Parser<'_>, stop_phrases: &[&str]) -> bool {
    while !parser.is_at_statement_end() && !parser.peek_any(stop_phrases) {
        parser.advance();
    }
    !parser.is_at_statement_end()
}

/// Fails the statement with the server's `error`.
fn reject(parser: &mut Parser<'_>, error: DatabaseError) -> Box<ScenarioError> {
    let explanation = parser.build_error(format!("{}.", error.text.trim_end_matches('.')));
    parser.rejection = Some(error);
    explanation
}

/// Fails the statement with a syntax error at the cursor, where MySQL's grammar has only what `expected` describes.
fn reject_syntax(parser: &mut Parser<'_>, expected: &str) -> Box<ScenarioError> {
    // `parse_statement` supplies the line.
    parser.rejection = Some(build_syntax_error(parser.get_remaining_text(), 0));
    parser.build_syntax_error(expected)
}

fn require_keywords(parser: &mut Parser<'_>, phrase: &str) -> Result<()> {
    parser.consume_keywords(phrase).ok_or_else(|| reject_syntax(parser, &format!("`{phrase}`")))
}

fn add_warning(parser: &mut Parser<'_>, code: &'static str, text: impl Into<String>) {
    parser.warnings.push(Warning::from_error(DatabaseError::new(code, text)));
}

fn peek_name(parser: &Parser<'_>) -> bool {
    matches!(parser.peek(), Token::Word(word) if word.quote_style.is_some() || !is_reserved(&word.value))
}

fn parse_name(parser: &mut Parser<'_>, expected: &str) -> Result<String> {
    const MAX_LENGTH: usize = 64;
    // Outside a script, a name may be a reserved word.
    if !peek_name(parser) && (parser.strictness == Strictness::Strict || !matches!(parser.peek(), Token::Word(_))) {
        return Err(reject_syntax(parser, expected));
    }
    let name = parser.parse_identifier(expected)?;
    if name.chars().count() > MAX_LENGTH {
        return Err(reject(parser, DatabaseError::new("1059", format!("Identifier name '{name}' is too long"))));
    }
    Ok(name)
}

/// Parses a word, or the same in quotes, as the name of a character set or an engine may be.
fn parse_word_or_string(parser: &mut Parser<'_>, expected: &str) -> Result<String> {
    if matches!(parser.peek(), Token::Word(_)) { parser.parse_identifier(expected) } else { parser.parse_string() }
}

fn parse_table_name(parser: &mut Parser<'_>) -> Result<TableName> {
    if parser.peek_ahead(1) == &Token::Period {
        return parser.parse_table_name();
    }
    Ok(TableName { schema: None, name: parse_name(parser, "a table's name")? })
}

fn parse_name_list(parser: &mut Parser<'_>) -> Result<Vec<String>> {
    parser.parse_parenthesized(|parser| parser.parse_comma_separated(|parser| parse_name(parser, "a column's name")))
}
