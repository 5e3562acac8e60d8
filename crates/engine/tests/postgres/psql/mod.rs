//! The `psql` tool against the real one: the rows, the exit code, and all that psql prints, with each SQLSTATE.

mod comparison;
mod copy_script;
pub mod data_file;
mod deadlock;
mod exports;
mod loads;
mod script_generator;
mod scripts;
mod settings;

use dryload_engine::loaders::list_rules;
use dryload_engine::loaders::psql::rules as psql_rules;
use dryload_engine::rules::{self, Evidence, Rule};

use crate::server::Server;
use comparison::{Load, Observation, describe_difference, run_real_psql};
use loads::{LoadGenerator, generate_inserts, generate_keyed_copy, generate_scripted_copy};

/// Bounds the number of runs that are held in memory.
const LOADS_PER_BATCH: usize = 200;

#[derive(Default)]
struct Comparison {
    differences: Vec<String>,
    /// The loads that the engine reports as unchecked. Their results claim nothing, so they are not compared.
    unchecked_count: usize,
    exercised_rules: Vec<&'static Rule>,
}

impl Comparison {
    /// Compares `load_count` loads, from each of `generators` in turn. `SEED` in the environment is the first seed.
    fn run(load_count: u64, generators: &[LoadGenerator]) -> Self {
        let server = Server::start("");
        let first_seed = std::env::var("SEED").map_or(0, |seed| seed.parse().expect("SEED is a number"));
        let mut comparison = Self::default();
        for seeds in Vec::from_iter(first_seed..first_seed + load_count).chunks(LOADS_PER_BATCH) {
            let mut loads = Vec::new();
            for &seed in seeds {
                match generators[seed as usize % generators.len()](&server, seed) {
                    Ok(load) if !is_unchecked(&load) => loads.push(load),
                    Ok(_) => comparison.unchecked_count += 1,
                    Err(error) => comparison.differences.push(format!("seed {seed}\n  refused: {error:.600}")),
                }
            }
            for (load, real) in loads.iter().zip(run_real_psql(&server, &loads)) {
                comparison.differences.extend(describe_difference(load, &real));
                comparison.exercised_rules.extend(list_exercised_rules(load, &real));
            }
        }
        println!(
            "{load_count} loads: {} differ, {} are unchecked",
            comparison.differences.len(),
            comparison.unchecked_count
        );
        assert!(comparison.unchecked_count as u64 <= load_count / 50, "over 2% of the loads are unchecked");
        comparison
    }

    #[track_caller]
    fn assert_no_difference(&self) {
        assert!(self.differences.is_empty(), "{} differ:\n{}", self.differences.len(), self.differences.join("\n"));
    }
}

/// The item for a NUL byte is only about the ledger, so the result of such a load must be exact too.
fn is_unchecked(load: &Load) -> bool {
    load.run.build_report(false).unchecked.iter().any(|item| !item.reason.contains("NUL byte"))
}

/// The rules that the real result of `load` is evidence for.
fn list_exercised_rules(load: &Load, real: &Observation) -> Vec<&'static Rule> {
    let has_output = |text: &str| real.output.contains(text);
    let has_input = |text: &str| load.script.contains(text);
    let has_multi_row_insert = has_input("), (");
    let is_rolled_back = real.output.ends_with("ROLLBACK\n");
    let rules = [
        (&rules::POSTGRES_VALUES, has_output("ERROR:  2200")),
        (&rules::POSTGRES_KEYS, has_output("t_c0_key") && load.case.types[0].contains("CHAR")),
        (&rules::POSTGRES_STATEMENT, has_multi_row_insert && has_output("23505")),
        (&rules::POSTGRES_BLOCK, has_output("25P02") && is_rolled_back),
        (&psql_rules::PSQL_EXIT_CODE, real.exit_code == 3),
        (
            &psql_rules::PSQL_SAVEPOINTS,
            has_input("BEGIN") && has_output("ERROR:  23") && real.output.ends_with("COMMIT\n"),
        ),
        (&psql_rules::PSQL_COPY_IGNORE, has_output("skipped due")),
        (&psql_rules::PSQL_REJECT_LIMIT, has_output("more than REJECT_LIMIT")),
        (&psql_rules::PSQL_COPY_LINES, has_output("found in data")),
        (&psql_rules::PSQL_NUL_BYTE, load.data.contains(&0) && has_input("\\copy") && !has_output("ERROR")),
        (&psql_rules::PSQL_UPSERT, has_output("21000")),
        (
            &psql_rules::PSQL_FOREIGN_KEYS,
            load.case.create_sql.contains("REFERENCES t") && has_multi_row_insert && !has_output("ERROR"),
        ),
        (&psql_rules::PSQL_DDL, has_input("DROP") && is_rolled_back),
    ];
    rules.into_iter().filter_map(|(rule, is_exercised)| is_exercised.then_some(rule)).collect()
}

#[test]
#[ignore = "needs PostgreSQL 18: run ./dev test"]
fn the_engine_agrees_with_psql() {
    let generators: [LoadGenerator; 4] =
        [generate_scripted_copy, generate_keyed_copy, generate_scripted_copy, |_, seed| {
            generate_inserts(seed, |keys| keys)
        }];
    let comparison = Comparison::run(crate::get_case_count(800), &generators);
    comparison.assert_no_difference();
    // `deadlock.rs`, `catalog.rs` and `queries/` test these rules.
    let other_rules = [
        &psql_rules::PSQL_DEADLOCK,
        &rules::POSTGRES_QUERIES,
        &rules::POSTGRES_NAMES,
        &rules::POSTGRES_TEMPORARY,
        &rules::POSTGRES_SEQUENCES,
        &rules::POSTGRES_INDEXES,
        &rules::POSTGRES_TRUNCATE,
        &rules::POSTGRES_DOMAINS,
        &rules::POSTGRES_PARTITIONS,
        &rules::POSTGRES_DEFERRAL,
    ];
    let is_covered = |rule: &&Rule| comparison.exercised_rules.contains(rule) || other_rules.contains(rule);
    for rule in list_rules().iter().filter(|rule| rule.evidence == Evidence::Tested("PostgreSQL 18")) {
        assert!(is_covered(rule), "marked as tested, but no test case covers it: {}", rule.text);
    }
}

#[test]
#[ignore = "needs PostgreSQL 18: run ./dev test"]
fn the_exported_script_and_cleaned_file_give_the_reported_result() {
    Comparison::run(crate::get_case_count(1_000) / 5, &[exports::generate_exported_load]).assert_no_difference();
}

#[test]
#[ignore = "needs PostgreSQL 18: run ./dev test"]
fn a_broken_rule_is_caught() {
    // The engine is made to act as if an error never aborted its block.
    let enable_savepoints: LoadGenerator =
        |_, seed| generate_inserts(seed, |keys| keys.replace("on_error_rollback = false", "on_error_rollback = true"));
    let differences = Comparison::run(50, &[enable_savepoints]).differences;
    assert!(differences.iter().any(|difference| difference.contains("25P02")), "{differences:?}");
}
