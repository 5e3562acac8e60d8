//! Each statement of the article on the BODS bulk loader, and each outcome of a rerun.

use dryload_analysis::list_recovery_offers;
use dryload_engine::runner::Run;
use dryload_scenario::apply_edits;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const KEYLESS_TABLE: &str = "CREATE MULTISET TABLE t (id INTEGER NOT NULL, qty INTEGER);";
const DROP_ALL: &str = "DROP TABLE t_WT; DROP TABLE t_ET; DROP TABLE t_UV; DROP TABLE t_LT;";
const RESTART: &str = "restart = true";

fn format_row_counts(run: &Run) -> String {
    run.build_report(false)
        .tables
        .iter()
        .map(|(name, row_count)| format!("{name}={row_count}"))
        .collect::<Vec<_>>()
        .join(" ")
}

fn build_killed_job(phase: &str, setup: &str) -> ScenarioBuilder {
    ScenarioBuilder::new(setup)
        .generate(100)
        .step("tpt", &format!("checkpoint = 25; faults = [{{ kind = 'kill', phase = '{phase}', after_record = 60 }}]"))
}

#[test]
fn a_clean_job_leaves_no_auxiliary_table() {
    assert_eq!(format_row_counts(&ScenarioBuilder::new(KEYED_TABLE).generate(9).step("tpt", "").run()), "t=9");
}

#[test]
fn rejects_go_to_error_tables_with_vendor_columns_and_the_job_exits_0() {
    let scenario = ScenarioBuilder::new("CREATE TABLE t (id INT NOT NULL PRIMARY KEY, qty INT CHECK (qty > 0));")
        .text("id,qty\n1,1\n2,x\n1,3\n4,0\n5\n");
    let update = scenario.clone().step("tpt", "").run();
    let get_csv_lines = |run: &Run, name: &str| run.format_table_csv(name).unwrap().collect::<Vec<_>>();
    assert_eq!(update.get_exit_codes(), [0]);
    assert_eq!(update.trace.steps[0].accepted_count, 1);
    assert_eq!(update.trace.steps[0].rejected_count(), 4);
    assert_eq!(
        get_csv_lines(&update, "t_ET"),
        ["ImportSeq,DMLSeq,SMTSeq,ApplySeq,SourceSeq,ErrorCode,ErrorField,HostData", "1,1,1,1,2,2679,qty,\"2,x\""]
    );
    assert_eq!(
        get_csv_lines(&update, "t_UV")[0],
        "id,qty,ImportSeq,DMLSeq,SMTSeq,ApplySeq,SourceSeq,Uniqueness,DBCErrorCode,DBCErrorField"
    );
    assert_eq!(update.get_rows("t_UV"), ["1,3,1,1,1,1,3,0,2794,", "4,0,1,1,1,1,4,0,5317,qty"]);
    assert_contains(&update.get_log(), "Log directory not found");
    let load = scenario.step("tpt", "operator = 'load'").run();
    assert_eq!(get_csv_lines(&load, "t_ET")[2], "5317,qty,\"4,0\"");
    assert_eq!(get_csv_lines(&load, "t_UV"), ["id,qty", "1,3"]);
}

#[test]
fn auxiliary_tables_use_the_configured_names() {
    let names = "error_table = 'tera1.ET_t'; uv_table = 'tera1.UV_t'; work_table = 'w'; log_table = 'l'";
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .generate(9)
        .step("tpt", &format!("{names}; faults = [{{ kind = 'kill', after_record = 4 }}]"))
        .run();
    assert_eq!(format_row_counts(&run), "l=0 t=0 tera1.ET_t=0 tera1.UV_t=0 w=4");
}

