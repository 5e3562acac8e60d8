//! Faults: things that go wrong at an exact moment, whatever the data.

use std::fmt;

pub use dryload_scenario::FaultKind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::FailureCause;
use crate::catalog::DatabaseError;
use crate::dialect::Dialect;
use crate::dialect::ServerFault;
use crate::{Result, ScenarioError, path, text};

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct Fault {
    /// What happens.
    pub kind: FaultKind,
    /// It occurs in the request that holds this record. A kill occurs while that request is in flight, and undoes it.
    #[schemars(range(min = 1))]
    pub at_record: Option<u32>,
    /// It occurs once this record's request is answered and any commit then due is made.
    #[schemars(range(min = 1))]
    pub after_record: Option<u32>,
    /// A kill occurs after the step's last statement and final commit, before the client exits.
    #[schemars(extend("default" = false))]
    pub at_end: Option<bool>,
    /// How many attempts in a row it fails.
    #[schemars(range(min = 1, max = 1_000), extend("default" = 1))]
    pub times: Option<u32>,
    /// The SQLSTATE, such as YY001.
    pub code: Option<String>,
    /// Where the fault is.
    #[schemars(extend("default" = "dn"))]
    pub node: Option<Node>,
    /// Instead of `times`: every statement fails until the cluster has recovered, this long after.
    #[schemars(title = "Outage, seconds", range(min = 1))]
    pub outage_seconds: Option<u32>,
    /// The standby takes over, without the rows that were not logged.
    #[schemars(extend("default" = false))]
    pub switchover: Option<bool>,
    /// In `application`, the kill comes after that many rows are applied, in row-hash order.
    #[schemars(extend("default" = "acquisition"))]
    pub phase: Option<Phase>,
    /// The source whose record is meant. By default, the step's first.
    pub source: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// While records are being sent.
    Acquisition,
    /// After that many rows have reached the table, in row-hash order.
    Application,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    /// A data node.
    #[default]
    Dn,
    /// The global transaction manager.
    Gtm,
    /// The coordinator, which is what would do the retrying.
    Cn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SqlState([u8; 5]);

impl SqlState {
    pub fn parse(code: &str) -> Option<Self> {
        let bytes: [u8; 5] = code.as_bytes().try_into().ok()?;
        bytes.iter().all(u8::is_ascii_alphanumeric).then(|| Self(bytes.map(|byte| byte.to_ascii_uppercase())))
    }

    pub fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap_or_default()
    }
}

impl fmt::Display for SqlState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// A fault that has been injected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct InjectedFault {
    pub step: usize,
    /// Its index in the step's `faults`.
    pub fault_index: usize,
    /// The number of the last record in the request that triggered it.
    pub last_record: u32,
}

impl Fault {
    /// `entry` has passed its schema. `kinds` are the faults that can happen to the loader, and `loader_keys` its extra fault keys.
    pub fn read(entry: &serde_json::Value, loader: &str, kinds: &[FaultKind], loader_keys: &[&str]) -> Result<Self> {
        let fault: Self =
            serde_json::from_value(entry.clone()).map_err(|error| ScenarioError::new(error.to_string()))?;
        let name = &entry["kind"];
        let keys = fault.kind.keys();
        if !kinds.contains(&fault.kind) {
            let supported = text::join_list(kinds.iter().map(|kind| serde_json::json!(kind).to_string()), "or");
            return Err(ScenarioError::with_path(
                path!["kind"],
                format!("A {name} fault cannot happen to `{loader}`. Use {supported}."),
            ));
        }
        let mut given_keys = entry.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
        if let Some(key) = given_keys.find(|key| {
            !keys.contains(key) && !fault.kind.takes_key(key, loader_keys) && !["kind", "source"].contains(key)
        }) {
            return Err(ScenarioError::with_path(
                path![key],
                format!("A {name} fault has no `{key}`.{}", text::format_suggestion(key, keys.iter().copied())),
            ));
        }
        if fault.kind == FaultKind::Kill {
            fault.check_kill_timing()?;
        } else if entry[keys[0]].is_null() {
            return Err(ScenarioError::new(format!("A {name} fault needs `{}`.", keys[0])));
        }
        if fault.kind == FaultKind::Transient && fault.code.as_deref().and_then(SqlState::parse).is_none() {
            return Err(ScenarioError::with_path(
                path!["code"],
                "This must be an SQLSTATE: five letters or digits, such as \"YY001\".",
            ));
        }
        Ok(fault)
    }

    fn check_kill_timing(&self) -> Result<()> {
        let timings = [self.after_record.is_some(), self.at_record.is_some(), self.is_at_end()];
        if timings.into_iter().filter(|is_set| *is_set).count() != 1 {
            return Err(ScenarioError::new(
                "A \"kill\" fault needs `after_record`, `at_record` or `at_end = true`, and only one of them.",
            ));
        }
        if self.phase == Some(Phase::Application) && self.after_record.is_none() {
            let message = "The application phase sends no request. Give the number of applied rows as `after_record`.";
            return Err(ScenarioError::with_path(path!["phase"], message));
        }
        Ok(())
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.at_end == Some(true)
    }

    /// Whether a request triggers it, as opposed to the end of the step or a number of applied rows.
    pub(crate) fn is_triggered_by_request(&self) -> bool {
        !self.is_at_end() && self.phase != Some(Phase::Application)
    }

    /// The number of its record, from 1.
    pub(crate) fn record_number(&self) -> u32 {
        self.at_record.or(self.after_record).unwrap_or(1)
    }

    pub(crate) fn to_failure_cause(&self) -> FailureCause {
        match (self.kind, self.code.as_deref().and_then(SqlState::parse)) {
            (FaultKind::Transient, Some(code)) => FailureCause::Transient { code, node: self.node.unwrap_or_default() },
            (FaultKind::Kill, _) => FailureCause::Killed,
            (FaultKind::Deadlock | FaultKind::Transient, _) => FailureCause::Deadlock,
            (FaultKind::LostReply, _) => FailureCause::LostReply,
            (FaultKind::DatabaseFull, _) => FailureCause::DatabaseFull,
            (FaultKind::Escape, _) => FailureCause::Escape,
            (FaultKind::Stop, _) => FailureCause::Stopped,
        }
    }
}

impl FailureCause {
    /// How a fault reaches the client, if it does so as an error.
    pub(crate) fn fault_message(self, dialect: Dialect) -> Option<DatabaseError> {
        dialect.format_fault(match &self {
            Self::Deadlock => ServerFault::Deadlock,
            Self::LostReply => ServerFault::LostReply,
            Self::DatabaseFull => ServerFault::DatabaseFull,
            Self::Transient { code, .. } => ServerFault::Transient { sql_state: code.as_str() },
            _ => return None,
        })
    }
}
