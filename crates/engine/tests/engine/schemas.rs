//! Loads into tables with domains, partitions and deferred constraints, and the cost of large schemas.

use dryload_engine::runner::Run;
use dryload_protocol::view::Verdict;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const PARTITIONED_TABLE: &str = "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
    CREATE TABLE high PARTITION OF t (UNIQUE (v)) FOR VALUES FROM (10) TO (20);";

fn run_script(records: &str, script: &str) -> Run {
    let scenario = ScenarioBuilder::new("").text(records).toml;
    ScenarioBuilder::from_toml(format!("{scenario}[[step]]\ntool = 'psql'\nscript = {}\n", serde_json::json!(script)))
        .run()
}

#[test]
fn a_partitioned_table_counts_the_rows_of_its_partitions_once() {
    let run = run_script("1,a\n11,b\n12,c\n", &format!("{PARTITIONED_TABLE}\n\\copy t from s csv"));
    let report = run.build_report(false);
    assert_eq!(["t", "low", "high"].map(|name| report.tables[name]), [3, 1, 2]);
    assert_eq!(report.verdict, Verdict::Pass);
    assert_eq!(run.get_rows("high"), ["11,b", "12,c"]);
    assert!(run.iter_ledger_rows().all(|row| row.copies == 1));
}

#[test]
fn a_dump_attaches_and_indexes_partitions_around_their_data() {
    let script = "CREATE TABLE t (id int NOT NULL, v text) PARTITION BY LIST (id);
        CREATE TABLE one (id int NOT NULL, v text); CREATE TABLE two (v text, id int NOT NULL);
        ALTER TABLE ONLY t ATTACH PARTITION one FOR VALUES IN (1);
        ALTER TABLE ONLY t ATTACH PARTITION two FOR VALUES IN (2);
        COPY one (id, v) FROM stdin;\n1\ta\n\\.
        COPY two (id, v) FROM stdin;\n2\tb\n\\.
        ALTER TABLE ONLY t ADD CONSTRAINT t_pkey PRIMARY KEY (id);
        ALTER TABLE ONLY one ADD CONSTRAINT one_pkey PRIMARY KEY (id);
        ALTER INDEX t_pkey ATTACH PARTITION one_pkey;
        UPDATE t SET v = v || '!' WHERE id = 2;";
    let run = run_script("", script);
    assert_eq!(run.get_verdict(), Verdict::Pass, "{}", run.get_log());
    assert_eq!(run.get_rows("t"), ["1,a", "2,b!"]);
    assert_eq!(run.get_rows("two"), ["b!,2"]);
}

#[test]
fn a_load_reports_each_record_that_its_partition_rejects() {
    let builder = ScenarioBuilder::new(PARTITIONED_TABLE).text("id,v\n1,a\n11,a\n12,a\n25,a\n");
    let run = builder.step("psql", "method = 'insert'\npack = 1").run();
    assert_eq!(Vec::from_iter(run.iter_ledger_rows().map(|row| row.code.into_owned())), ["", "", "23505", "23514"]);
    assert_contains(&run.get_log(), "violates unique constraint \"high_v_key\"");
    assert_eq!(run.get_rows("t"), ["1,a", "11,a"]);
}

#[test]
fn a_partitioned_table_of_setup_without_partitions_is_unchecked() {
    let setup = "CREATE TABLE t (id int, v text) PARTITION BY RANGE (id);";
    let run = ScenarioBuilder::new(setup).text("id,v\n1,a\n").step("psql", "").run();
    assert_eq!(run.get_verdict(), Verdict::Inconclusive);
    assert_eq!(run.get_rows("t"), ["1,a"]);
}

#[test]
fn a_column_without_a_field_takes_the_default_and_constraints_of_its_domain() {
    let run_load = |clause: &str| {
        let setup = format!("CREATE DOMAIN d AS text {clause}; CREATE TABLE t (id int, w d);");
        ScenarioBuilder::new(&setup).text("id\n1\n").step("psql", "").run()
    };
    assert_eq!(run_load("NOT NULL DEFAULT 'x'").get_rows("t"), ["1,x"]);
    assert_contains(&run_load("NOT NULL").get_log(), "domain d does not allow null values");
    assert_contains(&run_load("CHECK (VALUE IS NOT NULL)").get_log(), "violates check constraint \"d_check\"");
}

