//! The log style of psql and gsql.

use super::copy_data::CopyData;
use crate::catalog::{DatabaseError, StatementError};
use crate::execution::{CommandResult, CommandTag};
use crate::storage::RecordId;
use crate::trace::{
    BatchRequest, EventContext, EventKind, FailureCause, Log, LogLevel, Operation, RecordResultKind, StatementTrace,
    TransactionEnd,
};
use crate::types::ViolationKind;

/// How a request carried its records, which changes the wording of its errors.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    /// As the data of a COPY. Errors name the line.
    Copy,
    /// As values in a statement.
    Values,
}

/// Writes the lines of any event other than a request that carries records.
pub fn write_other_event(context: EventContext<'_>, log: &mut Log) {
    match context.event().kind {
        EventKind::Begin => log.write_line(LogLevel::Plain, || "BEGIN".into()),
        EventKind::Commit if context.event().transaction_end == Some(TransactionEnd::Committed) => {
            log.write_line(LogLevel::Success, || "COMMIT".into())
        }
        EventKind::Commit => log.write_line(LogLevel::Error, || "ROLLBACK".into()),
        EventKind::Statement(index) => write_statement(&context.trace.statements[index as usize], log),
        _ => {}
    }
}

pub fn write_statement(statement: &StatementTrace, log: &mut Log) {
    log.echo_statement(&statement.text);
    write_statement_result(statement, "", log);
}

/// Here and below, `prefix` is the `psql:file:line: ` that starts each message of a script.
pub fn write_statement_result(statement: &StatementTrace, prefix: &str, log: &mut Log) {
    match &statement.result {
        Ok(result) => log.write_line(LogLevel::Plain, || format_command_tag(*result)),
        Err(error) => write_error(error, prefix, None, log),
    }
}

pub fn format_command_tag(CommandResult { tag: verb, row_count: rows }: CommandResult) -> String {
    match verb {
        CommandTag::Insert => format!("INSERT 0 {rows}"),
        CommandTag::Update => format!("UPDATE {rows}"),
        CommandTag::Delete => format!("DELETE {rows}"),
        CommandTag::Merge => format!("MERGE {rows}"),
        CommandTag::Select => format!("SELECT {rows}"),
        CommandTag::Copy => format!("COPY {rows}"),
        CommandTag::Create => "CREATE TABLE".into(),
        CommandTag::Drop => "DROP TABLE".into(),
        CommandTag::Alter | CommandTag::Release => "ALTER TABLE".into(),
        CommandTag::Begin => "BEGIN".into(),
        CommandTag::Commit => "COMMIT".into(),
        CommandTag::RollBack => "ROLLBACK".into(),
        CommandTag::Unchecked => "(not simulated)".into(),
        CommandTag::SetDefaultDatabase => "SET".into(),
        CommandTag::Utility(tag) => tag.into(),
        CommandTag::Skip => "(skipped: it has no effect on a load)".into(),
    }
}

/// `record` is the record that caused `error`.
pub fn write_error(error: &DatabaseError, prefix: &str, record: Option<RecordId>, log: &mut Log) {
    let mut write_field = |level: LogLevel, prefix: &str, label: &str, text: &str| {
        let format_line = || format!("{prefix}{label}:  {text}");
        match record {
            Some(record) => log.write_record_line(record, level, format_line),
            None => log.write_line(level, format_line),
        }
    };
    write_field(LogLevel::Error, prefix, "ERROR", &error.text);
    for (label, text) in [("DETAIL", &error.detail), ("HINT", &error.hint), ("CONTEXT", &error.context)] {
        text.iter().for_each(|text| write_field(LogLevel::Plain, "", label, text));
    }
}

/// Writes the error of a request that was sent in an aborted transaction block.
pub fn write_aborted_error(context: EventContext<'_>, prefix: &str, log: &mut Log) {
    log.write_line(LogLevel::Error, || {
        let error = context.trace.dialect.format_statement_error(&StatementError::TransactionIsAborted);
        format!("{prefix}ERROR:  {}", error.text)
    });
}

/// Returns the command tag and row count of a successful request.
pub fn get_command_result(context: EventContext<'_>, request: &BatchRequest) -> CommandResult {
    let unmatched_count = context
        .trace
        .get_record_results(request)
        .iter()
        .filter(|result| result.kind != RecordResultKind::Updated)
        .count();
    let verb = match context.trace.get_load(request.load).operation {
        Operation::Insert | Operation::Upsert => CommandTag::Insert,
        Operation::Update => CommandTag::Update,
        Operation::Delete => CommandTag::Delete,
    };
    CommandResult { tag: verb, row_count: (request.positions().len() - unmatched_count) as u32 }
}

/// Writes the error of a failed request.
pub fn write_failure(
    context: EventContext<'_>,
    request: &BatchRequest,
    cause: FailureCause,
    transfer: Transfer,
    prefix: &str,
    log: &mut Log,
) {
    let dialect = context.trace.dialect;
    let FailureCause::Record { load, position, statement_number: statement, violation } = cause else {
        let format_text = || cause.fault_message(dialect).map_or_default(|message| message.text);
        return log.write_line(LogLevel::Error, || {
            format!("{prefix}{}{}", if cause == FailureCause::LostReply { "" } else { "ERROR:  " }, format_text())
        });
    };
    let load = context.trace.get_load(load);
    let record = load.get_record_id(position);
    let build_message = || load.build_error(dialect, position, violation);
    if transfer == Transfer::Copy {
        let mut error = build_message();
        let contexts = error.context.take().into_iter().chain(CopyData::new(load).format_context(position, violation));
        error.context = contexts.reduce(|inner, outer| format!("{inner}\n{outer}"));
        return write_error(&error, prefix, Some(record), log);
    }
    // A load may have as many failed INSERTs as records. So a message whose kind tells its number of lines is built only
    // if those are in the log's window.
    let has_detail = match violation.kind {
        ViolationKind::FieldCount
        | ViolationKind::InvalidNumber
        | ViolationKind::InvalidDate
        | ViolationKind::TooLong => false,
        ViolationKind::NotNull | ViolationKind::DuplicateKey | ViolationKind::ForeignKey => true,
        _ => return write_error(&build_message(), prefix, Some(record), log),
    };
    let format_text = || match violation.kind {
        ViolationKind::FieldCount if statement > 1 && request.positions().len() > 1 => {
            "VALUES lists must all be the same length".into()
        }
        ViolationKind::FieldCount if violation.subject_index() < load.prepared.binding.field_count => {
            dialect.format_statement_error(&StatementError::TooFewValues).text
        }
        ViolationKind::FieldCount => dialect.format_statement_error(&StatementError::TooManyValues).text,
        _ => build_message().text,
    };
    log.write_record_line(record, LogLevel::Error, || format!("{prefix}ERROR:  {}", format_text()));
    if has_detail {
        log.write_record_line(record, LogLevel::Plain, || {
            format!("DETAIL:  {}", build_message().detail.unwrap_or_default())
        });
    }
}
