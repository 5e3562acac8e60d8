//! What leaves the page: a scenario to share, and exported files.

use serde::{Deserialize, Serialize};

/// Which sources to redact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Redaction {
    Nothing,
    Files,
    /// Also records that were typed or pasted.
    FilesAndText,
}

/// How the records of the redacted sources are shared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SharedData {
    /// There are none.
    None,
    Included,
    Synthetic,
    /// No synthetic data gave the same outcomes, so the scenario only names its files.
    Named,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SharedScenario {
    pub text: String,
    pub data: SharedData,
}

impl SharedData {
    pub fn describe(self) -> &'static str {
        match self {
            Self::None => "It holds no file of yours. Values written in SQL remain.",
            Self::Included => "It holds the real data.",
            Self::Synthetic => {
                "None of the real records: synthetic ones replace them, and a run has shown that each has the same fate. Other values written in SQL remain."
            }
            Self::Named => {
                "None of the real records. No synthetic data could be generated, so the files are only named. Other values written in SQL remain."
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Export {
    Log,
    /// The bad records of the source with this index.
    Rejects(usize),
    /// Its valid records that were not stored.
    Missing(usize),
    /// The file that its first load reads, after cleaning and the other rewrites.
    Cleaned(usize),
    Ledger,
}