#[test]
fn a_deferred_foreign_key_fails_the_commit_and_rolls_back_the_copy() {
    let run_transaction = |statement: &str| {
        let tables = "CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE t (id int REFERENCES p INITIALLY DEFERRED);";
        run_script("1\n", &format!("{tables} BEGIN;\n\\copy t from s csv\n{statement} COMMIT;"))
    };
    assert_eq!(run_transaction("INSERT INTO p VALUES (1);").get_verdict(), Verdict::Pass);
    let run = run_transaction("");
    assert_contains(&run.get_log(), "violates foreign key constraint \"t_id_fkey\"");
    assert_eq!(run.build_report(false).sources["s"].rolled_back, 1);
}

#[test]
fn a_constraint_that_is_added_after_a_copy_checks_its_rows() {
    let run_dump = |records: &str| {
        let constraints = "ALTER TABLE t ADD PRIMARY KEY (id); ALTER TABLE t ADD CHECK (v <> 'bad');";
        run_script(records, &format!("CREATE TABLE t (id int, v text);\n\\copy t from s csv\n{constraints}"))
    };
    assert_eq!(run_dump("1,a\n2,b\n").get_verdict(), Verdict::Pass);
    assert_contains(&run_dump("1,a\n1,b\n").get_log(), "could not create unique index \"t_pkey\"");
    assert_contains(&run_dump("1,a\n2,bad\n").get_log(), "is violated by some row");
}

#[test]
fn a_key_on_a_generated_column_rejects_a_duplicate() {
    let setup = "CREATE TABLE t (n int, half int GENERATED ALWAYS AS (n / 2) STORED UNIQUE);";
    let run = ScenarioBuilder::new(setup).text("n\n2\n3\n").step("psql", "").run();
    assert_contains(&run.get_log(), "violates unique constraint \"t_half_key\"");
}

#[test]
fn altering_a_parent_table_does_not_rebuild_its_children() {
    let count_operations = |child_count: usize| {
        let children = (0..child_count)
            .map(|index| format!("CREATE TABLE c{index} (id int REFERENCES t); INSERT INTO c{index} VALUES (1);"));
        let setup =
            format!("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1); {}", String::from_iter(children));
        let [altered, unaltered] = ["ALTER TABLE t ADD CHECK (id > 0);", "SET a.b = 1;"]
            .map(|statement| ScenarioBuilder::new(&setup).text("id\n").sql(statement).run().database.operation_count());
        altered - unaltered
    };
    assert_eq!(count_operations(20), count_operations(1));
}

#[test]
fn teradata_utility_statements_fail_for_a_missing_table() {
    let statements = [
        "HELP TABLE $;",
        "SHOW TABLE $;",
        "HELP COLUMN $.id;",
        "COLLECT STATISTICS COLUMN (id) ON $;",
        "COLLECT STATS $;",
    ];
    for statement in statements {
        let run_on = |name: &str| {
            ScenarioBuilder::new("CREATE TABLE t (id INTEGER);")
                .text("id\n")
                .bteq_script(&statement.replace('$', name))
                .run()
        };
        assert_eq!(run_on("t").get_verdict(), Verdict::Pass, "{statement}");
        assert_contains(&run_on("missing").get_log(), "3807");
    }
}

#[test]
fn teradata_ddl_alters_renames_and_drops_tables() {
    let script = "CREATE DATABASE sales FROM dbc AS PERMANENT = 100e6, NO FALLBACK;
        CREATE MULTISET TABLE sales.a, MAP = TD_MAP1 (id INTEGER COMPRESS (0, -1), b BYTE(1) COMPRESS '00'XB,
            t TIME(0) COMPRESS TIME '00:00:00') PRIMARY AMP INDEX (id) PARTITION BY COLUMN ALL BUT (b);
        CREATE MACRO sales.m AS (DELETE FROM sales.a;);
        ALTER TABLE sales.a ADD n INTEGER, DROP b, ADD id COMPRESS 1;
        ALTER TABLE sales.a RENAME n TO amount;
        RENAME TABLE sales.a TO sales.b;
        INSERT INTO sales.b (id, amount) VALUES (1, 2);
        REPLACE VIEW sales.v AS LOCKING ROW FOR ACCESS SELECT amount FROM sales.b;
        INSERT INTO t SELECT amount FROM sales.v;
        DELETE DATABASE sales ALL;
        DROP DATABASE sales;";
    let run = ScenarioBuilder::new("CREATE TABLE t (id INTEGER);").text("id\n").bteq_script(script).run();
    assert_eq!(run.get_verdict(), Verdict::Pass, "{:?}\n{}", run.list_unchecked(), run.get_log());
    assert_eq!(run.get_rows("t"), ["2"]);
    assert_eq!(Vec::from_iter(run.build_report(false).tables.into_keys()), ["t"]);
}
