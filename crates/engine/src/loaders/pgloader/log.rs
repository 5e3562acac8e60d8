//! What pgloader prints, without timestamps.

use super::event::{ReadFailed, Summary};
use super::retry::find_error_position;
use crate::trace::{EventContext, EventKind, FailureCause, Load, Log, LogLevel, Reply};

pub(super) fn write_event(context: EventContext<'_>, log: &mut Log) {
    match &context.event().kind {
        EventKind::Statement(index) => {
            let statement = &context.trace.statements[*index as usize];
            let Err(error) = &statement.result else { return };
            if statement.text.is_empty() {
                log.write_line(LogLevel::Error, || "FATAL Failed to prepare target PostgreSQL table.".into());
                log.write_line(LogLevel::Error, || format!("FATAL Database error {}: {}", error.code, error.text));
            } else {
                log.write_line(LogLevel::Error, || format!("ERROR Database error {}: {}", error.code, error.text));
                log.write_line(LogLevel::Plain, || {
                    format!("QUERY: {}", crate::text::truncate_for_display(&statement.text))
                });
            }
        }
        EventKind::Request(request) => {
            if let Reply::Failed(failure) = request.reply {
                let cause = context.trace.get_failure(failure).cause;
                write_failure(context, context.trace.get_load(request.load), cause, log);
            }
        }
        EventKind::Loader(_) if let Some(event) = context.get_loader_event::<ReadFailed>() => {
            log.write_record_line(event.record, LogLevel::Error, || event.to_string());
        }
        EventKind::Loader(id) => {
            let level = if context.get_loader_event::<Summary>().is_some() { LogLevel::Plain } else { LogLevel::Error };
            log.write_event(level, "", context.trace.get_loader_event(*id));
        }
        _ => {}
    }
}

fn write_failure(context: EventContext<'_>, load: &Load, cause: FailureCause, log: &mut Log) {
    let format_error = || {
        let error = context.trace.build_error(cause);
        let text = error.map_or_default(|error| format!("Database error {}: {}", error.code, error.text));
        match cause {
            FailureCause::LostReply => format!("ERROR [PostgreSQL {:?}] {text}", format_table_name(load)),
            FailureCause::Deadlock => format!("ERROR Non-retryable error {text}"),
            _ => format!("ERROR PostgreSQL [{:?}] {text}", format_table_name(load)),
        }
    };
    let FailureCause::Record { position, statement_number, .. } = cause else {
        log.write_line(LogLevel::Error, format_error);
        if cause == FailureCause::LostReply {
            log.write_line(LogLevel::Error, || "ERROR Copy Batch reconnecting to PostgreSQL".into());
        }
        return;
    };
    let record = load.get_record_id(position);
    log.write_record_line(record, LogLevel::Error, format_error);
    if find_error_position(cause).is_some() {
        log.write_record_line(record, LogLevel::Plain, || {
            format!("CONTEXT: COPY {}, line {statement_number}", load.definition().name.name.to_lowercase())
        });
    }
}

pub(super) fn format_table_name(load: &Load) -> String {
    let name = &load.definition().name;
    format!("\"{}\".\"{}\"", name.schema.as_deref().unwrap_or("public"), name.name).to_lowercase()
}
