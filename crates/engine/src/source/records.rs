//! A source: its text, its layout and the offset of each record.
//!
//! The first scan (`scan.rs`) stores the offsets. After that, any record can be split on its own.
//! Blank records are not counted in a cleaned file.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::lines::LineRun;
use super::record_offsets::RecordOffsets;
use super::{ByteWindow, FileLayout, InputFormat, RecordCodec, RecordFormat, Text};
use crate::{Result, limits};

/// A reader may look this far beyond a record, as COPY does to tell a CR from a CRLF.
const LOOKAHEAD_BYTES: usize = 16;

#[derive(Debug)]
pub struct Source {
    pub text: Text,
    pub layout: FileLayout,
    pub(super) record_offsets: OnceCell<RecordOffsets>,
    pub(super) line_runs: OnceCell<Vec<LineRun>>,
    /// See [`super::DamagedFile`].
    pub(super) original_lines: Option<Rc<[u32]>>,
    first_crlf_line: OnceCell<Option<u32>>,
    /// The same records as the readers of later loads split them.
    alternatives: RefCell<Vec<(InputFormat, Rc<Source>)>>,
}

impl Source {
    pub fn new(text: Text, layout: FileLayout) -> Self {
        Self {
            text,
            layout,
            record_offsets: OnceCell::new(),
            line_runs: OnceCell::new(),
            original_lines: None,
            first_crlf_line: OnceCell::new(),
            alternatives: RefCell::default(),
        }
    }

    /// Returns an upper bound, for sizing buffers.
    pub(crate) fn estimate_record_count(&self) -> usize {
        (self.text.count_terminators(self.text.byte_count()) + 1).min(limits::MAX_RECORDS as usize)
    }

    pub(crate) fn get_footer_start(&self) -> usize {
        self.text.byte_count() - self.layout.footer_length
    }

    /// Makes `alternative` the reading of the loads that have `input`, if it has the same records. Returns whether it has.
    pub(crate) fn add_alternative(&self, input: &InputFormat, alternative: Rc<Source>) -> bool {
        let has_same_records =
            self.record_count() == alternative.record_count() && self.get_line_runs() == alternative.get_line_runs();
        if has_same_records && self.find_alternative(input).is_none() {
            self.alternatives.borrow_mut().push((input.clone(), alternative));
        }
        has_same_records
    }

    /// Whether any reader of this source takes its title for a record.
    pub(crate) fn has_unskipped_title(&self) -> bool {
        self.layout.has_unskipped_title
            || self.alternatives.borrow().iter().any(|(_, source)| source.has_unskipped_title())
    }

    /// Whether its text, typed into a scenario, would be read as the file is.
    pub(crate) fn is_equivalent_to_text(&self) -> bool {
        let counts_other_bytes = self.layout.is_scripted && self.text.encoding() != encoding_rs::UTF_8;
        self.text.is_valid() && (!counts_other_bytes || self.text.is_ascii())
    }

    pub(super) fn find_alternative(&self, input: &InputFormat) -> Option<Rc<Source>> {
        self.alternatives.borrow().iter().find(|(other, _)| other == input).map(|(_, source)| source.clone())
    }

    /// Finds the record offsets, unless a scan already has. Every method that takes a record index requires them.
    pub fn ensure_indexed(&self) -> Result<()> {
        if self.record_offsets.get().is_some() {
            return Ok(());
        }
        self.complete_scan(self.start_scan(), self.field_count(), |scanner| scanner.visit_chunks(|_, _| {}), |()| {})
    }

    fn record_offsets(&self) -> &RecordOffsets {
        self.record_offsets.get().expect("a source must be scanned before its records are accessed")
    }

    pub fn record_count(&self) -> u32 {
        self.record_offsets().record_count() as u32
    }

    /// The offset of the record at `index`, or of the footer if `index` is the record count.
    pub(super) fn get_record_start(&self, index: u32) -> usize {
        self.record_offsets().get(index as usize).unwrap_or_else(|| self.get_footer_start())
    }

    /// The number of fields in the header, or else in the first record.
    pub fn field_count(&self) -> usize {
        self.layout.header.as_ref().map_or_else(|| self.layout.read_first_fields(&self.text).len(), Vec::len)
    }

