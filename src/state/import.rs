//! Adds the user's files to the scenario. The files of one drop are one step to undo.

use dryload_protocol::import::{FileDrop, Import, ImportContext, Purpose};
use dryload_scenario::{ScenarioError, find_requested_name};
use web_sys::File;

use super::document::format_edit_error;
use super::{EditOrigin, OpenRequest, Operation, State};

impl State {
    pub fn build_import_context(&self, purpose: Purpose) -> ImportContext {
        ImportContext {
            step_index: self.view.step_index,
            held_files: self.document.files.iter().map(|file| file.name.clone()).collect(),
            missing_file: self.run.error.as_ref().and_then(|error| error.missing_file.clone()),
            has_error: self.run.error.is_some(),
            purpose,
        }
    }

    /// Whether `handles` is just the data file that the run has asked for, and so needs no classification by the worker.
    pub(super) fn awaits_file(&self, handles: &[File], purpose: &Purpose) -> bool {
        let [handle] = handles else { return false };
        let name = handle.name();
        matches!(purpose, Purpose::Any | Purpose::Source(_))
            && self.document.job.is_none()
            && self.document.operations.is_empty()
            && !self.run.is_result_stale()
            && self.run.error.as_ref().is_some_and(|error| error.missing_file.as_ref() == Some(&name))
            && !name.ends_with(".zip")
    }

    pub(super) fn supply_awaited_file(&mut self, handles: Vec<File>) {
        let supplied_files = vec![(0, handles[0].name())];
        let import = Import { supplied_files, step_index: self.view.step_index, ..Import::default() };
        self.run.invalidate();
        self.import_files(Ok(import), handles, Vec::new());
    }

    /// Opens each scenario file, and queues the import of the other files ahead of any later operation.
    pub(super) fn open_dropped_files(&mut self, file_drop: FileDrop, handles: &[File], purpose: Purpose) {
        let FileDrop { paths, job_change, scenarios, files, notes } = file_drop;
        if let Some(change) = job_change {
            return self.enqueue_job_files(change, paths.into_iter().zip(handles.iter().cloned()).collect(), notes);
        }
        for text in scenarios {
            self.open(OpenRequest::private(text, (self.environment.generate_draft_name)()));
        }
        if files.is_empty() {
            return self.view.append_notices(notes);
        }
        let (handles, files) = files.into_iter().map(|(index, file)| (handles[index].clone(), file)).unzip();
        self.document.operations.push_front(Operation::ImportFiles { files, handles, purpose, notes });
    }

    pub(super) fn import_files(
        &mut self,
        import: Result<Import, Box<ScenarioError>>,
        handles: Vec<File>,
        notes: Vec<String>,
    ) {
        self.document.open_count += 1;
        // The user's own files are no part of a lesson.
        self.course_session = None;
        self.view.is_first_visit = false;
        self.view.selected_record = None;
        match import {
            Ok(import) => {
                for (index, name) in import.supplied_files {
                    self.document.register_file(name, handles[index].clone());
                }
                self.edit_draft(&import.conversion.edits, EditOrigin::UserText);
                self.run.mark_files_supplied();
                self.view.step_index = import.step_index;
                self.view.append_notices(import.conversion.notes);
            }
            Err(error) => {
                // A file that the scenario already names needs no edit, and is used once the text is valid again.
                for handle in handles {
                    if let Some(name) = find_requested_name(&self.document.keys, &handle.name()) {
                        self.document.register_file(name.to_owned(), handle);
                    }
                }
                self.view.notice = Some(format_edit_error(error));
            }
        }
        self.view.append_notices(notes);
    }
}
