//! Reads and checks a scenario's keys.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::LazyLock;

use dryload_scenario::{Challenge, FORMAT_VERSION, Prediction, Variables};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::get_dialect;
use super::script::{Include, ReadFile, ScriptReader};
use super::script_cache::{ScriptCache, StepKey};
use crate::dialect::Dialect;
use crate::loaders::{LOADERS, Loader, LoaderDescriptor, StepOperation};
use crate::session::LoadSpec;
use crate::settings::{self, Setting};
use crate::source::{EmbeddedData, ReadOptions, SourceSpec};
use crate::sql::is_same_name;
use crate::trace::{Fault, Latencies};
use crate::{Edit, KeyPath, Result, ScenarioError, limits, path, text};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TopLevel {
    /// The version of the file format. Write `format = 1`.
    pub format: u32,
    /// Shown above the result.
    pub title: Option<String>,
    /// Shown under the title.
    pub notes: Option<String>,
    /// By default, that of the first load step's tool.
    pub database: Option<Dialect>,
    /// SQL that runs first and is committed. On Teradata it runs in Teradata mode.
    pub(crate) setup: Option<String>,
    /// A file that holds that SQL.
    pub(crate) setup_file: Option<String>,
    /// Values for the scripts' variables: `$NAME` and `${NAME}`, psql's `:NAME`, TPT's `@NAME` and MultiLoad's `&NAME`.
    #[serde(default)]
    pub variables: Variables,
    /// The data, each source under a name of your choice.
    #[serde(default)]
    pub source: BTreeMap<String, SourceSpec>,
    /// For a table, the source whose rows are committed before step 1 and left out of the ledger.
    #[serde(default)]
    pub existing: BTreeMap<String, String>,
    /// How much the bulk loader's directory can hold. Each fresh `tpt` job leaves a file there the size of its source.
    pub(crate) bulk_directory_bytes: Option<u64>,
    /// What each kind of work takes, for the estimated time.
    #[serde(default)]
    pub latency: Latencies,
    /// The steps. They run in order on one database, whatever their exit codes.
    #[serde(default)]
    #[schemars(length(max = limits::MAX_STEPS))]
    step: Vec<Value>,
    /// What the job does and the steps leave out, such as a shell wrapper's logic. Each entry makes a pass inconclusive.
    #[serde(default)]
    pub(crate) unchecked: Vec<DeclaredUnchecked>,
    /// Makes it a lesson, in which the learner predicts the result.
    pub lesson: Option<Prediction>,
    /// Makes it a challenge, which the learner solves by changing settings.
    pub challenge: Option<Challenge>,
    /// Any part of the report, for `dryload check` to compare.
    pub(crate) expect: Option<Value>,
    /// Written by the page: what the files of a job were taken for, with hashes, so that dropping them again keeps later edits.
    pub imported: Option<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DeclaredUnchecked {
    /// What is not simulated.
    pub reason: String,
    /// The file that it is in.
    pub file: Option<String>,
    /// Its line in that file.
    pub line: Option<u32>,
    /// It counts only if the step with this number exits non-zero.
    #[schemars(range(min = 1))]
    pub if_step_fails: Option<u32>,
    /// The number of a step that may not run because of it. If that step loads nothing, an expected error does not fail it.
    #[schemars(range(min = 1))]
    pub conditional_step: Option<u32>,
}

#[derive(Debug)]
pub struct Scenario {
    /// Empty for a variant that was never written out.
    pub text: String,
    pub keys: TopLevel,
    pub dialect: Dialect,
    pub steps: Vec<Step>,
    /// The sources whose data a step writes. They have none until the scenario is planned.
    pub(crate) written_sources: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub descriptor: &'static LoaderDescriptor,
    pub loader: Rc<dyn Loader>,
    pub operations: Vec<StepOperation>,
    pub faults: Vec<Fault>,
    pub script_from_file: Option<Rc<String>>,
    /// The name of the file that `script_from_file` was read from.
    pub script_file: Option<String>,
    /// The scripts that its script includes, at any depth.
    pub includes: Vec<Include>,
    /// Maps a file name in its script to the source that its `sources` key selects.
    pub(super) source_aliases: BTreeMap<String, String>,
}

impl Step {
    /// The names by which this step's script refers to the source `name`.
    pub(crate) fn list_import_names(&self, name: &str, spec: &SourceSpec) -> Vec<String> {
        let mut names = spec.list_import_names(name);
        names.retain(|file| !self.source_aliases.keys().any(|alias| is_same_name(alias, file)));
        names.extend(self.source_aliases.iter().filter(|(_, source)| *source == name).map(|(file, _)| file.clone()));
        names
    }
}

pub fn get_top_level_settings() -> &'static [Setting] {
    static SETTINGS: LazyLock<Vec<Setting>> = LazyLock::new(settings::describe_settings::<TopLevel>);
    &SETTINGS
}

