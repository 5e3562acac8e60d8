//! Builds the scenario of a job for the page, and builds it again after each change without losing the user's edits.
//!
//! ```text
//!   previous scenario + change --> manifest --build_job--> keys --inline, merge, propose--> scenario
//! ```
//!
//! `engine::job` does the same work as for the command. The page differs in that a small script goes into the scenario,
//! where it can be edited and is stored with the draft, and in that the scenario records its files in a [`JobManifest`].

mod merge;
mod proposed_tables;
mod store;

use std::collections::BTreeMap;

use dryload_engine::job::{FileFinder, Job, JobArgument, JobOptions, build_job, classify_file, format_scenario_keys};
use dryload_engine::runner::Engine;
use dryload_protocol::import::FileKind;
use dryload_protocol::job::{FileRole, JobChange, JobFile, JobManifest};
use dryload_scenario::text::get_file_name;
use dryload_scenario::{FORMAT_VERSION, Result, Variables, parse_document, path};
use serde_json::{Value, json};

use store::JobStore;
pub use store::SuppliedFiles;
pub(crate) use store::is_script_edited;

/// Returns the scenario after `change`, with notes on what it did to the user's edits. `previous_text` is the open one.
///
/// # Errors
///
/// If `previous_text` is not TOML, or if a script that the job needs is neither in it nor in `files`. An error in the job
/// itself goes into the manifest.
pub fn apply_job_change(
    previous_text: &str,
    change: &JobChange,
    files: &SuppliedFiles<'_>,
) -> Result<(String, Vec<String>)> {
    let mut previous = match change {
        JobChange::Open { title, .. } => json!({ "title": title }),
        _ => parse_document(previous_text)?,
    };
    let mut manifest = JobManifest::from_keys(&previous).unwrap_or_default();
    let is_known_data = |path: &String| manifest.find_file(path).is_some_and(|file| file.has_records);
    if matches!(change, JobChange::AddFiles { paths, role: None } if manifest.is_complete() && paths.iter().all(is_known_data))
    {
        return Ok((previous_text.to_owned(), Vec::new()));
    }
    update_manifest(&mut manifest, &mut previous, change);
    let mut notes = Vec::new();
    let store = JobStore::new(files, &manifest, &previous, change, &mut notes)?;
    let mut engine = Engine::default();
    let finder = FileFinder::new(&store, store.paths.clone());
    let arguments = [JobArgument::Collection(store.paths.clone())];
    let result = build_job(&arguments, &build_options(&manifest, &previous, &store), &finder, &mut engine);
    let mut next = JobManifest {
        id: manifest.id.clone(),
        tool: manifest.tool.clone(),
        variables: manifest.variables.clone(),
        ..Default::default()
    };
    let mut keys = match result {
        Ok(job) => {
            let mut keys = parse_document(&job.text)?;
            describe_job(&job, &mut next);
            store.inline_scripts(&mut keys, &job, &mut next);
            merge::merge_edits(&mut keys, &previous, &manifest, &mut next, &mut notes);
            if let Err(error) = proposed_tables::add_tables(&engine, &job, &mut keys, &previous, &mut next, &mut notes)
            {
                next.error = Some(error.message);
            }
            add_unchecked_gaps(&mut keys, &next);
            keys
        }
        Err(error) => {
            next.needs_tool = error.path == path!["tool"];
            next.error = (!next.needs_tool).then_some(error.message);
            next.inputs = Vec::from_iter(store.paths.iter().map(|path| describe_unlinked_file(path, &finder)));
            // The previous steps stay, so that their edits survive until the job can be built again.
            next.step_hashes = manifest.step_hashes.clone();
            next.proposed_sources = manifest.proposed_sources.clone();
            for file in &mut next.inputs {
                file.hash = manifest.find_file(&file.path).and_then(|file| file.hash.clone());
            }
            let mut keys = previous.clone();
            keys["format"] = FORMAT_VERSION.into();
            add_unchecked_gaps(&mut keys, &next);
            keys
        }
    };
    restore_roles(&mut next, &manifest);
    keys["title"] = previous["title"].as_str().map_or_else(|| format_title(&next), str::to_owned).into();
    keys["imported"] = json!({ "job": next });
    Ok((format_scenario_keys(&keys)?, notes))
}

