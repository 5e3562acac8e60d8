//! The result of each statement of a script, at its line.

use std::collections::BTreeMap;

use dryload_protocol::view::{LogLevel, ScriptLine, StatementMark};

use super::{RunView, count_outcomes};
use crate::catalog::{DatabaseError, StatementError};
use crate::diagnostics::list_diagnostics;
use crate::execution::CommandTag;
use crate::runner::{Run, Tolerance};
use crate::text::format_count;
use crate::trace::{BatchRequest, EventId, EventKind, Reply, TransactionEnd};

/// Past this, only problems are marked.
const MAX_SUCCESS_MARKS: usize = 5_000;

impl Run {
    /// Returns the line of the command that caused `event`, if its step has a script.
    pub fn locate_event(&self, event: u32) -> Option<ScriptLine> {
        let positions = &self.trace.script_positions;
        let position = positions[..positions.partition_point(|each| each.first_event <= event)].last()?;
        let event = (event < self.trace.event_count).then(|| EventId::new(event))?;
        // One command stands for a run of INSERT statements, each of which has its own line.
        let record_line = self.trace.get_request(event).and_then(|request| {
            let load = self.trace.get_load(request.load);
            let source = &self.plan.resolved.sources[load.source];
            let is_statement = source.embedded_data.as_ref()?.is_translated() && request.start < request.end;
            is_statement.then(|| source.get_line_number(load.get_index(request.start)))
        });
        (position.step == self.trace.find_step(event)).then(|| ScriptLine {
            step: position.step,
            file: position.file.as_deref().map(str::to_owned),
            line: record_line.unwrap_or(position.line),
        })
    }

    /// Returns the error with which the database or the client answered `event`.
    pub fn find_event_error(&self, event: EventId) -> Option<DatabaseError> {
        match self.trace.events.get_recorded(event).kind {
            EventKind::Statement(index) => self.trace.statements[index as usize].result.clone().err(),
            EventKind::Request(BatchRequest { reply: Reply::Refused(_), .. }) => {
                Some(self.trace.dialect.format_statement_error(&StatementError::TransactionIsAborted))
            }
            EventKind::Request(BatchRequest { reply: Reply::Failed(failure), .. }) => {
                let cause = self.trace.get_failure(failure).cause;
                Some(DatabaseError { code: self.trace.get_error_code(cause), ..self.trace.build_error(cause)? })
            }
            _ => None,
        }
    }
}

fn format_error(error: &DatabaseError) -> String {
    let code = if error.code.is_empty() { String::new() } else { format!(" ({})", error.code) };
    format!("{}{code}", error.text.trim_end_matches('.'))
}

