//! Seeded random scripts that create, alter, fill and drop related tables.

use crate::values::Random;

/// The tables that a script may have. The rows of each are compared at its end.
const TABLE_NAMES: [&str; 8] = ["p", "t", "t1", "t2", "t3", "u1", "u2", "c"];
const STATEMENTS_PER_SCRIPT: usize = 30;

/// Each placeholder, with the choices that replace it. A choice may have the placeholders that follow its own.
#[rustfmt::skip]
const PLACEHOLDERS: &[(&str, &str)] = &[
    ("<constraint>", "UNIQUE (<column>, k)<deferral>|UNIQUE NULLS NOT DISTINCT (k, <column>)|PRIMARY KEY (id, k)|\
        CHECK (<column> <> <number>)<validity>|FOREIGN KEY (n) REFERENCES p<action><deferral><validity>"),
    ("<row>", "(<number>, <value>, <value>)"),
    ("<bound>", "FOR VALUES FROM (0) TO (2)|FOR VALUES FROM (2) TO (4)|FOR VALUES FROM (3) TO (MAXVALUE)|DEFAULT|\
        FOR VALUES IN (0, 1)|FOR VALUES IN (2)|FOR VALUES IN (NULL)|FOR VALUES WITH (MODULUS 2, REMAINDER 1)"),
    ("<table>", "t|t|t|t|t1|t1|t2|t3|u1|c|p"),
    ("<child>", "t1|t2|t3"),
    ("<column>", "id|k|n|n|x"),
    ("<value>", "<number>|<number>|<number>|<number>|<number>|NULL"),
    ("<number>", "0|1|2|3|4"),
    ("<name>", "a|b"),
    ("<action>", "|| ON DELETE CASCADE| ON DELETE SET NULL| ON UPDATE CASCADE| ON DELETE RESTRICT| ON DELETE SET DEFAULT"),
    ("<deferral>", "||| DEFERRABLE| DEFERRABLE INITIALLY DEFERRED"),
    ("<validity>", "|| NOT VALID"),
    ("<cascade>", "| CASCADE"),
];

/// Each is listed with its relative frequency.
#[rustfmt::skip]
const STATEMENTS: &[(usize, &str)] = &[
    (24, "INSERT INTO <table> (id, k, n) VALUES <row>"),
    (8, "INSERT INTO t (id, k, n) VALUES <row>, <row>"),
    (3, "INSERT INTO <table> (id, k) VALUES (<number>, <number>)"),
    (4, "INSERT INTO c SELECT id, k, n FROM t WHERE id = <number>"),
    (5, "UPDATE <table> SET <column> = <value> WHERE id = <number>"),
    (5, "DELETE FROM <table> WHERE <column> = <number>"),
    (1, "TRUNCATE <table><cascade>"),
    (6, "ALTER TABLE <table> ADD CONSTRAINT <name> <constraint>"),
    (2, "ALTER TABLE <table> DROP CONSTRAINT IF EXISTS <name><cascade>"),
    (1, "ALTER TABLE <table> VALIDATE CONSTRAINT <name>"),
    (1, "CREATE UNIQUE INDEX ON <table> (k, (n + 1)) WHERE id > <number>"),
    (2, "ALTER TABLE <table> ADD x int DEFAULT <value>"),
    (1, "ALTER TABLE <table> ADD x d"),
    (1, "ALTER TABLE <table> DROP COLUMN <column><cascade>"),
    (1, "ALTER TABLE <table> RENAME n TO x"),
    (1, "ALTER TABLE <table> ALTER <column> TYPE bigint USING n + 1"),
    (1, "ALTER TABLE <table> ALTER <column> SET NOT NULL, ALTER n SET DEFAULT <number>"),
    (1, "ALTER TABLE <table> ALTER <column> DROP NOT NULL"),
    (1, "ALTER DOMAIN d ADD CHECK (VALUE <> <number>)"),
    (2, "ALTER TABLE t DETACH PARTITION <child>"),
    (3, "ALTER TABLE t ATTACH PARTITION <child> <bound>"),
    (1, "ALTER TABLE <child> NO INHERIT t"),
    (1, "ALTER TABLE <child> INHERIT t"),
    (1, "CREATE TABLE <child> PARTITION OF t <bound>"),
    (1, "CREATE TABLE <child> (LIKE t INCLUDING ALL)"),
    (1, "DROP TABLE <table><cascade>"),
    (2, "BEGIN"),
    (5, "COMMIT"),
    (1, "ROLLBACK"),
    (1, "SET CONSTRAINTS ALL DEFERRED"),
    (1, "SET CONSTRAINTS ALL IMMEDIATE"),
];

