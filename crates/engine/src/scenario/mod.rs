//! The operations on a scenario that need the SQL parser or the loaders: validating it, and converting its steps, sources
//! and tables. The document itself is `dryload_scenario`.

mod changes;
mod convert_loader;
mod destination;
mod disclosure;
mod example_setup;
mod pseudonyms;
mod read;
mod references;
mod resend;
mod script;
mod script_cache;
mod script_keys;
mod script_records;
mod syntax;
mod variable_uses;

pub use changes::{convert_source_to_generated, sync_tables_with_setup};
pub use convert_loader::{convert_loader, convert_step, get_dialect, translate_setup};
pub use destination::switch_destination;
pub use disclosure::list_disclosed_tokens;
pub use read::{Step, get_top_level_settings};
pub use references::{list_table_names, update_table_references};
pub use resend::build_resend_edits;
pub use script_records::{InlineData, RecordMasker};
pub use syntax::{GRAMMAR, check_syntax};

pub(crate) use changes::{find_single_target, list_declared_tables, list_imported_files, list_step_imports};
pub(crate) use dryload_scenario::{
    Conversion, add_existing_rows, apply_edits, describe_replaced_data, examples, list_loads, locate_error,
    parse_document, redact_for_storage, remove_source, replace_data,
};
pub(crate) use example_setup::find_setup;
pub(crate) use read::{DeclaredUnchecked, Scenario};
pub use script::{Include, decode_script};
pub(crate) use script_cache::ScriptCache;
pub use script_keys::get_script_settings;
pub(crate) use variable_uses::{is_connection_variable, iter_variable_uses};
