//! Finds credentials in SQL, scripts and prose, and replaces them with [`PLACEHOLDER`].
//!
//! Every function here is idempotent and keeps the number of lines, so error positions stay valid.

mod commands;
mod job_variables;
mod patterns;
mod psql;
mod shell;
mod statements;
mod utility_variables;
mod variables;

pub use commands::redact_code;
pub(crate) use commands::{redact_prose, redact_records};
pub(crate) use job_variables::redact_job_file;
pub use patterns::is_credential_name;
use patterns::redact_patterns;
pub use psql::find_decompressed_file;
use shell::redact_shell_wrapper;
pub use statements::{is_sql_keyword, redact_statements};
pub use variables::{list_secret_variables, redact_variable};

pub const PLACEHOLDER: &str = "REDACTED";

/// How much is redacted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Only what its syntax marks as a credential. The result of a run does not change.
    Known,
    /// Also every value that could be one. For text that does not parse, where syntax proves nothing.
    Possible,
}

/// Compiles a regular expression on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($pattern).expect("the pattern is valid"));
        &*REGEX
    }};
}
pub(crate) use regex;

/// Splits `line` into its content and its line terminator.
pub(crate) fn split_terminator(line: &str) -> (&str, &str) {
    line.split_at(line.trim_end_matches(['\r', '\n']).len())
}

/// Whether `text` contains `word`, which is in lower case, in any ASCII case.
///
/// It is much faster than a regular expression that needs that word.
fn contains_ignoring_case(text: &str, word: &str) -> bool {
    text.to_ascii_lowercase().contains(word)
}
