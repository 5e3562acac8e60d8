//! Each construct that is not simulated is unchecked if it could change the outcome, and is not listed otherwise.

use dryload_engine::runner::{Engine, Run};
use dryload_protocol::view::{UncheckedItem, Verdict};

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const TABLE: &str = "CREATE TABLE t (id INTEGER, v VARCHAR(9));";
const RECORDS: &str = "id,v\n1,a\n2,b\n";
const IMPORT: &str = ".IMPORT VARTEXT ',' FILE = s, SKIP = 1\n.REPEAT *\nUSING (id VARCHAR(9), v VARCHAR(9)) INSERT INTO t VALUES (:id, :v);";

fn build_load(setup: &str) -> ScenarioBuilder {
    ScenarioBuilder::new(setup).text(RECORDS).step("psql", "")
}

fn run_script(script: &str) -> Run {
    ScenarioBuilder::new(TABLE).text(RECORDS).bteq_script(script).run()
}

#[track_caller]
fn assert_unchecked(run: &Run, fragment: &str) {
    let items = run.list_unchecked();
    assert_eq!((run.get_verdict(), items.len()), (Verdict::Inconclusive, 1), "{items:?}\n{}", run.plan.scenario.text);
    assert_contains(&items[0].reason, fragment);
}

#[track_caller]
fn assert_passes(run: &Run) {
    assert_eq!((run.get_verdict(), run.list_unchecked()), (Verdict::Pass, Vec::new()), "{}", run.plan.scenario.text);
}

const TABLE_OBJECTS: [(&str, &str); 6] = [
    ("CREATE TRIGGER x BEFORE INSERT OR UPDATE OF v ON t FOR EACH ROW EXECUTE FUNCTION f();", "The trigger x"),
    ("REPLACE TRIGGER x AFTER INSERT ON t FOR EACH ROW (DELETE FROM u; DELETE FROM w;);", "The trigger x"),
    ("CREATE TRIGGER x AFTER INSERT ON t BEGIN ATOMIC DELETE FROM u; END;", "The trigger x"),
    ("CREATE RULE x AS ON INSERT TO t DO INSTEAD NOTHING;", "The rule x"),
    ("CREATE POLICY x ON t USING (id > 1);", "The policy x"),
    ("ALTER TABLE t ENABLE ROW LEVEL SECURITY;", "Row security"),
];

#[test]
fn a_trigger_rule_or_policy_is_unchecked_only_if_its_table_is_written_afterwards() {
    for (definition, reason) in TABLE_OBJECTS {
        assert_unchecked(&build_load(&format!("{TABLE} {definition}")).run(), reason);
        assert_passes(&build_load(TABLE).sql(definition).run());
        assert_passes(
            &build_load(&format!("{TABLE} CREATE TABLE o (id INTEGER); {}", definition.replace(" t ", " o "))).run(),
        );
    }
}

#[test]
fn a_trigger_applies_to_its_own_events_and_lasts_as_long_as_its_table() {
    let on_delete = format!("{TABLE} CREATE TRIGGER x AFTER DELETE ON t EXECUTE FUNCTION f();");
    assert_passes(&build_load(&on_delete).run());
    assert_unchecked(&build_load(&on_delete).sql("DELETE FROM t WHERE id = 9;").run(), "The trigger x");
    let on_truncate = on_delete.replace("DELETE", "TRUNCATE");
    assert_unchecked(&build_load(&on_truncate).sql("TRUNCATE t;").run(), "The trigger x");
    let on_insert = on_delete.replace("DELETE", "INSERT");
    assert_unchecked(&build_load(&format!("{on_insert} ALTER TABLE t ADD UNIQUE (id);")).run(), "The trigger x");
    assert_passes(&build_load(&format!("{on_insert} DROP TABLE t; {TABLE}")).run());
    assert_passes(&build_load(&format!("{on_insert} DROP TRIGGER x ON t;")).run());
    let disabled = format!("{on_insert} ALTER TABLE t DISABLE TRIGGER ALL;");
    assert_passes(&build_load(&disabled).run());
    assert_unchecked(&build_load(&format!("{disabled} ALTER TABLE t ENABLE TRIGGER x;")).run(), "The trigger x");
}

