//! A generic log. Only the code that ends an uncaught ESCAPE is Warehouse's own wording.

use super::settings::Warehouse;
use crate::loaders::common::plain_log;
use crate::text::format_count;
use crate::trace::{EventContext, EventKind, Log, LogLevel, Reply, TransactionEnd};

impl Warehouse {
    pub(super) fn write_event(&self, context: EventContext<'_>, log: &mut Log) {
        let event = context.event();
        match &event.kind {
            EventKind::Started => {
                log.write_line(LogLevel::Plain, || format!("READ {}, COPY to {}", self.load.source, self.load.table))
            }
            EventKind::Request(request) => {
                let load = context.trace.get_load(request.load);
                let record = load.get_record_id(request.start);
                let number = load.get_record_number(request.start);
                let format_label = || {
                    if load.definition().name == context.find_first_load().unwrap_or(load).definition().name {
                        format!("Record {number}")
                    } else {
                        format!("  Detail {number}")
                    }
                };
                match request.reply {
                    Reply::Done { .. } if event.transaction_end.is_some() => {
                        log.write_record_line(record, LogLevel::Success, || {
                            format!("{} copied and committed", format_label())
                        })
                    }
                    Reply::Done { .. } => {
                        log.write_record_line(record, LogLevel::Plain, || format!("{} copied", format_label()))
                    }
                    Reply::Failed(failure) | Reply::Refused(failure) => {
                        log.write_record_line(record, LogLevel::Error, || {
                            format!("{} failed: {}", format_label(), plain_log::format_failure(context, failure))
                        });
                    }
                }
            }
            EventKind::Commit => {
                log.write_line(LogLevel::Success, || format!("COMMIT: {}", format_count(event.locked_row_count, "row")))
            }
            EventKind::Statement(index) => plain_log::write_statement(&context.trace.statements[*index as usize], log),
            EventKind::Loader(_) => log.write_line(LogLevel::Error, || "ESCAPE out of the script (WHERR 8007)".into()),
            EventKind::Begin | EventKind::Applied { .. } | EventKind::Finished => {}
        }
        if event.transaction_end == Some(TransactionEnd::RolledBack)
            && event.locked_row_count > 0
            && event.kind != EventKind::Finished
        {
            log.write_line(LogLevel::Warning, || format!("ROLLBACK: {}", format_count(event.locked_row_count, "row")));
        }
        if event.kind == EventKind::Finished {
            let totals = context.step_counters();
            log.write_line(LogLevel::Plain, || {
                format!(
                    "{} read, {} copied, {} failed",
                    format_count(totals.sent_count, "record"),
                    totals.accepted_count,
                    totals.rejected_count()
                )
            });
        }
    }
}
