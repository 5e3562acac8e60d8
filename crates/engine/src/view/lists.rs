//! Windows on long lists: the log, a source and a table.

use std::ops::Range;

use dryload_protocol::view::{LogWindow, TableLine, TableWindow, Window};

use super::RunView;
use crate::storage::{Row, RowId, RowState, Table};
use crate::text;

/// Counts the whole list, but builds only the items in `window`.
pub(super) fn collect_window<T, U>(
    all: impl Iterator<Item = T>,
    window: Range<u32>,
    mut build_item: impl FnMut(T) -> U,
) -> Window<U> {
    let mut total = 0;
    let mut items = Vec::new();
    all.for_each(|item| {
        items.extend(window.contains(&total).then(|| build_item(item)));
        total += 1;
    });
    Window { total_count: total, first: window.start, items }
}

/// The rows that the page lists: live ones, and those whose deletion is not yet committed.
pub(super) fn iter_listed_rows(table: &Table) -> impl Iterator<Item = (RowId, Row)> {
    let is_shown = |(id, row): &(RowId, Row)| {
        row.state == RowState::Live || (row.state == RowState::PendingDelete && !table.is_uncommitted(*id))
    };
    table.rows_with_ids().filter(is_shown)
}

impl RunView<'_> {
    pub fn get_log_window(&self, window: Range<u32>) -> LogWindow {
        let total = self.full_run.count_lines_before(self.cursor());
        let items = self.full_run.format_log_lines(window.start.min(total)..window.end.min(total));
        let step_starts = self
            .full_run
            .trace
            .steps
            .iter()
            .map(|step| self.full_run.count_lines_before(step.first_event.index()))
            .collect();
        LogWindow { lines: Window { total_count: total, first: window.start, items }, step_starts }
    }

    /// A source's header and first records, as step 1 finds them.
    pub fn format_source_text(&self, source: usize, limit: u32) -> Option<String> {
        let layout = &self.full_run.plan.resolved.sources.get(source)?.source.layout;
        let records = self.full_run.plan.get_records(0, source);
        let mut splitter = layout.create_codec();
        let header = layout.header.as_ref().map(|names| splitter.format_record(names));
        let lines = header
            .into_iter()
            .chain((0..records.record_count().min(limit)).map(|index| records.read_text(index, &mut splitter)));
        Some(lines.map(|line| line + "\n").collect())
    }

    /// A step as a script for the real tool. The error says why there is none.
    pub fn build_script(&self, step: usize) -> Option<Result<String, &'static str>> {
        let load = self.full_run.trace.loads.iter().find(|load| load.step == step)?;
        let scenario = &self.full_run.plan.scenario;
        let name = &self.full_run.plan.resolved.sources[load.source].name;
        scenario.steps[step].loader.export_script(load, scenario.keys.source[name].file.as_ref().unwrap_or(name))
    }

    pub fn get_table_window(&self, name: &str, window: Range<u32>) -> Option<TableWindow> {
        let table = self.cursor_run.find_table(name).ok()?;
        let columns =
            table.definition().columns.iter().map(|column| (column.name.clone(), column.domain.data_type.to_string()));
        let rows = collect_window(iter_listed_rows(table), window, |(id, row)| TableLine {
            record: row.record.map(|record| record.index() as u32),
            number: row.record.map(|record| self.full_run.plan.resolved.find_source(record).1 + 1),
            values: table
                .read_values(row.data_ref())
                .iter()
                .map(|value| (!value.is_null()).then(|| text::truncate_for_display(&value.to_string())))
                .collect(),
            is_uncommitted: table.is_uncommitted(id),
            is_being_deleted: row.state == RowState::PendingDelete,
        });
        Some(TableWindow { columns: columns.collect(), rows })
    }
}
