//! The keys of a TPT step.

use schemars::JsonSchema;
use serde::Deserialize;

use super::DIALECT;
use crate::loaders::common::{LoadSettings, default_true};
use crate::session::LoadSpec;

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Tpt {
    #[serde(flatten)]
    pub load: LoadSettings,
    /// The protocol that loads the table.
    #[serde(default)]
    #[schemars(extend("default" = "update"))]
    pub operator: Operator,
    /// Stops the job at this many rows in ET. Rows in UV do not count.
    #[schemars(range(min = 1))]
    pub error_limit: Option<u32>,
    /// Resumes a job that stopped. BODS itself always starts afresh.
    #[serde(default)]
    pub restart: bool,
    /// Records between checkpoints. A restart in acquisition resumes at the last.
    pub checkpoint: Option<u32>,
    /// What becomes of a duplicate row, or an update or delete that finds none.
    #[serde(default)]
    #[schemars(extend("default" = "mark"))]
    pub duplicates: DuplicatePolicy,
    /// The session's character set.
    #[serde(default)]
    #[schemars(extend("default" = "utf8"))]
    pub character_set: CharacterSet,
    /// The most load sessions. 0 is no limit, which takes one for each AMP.
    #[serde(default = "default_max_sessions")]
    pub max_sessions: u32,
    /// How many AMPs the system has.
    #[serde(default = "default_amp_count")]
    #[schemars(title = "AMPs", range(min = 1))]
    pub amps: u32,
    /// The sessions that the server has free. A job that takes more stalls it.
    pub server_sessions: Option<u32>,
    /// Empties the bulk directory first.
    #[serde(default)]
    pub clear_directory: bool,
    /// With `restart`: resumes the application phase though the log table is gone.
    #[serde(default)]
    #[schemars(title = "OVERRIDE")]
    pub override_log: bool,
    /// The database has the Extended MultiLoad Protocol, which takes unique secondary indexes, foreign keys and NoPI tables.
    #[serde(default = "default_true")]
    pub extended_protocol: bool,
    /// By default, the target's name and _ET.
    pub error_table: Option<String>,
    /// By default, the target's name and _UV.
    #[schemars(title = "UV table")]
    pub uv_table: Option<String>,
    /// By default, the target's name and _WT.
    pub work_table: Option<String>,
    /// By default, the target's name and _LT.
    pub log_table: Option<String>,
}

fn default_max_sessions() -> u32 {
    16
}

fn default_amp_count() -> u32 {
    64
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Operator {
    /// MultiLoad: inserts, upserts, updates or deletes, through a work table.
    #[default]
    Update,
    /// FastLoad: inserts into an empty table, and discards identical rows.
    Load,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum DuplicatePolicy {
    /// They go to UV.
    #[default]
    Mark,
    /// They leave no trace. A unique index's violations still go to UV.
    Ignore,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum CharacterSet {
    /// Non-ASCII characters arrive unchanged.
    #[default]
    Utf8,
    /// Each byte is read as one character, so non-ASCII text is corrupted without an error.
    Ascii,
}

impl Tpt {
    pub(super) fn build_load_spec(&self) -> LoadSpec {
        LoadSpec {
            bytes_as_latin: self.character_set == CharacterSet::Ascii,
            ..self.load.build_spec(DIALECT.default_mode())
        }
    }

    /// Whether a checkpoint follows the first `sent_count` records.
    pub(super) fn is_checkpoint(&self, sent_count: u32) -> bool {
        self.checkpoint.is_some_and(|interval| interval > 0 && sent_count.is_multiple_of(interval))
    }
}
