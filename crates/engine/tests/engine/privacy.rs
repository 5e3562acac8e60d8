//! Links and tickets disclose no data from a user's files.

use dryload_analysis::export::build_markdown_summary;
use dryload_analysis::{build_proposal_edits, redact_scenario};
use dryload_engine::runner::Engine;
use dryload_engine::scenario::{GRAMMAR, list_disclosed_tokens};
use dryload_engine::source::hash_seed;
use dryload_protocol::analysis::{Redaction, SharedData};
use dryload_scenario::{apply_edits, examples, link, parse_document};

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const TABLES: &str = "CREATE TABLE p (code CHAR(6) NOT NULL PRIMARY KEY);
CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, code CHAR(6) REFERENCES p (code), who VARCHAR(8) NOT NULL,
  day DATE FORMAT 'DD/MM/YYYY', price DECIMAL(7,2) CHECK (price > 0));";

/// Every kind of invalid record. All values contain 7357 or "secret".
fn build_private_scenario() -> ScenarioBuilder {
    let build_record = |number: u32| {
        let mut fields =
            [format!("7357{number}"), "secret".into(), "secret".into(), "31/01/7357".into(), "7357.10".into()];
        match number % 50 {
            3 => fields[0] = "secret".into(),
            7 => fields[1] = "7357".into(),
            11 => fields[2].clear(),
            13 => fields[2] = "secret and more".into(),
            17 => fields[3] = "7357-secret".into(),
            19 => fields[4] = "-7357".into(),
            23 => fields[4] = "7357,5".into(),
            29 => fields[0] = format!("7357{}", number - 27),
            31 => fields[4] = "7357|secret".into(),
            37 => return "7357|secret\n".into(),
            _ => {}
        }
        fields.join("|") + "\n"
    };
    let text = format!("id|code|who|day|price\n{}", (1..=200).map(build_record).collect::<String>());
    let existing =
        ScenarioBuilder::new(TABLES).text(&text).keys("[source.parents]").text("code\nsecret\n").keys("[source.old]");
    existing.text("id,who\n735745,secret\n7357999,secret\n").keys("[existing]; p = 'parents'; t = 'old'")
}

fn share_scenario(toml: &str) -> (SharedData, String) {
    let mut engine = Engine::default();
    let run = engine.run(toml).unwrap();
    let shared = redact_scenario(&engine, &run, Redaction::FilesAndText).unwrap();
    let ticket = build_markdown_summary(&mut engine, &run, "").unwrap();
    assert_contains(&ticket, &link::encode(GRAMMAR, &shared.text));
    for text in [&shared.text, ticket.split("[Open").next().unwrap()] {
        assert!(!text.contains("secret") && !text.contains("7357"), "{text}");
    }
    (shared.data, shared.text)
}

#[test]
fn synthetic_data_has_the_same_outcomes_and_no_original_value() {
    let import = ".IMPORT VARTEXT '|' FILE=s, SKIP=1\n.REPEAT * PACK 4\nUSING (a VARCHAR(9), b VARCHAR(9), c VARCHAR(20), d VARCHAR(12), e VARCHAR(12)) \
        INSERT INTO t VALUES (:a, TRIM(:b), :c, CAST(:d AS DATE FORMAT 'DD/MM/YYYY'), :e);";
    let steps = [
        build_private_scenario().bteq("pack = 3"),
        build_private_scenario().bteq("pack = 20; statement_independence = true; mode = 'ansi'; faults = [{ kind = 'kill', after_record = 150 }]").bteq(""),
        build_private_scenario().bteq("pack = 2; operation = 'upsert'"),
        build_private_scenario().step("tpt", ""),
        build_private_scenario().bteq_script(import),
    ];
    for scenario in steps {
        let (data, text) = share_scenario(&scenario.toml);
        assert_eq!(data, SharedData::Synthetic, "{}", &scenario.toml[scenario.toml.find("[[step]]").unwrap()..]);
        let real = scenario.run();
        let synthetic = ScenarioBuilder::from_toml(text).run();
        assert_eq!(synthetic.get_outcomes(), real.get_outcomes());
        assert_eq!(synthetic.get_error_codes(), real.get_error_codes());
        assert_eq!(synthetic.build_report(false).tables, real.build_report(false).tables);
    }
}

#[test]
fn without_synthetic_data_only_the_file_name_is_shared() {
    // The generator cannot meet this CHECK, so there is nothing to start from.
    let scenario = ScenarioBuilder::new("CREATE TABLE t (a VARCHAR(9) CHECK (SUBSTR(a, 2, 2) = 'ec'));")
        .text("a\nsecret\n")
        .keys("edits = [{ record = 1, text = 'secret2' }]");
    let (data, text) = share_scenario(&scenario.bteq("").toml);
    assert_eq!(data, SharedData::Named);
    assert_contains(&text, "file = \"s.csv\"");
}

#[test]
fn example_records_are_not_private() {
    assert_eq!(share_scenario(&examples::ALL[0].build_scenario()).0, SharedData::None);
}

