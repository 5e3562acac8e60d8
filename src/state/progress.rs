//! A learner's progress in each lesson, stored in this browser.

use dryload_scenario::course::Lesson;
use dryload_scenario::redact_for_storage;
use serde::{Deserialize, Serialize};

use crate::grammar::{GRAMMAR, assume_valid};
use crate::storage::draft_storage::{self, generate_draft_name};
use crate::storage::{self, StorageArea, keys};

/// Later releases must read this, so a field may be added but never changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub guess: Option<u32>,
    pub revealed: bool,
    pub solved: bool,
    /// The scenario, if the learner has changed it.
    pub work: Option<String>,
    /// Whether `work` contains text that the learner typed.
    pub private: bool,
}

fn build_key(lesson: &Lesson) -> String {
    format!("{}{}", keys::LESSON_PREFIX, lesson.id)
}

fn parse_progress(json: Option<String>) -> Option<Progress> {
    serde_json::from_str(&json?).ok()
}

impl Progress {
    /// The progress that all tabs share, with this tab's own `work` if it has any.
    pub fn load(lesson: &Lesson) -> Self {
        let key = build_key(lesson);
        let shared = parse_progress(storage::load(&key)).unwrap_or_default();
        let progress = match parse_progress(StorageArea::Session.get(&key)) {
            Some(Self { work, private, revealed, .. }) => {
                Self { work, private, revealed: revealed || shared.revealed, ..shared }
            }
            None => shared,
        };
        progress.work.iter().for_each(|work| assume_valid(work));
        progress
    }

    /// Stores the fields that differ from `previous`, so that another tab's changes to the others remain.
    ///
    /// Returns true if that displaced another tab's `work`, which is then stored as a draft.
    pub fn save_changes(&self, previous: &Self, lesson: &Lesson) -> bool {
        self != previous && self.save_redacted_changes(&previous.redact_work(), lesson)
    }

    /// Like [`Self::save_changes`], where `stored` is the result of an earlier [`Self::redact_work`].
    pub(super) fn save_redacted_changes(&self, stored: &Self, lesson: &Lesson) -> bool {
        let redacted = self.redact_work();
        redacted != *stored && redacted.merge_into_storage(stored, lesson)
    }

    pub(super) fn redact_work(&self) -> Self {
        Self { work: self.work.as_deref().map(|text| redact_for_storage(GRAMMAR, text)), ..*self }
    }

    fn merge_into_storage(&self, previous: &Self, lesson: &Lesson) -> bool {
        let key = build_key(lesson);
        let mut merged = parse_progress(storage::load(&key)).unwrap_or_default();
        let mut displaced_work = None;
        if (self.guess, self.revealed) != (previous.guess, previous.revealed) {
            merged.guess = self.guess;
            merged.revealed = self.revealed;
        }
        if self.solved != previous.solved {
            merged.solved = self.solved;
        }
        if (&self.work, self.private) != (&previous.work, previous.private) {
            displaced_work = merged.work.filter(|work| ![&self.work, &previous.work].contains(&&Some(work.clone())));
            merged.work = self.work.clone();
            merged.private = self.private;
        }
        if let Some(work) = &displaced_work {
            draft_storage::save_draft(&generate_draft_name(), work);
        }
        let merged_json = serde_json::to_string(&merged).ok().filter(|_| merged != Self::default());
        // A guess alone is no reason to warn, least of all in a frame whose storage is blocked.
        if !storage::save(&key, merged_json.as_deref()) && merged.work.is_none() {
            storage::discard_unsaved_value(&key);
        }
        let tab_json = serde_json::to_string(self).ok().filter(|_| self.work.is_some());
        if !StorageArea::Session.set(&key, tab_json.as_deref()) {
            StorageArea::Session.set(&key, None);
        }
        displaced_work.is_some()
    }

    pub fn is_done(&self) -> bool {
        self.revealed || self.solved
    }
}
