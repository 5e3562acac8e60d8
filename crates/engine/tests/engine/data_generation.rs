//! Generated records, and the defects that are injected into them.

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

pub const CONSTRAINED_TABLES: &str =
    "CREATE TABLE p (id INTEGER NOT NULL PRIMARY KEY); INSERT INTO p VALUES (7); INSERT INTO p VALUES (8);
    CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, ref VARCHAR(14) NOT NULL UNIQUE, parent INTEGER REFERENCES p,
    item VARCHAR(8), day DATE, qty INTEGER CHECK (qty > 0));";

#[test]
fn generated_records_satisfy_their_table() {
    let tables = [
        "t (id SMALLINT NOT NULL PRIMARY KEY CHECK (id BETWEEN 5000 AND 9000), rate DECIMAL(3,3), big BIGINT CHECK (big < -5), f FLOAT)",
        "t (code CHAR(2) NOT NULL PRIMARY KEY, kind CHAR(1) CHECK (kind IN ('a', 'b')), mail VARCHAR(40) CHECK (mail LIKE '%@%'))",
        "t (flag BYTEINT, line BYTEINT, PRIMARY KEY (flag, line))",
        "t (id INTEGER NOT NULL PRIMARY KEY CHECK (id MOD 2 = 0), iso VARCHAR(9) CHECK (CHAR_LENGTH(iso) = 3), n INT CHECK (n = 0 OR n > 500))",
        "t (ordered DATE FORMAT 'DD/MM/YYYY', shipped DATE FORMAT 'YYMMDD', seen TIMESTAMP(0), at TIME, CHECK (shipped <> ordered))",
        "t (id INTEGER NOT NULL PRIMARY KEY, boss INTEGER NOT NULL REFERENCES t (id), low INT, high INT, CHECK (high > low + 50))",
        "t (day DATE NOT NULL, n INT) PRIMARY INDEX (n) PARTITION BY RANGE_N(day BETWEEN DATE '2019-01-01' AND DATE '2019-01-31')",
        "t (id INTEGER NOT NULL PRIMARY KEY, n INT); INSERT INTO t VALUES (3, 3)",
    ];
    for table in tables {
        let outcome_counts =
            ScenarioBuilder::new(&format!("CREATE TABLE {table};")).generate(500).bteq("").run().get_outcome_counts(0);
        assert_eq!(outcome_counts.stored, 500, "{table}");
        assert_eq!(outcome_counts.altered, 0, "{table}");
    }
}

#[test]
fn generated_children_reference_generated_parents_even_if_rejected() {
    let run_with_defects = |defects: &str| {
        ScenarioBuilder::new("CREATE TABLE p (id INT NOT NULL PRIMARY KEY); CREATE TABLE t (n INT, p INT NOT NULL REFERENCES p);")
            .generate(50)
            .keys(&format!("[source.p]; generate = {{ table = 'p', records = 5 }}; {defects}; [[step]]; tool = 'bteq'; source = 'p'; table = 'p'"))
            .bteq("")
            .run()
    };
    let clean_rows = run_with_defects("").get_rows("t");
    let damaged_rows = run_with_defects("defects = [{ kind = 'bad_number', records = [1] }]").get_rows("t");
    assert_eq!(clean_rows.len(), 50);
    assert_eq!(damaged_rows, clean_rows.into_iter().filter(|row| !row.ends_with(",1")).collect::<Vec<_>>());
}

#[test]
fn an_impossible_table_names_its_constraint() {
    let format_error = |setup: &str| ScenarioBuilder::new(setup).generate(500).bteq("").expect_error().message;
    assert_contains(&format_error("CREATE TABLE t (id BYTEINT NOT NULL PRIMARY KEY);"), "the unique key on (id)");
    assert_contains(
        &format_error("CREATE TABLE t (id INT, n INT CHECK (n > 5 AND n < 5));"),
        "CHECK (n > 5 AND n < 5)",
    );
    assert_contains(
        &format_error("CREATE TABLE p (id INT NOT NULL PRIMARY KEY); CREATE TABLE t (p INT NOT NULL REFERENCES p);"),
        "foreign key on (p)",
    );
}

#[test]
fn each_defect_gets_its_own_error() {
    let kinds = [
        ("malformed", "2673"),
        ("bad_number", "2621"),
        ("bad_date", "2666"),
        ("null", "3604"),
        ("check", "5317"),
        ("orphan", "2700"),
        ("already_loaded", "2801"),
        ("repeat", "2801"),
        ("key_clash", "2801"),
    ];
    for (kind, code) in kinds {
        assert_eq!(
            ScenarioBuilder::new(CONSTRAINED_TABLES).generate(4).defect(kind, &[2, 3]).bteq("").run().get_error_codes(),
            ["", code, code, ""],
            "{kind}"
        );
    }
    let too_long = ScenarioBuilder::new(CONSTRAINED_TABLES).generate(3).defect("too_long", &[2]);
    assert_eq!(too_long.clone().bteq("").run().get_outcome_counts(0).altered, 1);
    assert_eq!(too_long.bteq("mode = 'ansi'").run().get_error_codes(), ["", "3996", ""]);
}

