//! A generic log. Sybase ETL's own format is unknown.

use super::event::JobEvent;
use crate::loaders::common::plain_log;
use crate::sql::starts_with_ddl_keyword;
use crate::text::format_count;
use crate::trace::{
    BatchRequest, EventContext, EventKind, FailureCause, Log, LogLevel, RecordResultKind, Reply, TransactionEnd,
};

pub(super) fn write_event(context: EventContext<'_>, log: &mut Log) {
    match &context.event().kind {
        EventKind::Started => log.write_line(LogLevel::Plain, || "Job starts".into()),
        EventKind::Loader(_) => {
            if let Some(event) = context.get_loader_event::<JobEvent>() {
                log.write_event(event.get_log_level(), "", event);
            }
        }
        EventKind::Request(request) => write_request(context, request, log),
        EventKind::Statement(index) => {
            plain_log::write_statement(&context.trace.statements[*index as usize], log);
            if context.event().transaction_end == Some(TransactionEnd::Committed)
                && starts_with_ddl_keyword(&context.trace.statements[*index as usize].text)
            {
                log.write_line(LogLevel::Warning, || "DDL commits the connection's open work".into());
            }
        }
        EventKind::Commit => log.write_line(LogLevel::Success, || "Committed".into()),
        EventKind::Finished if context.step_counters().is_left_open => log.write_line(LogLevel::Warning, || {
            "The simulation was left open, so its pending work is rolled back".into()
        }),
        EventKind::Finished if context.step_counters().exit_code == Some(0) => {
            log.write_line(LogLevel::Success, || "Job succeeded".into())
        }
        EventKind::Finished => log.write_line(LogLevel::Error, || "Job failed".into()),
        EventKind::Begin | EventKind::Applied { .. } => {}
    }
}

fn write_request(context: EventContext<'_>, request: &BatchRequest, log: &mut Log) {
    let trace = context.trace;
    let load = context.trace.get_load(request.load);
    if let Reply::Failed(failure) | Reply::Refused(failure) = request.reply {
        let position = if let FailureCause::Record { position, .. } = trace.get_failure(failure).cause {
            position
        } else {
            request.start
        };
        return log.write_record_line(load.get_record_id(position), LogLevel::Error, || {
            format!(
                "  Record {} failed: {}",
                load.get_record_number(position),
                plain_log::format_failure(context, failure)
            )
        });
    }
    for result in trace.get_record_results(request) {
        if let RecordResultKind::Rejected(violation) = result.kind {
            let format_text = || {
                format!(
                    "  Record {} rejected: {}",
                    load.get_record_number(result.position),
                    load.build_error(trace.dialect, result.position, violation).text
                )
            };
            log.write_record_line(load.get_record_id(result.position), LogLevel::Error, format_text);
        }
    }
    if request.end == load.end_position() {
        log.write_line(LogLevel::Plain, || format!("  {} read", format_count(load.record_count(), "record")));
    }
}
