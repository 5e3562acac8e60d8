//! APPLY, and the DDL, Load, Update, Stream and Inserter operators.

use super::*;

fn run_ddl(groups: &str, attributes: &str) -> Run {
    let job = format!(
        "DEFINE JOB j (STEP a (APPLY {groups} TO OPERATOR ($DDL ATTR ({attributes})););
        STEP b (APPLY 'INSERT INTO t VALUES (9, 9);' TO OPERATOR ($DDL);););"
    );
    ScenarioBuilder::from_toml(format!("format = 1\nsetup = '''{KEYED_TABLE}'''\n")).script("tpt", &job).run()
}

#[test]
fn a_ddl_error_ends_the_job_unless_it_is_in_the_error_list() {
    let groups = "('INSERT INTO t VALUES (1, 1);'), ('DROP TABLE absent;'), ('CREATE TABLE t (a INT);')";
    let stopped = run_ddl(groups, "ErrorList = '3803'");
    assert_eq!((stopped.get_exit_codes(), stopped.get_rows("t")), (vec![12], vec!["1,1".into()]));
    assert_contains(&stopped.get_log(), "$DDL: TPT10508: RDBMS error 3807");
    let completed = run_ddl(groups, "ErrorList = ['3807', '3803']");
    assert_eq!((get_verdict(&completed), completed.get_rows("t").len()), ("pass".into(), 2));
}

#[test]
fn a_dml_group_of_the_ddl_operator_is_one_transaction() {
    let run = run_ddl("('INSERT INTO t VALUES (1, 1);', 'INSERT INTO t VALUES (1, 2);')", "ErrorList = '2801'");
    assert_eq!(run.get_rows("t"), ["9,9"]);
    let run = run_ddl("('INSERT INTO t VALUES (1, 1);', 'CREATE TABLE u (a INT);')", "");
    assert_eq!((get_verdict(&run), run.get_rows("t").len()), ("pass".into(), 2));
    assert_contains(&run_ddl("('CREATE TABLE u (a INT);', 'CREATE TABLE v (a INT);')", "").get_log(), "3932");
    assert_eq!(run_ddl("'SELECT * FROM t;'", "").get_exit_codes(), [8]);
}

#[test]
fn each_operator_has_its_own_working_database() {
    let setup = "CREATE TABLE a.t (id INT, qty INT); CREATE TABLE b.t (id INT, qty INT);";
    let body = format!(
        "SET DDLWorkingDatabase = 'a'; SET TargetWorkingDatabase = 'b';
        STEP x (APPLY 'INSERT INTO t VALUES (7, 7);' TO OPERATOR ($DDL);); STEP y ({});",
        format_apply(INSERT, LOAD)
    );
    let run = ScenarioBuilder::new(setup).text("1|1\n").script("tpt", &format_job(&body)).run();
    assert_eq!([run.get_rows("a.t"), run.get_rows("b.t")], [["7,7"], ["1,1"]]);
}

#[test]
fn each_operator_routes_bad_records_by_its_own_protocol() {
    let text = "1|1\n2|x\n1|3\n4|4\n";
    let run_operator = |consumer: &str| build_job(text, &format_apply(INSERT, consumer)).run();
    for consumer in [LOAD, UPDATE] {
        let run = run_operator(consumer);
        assert_eq!(["t", "t_ET", "t_UV"].map(|table| run.get_rows(table).len()), [2, 1, 1], "{consumer}");
        assert_eq!(run.get_exit_codes(), [0]);
    }
    let stream = run_operator("$STREAM ATTR (ErrorTable = 'e', Pack = 3)");
    assert_eq!((stream.get_outcomes(), stream.get_rows("e").len()), ("SBBS".into(), 2));
    assert!(!stream.get_log().contains("TPT10508"));
    let inserter = run_operator("$INSERTER");
    assert_eq!((inserter.get_exit_codes(), inserter.get_rows("t").len()), (vec![12], 0));
    assert_contains(&inserter.get_log(), "$INSERTER: TPT10508: RDBMS error 26");
    assert_eq!(run_operator("$LOAD ATTR (TargetTable = 't', ErrorLimit = 1)").get_exit_codes(), [12]);
}

