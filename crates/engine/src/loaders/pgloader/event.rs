//! What pgloader reports apart from the replies to its requests.

use std::fmt;

use crate::catalog::ReadError;
use crate::storage::RecordId;
use crate::trace::LoaderEvent;

/// pgloader cannot handle the name of a loaded column, and so loads nothing.
#[derive(Debug)]
pub(super) struct UnusableColumn {
    pub name: String,
}

impl LoaderEvent for UnusableColumn {}

impl fmt::Display for UnusableColumn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "FATAL pgloader cannot load a column named {:?}", self.name)
    }
}

/// A target column has no field of its name, so no record can be loaded.
#[derive(Debug)]
pub(super) struct MissingField {
    pub name: String,
}

impl LoaderEvent for MissingField {}

impl fmt::Display for MissingField {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = self.name.to_uppercase();
        write!(formatter, "ERROR Could not read input: The variable PGLOADER.USER-SYMBOLS::{symbol} is unbound.")
    }
}

/// The error after which no more of the file is read.
#[derive(Debug)]
pub(super) struct ReadFailed {
    pub error: ReadError,
    pub record: RecordId,
    pub line_number: u32,
}

impl LoaderEvent for ReadFailed {}

impl fmt::Display for ReadFailed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = match self.error {
            ReadError::UnclosedQuote => "End of file while collecting quoted item",
            ReadError::TextAfterQuote => "non whitespace after quoted data",
            _ => "stream decoding error",
        };
        write!(formatter, "FATAL {message} (line {})", self.line_number)
    }
}

/// The retry of a batch ended with an internal error.
#[derive(Debug, Clone, Copy)]
pub(super) enum RetryFailed {
    /// The row-by-row retry read past the end of the batch.
    PastEndOfBatch,
    /// An error in a retry named no line.
    NoLineNumber,
}

impl LoaderEvent for RetryFailed {}

impl fmt::Display for RetryFailed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self {
            Self::PastEndOfBatch => "Database error: Connection to database server lost.",
            Self::NoLineNumber => "The value NIL is not of type NUMBER",
        };
        write!(formatter, "ERROR BUG: failed to retry-batch: {cause}")
    }
}

/// The table's line in the final report. Its counts are pgloader's own, and differ from the ledger's after any error.
#[derive(Debug, Default)]
pub(super) struct Summary {
    /// Quoted, with its schema.
    pub table_name: String,
    pub error_count: u32,
    pub row_count: u32,
}

impl LoaderEvent for Summary {}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "LOG report summary reset")?;
        writeln!(formatter, "{:>23}  {:>9}  {:>9}", "table name", "errors", "rows")?;
        write!(formatter, "{:>23}  {:>9}  {:>9}", self.table_name, self.error_count, self.row_count)
    }
}