#[test]
fn a_defect_applies_to_the_named_column_and_the_last_takes_precedence() {
    let run = ScenarioBuilder::new(CONSTRAINED_TABLES)
        .generate(3)
        .defect("malformed", &[1, 2])
        .defect("key_clash", &[2])
        .keys("column = 'ref'")
        .bteq("")
        .run();
    assert_eq!(run.get_error_codes(), ["2673", "", ""]);
    let run = ScenarioBuilder::new(CONSTRAINED_TABLES)
        .generate(3)
        .defect("key_clash", &[2])
        .keys("column = 'ref'")
        .bteq("")
        .run();
    assert_eq!(run.get_error_codes(), ["", "2803", ""]);
    let edited = ScenarioBuilder::new(KEYED_TABLE)
        .generate(2)
        .keys("edits = [{ record = 1, text = '5,6' }]")
        .defect("malformed", &[1, 2])
        .bteq("")
        .run();
    assert_eq!(edited.get_rows("t"), ["5,6"]);
}

#[test]
fn a_defect_rate_selects_an_exact_record_count() {
    let get_outcomes = |keys: &str| {
        ScenarioBuilder::new(KEYED_TABLE)
            .generate(1000)
            .keys(&format!("defects = [{{ kind = 'malformed', {keys} }}]"))
            .bteq("")
            .run()
            .get_outcomes()
    };
    assert_eq!(get_outcomes("rate = 0.0156").matches('B').count(), 16);
    assert_eq!(get_outcomes("rate = 1").matches('B').count(), 1000);
    assert_ne!(get_outcomes("rate = 0.02"), get_outcomes("rate = 0.02, seed = 2"));
    assert_eq!(get_outcomes("rate = 0.02, burst = 5").matches("BBBBB").count(), 4);
    assert!(
        get_outcomes("rate = 0.01")
            .chars()
            .zip(get_outcomes("rate = 0.02").chars())
            .all(|(fewer, more)| fewer == 'S' || more == 'B')
    );
}

/// Stored links hold only the generator's parameters, so these values may never change.
#[test]
fn generated_values_are_frozen() {
    let run = ScenarioBuilder::new(CONSTRAINED_TABLES)
        .generate(10)
        .keys("defects = [{ kind = 'check', rate = 0.7 }]")
        .bteq("")
        .run();
    assert_eq!(
        run.get_rows("t"),
        [
            "5,REF-00000005,8,cog,2026-03-30,50",
            "7,REF-00000007,8,spring,2026-03-13,37",
            "9,REF-00000009,7,cog,2026-03-26,24"
        ]
    );
}

#[test]
fn foreign_keys_that_share_a_column_are_all_satisfied() {
    let build_parent_ddl = |name: &str, tenants: [u8; 3]| {
        let rows: String = tenants.iter().map(|n| format!("INSERT INTO {name} VALUES ({n}, {n}0);")).collect();
        format!("CREATE TABLE {name} (tenant INT NOT NULL, id INT NOT NULL, PRIMARY KEY (tenant, id)); {rows}")
    };
    let child = "CREATE TABLE t (n INT NOT NULL PRIMARY KEY, tenant INT, a INT, b INT, \
        FOREIGN KEY (tenant, a) REFERENCES p (tenant, id), FOREIGN KEY (tenant, b) REFERENCES q (tenant, id));";
    let run =
        ScenarioBuilder::new(&[&build_parent_ddl("p", [1, 2, 3]), &build_parent_ddl("q", [2, 3, 1]), child].concat())
            .generate(50)
            .bteq("")
            .run();
    assert_eq!(run.get_outcomes(), "S".repeat(50));
    let child = "CREATE TABLE t (tenant INT, id INT, n INT NOT NULL, boss INT, UNIQUE (n), \
        FOREIGN KEY (tenant, id) REFERENCES p (tenant, id), FOREIGN KEY (tenant, boss) REFERENCES q (tenant, id));";
    let empty = "CREATE TABLE q (tenant INT NOT NULL, id INT NOT NULL, PRIMARY KEY (tenant, id));";
    assert_eq!(
        ScenarioBuilder::new(&[&build_parent_ddl("p", [1, 2, 3]), empty, child].concat())
            .generate(3)
            .bteq("")
            .run()
            .get_outcomes(),
        "SSS"
    );
}

#[test]
fn a_source_that_references_its_own_table_has_the_same_records_in_every_step() {
    let setup = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, parent INTEGER REFERENCES t (id));";
    let scenario = ScenarioBuilder::new(setup).generate(30).bteq("");
    assert_eq!(scenario.clone().sql("DELETE FROM t").bteq("").run().get_rows("t"), scenario.run().get_rows("t"));
}
