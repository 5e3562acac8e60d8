//! Opens and runs what a command's arguments name: a scenario, a link, or the files of a job.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use dryload_engine::job::{FileFinder, FileStore, Job, JobArgument, JobOptions, build_job, get_directory, join_path};
use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::{GRAMMAR, convert_loader, decode_script};
use dryload_scenario::course::Course;
use dryload_scenario::{Position, ScenarioError, Variables, apply_edits, link, list_loads, parse_document};

use crate::arguments::JobArgs;
use crate::store::{LocalStore, normalize_path};
use crate::{CommandResult, data_file, progress};

const LINK_NAME: &str = "the link";

/// An error in a scenario or in one of a job's files.
#[derive(Debug)]
pub struct JobError {
    pub error: Box<ScenarioError>,
    /// The name of the scenario, if the user gave one.
    pub scenario_name: Option<String>,
}

impl JobError {
    /// Returns the file and the position that the error is at, and its message without them.
    pub fn split_location(&self) -> (Option<&str>, Option<Position>, String) {
        let error = &self.error;
        match (&error.file, &self.scenario_name) {
            (Some(file), _) => (Some(file), error.embedded_position, error.get_plain_message().to_owned()),
            (None, Some(name)) => {
                (Some(name), error.position, ScenarioError { position: None, ..*error.clone() }.to_string())
            }
            (None, None) => (None, None, error.message.clone()),
        }
    }
}

impl fmt::Display for JobError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.split_location(), &self.scenario_name) {
            (_, Some(name)) => write!(formatter, "{name}: {}", self.error),
            ((Some(file), Some(Position { line, column }), message), _) => {
                write!(formatter, "{file}:{line}:{column}: {message}")
            }
            ((Some(file), None, message), _) => write!(formatter, "{file}: {message}"),
            ((None, _, message), _) => formatter.write_str(&message),
        }
    }
}

impl std::error::Error for JobError {}

/// A job with the engine that holds its files.
#[derive(Default)]
pub struct OpenJob {
    pub job: Job,
    pub engine: Engine,
    given_paths: Vec<String>,
    /// The names under which the files of a scenario have been registered.
    registered_names: BTreeSet<String>,
    /// It is dropped last, since the engine may have its temporary files open.
    store: LocalStore,
}

/// An argument that contains `#` is a link, unless a file of that name exists.
fn is_link(argument: &str) -> bool {
    argument.contains('#') && !Path::new(argument).exists()
}

/// Returns the link that `argument` is, or that the file of that name consists of.
fn find_link(argument: &str, store: &LocalStore) -> Option<String> {
    const MAX_LINK_BYTES: usize = 16 << 20;
    if is_link(argument) {
        return Some(argument.to_owned());
    }
    let read_text = |max_bytes| Some(decode_script(&store.read_prefix(&normalize_path(argument), max_bytes).ok()?).0);
    let start = read_text(4096)?;
    let is_url = ["http://", "https://", "file://", "#s="].iter().any(|prefix| start.trim_start().starts_with(prefix));
    let text = (is_url && start.contains('#')).then(|| read_text(MAX_LINK_BYTES))??;
    // A mail program may have wrapped the line.
    Some(text.split_whitespace().collect())
}

fn decode_link(url: &str) -> CommandResult<String> {
    let select_lesson = |course: &Course| {
        let number = link::get_parameter(url, "lesson")?.parse::<usize>().ok()?;
        Some(course.lessons.get(number.checked_sub(1)?)?.text.clone())
    };
    Ok(match link::decode(url).map_err(|error| format!("{LINK_NAME}: {error}"))? {
        Some(text) => Course::parse(GRAMMAR, &text).ok().flatten().as_ref().and_then(select_lesson).unwrap_or(text),
        None => select_lesson(Course::built_in()).ok_or_else(|| format!("{LINK_NAME}: It holds no scenario."))?,
    })
}

impl OpenJob {
    pub fn open(arguments: &JobArgs) -> CommandResult<Self> {
        let _spinner = progress::start_spinner("Reading the job");
        let options = JobOptions {
            tool: arguments.tool.clone(),
            settings: arguments.settings.clone(),
            variables: Variables(arguments.variables.iter().cloned().collect()),
            ..JobOptions::default()
        };
        let mut open_job = Self::default();
        if let [argument] = &arguments.paths[..]
            && let Some(url) = find_link(argument, &open_job.store)
        {
            open_job.job.text = decode_link(&url)?;
            open_job.job.scenario_file = Some(LINK_NAME.into());
        } else {
            open_job.open_files(&arguments.paths, &options)?;
        }
        if open_job.job.scenario_file.is_some() {
            open_job.apply_options(&options).map_err(|error| open_job.add_error_context(error))?;
        }
        Ok(open_job)
    }

