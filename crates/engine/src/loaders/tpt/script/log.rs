//! What tbuild prints.

use super::event::JobEvent;
use super::state::JobState;
use crate::catalog::DatabaseError;
use crate::execution::CommandTag;
use crate::loaders::common::teradata_load::{LoadEvent, is_reader_error};
use crate::loaders::tpt::log::format_database_error;
use crate::trace::{EventContext, EventKind, FailureCause, Log, LogLevel, Reply};

/// `has_error_table` says whether the operator of this name diverts a bad record, which is then not in the log.
pub(super) fn write_event(
    job_name: &str,
    has_error_table: impl Fn(&str) -> bool,
    context: EventContext<'_>,
    log: &mut Log,
) {
    let state = context.trace.loader_states.get::<JobState>();
    let operator_name = state.and_then(|state| state.find_operator_name(context.event_id)).unwrap_or_default();
    let format_prefix = || format!("{operator_name}: ");
    let write_error = |log: &mut Log, error: &DatabaseError| {
        log.write_line(LogLevel::Error, || match error.code.is_empty() {
            true => error.text.to_string(),
            false => format_database_error(operator_name, error),
        })
    };
    match &context.event().kind {
        EventKind::Loader(_) if let Some(event) = context.get_loader_event::<JobEvent>() => {
            let prefix = if event.is_from_operator() { format_prefix() } else { String::new() };
            log.write_event(event.get_log_level(), &prefix, event);
        }
        EventKind::Loader(_) => match context.get_loader_event::<LoadEvent>() {
            // The reader reports these itself.
            Some(LoadEvent::RecordsNotSent { .. }) | None => {}
            Some(event @ LoadEvent::ReaderStopped { .. }) => log.write_event(LogLevel::Error, "DataConnector: ", event),
            Some(event) => log.write_event(event.get_log_level(), &format_prefix(), event),
        },
        EventKind::Statement(index) => match &context.trace.statements[*index as usize].result {
            Ok(result) => {
                let label = match result.tag {
                    CommandTag::Insert => "Rows Inserted:",
                    CommandTag::Update => "Rows Updated: ",
                    CommandTag::Delete => "Rows Deleted: ",
                    _ => return,
                };
                log.write_line(LogLevel::Plain, || format!("{operator_name}: {label} {}", result.row_count));
            }
            Err(error) => write_error(log, error),
        },
        EventKind::Request(request) if let Reply::Failed(failure) = request.reply => {
            let cause = context.trace.get_failure(failure).cause;
            let is_diverted = matches!(cause, FailureCause::Record { violation, .. }
                if is_reader_error(violation) || has_error_table(operator_name));
            if !is_diverted && let Some(error) = context.trace.build_error(cause) {
                write_error(log, &error);
            }
        }
        EventKind::Finished => match context.step_counters().exit_code.unwrap_or_default() {
            0 => log.write_line(LogLevel::Success, || format!("Job {job_name} completed successfully")),
            exit_code => log.write_line(LogLevel::Error, || format!("Job {job_name} terminated (status {exit_code})")),
        },
        _ => {}
    }
}
