//! BTEQ's message log, as it prints under MESSAGES RECORDNUMBERS.

use jiff::civil::DateTime;

use super::DIALECT;
use super::run::MAX_PACK;
use super::settings::Import;
use crate::catalog::{StatementError, Violation};
use crate::execution::{CommandResult, CommandTag};
use crate::loaders::common::teradata_log;
use crate::loaders::common::teradata_log::{format_ctime, format_error, format_statement_info, format_success};
use crate::trace::{
    Attempt, BatchRequest, EventContext, EventKind, FailureCause, Load, LoadPosition, Log, LogLevel, Operation,
    PositionRange, RecordResultKind, Reply, StepTrace,
};
use crate::types::ViolationKind;

#[derive(Clone, Copy)]
enum RecordStatus {
    Accepted,
    Rejected,
}

/// The figures in the line that starts with `Pack Maximum`.
#[derive(Clone, Copy)]
pub(super) struct PackStatistics {
    /// The value of PACK.
    pub pack_factor: u32,
    pub pack_count: u32,
    /// The record count of the largest pack.
    pub largest_size: u32,
}

impl PackStatistics {
    pub fn new(pack_factor: u32) -> Self {
        Self { pack_factor, pack_count: 0, largest_size: 0 }
    }

    /// Counts `pack_count` more packs of `size` records each.
    #[inline]
    pub fn add_packs(&mut self, pack_count: u32, size: u32) {
        if pack_count > 0 {
            self.pack_count += pack_count;
            self.largest_size = self.largest_size.max(size);
        }
    }
}

impl Import {
    pub(super) fn write_event(&self, context: EventContext<'_>, log: &mut Log) {
        let event = context.event();
        match &event.kind {
            EventKind::Started => self.write_start(context, log),
            EventKind::Begin => log
                .write_line(LogLevel::Plain, || format_success(CommandResult { tag: CommandTag::Begin, row_count: 0 })),
            EventKind::Commit if !self.mode.autocommits() => {
                log.write_line(LogLevel::Success, || " *** COMMIT done.".into())
            }
            EventKind::Commit if event.transaction_end.is_some() => log.write_line(LogLevel::Success, || {
                format_success(CommandResult { tag: CommandTag::Commit, row_count: 0 })
            }),
            EventKind::Commit => {
                log.write_line(LogLevel::Error, || {
                    format_error("Failure", &DIALECT.format_statement_error(&StatementError::NoTransactionToEnd))
                });
                log.write_line(LogLevel::Plain, || format_statement_info(1, 0));
            }
            EventKind::Request(request) => match request.reply {
                Reply::Done { .. } => self.write_record_results(context, request, log),
                Reply::Failed(failure) | Reply::Refused(failure) => {
                    self.write_failure(context, request, context.trace.get_failure(failure).cause, log)
                }
            },
            EventKind::Statement(index) => {
                let severity = if self.mode.error_ends_transaction() { "Failure" } else { "Error" };
                teradata_log::write_statement(&context.trace.statements[*index as usize], severity, log);
            }
            EventKind::Loader(_) | EventKind::Applied { .. } => {}
            EventKind::Finished => self.write_finish(context, log),
        }
    }

    fn write_start(&self, context: EventContext<'_>, log: &mut Log) {
        let Some(load) = context.find_first_load().filter(|load| load.record_count() > 0) else { return };
        if self.pack > MAX_PACK {
            log.write_line(LogLevel::Warning, || {
                format!(" *** Warning: Pack factor lowered to {MAX_PACK}, the database's limit.")
            });
        }
        log.write_line(LogLevel::Plain, || format_start_line(load, context.get_start_time()));
    }

    fn write_failure(&self, context: EventContext<'_>, request: &BatchRequest, cause: FailureCause, log: &mut Log) {
        let load = context.trace.get_load(request.load);
        let severity = if self.is_failure(cause) { "Failure" } else { "Error" };
        let mut rejected_positions = request.positions();
        if let FailureCause::Record { position, statement_number: statement, violation, .. } = cause {
            write_violation(load, position, statement, violation, severity, log);
            if self.statement_independence {
                rejected_positions = PositionRange::from_single(position);
            }
        } else if let Some(message) = cause.fault_message(DIALECT) {
            log.write_line(LogLevel::Error, || format_error(severity, &message));
            log.write_line(LogLevel::Plain, || format_statement_info(1, 0));
        }
        if context.get_next_attempt() == Some(Attempt::Resent) {
            return log.write_line(LogLevel::Warning, || " *** Warning: Attempting to resubmit last request.".into());
        }
        rejected_positions.for_each(|position| self.write_record_status(load, position, RecordStatus::Rejected, log));
        if context.get_next_attempt() == Some(Attempt::ResubmittedWithoutRecord) {
            log.write_line(LogLevel::Warning, || {
                " *** Warning: Resubmitting last request with the rejected record omitted.".into()
            });
        }
    }