#[test]
fn duplicate_and_missing_rows_are_marked_or_ignored() {
    let describe_load = |table: &str, keys: &str| {
        let run = ScenarioBuilder::new(&format!("CREATE {table};")).text("id,qty\n1,1\n1,1\n").step("tpt", keys).run();
        format!("{} {}", run.get_outcomes(), format_row_counts(&run))
    };
    let set = "SET TABLE t (id INT, qty INT)";
    let upi = "TABLE t (id INT NOT NULL PRIMARY KEY, qty INT)";
    assert_eq!(describe_load(set, ""), "SB t=1 t_UV=1");
    assert_eq!(describe_load(set, "duplicates = 'ignore'"), "SD t=1");
    assert_eq!(describe_load(upi, "duplicates = 'ignore'"), "SB t=1 t_UV=1");
    assert_eq!(describe_load("MULTISET TABLE t (id INT, qty INT)", ""), "SS t=2");
    assert_eq!(describe_load(upi, "operator = 'load'"), "SD t=1");
    assert_eq!(describe_load("TABLE t (id INT, qty INT) NO PRIMARY INDEX", "operator = 'load'"), "SS t=2");
    assert_eq!(describe_load(upi, "operation = 'update'"), "BB t=0 t_UV=2");
    assert_eq!(describe_load(upi, "operation = 'delete'; duplicates = 'ignore'"), "DD t=0");
    assert_eq!(describe_load(upi, "operation = 'upsert'"), "SS t=1");
}

#[test]
fn the_error_limit_stops_at_exactly_that_row() {
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .generate(9)
        .defect("bad_number", &[2, 4, 5])
        .step("tpt", "error_limit = 2")
        .run();
    assert_eq!(run.get_outcomes(), "CBCBUUUUU");
    assert_eq!(format_row_counts(&run), "t=0 t_ET=2 t_LT=0 t_UV=0 t_WT=2");
    assert_eq!(run.get_exit_codes(), [12]);
}

#[test]
fn each_operator_rejects_unsupported_targets() {
    let get_rejection_reason = |table: &str, keys: &str| {
        let run = ScenarioBuilder::new(&format!("CREATE TABLE t {table};")).text("id\n5\n").step("tpt", keys).run();
        run.get_log().lines().find_map(|line| Some(line.split_once(", which ")?.1.to_owned())).unwrap_or_default()
    };
    assert_eq!(get_rejection_reason("(id INT); INSERT INTO t VALUES (1)", "operator = 'load'"), "is not empty.");
    assert_eq!(get_rejection_reason("(id INT, n INT) INDEX (n)", "operator = 'load'"), "has a secondary index.");
    assert_eq!(get_rejection_reason("(id INT, n INT) UNIQUE INDEX (n)", ""), "");
    assert_eq!(
        get_rejection_reason("(id INT, n INT) UNIQUE INDEX (n)", "extended_protocol = false"),
        "has a unique secondary index."
    );
    assert_eq!(
        get_rejection_reason("(id INT GENERATED BY DEFAULT AS IDENTITY)", ""),
        "has an identity as its primary index."
    );
    assert_eq!(get_rejection_reason("(id INT) NO PRIMARY INDEX PARTITION BY COLUMN", ""), "is column-partitioned.");
    assert_contains(&get_rejection_reason("(id INT, SourceSeq INT)", ""), "3861");
}

#[test]
fn a_restart_resumes_at_the_last_checkpoint_or_finishes_the_application() {
    let acquisition = build_killed_job("acquisition", KEYLESS_TABLE);
    assert_eq!(format_row_counts(&acquisition.run()), "t=0 t_ET=0 t_LT=2 t_UV=0 t_WT=60");
    let run = acquisition.step("tpt", RESTART).run();
    assert_contains(&run.get_log(), "resuming at record 51");
    assert_eq!(format_row_counts(&run), "t=100");
    assert_eq!(run.get_outcome_counts(0).stored, 100);
    let application = build_killed_job("application", KEYLESS_TABLE);
    assert_eq!(application.run().get_outcome_counts(0).stored, 60);
    assert!(application.run().get_outcomes().contains("SRS"), "the rows applied are scattered");
    let run = application.step("tpt", RESTART).run();
    assert_eq!(format_row_counts(&run), "t=100");
    assert_eq!(run.get_outcome_counts(0).stored, 100);
    assert_eq!(run.trace.steps[1].accepted_count, 40);
}

