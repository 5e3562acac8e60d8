//! The scenario's text, with undo and redo.

use std::rc::Rc;

use dryload_scenario::KeyPath;

use super::Environment;
use crate::grammar::{GRAMMAR, has_syntax_error};

const MAX_UNDO_DEPTH: usize = 200;
/// Changes to one key that come this close together are undone as one.
const COALESCE_WINDOW_MS: f64 = 1_000.0;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Draft {
    /// It may contain credentials that the user has typed, so it is stored only through `redact_for_storage`.
    pub text: Rc<str>,
    /// A random name, set if `text` has unshared content that the user typed, pasted or dropped. The URL then has only this name.
    pub private: Option<Rc<str>>,
}

impl Draft {
    /// Redacts text that was opened or dropped, and so is not being typed. Text that only might be a credential is kept.
    pub fn redact_known_credentials(self, environment: Environment) -> Self {
        Self { text: dryload_scenario::redact_known_credentials(GRAMMAR, &self.text).into(), ..self }
            .make_private_if_unparsed(environment)
    }

    fn has_known_credentials(&self) -> bool {
        dryload_scenario::redact_known_credentials(GRAMMAR, &self.text) != *self.text
    }

    /// Text that does not parse could hide a credential, so it stays out of the address bar.
    ///
    /// An error in SQL or in a script counts only once the worker has reported it, so this is called again then.
    pub(super) fn make_private_if_unparsed(self, environment: Environment) -> Self {
        let private = self.private.or_else(|| has_syntax_error(&self.text).then(environment.generate_draft_name));
        Self { private, ..self }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct History {
    pub draft: Draft,
    undo_stack: Vec<Draft>,
    redo_stack: Vec<Draft>,
    last_change: Option<(KeyPath, f64)>,
}

impl History {
    pub fn new(draft: Draft, environment: Environment) -> Self {
        Self {
            draft: draft.redact_known_credentials(environment),
            undo_stack: Vec::new(),
            redo_stack: Vec::new(),
            last_change: None,
        }
    }

    /// Makes `draft` current. `key` is given for changes that may be coalesced, such as typing and dragging.
    pub fn push_draft(&mut self, draft: Draft, key: Option<KeyPath>, environment: Environment) {
        // Redacting typed text would delete each word that looks like a password until it is complete.
        let may_be_typed = key.is_some() || self.draft.has_known_credentials();
        let draft = if may_be_typed {
            draft.make_private_if_unparsed(environment)
        } else {
            draft.redact_known_credentials(environment)
        };
        if draft == self.draft {
            return;
        }
        let now_ms = (environment.get_time_ms)();
        let is_coalesced = self.last_change.take().is_some_and(|(last_key, changed_at_ms)| {
            Some(&last_key) == key.as_ref() && now_ms - changed_at_ms < COALESCE_WINDOW_MS
        });
        let previous = std::mem::replace(&mut self.draft, draft);
        if !is_coalesced {
            self.undo_stack.push(previous);
            self.undo_stack.drain(..self.undo_stack.len().saturating_sub(MAX_UNDO_DEPTH));
        }
        self.redo_stack.clear();
        self.last_change = key.map(|key| (key, now_ms));
    }

    pub fn can_undo(&self) -> bool {
        !self.undo_stack.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo_stack.is_empty()
    }

    pub fn undo(&mut self) {
        self.redo_stack.extend(self.undo_stack.pop().map(|draft| std::mem::replace(&mut self.draft, draft)));
        self.last_change = None;
    }

    pub fn redo(&mut self) {
        self.undo_stack.extend(self.redo_stack.pop().map(|draft| std::mem::replace(&mut self.draft, draft)));
        self.last_change = None;
    }
}
