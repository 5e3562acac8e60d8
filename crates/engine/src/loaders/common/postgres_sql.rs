//! Writes the names, literals and COPY commands of scripts for psql and gsql.

use super::copy_data::CopyData;
use crate::catalog::TableDefinition;
use crate::dialect::postgresql::encoding::PostgresEncoding;
use crate::trace::{Load, Selection};

/// The keywords that cannot be the name of a table or column unless they are quoted.
const RESERVED_WORDS: &str = "all analyse analyze and any array as asc asymmetric authorization binary both case cast \
    check collate collation column concurrently constraint create cross current_catalog current_date current_role \
    current_schema current_time current_timestamp current_user default deferrable desc distinct do else end except false \
    fetch for foreign freeze from full grant group having ilike in initially inner intersect into is isnull join lateral \
    leading left like limit localtime localtimestamp natural not notnull null offset on only or order outer overlaps \
    placing primary references returning right select session_user similar some symmetric system_user table tablesample \
    then to trailing true union unique user using variadic verbose when where window with";

pub fn is_reserved_word(word: &str) -> bool {
    RESERVED_WORDS.split(' ').any(|reserved| reserved.eq_ignore_ascii_case(word))
}

/// Quotes `name`, which is as the database stores it, unless it reads the same without quotes.
pub fn quote_name(name: &str) -> String {
    if is_reserved_word(name) { format!("\"{name}\"") } else { crate::dialect::postgresql::quote_name(name) }
}

pub fn format_table_name(table: &TableDefinition) -> String {
    let name = &table.sql_name;
    Vec::from_iter(name.schema.iter().chain([&name.name]).map(|part| quote_name(part))).join(".")
}

/// Returns a string constant for `text`. Control characters are escaped, so that it stays on one line.
pub fn quote_literal(text: &str) -> String {
    let text = text.replace('\'', "''");
    if !text.contains(|character: char| character.is_ascii_control()) {
        return format!("'{text}'");
    }
    let escape = |character: char| match character {
        '\t' => "\\t".into(),
        '\n' => "\\n".into(),
        '\\' => "\\\\".into(),
        _ if character.is_ascii_control() => format!("\\x{:02x}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("E'{}'", String::from_iter(text.chars().map(escape)))
}

/// Returns the `\copy` command that reads the records of `load` from `file`. `extra_options` follow the derived ones.
pub fn format_copy_command(load: &Load, file: &str, extra_options: &[String]) -> Result<String, &'static str> {
    if !matches!(load.selection, Selection::From(0)) {
        return Err("COPY cannot skip or pick records. Export those records and load that file.");
    }
    if file.contains(|character: char| character.is_control()) {
        return Err("`\\copy` cannot name a file that has a control character in its name.");
    }
    let CopyData { input, syntax, .. } = CopyData::new(load);
    let table = load.definition();
    let column_indexes = input.list_column_indexes(&load.prepared.binding).into_iter().flatten();
    let columns = Vec::from_iter(column_indexes.map(|index| quote_name(&table.columns[index].sql_name)));
    let quote_byte = |byte: u8| quote_literal(&char::from(byte).to_string());
    let encoding = PostgresEncoding::from_standard(input.encoding).map_or("UTF8", |encoding| encoding.name);
    let options = [
        Some("FORMAT csv".into()),
        (input.skipped_line_count > 0).then(|| "HEADER".into()),
        (syntax.delimiter != b',').then(|| format!("DELIMITER {}", quote_byte(syntax.delimiter))),
        (syntax.quote != b'"').then(|| format!("QUOTE {}", quote_byte(syntax.quote))),
        (!syntax.null_marker.is_empty()).then(|| format!("NULL {}", quote_literal(&syntax.null_marker))),
        // Without this option the client's encoding applies, which depends on its locale.
        Some(format!("ENCODING '{encoding}'")),
    ];
    let options = Vec::from_iter(options.into_iter().flatten().chain(extra_options.iter().cloned()));
    let comment =
        if load.needs_exported_file() { format!("-- {}\n", super::EXPORTED_FILE_COMMENT) } else { String::new() };
    Ok(format!(
        "{comment}\\copy {} ({}) FROM '{}' WITH ({})\n",
        format_table_name(table),
        columns.join(", "),
        file.replace('\'', "''"),
        options.join(", ")
    ))
}
