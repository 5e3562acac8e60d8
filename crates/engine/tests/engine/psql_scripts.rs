//! psql scripts. The messages are those of psql 18, with which `tests/postgres/psql` compares random scripts.

use dryload_analysis::build_checked_script;
use dryload_analysis::export::format_scripts;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::{GRAMMAR, check_syntax};
use dryload_protocol::view::Verdict;
use dryload_scenario::redact_for_storage;
use serde_json::json;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const TABLE: &str = "CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT);";

fn build_scenario(data: &str, script: &str) -> ScenarioBuilder {
    let scenario = ScenarioBuilder::new(TABLE).text(data).toml;
    ScenarioBuilder::from_toml(format!("{scenario}[[step]]\ntool = 'psql'\nscript = {}\n", json!(script)))
}

fn run_script(data: &str, script: &str) -> Run {
    build_scenario(data, script).run()
}

#[test]
fn a_message_names_the_script_file_and_the_last_line_of_its_statement() {
    let mut engine = Engine::default();
    engine.register_file("job/load.sql".into(), "-- load\nCOPY t\nFROM '/in/t.csv'\n(FORMAT csv, HEADER);".into());
    engine.register_file("t.csv".into(), "id,v\n1,\"a\nb\"\nx,c\n".into());
    let scenario = format!("format = 1\nsetup = '{TABLE}'\nstep = [{{ tool = 'psql', script_file = 'job/load.sql' }}]");
    let run = engine.run(&scenario).unwrap();
    assert_contains(
        &run.get_log(),
        "psql:job/load.sql:4: ERROR:  invalid input syntax for type integer: \"x\"\nCONTEXT:  COPY t, line 4, column id: \"x\"\n",
    );
    assert_eq!(run.get_outcomes(), "CB");
    assert_eq!(run.get_exit_codes(), [0]);
}

#[test]
fn semicolons_in_quotes_comments_and_parentheses_do_not_end_a_statement() {
    let script = "/* ; /* nested ; */ ; */ INSERT INTO t /* ; */ VALUES (1, 'a;''b'); -- ;\n\
        INSERT INTO t\n\\echo 'in between' \\\\ VALUES (2, $x$;$$\\$x$);\nINSERT INTO t VALUES (3, E'\\';')\n\\q\nDROP TABLE t;";
    let run = run_script("", script);
    assert_eq!(run.get_rows("t"), ["1,a;'b", "2,;$$\\", "3,';"]);
    assert_contains(&run.get_log(), "\nin between\n");
}

#[test]
fn an_invalid_command_fails_with_the_real_message() {
    let cases = [
        ("\\copy t from s (delimiter '\\t')", "ERROR:  COPY delimiter must be a single one-byte character"),
        ("\\copy t from s csv header match", "ERROR:  syntax error at or near \"match\""),
        ("\\copy t (id, order) from s", "ERROR:  syntax error at or near \"order\""),
        ("\\copy t (\"V\") from s (foo)", "ERROR:  column \"V\" of relation \"t\" does not exist"),
        ("\\copy u from s", "ERROR:  relation \"u\" does not exist"),
        ("\\copy t (v) from s csv force null id", "ERROR:  FORCE_NULL column \"id\" not referenced by COPY"),
        ("\\copy t from s (freeze)", "ERROR:  cannot perform COPY FREEZE because the table was not created"),
        ("\\copy t from s (format csv, header match)", "ERROR:  unterminated CSV quoted field"),
        ("\\copy t frm s", "error: \\copy: parse error at \"frm\""),
        ("\\set ON_ERROR_STOP on;", "error: unrecognized value \"on;\" for \"ON_ERROR_STOP\": Boolean expected"),
        ("BT;", "ERROR:  syntax error at or near \"BT\""),
    ];
    for (command, message) in cases {
        let run = run_script("\"1,1\n", &format!("\\set ON_ERROR_STOP\n{command}\nINSERT INTO t VALUES (9, 'z');"));
        assert_contains(&run.get_log(), &format!("psql:<stdin>:2: {message}"));
        assert_eq!(run.get_exit_codes(), [3], "{command}");
        assert!(run.get_rows("t").is_empty(), "{command}");
    }
}