#[test]
fn a_constraint_that_is_not_simulated_is_unchecked_once_its_table_has_rows() {
    let constraints = [
        ("CHECK (is_valid(v))", "The function IS_VALID"),
        ("CHECK (v ~ v AND id > 0)", "The operator ~"),
        ("CHECK (CURRENT_DATE > DATE '2000-01-01')", "current date"),
        ("EXCLUDE USING gist (id WITH =) WHERE (id > 0)", "EXCLUDE"),
        ("FOREIGN KEY (id) REFERENCES WITH CHECK OPTION t (id)", "WITH CHECK OPTION"),
    ];
    for (constraint, reason) in constraints {
        let create = |name: &str| format!("CREATE TABLE {name} (id INTEGER, v VARCHAR(9), CONSTRAINT c {constraint});");
        assert_unchecked(&build_load(&create("t")).run(), reason);
        assert_unchecked(&build_load(TABLE).sql(&format!("ALTER TABLE t ADD {constraint};")).run(), reason);
        assert_passes(&build_load(&format!("{TABLE} {}", create("o"))).run());
    }
}

#[test]
fn other_table_features_that_are_not_simulated_are_unchecked() {
    let tables = [
        ("(id INTEGER, v VARCHAR(9) CHARACTER SET KANJISJIS)", "KANJISJIS"),
        ("(id INTEGER, v VARCHAR(9), PERIOD FOR p (a, b) AS VALIDTIME)", "PERIOD FOR"),
        ("(id INTEGER, v VARCHAR(9)) PARTITION BY (id MOD 4)", "Partitioning"),
    ];
    for (table, reason) in tables {
        assert_unchecked(
            &ScenarioBuilder::new(&format!("CREATE TABLE t {table};")).text(RECORDS).bteq("").run(),
            reason,
        );
    }
}

#[test]
fn other_constraints_are_enforced_beside_an_unchecked_one() {
    let run =
        build_load("CREATE TABLE t (id INTEGER CHECK (f(id)) CHECK (id < 2), v VARCHAR(9) UNIQUE DEFERRABLE);").run();
    assert_eq!((run.get_verdict(), run.get_outcomes()), (Verdict::Fail, "SB".into()));
}

#[test]
fn a_syntax_error_in_a_constraint_is_still_an_error() {
    assert_contains(&build_load("CREATE TABLE t (id INTEGER CHECK (id >));").expect_error().message, "Expected");
}

#[test]
fn an_unknown_default_is_unchecked_only_where_it_is_used_and_violates_nothing() {
    for default in ["make_key()", "app.make_key('a', 1)::text"] {
        let setup = format!("CREATE TABLE t (id INTEGER, v VARCHAR(9), k TEXT DEFAULT {default} NOT NULL UNIQUE);");
        let run = build_load(&setup).run();
        assert_unchecked(&run, default);
        assert_eq!(run.get_outcomes(), "SS");
        let supply_key =
            |key: &str| ScenarioBuilder::new(&setup).text(&format!("id,v,k\n1,a,{key}\n")).step("psql", "").run();
        assert_passes(&supply_key("x"));
        assert_unchecked(&supply_key(""), default);
    }
}

#[test]
fn a_type_or_parent_that_is_not_simulated_is_unchecked_only_for_a_value_other_than_null() {
    for (column, reason) in [("XML", "The type XML of v"), ("VARCHAR(9) REFERENCES p (id)", "p is not declared")] {
        let scenario = ScenarioBuilder::new(&format!("CREATE TABLE t (id INTEGER, v {column});"));
        assert_unchecked(&scenario.clone().text("id,v\n1,\n2,a\n").bteq("").run(), reason);
        let only_nulls = scenario.text("id,v\n1,\n2,\n").bteq("");
        assert_passes(&only_nulls.run());
        assert_unchecked(&only_nulls.sql("INSERT INTO t VALUES (3, 'a');").run(), reason);
    }
}

