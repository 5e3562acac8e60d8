//! Pins every name that a user's files, scripts and links depend on.
//!
//! Most of these names are derived from Rust identifiers by serde, schemars and clap, so renaming a field would
//! silently change a public format. `names.txt` lists them, one to a line. `WRITE_NAMES=1 cargo test --test names` adds
//! new names to it, and never removes one.

use std::collections::BTreeSet;
use std::process::Command;

use dryload_engine::loaders::{LOADERS, LoaderDescriptor};
use dryload_engine::scenario::{get_script_settings, get_top_level_settings};
use dryload_scenario::course::{BUILT_IN, list_measures};
use dryload_scenario::examples;
use dryload_scenario::settings::{Setting, SettingType};
use serde_json::Value;
use tempfile::TempDir;

const SNAPSHOT_PATH: &str = "tests/names.txt";

/// Yields each fate of a finished run, and each optional key of the report.
const SCENARIO: &str = r#"format = 1
setup = "CREATE SET TABLE t (id INTEGER, qty INTEGER); COLLECT STATISTICS ON t; CALL p();"
source.s.text = "id,qty\n1,1\n2,1\n3,x\n4,1\n5,1\n6,1\n7,1\n8,1\n"
source.twice.text = "id,qty\n1,1\n1,1\n"

[[step]]
tool = "bteq"
source = "s"
table = "t"
pack = 2
faults = [{ kind = "database_full", at_record = 5 }, { kind = "kill", after_record = 6 }]

[[step]]
tool = "sql"
sql = "CREATE MULTISET TABLE u (id INTEGER, qty INTEGER);"

[[step]]
tool = "tpt"
source = "twice"
table = "u"
operator = "load"
"#;

/// Holds for `SCENARIO`, and uses each key of `[expect]`.
const EXPECTATIONS: [(&str, &str); 9] = [
    ("verdict", "verdict = 'fail'"),
    ("sources", "sources.s.stored = 2"),
    ("tables", "tables.t = 2"),
    ("files", "files = {}\ntables.t = 2"),
    ("step", "step = [{ accepted = 2 }]"),
    ("steps", "steps = [{ accepted = 2 }]"),
    ("step.log", "step = [{ log = ['Failure'] }]"),
    ("absent", "absent = ['v']"),
    ("rows", "rows.t = ['1,1', '2,1']"),
];

struct NameCollector {
    directory: TempDir,
    names: BTreeSet<String>,
}

