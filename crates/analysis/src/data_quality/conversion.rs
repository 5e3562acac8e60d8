//! Finds the change to a real script that has the effect of a CSV option, and tests it on every record.
//!
//! An option is lenient: it still accepts the values that were valid without it. The obvious SQL equivalent is not, and
//! would reject the 499 ISO dates of a file in order to accept its one `28/02/2026`.

use super::CheckContext;
use dryload_engine::loaders::build_conversion;
use dryload_engine::source::{Binding, FileLayout, ImportFormat, ScriptedLoad, Variable};
use dryload_engine::sql::{self, StatementKind};
use dryload_engine::types::Value;

impl CheckContext<'_> {
    /// Returns SQL that converts `variable` for `column` exactly as `layout` parses its field. `simple_sql` is
    /// preferred if it does.
    pub(super) fn find_conversion(
        &self,
        layout: &FileLayout,
        column: usize,
        variable: &str,
        simple_sql: String,
    ) -> Option<String> {
        let mut binding = Binding::new(layout, self.load.definition(), self.load.prepared.binding.sql_mode);
        binding.field_indexes = self.load.prepared.binding.field_indexes.clone();
        let is_equivalent = |sql: &String| self.is_equivalent(sql, variable, &binding, column);
        let build_full_sql = || build_conversion(self.load, layout, &binding, column, variable);
        Some(simple_sql).filter(is_equivalent).or_else(|| Some(build_full_sql()).filter(is_equivalent))
    }

    /// Whether `sql` gives `column` the same value as `expected` in each record that `expected` can read.
    fn is_equivalent(&self, sql: &str, variable: &str, expected: &Binding, column: usize) -> bool {
        let table = self.load.definition();
        let Some((converter, field)) =
            self.compile_conversion(sql, variable, column).zip(expected.field_indexes[column])
        else {
            return false;
        };
        let records = &self.load.prepared.records;
        let mut record_splitter = records.create_codec();
        let mut field_splitter = records.create_codec();
        (0..records.record_count()).all(|index| {
            let fields = records.read_fields(index, &mut record_splitter);
            let text = fields.get(field);
            let expected_value = expected.parse_field(text, &table.columns[column].domain);
            let (Ok((expected_value, _)), true) =
                (expected_value, fields.field_count() == self.load.prepared.binding.field_count)
            else {
                return true;
            };
            field_splitter.set_fields(&[text.to_owned()]);
            let mut row = vec![Value::Null; column + 1];
            converter.convert_columns(table, field_splitter.fields(), column..column + 1, &mut row).is_ok()
                && row[column] == expected_value
        })
    }

    /// A binding that computes `column` by `sql` from a record with one field.
    fn compile_conversion(&self, sql: &str, variable: &str, column: usize) -> Option<Binding> {
        let table = self.load.definition();
        let mode = self.load.prepared.binding.sql_mode;
        let statement = sql::parse(&format!("INSERT INTO t VALUES ({sql})"), mode).ok()?.pop()?;
        let StatementKind::Insert { mut rows, .. } = statement.kind else { return None };
        let request = ScriptedLoad {
            format: ImportFormat::Delimited(b','),
            variables: vec![Variable { name: variable.into(), max_length: u32::MAX }],
            columns: vec![table.columns[column].name.clone()],
            values: rows.pop()?,
            ..ScriptedLoad::new(statement.position)
        };
        let binding = Binding::new(&self.load.prepared.records.source.layout, table, mode);
        Some(binding.with_expressions(request.bind(table, mode).ok()?))
    }

    /// Whether a record has an empty field, which COPY no longer reads as NULL once it has another NULL marker.
    pub(super) fn has_empty_field(&self) -> bool {
        let records = &self.load.prepared.records;
        let mut splitter = records.create_codec();
        (0..records.record_count()).any(|index| records.read_fields(index, &mut splitter).iter().any(str::is_empty))
    }
}
