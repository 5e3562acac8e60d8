//! The scripts of FastLoad, MultiLoad and TPump.
//!
//! A [`Program`] supplies an [`Interpreter`], which reads commands and yields [`Instruction`]s: SQL, load tasks and
//! exits. A MultiLoad variable can hold the result of earlier work, so a script is interpreted twice:
//!
//! ```text
//! planning   finds syntax errors, and lists the SQL and loads of every branch that results could select
//! running    executes each instruction, and gives the interpreter its result
//! ```
//!
//! MultiLoad and TPump share one interpreter, in `support/`, as they share Teradata's support environment.

mod command;
mod event;
mod instruction;
mod layout;
mod log;
mod plan;
mod record_format;
mod recovery;
mod rules;
mod run;
mod settings;
mod support;

use crate::loaders::common::teradata_load::LoadEvent;
use crate::trace::{EventContext, Log};

pub use command::{Command, CommandReader, CommandStyle};
pub use instruction::{Action, Environment, Instruction, Interpreter, JobStatus, Obstacle, Task};
pub use layout::{FieldType, Layout};
pub use log::{format_time_prefix, write_event, write_record_counts, write_table_changes};
pub use record_format::RecordSyntax;
pub use recovery::{list_bulk_actions, list_stream_actions};
pub(crate) use rules::ALL as RULES;
pub use run::{SEVERE_EXIT_CODE, WARNING_EXIT_CODE};
pub use settings::Script;
pub use support::{SupportInterpreter, TaskSyntax, parse_error_limit, skip_session_option};

/// One of the utilities.
pub trait Program: std::fmt::Debug + 'static {
    const NAME: &'static str;
    /// The first words of the commands that only this program has.
    const OWN_COMMANDS: &'static [&'static str];
    /// Whether SQL that fails ends the job, unless it drops a missing table.
    const STOPS_AT_SQL_ERROR: bool;

    fn create_interpreter<'a>(environment: &'a Environment<'a>) -> Box<dyn Interpreter + 'a>;

    /// Formats the database's error `code` and its `text`.
    fn format_error(code: &str, text: &str) -> String;

    fn write_load_event(event: &LoadEvent, context: EventContext<'_>, log: &mut Log);

    /// Writes the lines after the highest return code.
    fn write_closing_lines(_context: EventContext<'_>, _log: &mut Log) {}
}
