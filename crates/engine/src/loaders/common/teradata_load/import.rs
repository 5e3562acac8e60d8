//! An import: one input, and the statements that are applied to its records.

use std::rc::Rc;

use super::input::{Field, Input, replace_names};
use crate::catalog::{KeyRole, SqlMode, Violation};
use crate::dialect::teradata::ANSI_MODE;
use crate::loaders::StepOperation;
use crate::loaders::common::LoadSettings;
use crate::loaders::common::teradata_dml::{RecordStatement, Simulated, list_names};
use crate::session::LoadSpec;
use crate::source::ScriptedLoad;
use crate::sql::{Expr, is_same_name};
use crate::trace::{Load, Operation, RecordFilter};
use crate::types::{Collation, DataType, Domain, ViolationKind};
use crate::{Position, Result, ScenarioError, path, text};

/// The mode in which a client evaluates conditions. It compares text case-sensitively.
pub const CONDITION_MODE: SqlMode = SqlMode::new(&ANSI_MODE);

/// The statements of one DML label, for the records that satisfy a condition.
#[derive(Debug, Clone)]
pub struct Apply {
    /// The number of the label within its task, from 1.
    pub label_number: u32,
    pub statements: Vec<RecordStatement>,
    pub marks: Marks,
    /// From [`super::parse_condition`]. `None` selects every record.
    pub condition: Option<Expr>,
}

/// The events that put a record in an error table. The others are ignored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Marks {
    pub duplicate_insert: bool,
    pub duplicate_update: bool,
    pub missing_update: bool,
    /// The UPDATE of an upsert finds no row. The record is inserted all the same.
    pub missing_upsert: bool,
    pub missing_delete: bool,
    /// An update changes several rows, which stay changed. Only the Stream protocol marks this.
    pub extra_update: bool,
    pub extra_delete: bool,
}

impl Marks {
    /// The keywords after MARK or IGNORE.
    pub const EVENTS: [&str; 3] = ["DUPLICATE", "MISSING", "EXTRA"];
    pub const OPERATIONS: [&str; 3] = ["INSERT", "UPDATE", "DELETE"];

    /// Marks all events if `is_marked`, except `missing_upsert`.
    pub fn new(is_marked: bool) -> Self {
        Self {
            duplicate_insert: is_marked,
            duplicate_update: is_marked,
            missing_update: is_marked,
            missing_upsert: false,
            missing_delete: is_marked,
            extra_update: is_marked,
            extra_delete: is_marked,
        }
    }

    /// Applies MARK or IGNORE to one of [`Self::EVENTS`] and one of [`Self::OPERATIONS`]. `None` selects all.
    pub fn set_marked(&mut self, selected_event: Option<&str>, selected_operation: Option<&str>, is_marked: bool) {
        let flags = [
            ("DUPLICATE", "INSERT", &mut self.duplicate_insert),
            ("DUPLICATE", "UPDATE", &mut self.duplicate_update),
            ("MISSING", "UPDATE", &mut self.missing_update),
            ("MISSING", "UPDATE", &mut self.missing_upsert),
            ("MISSING", "DELETE", &mut self.missing_delete),
            ("EXTRA", "UPDATE", &mut self.extra_update),
            ("EXTRA", "DELETE", &mut self.extra_delete),
        ];
        for (event, operation, flag) in flags {
            if selected_event.is_none_or(|selected| selected == event)
                && selected_operation.is_none_or(|selected| selected == operation)
            {
                *flag = is_marked;
            }
        }
    }

    /// Whether a record of `load` that has `violation` is discarded without a trace.
    pub(super) fn ignores(self, load: &Load, violation: Violation) -> bool {
        let is_duplicate_row = violation.kind == ViolationKind::DuplicateKey
            && load.definition().keys[violation.subject_index()].role == KeyRole::WholeRow;
        match (violation.kind, load.operation) {
            (ViolationKind::NoMatch, Operation::Delete) => !self.missing_delete,
            (ViolationKind::NoMatch, _) => !self.missing_update,
            (_, Operation::Update) => is_duplicate_row && !self.duplicate_update,
            _ => is_duplicate_row && !self.duplicate_insert,
        }
    }
}

impl Default for Marks {
    fn default() -> Self {
        Self::new(true)
    }
}

#[derive(Debug, Clone)]
pub struct Import {
    /// At least one. All read the same source in the same way.
    pub(super) statements: Vec<ImportStatement>,
    /// The bound condition of each APPLY that has one.
    pub(super) conditions: Vec<Expr>,
    pub(super) skip_count: u32,
    pub(super) max_record_count: Option<u32>,
    pub(super) filter: Option<RecordFilter>,
    pub(super) stops_at_reader_error: bool,
    /// Whether the client's system is unknown, so that a CRLF is unchecked.
    pub checks_carriage_returns: bool,
}

#[derive(Debug, Clone)]
pub(super) struct ImportStatement {
    pub spec: LoadSpec,
    /// Empty for a step with keys.
    pub text: String,
    pub marks: Marks,
    /// An index into [`Import::conditions`].
    pub condition_index: Option<usize>,
    /// Its DMLSeq, SMTSeq and ApplySeq in an error table.
    pub sequence_numbers: [u32; 3],
}