impl Scenario {
    /// `read_file` gives the content of a `script_file` or of an included script.
    pub fn read(values: Value, read_file: ReadFile<'_>, cache: &mut ScriptCache) -> Result<Self> {
        if values["course"].is_array() {
            return Err(ScenarioError::new(
                "This is a course, and not one scenario. Open it in the page, or give it to `dryload check`.",
            ));
        }
        check_format(&values["format"])?;
        settings::check_table(get_top_level_settings(), &values, "at the top of a scenario")?;
        let dialect = get_dialect(&values).unwrap_or_default();
        let mut keys: TopLevel =
            serde_json::from_value(values).map_err(|error| ScenarioError::new(error.to_string()))?;
        if keys.setup.is_some() && keys.setup_file.is_some() {
            return Err(ScenarioError::with_path(
                path!["setup_file"],
                "Give either `setup` or `setup_file`, not both.",
            ));
        }
        let mut steps = Vec::new();
        let mut written_files = Vec::new();
        for (index, table) in std::mem::take(&mut keys.step).into_iter().enumerate() {
            let step = read_step(table, dialect, &keys, read_file, cache)
                .and_then(|step| step.bind_sources(&mut keys, &steps, &mut written_files));
            steps.push(step.map_err(|error| error.with_path_prefix(&path!["step", index]))?);
        }
        cache.retain_steps(&steps);
        let written_sources = Vec::from_iter(written_files.into_iter().filter(|name| is_loaded(&steps, name)));
        for (name, spec) in &keys.source {
            if spec.embedded_data.is_none() && !written_sources.contains(name) {
                check_source(spec).map_err(|error| error.with_path_prefix(&path!["source", name]))?;
            }
        }
        // A source that supplies an included script has no records.
        for name in steps.iter().flat_map(|step| &step.includes).filter_map(|include| include.source.as_ref()) {
            if !is_loaded(&steps, name) {
                keys.source.remove(name);
            }
        }
        keys.existing
            .iter()
            .try_for_each(|(table, source)| keys.check_source_name(source, path!["existing", table]))?;
        for (name, original) in keys.source.iter().filter_map(|(name, spec)| Some((name, spec.resends.as_ref()?))) {
            keys.check_source_name(original, path!["source", name, "resends"])?;
        }
        Ok(Self { text: String::new(), keys, dialect, steps, written_sources })
    }
}

fn is_loaded(steps: &[Step], source: &str) -> bool {
    steps
        .iter()
        .flat_map(|step| &step.operations)
        .filter_map(StepOperation::as_load_spec)
        .any(|load| load.source == source)
}

impl TopLevel {
    /// Finds the source that has the name `file` or reads a file of that name.
    pub(super) fn find_import_source(&self, file: &str) -> Option<(&String, &SourceSpec)> {
        let is_match = |(name, spec): &(&String, &SourceSpec)| {
            spec.list_import_names(name).iter().any(|other| is_same_name(other, file))
        };
        self.source.get_key_value(file).or_else(|| self.source.iter().find(is_match))
    }

    /// The source for `file`. If there is none, one is added for the file beside the scenario.
    fn get_or_add_import_source(&mut self, file: &str) -> String {
        let existing = self.find_import_source(file).map(|(name, _)| name.clone());
        existing.unwrap_or_else(|| {
            self.source.insert(file.to_owned(), SourceSpec { file: Some(file.to_owned()), ..SourceSpec::default() });
            file.to_owned()
        })
    }

    /// The source for `data`, which is `name` unless other data has that name. The scenario may declare it, without data
    /// of its own, to give it defects.
    fn get_or_add_embedded_source(&mut self, name: &str, data: &Rc<EmbeddedData>) -> String {
        let is_available = |spec: &SourceSpec| match &spec.embedded_data {
            Some(other) => other == data,
            None => spec.text.is_none() && spec.file.is_none() && spec.generate.is_none(),
        };
        let mut names = (1..).map(|number| if number == 1 { name.to_owned() } else { format!("{name}#{number}") });
        let name = names.find(|name| self.source.get(name).is_none_or(is_available)).unwrap_or_default();
        self.source.entry(name.clone()).or_default().embedded_data.get_or_insert_with(|| data.clone());
        name
    }

