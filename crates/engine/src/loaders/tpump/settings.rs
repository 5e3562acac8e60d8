//! The keys of a TPump step without a script.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::loaders::common::teradata_client::{ClientOs, build_readers, select_reader};
use crate::loaders::common::teradata_load::{DIALECT, ErrorLimit, Import, Marks, Serialization, StreamTask};
use crate::loaders::common::{LoadSettings, default_one, default_true};
use crate::session::LoadSpec;
use crate::source::{InputFormat, ReaderProfile, ReaderRules};
use crate::sql::TableName;
use crate::trace::Operation;

pub(super) const MAX_PACK: u32 = 2_430;

static READERS: [ReaderProfile; 2] = {
    let [windows, unix] = build_readers("TPump");
    [restrict_reader(windows), restrict_reader(unix)]
};

/// The derived script has plain fields, so it converts no value.
const fn restrict_reader(profile: ReaderProfile) -> ReaderProfile {
    let rules = ReaderRules { accepts_extra_fields: true, ..ReaderRules::DEFAULT };
    ReaderProfile { has_null_option: false, converts_values: false, rules, ..profile }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Tpump {
    #[serde(flatten)]
    pub load: LoadSettings,
    /// The most records sent in one request.
    #[serde(default = "default_pack")]
    #[schemars(range(min = 1, max = MAX_PACK))]
    pub pack: u32,
    /// Logs every request, so that a restart repeats none. When off, it repeats all since the last checkpoint.
    #[serde(default = "default_true")]
    #[schemars(title = "ROBUST")]
    pub robust: bool,
    /// Stops the job once the error table has more rows than this.
    #[schemars(range(min = 1))]
    pub error_limit: Option<u32>,
    /// Resumes a job that stopped, as TPump does. When off, the log table and the error table are dropped first.
    #[serde(default = "default_true")]
    pub restart: bool,
    /// Minutes between checkpoints on the virtual clock. 0 takes none.
    #[serde(default = "default_checkpoint_minutes")]
    #[schemars(title = "Checkpoint, minutes", range(max = 60))]
    pub checkpoint_minutes: u32,
    /// How many sessions send requests.
    #[serde(default = "default_one")]
    #[schemars(range(min = 1))]
    pub sessions: u32,
    /// Sends the records of one row through one session, in order. By default, only an upsert does.
    #[schemars(title = "SERIALIZE")]
    pub serialize: Option<bool>,
    /// Puts duplicate, missing and extra rows in the error table. When off, they leave no trace.
    #[serde(default = "default_true")]
    #[schemars(title = "MARK rows")]
    pub mark_rows: bool,
    /// Adds to an existing error table. When off, such a table makes a new job fail.
    #[serde(default)]
    #[schemars(title = "APPEND errors")]
    pub append_errors: bool,
    /// By default, the target's name and _ET.
    pub error_table: Option<String>,
    /// By default, the target's name and _LT.
    pub log_table: Option<String>,
    /// The system that TPump runs on. If it is not set, CRLF ends a record, and that is unchecked where it matters.
    #[schemars(title = "Client system")]
    pub client_os: Option<ClientOs>,
}

fn default_pack() -> u32 {
    StreamTask::DEFAULT_PACK
}

fn default_checkpoint_minutes() -> u32 {
    15
}

impl Tpump {
    pub fn build_load_spec(&self) -> LoadSpec {
        let input = InputFormat::Derived(select_reader(&READERS, self.client_os));
        LoadSpec { input, ..self.load.build_spec(DIALECT.default_mode()) }
    }

    pub fn is_serialized(&self) -> bool {
        self.serialize.unwrap_or(self.load.operation == Operation::Upsert)
    }

    pub fn build_task(&self) -> StreamTask {
        let spec = self.build_load_spec();
        let target = spec.table_name();
        let resolve_name = |configured_name: &Option<String>, suffix: &str| match configured_name {
            Some(configured_name) => TableName::from_setting(configured_name),
            None => TableName { name: format!("{}_{suffix}", target.name), ..target.clone() },
        };
        let mut import = Import::from_settings(&self.load, spec, Marks::new(self.mark_rows));
        import.checks_carriage_returns = self.client_os.is_none();
        StreamTask {
            imports: vec![import],
            appends_errors: self.append_errors,
            pack: self.pack,
            session_count: self.sessions,
            serialization: if self.is_serialized() { Serialization::ByRow } else { Serialization::Off },
            is_robust: self.robust,
            checkpoint_seconds: 60 * self.checkpoint_minutes,
            error_limit: self.error_limit.map_or_default(ErrorLimit::Exceeded),
            ..StreamTask::new(resolve_name(&self.error_table, "ET"), resolve_name(&self.log_table, "LT"))
        }
    }
}