#[test]
fn a_meta_command_that_psql_rejects_fails_the_verdict() {
    assert_eq!(run_script("", "\\copy t frm s").get_verdict(), Verdict::Fail);
}

#[test]
fn what_is_not_simulated_is_unchecked_and_the_script_continues() {
    let cases = [
        "\\! rm s",
        "\\if `test -f s`\nDROP TABLE t;\n\\else\nDROP TABLE t;\n\\endif",
        "\\getenv id ID \\\\ INSERT INTO t VALUES (:id, 'a');",
        "\\copy t from program 'cat s'",
        "\\copy t from s binary",
        "\\! make tables\n\\copy u from s csv",
    ];
    for commands in cases {
        let run = run_script("1,a\n", &format!("\\set ON_ERROR_STOP on\n{commands}\nINSERT INTO t VALUES (9, 'z');"));
        assert_eq!(run.get_verdict(), Verdict::Inconclusive, "{commands}");
        assert_eq!(run.list_unchecked()[0].line, Some(2), "{commands}");
        assert_eq!(run.get_rows("t"), ["9,z"], "{commands}");
    }
}

#[test]
fn records_that_copy_silently_leaves_out_fail_the_verdict() {
    for (data, options, tag) in [("1\ta\n\\.\n2\tb\n", "", "COPY 1"), ("id,\"v\n1,a\n", "csv header", "COPY 0")] {
        let run = run_script(data, &format!("\\copy t from s {options}"));
        assert_contains(&run.get_log(), tag);
        assert_eq!(run.get_verdict(), Verdict::Fail, "{data}");
    }
}

#[test]
fn psql_drops_the_rest_of_a_line_after_nul_and_the_server_rejects_it() {
    let client_run = run_script("1,a\0b\nc\n", "\\copy t from s csv");
    assert_eq!(client_run.get_rows("t"), ["1,ac"]);
    assert_eq!(client_run.get_verdict(), Verdict::Inconclusive);
    let server_run = run_script("1,a\0b\n", "COPY t FROM '/in/s' CSV;");
    assert_contains(&server_run.get_log(), "invalid byte sequence for encoding \"UTF8\": 0x00");
}

#[test]
fn generated_records_are_written_in_the_format_of_their_copy() {
    for options in ["", "(v, id) ", "(id) "].map(|columns| format!("t {columns}from s (delimiter '|', header match)")) {
        let scenario = ScenarioBuilder::new(TABLE).generate(4).defect("null", &[2]);
        let step = format!("[[step]]; tool = 'psql'; script = {}", json!(format!("\\copy {options}")));
        assert_eq!(scenario.keys(&step).run().get_outcomes(), "CBCC", "{options}");
    }
}

#[test]
fn faults_strike_a_script_at_their_record() {
    let script = "\\set ON_ERROR_ROLLBACK on\nBEGIN;\nINSERT INTO t VALUES (9, 'z');\n\\copy t from s csv\nCOMMIT;";
    let cases: [(&str, u8, &[&str]); 4] = [
        ("kind = 'deadlock', at_record = 2", 0, &["9,z"]),
        ("kind = 'lost_reply', at_record = 2", 2, &[]),
        ("kind = 'kill', at_record = 2", 137, &[]),
        ("kind = 'kill', after_record = 2", 137, &[]),
    ];
    for (fault, exit_code, rows) in cases {
        let run = build_scenario("1,a\n2,b\n", script).keys(&format!("faults = [{{ {fault} }}]")).run();
        assert_eq!(run.get_exit_codes(), [exit_code], "{fault}");
        assert_eq!(run.get_rows("t"), rows, "{fault}");
    }
}

