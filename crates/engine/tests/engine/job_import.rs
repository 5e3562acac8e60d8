//! A job as the page opens it: its scenario, the edits that survive a rebuild, and what its link discloses.

use std::collections::BTreeMap;

use dryload_analysis::{FileChecker, SuppliedFiles, apply_job_change, redact_pinned_scenario};
use dryload_analysis::{redact_scenario, replace_records_with_file_names};
use dryload_engine::diagnostics::list_table_outcomes;
use dryload_engine::import::{DropContents, route_drop};
use dryload_engine::job::classify_file;
use dryload_engine::runner::{Engine, Run};
use dryload_protocol::analysis::{Redaction, SharedData, SharedScenario};
use dryload_protocol::import::{DroppedFile, ImportContext, Purpose};
use dryload_protocol::job::{FileRole, JobChange, JobManifest};
use dryload_protocol::view::Verdict;
use dryload_scenario::{Edit, apply_edits, examples, list_requested_files, parse_document, path};

use crate::builder::{RunExt, assert_contains};

const SCHEMA: (&str, &str) = ("schema.sql", "CREATE TABLE t (id serial PRIMARY KEY, name varchar(8));");
const LOAD: (&str, &str) = ("load.sql", "\\copy t from /in/t.csv csv\n");
const DATA: (&str, &str) = ("data/t.csv", "1,a\n2,b\n");

#[derive(Default)]
struct Page {
    text: String,
    files: BTreeMap<String, Vec<u8>>,
    notes: Vec<String>,
}

impl Page {
    fn open(files: &[(&str, &str)]) -> Self {
        let mut page = Self::default();
        let paths = page.supply_files(files);
        page.apply_change(JobChange::Open { id: "a".into(), paths, title: None });
        page
    }

    fn supply_files(&mut self, files: &[(&str, &str)]) -> Vec<String> {
        self.files.extend(files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())));
        files.iter().map(|(path, _)| path.to_string()).collect()
    }

    fn add_files(&mut self, files: &[(&str, &str)]) {
        let paths = self.supply_files(files);
        self.apply_change(JobChange::AddFiles { paths, role: None });
    }

    fn try_change(&self, change: &JobChange) -> dryload_scenario::Result<(String, Vec<String>)> {
        let open_file = |path: &str| Ok(self.files[path].clone().into());
        let files = SuppliedFiles { paths: self.files.keys().cloned().collect(), open_file: &open_file };
        apply_job_change(&self.text, change, &files)
    }

    fn apply_change(&mut self, change: JobChange) {
        (self.text, self.notes) = self.try_change(&change).unwrap();
    }

    fn edit_scenario(&mut self, edit: Edit) {
        self.text = apply_edits(&self.text, &[edit]).unwrap();
    }

    fn get_manifest(&self) -> JobManifest {
        JobManifest::from_keys(&parse_document(&self.text).unwrap()).unwrap()
    }

    /// As in the page, the engine gets only the files that the scenario names.
    fn build_engine(&self) -> Engine {
        let mut engine = Engine::default();
        for path in list_requested_files(&parse_document(&self.text).unwrap()) {
            self.files.get(path).into_iter().for_each(|bytes| engine.register_file(path.into(), bytes.clone()));
        }
        engine
    }

    fn run(&self) -> Run {
        self.build_engine().run(&self.text).unwrap()
    }

    fn share(&self, redaction: Redaction) -> SharedScenario {
        redact_scenario(&self.build_engine(), &self.run(), redaction).unwrap()
    }

    /// Returns the shared scenario, which must run without any file and give each table the same counts.
    fn share_synthetic(&self) -> String {
        let shared = self.share(Redaction::FilesAndText);
        assert_eq!(shared.data, SharedData::Synthetic, "{}", shared.text);
        let shared_run = Engine::default().run(&shared.text).unwrap();
        assert_eq!(list_table_outcomes(&shared_run), list_table_outcomes(&self.run()));
        shared.text
    }
}

fn assert_no_secret(text: &str) {
    assert!(!text.to_lowercase().contains("secret") && !text.contains("73573"), "{text}");
}

