//! Random DDL, valid or not, followed by rows that show what it declared.

use crate::comparison::Load;
use crate::differential::Random;
use crate::server::Server;
use crate::test_case::TestCase;

const TYPES: &str = "INT|INT|INT|INT(11) UNSIGNED|TINYINT(1)|BIGINT|DECIMAL(6,2)|DOUBLE|CHAR|\
    VARCHAR(4)|VARCHAR(10)|VARCHAR(10)|VARCHAR(10) BINARY|NVARCHAR(10)|VARCHAR(10) CHARSET ascii|VARCHAR(1000)|\
    TEXT|MEDIUMTEXT|BLOB|VARBINARY(10)|ENUM('1','2','x')|SET('1','2','x')|JSON";
const ATTRIBUTES: &str = "|||||||| NOT NULL| NOT NULL| NULL| DEFAULT NULL| DEFAULT 1| DEFAULT '2'| DEFAULT 'x'| DEFAULT (CONCAT('1'))| UNIQUE|\
    \x20PRIMARY KEY| AUTO_INCREMENT| AUTO_INCREMENT UNIQUE| COMMENT 'a'";
/// In these and the following, `{c}` is any column, `{d}` a column definition, `{k}` a constraint, `{t}` the table,
/// and `{v}` a value.
const CONSTRAINTS: &str = "PRIMARY KEY ({c})|PRIMARY KEY ({c}, {c})|UNIQUE ({c})|UNIQUE KEY k ({c}, {c})|UNIQUE ({c}(1))|KEY k ({c})|\
    INDEX ({c}(2)) USING BTREE|KEY ({c} ASC)|FULLTEXT ({c})|CHECK ({c} <> '2')|CHECK ({c} <> '2') NOT ENFORCED|CHECK ({c} IS NOT NULL)|\
    FOREIGN KEY ({c}) REFERENCES p (id)|FOREIGN KEY ({c}) REFERENCES p (id) ON DELETE SET NULL|KEY (missing)";
const TABLE_OPTIONS: &str = "||| ENGINE=InnoDB DEFAULT CHARSET=utf8mb4| ENGINE=MyISAM| AUTO_INCREMENT=7| DEFAULT CHARSET=latin1| COLLATE utf8mb4_bin|\
    \x20PARTITION BY HASH ({c}) PARTITIONS 2";
const STATEMENTS: &str = "INSERT INTO {t} (a, b, c) VALUES ({v}, {v}, {v})|INSERT IGNORE INTO {t} (a, b, c) VALUES ({v}, {v}, {v}), ({v}, {v}, {v})|\
    INSERT IGNORE INTO {t} SET {c} = {v}|INSERT INTO {t} () VALUES ()|REPLACE INTO {t} (a, b, c) VALUES ({v}, {v}, {v})";
const CHANGES: &str = "ALTER TABLE {t} ADD {k}|ALTER TABLE {t} ADD {k}|ALTER TABLE {t} MODIFY {c} {d}|ALTER TABLE {t} CHANGE c c {d} FIRST|\
    ALTER TABLE {t} ADD COLUMN d {d} AFTER a|ALTER TABLE {t} DROP PRIMARY KEY|ALTER TABLE {t} DROP INDEX k|DROP INDEX a ON {t}|\
    ALTER TABLE {t} ALTER {c} SET DEFAULT 2|ALTER TABLE {t} AUTO_INCREMENT = 20|CREATE UNIQUE INDEX k ON {t} ({c})|\
    ALTER TABLE {t} ADD g VARCHAR(30) AS (CONCAT({c}, 'x')) STORED|TRUNCATE {t}|SET FOREIGN_KEY_CHECKS = 0|{i}";
const INSPECTIONS: &str = "DESCRIBE {t}|DESC missing|SHOW TABLE|SHOW FULL TABLES|SHOW INDEX FROM {t}|\
    SHOW COLUMNS IN missing|SHOW CREATE TABLE missing|SHOW SLAVE STATUS|GRANT SELECT ON missing TO root@localhost";

/// A table of text that a script copies its results to.
pub fn build_result_case(seed: u64, setup_sql: &str) -> TestCase {
    let table = format!("t{seed}");
    let setup_sql = format!("CREATE TABLE {table} (id INT, c1 TEXT);\n{setup_sql}");
    TestCase { table, types: vec!["INT", "TEXT"], setup_sql, has_key: false, records: Vec::new() }
}

/// Replaces each `{x}` in `template` with the expansion of `choose('x')`.
pub fn expand_template(template: &str, choose: &mut dyn FnMut(char) -> String) -> String {
    let mut parts = template.split('{');
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        match *part.as_bytes() {
            [letter, b'}', ..] => text += &(expand_template(&choose(letter.into()), choose) + &part[2..]),
            _ => text += &format!("{{{part}"),
        }
    }
    text
}

pub fn generate_schema_script(_: &Server, seed: u64) -> Result<Load, String> {
    let random = &mut Random(seed);
    let template = format!(
        "CREATE TABLE {{t}} (a {{d}}, b {{d}}, c {{d}}{}){};\n\
         CREATE TABLE IF NOT EXISTS {{t}} (a INT, b VARCHAR(10), c VARCHAR(10));\n\
         {{s}};\n{{s}};\n{{a}};\n{{s}};\n{{a}};\n{{s}};\n\
         INSERT INTO t{seed} SELECT 1, CONCAT_WS('/', IFNULL(CONCAT(a), '-'), IFNULL(CONCAT(b), '-'), c) FROM {{t}};\n",
        random.pick("|, {k}|, {k}|, {k}, {k}"),
        random.pick(TABLE_OPTIONS)
    );
    let script = expand_template(&template, &mut |letter| match letter {
        't' => format!("w{seed}"),
        'c' => random.pick("a|b|c").into(),
        'd' => random.join(&[TYPES, ATTRIBUTES]),
        'k' => random.pick(CONSTRAINTS).into(),
        's' => random.pick(STATEMENTS).into(),
        'a' => random.pick(CHANGES).into(),
        'i' => random.pick(INSPECTIONS).into(),
        _ => random.pick("'1'|'1'|'1'|'2'|'2'|'12'|'x'|NULL|DEFAULT").into(),
    });
    let load = Load::from_script(seed, build_result_case(seed, ""), script, Vec::new(), true)?;
    // DDL with several faults may report another of them first, and its row counts depend on the server's algorithm.
    let filter_result =
        |result: String| result.split_once(" at line").map(|(_, line_number)| format!("ERROR at line{line_number}"));
    Ok(Load { filter_result, ..load })
}
