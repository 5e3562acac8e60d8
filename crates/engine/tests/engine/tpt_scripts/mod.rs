//! TPT job scripts.

mod credentials;
mod operators;
mod reader;
mod restart;
mod syntax;

use dryload_engine::runner::Run;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const SCHEMA: &str = "DEFINE SCHEMA r (id VARCHAR(9), qty VARCHAR(4));";
const INSERT: &str = "('INSERT INTO t VALUES (:id, :qty);')";
const UPSERT: &str = "('UPDATE t SET qty = qty + :qty WHERE id = :id;', 'INSERT INTO t VALUES (:id, :qty);') \
    INSERT FOR MISSING UPDATE ROWS";
const LOAD: &str = "$LOAD ATTR (TargetTable = 't')";
const UPDATE: &str = "$UPDATE ATTR (TargetTable = 't')";
const SELECT: &str = "SELECT * FROM OPERATOR ($FILE_READER (r))";

/// A job in which the template `$FILE_READER` reads the source `s`, unless `body` sets its variables again.
fn format_job(body: &str) -> String {
    format!("DEFINE JOB j (\nSET SourceFileName = 's'; SET SourceFormat = 'Delimited';\n{SCHEMA}\n{body}\n);\n")
}

fn format_apply(dml: &str, consumer: &str) -> String {
    format!("APPLY {dml} TO OPERATOR ({consumer}) {SELECT};")
}

fn build_job(text: &str, body: &str) -> ScenarioBuilder {
    ScenarioBuilder::new(KEYED_TABLE).text(text).script("tpt", &format_job(body))
}

fn get_verdict(run: &Run) -> String {
    format!("{:?}", run.build_report(false).verdict).to_lowercase()
}

fn list_unchecked_reasons(run: &Run) -> String {
    run.build_report(false).unchecked.iter().map(|item| format!("{}\n", item.reason)).collect()
}
