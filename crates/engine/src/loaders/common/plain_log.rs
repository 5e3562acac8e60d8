//! A generic log style, for the loaders whose real log format is unknown.

use crate::catalog::DatabaseError;
use crate::execution::{CommandResult, CommandTag};
use crate::text::format_count;
use crate::trace::{EventContext, FailureId, Log, LogLevel, StatementTrace};

pub fn write_statement(statement: &StatementTrace, log: &mut Log) {
    log.echo_statement(&statement.text);
    match &statement.result {
        Ok(CommandResult { tag: CommandTag::Skip, .. }) => {
            log.write_line(LogLevel::Plain, || "Skipped: it has no effect on a load".into())
        }
        Ok(CommandResult { tag: CommandTag::Unchecked, .. }) => {
            log.write_line(LogLevel::Plain, || "Not simulated".into())
        }
        Ok(CommandResult {
            tag: CommandTag::Insert | CommandTag::Update | CommandTag::Delete | CommandTag::Merge,
            row_count: rows,
        }) => log.write_line(LogLevel::Plain, || format!("Done: {}", format_count(*rows, "row"))),
        Ok(_) => log.write_line(LogLevel::Plain, || "Done".into()),
        Err(message) => log.write_line(LogLevel::Error, || format!("Failed: {}", format_error(message))),
    }
}

pub fn format_failure(context: EventContext<'_>, failure: FailureId) -> String {
    context.trace.build_error(context.trace.get_failure(failure).cause).as_ref().map_or_default(format_error)
}

fn format_error(message: &DatabaseError) -> String {
    if message.code.is_empty() { message.text.clone() } else { format!("{} (SQLSTATE {})", message.text, message.code) }
}
