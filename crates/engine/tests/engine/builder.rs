//! A builder for scenarios, and accessors for the results of a run.

use dryload_engine::runner::{Engine, Run};
use dryload_engine::session::RunOptions;
use dryload_scenario::ScenarioError;
use proptest::test_runner::{Config, RngSeed};

pub const KEYED_TABLE: &str = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, qty INTEGER);";

/// Appends TOML to a scenario with one source `s` and one table `t`. In a `keys` argument, `; ` separates lines.
#[derive(Debug, Clone)]
pub struct ScenarioBuilder {
    pub toml: String,
}

impl ScenarioBuilder {
    pub fn from_toml(toml: String) -> Self {
        Self { toml }
    }

    /// Starts a scenario with the SQL `setup`, ready for the keys of the source `s`.
    pub fn new(setup: &str) -> Self {
        Self::from_toml(format!("format = 1\nsetup = '''{setup}'''\n[source.s]\n"))
    }

    pub fn text(self, text: &str) -> Self {
        Self::from_toml(format!("{}text = {}\n", self.toml, serde_json::Value::from(text)))
    }

    pub fn generate(self, records: u32) -> Self {
        self.keys(&format!("generate = {{ table = 't', records = {records} }}"))
    }

    pub fn defect(self, kind: &str, records: &[u32]) -> Self {
        self.keys(&format!("[[source.s.defects]]; kind = '{kind}'; records = {records:?}"))
    }

    pub fn keys(self, keys: &str) -> Self {
        Self::from_toml(format!("{}{}\n", self.toml, keys.replace("; ", "\n")))
    }

    pub fn step(self, tool: &str, keys: &str) -> Self {
        self.keys(&format!("[[step]]; tool = '{tool}'; source = 's'; table = 't'; {keys}"))
    }

    pub fn bteq(self, keys: &str) -> Self {
        self.step("bteq", keys)
    }

    /// Adds a BTEQ step that runs `script`.
    pub fn bteq_script(self, script: &str) -> Self {
        self.script("bteq", script)
    }

    /// Adds a step in which `tool` runs `script`.
    pub fn script(self, tool: &str, script: &str) -> Self {
        Self::from_toml(format!("{}[[step]]\ntool = '{tool}'\nscript = '''{script}'''\n", self.toml))
    }

    pub fn sql(self, sql: &str) -> Self {
        Self::from_toml(format!("{}[[step]]\ntool = 'sql'\nsql = '''{sql} '''\n", self.toml))
    }

    pub fn run(&self) -> Run {
        self.run_with(RunOptions::default())
    }

    pub fn run_with(&self, options: RunOptions) -> Run {
        let mut engine = Engine::default();
        let run = engine.plan_text(&self.toml).and_then(|plan| engine.replay(&plan, options));
        run.unwrap_or_else(|error| panic!("{error}\n{}", self.toml))
    }

    pub fn expect_error(&self) -> Box<ScenarioError> {
        Engine::default()
            .run(&self.toml)
            .err()
            .unwrap_or_else(|| panic!("expected an error from this scenario:\n{}", self.toml))
    }
}

pub trait RunExt {
    /// A letter for each record: Stored, Bad, Collateral, Rolled back, Dropped, Unread, Pending.
    fn get_outcomes(&self) -> String;
    fn get_error_codes(&self) -> Vec<String>;
    /// The committed rows as CSV lines, sorted.
    fn get_rows(&self, table: &str) -> Vec<String>;
    fn get_log(&self) -> String;
    fn get_exit_codes(&self) -> Vec<u8>;
}

impl RunExt for Run {
    fn get_outcomes(&self) -> String {
        self.iter_ledger_rows()
            .map(|row| if row.fate == "rejected" { "B".into() } else { row.fate[..1].to_uppercase() })
            .collect()
    }

    fn get_error_codes(&self) -> Vec<String> {
        self.iter_ledger_rows().map(|row| row.code.into_owned()).collect()
    }

    fn get_rows(&self, table: &str) -> Vec<String> {
        let mut rows: Vec<String> = self.format_table_csv(table).unwrap().skip(1).collect();
        rows.sort();
        rows
    }

    fn get_log(&self) -> String {
        (0..self.trace.steps.len()).flat_map(|step| self.format_step_log(step)).map(|line| line + "\n").collect()
    }

    fn get_exit_codes(&self) -> Vec<u8> {
        self.trace.steps.iter().filter_map(|step| step.exit_code).collect()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, fragment: &str) {
    assert!(text.contains(fragment), "{fragment:?} is not in:\n{text}");
}

/// Compares the reports with their logs, the events, the counters and the ledgers.
#[track_caller]
pub fn assert_same_run(actual: &Run, expected: &Run) {
    let toml = &actual.plan.scenario.text;
    assert_eq!(actual.build_report(true), expected.build_report(true), "{toml}");
    assert_eq!(Vec::from_iter(actual.trace.events.iter()), Vec::from_iter(expected.trace.events.iter()), "{toml}");
    assert_eq!(actual.trace.steps, expected.trace.steps, "{toml}");
    assert_eq!(actual.ledger, expected.ledger, "{toml}");
}

/// A fixed seed makes every run test the same cases.
pub fn make_proptest_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
