//! Teradata's spellings of queries, the limits of the executor, and its fast paths. `tests/postgres/queries` compares the
//! shared semantics with a real server.

use dryload_engine::runner::Run;
use dryload_protocol::view::Verdict;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const TERADATA_SETUP: &str = "
    CREATE MULTISET TABLE s (id INTEGER, name VARCHAR(9), qty INTEGER) PRIMARY INDEX (id);
    INSERT INTO s VALUES (1, 'a', 10), (1, 'A ', 20), (2, 'b', NULL), (3, 'c', 5);
    CREATE SET TABLE t (id INTEGER NOT NULL, name VARCHAR(9), qty INTEGER) UNIQUE PRIMARY INDEX (id);
    INSERT INTO t VALUES (2, 'old', 1), (4, 'old', 1);
    CREATE MULTISET TABLE r (x VARCHAR(20), y VARCHAR(20)) NO PRIMARY INDEX;";

fn run_bteq(script: &str) -> Run {
    ScenarioBuilder::new(TERADATA_SETUP).text("").bteq_script(&format!("{script}\n")).run()
}

pub fn run_psql(data: &str, script: &str) -> Run {
    let data = serde_json::Value::from(data);
    ScenarioBuilder::from_toml(format!(
        "format = 1\n[source.s]\ntext = {data}\n[[step]]\ntool = 'psql'\nscript = '''{script}\n'''\n"
    ))
    .run()
}

#[test]
fn teradata_queries_select_the_expected_rows() {
    let cases: &[(&str, &[&str])] = &[
        ("SEL TOP 2 id, qty FROM s ORDER BY qty", &["2,", "3,5"]),
        ("SEL TOP 1 WITH TIES id, qty FROM s ORDER BY id", &["1,10", "1,20"]),
        ("SELECT id, qty * 2 AS twice FROM s WHERE twice > 20", &["1,40"]),
        ("SELECT id, COUNT(*) n FROM s GROUP BY 1 HAVING n > 1", &["1,2"]),
        ("SELECT MIN(id), COUNT(*) FROM s GROUP BY name", &["1,2", "2,1", "3,1"]),
        ("SELECT id, RANK() OVER (ORDER BY qty DESC) AS k FROM s QUALIFY k <= 2", &["1,1", "1,2"]),
        ("SELECT id, SUM(qty) OVER (ORDER BY id) FROM s WHERE id <> 2", &["1,35", "1,35", "3,35"]),
        ("SELECT id, 0 FROM s MINUS SELECT id, 0 FROM t", &["1,0", "3,0"]),
        ("SELECT 'ab', id FROM t WHERE id = 2 UNION ALL SELECT 'wxyz', id FROM t WHERE id = 4", &["ab,2", "wx,4"]),
        ("SELECT id, name FROM t WHERE id = '2'", &["2,old"]),
        ("SELECT id, name FROM t SAMPLE 2", &["2,old", "4,old"]),
        ("SELECT TableName, TableKind FROM DBC.TablesV WHERE TableName IN ('T', 'r')", &["r,O", "t,T"]),
    ];
    for (query, expected_rows) in cases {
        let run = run_bteq(&format!("LOCKING ROW FOR ACCESS INS r {query};"));
        assert_eq!(run.get_rows("r"), *expected_rows, "{query}\n{}", run.get_log());
        assert_eq!(run.get_verdict(), Verdict::Pass, "{query}");
    }
}

#[test]
fn teradata_writes_change_the_expected_rows() {
    let cases: &[(&str, &[&str])] = &[
        ("UPD t FROM s SET name = s.name WHERE t.id = s.id", &["2,b,1", "4,old,1"]),
        ("UPDATE a FROM t a, s b SET name = b.name WHERE a.id = b.id", &["2,b,1", "4,old,1"]),
        ("UPDATE t SET name = s.name WHERE t.id = s.id", &["2,b,1", "4,old,1"]),
        ("UPDATE t SET id = id + 2", &["4,old,1", "6,old,1"]),
        (
            "UPDATE t SET qty = 7 WHERE id = 5 ELSE INSERT INTO t VALUES (5, 'new', 7)",
            &["2,old,1", "4,old,1", "5,new,7"],
        ),
        ("DEL FROM t WHERE t.id = s.id", &["4,old,1"]),
        ("DELETE a FROM t a, s b WHERE a.id = b.id + 1", &[]),
        ("INSERT INTO t SELECT id, 'OLD', 1 FROM s WHERE id > 1", &["2,old,1", "3,OLD,1", "4,old,1"]),
        ("MERGE t USING VALUES (4, 9) v (k, q) ON id = k WHEN MATCHED THEN UPD SET qty = q", &["2,old,1", "4,old,9"]),
    ];
    for (statement, expected_rows) in cases {
        let run = run_bteq(&format!("{statement};"));
        assert_eq!(run.get_rows("t"), *expected_rows, "{statement}\n{}", run.get_log());
    }
}

