//! The operations on a scenario's text that the page cannot perform, because they need the SQL parser or the loaders.

use dryload_analysis::redact_pinned_scenario;
use dryload_engine::loaders::LoaderDescriptor;
use dryload_engine::scenario::{self, GRAMMAR};
use dryload_protocol::analysis::LinkContents;
use dryload_protocol::request::{
    ChangeLoader, ConvertSourceToGenerated, DescribeLink, RetargetLoads, SwitchDestination,
};
use dryload_scenario::{Conversion, Edit, apply_edits, extract_sql_and_scripts, parse_document, redact_for_storage};
use serde_json::json;

/// Makes no edits if there is no such loader.
pub fn change_loader(request: &ChangeLoader) -> Conversion {
    let Some(loader) = LoaderDescriptor::find_by_name(&request.loader) else { return Conversion::default() };
    let mut conversion = scenario::convert_loader(&request.text, request.step, loader);
    if !conversion.notes.is_empty() {
        conversion.notes.insert(0, format!("Changed to {}.", loader.label));
    }
    conversion
}

pub fn convert_source_to_generated(request: &ConvertSourceToGenerated) -> Conversion {
    let keys = parse_document(&request.text).unwrap_or_default();
    scenario::convert_source_to_generated(&keys, &request.source, &request.table)
}

pub fn switch_destination(request: &SwitchDestination) -> Conversion {
    let keys = parse_document(&request.text).unwrap_or_default();
    scenario::switch_destination(&keys, &request.path, &request.previous, &request.table_names).into()
}

pub fn follow_setup(request: &RetargetLoads) -> (Vec<Edit>, Vec<String>) {
    let mut table_names = request.table_names.clone();
    let mut edits = Vec::new();
    if let Some(setup) = &request.previous_setup {
        table_names = scenario::list_table_names(&json!({ "setup": setup })).unwrap_or(table_names);
        edits = scenario::update_table_references(&table_names, &request.text);
    }
    if let Ok(text) = apply_edits(&request.text, &edits) {
        edits.extend(scenario::sync_tables_with_setup(&text));
    }
    (edits, table_names)
}

/// Returns `None` unless `setup` has the syntax of another database than the scenario's.
pub fn translate_setup(text: &str) -> Option<(Conversion, String)> {
    let keys = parse_document(text).ok()?;
    let dialect = scenario::get_dialect(&keys)?;
    Some((scenario::translate_setup(keys["setup"].as_str()?, dialect)?, dialect.label().into()))
}

pub fn describe_link(request: &DescribeLink) -> LinkContents {
    let pin = request.pin.as_ref().and_then(|(pinned_text, is_private)| match is_private {
        true => redact_pinned_scenario(pinned_text, &request.text, &request.shared_text),
        false => Some(redact_for_storage(GRAMMAR, pinned_text)),
    });
    let code =
        [extract_sql_and_scripts(&request.shared_text), extract_sql_and_scripts(pin.as_deref().unwrap_or_default())]
            .concat();
    let query = request.query.as_deref().map(|query| redact_for_storage(GRAMMAR, query));
    let tokens = scenario::list_disclosed_tokens(code.iter().map(|(_, code)| code.as_str()).chain(query.as_deref()));
    LinkContents { pin, tokens: tokens.into_iter().map(|(title, tokens)| (title.into(), tokens)).collect() }
}
