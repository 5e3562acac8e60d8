//! The protocols of Teradata's load utilities, which FastLoad, MultiLoad, TPump and TPT's operators all speak.
//!
//! A loader describes its job, and a protocol runs it:
//!
//! ```text
//! Input (file, format, fields, range) --+
//!                                       +--> Import --+--> BulkTask:   Load (FastLoad) and Update (MultiLoad)
//! Apply (statements, marks, condition) -+             +--> StreamTask: Stream (TPump)
//! ```
//!
//! Each statement of an import is one load of its file. A protocol reports its progress as [`LoadEvent`]s, which each
//! loader prints in its own words, and returns a [`TaskOutcome`], from which the loader derives its exit code.
//!
//! The client rejects a malformed record while it reads the file. Such a *reader error* is in no error table, and does
//! not count towards an error limit.

mod auxiliary_table;
mod bulk;
mod error_limit;
mod event;
mod import;
mod input;
mod insert;
mod open_import;
mod rules;
mod statistics;
mod stream;

use crate::dialect::{Dialect, teradata};

pub use auxiliary_table::{drop_auxiliary_table, open_log_table};
pub use bulk::{BulkTask, RecoverySteps, Restart, TargetTables, find_started_task};
pub use error_limit::ErrorLimit;
pub use event::LoadEvent;
pub use import::{Apply, CONDITION_MODE, Import, Marks};
pub use input::{Field, FileFormat, Input, parse_condition, replace_names};
pub use insert::run_insert_task;
pub use open_import::{find_statement_error, is_reader_error};
pub(crate) use rules::ALL as RULES;
pub use rules::{explain_failure, find_outcome_rule};
pub use statistics::{TableStatistics, TaskEnd, TaskOutcome};
pub use stream::{Serialization, StreamTask};

pub const DIALECT: Dialect = teradata::DEFINITION.dialect();
