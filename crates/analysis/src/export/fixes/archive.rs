//! The layout of the zip archive, and its `README.txt`.

use std::io::{self, Write};

use dryload_engine::runner::Run;
use dryload_protocol::analysis::FixReport;
use dryload_scenario::{Result, ScenarioError};
use flate2::Compression;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

struct Entry {
    path: String,
    bytes: Vec<u8>,
    description: String,
}

pub(super) struct Archive {
    /// The number of leading path components that all of the job's files share.
    root_depth: usize,
    entries: Vec<Entry>,
}

/// Splits `path` into components, none of which can lead out of the directory that the archive is extracted to.
fn split_path(path: &str) -> Vec<String> {
    let components = path.split(['/', '\\']).filter(|component| !matches!(*component, "" | "." | ".."));
    components
        .map(|component| component.replace(|each: char| each.is_control() || "#:<>\"|?*".contains(each), "_"))
        .collect()
}

fn convert_error(error: impl ToString) -> Box<ScenarioError> {
    ScenarioError::new(format!("The archive cannot be written: {}.", error.to_string()))
}

impl Archive {
    pub fn new(run: &Run) -> Self {
        let scenario = &run.plan.scenario;
        let data_files = scenario.keys.source.values().filter_map(|spec| spec.file.as_ref());
        let files = data_files.chain(scenario.steps.iter().filter_map(|step| step.script_file.as_ref()));
        let paths = Vec::from_iter(files.map(|file| split_path(file)));
        let is_shared =
            |depth: &usize| paths.iter().all(|path| depth + 1 < path.len() && path[*depth] == paths[0][*depth]);
        let root_depth = if paths.is_empty() { 0 } else { (0..).take_while(is_shared).count() };
        Self { root_depth, entries: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Returns the path of the job's file `name` from the deepest directory that contains all of the job's files.
    pub fn get_relative_path(&self, name: &str) -> String {
        let components = split_path(name);
        components[self.root_depth.min(components.len().saturating_sub(1))..].join("/")
    }

    /// A second file with the same `path` gets a numbered directory.
    pub fn add_file(&mut self, path: String, bytes: Vec<u8>, description: String) {
        let numbered_paths = (2..).map(|number| path.replacen('/', &format!("/{number}/"), 1));
        let mut paths = [path.clone()].into_iter().chain(numbered_paths);
        let path = paths.find(|path| self.entries.iter().all(|entry| entry.path != *path)).unwrap_or_default();
        self.entries.push(Entry { path, bytes, description });
    }

    /// Adds the replacement for the job's file `name`, compressed if `name` says that it is.
    pub fn add_fixed_file(&mut self, name: &str, mut bytes: Vec<u8>, description: String) -> Result<()> {
        if name.ends_with(".gz") {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            bytes = encoder.write_all(&bytes).and_then(|()| encoder.finish()).map_err(convert_error)?;
        }
        self.add_file(format!("fixed/{}", self.get_relative_path(name)), bytes, description);
        Ok(())
    }

    pub fn add_rejects(&mut self, name: &str, bytes: Vec<u8>, description: &str) {
        self.add_file(format!("rejects/{}", split_path(name).join("_")), bytes, description.into());
    }

    /// Adds the files that hold parts of `report`, and sets `report.files`.
    pub fn write_zip(mut self, report: &mut FixReport) -> Result<Vec<u8>> {
        for (path, text, description) in [
            ("changes.diff", &report.diff, "the changes to the scripts, for `patch -p1`"),
            ("alter.sql", &report.alter_statements, "the same column changes, for tables that exist already"),
        ] {
            if !text.is_empty() {
                self.add_file(path.into(), text.clone().into_bytes(), description.into());
            }
        }
        report.files = self.entries.iter().map(|entry| (entry.path.clone(), entry.description.clone())).collect();
        let readme = format_readme(report);
        let entries = self.entries.iter().map(|entry| (entry.path.as_str(), entry.bytes.as_slice()));
        let mut writer = ZipWriter::new(io::Cursor::new(Vec::new()));
        // Without compression, the bytes do not depend on the deflate implementation that a build links.
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let options = options.last_modified_time(DateTime::default());
        for (path, bytes) in [("README.txt", readme.as_bytes())].into_iter().chain(entries) {
            writer.start_file(path, options.large_file(bytes.len() >= u32::MAX as usize)).map_err(convert_error)?;
            writer.write_all(bytes).map_err(convert_error)?;
        }
        Ok(writer.finish().map_err(convert_error)?.into_inner())
    }
}

fn format_readme(report: &FixReport) -> String {
    let mut text = format!("{}\n", report.format_headline());
    for ((label, verdict), counts) in ["Before", "After"].iter().zip(report.verdicts).zip(&report.counts) {
        text += &format!("{label}: {}, {}.\n", verdict.label().to_lowercase(), counts.format_counts_with_altered());
    }
    let files = report.files.iter().map(|(path, description)| format!("{path}: {description}")).collect();
    for (title, lines) in report.list_sections().into_iter().chain([("Files", files)]) {
        if !lines.is_empty() {
            text += &format!("\n{title}\n");
            text.extend(lines.iter().map(|line| format!("- {line}\n")));
        }
    }
    if report.files.iter().any(|(path, _)| path.starts_with("fixed/")) {
        text += "\nCopy the contents of fixed/ over a copy of the job, and run that. Passwords are removed from its scripts.\n";
    }
    text
}
