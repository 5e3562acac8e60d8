//! A Teradata MultiLoad script, run unchanged.
//!
//! A job has SQL and tasks. An import task changes up to five tables with the Update protocol, and a delete task
//! deletes from one. The job's log table lets a rerun of the same script resume where it stopped.

mod begin;
mod log;
mod rules;

use crate::loaders::common::teradata_load::{DIALECT, LoadEvent};
use crate::loaders::common::teradata_script::{
    Environment, Interpreter, Program, Script, SupportInterpreter, TaskSyntax,
};
use crate::loaders::{Capabilities, LoaderDescriptor, LoaderFactory};
use crate::trace::{EventContext, FaultKind, Log};

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "multiload",
    label: MultiLoad::NAME,
    summary: "Teradata's bulk loader for inserts, updates and deletes, running your own script.",
    dialect: Some(DIALECT),
    primary_settings: &["script"],
    tunable_settings: &[],
    capabilities: Capabilities::NONE,
    commit_unit: "block",
    faults: &[FaultKind::Kill, FaultKind::LostReply, FaultKind::DatabaseFull],
    fault_keys: &["phase"],
    rules: rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<Script<MultiLoad>>(),
};

static TASK_SYNTAX: TaskSyntax =
    TaskSyntax { name: MultiLoad::NAME, keyword: "MLOAD", parse_begin: begin::parse_begin };

#[derive(Debug)]
struct MultiLoad;

impl Program for MultiLoad {
    const NAME: &'static str = "MultiLoad";
    const OWN_COMMANDS: &'static [&'static str] =
        &["BEGIN MLOAD", "BEGIN IMPORT MLOAD", "BEGIN DELETE MLOAD", "END MLOAD"];
    const STOPS_AT_SQL_ERROR: bool = false;

    fn create_interpreter<'a>(environment: &'a Environment<'a>) -> Box<dyn Interpreter + 'a> {
        Box::new(SupportInterpreter::new(environment, &TASK_SYNTAX))
    }

    fn format_error(code: &str, text: &str) -> String {
        format!("UTY0805 DBC failure{}{code}: {text}", if code.is_empty() { "" } else { ", " })
    }

    fn write_load_event(event: &LoadEvent, context: EventContext<'_>, log: &mut Log) {
        log::write_load_event(event, context, log);
    }
}
