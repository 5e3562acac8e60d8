//! Proposes a table for each data file of a job that has no DDL for it.

use std::collections::BTreeMap;

use dryload_engine::job::{Job, format_scenario_keys};
use dryload_engine::runner::Engine;
use dryload_protocol::job::JobManifest;
use dryload_scenario::{Result, apply_edits, parse_document};
use serde_json::{Value, json};

use crate::build_proposal_edits;

/// Sets `setup` in `keys` to the proposals. That of `previous` stays if it is for the same sources and database, since
/// the user may have added keys to it.
pub(super) fn add_tables(
    engine: &Engine,
    job: &Job,
    keys: &mut Value,
    previous: &Value,
    manifest: &mut JobManifest,
    notes: &mut Vec<String>,
) -> Result<()> {
    let built_keys = parse_document(&job.text)?;
    let lacks_table = |step: &&Value| job.missing_tables.iter().any(|table| step["table"] == *table);
    let steps = built_keys["step"].as_array().into_iter().flatten().filter(lacks_table);
    manifest.proposed_sources = steps.filter_map(|step| Some(step["source"].as_str()?.to_owned())).collect();
    let previous_sources = JobManifest::from_keys(previous).unwrap_or_default().proposed_sources;
    if previous_sources == manifest.proposed_sources && keys["database"] == previous["database"] {
        keys["setup"] = previous["setup"].clone();
        return Ok(());
    }
    if previous["setup"].is_string() {
        notes.push("The proposed tables were replaced, including any edits to them.".into());
    }
    let mut statements = BTreeMap::new();
    for source in &manifest.proposed_sources {
        let mut steps = keys["step"].as_array().into_iter().flatten();
        let Some(index) = steps.position(|step| step["source"] == *source) else { continue };
        let mut proposal = propose_table(engine, keys, index, source)
            .map_err(|error| dryload_scenario::ScenarioError::new(format!("`{source}`: {}", error.message)))?;
        keys["step"][index] = proposal["step"][0].take();
        keys["source"][source] = proposal["source"][source].take();
        let sql = proposal["setup"].as_str().unwrap_or_default().trim_end().to_owned();
        statements.entry(keys["step"][index]["table"].to_string()).or_insert(sql + "\n");
    }
    keys["setup"] = (!statements.is_empty()).then(|| Vec::from_iter(statements.into_values()).join("\n")).into();
    Ok(())
}

/// Returns the keys of a scenario with only the step at `index`, its `source` and a table for it.
fn propose_table(engine: &Engine, keys: &Value, index: usize, source: &str) -> Result<Value> {
    let text = format_scenario_keys(&json!({
        "format": keys["format"],
        "database": keys["database"],
        "source": { source: keys["source"][source] },
        "step": [keys["step"][index]],
    }))?;
    parse_document(&apply_edits(&text, &build_proposal_edits(engine, &text, source)?)?)
}
