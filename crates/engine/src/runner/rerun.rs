//! Decides whether a step is simple enough for a crash test to reason about its rerun, and reruns parts of it.
//!
//! In such a step, whether a record is accepted depends only on the record and on the unique keys of its table's rows.

use super::Run;
use crate::loaders::{RerunBehavior, StepOperation};
use crate::prepare::{KeyId, PreparationCache, ValidationResult};
use crate::session::{RecordWindow, RunOptions, Server, SourceHandle};
use crate::storage::{Database, Table};
use crate::trace::{EventKind, Load, Operation, RowLookup, Selection};

/// A crash and its rerun use at most the identity values of a complete load with its rerun, plus those of a complete
/// load with all windows. Each of the two is checked against this factor.
const IDENTITY_RESERVE_FACTOR: i64 = 2;
const NO_KEY: u32 = u32::MAX;

/// The last step of a run, which has one load and no SQL.
#[derive(Debug)]
pub struct RerunModel<'a> {
    run: &'a Run,
    pub load: &'a Load,
    pub behavior: RerunBehavior,
    /// The indexes of the unique keys on which rows can conflict. A key with a generated identity value cannot.
    pub key_indexes: Vec<usize>,
}

impl<'a> RerunModel<'a> {
    /// Returns `None` unless the last step of `run` meets all preconditions. `run` must have its events.
    pub fn new(run: &'a Run) -> Option<Self> {
        let step_index = run.plan.scenario.steps.len().checked_sub(1)?;
        let step = &run.plan.scenario.steps[step_index];
        let behavior = step.loader.get_rerun_behavior()?;
        let load = run.trace.loads.iter().find(|load| load.step == step_index)?;
        let table = run.database.table(load.table);
        let is_simple = matches!(step.operations[..], [StepOperation::Load(_)])
            && matches!(load.selection, Selection::From(_))
            && !step.loader.consumes_source(load)
            && !table.definition().declaration.durability.is_temporary()
            && !run.database.has_self_reference(load.table)
            && table.definition().is_transactional()
            && load.partition_tree.is_none()
            && !table.definition().has_deferrable_constraint()
            && !writes_other_table(run, load)
            && (load.is_whole_row || has_opaque_identities(load));
        let can_conflict =
            |&key_index: &usize| load.is_whole_row || !table.has_identity_column(&table.definition().keys[key_index]);
        let key_indexes = (0..table.definition().keys.len()).filter(can_conflict).collect();
        let model = Self { run, load, behavior, key_indexes };
        (is_simple && model.has_spare_identity_values(&run.database)).then_some(model)
    }

