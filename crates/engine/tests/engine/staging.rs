//! The outcome and explanation of a record that SQL takes from a staging table.

use dryload_engine::diagnostics::list_table_outcomes;
use dryload_engine::runner::Run;
use dryload_engine::storage::RecordId;
use dryload_engine::view::{RunView, build_finding};
use dryload_protocol::view::Verdict;

use crate::builder::{RunExt, assert_contains};
use crate::queries::run_psql;

/// `statements` start on line 4.
fn run_with_staging(table_kind: &str, statements: &str) -> Run {
    let script = format!(
        "CREATE TABLE t (id int PRIMARY KEY, qty int CHECK (qty < 99)); CREATE TABLE d (id int); INSERT INTO d SELECT generate_series(1, 2);
         CREATE {table_kind} TABLE s (id int, qty text);\n\\copy s FROM 's' CSV\n{statements}"
    );
    run_psql("1,5\n2,6\n2,7\n3,x\n", &script)
}

fn explain_record(run: &Run, index: u32) -> String {
    RunView::at_end(run).explain_outcome(RecordId::new(index))
}

#[test]
fn a_filtered_record_names_its_clause_and_passes() {
    let run =
        run_with_staging("TEMP", "INSERT INTO t SELECT id, qty::int FROM s\nJOIN d USING (id)\nWHERE qty <> '7';");
    assert_eq!(run.get_outcomes(), "SSDD");
    assert_eq!(run.get_outcome_counts(0).filtered, 2);
    assert_eq!(run.get_verdict(), Verdict::Pass);
    assert_eq!(explain_record(&run, 2), "Record 3 was staged, and then left out by the WHERE clause on line 6.");
    assert_eq!(explain_record(&run, 3), "Record 4 was staged, and then left out by the join on line 5.");
}

#[test]
fn an_empty_string_is_not_null_to_an_expression_over_a_staged_column() {
    let script = "CREATE TABLE t (id int, qty int); CREATE TEMP TABLE s (id int, qty text);\n\\copy s FROM 's' CSV
        INSERT INTO t SELECT id, qty::int FROM s;";
    assert_eq!(run_psql("1,5\n2,\n3,\"\"\n", script).get_outcomes(), "CCB");
}

#[test]
fn a_record_stays_stored_while_its_permanent_staging_row_remains() {
    let statement = "INSERT INTO t SELECT id, 0 FROM s WHERE id <> 2;";
    let run = run_with_staging("", statement);
    assert_eq!(run.get_outcomes(), "SSSS");
    assert_contains(&explain_record(&run, 1), "left out by the WHERE clause on line 4");
    for cleanup in ["TRUNCATE s;", "DELETE FROM s;", "DROP TABLE s;"] {
        assert_eq!(run_with_staging("", &format!("{statement} {cleanup}")).get_outcomes(), "SDDS");
    }
}

#[test]
fn the_record_that_fails_a_statement_is_rejected() {
    let run = run_with_staging("TEMP", "INSERT INTO t SELECT id, qty::int FROM s WHERE qty <> '7';");
    assert_eq!(run.get_outcomes(), "CCCB");
    assert_eq!(run.get_error_codes()[3], "22P02");
    assert_contains(
        &explain_record(&run, 3),
        "rejected by the statement on line 4: invalid input syntax for type integer",
    );
    let (problem, _) = &run.list_problems()[0];
    assert_eq!(problem.table, "t");
    assert_eq!(problem.first_line, 4);
}

#[test]
fn a_failed_statement_loses_its_records_in_the_target_although_their_staging_rows_remain() {
    let statement = "INSERT INTO t SELECT id, 0 FROM s;";
    let run = run_with_staging("", statement);
    assert_eq!(run.get_outcomes(), "CCBC");
    assert_contains(
        &build_finding(&run).text,
        "3 good records were staged, but not written to t, because the statement on line 4 failed.",
    );
    let tables = list_table_outcomes(&run);
    let counts =
        Vec::from_iter(tables.iter().map(|table| (table.name.as_str(), table.stored_count, table.count_missing())));
    assert_eq!(counts, [("d", 0, 0), ("s", 4, 0), ("t", 0, 4)]);
    assert_eq!(run_with_staging("", "UPDATE s SET id = qty::int;").get_outcomes(), "SSSS");
    assert_eq!(
        run_with_staging("", &format!("{statement} INSERT INTO t SELECT DISTINCT id, 0 FROM s;")).get_outcomes(),
        "SSSS"
    );
}

#[test]
fn a_record_that_reaches_only_a_temporary_table_is_not_stored() {
    let unread = run_with_staging("TEMP", "");
    assert_eq!(unread.get_outcomes(), "DDDD");
    assert_eq!(unread.get_verdict(), Verdict::Fail);
    assert_contains(&explain_record(&unread, 0), "reached only a temporary table");
    let used_as_keys = run_with_staging("TEMP", "DELETE FROM d WHERE id IN (SELECT id FROM s);");
    assert_eq!(used_as_keys.get_outcomes(), "DDDD");
    assert_eq!(used_as_keys.get_verdict(), Verdict::Pass);
    assert_eq!(run_with_staging("TEMP", "BEGIN; INSERT INTO d SELECT id FROM s; ROLLBACK;").get_outcomes(), "RRRR");
}

#[test]
fn merged_and_multiplied_records_are_stored_once() {
    for statement in [
        "INSERT INTO t SELECT id, count(*) FROM s GROUP BY id;",
        "INSERT INTO t SELECT DISTINCT id, 0 FROM s;",
        "INSERT INTO d SELECT id FROM s, generate_series(1, 3);",
        "INSERT INTO d SELECT id FROM s; INSERT INTO d SELECT -id FROM s;",
        "WITH moved AS (DELETE FROM s RETURNING id) INSERT INTO d SELECT * FROM moved;",
    ] {
        let run = run_with_staging("TEMP", statement);
        assert_eq!(run.get_outcomes(), "SSSS", "{statement}");
        assert_eq!(run.get_outcome_counts(0).removed, 0, "{statement}");
        assert_eq!(run.get_verdict(), Verdict::Pass, "{statement}");
    }
    assert_eq!(
        run_with_staging("TEMP", &"INSERT INTO d SELECT id FROM s;".repeat(2)).get_outcome_counts(0).extra_copies,
        4
    );
}

#[test]
fn a_record_is_followed_through_several_staging_tables() {
    let run = run_with_staging(
        "TEMP",
        "DELETE FROM s WHERE qty = 'x';
         CREATE TEMP TABLE typed AS SELECT id, qty::int FROM s;
         INSERT INTO t SELECT * FROM typed ON CONFLICT DO NOTHING;",
    );
    assert_eq!(run.get_outcomes(), "SSDD");
    assert_contains(&explain_record(&run, 2), "left out by the ON CONFLICT clause on line 6");
    assert_contains(&explain_record(&run, 3), "deleted by the statement on line 4");
    assert_eq!(run.get_verdict(), Verdict::Pass);
}
