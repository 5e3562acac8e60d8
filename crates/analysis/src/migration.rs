//! Loads a job's records into another database, under translated DDL, and lists those that fare differently.
//!
//! The fields are those that the job's own loader reads. They are sent one record per request, so that a difference is
//! that record's own, and never a consequence of another's error.

use std::collections::{BTreeMap, BTreeSet};

use dryload_engine::catalog::{Violation, summarize_violation};
use dryload_engine::dialect::{Dialect, TableTranslator};
use dryload_engine::job::find_sql_client;
use dryload_engine::loaders::{LOADERS, LoaderDescriptor};
use dryload_engine::prepare::ValidationResult;
use dryload_engine::runner::{Engine, Run, ScenarioDocument};
use dryload_engine::scenario::convert_step;
use dryload_engine::storage::RecordId;
use dryload_engine::trace::{Load, Operation, RecordOutcome};
use dryload_engine::types::ViolationKind;
use dryload_engine::view::count_all_outcomes;
use dryload_protocol::analysis::{MigrationDifference, MigrationExample, MigrationReport, RecordResult};
use dryload_scenario::text::{format_count, format_thousands, join_list, truncate_for_display};
use dryload_scenario::{FORMAT_VERSION, Result, ScenarioError};
use serde_json::{Map, json};

use crate::row_changes::format_value;

const MAX_RECORDS: u32 = 1_000_000;
const MAX_EXAMPLES: usize = 5;
/// An extra field, so that a record of only NULLs is not read as a blank line.
const INDEX_FIELD: &str = "dryload_index";

/// Returns a loader of `dialect` that can insert and commit one record at a time: its SQL client, with or without scripts.
fn find_loader(dialect: Dialect) -> Option<&'static LoaderDescriptor> {
    let is_client = |loader: &&LoaderDescriptor| {
        loader.dialect == Some(dialect) && loader.settings().iter().any(|each| each.key == "method")
    };
    find_sql_client(dialect).or_else(|| LOADERS.iter().copied().find(is_client))
}

/// The key and the label of each other database that `run`'s records can be loaded into.
pub fn list_migration_targets(run: &Run) -> Vec<(String, String)> {
    let targets = Dialect::list_all().filter(|target| *target != run.trace.dialect && find_loader(*target).is_some());
    targets.map(|target| (json!(target).as_str().unwrap_or_default().into(), target.label().into())).collect()
}

/// The records of one load, as a file for the other database.
struct Extract<'a> {
    load: &'a Load,
    /// The index in the source of each record of `text`.
    indexes: Vec<u32>,
    text: String,
}

impl<'a> Extract<'a> {
    /// Omits the records that the job filters out, and those that fail before they reach a column.
    fn new(run: &Run, load: &'a Load) -> Self {
        let prepared = &load.prepared;
        let columns = &load.definition().columns;
        let column_indexes =
            Vec::from_iter((0..columns.len()).filter(|&index| prepared.binding.field_indexes[index].is_some()));
        let quote =
            |text: &str| if text.is_empty() { String::new() } else { format!("\"{}\"", text.replace('"', "\"\"")) };
        let header = String::from_iter(column_indexes.iter().map(|&index| format!(",{}", quote(&columns[index].name))));
        let mut extract = Self { load, indexes: Vec::new(), text: format!("{INDEX_FIELD}{header}\n") };
        for index in load.positions().map(|position| load.get_index(position)) {
            let is_unreadable = matches!(prepared.validation_result(index), ValidationResult::Invalid(violation)
                if matches!(violation.kind, ViolationKind::Unreadable | ViolationKind::FieldCount | ViolationKind::FieldTooLong));
            if is_unreadable || run.is_filtered(RecordId::new(load.first_record + index)) {
                continue;
            }
            let Some(fields) = prepared.read_column_texts(index, &column_indexes) else { continue };
            extract.text += &index.to_string();
            extract.text.extend(fields.iter().map(|field| format!(",{}", quote(field))));
            extract.text.push('\n');
            extract.indexes.push(index);
        }
        extract
    }
}

