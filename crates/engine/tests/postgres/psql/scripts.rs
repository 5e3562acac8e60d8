//! Random scripts with meta-commands, variables, included files, inline data and INSERTs, against the real psql.

use dryload_engine::runner::{Engine, Run};
use serde_json::json;

use super::comparison::{format_simulated_output, normalize_output};
use super::script_generator::{Job, SETUP, TABLES};
use crate::server::Server;

#[derive(Debug, PartialEq)]
struct Observation {
    output: String,
    exit_code: i32,
    rows: Vec<String>,
}

fn simulate(job: &Job) -> dryload_scenario::Result<Run> {
    let mut engine = Engine::default();
    job.files.iter().for_each(|(path, bytes)| engine.register_file((*path).into(), bytes.clone()));
    let sources = String::from_iter(job.list_other_files().map(|path| format!("source.'{path}'.file = '{path}'\n")));
    let variables =
        String::from_iter(job.variables.iter().map(|(name, value)| format!("variables.{name} = '{value}'\n")));
    engine.run(&format!(
        "format = 1\nsetup = {}\n{sources}[[step]]\ntool = 'psql'\nscript_file = 'load.sql'\n{variables}\
         commands = {}\nsingle_transaction = {}\n",
        json!(SETUP),
        json!(job.commands),
        job.is_single_transaction
    ))
}

/// psql prints a warning as soon as it arrives, which may be before the results of earlier statements of its request.
fn move_warnings_to_end(output: &str) -> String {
    let mut lines = Vec::from_iter(output.split_inclusive('\n'));
    lines.sort_by_key(|line| line.contains("WARNING:  "));
    lines.concat()
}

fn observe_simulation(run: &Run) -> Observation {
    let list_rows = |table: &&str| {
        let text = Vec::from_iter(run.format_table_csv(table).unwrap().skip(1)).join("\n");
        Vec::from_iter(text.lines().map(str::to_owned))
    };
    let mut rows = Vec::from_iter(TABLES.iter().map(|(table, _)| table).flat_map(list_rows));
    rows.sort();
    Observation {
        output: move_warnings_to_end(&format_simulated_output(run)),
        exit_code: run.trace.steps[0].exit_code.unwrap().into(),
        rows,
    }
}

fn observe_real_psql(server: &Server, job: &Job) -> Observation {
    let directory = server.directory().join("job");
    std::fs::create_dir_all(directory.join("sub")).unwrap();
    job.files.iter().for_each(|(path, bytes)| std::fs::write(directory.join(path), bytes).unwrap());
    let mut arguments = Vec::from_iter(job.is_single_transaction.then(|| "-1".to_owned()));
    arguments.extend(job.variables.iter().map(|(name, value)| format!("--set={name}={value}")));
    arguments.extend(job.commands.iter().map(|command| format!("--command={command}")));
    arguments.push("--file=load.sql".into());
    let process = server.run_psql_in_directory(&directory, &arguments);
    std::fs::remove_dir_all(directory).unwrap();
    let queries = String::from_iter(
        TABLES.map(|(table, columns)| format!("COPY (SELECT {columns} FROM {table}) TO STDOUT CSV;\n")),
    );
    let dump = server.psql(&format!("\\set QUIET on\n{queries}TRUNCATE t, u RESTART IDENTITY;"));
    assert_eq!(dump.stderr, "");
    // The engine's CSV does not tell an empty string from NULL.
    let remove_empty_quotes =
        |row: &str| format!("{row},").replace(",\"\",", ",,").strip_suffix(',').unwrap().to_owned();
    let mut rows = Vec::from_iter(dump.stdout.lines().map(remove_empty_quotes));
    rows.sort();
    let output = normalize_output(&process.stdout, true).replace("as user \"test\"", "as user \"postgres\"");
    Observation { output: move_warnings_to_end(&output), exit_code: process.exit_code, rows }
}

fn describe_difference(simulated: &Observation, real: &Observation) -> String {
    let list_lines = |observation: &Observation| {
        let lines =
            observation.output.split('\n').map(str::to_owned).chain([format!("exit {}", observation.exit_code)]);
        Vec::from_iter(lines.chain(observation.rows.clone()).chain(["the end".into()]))
    };
    let lines = list_lines(simulated).into_iter().zip(list_lines(real)).find(|(left, right)| left != right);
    lines.map_or_default(|(simulated, real)| format!("simulated: {simulated:?}\n  real:      {real:?}"))
}

#[test]
#[ignore = "needs PostgreSQL 18: run ./dev test"]
fn the_engine_agrees_with_psql_on_scripts() {
    let server = Server::start("");
    assert_eq!(server.psql(SETUP).stderr, "");
    let first_seed = std::env::var("SEED").map_or(0, |seed| seed.parse().expect("SEED is a number"));
    let script_count = crate::get_case_count(300);
    let mut differences = Vec::new();
    let mut unchecked_count = 0;
    for seed in first_seed..first_seed + script_count {
        let job = Job::generate(seed);
        let difference = match simulate(&job) {
            Err(error) => format!("refused: {error}"),
            Ok(run) if !run.list_unchecked().is_empty() => {
                unchecked_count += 1;
                continue;
            }
            Ok(run) => match (observe_simulation(&run), observe_real_psql(&server, &job)) {
                (simulated, real) if simulated == real => continue,
                (simulated, real) => describe_difference(&simulated, &real),
            },
        };
        differences.push(format!("seed {seed}\n  {difference}\n{job}"));
    }
    println!("{script_count} scripts: {} differ, {unchecked_count} are unchecked", differences.len());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(unchecked_count <= script_count / 10, "over 10% of the scripts are unchecked");
}