impl NameCollector {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        std::fs::write(directory.path().join("s.toml"), SCENARIO).unwrap();
        Self { directory, names: BTreeSet::new() }
    }

    /// Runs the command with arguments separated by spaces, and returns its standard output.
    fn run_command(&self, arguments: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dryload"));
        let output = command.current_dir(&self.directory).args(arguments.split_whitespace()).output().unwrap();
        assert!(output.status.success(), "dryload {arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn add(&mut self, group: &str, name: &str) {
        self.names.insert(format!("{group}: {name}"));
    }

    fn add_settings(&mut self, group: &str, path_prefix: &str, settings: &[Setting]) {
        for setting in settings {
            let path = format!("{path_prefix}{}", setting.key);
            self.add(group, &path);
            self.add_nested_settings(group, &path, &setting.kind);
        }
    }

    fn add_nested_settings(&mut self, group: &str, path: &str, setting_type: &SettingType) {
        match setting_type {
            SettingType::Table(settings) => self.add_settings(group, &format!("{path}."), settings),
            SettingType::List { item_type, .. } | SettingType::Map(item_type) => {
                self.add_nested_settings(group, path, item_type)
            }
            SettingType::Enum(values) => {
                values.iter().for_each(|(value, _)| self.add(group, &format!("{path} = {value}")))
            }
            _ => {}
        }
    }

    fn add_scenario_keys(&mut self) {
        self.add_settings("scenario", "", get_top_level_settings());
        self.add_settings("step with a script", "", get_script_settings());
        for loader in LOADERS {
            self.add("tool", loader.name);
            self.add_settings(&format!("step {}", loader.name), "", loader.settings());
            let script_step = serde_json::json!({ "tool": loader.name, "script": "" });
            let script_variant = LoaderDescriptor::find_for_step(&script_step).unwrap();
            if !std::ptr::eq(script_variant, *loader) {
                self.add_settings(&format!("step {} with a script", loader.name), "", script_variant.settings());
            }
        }
        for (key, expectation) in EXPECTATIONS {
            std::fs::write(self.directory.path().join("e.toml"), format!("{SCENARIO}[expect]\n{expectation}")).unwrap();
            self.run_command("check e.toml");
            self.add("expect", key);
        }
    }

    fn add_built_in_names(&mut self) {
        list_measures().for_each(|(name, _)| self.add("lesson measure", name));
        examples::ALL.iter().for_each(|example| self.add("example", example.name));
        // A link holds a lesson's number, so the order is part of the format.
        for (number, (name, _)) in (1..).zip(BUILT_IN) {
            self.add(&format!("lesson {number:02}"), name);
        }
    }

    /// Adds the subcommands, flags, values and defaults that `--help` lists.
    fn add_arguments(&mut self, subcommand: &str) {
        let group = format!("dryload {subcommand}");
        let group = group.trim_end();
        let help = self.run_command(&format!("{subcommand} --help"));
        let mut section = "";
        for line in help.lines() {
            let words: Vec<&str> = line.split_whitespace().map(|word| word.trim_end_matches([',', ':', ']'])).collect();
            if !line.starts_with(' ') && !line.is_empty() {
                section = line;
            }
            match words[..] {
                [name, ..] if section == "Commands:" && line.starts_with(' ') => {
                    self.add(group, name);
                    if name != "help" {
                        self.add_arguments(name);
                    }
                }
                ["-", value, ..] => self.add(group, &format!("value {value}")),
                _ => words.iter().take_while(|word| word.starts_with('-')).for_each(|flag| self.add(group, flag)),
            }
            if let [.., "[default", value] = words[..] {
                self.add(group, &format!("default {value}"));
            }
        }
    }

    /// Adds the values that `--help` does not list, after checking that the command accepts each.
    fn add_unlisted_values(&mut self) {
        let calls = [
            "crash-test s.toml --fault kill",
            "crash-test s.toml --fault lost_reply",
            "crash-test s.toml --fault deadlock",
            "crash-test s.toml --recover rerun",
            "crash-test s.toml --recover resume",
            "crash-test s.toml --recover restart --step 3",
            "sweep g.toml --vary error_rate=0,0.5",
            "sweep g.toml --vary records=1..4",
            "sweep g.toml --vary tool=bteq,psql",
        ];
        let generated_scenario = "format = 1\nsetup = 'CREATE TABLE t (id INTEGER NOT NULL)'\n\
            source.s.generate = { table = 't', records = 4 }\nstep = [{ tool = 'bteq', source = 's', table = 't' }]";
        std::fs::write(self.directory.path().join("g.toml"), generated_scenario).unwrap();
        for arguments in calls {
            self.run_command(arguments);
            self.add("accepted call", arguments);
        }
    }

    fn add_json_keys(&mut self, group: &str, path: &str, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add_json_keys(group, path, item)),
            Value::Object(entries) => {
                let has_user_keys = ["sources", "tables", "files", "settings"].iter().any(|key| path.ends_with(key));
                for (key, item) in entries {
                    let item_path = format!("{path}.{}", if has_user_keys { "*" } else { key });
                    if !has_user_keys {
                        self.add(group, &item_path);
                    }
                    self.add_json_keys(group, &item_path, item);
                }
            }
            _ => {}
        }
    }

    fn add_output_names(&mut self) {
        for arguments in ["run s.toml", "sweep s.toml --vary pack=1,2", "crash-test s.toml", "best s.toml"] {
            let json = serde_json::from_str(&self.run_command(&format!("{arguments} --json"))).unwrap();
            self.add_json_keys(&format!("{} --json", arguments.split(' ').next().unwrap()), "", &json);
        }
        let csv_calls = [
            ("ledger", "ledger s.toml"),
            ("export ledger", "export s.toml ledger"),
            ("sweep", "sweep s.toml --vary pack=1,2"),
            ("SQL table ledger", "query s.toml SELECT*FROM(ledger)"),
        ];
        for (name, arguments) in csv_calls {
            let csv = self.run_command(arguments);
            self.add(&format!("{name} header"), csv.lines().next().unwrap().trim_start_matches('\u{feff}'));
        }
        for line in self.run_command("ledger s.toml").lines().skip(1) {
            self.add("fate", line.split(',').nth(3).unwrap());
        }
        // A finished run has no pending record, so the command never prints these two names.
        self.add("fate", dryload_engine::trace::RecordOutcome::Pending.name());
        let counts = dryload_engine::trace::OutcomeCounts { pending: 1, ..Default::default() };
        self.add_json_keys("source counts", "", &serde_json::json!(counts));
    }
}

#[test]
fn public_names_match_the_snapshot() {
    let mut collector = NameCollector::new();
    collector.add_scenario_keys();
    collector.add_built_in_names();
    collector.add_arguments("");
    collector.add_unlisted_values();
    collector.add_output_names();
    let actual = collector.names;

    let expected: BTreeSet<String> = std::fs::read_to_string(SNAPSHOT_PATH).unwrap().lines().map(Into::into).collect();
    let removed = Vec::from_iter(expected.difference(&actual));
    assert!(
        removed.is_empty(),
        "Users depend on these names. Keep them, for example with #[serde(rename)]: {removed:#?}"
    );
    if std::env::var_os("WRITE_NAMES").is_some() {
        std::fs::write(SNAPSHOT_PATH, actual.iter().map(|name| format!("{name}\n")).collect::<String>()).unwrap();
    } else {
        let added = Vec::from_iter(actual.difference(&expected));
        assert!(added.is_empty(), "Pin these new names with `WRITE_NAMES=1 cargo test --test names`: {added:#?}");
    }
}
