//! How a run scores against a lesson, and a lesson in printable form.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ChallengeStatus {
    /// A prediction's answer as the lesson starts, and in the present run.
    pub answers: (u32, u32),
    /// A challenge's conditions, each with whether it is met.
    pub conditions: Vec<(String, bool)>,
    pub is_solved: bool,
    pub target_metrics: Option<(String, bool)>,
    /// What has been changed in a challenge, in words.
    pub changes: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Handout {
    pub title: String,
    pub notes: String,
    /// Each question, with its choices if it has any, and its answer.
    pub questions: Vec<(String, Vec<u32>, String)>,
}

/// The part of a lesson that a run contradicts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum LessonPart {
    Answer,
    ChangedAnswer,
    Choices,
    Conditions,
    /// A prediction's change, or a challenge's solution.
    Change,
}