    /// The copy of the source of `load` for its table. The scenario may declare it, to give it its own defects or data.
    fn get_or_add_source_copy(&mut self, load: &LoadSpec) -> String {
        let name = load.format_source_copy_name(&load.source);
        let original = self.source[&load.source].clone();
        let copy = self.source.entry(name.clone()).or_insert_with(|| original.clone());
        if copy.text.is_none() && copy.file.is_none() && copy.generate.is_none() {
            let SourceSpec { text, file, generate, read_options, .. } = original;
            *copy = SourceSpec { text, file, generate, read_options, ..std::mem::take(copy) };
        }
        copy.copied_source = Some(load.source.clone());
        name
    }

    fn check_source_name(&self, name: &str, key: KeyPath) -> Result<()> {
        if self.source.contains_key(name) {
            return Ok(());
        }
        let suggestion = match self.source.is_empty() {
            true => format!(" Add a `[source.{name}]` table."),
            false => text::format_suggestion(name, self.source.keys().map(String::as_str)),
        };
        Err(ScenarioError::with_path(key, format!("There is no source `{name}`.{suggestion}")))
    }
}

fn check_format(format: &Value) -> Result<()> {
    match format.as_u64() {
        Some(FORMAT_VERSION) => Ok(()),
        Some(newer) if newer > FORMAT_VERSION => Err(ScenarioError::with_path(
            path!["format"],
            format!("This scenario is in format {newer}, which needs a newer dryload."),
        )),
        _ => {
            let error = ScenarioError::new(format!("A scenario starts with `format = {FORMAT_VERSION}`."));
            Err(error.with_fix("Add it", Edit::set(path!["format"], FORMAT_VERSION)))
        }
    }
}

fn check_source(spec: &SourceSpec) -> Result<()> {
    match (&spec.text, &spec.file, &spec.generate) {
        (None, None, Some(_))
            if spec.read_options != (ReadOptions { clean: spec.read_options.clean, ..ReadOptions::default() }) =>
        {
            Err(ScenarioError::new(
                "Generated records are not read from text. Remove `delimiter`, `header` and the other reading keys.",
            ))
        }
        (Some(_), None, None) | (None, Some(_), None) | (None, None, Some(_)) => Ok(()),
        _ => Err(ScenarioError::new("A source needs exactly one of `text`, `file` and `generate`.")),
    }
}

fn read_step(
    mut table: Value,
    dialect: Dialect,
    keys: &TopLevel,
    read_file: ReadFile<'_>,
    cache: &mut ScriptCache,
) -> Result<Step> {
    let key = StepKey::new(&table, dialect, keys);
    if let Some(step) = key.as_ref().and_then(|key| cache.find_step(key, keys)) {
        return Ok(Step { faults: step.descriptor.parse_faults(&table["faults"])?, ..step.clone() });
    }
    let script = ScriptReader::take_from_step(&mut table, keys, read_file)?;
    let step = parse_step(table, dialect, keys, script.as_ref()).map_err(|error| match &script {
        Some(script) => script.add_error_context(error),
        None => error,
    })?;
    if let Some(key) = key.filter(|_| !script.is_some_and(|script| script.has_listed_files.get())) {
        cache.insert_step(key, step.clone());
    }
    Ok(step)
}

