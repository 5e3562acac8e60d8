//! The changes to the document that need the engine, and so wait for the worker.
//!
//! They form a queue. The first is sent with the current draft, and is sent again whenever the draft changes or the worker
//! restarts. A result is applied only if it has the current [`OperationId`], so it never meets a draft other than the
//! one it was computed from. An operation leaves the queue only with its result, so none is lost. No run is requested
//! from the worker until the queue is empty, because the draft may be inconsistent until then.

use dryload_protocol::import::{DroppedFile, FileDrop, Import, Purpose};
use dryload_protocol::job::JobChange;
use dryload_scenario::{Conversion, Edit, KeyPath, ScenarioError, apply_edits};
use serde_json::Value;
use web_sys::File;

use super::{EditOrigin, State};

#[derive(Debug, Clone)]
pub enum Operation {
    ChangeLoader {
        step_index: usize,
        loader: String,
    },
    ConvertSourceToGenerated {
        source: String,
        table: String,
    },
    SwitchDestination {
        path: KeyPath,
        previous: Value,
        table_names: Vec<String>,
    },
    ProposeTable {
        source: String,
    },
    /// Updates the keys that name a table, after an edit of `setup`. It shares that edit's undo step.
    RetargetLoads {
        previous_setup: Option<String>,
    },
    /// The first half of a drop. Its result opens any scenario file, and puts `ImportFiles` in its place.
    ReadFiles {
        handles: Vec<File>,
        purpose: Purpose,
    },
    /// `notes` say how the files were read. `handles` has one entry for each of `files`.
    ImportFiles {
        files: Vec<DroppedFile>,
        handles: Vec<File>,
        purpose: Purpose,
        notes: Vec<String>,
    },
    /// `files` are those that `change` supplies, each with its path.
    ChangeJob {
        change: JobChange,
        files: Vec<(String, File)>,
        notes: Vec<String>,
    },
}

pub enum OperationResult {
    Conversion(Conversion),
    /// The error is a message.
    Proposal(Result<Vec<Edit>, String>),
    /// The edits, and the tables of the last valid `setup` before them.
    SetupUpdate(Vec<Edit>, Vec<String>),
    /// With one handle for each of its `paths`.
    FileDrop(FileDrop, Vec<File>),
    /// The scenario of a job, with notes. The error is a message.
    Job(Result<(String, Vec<String>), String>),
    Import(Result<Import, Box<ScenarioError>>),
}

/// Identifies the first operation of the queue together with the draft that it applies to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OperationId {
    revision: u32,
    completed_count: u32,
}

impl Operation {
    /// Dropped files stay queued when another scenario is opened. Every other operation is about the old one.
    pub fn has_files(&self) -> bool {
        matches!(
            self,
            Self::ReadFiles { .. } | Self::ImportFiles { .. } | Self::ChangeJob { change: JobChange::Open { .. }, .. }
        )
    }
}

impl State {
    pub fn get_next_operation(&self) -> Option<(OperationId, &Operation)> {
        let id =
            OperationId { revision: self.document.revision, completed_count: self.document.completed_operation_count };
        Some((id, self.document.operations.front()?))
    }

    pub(super) fn enqueue_operation(&mut self, operation: Operation) {
        self.document.operations.push_back(operation);
        self.run.request();
    }

    /// `previous_setup` is `None` unless the edit may have renamed a table.
    pub(super) fn enqueue_setup_update(&mut self, previous_setup: Option<String>) {
        // An update that is still queued covers this edit too, and has the older `setup` to compare with.
        if !matches!(self.document.operations.front(), Some(Operation::RetargetLoads { .. })) {
            self.document.operations.push_front(Operation::RetargetLoads { previous_setup });
        }
    }

    pub(super) fn complete_operation(&mut self, id: OperationId, result: OperationResult) {
        if self.get_next_operation().is_none_or(|(next_id, _)| next_id != id) {
            return;
        }
        let Some(operation) = self.document.operations.pop_front() else { return };
        self.document.completed_operation_count += 1;
        match (result, operation) {
            (OperationResult::Conversion(conversion), Operation::ChangeLoader { step_index, loader }) => {
                self.change_loader(step_index, &loader, conversion)
            }
            (OperationResult::Conversion(conversion), _) => self.convert(conversion),
            (OperationResult::Proposal(Ok(edits)), _) => self.edit_draft(&edits, EditOrigin::UserText),
            (OperationResult::Proposal(Err(message)), _) => self.view.notice = Some(message),
            (OperationResult::SetupUpdate(edits, table_names), _) => {
                self.document.setup_table_names = table_names;
                self.amend_draft(&edits);
            }
            (OperationResult::FileDrop(files, handles), Operation::ReadFiles { purpose, .. }) => {
                self.open_dropped_files(files, &handles, purpose)
            }
            (OperationResult::Import(import), Operation::ImportFiles { handles, notes, .. }) => {
                self.import_files(import, handles, notes)
            }
            (OperationResult::Job(result), Operation::ChangeJob { change, files, notes }) => {
                self.apply_job_change(&change, result, files, notes)
            }
            _ => unreachable!("a result with the current id is of the first operation"),
        }
    }

    /// Adds `edits` to the last undo step.
    fn amend_draft(&mut self, edits: &[Edit]) {
        if !edits.is_empty()
            && let Ok(text) = apply_edits(&self.document.history.draft.text, edits)
            && self.get_lock_message(&text).is_none()
        {
            let notice = self.view.notice.take();
            self.document.history.draft.text = text.into();
            self.handle_draft_change();
            self.view.notice = notice;
        }
    }
}
