//! Runs loads through the engine and through the real mysql, and describes where their results differ.

use std::sync::LazyLock;

use dryload_engine::runner::{Engine, Run};
use dryload_engine::trace::LogLevel;
use regex_lite::Regex;
use serde_json::json;

use crate::server::{ClientOutput, DATABASE, Server};
use crate::test_case::{PARENT_SQL, TestCase};

/// Bounds the number of runs that are held in memory, and of the server's tables.
const LOADS_PER_BATCH: usize = 200;
/// Separates the tables in a dump, whose values are hexadecimal.
const SEPARATOR: &str = "=====";

/// Builds the load for a seed, or returns the error with which the engine refuses its scenario.
pub type LoadGenerator = fn(&Server, u64) -> Result<Load, String>;

/// One load: the engine's run of it, and what the real mysql gets.
pub struct Load {
    pub seed: u64,
    pub case: TestCase,
    pub run: Run,
    pub script: String,
    pub data: Vec<u8>,
    pub is_forced: bool,
    /// Returns the part of a line of output that is compared, if any.
    pub filter_result: fn(String) -> Option<String>,
}

impl Load {
    pub fn from_script(
        seed: u64,
        case: TestCase,
        script: String,
        data: Vec<u8>,
        is_forced: bool,
    ) -> Result<Self, String> {
        let step_keys =
            format!("force = {is_forced}\nclient_commands = true\ndbname = '{DATABASE}'\nscript = {}", json!(script));
        let run = simulate(seed, &case, "", &step_keys, &data)?;
        Ok(Self { seed, case, run, script, data, is_forced, filter_result: Some })
    }

    fn is_unchecked(&self) -> bool {
        !self.run.build_report(false).unchecked.is_empty()
    }
}

pub fn format_data_file_name(seed: u64) -> String {
    format!("{seed}.txt")
}

/// Runs one mysql step on the table of `case`. `source_keys` and `step_keys` are TOML.
pub fn simulate(seed: u64, case: &TestCase, source_keys: &str, step_keys: &str, data: &[u8]) -> Result<Run, String> {
    let file = format_data_file_name(seed);
    let setup = json!([PARENT_SQL, &case.setup_sql].concat());
    let source =
        if source_keys.is_empty() { String::new() } else { format!("[source.s]\nfile = '{file}'\n{source_keys}") };
    let scenario =
        format!("format = 1\nsetup = {setup}\n{source}\n[[step]]\ntool = 'mysql'\nshow_warnings = true\n{step_keys}\n");
    let mut engine = Engine::default();
    engine.register_file(file, data.to_vec());
    engine.run(&scenario).map_err(|error| format!("{error}\n{scenario}"))
}

/// Compares `load_count` loads, from each of `generators` in turn. `SEED` in the environment is the first seed.
pub fn list_differences(load_count: u64, generators: &[LoadGenerator]) -> Vec<String> {
    let server = Server::start();
    let first_seed = std::env::var("SEED").map_or(0, |seed| seed.parse().expect("SEED is a number"));
    let mut differences = Vec::new();
    // The result of an unchecked load claims nothing, so it is not compared.
    let mut unchecked_count = 0;
    for seeds in Vec::from_iter(first_seed..first_seed + load_count).chunks(LOADS_PER_BATCH) {
        let mut loads = Vec::new();
        for &seed in seeds {
            match generators[seed as usize % generators.len()](&server, seed) {
                Ok(load) if load.is_unchecked() => {
                    println!("seed {seed} is unchecked: {}", load.run.build_report(false).unchecked[0].reason);
                    unchecked_count += 1;
                }
                Ok(load) => loads.push(load),
                Err(error) => differences.push(format!("seed {seed}\n  refused: {error:.900}")),
            }
        }
        differences.extend(compare_batch(&server, &loads));
    }
    println!("{load_count} loads: {} differ, {unchecked_count} are unchecked", differences.len());
    differences.extend((unchecked_count > load_count / 20).then(|| "Over 5% of the loads are unchecked.".into()));
    differences
}

