//! Edits that come with notes for the user.

use serde::{Deserialize, Serialize};

use crate::Edit;

/// Edits to a scenario, with a sentence for the user on each thing that they replace or cannot carry over.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversion {
    pub edits: Vec<Edit>,
    pub notes: Vec<String>,
}

impl Conversion {
    pub fn extend(&mut self, other: Self) {
        self.edits.extend(other.edits);
        self.notes.extend(other.notes);
    }
}

impl From<Vec<Edit>> for Conversion {
    fn from(edits: Vec<Edit>) -> Self {
        Self { edits, notes: Vec::new() }
    }
}