#[test]
fn a_restart_ends_as_an_uninterrupted_job_would() {
    let source = ScenarioBuilder::new(KEYED_TABLE).generate(40).keys("defects = [{ kind = 'bad_number', every = 7 }, { kind = 'repeat', every = 9 }, { kind = 'key_clash', every = 11 }]");
    for operator in ["update", "load"] {
        let keys = format!("operator = '{operator}'; checkpoint = 6");
        let uninterrupted = source.clone().step("tpt", &keys).run();
        for (phase, record) in ["acquisition", "application"]
            .into_iter()
            .flat_map(|phase| (1..35).step_by(3).map(move |record| (phase, record)))
        {
            let kill = format!("{keys}; faults = [{{ kind = 'kill', phase = '{phase}', after_record = {record} }}]");
            let run = source.clone().step("tpt", &kill).step("tpt", &format!("{keys}; {RESTART}")).run();
            assert_eq!(format_row_counts(&run), format_row_counts(&uninterrupted), "{kill}");
            assert_eq!(run.get_outcomes(), uninterrupted.get_outcomes(), "{kill}");
            assert_eq!(run.get_rows("t"), uninterrupted.get_rows("t"), "{kill}");
        }
    }
}

#[test]
fn a_rerun_depends_on_the_phase_and_the_cleanup() {
    let release = format!("RELEASE MLOAD t; {DROP_ALL}");
    let in_apply = format!("RELEASE MLOAD t IN APPLY; {DROP_ALL}");
    let work_tables = "DROP TABLE t_WT; DROP TABLE t_ET; DROP TABLE t_UV;";
    let outcomes = [
        ("acquisition", release.as_str(), "", "completed successfully", 100),
        ("acquisition", "DROP TABLE t_LT;", RESTART, "3803", 0),
        ("application", "DROP TABLE t_LT;", RESTART, "3803", 60),
        ("application", "DROP TABLE t_LT;", "restart = true; override_log = true", "completed successfully", 100),
        ("application", "DROP TABLE t_ET;", RESTART, "2583", 60),
        ("acquisition", work_tables, RESTART, "2583", 0),
        ("application", work_tables, RESTART, "2583", 60),
        ("acquisition", DROP_ALL, "", "2574", 0),
        ("application", DROP_ALL, "", "2574", 60),
        ("acquisition", "RELEASE MLOAD t;", "", "3803", 0),
        ("acquisition", "RELEASE MLOAD t;", RESTART, "2580", 0),
        ("application", in_apply.as_str(), "", "completed successfully", 160),
    ];
    for (phase, sql, keys, expected_log, row_count) in outcomes {
        let run = build_killed_job(phase, KEYLESS_TABLE).sql(sql).step("tpt", keys).run();
        assert_contains(&run.format_step_log(2).join("\n"), expected_log);
        assert_eq!(run.get_exit_codes()[1], 0, "{phase}: {sql} {keys}");
        assert_eq!(run.get_rows("t").len(), row_count, "{phase}: {sql} {keys}");
    }
    assert_eq!(
        format_row_counts(&build_killed_job("application", KEYED_TABLE).sql(&in_apply).step("tpt", "").run()),
        "t=100 t_UV=60"
    );
}

