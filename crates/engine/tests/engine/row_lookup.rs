//! Upserts, updates and deletes that find their rows by columns which are not unique.

use dryload_engine::session::RunOptions;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains, assert_same_run};

fn build_scenario(table_kind: &str, records: &str) -> ScenarioBuilder {
    let setup = format!(
        "CREATE {table_kind} TABLE t (id INTEGER, n INTEGER CHECK (n < 100)) PRIMARY INDEX (id); \
         INSERT INTO t VALUES (1, 1), (1, 2), (NULL, 3)"
    );
    ScenarioBuilder::new(&setup).text(records)
}

#[test]
fn an_upsert_updates_every_row_with_its_primary_index_value_in_record_order() {
    let records = "id|n\n1|10\n2|20\n2|21\n2|22\n|30\n";
    for tool in ["tpt", "bteq"] {
        let run = build_scenario("MULTISET", records).step(tool, "operation = 'upsert'").run();
        assert_eq!(run.get_rows("t"), [",3", ",30", "1,10", "1,10", "2,22"], "{tool}");
        assert_eq!(run.get_outcome_counts(0).extra_copies, 0, "{tool}");
    }
}

#[test]
fn an_update_that_makes_two_rows_of_a_set_table_identical_changes_neither() {
    let run = build_scenario("SET", "id|n\n1|10\n").bteq("operation = 'update'").run();
    assert_eq!(run.get_error_codes(), ["2802"]);
    assert_eq!(run.get_rows("t"), [",3", "1,1", "1,2"]);
}

#[test]
fn a_rollback_restores_the_rows_that_later_records_find() {
    let scenario = build_scenario("MULTISET", "id|n\n1|10\n2|20\n2|100\n3|30\n1|11\n2|21\n")
        .bteq("operation = 'upsert'; pack = 3");
    let run = scenario.run();
    assert_eq!(run.get_outcomes(), "CCBSSS");
    assert_eq!(run.get_rows("t"), [",3", "1,11", "1,11", "2,21", "3,30"]);
    assert_same_run(&run, &scenario.run_with(RunOptions { disable_fast_paths: true, ..RunOptions::default() }));
}

#[test]
fn a_script_finds_rows_by_the_columns_of_its_where_clause() {
    for (request, expected_rows) in [
        ("UPDATE t SET n = n + 1 WHERE id = :id", &[",3", "1,2", "1,3"][..]),
        ("DELETE FROM t WHERE id = :id AND n = :n", &[",3", "1,1"]),
        ("DELETE FROM t WHERE id = :id", &[",3"]),
    ] {
        let script = format!(".IMPORT VARTEXT FILE = s\n.REPEAT *\nUSING (id VARCHAR(5), n VARCHAR(5)) {request};\n");
        assert_eq!(build_scenario("SET", "1|2\n").bteq_script(&script).run().get_rows("t"), expected_rows, "{request}");
    }
}

#[test]
fn a_scripted_upsert_must_name_the_primary_index() {
    let request = "UPDATE t SET id = :id WHERE n = :n ELSE INSERT INTO t VALUES (:id, :n)";
    let script = format!(".IMPORT VARTEXT FILE = s\n.REPEAT *\nUSING (id VARCHAR(5), n VARCHAR(5)) {request};\n");
    let run = build_scenario("SET", "7|7\n").bteq_script(&script).run();
    assert_eq!(run.get_outcomes(), "U");
    assert_contains(&run.get_log(), "Failure 5565");
}
