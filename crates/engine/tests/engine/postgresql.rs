//! PostgreSQL's loaders. The values and messages here are those that a real PostgreSQL 18 gave.

use dryload_analysis::{LOADER_APPROXIMATIONS, build_failure_matrix};

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

#[test]
fn edge_case_values_convert_as_in_postgresql() {
    let cases = [
        ("DATE", "2026-366", "2027-01-01"),
        ("DATE", "99 december 00", "22007"),
        ("TIME", "13:00:59+16", "22009"),
        ("TIME", "25:30+16", "22009"),
        ("TIMESTAMP", "2024-02-29T25:30+16", "22008"),
        ("TIMESTAMP(0)", "1999-12-31 21:05:07.5", "1999-12-31 21:05:07"),
        ("TIMESTAMP(0)", "2026-12-31 21:05:07.5", "2026-12-31 21:05:08"),
        ("SMALLINT", "99999999999x", "22003"),
        ("SMALLINT", "32768x", "22P02"),
        ("REAL", "0x1F", "31"),
    ];
    for (data_type, text, outcome) in cases {
        let run = ScenarioBuilder::new(&format!("CREATE TABLE t (v {data_type});"))
            .text(&format!("v\n{text}\n"))
            .keys("delimiter = ','")
            .step("psql", "")
            .run();
        assert_eq!([run.get_rows("t"), run.get_error_codes()].concat().concat(), outcome, "{text}");
    }
}

#[test]
fn errors_are_detected_in_postgresql_order() {
    let table = "CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(2), up INTEGER REFERENCES t);";
    let get_log = |text: &str, keys: &str| {
        ScenarioBuilder::new(table).text(&format!("id,name,up\n{text}")).step("psql", keys).run().get_log()
    };
    assert_contains(&get_log("1,long,x\n", ""), "invalid input syntax");
    assert_contains(&get_log("1,long,x\n", "method = 'copy'"), "value too long");
    assert_contains(&get_log("1,a,9\n2,b,\n2,c,\n", "pack = 9"), "duplicate key");
    assert_contains(&get_log("1,a,\n1,b,\nx,c,\n", "method = 'copy'"), "invalid input syntax");
    assert_eq!(get_log("1,a,2\n2,b,\n", "pack = 2"), "INSERT 0 2\n");
    assert_contains(
        &get_log("x,a,\n1,a,9\n", "method = 'copy'; on_error = 'ignore'"),
        "1 row was skipped due to data type incompatibility\nERROR:  insert or update",
    );
}

#[test]
fn reject_limit_tolerates_exactly_that_many_records() {
    let run_with_limit = |limit: u32| {
        ScenarioBuilder::new(KEYED_TABLE)
            .generate(5)
            .defect("bad_number", &[2, 4])
            .step("psql", &format!("method = 'copy'; on_error = 'ignore'; reject_limit = {limit}"))
            .run()
    };
    assert_eq!(run_with_limit(2).get_outcomes(), "SBSBS");
    assert_eq!(run_with_limit(1).get_outcomes(), "CBCBC");
    assert_contains(&run_with_limit(1).get_log(), "skipped more than REJECT_LIMIT (1) rows");
}

#[test]
fn every_matrix_cell_and_loader_approximation_runs() {
    let matrix = build_failure_matrix();
    assert!(matrix.rows[..10].iter().all(|(_, cells)| cells.iter().all(Option::is_some)));
    assert_eq!(
        ScenarioBuilder::from_toml(matrix.rows[0].1[0].clone().unwrap().scenario)
            .run()
            .get_outcome_counts(0)
            .collateral,
        9
    );
    LOADER_APPROXIMATIONS.iter().for_each(|relative| {
        assert_eq!(
            ScenarioBuilder::from_toml(relative.build_scenario().unwrap()).run().get_outcome_counts(0).rejected,
            1,
            "{}",
            relative.name
        )
    });
}

#[test]
fn exceeding_reject_limit_loses_good_records_to_22p02() {
    let source = ScenarioBuilder::new("CREATE TABLE t (v SMALLINT);").text("v\n1\n99999\n99999\n");
    let run = source.step("psql", "method = 'copy'; on_error = 'ignore'; reject_limit = 1").run();
    assert_eq!(run.get_error_codes()[0], "22P02");
}
