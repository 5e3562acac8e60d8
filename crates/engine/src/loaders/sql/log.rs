//! Prints each statement in the style of the database's usual client.

use super::settings::Sql;
use crate::dialect::LogStyle;
use crate::loaders::common::{plain_log, postgres_log, teradata_log};
use crate::trace::{EventContext, EventKind, Log};

impl Sql {
    pub(super) fn write_event(&self, context: EventContext<'_>, log: &mut Log) {
        if let EventKind::Statement(index) = context.event().kind {
            let statement = &context.trace.statements[index as usize];
            match context.trace.dialect.log_style() {
                LogStyle::Bteq => teradata_log::write_statement(statement, "Failure", log),
                LogStyle::Psql => postgres_log::write_statement(statement, log),
                LogStyle::Plain => plain_log::write_statement(statement, log),
            }
        }
    }
}