#[test]
fn disclosed_tokens_are_listed() {
    let listed =
        list_disclosed_tokens([".LOGON prod/ann\nINSERT INTO payroll (name) VALUES ('Ann', 12); -- for audit"]);
    assert_eq!(
        format!("{listed:?}"),
        r#"[("Names", ["payroll", "name"]), ("Literals", ["'Ann'", "12"]), ("Comments", ["for audit"]), ("Commands", [".LOGON prod/ann"])]"#
    );
}

#[test]
fn credentials_in_comments_and_shell_commands_are_redacted() {
    let script = "/* .LOGON td/me,secret */\n-- .LOGON td/me,secret\n.OS\tsshpass -p secret scp a b\n.IF ERRORCODE = 0 THEN .OS echo secret\n/* .OS secret */ CREATE TABLE t (a INT);\nINSERT INTO t VALUES (1);\n.QUIT 7";
    let (_, text) = share_scenario(&format!("format = 1\n[[step]]\ntool = 'bteq'\nscript = '''{script}'''"));
    let run = ScenarioBuilder::from_toml(text).run();
    assert_eq!(run.get_exit_codes(), [7]);
    assert_eq!(run.get_rows("t"), ["1"]);
}

#[test]
fn a_link_with_the_real_data_still_runs_its_script() {
    for name in ["in/orders.csv", "s"] {
        let script = format!(
            "script = '''.IMPORT VARTEXT ',' FILE = {name}\nUSING (a VARCHAR(9)) INSERT INTO t VALUES (:a);'''"
        );
        let text =
            ScenarioBuilder::new("CREATE TABLE t (a INT);").keys("file = 'orders.csv'; [[step]]; tool = 'bteq'").toml
                + &script;
        let mut engine = Engine::default();
        engine.register_file("orders.csv".into(), b"7\n".to_vec());
        let run = engine.run(&text).unwrap();
        assert_eq!(
            ScenarioBuilder::from_toml(redact_scenario(&engine, &run, Redaction::Nothing).unwrap().text)
                .run()
                .get_rows("t"),
            ["7"]
        );
    }
}

/// Asserts that synthetic records replace the real ones with the same fates, and returns the length of the link.
#[track_caller]
fn measure_synthetic_link(scenario: &ScenarioBuilder) -> usize {
    let mut engine = Engine::default();
    let run = engine.run(&scenario.toml).unwrap();
    let shared = redact_scenario(&engine, &run, Redaction::FilesAndText).unwrap();
    assert_eq!(shared.data, SharedData::Synthetic, "{}", scenario.toml.lines().nth(1).unwrap());
    assert!(!shared.text.contains("secret"));
    assert_eq!(ScenarioBuilder::from_toml(shared.text.clone()).run().get_outcomes(), run.get_outcomes());
    link::encode(GRAMMAR, &shared.text).len()
}

fn build_file(header: &str, record_count: u32, build_record: impl Fn(u32) -> String) -> String {
    (0..record_count).fold(format!("{header}\n"), |file, index| file + &build_record(index) + "\n")
}

#[test]
fn an_identity_key_that_the_database_assigns_is_no_duplicate() {
    let file = build_file("name,qty", 2_000, |index| format!("secret{index},{}", if index == 7 { "x" } else { "1" }));
    let cases = [
        ("psql", "id SERIAL PRIMARY KEY"),
        ("psql", "id INTEGER GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"),
        ("psql", "id INTEGER GENERATED ALWAYS AS IDENTITY UNIQUE"),
        ("bteq", "id INTEGER GENERATED BY DEFAULT AS IDENTITY NOT NULL PRIMARY KEY"),
        ("bteq", "id INTEGER GENERATED ALWAYS AS IDENTITY NOT NULL UNIQUE"),
    ];
    for (tool, column) in cases {
        let setup =
            format!("CREATE TABLE t ({column}, name VARCHAR(20), qty INTEGER); INSERT INTO t (qty) VALUES (1);");
        let link_length = measure_synthetic_link(&ScenarioBuilder::new(&setup).text(&file).step(tool, ""));
        assert!(link_length < 600, "{column}: {link_length}");
    }
}

#[test]
fn duplicates_in_a_generated_always_column_that_copy_keeps_are_reproduced() {
    let setup = "CREATE TABLE t (id INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name TEXT);";
    measure_synthetic_link(
        &ScenarioBuilder::new(setup).text("id,name\n1,secret\n2,secret\n1,secret\n").step("psql", "method = 'copy'"),
    );
}

