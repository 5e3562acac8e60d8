//! The files of a job in the page: those that the user has supplied, overlaid with the scripts that the scenario holds.

use std::collections::{BTreeMap, BTreeSet};

use dryload_engine::job::{FileStore, Job, SAMPLE_BYTES, classify_file, get_directory, join_path};
use dryload_engine::runner::Engine;
use dryload_engine::scenario::decode_script;
use dryload_engine::source::FileData;
use dryload_protocol::import::FileKind;
use dryload_protocol::job::{FileRole, JobChange, JobFile, JobManifest};
use dryload_scenario::credentials::{Scope, redact_code};
use dryload_scenario::text::{get_file_name, join_list};
use dryload_scenario::{Result, ScenarioError};
use serde_json::{Value, json};

use super::merge::hash_text;

/// Each keystroke parses, redacts and stores the scenario, so its scripts are limited to this total size.
const MAX_INLINED_BYTES: usize = 512 << 10;

/// The files that the page holds. After a reload, these are fewer than the manifest lists.
pub struct SuppliedFiles<'a> {
    pub paths: BTreeSet<String>,
    /// Opens one of `paths` for reading by range.
    pub open_file: &'a dyn Fn(&str) -> Result<FileData>,
}

pub(super) struct JobStore<'a> {
    files: &'a SuppliedFiles<'a>,
    /// The files that the job is built from. A data file that is not supplied is empty until a run requests it.
    pub paths: Vec<String>,
    /// The text of each script in the scenario whose file has not changed, with the hash of that file.
    overlay: BTreeMap<String, (String, String)>,
}

/// The hash is stored, so it is taken without the credentials. Of a large file, it covers the start and the size.
fn hash_script(file: &FileData) -> String {
    let (sample, _) = decode_script(&file.read(0..SAMPLE_BYTES));
    hash_text(&format!("{}{}", file.byte_count().saturating_sub(SAMPLE_BYTES), redact_code(&sample, Scope::Known)))
}

/// Whether `script` differs from the file whose hash in the manifest is `file_hash`.
pub(crate) fn is_script_edited(script: &str, file_hash: &str) -> bool {
    hash_script(&script.as_bytes().to_vec().into()) != file_hash
}

fn find_inline_script<'a>(keys: &'a Value, path: &str) -> Option<&'a str> {
    let mut steps = keys["step"].as_array()?.iter();
    steps.find(|step| step["origin"]["file"] == path && step["origin"]["line"] == 1)?["script"].as_str()
}

impl<'a> JobStore<'a> {
    /// Appends to `notes` what becomes of each edited script that `change` supplies again.
    pub fn new(
        files: &'a SuppliedFiles<'a>,
        manifest: &JobManifest,
        keys: &Value,
        change: &JobChange,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut store = Self { files, paths: Vec::new(), overlay: BTreeMap::new() };
        let mut unsupplied_scripts = Vec::new();
        for file in manifest.inputs.iter().filter(|file| file.role != Some(FileRole::Unused)) {
            let is_added = matches!(change, JobChange::AddFiles { paths, .. } if paths.contains(&file.path));
            notes.extend(store.overlay_script(file, keys)?.filter(|_| is_added));
            if files.paths.contains(&file.path) || store.overlay.contains_key(&file.path) {
                store.paths.extend((!store.is_scenario(&file.path)).then(|| file.path.clone()));
            } else if file.has_records {
                store.paths.push(file.path.clone());
            } else if file.is_used {
                unsupplied_scripts.push(format!("`{}`", file.path));
            }
        }
        if !unsupplied_scripts.is_empty() {
            let names = join_list(unsupplied_scripts, "and");
            return Err(ScenarioError::new(format!("To change this job, drop {names} again. Files are never stored.")));
        }
        store.paths.sort();
        Ok(store)
    }