#[test]
fn the_inserter_skips_filtered_and_diverted_records_and_rolls_back_at_a_malformed_one() {
    let apply = format!("APPLY {INSERT} TO OPERATOR ($INSERTER) {SELECT} WHERE id <> '3';");
    let text = "1|1\n2\n3|3\n4|4\n";
    let run = build_job(text, &format!("SET SourceRowErrFileName = 'bad'; {apply}")).run();
    assert_eq!(run.get_rows("t"), ["1,1", "4,4"]);
    assert_contains(&run.get_log(), "$INSERTER: Total Rows Applied:            2");
    let run = build_job(text, &apply).run();
    assert_eq!((run.get_exit_codes(), run.get_outcomes()), (vec![12], "CBUU".into()));
}

#[test]
fn the_first_branch_of_a_case_that_holds_selects_its_groups() {
    let dml = format!(
        "CASE WHEN (code = 'D') THEN 'DELETE FROM t WHERE id = :id;' IGNORE MISSING ROWS
              WHEN code = 'U' OR code = 'D' THEN {UPSERT} ELSE 'INSERT INTO t VALUES (:id, 0);' END"
    );
    for consumer in [UPDATE, "$STREAM"] {
        let body = format!(
            "DEFINE SCHEMA r (code VARCHAR(1), id VARCHAR(9), qty VARCHAR(9)); {}",
            format_apply(&dml, consumer)
        );
        let run = build_job("U|1|5\nU|1|6\nU|2|1\nD|2|1\nu|3|7\n|4|7\nD|8|\n", &body).run();
        assert_eq!(run.get_rows("t"), ["1,11", "3,0", "4,0"], "{consumer}");
        assert_eq!(run.build_report(false).tables.len(), 1, "{consumer}");
    }
}

#[test]
fn a_select_derives_filters_and_joins_its_inputs() {
    let body = format!(
        "SET Offset = 100; APPLY {INSERT} TO OPERATOR ({LOAD})
        SELECT id, CASE WHEN qty = 'a' THEN '1' WHEN qty IS NULL THEN '2' ELSE '3' END AS qty
          FROM OPERATOR ($FILE_READER (r)) WHERE id <> '4'
        UNION ALL SELECT qty || '0' AS id, @Offset AS qty FROM OPERATOR ($FILE_READER ATTR (FileName = 'other'));"
    );
    let scenario = ScenarioBuilder::new(KEYED_TABLE).text("1|a\n2|A\n3|\n4|a\n").keys("[source.other]; text = 'x|5'");
    let run = scenario.script("tpt", &format_job(&body)).run();
    assert_eq!(run.get_rows("t"), ["1,1", "2,3", "3,2", "50,100"]);
    assert_eq!(get_verdict(&run), "pass");
}

#[test]
fn the_consumers_schema_renames_the_selected_columns() {
    let build = |columns: &str| {
        let operator = "DEFINE OPERATOR o TYPE LOAD SCHEMA c ATTRIBUTES (VARCHAR TargetTable = 't');";
        build_job("1|2\n", &format!("DEFINE SCHEMA c ({columns}); {operator} {}", format_apply(INSERT, "o"))).run()
    };
    assert_eq!(build("qty VARCHAR(9), id VARCHAR(4)").get_rows("t"), ["2,1"]);
    assert_contains(&build("id VARCHAR(9)").get_log(), "has 1 columns, and its SELECT supplies 2");
    assert_contains(&build("id VARCHAR(9), quantity VARCHAR(4)").get_log(), "reads the column qty");
}