impl RunView<'_> {
    /// Returns the marks of the script in `file`, or without one of the script that `step` has inline, in line order.
    pub fn list_statement_marks(&self, step: usize, file: Option<&str>) -> Vec<StatementMark> {
        let run = self.full_run;
        let mut marks = BTreeMap::<u32, StatementMark>::new();
        let mut failed_load_lines = Vec::new();
        let is_in_script = |index: &usize| *index == step || file.is_some();
        let steps = (0..run.trace.steps.len()).filter(is_in_script);
        for event in steps.flat_map(|step| run.trace.iter_step_events(step)) {
            let kind = run.trace.events.get_recorded(event).kind;
            if !matches!(kind, EventKind::Statement(_) | EventKind::Request(_) | EventKind::Begin | EventKind::Commit) {
                continue;
            }
            let Some(ScriptLine { line, .. }) =
                run.locate_event(event.index()).filter(|each| each.file.as_deref() == file)
            else {
                continue;
            };
            // A load has an event for each request, and one mark with its counts and its first error.
            if let (EventKind::Request(request), Some(mark)) = (kind, marks.get(&line))
                && mark.is_load
                && (matches!(request.reply, Reply::Done { .. }) || failed_load_lines.last() == Some(&line))
            {
                continue;
            }
            let mark = self.build_mark(event, line);
            failed_load_lines.extend((mark.is_load && run.find_event_error(event).is_some()).then_some(line));
            let rank = |mark: &StatementMark| (mark.level == LogLevel::Error, mark.is_load);
            let is_replacement =
                marks.get(&line).map(|other| rank(&mark) > rank(other) || mark.is_load && other.is_load);
            if is_replacement.unwrap_or(mark.level == LogLevel::Error || marks.len() < MAX_SUCCESS_MARKS) {
                marks.insert(line, mark);
            }
        }
        let mut marks = Vec::from_iter(marks.into_values());
        let client_errors = (0..run.trace.steps.len())
            .filter(is_in_script)
            .filter_map(|step| run.trace.steps[step].client_error.as_ref());
        marks.extend(
            client_errors
                .filter(|error| error.file.as_deref() == file)
                .filter_map(|error| Some(StatementMark::new(error.line?, LogLevel::Error, error.message.clone()))),
        );
        if file.is_some() {
            marks.extend(list_unchecked_marks(run, file));
            marks.extend(list_record_marks(run, file));
        }
        marks.sort_by_key(|mark| mark.line);
        marks.dedup_by(|right, left| {
            (left.line, left.level) == (right.line, right.level) && left.text.starts_with(&right.text)
        });
        marks
    }

    fn build_mark(&self, event: EventId, line: u32) -> StatementMark {
        let run = self.full_run;
        let error = run.find_event_error(event);
        let (level, text) = match (run.trace.events.get_recorded(event).kind, &error) {
            (EventKind::Request(request), _) => {
                let source = run.trace.get_load(request.load).source;
                if !run.plan.resolved.sources[source].embedded_data.as_ref().is_some_and(|data| data.is_translated()) {
                    let counts = count_outcomes(run, source);
                    let has_problem = counts.bad + counts.lost + run.get_outcome_counts(source).altered > 0;
                    let level = if has_problem || error.is_some() { LogLevel::Error } else { LogLevel::Success };
                    let altered_count = run.get_outcome_counts(source).altered;
                    let altered =
                        (altered_count > 0).then(|| format!("{} altered", format_count(altered_count, "record")));
                    let parts =
                        [counts.format_counts()].into_iter().chain(altered).chain(error.as_ref().map(format_error));
                    return StatementMark {
                        is_load: true,
                        ..StatementMark::new(line, level, Vec::from_iter(parts).join("; "))
                    };
                }
                match &error {
                    Some(error) => (LogLevel::Error, format_error(error)),
                    None => (LogLevel::Success, format_count(request.positions().len() as u64, "row")),
                }
            }
            (EventKind::Statement(index), _) => {
                let statement = &run.trace.statements[index as usize];
                match &statement.result {
                    Err(error) if statement.is_error_expected => {
                        (LogLevel::Plain, format!("Expected: {}", format_error(error)))
                    }
                    Err(error) => (LogLevel::Error, format_error(error)),
                    Ok(result) if result.tag == CommandTag::Unchecked => (LogLevel::Warning, "Not simulated".into()),
                    Ok(result) if result.tag == CommandTag::Skip => (LogLevel::Plain, "No effect on the load".into()),
                    Ok(result) if result.tag == CommandTag::RollBack => (LogLevel::Plain, "Rolled back".into()),
                    Ok(result) if result.row_count > 0 => (LogLevel::Success, format_count(result.row_count, "row")),
                    Ok(_) => (LogLevel::Success, "Succeeded".into()),
                }
            }
            _ if run.trace.events.get_recorded(event).transaction_end == Some(TransactionEnd::RolledBack) => {
                (LogLevel::Plain, "Rolled back".into())
            }
            _ => (LogLevel::Success, "Succeeded".into()),
        };
        StatementMark::new(line, level, text)
    }
}

fn list_unchecked_marks(run: &Run, file: Option<&str>) -> impl Iterator<Item = StatementMark> {
    let items = run.list_unchecked().into_iter().filter(move |item| item.file.as_deref() == file);
    items.filter_map(|item| Some(StatementMark::new(item.line?, LogLevel::Warning, item.reason)))
}

/// Marks the first record of each problem in the script's inline data, at its field.
fn list_record_marks(run: &Run, file: Option<&str>) -> impl Iterator<Item = StatementMark> {
    // A record that is only lost has neither, and nothing in it is wrong.
    let diagnostics = list_diagnostics(run, Tolerance::default())
        .into_iter()
        .filter(|each| each.excerpt.is_some() || !each.fixes.is_empty());
    diagnostics.filter(move |each| each.record.is_some() && each.location.file.as_deref() == file).filter_map(
        |diagnostic| {
            let position = diagnostic.location.position?;
            let length = diagnostic.excerpt.as_ref().map_or(0, |[_, culprit, _]| culprit.chars().count() as u32);
            let mark = StatementMark::new(position.line, LogLevel::Error, diagnostic.message);
            Some(StatementMark { columns: Some(position.column..position.column + length), ..mark })
        },
    )
}
