//! A borrowed view of one record's fields.

use std::ops::Range;

use super::ReadError;

/// The control character with which DOS programs end a text file.
const END_OF_FILE_MARKER: u8 = 0x1A;

/// What an empty field stands for, if it is not NULL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldMarker {
    EmptyText,
    /// The column's default value.
    Default,
    /// It is no field. It follows extra fields that the program drops without a warning, because the file ends in them.
    EndOfFile,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MarkedField {
    pub field_index: usize,
    pub marker: FieldMarker,
}

impl MarkedField {
    /// `markers` must ascend by field index.
    pub fn find(markers: &[Self], field_index: usize) -> Option<FieldMarker> {
        markers.binary_search_by_key(&field_index, |marked| marked.field_index).ok().map(|index| markers[index].marker)
    }
}

/// The fields of one record, without their quotes. An empty field is NULL unless it has a marker.
#[derive(Debug, Clone, Copy)]
pub struct Fields<'a> {
    /// All fields, concatenated.
    pub(super) text: &'a str,
    /// The offset in `text` at which each field ends.
    pub(super) ends: &'a [usize],
    /// In ascending order of field index.
    pub(crate) markers: &'a [MarkedField],
    pub error: Option<ReadError>,
}

impl<'a> Fields<'a> {
    pub(super) const EMPTY: Self = Self { text: "", ends: &[], markers: &[], error: None };

    #[inline]
    pub fn field_count(&self) -> usize {
        self.ends.len()
    }

    /// Returns the field at `index`, or an empty string if `index` is out of bounds.
    #[inline]
    pub fn get(&self, index: usize) -> &'a str {
        &self.text[self.get_range(index)]
    }

    #[inline(always)]
    fn get_range(&self, index: usize) -> Range<usize> {
        let start = self.ends.get(index.wrapping_sub(1)).copied().unwrap_or(0);
        self.ends.get(index).map_or(0..0, |&end| start..end)
    }

    #[inline]
    pub fn get_marker(&self, index: usize) -> Option<FieldMarker> {
        MarkedField::find(self.markers, index)
    }

    /// Whether there are more than `field_count` fields, and the extra ones are blank.
    pub fn has_only_blanks_after(&self, field_count: usize) -> bool {
        self.field_count() > field_count && self.iter().skip(field_count).all(|field| field.trim().is_empty())
    }

    #[inline]
    pub(crate) fn is_printable_ascii(&self) -> bool {
        crate::types::is_printable_ascii(self.text.as_bytes())
    }

    /// All fields, concatenated.
    pub(crate) fn as_str(&self) -> &'a str {
        self.text
    }

    /// The range of each field in [`Self::as_str`].
    pub(crate) fn iter_ranges(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.field_count()).map(move |index| self.get_range(index))
    }

    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        (0..self.field_count()).map(move |index| self.get(index))
    }

    pub fn to_vec(self) -> Vec<String> {
        self.iter().map(str::to_owned).collect()
    }

    /// The length in bytes of the fields and one delimiter between each two, without quotes or a line terminator.
    pub(crate) fn unquoted_length(&self) -> usize {
        self.text.len() + self.field_count().saturating_sub(1)
    }

    #[inline]
    pub(crate) fn has_comma(&self) -> bool {
        memchr::memchr(b',', self.text.as_bytes()).is_some()
    }

    /// Whether all fields are empty or whitespace, as in the line that a spreadsheet writes for an empty row.
    #[inline]
    pub fn is_blank(&self) -> bool {
        self.text.bytes().all(|byte| matches!(byte, b' ' | b'\t' | END_OF_FILE_MARKER))
    }
}
