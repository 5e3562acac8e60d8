//! The context of the checks that read a source again with other options.

use dryload_engine::runner::{Engine, Run};
use dryload_engine::source::{ReadOptions, Source, SourceData, TargetColumns, open_source};
use dryload_engine::trace::Load;
use dryload_scenario::{Edit, Fix, Result, path};
use serde_json::Value;

/// One load of the user's data, with that data as it is before it is decoded and split.
pub(super) struct ReadingCheck<'a> {
    pub run: &'a Run,
    pub load: &'a Load,
    pub source: &'a str,
    pub data: SourceData,
}

impl<'a> ReadingCheck<'a> {
    /// Returns `None` if `engine` lacks the load's file.
    pub fn new(engine: &Engine, run: &'a Run, load: &'a Load) -> Option<Self> {
        let source = &run.plan.resolved.sources[load.source].name;
        let data = engine.read_source_data(&run.plan.scenario.keys.source[source]).ok()?;
        Some(Self { run, load, source, data })
    }

    pub fn get_read_options(&self) -> &ReadOptions {
        &self.run.plan.scenario.keys.source[self.source].read_options
    }

    pub fn get_source(&self) -> &Source {
        &self.load.prepared.records.source
    }

    /// The subject of a sentence about how the file is read.
    pub fn get_reader_name(&self) -> &'static str {
        self.load.input.get_reader_name().unwrap_or("the load")
    }

    /// Returns a fix that sets `settings` in the source.
    pub fn build_source_fix(&self, label: String, settings: &[(&str, Value)]) -> Fix {
        let build_edit = |(key, value): &(&str, Value)| Edit::set(path!["source", self.source, *key], value.clone());
        Fix { label, edits: settings.iter().map(build_edit).collect() }
    }

    /// Returns the source as this load would read it if it had `options`.
    pub fn open_source(&self, options: &ReadOptions) -> Result<Source> {
        let table = self.load.definition();
        let layout = &self.get_source().layout;
        let mut names = Vec::from_iter(table.column_names().map(str::to_owned));
        // The header may also name columns that only a later step loads.
        names.extend(layout.header.iter().flatten().cloned());
        let count = if layout.is_scripted { self.load.prepared.binding.field_count } else { table.columns.len() };
        open_source(&self.data, options, &self.load.input.normalize(options, false), &TargetColumns { count, names })
    }
}
