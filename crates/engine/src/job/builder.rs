//! Decides what each given file is for, and assembles the scenario.

use std::collections::{BTreeMap, BTreeSet};

use dryload_protocol::job::FileRole;
use dryload_scenario::{FORMAT_VERSION, Variables, parse_variable_file};
use serde_json::{Map, Value, json};

use super::classify::{Content, get_extension, recognize_content};
use super::files::{FileFinder, get_directory};
use super::order::{TableUsage, sort_units};
use super::shell::{Wrapper, WrapperStep, mentions_program, read_wrapper};
use super::{FileUse, Job, JobArgument, JobOptions};
use crate::dialect::{Dialect, detect_dialect};
use crate::loaders::{LOADERS, LoaderDescriptor};
use crate::runner::Engine;
use crate::scenario::{DeclaredUnchecked, apply_edits, parse_document};
use crate::source::is_workbook;
use crate::{Edit, Result, ScenarioError, path, sql, text};

/// In a directory, these are documentation, logs or other programs, which may quote a script without being one.
const IGNORED_EXTENSIONS: &str = "md markdown rst adoc html pdf log out err bak orig py ipynb java js ts rb go rs c cs php pl \
    ps1 bat cmd yml yaml xml lock png jpg jpeg gif svg";
const IGNORED_NAMES: [&str; 6] = ["readme", "license", "licence", "changelog", "makefile", "dockerfile"];

pub(super) struct GivenFile {
    pub path: String,
    /// `None` if it is ignored for its name.
    pub content: Option<Content>,
    /// The index of its argument if that is a collection, and `None` if the user named the file itself.
    pub collection: Option<usize>,
}

impl GivenFile {
    /// A data file with a role counts as one that the user named.
    fn from_role(path: &str, role: &FileRole, collection: Option<usize>, finder: &FileFinder<'_>) -> Result<Self> {
        let (content, collection) = match role {
            FileRole::Unused => (None, collection),
            FileRole::Sql => (Some(Content::Sql(None)), collection),
            FileRole::Script(tool) => (LoaderDescriptor::find_by_name(tool).map(Content::Script), collection),
            _ if is_workbook(&finder.read_sample(path)?) => (Some(Content::Workbook), None),
            _ => (Some(Content::Data), None),
        };
        Ok(Self { path: path.to_owned(), content, collection })
    }

    pub fn has_records(&self) -> bool {
        matches!(self.content, Some(Content::Data | Content::Workbook))
    }
}

/// A file that runs.
pub(super) struct Unit {
    pub path: String,
    pub description: String,
    pub collection: Option<usize>,
    /// A script is a wrapper with one step.
    pub wrapper: Wrapper,
    pub usage: TableUsage,
}

pub(super) struct JobBuilder<'a> {
    pub finder: &'a FileFinder<'a>,
    pub engine: &'a mut Engine,
    pub options: &'a JobOptions,
    pub files: Vec<GivenFile>,
    pub variables: Variables,
    pub dialect: Dialect,
    /// The scenario's `[source]` tables.
    pub sources: Map<String, Value>,
    /// What each file that is read and does not run by itself is for.
    pub descriptions: BTreeMap<String, String>,
    pub job: Job,
}

/// Builds the scenario of the files in `arguments`, and registers those that it reads with `engine`.
///
/// # Errors
///
/// If a file cannot be read or has a syntax error, or if the database cannot be told, in which case the error's path is
/// `tool`. What is merely missing is no error: see [`Job::check_complete`].
pub fn build_job(
    arguments: &[JobArgument],
    options: &JobOptions,
    finder: &FileFinder<'_>,
    engine: &mut Engine,
) -> Result<Job> {
    let files = classify_files(arguments, options, finder)?;
    let mut builder = JobBuilder {
        finder,
        engine,
        options,
        files,
        variables: Variables::default(),
        dialect: Dialect::default(),
        sources: Map::new(),
        descriptions: BTreeMap::new(),
        job: Job::default(),
    };
    if let Some(path) = builder.find_scenario_file()? {
        return builder.open_scenario(path);
    }
    builder.read_variable_files()?;
    let mut units = builder.build_units()?;
    builder.link_units(&mut units)?;
    builder.supply_substitutes()?;
    builder.supply_missing_file()?;
    sort_units(&mut units);
    builder.add_data_loads(&mut units)?;
    builder.finish(&units)
}

