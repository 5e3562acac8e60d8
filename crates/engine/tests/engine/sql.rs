//! Parsing and executing SQL: DDL as databases dump it, expressions and DML.

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

#[test]
fn show_table_output_is_accepted_and_enforced() {
    let setup = r#"
        /* as SHOW TABLE prints it */
        CREATE MULTISET TABLE sales."t" ,NO FALLBACK , NO BEFORE JOURNAL, NO AFTER JOURNAL, CHECKSUM = DEFAULT,
             DEFAULT MERGEBLOCKRATIO, MAP = TD_MAP1 (
          "Order Id" INTEGER TITLE 'Id' NOT NULL,
          kind CHAR(1) CHARACTER SET LATIN NOT CASESPECIFIC DEFAULT 'N' COMPRESS ('N','Y'),
          day DATE FORMAT 'YYYY-MM-DD' NOT NULL, -- the partition
          note VARCHAR(9) DEFAULT 'none',
          CONSTRAINT kinds CHECK (kind IN ('N', 'Y')))
        UNIQUE PRIMARY INDEX upi ( "Order Id" )
        PARTITION BY RANGE_N(day BETWEEN DATE '2026-01-01' AND DATE '2026-12-31' EACH INTERVAL '1' MONTH)
        INDEX (day) ORDER BY VALUES (day);
        COLLECT STATISTICS ON sales.t COLUMN (day);"#;
    let run = ScenarioBuilder::new(setup)
        .text("order id,kind,day\n1,y,2026-05-01\n1,N,2026-05-01\n3,Q,2026-05-01\n4,N,2027-01-01\n5,,2026-12-31\n")
        .bteq("")
        .run();
    assert_eq!(run.get_error_codes(), ["", "2801", "5317", "5728", ""]);
    assert_eq!(run.get_rows("sales.t"), ["1,y,2026-05-01,none", "5,,2026-12-31,none"]);
    assert_eq!(run.build_report(false).tables["sales.t"], 2);
    assert_contains(&run.build_report(false).notices[0], "COLLECT STATISTICS");
}

#[test]
fn the_primary_index_decides_the_code_of_a_key_violation() {
    let get_error_code = |table: &str| {
        ScenarioBuilder::new(&format!("CREATE {table};"))
            .text("a,b\n1,1\n1,1\n")
            .bteq("")
            .run()
            .get_error_codes()
            .remove(1)
    };
    assert_eq!(get_error_code("TABLE t (a INT NOT NULL PRIMARY KEY, b INT)"), "2801");
    assert_eq!(get_error_code("TABLE t (a INT NOT NULL UNIQUE, b INT)"), "2801");
    assert_eq!(get_error_code("TABLE t (a INT NOT NULL PRIMARY KEY, b INT) PRIMARY INDEX (b)"), "2803");
    assert_eq!(get_error_code("TABLE t (a INT, b INT)"), "2802");
    assert_eq!(get_error_code("MULTISET TABLE t (a INT, b INT)"), "");
    assert_eq!(get_error_code("TABLE t (a INT, b INT) NO PRIMARY INDEX"), "");
}

#[test]
fn unenforced_constraints_are_reported() {
    let run = ScenarioBuilder::new("CREATE TABLE t (a INT REFERENCES WITH NO CHECK OPTION p (id), b JSON(99));")
        .text("a,b\n1,{\n")
        .bteq("")
        .run();
    assert_eq!(run.get_outcomes(), "S");
    assert_contains(&run.build_report(false).notices[0], "WITH NO CHECK OPTION");
    assert_eq!(run.list_unchecked().len(), 1);
}

