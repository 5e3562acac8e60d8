//! Random command files against the real pgloader: the rows that each leaves, and the exit code.

use std::process::Command;

use dryload_engine::runner::Engine;
use serde_json::json;

use crate::server::{Server, run_process};
use crate::values::Random;

/// Starting pgloader costs as much as several loads.
const COMMANDS_PER_PROCESS: u64 = 10;
const FIELDS: &str = "||(id, name, note)|HAVING FIELDS (id, note, name)|(ID, skipped, name [null if 'x', null if 'a'], note [null if blanks])|\
    (id, name [trim both whitespace], note [trim left whitespace])|(id, name)";
const COLUMNS: &str = "|||(id, name)|TARGET COLUMNS (id, name, note)|(id, missing)";
const OPTIONS: [&str; 7] = [
    "||skip header = 1|csv header|csv header",
    "|||fields not enclosed|fields optionally enclosed by '\"'|fields escaped by double-quote|fields escaped by '\"'",
    "|||keep unquoted blanks|trim unquoted blanks",
    "|||null if 'x'|null if blanks",
    "|||on error stop|on error resume next",
    "||truncate",
    "|||workers = 2|prefetch rows = 100|batch size = 1 MB",
];
const RECORDS: &str = "#,a,b|#,a,b|#,x,x|#, a , b |#,\" a \",\"  \"|#,\"\",|#,\"a,b\",\"c\"\"d\"|#,a|#,a,b,c,d|1,again,|x,a,b|#,too long,b||\
    #,\"a\"b,c|#,\"a\" ,b|#,é,b\r";
const BLOCKS: &str = "|||BEFORE LOAD DO $$ DELETE FROM {t}; $$, $$ INSERT INTO {t} VALUES (2, 'pre'); $$|\
    AFTER LOAD DO $$ UPDATE {t} SET note = 'post' WHERE name IS NULL; $$|SET work_mem TO '12MB', lock_timeout = '1s'";

struct Job {
    table: String,
    command: String,
    data: String,
}

impl Job {
    /// `has_failing_block` makes its AFTER LOAD block fail, which ends the process.
    fn generate(seed: u64, has_failing_block: bool) -> Self {
        let mut random = Random(seed);
        let table = format!("t_{seed}");
        let options = OPTIONS.map(|choices| random.pick(choices));
        let header = if options[0].is_empty() { "" } else { random.pick("id,name,note\n|ID,note,name\n|id,name\n") };
        let records =
            (1..=1 + random.next_below(5)).map(|id| random.pick(RECORDS).replace('#', &id.to_string()) + "\n");
        let data = header.to_owned() + &String::from_iter(records);
        let options =
            String::from_iter(options.iter().filter(|option| !option.is_empty()).map(|option| format!(", {option}")));
        let target = random.pick("{{{URL}}}?{t}|{{{URL}}}?tablename=public.{t}|{{{URL}}} TARGET TABLE {t}");
        let failing_block = "AFTER LOAD DO $$ DELETE FROM {t}; $$, $$ INSERT INTO {t} VALUES (NULL); $$";
        let command = format!(
            "-- A comment\nLOAD CSV FROM {} {}\n  INTO {target} {}\n  WITH fields terminated by ','{options}\n  {};\n",
            random.pick("{t}.csv|'{t}.csv'|'{t}.csv' WITH ENCODING iso-8859-1"),
            random.pick(FIELDS),
            random.pick(COLUMNS),
            if has_failing_block { failing_block } else { random.pick(BLOCKS) }
        );
        Self { command: command.replace("{t}", &table), table, data }
    }

    fn format_setup(&self) -> String {
        let table = &self.table;
        format!(
            "CREATE TABLE {table} (id int PRIMARY KEY, name varchar(5), note text); INSERT INTO {table} VALUES (3, 'old');\n"
        )
    }

    /// Returns the exit code and the rows.
    fn simulate(&self) -> (i32, Vec<String>) {
        let mut engine = Engine::default();
        engine.register_file(format!("{}.csv", self.table), self.data.clone().into());
        let steps = format!(
            "[[step]]\ntool = 'pgloader'\nscript = {}\n[[step]]\ntool = 'sql'\nsql = {}",
            json!(self.command),
            json!(self.format_null_marking())
        );
        let run = engine.run(&format!("format = 1\nsetup = {}\n{steps}", json!(self.format_setup()))).unwrap();
        assert_eq!(run.list_unchecked(), [], "{}", self.command);
        let mut rows = Vec::from_iter(run.format_table_csv(&self.table).unwrap().skip(1));
        rows.sort();
        (run.trace.steps[0].exit_code.unwrap().into(), rows)
    }

    /// The statement that makes NULL and an empty string differ in CSV.
    fn format_null_marking(&self) -> String {
        let format_assignment =
            |column: &str| format!("{column} = coalesce(nullif(coalesce({column}, 'NULL'), ''), 'EMPTY')");
        format!("UPDATE {} SET {};", self.table, ["name", "note"].map(format_assignment).join(", "))
    }
}

#[test]
#[ignore = "needs PostgreSQL 18 and pgloader: run ./dev test"]
fn the_engine_agrees_with_pgloader_on_command_files() {
    let server = Server::start("");
    let directory = server.directory();
    let first_seed = std::env::var("SEED").map_or(0, |seed| seed.parse().expect("SEED is a number"));
    let mut differences = Vec::new();
    for start in (first_seed..first_seed + crate::get_case_count(30)).step_by(COMMANDS_PER_PROCESS as usize) {
        let seeds = start..start + COMMANDS_PER_PROCESS;
        let jobs =
            Vec::from_iter(seeds.clone().map(|seed| Job::generate(seed, seed % 20 == 9 && seed + 1 == seeds.end)));
        assert_eq!(server.psql(&String::from_iter(jobs.iter().map(Job::format_setup))).stderr, "");
        jobs.iter().for_each(|job| std::fs::write(directory.join(format!("{}.csv", job.table)), &job.data).unwrap());
        std::fs::write(directory.join("job.load"), String::from_iter(jobs.iter().map(|job| &*job.command))).unwrap();
        let mut command = Command::new("pgloader");
        command
            .env("URL", format!("postgresql://test@unix:{}:5432/postgres", directory.display()))
            .current_dir(directory);
        let output = run_process(command.arg("--root-dir").arg(directory.join("rejects/")).arg("job.load"), "");
        for (index, job) in jobs.iter().enumerate() {
            let dump =
                server.psql(&format!("\\set QUIET on\n{}COPY {} TO STDOUT CSV;", job.format_null_marking(), job.table));
            let mut rows = Vec::from_iter(dump.stdout.split_terminator('\n').map(str::to_owned));
            rows.sort();
            let real = (if index + 1 == jobs.len() { output.exit_code } else { 0 }, rows);
            let simulated = job.simulate();
            if simulated != real {
                differences
                    .push(format!("{}{:?}\n simulated {simulated:?}\n real      {real:?}", job.command, job.data));
            }
        }
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}
