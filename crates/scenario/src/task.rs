//! The `[lesson]` and `[challenge]` tables, which turn a scenario into an exercise.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct Prediction {
    /// What the learner must guess before the result is shown.
    pub question: String,
    /// The measure that answers it.
    pub measure: String,
    /// The guesses on offer. Without any, the learner types a number.
    #[serde(default)]
    pub choices: Vec<u32>,
    /// The answer that you expect, for `dryload check`. Learners always see the engine's.
    pub answer: Option<u32>,
    /// Shown with the result.
    #[serde(default)]
    pub explanation: String,
    /// A record to show with it.
    #[schemars(range(min = 1))]
    pub record: Option<u32>,
    /// One thing to change, as keys with their new values: `{ "step[1].pack" = 1 }`.
    #[serde(default)]
    pub change: BTreeMap<String, Value>,
    /// The label of the button that makes that change.
    pub change_label: Option<String>,
    /// The answer that you expect after it, for `dryload check`.
    pub changed_answer: Option<u32>,
    /// Shown after that change.
    #[serde(default, rename = "moral")]
    pub takeaway: String,
    /// How long to allow for it.
    pub minutes: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct Challenge {
    /// What the learner must achieve.
    pub goal: String,
    /// What someone reports about the load. It makes the challenge an incident, whose cause the learner must find.
    pub complaint: Option<String>,
    /// For some measures, the most that they may be.
    #[serde(default)]
    pub at_most: BTreeMap<String, u32>,
    /// For some measures, the least that they may be.
    #[serde(default)]
    pub at_least: BTreeMap<String, u32>,
    /// A table that must end with exactly the rows that `solution` gives it.
    pub checked_table: Option<String>,
    /// A measure with a good score. Lower is better, unless it is in `at_least`.
    #[serde(default, rename = "par")]
    pub target_metrics: BTreeMap<String, u32>,
    /// The keys that the learner may change, such as `step[1].pack`. All others are locked.
    #[serde(rename = "open")]
    pub editable_keys: Vec<String>,
    /// Shown on request.
    pub hint: Option<String>,
    /// Shown once it is solved.
    #[serde(default)]
    pub explanation: String,
    /// Keys with the values that solve it at par.
    #[serde(default)]
    pub solution: BTreeMap<String, Value>,
    /// How long to allow for it.
    pub minutes: Option<u32>,
}
