//! A TPump script, run unchanged.

use super::settings::MAX_PACK;
use super::{log, rules};
use crate::Result;
use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_load::{DIALECT, LoadEvent, Serialization, StreamTask};
use crate::loaders::common::teradata_script::{
    Environment, Interpreter, Program, Script, SupportInterpreter, Task, TaskSyntax, parse_error_limit,
    skip_session_option,
};
use crate::loaders::{Capabilities, LoaderDescriptor, LoaderFactory};
use crate::sql::TableName;
use crate::trace::{EventContext, FaultKind, Log};

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "tpump",
    label: TpumpProgram::NAME,
    summary: "Teradata's continuous loader, running your own script.",
    dialect: Some(DIALECT),
    primary_settings: &["script"],
    tunable_settings: &[],
    capabilities: Capabilities::NONE,
    commit_unit: "pack",
    faults: FaultKind::COMMON,
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<Script<TpumpProgram>>(),
};

static TASK_SYNTAX: TaskSyntax = TaskSyntax { name: TpumpProgram::NAME, keyword: "LOAD", parse_begin };

#[derive(Debug)]
pub(super) struct TpumpProgram;

impl Program for TpumpProgram {
    const NAME: &'static str = "TPump";
    const OWN_COMMANDS: &'static [&'static str] = &["BEGIN LOAD", "END LOAD"];
    const STOPS_AT_SQL_ERROR: bool = false;

    fn create_interpreter<'a>(environment: &'a Environment<'a>) -> Box<dyn Interpreter + 'a> {
        Box::new(SupportInterpreter::new(environment, &TASK_SYNTAX))
    }

    fn format_error(code: &str, text: &str) -> String {
        format!("RDBMS failure{}{code}: {text}", if code.is_empty() { "" } else { ", " })
    }

    fn write_load_event(event: &LoadEvent, context: EventContext<'_>, log: &mut Log) {
        log::write_load_event(event, context, log);
    }
}

/// Parses what follows `.BEGIN`.
fn parse_begin(cursor: &mut Cursor<'_>, log_table: &TableName, job_name: Option<&str>) -> Result<Task> {
    cursor.expect_keywords("LOAD")?;
    let error_table = TableName { schema: None, name: format!("{}_ET", job_name.unwrap_or("dryload")) };
    let mut task = StreamTask::new(error_table, log_table.clone());
    task.shares_log_table = true;
    // Without .NAME, each real job gets a name of its own, and so never finds its error table in use.
    task.appends_errors = job_name.is_none();
    task.session_count = 0;
    task.serialization = Serialization::ByRow;
    while !cursor.is_at_end() {
        parse_option(cursor, &mut task)?;
    }
    if task.session_count == 0 {
        return Err(cursor.build_error("A .BEGIN LOAD needs SESSIONS, with a count of at least 1."));
    }
    Ok(Task::Stream(task))
}

fn parse_option(cursor: &mut Cursor<'_>, task: &mut StreamTask) -> Result<()> {
    if cursor.consume_keywords("SESSIONS") {
        task.session_count = cursor.parse_integer()?;
        cursor.consume_integer();
    } else if cursor.consume_keywords("ERRORTABLE") {
        task.error_table = cursor.parse_table_name()?;
        task.appends_errors = false;
    } else if cursor.consume_keywords("APPEND") {
        task.appends_errors = true;
    } else if cursor.consume_keywords("NODROP") {
        task.keeps_empty_error_table = true;
    } else if cursor.consume_keywords("ERRLIMIT") {
        task.error_limit = parse_error_limit(cursor)?;
    } else if cursor.consume_keywords("CHECKPOINT") {
        task.checkpoint_seconds = cursor.parse_integer()?.saturating_mul(60);
    } else if cursor.consume_keywords("PACK") {
        task.pack = cursor.parse_integer()?.clamp(1, MAX_PACK);
    } else if cursor.consume_keywords("PACKMAXIMUM") {
        task.pack = MAX_PACK;
    } else if cursor.consume_keywords("ROBUST") {
        task.is_robust = parse_switch(cursor);
    } else if cursor.consume_keywords("SERIALIZE") {
        task.serialization =
            if parse_switch(cursor) { Serialization::ByFields(Vec::new()) } else { Serialization::Off };
    } else if cursor.consume_any(&["ARRAYSUPPORT", "LATENCY", "RATE", "RETRYTIMES", "MACRODB"]) {
        cursor.parse_name("the option's value")?;
    } else if !cursor.consume_any(&["QUEUETABLE", "NOMONITOR", "NOATOMICUPSERT", "NOTIMERPROCESS"]) {
        skip_session_option(cursor)?;
    }
    Ok(())
}

/// Parses an optional ON or OFF.
fn parse_switch(cursor: &mut Cursor<'_>) -> bool {
    cursor.consume_one_of(&[("ON", true), ("OFF", false)]) != Some(false)
}
