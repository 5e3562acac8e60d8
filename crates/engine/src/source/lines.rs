//! Finds a source's physical lines and classifies each, so that its record count can be reconciled with `wc -l`.

use super::Source;
use crate::text::{format_count, format_thousands};

/// The number of lines of each kind. They add up to the file's line count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LineCounts {
    pub record_count: u32,
    pub(crate) header_count: u32,
    pub(crate) title_count: u32,
    pub(crate) blank_count: u32,
    pub(crate) footer_count: u32,
    /// The lines after the first of records that have a line break in a quoted field.
    pub(crate) continuation_count: u32,
}

/// Returns offset 0 and the offset after each LF, CRLF or lone CR.
pub(super) fn find_line_starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let terminators = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&offset| !bytes[offset..].starts_with(b"\r\n"));
    std::iter::once(0).chain(terminators.map(|offset| offset + 1))
}

pub(super) fn count_lines(bytes: &[u8]) -> u32 {
    find_line_starts(bytes).filter(|&start| start < bytes.len()).count() as u32
}

/// From the record at `first_index` on, each record starts on the line after that of the one before it.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct LineRun {
    first_index: u32,
    first_line: u32,
}

impl Source {
    /// The number, from 1, of the line on which the record at `index` starts.
    pub fn line_number(&self, index: u32) -> u32 {
        let runs = self.get_line_runs();
        let run = &runs[runs.partition_point(|run| run.first_index <= index) - 1];
        run.first_line + (index - run.first_index)
    }

    /// Returns the index of the record that starts or continues on the line `line_number`.
    pub fn find_record_on_line(&self, line_number: u32) -> Option<u32> {
        let runs = self.get_line_runs();
        let next_index = runs.partition_point(|run| run.first_line <= line_number);
        let run = runs[..next_index].last()?;
        let last_index = runs.get(next_index).map_or(self.record_count(), |next| next.first_index) - 1;
        let index = last_index.min(run.first_index.saturating_add(line_number - run.first_line));
        let line_count = count_lines(&self.read_raw_bytes(index, &mut self.layout.create_codec()));
        (line_number < self.line_number(index) + line_count).then_some(index)
    }

    pub(super) fn get_line_runs(&self) -> &[LineRun] {
        self.line_runs.get_or_init(|| {
            let first_line = self.count_lines_before_records() + 1;
            if self.record_count() > 0 && self.has_one_record_per_line() {
                return vec![LineRun { first_index: 0, first_line }];
            }
            let mut lines = self.text.iter_line_starts().zip(1..);
            let mut runs = Vec::new();
            let mut next_line = None;
            for index in 0..self.record_count() {
                let offset = self.get_record_start(index);
                let line = lines.find(|(start, _)| *start >= offset).map_or(0, |(_, number)| number);
                if next_line.replace(line + 1) != Some(line) {
                    runs.push(LineRun { first_index: index, first_line: line });
                }
            }
            runs
        })
    }

    /// Whether the lines between the header and the footer are exactly the records. It needs no pass over them.
    pub fn has_one_record_per_line(&self) -> bool {
        let other_count = self.count_lines_before_records() + self.count_footer_lines();
        self.text.count_lines(self.text.byte_count()) == self.record_count() + other_count
    }

    fn count_footer_lines(&self) -> u32 {
        count_lines(&self.text.read(self.get_footer_start()..self.text.byte_count()))
    }
}

impl LineCounts {
    pub fn from_source(source: &Source) -> Self {
        let record_count = source.record_count();
        let lines_before_body = source.count_lines_before_records();
        let title_count = source.layout.title_line_count.min(lines_before_body);
        let mut continuation_count = 0;
        let reader = source.layout.format.create_reader();
        let mut blocks = source.text.iter_blocks(source.layout.body_start);
        if !source.has_one_record_per_line() && blocks.any(|(_, block)| reader.has_multiline_records(&block)) {
            let mut codec = source.layout.create_codec();
            let may_span_lines = |&index: &u32| {
                index + 1 == record_count || source.line_number(index + 1) > source.line_number(index) + 1
            };
            for index in (0..record_count).filter(may_span_lines) {
                continuation_count += count_lines(&source.read_raw_bytes(index, &mut codec)) - 1;
            }
        }
        let footer_count = source.count_footer_lines();
        let counted_count = lines_before_body + record_count + continuation_count + footer_count;
        Self {
            record_count,
            footer_count,
            header_count: lines_before_body - title_count,
            title_count,
            blank_count: source.text.count_lines(source.text.byte_count()).saturating_sub(counted_count),
            continuation_count,
        }
    }

    /// Formats the counts as in `7 lines: 4 records, 1 header, 2 blank`.
    pub fn format_summary(self) -> String {
        let other_counts = [
            (self.header_count, "header"),
            (self.title_count, "skipped"),
            (self.blank_count, "blank"),
            (self.footer_count, "footer"),
            (self.continuation_count, "continued"),
        ];
        let total_count = self.record_count + other_counts.iter().map(|(line_count, _)| line_count).sum::<u32>();
        let mut text = format!("{}: {}", format_count(total_count, "line"), format_count(self.record_count, "record"));
        for (line_count, kind) in other_counts.into_iter().filter(|(line_count, _)| *line_count > 0) {
            text += &format!(", {} {kind}", format_thousands(line_count));
        }
        text
    }
}
