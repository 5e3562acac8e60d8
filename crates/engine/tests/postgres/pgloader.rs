//! The `pgloader` tool against the real one, which runs the exported command file on a file with mutated bytes.

use std::process::Command;

use dryload_engine::runner::{Engine, Run};
use dryload_engine::view::RunView;
use serde_json::json;

use crate::psql::data_file::FileSyntax;
use crate::server::{Server, run_process};
use crate::test_case::TestCase;
use crate::values::{Random, TYPES};

/// Starting pgloader costs as much as several loads.
const LOADS_PER_PROCESS: usize = 25;
const DEFAULT_BATCH_SIZE: usize = 25_000;

/// Parts of the log that show which rules the loads have exercised.
const EXPECTED_LOG_FRAGMENTS: &[&str] = &[
    "non whitespace after quoted data",
    "End of file while collecting quoted item",
    "stream decoding error",
    "CONTEXT: COPY",
    "Connection to database server lost",
    "is not of type NUMBER",
];

/// One load. It has a role and a schema of its name, so that many can share a database and a process.
struct Load {
    name: String,
    case: TestCase,
    batch_size: usize,
    file: Vec<u8>,
    scenario: String,
}

#[derive(Debug, PartialEq)]
struct Outcome {
    rows: Vec<String>,
    copy_count: usize,
    /// The errors and the rows in the summary.
    summary: Vec<u32>,
}

impl Load {
    fn generate(seed: u64) -> Self {
        let mut random = Random(seed);
        // Text columns accept most mutated fields, so their values show how the bytes were read.
        let type_choices = if random.next_bool_with_percent(50) { "TEXT|TEXT|VARCHAR(6)" } else { TYPES };
        let case = TestCase::generate_with_types(&mut random, true, type_choices);
        let mut syntax = FileSyntax::generate(&mut random, true);
        syntax.escape = syntax.quote;
        syntax.default_marker = None;
        let mut names = case.list_column_names();
        let mut records = case.records.clone();
        let mut keys = format!("delimiter = {}\nheader = {}\n", json!(syntax.delimiter), syntax.has_header);
        if syntax.has_header && random.next_bool_with_percent(30) {
            // The header then has another order than the table, and a field that is not loaded.
            for fields in records.iter_mut().chain([&mut names]) {
                fields.reverse();
                fields.insert(1, "note".into());
            }
            keys += "ignore_columns = ['note']\n";
        }
        let mut file = syntax.write_file(&names, &records, &mut random);
        if syntax.has_header && random.next_bool_with_percent(15) {
            file.splice(0..0, *b"Export of \"2026\n\n");
        }
        syntax.mutate_file(&mut file, &mut random);
        match random.next_below(20) {
            0 | 1 => keys += "encoding = 'windows-1252'\n",
            2 => {
                let text = format!("\u{FEFF}{}", String::from_utf8_lossy(&file));
                file = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            }
            _ => {}
        }
        if random.next_bool_with_percent(8) {
            keys += "quote = ''\n";
        } else if syntax.quote != '"' {
            keys += &format!("quote = {}\n", json!(syntax.quote));
        }
        if !syntax.null_marker.is_empty() || random.next_bool_with_percent(5) {
            keys += &format!("null = {}\n", json!(syntax.null_marker));
        }
        keys += &format!("clean = {}\n", random.next_bool_with_percent(25));
        // pgloader collects all garbage after each batch, which makes small batches slow.
        let has_small_batches = records.len() < 100 && random.next_bool_with_percent(12);
        let batch_size = if has_small_batches { [1, 3, 5, 5][random.next_below(4)] } else { DEFAULT_BATCH_SIZE };
        let name = format!("load_{seed}");
        let scenario = format!(
            "format = 1\nsetup = {}\n[source.s]\nfile = '{name}.csv'\n{keys}\
             [[step]]\ntool = 'pgloader'\nsource = 's'\ntable = 't'\npack = {batch_size}\n",
            json!(case.format_setup())
        );
        Self { name, case, batch_size, file, scenario }
    }

    /// Returns `None` if the engine refuses the scenario, as it does if a mutation has destroyed the header.
    fn simulate(&self) -> Option<Run> {
        let mut engine = Engine::default();
        engine.register_file(format!("{}.csv", self.name), self.file.clone());
        engine.run(&self.scenario).ok()
    }

    fn get_simulated_outcome(&self, run: &Run) -> Outcome {
        let log = Vec::from_iter(run.format_step_log(0));
        let request_count = run.trace.steps[0].request_count as usize;
        // Two kinds of COPY have no record, and so are no request: one past the end of a batch, and a batch of 0 kB.
        let overrun_count = log.iter().filter(|line| line.contains("Connection to database server lost")).count();
        Outcome {
            rows: self.case.get_simulated_rows(run),
            copy_count: request_count + overrun_count + usize::from(self.batch_size == 1 && request_count > 0),
            summary: parse_summary(log.last().unwrap()),
        }
    }
}

