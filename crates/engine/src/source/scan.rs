//! Splits a whole source in parts, which can run on separate threads or workers, and finds the offset of each record on the way.
//!
//! A part does not know where the one before it ends, since a line feed may be inside quotes. So it assumes that a
//! record starts on its first line. The parts are merged in order, and one whose assumption was wrong is scanned again
//! from the true offset. The records therefore do not depend on the number of threads.

use std::ops::Range;

use super::part_scanner::{LOOKAHEAD_BYTES, PartScanner};
use super::record_offsets::RecordOffsets;
use super::{Fields, FileLayout, Source, Text};
use crate::parallel::map_in_order;
use crate::{Result, ScenarioError, limits, text};

/// Unit tests have small parts, so that their files have many.
const PART_BYTES: usize = if cfg!(test) { 256 } else { 256 << 10 };

/// The parts of a source whose regular records have `field_count` fields.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'a> {
    text: &'a Text,
    layout: &'a FileLayout,
    field_count: usize,
}

pub(crate) struct ScannedPart<T> {
    /// From the start of its first record to that of the next part's.
    pub byte_range: Range<usize>,
    pub record_offsets: Vec<usize>,
    pub output: T,
}

/// The parts that have been merged so far.
pub(crate) struct ScanProgress {
    offsets: RecordOffsets,
    pub part_count: usize,
    next_start: usize,
}

impl Parts<'_> {
    fn get_body(self) -> Range<usize> {
        self.layout.body_start..self.text.byte_count() - self.layout.footer_length
    }

    pub fn count(self) -> usize {
        self.get_body().len().div_ceil(PART_BYTES)
    }

    /// Returns the bytes of the file that a scan of `part_indexes` reads, unless one of their records is very long.
    pub fn get_file_range(self, part_indexes: Range<usize>) -> Range<usize> {
        let start = self.text.start + self.get_body().start;
        let end = start.saturating_add(part_indexes.end.saturating_mul(PART_BYTES)).saturating_add(LOOKAHEAD_BYTES);
        start + part_indexes.start * PART_BYTES..end.min(self.text.data.byte_count())
    }

    /// Calls `process`, which must visit all chunks of the part. Without `known_start`, the result is speculative.
    pub fn scan<T>(
        self,
        part_index: usize,
        known_start: Option<usize>,
        process: impl Fn(&mut PartScanner<'_>) -> Result<T>,
    ) -> Result<ScannedPart<T>> {
        let body = self.get_body();
        let start = body.start + part_index * PART_BYTES;
        let mut scanner =
            PartScanner::new(self.text, self.layout, self.field_count, start..body.end.min(start + PART_BYTES));
        if let Some(start) = known_start {
            scanner = scanner.with_known_start(start);
        }
        let start = scanner.offset;
        let output = process(&mut scanner)?;
        Ok(ScannedPart { byte_range: start..scanner.offset, record_offsets: scanner.record_offsets, output })
    }
}

impl Source {
    pub(crate) fn get_parts(&self, field_count: usize) -> Parts<'_> {
        Parts { text: &self.text, layout: &self.layout, field_count }
    }

    pub(crate) fn start_scan(&self) -> ScanProgress {
        let offsets = RecordOffsets::with_capacity(self.estimate_record_count());
        ScanProgress { offsets, part_count: 0, next_start: self.layout.body_start }
    }

    /// Returns the output of the next part: that of `speculative` if it started at the right offset, or else a new one.
    pub(crate) fn merge_part<T>(
        &self,
        progress: &mut ScanProgress,
        speculative: Option<ScannedPart<T>>,
        field_count: usize,
        process: impl Fn(&mut PartScanner<'_>) -> Result<T>,
    ) -> Result<T> {
        let part = match speculative.filter(|part| part.byte_range.start == progress.next_start) {
            Some(part) => part,
            None => self.get_parts(field_count).scan(progress.part_count, Some(progress.next_start), process)?,
        };
        progress.part_count += 1;
        progress.next_start = part.byte_range.end;
        self.append_offsets(&mut progress.offsets, &part.record_offsets).map(|()| part.output)
    }

    /// Scans the parts that `progress` lacks, on threads if there are any, and stores the record offsets.
    ///
    /// `process` may be called again for the same records. `merge` gets one result for each part, in order.
    pub(crate) fn complete_scan<T: Send>(
        &self,
        mut progress: ScanProgress,
        field_count: usize,
        process: impl Fn(&mut PartScanner<'_>) -> Result<T> + Sync,
        mut merge: impl FnMut(T),
    ) -> Result<()> {
        let parts = self.get_parts(field_count);
        let first_index = progress.part_count;
        map_in_order(
            parts.count() - first_index,
            |index| parts.scan(first_index + index, None, &process).ok(),
            |part| self.merge_part(&mut progress, part, field_count, &process).map(&mut merge),
        )?;
        self.record_offsets.get_or_init(|| progress.offsets);
        Ok(())
    }

    /// Passes the fields of every record to `visit`, on this thread.
    pub(crate) fn scan(&self, mut visit: impl FnMut(Fields<'_>)) -> Result<()> {
        let footer_start = self.get_footer_start();
        let field_count = self.field_count();
        let mut start = self.layout.body_start;
        while start < footer_start {
            let range = start..footer_start.min(start + PART_BYTES);
            let mut scanner = PartScanner::new(&self.text, &self.layout, field_count, range).with_known_start(start);
            scanner.visit_chunks(|chunk, records| {
                (0..chunk.record_count()).for_each(|index| visit(records.read_fields(chunk, index)));
            })?;
            start = scanner.offset;
        }
        Ok(())
    }

    fn append_offsets(&self, offsets: &mut RecordOffsets, new_offsets: &[usize]) -> Result<()> {
        offsets.extend(new_offsets);
        let Some(first_excess_offset) = offsets.get(limits::MAX_RECORDS as usize) else { return Ok(()) };
        Err(ScenarioError::new(format!(
            "There are more than {} records, which is the limit. It is exceeded on line {} of {}.",
            text::format_thousands(limits::MAX_RECORDS),
            text::format_thousands(self.text.count_terminators(first_excess_offset) as u64 + 1),
            text::format_thousands(self.text.count_lines(self.text.byte_count()))
        )))
    }
}
