//! What mysql prints. It prints the counters only with `-vv`, and they are shown here as if it had that option.

use std::cell::LazyCell;
use std::fmt;
use std::ops::ControlFlow;

use crate::catalog::{DatabaseError, Warning};
use crate::dialect::mysql::get_sql_state;
use crate::execution::{CommandTag, InsertCounters};
use crate::source::DuplicateHandling;
use crate::storage::RecordId;
use crate::trace::{
    BatchRequest, EventContext, EventId, EventKind, FailureCause, Load, LoaderEvent, Log, LogLevel, RecordResultKind,
    Reply, StatementTrace,
};

/// The default of `max_error_count`. The server counts further warnings, but does not keep them.
const MAX_KEPT_WARNINGS: usize = 1_024;

/// A sentence of the simulation's own in the log.
#[derive(Debug)]
pub(super) struct Remark(pub String);

impl LoaderEvent for Remark {}

impl fmt::Display for Remark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "({})", self.0)
    }
}

pub(super) struct Printer<'a> {
    pub context: EventContext<'a>,
    /// Formats the ` at line 3` of an error.
    pub location: &'a dyn Fn() -> String,
    pub shows_warnings: bool,
    /// What the server warns of while it parses the statement, before any record.
    pub parser_warning: Option<Warning>,
}

