//! Divides the records that pgloader can read into batches.

use std::collections::BTreeSet;

use super::event::{ReadFailed, Summary, UnusableColumn};
use super::log::format_table_name;
use super::retry::BatchSender;
use super::settings::{DEFAULT_BATCH_SIZE, Pgloader};
use crate::catalog::ReadError;
use crate::session::{Interrupt, LoadKind, LogEvent, LoseRecords, RejectInClient, SendValidBatches, Server};
use crate::sql::Unchecked;
use crate::trace::{Load, LoadId, LoadPosition, PositionRange};

/// The size of each real batch is random, from this percentage of `batch rows` to 130%.
const MIN_BATCH_PERCENT: u64 = 70;
/// No error in a load changes the exit code, not even a missing table.
pub(super) const EXIT_CODE: u8 = 0;

/// A batch ends after `record_count` records, or with the record that brings it to `byte_count`.
#[derive(Debug, Clone, Copy)]
pub(super) struct BatchLimits {
    pub record_count: u32,
    pub byte_count: u64,
}

impl Default for BatchLimits {
    fn default() -> Self {
        Self { record_count: DEFAULT_BATCH_SIZE, byte_count: 20 << 20 }
    }
}

impl Pgloader {
    pub(super) fn run_load(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        if let Some(load) = self.load.open(server, &self.build_load_spec(), LoadKind::Transactional)? {
            load_records(server, load, BatchLimits { record_count: self.batch_size, ..BatchLimits::default() }, false)?;
        }
        Ok(EXIT_CODE)
    }
}

/// Sends the records of `load`, in one COPY if it `stops_on_error`. Returns the number of errors in its summary.
pub(super) fn load_records(
    server: &mut Server<'_>,
    load: LoadId,
    limits: BatchLimits,
    stops_on_error: bool,
) -> Result<u32, Interrupt> {
    if let Some(name) = find_unusable_column(server.get_load(load)) {
        server.execute(LogEvent(UnusableColumn { name }))?;
        return Ok(1);
    }
    let mut summary = Summary { table_name: format_table_name(server.get_load(load)), ..Summary::default() };
    let read_error = find_read_error(server.get_load(load));
    let read_end = read_error.map_or(server.get_load(load).end_position(), |(position, _)| position);
    if stops_on_error {
        BatchSender { server, load, summary: &mut summary }.send_without_retry(LoadPosition::FIRST.up_to(read_end))?;
        server.poll_kill()?;
    } else {
        limits.send_batches(server, load, read_end, &mut summary)?;
        limits.check_batch_boundaries(server, load);
    }
    if let Some((position, error)) = read_error {
        stop_reading(server, load, position, error)?;
        // A syntax error is counted by two handlers, and a decoding error by one.
        summary.error_count += if error == ReadError::InvalidBytes { 1 } else { 2 };
    }
    let error_count = summary.error_count;
    server.execute(LogEvent(summary))?;
    Ok(error_count)
}

impl BatchLimits {
    /// Sends the records before `read_end`.
    fn send_batches(
        &self,
        server: &mut Server<'_>,
        load: LoadId,
        read_end: LoadPosition,
        summary: &mut Summary,
    ) -> Result<(), Interrupt> {
        let batch_size = self.record_count;
        let is_limited_by_count =
            u64::from(batch_size) * u64::from(server.get_load(load).prepared.max_record_size()) < self.byte_count;
        let mut start = LoadPosition::FIRST;
        while start < read_end {
            let max_batch_count = if is_limited_by_count { (read_end - start - 1) / batch_size } else { 0 };
            let record_count =
                batch_size * server.execute(SendValidBatches { load, start, batch_size, max_batch_count })?;
            summary.row_count = summary.row_count.saturating_add(record_count);
            start += record_count;
            let end = self.find_batch_end(server.get_load(load), start.up_to(read_end));
            BatchSender { server, load, summary }.send_batch(start.up_to(end))?;
            server.poll_kill()?;
            start = end;
        }
        Ok(())
    }

    fn find_batch_end(&self, load: &Load, remaining: PositionRange) -> LoadPosition {
        let start = remaining.start;
        let end = remaining.end.min(start.saturating_add(self.record_count));
        if u64::from(end - start) * u64::from(load.prepared.max_record_size()) < self.byte_count {
            return end;
        }
        let mut byte_count = 0;
        let reaches_limit = |&position: &LoadPosition| {
            byte_count += u64::from(load.prepared.line_length(load.get_index(position)));
            byte_count >= self.byte_count
        };
        start.up_to(end).find(reaches_limit).map_or(end, |last| last + 1)
    }

    /// Records as unchecked a load that succeeds only if no batch ends between a row and the later row that it references.
    fn check_batch_boundaries(&self, server: &mut Server<'_>, load: LoadId) {
        let load = server.get_load(load);
        let may_have_several_batches =
            u64::from(load.record_count()) > u64::from(self.record_count) * MIN_BATCH_PERCENT / 100;
        if may_have_several_batches && server.database().has_forward_reference(load.table) {
            let reason = "A row references a later row of its own table, and pgloader ends its batches at random rows.";
            server.record_unchecked(Unchecked::new(reason).with_table(&load.definition().name));
        }
    }
}

/// Returns the name of a loaded column that pgloader quotes wrongly in its COPY, or takes for another by ignoring case.
fn find_unusable_column(load: &Load) -> Option<String> {
    let columns = load.definition().columns.iter().zip(&load.prepared.binding.field_indexes);
    let mut names = columns.filter(|(_, field_index)| field_index.is_some()).map(|(column, _)| &column.sql_name);
    let mut folded_names = BTreeSet::new();
    names.find(|name| name.contains(['"', '\\']) || !folded_names.insert(name.to_lowercase())).cloned()
}

/// Returns the first record of `load` that cannot be read.
fn find_read_error(load: &Load) -> Option<(LoadPosition, ReadError)> {
    load.iter_invalid_records(LoadPosition::FIRST.up_to(load.end_position()))
        .find_map(|(position, violation)| Some((position, ReadError::from_violation(violation)?)))
}

/// Rejects the record at `position`, and loses all after it.
fn stop_reading(
    server: &mut Server<'_>,
    load: LoadId,
    position: LoadPosition,
    error: ReadError,
) -> Result<(), Interrupt> {
    let opened = server.get_load(load);
    let positions = (position + 1).up_to(opened.end_position());
    let event =
        ReadFailed { error, record: opened.get_record_id(position), line_number: opened.get_line_number(position) };
    server.execute(LogEvent(event))?;
    let failure =
        server.execute(RejectInClient { load, position, violation: error.to_violation(), is_counted: true })?;
    server.execute(LoseRecords { load, positions, failure })
}