#[test]
fn thousands_of_duplicate_keys_make_a_short_link() {
    const SETUP: &str = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, name VARCHAR(20));";
    type GetKey = fn(u32) -> u32;
    let cases: [(&str, GetKey, usize); 4] = [
        ("the first 3,000 again at the end", |index| index % 17_000, 700),
        ("every sixth repeats the one before", |index| index - u32::from(index % 6 == 5), 700),
        ("all the same", |_| 1, 700),
        (
            "15% repeat a random earlier one",
            |index| match hash_seed(&[index.into()]) {
                random if index > 0 && random % 100 < 15 => (random >> 32) as u32 % index,
                _ => index,
            },
            4_500,
        ),
    ];
    for (description, get_key, max_length) in cases {
        let file = build_file("id,name", 20_000, |index| format!("{},secret{index}", get_key(index)));
        let link_length = measure_synthetic_link(&ScenarioBuilder::new(SETUP).text(&file).bteq(""));
        println!("{description}: {link_length}");
        assert!(link_length < max_length, "{description}: {link_length}");
    }
}

#[test]
fn thousands_of_bad_or_already_loaded_records_make_a_short_link() {
    let existing = build_file("id,qty", 3_000, |index| format!("{index},1"));
    let file = build_file("id,qty", 12_000, |index| match index % 4 {
        1 if index > 3_000 => format!("{index},secret"),
        2 if index > 3_000 => index.to_string(),
        _ => format!("{index},1"),
    });
    let scenario = ScenarioBuilder::new(KEYED_TABLE)
        .text(&file)
        .keys("[source.old]")
        .text(&existing)
        .keys("[existing]; t = 'old'");
    let link_length = measure_synthetic_link(&scenario.bteq(""));
    assert!(link_length < 800, "{link_length}");
}

#[test]
fn a_duplicate_key_may_be_in_a_record_that_is_bad_too() {
    let setup =
        "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, code INTEGER NOT NULL UNIQUE, qty INTEGER CHECK (qty > 0));";
    let file = "id,code,qty\n1,1,1\n2,2,1\n1,3,-1\n1,2,1\n5,3,1\n5,6,1\n7,6,1\n";
    measure_synthetic_link(&ScenarioBuilder::new(setup).text(file).bteq(""));
}

#[test]
fn an_invalid_overwrite_is_rejected_with_its_cause() {
    let cases = [
        ("field = 1, records = [1]", "either `field` and `text`, or `copy`"),
        ("field = 1, text = 'x', records = [1], gaps = [1]", "either `records` or `gaps`"),
        ("field = 1, text = 'x', gaps = [2, 2]", "There is no record 4"),
        ("copy = { fields = [3], distances = [1] }, records = [2]", "There is no field 3"),
        ("copy = { fields = [1], distances = [1, 1] }, records = [2]", "one distance for each record"),
        ("copy = { fields = [1], distances = [2] }, records = [2]", "before the first record"),
    ];
    for (keys, cause) in cases {
        let scenario =
            ScenarioBuilder::new(KEYED_TABLE).generate(3).keys(&format!("overwrites = [{{ {keys} }}]")).bteq("");
        assert_contains(&scenario.expect_error().message, cause);
    }
}

fn propose_table(file: &str) -> ScenarioBuilder {
    let text = ScenarioBuilder::new(KEYED_TABLE).text(file).bteq("").toml;
    ScenarioBuilder::from_toml(
        apply_edits(&text, &build_proposal_edits(&Engine::default(), &text, "s").unwrap()).unwrap(),
    )
}

#[test]
fn a_first_record_does_not_become_column_names() {
    let files = [
        "Zebulon,N/A\nAnn,31\nBo,45\n",
        "Zebulon,absent\nAnn,31\nBo,45\n",
        "Zebulon,+4477\nAnn,31\nBo,45\n",
        "Zebulon,\\N,\\N\nAnn,31,2026-01-01\nBo,45,2026-01-02\n",
        "Zebulon,Oslo,abc\nAnn,Lima,31\nBo,Rome,45\n",
        "Zebulon,email\nAnn,phone\nBo,post\n",
        "Zebulon Smith,Key,Town\nAnn Lee,Lock,Village\nBo Ek,Key,Town\n",
        "zebulon@example.org,note\nann@example.org,call\nbo@example.org,call\n",
    ];
    for file in files {
        let proposed = propose_table(file);
        assert_eq!(proposed.run().get_outcomes(), "SSS", "{file}");
        assert!(!share_scenario(&proposed.toml).1.to_lowercase().contains("zebulon"), "{file}");
    }
}

#[test]
fn a_header_still_names_the_proposed_columns() {
    let categorical = build_file("Species,Island,Mass", 30, |index| format!("Adelie,Dream,{index}"));
    let files = [
        ("Name,Surname,Height\nAnn,Lee,170\nBo,Ek,180\n", "Height INTEGER"),
        ("Kunde;Firma;Wohnort;Betrag\nAnn;Acme;Bonn;1\nBo;Apex;Kiel;2\n", "Wohnort VARCHAR"),
        ("surname,town\nLee,Oslo\nEk,Lima\n", "surname VARCHAR"),
        ("airline,vendorId\nba,1\nlh,2\n", "airline VARCHAR"),
        (&categorical, "Mass INTEGER"),
    ];
    for (file, column) in files {
        assert_contains(parse_document(&propose_table(file).toml).unwrap()["setup"].as_str().unwrap(), column);
    }
}