fn parse_summary(line: &str) -> Vec<u32> {
    line.split_whitespace().skip(1).take(2).map(|count| count.parse().unwrap()).collect()
}

/// Runs the exported command of each load in one pgloader process, and returns their outcomes.
fn run_real_loads(server: &Server, loads: &[(Load, Run)]) -> Vec<Outcome> {
    let join_path = |name: &str| server.directory().join(name);
    let directory = server.directory().display();
    let mut command = Command::new("pgloader");
    let mut setup = String::new();
    let mut commands = String::new();
    for (load, run) in loads {
        let name = &load.name;
        setup += &format!("CREATE ROLE {name} SUPERUSER LOGIN; CREATE SCHEMA {name}; SET search_path = {name};\n");
        setup += &load.case.format_setup();
        let simulated = &run.trace.loads[0];
        let is_rewritten = simulated.derive_program_input().is_rewritten;
        let file = if is_rewritten { simulated.write_program_file() } else { load.file.clone() };
        std::fs::write(join_path(&format!("{name}.csv")), file).unwrap();
        let variable = format!("URL_{}", name.to_uppercase());
        commands += &RunView::at_end(run).build_script(0).unwrap().unwrap().replace("DATABASE_URL", &variable);
        command.env(variable, format!("postgresql://{name}@unix:{directory}:5432/postgres"));
    }
    assert_eq!(server.psql(&setup).stderr, "");
    std::fs::write(join_path("job.load"), commands).unwrap();
    // Batches get exactly the size asked for instead of a random one, and a reconnection finds this server's socket.
    let settings = format!(
        "(defun pgloader.pgcopy::init-batch-max-count (&optional (rows pgloader.params:*copy-batch-rows*)) rows)\n\
         (setf cl-postgres:*unix-socket-dir* \"{directory}/\")"
    );
    std::fs::write(join_path("settings.lisp"), settings).unwrap();
    std::fs::write(join_path("server.log"), "").unwrap();
    command.current_dir(server.directory()).arg("--root-dir").arg(join_path("rejects/"));
    let output = run_process(command.args(["--load-lisp-file", "settings.lisp", "job.load"]), "");
    assert_eq!(output.exit_code, 0, "{}{}", output.stdout, output.stderr);
    let server_log = String::from_utf8_lossy_owned(std::fs::read(join_path("server.log")).unwrap());
    let read_outcome = |(load, _): &(Load, Run)| {
        let name = &load.name;
        let dump = server.psql(&format!("\\set QUIET on\nSET search_path = {name}; {}", load.case.format_dump_query()));
        let table_name = format!("\"{name}\".\"t\" ");
        let summary = output.stdout.lines().find(|line| line.trim_start().starts_with(&table_name));
        Outcome {
            rows: load.case.parse_dump(&dump.stdout),
            copy_count: server_log.matches(&format!("[{name}]LOG:  statement: \n\tcopy ")).count(),
            summary: parse_summary(summary.unwrap_or_else(|| panic!("{name} is not in:\n{}", output.stdout))),
        }
    };
    loads.iter().map(read_outcome).collect()
}

#[test]
#[ignore = "needs PostgreSQL 18 and pgloader: run ./dev test"]
fn the_engine_agrees_with_pgloader() {
    let server = Server::start("-c log_statement=all -c log_line_prefix=[%u]");
    let first_seed = std::env::var("SEED").map_or(0, |seed| seed.parse().expect("SEED is a number"));
    let seeds = Vec::from_iter(first_seed..first_seed + crate::get_case_count(100));
    let mut differences = Vec::new();
    let mut load_count = 0;
    let mut missing_fragments = EXPECTED_LOG_FRAGMENTS.to_vec();
    for seeds in seeds.chunks(LOADS_PER_PROCESS) {
        let loads = seeds.iter().map(|&seed| Load::generate(seed));
        let loads = Vec::from_iter(loads.filter_map(|load| load.simulate().map(|run| (load, run))));
        load_count += loads.len();
        for ((load, run), mut real) in loads.iter().zip(run_real_loads(&server, &loads)) {
            let simulated = load.get_simulated_outcome(run);
            let log = String::from_iter(run.format_step_log(0));
            missing_fragments.retain(|fragment| !log.contains(fragment));
            // A syntax error counts twice and a decoding error once. If the file has both, either may be met first.
            if !run.trace.loads[0].prepared.records.source.text.is_valid()
                && real.summary[0].abs_diff(simulated.summary[0]) == 1
            {
                real.summary[0] = simulated.summary[0];
            }
            if simulated != real {
                differences.push(format!(
                    "{}:\n{}{}\n simulated {simulated:?}\n real      {real:?}",
                    load.name,
                    load.scenario,
                    load.file.escape_ascii()
                ));
            }
        }
    }
    println!("{load_count} of {} loads were compared, and the engine refused the others", seeds.len());
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    assert!(missing_fragments.is_empty(), "no load logged {missing_fragments:?}");
    assert!(load_count * 10 >= seeds.len() * 8, "only {load_count} of {} loads were compared", seeds.len());
}