#[test]
fn small_scripts_go_into_the_scenario_and_records_do_not() {
    let seed = ("seed.sql", "COPY t FROM stdin;\n3\tsecret\n\\.\n");
    let page = Page::open(&[DATA, LOAD, SCHEMA, seed, ("README.md", "psql -f load.sql")]);
    assert_contains(&page.text, "varchar(8)");
    assert_no_secret(&page.text);
    assert_eq!(page.run().get_rows("t").len(), 3);
    assert!(!page.get_manifest().find_file("README.md").unwrap().is_used);
}

#[test]
fn a_rebuild_keeps_edits_even_without_the_files() {
    let mut page = Page::open(&[DATA, LOAD, SCHEMA]);
    page.edit_scenario(Edit::set(path!["step", 0, "script"], SCHEMA.1.replace("(8)", "(3)")));
    page.edit_scenario(Edit::set(path!["step", 1, "faults"], serde_json::json!([{ "kind": "kill", "at_end": true }])));
    page.edit_scenario(Edit::set(path!["source", "t.csv", "clean"], true));
    page.edit_scenario(Edit::set(path!["step", 2], serde_json::json!({ "tool": "sql", "sql": "SELECT 1" })));
    page.files.clear();
    page.add_files(&[("index.sql", "CREATE INDEX ON t (name);")]);
    for fragment in ["varchar(3)", "at_end", "clean = true", "SELECT 1", "CREATE INDEX", "data/t.csv"] {
        assert_contains(&page.text, fragment);
    }
    page.add_files(&[("schema.sql", &SCHEMA.1.replace("(8)", "(9)"))]);
    assert_contains(&page.text, "varchar(9)");
    assert_eq!(page.notes, ["`schema.sql` has changed, and replaces your edits to it."]);
}

#[test]
fn a_wrapper_must_be_supplied_again_for_a_rebuild() {
    let mut page = Page::open(&[DATA, LOAD, SCHEMA, ("run.sh", "#!/bin/sh\npsql -f schema.sql\npsql -f load.sql\n")]);
    page.files.clear();
    assert_contains(&page.try_change(&JobChange::Relink).unwrap_err().message, "drop `run.sh` again");
    page.add_files(&[DATA]);
    assert_eq!(page.run().get_verdict(), Verdict::Pass);
}

#[test]
fn a_job_without_one_of_its_scripts_cannot_pass() {
    let mut page = Page::open(&[SCHEMA, ("run.sh", "#!/bin/sh\npsql -f schema.sql\npsql -f load.sql\n")]);
    assert_eq!(page.get_manifest().missing_scripts, ["load.sql"]);
    assert_eq!(page.run().get_verdict(), Verdict::Inconclusive);
    page.add_files(&[LOAD, DATA]);
    assert_eq!(page.run().get_verdict(), Verdict::Pass);
}

#[test]
fn a_script_with_a_syntax_error_is_opened_and_linked_once_it_is_corrected() {
    let script =
        ".IMPORT VARTEXT ',' FILE=t.csv\n.REPEAT *\nUSING (a VARCHAR(9), b VARCHAR(9)) INSERT INTO t VALUES (:a, :b);";
    let table = ("t.ddl", "CREATE MULTISET TABLE t (id INTEGER, name VARCHAR(8));");
    let mut page = Page::open(&[table, ("load.bteq", &script.replace("(9)) INSERT", "(9) INSERT")), DATA]);
    assert_eq!(page.build_engine().run(&page.text).err().unwrap().file.as_deref(), Some("load.bteq"));
    page.edit_scenario(Edit::set(path!["step", 1, "script"], script));
    page.apply_change(JobChange::Relink);
    assert_eq!(page.run().get_rows("t").len(), 2);
}

#[test]
fn a_chosen_table_is_loaded_before_the_load_script() {
    let schema =
        ("schema.sql", "CREATE TABLE p (id serial PRIMARY KEY); CREATE TABLE t (id int REFERENCES p, name text);");
    let mut page = Page::open(&[schema, LOAD, DATA, ("keys.csv", "id\n1\n2\n")]);
    assert_eq!(page.run().get_verdict(), Verdict::Fail);
    page.apply_change(JobChange::SetRole { path: "keys.csv".into(), role: Some(FileRole::Table("p".into())) });
    assert_eq!(page.run().get_verdict(), Verdict::Pass);
}

