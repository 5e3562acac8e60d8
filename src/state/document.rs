//! The document: the scenario's text with its undo history, its parsed keys and the user's data files.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Display;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

use dryload_protocol::analysis::Redaction;
use dryload_protocol::descriptors::LoaderInfo;
use dryload_protocol::job::JobManifest;
use dryload_scenario::{Edit, KeyPath};
use serde_json::Value;

use super::loader_change::LoaderChange;
use super::{Draft, Environment, History, Operation};
use crate::descriptors::find_step_loader;

#[derive(Debug, Clone, Default)]
pub struct Document {
    pub history: History,
    /// The keys of the last draft that was valid TOML. The forms show these.
    pub keys: Rc<Value>,
    /// Set if `keys` are those of a job that was opened from its own files.
    pub job: Option<Rc<JobManifest>>,
    pub files: Vec<DataFile>,
    /// The files of the jobs that are not open, by job id, for Back and Undo. Scenarios that are no job share the empty id.
    inactive_files: BTreeMap<String, Vec<DataFile>>,
    /// The draft for which the job's files were last searched for one that a run requests.
    pub(super) relinked_text: Option<Rc<str>>,
    /// Incremented when the scenario or its files change, or the worker restarts: analyses must then be requested again.
    pub revision: u32,
    /// Counts the scenarios opened and the files imported, each of which may get a history entry.
    pub open_count: u32,
    /// The tables of the last `setup` that was valid, while it is being edited.
    pub setup_table_names: Vec<String>,
    /// Counts the worker's syntax checks. After each, stored text must be redacted again.
    pub syntax_check_count: u32,
    /// See [`super::operation`].
    pub(super) operations: VecDeque<Operation>,
    pub(super) completed_operation_count: u32,
    pub(super) loader_change: Option<LoaderChange>,
}

#[derive(Debug, Clone)]
pub struct DataFile {
    /// The name that the scenario uses for it.
    pub name: String,
    /// Lets the worker distinguish a new file from one that it has already read.
    pub serial: u32,
    pub handle: web_sys::File,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum EditOrigin {
    /// A value chosen with a control or a button.
    Control,
    /// The user's own text or file, which makes the draft private.
    UserText,
}

/// The notice for an edit that cannot be applied because the scenario's text is invalid.
pub(super) fn format_edit_error(error: impl Display) -> String {
    format!("Mend the scenario file first. {error}")
}

impl Document {
    pub fn is_job(&self) -> bool {
        self.job.is_some()
    }

    pub fn get_job_id(&self) -> &str {
        self.job.as_ref().map_or("", |job| &job.id)
    }

    /// The files that the scenario names and that have not been supplied, as after a reload.
    pub fn list_unsupplied_files(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::from_iter(dryload_scenario::list_requested_files(&self.keys));
        self.files.iter().for_each(|file| _ = names.remove(file.name.as_str()));
        names
    }

    /// `Null` if the key is not set.
    pub fn get_value(&self, path: &KeyPath) -> &Value {
        path.find_in(&self.keys).unwrap_or(&Value::Null)
    }

    pub fn get_list(&self, path: &KeyPath) -> &[Value] {
        self.get_value(path).as_array().map_or(&[], Vec::as_slice)
    }

    pub fn get_loader(&self, step_index: usize) -> Option<&'static LoaderInfo> {
        find_step_loader(&self.keys["step"][step_index])
    }

    pub fn get_last_step_index(&self) -> usize {
        self.keys["step"].as_array().map_or(0, |steps| steps.len().saturating_sub(1))
    }

    pub fn iter_sources(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.keys["source"].as_object().into_iter().flatten()
    }

    /// The registered files that the scenario names.
    pub fn list_used_files(&self) -> Vec<DataFile> {
        let is_used =
            |file: &&DataFile| dryload_scenario::list_requested_files(&self.keys).any(|name| name == file.name);
        self.files.iter().filter(is_used).cloned().collect()
    }

    /// The sources that a link must omit. The inline records of a public draft have already been shared.
    pub fn get_private_sources(&self) -> Redaction {
        if self.history.draft.private.is_some() { Redaction::FilesAndText } else { Redaction::Files }
    }

    /// Adds a data file, replacing any other called `name`.
    pub(super) fn register_file(&mut self, name: String, handle: web_sys::File) {
        static NEXT_SERIAL: AtomicU32 = AtomicU32::new(0);
        self.files.retain(|file| file.name != name);
        self.files.push(DataFile { name, serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed), handle });
    }

    /// The draft's text after `edits`, with the references to a renamed project updated. The error is a message.
    pub(super) fn apply_edits(&self, edits: &[Edit]) -> Result<String, String> {
        let apply = |text: &str, edits: &[Edit]| dryload_scenario::apply_edits(text, edits).map_err(format_edit_error);
        let mut text = apply(&self.history.draft.text, edits)?;
        if let [edit] = edits {
            let updates =
                dryload_scenario::update_simulation(&self.keys, edit, &text).map_err(|error| error.message)?;
            if !updates.is_empty() {
                text = apply(&text, &updates)?;
            }
        }
        Ok(text)
    }

    /// Makes `text` the draft. Consecutive changes with the same `coalesce_key` are undone together.
    pub(super) fn set_text(
        &mut self,
        text: String,
        origin: EditOrigin,
        coalesce_key: Option<KeyPath>,
        environment: Environment,
    ) {
        // Even a button can copy a dropped file's header or record into the scenario.
        let has_user_data = origin == EditOrigin::UserText || !self.list_used_files().is_empty();
        let private =
            self.history.draft.private.clone().or_else(|| has_user_data.then(environment.generate_draft_name));
        self.history.push_draft(Draft { text: text.into(), private }, coalesce_key, environment);
    }

    /// Must follow each change of the draft. `keys` stays as it was if the draft is not valid TOML.
    pub(super) fn parse_draft(&mut self) {
        if let Ok(keys) = dryload_scenario::parse_document(&self.history.draft.text) {
            let previous_id = self.get_job_id().to_owned();
            self.job = JobManifest::from_keys(&keys).map(Rc::new);
            self.keys = keys.into();
            let id = self.job.as_ref().map_or("", |job| &job.id);
            if id != previous_id {
                let files = self.inactive_files.remove(id).unwrap_or_default();
                self.inactive_files.insert(previous_id, std::mem::replace(&mut self.files, files));
            }
        }
        self.revision += 1;
    }

    pub(super) fn mark_opened(&mut self) {
        self.open_count += 1;
        self.setup_table_names.clear();
        self.operations.retain(Operation::has_files);
    }
}