#[test]
fn a_skipped_statement_is_unchecked_if_it_may_write() {
    let statements = [
        ("CALL p(1);", "CALL"),
        ("DO $$ BEGIN DELETE FROM t; END $$;", "DO"),
        ("EXEC m;", "EXEC"),
        ("WITH d AS (DELETE FROM t RETURNING f(id)) SELECT 1;", "The function"),
        ("SELECT app.refresh(1);", "The function app.refresh"),
        ("SELECT * FROM refresh();", "The function refresh"),
        ("SELECT f(id) INTO u FROM t;", "SELECT … INTO"),
        ("UPDATE t SET v = f(v);", "The function"),
        ("INSERT INTO t SELECT id, v FROM t GROUP BY ROLLUP (id, v);", "A grouping set"),
        ("ALTER TABLE t NOT OF;", "This ALTER TABLE"),
        ("CREATE JOIN INDEX j AS SELECT id FROM t;", "JOIN INDEX"),
        ("SET ROLE loader;", "SET ROLE"),
    ];
    for (statement, reason) in statements {
        let run = build_load(TABLE).sql(statement).run();
        assert_unchecked(&run, reason);
        assert_eq!(run.get_rows("t"), ["1,a", "2,b"]);
    }
}

#[test]
fn a_statement_that_cannot_change_the_outcome_is_not_listed() {
    let statements = "GRANT SELECT ON t TO r; COMMENT ON TABLE t IS 'x'; SELECT count(*) FROM t; SELECT now();
        SELECT md5(v) FROM t; DROP TRIGGER IF EXISTS x ON t;
        CREATE FUNCTION f() RETURNS trigger AS $$ BEGIN RETURN NEW; END $$ LANGUAGE plpgsql;
        REPLACE PROCEDURE p() BEGIN IF 1 = 1 THEN DELETE FROM t; END IF; SET a = CASE WHEN 1 = 1 THEN 1 END; END;
        INSERT INTO t VALUES (3, 'c');";
    let run = build_load(TABLE).sql(statements).run();
    assert_passes(&run);
    assert_eq!(run.get_rows("t").len(), 3);
}

#[test]
fn an_item_names_its_table_file_and_line() {
    let mut engine = Engine::default();
    engine.register_file("t.sql".into(), "CREATE TABLE t (id INTEGER,\n v VARCHAR(9) CHECK (f(v)));".into());
    engine.register_file("l.btq".into(), format!("ALTER TABLE t ADD UNIQUE (id);\n.OS rm s\n{IMPORT}").into());
    let scenario = format!(
        "format = 1\nsetup_file = 't.sql'\nsource.s.text = {RECORDS:?}\nstep = [{{ tool = 'bteq', script_file = 'l.btq' }}]"
    );
    let items = engine.run(&scenario).unwrap().list_unchecked();
    assert_eq!(Vec::from_iter(items.iter().map(UncheckedItem::format_location)), ["l.btq, line 2", "t; t.sql, line 2"]);
}

#[test]
fn a_bteq_command_that_reaches_outside_the_script_is_unchecked() {
    let commands = [
        (".OS sort -o s s", ".OS"),
        (".RUN FILE = more.btq", ".RUN"),
        ("SELECT * FROM DBC.DiskSpaceV;\n.IF ACTIVITYCOUNT = 0 THEN .QUIT 8", "ACTIVITYCOUNT"),
        ("SELECT * FROM DBC.DiskSpaceV;\n.IF ERRORCODE <> 0 THEN .QUIT 8", "ERRORCODE"),
        (
            "SEL * FROM DBC.DiskSpaceV;\n.IF ERRORLEVEL > 0 THEN\n.ELSEIF ACTIVITYCOUNT > 0 THEN\n.ENDIF",
            "ACTIVITYCOUNT",
        ),
    ];
    for (command, reason) in commands {
        assert_unchecked(&run_script(&format!("{command}\n{IMPORT}")), reason);
    }
}

#[test]
fn a_bteq_command_that_cannot_change_the_outcome_is_not_listed() {
    let endings = [
        ".IF ERRORCODE <> 0 THEN .OS mail admin",
        ".QUIT\n.RUN FILE = more.btq",
        ".SET SESSIONS 4",
        ".EXPORT REPORT FILE = out.txt\nSELECT * FROM t;\n.EXPORT RESET",
        "SELECT * FROM t;\nDELETE FROM t WHERE id = 9;\n.IF ACTIVITYCOUNT > 0 THEN .QUIT 8",
    ];
    for ending in endings {
        assert_passes(&run_script(&format!("{IMPORT}\n{ending}")));
    }
}