#[test]
fn credentials_reach_neither_storage_nor_the_report() {
    let commands = [
        "\\set password hunter2",
        "\\setenv PGPASS hunter2",
        "\\! curl -u me:hunter2",
        "\\c 'host=db password=hunter2'",
        "\\connect postgresql://me:hunter2@db/sales",
        "\\copy t from program 'fetch -p hunter2'",
        "COPY t FROM PROGRAM 'fetch -p hunter2';",
        "\\set x `echo hunter2`",
        "ALTER ROLE me PASSWORD 'hunter2';",
    ];
    let load = "\\copy t from 'in/a@b/s' (format csv, null 'token=x')";
    for command in commands {
        let scenario = build_scenario("1,a\n", &format!("\\set ON_ERROR_STOP on\n{command}\n{load}"));
        let stored = redact_for_storage(GRAMMAR, &scenario.toml);
        let run = scenario.run();
        let report = serde_json::to_string(&run.build_report(true)).unwrap();
        assert!(!stored.contains("hunter2") && !report.contains("hunter2"), "{stored}\n{report}");
        assert_contains(&stored, "ON_ERROR_STOP on");
        assert_eq!(run.get_rows("t"), ["1,a"], "{command}");
    }
    let valid = build_scenario("1,a\n", &format!("\\set name value\n{load}")).toml;
    assert_eq!(redact_for_storage(GRAMMAR, &valid), valid);
    assert!(check_syntax(&valid).is_ok());
}

#[test]
fn the_syntax_check_expands_scenario_and_step_variables() {
    let script = "\\set ON_ERROR_STOP on\nINSERT INTO :\"target\" VALUES (:id, :'label');\n";
    let step = build_scenario("", script).toml;
    assert!(check_syntax(&step).is_err());
    for variables in [
        "variables = { target = 't', id = '1', label = 'a' }",
        "[variables]\ntarget = 't'\nid = '1'\nlabel = 'a'",
        "variables.id = '1'\n[variables]\ntarget = 't'\nid = ')'\nlabel = 'a'",
    ] {
        let text = format!("{step}{variables}\n");
        check_syntax(&text).unwrap();
        assert_eq!(redact_for_storage(GRAMMAR, &text), text);
        assert_eq!(Engine::default().run(&text).unwrap().get_rows("t"), ["1,a"]);
    }
    let variables_of_other_step =
        "[[step]]\ntool = 'psql'\nscript = 'SELECT 1;'\nvariables = { target = 't', id = '1', label = 'a' }";
    assert!(check_syntax(&format!("{step}{variables_of_other_step}")).is_err());
    let with_password = build_scenario("", "ALTER ROLE me PASSWORD :'value';").toml + "variables.value = 'hunter2'";
    assert!(!redact_for_storage(GRAMMAR, &with_password).contains("hunter2"));
}

#[test]
fn a_copy_step_exports_a_script_that_gives_its_result() {
    let setup = "CREATE TABLE t (id INTEGER PRIMARY KEY, \"Order\" TEXT, \"user\" TEXT);";
    let scenario = ScenarioBuilder::new(setup).text("user\torder\tid\na\tb\t1\nc\td\tx\n");
    let run = scenario.clone().step("psql", "method = 'copy'; on_error = 'ignore'; commit_rate = 'end'").run();
    let copy =
        "\\copy t (\"user\", \"Order\", id) FROM 's' WITH (FORMAT csv, HEADER, DELIMITER E'\\t', ENCODING 'UTF8'";
    let checked = build_checked_script(&Engine::default(), &run, 0).unwrap().unwrap();
    assert_eq!(checked.script, format!("BEGIN;\n{copy}, ON_ERROR ignore)\nCOMMIT;\n"));
    assert_eq!(checked.difference, None);
    assert_eq!(format_scripts(&scenario.clone().step("gsql", "method = 'copy'").run(), None), Ok(format!("{copy})\n")));
    let resumed = scenario.step("psql", "method = 'copy'; skip_records = 1").run();
    assert_contains(
        &format_scripts(&resumed, None).unwrap_err(),
        "Step 1 cannot be written as a script. COPY cannot skip",
    );
}