/// `database` is a key from [`list_migration_targets`].
pub fn compare_with_database(engine: &Engine, run: &Run, database: &str) -> Result<MigrationReport> {
    let target: Dialect =
        serde_json::from_value(json!(database)).map_err(|error| ScenarioError::new(error.to_string()))?;
    let loader =
        find_loader(target).ok_or_else(|| ScenarioError::new(format!("{} has no SQL client.", target.label())))?;
    let (loads, other_loads): (Vec<_>, Vec<_>) =
        run.trace.loads.iter().partition(|load| load.operation == Operation::Insert);
    if loads.iter().map(|load| u64::from(load.record_count())).sum::<u64>() > MAX_RECORDS.into() {
        let message = format!("The comparison is limited to {} records.", format_thousands(MAX_RECORDS));
        return Err(ScenarioError::new(message));
    }
    let mut translator = TableTranslator::new(run, target);
    let mut engine = engine.fork();
    let mut extracts = Vec::new();
    let mut sources = Map::new();
    let mut steps = Vec::new();
    let mut seen_loads = BTreeSet::new();
    // A rerun sends the same records to the same table again.
    for load in loads.into_iter().filter(|load| seen_loads.insert((load.source, load.definition().name.to_sql()))) {
        let Some(table) = translator.add_table(load, &mut engine) else { continue };
        let mut extract = Extract::new(run, load);
        if extract.indexes.is_empty() {
            continue;
        }
        let name = format!("migration-{}.csv", extracts.len());
        engine.register_file(name.clone(), std::mem::take(&mut extract.text).into_bytes());
        let spec = json!({ "file": name, "clean": true, "delimiter": ",", "quote": "\"", "skip": 0, "ignore_columns": [INDEX_FIELD] });
        sources.insert(name.clone(), spec);
        // A client takes only those of these keys that it has.
        let step =
            json!({ "source": name, "table": table, "method": "insert", "pack": 1, "commit_rate": 1, "force": true });
        steps.push(convert_step(&step, loader).0);
        extracts.push(extract);
    }
    let (ddl, mut notes) = translator.finish();
    let root = json!({ "format": FORMAT_VERSION, "database": target, "setup": ddl, "source": sources, "step": steps });
    let mut report = MigrationReport {
        databases: [run.trace.dialect, target].map(|dialect| dialect.label().into()),
        loader: loader.label.into(),
        ddl,
        ..MigrationReport::default()
    };
    if !extracts.is_empty() {
        let other_run = ScenarioDocument { root }.run(&mut engine)?;
        for (step, extract) in extracts.iter().enumerate() {
            let other_load = other_run.trace.loads.iter().find(|load| load.step == step);
            match other_load.filter(|load| load.prepared.record_count() as usize == extract.indexes.len()) {
                Some(other_load) => {
                    compare_loads(&mut report, extract, [(run, extract.load), (&other_run, other_load)])
                }
                None => notes.push(format!(
                    "{} cannot load {}, so it is not compared.",
                    loader.label,
                    extract.load.definition().name
                )),
            }
        }
        notes.extend(
            other_run
                .list_unchecked()
                .into_iter()
                .map(|item| format!("Not checked in {}: {}", target.label(), item.reason)),
        );
    }
    let omitted_count =
        run.plan.resolved.iter_ledger_sources().map(|(_, each)| each.source.record_count()).sum::<u32>();
    if let Some(count @ 1..) = omitted_count.checked_sub(report.compared_count) {
        notes.push(format!(
            "Not compared: {} that the job does not read, or does not insert.",
            format_count(count, "record")
        ));
    }
    if !other_loads.is_empty() {
        let tables = BTreeSet::from_iter(other_loads.iter().map(|load| load.definition().name.to_string()));
        notes.push(format!("The updates and deletes of {} are not compared.", join_list(tables, "and")));
    }
    report.differences.sort_by_key(|difference| std::cmp::Reverse(difference.record_count));
    Ok(MigrationReport { notes, ..report })
}

