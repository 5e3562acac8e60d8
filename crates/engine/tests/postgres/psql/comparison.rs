//! Runs loads through the engine and through the real psql, and describes where their results differ.

use std::fmt::Write;
use std::sync::LazyLock;

use dryload_engine::catalog::StatementError;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::trace::{EventId, EventKind, LogLevel, Reply, Trace};
use regex_lite::Regex;

use crate::server::Server;
use crate::test_case::TestCase;

pub const DATA_FILE: &str = "data.csv";
pub const SCRIPT_FILE: &str = "load.sql";
/// Separates the parts of psql's output. No generated value contains it.
const SEPARATOR: &str = "=====";

/// One load: the engine's run of it, and the files that the real psql gets.
pub struct Load {
    pub seed: u64,
    pub case: TestCase,
    pub run: Run,
    pub script: String,
    pub data: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct Observation {
    /// All that psql prints, with the SQLSTATE of each error.
    pub output: String,
    pub rows: Vec<String>,
    pub exit_code: i32,
}

/// Runs `scenario`, which may name [`DATA_FILE`] and [`SCRIPT_FILE`].
pub fn simulate(scenario: &str, data: &[u8], script: &str) -> dryload_scenario::Result<Run> {
    let mut engine = Engine::default();
    engine.register_file(DATA_FILE.into(), data.to_vec());
    engine.register_file(SCRIPT_FILE.into(), script.into());
    engine.run(scenario)
}

/// Runs each of `loads` in a directory of its own. They share psql processes, except that one which may set
/// ON_ERROR_STOP is the last of its process, so that its exit code is observed.
pub fn run_real_psql(server: &Server, loads: &[Load]) -> Vec<Observation> {
    let mut observations = Vec::new();
    for group in loads.split_inclusive(|load| load.script.contains("ON_ERROR_STOP")) {
        let mut driver = String::new();
        for (index, load) in group.iter().enumerate() {
            let directory = server.directory().join(load.seed.to_string());
            std::fs::create_dir_all(&directory).unwrap();
            std::fs::write(directory.join(DATA_FILE), &load.data).unwrap();
            std::fs::write(directory.join(SCRIPT_FILE), &load.script).unwrap();
            write!(
                driver,
                "\\set QUIET on\nDROP TABLE IF EXISTS t, p;\n{}\\cd {}\n\
                 \\set QUIET off\n\\echo {SEPARATOR}\n",
                load.case.format_setup(),
                directory.display()
            )
            .unwrap();
            if index + 1 < group.len() {
                driver += &format!("\\i {SCRIPT_FILE}\n{}", format_dump(load));
            }
        }
        let process = server.run_psql_with_merged_output(&driver, &["-f", SCRIPT_FILE]);
        let last_dump = server.run_psql_with_merged_output(&format_dump(&group[group.len() - 1]), &[]);
        let output = process.stdout + &last_dump.stdout;
        let parts = Vec::from_iter(output.split(&format!("{SEPARATOR}\n")).skip(1));
        assert_eq!(parts.len(), 4 * group.len(), "{output}");
        for (index, (load, [output, _, dump, _])) in group.iter().zip(parts.as_chunks::<4>().0).enumerate() {
            let exit_code = if index + 1 == group.len() { process.exit_code } else { 0 };
            let has_script = load.run.plan.scenario.steps[0].script_file.is_some();
            let output = normalize_output(output, has_script);
            observations.push(Observation { output, rows: load.case.parse_dump(dump), exit_code });
            std::fs::remove_dir_all(server.directory().join(load.seed.to_string())).unwrap();
        }
    }
    observations
}

/// The commands that end a load's open transaction, as its disconnection would, and print the table.
fn format_dump(load: &Load) -> String {
    let query = load.case.format_dump_query();
    let defaults = "\\set ON_ERROR_ROLLBACK off\n\\set AUTOCOMMIT on\n";
    format!(
        "\\echo {SEPARATOR}\n\\set QUIET on\n{defaults}ROLLBACK;\n\\echo {SEPARATOR}\n{query}\n\\echo {SEPARATOR}\n"
    )
}

/// Removes what the engine does not print: the fields that VERBOSITY=verbose adds, except for an error's SQLSTATE, the
/// pointer into the statement, and for a step without a script the file name and line.
pub fn normalize_output(output: &str, has_script: bool) -> String {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?m)^(?:(?:LOCATION|[A-Z]+ NAME):  .*\n|LINE \d+: .*\n *\^\n)|(?P<kept>(?:NOTICE|WARNING):  )\w{5}: ",
            r"(?m)^psql:load\.sql:\d+: ",
        ]
        .map(|pattern| Regex::new(pattern).unwrap())
    });
    let output = PATTERNS[0].replace_all(output, "$kept");
    if has_script { output.into() } else { PATTERNS[1].replace_all(&output, "").into() }
}

