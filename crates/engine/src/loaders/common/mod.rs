//! Code that several loaders share: settings, the transaction block loop, and the log styles of database clients.

mod blocks;
mod commit_rate;
pub mod copy_data;
pub mod copy_input;
pub mod insert_groups;
pub mod plain_log;
pub mod postgres_client;
pub mod postgres_log;
pub mod postgres_sql;
pub mod script_files;
pub mod script_text;
mod settings;
mod sql_export;
pub mod teradata_client;
pub mod teradata_cursor;
pub mod teradata_dml;
pub mod teradata_export;
pub mod teradata_load;
pub mod teradata_log;
pub mod teradata_script;

pub use blocks::send_statements;
pub use commit_rate::CommitRate;
pub use settings::{LoadSettings, build_fix, default_one, default_true, reject_contradictions};
pub use sql_export::{format_transactions, format_value_rows};

/// The text of the comment that opens a script whose load [needs an exported file](crate::trace::Load::needs_exported_file).
pub const EXPORTED_FILE_COMMENT: &str =
    "Give this script the output of `dryload export FILE cleaned`, under the original file's name.";