    /// Uses the scenario's copy of `file` unless the file has changed. Returns a note if that copy has been edited.
    fn overlay_script(&mut self, file: &JobFile, keys: &Value) -> Result<Option<String>> {
        let JobFile { path, hash, .. } = file;
        let Some((hash, script)) = hash.as_ref().zip(find_inline_script(keys, path)) else { return Ok(None) };
        let has_changed = self.files.paths.contains(path) && hash_script(&(self.files.open_file)(path)?) != *hash;
        if !has_changed {
            self.overlay.insert(path.clone(), (script.to_owned(), hash.clone()));
        }
        Ok(is_script_edited(script, hash).then(|| match has_changed {
            true => format!("`{path}` has changed, and replaces your edits to it."),
            false => format!("`{path}` has not changed, so your edits to it were kept."),
        }))
    }

    /// A scenario file would replace the job, so none takes part.
    fn is_scenario(&self, path: &str) -> bool {
        self.read_prefix(path, SAMPLE_BYTES).is_ok_and(|sample| classify_file(path, &sample) == FileKind::Scenario)
    }

    fn open_file(&self, path: &str) -> Result<FileData> {
        match self.overlay.get(path) {
            Some((script, _)) => Ok(script.as_bytes().to_vec().into()),
            None if self.files.paths.contains(path) => (self.files.open_file)(path),
            None => Ok(Vec::new().into()),
        }
    }

    /// Replaces each `script_file` in `keys` with its text if that gives the same run, and records its hash in `manifest`.
    /// A file with records stays a file, since data is never stored.
    pub fn inline_scripts(&self, keys: &mut Value, job: &Job, manifest: &mut JobManifest) {
        let mut remaining_bytes = MAX_INLINED_BYTES;
        for step in keys["step"].as_array_mut().into_iter().flatten() {
            let Some(path) = step["script_file"].as_str().map(str::to_owned) else { continue };
            let Ok(file) = self.open_file(&path) else { continue };
            let (script, hash) = match self.overlay.get(&path) {
                Some((script, hash)) => (Some(script.clone()), hash.clone()),
                None => {
                    let is_small = file.byte_count() <= SAMPLE_BYTES.min(remaining_bytes);
                    let may_be_inlined = is_small && !job.scripts_with_records.contains(&path);
                    (may_be_inlined.then(|| read_plain_text(&file)).flatten(), hash_script(&file))
                }
            };
            manifest.inputs.iter_mut().filter(|file| file.path == path).for_each(|file| file.hash = Some(hash.clone()));
            if let Some(script) = script {
                remaining_bytes = remaining_bytes.saturating_sub(script.len());
                step["script_file"] = Value::Null;
                step["origin"] = json!({ "file": path, "line": 1 });
                step["script"] = script.into();
            }
        }
    }
}

/// Returns `None` if the result of the script could depend on its bytes, which text in a scenario does not have.
fn read_plain_text(file: &FileData) -> Option<String> {
    let bytes = file.read(0..file.byte_count());
    let text = str::from_utf8(&bytes).ok()?.trim_start_matches('\u{FEFF}');
    let lowercase = text.to_ascii_lowercase();
    let sets_encoding = !text.is_ascii() && (lowercase.contains("encoding") || lowercase.contains("names"));
    (!sets_encoding && !text.contains('\0')).then(|| text.to_owned())
}

impl FileStore for JobStore<'_> {
    fn read_prefix(&self, path: &str, max_bytes: usize) -> Result<Vec<u8>> {
        let file = self.open_file(path)?;
        let bytes = file.read(0..max_bytes.min(file.byte_count())).to_vec();
        file.check_reads().map(|()| bytes)
    }

    fn list_file_names(&self, directory: &str) -> Option<Vec<String>> {
        let directory = join_path("", directory);
        let prefix = if directory == "." { String::new() } else { directory + "/" };
        let mut descendants = self.paths.iter().filter_map(|path| path.strip_prefix(&prefix)).peekable();
        descendants.peek()?;
        Some(descendants.filter(|path| get_directory(path).is_empty()).map(|path| get_file_name(path).into()).collect())
    }

    fn register_file(&self, engine: &mut Engine, path: &str) -> Result<()> {
        engine.register_file_data(path.to_owned(), self.open_file(path)?);
        Ok(())
    }
}
