//! Records that a job holds or makes itself: the inline data and INSERTs of a script, and a file that it writes.

use std::fmt;
use std::rc::Rc;

use super::FileData;
use crate::Position;
use crate::text::get_file_name;

pub struct EmbeddedData {
    pub bytes: FileData,
    /// The file that the line numbers refer to. `None` for the text of a step's `script`.
    pub file_name: Option<String>,
    pub(crate) lines: RecordLines,
}

/// Where the records are in their file.
pub enum RecordLines {
    /// The bytes are lines of the file, from this one on.
    Consecutive { first_line: u32 },
    /// The bytes are a translation, and each record has its own line number.
    Listed(Vec<u32>, Rc<dyn FieldLocator>),
}

/// Finds the text that a translated field came from.
pub trait FieldLocator {
    fn find_position(&self, record_index: u32, field_index: usize) -> Option<Position>;
}

impl EmbeddedData {
    /// The name of the source for the records of `table`. The scenario reader numbers it if it is taken.
    pub(crate) fn format_source_name(&self, table: &str) -> String {
        format!("{}#{table}", self.file_name.as_deref().map_or("script", get_file_name))
    }

    /// Whether the bytes differ from the text of the file, so that no reading option or cleaning applies to them.
    pub fn is_translated(&self) -> bool {
        matches!(self.lines, RecordLines::Listed(..))
    }

    /// Returns the line of the file for the record at `index`, which is on line `own_line` of the bytes.
    pub fn map_line_number(&self, index: u32, own_line: impl FnOnce() -> u32) -> u32 {
        match &self.lines {
            RecordLines::Consecutive { first_line } => first_line - 1 + own_line(),
            RecordLines::Listed(line_numbers, _) => line_numbers[index as usize],
        }
    }

    /// The position of a translated field in the file. `None` if the record is written there as it is.
    pub fn find_field_position(&self, record_index: u32, field_index: usize) -> Option<Position> {
        let RecordLines::Listed(_, locator) = &self.lines else { return None };
        locator.find_position(record_index, field_index)
    }
}

impl PartialEq for EmbeddedData {
    fn eq(&self, other: &Self) -> bool {
        let has_same_lines = match (&self.lines, &other.lines) {
            (RecordLines::Consecutive { first_line: left }, RecordLines::Consecutive { first_line: right }) => {
                left == right
            }
            (RecordLines::Listed(left, _), RecordLines::Listed(right, _)) => left == right,
            _ => false,
        };
        has_same_lines && self.file_name == other.file_name && self.bytes == other.bytes
    }
}

/// This lets `Rc` compare by address first.
impl Eq for EmbeddedData {}

impl fmt::Debug for EmbeddedData {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} bytes of {:?}", self.bytes.byte_count(), self.file_name)
    }
}
