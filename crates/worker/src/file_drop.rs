//! Classifies and decodes the files that the user has dropped or picked.

use dryload_analysis::{SuppliedFiles, apply_job_change};
use dryload_engine::import::{DropContents, prepare_scenario_file, route_drop};
use dryload_engine::job::{SAMPLE_BYTES, classify_file};
use dryload_engine::scenario::decode_script;
use dryload_protocol::import::{DroppedFile, FileDrop, FileKind};
use dryload_protocol::job::JobChange;
use dryload_protocol::request::{ChangeJob, ReadFiles};
use dryload_scenario::text::get_file_name;
use dryload_scenario::{ScenarioError, find_requested_name, limits, parse_document};
use web_sys::File;

use crate::archive::extract_archive;
use crate::browser_file::{BrowserFile, read_blob};

/// The name of each of `handles` is its path within the drop. Returns the files after the extraction of archives, one for
/// each of the result's `paths`. A file that cannot be read is reported in the notes.
pub async fn read_files(request: &ReadFiles, handles: Vec<File>) -> (FileDrop, Vec<File>) {
    let mut result = FileDrop::default();
    let (mut files, handles): (Vec<_>, Vec<_>) = classify_files(handles, &mut result.notes).await.into_iter().unzip();
    let root_name = strip_root_directory(&mut files);
    result.paths = files.iter().map(|file| file.name.clone()).collect();
    let contents = DropContents { files: &files, root_name: root_name.as_deref() };
    let is_collection = contents.is_collection();
    // As for the command, a scenario in a directory counts only if nothing else could run.
    let has_scenario =
        files.iter().any(|file| file.kind == FileKind::Scenario) && !(is_collection && contents.has_code());
    if !has_scenario && !files.is_empty() {
        result.job_change = route_drop(&request.text, &contents, &request.context);
    }
    match &result.job_change {
        Some(JobChange::AddFiles { paths, .. }) => result.paths.clone_from(paths),
        Some(_) => {}
        None => read_scenario_files(&request.text, files, &handles, is_collection && !has_scenario, &mut result).await,
    }
    (result, handles)
}

async fn classify_files(handles: Vec<File>, notes: &mut Vec<String>) -> Vec<(DroppedFile, File)> {
    let mut files = Vec::new();
    let mut pending = Vec::from_iter(handles.into_iter().rev().map(|handle| (handle.name(), handle)));
    while let Some((path, handle)) = pending.pop() {
        let Ok(sample) = read_prefix(&handle, SAMPLE_BYTES).await else {
            notes.push(format!("`{path}` could not be read."));
            continue;
        };
        let kind = classify_file(&path, &sample);
        // An archive within a directory or another archive is not extracted.
        if kind == FileKind::Workbook || !sample.starts_with(b"PK\x03\x04") || path.contains('/') {
            files.push((DroppedFile { name: path, kind, text: String::new() }, handle));
            continue;
        }
        let archive = BrowserFile::open_unbuffered(&handle).to_file_data().map_err(|error| error.message);
        match archive.and_then(|archive| extract_archive(archive).map_err(|error| error.to_string())) {
            Ok(entries) if entries.is_empty() => notes.push(format!("`{path}` has no files.")),
            Ok(entries) => {
                pending.extend(entries.into_iter().rev().map(|(name, file)| (format!("{path}/{name}"), file)))
            }
            Err(message) => notes.push(format!("`{path}` could not be extracted. {message}")),
        }
    }
    files
}

/// Removes the directories that all of `files` are in from their names, and returns the name of the outermost.
fn strip_root_directory(files: &mut [DroppedFile]) -> Option<String> {
    let (root, _) = files.first()?.name.split_once('/')?;
    let prefix = format!("{root}/");
    if !files.iter().all(|file| file.name.starts_with(&prefix)) {
        return None;
    }
    files.iter_mut().for_each(|file| drop(file.name.drain(..prefix.len())));
    strip_root_directory(files);
    Some(prefix.trim_end_matches('/').to_owned())
}

/// Reads the scenario files to open, and the files to add to the scenario `text`. A file that it names counts as data,
/// which is read when it runs. With `is_requested_only`, no other file is added.
async fn read_scenario_files(
    text: &str,
    files: Vec<DroppedFile>,
    handles: &[File],
    is_requested_only: bool,
    result: &mut FileDrop,
) {
    let keys = parse_document(text).unwrap_or_default();
    for (index, mut file) in files.into_iter().enumerate() {
        file.name = get_file_name(&file.name).to_owned();
        let is_requested = find_requested_name(&keys, &file.name).is_some();
        if is_requested && file.kind != FileKind::Workbook {
            file.kind = FileKind::Data;
        } else if is_requested_only && !is_requested {
            continue;
        }
        match read_text(&mut file, &handles[index], &mut result.notes).await {
            Err(message) => result.notes.push(format!("`{}` {message}", file.name)),
            Ok(()) if file.kind != FileKind::Scenario => result.files.push((index, file)),
            Ok(()) => match prepare_scenario_file(text, &file.text) {
                Some(scenario) => result.scenarios.push(scenario),
                None => result.notes.push(format!("`{}` has not changed, so any edits were kept.", file.name)),
            },
        }
    }
}

async fn read_text(file: &mut DroppedFile, handle: &File, notes: &mut Vec<String>) -> Result<(), &'static str> {
    if file.kind.has_records() {
        return Ok(());
    }
    if handle.size() > limits::MAX_SCENARIO_BYTES as f64 {
        return Err("is larger than 16 MB, which is the limit for a scenario, a script or SQL.");
    }
    let (text, is_windows_1252) = decode_script(&read_prefix(handle, limits::MAX_SCENARIO_BYTES).await?);
    if is_windows_1252 {
        notes.push(format!("`{}` is not valid UTF-8, so it was read as windows-1252.", file.name));
    }
    file.text = text;
    Ok(())
}

async fn read_prefix(handle: &File, byte_count: usize) -> Result<Vec<u8>, &'static str> {
    const MESSAGE: &str = "could not be read.";
    let prefix = handle.slice_with_f64_and_f64(0.0, byte_count as f64).map_err(|_| MESSAGE)?;
    read_blob(&prefix).await.map(|bytes| bytes.to_vec()).map_err(|_| MESSAGE)
}

/// `handles` has one entry for each of the request's `paths`.
pub fn change_job(request: &ChangeJob, handles: &[File]) -> dryload_scenario::Result<(String, Vec<String>)> {
    let open_file = |path: &str| {
        let index = request.paths.iter().position(|other| other == path).expect("`path` is one of `paths`");
        BrowserFile::open_unbuffered(&handles[index])
            .to_file_data()
            .map_err(|error| ScenarioError::new(format!("`{path}`: {}", error.message)))
    };
    let files = SuppliedFiles { paths: request.paths.iter().cloned().collect(), open_file: &open_file };
    apply_job_change(&request.text, &request.change, &files)
}
