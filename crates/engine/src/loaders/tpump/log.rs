//! What TPump prints about a task.

use crate::loaders::common::teradata_load::LoadEvent;
use crate::loaders::common::teradata_script::{format_time_prefix, write_record_counts, write_table_changes};
use crate::trace::{EventContext, Log, LogLevel};

pub(super) fn write_load_event(event: &LoadEvent, context: EventContext<'_>, log: &mut Log) {
    let prefix = format_time_prefix(context);
    match event {
        LoadEvent::Preparing { .. } => {}
        LoadEvent::StreamStarted { checkpoint } => {
            log.write_line(LogLevel::Plain, || format!("{prefix}TPump import starts at record {}", checkpoint + 1))
        }
        LoadEvent::Finished { outcome, .. } => {
            write_record_counts(outcome, log);
            let error_count = outcome.sum_tables(|table| table.error_count);
            let level = if error_count == 0 { LogLevel::Plain } else { LogLevel::Warning };
            log.write_line(level, || format!("     Errors loggable to error table:{error_count:>10}"));
            write_table_changes(outcome, &prefix, log);
        }
        _ => log.write_event(event.get_log_level(), &prefix, event),
    }
}