#[test]
fn expressions_follow_sql_semantics() {
    let cases = [
        ("1 + 2 * 3 - -1", "8"),
        ("7 / 2", "3"),
        ("7.0 / 2", "3.5"),
        ("7 MOD 4", "3"),
        ("ABS(-1.5)", "1.5"),
        ("NULL + 1", ""),
        ("'a' || 1", "a   1"),
        ("'a' || TRIM(1)", "a1"),
        ("TRIM(LEADING '0' FROM '0070')", "70"),
        ("SUBSTR('äbc', 2, 1)", "b"),
        ("SUBSTRING('abc' FROM 0 FOR 2)", "a"),
        ("COALESCE(NULLIF('A', 'a'), 'same')", "same"),
        ("CAST('31/01/2026' AS DATE FORMAT 'DD/MM/YYYY') + 1", "26/02/01"),
        ("EXTRACT(YEAR FROM CURRENT_DATE)", "2027"),
        ("CASE 2 WHEN 1 THEN 'x' WHEN 2 THEN 'y' END", "y"),
        ("POSITION('c' IN 'abc')", "3"),
        ("CASE WHEN 'abcab' LIKE 'A%B' AND NOT 'ab' LIKE '_' THEN 1 ELSE 0 END", "1"),
        ("CASE WHEN 1 NOT IN (2, NULL) THEN 1 ELSE 0 END", "0"),
        ("CASE WHEN DATE '2026-02-01' BETWEEN '2026-01-01' AND '2026-03-01' OR NULL THEN 1 END", "1"),
    ];
    for (expression, expected) in cases {
        let run = ScenarioBuilder::new(&format!(
            "CREATE TABLE t (n INT, v VARCHAR(20)); INSERT INTO t VALUES (1, {expression});"
        ))
        .text("")
        .run();
        assert_eq!(run.get_rows("t"), [format!("1,{expected}")], "{expression}");
    }
}

#[test]
fn a_sql_step_continues_after_errors_and_a_failed_statement_changes_nothing() {
    let sql = "INSERT INTO t VALUES (NULL, 1); UPDATE t SET id = 2; UPDATE t SET id = id + 1; DELETE FROM t WHERE id = 3; DROP TABLE u;";
    let run = ScenarioBuilder::new(KEYED_TABLE).text("id,qty\n1,1\n2,2\n3,3\n").bteq("").sql(sql).run();
    assert_eq!(run.get_rows("t"), ["2,1", "4,3"]);
    assert_eq!(run.get_exit_codes(), [0, 8]);
    for line in [
        "Failure 3811",
        "Failure 2801",
        "Update completed. 3 rows changed.",
        "Delete completed. One row removed.",
        "Failure 3807",
    ] {
        assert_contains(&run.get_log(), line);
    }
    assert_eq!(run.get_outcome_counts(0).stored, 3);
    assert_eq!(run.get_outcome_counts(0).removed, 1);
}

#[test]
fn a_table_is_created_loaded_twice_changed_rolled_back_and_recreated() {
    let scenario = ScenarioBuilder::new("")
        .text("id,qty\n1,10\n2,20\n")
        .keys("[source.more]")
        .text("qty,id\n30,3\n99,2\n")
        .keys("[source.other]")
        .text("code,day\nA,2026-01-01\na,2026-01-02\n")
        .sql(KEYED_TABLE)
        .bteq("")
        .keys("[[step]]; tool = 'bteq'; source = 'more'; table = 't'")
        .sql("BT; UPDATE t SET id = 7 WHERE id = 1; INSERT INTO t VALUES (1, 0); ROLLBACK; INSERT INTO t VALUES (7, 70); INSERT INTO t VALUES (1, 0);");
    assert_eq!(scenario.run().get_rows("t"), ["1,10", "2,20", "3,30", "7,70"]);
    let run = scenario
        .sql("DROP TABLE t; CREATE TABLE t (code CHAR(1) NOT NULL PRIMARY KEY, day DATE);")
        .keys("[[step]]; tool = 'bteq'; source = 'other'; table = 't'")
        .run();
    assert_eq!(run.get_rows("t"), ["A,2026-01-01"]);
    assert_eq!(run.get_outcomes(), "SSSBSB");
    assert_eq!([0, 1, 2].map(|source| run.get_outcome_counts(source).removed), [2, 1, 0]);
}

#[test]
fn a_rollback_restores_a_dropped_table() {
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .generate(2)
        .bteq("")
        .sql("BT; DROP TABLE t; INSERT INTO t VALUES (9, 9);")
        .run();
    assert_contains(&run.get_log(), "Failure 3932");
    assert_eq!(run.get_rows("t").len(), 2);
    assert_eq!(run.get_outcome_counts(0).removed, 0);
}

#[test]
fn identity_values_are_not_reused_after_a_rollback() {
    let setup = "CREATE TABLE t (id INTEGER GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 10), qty INTEGER) UNIQUE PRIMARY INDEX (id);";
    assert_eq!(ScenarioBuilder::new(setup).text("qty\n1\nx\n3\n").bteq("pack = 2").run().get_rows("t"), ["20,3"]);
}

