//! Resolves a scenario: builds its sources, and the database as it is before step 1.
//!
//! Reading a header and generating records both need the table, which a step may create, and a generated foreign key
//! needs the parent's rows, which a step may load. So the resolver executes the steps' SQL and loads once, on a scratch
//! database, without defects or faults. The records are then the same whatever the settings.

mod initial_state;
mod source_building;

use std::collections::BTreeMap;
use std::rc::Rc;

use super::budget::ResourceBudget;
use super::sources::SourceCache;
use crate::catalog::{SqlMode, Violation};
use crate::loaders::StepOperation;
use crate::prepare::{PreparationCache, PreparedSource, ValidationResult};
use crate::scenario::{Scenario, Step};
use crate::session::LoadSpec;
use crate::source::{DamagedFile, DefectTarget, EmbeddedData, InputFormat, Records, Source};
use crate::sql::{self, Statement, StatementKind, TableName, Unchecked};
use crate::storage::{Database, RecordId, RowDataRef, TableId};
use crate::types::Value;
use crate::{KeyPath, Result, ScenarioError, path, text};

#[derive(Debug)]
pub struct ResolvedScenario {
    /// After `setup` and `[existing]`.
    pub initial_database: Database,
    pub sources: Vec<ResolvedSource>,
    /// In all sources together.
    pub record_count: u32,
    /// What was declared but is not enforced, and what was skipped.
    pub notices: Vec<String>,
    pub setup_from_file: Option<String>,
    resolved_database: Database,
    /// Whether `resolved_database` has the rows that the steps write.
    has_rows: bool,
}

#[derive(Debug)]
pub struct ResolvedSource {
    pub name: String,
    pub source: Rc<Source>,
    /// The ledger's index of its first record.
    pub first_record: u32,
    /// Its first load. Its defects violate the constraints of that table.
    pub first_load: Option<(LoadSpec, TableId)>,
    /// False for a source that only `[existing]` uses.
    pub(crate) is_in_ledger: bool,
    /// Set if its records are in a script, or in a file that the job writes.
    pub embedded_data: Option<Rc<EmbeddedData>>,
}

impl ResolvedSource {
    pub fn record_range(&self) -> std::ops::Range<u32> {
        self.first_record..self.first_record + self.source.record_count()
    }

    /// The number of the line of the user's file on which the record at `index` starts.
    pub fn get_line_number(&self, index: u32) -> u32 {
        let own_line = || self.source.line_number(index);
        self.embedded_data.as_ref().map_or_else(own_line, |data| data.map_line_number(index, own_line))
    }
}

struct Resolver<'a> {
    scenario: &'a Scenario,
    operations: &'a [Vec<StepOperation>],
    sources: &'a mut SourceCache,
    cache: &'a mut PreparationCache,
    database: Database,
    resolved_sources: Vec<ResolvedSource>,
    setup_statements: Vec<Statement>,
    unchecked: Vec<Unchecked>,
    budget: ResourceBudget,
    /// Whether BEGIN has opened a transaction, until whose end SET LOCAL holds and ON COMMIT does not apply.
    is_in_transaction: bool,
    /// The tables whose CREATE TABLE the database rejected. A load into one of them fails when it runs.
    rejected_tables: Vec<TableName>,
    /// The mode of `setup` and `[existing]`.
    setup_mode: SqlMode,
    /// Whether the steps' rows are written, and not only their tables created.
    writes_rows: bool,
    /// Whether a step has DDL, which may give any table a child.
    has_step_ddl: bool,
    /// A source is generated once, since its own rows would give a later load other parent keys.
    generated_sources: BTreeMap<String, Rc<Source>>,
    /// A file is damaged once, for the table of its first load.
    damaged_files: BTreeMap<String, DamagedFile>,
}

/// Whether resolving `scenario` needs the rows that its steps write. Only generated records and defects depend on those,
/// and a script may be too long to run twice without need.
fn needs_rows(scenario: &Scenario) -> bool {
    scenario.keys.source.values().any(|spec| spec.generate.is_some() || !spec.defects.is_empty())
        || !scenario.steps.iter().any(has_script)
}