#[test]
fn a_bteq_error_is_expected_if_the_script_names_its_code_or_probes_for_it() {
    let get_verdict = |lines: &str| run_script(&format!("{lines}\n.LABEL NEXT\n{IMPORT}\n.QUIT 0")).get_verdict();
    assert_eq!(get_verdict("DELETE FROM u;\n.IF ERRORCODE = 3807 THEN .GOTO NEXT"), Verdict::Pass);
    assert_eq!(get_verdict(".SET ERRORLEVEL 3807 SEVERITY 0\nDELETE FROM u;"), Verdict::Pass);
    assert_eq!(get_verdict(&format!("{TABLE}\n.IF ERRORCODE <> 0 THEN .GOTO NEXT")), Verdict::Pass);
    assert_eq!(get_verdict("DELETE FROM u;\n.IF ERRORCODE = 2801 THEN .GOTO NEXT"), Verdict::Fail);
    assert_eq!(get_verdict("DELETE FROM u;\n.IF ERRORCODE <> 0 THEN .GOTO NEXT"), Verdict::Fail);
}

#[test]
fn a_repeat_count_filters_the_other_records_but_a_missing_repeat_loses_them() {
    for repeat in [".REPEAT 1", ".REPEAT RECS 1"] {
        let run = run_script(&IMPORT.replace(".REPEAT *", repeat));
        assert_passes(&run);
        assert_eq!(run.get_outcome_counts(0).filtered, 1);
    }
    assert_eq!(run_script(&IMPORT.replace(".REPEAT *\n", "")).get_verdict(), Verdict::Fail);
}

#[test]
fn a_statement_cascades_and_a_load_that_could_is_unchecked() {
    let setup = "CREATE TABLE p (id INTEGER PRIMARY KEY); INSERT INTO p VALUES (1), (2);
        CREATE TABLE t (id INTEGER REFERENCES p ON DELETE CASCADE, v VARCHAR(9));";
    assert_passes(&build_load(setup).run());
    assert_eq!(build_load(setup).sql("DELETE FROM p WHERE id = 1;").run().get_rows("t").len(), 1);
    let delete =
        "[source.keys]; text = \"id\\n1\"; [[step]]; tool = 'psql'; source = 'keys'; table = 'p'; operation = 'delete'";
    assert_unchecked(&build_load(setup).keys(delete).run(), "could cascade to t");
}

fn run_psql_script(script: &str) -> Run {
    let scenario = build_load(TABLE);
    ScenarioBuilder::from_toml(format!("{}[[step]]\ntool = 'psql'\nscript = '''{script}\n'''\n", scenario.toml)).run()
}

#[test]
fn a_script_fails_to_query_a_missing_table() {
    for query in [
        "SELECT count(*) FROM missing;",
        "SELECT 1 FROM t, missing;",
        "SELECT 1 FROM t a LEFT JOIN missing b ON a.id = b.id;",
        "SELECT 1 FROM t WHERE id IN (SELECT id FROM missing);",
        "CREATE VIEW missing AS SELECT * FROM t; DROP VIEW missing; SELECT * FROM missing;",
    ] {
        let run = run_psql_script(query);
        assert_eq!(run.get_verdict(), Verdict::Fail, "{query}");
        assert_contains(&run.get_log(), "relation \"missing\" does not exist");
    }
    let run = run_script(&format!("{IMPORT}\nSELECT * FROM missing;\n.QUIT ERRORCODE"));
    assert_eq!((run.get_exit_codes(), run.list_unchecked()), (vec![3807_u32 as u8], Vec::new()));
}

#[test]
fn a_query_may_read_views_system_tables_and_functions() {
    assert_passes(&run_psql_script(
        "CREATE VIEW w AS SELECT * FROM t; CREATE SEQUENCE q; SELECT * FROM w, q, pg_class, information_schema.tables;
        SELECT trim(BOTH 'x' FROM v), v IS DISTINCT FROM v FROM t, generate_series(1, 2) g ORDER BY id, v;
        SELECT * FROM (WITH a AS (SELECT 1), b AS (SELECT 2) SELECT * FROM a, b) c;",
    ));
    assert_passes(&run_script(&format!("{IMPORT}\nSELECT * FROM DBC.TablesV;\nDATABASE dbc;\nSEL * FROM TablesV;")));
    assert_passes(&build_load(TABLE).sql("SELECT * FROM missing;").run());
    assert_unchecked(&run_psql_script("CREATE EXTENSION postgis; SELECT * FROM spatial_ref_sys;"), "spatial_ref_sys");
}

