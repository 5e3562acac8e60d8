//! Extracts a zip archive into blobs, which the browser keeps outside the module's memory.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use dryload_engine::source::FileData;
use dryload_protocol::import::{MAX_FILE_COUNT, is_hidden_name};
use dryload_scenario::limits;
use dryload_scenario::text::{format_thousands, get_file_name};
use web_sys::File;

use crate::reply::{BlobWriter, CHUNK_BYTES};

struct FileCursor {
    file: FileData,
    offset: u64,
}

impl Read for FileCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.offset.min(self.file.byte_count() as u64) as usize;
        let bytes = self.file.read(start..start.saturating_add(buffer.len()));
        self.file.check_reads().map_err(|error| io::Error::other(error.message))?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.offset += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for FileCursor {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        let offset = match position {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(delta) => (self.file.byte_count() as u64).checked_add_signed(delta),
            SeekFrom::Current(delta) => self.offset.checked_add_signed(delta),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}

/// Returns each file of the archive `file` with its path, except hidden ones.
pub fn extract_archive(file: FileData) -> io::Result<Vec<(String, File)>> {
    let mut archive = zip::ZipArchive::new(FileCursor { file, offset: 0 })?;
    if archive.len() > MAX_FILE_COUNT {
        return Err(io::Error::other(format!("It has more than {} entries.", format_thousands(MAX_FILE_COUNT as u64))));
    }
    let mut remaining_bytes = limits::MAX_FILE_BYTES;
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let path = entry.enclosed_name().ok_or_else(|| io::Error::other("An entry has a path outside the archive."))?;
        let path = path.to_string_lossy().into_owned();
        if !entry.is_file() || path.split('/').any(is_hidden_name) {
            continue;
        }
        let mut output = BufWriter::with_capacity(entry.size().min(CHUNK_BYTES as u64) as usize, BlobWriter::default());
        let byte_count = io::copy(&mut entry.take(remaining_bytes + 1), &mut output)?;
        remaining_bytes = remaining_bytes.checked_sub(byte_count).ok_or_else(|| {
            io::Error::other(format!("It holds more than {} GB.", limits::MAX_FILE_BYTES / 1_000_000_000))
        })?;
        output.flush()?;
        let file = File::new_with_blob_sequence(&output.get_ref().0, get_file_name(&path));
        files.push((path, file.map_err(|_| io::Error::other("The browser has no room for it."))?));
    }
    Ok(files)
}
