//! The caches, and the way from a scenario's text to a run.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::sources::SourceCache;
use super::{ResolvedScenario, ResolvedSource, Run};
use crate::dialect::Dialect;
use crate::loaders::{StepOperation, TptState};
use crate::prepare::{PreparationCache, ValidationResult};
use crate::scenario::{Scenario, ScriptCache, locate_error, parse_document};
use crate::session::{Interrupt, RunOptions, Server, SourceHandle, WrittenFiles};
use crate::source::{
    Defect, FileData, MutationPlan, Overwrite, RecordEdit, Records, SourceData, SourceSpec, plan_mutations,
};
use crate::storage::{Database, RowDataRef};
use crate::trace::Operation;

use crate::{Result, ScenarioError, path};

#[derive(Default)]
pub struct Engine {
    pub(super) sources: SourceCache,
    pub(super) cache: PreparationCache,
    /// The cache key of `sources` and `cache`.
    data_key: Option<DataKey>,
    /// The resolved scenario, with the step operations that it was resolved for.
    pub(super) resolved: Option<(Vec<Vec<StepOperation>>, Rc<ResolvedScenario>)>,
    mutation_plans: Vec<(MutationKey, Rc<MutationPlan>)>,
    cached_fork: Option<Box<Engine>>,
    scripts: RefCell<ScriptCache>,
    /// What the last scenario wrote to its own sources.
    pub(super) written_files: WrittenFiles,
}

#[derive(PartialEq)]
struct DataKey {
    dialect: Dialect,
    setup: [Option<String>; 2],
    unmutated_sources: BTreeMap<String, SourceSpec>,
    existing: BTreeMap<String, String>,
}

#[derive(PartialEq)]
struct MutationKey {
    source: usize,
    defects: Vec<Defect>,
    overwrites: Vec<Overwrite>,
    edits: Vec<RecordEdit>,
    is_repaired: Vec<bool>,
}

/// A scenario that is ready to replay.
#[derive(Debug, Clone)]
pub struct Plan {
    pub scenario: Rc<Scenario>,
    pub resolved: Rc<ResolvedScenario>,
    /// For each step, for each source.
    mutation_plans: Vec<Vec<Rc<MutationPlan>>>,
}

impl Plan {
    /// The indexes of the records that the `already_loaded` defect selects.
    pub(crate) fn get_already_loaded_indexes(&self, source: usize) -> &[u32] {
        &self.mutation_plans[0][source].already_loaded
    }

    /// A source's records as this step finds them.
    pub fn get_records(&self, step: usize, source: usize) -> Records {
        Records {
            source: self.resolved.sources[source].source.clone(),
            mutations: self.mutation_plans[step][source].mutations.clone(),
        }
    }
}

impl Engine {
    /// Makes a file available under the name that scenarios use for it.
    pub fn register_file(&mut self, name: String, bytes: Vec<u8>) {
        self.register_file_data(name, bytes.into());
    }

    /// Like [`Self::register_file`], for a file that may be read by range.
    pub fn register_file_data(&mut self, name: String, file: FileData) {
        self.scripts.get_mut().evict_files(|other| other == name);
        self.sources.register_file(name, file);
        self.data_key = None;
        self.cached_fork = None;
    }

    /// Fails if a file could not be read again, in which case whatever was computed from a run is wrong.
    pub fn check_reads(&self) -> Result<()> {
        self.sources.check_reads()
    }

    pub fn retain_files(&mut self, is_retained: impl Fn(&str) -> bool) {
        self.scripts.get_mut().evict_files(|name| !is_retained(name));
        if self.sources.retain_files(is_retained) {
            self.data_key = None;
            self.cached_fork = None;
        }
    }

    /// An engine with the same files and no caches, for a scenario whose data differs.
    pub fn fork(&self) -> Self {
        Self { sources: self.sources.fork(), scripts: self.scripts.clone(), ..Self::default() }
    }

    /// Returns a function with which any thread can fork this engine.
    pub fn create_fork_factory(&self) -> impl Fn() -> Self + Sync + use<> {
        let fork_sources = self.sources.create_fork_factory();
        move || Self { sources: fork_sources(), ..Self::default() }
    }

    /// The number of records in the last scenario that was resolved.
    pub fn get_record_count(&self) -> u32 {
        self.resolved.as_ref().map_or(0, |(_, resolved)| resolved.record_count)
    }

    /// A fork that is kept for as long as the data stays the same.
    pub fn get_or_create_fork(&mut self) -> &mut Self {
        let fork = self.fork();
        self.cached_fork.get_or_insert_with(|| fork.into())
    }