#[test]
fn a_long_btree_entry_is_unchecked() {
    let run_load = |definition: &str, length: usize| {
        let setup = format!("CREATE TABLE t (id INTEGER, v TEXT); {definition}");
        ScenarioBuilder::new(&setup).text(&format!("id,v\n1,{}\n", "x".repeat(length))).step("psql", "").run()
    };
    for definition in ["ALTER TABLE t ADD UNIQUE (v);", "CREATE INDEX ON t USING btree (id, lower(v));"] {
        assert_unchecked(&run_load(definition, 2_693), "may exceed 2704 bytes");
        assert_passes(&run_load(definition, 2_600));
    }
    assert_passes(&run_load("CREATE INDEX ON t USING hash (v); CREATE INDEX ON t (id);", 9_000));
    let insert = format!("CREATE INDEX ON t (v); INSERT INTO t VALUES (2, '{}');", "x".repeat(3_000));
    assert_unchecked(&run_load(&insert, 1), "may exceed 2704 bytes");
}

#[test]
fn a_conversion_of_a_zoned_timestamp_is_unchecked_outside_utc() {
    let tables =
        "CREATE TABLE u (zoned TIMESTAMPTZ, plain TIMESTAMP, day DATE); INSERT INTO u (zoned) VALUES ('2026-01-01');";
    for statement in [
        "UPDATE u SET plain = zoned;",
        "UPDATE u SET zoned = day;",
        "DELETE FROM u WHERE zoned::date = '2026-01-01';",
        "INSERT INTO u (day) SELECT zoned FROM u;",
        "INSERT INTO u (zoned) VALUES (TIMESTAMP '2026-01-01 00:00:00');",
        "ALTER TABLE u ADD CHECK (zoned::date > '2020-01-01');",
    ] {
        assert_passes(&run_psql_script(&format!("{tables} {statement}")));
        assert_unchecked(&run_psql_script(&format!("SET TIME ZONE 'Asia/Tokyo'; {tables} {statement}")), "in the zone");
    }
    assert_passes(&run_psql_script(&format!("SET TIME ZONE 'Asia/Tokyo'; {tables} UPDATE u SET plain = day;")));
}

#[test]
fn a_key_on_a_json_column_fails_in_a_script_and_is_unchecked_in_setup() {
    for definition in
        ["(v JSON PRIMARY KEY)", "(v JSON); CREATE UNIQUE INDEX ON u (v)", "(v JSON); CREATE INDEX ON u (v)"]
    {
        let sql = format!("CREATE TABLE u {definition}; INSERT INTO u VALUES ('1');");
        assert_contains(&run_psql_script(&sql).get_log(), "data type json has no default operator class");
        assert_unchecked(&build_load(&format!("{TABLE} {sql}")).run(), "JSON column v");
    }
}

#[track_caller]
fn assert_inconclusive(run: &Run, fragment: &str) {
    let reasons = Vec::from_iter(run.list_unchecked().into_iter().map(|item| item.reason)).join("\n");
    assert_eq!(run.get_verdict(), Verdict::Inconclusive, "{reasons}\n{}", run.plan.scenario.text);
    assert_contains(&reasons, fragment);
}

#[test]
fn a_column_with_an_unknown_type_format_or_sequence_expression_is_loaded() {
    for (tool, column, fragment) in [
        ("bteq", "v my_type", "The type my_type is unknown"),
        ("psql", "v my_type", "The type my_type is unknown"),
        ("bteq", "v DATE FORMAT 'YYYYQ' CHECK (v > DATE '2020-01-01')", "The format 'YYYYQ' of v"),
        ("psql", "v TEXT, n INTEGER NOT NULL DEFAULT nextval('q') + 1", "The default nextval('q') + 1"),
    ] {
        let run =
            ScenarioBuilder::new(&format!("CREATE TABLE t (id INTEGER, {column});")).text(RECORDS).step(tool, "").run();
        assert_inconclusive(&run, fragment);
        assert_eq!(run.get_outcomes(), "SS");
    }
}

