//! The user's dropped files, and the result of adding them to a scenario.

use dryload_scenario::Conversion;
use serde::{Deserialize, Serialize};

use crate::job::JobChange;

/// The limit on the files of a directory or a zip archive.
pub const MAX_FILE_COUNT: usize = 10_000;

/// Whether a file or a subdirectory called `name` is left out of its directory.
pub fn is_hidden_name(name: &str) -> bool {
    name.starts_with('.') || ["__MACOSX", "node_modules"].contains(&name)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileKind {
    /// A scenario, a lesson or a course.
    Scenario,
    /// A BTEQ script, or a shell script that runs one.
    Script,
    Sql,
    /// Delimited or fixed-width text, which may be compressed.
    Data,
    Workbook,
}

impl FileKind {
    /// Whether it holds records, and so is read only when the scenario runs.
    pub fn has_records(self) -> bool {
        matches!(self, Self::Data | Self::Workbook)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DroppedFile {
    pub name: String,
    pub kind: FileKind,
    /// Empty for data, which is read only when the scenario runs.
    pub text: String,
}

/// What a data file was chosen as.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    #[default]
    Any,
    /// A job of its own, unless the open scenario awaits it.
    NewJob,
    /// A part of the job that is open.
    OpenJob,
    Source(String),
    /// The rows that this table has before step 1.
    RowsOf(String),
}

/// What the page knows about the open scenario beyond its text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ImportContext {
    pub step_index: usize,
    /// The names of the data files that were dropped earlier.
    pub held_files: Vec<String>,
    /// The file for lack of which the scenario does not run.
    pub missing_file: Option<String>,
    pub has_error: bool,
    pub purpose: Purpose,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Import {
    pub conversion: Conversion,
    /// The index of each file that the scenario reads at run time, with the name under which it does.
    pub supplied_files: Vec<(usize, String)>,
    /// The step to open afterwards.
    pub step_index: usize,
}

/// The files of one drop, after they have been read.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct FileDrop {
    /// The path of each file in the attachment, which has the entries of a zip archive in its place.
    pub paths: Vec<String>,
    /// Set if the files are those of a job. `files` is then empty.
    pub job_change: Option<JobChange>,
    /// The texts of the scenario files to open, in order.
    pub scenarios: Vec<String>,
    /// The files to add to the scenario, each with its index in `paths`.
    pub files: Vec<(usize, DroppedFile)>,
    /// What the user should know about how they were read.
    pub notes: Vec<String>,
}
