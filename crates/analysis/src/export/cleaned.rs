//! The file that a source's loader reads, after cleaning and the other rewrites.

use std::io;

use dryload_engine::runner::{Engine, Run};
use dryload_engine::trace::Load;
use dryload_scenario::{Edit, Result, ScenarioError, apply_edits, path};

fn find_first_load(run: &Run, source_index: usize) -> Option<&Load> {
    run.trace.loads.iter().find(|load| load.source == source_index)
}

/// Whether the source's first load reads other bytes than the source has, apart from defects and edits.
pub fn is_rewritten(run: &Run, source_index: usize) -> bool {
    find_first_load(run, source_index)
        .is_some_and(|load| load.needs_exported_file() || load.input.get_reader_name().is_none())
}

/// Writes the file of the source's first load, or the source as it is if no load of it was reached.
pub(super) fn write_cleaned_file(run: &Run, source_index: usize, output: &mut dyn io::Write) -> io::Result<()> {
    match find_first_load(run, source_index) {
        Some(load) => load.stream_program_file(output),
        None if source_index < run.plan.resolved.sources.len() => {
            let records = run.plan.get_records(0, source_index);
            records.write_extract(0..records.record_count(), output)
        }
        None => Ok(()),
    }
}

/// Returns the file that the first load of `source` reads if that source has `clean = true`, whether or not it has.
pub fn write_file_with_cleaning(engine: &Engine, run: &Run, source: &str) -> Result<Vec<u8>> {
    let write_file = |run: &Run| {
        let source_index = run.plan.resolved.sources.iter().position(|resolved| resolved.name == source);
        let load = source_index.and_then(|index| find_first_load(run, index));
        load.map(Load::write_program_file)
            .ok_or_else(|| ScenarioError::new(format!("No step loads the source `{source}`.")))
    };
    if run.plan.scenario.keys.source.get(source).is_none_or(|spec| spec.read_options.clean) {
        return write_file(run);
    }
    let text = apply_edits(&run.plan.scenario.text, &[Edit::set(path!["source", source, "clean"], true)])?;
    write_file(&engine.fork().run_without_events(&text)?)
}
