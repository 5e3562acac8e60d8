//! Writes a step's settings as a psql script.

use super::DIALECT;
use super::settings::{Method, OnError, Psql};
use crate::loaders::common::postgres_sql::{format_copy_command, format_table_name, quote_literal, quote_name};
use crate::loaders::common::{format_transactions, format_value_rows};
use crate::sql;
use crate::trace::{Load, Operation};

impl Psql {
    /// Builds a script whose COPY reads `file`. The error names the setting that a script cannot express.
    pub(super) fn build_script(&self, load: &Load, file: &str) -> Result<String, &'static str> {
        let statements = match self.method {
            Method::Copy => {
                let ignore_option = (self.on_error == OnError::Ignore).then(|| "ON_ERROR ignore".to_owned());
                let limit_option = self.reject_limit.map(|limit| format!("REJECT_LIMIT {limit}"));
                vec![format_copy_command(load, file, &Vec::from_iter(ignore_option.into_iter().chain(limit_option)))?]
            }
            Method::Insert => self.format_inserts(load)?,
        };
        // The statements' texts have their credentials redacted.
        let pre_sql = sql::parse(self.pre_sql.as_deref().unwrap_or_default(), DIALECT.default_mode());
        let preamble = String::from_iter(pre_sql.iter().flatten().map(|statement| format!("{};\n", statement.text)));
        let mut script = String::new();
        script.extend(self.on_error_stop.then_some("\\set ON_ERROR_STOP on\n"));
        script.extend(self.on_error_rollback.then_some("\\set ON_ERROR_ROLLBACK on\n"));
        Ok(script + &format_transactions(&preamble, &statements, self.commit_rate))
    }

    /// Returns one INSERT for each pack, with the records' fields as literals.
    fn format_inserts(&self, load: &Load) -> Result<Vec<String>, &'static str> {
        let table = load.definition();
        let prepared = &load.prepared;
        let input = load.derive_program_input();
        let bound_columns = input.list_column_indexes(&prepared.binding);
        let names =
            Vec::from_iter(bound_columns.iter().flatten().map(|&index| quote_name(&table.columns[index].sql_name)));
        let conflict_clause = match (load.operation, table.find_unique_key()) {
            (Operation::Insert, _) => String::new(),
            (Operation::Upsert, Some(key)) => {
                let key_names = table.keys[key].columns.iter().map(|&index| quote_name(&table.columns[index].sql_name));
                let assignments = Vec::from_iter(names.iter().map(|name| format!("{name} = excluded.{name}")));
                format!(
                    "\nON CONFLICT ({}) DO UPDATE SET {}",
                    Vec::from_iter(key_names).join(", "),
                    assignments.join(", ")
                )
            }
            _ => return Err("PostgreSQL has no single statement that applies a pack of updates or deletes in order."),
        };
        let rows = format_value_rows(load, &bound_columns, quote_literal)?;
        let prefix = format!("INSERT INTO {} ({}) VALUES", format_table_name(table), names.join(", "));
        let format_insert = |pack: &[String]| format!("{prefix} {}{conflict_clause};\n", pack.join(",\n  "));
        Ok(rows.chunks(self.batch_size as usize).map(format_insert).collect())
    }
}