#[test]
fn teradata_rejects_invalid_queries() {
    let cases = [
        ("UPDATE t FROM s SET qty = s.qty WHERE t.id = s.id + 1", "7547"),
        ("MERGE INTO t USING s ON t.name = s.name WHEN MATCHED THEN DELETE", "5977"),
        ("INSERT INTO t SELECT * FROM s", "2801"),
        ("SELECT id, COUNT(*) FROM s", "3504"),
        ("SELECT id FROM s, t", "3809"),
        ("SELECT * FROM s LIMIT 1", "3706"),
    ];
    for (statement, code) in cases {
        assert_contains(&run_bteq(&format!("{statement};")).get_log(), &format!("Failure {code}"));
    }
}

#[test]
fn a_volatile_copy_takes_its_types_from_the_query() {
    let run = run_bteq(
        "CREATE VOLATILE TABLE v AS (SEL id, SUM(qty) total FROM s GROUP BY id) WITH DATA PRIMARY INDEX (id) ON COMMIT PRESERVE ROWS;
         INSERT INTO r SELECT id, total / 4 FROM v;",
    );
    assert_eq!(run.get_rows("r"), ["1,7", "2,", "3,1"], "{}", run.get_log());
}

#[test]
fn a_sample_is_unchecked_unless_only_its_count_matters() {
    let counted = run_bteq("SELECT * FROM s SAMPLE 3;\n.QUIT ACTIVITYCOUNT");
    assert_eq!(counted.get_exit_codes(), [3]);
    assert_eq!(counted.list_unchecked(), []);
    assert_eq!(run_bteq("INSERT INTO r SELECT id, name FROM s SAMPLE 3;").get_verdict(), Verdict::Inconclusive);
}

#[test]
fn valid_sql_that_is_not_simulated_is_unchecked() {
    let deep_query = (0..40).fold("SELECT 1".to_owned(), |query, _| format!("SELECT * FROM ({query}) q"));
    for query in [
        "SELECT a FROM t GROUP BY ROLLUP (a)",
        "SELECT a FROM t TABLESAMPLE SYSTEM (5)",
        "SELECT xmin FROM t",
        &deep_query,
    ] {
        let run = run_psql("", &format!("CREATE TABLE t (a int);\nINSERT INTO t {query};"));
        assert_eq!(run.get_verdict(), Verdict::Inconclusive, "{query}\n{}", run.get_log());
    }
}

#[test]
fn a_query_that_does_not_parse_does_not_pass() {
    assert_ne!(run_psql("", "SELECT 1 +;").get_verdict(), Verdict::Pass);
    assert_ne!(run_bteq("SELECT * FORM s;").get_verdict(), Verdict::Pass);
}

#[test]
fn nextval_advances_only_where_it_is_evaluated() {
    let run = run_psql(
        "",
        "CREATE SEQUENCE q; CREATE TABLE t (a int);
         INSERT INTO t VALUES (nextval('q'));
         INSERT INTO t SELECT coalesce(x, nextval('q')) FROM (VALUES (7), (NULL), (8), (NULL)) v (x);",
    );
    assert_eq!(run.get_rows("t"), ["1", "2", "3", "7", "8"]);
}

fn generate_records(record_count: u32) -> String {
    (1..=record_count).map(|id| format!("{id},{},name {id}\n", id % 7)).collect()
}

#[test]
fn keyed_statements_and_joins_take_linear_work() {
    let statements = [
        "UPDATE t SET qty = 0 WHERE id = 5; DELETE FROM t WHERE id = 6;".repeat(20),
        "SELECT count(*) FROM t a JOIN t b ON a.name = b.name;".into(),
        "SELECT count(*) FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE b.name = a.name AND b.id > a.id);".into(),
        "DELETE FROM t WHERE id NOT IN (SELECT min(id) FROM t GROUP BY name);".into(),
    ];
    for statement in statements {
        let script =
            format!("CREATE TABLE t (id int PRIMARY KEY, qty int, name text);\n\\copy t FROM 's' CSV\n{statement}");
        let run = run_psql(&generate_records(2_000), &script);
        assert_eq!(run.get_verdict(), Verdict::Pass, "{}", run.get_log());
        assert!(run.database.operation_count() < 2_000 * 40, "{statement}: {}", run.database.operation_count());
    }
}

