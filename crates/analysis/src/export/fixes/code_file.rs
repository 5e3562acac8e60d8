//! A script or DDL file that fixes may edit, and the patch that results.

use std::ops::Range;

use dryload_engine::runner::{Engine, Run};
use dryload_protocol::job::JobManifest;
use dryload_scenario::credentials::{Scope, redact_code};
use dryload_scenario::{KeyPath, Result, path};
use serde_json::Value;
use similar::{DiffTag, TextDiff};

use crate::job_import::is_script_edited;

#[derive(Clone)]
pub(super) struct CodeFile {
    pub name: String,
    /// Whether the engine reads it from the file `name`. Otherwise its text is in the original scenario.
    pub is_registered: bool,
    /// The keys that hold its text in the working scenario.
    pub paths: Vec<KeyPath>,
    pub text: String,
    /// Whether the job's own files lack its original text, which is a proposed table or has been edited in the page.
    pub is_edited_by_user: bool,
    original_text: String,
    description: String,
}

pub(super) struct Patch {
    pub bytes: Vec<u8>,
    pub diff: String,
    pub description: String,
}

/// Lists the setup, the scripts and the included scripts of `run`, whose scenario has `keys`.
pub(super) fn list_code_files(run: &Run, keys: &Value) -> Vec<CodeFile> {
    let mut files: Vec<CodeFile> = Vec::new();
    let manifest = JobManifest::from_keys(keys);
    let mut add_file = |name: String, is_registered: bool, path: KeyPath, text: &str, description: String| match files
        .iter_mut()
        .find(|file| file.name == name && file.text == text)
    {
        Some(file) => file.paths.push(path),
        None => {
            let is_edited = |manifest: &JobManifest| match manifest.find_file(&name) {
                Some(file) => file.hash.as_ref().is_some_and(|hash| is_script_edited(text, hash)),
                None => path == path!["setup"],
            };
            let is_edited_by_user = !is_registered && manifest.as_ref().is_some_and(is_edited);
            let text = text.to_owned();
            let original_text = text.clone();
            files.push(CodeFile {
                name,
                is_registered,
                paths: vec![path],
                text,
                is_edited_by_user,
                original_text,
                description,
            })
        }
    };
    let setup_file = keys["setup_file"].as_str();
    if let Some(text) = run.plan.resolved.setup_from_file.as_deref().or(keys["setup"].as_str()) {
        let name = setup_file.unwrap_or("setup.sql").into();
        add_file(name, setup_file.is_some(), path!["setup"], text, "the patched DDL".into());
    }
    for (index, step) in run.plan.scenario.steps.iter().enumerate() {
        let step_keys = &keys["step"][index];
        let origin_line = step_keys["origin"]["line"].as_u64().filter(|line| *line > 1);
        let (name, description) = match (&step.script_file, origin_line) {
            (Some(file), None) => (file.clone(), "the patched script".into()),
            (Some(file), Some(line)) => (
                format!("{file}.line-{line}.{}", step.descriptor.name),
                format!("the patched script, to replace the one that starts on line {line} of its wrapper"),
            ),
            (None, _) => (format!("step-{}.{}", index + 1, step.descriptor.name), "the patched script".into()),
        };
        let file_text = step.script_from_file.as_deref().map(String::as_str);
        if let Some(text) = file_text.or(step_keys["script"].as_str()) {
            add_file(name, file_text.is_some(), path!["step", index, "script"], text, description);
        }
        for include in &step.includes {
            if let Some((source, text)) = include.source.as_ref().or(include.file.as_ref()).zip(include.text.as_ref()) {
                let name = include.file.as_ref().unwrap_or(source).clone();
                add_file(
                    name,
                    include.file.is_some(),
                    path!["source", source, "text"],
                    text,
                    "the patched script".into(),
                );
            }
        }
    }
    files
}

/// Returns `edited`, a change of `base`, with each unchanged line taken from `original`, of which `base` is a
/// line-by-line conversion. If their line counts differ, returns `edited` as it is.
pub(super) fn restore_unchanged_lines(original: &[u8], base: &str, edited: &str) -> Vec<u8> {
    let original_lines = Vec::from_iter(original.split_inclusive(|byte| *byte == b'\n'));
    let [base_lines, edited_lines] = [base, edited].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    if original_lines.len() != base_lines.len() {
        return edited.into();
    }
    let operations = similar::capture_diff_slices(similar::Algorithm::Myers, &base_lines, &edited_lines);
    let write_lines = |operation: &similar::DiffOp| match operation.tag() {
        DiffTag::Equal => original_lines[operation.old_range()].concat(),
        _ => edited_lines[operation.new_range()].concat().into_bytes(),
    };
    operations.iter().flat_map(write_lines).collect()
}

/// Returns the smallest range of `base` outside which `edited` is equal, and the replacement for that range.
pub(super) fn find_replacement<'a>(base: &str, edited: &'a str) -> (Range<usize>, &'a str) {
    let prefix_length = base.bytes().zip(edited.bytes()).take_while(|(left, right)| left == right).count();
    let start = base.floor_char_boundary(prefix_length);
    let suffixes = base[start..].chars().rev().zip(edited[start..].chars().rev());
    let suffix_length: usize =
        suffixes.take_while(|(left, right)| left == right).map(|(each, _)| each.len_utf8()).sum();
    (start..base.len() - suffix_length, &edited[start..edited.len() - suffix_length])
}

impl CodeFile {
    pub fn is_changed(&self) -> bool {
        self.text != self.original_text
    }

    /// `path` is the file's name in the diff. Unchanged lines keep their bytes, and so their encoding.
    pub fn build_patch(&self, engine: &Engine, path: String) -> Result<Patch> {
        let [old_text, new_text] = [&self.original_text, &self.text].map(|text| redact_code(text, Scope::Known));
        let original =
            if self.is_registered { engine.read_file(&self.name)? } else { self.original_text.clone().into() };
        // A byte order mark would end up below an inserted first line. UTF-16 cannot be mixed with the new lines.
        let lines = original.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&original);
        let bytes =
            restore_unchanged_lines(if lines.contains(&0) { &[] } else { lines }, &self.original_text, &new_text);
        // The diff has no context, since `patch` would not find lines that are redacted or re-encoded.
        let diff = TextDiff::from_lines(old_text.as_str(), new_text.as_str())
            .unified_diff()
            .context_radius(0)
            .header(&format!("a/{path}"), &format!("b/{path}"))
            .to_string();
        Ok(Patch { bytes, diff, description: self.description.clone() })
    }
}