#[test]
fn each_data_file_without_ddl_gets_a_proposed_table() {
    let mut page = Page::open(&[("a.csv", "id,day\n1,31.01.2025\n"), ("b.csv", "code;name\nx;y\n")]);
    assert!(page.get_manifest().needs_tool);
    page.apply_change(JobChange::SetTool("psql".into()));
    assert_eq!(page.run().get_rows("a"), ["1,2025-01-31"]);
    assert_eq!(page.run().get_rows("b"), ["x,y"]);
}

#[test]
fn an_edited_setting_survives_a_change_of_loader_or_is_named() {
    let mut page = Page::open(&[("t.csv", "id,name\n1,a\n2,b\n")]);
    page.apply_change(JobChange::SetTool("bteq".into()));
    page.edit_scenario(Edit::set(path!["step", 0, "pack"], 500));
    for tool in ["tpump", "bteq"] {
        page.apply_change(JobChange::SetTool(tool.into()));
        let step = &parse_document(&page.text).unwrap()["step"][0];
        assert_eq!((step["tool"].as_str(), step["pack"].as_u64()), (Some(tool), Some(500)));
    }
    page.apply_change(JobChange::SetTool("tpt".into()));
    assert_contains(&page.notes.join(" "), "`pack`");
}

#[test]
fn an_extra_field_in_every_record_is_reported_as_a_missing_column() {
    let describe_issue = |records: &str| {
        let run = Page::open(&[SCHEMA, LOAD, (DATA.0, records)]).run();
        FileChecker::default().check(&run).issues.remove(0).recommendation
    };
    assert_contains(&describe_issue("1,a,x\n2,b,y\n"), "a column that the load lacks");
    assert_contains(&describe_issue("1,a,x\n2,b\n"), "a delimiter that the data does not hold");
}

#[test]
fn a_load_that_never_starts_counts_against_its_table() {
    let page =
        Page::open(&[SCHEMA, DATA, ("load.sql", &format!("\\set ON_ERROR_STOP on\nDELETE FROM u;\n{}", LOAD.1))]);
    let tables = list_table_outcomes(&page.run());
    assert_eq!(Vec::from_iter(tables.iter().map(|table| (&*table.name, table.lost_count))), [("t", 2)]);
}

#[test]
fn the_replays_of_a_large_job_are_bounded() {
    let schema =
        String::from_iter((0..60).map(|index| format!("CREATE TABLE t{index} (id serial, name varchar(1));\n")));
    let paths = Vec::from_iter((0..60).map(|index| format!("t{index}.csv")));
    let load = String::from_iter((0..60).map(|index| format!("\\copy t{index} from t{index}.csv csv\n")));
    let data_files = paths.iter().map(|path| (path.as_str(), "1,long\n"));
    let page = Page::open(&Vec::from_iter(data_files.chain([("schema.sql", &*schema), ("load.sql", &*load)])));
    let issues = FileChecker::default().check_and_replay_fixes(&page.build_engine(), &page.run()).issues;
    assert_eq!(issues.len(), 60);
    assert_eq!(issues.iter().filter(|issue| !issue.fixes.is_empty()).count(), 2_500 / 60);
}

