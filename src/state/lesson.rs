//! The transitions of a lesson: its locks, its progress, and the slides of a presentation.
//!
//! While presenting, each lesson starts without progress, and the stored progress is neither read nor written.

use dryload_scenario::course::Task;
use dryload_scenario::{Edit, KeyPath, parse_document};

use super::{CourseSession, Draft, Mode, OpenRequest, Progress, State};

impl State {
    pub fn is_result_hidden(&self) -> bool {
        self.course_session.as_ref().is_some_and(CourseSession::is_result_hidden)
    }

    pub fn is_presenting(&self) -> bool {
        self.view.mode == Mode::Present
    }

    pub fn allows_edits(&self, edits: &[Edit]) -> bool {
        self.course_session.is_none()
            || self.document.apply_edits(edits).is_ok_and(|text| self.get_lock_message(&text).is_none())
    }

    pub fn is_locked(&self, key: &KeyPath) -> bool {
        self.course_session
            .as_ref()
            .is_some_and(|session| session.is_result_hidden() || session.get_lesson().is_locked(key))
    }

    /// The reason why the lesson forbids changing the scenario to `text`, if it does.
    pub(super) fn get_lock_message(&self, text: &str) -> Option<&'static str> {
        match &self.course_session {
            Some(session) if session.is_result_hidden() => Some("Make your guess first."),
            Some(session) if parse_document(text).is_ok() && !session.get_lesson().allows_scenario(text) => {
                Some("That is locked in this challenge.")
            }
            _ => None,
        }
    }

    pub(super) fn update_progress(&mut self, change: impl FnOnce(&mut Progress)) {
        let is_presenting = self.is_presenting();
        let Some(session) = &mut self.course_session else { return };
        let previous = session.progress.clone();
        change(&mut session.progress);
        if !is_presenting && session.progress.save_changes(&previous, session.get_lesson()) {
            let message = "Another tab has also changed this lesson. Its version is now under Examples → My drafts.";
            self.view.conflict_notice = Some(message);
        }
    }

    pub(super) fn reveal_result(&mut self, guess: Option<u32>) {
        self.update_progress(|progress| {
            progress.guess = guess;
            progress.revealed = true;
        });
        if let Some(Task::Predict(task)) = self.course_session.as_ref().map(|session| &session.get_lesson().task) {
            self.view.selected_record = task.record.map(|number| number - 1);
        }
    }

    pub(super) fn save_lesson_work(&mut self) {
        let Draft { text, private } = self.document.history.draft.clone();
        let is_changed = self.course_session.as_ref().is_some_and(|session| *text != session.get_lesson().initial_text);
        self.update_progress(|progress| {
            progress.work = is_changed.then(|| text.to_string());
            progress.private = is_changed && private.is_some();
        });
    }

    pub(super) fn go_to_lesson(&mut self, index: usize) {
        if let Some(session) = self.course_session.as_ref().filter(|session| index < session.course.lessons.len()) {
            self.open(OpenRequest::from_course_session(session.with_lesson(index)));
        }
    }

    pub(super) fn reset_lesson(&mut self) {
        self.update_progress(|progress| *progress = Progress::default());
        if let Some(session) = self.course_session.take() {
            self.open(OpenRequest::from_course_session(session));
        }
    }

    /// Makes a prediction's one change, or applies a challenge's solution. Returns false if the draft needs no change.
    pub(super) fn apply_lesson_change(&mut self) -> bool {
        let changed = self
            .course_session
            .as_ref()
            .and_then(|session| session.get_lesson().build_changed_text())
            .filter(|text| *text != *self.document.history.draft.text);
        let Some(text) = changed else { return false };
        let draft = Draft { text: text.into(), private: self.document.history.draft.private.clone() };
        self.document.history.push_draft(draft, None, self.environment);
        self.handle_draft_change();
        true
    }

    /// After presenting, the lesson returns to its stored progress. If there is none, it stays as it was presented.
    pub(super) fn set_mode(&mut self, mode: Mode) {
        let was_presenting = self.is_presenting();
        self.view.set_mode(mode);
        let Some(session) = self.course_session.as_ref().filter(|_| was_presenting != self.is_presenting()) else {
            return;
        };
        let stored_progress = Progress::load(session.get_lesson());
        if was_presenting && stored_progress == Progress::default() {
            session.progress.save_changes(&stored_progress, session.get_lesson());
        } else {
            self.go_to_lesson(session.lesson_index);
        }
    }

    /// Goes to the next or previous slide. Returns false if no lesson is being presented.
    pub(super) fn advance_presentation(&mut self, is_forward: bool) -> bool {
        let Some(session) = self.course_session.as_ref().filter(|_| self.is_presenting()) else {
            return false;
        };
        let index = session.lesson_index;
        let is_unstarted = session.progress == Progress::default();
        match is_forward {
            true if session.is_result_hidden() => self.reveal_result(None),
            true if self.apply_lesson_change() => {}
            true => self.go_to_lesson(index + 1),
            false if is_unstarted => self.go_to_lesson(index.saturating_sub(1)),
            false => self.reset_lesson(),
        }
        true
    }
}
