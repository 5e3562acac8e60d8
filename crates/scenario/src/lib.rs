//! The scenario document: reading its keys, editing it, redacting its credentials and carrying it in a link.
//!
//! The TOML text is the scenario. Every change is an [`Edit`], a key path and a value applied to that text, so comments
//! and layout survive, and what is shared is exactly what was run.
//!
//! The page links this crate and not the engine, so nothing here parses SQL or knows a loader. Code that needs either
//! takes a [`Grammar`].

pub mod bteq;
mod code;
mod conversion;
pub mod course;
pub mod credentials;
mod defect;
mod document;
mod edit;
mod error;
pub mod examples;
mod fault;
mod form_values;
mod grammar;
mod identifiers;
mod latency;
pub mod limits;
pub mod link;
mod metrics;
mod migration;
mod projects;
mod redaction;
pub mod settings;
mod sources;
mod task;
pub mod text;
mod variable_file;
mod variables;

pub use code::{extract_sql_and_scripts, is_code_key};
pub use conversion::Conversion;
pub use defect::{DefectKind, describe_defect};
pub use document::{FORMAT_VERSION, locate_error, parse_document};
pub use edit::apply_edits;
pub use error::{Edit, Fix, KeyPath, Position, Result, ScenarioError, Segment};
pub use fault::{FaultKind, KILL_TIMING_KEYS};
pub use form_values::{parse_float, parse_integer, parse_name_list, parse_percentage};
pub use grammar::Grammar;
pub use identifiers::{is_same_name, quote_identifier};
pub use latency::Latencies;
pub use metrics::{METRICS, Metric, RunMetrics};
pub use migration::{Transactionality, build_migration_edits};
pub use projects::{list_item_paths, list_projects, start_simulation, update_simulation};
pub use redaction::{redact_for_storage, redact_known_credentials};
pub use sources::{
    add_existing_rows, build_cleaned_name, build_export_name, describe_replaced_data, find_requested_name,
    get_data_name, list_loads, list_requested_files, list_sources, reads_file, remove_source, replace_data,
};
pub use task::{Challenge, Prediction};
pub use variable_file::parse_variable_file;
pub use variables::{ShellReference, Variables, build_missing_variables_error, iter_shell_references};