fn classify_files(arguments: &[JobArgument], options: &JobOptions, finder: &FileFinder<'_>) -> Result<Vec<GivenFile>> {
    let tool = options.find_tool()?;
    let mut files = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        let (paths, collection) = match argument {
            JobArgument::File(path) => (std::slice::from_ref(path), None),
            JobArgument::Collection(paths) => (&paths[..], Some(index)),
        };
        for path in paths {
            if let Some(role) = options.roles.get(path) {
                files.push(GivenFile::from_role(path, role, collection, finder)?);
                continue;
            }
            let name = text::get_file_name(path).to_ascii_lowercase();
            let is_ignored = collection.is_some()
                && (IGNORED_EXTENSIONS.split_whitespace().any(|extension| extension == get_extension(path))
                    || IGNORED_NAMES.contains(&name.trim_end_matches(".txt")));
            let content =
                (!is_ignored).then(|| finder.read_sample(path).map(|sample| recognize_content(path, &sample, tool)));
            files.push(GivenFile { path: path.clone(), content: content.transpose()?, collection });
        }
    }
    Ok(files)
}

/// The loader that runs plain SQL files on `dialect`.
pub fn find_sql_client(dialect: Dialect) -> Option<&'static LoaderDescriptor> {
    LOADERS.iter().copied().find(|tool| tool.dialect == Some(dialect) && tool.find_script_variant().is_some())
}

