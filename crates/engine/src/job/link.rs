//! Parses each step's script to find the files that it includes and loads, and declares a source for each.

use std::collections::{BTreeMap, BTreeSet};

use dryload_protocol::job::FileRole;
use dryload_scenario::is_same_name;
use serde_json::{Map, Value, json};

use super::builder::{GivenFile, JobBuilder, Unit};
use super::files::get_directory;
use super::shell::{WrapperStep, WrapperUnchecked};
use crate::loaders::{LoaderDescriptor, StepOperation};
use crate::scenario::Scenario;
use crate::{Position, Result, text};

/// The files that one step reads.
#[derive(Default)]
struct StepFiles {
    /// For each included script's path as written, its file. `None` if it was not found.
    includes: BTreeMap<String, Option<String>>,
    /// The step's script and the included ones.
    texts: Vec<String>,
}

impl JobBuilder<'_> {
    /// Links every unit, and removes those that another includes or runs.
    pub(super) fn link_units(&mut self, units: &mut Vec<Unit>) -> Result<()> {
        let mut used_files = BTreeSet::new();
        let mut errors = BTreeMap::new();
        // A script is linked by the wrapper that runs it, which may set its variables.
        let mut order = Vec::from_iter(0..units.len());
        order.sort_by_key(|&index| units[index].wrapper.used_files.is_empty());
        for index in order {
            let unit = &mut units[index];
            if used_files.contains(&unit.path) {
                continue;
            }
            if let Err(error) = self.link_unit(unit) {
                errors.insert(unit.path.clone(), error);
            }
            for path in unit.wrapper.used_files.iter().filter(|path| **path != unit.path) {
                self.descriptions.insert(path.clone(), format!("read by {}", unit.path));
                used_files.insert(path.clone());
            }
        }
        units.retain(|unit| !used_files.contains(&unit.path));
        self.job.missing_files.retain(|name| units.iter().all(|unit| !unit.usage.written_files.contains(name)));
        units.iter().find_map(|unit| errors.remove(&unit.path)).map_or(Ok(()), Err)
    }

    fn link_unit(&mut self, unit: &mut Unit) -> Result<()> {
        for (name, text) in &unit.wrapper.inline_sources {
            self.sources.insert(name.clone(), json!({ "text": text }));
        }
        for index in 0..unit.wrapper.steps.len() {
            let mut step = unit.wrapper.steps[index].clone();
            let mut files = StepFiles::default();
            let parsed = self.parse_step(&mut step, &mut files, &unit.wrapper.inline_sources);
            // Unlike an included script, a data file is relative to the caller's directory, and never to the script's.
            step.directories.sort_by_key(|directory| {
                unit.wrapper.steps[index].directories.iter().position(|other| other == directory).unwrap_or(usize::MAX)
            });
            unit.wrapper.used_files.extend(files.includes.values().flatten().cloned());
            for (written_path, path) in &files.includes {
                match path {
                    Some(path) => self.declare_source(&mut step.keys, written_path, path),
                    None => self.job.missing_files.push(text::get_file_name(written_path).to_owned()),
                }
            }
            match parsed {
                Ok(scenario) => self.link_data_files(unit, &mut step, &scenario, &files)?,
                Err(error) if error.missing_file.is_some() => unit.usage.has_scripted_load = true,
                Err(error) if !error.missing_variables.is_empty() => {
                    let position = error.embedded_position.unwrap_or(Position { line: 1, column: 1 });
                    let file = error.file.as_ref().unwrap_or(&unit.path);
                    let uses = error.missing_variables.iter().map(|name| (name.clone(), file.clone(), position));
                    unit.wrapper.missing_variables.extend(uses);
                    unit.usage.has_scripted_load = true;
                }
                // With a variable missing, the script is not yet what the real program would parse.
                Err(_) if !unit.wrapper.missing_variables.is_empty() => unit.usage.has_scripted_load = true,
                Err(_) if self.options.is_lenient => unit.usage.has_scripted_load = true,
                Err(error) => return Err(error.with_file(&unit.path)),
            }
            self.job.script_samples.append(&mut files.texts);
            unit.wrapper.steps[index] = step;
        }
        Ok(())
    }

    /// Reads a scenario with only `step`, again after each included script that it turns out to need.
    fn parse_step(
        &mut self,
        step: &mut WrapperStep,
        files: &mut StepFiles,
        inline_sources: &[(String, String)],
    ) -> Result<Scenario> {
        if let Some(path) = step.keys["script_file"].as_str() {
            self.finder.store.register_file(self.engine, path)?;
            files.texts.push(self.read_script_text(path));
            step.directories.insert(0, get_directory(path).to_owned());
        }
        let inline_texts =
            step.keys["commands"].as_array().into_iter().flatten().chain([&step.keys["script"], &step.keys["stdin"]]);
        files.texts.extend(inline_texts.filter_map(Value::as_str).map(str::to_owned));
        let mut sources = Map::from_iter(inline_sources.iter().map(|(name, _)| (name.clone(), json!({ "text": "" }))));
        loop {
            let result = self.engine.read_scenario(self.build_keys(vec![step.keys.clone()], sources.clone()));
            let written_paths = match &result {
                Ok(scenario) => Vec::from_iter(scenario.steps[0].includes.iter().map(|include| include.path.clone())),
                Err(error) => Vec::from_iter(error.missing_include.clone()),
            };
            let source_count = sources.len();
            for written_path in written_paths {
                if files.includes.contains_key(&written_path) {
                    continue;
                }
                let path = self.finder.find_script(&written_path, &step.directories);
                if let Some(path) = &path {
                    self.finder.store.register_file(self.engine, path)?;
                    sources.insert(written_path.clone(), json!({ "file": path }));
                    files.texts.push(self.read_script_text(path));
                    let directory = get_directory(path).to_owned();
                    step.directories.extend((!step.directories.contains(&directory)).then_some(directory));
                }
                files.includes.insert(written_path, path);
            }
            if sources.len() == source_count {
                return result;
            }
        }
    }

    /// Of a large dump, only the start is searched for paths.
    fn read_script_text(&self, path: &str) -> String {
        self.finder.read_small_text(path).unwrap_or_else(|_| self.finder.read_sample_text(path))
    }

    fn link_data_files(
        &mut self,
        unit: &mut Unit,
        step: &mut WrapperStep,
        scenario: &Scenario,
        files: &StepFiles,
    ) -> Result<()> {
        let operations = &scenario.steps[0].operations;
        unit.usage.add_operations(operations);
        let script_file =
            step.keys["script_file"].as_str().or(step.keys["origin"]["file"].as_str()).unwrap_or(&unit.path).to_owned();
        let embedded_data = operations.iter().filter_map(|operation| operation.as_load_spec()?.embedded_data.as_ref());
        self.job.scripts_with_records.extend(embedded_data.filter_map(|data| data.file_name.clone()));
        let label = LoaderDescriptor::find_for_step(&step.keys).map_or("", |tool| tool.label);
        let data_paths = scenario.steps[0].loader.list_data_paths();
        let mut is_directory_unknown = step.is_directory_unknown;
        let mut ambiguities = Vec::new();
        for (name, spec) in &scenario.keys.source {
            if spec.file.as_ref() != Some(name) || files.includes.contains_key(name) {
                continue;
            }
            unit.usage.has_scripted_load = true;
            let mut record_unchecked = |reason: String, file: &String, line: u32| {
                unit.wrapper.unchecked.push(WrapperUnchecked {
                    reason,
                    file: file.clone(),
                    line,
                    ..WrapperUnchecked::default()
                });
            };
            let mut written_paths =
                Vec::from_iter(data_paths.iter().map(String::as_str).filter(|path| text::get_file_name(path) == name));
            if let Some(pattern) = written_paths.first().filter(|_| text::has_wildcard(name)) {
                self.link_matching_files(step, pattern, &script_file)?;
                continue;
            }
            if written_paths.is_empty() {
                written_paths = list_written_paths(&files.texts, name);
            }
            let found = written_paths
                .iter()
                .filter_map(|path| self.finder.find_data(&self.variables.substitute(path), &step.directories));
            let found = Vec::from_iter(
                found.chain(written_paths.is_empty().then(|| self.finder.find_data(name, &step.directories)).flatten()),
            );
            let Some(path) = found.first() else {
                self.job.missing_files.push(name.clone());
                continue;
            };
            let written_path = self.variables.substitute(written_paths.first().copied().unwrap_or(name));
            let candidates = self.finder.list_candidates(&written_path, &step.directories);
            // A file that is found only by its name shows that the step runs in another directory than is assumed.
            is_directory_unknown |= candidates.iter().all(|candidate| get_directory(candidate) != get_directory(path));
            ambiguities.extend(self.finder.find_alternative(&written_path, path).map(|other| {
                format!("The directory in which {label} runs is not known, so {name} may be {path} or {other}. The first was read.")
            }));
            if let Some(other) = found.iter().find(|other| *other != path) {
                record_unchecked(
                    format!("{label} reads both {path} and {other}. The first stands in for both."),
                    &script_file,
                    0,
                );
            }
            if let Some((_, line)) = step.written_files.iter().find(|(written_name, _)| written_name == name) {
                record_unchecked(
                    format!("The shell script rewrites {name} before it is loaded. It was read as it is."),
                    &unit.path,
                    *line,
                );
            }
            self.finder.store.register_file(self.engine, path)?;
            self.declare_source(&mut step.keys, name, path);
            let loads = operations.iter().filter_map(StepOperation::as_load_spec);
            let loads = loads.filter(|load| load.source == *name || load.source == load.format_source_copy_name(name));
            let mut tables = Vec::from_iter(loads.map(|load| load.table.as_str()));
            tables.dedup();
            let description = if tables.is_empty() {
                format!("read by {script_file}")
            } else {
                format!("data for {}", text::join_list(tables, "and"))
            };
            self.descriptions.entry(path.clone()).or_insert(description);
        }
        for reason in ambiguities.into_iter().filter(|_| is_directory_unknown) {
            unit.wrapper.unchecked.push(WrapperUnchecked {
                reason,
                file: script_file.clone(),
                ..WrapperUnchecked::default()
            });
        }
        Ok(())
    }

    /// Declares a source for each data file that matches `pattern`, a path with wildcards in `script_file`.
    fn link_matching_files(&mut self, step: &mut WrapperStep, pattern: &str, script_file: &str) -> Result<()> {
        let paths = self.finder.list_matching_data(pattern, &step.directories);
        self.job.missing_files.extend(paths.is_empty().then(|| text::get_file_name(pattern).to_owned()));
        for path in paths {
            self.finder.store.register_file(self.engine, &path)?;
            self.declare_source(&mut step.keys, text::get_file_name(&path), &path);
            self.descriptions.entry(path).or_insert_with(|| format!("read by {script_file}"));
        }
        Ok(())
    }

    /// Declares `path` as the source that `step` reads as `written_path`. It is named after the file unless another
    /// file has that name, in which case the step's `sources` key selects it.
    fn declare_source(&mut self, step: &mut Value, written_path: &str, path: &str) {
        let file_name = text::get_file_name(written_path);
        let is_other_file = |(name, spec): (&String, &Value)| {
            spec["file"] != path && is_same_name(text::get_file_name(name), file_name)
        };
        let name = match self.sources.iter().any(is_other_file) {
            true if path.contains('/') => path.to_owned(),
            true => format!("./{path}"),
            false => file_name.to_owned(),
        };
        if name != file_name {
            step["sources"][written_path] = name.as_str().into();
        }
        self.sources.insert(name, json!({ "file": path }));
    }

    /// If exactly one file is missing and the user names exactly one data file that is not used, that file stands in for it.
    pub(super) fn supply_missing_file(&mut self) -> Result<()> {
        let is_spare = |file: &&GivenFile| {
            file.collection.is_none()
                && file.has_records()
                && !self.options.roles.contains_key(&file.path)
                && !self.descriptions.contains_key(&file.path)
        };
        self.job.missing_files.sort();
        self.job.missing_files.dedup();
        let spare_paths = Vec::from_iter(self.files.iter().filter(is_spare).map(|file| file.path.clone()));
        if let ([name], [path]) = (&self.job.missing_files[..], &spare_paths[..]) {
            self.substitute_file(&name.clone(), path)?;
        }
        Ok(())
    }

    /// Uses each file that has the role of a substitute, if the file that it replaces is still missing.
    pub(super) fn supply_substitutes(&mut self) -> Result<()> {
        for (path, role) in &self.options.roles {
            if let FileRole::Substitute(name) = role
                && self.job.missing_files.contains(name)
            {
                self.substitute_file(name, path)?;
            }
        }
        Ok(())
    }

    fn substitute_file(&mut self, missing_name: &str, path: &str) -> Result<()> {
        self.sources.insert(missing_name.to_owned(), json!({ "file": path }));
        self.descriptions.insert(path.to_owned(), format!("data, in place of {missing_name}"));
        self.job.missing_files.retain(|name| name != missing_name);
        self.finder.store.register_file(self.engine, path)
    }
}

/// Lists the paths in `texts` that end in `file_name`, since a loader passes on only the last component.
fn list_written_paths<'a>(texts: &'a [String], file_name: &str) -> Vec<&'a str> {
    const MAX_PATH_COUNT: usize = 100;
    let is_boundary = |character: char| character.is_whitespace() || "'\"=(,;<".contains(character);
    let lines = texts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim_start().starts_with("--"));
    let paths = lines.filter_map(|line| {
        let offset = line.find(file_name)?;
        let start = line[..offset].trim_end_matches(|character| !is_boundary(character)).len();
        let path = &line[start..offset + file_name.len()];
        (text::get_file_name(path) == file_name).then_some(path)
    });
    paths.take(MAX_PATH_COUNT).collect()
}