    /// Runs a scenario without recording events, for its counts and outcomes alone.
    pub fn run_without_events(&mut self, text: &str) -> Result<Run> {
        let plan = self.plan_text(text)?;
        self.replay(&plan, RunOptions { skip_events: true, ..RunOptions::default() })
    }

    /// Returns the content of the registered file `name`, decompressed.
    pub fn read_file(&self, name: &str) -> Result<Vec<u8>> {
        self.sources.read_script(name)
    }

    /// Returns the data of a source that is not generated, for reading it with other options than its own.
    pub fn read_source_data(&self, spec: &SourceSpec) -> Result<SourceData> {
        self.sources.get_data(spec)
    }

    pub fn run(&mut self, text: &str) -> Result<Run> {
        let plan = self.plan_text(text)?;
        let run = self.replay(&plan, RunOptions::default());
        self.evict_unused();
        run
    }

    /// Evicts the cache entries that no run refers to.
    pub fn evict_unused(&mut self) {
        self.cache.evict_unused();
        self.mutation_plans.retain(|(_, plan)| Rc::strong_count(plan) > 1);
    }

    /// Evicts the mutation plans that no run refers to, except the latest few, which the next run is likely to need.
    pub fn evict_unused_mutations(&mut self) {
        let old_count = self
            .mutation_plans
            .len()
            .saturating_sub(self.resolved.as_ref().map_or(0, |(_, resolved)| 2 * resolved.sources.len()));
        self.mutation_plans.extract_if(..old_count, |(_, plan)| Rc::strong_count(plan) == 1).for_each(drop);
    }

    pub fn plan_text(&mut self, text: &str) -> Result<Plan> {
        let scenario = parse_document(text)
            .and_then(|keys| self.read_scenario(keys))
            .map_err(|error| locate_error(text, error))?;
        self.plan_scenario(Scenario { text: text.to_owned(), ..scenario })
    }

    pub(super) fn plan_keys(&mut self, keys: serde_json::Value) -> Result<Plan> {
        self.plan_scenario(self.read_scenario(keys)?)
    }

    pub(crate) fn read_scenario(&self, keys: serde_json::Value) -> Result<Scenario> {
        Scenario::read(keys, &|file| self.sources.read_script(file), &mut self.scripts.borrow_mut())
    }

    pub(super) fn plan_scenario_as_is(&mut self, scenario: Scenario) -> Result<Plan> {
        let scenario = Rc::new(scenario);
        let plan = self.get_or_resolve(&scenario).and_then(|resolved| {
            let plan_step_mutations = |step| {
                (0..resolved.sources.len())
                    .map(|source| self.get_mutation_plan(&scenario, &resolved, source, step))
                    .collect()
            };
            let mutations = (1..=scenario.steps.len().max(1) as u32).map(plan_step_mutations).collect::<Result<_>>()?;
            Ok(Plan { scenario: scenario.clone(), resolved, mutation_plans: mutations })
        });
        self.check_reads().and(plan).map_err(|error| locate_error(&scenario.text, error))
    }

    fn get_or_resolve(&mut self, scenario: &Scenario) -> Result<Rc<ResolvedScenario>> {
        let keys = &scenario.keys;
        let remove_mutations = |(name, spec): (&String, &SourceSpec)| {
            let defects = spec.defects.iter().filter(|defect| defect.kind.changes_file()).cloned().collect();
            (name.clone(), SourceSpec { defects, overwrites: Vec::new(), edits: Vec::new(), ..spec.clone() })
        };
        let data = Some(DataKey {
            dialect: scenario.dialect,
            setup: [keys.setup.clone(), keys.setup_file.clone()],
            unmutated_sources: keys.source.iter().map(remove_mutations).collect(),
            existing: keys.existing.clone(),
        });
        if self.data_key != data {
            self.sources.clear_cache();
            self.data_key = data;
            self.cache.clear();
            self.resolved = None;
            self.cached_fork = None;
        }
        let parts: Vec<Vec<StepOperation>> = scenario
            .steps
            .iter()
            .map(|step| step.operations.iter().map(|part| normalize_for_resolution(part, scenario.dialect)).collect())
            .collect();
        if let Some((_, resolved)) =
            self.resolved.as_ref().filter(|(cached, resolved)| *cached == parts && resolved.suffices_for(scenario))
        {
            return Ok(resolved.clone());
        }
        self.resolved = None;
        self.mutation_plans = Vec::new();
        let resolved = Rc::new(ResolvedScenario::resolve(scenario, &parts, &mut self.sources, &mut self.cache)?);
        self.resolved = Some((parts, resolved.clone()));
        Ok(resolved)
    }