    /// Returns the record at `index` and a few whole characters after it, which are all that a reader needs to split it.
    pub(crate) fn read_with_lookahead(&self, index: u32) -> ByteWindow<'_> {
        let start = self.get_record_start(index);
        let end = self.get_record_start(index + 1) + LOOKAHEAD_BYTES;
        let window = self.text.read(start..self.get_footer_start().min(end + char::MAX_LEN_UTF8));
        let continuation_count = window.iter().skip(end - start).take_while(|&byte| byte & 0xC0 == 0x80).count();
        window.truncate(end - start + continuation_count)
    }

    /// Returns the text from the record at `index` to the end of the file, or as much of it as may be held.
    pub(super) fn read_to_end(&self, index: u32) -> ByteWindow<'_> {
        let start = self.get_record_start(index);
        self.text.read(start..start.saturating_add(crate::limits::MAX_HELD_BYTES))
    }

    /// Splits the record at `index` into `codec`.
    pub fn split_record(&self, index: u32, codec: &mut RecordCodec) {
        codec.split_record(&self.read_with_lookahead(index));
    }

    /// Splits the record at `index` into `codec`, and returns it exactly as written, with its line terminator.
    pub fn read_raw_bytes(&self, index: u32, codec: &mut RecordCodec) -> ByteWindow<'_> {
        let window = self.read_with_lookahead(index);
        let length = self.layout.include_line_feed(&window, codec.split_record(&window).unwrap_or(0));
        window.truncate(length)
    }

    /// Returns the record at `index` exactly as written, without its line terminator.
    pub(crate) fn read_raw_text(&self, index: u32, codec: &mut RecordCodec) -> String {
        self.text.read_string(self.get_content_range(index, codec))
    }

    /// The byte range of the record at `index`, without its line terminator.
    pub(super) fn get_content_range(&self, index: u32, codec: &mut RecordCodec) -> Range<usize> {
        let start = self.get_record_start(index);
        start..start + self.read_raw_bytes(index, codec).trim_suffix(b"\n").trim_suffix(b"\r").len()
    }

    /// The byte range of the record at `index`, with its line terminator.
    pub(super) fn get_record_range(&self, index: u32, codec: &mut RecordCodec) -> Range<usize> {
        let start = self.get_record_start(index);
        start..start + self.read_raw_bytes(index, codec).len()
    }

    /// Returns the number of the first line among the records that ends with CRLF.
    pub(crate) fn find_first_crlf_line(&self) -> Option<u32> {
        let find_line = || {
            let offset = self.text.has_carriage_return().then(|| self.text.find(b"\r\n", self.layout.body_start))??;
            Some(self.text.count_terminators(offset) as u32 + 1)
        };
        *self.first_crlf_line.get_or_init(find_line)
    }

    pub fn count_lines_before_records(&self) -> u32 {
        self.text.count_lines(self.layout.body_start)
    }

    /// The terminator of the first line after the title.
    pub(crate) fn get_line_terminator(&self) -> &'static [u8] {
        let end = self.text.find_line_offset(self.layout.title_line_count + 1);
        match *self.text.read(end.saturating_sub(2)..end) {
            [.., b'\r', b'\n'] => b"\r\n",
            [.., b'\r'] => b"\r",
            _ => b"\n",
        }
    }

    /// The byte range of the title lines and the header.
    pub(super) fn get_header_range(&self) -> Range<usize> {
        let end = self.layout.body_start;
        let start = end.saturating_sub(1);
        0..start + self.layout.include_line_feed(&self.text.read(start..end + 1), end - start)
    }

    /// The text from the start of the record at `index` to the start of the next. It needs no splitting.
    pub(super) fn read_until_next(&self, index: u32) -> ByteWindow<'_> {
        self.text.read(self.get_record_start(index)..self.get_record_start(index + 1))
    }
}

impl FileLayout {
    /// Moves `end` past the LF if it is between the two bytes of a CRLF in `bytes`, where the lenient reader stops.
    pub(super) fn include_line_feed(&self, bytes: &[u8], end: usize) -> usize {
        let is_lenient = matches!(self.format, RecordFormat::LenientCsv(_));
        end + usize::from(is_lenient && end > 0 && bytes[end - 1..].starts_with(b"\r\n"))
    }
}