fn has_script(step: &Step) -> bool {
    step.descriptor.primary_settings == ["script"]
}

impl ResolvedScenario {
    pub(super) fn resolve(
        scenario: &Scenario,
        parts: &[Vec<StepOperation>],
        sources: &mut SourceCache,
        cache: &mut PreparationCache,
    ) -> Result<Self> {
        let mut resolver = Resolver {
            scenario,
            operations: parts,
            sources,
            cache,
            database: Database::default(),
            resolved_sources: Vec::new(),
            setup_statements: Vec::new(),
            unchecked: Vec::new(),
            budget: ResourceBudget::default(),
            is_in_transaction: false,
            rejected_tables: Vec::new(),
            setup_mode: scenario.dialect.default_mode(),
            writes_rows: needs_rows(scenario),
            generated_sources: BTreeMap::new(),
            damaged_files: BTreeMap::new(),
            has_step_ddl: parts.iter().flatten().any(|part| {
                matches!(part, StepOperation::Sql { statements, .. } if statements.iter().any(|statement| statement.kind.is_ddl()))
            }),
        };
        let setup_from_file = resolver.initialize(&[]).or_else(|error| resolver.initialize_relaxed(error))?;
        let mut start = resolver.database.clone();
        let mut script_error = None;
        for (step, parts) in parts.iter().enumerate() {
            for part in parts {
                match part {
                    StepOperation::Sql { key, statements } => {
                        let result = resolver.execute(statements, false);
                        match result.map_err(|error| error.with_path_prefix(&path!["step", step].join(key))) {
                            // A script may never reach the statement. If it does, its loader knows the file to blame.
                            Err(error) if has_script(&scenario.steps[step]) => drop(script_error.get_or_insert(error)),
                            result => result?,
                        }
                    }
                    StepOperation::Connect(name) => resolver.connect(name, &start),
                    StepOperation::WriteFile(_) => {}
                    StepOperation::Load(target) if target.is_client_table => {}
                    StepOperation::Load(target) => resolver
                        .resolve_load(&LoadSpec { key: path!["step", step].join(&target.key), ..target.clone() })
                        .map_err(|error| script_error.take().unwrap_or(error))?,
                }
            }
            resolver.end_transaction();
            resolver.database.end_session();
        }
        for name in scenario.keys.source.keys() {
            if !resolver.resolved_sources.iter().any(|resolved_source| &resolved_source.name == name) {
                let source = resolver.build_unloaded_source(name)?;
                resolver.add_source(name, source, true)?;
                resolver.set_default_target(name);
            }
        }
        std::mem::take(&mut resolver.unchecked).into_iter().for_each(|item| start.record_unchecked(item));
        let Resolver { resolved_sources: sources, setup_statements, database: rehearsed, .. } = resolver;
        let step_statements = parts.iter().flatten().flat_map(|part| match part {
            StepOperation::Sql { statements, .. } => &statements[..],
            _ => &[],
        });
        let mut notices =
            Vec::from_iter(sql::summarize_recorded_statements(setup_statements.iter().chain(step_statements)));
        let latest_tables = rehearsed.all_tables().filter(|(id, _)| rehearsed.get_latest_version(*id) == *id);
        notices.extend(latest_tables.flat_map(|(_, table)| table.definition().notices.clone()));
        let records = sources.last().map_or(0, |last| last.record_range().end);
        Ok(Self {
            initial_database: start,
            sources,
            record_count: records,
            notices,
            setup_from_file,
            resolved_database: rehearsed,
            has_rows: needs_rows(scenario),
        })
    }

    /// Whether it can stand for `scenario`, which has the same data and operations.
    pub(super) fn suffices_for(&self, scenario: &Scenario) -> bool {
        self.has_rows || !needs_rows(scenario)
    }

