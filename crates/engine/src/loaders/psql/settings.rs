//! The keys of a psql step.

use schemars::JsonSchema;
use serde::Deserialize;

use super::DIALECT;
use super::client::CopyErrorHandling;
use crate::Result;
use crate::loaders::common::copy_input::PSQL_COPY_READER;
use crate::loaders::common::{CommitRate, LoadSettings, default_one, reject_contradictions};
use crate::session::LoadSpec;
use crate::source::{InputFormat, ValidationOrder};
use crate::trace::Operation;

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Psql {
    #[serde(flatten)]
    pub load: LoadSettings,
    /// How the records are sent.
    #[serde(default)]
    #[schemars(extend("default" = "insert"))]
    pub method: Method,
    /// The records in one INSERT.
    #[serde(rename = "pack", default = "default_one")]
    #[schemars(range(min = 1))]
    pub batch_size: u32,
    /// How many statements make one transaction. Anything but 1 makes transaction blocks.
    #[serde(default)]
    pub commit_rate: CommitRate,
    /// psql stops at the first error, with exit code 3.
    #[serde(default)]
    #[schemars(title = "ON_ERROR_STOP")]
    pub on_error_stop: bool,
    /// A savepoint before each statement keeps its error from aborting the block.
    #[serde(default)]
    #[schemars(title = "ON_ERROR_ROLLBACK")]
    pub on_error_rollback: bool,
    /// What COPY does about a value that it cannot convert.
    #[serde(default)]
    #[schemars(title = "ON_ERROR", extend("default" = "stop"))]
    pub on_error: OnError,
    /// With `ignore`: COPY fails at the record after this many skipped ones.
    #[schemars(title = "REJECT_LIMIT", range(min = 1))]
    pub reject_limit: Option<u32>,
    /// Statements that run first, inside the load's transaction if it has one. A rollback undoes them, DDL too.
    #[schemars(title = "SQL before the load")]
    pub pre_sql: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Method {
    /// One INSERT for each pack.
    #[default]
    Insert,
    /// COPY FROM STDIN, with the whole source.
    Copy,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum OnError {
    /// Any bad record fails the whole COPY.
    #[default]
    Stop,
    /// Skips values that cannot be converted. Any other error still fails the whole COPY.
    Ignore,
}

impl Psql {
    pub(super) fn build_load_spec(&self) -> LoadSpec {
        let checking = if self.method == Method::Copy { ValidationOrder::Copy } else { ValidationOrder::Literals };
        LoadSpec {
            validation_order: checking,
            input: if self.method == Method::Copy {
                InputFormat::Derived(&PSQL_COPY_READER)
            } else {
                InputFormat::Cleaned
            },
            is_sent_by_insert: self.method == Method::Insert,
            ..self.load.build_spec(DIALECT.default_mode())
        }
    }

    pub(super) fn get_error_handling(&self) -> CopyErrorHandling {
        let ignores_errors = self.on_error == OnError::Ignore;
        CopyErrorHandling { ignores_errors, reject_limit: self.reject_limit, ..CopyErrorHandling::default() }
    }

    /// Returns an error for the first key that contradicts another.
    pub(super) fn check_settings(&self) -> Result<()> {
        let contradictions = [
            (
                self.method == Method::Copy && self.load.operation != Operation::Insert,
                "operation",
                "COPY only inserts. Choose `method = \"insert\"`.",
            ),
            (
                self.method == Method::Insert && self.on_error == OnError::Ignore,
                "on_error",
                "Only COPY can skip records. Choose `method = \"copy\"`.",
            ),
            (
                self.on_error == OnError::Stop && self.reject_limit.is_some(),
                "reject_limit",
                "COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE.",
            ),
            (
                self.pre_sql.is_some() && matches!(self.commit_rate, CommitRate::Every(2..)),
                "pre_sql",
                "This is simulated only with a commit rate of 1, \"end\" or 0. Otherwise put it in a `sql` step.",
            ),
        ];
        reject_contradictions(contradictions)
    }
}