#[test]
fn one_step_loads_several_tables() {
    let setup = format!("{KEYED_TABLE} CREATE TABLE u (id INTEGER);");
    let other = "('INSERT INTO u VALUES (:id);')";
    for clauses in [
        format!("{INSERT}, {other} TO OPERATOR ($UPDATE ATTR (TargetTable = ['t', 'u'], ErrorTable1 = ['e', 'f']))"),
        format!("{INSERT} TO OPERATOR ({LOAD}), APPLY {other} TO OPERATOR ($INSERTER)"),
    ] {
        let job = format_job(&format!("APPLY {clauses} {SELECT};"));
        let run = ScenarioBuilder::new(&setup).text("1|2\n").script("tpt", &job).run();
        assert_eq!([run.get_rows("t"), run.get_rows("u")], [["1,2"], ["1"]], "{clauses}");
        assert_eq!(get_verdict(&run), "pass", "{clauses}");
    }
}

#[test]
fn stream_sessions_keep_the_order_of_serialized_records() {
    let cases = [("", "pass"), ("SERIALIZE ON (id)", "pass"), ("SERIALIZE OFF", "inconclusive")];
    for (clause, expected_verdict) in cases {
        let run =
            build_job("1|1\n1|2\n", &format_apply(&format!("{UPSERT} {clause}"), "$STREAM ATTR (MaxSessions = 4)"))
                .run();
        assert_eq!((run.get_rows("t"), get_verdict(&run)), (vec!["1,3".into()], expected_verdict.into()), "{clause}");
    }
}

#[test]
fn a_standalone_operator_finishes_a_paused_load_or_deletes() {
    let paused = build_job("1|1\n2|2\n", &format_apply(INSERT, "$LOAD ATTR (TargetTable = 't', PauseAcq = 'Y')"));
    assert_eq!(paused.run().get_outcomes().matches('S').count(), 0);
    let body = format!(
        "STEP a (APPLY TO OPERATOR ({LOAD});); STEP b (APPLY 'DELETE FROM t WHERE qty > 1;' TO OPERATOR ($DELETER););"
    );
    let run = paused.script("tpt", &format_job(&body)).run();
    assert_eq!((run.get_exit_codes(), run.get_rows("t")), (vec![0, 0], vec!["1,1".into()]));
}

#[test]
fn a_script_that_tbuild_refuses_runs_no_step() {
    let cases = [
        (format_apply(INSERT, "absent"), "The operator absent is not defined"),
        (format_apply(UPSERT, LOAD), "takes exactly one INSERT"),
        (format_apply(INSERT, "$DDL"), "takes no SELECT"),
        (format_apply(INSERT, "$STREAM ATTR (Pack = 'many')"), "Pack = 'many', which must be a whole number"),
        (
            format!("DEFINE OPERATOR o TYPE LOAD SCHEMA *; {}", format_apply(INSERT, "o")),
            "needs the attribute TargetTable",
        ),
    ];
    for (statement, expected_message) in cases {
        let body = format!("STEP a (APPLY 'INSERT INTO t VALUES (1, 1);' TO OPERATOR ($DDL);); STEP b ({statement});");
        let run = build_job("1|1\n", &body).run();
        assert_eq!((run.get_exit_codes(), run.get_rows("t").len()), (vec![8], 0), "{statement}");
        assert_contains(&run.get_log(), expected_message);
    }
}

#[test]
fn a_derived_column_compares_fields_case_sensitively() {
    for condition in ["WHEN a = b", "a WHEN b"] {
        let body = format!(
            "DEFINE SCHEMA r (id VARCHAR(9), a VARCHAR(4), b VARCHAR(4)); APPLY {INSERT} TO OPERATOR ({LOAD})
            SELECT id, CASE {condition} THEN '1' ELSE '0' END AS qty FROM OPERATOR ($FILE_READER (r));"
        );
        assert_eq!(build_job("1|x|x\n2|x|X\n", &body).run().get_rows("t"), ["1,1", "2,0"], "{condition}");
    }
}

#[test]
fn a_derived_column_is_truncated_to_its_schema_length() {
    let body =
        format!("APPLY {INSERT} TO OPERATOR ({LOAD}) SELECT id, qty || '99' AS qty FROM OPERATOR ($FILE_READER (r));");
    let run = build_job("1|1\n2|123\n", &body).run();
    assert_eq!(run.get_rows("t"), ["1,199", "2,1239"]);
    assert_contains(&list_unchecked_reasons(&run), "qty can exceed its schema length of 4");
}
