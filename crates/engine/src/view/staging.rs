//! Explains what SQL did with a record after a load had stored it.

use super::RunView;
use super::explanation::format_record_name;
use crate::storage::{LocatedEvent, RecordId, StagingEvent};
use crate::trace::RecordOutcome;

impl RunView<'_> {
    /// The rest of a sentence about `record`. `None` if its load alone explains it.
    pub(super) fn explain_staging(&self, record: RecordId) -> Option<String> {
        let run = self.cursor_run;
        let history = run.staged_records.get_history(record);
        let outcome = run.ledger.get_outcome(record);
        if let Some(leader) = history.leader.filter(|_| outcome.is_stored() && run.staged_records.is_merged(record)) {
            return Some(format!("was staged, and then merged with {} into one row.", format_record_name(run, leader)));
        }
        let located = run.staged_records.find_event(&run.database, record);
        let is_staged = history.has_temporary_row || history.has_permanent_row;
        let Some(LocatedEvent { event, line, file, .. }) = located else {
            let is_lost = history.has_temporary_row && outcome == RecordOutcome::Dropped;
            return is_lost.then(|| "reached only a temporary table, so it is not stored.".into());
        };
        let location = format!("on line {line}{}", file.as_ref().map_or_default(|file| format!(" of {file}")));
        let sequel = match event {
            StagingEvent::LeftOut(clause) => format!("left out by the {clause} {location}"),
            StagingEvent::Discarded => format!("discarded by the statement {location}, as a duplicate of another row"),
            StagingEvent::Rejected(error) if matches!(outcome, RecordOutcome::Rejected(_)) => {
                format!("rejected by the statement {location}: {}", error.text.trim_suffix('.'))
            }
            StagingEvent::Rejected(_) | StagingEvent::StatementFailed { .. } => {
                format!("taken no further, because the statement {location} failed")
            }
            _ if outcome.is_stored() => return None,
            StagingEvent::Deleted => format!("deleted by the statement {location}"),
            StagingEvent::Written if outcome != RecordOutcome::Dropped => {
                format!("written by the statement {location}, which was rolled back")
            }
            StagingEvent::Written => format!("copied by the statement {location}, but only to a temporary table"),
            StagingEvent::Read => format!("read by the query {location}, but it reached only a temporary table"),
        };
        // A record with several live rows was written by one statement, whatever another did with it.
        let is_elsewhere = outcome.is_stored() && run.get_row_counts().live_count(record) != 1;
        let subject = if outcome.is_stored() { "is stored in one table" } else { "was staged" };
        (is_staged && !is_elsewhere)
            .then(|| format!("{subject}, and {}{sequel}.", if outcome.is_stored() { "was " } else { "then " }))
    }
}
