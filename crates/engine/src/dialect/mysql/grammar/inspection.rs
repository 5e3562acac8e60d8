//! SHOW, DESCRIBE and GRANT. They change nothing that a load depends on, but an error in one ends a script.

use sqlparser::tokenizer::Token;

use super::object::build_statement;
use super::{parse_name, parse_table_name, peek_name, reject_syntax, require_keywords, skip_statement};
use crate::Result;
use crate::sql::parser::Parser;
use crate::sql::{CatalogAction, StatementKind, TableName};

/// The words that can follow SHOW and its modifiers, in statements that name no table.
#[rustfmt::skip]
const SHOW_SUBJECTS: &[&str] = &[
    "BINARY", "BINLOG", "CHAR", "CHARACTER", "CHARSET", "COLLATION", "COUNT", "CREATE", "DATABASES", "ENGINE", "ENGINES", "ERRORS",
    "EVENTS", "FUNCTION", "GRANTS", "LIBRARY", "OPEN", "PARSE_TREE", "PLUGINS", "PRIVILEGES", "PROCEDURE", "PROCESSLIST", "PROFILE",
    "PROFILES", "RELAYLOG", "REPLICA", "REPLICAS", "SCHEMAS", "STATUS", "STORAGE", "TABLES", "TRIGGERS", "VARIABLES", "WARNINGS",
];

/// Returns `None`, without moving, at any other statement.
pub fn parse_inspection(parser: &mut Parser<'_>) -> Result<Option<StatementKind>> {
    let (tag, action) = if parser.consume_keywords("SHOW") {
        ("SHOW", parse_show(parser)?)
    } else if parser.consume_any(&["DESCRIBE", "DESC", "EXPLAIN"]) {
        let names_table = peek_name(parser) && !parser.peek_keywords("FORMAT =");
        ("DESCRIBE", CatalogAction::Record(Vec::from_iter(names_table.then(|| parse_table_name(parser)).transpose()?)))
    } else if parser.consume_keywords("GRANT") {
        ("GRANT", CatalogAction::Record(Vec::from_iter(parse_grant(parser)?)))
    } else {
        return Ok(None);
    };
    skip_statement(parser, &[]);
    Ok(Some(build_statement(tag, action)))
}

fn parse_show(parser: &mut Parser<'_>) -> Result<CatalogAction> {
    while parser.consume_any(&["EXTENDED", "FULL", "GLOBAL", "SESSION", "LOCAL"]) {}
    if parser.consume_any(&["CREATE TABLE", "CREATE VIEW"]) {
        Ok(CatalogAction::Record(vec![parse_table_name(parser)?]))
    } else if parser.consume_any(&["COLUMNS", "FIELDS", "INDEX", "INDEXES", "KEYS"]) {
        parser.consume_any(&["FROM", "IN"]).ok_or_else(|| reject_syntax(parser, "`FROM`"))?;
        let TableName { schema, name } = parse_table_name(parser)?;
        let database =
            parser.consume_any(&["FROM", "IN"]).then(|| parse_name(parser, "a database's name")).transpose()?;
        Ok(CatalogAction::Record(vec![TableName { schema: database.or(schema), name }]))
    } else if parser.consume_keywords("TABLE") {
        require_keywords(parser, "STATUS").map(|()| CatalogAction::Record(Vec::new()))
    } else {
        parser.peek_any(SHOW_SUBJECTS).ok_or_else(|| reject_syntax(parser, "a subject such as TABLES"))?;
        Ok(CatalogAction::Record(Vec::new()))
    }
}

/// Returns the table that has to exist. Accounts belong to the server, and are taken to exist.
fn parse_grant(parser: &mut Parser<'_>) -> Result<Option<TableName>> {
    let mut table = None;
    // The privilege to create a table can precede the table.
    if skip_statement(parser, &["ALL", "CREATE", "PROXY", "TO", "ON"]) && parser.consume_keywords("ON") {
        parser.consume_keywords("TABLE");
        let is_database = *parser.peek_ahead(1) == Token::Period && *parser.peek_ahead(2) == Token::Mul;
        if peek_name(parser) && !is_database && !parser.peek_any(&["FUNCTION", "LIBRARY"]) {
            table = Some(parse_table_name(parser)?);
        }
    }
    (!skip_statement(parser, &["IDENTIFIED"])).ok_or_else(|| reject_syntax(parser, "`;`"))?;
    Ok(table)
}