enum Acceptance {
    Stored,
    /// Its values are valid, but it was never tested against the other rows of its table.
    Valid,
    Rejected(Violation),
}

fn get_acceptance((run, load): (&Run, &Load), index: u32, has_lost_records: bool) -> Acceptance {
    match (run.ledger.get_outcome(RecordId::new(load.first_record + index)), load.prepared.validation_result(index)) {
        (_, ValidationResult::Invalid(violation)) => Acceptance::Rejected(violation),
        (RecordOutcome::Stored { .. }, _) => Acceptance::Stored,
        // Its parent may only have been lost with a failed batch.
        (RecordOutcome::Rejected(violation), _) if violation.kind != ViolationKind::ForeignKey || !has_lost_records => {
            Acceptance::Rejected(violation)
        }
        _ => Acceptance::Valid,
    }
}

fn compare_loads(report: &mut MigrationReport, extract: &Extract<'_>, sides: [(&Run, &Load); 2]) {
    let [(run, load), _] = sides;
    let table = load.definition();
    let has_lost_records = count_all_outcomes(run).lost > 0;
    let mut differences = BTreeMap::<String, MigrationDifference>::new();
    for (other_index, &index) in (0..).zip(&extract.indexes) {
        let indexes = [index, other_index];
        let read_values =
            |side: usize| Vec::from_iter(sides[side].1.prepared.read_row(indexes[side]).iter().map(format_value));
        let accept = |value: Option<&Option<String>>| {
            RecordResult::Accepted(value.cloned().flatten().as_deref().map(truncate_for_display))
        };
        let describe_rejection = |side: usize, violation: Violation| {
            let definition = sides[side].1.definition();
            let cause = summarize_violation(violation, definition, sides[side].1.prepared.binding.field_count);
            let column = definition.list_violation_columns(violation).first().copied().unwrap_or(0);
            let mut results = [RecordResult::Rejected, RecordResult::Rejected];
            results[1 - side] = accept(read_values(1 - side).get(column));
            vec![(format!("Only {} rejects: {cause}", report.databases[side]), results)]
        };
        let found = match [0, 1].map(|side| get_acceptance(sides[side], indexes[side], side == 0 && has_lost_records)) {
            [Acceptance::Rejected(_), Acceptance::Rejected(_)] => Vec::new(),
            [Acceptance::Rejected(violation), _] => describe_rejection(0, violation),
            [Acceptance::Valid, Acceptance::Rejected(_)]
                if !matches!(sides[1].1.prepared.validation_result(other_index), ValidationResult::Invalid(_)) =>
            {
                Vec::new()
            }
            [_, Acceptance::Rejected(violation)] => describe_rejection(1, violation),
            _ => {
                let [values, other_values] = [0, 1].map(read_values);
                let is_different = |&column: &usize| {
                    load.prepared.binding.field_indexes[column].is_some()
                        && values.get(column) != other_values.get(column)
                };
                let describe = |column: usize| {
                    let results = [&values, &other_values].map(|values| accept(values.get(column)));
                    (format!("Another value in {}", table.columns[column].name), results)
                };
                (0..table.columns.len()).filter(is_different).map(describe).collect()
            }
        };
        report.compared_count += 1;
        report.different_count += u32::from(!found.is_empty());
        for (description, results) in found {
            let difference = differences.entry(description.clone()).or_insert_with(|| MigrationDifference {
                table: table.name.to_string(),
                description,
                record_count: 0,
                examples: Vec::new(),
            });
            difference.record_count += 1;
            if difference.examples.len() < MAX_EXAMPLES {
                let line = run.plan.resolved.sources[load.source].get_line_number(index);
                difference.examples.push(MigrationExample { record: load.first_record + index, line, results });
            }
        }
    }
    report.differences.extend(differences.into_values());
}