    fn open_files(&mut self, paths: &[String], options: &JobOptions) -> CommandResult {
        let arguments = paths.iter().map(|path| self.store.open_argument(&normalize_path(path)));
        let arguments: Vec<JobArgument> = arguments.collect::<CommandResult<_>>()?;
        for argument in &arguments {
            match argument {
                JobArgument::File(path) => self.given_paths.push(path.clone()),
                JobArgument::Collection(paths) => self.given_paths.extend_from_slice(paths),
            }
        }
        let finder = FileFinder::new(&self.store, self.given_paths.clone());
        self.job =
            build_job(&arguments, options, &finder, &mut self.engine).map_err(|error| self.add_error_context(error))?;
        Ok(())
    }

    /// Applies `--tool`, `--set` and `--var` to a scenario that the user gave.
    fn apply_options(&mut self, options: &JobOptions) -> dryload_scenario::Result<()> {
        let text = &mut self.job.text;
        if let Some(tool) = options.find_tool()? {
            for (path, _) in list_loads(&parse_document(text)?) {
                if let [_, dryload_scenario::Segment::Index(index), ..] = path.0[..] {
                    *text = apply_edits(text, &convert_loader(text, index, tool).edits)?;
                }
            }
        }
        if !options.settings.is_empty() || !options.variables.0.is_empty() {
            *text = apply_edits(text, &options.build_edits(&parse_document(text)?, |_| true)?)?;
        }
        Ok(())
    }

    pub fn add_error_context(&self, mut error: Box<ScenarioError>) -> JobError {
        // The user has never seen a generated scenario, so an error in a source's keys is one in its file.
        if self.job.scenario_file.is_none() && error.path.0.len() >= 2 {
            let keys = parse_document(&self.job.text).unwrap_or_default();
            let table = dryload_scenario::KeyPath(error.path.0[..2].to_vec()).find_in(&keys).unwrap_or_default();
            let source = &keys["source"][table["source"].as_str().unwrap_or_default()];
            let files = [&table["file"], &table["script_file"], &table["origin"]["file"], &source["file"]];
            if let Some(file) = files.into_iter().find_map(|file| file.as_str()) {
                error = error.with_file(file);
            }
        }
        JobError { error, scenario_name: self.job.scenario_file.clone() }
    }

    pub fn run(&mut self) -> CommandResult<Run> {
        let _progress = progress::start_read_bar();
        let result = self.run_with_files().map_err(|error| self.add_error_context(error));
        data_file::check_reads()?;
        Ok(result?)
    }

    /// Registers each file of a scenario when the engine reports it missing, because the files that a script reads are
    /// known only after parsing it.
    fn run_with_files(&mut self) -> dryload_scenario::Result<Run> {
        self.job.check_complete()?;
        loop {
            let error = match self.engine.run(&self.job.text) {
                Ok(run) if !self.register_optional_includes(&run) => return Ok(run),
                Ok(_) => continue,
                Err(error) => error,
            };
            match error.missing_file.clone() {
                Some(name) => self.register_scenario_file(&name)?,
                None => return Err(error),
            }
        }
    }

    /// Registers the included scripts that a loader has done without, such as a logon file. Returns whether any exists.
    fn register_optional_includes(&mut self, run: &Run) -> bool {
        let includes = run.plan.scenario.steps.iter().flat_map(|step| &step.includes);
        let names = includes.filter(|include| include.text.is_none()).filter_map(|include| include.file.as_ref());
        let registered_names = Vec::from_iter(names.filter(|name| self.register_scenario_file(name).is_ok()));
        !registered_names.is_empty()
    }

    fn register_scenario_file(&mut self, name: &str) -> dryload_scenario::Result<()> {
        let Some(scenario_file) = &self.job.scenario_file else {
            self.job.missing_files.push(name.to_owned());
            return Err(self.job.build_missing_files_error());
        };
        if self.given_paths.is_empty() {
            let message = format!(
                "It needs the file `{name}`, and a link never reads local files. Open it in the page and drop the file there."
            );
            return Err(ScenarioError::new(message));
        }
        let finder = FileFinder::new(&self.store, self.given_paths.clone());
        let directory = get_directory(scenario_file);
        let expected_path = if Path::new(name).is_absolute() {
            normalize_path(name)
        } else {
            join_path(directory, &normalize_path(name))
        };
        let path = finder.find_existing(&expected_path).or_else(|| finder.find_given(name, &[directory.to_owned()]));
        let path = path.unwrap_or(expected_path);
        if !self.registered_names.insert(name.to_owned()) {
            return Err(ScenarioError::new(format!("{path} cannot be read as `{name}`.")));
        }
        self.store.register_file_as(&mut self.engine, name, &path)?;
        self.job.mark_as_read(name, path);
        Ok(())
    }
}

/// Opens and runs the job of `arguments`.
pub fn run_job(arguments: &JobArgs) -> CommandResult<(OpenJob, Run)> {
    let mut job = OpenJob::open(arguments)?;
    let run = job.run()?;
    Ok((job, run))
}
