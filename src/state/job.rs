//! The transitions of a job: opening it, and building its scenario again after a change to its files or options.

use dryload_protocol::job::{JobChange, JobFile};
use dryload_scenario::text::{format_count, get_file_name};
use dryload_scenario::{is_same_name, path};
use web_sys::File;

use super::{EditOrigin, OpenRequest, Operation, State, Tab};

impl State {
    /// Queues `change`, which supplies `files`, ahead of any later operation.
    pub(super) fn enqueue_job_files(
        &mut self,
        mut change: JobChange,
        files: Vec<(String, File)>,
        mut notes: Vec<String>,
    ) {
        match (&mut change, &self.document.job) {
            (JobChange::Open { id, .. }, _) => *id = (self.environment.generate_draft_name)().to_string(),
            (JobChange::AddFiles { paths, role: None }, Some(job)) if self.run.error.is_none() && job.is_complete() => {
                let new_paths = Vec::from_iter(paths.iter().filter(|path| job.find_file(path).is_none()));
                let subject = match new_paths[..] {
                    [] => None,
                    [path] => Some(format!("`{path}`")),
                    _ => Some(format_count(new_paths.len() as u64, "file")),
                };
                notes
                    .extend(subject.map(|subject| format!("Added {subject} to this job. To start another, use Open.")));
            }
            _ => {}
        }
        self.document.operations.push_front(Operation::ChangeJob { change, files, notes });
    }

    /// The files that the worker may read for `change`, which supplies `added_files`.
    pub fn list_job_files(&self, change: &JobChange, added_files: &[(String, File)]) -> Vec<(String, File)> {
        let is_kept = |path: &String| {
            !matches!(change, JobChange::Open { .. }) && added_files.iter().all(|(added, _)| added != path)
        };
        let held_files = self.document.files.iter().filter(|file| is_kept(&file.name));
        held_files.map(|file| (file.name.clone(), file.handle.clone())).chain(added_files.iter().cloned()).collect()
    }

    pub(super) fn apply_job_change(
        &mut self,
        change: &JobChange,
        result: Result<(String, Vec<String>), String>,
        files: Vec<(String, File)>,
        notes: Vec<String>,
    ) {
        let (text, job_notes) =
            result.map_or_else(|message| (None, vec![message]), |(text, notes)| (Some(text), notes));
        match (text, change) {
            (Some(text), JobChange::Open { .. }) => {
                let request = OpenRequest::private(text, (self.environment.generate_draft_name)());
                self.open(OpenRequest { tab: Tab::Script, ..request });
            }
            (None, JobChange::Open { .. }) => return self.view.append_notices(job_notes),
            // Relinking completes the user's last edit, and so shares its undo step.
            (Some(text), JobChange::Relink) => {
                self.document.history.draft.text = text.into();
                self.handle_draft_change();
                self.document.relinked_text = Some(self.document.history.draft.text.clone());
            }
            (Some(text), _) => self.replace_text(text, EditOrigin::UserText, None),
            (None, _) => self.handle_draft_change(),
        }
        if !self.view.is_step_selected {
            self.view.step_index = self.document.get_last_step_index();
        }
        if !files.is_empty() {
            self.view.selected_record = None;
            self.run.mark_files_supplied();
        }
        for (path, handle) in files {
            self.document.register_file(path, handle);
        }
        self.view.append_notices([job_notes, notes].concat());
    }

    /// Builds the job again if an edit may have made a script name a file that the job has, or stop naming a missing one.
    pub(super) fn relink_missing_file(&mut self) {
        let Some(job) = self.document.job.as_ref().filter(|job| !job.inputs.is_empty()) else { return };
        let text = &self.document.history.draft.text;
        let files = &self.document.files;
        let missing_file = self.run.error.as_ref().and_then(|error| error.missing_file.as_ref());
        let is_held =
            missing_file.is_some_and(|name| files.iter().any(|file| is_same_name(get_file_name(&file.name), name)));
        let steps = self.document.get_list(&path!["step"]);
        let is_available = |script: &JobFile| {
            files.iter().any(|file| file.name == script.path)
                || steps.iter().any(|step| step["origin"]["file"] == script.path && step["origin"]["line"] == 1)
        };
        let may_be_stale = !job.missing_files.is_empty()
            && self.document.history.can_undo()
            && job.inputs.iter().filter(|file| file.is_used && !file.has_records).all(is_available);
        if (is_held || may_be_stale) && !self.run.is_busy() && self.document.relinked_text.as_ref() != Some(text) {
            self.document.relinked_text = Some(text.clone());
            self.enqueue_operation(Operation::from(JobChange::Relink));
        }
    }
}

impl From<JobChange> for Operation {
    fn from(change: JobChange) -> Self {
        Self::ChangeJob { change, files: Vec::new(), notes: Vec::new() }
    }
}
