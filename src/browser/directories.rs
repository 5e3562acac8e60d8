//! Lists the files of dropped and picked directories. Each file is named by its path, so that it keeps it in the worker.

use dryload_protocol::import::{MAX_FILE_COUNT, is_hidden_name};
use dryload_scenario::text::format_thousands;
use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DataTransfer, File};

#[wasm_bindgen]
extern "C" {
    type Transfer;
    type TransferItem;
    type PickedFile;
    type DirectoryReader;
    /// A `FileSystemEntry`.
    pub type Entry;

    #[wasm_bindgen(method, getter)]
    fn items(this: &Transfer) -> JsValue;
    #[wasm_bindgen(method, js_name = webkitGetAsEntry)]
    fn get_entry(this: &TransferItem) -> Option<Entry>;
    #[wasm_bindgen(method, getter, js_name = webkitRelativePath)]
    fn relative_path(this: &PickedFile) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Entry) -> String;
    #[wasm_bindgen(method, getter, js_name = fullPath)]
    fn full_path(this: &Entry) -> String;
    #[wasm_bindgen(method, getter, js_name = isDirectory)]
    fn is_directory(this: &Entry) -> bool;
    #[wasm_bindgen(method, js_name = file)]
    fn request_file(this: &Entry, on_file: &Function, on_error: &Function);
    #[wasm_bindgen(method, js_name = createReader)]
    fn create_reader(this: &Entry) -> DirectoryReader;
    #[wasm_bindgen(method, js_name = readEntries)]
    fn request_entries(this: &DirectoryReader, on_entries: &Function, on_error: &Function);
}

/// The new file refers to the same bytes.
fn rename_file(file: &File, path: &str) -> File {
    File::new_with_blob_sequence(&Array::of1(file), path).expect("a file is a valid part")
}

pub fn format_count_error() -> String {
    format!("That is more than {} files. Choose the job's own.", format_thousands(MAX_FILE_COUNT as u64))
}

/// Names `file` by its path if it was picked with a directory. Returns `None` if it is hidden there.
pub fn apply_relative_path(file: File) -> Option<File> {
    match file.unchecked_ref::<PickedFile>().relative_path().filter(|path| !path.is_empty()) {
        Some(path) => (!path.split('/').skip(1).any(is_hidden_name)).then(|| rename_file(&file, &path)),
        None => Some(file),
    }
}

/// Returns `None` unless `transfer` has a directory. It must be called during the event.
pub fn list_dropped_entries(transfer: &DataTransfer) -> Option<Vec<Entry>> {
    let items = Array::from(&transfer.unchecked_ref::<Transfer>().items());
    let entries = Vec::from_iter(items.iter().filter_map(|item| item.unchecked_into::<TransferItem>().get_entry()));
    entries.iter().any(Entry::is_directory).then_some(entries)
}

/// Returns the files among and below `entries`, except hidden ones. The error is a message.
pub async fn collect_files(mut entries: Vec<Entry>) -> Result<Vec<File>, String> {
    let mut files = Vec::new();
    while let Some(entry) = entries.pop() {
        let path = entry.full_path().trim_start_matches('/').to_owned();
        let wait_for = async |request: &dyn Fn(&Function, &Function)| {
            let promise = Promise::new(&mut |resolve, reject| request(&resolve, &reject));
            JsFuture::from(promise).await.map_err(|_| format!("`{path}` could not be read."))
        };
        if entry.is_directory() {
            let reader = entry.create_reader();
            // The browser returns the entries in batches, of which the last is empty.
            loop {
                let batch: Array =
                    wait_for(&|resolve, reject| reader.request_entries(resolve, reject)).await?.unchecked_into();
                if batch.length() == 0 {
                    break;
                }
                entries
                    .extend(batch.iter().map(Entry::unchecked_from_js).filter(|child| !is_hidden_name(&child.name())));
            }
        } else {
            let file = wait_for(&|resolve, reject| entry.request_file(resolve, reject)).await?;
            files.push(rename_file(file.unchecked_ref(), &path));
        }
        if files.len() > MAX_FILE_COUNT {
            return Err(format_count_error());
        }
    }
    Ok(files)
}
