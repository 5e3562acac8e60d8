//! The result of a psql job, from the simulation or from a real PostgreSQL, and how the two differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The limit on a job's statements and data. PGlite holds them, the tables and the write-ahead log in memory.
pub const MAX_CONFIRMATION_BYTES: usize = 100_000_000;
pub const MAX_LISTED_ERRORS: usize = 50;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct JobResult {
    /// The committed rows of each table, by its name with any schema other than `public`.
    pub row_counts: Vec<(String, u32)>,
    /// By SQLSTATE. That of a client's own error is empty.
    pub error_counts: Vec<(String, u32)>,
    /// The first [`MAX_LISTED_ERRORS`].
    pub errors: Vec<JobError>,
    pub exit_codes: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JobError {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub code: String,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConfirmationPlan {
    /// The attachment starts with this many bytes of JSON, the engine's `ServerScript`. Its data follows.
    pub script_byte_count: usize,
    pub simulated: JobResult,
    pub verdict: crate::view::Verdict,
    /// The unchecked items that are outside the statements, and so stay open.
    pub open_items: Vec<String>,
}

/// A figure in the simulation and on the server. `None` if that side has no such table.
#[derive(Debug, Clone, PartialEq)]
pub struct ComparedFigure {
    pub label: String,
    pub values: [Option<u32>; 2],
}

impl ComparedFigure {
    pub fn is_different(&self) -> bool {
        self.values[0] != self.values[1]
    }
}

/// Pairs the row counts, the error counts and the exit codes of `results`. Those that differ come first.
pub fn compare_job_results(results: [&JobResult; 2]) -> Vec<ComparedFigure> {
    let mut rows = BTreeMap::<&str, [Option<u32>; 2]>::new();
    let mut errors = BTreeMap::new();
    let mut exit_codes = BTreeMap::<usize, [Option<u32>; 2]>::new();
    for (side, result) in results.into_iter().enumerate() {
        for (table, count) in &result.row_counts {
            *rows.entry(table).or_default()[side].get_or_insert(0) += count;
        }
        for (code, count) in &result.error_counts {
            errors.entry(code.as_str()).or_insert([Some(0); 2])[side] = Some(*count);
        }
        for (step, code) in result.exit_codes.iter().enumerate() {
            exit_codes.entry(step).or_default()[side] = Some((*code).into());
        }
    }
    exit_codes.retain(|_, values| *values != [Some(0); 2]);
    let rows = rows.into_iter().map(|(table, values)| (format!("Rows of {table}"), values));
    let errors = errors.into_iter().map(|(code, values)| match code {
        "" => ("Errors of psql itself".to_owned(), values),
        _ => (format!("Errors with code {code}"), values),
    });
    let exit_codes = exit_codes.into_iter().map(|(step, values)| (format!("Exit code of step {}", step + 1), values));
    let mut figures =
        Vec::from_iter(rows.chain(errors).chain(exit_codes).map(|(label, values)| ComparedFigure { label, values }));
    figures.sort_by_key(|figure| !figure.is_different());
    figures
}
