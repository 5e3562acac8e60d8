//! The files that a job can read: those on disk, the entries of zip archives and standard input.
//!
//! An archive or a stream is copied to a temporary directory, since the engine reads a data file by range and repeatedly.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use dryload_engine::job::{FileStore, JobArgument, SAMPLE_BYTES, join_path};
use dryload_engine::runner::Engine;
use dryload_engine::source::is_workbook;
use dryload_protocol::import::{MAX_FILE_COUNT, is_hidden_name};
use dryload_scenario::{ScenarioError, limits};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use crate::CommandResult;
use crate::data_file::open_data_file;

/// The path under which the argument `-` appears in messages and scenarios.
pub const STDIN_PATH: &str = "<stdin>";

#[derive(Default)]
pub struct LocalStore {
    temporary_directory: OnceCell<TempDir>,
    /// For the path of each stream and archive, its temporary file or directory.
    copies: RefCell<BTreeMap<String, PathBuf>>,
}

/// Converts an argument to the engine's form of a path.
pub fn normalize_path(argument: &str) -> String {
    if argument == "-" { STDIN_PATH.into() } else { join_path("", &argument.replace(std::path::MAIN_SEPARATOR, "/")) }
}

fn add_path_context(path: &str, error: impl std::fmt::Display) -> Box<ScenarioError> {
    ScenarioError::new(format!("{path}: {error}"))
}

fn read_start(path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes as u64).read_to_end(&mut bytes).map(|_| bytes)
}

fn is_archive(path: &Path) -> bool {
    path.is_file()
        && read_start(path, SAMPLE_BYTES).is_ok_and(|sample| sample.starts_with(b"PK\x03\x04") && !is_workbook(&sample))
}

/// Copies `reader` to a new file at `path`, and deducts its size from `remaining_bytes`.
fn copy_to_file(reader: impl Read, path: &Path, remaining_bytes: &mut u64) -> io::Result<()> {
    let byte_count = io::copy(&mut reader.take(*remaining_bytes + 1), &mut File::create(path)?)?;
    let build_size_error =
        || io::Error::other(format!("It holds more than {} GB.", limits::MAX_FILE_BYTES / 1_000_000_000));
    *remaining_bytes = remaining_bytes.checked_sub(byte_count).ok_or_else(build_size_error)?;
    Ok(())
}

fn extract_archive(path: &Path, output_directory: &Path) -> CommandResult {
    let mut archive = zip::ZipArchive::new(io::BufReader::new(File::open(path)?))?;
    if archive.len() > MAX_FILE_COUNT {
        return Err(format!("It has more than {MAX_FILE_COUNT} entries.").into());
    }
    let mut remaining_bytes = limits::MAX_FILE_BYTES;
    fs::create_dir(output_directory)?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let relative_path = entry.enclosed_name().ok_or("An entry has a path outside the archive.")?;
        if entry.is_file() {
            let output_path = output_directory.join(relative_path);
            fs::create_dir_all(output_path.with_file_name(""))?;
            copy_to_file(entry, &output_path, &mut remaining_bytes)?;
        }
    }
    Ok(())
}

impl LocalStore {
    /// Returns the copy for `key`, which `create` makes on first use.
    fn get_or_create_copy(&self, key: &str, create: impl FnOnce(&Path) -> CommandResult) -> CommandResult<PathBuf> {
        if let Some(path) = self.copies.borrow().get(key) {
            return Ok(path.clone());
        }
        let directory = match self.temporary_directory.get() {
            Some(directory) => directory,
            None => {
                TempDir::with_prefix("dryload-").map(|directory| self.temporary_directory.get_or_init(|| directory))?
            }
        };
        let path = directory.path().join(self.copies.borrow().len().to_string());
        create(&path)?;
        self.copies.borrow_mut().insert(key.to_owned(), path.clone());
        Ok(path)
    }

    /// Returns where the file at `path` is on disk. A pipe is read once, into a copy.
    fn locate_file(&self, path: &str) -> CommandResult<PathBuf> {
        let copy_stream =
            |reader: &mut dyn Read, copy: &Path| Ok(copy_to_file(reader, copy, &mut { limits::MAX_FILE_BYTES })?);
        match (fs::metadata(path), path.rsplit_once('/')) {
            _ if path == STDIN_PATH => self.get_or_create_copy(path, |copy| copy_stream(&mut io::stdin().lock(), copy)),
            (Ok(metadata), _) if metadata.is_file() || metadata.is_dir() => Ok(path.into()),
            (Ok(_), _) => self.get_or_create_copy(path, |copy| copy_stream(&mut File::open(path)?, copy)),
            (Err(_), Some((directory, name))) if !directory.is_empty() => {
                Ok(self.locate_directory(directory)?.join(name))
            }
            (Err(_), _) => Ok(path.into()),
        }
    }

    /// The same for a directory, which may be a zip archive.
    fn locate_directory(&self, path: &str) -> CommandResult<PathBuf> {
        let location = self.locate_file(if path.is_empty() { "." } else { path })?;
        match is_archive(&location) {
            true => self.get_or_create_copy(&format!("{path}/"), |copy| extract_archive(&location, copy)),
            false => Ok(location),
        }
    }

    /// Lists the files of a directory or an archive, except hidden ones. Any other path is a single file.
    pub fn open_argument(&self, path: &str) -> CommandResult<JobArgument> {
        let root = self.locate_directory(path).map_err(|error| add_path_context(path, error))?;
        if !root.is_dir() {
            return Ok(JobArgument::File(path.to_owned()));
        }
        let is_visible = |entry: &DirEntry| entry.depth() == 0 || !is_hidden_name(&entry.file_name().to_string_lossy());
        let mut paths = Vec::new();
        for entry in WalkDir::new(&root).sort_by_file_name().into_iter().filter_entry(is_visible) {
            let entry = entry?;
            if entry.path().is_file() {
                paths.push(join_path(
                    path,
                    &normalize_path(&format!("./{}", entry.path().strip_prefix(&root)?.display())),
                ));
            }
            if paths.len() > MAX_FILE_COUNT {
                return Err(add_path_context(
                    path,
                    format!("It has more than {MAX_FILE_COUNT} files. Name the job's own."),
                ));
            }
        }
        Ok(JobArgument::Collection(paths))
    }

    /// Registers the file at `path` under `name`.
    pub fn register_file_as(&self, engine: &mut Engine, name: &str, path: &str) -> dryload_scenario::Result<()> {
        let data = self.locate_file(path).and_then(|location| open_data_file(&location));
        engine.register_file_data(name.to_owned(), data.map_err(|error| add_path_context(path, error))?);
        Ok(())
    }
}

impl FileStore for LocalStore {
    fn read_prefix(&self, path: &str, max_bytes: usize) -> dryload_scenario::Result<Vec<u8>> {
        let result = self.locate_file(path).and_then(|location| Ok(read_start(&location, max_bytes)?));
        result.map_err(|error| add_path_context(path, error))
    }

    fn list_file_names(&self, directory: &str) -> Option<Vec<String>> {
        // A script's path must not make the command open a pipe or a device.
        if fs::metadata(directory).is_ok_and(|metadata| !metadata.is_dir() && !metadata.is_file()) {
            return None;
        }
        let entries = fs::read_dir(self.locate_directory(directory).ok()?).ok()?.flatten();
        Some(
            entries
                .filter(|entry| entry.path().is_file())
                .filter_map(|entry| entry.file_name().into_string().ok())
                .collect(),
        )
    }

    fn register_file(&self, engine: &mut Engine, path: &str) -> dryload_scenario::Result<()> {
        self.register_file_as(engine, path, path)
    }
}
