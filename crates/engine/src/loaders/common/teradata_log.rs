//! The log style of Teradata's clients.

use jiff::civil::DateTime;

use crate::catalog::DatabaseError;
use crate::execution::{CommandResult, CommandTag};
use crate::trace::{Log, LogLevel, StatementTrace};

pub fn write_statement(statement: &StatementTrace, severity: &str, log: &mut Log) {
    log.echo_statement(&statement.text);
    match &statement.result {
        Ok(result) => log.write_line(LogLevel::Plain, || format_success(*result)),
        Err(message) => {
            log.write_line(LogLevel::Error, || format_error(severity, message));
            log.write_line(LogLevel::Plain, || format_statement_info(1, 0));
        }
    }
}

pub fn format_success(CommandResult { tag: verb, row_count: rows }: CommandResult) -> String {
    let rows = match rows {
        0 => "No rows".to_owned(),
        1 => "One row".to_owned(),
        row_count => format!("{row_count} rows"),
    };
    match verb {
        CommandTag::Insert => format!(" *** Insert completed. {rows} added."),
        CommandTag::Update => format!(" *** Update completed. {rows} changed."),
        CommandTag::Delete => format!(" *** Delete completed. {rows} removed."),
        CommandTag::Merge => format!(" *** Merge completed. {rows} affected."),
        CommandTag::Select => format!(" *** Query completed. {rows} found."),
        CommandTag::Create => " *** Table has been created.".into(),
        CommandTag::Drop => " *** Table has been dropped.".into(),
        CommandTag::Alter => " *** Table has been modified.".into(),
        CommandTag::Release => " *** Mload has been released.".into(),
        CommandTag::Begin => " *** Begin transaction accepted.".into(),
        CommandTag::Commit => " *** End transaction accepted.".into(),
        CommandTag::RollBack => " *** The transaction was rolled back.".into(),
        CommandTag::Unchecked => " (not simulated)".into(),
        CommandTag::SetDefaultDatabase => " *** New default database accepted.".into(),
        CommandTag::Copy | CommandTag::Utility(_) => " *** The statement was accepted.".into(),
        CommandTag::Skip => " (skipped: it has no effect on a load)".into(),
    }
}

/// `severity` is `Failure`, `Error` or `Statement Error`.
pub fn format_error(severity: &str, message: &DatabaseError) -> String {
    match &*message.code {
        "" => format!(" *** {severity}: {}", message.text),
        code => format!(" *** {severity} {code} {}", message.text),
    }
}

/// The line under an error. `statement_number` counts from 1 within the request.
pub fn format_statement_info(statement_number: u32, info: u32) -> String {
    format!("                Statement# {statement_number}, Info ={info}")
}

/// Formats `time` as C's `ctime` does: `Fri Oct  2 02:03:11 2015`.
pub fn format_ctime(time: DateTime) -> String {
    let weekday = &"MonTueWedThuFriSatSun"[3 * time.weekday().to_monday_zero_offset() as usize..][..3];
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * (time.month() as usize - 1)..][..3];
    format!(
        "{weekday} {month} {:2} {:02}:{:02}:{:02} {}",
        time.day(),
        time.hour(),
        time.minute(),
        time.second(),
        time.year()
    )
}
