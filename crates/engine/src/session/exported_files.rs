//! The files that a client's export writes, for the later loads of any step or tool.
//!
//! A load reads the source that the run was planned with, which `runner/written_sources.rs` makes equal to the file as
//! its first load finds it. Whatever else could differ from the real file is recorded as unchecked when a load opens.

use std::collections::BTreeMap;

use super::{LoadSpec, Server, WrittenFiles};
use crate::sql::Unchecked;
use crate::types::DataType;

/// A loader state: each exported file by its name, without the directory.
#[derive(Debug, Default)]
pub struct ExportedFiles(pub BTreeMap<String, ExportedFile>);

#[derive(Debug, Default)]
pub struct ExportedFile {
    pub bytes: Vec<u8>,
    /// Set if the real file is binary. `bytes` then holds the same values as text.
    pub binary_layout: Option<BinaryLayout>,
    /// The cause for which the real file may have other records, as a clause without a period.
    pub caveat: Option<String>,
    /// The number of leading lines that hold a heading whose text may differ in the real file.
    pub inexact_line_count: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct BinaryLayout {
    pub field_types: Vec<DataType>,
    /// Whether each record starts with a bit map of its NULL fields.
    pub has_indicators: bool,
}

impl ExportedFile {
    /// Returns the cause for which a reader that skips `skipped_line_count` lines may get other records from the real file.
    pub fn find_caveat(&self, skipped_line_count: u32, reads_binary: bool) -> Option<&str> {
        match &self.caveat {
            Some(caveat) => Some(caveat),
            None if !self.bytes.is_empty() && self.binary_layout.is_some() != reads_binary => {
                Some("it is read in another format than it is written in")
            }
            None => (skipped_line_count < self.inexact_line_count)
                .then_some("it has a heading that is derived from an expression, and is not skipped"),
        }
    }
}

impl Server<'_> {
    pub(crate) fn find_exported_file(&self, name: &str) -> Option<&ExportedFile> {
        self.trace.loader_states.get::<ExportedFiles>()?.0.get(name)
    }

    /// If `target` reads an exported file, requests its content for the next plan and records what is unchecked about it.
    pub(super) fn check_exported_file(&mut self, target: &LoadSpec) {
        let name = &target.source;
        let (Some(file), Some(input)) = (self.find_exported_file(name), target.input.as_script()) else { return };
        let planned_data = self.get_source(target).embedded_data.as_ref();
        let is_current = planned_data.is_some_and(|data| data.bytes.read_all().is_ok_and(|bytes| bytes == file.bytes));
        let caveat = match is_current {
            true => file.find_caveat(input.skipped_line_count, target.needs_exported_file()),
            false => Some("it changes after its first import"),
        };
        let reason = caveat.map(|caveat| format!("The exported file `{name}` is not simulated exactly: {caveat}."));
        if planned_data.is_some() {
            let bytes = file.bytes.clone();
            self.get_loader_state_mut::<WrittenFiles>().0.entry(name.clone()).or_insert_with(|| bytes.into());
        }
        if let Some(reason) = reason {
            self.record_unchecked(Unchecked { line: self.script_line, ..Unchecked::new(reason) });
        }
    }
}
