//! The keys of a gsql step.

use schemars::JsonSchema;
use serde::Deserialize;

use super::DIALECT;
use crate::loaders::common::copy_input::COPY_READER;
use crate::loaders::common::{CommitRate, LoadSettings, default_one, default_true};
use crate::session::LoadSpec;
use crate::source::{InputFormat, ValidationOrder};

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Gsql {
    #[serde(flatten)]
    pub load: LoadSettings,
    /// How the records are sent.
    #[serde(default)]
    #[schemars(extend("default" = "insert"))]
    pub method: Method,
    /// The records in one INSERT or one call.
    #[serde(rename = "pack", default = "default_one")]
    #[schemars(range(min = 1))]
    pub batch_size: u32,
    /// How many statements make one transaction. Anything but 1 makes transaction blocks.
    #[serde(default)]
    pub commit_rate: CommitRate,
    /// The most times the coordinator runs a statement again. 0 turns CN retry off.
    #[serde(default = "default_retry_times")]
    #[schemars(title = "Retries", range(max = 20))]
    pub max_query_retry_times: u32,
    /// The SQLSTATEs that are retried. By default, the vendor's 28.
    #[schemars(title = "Retried codes")]
    pub retry_ecode_list: Option<Vec<String>>,
    /// gsql stops at the first error, with exit code 3.
    #[serde(default)]
    #[schemars(title = "ON_ERROR_STOP")]
    pub on_error_stop: bool,
    /// The cluster is being scaled out.
    #[serde(default)]
    pub scaling_out: bool,
    /// The EXCEPTION clause of the procedure, function or block.
    #[serde(default)]
    #[schemars(title = "EXCEPTION clause", extend("default" = "none"))]
    pub exception: ExceptionHandler,
    /// The procedure, function or block prints a notice.
    #[serde(default = "default_true")]
    pub prints: bool,
    /// It uses a package's global variables.
    #[serde(default)]
    #[schemars(title = "Uses package globals")]
    pub package_globals: bool,
    /// It uses DBMS_JOB.
    #[serde(default)]
    #[schemars(title = "Uses DBMS_JOB")]
    pub dbms_job: bool,
    /// It uses UTL_FILE.
    #[serde(default)]
    #[schemars(title = "Uses UTL_FILE")]
    pub utl_file: bool,
}

fn default_retry_times() -> u32 {
    6
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Method {
    /// One INSERT for each pack.
    #[default]
    Insert,
    /// COPY FROM STDIN, with the whole source.
    Copy,
    /// gsql's \copy, with the whole source.
    MetaCopy,
    /// JDBC's CopyManager, with the whole source.
    CopyManager,
    /// An import of the whole source through GDS.
    Gds,
    /// An export through GDS. The table stands for the foreign table's files.
    GdsExport,
    /// One call of a stored procedure for each pack.
    Procedure,
    /// One call of a function for each pack.
    Function,
    /// One anonymous block for each pack.
    AnonymousBlock,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum ExceptionHandler {
    /// There is none.
    #[default]
    None,
    /// It catches data errors, and propagates faults.
    DataErrors,
    /// WHEN OTHERS catches every error, and the call reports success.
    AllErrors,
}

impl Method {
    pub fn is_copy(self) -> bool {
        matches!(self, Self::Copy | Self::MetaCopy | Self::CopyManager)
    }

    pub fn is_routine(self) -> bool {
        matches!(self, Self::Procedure | Self::Function | Self::AnonymousBlock)
    }

    pub fn sends_batches(self) -> bool {
        self == Self::Insert || self.is_routine()
    }
}

impl Gsql {
    pub(super) fn build_load_spec(&self) -> LoadSpec {
        let mut spec = self.load.build_spec(DIALECT.default_mode());
        spec.is_sent_by_insert = self.method.sends_batches();
        if self.method.is_copy() || self.method == Method::Gds {
            spec.input = InputFormat::Derived(&COPY_READER);
            spec.validation_order = ValidationOrder::Copy;
        }
        spec
    }

    pub(super) fn uses_transaction_blocks(&self) -> bool {
        self.commit_rate != CommitRate::EACH
    }
}