/// The ways to derive `t1` and `t2` from `t`: the clause that ends `t`, then the statements.
#[rustfmt::skip]
const HIERARCHIES: &[(&str, &[&str])] = &[
    ("", &["CREATE TABLE t1 (LIKE t INCLUDING ALL)", "CREATE TABLE t2 (LIKE t)"]),
    ("", &["CREATE TABLE t1 () INHERITS (t)", "CREATE TABLE t2 (n int DEFAULT 1) INHERITS (t)", "CREATE TABLE u1 () INHERITS (t1)"]),
    (" PARTITION BY RANGE (k)", &[
        "CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (2)",
        "CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (2) TO (4)",
    ]),
    (" PARTITION BY LIST (k)", &[
        "CREATE TABLE t1 PARTITION OF t FOR VALUES IN (0, 1, 3) PARTITION BY RANGE (id)",
        "CREATE TABLE u1 PARTITION OF t1 FOR VALUES FROM (0) TO (3)",
        "CREATE TABLE u2 PARTITION OF t1 DEFAULT",
        "CREATE TABLE t2 PARTITION OF t DEFAULT",
    ]),
    (" PARTITION BY HASH (k)", &[
        "CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
        "CREATE TABLE t2 PARTITION OF t FOR VALUES WITH (MODULUS 4, REMAINDER 1)",
    ]),
];

fn expand_template(template: &str, random: &mut Random) -> String {
    let mut text = format!("{template};");
    for (placeholder, choices) in PLACEHOLDERS {
        while text.contains(placeholder) {
            text = text.replacen(placeholder, random.pick(choices), 1);
        }
    }
    text
}

/// Returns one statement for each line. The script ends outside a transaction, with a TABLE command for each table.
pub fn generate_script(seed: u64) -> Vec<String> {
    let random = &mut Random(seed);
    let (partitioning, derived_tables) = HIERARCHIES[random.next_below(HIERARCHIES.len())];
    let key = random.pick("|, PRIMARY KEY (id, k)|, PRIMARY KEY (id, k)|, UNIQUE (id, k)<deferral>");
    let reference = random.pick("| REFERENCES p<action><deferral>| CHECK (n <> 3)");
    let child_key = random.pick("|, FOREIGN KEY (id, k) REFERENCES t (id, k)<action><deferral>");
    let child_key = if key.contains("PRIMARY") { child_key } else { "" };
    let main_table = format!("CREATE TABLE t (id int, k int, n int{reference}{key}){partitioning}");
    let child_table = format!("CREATE TABLE c (id int, k int, n d{child_key})");
    let mut templates = vec![
        "CREATE DOMAIN d AS int DEFAULT 2 CHECK (VALUE < 4)",
        "CREATE TABLE p (id int PRIMARY KEY, k int, n int)",
        "INSERT INTO p (id) VALUES (0), (1), (2)",
        &main_table,
        &child_table,
        "CREATE TABLE t3 (n int, k int NOT NULL, id int NOT NULL)",
    ];
    templates.extend(derived_tables);
    let choices = Vec::from_iter(STATEMENTS.iter().flat_map(|&(count, text)| std::iter::repeat_n(text, count)));
    templates.extend((0..STATEMENTS_PER_SCRIPT).map(|_| choices[random.next_below(choices.len())]));
    templates.push("COMMIT");
    let statements = Vec::from_iter(templates.into_iter().map(|template| expand_template(template, random)));
    // ONLY leaves out the rows of inheriting tables, but also those of partitions.
    let prefix = if partitioning.is_empty() { "ONLY " } else { "" };
    statements.into_iter().chain(TABLE_NAMES.map(|name| format!("TABLE {prefix}{name};"))).collect()
}