#[test]
fn a_drop_starts_a_job_unless_it_is_awaited_or_only_a_part() {
    let route = |text: &str, files: &[(&str, &str)], purpose: Purpose, held_files: &[&str]| {
        let classify = |&(name, text): &(&str, &str)| DroppedFile {
            name: name.into(),
            kind: classify_file(name, text.as_bytes()),
            text: String::new(),
        };
        let context = ImportContext {
            purpose,
            held_files: held_files.iter().map(|name| name.to_string()).collect(),
            ..Default::default()
        };
        match route_drop(
            text,
            &DropContents { files: &Vec::from_iter(files.iter().map(classify)), root_name: None },
            &context,
        ) {
            Some(JobChange::Open { .. }) => "new job".to_owned(),
            Some(JobChange::AddFiles { paths, .. }) => paths.join(" "),
            _ => "scenario".into(),
        }
    };
    let file = ("t.csv", DATA.1);
    for example in examples::ALL {
        assert_eq!(route(&example.build_scenario(), &[file], Purpose::Any, &[]), "new job", "{}", example.name);
    }
    let own_scenario = "format = 1\nsetup = 'CREATE TABLE mine (id INTEGER);'";
    assert_eq!(route(own_scenario, &[file], Purpose::Any, &[]), "scenario");
    assert_eq!(route(own_scenario, &[file, SCHEMA], Purpose::Any, &[]), "new job");
    let job = Page::open(&[DATA, LOAD, SCHEMA]).text;
    assert_eq!(route(&job, &[file], Purpose::Any, &[DATA.0]), DATA.0);
    assert_eq!(route(&job, &[file], Purpose::NewJob, &[DATA.0]), "new job");
    assert_eq!(route(&job, &[file], Purpose::NewJob, &[]), DATA.0);
    let two_loads = ("load.sql", "\\copy t from t.csv csv\n\\copy t from u.csv csv\n");
    let other_job = [("other.sql", SCHEMA.1), file];
    assert_eq!(route(&Page::open(&[SCHEMA, two_loads]).text, &other_job, Purpose::Any, &[]), "new job");
    assert_eq!(route(&job, &[SCHEMA, ("u.csv", DATA.1)], Purpose::Any, &[DATA.0]), "new job");
}

#[test]
fn a_link_has_no_value_of_an_insert_or_of_inline_data() {
    let dump = "CREATE TYPE mood AS ENUM ('happy', 'sad');
CREATE TABLE p (id integer PRIMARY KEY, name varchar(12) UNIQUE, mood mood, day date, token uuid, price numeric(9,2));
CREATE TABLE c (parent integer REFERENCES p, qty smallint, is_open boolean);
\\echo it's loading
-- INSERT INTO p VALUES (7357300, 'secret');
INSERT INTO p VALUES (7357301, 'secret''s', 'sad', '2025-02-28', '73573aaa-0000-4000-8000-00000000000f', 73573.25), -- secret
  (7357302, E'Secret\\n', 'happy', DATE '2024-02-29', NULL, '73573.5'::numeric(9,2));
INSERT INTO p (id, name) VALUES (7357303, 'secret''s');
INSERT INTO p (id, name) VALUES (7357304, 'secret and too long');
INSERT INTO p (id, day) VALUES (7357305, '2025-02-30');
INSERT INTO c VALUES (7357302, 1, 'true');
INSERT INTO c VALUES (7357302, 73573, 'f');
INSERT INTO c VALUES (7357399, 1, 'f');
COPY t (id, name) FROM stdin;\n7357301\tsecret\n7357302\tsecret\n\\.\n";
    let page = Page::open(&[SCHEMA, ("dump.sql", dump), ("secret plans.txt", "x")]);
    assert_eq!(page.run().list_problems().len(), 4);
    assert_no_secret(&page.share_synthetic());
    assert_contains(&page.share(Redaction::Nothing).text, "7357302\tsecret");
}

#[test]
fn a_link_has_no_value_of_an_included_script_or_of_a_here_document() {
    let include = ("rows.sql", "INSERT INTO t VALUES (73573, 'secret');");
    assert_no_secret(
        &Page::open(&[SCHEMA, include, ("main.sql", "\\ir schema.sql\n\\ir rows.sql\n")]).share_synthetic(),
    );
    let wrapper = "#!/bin/sh\nbteq <<END\n.REMARK 'it is'\nCT t (id INTEGER, born DATE, name VARCHAR(9));
INS t (73573, '25/12/2020' (DATE, FORMAT 'DD/MM/YYYY'), 'secret');\nINSERT INTO t SELECT 735731, NULL, 'secret';\nEND\n";
    let page = Page::open(&[("run.sh", wrapper)]);
    assert_eq!(page.run().get_rows("t").len(), 2);
    assert_no_secret(&page.share_synthetic());
    assert_no_secret(&replace_records_with_file_names(&page.text, Redaction::FilesAndText).unwrap().text);
    assert_eq!(redact_pinned_scenario(&page.text, &page.text, &page.share_synthetic()), None);
}

