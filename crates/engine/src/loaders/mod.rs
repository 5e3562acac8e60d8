//! The simulated loaders: the client programs that send a source's records to the database.
//!
//! A loader is a settings struct that implements [`Loader`], and a [`LoaderDescriptor`] that describes it to the scenario reader
//! and the page. Each has one directory, with the same files wherever they apply:
//!
//! | File          | Contents                                                              |
//! |---------------|-----------------------------------------------------------------------|
//! | `mod.rs`      | How the real program works, the descriptor and the trait implementation |
//! | `settings.rs` | The keys of its step. Their doc comments are the user's help          |
//! | `run.rs`      | The loop that passes requests to `Server::execute`                    |
//! | `event.rs`    | Its own event type, if it has one                                     |
//! | `state.rs`    | What it keeps in the trace between events or steps                    |
//! | `log.rs`      | The log lines of each event                                           |
//! | `rules.rs`    | The rules that it follows, with their evidence                        |
//!
//! # Invariants
//!
//! - A loader changes rows and record outcomes only through `Server::execute`, and propagates every `Interrupt`.
//! - Running and logging are separate passes. A log is a pure function of the trace, and no code parses its text.
//! - No loader imports from another's directory. Shared code is in `common/`.

mod common;
mod descriptor;
mod loader;
mod recovery;
mod rerun_behavior;
mod script_context;

mod bteq;
mod fastload;
mod gsql;
mod multiload;
pub mod mysql;
mod pgloader;
pub mod psql;
mod spring_batch;
mod sql;
mod sybase_etl;
mod tpt;
mod tpump;
mod warehouse;

pub use bteq::{build_conversion, build_decimal_comma_conversion, edit_script_setting};
pub use common::EXPORTED_FILE_COMMENT;
pub use descriptor::LoaderDescriptor;
use descriptor::LoaderFactory;
pub use loader::{StepContext, StepOperation};
pub use recovery::{NextStep, RecoveryAction};
pub use rerun_behavior::RerunBehavior;

pub(crate) use bteq::{build_resend_script, check_script_syntax};
pub(crate) use dryload_protocol::Capabilities;
pub(crate) use dryload_protocol::view::{ComponentStatus, Diagram};
pub(crate) use loader::{Loader, RollbackScope};
pub(crate) use pgloader::check_command_file;
pub(crate) use script_context::{
    ScriptContext, ScriptEvidence, ScriptFile, ScriptLexer, describe_case_mismatch, is_windows_path,
};
pub(crate) use tpt::TptState;

use crate::rules::{self, Rule};

/// The registry of loaders, in the order in which users see them.
pub static LOADERS: &[&LoaderDescriptor] = &[
    &bteq::DESCRIPTOR,
    &tpt::DESCRIPTOR,
    &fastload::DESCRIPTOR,
    &multiload::DESCRIPTOR,
    &tpump::DESCRIPTOR,
    &warehouse::DESCRIPTOR,
    &sybase_etl::DESCRIPTOR,
    &gsql::DESCRIPTOR,
    &psql::DESCRIPTOR,
    &pgloader::DESCRIPTOR,
    &mysql::DESCRIPTOR,
    &spring_batch::DESCRIPTOR,
    &sql::DESCRIPTOR,
];

/// Lists the rules of the databases and of all loaders, grouped by topic.
pub fn list_rules() -> Vec<&'static Rule> {
    let loader_rules = LOADERS.iter().flat_map(|descriptor| descriptor.rules);
    let mut all_rules = Vec::from_iter(
        rules::ALL
            .iter()
            .chain(common::teradata_load::RULES)
            .chain(common::teradata_script::RULES)
            .chain(tpt::SCRIPT_RULES)
            .chain(crate::dialect::mysql::rules::ALL)
            .chain(loader_rules)
            .copied(),
    );
    all_rules.sort_by_key(|rule| (rule.topic_sort_key, rule.topic));
    all_rules
}
