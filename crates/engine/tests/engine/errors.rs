//! An invalid scenario gives an error with its line, its key and a suggested fix.

use dryload_engine::runner::Engine;

use crate::builder::{KEYED_TABLE, ScenarioBuilder, assert_contains};

fn format_error(scenario: ScenarioBuilder) -> String {
    scenario.expect_error().to_string()
}

#[test]
fn keys_and_values_are_checked() {
    let format_error_with = |keys: &str| format_error(ScenarioBuilder::new(KEYED_TABLE).generate(5).bteq(keys));
    assert_eq!(
        format_error_with("pakc = 5"),
        "line 9, column 1: step[1].pakc: There is no key `pakc` for the tool `bteq`. Did you mean `pack`?"
    );
    assert_eq!(
        format_error_with("pack = 0"),
        "line 9, column 1: step[1].pack: This must be a whole number from 1 to 999,900, not 0."
    );
    assert_contains(&format_error_with("commit_rate = 'never'"), "must be a whole number or \"end\", not \"never\"");
    assert_contains(&format_error_with("mode = 'ANSI'"), "must be \"teradata\" or \"ansi\"");
    assert_contains(&format_error_with("pack = "), "line 9, column 8: This is not valid TOML");
}

#[test]
fn names_are_checked() {
    let source = ScenarioBuilder::new(KEYED_TABLE).generate(5);
    assert_contains(
        &format_error(source.clone().step("btek", "")),
        "step[1].tool: There is no tool `btek`. Did you mean `bteq`?",
    );
    assert_contains(
        &format_error(source.clone().keys("[[step]]; tool = 'bteq'; source = 's'")),
        "line 5, column 1: step[1]: The key `table` is missing.",
    );
    assert_contains(
        &format_error(source.clone().keys("[[step]]; tool = 'bteq'; source = 'z'; table = 't'")),
        "step[1].source: There is no source `z`.",
    );
    assert_contains(
        &format_error(source.keys("[[step]]; tool = 'bteq'; source = 's'; table = 'u'")),
        "line 8, column 1: step[1].table: There is no table `u`.",
    );
}

#[test]
fn defects_are_checked() {
    let source = ScenarioBuilder::new(KEYED_TABLE).generate(5);
    assert_contains(
        &format_error(source.clone().defect("null", &[6]).bteq("")),
        "source.s.defects[1].records: There is no record 6: the source has 5 records.",
    );
    assert_contains(
        &format_error(source.clone().keys(r#"edits = [{ record = 1, text = "1,1\n2,2" }]"#).bteq("")),
        "more than one record",
    );
    assert_contains(&format_error(source.clone().defect("bad_date", &[1]).bteq("")), "no date or time column");
    assert_contains(&format_error(source.clone().defect("repeat", &[1]).bteq("")), "no record before it");
    assert_contains(&format_error(source.defect("null", &[1]).keys("every = 2").bteq("")), "exactly one of");
}

#[test]
fn sql_errors_point_into_the_sql() {
    let format_error_with = |sql: &str| format_error(ScenarioBuilder::new(sql).text(""));
    assert_contains(
        &format_error_with("\nCREATE TABLE t (\n  id INTEGR\n);"),
        "line 4, column 6: setup: Expected a data type",
    );
    assert_contains(
        &format_error_with("CREATE TABLE t (id INT) PRIMARY INDEX (idd);"),
        "line 2, column 36: setup: `t` has no column `idd`. Did you mean `id`?",
    );
    assert_contains(
        &format_error_with("CREATE TABLE t (id INT);\nINSERT INTO t VALUES (1, 2);"),
        "line 3, column 1: setup: This statement fails: 3813",
    );
    assert_contains(&format_error_with("COMMENT ON t AS 'x'\nCREATE TABLE t (id INT);"), "Expected `;`");
}

#[test]
fn input_over_a_limit_is_rejected() {
    assert_contains(&format_error(ScenarioBuilder::new(KEYED_TABLE).generate(10_000_001)), "at most 10,000,000");
    for nested_expression in
        ["(".repeat(50_000), "1+".repeat(50_000), "ABS(".repeat(50_000), format!("1{}", "::INT".repeat(50_000))]
    {
        assert_contains(
            &format_error(
                ScenarioBuilder::new(&format!("CREATE TABLE t (a INT CHECK (a > {nested_expression}));")).text(""),
            ),
            "levels deep",
        );
    }
}

#[test]
fn work_over_a_limit_is_rejected_before_it_starts() {
    let join_items = |count: u32, item: fn(u32) -> String| Vec::from_iter((0..count).map(item)).join(", ");
    let checks = format!("CREATE TABLE t (a INT, {});", join_items(900, |index| format!("CHECK (a > -{index})")));
    let keys = format!("CREATE TABLE t (a INT NOT NULL, {});", join_items(900, |_| "UNIQUE (a)".into()));
    assert_contains(
        &format_error(ScenarioBuilder::new(&checks).generate(10_000_000).bteq("")),
        "exceeds a limit of one run",
    );
    assert_contains(
        &format_error(ScenarioBuilder::new(&keys).text(&format!("a{}", "\n1".repeat(700_000))).bteq("")),
        "exceeds a limit",
    );
    let nested = (0..9).fold("'a'".to_owned(), |inner, _| format!("OREPLACE({inner}, 'a', '{}')", "a".repeat(4_000)));
    assert_contains(
        &format_error(ScenarioBuilder::new(&format!("{KEYED_TABLE} INSERT INTO t VALUES (1, {nested});")).text("")),
        "This statement fails",
    );
    let search = format!("DELETE FROM t WHERE qty IN ({});", join_items(25_000, |index| format!("id + {index}")));
    assert_contains(
        &format_error(ScenarioBuilder::new(KEYED_TABLE).generate(40_000).bteq("pack = 999").sql(&search)),
        "more work",
    );
}

#[test]
fn the_format_is_checked() {
    assert_contains(&Engine::default().run("title = 'x'").unwrap_err().message, "format = 1");
    assert_contains(&Engine::default().run("format = 2\nnew_key = 1").unwrap_err().message, "needs a newer dryload");
}