#[test]
fn a_dump_that_adds_its_keys_last_gets_pseudonyms_in_place() {
    let dump = "CREATE TABLE p (code text, seen timestamptz, photo bytea); CREATE TABLE c (id serial, code text);
COPY p FROM stdin;\nsecret\t2025-01-31 07:35:00.73573+01\t\\\\x735730\nsecrets\t\\N\t\\N\n\\.
COPY c FROM stdin;\n73573\tsecrets\n735731\tsecrets\n\\.
ALTER TABLE p ADD PRIMARY KEY (code); ALTER TABLE c ADD FOREIGN KEY (code) REFERENCES p;";
    let page = Page::open(&[("dump.sql", dump)]);
    assert_eq!(page.run().get_verdict(), Verdict::Pass);
    assert_no_secret(&page.share_synthetic());
}

#[test]
fn a_script_is_only_named_if_pseudonyms_change_its_outcome() {
    let dump = "CREATE TABLE t (id serial, name text CHECK (name LIKE 's%'));\nINSERT INTO t VALUES (73573, 'secret');";
    let shared = Page::open(&[("dump.sql", dump)]).share(Redaction::FilesAndText);
    assert_eq!(shared.data, SharedData::Named);
    assert_contains(&shared.text, "script_file = \"dump.sql\"");
    assert_no_secret(&shared.text);
}

#[test]
fn a_variable_fix_also_widens_its_column_and_a_fix_counts_altered_records() {
    let script = ".LOGON td/me,secret\nCREATE TABLE t (id INTEGER, name VARCHAR(3), note VARCHAR(1));\n\
        .IMPORT VARTEXT ',' FILE = t.csv\n.REPEAT *\n\
        USING (id VARCHAR(9), name VARCHAR(3), note VARCHAR(9)) INSERT INTO t VALUES (:id, :name, :note);\n";
    for (note, suffix) in [("b", ""), ("bb", "; 1 altered")] {
        let page = Page::open(&[("load.btq", script), ("t.csv", &format!("1,Yes,a\n2,Maybe,{note}\n"))]);
        let issue = FileChecker::default().check_and_replay_fixes(&page.build_engine(), &page.run()).issues.remove(0);
        assert_eq!(issue.fixes[0].label, "Declare name as VARCHAR(5), and widen name to 5");
        assert_eq!(issue.fix_results, [format!("2 stored, 0 bad, 0 good but lost{suffix}")]);
    }
}

#[test]
fn the_fixes_include_a_proposed_table_and_an_edited_script() {
    let list_fixed_files = |page: &Page| {
        let (report, _) = dryload_analysis::export::build_fixes(&page.build_engine(), &page.run()).unwrap();
        Vec::from_iter(report.files.into_iter().map(|(path, _)| path))
    };
    let mut page = Page::open(&[("t.csv", "id,name\n1,a\n2,b\n")]);
    page.apply_change(JobChange::SetTool("psql".into()));
    assert_eq!(list_fixed_files(&page), ["fixed/setup.sql"]);
    let mut page = Page::open(&[SCHEMA, LOAD, DATA]);
    assert_eq!(list_fixed_files(&page), [""; 0]);
    page.edit_scenario(Edit::set(path!["step", 0, "script"], SCHEMA.1.replace('8', "9")));
    assert_eq!(list_fixed_files(&page), ["fixed/schema.sql"]);
}

#[test]
fn a_table_that_lacks_the_rejected_rows_of_its_parent_has_a_greater_cascade_depth() {
    let script = "CREATE TABLE Users (id int PRIMARY KEY); CREATE TABLE items (id int PRIMARY KEY REFERENCES users);\n\
        CREATE TABLE carts (id int REFERENCES items); CREATE TABLE notes (id int REFERENCES users);\n\
        \\copy users from users.csv\n\\copy items from items.csv\n\\copy carts from carts.csv\n\\copy notes from notes.csv\n";
    let files = [("users.csv", "1\nx\n"), ("items.csv", "1\n"), ("carts.csv", "1\n"), ("notes.csv", "x\ny\n1\n")];
    let run = Page::open(&[&[("load.sql", script)], &files[..]].concat()).run();
    let tables = list_table_outcomes(&run);
    let depths = Vec::from_iter(tables.iter().map(|table| (table.name.as_str(), table.cascade_depth)));
    assert_eq!(depths, [("Users", 0), ("carts", 2), ("items", 1), ("notes", 0)]);
    assert!(FileChecker::default().check(&run).issues.iter().all(|issue| issue.missing_parent.is_none()));
}
