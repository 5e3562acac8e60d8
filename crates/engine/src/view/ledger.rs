//! The ledger as a list that can be searched and filtered, and its rejected records grouped by cause.

use std::collections::BTreeMap;
use std::ops::Range;

use dryload_protocol::view::{LedgerFilter, LedgerLine, RejectGroup};

use super::lists::collect_window;
use super::{RunView, Window};
use crate::catalog::summarize_violation;
use crate::storage::RecordId;
use crate::text;
use crate::trace::{LedgerEntry, OutcomeKinds, RecordOutcome};

impl RunView<'_> {
    /// Visits each rejected record of a source with its cause.
    fn visit_rejected_records(&self, source: usize, mut visit: impl FnMut(u32, &str)) {
        let mut causes = BTreeMap::new();
        for (record, entry) in self.cursor_run.iter_outcomes_of(source, OutcomeKinds::REJECTED) {
            let LedgerEntry { outcome: RecordOutcome::Rejected(violation), event } = entry else { continue };
            let Some(load) = self.full_run.find_load(event, self.cursor_run.get_outcome_record(record)) else {
                continue;
            };
            let cause = causes.entry((load.table, violation)).or_insert_with(|| {
                let code = load.get_error_code(self.full_run.trace.dialect, violation);
                let cause = summarize_violation(violation, load.definition(), load.prepared.binding.field_count);
                if code.is_empty() { cause } else { format!("{cause} ({code})") }
            });
            visit(record.index() as u32 - self.full_run.plan.resolved.sources[source].first_record, cause);
        }
    }

    /// The largest first.
    pub fn group_rejected_records(&self, source: usize) -> Vec<RejectGroup> {
        let mut groups: Vec<RejectGroup> = Vec::new();
        self.visit_rejected_records(source, |_, cause| match groups.iter_mut().find(|group| group.cause == cause) {
            Some(group) => group.record_count += 1,
            None => groups.push(RejectGroup { cause: cause.into(), record_count: 1 }),
        });
        groups.sort_by_key(|group| std::cmp::Reverse(group.record_count));
        groups
    }

    /// The indexes of the records that a search finds, ascending.
    fn search_records(&self, source: usize, text: &str) -> Vec<u32> {
        let load = self.full_run.trace.loads.iter().find(|load| load.source == source);
        let records =
            load.map_or_else(|| self.full_run.plan.get_records(0, source), |load| load.prepared.records.clone());
        let parse_number_after =
            |word: &str| text.to_lowercase().strip_prefix(word)?.trim().replace(',', "").parse::<u32>().ok();
        match (parse_number_after("line "), parse_number_after("record ")) {
            (Some(line), _)
                if let resolved = &self.full_run.plan.resolved.sources[source]
                    && resolved.embedded_data.is_some() =>
            {
                (0..records.record_count()).filter(|&index| resolved.get_line_number(index) == line).collect()
            }
            (Some(line), _) => records.source.find_record_on_line(line).into_iter().collect(),
            (_, Some(number)) => {
                number.checked_sub(1).filter(|index| *index < records.record_count()).into_iter().collect()
            }
            _ => records.find_containing(text),
        }
    }

    pub fn get_ledger_window(&self, source: usize, filter: &LedgerFilter, window: Range<u32>) -> Window<LedgerLine> {
        let records = self.full_run.plan.resolved.sources.get(source).map_or(0..0, |source| source.record_range());
        let search = filter.search.trim();
        let search_matches = (!search.is_empty() && !records.is_empty()).then(|| self.search_records(source, search));
        let cause_matches = filter.cause.as_ref().map(|requested| {
            let mut indexes = Vec::new();
            self.visit_rejected_records(source, |index, cause| indexes.extend((cause == requested).then_some(index)));
            indexes
        });
        let is_listed = |index: u32| {
            [&search_matches, &cause_matches].into_iter().flatten().all(|list| list.binary_search(&index).is_ok())
        };
        let record_indexes = self.cursor_run.iter_outcomes(source).map(|(record, _)| record.index() as u32);
        let is_shown = |record: &u32| {
            filter
                .category
                .is_none_or(|category| self.cursor_run.get_record_category(RecordId::new(*record)) == category)
                && is_listed(record - records.start)
        };
        collect_window(record_indexes.filter(is_shown), window, |record| {
            let id = RecordId::new(record);
            let row = self.full_run.build_ledger_row(id, self.cursor_run);
            LedgerLine {
                record,
                number: row.record,
                line: row.line,
                category: self.cursor_run.get_record_category(id),
                code: row.code.into_owned(),
                text: text::truncate_for_display(&self.get_record_text(id)),
                explanation: self.explain_outcome(id),
            }
        })
    }
}