    pub fn get_table(&self) -> &'a Table {
        self.run.database.table(self.load.table)
    }

    /// Whether no identity value can be exhausted or duplicated, judging by how many `database` has used.
    pub fn has_spare_identity_values(&self, database: &Database) -> bool {
        let Load { table, initial_sequence_states, initial_row_count, is_whole_row, .. } = self.load;
        *is_whole_row
            || database.has_spare_identity_values(
                *table,
                initial_sequence_states,
                *initial_row_count,
                IDENTITY_RESERVE_FACTOR,
            )
    }

    /// Iterates over the number of rows that each block of a bulk load has written.
    pub fn iter_applied_row_counts(&self) -> impl Iterator<Item = u32> {
        let trace = &self.run.trace;
        let events = trace.iter_step_events(self.load.step).map(|id| trace.events.get_recorded(id));
        events.filter(|event| matches!(event.kind, EventKind::Applied { .. })).map(|event| event.locked_row_count)
    }

    /// Whether the load overwrites rows by a unique key, and no row that it has written can change the reply to a record.
    /// Any rerun then repeats the same writes, and the last write of each key leaves the same row.
    pub fn is_idempotent(&self) -> bool {
        let Load { prepared, operation, row_lookup, initial_row_count, .. } = self.load;
        let (Operation::Upsert | Operation::Update, &Some(RowLookup::UniqueKey(match_key))) = (operation, row_lookup)
        else {
            return false;
        };
        let table = self.get_table();
        let mut columns = table.definition().columns.iter().zip(&prepared.binding.field_indexes);
        let keeps_initial_values = *initial_row_count > 0
            && columns.any(|(column, field)| field.is_none() && column.identity.is_none() && !column.is_generated);
        let iter_record_keys = || {
            let is_valid = |&index: &u32| !matches!(prepared.validation_result(index), ValidationResult::Invalid(_));
            (0..prepared.record_count()).filter(is_valid).map(|index| prepared.key_ids(index))
        };
        // Two rows conflict only if a value of another key occurs with two values of `match_key`.
        let determines_match_key = |&key_index: &usize| {
            let initial_keys = table.rows().iter().take(*initial_row_count).map(|row| table.key_ids(row.data_ref()));
            let mut owners = vec![NO_KEY; table.schema.key_id_limit(key_index)];
            initial_keys.chain(iter_record_keys()).all(|key_ids| {
                let Some(owner) = owners.get_mut(key_ids[key_index].index()) else { return true };
                let match_id = key_ids[match_key].index() as u32;
                key_ids[match_key] != KeyId::EXEMPT && [NO_KEY, match_id].contains(&std::mem::replace(owner, match_id))
            })
        };
        !prepared.binding.computes_updates()
            && !keeps_initial_values
            && !self.run.database.has_reference_to_other_key(self.load.table, match_key)
            && iter_record_keys().all(|key_ids| key_ids[match_key] != KeyId::EXEMPT)
            && self.key_indexes.iter().filter(|&&key_index| key_index != match_key).all(determines_match_key)
    }

    /// Reruns each of `windows` of an insert load, which are in descending order of `committed_row_count`.
    ///
    /// `visit` receives the window's index, the table after it, and whether the loader exited in it. Returns false if
    /// a limit was reached, which invalidates all results.
    pub fn run_windows(&self, windows: &[RecordWindow], mut visit: impl FnMut(usize, &Table, bool)) -> bool {
        if windows.is_empty() {
            return true;
        }
        let Run { plan, database, .. } = self.run;
        let mut cache = PreparationCache::default();
        let options = RunOptions { skip_events: true, ..RunOptions::default() };
        let mut server = Server::new(
            database.clone_without_connections(),
            plan.scenario.dialect,
            plan.resolved.record_count,
            &mut cache,
            options,
        );
        let sources = Vec::from_iter(plan.resolved.sources.iter().enumerate().map(|(index, source)| SourceHandle {
            name: source.name.clone(),
            import_names: Vec::new(),
            file: None,
            embedded_data: source.embedded_data.clone(),
            first_record: source.first_record,
            records: plan.get_records(self.load.step, index),
        }));
        let load = Load { numbered_rows: Default::default(), ..self.load.clone() };
        let loader = &plan.scenario.steps[load.step].loader;
        for (window_index, window) in windows.iter().enumerate() {
            let Ok(has_exited) = server.run_window(&load, window, sources.clone(), |server| loader.run(server)) else {
                return false;
            };
            visit(window_index, server.database().table(load.table), has_exited);
        }
        self.has_spare_identity_values(server.database())
    }
}

/// Whether a table other than that of `load`, such as a partition, may have received its records.
fn writes_other_table(run: &Run, load: &Load) -> bool {
    let records = load.first_record as usize..(load.first_record + load.prepared.record_count()) as usize;
    run.database.tables().any(|(table_id, table)| {
        let last_record = table.rows().last().and_then(|row| row.record);
        table_id != load.table && last_record.is_some_and(|record| records.contains(&record.index()))
    })
}

/// Whether no identity value of `load` affects a reply, other than by being exhausted or duplicated.
fn has_opaque_identities(load: &Load) -> bool {
    // An update stores a supplied value even where an insert replaces it.
    let mut columns = load.definition().iter_identity_columns();
    let is_supplied = columns.any(|(index, _)| load.prepared.binding.field_indexes[index].is_some());
    load.prepared.has_opaque_identities() && (load.operation == Operation::Insert || !is_supplied)
}
