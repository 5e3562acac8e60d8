//! A Teradata FastLoad script, run unchanged.
//!
//! FastLoad inserts into one empty table with the Load protocol. BEGIN LOADING locks the table, each INSERT sends a
//! file, and END LOADING applies the rows. A job that logs off before END LOADING is paused, and the next one adds to it.

mod define;
mod interpreter;
mod log;
mod rules;

use crate::loaders::common::teradata_load::{DIALECT, LoadEvent};
use crate::loaders::common::teradata_script::{Environment, Interpreter, Program, Script};
use crate::loaders::{Capabilities, LoaderDescriptor, LoaderFactory};
use crate::trace::{EventContext, FaultKind, Log};
use interpreter::FastLoadInterpreter;

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "fastload",
    label: FastLoad::NAME,
    summary: "Teradata's loader for empty tables, running your own script.",
    dialect: Some(DIALECT),
    primary_settings: &["script"],
    tunable_settings: &[],
    capabilities: Capabilities::NONE,
    commit_unit: "block",
    faults: &[FaultKind::Kill, FaultKind::LostReply, FaultKind::DatabaseFull],
    fault_keys: &["phase"],
    rules: rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<Script<FastLoad>>(),
};

#[derive(Debug)]
struct FastLoad;

impl Program for FastLoad {
    const NAME: &'static str = "FastLoad";
    const OWN_COMMANDS: &'static [&'static str] = &["BEGIN LOADING", "END LOADING", "SET RECORD"];
    const STOPS_AT_SQL_ERROR: bool = true;

    fn create_interpreter<'a>(environment: &'a Environment<'a>) -> Box<dyn Interpreter + 'a> {
        Box::new(FastLoadInterpreter::new(environment))
    }

    fn format_error(code: &str, text: &str) -> String {
        format!("RDBMS error{}{code}: {text}", if code.is_empty() { "" } else { " " })
    }

    fn write_load_event(event: &LoadEvent, context: EventContext<'_>, log: &mut Log) {
        log::write_load_event(event, context, log);
    }

    fn write_closing_lines(context: EventContext<'_>, log: &mut Log) {
        log::write_closing_line(context, log);
    }
}