/// Each of `loads` has a table and a client process of its own.
fn compare_batch(server: &Server, loads: &[Load]) -> Vec<String> {
    let setup = String::from_iter(loads.iter().map(|load| load.case.setup_sql.as_str()));
    server.run_query(&format!(
        "DROP DATABASE {DATABASE}; CREATE DATABASE {DATABASE}; USE {DATABASE};\n{PARENT_SQL}{setup}"
    ));
    let run_load = |load: &Load| {
        std::fs::write(server.get_directory().join(format_data_file_name(load.seed)), &load.data).unwrap();
        let force = if load.is_forced { "--force" } else { "--skip-force" };
        server.run_client(&load.script, &["-vv", "--show-warnings", "--commands", force, DATABASE])
    };
    let outputs = Vec::from_iter(loads.iter().map(run_load));
    let queries = loads.iter().map(|load| format!("{} SELECT '{SEPARATOR}';\n", load.case.format_dump_query()));
    let dumps = server.run_query(&String::from_iter(queries));
    let results = loads.iter().zip(outputs).zip(dumps.split(&format!("{SEPARATOR}\n")).collect::<Vec<_>>());
    results.filter_map(|((load, output), dump)| describe_difference(load, &output, dump)).collect()
}

/// Returns the counters, warnings and errors in `output`. A message is reduced to its code and its script line.
fn list_results(output: &str) -> Vec<String> {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| {
        let counters = r"Query OK, [1-9].*|Records: .*";
        let warning = r"(?:Warning|Note) \(Code \d+\)";
        Regex::new(&format!(
            r"(?m)^(?:{counters}|{warning}|ERROR(?: \d+ \(\w+\))?(?: at line \d+(?: in file: '.*?')?)?)"
        ))
        .unwrap()
    });
    RESULT.find_iter(output).map(|result| result.as_str().to_owned()).collect()
}

/// Describes the first line in which the engine's result for `load` differs from `real` and the real table's `dump`.
fn describe_difference(load: &Load, real: &ClientOutput, dump: &str) -> Option<String> {
    let log = load.run.format_log_lines(0..u32::MAX);
    let simulated_text = String::from_iter(
        log.iter().filter(|line| line.level != LogLevel::Input).map(|line| format!("{}\n", line.text)),
    );
    let has_script = load.run.plan.scenario.text.contains("\nscript = ");
    let list_lines = |output: &str, rows: Vec<String>, exit_code: i32| {
        // A step with keys has no lines for its errors to name.
        let remove_location =
            |result: String| if has_script { result } else { result.split(" at line").next().unwrap().into() };
        Vec::from_iter(
            list_results(output)
                .into_iter()
                .map(remove_location)
                .filter_map(load.filter_result)
                .chain([format!("exit {exit_code}")])
                .chain(rows)
                .chain(["end".into()]),
        )
    };
    let simulated = list_lines(
        &simulated_text,
        load.case.list_simulated_rows(&load.run),
        load.run.trace.steps[0].exit_code.unwrap().into(),
    );
    let expected = list_lines(&real.text, load.case.parse_dump(dump), real.exit_code);
    let index = simulated.iter().zip(&expected).position(|(left, right)| left != right)?;
    let list_messages = |output: &str| {
        format!(
            "{:.500}",
            Vec::from_iter(output.lines().filter(|line| line.contains("(Code") || line.starts_with("ERROR")))
                .join("\n    ")
                .escape_debug()
        )
    };
    Some(format!(
        "seed {}, line {index}\n  simulated: {}\n  real:      {}\n  {:?}\n  {:.600}\n  {:.400}\n  simulated: {}\n  real:      {}",
        load.seed,
        simulated[index],
        expected[index],
        load.case.setup_sql,
        format!("{:?}", load.script),
        load.data.escape_ascii().to_string(),
        list_messages(&simulated_text),
        list_messages(&real.text),
    ))
}
