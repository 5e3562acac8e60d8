//! Writes a step's settings as a script for mysql.

use super::character_sets::CharacterSet;
use super::settings::{Method, Modifier, Mysql};
use crate::catalog::TableDefinition;
use crate::dialect::mysql::quote_name;
use crate::loaders::common::{EXPORTED_FILE_COMMENT, format_transactions, format_value_rows};
use crate::source::RecordFormat;
use crate::trace::{Load, Operation, Selection};

/// Returns a string constant for `text` that stays on one line.
pub(super) fn quote_literal(text: &str) -> String {
    let mut literal = String::from("'");
    for character in text.chars() {
        match "\0\t\n\r\u{1A}\\'".find(character) {
            Some(index) => literal.extend(['\\', char::from(b"0tnrZ\\'"[index])]),
            None => literal.push(character),
        }
    }
    literal + "'"
}

fn format_table_name(table: &TableDefinition) -> String {
    let name = &table.sql_name;
    Vec::from_iter(name.schema.iter().chain([&name.name]).map(|part| quote_name(part))).join(".")
}

impl Mysql {
    /// Builds a script whose LOAD DATA reads `file`. The error names the setting that a script cannot express.
    pub(super) fn build_script(&self, load: &Load, file: &str) -> Result<String, &'static str> {
        let statements = match self.method {
            Method::LoadData => vec![self.format_load_data(load, file)?],
            Method::Insert => self.format_inserts(load)?,
        };
        let flags = [
            (self.method == Method::LoadData && self.local, " --local-infile"),
            (self.force, " --force"),
            (self.show_warnings, " --show-warnings"),
        ];
        let flags = String::from_iter(flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)));
        let mut script = format!("-- Run it as: mysql{flags} DATABASE < SCRIPT\nSET NAMES utf8mb4;\n");
        let mut preamble = String::new();
        // The statements' texts have their credentials redacted.
        for (key, statements) in self.parse_initial_sql().unwrap_or_default() {
            let output = if key == "pre_sql" { &mut preamble } else { &mut script };
            output.extend(statements.iter().map(|statement| format!("{};\n", statement.text)));
        }
        Ok(script + &format_transactions(&preamble, &statements, self.commit_rate))
    }

    fn format_load_data(&self, load: &Load, file: &str) -> Result<String, &'static str> {
        if !matches!(load.selection, Selection::From(0)) {
            return Err("LOAD DATA cannot skip or pick records. Export those records and load that file.");
        }
        let input = load.derive_program_input();
        let RecordFormat::LoadData(syntax) = &input.format else { return Err("LOAD DATA cannot read this format.") };
        let table = load.definition();
        let format_target =
            |index: Option<usize>| index.map_or("@unused".into(), |index| quote_name(&table.columns[index].sql_name));
        let targets = Vec::from_iter(input.list_column_indexes(&load.prepared.binding).into_iter().map(format_target));
        let quote_bytes = |bytes: &[u8]| quote_literal(&String::from_utf8_lossy(bytes));
        let modifier = match self.modifier {
            Modifier::None => "",
            Modifier::Ignore => " IGNORE",
            Modifier::Replace => " REPLACE",
        };
        let enclosure =
            syntax.quote.map_or_default(|quote| format!(" OPTIONALLY ENCLOSED BY {}", quote_bytes(&[quote])));
        let clauses = [
            load.needs_exported_file().then(|| format!("-- {EXPORTED_FILE_COMMENT}")),
            Some(format!(
                "LOAD DATA{} INFILE {}{modifier}",
                if self.local { " LOCAL" } else { "" },
                quote_literal(file)
            )),
            Some(format!("  INTO TABLE {}", format_table_name(table))),
            // Without this clause the database's character set applies.
            Some(format!(
                "  CHARACTER SET {}",
                CharacterSet::from_encoding(input.encoding).unwrap_or(CharacterSet::DEFAULT).name
            )),
            Some(format!("  FIELDS TERMINATED BY {}{enclosure}", quote_bytes(&syntax.field_terminator))),
            (input.skipped_line_count > 0).then(|| format!("  IGNORE {} LINES", input.skipped_line_count)),
            Some(format!("  ({});\n", targets.join(", "))),
        ];
        Ok(Vec::from_iter(clauses.into_iter().flatten()).join("\n"))
    }

    /// Returns one statement for each pack, with the records' fields as literals.
    fn format_inserts(&self, load: &Load) -> Result<Vec<String>, &'static str> {
        let table = load.definition();
        let format_column = |index: usize| quote_name(&table.columns[index].sql_name);
        let bound_columns = load.derive_program_input().list_column_indexes(&load.prepared.binding);
        let names = Vec::from_iter(bound_columns.iter().flatten().copied().map(format_column));
        let command = match self.modifier {
            Modifier::None => "INSERT",
            Modifier::Ignore => "INSERT IGNORE",
            Modifier::Replace => "REPLACE",
        };
        let prefix = format!("{command} INTO {} ({}) VALUES", format_table_name(table), names.join(", "));
        let mut suffix = String::new();
        if load.operation == Operation::Upsert {
            let names = load.list_updated_columns().into_iter().map(format_column);
            let assignments = Vec::from_iter(names.map(|name| format!("{name} = incoming.{name}")));
            suffix = format!("\nAS incoming ON DUPLICATE KEY UPDATE {}", assignments.join(", "));
        }
        let rows = format_value_rows(load, &bound_columns, quote_literal)?;
        let format_insert = |pack: &[String]| format!("{prefix} {}{suffix};\n", pack.join(",\n  "));
        Ok(rows.chunks(self.batch_size as usize).map(format_insert).collect())
    }
}
