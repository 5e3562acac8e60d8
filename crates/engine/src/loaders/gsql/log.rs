//! What gsql prints. Lines from the coordinator's own log, which the client never sees, are marked as such.

use super::retry::BACKOFF_STEP_MS;
use super::settings::{Gsql, Method};
use crate::loaders::common::postgres_log;
use crate::trace::{Attempt, BatchRequest, EventContext, EventId, EventKind, FailureCause, Log, LogLevel, Reply};

impl Gsql {
    pub(super) fn write_event(&self, context: EventContext<'_>, log: &mut Log) {
        match &context.event().kind {
            EventKind::Request(request) => self.write_request(context, request, log),
            EventKind::Loader(id) => log.write_event(LogLevel::Warning, "[GDS] ", context.trace.get_loader_event(*id)),
            _ => postgres_log::write_other_event(context, log),
        }
    }

    fn write_request(&self, context: EventContext<'_>, request: &BatchRequest, log: &mut Log) {
        let load = context.trace.get_load(request.load);
        if self.method.is_routine() && self.prints && !matches!(request.reply, Reply::Refused(_)) {
            if request.attempt == Attempt::RetriedOnServer {
                log.write_line(LogLevel::Warning, || {
                    "Notice: Retry triggered, some message may be duplicated. ".into()
                });
            }
            log.write_line(LogLevel::Plain, || {
                format!(
                    "NOTICE:  loading records {} to {}",
                    load.get_record_number(request.start),
                    load.get_record_number(request.end - 1)
                )
            });
        }
        let cause = match request.reply {
            Reply::Done { .. } => return log.write_line(LogLevel::Success, || self.format_success(context, request)),
            Reply::Refused(_) => return postgres_log::write_aborted_error(context, "", log),
            Reply::Failed(failure) => context.trace.get_failure(failure).cause,
        };
        let attempts = EventId::iter_range(0..context.event_id.next().index())
            .rev()
            .map_while(|event| context.trace.get_request(event));
        let retry_count = attempts.take_while(|attempt| attempt.attempt == Attempt::RetriedOnServer).count() as u64;
        if self.catches(cause) {
            log.write_line(LogLevel::Success, || self.format_success(context, request));
        } else if context.get_next_attempt() == Some(Attempt::RetriedOnServer) {
            log.write_line(LogLevel::Warning, || {
                format!(
                    "[CN log] Try to wait for cluster recovery in {} s.",
                    (retry_count + 1) * BACKOFF_STEP_MS / 1000
                )
            });
        } else {
            if retry_count > 0
                && retry_count == u64::from(self.max_query_retry_times)
                && cause != FailureCause::LostReply
            {
                log.write_line(LogLevel::Warning, || format!("[CN log] simple query retry not allowed (already retry {retry_count} times) , max retry times reached."));
            }
            let transfer =
                if self.method.is_copy() { postgres_log::Transfer::Copy } else { postgres_log::Transfer::Values };
            postgres_log::write_failure(context, request, cause, transfer, "", log);
        }
    }

    fn format_success(&self, context: EventContext<'_>, request: &BatchRequest) -> String {
        match self.method {
            Method::Copy | Method::MetaCopy | Method::CopyManager => format!("COPY {}", request.positions().len()),
            Method::Procedure => "CALL".into(),
            Method::Function => "(1 row)".into(),
            Method::AnonymousBlock => "ANONYMOUS BLOCK EXECUTE".into(),
            Method::Insert | Method::Gds | Method::GdsExport => {
                postgres_log::format_command_tag(postgres_log::get_command_result(context, request))
            }
        }
    }
}