/// The SQLSTATE that the engine gives to the error in `event`. For a failed batch it is the ledger's `code`.
fn get_sql_state(trace: &Trace, event: EventId) -> String {
    if let EventKind::Statement(index) = trace.events.get_recorded(event).kind {
        return trace.statements[index as usize].result.as_ref().unwrap_err().code.to_string();
    }
    match trace.get_request(event).unwrap().reply {
        Reply::Failed(failure) => trace.get_error_code(trace.get_failure(failure).cause).into(),
        Reply::Refused(_) => trace.dialect.format_statement_error(&StatementError::TransactionIsAborted).code.into(),
        Reply::Done { .. } => panic!("the log has an error for the successful request in {event:?}"),
    }
}

/// Returns the log of `run` without its echoed input, and with the SQLSTATE of each error.
pub fn format_simulated_output(run: &Run) -> String {
    let trace = &run.trace;
    let mut output = String::new();
    for line in run.format_log_lines(0..u32::MAX).iter().filter(|line| line.level != LogLevel::Input) {
        match line.text.split_once("ERROR:  ").filter(|_| line.level == LogLevel::Error) {
            Some((prefix, text)) => {
                writeln!(output, "{prefix}ERROR:  {}: {text}", get_sql_state(trace, EventId::new(line.event)))
            }
            None => writeln!(output, "{}", line.text),
        }
        .unwrap();
    }
    output
}

fn observe_simulation(load: &Load) -> Observation {
    Observation {
        output: format_simulated_output(&load.run),
        rows: load.case.get_simulated_rows(&load.run),
        exit_code: load.run.trace.steps[0].exit_code.unwrap().into(),
    }
}

/// Describes the first line in which the engine's result for `load` differs from `real`.
pub fn describe_difference(load: &Load, real: &Observation) -> Option<String> {
    let mut simulated = observe_simulation(load);
    let mut real = real.clone();
    // After ON_ERROR has skipped a record, the server keeps a pointer to its field. If the next record fails while it is
    // split into the same buffer, CONTEXT quotes whatever that memory then holds. The engine quotes the line.
    static STALE_CONTEXT: LazyLock<Regex> = LazyLock::new(|| {
        let error = r"ERROR:  (?:22P04: (?:extra data|unterminated|unexpected default)|22021).*\n(?:DETAIL.*\n)?";
        let next_line = r"psql:|ERROR|NOTICE|COMMIT|ROLLBACK|COPY |INSERT|$";
        Regex::new(&format!(r#"({error}CONTEXT:  COPY t, line \d+)(, column \w+)?: "(?s:.*?)"\n({next_line})"#))
            .unwrap()
    });
    if simulated.output != real.output && STALE_CONTEXT.captures_iter(&real.output).any(|parts| parts.get(2).is_some())
    {
        for output in [&mut simulated.output, &mut real.output] {
            *output = STALE_CONTEXT.replace_all(output, "$1\n$3").into();
        }
    }
    // For a rewritten number or date, the engine's error quotes the source's text, and the server's the rewritten one.
    static QUOTED_VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?m)^(ERROR:  22\w+: .*): ".*"$"#).unwrap());
    if ["date_format", "decimal_comma"].iter().any(|key| load.run.plan.scenario.text.contains(key)) {
        for output in [&mut simulated.output, &mut real.output] {
            *output = QUOTED_VALUE.replace_all(output, "$1").into();
        }
    }
    let list_lines = |observation: &Observation| {
        let output_lines = observation.output.split('\n').map(str::to_owned);
        Vec::from_iter(output_lines.chain(observation.rows.clone()).chain([format!("exit {}", observation.exit_code)]))
    };
    let (simulated_line, real_line) =
        list_lines(&simulated).into_iter().zip(list_lines(&real)).find(|(left, right)| left != right)?;
    Some(format!(
        "seed {}\n  simulated: {simulated_line:?}\n  real:      {real_line:?}\n  {}  {:.400}\n  {:.400}",
        load.seed,
        load.case.create_sql,
        format!("{:?}", load.script),
        load.data.escape_ascii().to_string()
    ))
}
