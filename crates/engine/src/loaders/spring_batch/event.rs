//! What a step reports apart from the replies to its requests.

use std::fmt;

use crate::storage::RecordId;
use crate::trace::LoaderEvent;

/// The reader threw an exception for `record`.
#[derive(Debug)]
pub(super) struct ReadFailed {
    pub record: RecordId,
    pub line_number: u32,
}

impl LoaderEvent for ReadFailed {}

impl fmt::Display for ReadFailed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "FlatFileParseException: Parsing error at line: {}", self.line_number)
    }
}

#[derive(Debug)]
pub(super) struct SkipLimitExceeded {
    pub skip_limit: u32,
}

impl LoaderEvent for SkipLimitExceeded {}

impl fmt::Display for SkipLimitExceeded {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "SkipLimitExceededException: Skip limit of '{}' exceeded", self.skip_limit)
    }
}