fn update_manifest(manifest: &mut JobManifest, keys: &mut Value, change: &JobChange) {
    let mut set_role = |path: &String, role: Option<&Option<FileRole>>| {
        let index = manifest.inputs.iter().position(|file| file.path == *path).unwrap_or_else(|| {
            manifest.inputs.push(JobFile { path: path.clone(), ..JobFile::default() });
            manifest.inputs.len() - 1
        });
        role.into_iter().for_each(|role| manifest.inputs[index].role.clone_from(role));
    };
    match change {
        JobChange::Open { id, paths, .. } => {
            paths.iter().for_each(|path| set_role(path, None));
            manifest.id.clone_from(id);
        }
        JobChange::AddFiles { paths, role } => {
            paths.iter().for_each(|path| set_role(path, role.is_some().then_some(role)))
        }
        JobChange::SetRole { path, role } => set_role(path, Some(role)),
        JobChange::SetTool(tool) => manifest.tool = Some(tool.clone()),
        JobChange::SetVariables(variables) => {
            for (name, value) in variables {
                keys["variables"][name] = value.as_str().into();
                manifest.variables.extend((!manifest.variables.contains(name)).then(|| name.clone()));
            }
        }
        JobChange::Relink => {}
    }
}

fn build_options(manifest: &JobManifest, keys: &Value, store: &JobStore<'_>) -> JobOptions {
    let get_variable = |name: &String| Some((name.clone(), keys["variables"][name].as_str()?.to_owned()));
    let chosen_roles = manifest.inputs.iter().filter_map(|file| Some((file.path.clone(), file.role.clone()?)));
    JobOptions {
        tool: manifest.tool.clone(),
        variables: Variables(manifest.variables.iter().filter_map(get_variable).collect()),
        roles: BTreeMap::from_iter(chosen_roles.filter(|(path, _)| store.paths.contains(path))),
        is_lenient: true,
        ..JobOptions::default()
    }
}

fn describe_job(job: &Job, manifest: &mut JobManifest) {
    let deduplicate = |mut names: Vec<String>| {
        names.sort();
        names.dedup();
        names
    };
    manifest.missing_variables = deduplicate(job.missing_variables.iter().map(|(name, ..)| name.clone()).collect());
    manifest.missing_scripts = deduplicate(job.missing_scripts.clone());
    manifest.missing_files = deduplicate(job.missing_files.clone());
    manifest.inputs = Vec::from_iter(job.files.iter().map(|file| JobFile {
        path: file.path.clone(),
        description: file.description.clone(),
        is_used: file.is_used,
        has_records: file.has_records,
        ..JobFile::default()
    }));
}

/// Describes a file of a job that could not be built, by its content alone.
fn describe_unlinked_file(path: &str, finder: &FileFinder<'_>) -> JobFile {
    let kind = classify_file(path, &finder.read_sample(path).unwrap_or_default());
    let description = match kind {
        FileKind::Scenario => "TOML",
        FileKind::Script => "script",
        FileKind::Sql => "SQL",
        FileKind::Data => "data",
        FileKind::Workbook => "workbook",
    };
    JobFile {
        path: path.to_owned(),
        description: description.into(),
        is_used: true,
        has_records: kind.has_records(),
        ..JobFile::default()
    }
}

/// Copies the roles of `previous` to `next`, and lists the files that the user has excluded.
fn restore_roles(next: &mut JobManifest, previous: &JobManifest) {
    for file in previous.inputs.iter().filter(|file| file.role.is_some()) {
        match next.inputs.iter_mut().find(|other| other.path == file.path) {
            Some(other) => other.role.clone_from(&file.role),
            None => {
                let description = "excluded by you".into();
                next.inputs.push(JobFile { description, is_used: false, hash: None, ..file.clone() })
            }
        }
    }
}

/// Keeps the scenario of an incomplete job from passing, wherever it is run.
fn add_unchecked_gaps(keys: &mut Value, manifest: &JobManifest) {
    let item = json!({ "reason": "The job is incomplete: a script, a variable or its database was not supplied." });
    let mut items = keys["unchecked"].as_array().cloned().unwrap_or_default();
    if !manifest.is_complete() && !items.contains(&item) {
        items.push(item);
        keys["unchecked"] = items.into();
    }
}

fn format_title(manifest: &JobManifest) -> String {
    let file = manifest.inputs.iter().rfind(|file| file.hash.is_some()).or(manifest.inputs.first());
    file.map_or("Untitled job", |file| get_file_name(&file.path)).to_owned()
}
