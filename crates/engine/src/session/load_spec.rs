//! What a step loads, and how its source's fields are bound to the table.

use std::rc::Rc;

use crate::catalog::TableDefinition;
use crate::catalog::{SchemaRule, SqlMode, StatementError};
use crate::prepare::{PreparationCache, PreparedSource, TableSchema};
use crate::source::{
    Binding, DuplicateHandling, EmbeddedData, FileLayout, InputFormat, Records, RowStatement, ScriptedLoad, Source,
    ValidationOrder,
};
use crate::sql::{Strictness, TableName};
use crate::storage::{Database, TableId};
use crate::trace::Operation;
use crate::{KeyPath, Result, ScenarioError, path};

/// A source as one step finds it.
#[derive(Debug, Clone)]
pub struct SourceHandle {
    pub name: String,
    /// The names by which a script can import it.
    pub import_names: Vec<String>,
    pub file: Option<String>,
    pub embedded_data: Option<Rc<EmbeddedData>>,
    pub first_record: u32,
    pub records: Records,
}

/// What a step asks to have loaded, and where.
#[derive(Debug, Clone, PartialEq)]
pub struct LoadSpec {
    /// The load's path in the step, for error messages.
    pub key: KeyPath,
    pub source: String,
    pub table: String,
    pub operation: Operation,
    pub(crate) mode: SqlMode,
    /// See [`Binding::bytes_as_latin`].
    pub(crate) bytes_as_latin: bool,
    pub input: InputFormat,
    pub(crate) validation_order: ValidationOrder,
    /// Whether rows are sent by INSERT, which in PostgreSQL refuses some values that COPY accepts.
    pub(crate) is_sent_by_insert: bool,
    /// Whether `table` names a client-side table, which the loader has created.
    pub(crate) is_client_table: bool,
    /// The table whose copy of the source it reads, if an earlier load has read that source into another table. A record
    /// has one outcome, so being stored in one table would otherwise hide its rejection by the other.
    pub(crate) source_table: Option<String>,
    /// Whether the program gets the bytes of the file that its script names, even if that is a gzip file.
    pub(crate) reads_compressed_bytes: bool,
    /// Set if a script computes the rows with expressions.
    pub script: Option<Rc<ScriptedLoad>>,
    /// Set if a MySQL statement builds and writes the rows.
    pub(crate) row_statement: Option<Rc<RowStatement>>,
    /// Set if the records are in the script itself. `source` is then only a proposal for the name of their source.
    pub embedded_data: Option<Rc<EmbeddedData>>,
    /// Set if this load is only a placeholder that names its source and table.
    pub(crate) late_binding: Option<super::LateBinding>,
}

impl LoadSpec {
    pub fn new(source: String, table: String, operation: Operation, mode: SqlMode) -> Self {
        Self {
            key: KeyPath::default(),
            source,
            table,
            operation,
            mode,
            bytes_as_latin: false,
            input: InputFormat::Cleaned,
            validation_order: ValidationOrder::default(),
            is_sent_by_insert: false,
            is_client_table: false,
            source_table: None,
            reads_compressed_bytes: false,
            script: None,
            row_statement: None,
            embedded_data: None,
            late_binding: None,
        }
    }

    /// Whether a script names the file and how it is read. `source` is then the file's name.
    pub(crate) fn is_scripted(&self) -> bool {
        self.input.as_script().is_some()
    }

    /// Whether a script's statement names the table and columns, so that a wrong name is that statement's own error.
    pub(crate) fn is_checked_at_run_time(&self) -> bool {
        self.is_scripted() && self.script.as_ref().is_none_or(|script| script.is_checked_at_run_time)
    }

    /// Whether the script's statement does not fit `table`, and its loader reports that instead of opening the load.
    pub(crate) fn is_rejected_at_run_time(&self, table: &TableDefinition) -> bool {
        self.script
            .as_ref()
            .is_some_and(|script| script.is_checked_at_run_time && script.bind(table, self.mode).is_err())
            || self.find_unknown_column(table).is_some()
    }

    /// Returns the error for a name in its row statement that `table` lacks.
    pub(crate) fn find_unknown_column(&self, table: &TableDefinition) -> Option<StatementError> {
        self.row_statement.as_ref()?.bind(table, self.mode, (&[], 0)).err()
    }

    /// Whether a record may delete the rows that have its keys.
    pub(crate) fn replaces_rows(&self) -> bool {
        self.row_statement.as_ref().is_some_and(|statement| statement.duplicates == DuplicateHandling::Replace)
    }

    /// See [`ScriptedLoad::needs_exported_file`].
    pub(crate) fn needs_exported_file(&self) -> bool {
        self.script.as_ref().is_some_and(|script| script.needs_exported_file)
    }

    /// The name of the copy of the source `original` for this load's table.
    pub(crate) fn format_source_copy_name(&self, original: &str) -> String {
        let table = self.source_table.as_ref().unwrap_or(&self.table);
        let ignores_case = (self.mode.names().matches_table_name)("a", "A");
        format!("{original}#{}", if ignores_case { table.to_lowercase() } else { table.clone() })
    }

