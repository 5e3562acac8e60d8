//! Reads the user's data files into the engine, each only once.

use std::collections::btree_map::{BTreeMap, Entry};

use dryload_engine::runner::Engine;
use dryload_scenario::{Result, ScenarioError};
use web_sys::File;

use crate::browser_file::{BrowserFile, reset_progress};

/// Files up to this total size are buffered outside the wasm memory, since synchronous reads are slower.
const MAX_BUFFERED_BYTES: f64 = 512e6;

/// Each file that the engine holds with its serial number, by name.
#[derive(Default)]
pub struct FileRegistry(BTreeMap<String, (u32, BrowserFile)>);

impl FileRegistry {
    pub fn has_file(&self, (name, serial): &(String, u32)) -> bool {
        self.0.get(name).is_some_and(|(known_serial, _)| known_serial == serial)
    }

    pub fn get_file(&self, name: &str) -> &BrowserFile {
        &self.0[name].1
    }

    /// Reads those of `files` that are new, and frees the files that it omits. `handles` has one entry for each.
    pub async fn synchronize(&mut self, files: &[(String, u32)], handles: &[File], engine: &mut Engine) -> Result<()> {
        reset_progress();
        self.0.retain(|name, (serial, _)| files.contains(&(name.clone(), *serial)));
        engine.retain_files(|name| self.0.contains_key(name));
        let mut buffered_bytes = 0.0;
        for ((name, serial), handle) in files.iter().zip(handles) {
            let is_buffered = buffered_bytes + handle.size() <= MAX_BUFFERED_BYTES;
            buffered_bytes += if is_buffered { handle.size() } else { 0.0 };
            if let Entry::Vacant(entry) = self.0.entry(name.clone()) {
                let file = match is_buffered {
                    true => BrowserFile::read_whole(handle).await.map_err(|_| build_read_error(name))?,
                    false => BrowserFile::open_unbuffered(handle),
                };
                let data = file.to_file_data().map_err(|error| ScenarioError::new(format!("`{name}`: {error}")))?;
                engine.register_file_data(name.clone(), data);
                entry.insert((*serial, file));
            }
        }
        Ok(())
    }
}

fn build_read_error(name: &str) -> Box<ScenarioError> {
    let mut error =
        ScenarioError::new(format!("`{name}` could not be read. It may have changed or moved since it was chosen."));
    error.missing_file = Some(name.to_owned());
    error
}
