//! An import while it runs: its loads, and the statements that apply to each record.

use std::rc::Rc;

use super::event::LoadEvent;
use super::import::{CONDITION_MODE, Import, ImportStatement};
use super::statistics::{ImportStatistics, TaskEnd};
use crate::catalog::{ReadError, StatementError, TableDefinition, Violation, summarize_violation};
use crate::loaders::common::teradata_client::check_carriage_returns;
use crate::prepare::{PreparedSource, ValidationResult};
use crate::session::{Interrupt, LoadKind, LogEvent, OpenLoad, RejectInClient, RejectStep, Server};
use crate::source::ScriptedLoad;
use crate::sql::Unchecked;
use crate::trace::{FailureId, LoadId, LoadPosition};
use crate::types::ViolationKind;

/// Whether the client rejects the record while it reads the file, so that the database never receives it.
pub fn is_reader_error(violation: Violation) -> bool {
    match ReadError::from_violation(violation) {
        Some(error) => error != ReadError::InvalidBytes,
        None => matches!(violation.kind, ViolationKind::FieldCount | ViolationKind::FieldTooLong),
    }
}

/// All its loads have the same positions.
pub(super) struct OpenImport<'a> {
    pub import: &'a Import,
    /// One for each statement.
    pub loads: Vec<LoadId>,
    /// The first load of each source. Each table has its own copy of the input.
    pub source_loads: Vec<LoadId>,
    /// The position after the last record of its range.
    pub end: LoadPosition,
    /// That of its first load.
    prepared: Rc<PreparedSource>,
    /// For each condition and position, whether the record satisfies it or has a reader error.
    selections: Vec<Vec<bool>>,
}

/// Checks that each statement of `imports` fits its table. Returns how the task ends if one does not.
pub(super) fn check_statements(server: &mut Server<'_>, imports: &[Import]) -> Result<Option<TaskEnd>, Interrupt> {
    for ImportStatement { spec, .. } in imports.iter().flat_map(|import| &import.statements) {
        let table = match spec.resolve_table(server.database()) {
            Ok(table) => server.database().table(table).definition(),
            Err(error) => return reject_task(server, &error).map(Some),
        };
        let Some(script) = &spec.script else { continue };
        let Err(bind_error) = script.bind(table, spec.mode) else { continue };
        if let Some(error) = find_statement_error(script, table) {
            return reject_task(server, &error).map(Some);
        }
        let reason = format!("The load is skipped, since its statement is not simulated: {}", bind_error.message);
        server.record_unchecked(Unchecked::new(reason).with_line(script.position.line));
        return Ok(Some(TaskEnd::Unchecked));
    }
    Ok(None)
}

pub(super) fn reject_task(server: &mut Server<'_>, error: &StatementError) -> Result<TaskEnd, Interrupt> {
    server.execute(RejectStep(error)).map(|()| TaskEnd::Rejected)
}

/// Returns the database's error for a statement that does not bind to `table`, if the database has one too.
pub fn find_statement_error(script: &ScriptedLoad, table: &TableDefinition) -> Option<StatementError> {
    let inserted_names = script.columns.iter().filter(|_| !script.inserts_by_name);
    let mut names = script.key.iter().chain(&script.assignments).map(|(name, _)| name).chain(inserted_names);
    if let Some(name) = names.find(|name| table.find_column(name).is_none()) {
        return Some(StatementError::NoSuchColumn { table: table.name.clone(), column: name.clone() });
    }
    if script.inserts_by_name {
        let has_field = |index: usize| script.columns.iter().any(|name| table.find_column(name) == Some(index));
        let column = &table.columns[(0..table.columns.len()).find(|&index| !has_field(index))?];
        return Some(StatementError::Other(format!("The input has no field for the column {}.", column.name)));
    }
    let column_count = if script.columns.is_empty() { table.columns.len() } else { script.columns.len() };
    match script.values.len() {
        0 => None,
        value_count if value_count < column_count => Some(StatementError::TooFewValues),
        value_count => (value_count > column_count).then_some(StatementError::TooManyValues),
    }
}

