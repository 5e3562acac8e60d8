//! The warning of a GDS export.

use std::fmt;

use crate::trace::LoaderEvent;

/// A GDS export found the files of an earlier one.
#[derive(Debug)]
pub(super) struct ExportFilesDeleted;

impl LoaderEvent for ExportFilesDeleted {}

impl fmt::Display for ExportFilesDeleted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Files of the same name were in the data directory, and were deleted")
    }
}
