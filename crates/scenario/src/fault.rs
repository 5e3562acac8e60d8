//! The kinds of fault that a step can inject, and the keys that each takes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// The client is killed, with exit code 137. Its open transaction is rolled back.
    Kill,
    /// The request fails, and its whole transaction is rolled back.
    Deadlock,
    /// The request runs, and commits if it is its own transaction. The database restarts before it replies.
    LostReply,
    /// The request fails, and so do all later ones of the step.
    DatabaseFull,
    /// GaussDB: the statement fails with an SQLSTATE of your choice.
    Transient,
    /// Warehouse: the script ESCAPEs.
    Escape,
    /// Sybase ETL: the job is stopped by hand.
    Stop,
}

/// A kill takes exactly one of these keys.
pub const KILL_TIMING_KEYS: [&str; 3] = ["after_record", "at_record", "at_end"];

impl FaultKind {
    /// The kinds that apply to any client that sends requests.
    pub const COMMON: &[Self] = &[Self::Kill, Self::Deadlock, Self::LostReply, Self::DatabaseFull];

    /// Returns the keys that this kind accepts. The first is its default timing key.
    pub fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Kill => &KILL_TIMING_KEYS,
            Self::Escape | Self::Stop => &["after_record"],
            Self::Deadlock => &["at_record", "times"],
            Self::LostReply | Self::DatabaseFull => &["at_record"],
            Self::Transient => &["at_record", "code", "times", "outage_seconds", "node", "switchover"],
        }
    }

    /// Whether this kind accepts the loader-specific `key`. `loader_keys` are the fault keys that the loader supports.
    pub fn takes_key(self, key: &str, loader_keys: &[&str]) -> bool {
        loader_keys.contains(&key) && (key != "phase" || self == Self::Kill)
    }

    /// Returns the display name, and the label of the menu command that injects the fault into a request.
    pub fn labels(self) -> (&'static str, &'static str) {
        match self {
            Self::Kill => ("Kill", "Kill here"),
            Self::Deadlock => ("Deadlock", "Deadlock here"),
            Self::LostReply => ("Lost reply", "Lose this reply"),
            Self::DatabaseFull => ("Database full", "Fill the database here"),
            Self::Transient => ("Transient error", "Transient error here"),
            Self::Stop => ("Stop", "Stop the job here"),
            Self::Escape => ("ESCAPE", "ESCAPE here"),
        }
    }

    /// Builds an entry of `faults` for the request whose records have the numbers `first` to `last`.
    pub fn build_entry(self, (first, last): (u32, u32)) -> serde_json::Value {
        let record = if self.keys()[0] == "after_record" { last } else { first };
        serde_json::json!({ "kind": self, self.keys()[0]: record, "code": (self == Self::Transient).then_some("YY001") })
    }
}
