//! The page's state, and the reducer that changes it.
//!
//! [`State`] has three parts, each with its own transitions: the [`Document`] that the user edits, the [`Run`] that the
//! worker computes from it, and the [`View`] of both. This file has the transitions that involve several parts.
//!
//! ```text
//! component --Action--> State::apply --requested_run_id--> worker --Action::CompleteRun--> State::apply
//! ```
//!
//! Every change of the draft ends in `handle_draft_change`, which parses it, resets the cursor and requests a run.
//! The reducer gets the time and random names from an [`Environment`], so it also runs in native tests.
//! `browser::navigation` implements Yew's `Reducible` with it, and records each new state in the browser's history.

mod action;
mod conversion;
mod course_session;
mod document;
mod draft;
mod hooks;
mod import;
mod job;
mod lesson;
mod loader_change;
mod open_request;
mod operation;
mod progress;
mod run;
mod step_names;
#[cfg(test)]
mod tests;
pub mod url_state;
mod view;

use std::rc::Rc;

use dryload_scenario::course::Course;
use dryload_scenario::{Edit, KeyPath, examples, path};

pub use action::Action;
pub use course_session::CourseSession;
use document::{Document, EditOrigin};
pub use draft::Draft;
use draft::History;
pub use hooks::{StateHandle, make_dispatcher, make_edit_dispatcher, use_page_state};
pub use open_request::OpenRequest;
pub use operation::{Operation, OperationId, OperationResult};
pub use progress::Progress;
use run::Run;
use view::View;

use crate::grammar::{self, GRAMMAR};
pub use view::{HandoutKind, HelpTopic, Mode, Popup, Tab};

/// The reducer's nondeterministic inputs.
#[derive(Debug, Clone, Copy)]
pub struct Environment {
    pub get_time_ms: fn() -> f64,
    pub generate_draft_name: fn() -> Rc<str>,
}

#[derive(Debug, Clone)]
pub struct State {
    pub document: Document,
    pub run: Run,
    pub view: View,
    pub course_session: Option<CourseSession>,
    environment: Environment,
    action_count: u64,
}

/// Yew compares states only to decide whether to render, so counting actions replaces a deep comparison.
impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.action_count == other.action_count
    }
}

impl State {
    /// Opens `request`, or the first example if there is none. An error becomes the notice.
    pub fn new(request: Result<Option<OpenRequest>, String>, environment: Environment) -> Self {
        let notice = request.as_ref().err().cloned();
        let is_first_visit = matches!(request, Ok(None));
        let request = request.ok().flatten().unwrap_or_else(|| OpenRequest::public(examples::ALL[0].build_scenario()));
        let mut state = Self {
            document: Document::default(),
            run: Run::default(),
            view: View::default(),
            course_session: None,
            environment,
            action_count: 0,
        };
        state.document.history = History::new(request.draft.clone(), environment);
        state.open(request);
        state.view.notice = notice.or(state.view.notice.take());
        state.view.is_first_visit = is_first_visit;
        state
    }

    /// The open step's index, unless a link opens on it by default.
    pub fn get_linked_step(&self) -> Option<usize> {
        let last_index = self.document.get_last_step_index();
        let step_index = self.view.step_index;
        (step_index < last_index || self.view.is_step_selected && last_index > 0).then_some(step_index)
    }

    /// The index of the step under the cursor, or else of the one whose settings are open.
    pub fn get_displayed_step(&self) -> Option<usize> {
        let summary = self.run.summary.as_ref()?;
        let cursor_step = summary.steps.iter().rposition(|step| step.first_event < summary.cursor.max(1))?;
        Some(if summary.cursor < summary.event_count { cursor_step } else { cursor_step.min(self.view.step_index) })
    }

