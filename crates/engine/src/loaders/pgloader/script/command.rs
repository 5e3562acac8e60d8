//! A parsed command.

use crate::loaders::pgloader::run::BatchLimits;
use crate::session::LoadSpec;
use crate::sql::{Statement, TableName};

#[derive(Debug)]
pub(super) struct Command {
    pub line: u32,
    /// The database in its URL.
    pub database: Option<String>,
    /// The SET statements that start each of its sessions.
    pub settings: Vec<SqlItem>,
    pub before_load: Vec<SqlItem>,
    /// The error is the reason why the load is not simulated.
    pub load: Result<CsvLoad, String>,
    pub after_load: Vec<SqlItem>,
}

#[derive(Debug)]
pub(super) struct SqlItem {
    /// The included file that has it.
    pub file: Option<String>,
    pub line: u32,
    /// The error is the reason why it is not simulated.
    pub statement: Result<Statement, String>,
}

#[derive(Debug)]
pub(super) struct CsvLoad {
    pub spec: LoadSpec,
    pub table: TableName,
    /// The path as written. `None` for inline data.
    pub path: Option<String>,
    /// Empty for all columns of the table.
    pub columns: Vec<String>,
    pub batch_limits: BatchLimits,
    pub stops_on_error: bool,
    /// The statements that `truncate` and `disable triggers` run before the first batch, and after the last.
    pub preparation: Vec<SqlItem>,
    pub cleanup: Vec<SqlItem>,
    pub drops_indexes: bool,
    /// Byte sequences that are read in a way that is not simulated, under the command's escape options.
    pub unsupported_sequences: Vec<Vec<u8>>,
}
