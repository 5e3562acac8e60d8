//! Finds the files that a job's scripts name, among those that the caller supplies.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Read;
use std::rc::Rc;

use flate2::bufread::MultiGzDecoder;

use super::classify::{Content, SAMPLE_BYTES, recognize_content};
use crate::runner::Engine;
use crate::scenario::decode_script;
use crate::source::is_gzip;
use crate::text::{get_file_name, matches_wildcard};
use crate::{Result, ScenarioError, limits};

/// The caller's access to files. A path has `/` between its components, and the empty path is the current directory.
pub trait FileStore {
    /// Returns the first `max_bytes` of the file at `path`.
    fn read_prefix(&self, path: &str, max_bytes: usize) -> Result<Vec<u8>>;

    /// Returns the names of the files in `directory`, or `None` if there is no such directory.
    fn list_file_names(&self, directory: &str) -> Option<Vec<String>>;

    /// Registers the file at `path` with `engine`, under that path.
    fn register_file(&self, engine: &mut Engine, path: &str) -> Result<()>;
}

pub struct FileFinder<'a> {
    pub store: &'a dyn FileStore,
    /// The paths that the user gave.
    given_paths: Vec<String>,
    listings: RefCell<BTreeMap<String, Option<Rc<[String]>>>>,
}

impl<'a> FileFinder<'a> {
    pub fn new(store: &'a dyn FileStore, given_paths: Vec<String>) -> Self {
        Self { store, given_paths, listings: RefCell::default() }
    }

    fn get_listing(&self, directory: &str) -> Option<Rc<[String]>> {
        let list_names = || {
            let mut names = self.store.list_file_names(directory)?;
            names.sort();
            Some(names.into())
        };
        self.listings.borrow_mut().entry(directory.to_owned()).or_insert_with(list_names).clone()
    }

    pub fn is_directory(&self, path: &str) -> bool {
        self.get_listing(path).is_some()
    }

    /// Returns the paths of the files in `directory`, sorted.
    pub fn list_directory(&self, directory: &str) -> Vec<String> {
        self.get_listing(directory)
            .map_or_default(|names| names.iter().map(|name| join_path(directory, name)).collect())
    }

    /// Lists the paths that `written_path` may stand for, the likeliest first: each of its suffixes, in each of
    /// `directories` and in the current directory. An absolute path belongs to another machine, and is only such a suffix.
    pub fn list_candidates(&self, written_path: &str, directories: &[String]) -> Vec<String> {
        const MAX_COMPONENT_COUNT: usize = 16;
        let written_path = written_path.replace('\\', "/");
        let offsets = written_path.rmatch_indices('/').map(|(offset, _)| offset + 1).chain([0]);
        let suffixes = Vec::from_iter(offsets.take(MAX_COMPONENT_COUNT).map(|offset| &written_path[offset..]));
        let is_own_path = |suffix: &str| directories.iter().any(|directory| suffix.starts_with(directory.as_str()));
        let mut candidates = Vec::new();
        for suffix in suffixes.into_iter().rev() {
            if !suffix.starts_with('/') {
                candidates.extend(directories.iter().map(|directory| join_path(directory, suffix)));
            }
            candidates.extend((!suffix.starts_with('/') || is_own_path(suffix)).then(|| join_path("", suffix)));
        }
        candidates
    }

    /// Finds the file at `path`. Its name may differ in case, as on Windows, or have the suffix `.gz`.
    pub fn find_existing(&self, path: &str) -> Option<String> {
        let directory = get_directory(path);
        let names = self.get_listing(directory)?;
        let requested_name = get_file_name(path);
        let exact_match = names.iter().find(|name| *name == requested_name);
        Some(join_path(directory, exact_match.or_else(|| names.iter().find(|name| is_match(name, requested_name)))?))
    }

    /// Finds the given file with the name in `written_path`. Of several, it takes the one that a candidate names, or else
    /// the one that shares the most with the path and then with the first directory.
    pub fn find_given(&self, written_path: &str, directories: &[String]) -> Option<String> {
        let candidates = self.list_candidates(written_path, directories);
        let compute_rank = |path: &&String| {
            let count_shared = |left: &mut dyn Iterator<Item = u8>, right: &mut dyn Iterator<Item = u8>| {
                Reverse(left.zip(right).take_while(|(left, right)| left == right).count())
            };
            (
                candidates.iter().position(|candidate| candidate == *path).unwrap_or(usize::MAX),
                count_shared(&mut path.bytes().rev(), &mut written_path.bytes().rev()),
                count_shared(&mut path.bytes(), &mut directories.first().map_or("", String::as_str).bytes()),
            )
        };
        let matches = self.given_paths.iter().filter(|path| is_match(get_file_name(path), get_file_name(written_path)));
        matches.min_by_key(compute_rank).cloned()
    }

