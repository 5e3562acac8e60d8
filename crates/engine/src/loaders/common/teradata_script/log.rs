//! What the utilities print alike.

use super::Program;
use super::event::ScriptEvent;
use crate::loaders::common::teradata_load::{LoadEvent, TaskOutcome};
use crate::loaders::common::teradata_log::format_success;
use crate::trace::{EventContext, EventKind, Log, LogLevel, Reply};

/// The start of a message, such as `**** 02:00:00 `.
pub fn format_time_prefix(context: EventContext<'_>) -> String {
    let time = context.get_start_time();
    format!("**** {:02}:{:02}:{:02} ", time.hour(), time.minute(), time.second())
}

pub fn write_event<P: Program>(context: EventContext<'_>, log: &mut Log) {
    match &context.event().kind {
        EventKind::Loader(_) if let Some(event) = context.get_loader_event::<ScriptEvent>() => {
            log.write_event(event.get_log_level(), "", event)
        }
        EventKind::Loader(_) => context
            .get_loader_event::<LoadEvent>()
            .into_iter()
            .for_each(|event| P::write_load_event(event, context, log)),
        EventKind::Statement(index) => {
            let statement = &context.trace.statements[*index as usize];
            log.echo_statement(&statement.text);
            match &statement.result {
                Ok(result) => log.write_line(LogLevel::Plain, || {
                    format_time_prefix(context) + format_success(*result).trim_start_matches([' ', '*'])
                }),
                Err(error) => log.write_line(LogLevel::Error, || {
                    format_time_prefix(context) + &P::format_error(&error.code, &error.text)
                }),
            }
        }
        EventKind::Request(_) => write_request_failure::<P>(context, log),
        EventKind::Finished => {
            let exit_code = context.step_counters().exit_code.unwrap_or_default();
            let level = if exit_code == 0 { LogLevel::Success } else { LogLevel::Error };
            log.write_line(level, || format!("     Highest return code encountered = '{exit_code}'."));
            P::write_closing_lines(context, log);
        }
        EventKind::Started | EventKind::Begin | EventKind::Commit | EventKind::Applied { .. } => {}
    }
}

/// Writes the fault that failed a request. A bad record goes to an error table, and is not in the log.
fn write_request_failure<P: Program>(context: EventContext<'_>, log: &mut Log) {
    if let EventKind::Request(request) = context.event().kind
        && let Reply::Failed(failure) = request.reply
        && let Some(error) = context.trace.get_failure(failure).cause.fault_message(context.trace.dialect)
    {
        log.write_line(LogLevel::Error, || format_time_prefix(context) + &P::format_error(&error.code, &error.text));
    }
}

/// Writes the counters of each import, as MultiLoad and TPump do.
pub fn write_record_counts(outcome: &TaskOutcome, log: &mut Log) {
    for (import, number) in outcome.imports.iter().zip(1..) {
        log.write_line(LogLevel::Plain, || format!("     IMPORT {number}"));
        let counts = [
            ("Candidate records considered:", import.read_count),
            ("Apply conditions satisfied:", import.apply_count),
            ("Candidate records not applied:", import.unapplied_count),
            ("Candidate records rejected:", import.rejected_count),
        ];
        for (label, count) in counts {
            log.write_line(LogLevel::Plain, || format!("     {label:<31}{count:>10}"));
        }
    }
}

/// Writes the changed rows of each table, under a line that starts with `prefix`.
pub fn write_table_changes(outcome: &TaskOutcome, prefix: &str, log: &mut Log) {
    for table in &outcome.tables {
        log.write_line(LogLevel::Plain, || format!("{prefix}Statistics for table {}:", table.name));
        let counts =
            [("Inserts:", table.inserted_count), ("Updates:", table.updated_count), ("Deletes:", table.deleted_count)];
        for (label, count) in counts {
            log.write_line(LogLevel::Plain, || format!("        {label}{count:>12}"));
        }
    }
}