    fn write_finish(&self, context: EventContext<'_>, log: &mut Log) {
        let totals = context.step_counters();
        if let Some(load) = context.find_first_load().filter(|_| totals.sent_count > 0) {
            let all_requests =
                context.trace.iter_step_events(context.step).filter_map(|event| context.trace.get_request(event));
            let mut statistics = PackStatistics::new(self.pack);
            for request in all_requests.filter(|request| request.attempt == Attempt::First) {
                statistics.add_packs(1, request.positions().record_count());
            }
            let max_size = self.pack.min(MAX_PACK);
            if statistics.pack_count > totals.sent_count.div_ceil(max_size)
                || statistics.largest_size < max_size.min(totals.sent_count)
            {
                let buffer_bytes = self.request_buffer_bytes;
                log.write_line(LogLevel::Warning, || {
                    format!(" *** Warning: Packs were cut to fit the request buffer of {buffer_bytes} bytes.")
                });
            }
            let lines = format_finish_lines(load, totals, Some(statistics), context.get_end_time());
            lines.into_iter().for_each(|line| log.write_line(LogLevel::Plain, || line));
        } else if context.find_first_load().is_some() {
            log.write_line(LogLevel::Warning, || " *** Warning: Out of data.".into());
        }
        log.write_line(LogLevel::Plain, || format!(" *** RC (return code) = {}", totals.exit_code.unwrap_or_default()));
    }

    fn write_record_results(&self, context: EventContext<'_>, request: &BatchRequest, log: &mut Log) {
        let load = context.trace.get_load(request.load);
        let results =
            context.trace.iter_record_results(request).filter(|(_, result)| *result != Some(RecordResultKind::Omitted));
        for ((position, result), statement) in results.zip(1..) {
            if let Some(RecordResultKind::Rejected(violation)) = result {
                write_violation(load, position, statement, violation, "Statement Error", log);
                self.write_record_status(load, position, RecordStatus::Rejected, log);
                continue;
            }
            if self.quiet {
                continue;
            }
            let verb = match (load.operation, result) {
                (Operation::Update, _) | (_, Some(RecordResultKind::Updated)) => CommandTag::Update,
                (Operation::Delete, _) => CommandTag::Delete,
                (Operation::Insert | Operation::Upsert, _) => CommandTag::Insert,
            };
            let rows = u32::from(result != Some(RecordResultKind::NoMatch));
            log.write_record_line(load.get_record_id(position), LogLevel::Plain, || {
                format_success(CommandResult { tag: verb, row_count: rows })
            });
            self.write_record_status(load, position, RecordStatus::Accepted, log);
        }
    }

    #[inline]
    fn write_record_status(&self, load: &Load, position: LoadPosition, status: RecordStatus, log: &mut Log) {
        let (level, label) = match status {
            RecordStatus::Accepted => (LogLevel::Success, "Accepted"),
            RecordStatus::Rejected => (LogLevel::Error, "Rejected"),
        };
        if !self.hides_record_numbers {
            log.write_record_line(load.get_record_id(position), level, || {
                format!(" *** {label} Import Record# {}", load.get_record_number(position))
            });
        }
    }
}

pub(super) fn format_start_line(load: &Load, time: DateTime) -> String {
    format!(" *** Starting record {} at {}", load.get_record_number(LoadPosition::FIRST), format_ctime(time))
}

pub(super) fn format_finish_lines(
    load: &Load,
    totals: &StepTrace,
    statistics: Option<PackStatistics>,
    time: DateTime,
) -> Vec<String> {
    let sent_count = totals.sent_count;
    let accepted_count = totals.accepted_count;
    let rejected_count = totals.rejected_count();
    let request_count = totals.request_count;
    let lines = [
        Some(format!("Finished at record {} at {}", load.get_record_number(load.sent_end - 1), format_ctime(time))),
        Some(format!(
            "Total number of statements: {sent_count},  Accepted : {accepted_count},  Rejected : {rejected_count}"
        )),
        Some(format!("Total requests sent to the DBC = {request_count}")),
        statistics.map(|PackStatistics { pack_factor, pack_count, largest_size }| {
            format!("Pack Maximum: {pack_factor}, Average : {}, Largest used : {largest_size}", sent_count / pack_count)
        }),
        Some(format!(
            "Successful requests per second = {:.3}",
            f64::from(request_count) / totals.elapsed_seconds() as f64
        )),
    ];
    lines.into_iter().flatten().map(|line| format!(" *** {line}")).collect()
}

fn write_violation(
    load: &Load,
    position: LoadPosition,
    statement: u32,
    violation: Violation,
    severity: &str,
    log: &mut Log,
) {
    let record = load.get_record_id(position);
    log.write_record_line(record, LogLevel::Error, || {
        format_error(severity, &load.build_error(DIALECT, position, violation))
    });
    log.write_record_line(record, LogLevel::Plain, || {
        format_statement_info(
            statement,
            matches!(violation.kind, ViolationKind::FieldCount | ViolationKind::FieldTooLong).into(),
        )
    });
}