impl Import {
    /// Combines `input` and `applies`, for a session in `mode`. An error has `position` unless it concerns one statement.
    pub fn new(input: &Input, applies: &[Apply], mode: SqlMode, position: Position) -> Result<Simulated<Self>> {
        let input_format = match input.build_input_format() {
            Ok(input_format) => input_format,
            Err(cause) => return Ok(Err(cause)),
        };
        for condition in input.fields.iter().filter_map(|field| field.null_condition.as_ref()) {
            bind_condition(condition, &input.fields, position)?;
        }
        let mut statements = Vec::new();
        let mut conditions = Vec::new();
        for (apply, apply_number) in applies.iter().zip(1..) {
            let condition_index = apply.condition.as_ref().map(|_| conditions.len());
            if let Some(condition) = &apply.condition {
                conditions.push(bind_condition(condition, &input.fields, position)?);
            }
            for (statement, statement_number) in apply.statements.iter().zip(1..) {
                let source = text::get_file_name(&input.path).to_owned();
                let spec = LoadSpec {
                    key: path!["script"],
                    input: input_format.clone(),
                    source_table: Some(statement.table.to_sql()),
                    reads_compressed_bytes: !input.decompresses_gzip,
                    script: Some(Rc::new(build_scripted_load(statement, input)?)),
                    ..LoadSpec::new(source, statement.table.to_sql(), statement.operation, mode)
                };
                let sequence_numbers = [apply.label_number, statement_number, apply_number];
                let text = statement.text.clone();
                statements.push(ImportStatement { spec, text, marks: apply.marks, condition_index, sequence_numbers });
            }
        }
        if statements.is_empty() {
            return Err(ScenarioError::with_embedded_position(position, "This import applies no statement."));
        }
        Ok(Ok(Self {
            statements,
            conditions,
            skip_count: input.skip_count,
            max_record_count: input.max_record_count,
            filter: None,
            stops_at_reader_error: input.stops_at_reader_error,
            checks_carriage_returns: input.get_client_os().is_none(),
        }))
    }

    /// The import of a step with keys. It continues after a reader error.
    pub fn from_settings(settings: &LoadSettings, spec: LoadSpec, marks: Marks) -> Self {
        let statement =
            ImportStatement { spec, text: String::new(), marks, condition_index: None, sequence_numbers: [1; 3] };
        Self {
            statements: vec![statement],
            conditions: Vec::new(),
            skip_count: settings.skip_records,
            max_record_count: None,
            filter: settings.only,
            stops_at_reader_error: false,
            checks_carriage_returns: false,
        }
    }

    /// The loads that its step must list in `plan_operations`.
    pub fn iter_operations(&self) -> impl Iterator<Item = StepOperation> {
        self.statements.iter().map(|statement| StepOperation::Load(statement.spec.clone()))
    }

    pub fn get_source(&self) -> &str {
        &self.statements[0].spec.source
    }
}

fn build_unknown_field_error(name: &str, fields: &[Field], position: Position) -> Box<ScenarioError> {
    let name = name.trim_start_matches(':');
    let message = match fields.iter().find(|field| is_same_name(&field.name, name)) {
        Some(_) => format!("`{name}` is a filler, which a statement cannot read. Declare it as a field."),
        None => {
            let names = fields.iter().map(|field| field.name.as_str());
            format!("The input has no field `{name}`.{}", text::format_suggestion(name, names))
        }
    };
    ScenarioError::with_embedded_position(position, message)
}

fn find_field(fields: &[Field], variable: &str) -> Option<usize> {
    let name = variable.strip_prefix(':')?;
    fields.iter().position(|field| is_same_name(&field.name, name))
}

fn bind_condition(condition: &Expr, fields: &[Field], position: Position) -> Result<Expr> {
    let domain = Domain {
        collation: Collation { ignores_case: false, ignores_trailing_blanks: true, ..Collation::default() },
        ..Domain::new(DataType::Varchar { length: None }, CONDITION_MODE)
    };
    let mut bound = condition.clone();
    bound
        .bind(&|name: &str| Some((find_field(fields, name)?, &domain)), CONDITION_MODE)
        .map_err(|name| build_unknown_field_error(&name, fields, position))?;
    Ok(bound)
}

fn build_scripted_load(statement: &RecordStatement, input: &Input) -> Result<ScriptedLoad> {
    let fields = &input.fields;
    let mut load = ScriptedLoad {
        format: input.get_import_format(),
        skipped_line_count: input.header_line_count,
        variables: fields.iter().map(Field::to_variable).collect(),
        is_checked_at_run_time: true,
        ..statement.load.clone()
    };
    let get_field = |name: &str| Some(&fields[find_field(fields, name)?]).filter(|field| !field.is_filler);
    for expr in load.iter_expressions_mut() {
        if let Some(name) = list_names(expr).iter().find(|name| name.starts_with(':') && get_field(name).is_none()) {
            return Err(build_unknown_field_error(name, fields, statement.load.position));
        }
        replace_names(expr, &mut |name| get_field(name).map(Field::build_value));
    }
    Ok(load)
}