    /// Whether it needs a copy of a source whose first load is into `first_table`.
    pub(crate) fn needs_source_copy(&self, first_table: &str) -> bool {
        self.source_table.as_ref().is_some_and(|table| match self.mode.names().schemas {
            SchemaRule::DefaultDatabase => {
                !TableName::from_setting(table).matches(&TableName::from_setting(first_table))
            }
            SchemaRule::SearchPath { .. } | SchemaRule::SelectedDatabase => table != first_table,
        })
    }

    pub fn table_name(&self) -> TableName {
        TableName::from_setting(&self.table)
    }

    /// Resolves the table in the current session of `database`: strictly if a script names it.
    pub fn resolve_table(&self, database: &Database) -> Result<TableId, StatementError> {
        let strictness = if self.is_scripted() { Strictness::Strict } else { Strictness::Lenient };
        database.resolve_table(&self.table_name(), strictness)
    }

    /// This load under the settings of the current session of `database`.
    pub(crate) fn apply_session_settings(&self, database: &Database) -> Self {
        Self { mode: database.get_session_mode(self.mode), ..self.clone() }
    }

    pub fn prepare(
        &self,
        records: &Records,
        schema: &Rc<TableSchema>,
        cache: &mut PreparationCache,
    ) -> Result<Rc<PreparedSource>> {
        let records = &records.read_as(&self.input);
        let binding =
            self.bind(&records.source, &schema.definition).map_err(|error| error.with_path_prefix(&self.key))?;
        cache.prepare_source(records, schema, binding)
    }

    fn bind(&self, source: &Source, table: &TableDefinition) -> Result<Binding> {
        let layout = &source.layout;
        let field_names = match self.input.as_script() {
            Some(script) => {
                Some(script.columns.clone()).filter(|columns| !columns.is_empty()).or_else(|| layout.header.clone())
            }
            // A client-side table takes the fields by position.
            None => layout.header.clone().filter(|_| !self.is_client_table),
        };
        let mut binding = Binding::new(
            &FileLayout { header: field_names, script_columns: Vec::new(), ..layout.clone() },
            table,
            self.mode,
        );
        binding.bytes_as_latin |= self.bytes_as_latin;
        binding.unwritable_characters = self.input.list_unwritable_characters(layout);
        binding.variable_encoding =
            if layout.is_cleaned { self.input.get_cleaned_encoding(layout) } else { source.text.encoding() };
        binding.validation_order = self.validation_order;
        binding.reader_rules = self.input.get_rules();
        binding.has_replaced_bytes = source.text.has_replaced_bytes();
        if let Some(script) = &self.script {
            return Ok(binding.with_expressions(script.bind(table, self.mode)?));
        }
        if let Some(statement) = &self.row_statement {
            let assignment = statement.bind(table, self.mode, (&binding.field_indexes, binding.field_count));
            let build_error =
                |_| ScenarioError::new(format!("The statement names a column that `{}` lacks.", table.name));
            binding = binding.with_row_assignment(assignment.map_err(build_error)?, table);
        }
        if self.is_checked_at_run_time() {
            return Ok(binding);
        }
        if binding.field_indexes.iter().all(Option::is_none) {
            return Err(ScenarioError::with_path(
                path!["table"],
                format!("The source `{}` has none of this table's columns.", self.source),
            ));
        }
        let mut supplied_columns =
            table.columns.iter().zip(&binding.field_indexes).filter(|(_, field)| field.is_some());
        if let Some((column, _)) = supplied_columns.find(|(column, _)| column.is_generated) {
            let message = format!(
                "`{}` is a generated column, so the database refuses a value for it. List it in the source's `ignore_columns`.",
                column.name
            );
            return Err(ScenarioError::with_path(path!["table"], message));
        }
        let sends_inserts = self.is_sent_by_insert && matches!(self.operation, Operation::Insert | Operation::Upsert);
        if let Some(error) =
            table.find_identity_error(|column| sends_inserts && binding.field_indexes[column].is_some())
        {
            let message = format!(
                "Every INSERT would fail with {}: {}. It is GENERATED ALWAYS. Use COPY, or leave it out of the source.",
                error.code, error.text
            );
            return Err(ScenarioError::with_path(path!["table"], message));
        }
        if self.operation == Operation::Insert {
            return Ok(binding);
        }
        let build_error = |message: String| ScenarioError::with_path(path!["operation"], message);
        let key = Some(table.get_match_columns()).filter(|columns| !columns.is_empty());
        let key = key.ok_or_else(|| {
            build_error(format!("This finds rows by a unique key, and `{}` has none. Add one, or insert.", table.name))
        })?;
        if let Some(&missing) = key.iter().find(|&&column| binding.field_indexes[column].is_none()) {
            return Err(build_error(format!(
                "This finds rows by `{}`, which the source lacks.",
                table.columns[missing].name
            )));
        }
        Ok(if self.operation == Operation::Delete { binding.restrict_to_columns(key) } else { binding })
    }
}