#[test]
fn only_the_action_for_the_operation_of_a_load_is_unchecked() {
    let setup = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, v VARCHAR(9));
        CREATE TABLE u (id INTEGER REFERENCES t ON DELETE CASCADE);
        INSERT INTO t VALUES (1, 'x'), (2, 'y'); INSERT INTO u VALUES (1);";
    let run_load = |keys: &str| ScenarioBuilder::new(setup).text(RECORDS).bteq(keys).run();
    let run = run_load("operation = 'delete'");
    assert_unchecked(&run, "could cascade to u");
    assert!(run.get_rows("t").is_empty());
    assert_passes(&run_load("operation = 'update'"));
}

#[test]
fn a_drop_of_several_objects_is_atomic_and_allows_foreign_keys_among_them() {
    let tables = "CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (id INTEGER REFERENCES a); CREATE TABLE c (id INTEGER);";
    let others = "CREATE SEQUENCE p; CREATE SEQUENCE q; CREATE INDEX i ON t (id); CREATE INDEX j ON t (v);";
    let drops = "DROP TABLE a, b, c, a; DROP SEQUENCE IF EXISTS p, missing, q; DROP INDEX i, j;";
    assert_passes(&run_psql_script(&format!("{tables} {others} {drops} {tables} {others}")));
    for (statement, message) in
        [("DROP TABLE c, a;", "other objects depend"), ("DROP TABLE c, missing;", "does not exist")]
    {
        let run = run_psql_script(&format!("{tables} {statement} INSERT INTO c VALUES (1);"));
        assert_contains(&run.get_log(), message);
        assert_eq!((run.get_verdict(), run.get_rows("c")), (Verdict::Fail, vec!["1".to_owned()]));
    }
    assert_contains(&run_script("DROP TABLE t, u;").get_log(), "3706");
}

#[test]
fn dropping_a_unique_index_admits_duplicates() {
    let setup =
        "CREATE MULTISET TABLE t (id INTEGER, v VARCHAR(9)) PRIMARY INDEX (id) UNIQUE INDEX u (v) INDEX n (id);";
    for (index, outcomes) in [("u", "SS"), ("(v)", "SS"), ("n", "SB")] {
        let scenario = ScenarioBuilder::new(setup).text("id,v\n1,a\n2,a\n").sql(&format!("DROP INDEX {index} ON t;"));
        assert_eq!(scenario.bteq("").run().get_outcomes(), outcomes);
    }
}

#[test]
fn a_bteq_script_continues_after_a_command_that_is_not_simulated() {
    for (command, fragment) in [
        (".COMPILE FILE = secret", "The command .COMPILE"),
        (".SET SESSION CHARSET 'EBCDIC037_0E'", "EBCDIC037_0E"),
        ("ECHO '.SET WIDTH 80';", "ECHO"),
        (".IF ERRORCODE = 0 THEN .SET SESSION TRANSACTION ANSI", "conditional session mode"),
    ] {
        let run = run_script(&format!("{command}\n{IMPORT}"));
        assert_unchecked(&run, fragment);
        assert_eq!(run.get_outcomes(), "SS");
        assert!(!run.get_log().contains("secret"));
    }
    let run = run_script(&format!(".IF ERRORCODE = 0 THEN {IMPORT}"));
    assert_unchecked(&run, "The condition of an import");
    assert_eq!(run.get_outcomes(), "SS");
}

#[test]
fn a_using_request_that_is_not_simulated_is_skipped() {
    for (old_text, new_text, fragment) in [
        (":v)", "SOUNDEX(:v))", "The function SOUNDEX"),
        (":v)", "CAST(:v AS DATE FORMAT 'YYYYQ'))", "The format 'YYYYQ'"),
        (":v);", ":v)\n; INSERT INTO t VALUES (:id, :v);", "Several statements"),
        ("INSERT INTO t VALUES (:id, :v)", "DELETE FROM t WHERE id > :id", "Only a WHERE"),
        ("VARTEXT ','", "DATA", ".IMPORT DATA"),
    ] {
        let run = run_script(&format!("{}\nINSERT INTO t VALUES (7, 'z');", IMPORT.replace(old_text, new_text)));
        assert_inconclusive(&run, fragment);
        assert_eq!(run.get_rows("t"), ["7,z"]);
    }
}