    /// `None` for a source that no step loads.
    pub(crate) fn with_defect_target<T>(&self, source: usize, visit: impl FnOnce(&DefectTarget<'_>) -> T) -> Option<T> {
        let ResolvedSource { source, first_load: first_target, .. } = &self.sources[source];
        let (spec, table) = first_target.as_ref()?;
        let has_parent =
            |foreign_key: usize, row: &[Value<'_>]| self.resolved_database.has_parent(*table, foreign_key, row);
        Some(visit(&DefectTarget {
            source,
            table: self.resolved_database.table(*table).definition(),
            reader_rules: spec.input.get_rules(),
            has_parent: &has_parent,
        }))
    }

    /// Whether the scenario's own SQL ever creates a table of this name.
    pub fn declares_table(&self, name: &TableName) -> bool {
        self.resolved_database.all_tables().any(|(_, table)| table.definition().name == *name)
    }

    /// The sources that the ledger follows, each with its index.
    pub fn iter_ledger_sources(&self) -> impl Iterator<Item = (usize, &ResolvedSource)> {
        self.sources.iter().enumerate().filter(|(_, source)| source.is_in_ledger)
    }

    /// The source that holds a record, and the record's index in it.
    pub fn find_source(&self, record: RecordId) -> (usize, u32) {
        let record = record.index() as u32;
        let source = self.sources.iter().position(|source| source.record_range().contains(&record)).unwrap_or_default();
        (source, record - self.sources[source].first_record)
    }
}

impl Resolver<'_> {
    fn execute(&mut self, statements: &[Statement], is_setup: bool) -> Result<()> {
        let dialect = self.scenario.dialect;
        let mode = if is_setup { self.setup_mode } else { dialect.default_mode() };
        let is_executed = |statement: &&Statement| is_setup || self.writes_rows || !statement.only_changes_rows();
        for statement in Vec::from_iter(statements.iter().filter(is_executed)) {
            let outcome = self.database.execute(statement, dialect, mode, &mut self.cache.schemas)?;
            self.is_in_transaction |= statement.kind == StatementKind::Begin;
            if !self.is_in_transaction || matches!(statement.kind, StatementKind::Commit | StatementKind::RollBack) {
                self.end_transaction();
            }
            let problem = match (outcome, &statement.kind) {
                // Scripts commonly begin by dropping what may not be there.
                (Err(_), _) if self.database.drops_missing_object(statement, mode) => {
                    continue;
                }
                (Err(message), _) if is_setup => format!("This statement fails: {} {}", message.code, message.text),
                (Err(_), StatementKind::CreateTable(table)) => {
                    self.rejected_tables.push(table.sql_name.clone());
                    continue;
                }
                (_, StatementKind::RollBack) if is_setup => {
                    "`setup` is always committed. Put a ROLLBACK in a `sql` step.".into()
                }
                _ => continue,
            };
            return Err(ScenarioError::with_embedded_position(statement.position, problem));
        }
        Ok(())
    }

    fn connect(&mut self, name: &str, initial_database: &Database) {
        self.end_transaction();
        self.database.end_session();
        let exists = self.database.find_database(name).is_some();
        self.database.select_database(if exists { name } else { initial_database.get_database_name() });
    }

    fn end_transaction(&mut self) {
        self.is_in_transaction = false;
        self.database.commit();
    }

    fn find_table(&self, name: &str, key: KeyPath) -> Result<TableId> {
        let requested = TableName::from_setting(name);
        // A table that a step has dropped is no error in the scenario: the load fails as the real one would.
        let find_dropped = || {
            self.database
                .all_tables()
                .filter(|(_, table)| table.definition().name.matches(&requested))
                .last()
                .map(|(id, _)| id)
        };
        self.database.find_table(&requested).or_else(find_dropped).ok_or_else(|| {
            let names: Vec<String> =
                self.database.tables().map(|(_, table)| table.definition().name.to_string()).collect();
            let suggestion = if names.is_empty() {
                " Create it in `setup`.".into()
            } else {
                text::format_suggestion(name, names.iter().map(String::as_str))
            };
            ScenarioError::with_path(key, format!("There is no table `{name}`.{suggestion}"))
        })
    }

    fn resolve_load(&mut self, target: &LoadSpec) -> Result<()> {
        let Some(target) = target.complete(&self.database) else { return Ok(()) };
        let target = &target.apply_session_settings(&self.database);
        let key = if target.is_scripted() { target.key.clone() } else { target.key.child("table") };
        let table = match self.find_table(&target.table, key) {
            Err(_) if target.is_checked_at_run_time() => return Ok(()),
            Err(_) if self.rejected_tables.iter().any(|name| name.matches(&target.table_name())) => return Ok(()),
            result => result?,
        };
        if target.is_rejected_at_run_time(self.database.table(table).definition()) {
            return Ok(());
        }
        let prepared = self.prepare(target, table, true)?;
        let resolved_source = self
            .resolved_sources
            .iter_mut()
            .find(|resolved_source| resolved_source.name == target.source)
            .expect("it was just prepared");
        resolved_source.is_in_ledger = true;
        resolved_source.first_load.get_or_insert((target.clone(), table));
        if self.writes_rows && (self.has_step_ddl || self.database.find_child_tables(table).next().is_some()) {
            insert_all(&mut self.database, table, &prepared, Some(RecordId::new(0)), true);
            if !self.is_in_transaction {
                self.end_transaction();
            }
        }
        Ok(())
    }

    fn prepare(&mut self, target: &LoadSpec, table: TableId, in_ledger: bool) -> Result<Rc<PreparedSource>> {
        let name = &target.source;
        let existing = self
            .resolved_sources
            .iter()
            .find(|resolved_source| &resolved_source.name == name)
            .map(|resolved_source| resolved_source.source.clone());
        let source = match &existing {
            Some(source) => self.add_reading(source, target, table).map(|()| source.clone())?,
            None => self.build_source(name, Some((table, target)), &self.normalize_input(target))?,
        };
        let charged = self.budget.charge_load(
            source.estimate_record_count(),
            target,
            table,
            self.database.table(table).definition(),
        );
        charged.map_err(|error| self.add_source_context(name, error))?;
        let prepared =
            target.prepare(&Records::without_mutations(source.clone()), &self.database.table(table).schema, self.cache);
        let prepared = prepared.map_err(|error| {
            if error.path.starts_with(&target.key) { error } else { self.add_source_context(name, error) }
        })?;
        // Rows that exist are read as a cleaned file, but the ledger's records must be those of the step's own reader.
        let is_loaded_later = || self.iter_loads(name).any(|load| self.normalize_input(load) != InputFormat::Cleaned);
        if existing.is_none() && (in_ledger || !is_loaded_later()) {
            if !target.is_scripted() && !self.scenario.keys.source[name].has_file_defects() {
                self.check_generated(name, table, &prepared)?;
            }
            self.add_source(name, source, in_ledger)?;
        }
        Ok(prepared)
    }

    fn format_violation(&self, prepared: &PreparedSource, index: u32, violation: Violation) -> String {
        let explanation = crate::catalog::explain_violation(
            violation,
            &prepared.schema.definition,
            &prepared.build_violation_context(index, violation),
        );
        format!("Record {} {explanation}.", index + 1)
    }
}

/// Inserts every record that can be stored. Returns the first that cannot. `advances_identities` moves each sequence
/// past the values that the records supply.
fn insert_all(
    database: &mut Database,
    table: TableId,
    prepared: &Rc<PreparedSource>,
    record: Option<RecordId>,
    advances_identities: bool,
) -> Option<(u32, Violation)> {
    let batch = database.table_mut(table).attach_segment(prepared);
    database.try_lock_table(table);
    let definition = &prepared.schema.definition;
    let mut first_error = None;
    let has_field = |column: usize| prepared.binding.field_indexes[column].is_some();
    for index in 0..prepared.record_count() {
        let inserted = match prepared.validation_result(index) {
            ValidationResult::Invalid(violation) => Err(violation),
            _ if definition.iter_identity_columns().all(|(column, _)| has_field(column)) => {
                if advances_identities && definition.iter_identity_columns().next().is_some() {
                    database.advance_identities_past(table, &prepared.read_row(index));
                }
                database.insert(table, RowDataRef::new(batch, index), record)
            }
            _ => {
                let mut values = prepared.read_row(index);
                let assigned = database.assign_identities(table, &mut values, |column| !has_field(column));
                assigned.and_then(|()| {
                    let body = database.store_tuple(table, values);
                    database.insert(table, body, record)
                })
            }
        };
        first_error = first_error.or(inserted.err().map(|violation| (index, violation)));
    }
    first_error
}