impl<'a> OpenImport<'a> {
    /// Returns `None` if the database rejects a load, which is then in the trace.
    pub fn open(server: &mut Server<'_>, import: &'a Import, kind: LoadKind) -> Result<Option<Self>, Interrupt> {
        let mut loads = Vec::new();
        for statement in &import.statements {
            let request = OpenLoad {
                kind,
                skip_count: import.skip_count,
                filter: import.filter,
                ..OpenLoad::new(&statement.spec)
            };
            let Some(load) = server.execute(request)? else { return Ok(None) };
            if import.checks_carriage_returns {
                check_carriage_returns(server, load);
            }
            loads.push(load);
        }
        let load = server.get_load(loads[0]);
        let end = load.end_position().min(LoadPosition::new(import.max_record_count.unwrap_or(u32::MAX)));
        let get_source = |load: LoadId| server.get_load(load).source;
        let is_first =
            |&load: &LoadId| loads.iter().find(|&&other| get_source(other) == get_source(load)) == Some(&load);
        let source_loads = loads.iter().copied().filter(is_first).collect();
        let mut open_import =
            Self { import, loads, source_loads, end, prepared: load.prepared.clone(), selections: Vec::new() };
        if !import.conditions.is_empty() {
            open_import.evaluate_conditions(server);
        }
        open_import.mark_filtered_records(server);
        Ok(Some(open_import))
    }

    fn evaluate_conditions(&mut self, server: &mut Server<'_>) {
        let load = server.get_load(self.loads[0]);
        let mut failed_index = None;
        self.selections = vec![Vec::new(); self.import.conditions.len()];
        for index in LoadPosition::FIRST.up_to(self.end).map(|position| load.get_index(position)) {
            let has_reader_error = self.find_reader_error(index).is_some();
            self.prepared.with_fields(index, |fields| {
                let variables = self.prepared.binding.read_variables(fields).ok().filter(|_| !has_reader_error);
                for (condition, selection) in self.import.conditions.iter().zip(&mut self.selections) {
                    let result = variables.as_ref().map(|values| condition.evaluate_condition(values, CONDITION_MODE));
                    if let Some(Err(_)) = result {
                        failed_index.get_or_insert(index);
                    }
                    selection.push(matches!(result, None | Some(Ok(Some(true)))));
                }
            });
        }
        if let Some(index) = failed_index {
            let reason = format!("An APPLY condition fails for record {}, and is taken to be false.", index + 1);
            server.record_unchecked(Unchecked::new(reason));
        }
    }

    fn mark_filtered_records(&self, server: &mut Server<'_>) {
        let start = if self.selections.is_empty() { self.end } else { LoadPosition::FIRST };
        for &load_id in &self.source_loads {
            let load = server.get_load(load_id);
            let reads_source = |index: usize| server.get_load(self.loads[index]).source == load.source;
            let is_filtered =
                |&position: &LoadPosition| position >= self.end || !self.iter_statements(position).any(reads_source);
            let positions = start.up_to(load.end_position()).filter(is_filtered);
            let indexes = Vec::from_iter(positions.map(|position| load.get_index(position)));
            server.mark_filtered(load_id, indexes);
        }
    }

    /// Rejects the record at `position` in each source but the first, for the reader error `violation`.
    pub fn reject_in_copies(&self, server: &mut Server<'_>, position: LoadPosition, violation: Violation) {
        self.source_loads[1..].iter().for_each(|&load| server.reject_unsent_record(load, position, violation));
    }

    /// Rejects the record at `position` in each source, for the reader error `violation`. It is counted once.
    pub fn reject_unreadable_record(
        &self,
        server: &mut Server<'_>,
        position: LoadPosition,
        violation: Violation,
    ) -> Result<FailureId, Interrupt> {
        self.reject_in_copies(server, position, violation);
        server.execute(RejectInClient { load: self.loads[0], position, violation, is_counted: true })
    }

    /// By position, whether the statement at `statement_index` takes the record. `None` if it takes all.
    pub fn get_selection(&self, statement_index: usize) -> Option<&[bool]> {
        Some(&self.selections[self.import.statements[statement_index].condition_index?])
    }

