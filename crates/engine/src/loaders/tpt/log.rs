//! What BODS and the TPT operator print.

use super::FATAL_EXIT_CODE;
use super::event::TptEvent;
use super::settings::{Operator, Tpt};
use crate::catalog::DatabaseError;
use crate::loaders::common::teradata_load::LoadEvent;
use crate::text::format_count;
use crate::trace::{EventContext, EventKind, Log, LogLevel, Reply};

/// The errors for a target that MultiLoad or FastLoad has locked.
const LOCK_ERROR_CODES: [&str; 2] = ["2574", "2652"];

pub(super) fn format_database_error(operator_name: &str, error: &DatabaseError) -> String {
    let separator = if error.code.is_empty() { "" } else { " " };
    format!("{operator_name}: TPT10508: RDBMS error{separator}{}: {}", error.code, error.text)
}

impl Tpt {
    pub(super) fn write_event(&self, context: EventContext<'_>, log: &mut Log) {
        let operator_name = if self.operator == Operator::Load { "$LOAD" } else { "$UPDATE" };
        match &context.event().kind {
            EventKind::Started => log.write_line(LogLevel::Warning, || {
                "BODS validation: Log directory not found (the job runs all the same)".into()
            }),
            EventKind::Loader(_) if let Some(event) = context.get_loader_event::<TptEvent>() => {
                log.write_event(event.get_log_level(), &format!("{operator_name}: "), event)
            }
            EventKind::Loader(_) => match context.get_loader_event::<LoadEvent>() {
                Some(LoadEvent::RecordsNotSent { record_count }) => log.write_line(LogLevel::Warning, || {
                    format!("BODS: {} with the wrong field count not sent", format_count(*record_count, "record"))
                }),
                Some(event) => log.write_event(event.get_log_level(), &format!("{operator_name}: "), event),
                None => {}
            },
            EventKind::Statement(index) => {
                if let Err(message) = &context.trace.statements[*index as usize].result {
                    log.write_line(LogLevel::Error, || format_database_error(operator_name, message));
                    if LOCK_ERROR_CODES.contains(&&*message.code) {
                        log.write_line(LogLevel::Error, || "BODS: Parallel Transporter Error".into());
                    }
                }
            }
            EventKind::Request(request) => match request.reply {
                Reply::Failed(failure) => {
                    let message = context.trace.build_error(context.trace.get_failure(failure).cause);
                    message.iter().for_each(|message| {
                        log.write_line(LogLevel::Error, || format_database_error(operator_name, message))
                    });
                }
                _ if self.is_checkpoint(request.end.offset())
                    && !matches!(context.get_next().get_loader_event(), Some(LoadEvent::ErrorLimitReached(_))) =>
                {
                    log.write_line(LogLevel::Plain, || {
                        format!(
                            "{operator_name}: checkpoint after record {}",
                            context.trace.get_load(request.load).get_record_number(request.end - 1)
                        )
                    });
                }
                _ => {}
            },
            EventKind::Finished if context.step_counters().exit_code == Some(0) => {
                log.write_line(LogLevel::Success, || "Job step MAIN_STEP completed successfully".into());
                log.write_line(LogLevel::Success, || "Job dryload completed successfully".into());
            }
            EventKind::Finished => {
                log.write_line(LogLevel::Error, || format!("Job step MAIN_STEP terminated (status {FATAL_EXIT_CODE})"))
            }
            EventKind::Begin | EventKind::Commit | EventKind::Applied { .. } => {}
        }
    }
}
