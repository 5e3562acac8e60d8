//! Approximates loaders that are not simulated, by the nearest simulated loader and its settings.

use dryload_engine::loaders::LoaderDescriptor;
use dryload_scenario::{DefectKind, Edit, path};
use serde_json::Value;

use super::matrix::{build_defect_edit, build_loader_scenario};

/// A loader that is not simulated, and the nearest that is.
#[derive(Debug, PartialEq)]
pub struct LoaderApproximation {
    pub name: &'static str,
    pub loader: &'static str,
    /// A JSON object of the step's keys.
    settings: &'static str,
    pub differences: &'static str,
}

pub static LOADER_APPROXIMATIONS: [LoaderApproximation; 7] = [
    LoaderApproximation {
        name: "A JDBC batch on PostgreSQL, autocommit off",
        loader: "psql",
        settings: r#"{ "pack": 10, "commit_rate": 1, "on_error_stop": true }"#,
        differences: "The pack is your batch, committed after each. The driver marks every entry of a failed batch as failed. Under autocommit it may commit a large batch in slices.",
    },
    LoaderApproximation {
        name: "A JDBC batch on MySQL",
        loader: "mysql",
        settings: r#"{ "method": "insert", "pack": 1, "commit_rate": 10, "force": true }"#,
        differences: "The commit rate is your batch. Connector/J goes on after a bad entry and throws at the end; your code then decides whether to commit. With rewriteBatchedStatements the batch is one pack, and fails together.",
    },
    LoaderApproximation {
        name: "Kafka Connect's JDBC sink",
        loader: "spring_batch",
        settings: r#"{ "pack": 10, "skip_limit": 1000000 }"#,
        differences: "The chunk is one delivery of records. The sink first retries it whole, by default 10 times, and goes record by record only if it has an error reporter. Without one the task fails, as with psql and ON_ERROR_STOP.",
    },
    LoaderApproximation {
        name: "Oracle SQL*Loader, conventional path",
        loader: "spring_batch",
        settings: r#"{ "pack": 64, "skip_limit": 50 }"#,
        differences: "The chunk is ROWS and the skip limit is ERRORS. It exits 2 after any reject, and Oracle converts values by its own rules.",
    },
    LoaderApproximation {
        name: "SQL Server bcp",
        loader: "psql",
        settings: r#"{ "method": "copy", "on_error": "ignore", "reject_limit": 10, "on_error_stop": true }"#,
        differences: "REJECT_LIMIT is -m. With -b, the batches before a failure stay, as with INSERTs of that pack. CHECKs and foreign keys may go unchecked without the CHECK_CONSTRAINTS hint.",
    },
    LoaderApproximation {
        name: "Snowflake COPY INTO, ABORT_STATEMENT or SKIP_FILE",
        loader: "psql",
        settings: r#"{ "method": "copy" }"#,
        differences: "Remove the table's keys, which standard tables are not known to enforce. A file that was loaded before may be skipped, which makes a rerun safer than here.",
    },
    LoaderApproximation {
        name: "Snowflake COPY INTO, CONTINUE",
        loader: "pgloader",
        settings: r#"{ "pack": 25000 }"#,
        differences: "Remove the table's keys. The good rows arrive in one statement, so a crash leaves none of them.",
    },
];

impl LoaderApproximation {
    fn parse_settings(&self) -> serde_json::Map<String, Value> {
        serde_json::from_str(self.settings).expect("the settings are JSON")
    }

    /// Describes the approximation, as in `psql with pack = 10, …`.
    pub fn describe(&self) -> String {
        let settings: Vec<String> =
            self.parse_settings().iter().map(|(key, value)| format!("`{key} = {value}`")).collect();
        format!(
            "{} with {}",
            LoaderDescriptor::find_by_name(self.loader).map_or("", |tool| tool.label),
            settings.join(", ")
        )
    }

    pub fn build_scenario(&self) -> Option<String> {
        let settings = self.parse_settings().into_iter().map(|(key, value)| Edit::set(path!["step", 0, &key], value));
        let edits: Vec<Edit> = settings
            .chain([build_defect_edit(DefectKind::BadNumber), Edit::set(path!["notes"], self.differences)])
            .collect();
        build_loader_scenario(
            LoaderDescriptor::find_by_name(self.loader)?,
            format!("Nearest to: {}", self.name),
            &edits,
        )
    }
}
