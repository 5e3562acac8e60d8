//! A generic log. The exceptions' messages and the names of the counts are Spring Batch's own.

use super::event::ReadFailed;
use super::state::SkipCountsByStep;
use crate::loaders::common::plain_log;
use crate::trace::{Attempt, BatchRequest, EventContext, EventKind, FailureCause, FailureId, Log, LogLevel, Reply};
use crate::types::ViolationKind;

pub(super) fn write_event(context: EventContext<'_>, log: &mut Log) {
    if let Some(event) = context.get_loader_event::<ReadFailed>() {
        return log.write_record_line(event.record, LogLevel::Error, || event.to_string());
    }
    match &context.event().kind {
        EventKind::Started => log.write_line(LogLevel::Plain, || "Executing step: [load]".into()),
        EventKind::Statement(index) => plain_log::write_statement(&context.trace.statements[*index as usize], log),
        EventKind::Loader(id) => log.write_event(LogLevel::Error, "", context.trace.get_loader_event(*id)),
        EventKind::Request(request) => {
            if let Reply::Failed(failure) = request.reply {
                write_failure(context, request, failure, log);
            }
        }
        EventKind::Finished => write_step_status(context, log),
        EventKind::Begin | EventKind::Commit | EventKind::Applied { .. } => {}
    }
}

fn write_failure(context: EventContext<'_>, request: &BatchRequest, failure: FailureId, log: &mut Log) {
    let load = context.trace.get_load(request.load);
    let first_number = load.get_record_number(request.start);
    let last_number = load.get_record_number(request.end - 1);
    let format_error = || match context.trace.get_failure(failure).cause {
        FailureCause::Record { violation, .. } if violation.kind == ViolationKind::NoMatch => {
            "EmptyResultDataAccessException: an item did not update any rows".into()
        }
        _ => plain_log::format_failure(context, failure),
    };
    match request.attempt {
        Attempt::First => log.write_line(LogLevel::Warning, || {
            format!("The chunk of items {first_number} to {last_number} is rolled back: {}", format_error())
        }),
        _ => log.write_record_line(load.get_record_id(request.start), LogLevel::Error, || {
            format!("Item {first_number} fails by itself: {}", format_error())
        }),
    }
}

fn write_step_status(context: EventContext<'_>, log: &mut Log) {
    let counters = context.step_counters();
    let (level, status) =
        if counters.exit_code == Some(0) { (LogLevel::Success, "COMPLETED") } else { (LogLevel::Error, "FAILED") };
    let skips = context.trace.loader_states.get::<SkipCountsByStep>().map_or_default(|skips| skips.get(context.step));
    log.write_line(level, || {
        format!(
            "Step: [load] status={status}, writeCount={}, readSkipCount={}, writeSkipCount={}",
            counters.accepted_count, skips.read_count, skips.write_count
        )
    });
}
