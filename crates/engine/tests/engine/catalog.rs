//! Name resolution, temporary tables and sequences in whole scenarios. `tests/postgres/catalog.rs` compares single
//! statements with a real server.

use dryload_engine::runner::Run;
use dryload_protocol::view::Verdict;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const TWO_DATABASES: &str = "CREATE TABLE prod.t (id INTEGER); CREATE TABLE stage.t (id INTEGER);";

/// BTEQ commands that load the source `s` into `table`.
fn format_import(table: &str) -> String {
    format!(".IMPORT VARTEXT '|' FILE = s\n.REPEAT *\nUSING (id VARCHAR(9)) INSERT INTO {table} VALUES (:id);\n")
}

fn build_script(setup: &str, script: &str) -> ScenarioBuilder {
    ScenarioBuilder::new(setup).text("1\n2\n").bteq_script(script)
}

fn build_copy(setup: &str, text: &str) -> ScenarioBuilder {
    ScenarioBuilder::new(setup).text(text).step("psql", "method = 'copy'")
}

fn list_row_counts(run: &Run) -> Vec<String> {
    run.build_report(false).tables.iter().map(|(name, row_count)| format!("{name} {row_count}")).collect()
}

#[test]
fn an_unqualified_name_needs_a_default_database_or_a_single_match() {
    let import = format_import("t");
    let run = build_script("CREATE TABLE prod.t (id INTEGER);", &import).run();
    assert_eq!(list_row_counts(&run), ["prod.t 2"]);
    let run = build_script(TWO_DATABASES, &import).run();
    assert_contains(&run.get_log(), "3806");
    assert_eq!(list_row_counts(&run), ["prod.t 0", "stage.t 0"]);
    let run = build_script(TWO_DATABASES, &format!("DATABASE other;\n{import}")).run();
    assert_contains(&run.get_log(), "3807");
    // A table whose CREATE named no database may be in any.
    let run = build_script("CREATE TABLE t (id INTEGER);", &format!("DATABASE other;\n{import}")).run();
    assert_eq!(list_row_counts(&run), ["t 2"]);
}

#[test]
fn the_default_database_receives_new_tables_and_ends_with_its_session() {
    let create = "CREATE TABLE t (id INTEGER);\n";
    let script = format!("DATABASE a;\n{create}DATABASE b;\n{create}{}", format_import("t"));
    let run = build_script("", &script).bteq_script("INSERT INTO a.t VALUES (7);\nDELETE FROM b.u;").run();
    assert_eq!(list_row_counts(&run), ["b.t 2", "t 1"]);
    let run = build_script(TWO_DATABASES, "DATABASE stage;").bteq_script(&format_import("t")).run();
    assert_contains(&run.get_log(), "3806");
}

#[test]
fn a_volatile_table_keeps_its_rows_until_the_commit_unless_it_preserves_them() {
    let run_script = |clause: &str, begin: &str, end: &str| {
        let import = format_import("v");
        let create = format!("CREATE VOLATILE TABLE v (id INTEGER) {clause};");
        build_script(
            "CREATE TABLE t (id INTEGER);",
            &format!("{create}\n{begin}{import}INSERT INTO t SELECT * FROM v;\n{end}"),
        )
        .run()
    };
    let run = run_script("", "", "");
    assert_eq!(list_row_counts(&run), ["t 0"]);
    assert_eq!(run.build_report(false).sources["s"].dropped, 2);
    assert_eq!(run.get_verdict(), Verdict::Fail);
    for run in [run_script("", "BT;\n", "ET;"), run_script("ON COMMIT PRESERVE ROWS", "", "")] {
        assert_eq!(list_row_counts(&run), ["t 2"]);
        assert_eq!(run.get_verdict(), Verdict::Pass);
    }
}

#[test]
fn a_global_temporary_table_keeps_only_its_definition_after_the_session() {
    let setup = "CREATE GLOBAL TEMPORARY TABLE g (id INTEGER) ON COMMIT PRESERVE ROWS; CREATE TABLE t (id INTEGER);";
    let copy = "INSERT INTO t SELECT * FROM g;";
    let run = build_script(setup, &format_import("g")).bteq_script(copy).run();
    assert_eq!(list_row_counts(&run), ["g 0", "t 0"]);
    assert_eq!(run.get_verdict(), Verdict::Fail);
    let run = build_script(setup, &(format_import("g") + copy)).run();
    assert_eq!(list_row_counts(&run), ["g 0", "t 2"]);
}

#[test]
fn only_a_script_is_held_to_its_databases_rules() {
    let statements = "TRUNCATE TABLE t;\nDROP TABLE IF EXISTS u;";
    let scenario = ScenarioBuilder::new("CREATE TABLE t (id INTEGER);").text("id\n1\n").bteq("");
    assert_eq!(scenario.clone().sql(statements).run().get_exit_codes(), [0, 0]);
    let run = scenario.bteq_script(statements).run();
    assert_eq!(run.get_log().matches("Failure 3706").count(), 2);
    assert_eq!(run.get_rows("t"), ["1"]);
}

