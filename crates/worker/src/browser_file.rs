//! Reads ranges of a file that the browser holds.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use dryload_engine::source::{FileData, RangeReader};
use dryload_scenario::Result;
use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, DedicatedWorkerGlobalScope, FileReaderSync};

/// A file is read a third faster in this many slices at once than in one.
const SLICE_COUNT: u64 = 4;
const MIN_SLICE_BYTES: u64 = 1 << 20;
/// Each synchronous read has a high fixed cost, so sequential ones double in length up to this.
const MAX_READ_AHEAD_BYTES: u64 = 16 << 20;
const BYTES_PER_REPORT: u64 = 20_000_000;

/// Since the last request for a run, from unbuffered files only.
static READ_BYTE_COUNT: AtomicU64 = AtomicU64::new(0);

/// Clones share the bytes that have been read, which are outside the wasm memory.
#[derive(Clone)]
pub struct BrowserFile {
    blob: Blob,
    /// Consecutive bytes of the file, each with its offset: the whole file if it is buffered, and else the last read.
    blocks: Arc<Mutex<Vec<(u64, Uint8Array)>>>,
    is_buffered: bool,
}

impl BrowserFile {
    pub fn open_unbuffered(blob: &Blob) -> Self {
        Self { blob: blob.clone(), blocks: Arc::default(), is_buffered: false }
    }

    pub async fn read_whole(blob: &Blob) -> Result<Self, JsValue> {
        let slice_length = (blob.size() as u64).div_ceil(SLICE_COUNT);
        let start_read = |index: u64| {
            let offset = index * slice_length;
            let slice = blob.slice_with_f64_and_f64(offset as f64, (offset + slice_length) as f64)?;
            Ok((offset, JsFuture::from(slice.array_buffer())))
        };
        let reads = match slice_length {
            ..MIN_SLICE_BYTES => vec![(0, JsFuture::from(blob.array_buffer()))],
            _ => (0..SLICE_COUNT).map(start_read).collect::<Result<_, JsValue>>()?,
        };
        let mut blocks = Vec::new();
        for (offset, read) in reads {
            blocks.push((offset, Uint8Array::new(&read.await?)));
        }
        Ok(Self { blob: blob.clone(), blocks: Arc::new(blocks.into()), is_buffered: true })
    }

    pub fn to_file_data(&self) -> Result<FileData> {
        FileData::from_reader(self.clone(), self.blob.size() as u64)
    }

    pub fn is_buffered(&self) -> bool {
        self.is_buffered
    }

    /// Reads `range` at once, unless it has been read. A failure shows when a part of it is read.
    pub fn prefetch(&self, range: Range<u64>) {
        if self.find_views(range.clone()).is_none() {
            self.read_block(range).ok();
        }
    }

    /// Spares the reads of `bytes`, which are at `offset` of the file.
    pub fn supply_block(&self, offset: u64, bytes: Uint8Array) {
        *self.blocks.lock().expect("there is one thread") = vec![(offset, bytes)];
    }

    /// Returns a copy of `range`, which can be transferred to another worker. `None` unless it has been read.
    pub fn copy_range(&self, range: Range<u64>) -> Option<Uint8Array> {
        let views = self.find_views(range.clone())?;
        let copy = Uint8Array::new_with_length((range.end - range.start) as u32);
        views.iter().for_each(|(offset, view)| copy.set(view, *offset));
        Some(copy)
    }

    /// Returns the pieces of `range`, each with its offset in that range. `None` unless all have been read.
    fn find_views(&self, range: Range<u64>) -> Option<Vec<(u32, Uint8Array)>> {
        let mut views = Vec::new();
        let mut start = range.start;
        for (offset, block) in self.blocks.lock().expect("there is one thread").iter() {
            let end = range.end.min(offset + u64::from(block.length()));
            if (*offset..end).contains(&start) {
                let view = block.subarray((start - offset) as u32, (end - offset) as u32);
                views.push(((start - range.start) as u32, view));
                start = end;
            }
        }
        (start == range.end).then_some(views)
    }

    /// Extends `range` if it follows the last read.
    fn add_read_ahead(&self, range: Range<u64>) -> Range<u64> {
        let blocks = self.blocks.lock().expect("there is one thread");
        let previous = blocks.last().map(|(offset, block)| (*offset, u64::from(block.length())));
        let previous = previous.filter(|(offset, length)| (*offset..=offset + length).contains(&range.start));
        range.start..range.end + previous.map_or(0, |(_, length)| MAX_READ_AHEAD_BYTES.min(2 * length))
    }

    fn read_block(&self, range: Range<u64>) -> Result<(), JsValue> {
        let slice = self.blob.slice_with_f64_and_f64(range.start as f64, range.end as f64)?;
        let bytes = Uint8Array::new(&FileReaderSync::new()?.read_as_array_buffer(&slice)?.into());
        report_progress(bytes.length().into());
        self.supply_block(range.start, bytes);
        Ok(())
    }
}

impl RangeReader for BrowserFile {
    fn read_range(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let range = offset..offset + buffer.len() as u64;
        let mut views = self.find_views(range.clone());
        if views.is_none() && !self.is_buffered {
            self.read_block(self.add_read_ahead(range.clone()))
                .map_err(|_| io::Error::other("the browser refused to read it"))?;
            views = self.find_views(range);
        }
        for (offset, view) in views.ok_or(io::ErrorKind::UnexpectedEof)? {
            view.copy_to(&mut buffer[offset as usize..][..view.length() as usize]);
        }
        Ok(())
    }
}

pub fn reset_progress() {
    READ_BYTE_COUNT.store(0, Ordering::Relaxed);
}

/// Tells the page the total of bytes read so far, which also shows that the worker is alive.
pub fn report_progress(added_byte_count: u64) {
    let previous_total = READ_BYTE_COUNT.fetch_add(added_byte_count, Ordering::Relaxed);
    let total = previous_total + added_byte_count;
    if total / BYTES_PER_REPORT > previous_total / BYTES_PER_REPORT {
        let scope: DedicatedWorkerGlobalScope = js_sys::global().unchecked_into();
        scope.post_message(&(total as f64).into()).expect("a number can be cloned");
    }
}

pub async fn read_blob(blob: &Blob) -> Result<Uint8Array, JsValue> {
    Ok(Uint8Array::new(&JsFuture::from(blob.array_buffer()).await?))
}
