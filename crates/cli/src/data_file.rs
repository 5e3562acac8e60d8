//! Opens a data file, which the engine then reads by range.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use dryload_engine::source::{FileData, RangeReader};
use positioned_io::ReadAt;

use crate::CommandResult;

/// The bytes read from all data files so far. A run reads each file about twice.
pub static READ_BYTE_COUNT: AtomicU64 = AtomicU64::new(0);

/// The size of all data files that have been opened.
pub static OPENED_BYTE_COUNT: AtomicU64 = AtomicU64::new(0);

static FIRST_READ_ERROR: OnceLock<String> = OnceLock::new();

struct LocalFile {
    file: File,
    name: String,
    modified: SystemTime,
}

impl RangeReader for LocalFile {
    fn read_range(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        READ_BYTE_COUNT.fetch_add(buffer.len() as u64, Ordering::Relaxed);
        let result = self.file.read_exact_at(offset, buffer).and_then(|()| {
            (self.file.metadata()?.modified()? == self.modified).ok_or_else(|| io::Error::other("it was modified"))
        });
        result.inspect_err(|error| {
            FIRST_READ_ERROR.get_or_init(|| format!("{} could not be read again: {error}", self.name));
        })
    }
}

pub fn open_data_file(path: &Path) -> CommandResult<FileData> {
    let metadata = fs::metadata(path)?;
    OPENED_BYTE_COUNT.fetch_add(metadata.len(), Ordering::Relaxed);
    let file = LocalFile { file: File::open(path)?, name: path.display().to_string(), modified: metadata.modified()? };
    Ok(FileData::from_reader(file, metadata.len())?)
}

/// Fails if any read has failed, since all output after it is wrong.
pub fn check_reads() -> CommandResult {
    FIRST_READ_ERROR.get().map_or(Ok(()), |message| Err(message.as_str().into()))
}