    /// Iterates over the indexes of the statements that take the record at `position`.
    #[inline]
    pub fn iter_statements(&self, position: LoadPosition) -> impl Iterator<Item = usize> {
        (0..self.loads.len())
            .filter(move |&index| self.get_selection(index).is_none_or(|flags| flags[position.offset() as usize]))
    }

    /// Whether one statement takes every record.
    pub fn has_single_statement(&self) -> bool {
        self.loads.len() == 1 && self.selections.is_empty()
    }

    #[inline]
    pub fn find_reader_error(&self, index: u32) -> Option<Violation> {
        match self.prepared.validation_result(index) {
            ValidationResult::Invalid(violation) if is_reader_error(violation) => Some(violation),
            _ => None,
        }
    }

    /// Returns the first position whose record has at least `index`.
    pub fn find_start(&self, server: &Server<'_>, index: u32) -> LoadPosition {
        let load = server.get_load(self.loads[0]);
        LoadPosition::FIRST.up_to(self.end).find(|&position| load.get_index(position) >= index).unwrap_or(self.end)
    }

    /// Rejects the record at `position`, whose reader error `violation` ends the task.
    pub fn stop_at_reader_error(
        &self,
        server: &mut Server<'_>,
        position: LoadPosition,
        violation: Violation,
    ) -> Result<FailureId, Interrupt> {
        let load = server.get_load(self.loads[0]);
        let cause = summarize_violation(violation, load.definition(), self.prepared.binding.field_count);
        let record_number = load.get_record_number(position) + self.prepared.records.source.layout.script_skip_count;
        server.execute(LogEvent(LoadEvent::ReaderStopped { record_number, cause }))?;
        self.reject_unreadable_record(server, position, violation)
    }

    /// Counts the records before `end`.
    pub fn collect_statistics(&self, server: &Server<'_>, end: LoadPosition) -> ImportStatistics {
        let load = server.get_load(self.loads[0]);
        let positions = LoadPosition::FIRST.up_to(end);
        let errors = load.iter_invalid_records(positions.clone());
        let rejected_count = errors.filter(|(_, violation)| is_reader_error(*violation)).count() as u32;
        let source = &self.prepared.records.source;
        let header_count = source.layout.script_skip_count.min(source.count_lines_before_records());
        let mut statistics = ImportStatistics {
            skipped_count: header_count + source.record_count() - load.record_count(),
            read_count: end.offset(),
            rejected_count,
            ..ImportStatistics::default()
        };
        let apply_numbers =
            Vec::from_iter(self.import.statements.iter().map(|statement| statement.sequence_numbers[2]));
        let is_first_of_apply = |&index: &usize| index == 0 || apply_numbers[index - 1] != apply_numbers[index];
        if self.selections.is_empty() {
            let apply_count = (0..self.loads.len()).filter(is_first_of_apply).count() as u32;
            statistics.apply_count = apply_count.saturating_mul(end.offset() - rejected_count);
            return statistics;
        }
        for position in positions.filter(|&position| self.find_reader_error(load.get_index(position)).is_none()) {
            let apply_count = self.iter_statements(position).filter(is_first_of_apply).count() as u32;
            statistics.apply_count += apply_count;
            statistics.unapplied_count += u32::from(apply_count == 0);
        }
        statistics
    }
}

/// A record that one statement sent to an error table.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rejection<'a> {
    pub statement: &'a ImportStatement,
    pub load: LoadId,
    pub position: LoadPosition,
    pub violation: Violation,
}

/// Fails each statement that rejected a record which another statement has stored.
pub(super) fn record_hidden_rejections(server: &mut Server<'_>, rejections: &[Rejection<'_>]) {
    let mut failed_loads = Vec::new();
    for &Rejection { statement, load, position, violation } in rejections {
        let is_reportable = !statement.text.is_empty() && !failed_loads.contains(&load);
        if is_reportable && server.record_hidden_rejection(&statement.text, load, position, violation) {
            failed_loads.push(load);
        }
    }
}
