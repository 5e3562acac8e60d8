//! Job variables, includes and syntax errors.

use dryload_engine::runner::Engine;
use dryload_engine::view::RunView;
use dryload_scenario::{Edit, apply_edits, examples, parse_document, path};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::builder::make_proptest_config;

#[test]
fn the_step_overrides_the_scenario_which_overrides_the_file_which_overrides_the_script() {
    let job = "SET a = 1; SET b = 1; SET c = 1; SET d = 1;
        DEFINE JOB j (APPLY ('INSERT INTO t VALUES (' || @A || @b || @c || @d || ', ' || @e || ');') TO OPERATOR ($DDL););";
    let scenario = ScenarioBuilder::new(KEYED_TABLE)
        .text("/* jobvars */ b = 2\n,c = '2', d = 2\n,e =\n '1' || @b\n")
        .keys("[variables]; c = '3'; d = '3'")
        .script("tpt", job)
        .keys("variable_file = 's'; variables = { d = '4' }");
    assert_eq!(scenario.run().get_rows("t"), ["1234,12"]);
}

#[test]
fn a_variable_can_be_a_name_a_number_an_array_or_a_clause() {
    let body = "DEFINE SCHEMA @Name (id VARCHAR(@Width), @Column);
        STEP a (APPLY 'CREATE TABLE t (a INT);' TO OPERATOR ($DDL););
        STEP b (APPLY @Dml TO OPERATOR (@Consumer [@Unassigned] ATTR (Pack = @Unassigned))
          SELECT * FROM OPERATOR ($FILE_READER (@Name)) WHERE @Filter;);";
    let variables = r#"variables = { Name = "v", Width = "2", Column = "n VARCHAR(1)", Consumer = "$STREAM", Filter = "n <> '2'", Dml = "INSERT INTO t VALUES (:id, :n)", DDLErrorList = "['3807', '3803']" }"#;
    let run = build_job("1|1\n2|2\n", body).keys(variables).run();
    assert_eq!((run.get_rows("t"), get_verdict(&run)), (vec!["1,1".into()], "pass".into()));
}

#[test]
fn the_error_lists_each_variable_that_the_job_needs() {
    let job = "DEFINE JOB j (
        STEP a (APPLY ('DROP TABLE ' || @Old || ';') TO OPERATOR ($DDL ATTR (TdpId = @Host, PrivateLogName = @Log || 'x')););
        STEP b (APPLY $INSERT TO OPERATOR ($LOAD) SELECT * FROM OPERATOR ($FILE_READER);););";
    let error = ScenarioBuilder::new(KEYED_TABLE).text("").script("tpt", job).expect_error();
    assert_eq!(error.missing_variables, ["Old", "LoadTargetTable", "FileReaderFileName", "FileReaderFormat"]);
}

#[test]
fn an_included_file_is_part_of_the_script() {
    let build = |included: &str| {
        let scenario = ScenarioBuilder::new(KEYED_TABLE).text("1|1\n");
        let scenario = scenario.keys(&format!("[source.'step.inc']; text = {}", serde_json::Value::from(included)));
        scenario.script("tpt", &format_job("SET Path = '/etc/step.inc'; INCLUDE @Path;"))
    };
    assert_eq!(build(&format_apply(INSERT, LOAD)).run().get_rows("t"), ["1,1"]);
    assert_contains(&build("\nAPPLY TO TABLE").expect_error().message, "step.inc, line 2: Expected `OPERATOR (`");
    assert_contains(&build("INCLUDE 'step.inc';").expect_error().message, "nested more than 16 deep");
}

#[test]
fn a_syntax_error_names_its_line_and_cause() {
    let cases = [
        (format!("APPLY {INSERT} TO OPERATOR ($LOAD) SELECT * FROM ($FILE_READER);"), "Expected `OPERATOR (`"),
        ("DEFINE SCHEMA x (a VARCHAR(1) b VARCHAR(1));".into(), "Expected `,` after the column `a`"),
        ("DEFINE OPERATOR o TYPE DDL ATTRIBUTES (VARCHAR a = 'b' VARCHAR c);".into(), "Expected `,` or `)`"),
        ("SET a = 'b;".into(), "no closing quote"),
        ("DEFINE TABLE x;".into(), "Expected DEFINE SCHEMA"),
        (format!("SET a = 'b'; {}", "SET a = @a || @a;".repeat(40)), "expands to more than 8 MB"),
    ];
    for (body, expected_message) in cases {
        let error = build_job("", &body).expect_error();
        assert_contains(&error.message, expected_message);
        assert_eq!(error.embedded_position.map(|position| position.line), Some(4), "{body}");
    }
}

proptest! {
    #![proptest_config(make_proptest_config(300))]

    #[test]
    fn an_edited_script_gives_a_result_or_an_error(
        edits in prop::collection::vec(
            (any::<Index>(), 0..4_usize, select(&["", "", ";", "'", "(", ")", ",", "/*", "@x ", "0", "é", "||", "$INSERT ", "END "][..])),
            1..4,
        ),
    ) {
        let text = examples::find_by_name("tpt-job").unwrap().build_scenario();
        let script = parse_document(&text).unwrap()["step"][0]["script"].take();
        let mut words = Vec::from_iter(script.as_str().unwrap().split_inclusive([' ', '\n']));
        for (index, removed_count, inserted) in edits {
            let start = index.index(words.len());
            words.splice(start..words.len().min(start + removed_count), [inserted]);
        }
        let text = apply_edits(&text, &[Edit::set(path!["step", 0, "script"], words.concat())]).unwrap();
        match Engine::default().run(&text) {
            Ok(run) => prop_assert!(!RunView::at_end(&run).build_summary().steps.is_empty() && !run.get_log().is_empty()),
            Err(error) => prop_assert!(error.path.starts_with(&path!["step"]) || error.missing_file.is_some(), "{error}"),
        }
    }
}
