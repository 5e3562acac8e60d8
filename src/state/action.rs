//! The actions that components dispatch, and the reducer that applies them.

use dryload_protocol::view::{Location, Summary};
use dryload_scenario::{Edit, KeyPath, ScenarioError};

use super::{EditOrigin, Mode, OpenRequest, Operation, OperationId, OperationResult, Popup, State, Tab};

pub enum Action {
    /// A choice made with a control or a button.
    Edit(Vec<Edit>),
    /// The user's own text, or their file.
    EnterText(Vec<Edit>),
    /// Queues a change that the worker has to compute.
    StartOperation(Operation),
    CompleteOperation(OperationId, OperationResult),
    /// Keys with their SQL or scripts, and for each whether it parses.
    StoreSyntaxResults(Vec<(String, String)>, Vec<bool>),
    SetQuery(String),
    /// Sets one of the options of "What if…", or with an empty value clears it.
    SetAnalysisOption(&'static str, String),
    SetPinned(bool),
    ShowPopup(Option<Popup>),
    SetMode(Mode),
    DismissWelcome,
    DismissConflictNotice,
    SubmitGuess(Option<u32>),
    MarkSolved,
    ApplyLessonChange,
    GoToLesson(usize),
    ResetLesson,
    LeaveCourse,
    ReplaceText(String),
    AddStep(Vec<Edit>),

    /// The document revision that the conversion was computed from. It is discarded if the draft has changed since.
    Convert(u32, dryload_scenario::Conversion),
    Open(OpenRequest),
    Undo,
    Redo,
    /// Makes the draft public, after all of it was copied into a link.
    MarkShared,
    /// The worker's response for a run id.
    CompleteRun(u32, Result<Box<Summary>, Box<ScenarioError>>),
    ReportCrash,
    StopRun,
    RunAgain,
    SetNotice(Option<String>),
    SelectRecord(Option<u32>),
    ShowTab(Tab),
    ShowStep(usize),
    ShowPart(Option<KeyPath>),
    AddPart(Edit),
    ShowTable(String),
    /// Opens the Script tab at a file of the job.
    ShowScript(Location),
    Seek(Option<u32>),
    /// Moves the cursor by this many events.
    MoveCursor(i32),
}

impl State {
    pub fn apply(&mut self, action: Action) {
        self.action_count += 1;
        match action {
            // The document.
            Action::Open(request) => self.open(request),
            Action::Edit(edits) => self.edit_draft(&edits, EditOrigin::Control),
            Action::EnterText(edits) => self.edit_draft(&edits, EditOrigin::UserText),
            Action::ReplaceText(text) => self.replace_text(text, EditOrigin::UserText, Some(KeyPath::default())),
            Action::AddStep(edits) => {
                self.edit_draft(&edits, EditOrigin::Control);
                self.view.step_index = self.document.get_last_step_index();
                self.view.is_step_selected = false;
            }
            Action::AddPart(edit) => {
                self.view.select_part(Some(edit.path.clone()));
                self.edit_draft(&[edit], EditOrigin::Control);
            }
            Action::StartOperation(Operation::ReadFiles { handles, purpose })
                if self.awaits_file(&handles, &purpose) =>
            {
                self.supply_awaited_file(handles)
            }
            Action::StartOperation(operation) => self.enqueue_operation(operation),
            Action::CompleteOperation(id, result) => self.complete_operation(id, result),
            Action::StoreSyntaxResults(code, results) => self.store_syntax_results(&code, &results),
            Action::Convert(revision, conversion) if revision == self.document.revision => self.convert(conversion),
            Action::Convert(..) => {
                self.view.notice = Some("The scenario changed meanwhile, so nothing was converted. Try again.".into())
            }
            Action::Undo => {
                self.document.history.undo();
                self.handle_draft_change();
            }
            Action::Redo => {
                self.document.history.redo();
                self.handle_draft_change();
            }
            Action::MarkShared => self.document.history.draft.private = None,

            // The run.
            Action::CompleteRun(run_id, result) => {
                self.run.complete(run_id, result);
                self.relink_missing_file();
            }
            Action::ReportCrash => self.handle_crash(),
            Action::StopRun => {
                self.run.stop();
                self.document.revision += 1;
            }
            Action::RunAgain => self.handle_draft_change(),

            // The view.
            Action::SetMode(mode) => self.set_mode(mode),
            Action::ShowPopup(popup) => self.view.popup = popup,
            Action::ShowTab(tab) => self.view.tab = tab,
            Action::ShowStep(step_index) => self.view.select_step(step_index),
            Action::ShowPart(part) => self.view.select_part(part),
            Action::ShowTable(table_name) => self.view.show_table(table_name),
            Action::ShowScript(location) => self.view.show_script(location),
            Action::SelectRecord(record_index) => self.view.select_record(record_index),
            Action::SetQuery(sql) => self.view.query = Some(sql),
            Action::SetAnalysisOption(key, value) => self.view.set_analysis_option(key, value),
            Action::SetPinned(is_pinned) => self.view.set_pin(is_pinned.then(|| self.document.history.draft.clone())),
            Action::SetNotice(text) => self.view.notice = text,
            Action::DismissWelcome => self.view.is_first_visit = false,
            Action::DismissConflictNotice => self.view.conflict_notice = None,
            Action::Seek(cursor) => self.set_cursor(cursor),
            Action::MoveCursor(offset) => {
                if !self.advance_presentation(offset > 0) {
                    let cursor = self.view.cursor.unwrap_or(self.run.get_event_count());
                    self.set_cursor(Some(cursor.saturating_add_signed(offset)));
                }
            }

            // The lesson.
            Action::SubmitGuess(guess) => self.reveal_result(guess),
            Action::MarkSolved => self.update_progress(|progress| progress.solved = true),
            Action::ApplyLessonChange => drop(self.apply_lesson_change()),
            Action::GoToLesson(lesson_index) => self.go_to_lesson(lesson_index),
            Action::ResetLesson => self.reset_lesson(),
            Action::LeaveCourse => self.course_session = None,
        }
    }
}
