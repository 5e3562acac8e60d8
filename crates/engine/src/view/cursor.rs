//! Describes the position of the cursor in the run.

use super::RunView;
use crate::text::format_thousands;
use crate::trace::{Attempt, EventId, EventKind, Reply, TransactionEnd};

impl RunView<'_> {
    pub(super) fn describe_cursor(&self) -> String {
        let trace = &self.full_run.trace;
        let Some(index) = self.cursor().checked_sub(1).map(EventId::new) else { return "Before the first step".into() };
        let event = trace.events.get_recorded(index);
        let step = trace.find_step(index);
        let description = match &event.kind {
            _ if self.cursor_run.is_finished => return "The end".into(),
            EventKind::Started => "Logged on".to_owned(),
            EventKind::Begin => "A transaction begins".into(),
            EventKind::Request(request) => {
                let outcome = match request.reply {
                    Reply::Done { .. } => "",
                    _ if trace.is_killed_in_flight(&event) => " gets no reply",
                    _ => " fails",
                };
                let retry = if request.attempt == Attempt::RetriedOnServer { ", retried," } else { "" };
                format!(
                    "Request {} of {}{retry}{outcome}",
                    format_thousands(request.number),
                    format_thousands(trace.steps[step].request_count)
                )
                .trim_end_matches(',')
                .to_owned()
            }
            EventKind::Commit if event.transaction_end == Some(TransactionEnd::Committed) => "Commit".into(),
            EventKind::Commit if event.transaction_end.is_some() => "The COMMIT rolls back".into(),
            EventKind::Commit => "Nothing to commit".into(),
            EventKind::Statement(_) => "An SQL statement".into(),
            EventKind::Loader(id) => {
                trace.get_loader_event(*id).to_string().lines().next().unwrap_or_default().trim().to_owned()
            }
            EventKind::Applied { .. } => "A block is applied".into(),
            EventKind::Finished if trace.steps[step].is_killed => "Killed".into(),
            EventKind::Finished => "Ended".into(),
        };
        if trace.steps.len() > 1 { format!("Step {} · {description}", step + 1) } else { description }
    }

    pub(super) fn find_last_sent_position(&self) -> Option<(usize, u32)> {
        let trace = &self.full_run.trace;
        let step_start =
            trace.steps.get(trace.find_step(EventId::new(self.cursor().saturating_sub(1))))?.first_event.index();
        let last_sent = EventId::iter_range(step_start..self.cursor()).rev().find_map(|event| trace.get_request(event));
        let request = last_sent.or_else(|| {
            EventId::iter_range(self.cursor()..trace.event_count).find_map(|event| trace.get_request(event))
        })?;
        Some((request.load.0.into(), request.start.offset()))
    }
}
