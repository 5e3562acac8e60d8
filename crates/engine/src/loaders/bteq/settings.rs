//! The keys of a BTEQ step without a script, and the import settings that a script changes with commands.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::catalog::{BeginRule, FailureRule, SqlMode};
use crate::dialect::teradata;
use crate::loaders::common::teradata_client::{ClientOs, build_readers, select_reader};
use crate::loaders::common::{CommitRate, LoadSettings, default_one, default_true};
use crate::session::LoadSpec;
use crate::source::{InputFormat, ReaderProfile};

static READERS: [ReaderProfile; 2] = build_readers("BTEQ");

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Bteq {
    #[serde(flatten)]
    pub load: LoadSettings,
    #[serde(flatten)]
    pub import: Import,
    /// The system that BTEQ runs on. If it is not set, CRLF ends a record, and that is unchecked where it matters.
    #[schemars(title = "Client system")]
    pub client_os: Option<ClientOs>,
}

impl Bteq {
    pub fn build_load_spec(&self) -> LoadSpec {
        let input = InputFormat::Derived(select_reader(&READERS, self.client_os));
        LoadSpec { input, ..self.load.build_spec(self.import.mode.get_sql_mode()) }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(super) struct Import {
    /// The most records sent in one request.
    #[serde(default = "default_one")]
    #[schemars(range(min = 1, max = 999_900))]
    pub pack: u32,
    /// When on, a bad record does not fail the rest of its pack.
    #[serde(default)]
    pub statement_independence: bool,
    /// How many packs make one transaction.
    #[serde(default)]
    pub commit_rate: CommitRate,
    /// What an error rolls back, and whether long text is truncated.
    #[serde(default)]
    #[schemars(title = "Session mode", extend("default" = "teradata"))]
    pub mode: Mode,
    /// Resends a request that failed with a deadlock or a restart.
    #[serde(default = "default_true")]
    pub retry: bool,
    /// Ends the load after the first pack with a reject.
    #[serde(default)]
    pub repeat_stop: bool,
    /// A pack is reduced to fit in this many bytes.
    #[serde(default = "default_buffer_bytes")]
    #[schemars(title = "Request buffer", range(min = 1))]
    pub request_buffer_bytes: u32,
    // Only a script can change `quiet` and `hides_record_numbers`.
    #[serde(skip)]
    pub quiet: bool,
    #[serde(skip)]
    pub hides_record_numbers: bool,
}

pub(super) fn default_buffer_bytes() -> u32 {
    1_000_000
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    /// A Failure rolls back the whole transaction. Text that is too long is truncated.
    #[default]
    Teradata,
    /// An Error rolls back only its request, and nothing is stored without COMMIT.
    Ansi,
}

impl Mode {
    #[inline]
    pub fn get_sql_mode(self) -> SqlMode {
        match self {
            Self::Teradata => SqlMode::new(&teradata::TERADATA_MODE),
            Self::Ansi => SqlMode::new(&teradata::ANSI_MODE),
        }
    }

    /// Whether a request commits by itself outside BT and ET. A mode that rejects BT opens a transaction with any
    /// request, and needs a COMMIT.
    #[inline]
    pub fn autocommits(self) -> bool {
        !matches!(self.get_sql_mode().transactions().begin, BeginRule::Rejected(_))
    }

    /// Whether a failed request rolls back its whole transaction.
    #[inline]
    pub fn error_ends_transaction(self) -> bool {
        matches!(self.get_sql_mode().transactions().statement_failure, FailureRule::RollBackTransaction)
    }

    /// The line that selects this mode in a script. Empty for the default.
    pub fn get_script_command(self) -> &'static str {
        match self {
            Self::Teradata => "",
            Self::Ansi => ".SET SESSION TRANSACTION ANSI\n",
        }
    }
}

impl Default for Import {
    /// The settings with which BTEQ starts.
    fn default() -> Self {
        Self {
            pack: 1,
            statement_independence: false,
            commit_rate: Default::default(),
            mode: Mode::Teradata,
            retry: true,
            repeat_stop: false,
            request_buffer_bytes: default_buffer_bytes(),
            quiet: false,
            hides_record_numbers: true,
        }
    }
}