    /// Finds a given file other than `path` that shares as many final components with `written_path` as `path` does.
    pub fn find_alternative(&self, written_path: &str, path: &str) -> Option<&String> {
        let count_shared = |path: &str| {
            let directories = path.rsplit('/').zip(written_path.rsplit(['/', '\\'])).skip(1);
            directories.take_while(|(left, right)| left.eq_ignore_ascii_case(right)).count()
        };
        self.given_paths.iter().find(|other| {
            *other != path
                && is_match(get_file_name(other), get_file_name(written_path))
                && count_shared(other) >= count_shared(path)
        })
    }

    fn find_nearby(&self, written_path: &str, directories: &[String]) -> Option<String> {
        self.list_candidates(written_path, directories).iter().find_map(|candidate| self.find_existing(candidate))
    }

    /// Finds a script. Its path decides, since a script often includes one of the same name in another directory.
    pub fn find_script(&self, written_path: &str, directories: &[String]) -> Option<String> {
        self.find_nearby(written_path, directories).or_else(|| self.find_given(written_path, directories))
    }

    /// Finds a data file. One that the user gave wins over one beside the script.
    pub fn find_data(&self, written_path: &str, directories: &[String]) -> Option<String> {
        self.find_given(written_path, directories).or_else(|| self.find_nearby(written_path, directories))
    }

    /// Lists the data files that match `written_path`, whose last part has wildcards. Given ones win over nearby ones.
    pub fn list_matching_data(&self, written_path: &str, directories: &[String]) -> Vec<String> {
        let is_data = |path: &String| {
            self.read_sample(path).is_ok_and(|sample| recognize_content(path, &sample, None) == Content::Data)
        };
        let select_matches = |mut paths: Vec<String>| {
            paths.retain(|path| matches_wildcard(get_file_name(written_path), get_file_name(path)) && is_data(path));
            paths
        };
        let candidates = self.list_candidates(written_path, directories);
        let nearby_paths = candidates.iter().map(|candidate| self.list_directory(get_directory(candidate)));
        let mut matches = [self.given_paths.clone()].into_iter().chain(nearby_paths).map(select_matches);
        let mut paths = matches.find(|paths| !paths.is_empty()).unwrap_or_default();
        // Given files may be in several directories, and the pattern names one.
        let is_in = |path: &String, candidate: &String| get_directory(path) == get_directory(candidate);
        if let Some(candidate) = candidates.iter().find(|candidate| paths.iter().any(|path| is_in(path, candidate))) {
            paths.retain(|path| is_in(path, candidate));
        }
        paths
    }

    /// Returns the start of a file, decompressed if it is a gzip file.
    pub fn read_sample(&self, path: &str) -> Result<Vec<u8>> {
        Ok(decompress_prefix(self.store.read_prefix(path, SAMPLE_BYTES)?, SAMPLE_BYTES))
    }

    pub fn read_sample_text(&self, path: &str) -> String {
        decode_script(&self.read_sample(path).unwrap_or_default()).0
    }

    pub fn is_shell_script(&self, path: &str) -> bool {
        self.read_sample(path).is_ok_and(|sample| recognize_content(path, &sample, None) == Content::ShellScript)
    }

    /// Returns the text of a file that is small enough to go into a scenario.
    pub fn read_small_text(&self, path: &str) -> Result<String> {
        let max_bytes = limits::MAX_SCENARIO_BYTES + 1;
        let bytes = decompress_prefix(self.store.read_prefix(path, max_bytes)?, max_bytes);
        if bytes.len() == max_bytes {
            let message = format!("{path} is larger than {} MB, the limit for this kind of file.", max_bytes >> 20);
            return Err(ScenarioError::new(message));
        }
        Ok(decode_script(&bytes).0)
    }
}

fn decompress_prefix(bytes: Vec<u8>, max_bytes: usize) -> Vec<u8> {
    if !is_gzip(&bytes) {
        return bytes;
    }
    let mut contents = Vec::new();
    // A prefix of the stream ends in an error, after what it holds has been appended.
    let _ = MultiGzDecoder::new(&bytes[..]).take(max_bytes as u64).read_to_end(&mut contents);
    contents
}

fn is_match(name: &str, requested_name: &str) -> bool {
    [Some(name), name.strip_suffix(".gz")].into_iter().flatten().any(|name| name.eq_ignore_ascii_case(requested_name))
}

pub fn get_directory(path: &str) -> &str {
    path.rfind('/').map_or("", |offset| &path[..offset.max(1)])
}

/// Joins two paths, and removes each `.` and each `..` that follows a name. The current directory is `.`.
pub fn join_path(directory: &str, path: &str) -> String {
    let mut components: Vec<&str> = Vec::new();
    for component in directory.split('/').chain(path.split('/')).filter(|component| !matches!(*component, "" | ".")) {
        if components.pop_if(|last| component == ".." && *last != "..").is_none() {
            components.push(component);
        }
    }
    match if directory.is_empty() { path } else { directory }.starts_with('/') {
        true => format!("/{}", components.join("/")),
        false if components.is_empty() => ".".into(),
        false => components.join("/"),
    }
}
