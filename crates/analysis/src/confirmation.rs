//! Prepares a psql job for a run on a real PostgreSQL, with the simulation's result to compare it to.

use std::collections::BTreeMap;

use dryload_engine::runner::{Engine, Run};
use dryload_engine::server_script::build_server_script;
use dryload_protocol::analysis::{ConfirmationPlan, JobError, JobResult, MAX_LISTED_ERRORS};

/// Also returns the attachment that [`ConfirmationPlan::script_byte_count`] describes. `run` must have its events.
pub fn plan_confirmation(engine: &Engine, run: &Run) -> Result<(ConfirmationPlan, Vec<u8>), String> {
    let script = build_server_script(engine, run)?;
    let mut attachment = serde_json::to_vec(&script).map_err(|error| error.to_string())?;
    let script_byte_count = attachment.len();
    attachment.extend(script.bytes);
    let open_items = script.caveats;
    Ok((
        ConfirmationPlan { script_byte_count, simulated: summarize_run(run), verdict: run.get_verdict(), open_items },
        attachment,
    ))
}

fn summarize_run(run: &Run) -> JobResult {
    let mut errors = Vec::new();
    let mut error_counts = BTreeMap::<String, u32>::new();
    for event in (0..run.trace.steps.len()).flat_map(|step| run.trace.iter_step_events(step)) {
        let Some(error) = run.find_event_error(event) else { continue };
        *error_counts.entry(error.code.to_string()).or_default() += 1;
        if errors.len() < MAX_LISTED_ERRORS {
            let (file, line) = run.locate_event(event.index()).map(|each| (each.file, each.line)).unzip();
            errors.push(JobError { file: file.flatten(), line, code: error.code.into_owned(), message: error.text });
        }
    }
    let row_counts = run.database.committed_tables().map(|(_, table)| {
        let name = &table.definition().sql_name;
        let schema = name.schema.as_ref().filter(|schema| *schema != "public");
        (schema.map_or_default(|schema| format!("{schema}.")) + &name.name, table.committed_row_count())
    });
    JobResult {
        row_counts: row_counts.collect(),
        error_counts: error_counts.into_iter().collect(),
        errors,
        exit_codes: run.trace.steps.iter().map(|step| step.exit_code.unwrap_or_default()).collect(),
    }
}
