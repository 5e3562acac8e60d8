//! CREATE TRIGGER. Its body is not run, but the server checks the body's use of NEW and OLD at once.

use sqlparser::tokenizer::Token;

use super::object::{build_statement, skip_body};
use super::{parse_table_name, reject, reject_syntax, require_keywords};
use crate::Result;
use crate::catalog::DatabaseError;
use crate::sql::parser::Parser;
use crate::sql::{CatalogAction, ObjectKind, StatementKind, TableName, Unchecked, WriteKind};

pub fn parse_trigger(parser: &mut Parser<'_>) -> Result<StatementKind> {
    let line = parser.position().line;
    parser.consume_keywords("IF NOT EXISTS");
    let name = parse_table_name(parser)?;
    let is_before = parser
        .consume_one_of(&[("BEFORE", true), ("AFTER", false)])
        .ok_or_else(|| reject_syntax(parser, "`BEFORE` or `AFTER`"))?;
    let kind = parser.consume_one_of(&[
        ("INSERT", WriteKind::Insert),
        ("UPDATE", WriteKind::Update),
        ("DELETE", WriteKind::Delete),
    ]);
    let kind = kind.ok_or_else(|| reject_syntax(parser, "`INSERT`, `UPDATE` or `DELETE`"))?;
    require_keywords(parser, "ON")?;
    let table = parse_table_name(parser)?;
    let table = TableName { schema: table.schema.or(name.schema.clone()), name: table.name };
    require_keywords(parser, "FOR EACH ROW")?;
    let columns = parse_body(parser, kind, is_before)?;
    let item = Unchecked::new(format!("The trigger {name} is not simulated.")).with_table(&table).with_line(line);
    parser.record_unchecked(Unchecked {
        object: Some((ObjectKind::Trigger, name.name)),
        ..item.limit_to_writes(&[kind])
    });
    Ok(build_statement("CREATE TRIGGER", CatalogAction::RecordOnColumns { table, columns }))
}

/// Parses the body of a trigger on writes of `kind`, and returns the columns that it names after NEW and OLD.
fn parse_body(parser: &mut Parser<'_>, kind: WriteKind, is_before: bool) -> Result<Vec<String>> {
    let start_index = parser.token_index;
    skip_body(parser)?;
    let end_index = std::mem::replace(&mut parser.token_index, start_index);
    let mut columns = Vec::new();
    while parser.token_index < end_index {
        let is_assigned = parser.consume_keywords("SET");
        let row_name = parser.peek_spelling(0).to_uppercase();
        if let ("NEW" | "OLD", Token::Period, Token::Word(column)) =
            (row_name.as_str(), parser.peek_ahead(1), parser.peek_ahead(2))
        {
            columns.push(column.value.clone());
            let (code, text) = match (row_name.as_str(), kind) {
                ("OLD", _) if is_assigned => ("1362", "Updating of OLD row is not allowed in trigger"),
                ("OLD", WriteKind::Insert) => ("1363", "There is no OLD row in on INSERT trigger"),
                ("NEW", WriteKind::Delete) => ("1363", "There is no NEW row in on DELETE trigger"),
                _ if is_assigned && !is_before => ("1362", "Updating of NEW row is not allowed in after trigger"),
                _ => {
                    parser.advance();
                    continue;
                }
            };
            return Err(reject(parser, DatabaseError::new(code, text)));
        }
        parser.advance();
    }
    parser.token_index = end_index;
    Ok(columns)
}
