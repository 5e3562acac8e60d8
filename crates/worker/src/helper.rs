//! A helper's side of a shared preparation. See `helper_pool.rs`.

use dryload_engine::prepare::Preparation;
use dryload_engine::runner::PreparationDescriptor;
use dryload_engine::source::FileData;
use dryload_protocol::request::ValidateParts;
use js_sys::Uint8Array;
use wasm_bindgen::JsCast;
use web_sys::File;

use crate::browser_file::BrowserFile;
use crate::helper_pool::MIN_SHARED_BYTES;

/// The last descriptor, and the preparation that it led to.
#[derive(Default)]
pub struct HelperState(Option<(String, Option<JoinedPreparation>)>);

struct JoinedPreparation {
    preparation: Preparation,
    file: BrowserFile,
    data: FileData,
}

impl HelperState {
    /// Returns the encoded parts, or `None` if this worker cannot validate them.
    pub fn validate_parts(&mut self, request: &ValidateParts, handles: &[File]) -> Option<Uint8Array> {
        self.0.take_if(|(descriptor, _)| *descriptor != request.descriptor);
        let (_, joined) =
            self.0.get_or_insert_with(|| (request.descriptor.clone(), join_preparation(request, handles)));
        let JoinedPreparation { preparation, file, data } = joined.as_ref()?;
        let range = preparation.get_file_range(request.parts.clone());
        match handles.get(request.file_names.len()) {
            Some(bytes) => file.supply_block(range.start, bytes.clone().unchecked_into()),
            None => file.prefetch(range),
        }
        let mut bytes = Vec::new();
        request.parts.clone().for_each(|index| preparation.validate_part(index).encode(&mut bytes));
        data.check_reads().ok().map(|()| bytes[..].into())
    }
}

fn join_preparation(request: &ValidateParts, handles: &[File]) -> Option<JoinedPreparation> {
    let descriptor: PreparationDescriptor =
        serde_json::from_str(&request.descriptor).expect("both workers are one build");
    let mut files = Vec::new();
    let mut shared_file = None;
    for (name, handle) in request.file_names.iter().zip(handles) {
        let file = BrowserFile::open_unbuffered(handle);
        let data = file.to_file_data().ok()?;
        if *name == descriptor.file_name {
            shared_file = Some((file, data.clone()));
        }
        files.push((name.clone(), data));
    }
    let (file, data) = shared_file?;
    Some(JoinedPreparation { preparation: descriptor.join(&request.text, files, MIN_SHARED_BYTES)?, file, data })
}
