//! What psql prints.

use super::client::{CopyErrorHandling, LogVerbosity};
use super::settings::{Method, Psql};
use crate::catalog::DatabaseError;
use crate::loaders::common::copy_data::{CopyData, find_skipped_violation};
use crate::loaders::common::postgres_log::{self, Transfer};
use crate::trace::{BatchRequest, EventContext, EventKind, FailureCause, Log, LogLevel, Reply};
use crate::types::ViolationKind;

impl Psql {
    pub(super) fn write_event(&self, context: EventContext<'_>, log: &mut Log) {
        match &context.event().kind {
            EventKind::Request(request) if self.method == Method::Copy => {
                write_copy(context, request, self.get_error_handling(), "", log)
            }
            EventKind::Request(request) => write_insert(context, request, "", log),
            _ => postgres_log::write_other_event(context, log),
        }
    }
}

/// `prefix` starts each message.
pub(super) fn write_insert(context: EventContext<'_>, request: &BatchRequest, prefix: &str, log: &mut Log) {
    match request.reply {
        Reply::Refused(_) => postgres_log::write_aborted_error(context, prefix, log),
        Reply::Failed(failure) => {
            let cause = context.trace.get_failure(failure).cause;
            postgres_log::write_failure(context, request, cause, Transfer::Values, prefix, log)
        }
        Reply::Done { .. } => log.write_line(LogLevel::Success, || {
            postgres_log::format_command_tag(postgres_log::get_command_result(context, request))
        }),
    }
}

/// Writes the notices and the result of a COPY. `prefix` starts each message.
pub(super) fn write_copy(
    context: EventContext<'_>,
    request: &BatchRequest,
    handling: CopyErrorHandling,
    prefix: &str,
    log: &mut Log,
) {
    let cause = match request.reply {
        Reply::Refused(_) => return postgres_log::write_aborted_error(context, prefix, log),
        Reply::Failed(failure) => Some(context.trace.get_failure(failure).cause),
        Reply::Done { .. } => None,
    };
    let load = context.trace.get_load(request.load);
    let record_failure = match cause {
        Some(FailureCause::Record { position, violation, .. }) => Some((position, violation)),
        Some(fault) => return postgres_log::write_failure(context, request, fault, Transfer::Copy, prefix, log),
        None => None,
    };
    if handling.ignores_errors && handling.verbosity == LogVerbosity::Verbose {
        for (position, format_notice) in CopyData::new(load).iter_skipped_records(load.copy_read_end) {
            let format_line = || format!("{prefix}NOTICE:  {}", format_notice());
            log.write_record_line(load.get_record_id(position), LogLevel::Warning, format_line);
        }
    }
    let skipped_count = match record_failure {
        None => context.trace.count_rejections(request),
        // Foreign keys are checked after COPY has read all its records and reported those that it skipped.
        Some((_, violation)) if violation.kind == ViolationKind::ForeignKey => {
            request.positions().filter_map(|position| find_skipped_violation(load, position)).count()
        }
        Some(_) => 0,
    };
    if skipped_count > 0 && handling.verbosity != LogVerbosity::Silent {
        let rows = if skipped_count == 1 { "row was" } else { "rows were" };
        log.write_line(LogLevel::Warning, || {
            format!("{prefix}NOTICE:  {skipped_count} {rows} skipped due to data type incompatibility")
        });
    }
    match (cause, record_failure.zip(handling.reject_limit)) {
        (None, _) => {
            log.write_line(LogLevel::Success, || format!("COPY {}", request.positions().len() - skipped_count))
        }
        (_, Some(((position, violation), limit))) if load.has_exceeded_skip_limit => {
            let text = format!("skipped more than REJECT_LIMIT ({limit}) rows due to data type incompatibility");
            let context = CopyData::new(load).format_context(position, violation);
            let error = DatabaseError { context, ..DatabaseError::new("22P02", text) };
            postgres_log::write_error(&error, prefix, Some(load.get_record_id(position)), log);
        }
        (Some(cause), _) => postgres_log::write_failure(context, request, cause, Transfer::Copy, prefix, log),
    }
}
