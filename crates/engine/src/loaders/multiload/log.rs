//! What MultiLoad prints about a task.

use crate::loaders::common::teradata_load::{LoadEvent, TaskEnd, TaskOutcome};
use crate::loaders::common::teradata_script::{format_time_prefix, write_record_counts, write_table_changes};
use crate::trace::{EventContext, Log, LogLevel};

pub(super) fn write_load_event(event: &LoadEvent, context: EventContext<'_>, log: &mut Log) {
    let prefix = format_time_prefix(context);
    match event {
        LoadEvent::Preparing { .. } => write_banner("Preliminary Phase", log),
        LoadEvent::AcquisitionStarted { checkpoint } => {
            write_banner("Acquisition Phase", log);
            if *checkpoint > 0 {
                log.write_line(LogLevel::Plain, || format!("{prefix}resuming at record {}", checkpoint + 1));
            }
        }
        LoadEvent::ApplicationStarted => write_banner("Application Phase", log),
        LoadEvent::Finished { outcome, .. } if outcome.end == TaskEnd::Completed => {
            write_record_counts(outcome, log);
            write_table_changes(outcome, &format!("{prefix}UTY0818 "), log);
            write_banner("Task Cleanup", log);
            write_error_counts(outcome, &prefix, log);
        }
        _ => log.write_event(event.get_log_level(), &prefix, event),
    }
}

fn write_banner(title: &str, log: &mut Log) {
    log.write_line(LogLevel::Plain, || format!("     ========  MultiLoad {title}  ========"));
}

fn write_error_counts(outcome: &TaskOutcome, prefix: &str, log: &mut Log) {
    for table in &outcome.tables {
        for (name, count) in table.error_table_names.iter().zip([table.error_count, table.violation_count]) {
            log.write_line(if count == 0 { LogLevel::Plain } else { LogLevel::Warning }, || match count {
                0 => format!("{prefix}UTY0821 Error table {name} is EMPTY, dropping table."),
                _ => format!("{prefix}UTY0820 Error table {name} contains {count} rows."),
            });
        }
    }
}
