//! What BTEQ prints while it runs a script.

use super::event::ScriptEvent;
use super::settings::Script;
use super::state::ScriptState;
use crate::loaders::common::teradata_log;
use crate::trace::{EventContext, EventKind, Log, LogLevel};

impl Script {
    pub(super) fn write_event(&self, context: EventContext<'_>, log: &mut Log) {
        match &context.event().kind {
            EventKind::Loader(_) => {
                if let Some(event) = context.get_loader_event::<ScriptEvent>() {
                    log.write_event(event.get_log_level(), "", event);
                }
            }
            EventKind::Request(request) => {
                if let Some(state) = context.trace.loader_states.get::<ScriptState>() {
                    state.imports[&request.load].write_event(context, log);
                }
            }
            EventKind::Statement(index) => {
                let statement = &context.trace.statements[*index as usize];
                let is_failure = context.event().transaction_end.is_some() || statement.text.is_empty();
                teradata_log::write_statement(statement, if is_failure { "Failure" } else { "Error" }, log);
            }
            EventKind::Finished => {
                log.write_line(LogLevel::Plain, || " *** Exiting BTEQ...".into());
                log.write_line(LogLevel::Plain, || {
                    format!(" *** RC (return code) = {}", context.step_counters().exit_code.unwrap_or_default())
                });
            }
            EventKind::Started | EventKind::Begin | EventKind::Commit | EventKind::Applied { .. } => {}
        }
    }
}