fn run_in_transaction(statement: &str) -> Run {
    run_script("1,a\n", &format!("BEGIN;\n\\copy t from s csv\n{statement};\nCOMMIT;"))
}

#[test]
fn an_unverified_statement_is_unchecked_only_where_its_failure_affects_others() {
    let statements = ["ANALYZE t (missing)", "SET lc_time = 'missing'", "SET default_tablespace = missing"];
    for statement in statements {
        let run = run_in_transaction(statement);
        assert_eq!((run.get_verdict(), run.list_unchecked()[0].line), (Verdict::Inconclusive, Some(3)), "{statement}");
        let script = format!("{statement};\n\\copy t from s csv");
        assert_eq!(run_script("1,a\n", &script).get_verdict(), Verdict::Pass, "{statement}");
        let run = run_script("1,a\n", &format!("\\set ON_ERROR_STOP on\n{script}"));
        assert_eq!(run.get_verdict(), Verdict::Inconclusive, "{statement}");
    }
}

#[test]
fn a_trivial_statement_passes_in_a_transaction_block() {
    let statements = [
        "SELECT count(*) AS row_count FROM t",
        "SELECT * FROM t LIMIT 5",
        "SELECT 'done', now()",
        "ANALYZE t",
        "COMMENT ON TABLE t IS 'x'",
        "GRANT SELECT ON t TO reporting",
        "SET LOCAL work_mem = '64MB'; SET lock_timeout = 0; SET default_tablespace = ''; SET row_security = off",
    ];
    for statement in statements {
        assert_eq!(run_in_transaction(statement).get_verdict(), Verdict::Pass, "{statement}");
    }
}

#[test]
fn a_failing_utility_statement_aborts_the_transaction_block() {
    let cases = [
        ("CREATE INDEX CONCURRENTLY i ON t (v)", "CREATE INDEX CONCURRENTLY cannot run inside a transaction block"),
        ("VACUUM ANALYZE t", "VACUUM cannot run inside a transaction block"),
        ("COMMENT ON COLUMN t.missing IS 'x'", "column \"missing\" of relation \"t\" does not exist"),
        ("CREATE VIEW w AS SELECT missing FROM t", "column \"missing\" does not exist"),
        ("SELECT count(missing) FROM t", "column \"missing\" does not exist"),
        ("SELECT 1 / (count(*) - count(id)) FROM t", "division by zero"),
        ("ANALYZE tt", "relation \"tt\" does not exist"),
        ("SET work_mem = '1 gig'", "invalid value for parameter \"work_mem\": \"1 gig\""),
        ("SET work_memory = '1GB'", "unrecognized configuration parameter \"work_memory\""),
    ];
    for (statement, message) in cases {
        let run = run_in_transaction(statement);
        assert_contains(&run.get_log(), &format!(":3: ERROR:  {message}"));
        assert!(run.get_rows("t").is_empty(), "{statement}");
    }
    let run = run_script("1,a\n", "\\set AUTOCOMMIT off\nVACUUM t;\n\\copy t from s csv\nCOMMIT;");
    assert_eq!(run.get_verdict(), Verdict::Pass);
}

#[test]
fn dropping_a_table_that_a_view_reads_fails() {
    let run_drop = |statements: &str| run_script("", &format!("CREATE VIEW w AS SELECT * FROM t; {statements}"));
    assert_contains(&run_drop("DROP TABLE t;").get_log(), "cannot drop table t because other objects depend on it");
    assert_eq!(run_drop("DROP VIEW w; DROP TABLE t;").get_verdict(), Verdict::Pass);
    assert_eq!(run_drop("DROP TABLE t CASCADE;").get_verdict(), Verdict::Pass);
}