#[test]
fn a_load_into_a_table_whose_create_was_rejected_fails() {
    let run = build_script("", &format!("CREATE TABLE t (id INTEGER, id INTEGER);\n{}", format_import("t"))).run();
    assert_contains(&run.get_log(), "3807");
    assert_eq!(run.get_verdict(), Verdict::Fail);
}

#[test]
fn a_steps_table_is_found_in_any_schema_and_case() {
    for (table, expected) in [("sales.T", "sales.T 1"), ("\"T\"", "T 1")] {
        let setup =
            format!("SELECT set_config('search_path', '', false); CREATE TABLE {table} (\"Id\" int CHECK (id > 0));");
        assert_eq!(list_row_counts(&build_copy(&setup, "id\n1\n").run()), [expected]);
    }
    let run = build_copy("CREATE TABLE a.t (id int); CREATE TABLE b.t (id int);", "id\n1\n").run();
    assert_contains(&run.get_log(), "relation \"t\" does not exist");
}

#[test]
fn existing_rows_do_not_advance_a_named_sequence() {
    let run_load = |statement: &str| {
        let setup = format!("CREATE TABLE t (id serial PRIMARY KEY, v int); {statement}");
        build_copy(&setup, "v\n2\n").keys("[source.old]").text("id,v\n1,1\n").keys("[existing]; t = 'old'").run()
    };
    assert_eq!(run_load("").get_error_codes(), ["23505"]);
    assert_eq!(run_load("SELECT setval('t_id_seq', 1);").get_rows("t"), ["1,1", "2,2"]);
}

#[test]
fn an_index_a_sequence_call_or_a_setting_that_is_not_simulated_is_unchecked() {
    let statements = [
        ("CREATE INDEX ON t (f(v));", Verdict::Inconclusive),
        ("CREATE UNIQUE INDEX ON t (v) WHERE v ~ v;", Verdict::Inconclusive),
        ("SELECT setval('t_id_seq', f(id)) FROM t;", Verdict::Inconclusive),
        ("SET LOCAL session_replication_role = replica;", Verdict::Pass),
        ("SET statement_timeout = 0;", Verdict::Pass),
        ("CREATE INDEX ON t USING gin (lower((v)::text) gin_trgm_ops);", Verdict::Pass),
    ];
    for (statement, expected) in statements {
        let run = build_copy(&format!("CREATE TABLE t (id serial, v text); {statement}"), "v\na\n").run();
        assert_eq!(run.get_verdict(), expected, "{statement}");
    }
}

#[test]
fn a_generated_column_takes_no_field() {
    let setup = "CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a * 2) STORED, c int);";
    let scenario = ScenarioBuilder::new(setup).text("1,5\n").keys("header = false").step("psql", "method = 'copy'");
    assert_eq!(scenario.run().get_rows("t"), ["1,2,5"]);
    assert_eq!(ScenarioBuilder::new(setup).generate(3).step("psql", "").run().get_outcomes(), "SSS");
    assert_contains(&build_copy(setup, "a,b\n1,2\n").expect_error().message, "`b` is a generated column");
    let run = build_copy("CREATE TABLE t (a int, b int GENERATED ALWAYS AS (f(a)) STORED NOT NULL);", "a\n1\n").run();
    assert_eq!(run.get_verdict(), Verdict::Inconclusive);
}

#[test]
fn a_psql_script_resolves_the_table_of_each_copy_in_its_session() {
    let script = r#"CREATE SCHEMA "A.b"; CREATE TABLE "A.b"."T" ("Id" int); CREATE TABLE t (id int);
        SET search_path = "A.b";
\copy t FROM s
\copy "T" ("Id") FROM s
"#;
    let toml = ScenarioBuilder::new("").text("1\n").toml;
    let scenario = ScenarioBuilder::from_toml(format!("{toml}[[step]]\ntool = 'psql'\nscript = '''{script}'''"));
    let run = scenario.run();
    assert_contains(&run.get_log(), "relation \"t\" does not exist");
    assert_eq!(list_row_counts(&run), ["A.b.T 1", "t 0"]);
}

#[test]
fn dropping_what_does_not_exist_is_an_expected_error() {
    let drops = "ALTER TABLE ONLY u DROP CONSTRAINT u_pkey; ALTER TABLE t DROP CONSTRAINT t_pkey; DROP INDEX i; DROP SEQUENCE q;";
    let run = build_copy(&format!("CREATE TABLE t (id int); {drops}"), "id\n1\n").sql(drops).run();
    assert_contains(&run.get_log(), "index \"i\" does not exist");
    assert_eq!(run.get_verdict(), Verdict::Pass);
}
