//! CREATE TABLE, and the options of a table or a database.

use super::column::parse_column;
use super::constraint::parse_table_constraint;
use super::data_type::{parse_character_set_name, parse_collation_name};
use super::partition::parse_partitioning;
use super::{parse_table_name, parse_word_or_string, reject, reject_syntax, require_keywords};
use crate::catalog::DatabaseError;
use crate::dialect::mysql::charsets::select_collation;
use crate::sql::parser::Parser;
use crate::sql::{CreateTable, CreateTableSource, Durability, Query, TableOptions, Unchecked};

use crate::{Result, limits};

/// The options that concern only storage, statistics or documentation. Each has one value.
#[rustfmt::skip]
const INERT_OPTIONS: &[&str] = &[
    "COMMENT", "ROW_FORMAT", "AVG_ROW_LENGTH", "CHECKSUM", "TABLE_CHECKSUM", "COMPRESSION", "CONNECTION", "DATA DIRECTORY", "INDEX DIRECTORY",
    "DELAY_KEY_WRITE", "ENCRYPTION", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE", "SECONDARY_ENGINE", "INSERT_METHOD", "KEY_BLOCK_SIZE",
    "MAX_ROWS", "MIN_ROWS", "PACK_KEYS", "PASSWORD", "STATS_AUTO_RECALC", "STATS_PERSISTENT", "STATS_SAMPLE_PAGES", "TABLESPACE", "STORAGE",
    "AUTOEXTEND_SIZE", "UNION",
];

pub fn parse_create_table(parser: &mut Parser<'_>) -> Result<CreateTable> {
    let durability = if parser.consume_keywords("TEMPORARY") { Durability::Temporary } else { Durability::Ordinary };
    parser.expect_keywords("TABLE")?;
    let if_not_exists = parser.consume_keywords("IF NOT EXISTS");
    let position = parser.position();
    let name = parse_table_name(parser)?;
    let mut table = CreateTable {
        position,
        durability,
        if_not_exists,
        is_set: None,
        ..CreateTable::from_columns(name, Vec::new())
    };
    if let Some(is_parenthesized) = parser.consume_one_of(&[("LIKE", false), ("( LIKE", true)]) {
        let name = parse_table_name(parser)?;
        let query = Query::from_table(name.clone(), position.line);
        table.source =
            Some(CreateTableSource { query, copied_table: Some(name), column_names: Vec::new(), with_data: false });
        return if is_parenthesized { require_keywords(parser, ")").map(|()| table) } else { Ok(table) };
    }
    if parser.peek_keywords("(") && !parser.peek_query() {
        parser.advance();
        parser.parse_comma_separated(|parser| parse_element(parser, &mut table))?;
        parser
            .consume_keywords(")")
            .ok_or_else(|| reject_syntax(parser, "`,`, `)` or an attribute such as NOT NULL"))?;
    }
    table.options = parse_table_options(parser)?;
    if parser.consume_keywords("PARTITION BY") {
        table.constraints.extend(parse_partitioning(parser, &mut table.options)?);
    }
    if parser.consume_keywords("AS") || parser.peek_query() || parser.peek_any(&["IGNORE", "REPLACE"]) {
        if !table.columns.is_empty() || !table.constraints.is_empty() || !parser.peek_query() {
            return Err(parser.build_unsupported_error("A query beside a table's own columns or keys"));
        }
        table.source = Some(CreateTableSource::from_query(parser.parse_query()?));
    } else if !parser.is_at_statement_end() {
        return Err(reject_syntax(parser, "a table option such as ENGINE"));
    }
    Ok(table)
}

fn parse_element(parser: &mut Parser<'_>, table: &mut CreateTable) -> Result<()> {
    if table.columns.len() >= limits::MAX_COLUMNS || table.constraints.len() >= limits::MAX_CONSTRAINTS {
        let feature = format!(
            "A table with more than {} columns or {} constraints",
            limits::MAX_COLUMNS,
            limits::MAX_CONSTRAINTS
        );
        return Err(parser.build_unsupported_error(&feature));
    }
    if !parse_table_constraint(parser, &mut table.constraints)? {
        let column = parse_column(parser, &mut table.constraints)?;
        table.columns.push(column);
    }
    Ok(())
}

/// Parses the options of a table or a database. A comma between two is optional.
pub fn parse_table_options(parser: &mut Parser<'_>) -> Result<TableOptions> {
    let mut options = TableOptions::default();
    let mut character_set_name = None;
    let mut end_index = parser.token_index;
    loop {
        parser.consume_keywords("DEFAULT");
        if parser.consume_any(&["CHARACTER SET", "CHAR SET", "CHARSET"]) {
            parser.consume_keywords("=");
            character_set_name = Some(parse_character_set_name(parser)?);
        } else if parser.consume_any(&["COLLATE =", "COLLATE"]) {
            options.collation_name = Some(parse_collation_name(parser)?);
        } else if parser.consume_any(&["ENGINE =", "ENGINE"]) {
            options.is_transactional = Some(parse_engine(parser)?);
        } else if parser.consume_any(&["AUTO_INCREMENT =", "AUTO_INCREMENT"]) {
            options.next_number = Some(parser.parse_integer(0..=i64::MAX)?);
        } else if parser.consume_any(INERT_OPTIONS) {
            parser.consume_keywords("=");
            parser.skip_item()?;
        } else {
            parser.token_index = end_index;
            break;
        }
        end_index = parser.token_index;
        parser.consume_keywords(",");
    }
    let collation_name = select_collation(character_set_name.as_deref(), options.collation_name.as_deref());
    options.collation_name = collation_name.map_err(|error| reject(parser, error))?;
    Ok(options)
}

/// Returns whether the engine has transactions.
fn parse_engine(parser: &mut Parser<'_>) -> Result<bool> {
    let name = parse_word_or_string(parser, "a storage engine")?;
    match name.to_ascii_uppercase().as_str() {
        "INNODB" | "INNOBASE" => return Ok(true),
        "MYISAM" | "MEMORY" | "HEAP" => {}
        "ARCHIVE" | "BLACKHOLE" | "CSV" | "FEDERATED" | "MERGE" | "MRG_MYISAM" | "NDB" | "NDBCLUSTER" => {
            parser.record_unchecked(
                Unchecked::new(format!("The storage engine {name} is not simulated.")).limit_to_rows(),
            );
        }
        _ => return Err(reject(parser, DatabaseError::new("1286", format!("Unknown storage engine '{name}'")))),
    }
    Ok(false)
}
