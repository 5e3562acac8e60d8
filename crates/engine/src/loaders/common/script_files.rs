//! The files that a client's script names: the limits on included scripts, and the sources of data files.

use std::collections::{BTreeMap, BTreeSet};

use crate::loaders::{ScriptFile, is_windows_path};
use crate::text::get_file_name;

const MAX_INCLUDE_DEPTH: usize = 32;
/// Bounds the work on files that are included more than once. Each inclusion counts as at least 4 kB.
const MAX_REPEATED_BYTES: usize = 1 << 26;

/// Bounds the nesting and the repetition of included scripts.
#[derive(Default)]
pub struct IncludeBudget {
    depth: usize,
    included_files: BTreeSet<String>,
    repeated_byte_count: usize,
}

impl IncludeBudget {
    /// Returns the construct that is not simulated, as the subject of a sentence, if no further file may be included.
    pub fn find_exceeded_limit(&self) -> Option<&'static str> {
        match self.depth {
            MAX_INCLUDE_DEPTH => Some("Including files at this depth"),
            _ => (self.repeated_byte_count > MAX_REPEATED_BYTES).then_some("Including the same files this often"),
        }
    }

    pub fn enter_file(&mut self, file: &ScriptFile) {
        if !self.included_files.insert(file.name.clone()) {
            self.repeated_byte_count += file.text.len().max(4_096);
        }
        self.depth += 1;
    }

    pub fn leave_file(&mut self) {
        self.depth -= 1;
    }
}

/// Returns the file names that stand for several different files among `paths`.
pub fn list_ambiguous_names<'a>(paths: impl Iterator<Item = &'a String>) -> BTreeSet<String> {
    let mut paths_by_name: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for path in paths {
        paths_by_name.entry(get_file_name(path)).or_default().insert(path);
    }
    // An absolute path may end with a relative path to the same file.
    let may_be_same = |left: &String, right: &String| is_absolute_path(left) && left.ends_with(right);
    paths_by_name.retain(|_, paths| {
        let longest = paths.iter().max_by_key(|path| path.len());
        longest.is_some_and(|longest| paths.iter().any(|path| path != longest && !may_be_same(longest, path)))
    });
    paths_by_name.into_keys().map(str::to_owned).collect()
}

pub fn is_absolute_path(path: &str) -> bool {
    path.starts_with(['/', '~', '$']) || is_windows_path(path)
}

/// Appends `path` to `directory`, without the parts `.` and `..` where they can be resolved.
pub fn join_path(directory: &str, path: &str) -> String {
    let directory = if is_absolute_path(path) { "" } else { directory };
    let mut parts = Vec::from_iter(directory.split_terminator('/'));
    for (index, part) in path.split('/').enumerate() {
        match part {
            "." => {}
            "" if index > 0 => {}
            ".." if parts.last().is_some_and(|last| !["..", ""].contains(last)) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