#[test]
fn load_locks_and_their_release_depend_on_the_phase() {
    let get_response = |scenario: ScenarioBuilder, sql: &str| scenario.sql(sql).run().format_step_log(1)[1].clone();
    let insert = "INSERT INTO t VALUES (0, 0)";
    assert_contains(&get_response(build_killed_job("acquisition", KEYLESS_TABLE), insert), "One row added");
    assert_contains(&get_response(build_killed_job("acquisition", KEYLESS_TABLE), "RELEASE MLOAD t IN APPLY"), "7745");
    assert_contains(&get_response(build_killed_job("application", KEYLESS_TABLE), insert), "2574");
    assert_contains(&get_response(build_killed_job("application", KEYLESS_TABLE), "RELEASE MLOAD t"), "2572");
    assert_contains(&get_response(build_killed_job("application", KEYLESS_TABLE), "DROP TABLE t"), "dropped");
    assert_contains(&build_killed_job("application", KEYLESS_TABLE).bteq("").run().format_step_log(1)[0], "2574");
    let paused = ScenarioBuilder::new(KEYLESS_TABLE)
        .generate(9)
        .step("tpt", "operator = 'load'; faults = [{ kind = 'kill', after_record = 4 }]");
    assert_contains(&get_response(paused.clone(), insert), "2652");
    assert_contains(&get_response(paused, "RELEASE MLOAD t"), "2580");
}

#[test]
fn fallback_turns_in_apply_into_a_restoration_lock() {
    let released =
        build_killed_job("application", &KEYLESS_TABLE.replace(" t ", " t, FALLBACK ")).sql("RELEASE MLOAD t IN APPLY");
    assert_eq!(
        released.clone().sql("INSERT INTO t VALUES (0, 0)").step("tpt", RESTART).run().get_exit_codes(),
        [137, 0, 8, 12]
    );
    assert_eq!(
        released
            .sql("ALTER TABLE t, NO FALLBACK; RELEASE MLOAD t IN APPLY; INSERT INTO t VALUES (0, 0)")
            .run()
            .get_exit_codes(),
        [137, 0, 0]
    );
}

#[test]
fn restart_is_recommended_and_release_with_rerun_duplicates_rows() {
    let scenario = build_killed_job("application", KEYLESS_TABLE);
    let offers = list_recovery_offers(&mut Default::default(), &scenario.run());
    for (label, is_recommended, row_count) in [("Restart", true, 100), ("Release, drop all and rerun", false, 160)] {
        let offer = offers.iter().find(|offer| offer.fix.label == label).unwrap();
        assert_eq!(offer.is_recommended, is_recommended, "{label}");
        let recovered = ScenarioBuilder::from_toml(apply_edits(&scenario.toml, &offer.fix.edits).unwrap()).run();
        assert_eq!(recovered.get_rows("t").len(), row_count, "{label}");
    }
}

#[test]
fn max_sessions_keeps_a_job_within_the_server_limit() {
    let get_exit_code = |keys: &str| {
        ScenarioBuilder::new(KEYED_TABLE)
            .generate(1)
            .step("tpt", &format!("server_sessions = 40; {keys}"))
            .run()
            .get_exit_codes()[0]
    };
    assert_eq!(["", "max_sessions = 0", "max_sessions = 0; amps = 38"].map(get_exit_code), [0, 12, 0]);
}

#[test]
fn a_full_database_pauses_the_job() {
    let scenario = ScenarioBuilder::new(KEYED_TABLE)
        .generate(9)
        .step("tpt", "faults = [{ kind = 'database_full', at_record = 3 }]");
    assert_eq!(scenario.run().get_outcomes(), "RRRUUUUUU");
    assert_eq!(scenario.run().get_exit_codes(), [12]);
    assert_eq!(format_row_counts(&scenario.step("tpt", RESTART).run()), "t=9");
}

#[test]
fn bods_rejects_a_wrong_field_count_without_a_row_in_et() {
    let scenario =
        ScenarioBuilder::new("CREATE TABLE t (id INTEGER, n INTEGER)").text("id|n\n1|1\n2\n3|3|3\n4|x\n5|5\n");
    let run = scenario.step("tpt", "operator = 'load'; error_limit = 2").run();
    assert_eq!(run.get_outcomes(), "SBBBS");
    assert_eq!(run.get_rows("t_ET").len(), 1);
    assert_contains(&run.get_log(), "BODS: 2 records with the wrong field count not sent");
    assert_contains(&run.get_log(), "Total Rows Sent To RDBMS:      3");
}
