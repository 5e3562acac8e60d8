//! Changes a step's loader. Consecutive changes all start from the text before the first, so that moving through the
//! list of loaders drops no setting on the way, and the notice names all that the chosen loader cannot keep.

use std::rc::Rc;

use dryload_scenario::{Conversion, apply_edits};

use super::document::format_edit_error;
use super::{Document, EditOrigin, Operation, State};

#[derive(Debug, Clone)]
pub(super) struct LoaderChange {
    step_index: usize,
    original_loader: Option<&'static str>,
    original_text: Rc<str>,
    converted_text: Rc<str>,
}

impl Document {
    /// The last change, if it was of this step and the draft has not been edited since.
    fn find_loader_change(&self, step_index: usize) -> Option<&LoaderChange> {
        let is_current = |change: &&LoaderChange| {
            change.step_index == step_index && change.converted_text == self.history.draft.text
        };
        self.loader_change.as_ref().filter(is_current)
    }

    /// The text to which a change of this step's loader applies.
    pub fn get_unconverted_text(&self, step_index: usize) -> &Rc<str> {
        self.find_loader_change(step_index).map_or(&self.history.draft.text, |change| &change.original_text)
    }

    /// The loader that was chosen last, while its change still waits for the worker.
    pub fn find_pending_loader(&self, step_index: usize) -> Option<&str> {
        self.operations.iter().rev().find_map(|operation| match operation {
            Operation::ChangeLoader { step_index: index, loader } if *index == step_index => Some(loader.as_str()),
            _ => None,
        })
    }
}

impl State {
    /// `conversion` is relative to [`Document::get_unconverted_text`].
    pub(super) fn change_loader(&mut self, step_index: usize, loader: &str, conversion: Conversion) {
        let original_text = self.document.get_unconverted_text(step_index).clone();
        let original_loader = match self.document.find_loader_change(step_index) {
            Some(change) => change.original_loader,
            None => self.document.get_loader(step_index).map(|loader| loader.name.as_str()),
        };
        let Conversion { edits, notes } =
            if original_loader == Some(loader) { Conversion::default() } else { conversion };
        let revision = self.document.revision;
        match apply_edits(&original_text, &edits) {
            Ok(text) => self.replace_text(text, EditOrigin::Control, None),
            Err(error) => self.view.notice = Some(format_edit_error(error)),
        }
        if self.document.revision != revision {
            let converted_text = self.document.history.draft.text.clone();
            self.document.loader_change =
                Some(LoaderChange { step_index, original_loader, original_text, converted_text });
            self.view.append_notices(notes);
        }
    }
}