/// A subquery in place of the staging table turns the fast path off.
#[test]
fn shared_rows_equal_those_of_the_general_path() {
    let statements = [
        "INSERT INTO t SELECT id::int, qty::int, name FROM $ ON CONFLICT DO NOTHING",
        "INSERT INTO t (name, id) SELECT name, id::int FROM $ ON CONFLICT (id) DO UPDATE SET name = excluded.name",
        "INSERT INTO t SELECT id::int, qty::int, name FROM $ ON CONFLICT (id) DO UPDATE SET qty = excluded.qty, name = excluded.name",
        "MERGE INTO t USING $ ON t.id = s.id::int WHEN MATCHED THEN UPDATE SET qty = s.qty::int, name = s.name
         WHEN NOT MATCHED THEN INSERT VALUES (s.id::int, s.qty::int, s.name)",
        "MERGE INTO t USING $ ON t.id = s.id::int WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id::int)",
        "INSERT INTO t SELECT trim(id)::int, nullif(trim(qty), '')::int, upper(trim(name)) FROM $ ON CONFLICT DO NOTHING",
        "INSERT INTO t SELECT id::int + 1, coalesce(qty::numeric, 0) * 0.7, right(name || qty, 9) FROM $ ON CONFLICT DO NOTHING",
        "INSERT INTO t SELECT id::int, 2, CASE WHEN qty > '3' THEN name END FROM $ ON CONFLICT DO NOTHING",
        "MERGE INTO t USING (SELECT trim(id)::int AS id, qty, upper(name) AS name FROM $) n ON t.id = n.id
         WHEN MATCHED THEN UPDATE SET qty = n.qty::int, name = lower(n.name)
         WHEN NOT MATCHED THEN INSERT VALUES (n.id, n.qty::int, lower(n.name))",
    ];
    let last_records = [
        "",
        "3,1,again\n",
        "1100,1,again\n",
        "2000,\"\",empty\n",
        "2000,,\n",
        " 2000 ,9,high\n",
        "2000,1,name 1    too long\n",
    ];
    for statement in statements {
        for last_record in last_records {
            let [shared, general] = ["s", "(SELECT * FROM s OFFSET 0) s"].map(|source| {
                let script = format!(
                    "CREATE TABLE t (id int PRIMARY KEY, qty int DEFAULT 1 CHECK (qty < 9), name varchar(10) UNIQUE);
                     INSERT INTO t VALUES (3, 0, 'old'), (900, 0, 'older'), (5000, 0, 'kept');
                     CREATE TEMP TABLE s (id text, qty text, name text);\n\\copy s FROM 's' CSV\n{};",
                    statement.replace('$', source)
                );
                run_psql(&(generate_records(1_200) + last_record), &script)
            });
            let describe = |run: &Run| (run.get_rows("t"), run.get_outcomes(), run.get_error_codes());
            assert!(describe(&shared) == describe(&general), "{statement} with {last_record:?}\n{}", shared.get_log());
            if last_record.is_empty() {
                assert!(shared.database.operation_count() * 3 < general.database.operation_count(), "{statement}");
            }
        }
    }
}

/// An operation on the key turns the index off.
#[test]
fn in_list_on_a_key_reads_only_its_rows() {
    for condition in ["$ IN (900, 3, NULL, 3, '17', 5000)", "$ IN (1, 2, 3, 4, 5, 6, 7, 8, 9.0, 9.5) AND qty > '2'"] {
        let [probed, scanned] = ["id", "id + 0"].map(|key| {
let condition = condition.replace('$', key);
let statements = format!("INSERT INTO found (id) SELECT id FROM t WHERE {condition}; DELETE FROM t WHERE {condition};");
let script = format!("CREATE TABLE t (id int PRIMARY KEY, qty text, name text); CREATE TABLE found (position serial, id int);\n\\copy t FROM 's' CSV\n{}", statements.repeat(3));
run_psql(&generate_records(1_200), &script)
});
        assert!(!scanned.get_rows("found").is_empty());
        assert_eq!(
            [probed.get_rows("found"), probed.get_rows("t")],
            [scanned.get_rows("found"), scanned.get_rows("t")]
        );
        assert!(probed.database.operation_count() * 10 < scanned.database.operation_count(), "{condition}");
    }
}