#[test]
fn postgresql_constraint_syntax_is_accepted_and_enforced() {
    let table = "CREATE TABLE u (id int, v text);";
    let cases = [
        ("CREATE TABLE u (id int, v text CONSTRAINT d DEFAULT 'x' CHECK (v <> 'x'));".to_owned(), "check constraint"),
        ("CREATE TABLE u (id int, v text, CONSTRAINT k UNIQUE (id) INCLUDE (v));".to_owned(), "constraint \"k\""),
        ("CREATE TABLE u (id int, v text, CONSTRAINT n NOT NULL v);".to_owned(), "not-null constraint"),
        (format!("{table} ALTER TABLE u ADD CONSTRAINT n NOT NULL v;"), "not-null constraint"),
        (format!("{table} ALTER TABLE u ADD CONSTRAINT c CHECK (id > 1) NOT VALID;"), "constraint \"c\""),
    ];
    for (definition, message) in cases {
        let view = "CREATE MATERIALIZED VIEW m AS SELECT * FROM u; CREATE STATISTICS s ON id, v FROM u;";
        let run = run_script("", &format!("{definition} {view} INSERT INTO u (id) VALUES (1), (1);"));
        assert_contains(&run.get_log(), message);
        assert_eq!(run.list_unchecked(), [], "{definition}");
    }
    let run = run_in_transaction("ALTER TABLE t ADD CHECK (id > 1) NOT VALID");
    assert_eq!((run.get_verdict(), run.get_rows("t").len()), (Verdict::Pass, 1));
}

#[test]
fn gexec_sets_the_status_variables_from_its_own_query() {
    let run_gexec = |statement: &str| {
        let echo = "\\echo status :ERROR [ :LAST_ERROR_SQLSTATE ] :ROW_COUNT";
        run_script("", &format!("SELECT '{statement}' \\gexec\n{echo}\n")).get_log()
    };
    assert_contains(&run_gexec("INSERT INTO t (id) VALUES (1), (2)"), "status false [ 00000 ] 1\n");
    assert_contains(&run_gexec("INSERT INTO t (id) VALUES (1), (1)"), "status true [  ] 0\n");
}

#[test]
fn a_script_without_commands_resets_the_exit_code_of_a_failed_option() {
    for (script, expected_exit_code) in [("\\q\n", 0), ("-- comment\n", 0), ("", 1)] {
        let scenario = build_scenario("", script).toml + "commands = ['DELETE FROM missing']\n";
        let run = ScenarioBuilder::from_toml(scenario).run();
        assert_eq!(run.trace.steps[0].exit_code, Some(expected_exit_code), "{script}");
    }
}

#[test]
fn non_ascii_text_is_unchecked_after_an_abort_restores_the_encoding() {
    for (value, expected_unchecked_count) in [("a", 0), ("é", 1)] {
        let prefix = "BEGIN;\n\\encoding LATIN1\nDELETE FROM missing;\n";
        let run = run_script("", &format!("{prefix}INSERT INTO t VALUES (1, '{value}');\n"));
        assert_eq!(run.list_unchecked().len(), expected_unchecked_count, "{value}");
    }
}

#[test]
fn on_error_rollback_does_not_recover_an_aborted_transaction() {
    let script = "BEGIN;\nDELETE FROM missing;\n\\set ON_ERROR_ROLLBACK on\nDELETE FROM t \\; DELETE FROM t;\n\
        INSERT INTO t VALUES (1, 'a');\nCOMMIT;\n";
    let run = run_script("", script);
    assert_contains(&run.get_log(), "psql:<stdin>:5: ERROR:  current transaction is aborted");
    assert!(run.get_rows("t").is_empty());
}

#[test]
fn elif_ignores_the_assignments_of_an_earlier_branch() {
    let script =
        "\\set b on\nDELETE FROM t;\n\\if :ERROR\n\\set b off\n\\elif :b\nINSERT INTO t VALUES (1, 'a');\n\\endif\n";
    assert_eq!(run_script("", script).get_rows("t"), ["1,a"]);
}

#[test]
fn an_undefined_operator_or_function_has_a_hint() {
    for (statement, kind) in [("DELETE FROM t WHERE id = TRUE;", "operator"), ("SELECT sum(v) FROM t;", "function")] {
        let expected = format!("HINT:  No {kind} matches the given name and argument types. You might need to add");
        assert_contains(&run_script("", statement).get_log(), &expected);
    }
}