impl JobBuilder<'_> {
    fn iter_files(&self, is_match: impl Fn(Content) -> bool) -> impl Iterator<Item = &GivenFile> {
        self.files.iter().filter(move |file| file.content.is_some_and(&is_match))
    }

    /// A scenario counts if the user names it. In a directory, it counts only if it is the only file that could run.
    fn find_scenario_file(&self) -> Result<Option<String>> {
        let has_code = self
            .iter_files(|content| matches!(content, Content::Script(_) | Content::ShellScript | Content::Sql(_)))
            .next()
            .is_some();
        let scenarios = self.iter_files(|content| content == Content::Scenario);
        match Vec::from_iter(scenarios.filter(|file| file.collection.is_none() || !has_code))[..] {
            [] => Ok(None),
            [file] => Ok(Some(file.path.clone())),
            [first, second, ..] => Err(ScenarioError::new(format!(
                "{} and {} are both scenarios. Give one at a time.",
                first.path, second.path
            ))),
        }
    }

    fn open_scenario(mut self, path: String) -> Result<Job> {
        self.job.text = self.finder.read_small_text(&path)?;
        self.job.files = Vec::from_iter(self.files.iter().map(|file| {
            let is_used = file.path == path;
            let description = if is_used { "scenario" } else { "the scenario does not read it" };
            FileUse {
                path: file.path.clone(),
                description: description.into(),
                is_used,
                has_records: file.has_records(),
            }
        }));
        self.job.files.sort_by_key(|file| !file.is_used);
        Ok(Job { scenario_file: Some(path), ..self.job })
    }

    /// Reads the variable files that the user names, and one in a directory if it is the only one. `--var` overrides them.
    fn read_variable_files(&mut self) -> Result<()> {
        let files = Vec::from_iter(self.iter_files(|content| content == Content::Variables));
        let has_wrapper = self.iter_files(|content| content == Content::ShellScript).next().is_some();
        let is_applied = |file: &&&GivenFile| file.collection.is_none() || (files.len() == 1 && !has_wrapper);
        for path in Vec::from_iter(files.iter().filter(is_applied).map(|file| file.path.clone())) {
            self.variables.0.extend(parse_variable_file(&self.finder.read_small_text(&path)?).unwrap_or_default());
            self.descriptions.insert(path, "variables".into());
        }
        self.variables.0.extend(self.options.variables.0.clone());
        Ok(())
    }

    fn build_units(&mut self) -> Result<Vec<Unit>> {
        let mut wrappers = BTreeMap::new();
        for file in self.iter_files(|content| content == Content::ShellScript) {
            let text = self.finder.read_small_text(&file.path)?;
            let wrapper = match read_wrapper(&file.path, &text, &self.variables, self.finder) {
                // A directory may hold shell scripts that have nothing to do with the job.
                Err(error)
                    if file.collection.is_some()
                        && error.file.as_ref() == Some(&file.path)
                        && !mentions_program(&text) =>
                {
                    Wrapper::default()
                }
                result => result?,
            };
            wrappers.insert(file.path.clone(), wrapper);
        }
        self.dialect = self.select_dialect(wrappers.values())?;
        let mut units = Vec::new();
        for GivenFile { path, content, collection } in &self.files {
            let build_wrapper = |keys: Value| {
                let directories = vec![get_directory(path).to_owned()];
                Wrapper {
                    steps: vec![WrapperStep { keys, directories, ..WrapperStep::default() }],
                    ..Wrapper::default()
                }
            };
            let (description, wrapper) = match (content, find_sql_client(self.dialect)) {
                (Some(Content::ShellScript), _) => {
                    let wrapper = wrappers[path].clone();
                    let is_empty = wrapper.steps.is_empty() && wrapper.missing_files.is_empty();
                    if is_empty && (collection.is_some() || wrapper.unchecked.is_empty()) && !wrapper.has_skipped_step {
                        continue;
                    }
                    (describe_wrapper(&wrapper), wrapper)
                }
                (Some(Content::Script(tool)), _) => {
                    (format!("{} script", tool.label), build_wrapper(json!({ "tool": tool.name, "script_file": path })))
                }
                (Some(Content::Sql(_)), Some(tool)) => (
                    format!("SQL, run by {}", tool.label),
                    build_wrapper(json!({ "tool": tool.name, "script_file": path })),
                ),
                (Some(Content::Sql(_)), None) => {
                    ("SQL".into(), build_wrapper(json!({ "tool": "sql", "sql": self.finder.read_small_text(path)? })))
                }
                _ => continue,
            };
            units.push(Unit {
                path: path.clone(),
                description,
                collection: *collection,
                wrapper,
                usage: TableUsage::default(),
            });
        }
        Ok(units)
    }

    /// Takes the database of `--tool`, or else of the first script, or else the one whose own syntax the SQL has.
    fn select_dialect<'w>(&self, wrappers: impl Iterator<Item = &'w Wrapper>) -> Result<Dialect> {
        let wrapped_tools =
            wrappers.flat_map(|wrapper| &wrapper.steps).filter_map(|step| LoaderDescriptor::find_for_step(&step.keys));
        let script_tools = self.files.iter().filter_map(|file| match file.content? {
            Content::Script(tool) => Some(tool),
            _ => None,
        });
        let sql_tools = self.files.iter().filter_map(|file| match file.content? {
            Content::Sql(tool) => tool,
            _ => None,
        });
        let mut tools = self.options.find_tool()?.into_iter().chain(script_tools).chain(wrapped_tools).chain(sql_tools);
        let detect_in_file = |file: &GivenFile| {
            let fragments =
                sql::split_statements(&self.finder.read_sample_text(&file.path), Dialect::default().default_mode());
            detect_dialect(&String::from_iter(
                fragments
                    .iter()
                    .filter(|fragment| detect_dialect(&fragment.text).is_some())
                    .map(|fragment| format!("{}\n", fragment.text)),
            ))
        };
        let iter_sql_files = || self.iter_files(|content| matches!(content, Content::Sql(_)));
        let find_only_fitting_dialect = || {
            let split_file = |file: &GivenFile| {
                sql::split_statements(&self.finder.read_sample_text(&file.path), Dialect::default().default_mode())
            };
            // A sample may end in the middle of a statement.
            let fragments = Vec::from_iter(
                iter_sql_files().flat_map(split_file).filter(|fragment| fragment.text.trim_end().ends_with(';')),
            );
            let dialects = Dialect::list_all().filter(|&dialect| {
                find_sql_client(dialect).is_some()
                    && fragments.iter().all(|fragment| crate::dialect::accepts_statement(dialect, &fragment.text))
            });
            // A dialect with a grammar of its own accepts most portable SQL, so it is chosen only if no other fits.
            let (own, shared): (Vec<_>, Vec<_>) =
                dialects.partition(|dialect| dialect.default_mode().sql().grammar.is_some());
            let candidates = if shared.is_empty() { own } else { shared };
            candidates.first().copied().filter(|_| candidates.len() == 1)
        };
        match (
            tools
                .find_map(|tool| tool.dialect)
                .or_else(|| iter_sql_files().find_map(detect_in_file))
                .or_else(find_only_fitting_dialect),
            iter_sql_files().next(),
        ) {
            (None, Some(file)) => {
                let options =
                    Dialect::list_all().filter_map(find_sql_client).map(|tool| format!("`--tool {}`", tool.name));
                let options = text::join_list(options, "or");
                let message = format!("The SQL in {} fits several databases. Choose one with {options}.", file.path);
                Err(ScenarioError::with_path(path!["tool"], message))
            }
            (dialect, _) => Ok(dialect.unwrap_or_default()),
        }
    }

    /// The keys of a scenario with `steps`, and with the job's variables and those of its sources that are in `sources`.
    pub(super) fn build_keys(&self, steps: Vec<Value>, sources: Map<String, Value>) -> Value {
        json!({
            "format": FORMAT_VERSION,
            "database": self.dialect,
            "variables": self.variables.0,
            "source": sources,
            "step": steps,
        })
    }

    fn finish(mut self, units: &[Unit]) -> Result<Job> {
        let mut steps = Vec::new();
        let mut unchecked = Vec::new();
        for unit in units {
            let get_step_number = |index: usize| (steps.len() + index + 1) as u32;
            for item in &unit.wrapper.unchecked {
                let item = DeclaredUnchecked {
                    reason: item.reason.clone(),
                    file: Some(item.file.clone()),
                    line: (item.line > 0).then_some(item.line),
                    if_step_fails: item.if_step_fails.map(get_step_number),
                    conditional_step: item.conditional_step.map(get_step_number),
                };
                unchecked.extend((!unchecked.contains(&item)).then_some(item));
            }
            steps.extend(unit.wrapper.steps.iter().map(|step| step.keys.clone()));
            self.job.missing_scripts.extend(unit.wrapper.missing_files.iter().cloned());
            self.job.missing_variables.extend(unit.wrapper.missing_variables.iter().cloned());
        }
        self.job.files = self.list_file_uses(units);
        if units.is_empty() {
            let reasons = self.job.files.iter().take(5).map(|file| format!(" {}: {}.", file.path, file.description));
            let needs_tool = self.options.tool.is_none() && self.files.iter().any(GivenFile::has_records);
            let message = format!("No script, SQL or scenario was found.{}", String::from_iter(reasons));
            return Err(ScenarioError::with_path(if needs_tool { path!["tool"] } else { path![] }, message));
        }
        let mut keys = self.build_keys(steps, self.sources.clone());
        keys["unchecked"] = json!(unchecked);
        let text = format_scenario_keys(&keys)?;
        let is_data_source = |name: &str| {
            let file = self.sources[name]["file"].as_str().unwrap_or_default();
            !units.iter().any(|unit| unit.wrapper.used_files.iter().any(|path| path == file))
        };
        self.job.text = apply_edits(&text, &self.options.build_edits(&parse_document(&text)?, is_data_source)?)?;
        Ok(self.job)
    }

    fn list_file_uses(&self, units: &[Unit]) -> Vec<FileUse> {
        let data_paths =
            BTreeSet::from_iter(self.files.iter().filter(|file| file.has_records()).map(|file| &file.path));
        let build_use = |path: &String, description: &str, is_used| FileUse {
            path: path.clone(),
            description: description.into(),
            is_used,
            has_records: data_paths.contains(path),
        };
        let mut uses = Vec::from_iter(units.iter().map(|unit| build_use(&unit.path, &unit.description, true)));
        let is_unit = |path: &String| units.iter().any(|unit| unit.path == *path);
        let read_files = self.descriptions.iter().filter(|(path, _)| !is_unit(path));
        uses.extend(read_files.map(|(path, description)| build_use(path, description, true)));
        for file in self.files.iter().filter(|file| !is_unit(&file.path) && !self.descriptions.contains_key(&file.path))
        {
            let reason = match file.content {
                Some(Content::ShellScript) => "a shell script that runs no loader",
                Some(Content::Scenario) => "TOML; a scenario is used only if it is named",
                Some(Content::Variables) => "variables, which apply only if the file is named",
                Some(_) if units.iter().any(|unit| unit.usage.has_scripted_load) => "no script reads it",
                Some(_) if units.is_empty() => "taken for data",
                Some(_) => "no table has its name",
                None => "not part of a job, by its name",
            };
            uses.push(build_use(&file.path, reason, false));
        }
        uses
    }
}

/// Writes `keys` as a scenario file, without the empty ones.
pub fn format_scenario_keys(keys: &Value) -> Result<String> {
    let is_empty =
        |value: &Value| value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty);
    let mut edits = Vec::new();
    for (key, value) in keys.as_object().into_iter().flatten().filter(|(_, value)| !is_empty(value)) {
        match value.as_object().filter(|_| key == "source") {
            Some(sources) => edits.extend(sources.iter().map(|(name, spec)| Edit::set(path![key, name], spec.clone()))),
            None => edits.push(Edit::set(path![key], value.clone())),
        }
    }
    apply_edits("", &edits)
}

fn describe_wrapper(wrapper: &Wrapper) -> String {
    let mut labels = Vec::new();
    for tool in wrapper.steps.iter().filter_map(|step| LoaderDescriptor::find_for_step(&step.keys)) {
        labels.extend((!labels.contains(&tool.label)).then_some(tool.label));
    }
    let suffix = if labels.is_empty() { String::new() } else { format!(" of {}", text::join_list(labels, "and")) };
    format!("shell script with {}{suffix}", text::format_count(wrapper.steps.len() as u64, "step"))
}
