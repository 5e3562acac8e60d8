//! Decides whether dropped files start a job, join the open job, or join the open scenario.
//!
//! Files that the open scenario awaits, or that it exported, join it. Otherwise a whole job starts anew: a
//! directory, an archive, code together with data, or anything chosen with Open. A part of one is added to what is open,
//! unless that is an example.

use std::collections::BTreeSet;

use dryload_protocol::import::{DroppedFile, FileKind, ImportContext, Purpose};
use dryload_protocol::job::{FileRole, JobChange, JobManifest};
use dryload_scenario::{examples, find_requested_name, is_same_name, list_requested_files};
use serde_json::Value;

use super::has_built_in_setup;
use crate::scenario::{build_resend_edits, parse_document};
use crate::text::get_file_name;

pub struct DropContents<'a> {
    /// Each `name` is a path within the drop.
    pub files: &'a [DroppedFile],
    /// The name of the directory or archive that holds all the files.
    pub root_name: Option<&'a str>,
}

impl DropContents<'_> {
    pub fn is_collection(&self) -> bool {
        self.root_name.is_some() || self.files.iter().any(|file| file.name.contains('/'))
    }

    pub fn has_code(&self) -> bool {
        self.files.iter().any(|file| matches!(file.kind, FileKind::Script | FileKind::Sql))
    }

    fn is_whole_job(&self) -> bool {
        self.is_collection() || (self.has_code() && self.files.iter().any(|file| file.kind.has_records()))
    }

    fn has_file(&self, path: &str) -> bool {
        self.files.iter().any(|file| is_same_name(get_file_name(&file.name), get_file_name(path)))
    }
}

/// Returns `None` if the files are to be added to the scenario `text` by [`super::import_files`]. The change has one path
/// for each file, in order. The caller sets the `id` of a new job.
pub fn route_drop(text: &str, contents: &DropContents<'_>, context: &ImportContext) -> Option<JobChange> {
    let is_part = context.purpose != Purpose::NewJob && !contents.is_whole_job();
    let open_job = || JobChange::Open {
        id: String::new(),
        paths: contents.files.iter().map(|file| file.name.clone()).collect(),
        title: contents.root_name.map(str::to_owned),
    };
    let Ok(keys) = parse_document(text) else { return (!is_part).then(open_job) };
    let is_export = |file: &DroppedFile| file.kind.has_records() && build_resend_edits(text, &file.name).is_some();
    let has_export_name = |file: &&DroppedFile| file.name.contains(".missing") || file.name.contains(".rejects");
    if !contents.is_collection() && contents.files.iter().filter(has_export_name).any(is_export) {
        return None;
    }
    let manifest = JobManifest::from_keys(&keys);
    let unsupplied = list_requested_files(&keys).filter(|name| !context.held_files.iter().any(|held| held == name));
    let missing = manifest.iter().flat_map(|manifest| manifest.missing_files.iter().chain(&manifest.missing_scripts));
    let awaited_paths = BTreeSet::from_iter(unsupplied.chain(missing.chain(&context.missing_file).map(String::as_str)));
    let match_count = awaited_paths.iter().filter(|path| contents.has_file(path)).count();
    // Two jobs may share a name such as `customers.csv`, so one with its own code must have most of the awaited files.
    let is_awaited = match contents.is_whole_job() && contents.has_code() {
        true => match_count * 2 > awaited_paths.len(),
        false => match_count > 0,
    };
    let has_purpose = matches!(context.purpose, Purpose::Source(_) | Purpose::RowsOf(_) | Purpose::OpenJob);
    let is_requested = |file: &DroppedFile| find_requested_name(&keys, get_file_name(&file.name)).is_some();
    match manifest {
        Some(manifest) if !manifest.inputs.is_empty() => {
            let mut used_files = manifest.inputs.iter().filter(|file| file.is_used);
            let is_new_version =
                context.purpose != Purpose::NewJob && used_files.all(|file| contents.has_file(&file.path));
            let paths = Vec::from_iter(contents.files.iter().map(|file| find_known_path(&manifest, &file.name)));
            // A file that the user added to the scenario by other means, such as an export, is not in the manifest.
            let is_addition =
                |(file, path): (&DroppedFile, &String)| is_requested(file) && manifest.find_file(path).is_none();
            if contents.files.iter().zip(&paths).all(is_addition) {
                return None;
            }
            let role = match &context.purpose {
                Purpose::RowsOf(table) => Some(FileRole::Table(table.clone())),
                Purpose::Source(name) if !contents.has_file(name) && paths.len() == 1 => {
                    Some(FileRole::Substitute(name.clone()))
                }
                _ => None,
            };
            let joins = is_part || is_awaited || has_purpose || is_new_version;
            Some(if joins { JobChange::AddFiles { paths, role } } else { open_job() })
        }
        _ => {
            let has_requested_file = context.purpose != Purpose::NewJob && contents.files.iter().any(is_requested);
            let is_own_scenario = manifest.is_none() && !is_example(&keys);
            (!(is_awaited || has_purpose || has_requested_file || (is_part && is_own_scenario))).then(open_job)
        }
    }
}

/// A file that is dropped without its directory is a new version of the job's only file of that name.
fn find_known_path(manifest: &JobManifest, path: &str) -> String {
    let has_same_name = |other: &&String| get_file_name(other) == path;
    match Vec::from_iter(manifest.inputs.iter().map(|file| &file.path).filter(has_same_name))[..] {
        [known_path] => known_path.clone(),
        _ => path.to_owned(),
    }
}

/// Whether the tables are still those of an example or a lesson, whatever else has been changed.
fn is_example(keys: &Value) -> bool {
    has_built_in_setup(keys) || (keys["setup"].is_null() && keys["title"].as_str().is_some_and(examples::has_title))
}
