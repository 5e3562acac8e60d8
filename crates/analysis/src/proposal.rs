//! Applies a table definition that is inferred from a source to a scenario.

use dryload_engine::runner::Engine;
use dryload_engine::scenario::get_dialect;
use dryload_engine::source::{NumberNotation, ReadOptions, SourceData, SourceSpec, Text, propose_table};
use dryload_scenario::{Edit, Result, ScenarioError, apply_edits, parse_document, path};

use crate::data_quality::{list_likely_encodings, needs_cleaning};

/// Returns the edits that replace the setup with a table inferred from `source`, and set the read options under which
/// the source loads into it.
pub fn build_proposal_edits(engine: &Engine, text: &str, source: &str) -> Result<Vec<Edit>> {
    let keys = parse_document(text)?;
    let build_path = |key: &str| path!["source", source, key];
    let spec: SourceSpec = serde_json::from_value(keys["source"][source].clone())
        .map_err(|error| ScenarioError::new(error.to_string()))?;
    let names = spec.list_import_names(source);
    let stem = names.last().and_then(|name| name.split('.').find(|part| !part.is_empty())).unwrap_or("data");
    let table = stem.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "_");
    let (source_text, guessed_encoding) = decode_source(&engine.read_source_data(&spec)?, &spec.read_options)?;
    let proposal = propose_table(&source_text, &spec.read_options, &table, get_dialect(&keys).unwrap_or_default())?;
    let maps_by_name = proposal.has_header && proposal.names_match;
    let has_notation = |notation| (proposal.notations.numbers == notation).then_some(true);
    let mut edits = vec![
        Edit::set(build_path("delimiter"), proposal.delimiter.map(String::from)),
        Edit::set(build_path("header"), (!maps_by_name).then_some(false)),
        Edit::set(build_path("skip"), proposal.title_line_count + u32::from(proposal.has_header && !maps_by_name)),
        Edit::set(build_path("decimal_comma"), has_notation(NumberNotation::DecimalComma)),
        Edit::set(build_path("thousands_separators"), has_notation(NumberNotation::ThousandsSeparators)),
        Edit::set(build_path("date_format"), proposal.notations.date_format.clone()),
        Edit::remove(build_path("ignore_columns")),
        Edit::remove(path!["existing"]),
        Edit::remove(path!["setup_file"]),
        Edit::set(path!["setup"], proposal.sql),
    ];
    edits.extend(guessed_encoding.map(|name| Edit::set(build_path("encoding"), name)));
    let steps = keys["step"].as_array().into_iter().flatten().enumerate().filter(|(_, step)| step["source"] == source);
    edits.extend(steps.map(|(index, _)| Edit::set(path!["step", index, "table"], table.as_str())));
    let mut engine = engine.fork();
    if engine.run_without_events(&apply_edits(text, &edits)?).is_ok_and(|run| needs_cleaning(&engine, &run, source)) {
        edits.push(Edit::set(build_path("clean"), true));
    }
    Ok(edits)
}

/// Returns the text of `data`, with the name of its likely encoding if it is not valid in the one that `options` declares.
fn decode_source(data: &SourceData, options: &ReadOptions) -> Result<(Text, Option<String>)> {
    let text = data.read_text(options)?;
    let likely_names = data.as_file().filter(|_| !text.is_valid()).map_or_default(list_likely_encodings);
    let decode = |encoding: String| {
        let text = data.read_text(&ReadOptions { encoding: encoding.clone(), ..options.clone() }).ok()?;
        text.is_valid().then_some((text, Some(encoding)))
    };
    likely_names.into_iter().find_map(decode).map_or_else(|| Ok((text.require_valid()?, None)), Ok)
}
