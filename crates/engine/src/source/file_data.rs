//! A file's bytes, either held in memory or read by range whenever they are needed.
//!
//! Reading a range cannot fail for its caller, since records are read again in many places. A failed read yields line
//! feeds and is remembered, and whoever supplied the file must call [`FileData::check_reads`] before it uses a result.

use std::io;
use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex, OnceLock};

use super::byte_facts::ByteFacts;
use crate::{Result, ScenarioError, limits, text};

/// The size of a read at a new offset. It doubles up to the maximum while reads are sequential.
const MIN_READ_BYTES: usize = 8 << 10;
const MAX_READ_BYTES: usize = 2 << 20;
const CACHED_BLOCK_COUNT: usize = 4;
/// Once a file's reads at new offsets outnumber its length divided by this, they cost more than holding it would.
const BYTES_PER_RANDOM_READ: usize = 2 << 10;
/// A smaller file is held in memory from the start, and its reader is dropped.
const MIN_RANGED_BYTES: usize = if cfg!(test) { 1 } else { 1 << 20 };

/// Random access to a file, which the host provides.
pub trait RangeReader: Send + Sync {
    /// Fills `buffer` with the bytes at `offset`.
    fn read_range(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

/// Clones share the bytes.
#[derive(Clone)]
pub struct FileData(Arc<SharedData>);

#[derive(Default)]
struct SharedData {
    length: usize,
    /// Always set if there is no `reader`.
    whole: OnceLock<Vec<u8>>,
    reader: Option<Box<dyn RangeReader>>,
    cache: Mutex<BlockCache>,
    facts: OnceLock<ByteFacts>,
    first_error: OnceLock<String>,
}

#[derive(Default)]
struct BlockCache {
    /// Each block with its offset, oldest first.
    blocks: Vec<(usize, Arc<Vec<u8>>)>,
    random_read_count: usize,
}

/// Consecutive bytes of a file.
#[derive(Debug)]
pub enum ByteWindow<'a> {
    Borrowed(&'a [u8]),
    Shared(Arc<Vec<u8>>, Range<usize>),
}

impl ByteWindow<'_> {
    pub(super) fn truncate(self, length: usize) -> Self {
        match self {
            Self::Borrowed(bytes) => Self::Borrowed(&bytes[..length.min(bytes.len())]),
            Self::Shared(block, range) => Self::Shared(block, range.start..range.start + length.min(range.len())),
        }
    }
}

impl From<Vec<u8>> for ByteWindow<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        let range = 0..bytes.len();
        Self::Shared(Arc::new(bytes), range)
    }
}

impl Deref for ByteWindow<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Shared(block, range) => &block[range.clone()],
        }
    }
}

impl From<Vec<u8>> for FileData {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Arc::new(SharedData { length: bytes.len(), whole: bytes.into(), ..SharedData::default() }))
    }
}

impl PartialEq for FileData {
    fn eq(&self, other: &Self) -> bool {
        let range = 0..self.0.length;
        self.is_same_file(other) || self.0.length == other.0.length && *self.read(range.clone()) == *other.read(range)
    }
}

impl std::fmt::Debug for FileData {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "FileData({} bytes)", self.0.length)
    }
}

impl FileData {
    /// Returns the file of `byte_count` bytes that `reader` reads. Fails if that is above the limit.
    pub fn from_reader(reader: impl RangeReader + 'static, byte_count: u64) -> Result<Self> {
        if byte_count > limits::MAX_FILE_BYTES {
            return Err(ScenarioError::new(format!(
                "The limit on a file's size is {} GB, and this file has {} bytes.",
                limits::MAX_FILE_BYTES / 1_000_000_000,
                text::format_thousands(byte_count)
            )));
        }
        let length = byte_count as usize;
        let file = Self(Arc::new(SharedData { length, reader: Some(Box::new(reader)), ..SharedData::default() }));
        Ok(if length < MIN_RANGED_BYTES { file.read_all()?.to_vec().into() } else { file })
    }

    pub fn byte_count(&self) -> usize {
        self.0.length
    }

    /// Fails if any read has failed, in which case all that was computed from this file is wrong.
    pub fn check_reads(&self) -> Result<()> {
        self.0.first_error.get().map_or(Ok(()), |error| {
            Err(ScenarioError::new(format!("The file could not be read, and may have changed or moved: {error}")))
        })
    }