    fn open(&mut self, mut request: OpenRequest) {
        let draft = std::mem::take(&mut request.draft).redact_known_credentials(self.environment);
        let course = if request.course_session.is_some() { Ok(None) } else { Course::parse(GRAMMAR, &draft.text) };
        let start_session =
            |course: Course| CourseSession::new(course.into(), Some(draft.clone()), request.lesson_index);
        self.course_session = request.course_session.take().or(course.clone().ok().flatten().map(start_session));
        self.view.mode = request.mode.unwrap_or(self.view.mode);
        let is_presenting = self.is_presenting();
        match &mut self.course_session {
            // Undo must not leave a lesson, or its locks would apply to another scenario.
            Some(session) => {
                if is_presenting {
                    session.progress = Progress::default();
                }
                self.document.history = History::new(session.restore_draft(self.environment), self.environment);
                self.run.summary = None;
            }
            None => self.document.history.push_draft(draft, None, self.environment),
        }
        self.handle_draft_change();
        self.document.mark_opened();
        self.run.mark_opened();
        let has_lesson_keys = ["course", "lesson", "challenge"].iter().any(|key| !self.document.keys[key].is_null());
        let course_error = course.err().filter(|_| has_lesson_keys);
        self.view.notice = course_error.map(|error| format!("This cannot be taken as a lesson. {error}"));
        self.view.restore(request, self.document.get_last_step_index());
    }

    fn edit_draft(&mut self, edits: &[Edit], origin: EditOrigin) {
        let coalesce_key = match edits {
            [Edit { path, value }] if value.is_number() || origin == EditOrigin::UserText => Some(path.clone()),
            _ => None,
        };
        let revision = self.document.revision;
        let keys = self.document.keys.clone();
        match self.document.apply_edits(edits) {
            Ok(text) => self.replace_text(text, origin, coalesce_key),
            Err(message) => self.view.notice = Some(message),
        }
        if self.document.revision != revision && edits.first().is_some_and(|edit| edit.path == path!["setup"]) {
            self.enqueue_setup_update((edits.len() == 1).then(|| keys["setup"].as_str().unwrap_or_default().into()));
        }
    }

    /// Makes `text` the draft, unless the open lesson forbids it.
    fn replace_text(&mut self, text: String, origin: EditOrigin, coalesce_key: Option<KeyPath>) {
        if let Some(message) = self.get_lock_message(&text) {
            self.view.notice = Some(message.into());
            return;
        }
        self.document.set_text(text, origin, coalesce_key, self.environment);
        self.handle_draft_change();
    }

    fn handle_draft_change(&mut self) {
        let was_job = self.document.job.as_ref().map(|job| job.id.clone());
        self.document.parse_draft();
        if was_job.as_ref() != self.document.job.as_ref().map(|job| &job.id) {
            // The result of another scenario would be mistaken for that of the job, or the reverse.
            self.run.discard_result();
        }
        self.view.reset_after_edit(self.document.get_last_step_index());
        self.save_lesson_work();
        self.run.invalidate();
    }

    /// The results change what redaction removes, and may show that a public draft has to become private.
    fn store_syntax_results(&mut self, code: &[(String, String)], results: &[bool]) {
        let stored_progress = self.course_session.as_ref().map(|session| session.progress.redact_work());
        grammar::store_syntax_results(code, results);
        self.document.syntax_check_count += 1;
        let mut course_file = None;
        let is_presenting = self.is_presenting();
        if let Some((session, stored_progress)) = self.course_session.as_mut().zip(stored_progress) {
            if !is_presenting {
                session.progress.save_redacted_changes(&stored_progress, session.get_lesson());
            }
            course_file = session.file.as_mut();
        }
        for draft in [Some(&mut self.document.history.draft), self.view.pin.as_mut(), course_file].into_iter().flatten()
        {
            *draft = std::mem::take(draft).make_private_if_unparsed(self.environment);
        }
    }

    fn set_cursor(&mut self, cursor: Option<u32>) {
        self.view.cursor = cursor.filter(|cursor| *cursor < self.run.get_event_count());
        self.run.request();
    }

    fn handle_crash(&mut self) {
        let is_retried = self.run.retry_after_crash(&self.document.history.draft.text);
        self.view.notice = is_retried
            .then(|| "The engine stopped unexpectedly and has been restarted. Your scenario is intact.".into());
        if !is_retried {
            // An operation may be what crashes the worker.
            self.document.operations.clear();
        }
        // The requests that the old worker had pending must be sent again.
        self.document.revision += 1;
    }
}