#[test]
fn insert_select_copies_one_table_and_teradata_drops_its_duplicate_rows_silently() {
    let setup = "CREATE MULTISET TABLE t (id INT BETWEEN 1 AND 5, qty INT); CREATE SET TABLE u (twice INT, id INT);";
    let sql = "INSERT INTO u SELECT qty * 2, id FROM t WHERE id NOT IN (SELECT qty FROM t WHERE id = 1); SELECT COUNT(*) FROM u;";
    let run = ScenarioBuilder::new(setup).text("id,qty\n1,3\n2,5\n2,5\n3,1\n6,1\n").bteq("").sql(sql).run();
    assert_eq!(run.get_rows("u"), ["10,2", "6,1"]);
    assert_eq!(run.get_exit_codes(), [8, 0]);
}

#[test]
fn keys_and_checks_can_come_after_the_table() {
    let setup = "CREATE MULTISET TABLE t (a INTEGER NOT NULL, b INTEGER) PRIMARY INDEX (b);
        INSERT INTO t VALUES (9, 9);
        CREATE UNIQUE INDEX (a) ON t;
        ALTER TABLE t ADD CONSTRAINT positive CHECK (b > 0);
        ALTER TABLE t ADD c INTEGER DEFAULT 7;";
    let run = ScenarioBuilder::new(setup).text("a,b\n1,1\n9,2\n3,0\n").bteq("").run();
    assert_eq!(run.get_error_codes(), ["", "2803", "5317"]);
    assert_eq!(run.get_rows("t"), ["1,1,7", "9,9,7"]);
}

#[test]
fn a_key_that_existing_rows_violate_is_not_added() {
    let setup =
        "CREATE MULTISET TABLE t (a INTEGER, b INTEGER); INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (1, 2);";
    let run = ScenarioBuilder::new(setup).text("a,b\n1,3\n").sql("CREATE UNIQUE INDEX (a) ON t;").bteq("").run();
    assert_ne!(run.get_exit_codes()[0], 0);
    assert_eq!(run.get_rows("t"), ["1,1", "1,2", "1,3"]);
}

#[test]
fn a_table_made_from_another_has_its_key() {
    let get_outcomes = |data_clause: &str| {
        let setup = format!(
            "CREATE TABLE o (id INTEGER NOT NULL, qty INTEGER) UNIQUE PRIMARY INDEX (id); INSERT INTO o VALUES (1, 5); CREATE TABLE t AS o {data_clause};"
        );
        ScenarioBuilder::new(&setup).text("id,qty\n1,1\n2,2\n2,3\n").bteq("").run().get_outcomes()
    };
    assert_eq!(get_outcomes("WITH NO DATA"), "SSB");
    assert_eq!(get_outcomes("WITH DATA"), "BSB");
}

#[test]
fn pg_dump_output_is_accepted_and_enforced() {
    let setup = r"SET statement_timeout = 0;
        SELECT pg_catalog.set_config('search_path', '', false);
        CREATE TABLE public.t (id integer NOT NULL, code character varying(4) NOT NULL);
        ALTER TABLE public.t OWNER TO loader;
        CREATE SEQUENCE public.t_id_seq AS integer START WITH 1 INCREMENT BY 1 NO MINVALUE NO MAXVALUE CACHE 1;
        ALTER SEQUENCE public.t_id_seq OWNED BY public.t.id;
        ALTER TABLE ONLY public.t ALTER COLUMN id SET DEFAULT nextval('public.t_id_seq'::regclass);
        ALTER TABLE ONLY public.t ADD CONSTRAINT t_pkey PRIMARY KEY (id);
        CREATE UNIQUE INDEX t_code ON public.t USING btree (code);";
    let inserts = ["a", "b", "a"].map(|code| format!("INSERT INTO t (code) VALUES ('{code}');")).concat();
    let scenario = ScenarioBuilder::new(setup).text("unused\n").sql(&inserts);
    let run = ScenarioBuilder::from_toml(format!("database = 'postgresql'\n{}", scenario.toml)).run();
    assert_eq!(run.get_rows("t"), ["1,a", "2,b"]);
    assert_contains(&run.get_log(), "violates unique constraint \"t_code\"");
}

fn build_psql_scenario(setup: &str, text: &str, method: &str) -> ScenarioBuilder {
    ScenarioBuilder::new(setup).text(text).step("psql", &format!("method = '{method}'"))
}

