//! The keys of a Warehouse step.

use schemars::JsonSchema;
use serde::Deserialize;

use super::DIALECT;
use crate::loaders::common::{CommitRate, LoadSettings};
use crate::path;
use crate::session::LoadSpec;

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Warehouse {
    #[serde(flatten)]
    pub load: LoadSettings,
    /// How many logical transactions make one physical commit.
    #[serde(default)]
    #[schemars(title = "COMMITRATE")]
    pub commit_rate: CommitRate,
    /// A SET COMMITRATE that the script executes within its loop.
    #[schemars(title = "SET COMMITRATE")]
    pub set_commit_rate: Option<CommitRateChange>,
    /// What the records are read from.
    #[serde(default)]
    #[schemars(title = "Reads from", extend("default" = "table"))]
    pub source_kind: SourceKind,
    /// What the script does about an error.
    #[serde(default)]
    #[schemars(extend("default" = "escape"))]
    pub on_error: OnError,
    /// The loop is inside a function, where nothing is committed implicitly.
    #[serde(default)]
    #[schemars(title = "In a function")]
    pub in_function: bool,
    /// The script has an explicit COMMIT after the loop.
    #[serde(default)]
    #[schemars(title = "Final COMMIT")]
    pub final_commit: bool,
    /// A nested READ, whose records commit with their parent.
    #[schemars(title = "Nested READ")]
    pub detail: Option<Detail>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct CommitRateChange {
    /// How many records the loop has read by then.
    pub after_record: u32,
    /// The rate for the remaining records.
    #[serde(default)]
    #[schemars(title = "COMMITRATE")]
    pub commit_rate: CommitRate,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Detail {
    /// The source of the details.
    pub source: String,
    /// The table that they go into.
    pub table: String,
    /// The column, in both tables, by which a parent finds its details.
    pub key: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum SourceKind {
    /// Reading does not remove the records.
    #[default]
    Table,
    /// A queue. A record is removed from it permanently when its logical transaction ends.
    MessageFile,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum OnError {
    /// The script ESCAPEs, and its open work is rolled back.
    #[default]
    Escape,
    /// RECOVER commits the open work, and then ESCAPEs.
    CommitThenEscape,
    /// RECOVER skips the record and continues.
    Skip,
}

impl Warehouse {
    pub(super) fn build_detail_spec(&self, detail: &Detail) -> LoadSpec {
        let source = detail.source.clone();
        let table = detail.table.clone();
        LoadSpec { key: path!["detail"], source, table, ..self.load.build_spec(DIALECT.default_mode()) }
    }
}
