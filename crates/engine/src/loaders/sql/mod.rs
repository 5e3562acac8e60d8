//! An operator's own statements between loads, such as the cleanup after a failed job.
//!
//! The step runs on any database and reads no source. Each statement commits by itself unless the SQL opens a
//! transaction, and an error does not stop the later statements.

mod log;
mod run;
mod settings;

use crate::dialect::Dialect;
use crate::loaders::{Capabilities, Loader, LoaderDescriptor, LoaderFactory, StepOperation};
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, Log};
use crate::{Result, path};
use settings::Sql;

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "sql",
    label: "SQL",
    summary: "An operator's statements. Each commits by itself, and an error does not stop the rest.",
    dialect: None,
    primary_settings: &["sql"],
    tunable_settings: &[],
    capabilities: Capabilities::NONE,
    commit_unit: "statement",
    faults: &[],
    fault_keys: &[],
    rules: &[],
    script_variant: None,
    factory: LoaderFactory::new::<Sql>(),
};

impl Loader for Sql {
    fn plan_operations(&self, dialect: Dialect) -> Result<Vec<StepOperation>> {
        Ok(vec![StepOperation::parse_sql(path!["sql"], &self.sql, dialect)?])
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        self.run_statements(server)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        self.write_event(context, log);
    }
}