fn parse_step(mut table: Value, dialect: Dialect, keys: &TopLevel, script: Option<&ScriptReader<'_>>) -> Result<Step> {
    let descriptor = LoaderDescriptor::find_for_step(&table);
    let name = table.as_object_mut().and_then(|table| table.shift_remove("tool")).unwrap_or_default();
    let names = || LOADERS.iter().map(|descriptor| descriptor.name);
    let descriptor = match name.as_str() {
        None => return Err(ScenarioError::new(format!("A step needs a `tool`: {}.", text::join_list(names(), "or")))),
        Some(name) => descriptor.ok_or_else(|| {
            ScenarioError::with_path(
                path!["tool"],
                format!("There is no tool `{name}`.{}", text::format_suggestion(name, names())),
            )
        })?,
    };
    if let Some(other) = descriptor.dialect.filter(|other| *other != dialect) {
        let message = format!(
            "{} loads into {}, but this scenario's database is {}. Choose a tool for that database.",
            descriptor.label,
            other.label(),
            dialect.label()
        );
        return Err(ScenarioError::with_path(path!["tool"], message));
    }
    let (mut loader, faults) = descriptor.parse_step(table)?;
    let (operations, includes) = match script {
        Some(script) => script.plan_operations(loader.as_mut(), dialect, keys)?,
        None => (loader.plan_operations(dialect)?, Vec::new()),
    };
    let source_aliases = script.map_or_default(|script| script.sources.clone());
    let script_file = script.and_then(ScriptReader::get_file_name).map(str::to_owned);
    let script_from_file = script.and_then(|script| script.original_file_text.clone());
    let loader = loader.into();
    Ok(Step { descriptor, loader, operations, faults, script_from_file, script_file, includes, source_aliases })
}

impl Step {
    /// Gives each load and fault the name of its source in `keys`, which gains those that only a script names.
    /// `written_files` are the files that the steps so far write.
    fn bind_sources(
        mut self,
        keys: &mut TopLevel,
        earlier_steps: &[Step],
        written_files: &mut Vec<String>,
    ) -> Result<Self> {
        self.source_aliases
            .iter()
            .try_for_each(|(file, source)| keys.check_source_name(source, path!["sources", file]))?;
        let mut exported_files = written_files.clone();
        self.operations.retain(|operation| match operation {
            StepOperation::WriteFile(name) => {
                exported_files.push(name.clone());
                true
            }
            StepOperation::Load(target) => !target.needs_exported_file() || exported_files.contains(&target.source),
            _ => true,
        });
        let earlier_loads =
            earlier_steps.iter().flat_map(|step| &step.operations).filter_map(StepOperation::as_load_spec);
        let mut first_tables =
            BTreeMap::from_iter(earlier_loads.rev().map(|load| (load.source.clone(), load.table.clone())));
        for operation in &mut self.operations {
            match operation {
                // A file that an earlier step has read keeps its own data.
                StepOperation::WriteFile(name) if !written_files.contains(name) && !is_loaded(earlier_steps, name) => {
                    written_files.push(name.clone())
                }
                StepOperation::Load(target) => {
                    if let Some(data) = &target.embedded_data {
                        target.source = keys.get_or_add_embedded_source(&target.source, data);
                    } else if target.is_scripted() && written_files.contains(&target.source) {
                        keys.source.entry(target.source.clone()).or_default().file = None;
                    } else if target.is_scripted() {
                        let alias = self.source_aliases.get(&target.source).cloned();
                        target.source = alias.unwrap_or_else(|| keys.get_or_add_import_source(&target.source));
                    }
                    keys.check_source_name(&target.source, target.key.child("source"))?;
                    let first_table = first_tables.entry(target.source.clone()).or_insert_with(|| target.table.clone());
                    let spec = &keys.source[&target.source];
                    let has_fixed_data = spec.text.is_some() || spec.file.is_some();
                    if target.needs_source_copy(first_table) && has_fixed_data {
                        target.source = keys.get_or_add_source_copy(target);
                    }
                }
                _ => {}
            }
        }
        let loads = || self.operations.iter().filter_map(StepOperation::as_load_spec);
        let has_embedded_load = loads().any(|load| load.embedded_data.is_some());
        let default_source = self.find_first_source().filter(|_| has_embedded_load).map(str::to_owned);
        for (index, fault) in self.faults.iter_mut().enumerate() {
            match &fault.source {
                Some(source) if !loads().any(|load| load.source == *source) => {
                    let message = format!("This step does not read `{source}`. Name a source that it does.");
                    return Err(ScenarioError::with_path(path!["faults", index, "source"], message));
                }
                None if fault.is_triggered_by_request() => fault.source = default_source.clone(),
                _ => {}
            }
        }
        Ok(self)
    }

    /// The source of a fault that names none: the first that the step loads, and not one in its script if it has another.
    pub fn find_first_source(&self) -> Option<&str> {
        let loads = self.operations.iter().filter_map(StepOperation::as_load_spec);
        loads.min_by_key(|load| load.embedded_data.is_some()).map(|load| load.source.as_str())
    }
}
