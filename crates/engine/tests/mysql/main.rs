//! Seeded random loads, run through the engine and through a real MySQL 9.6 and its client.
#![cfg(unix)]

mod comparison;
mod data_file;
#[path = "../differential/mod.rs"]
mod differential;
mod loads;
mod queries;
mod schemas;
mod scripts;
mod server;
mod test_case;
mod values;

use comparison::list_differences;
use differential::get_case_count;

#[test]
#[ignore = "needs MySQL 9.6: run ./dev test"]
fn the_engine_agrees_with_mysql() {
    let generators = [
        loads::generate_scripted_load,
        loads::generate_scripted_inserts,
        loads::generate_scripted_load,
        loads::generate_keyed_load,
        loads::generate_scripted_load,
        loads::generate_keyed_inserts,
        loads::generate_scripted_load,
        scripts::generate_client_script,
    ];
    let differences = list_differences(get_case_count(600), &generators);
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

#[test]
#[ignore = "needs MySQL 9.6: run ./dev test"]
fn ddl_and_queries_agree_with_mysql() {
    let generators = [schemas::generate_schema_script, queries::generate_query_script];
    let differences = list_differences(get_case_count(200), &generators);
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}
