//! What an operator can do after a step has failed.

/// An action on the state that the run ends in.
#[derive(Debug, Clone, PartialEq)]
pub struct RecoveryAction {
    pub label: String,
    /// A sentence on its consequences.
    pub effect: String,
    /// The steps that it appends to the scenario.
    pub next_steps: Vec<NextStep>,
}

impl RecoveryAction {
    pub(super) fn new(label: &str, effect: &str, next_steps: Vec<NextStep>) -> Self {
        Self { label: label.into(), effect: effect.into(), next_steps }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum NextStep {
    Sql(String),
    /// The same step without its faults, and with these keys changed.
    Rerun(serde_json::Value),
}
