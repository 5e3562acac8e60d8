//! Builds a Sybase ETL job from a list of tables, as the vendor's Migration wizard does.

use serde_json::{Value, json};

use crate::{Edit, path};

const GENERATED_RECORD_COUNT: u32 = 10;

/// The transaction scope that the wizard applies to every project and target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transactionality {
    WholeJob,
    EachProject,
    None,
}

/// Returns the edits that make the step at `step_index` a job with one project for each of `tables`. A generated source
/// is added for a table unless a source is named after it or generated for it.
pub fn build_migration_edits(
    keys: &Value,
    step_index: usize,
    tables: &[String],
    transactionality: Transactionality,
) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut projects = Vec::new();
    for table in tables {
        let mut sources = keys["source"].as_object().into_iter().flatten();
        let source =
            sources.find(|(name, spec)| *name == table || spec["generate"]["table"] == *table).map(|(name, _)| name);
        if source.is_none() {
            edits.push(Edit::set(
                path!["source", table],
                json!({ "generate": { "table": table, "records": GENERATED_RECORD_COUNT } }),
            ));
        }
        projects.push(json!({
            "name": format!("load_{table}"),
            "propagate_rollback": (transactionality == Transactionality::EachProject).then_some(true),
            "components": [{ "source": source.unwrap_or(table), "table": table }],
        }));
    }
    let job = json!({
        "tool": "sybase_etl",
        "propagate_rollback": (transactionality == Transactionality::WholeJob).then_some(true),
        "transactional": (transactionality == Transactionality::None).then_some(false),
        "group": [{ "project": projects }],
    });
    [edits, vec![Edit::set(path!["step", step_index], job), Edit::remove(path!["notes"])]].concat()
}
