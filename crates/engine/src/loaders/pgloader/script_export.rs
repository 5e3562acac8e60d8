//! Writes a step as a pgloader command file.

use std::fmt::Write;

use super::input::get_encoding_name;
use super::settings::{DEFAULT_BATCH_SIZE, Pgloader};
use crate::loaders::common::EXPORTED_FILE_COMMENT;
use crate::trace::Load;

impl Pgloader {
    /// Returns the command that loads `file` into the database at the URL in the environment variable `DATABASE_URL`.
    pub(super) fn format_command(&self, load: &Load, file: &str) -> Result<String, &'static str> {
        if self.load.only.is_some() {
            return Err("pgloader cannot select records as `only` does. Export those records, and load that file.");
        }
        if self.load.skip_records > 0 {
            return Err("pgloader can skip lines, but not records as `skip_records` does. Use the source's `skip`.");
        }
        if file.contains(['\'', '*', '?', '[', '\\']) || file.contains("{{") {
            return Err("A command file cannot name a data file with ', *, ?, [, \\ or {{. Rename the file.");
        }
        let input = load.derive_program_input();
        let table = load.definition();
        let null_marker = load.prepared.records.source.layout.options.null.as_deref().map(quote_text).transpose()?;
        let mut fields = Vec::new();
        let mut columns = Vec::new();
        for (field_index, column_index) in input.list_column_indexes(&load.prepared.binding).into_iter().enumerate() {
            let name = match column_index {
                Some(index) => quote_text(&table.columns[index].sql_name)?,
                None => format!("\"unused field {}\"", field_index + 1),
            };
            columns.extend(column_index.map(|_| name.clone()));
            fields.push(name);
        }
        let mut options = Vec::new();
        options.extend((input.skipped_line_count > 0).then(|| format!("skip header = {}", input.skipped_line_count)));
        options.extend(input.format.delimiter().map(|byte| format!("fields terminated by {}", quote_byte(byte))));
        options.push(match input.format.quote() {
            Some(quote) => format!("fields optionally enclosed by {}", quote_byte(quote)),
            None => "fields not enclosed".into(),
        });
        options.extend(null_marker.map(|marker| format!("null if {marker}")));
        options.extend(match self.batch_size {
            DEFAULT_BATCH_SIZE => None,
            // `batch rows = 1` is randomly rounded to 0, which ends the load. Any one row exceeds this size instead.
            1 => Some("batch size = 0 kB".into()),
            row_count => Some(format!("batch rows = {row_count}")),
        });
        let name_parts = table.sql_name.schema.iter().chain([&table.sql_name.name]);
        let table_name = name_parts.map(|part| quote_table_name(part)).collect::<Result<Vec<_>, _>>()?.join(".");
        let encoding = get_encoding_name(input.encoding).unwrap_or("UTF-8");
        let mut command = format!("LOAD CSV\n  FROM '{file}' WITH ENCODING '{encoding}'\n");
        // Writing to a string cannot fail.
        _ = writeln!(command, "  HAVING FIELDS ({})", fields.join(", "));
        _ = writeln!(command, "  INTO {{{{{{DATABASE_URL}}}}}}");
        _ = writeln!(command, "  TARGET TABLE {table_name}");
        _ = writeln!(command, "  TARGET COLUMNS ({})", columns.join(", "));
        _ = writeln!(command, "  WITH {};", options.join(",\n       "));
        if load.needs_exported_file() {
            command.insert_str(0, &format!("-- {EXPORTED_FILE_COMMENT}\n"));
        }
        Ok(command)
    }
}

/// The command language has no escapes, and its file is a Mustache template.
fn quote_text(text: &str) -> Result<String, &'static str> {
    let quote = ['"', '\''].into_iter().find(|&quote| !text.contains(quote) && !text.contains("{{"));
    let quote =
        quote.ok_or("A command file cannot hold a name or NULL marker with {{, or with both kinds of quote.")?;
    Ok(format!("{quote}{text}{quote}"))
}

/// pgloader strips the outer quotes of a table's name and folds its case, unless SQL's quotes remain.
fn quote_table_name(name: &str) -> Result<String, &'static str> {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit() || character == '_';
    if name.chars().all(is_plain) && !name.starts_with(|character: char| character.is_ascii_digit()) {
        return Ok(name.to_owned());
    }
    quote_text(&format!("\"{}\"", name.replace('"', "\"\"")))
}

fn quote_byte(byte: u8) -> String {
    if byte.is_ascii_graphic() && !matches!(byte, b'\'' | b'\\') {
        format!("'{}'", char::from(byte))
    } else {
        format!("'{byte:#04x}'")
    }
}