    fn get_mutation_plan(
        &mut self,
        scenario: &Scenario,
        resolved: &ResolvedScenario,
        source: usize,
        step: u32,
    ) -> Result<Rc<MutationPlan>> {
        let resolved_source = &resolved.sources[source];
        let spec @ SourceSpec { defects, overwrites, edits, .. } = &scenario.keys.source[&resolved_source.name];
        let is_repaired = defects.iter().map(|defect| defect.until_step.is_some_and(|last| step > last)).collect();
        let key = MutationKey {
            source,
            defects: defects.clone(),
            overwrites: overwrites.clone(),
            edits: edits.clone(),
            is_repaired,
        };
        if let Some((_, plan)) = self.mutation_plans.iter().find(|(cached, _)| *cached == key) {
            return Ok(plan.clone());
        }
        let plan = resolved.with_defect_target(source, |target| plan_mutations(target, spec, step));
        let plan = Rc::new(
            plan.transpose()
                .map_err(|error| error.with_path_prefix(&path!["source", &resolved_source.name]))?
                .unwrap_or_default(),
        );
        self.mutation_plans.push((key, plan.clone()));
        Ok(plan)
    }

    pub fn replay(&mut self, plan: &Plan, options: RunOptions) -> Result<Run> {
        let add_position = |error| locate_error(&plan.scenario.text, error);
        let database = self.build_initial_database(plan).map_err(add_position)?;
        let rows_before = database.tables().map(|(id, table)| (id, table.committed_row_count())).collect();
        let mut server =
            Server::new(database, plan.scenario.dialect, plan.resolved.record_count, &mut self.cache, options);
        server.get_loader_state_mut::<TptState>().directory_capacity = plan.scenario.keys.bulk_directory_bytes;
        let mut finished = true;
        for (index, step) in plan.scenario.steps.iter().enumerate() {
            let build_source_handle = |(source, resolved_source): (usize, &ResolvedSource)| SourceHandle {
                name: resolved_source.name.clone(),
                import_names: step
                    .list_import_names(&resolved_source.name, &plan.scenario.keys.source[&resolved_source.name]),
                file: plan.scenario.keys.source[&resolved_source.name].file.clone(),
                embedded_data: resolved_source.embedded_data.clone(),
                first_record: resolved_source.first_record,
                records: plan.get_records(index, source),
            };
            let sources = plan.resolved.sources.iter().enumerate().map(build_source_handle).collect();
            server.set_script_file(step.script_file.clone());
            match server.run_step(sources, &step.faults, |server| step.loader.run(server)) {
                Ok(()) => {}
                Err(Interrupt::Invalid(error)) => {
                    return Err(add_position(error.with_path_prefix(&path!["step", index])));
                }
                Err(_) => {
                    finished = false;
                    break;
                }
            }
        }
        let run = Run::new(plan.clone(), server.into_state(), finished, rows_before);
        self.check_reads().map(|()| run)
    }

    /// The database after `setup`, with the rows of `[existing]` and of `already_loaded` defects.
    fn build_initial_database(&mut self, plan: &Plan) -> Result<Database> {
        plan.resolved.initial_database.prepare_for_cloning();
        let mut database = plan.resolved.initial_database.clone();
        for (source, resolved_source) in plan.resolved.sources.iter().enumerate() {
            let indexes = plan.get_already_loaded_indexes(source);
            let Some((target, _)) = resolved_source.first_load.as_ref().filter(|_| !indexes.is_empty()) else {
                continue;
            };
            let build_missing_table_error = || {
                let message =
                    format!("`already_loaded` needs `{}` to exist before step 1. Create it in `setup`.", target.table);
                ScenarioError::with_path(path!["source", &resolved_source.name, "defects"], message)
            };
            let table = database.find_table(&target.table_name()).ok_or_else(build_missing_table_error)?;
            let prepared =
                target.prepare(&plan.get_records(0, source), &database.table(table).schema, &mut self.cache)?;
            let batch = database.table_mut(table).attach_segment(&prepared);
            database.try_lock_table(table);
            for &index in indexes
                .iter()
                .filter(|&&index| !matches!(prepared.validation_result(index), ValidationResult::Invalid(_)))
            {
                // A record that the table refuses cannot have been loaded before either.
                let _ = database.insert(table, RowDataRef::new(batch, index), None);
            }
            database.commit();
        }
        Ok(database)
    }
}

/// Resolution always inserts in the database's default mode, so that a change of mode or operation hits the cache.
fn normalize_for_resolution(part: &StepOperation, dialect: Dialect) -> StepOperation {
    let mut part = part.clone();
    if let StepOperation::Load(target) = &mut part {
        target.operation = Operation::Insert;
        target.validation_order = Default::default();
        target.mode = dialect.default_mode();
    }
    part
}
