//! Positions in a script, and the results of its statements.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::LogLevel;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScriptLine {
    pub step: usize,
    /// `None` for a script that is written in the step and has no `origin`.
    pub file: Option<String>,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StatementMark {
    pub line: u32,
    /// The characters that it is about, from 1. If empty, the token at its start. `None` for the whole line.
    pub columns: Option<Range<u32>>,
    pub level: LogLevel,
    pub text: String,
    /// Whether it has the counts of a whole load.
    pub is_load: bool,
}

impl StatementMark {
    pub fn new(line: u32, level: LogLevel, text: String) -> Self {
        Self { line, columns: None, level, text, is_load: false }
    }
}
