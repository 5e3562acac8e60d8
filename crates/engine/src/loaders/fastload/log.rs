//! What FastLoad prints about a load.

use crate::loaders::common::teradata_load::{LoadEvent, TaskEnd, TaskOutcome};
use crate::loaders::common::teradata_script::{WARNING_EXIT_CODE, format_time_prefix};
use crate::trace::{EventContext, Log, LogLevel};

pub(super) fn write_load_event(event: &LoadEvent, context: EventContext<'_>, log: &mut Log) {
    let prefix = format_time_prefix(context);
    let mut write = |text: &str| log.write_line(LogLevel::Plain, || format!("{prefix}{text}"));
    match event {
        LoadEvent::Preparing { .. } => write("BEGIN LOADING COMPLETE"),
        LoadEvent::Restarting => write("FastLoad is continuing a paused job"),
        LoadEvent::AcquisitionStarted { checkpoint: 0 } => write("Starting to send to RDBMS"),
        LoadEvent::AcquisitionStarted { checkpoint } => {
            write(&format!("Starting to send to RDBMS with record {}", checkpoint + 1))
        }
        LoadEvent::ApplicationStarted => write("Finished sending rows to the RDBMS"),
        LoadEvent::Finished { outcome, .. } if outcome.end == TaskEnd::Paused => {
            write(&format!("{} records sent to the RDBMS", outcome.count_sent_records()))
        }
        LoadEvent::Finished { outcome, .. } => {
            write("END LOADING COMPLETE");
            write_totals(outcome, log);
        }
        _ => log.write_event(event.get_log_level(), &prefix, event),
    }
}

fn write_totals(outcome: &TaskOutcome, log: &mut Log) {
    let table = &outcome.tables[0];
    let skipped_count = outcome.sum_imports(|import| import.skipped_count);
    let mut write = |label: &str, count: u32, suffix: &str| {
        log.write_line(LogLevel::Plain, || format!("     {label:<32}=  {count}{suffix}"))
    };
    write("Total Records Read", skipped_count + outcome.sum_imports(|import| import.read_count), "");
    if skipped_count > 0 {
        write(" - skipped by RECORD command", skipped_count, "");
        write(" - sent to the RDBMS", outcome.count_sent_records(), "");
    }
    for (label, count) in [("Total Error Table 1", table.error_count), ("Total Error Table 2", table.violation_count)] {
        let is_dropped = count == 0 && !outcome.keeps_empty_error_tables;
        write(label, count, if is_dropped { "  ---- Table has been dropped" } else { "" });
    }
    write("Total Inserts Applied", table.inserted_count, "");
    write("Total Duplicate Rows", table.identical_count, "");
}

pub(super) fn write_closing_line(context: EventContext<'_>, log: &mut Log) {
    let is_paused = context.step_counters().exit_code == Some(WARNING_EXIT_CODE);
    log.write_line(LogLevel::Plain, || {
        format_time_prefix(context) + if is_paused { "FastLoad Paused" } else { "FDL4818 FastLoad Terminated" }
    });
}
