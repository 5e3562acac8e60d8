//! The built-in scenarios. Links name them, so a name once released is never dropped.

use crate::{Edit, apply_edits, parse_document, path};

#[derive(Debug, PartialEq)]
pub struct Example {
    pub name: &'static str,
    /// The symptom under which the example is listed.
    pub symptom: &'static str,
    /// The text of the file, with the `[expect]` table that the tests verify.
    pub file_text: &'static str,
}

macro_rules! examples {
    ($($symptom:literal: [$($name:literal),* $(,)?]),* $(,)?) => {
        &[$($(Example { name: $name, symptom: $symptom, file_text: include_str!(concat!("../scenarios/", $name, ".toml")) }),*),*]
    };
}

/// The first is the page's default scenario.
pub static ALL: &[Example] = examples! {
    "Good rows were rejected": ["manual", "position", "every-constraint", "bulk-error-limit", "etl-all-or-nothing", "mend-and-reload", "retries-run-out", "copy-is-not-retried", "skip-limit", "upsert-twice"],
    "Green, but rows are missing": ["failure-in-bt", "independence-in-bt", "deadlock-in-bt", "no-commit", "in-a-function", "no-retry-in-a-block", "when-others", "unlogged", "bulk-green", "bulk-identical-rows", "psql-block", "copy-ignore", "pgloader-rejects", "fastload-error-tables", "multiload-apply", "tpt-job", "tpump-error-table", "mysql-force"],
    "It died halfway": ["kill", "resume", "rerun-with-a-key", "message-file", "nested-read", "escape", "bulk-killed", "etl-intermediate-work", "etl-ddl-commits", "etl-incremental", "etl-simulation", "psql-reload", "mysql-myisam"],
    "It will not start, or hangs": ["bulk-leftover", "bulk-directory", "bulk-sessions", "etl-hang"],
    "Rows are there twice": ["rerun-without-a-key", "lost-reply", "bulk-in-apply", "tpump-not-robust"],
    "Stored, but not as written": ["mysql-local", "altered-values", "bulk-character-set"],
    "The load is slow": ["resubmissions", "commit-rate", "cn-retry", "chunk-scan", "million"],
};

pub fn find_by_name(name: &str) -> Option<&'static Example> {
    ALL.iter().find(|example| example.name == name)
}

/// Whether an example has the title `title`, which a scenario retains while its settings are changed.
pub fn has_title(title: &str) -> bool {
    ALL.iter().any(|example| example.file_text.contains(title) && example.get_title() == title)
}

impl Example {
    /// Returns the text without its `[expect]` table, which the first edit would invalidate.
    pub fn build_scenario(&self) -> String {
        apply_edits(self.file_text, &[Edit::remove(path!["expect"])]).expect("the examples are valid")
    }

    pub fn is_unchanged(&self, text: &str) -> bool {
        // The prefix comparison is cheap, and rejects nearly every changed text.
        self.file_text.starts_with(text.trim_end()) && self.build_scenario() == text
    }

    /// The `tool` of its first step.
    pub fn get_loader_name(&self) -> String {
        parse_document(self.file_text).unwrap_or_default()["step"][0]["tool"].as_str().unwrap_or_default().to_owned()
    }

    pub fn get_title(&self) -> String {
        parse_document(self.file_text)
            .ok()
            .and_then(|keys| Some(keys["title"].as_str()?.to_owned()))
            .unwrap_or_default()
    }
}