impl Printer<'_> {
    pub fn write_event(&self, log: &mut Log) {
        if let Some(remark) = self.context.get_loader_event::<Remark>() {
            return log.write_line(LogLevel::Warning, || remark.to_string());
        }
        match &self.context.event().kind {
            EventKind::Begin => write_command("BEGIN", log),
            EventKind::Commit => write_command("COMMIT", log),
            EventKind::Request(request) => self.write_request(request, log),
            EventKind::Statement(index) => self.write_statement(&self.context.trace.statements[*index as usize], log),
            _ => return,
        }
        if self.shows_warnings {
            self.write_warnings(self.context.event_id, log);
        }
    }

    fn write_statement(&self, statement: &StatementTrace, log: &mut Log) {
        log.echo_statement(&statement.text);
        let result = match &statement.result {
            Ok(result) => result,
            Err(error) => return log.write_line(LogLevel::Error, || self.format_error(error)),
        };
        let mut words = statement.text.split_whitespace().map(str::to_ascii_lowercase);
        if words.next().is_some_and(|word| word == "show") && words.next().is_some_and(|word| word == "warnings") {
            return self.write_warnings(EventId::new(self.context.event_id.index() - 1), log);
        }
        let warning_count = statement.warnings.len() + usize::from(self.parser_warning.is_some());
        log.write_line(LogLevel::Plain, || match (result.tag, result.row_count) {
            (CommandTag::Skip, _) => "(skipped: it has no effect on a load)".into(),
            (CommandTag::Unchecked, _) => "(not simulated)".into(),
            (CommandTag::Select, 0) => format!("Empty set{}", format_warning_count(warning_count)),
            (CommandTag::Select, count) => {
                format!("{} in set{}", format_plural(count as usize, "row"), format_warning_count(warning_count))
            }
            (_, count) => format_result(count as usize, warning_count),
        });
        if let Some(InsertCounters { record_count, duplicate_count }) = statement.insert_counters {
            log.write_line(LogLevel::Plain, || {
                format!("Records: {record_count}  Duplicates: {duplicate_count}  Warnings: {warning_count}")
            });
        } else if result.tag == CommandTag::Copy {
            log.write_line(LogLevel::Plain, || {
                format!("Records: 0  Deleted: 0  Skipped: 0  Warnings: {warning_count}")
            });
        }
    }

    fn write_request(&self, request: &BatchRequest, log: &mut Log) {
        let trace = self.context.trace;
        let load = trace.get_load(request.load);
        if let Reply::Failed(failure) | Reply::Refused(failure) = request.reply {
            let cause = trace.get_failure(failure).cause;
            let format_line = || trace.build_error(cause).map_or_default(|error| self.format_error(&error));
            return match cause {
                FailureCause::Record { position, .. } => {
                    log.write_record_line(load.get_record_id(position), LogLevel::Error, format_line)
                }
                _ => log.write_line(LogLevel::Error, format_line),
            };
        }
        let counters = LazyCell::new(|| self.count_rows(request, load));
        log.write_line(LogLevel::Success, || format_result(counters.affected_count, counters.warning_count));
        let is_load = load.get_row_assignment().is_load;
        if is_load || request.positions().len() > 1 {
            log.write_line(LogLevel::Plain, || {
                let Counters { record_count, overwritten_count, skipped_count, warning_count, .. } = *counters;
                let middle = match is_load {
                    true => format!("Deleted: {overwritten_count}  Skipped: {skipped_count}"),
                    false => format!("Duplicates: {}", overwritten_count + skipped_count),
                };
                format!("Records: {record_count}  {middle}  Warnings: {warning_count}")
            });
        }
    }

    fn count_rows(&self, request: &BatchRequest, load: &Load) -> Counters {
        let mut counters = Counters { record_count: request.positions().len(), ..Counters::default() };
        counters.affected_count = counters.record_count;
        counters.warning_count = self.parser_warning.iter().len();
        let is_upsert = load.get_row_assignment().duplicates == DuplicateHandling::Update;
        for result in self.context.trace.get_record_results(request) {
            counters.affected_count -= 1;
            match result.kind {
                RecordResultKind::Rejected(violation) if !violation.is_counted_when_skipped() => {
                    counters.record_count -= 1
                }
                RecordResultKind::Updated => {
                    let row_count = load.changed_row_counts.borrow().get(&result.position).copied();
                    let row_count = row_count.unwrap_or(Load::DEFAULT_AFFECTED_ROW_COUNT) as usize;
                    counters.affected_count += row_count;
                    counters.overwritten_count += if is_upsert { row_count / 2 } else { row_count - 1 };
                }
                _ => counters.skipped_count += 1,
            }
        }
        let _ = self.context.trace.visit_warnings(request, |_, _| {
            counters.warning_count += 1;
            ControlFlow::Continue(())
        });
        counters
    }

    /// Writes the warnings that the server has kept for the statement in `event`.
    fn write_warnings(&self, event: EventId, log: &mut Log) {
        let trace = self.context.trace;
        let mut remaining_count = MAX_KEPT_WARNINGS;
        let mut write_warning = |record: Option<RecordId>, build_warning: &dyn Fn() -> Warning| {
            let format_line = || {
                let Warning { level, code, text } = build_warning();
                format!("{level:?} (Code {code}): {text}")
            };
            match record {
                Some(record) => log.write_record_line(record, LogLevel::Warning, format_line),
                None => log.write_line(LogLevel::Warning, format_line),
            }
            remaining_count -= 1;
            if remaining_count == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let _ = self.parser_warning.iter().try_for_each(|warning| write_warning(None, &|| warning.clone()));
        let _ = match trace.events.get_recorded(event).kind {
            EventKind::Request(request) => trace.visit_warnings(&request, |position, build_warning| {
                write_warning(Some(trace.get_load(request.load).get_record_id(position)), build_warning)
            }),
            EventKind::Statement(index) => {
                let mut warnings = trace.statements[index as usize].warnings.iter();
                warnings.try_for_each(|warning| write_warning(None, &|| warning.clone()))
            }
            _ => ControlFlow::Continue(()),
        };
    }

    /// An error without a code is the client's own.
    fn format_error(&self, DatabaseError { code, text, .. }: &DatabaseError) -> String {
        let label = if code.is_empty() { String::new() } else { format!(" {code} ({})", get_sql_state(code)) };
        format!("ERROR{label}{}: {text}", (self.location)())
    }
}

#[derive(Clone, Copy, Default)]
struct Counters {
    record_count: usize,
    affected_count: usize,
    /// The rows that were deleted by REPLACE, or changed by ON DUPLICATE KEY UPDATE.
    overwritten_count: usize,
    skipped_count: usize,
    warning_count: usize,
}

fn write_command(text: &str, log: &mut Log) {
    log.echo_statement(text);
    log.write_line(LogLevel::Plain, || format_result(0, 0));
}

fn format_result(affected_count: usize, warning_count: usize) -> String {
    format!("Query OK, {} affected{}", format_plural(affected_count, "row"), format_warning_count(warning_count))
}

fn format_warning_count(count: usize) -> String {
    // The protocol has 16 bits for it.
    if count == 0 { String::new() } else { format!(", {}", format_plural(count.min(u16::MAX.into()), "warning")) }
}

/// Unlike [`crate::text::format_count`], it does not group digits.
fn format_plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
