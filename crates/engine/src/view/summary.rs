//! The summary of a run: what each loader reports, beside the actual counts.

use dryload_protocol::view::{LoadSummary, SourceSummary, StepSummary, Summary, TableSummary};

use super::{RunView, build_finding, count_outcomes};
use crate::runner::ResolvedSource;
use crate::source::DefectKind;

impl RunView<'_> {
    pub fn build_summary(&self) -> Summary {
        let full_run = self.full_run;
        let cursor_run = self.cursor_run;
        let steps = full_run.plan.scenario.steps.iter().enumerate().map(|(index, step)| {
            let totals = cursor_run.trace.steps.get(index).cloned().unwrap_or_default();
            StepSummary {
                label: step.descriptor.label.into(),
                is_load: step.descriptor.dialect.is_some(),
                first_event: full_run.trace.steps[index].first_event.index(),
                exit_code: totals.exit_code,
                accepted_count: totals.accepted_count,
                rejected_count: totals.rejected_count(),
                request_count: totals.request_count,
                commit_count: totals.commit_count,
                retry_count: totals.retry_count,
                waited_seconds: (totals.cost.waited_ms / 1000) as u32,
                shows_locks: step.loader.shows_locks(),
                has_script: step.loader.can_export_script()
                    && full_run.trace.loads.iter().any(|load| load.step == index),
                hidden_settings: step.loader.list_hidden_settings().into_iter().map(str::to_owned).collect(),
            }
        });
        let sources = full_run.plan.resolved.iter_ledger_sources();
        let tables = cursor_run.database.tables().map(|(id, table)| TableSummary {
            name: table.definition().name.to_string(),
            initial_row_count: full_run.get_initial_row_count(id),
            committed_row_count: table.committed_row_count(),
            live_row_count: table.live_row_count(),
            is_file: table.is_client_side,
            is_target: full_run.trace.loads.iter().any(|load| load.table == id),
        });
        let loads = full_run.trace.loads.iter().map(|load| LoadSummary {
            step: load.step,
            source: full_run.plan.resolved.sources[load.source].name.clone(),
            table: load.definition().name.to_string(),
            record_count: load.record_count(),
            is_queue: full_run.plan.scenario.steps[load.step].loader.consumes_source(load),
        });
        Summary {
            event_count: full_run.trace.event_count,
            cursor: self.cursor(),
            cursor_label: self.describe_cursor(),
            last_sent: self.find_last_sent_position(),
            steps: steps.collect(),
            sources: sources.map(|(index, source)| self.build_source_summary(index, source)).collect(),
            tables: tables.collect(),
            loads: loads.collect(),
            finding: build_finding(full_run),
            verdict: full_run.get_verdict(),
            unchecked: full_run.list_unchecked(),
            notices: full_run.plan.resolved.notices.clone(),
            detected_format_edits: full_run.get_detected_format_edits(),
        }
    }

    fn build_source_summary(&self, index: usize, resolved: &ResolvedSource) -> SourceSummary {
        let layout = &resolved.source.layout;
        SourceSummary {
            name: resolved.name.clone(),
            is_resent: resolved.source.record_count() > 0 && self.cursor_run.get_outcome_counts(index).records == 0,
            index,
            record_count: self.cursor_run.get_outcome_counts(index).records,
            counts: count_outcomes(self.cursor_run, index),
            delimiter: layout.format.delimiter().unwrap_or(b' ').into(),
            title_lines: layout.title_line_count,
            possible_defects: resolved
                .source
                .record_count()
                .checked_sub(1)
                .map_or_default(|last| self.list_possible_defects(index, last)),
        }
    }

    pub(super) fn list_possible_defects(&self, source: usize, index: u32) -> Vec<DefectKind> {
        let kinds = DefectKind::ALL.iter().map(|(kind, _)| *kind);
        self.full_run
            .plan
            .resolved
            .with_defect_target(source, |target| kinds.filter(|&kind| target.supports_defect(kind, index)).collect())
            .unwrap_or_default()
    }
}