#[test]
fn a_cast_to_bpchar_does_not_truncate() {
    let setup = "CREATE TABLE t (a CHAR(3) CHECK (a <> 'EUR'::bpchar), b CHAR(3) DEFAULT 'USD'::bpchar);";
    assert_eq!(build_psql_scenario(setup, "a\nEUR\nE\n", "insert").run().get_rows("t"), ["E,USD"]);
}

#[test]
fn a_subquery_is_compared_across_types() {
    let setup = "CREATE TABLE t (id INTEGER, code VARCHAR(5)); CREATE TABLE u (code VARCHAR(5), id FLOAT); INSERT INTO u VALUES ('01', 2);";
    let get_remaining_rows = |filter: &str| {
        let scenario = ScenarioBuilder::new(setup).text("id,code\n1,1\n2,2\n3,3\n").bteq("");
        scenario.sql(&format!("DELETE FROM t WHERE {filter};")).run().get_rows("t")
    };
    assert_eq!(get_remaining_rows("id IN (SELECT code FROM u)"), ["2,2", "3,3"]);
    assert_eq!(get_remaining_rows("id IN (SELECT id FROM u)"), ["1,1", "3,3"]);
    assert_eq!(get_remaining_rows("code NOT IN (SELECT id FROM u)"), ["2,2"]);
}

#[test]
fn a_long_quotient_does_not_overflow() {
    let setup = "CREATE TABLE t (a DECIMAL(38,18)); INSERT INTO t VALUES (35); UPDATE t SET a = a / 2;";
    assert_eq!(ScenarioBuilder::new(setup).text("a\n").bteq("").run().get_rows("t"), ["17.500000000000000000"]);
    let setup = "CREATE TABLE t (a NUMERIC(12,2)); INSERT INTO t VALUES (500000.00 / 1.19 / 12);";
    assert_eq!(build_psql_scenario(setup, "a\n", "copy").run().get_rows("t"), ["35014.01"]);
}

#[test]
fn explicit_identity_values_are_handled_per_dialect() {
    let setup = "CREATE TABLE t (id INTEGER GENERATED ALWAYS AS IDENTITY, b INTEGER);";
    let text = "id,b\n7,1\n";
    assert_eq!(ScenarioBuilder::new(setup).text(text).bteq("").run().get_rows("t"), ["1,1"]);
    assert_eq!(build_psql_scenario(setup, text, "copy").run().get_rows("t"), ["7,1"]);
    for tool in ["psql", "gsql", "spring_batch"] {
        assert_contains(&ScenarioBuilder::new(setup).text(text).step(tool, "").expect_error().message, "428C9");
    }
}

#[test]
fn identities_continue_after_existing_rows_and_overflow_with_their_type() {
    let setup = "CREATE TABLE t (id BYTEINT GENERATED ALWAYS AS IDENTITY, b INTEGER);";
    let scenario = ScenarioBuilder::new(setup).text("b\n1\n2\n").keys("[source.old]").text("id,b\n126,0\n");
    let run = scenario.keys("[existing]; t = 'old'").bteq("").run();
    assert_eq!(run.get_outcomes(), "SB");
    assert_eq!(run.get_rows("t"), ["126,0", "127,1"]);
    let setup = "CREATE TABLE t (b INTEGER); INSERT INTO t VALUES (5); ALTER TABLE t ADD COLUMN id SERIAL;";
    assert_eq!(build_psql_scenario(setup, "b\n6\n", "copy").run().get_rows("t"), ["5,1", "6,2"]);
}

#[test]
fn nothing_cascades_to_an_empty_table() {
    let setup =
        format!("{KEYED_TABLE} CREATE TABLE c (id INTEGER REFERENCES t (id) ON DELETE CASCADE); DELETE FROM t;");
    assert_eq!(build_psql_scenario(&setup, "id,qty\n1,1\n", "copy").run().get_outcomes(), "S");
}

#[test]
fn nested_operator_chains_hit_the_expression_size_limit() {
    let expression = (0..40).fold("1".to_owned(), |inner, _| format!("({inner}{})", "+a".repeat(40)));
    assert_contains(
        &ScenarioBuilder::new(&format!("CREATE TABLE t (a INT CHECK ({expression} > 0));"))
            .text("")
            .expect_error()
            .message,
        "too large",
    );
}

#[test]
fn a_column_may_be_called_sysdate() {
    let scenario = ScenarioBuilder::new("CREATE TABLE t (sysdate INT CHECK (sysdate > 0));").text("sysdate\n1\n0\n");
    assert_eq!(scenario.bteq("").run().get_outcomes(), "SB");
}