    /// Returns the whole file, and holds it in memory from then on.
    pub fn read_all(&self) -> Result<&[u8]> {
        self.check_can_be_held()?;
        let whole = self.0.whole.get_or_init(|| self.read_uncached(0..self.0.length));
        self.check_reads().map(|()| &whole[..])
    }

    /// Returns the whole file for the caller to hold. It is copied only if another clone holds it too.
    pub(crate) fn into_bytes(mut self) -> Result<Vec<u8>> {
        self.check_can_be_held()?;
        let whole = Arc::get_mut(&mut self.0).and_then(|shared| shared.whole.take());
        let bytes =
            whole.or_else(|| self.0.whole.get().cloned()).unwrap_or_else(|| self.read_uncached(0..self.0.length));
        self.check_reads().map(|()| bytes)
    }

    fn check_can_be_held(&self) -> Result<()> {
        if self.0.length > limits::MAX_HELD_BYTES {
            return Err(ScenarioError::new(format!(
                "The limit on a file that is not plain UTF-8 data is 1 GB, and this one has {} bytes. Unpack it, \
                 convert it to UTF-8 or split it.",
                text::format_thousands(self.0.length as u64)
            )));
        }
        Ok(())
    }

    /// Returns the bytes in `range`, or those of them that exist.
    pub fn read(&self, range: Range<usize>) -> ByteWindow<'_> {
        self.read_at_least(range.start, range.len()).truncate(range.len())
    }

    /// Returns the bytes from `start`: at least `min_length` unless the file ends first, and all that are at hand.
    pub(super) fn read_at_least(&self, start: usize, min_length: usize) -> ByteWindow<'_> {
        let start = start.min(self.0.length);
        if let Some(whole) = self.0.whole.get() {
            return ByteWindow::Borrowed(&whole[start..]);
        }
        let min_length = min_length.min(self.0.length - start);
        let mut cache = self.0.cache.lock().expect("no reader panics");
        let find_block = |has_enough: &dyn Fn(usize) -> bool| {
            cache.blocks.iter().rfind(|(offset, block)| *offset <= start && has_enough(offset + block.len()))
        };
        if let Some((offset, block)) = find_block(&|end| start + min_length <= end) {
            return ByteWindow::Shared(block.clone(), start - offset..block.len());
        }
        let previous_length = find_block(&|end| start <= end + MIN_READ_BYTES).map(|(_, block)| block.len());
        cache.random_read_count += usize::from(previous_length.is_none());
        if cache.random_read_count > self.0.length / BYTES_PER_RANDOM_READ
            && let Ok(whole) = self.read_all()
        {
            return ByteWindow::Borrowed(&whole[start..]);
        }
        let extra_length = previous_length.map_or(MIN_READ_BYTES, |length| MAX_READ_BYTES.min(2 * length));
        let end = self.0.length.min((start + min_length).saturating_add(extra_length));
        let block = Arc::new(self.read_uncached(start..end));
        if cache.blocks.len() == CACHED_BLOCK_COUNT {
            cache.blocks.remove(0);
        }
        cache.blocks.push((start, block.clone()));
        ByteWindow::Shared(block, 0..end - start)
    }

    /// Like [`Self::read`], for a pass over the whole file. It bypasses the cache, so threads do not wait for its lock.
    pub(super) fn read_once(&self, range: Range<usize>) -> ByteWindow<'_> {
        let range = range.start.min(self.0.length)..range.end.min(self.0.length);
        match self.0.whole.get() {
            Some(whole) => ByteWindow::Borrowed(&whole[range]),
            None => self.read_uncached(range).into(),
        }
    }

    fn read_uncached(&self, range: Range<usize>) -> Vec<u8> {
        let reader = self.0.reader.as_ref().expect("a file without a reader is held in memory");
        let mut bytes = vec![0; range.len()];
        if let Err(error) = reader.read_range(range.start as u64, &mut bytes) {
            self.0.first_error.get_or_init(|| error.to_string());
            bytes.fill(b'\n');
        }
        bytes
    }

    /// Spares the pass over the file, with the `facts` that another worker has found for it.
    pub(crate) fn set_facts(&self, facts: ByteFacts) {
        self.0.facts.get_or_init(|| facts);
    }

    pub(crate) fn get_facts(&self) -> &ByteFacts {
        self.0.facts.get_or_init(|| ByteFacts::collect(self))
    }

    pub(super) fn is_same_file(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
