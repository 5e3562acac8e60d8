//! Seeded random loads, run through the engine and through a real PostgreSQL 18.
#![cfg(unix)]

mod catalog;
#[path = "../differential/mod.rs"]
mod differential;
mod fixes;
mod functions;
mod input_syntax;
mod pgloader;
mod pgloader_commands;
mod psql;
mod queries;
mod schema_scripts;
mod server;
mod spellings;
mod test_case;
mod values;

use differential::get_case_count;
