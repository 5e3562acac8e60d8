//! Converts a step, a source or the tables, and tells the user what was not carried over.

use dryload_scenario::Conversion;

use super::{EditOrigin, State};

impl State {
    pub(super) fn convert(&mut self, Conversion { edits, notes }: Conversion) {
        let revision = self.document.revision;
        self.edit_draft(&edits, EditOrigin::Control);
        // The notes describe the edits, so they are omitted if the edits were rejected.
        if self.document.revision != revision {
            self.view.append_notices(notes);
        }
    }
}
