//! Random expressions, queries and DML over a fixed table.

use crate::comparison::Load;
use crate::differential::Random;
use crate::schemas::{build_result_case, expand_template};
use crate::server::Server;

/// `{t}` is the table, and `{r}` the table of results.
const SETUP: &str = "CREATE TABLE {t} (id INT AUTO_INCREMENT PRIMARY KEY, n INT, m DECIMAL(6,2) NOT NULL DEFAULT 0, s VARCHAR(12), d DATE, UNIQUE (n));\n\
    INSERT INTO {t} VALUES (1, 7, 2.50, 'Ab,c', '2024-01-31'), (2, -3, 4, 'ab,C', NULL), (3, NULL, -10.25, '12', '2023-12-01'), (4, 0, 1, NULL, '2024-02-29');\n";
/// `{n}` is a number, `{s}` text, `{d}` a date and `{p}` a predicate. In upper case they are columns or constants.
const NUMBERS: &str = "{N}|{N}|({N} + {n})|({n} * {N})|({N} / {N})|({N} DIV {N})|({N} % {N})|ABS({n})|ROUND({n})|ROUND({n}, 1)|TRUNCATE({n}, 1)|\
    FLOOR({n})|CEIL({n})|SIGN({n})|GREATEST({N}, {n})|IFNULL({n}, {N})|IF({p}, {N}, {N})|NULLIF({N}, {N})|LENGTH({s})|CHAR_LENGTH({s})|\
    LOCATE({S}, {s})|FIND_IN_SET({S}, {S})|YEAR({d})|DAYOFWEEK({d})|DATEDIFF({d}, {D})|TIMESTAMPDIFF(MONTH, {D}, {d})|\
    CAST({s} AS SIGNED)|CAST({n} AS DECIMAL(5,1))|({p})|({S} + 1)";
const TEXTS: &str = "{S}|{S}|CONCAT({s}, {N})|CONCAT_WS('-', {S}, {d})|UPPER({s})|LOWER({s})|TRIM({s})|TRIM(LEADING 'a' FROM {s})|LEFT({s}, 2)|RIGHT({s}, 2)|\
    SUBSTRING({s}, 2)|SUBSTRING({s}, -2, 1)|SUBSTRING_INDEX({s}, ',', -1)|REPLACE({s}, 'b', 'x')|LPAD({s}, 5, '0')|REVERSE({s})|HEX({S})|\
    COALESCE({S}, {s})|NULLIF({s}, {S})|CASE WHEN {p} THEN {S} ELSE {s} END|DATE_FORMAT({d}, '%d/%m/%y %b')";
const DATES: &str = "{D}|{D}|({D} + INTERVAL 1 MONTH)|DATE_SUB({d}, INTERVAL 40 DAY)|LAST_DAY({d})|DATE({d})|STR_TO_DATE('3/5/2024', '%m/%d/%Y')|COALESCE(d, {D})";
const PREDICATES: &str = "{n} > {N}|{n} = {N}|{s} = {S}|{s} < {S}|{N} <=> {N}|{s} LIKE 'a%'|{S} REGEXP '^[a-b]'|{n} IS NULL|{N} IN (0, 7, NULL)|\
    {N} BETWEEN 0 AND 5|{d} > '2024-01-15'|NOT ({p})|{N} > 0 AND {S} <> ''|n IN (SELECT id FROM p)|s = 12";
const STATEMENTS: &str = "INSERT INTO {r} SELECT id, {n} FROM {t}|INSERT IGNORE INTO {r} SELECT id, {n} FROM {t}|INSERT INTO {r} SELECT id, {s} FROM {t}|\
    INSERT INTO {r} SELECT id, {d} FROM {t}|INSERT INTO {r} SELECT id, s FROM {t} WHERE {p}|\
    INSERT INTO {r} SELECT COUNT(*) AS total, LOWER(s) FROM {t} GROUP BY LOWER(s) HAVING total > 1|\
    INSERT INTO {r} SELECT COUNT(DISTINCT s), CONCAT_WS('/', SUM({N}), AVG({N}), MAX({D})) FROM {t}|\
    INSERT INTO {r} SELECT 1, GROUP_CONCAT({S} ORDER BY id DESC SEPARATOR ';') FROM {t}|INSERT INTO {r} SELECT id, n FROM {t} ORDER BY n LIMIT 1, 2|\
    UPDATE {t} SET m = {n} WHERE {p}|UPDATE {t} SET s = {s}|UPDATE {t} SET id = id + 1|UPDATE IGNORE {t} SET n = {N}|UPDATE {t} SET m = m + 1, s = m|DELETE FROM {t} WHERE {p}|\
    UPDATE {t} JOIN p ON p.id = {t}.id SET s = p.id WHERE m >= 0|DELETE w FROM {t} w LEFT JOIN p ON p.id = w.id WHERE p.id IS NULL|\
    INSERT INTO {t} (n, m) VALUES (7, 1), (8, 2) ON DUPLICATE KEY UPDATE m = m + VALUES(m)|\
    INSERT INTO {t} (n, s) VALUES (0, 'x') AS new ON DUPLICATE KEY UPDATE s = new.s|REPLACE INTO {t} (id, n) VALUES (1, 0)|\
    INSERT IGNORE INTO {t} (n) SELECT id + 5 FROM p|INSERT INTO {t} (s) VALUES (LAST_INSERT_ID())|SET @x = (SELECT MAX(n) FROM {t})|\
    SET sql_mode = ''|START TRANSACTION|ROLLBACK";

pub fn generate_query_script(_: &Server, seed: u64) -> Result<Load, String> {
    let random = &mut Random(seed);
    let mut choose = |letter: char| {
        let choices = match letter {
            't' => return format!("w{seed}"),
            'r' => return format!("t{seed}"),
            'n' => NUMBERS,
            's' => TEXTS,
            'd' => DATES,
            'p' => PREDICATES,
            'N' => "n|n|m|m|id|2|1.5",
            'S' => "s|s|s|'ab'|'C'",
            'D' => "d|d|DATE '2024-03-31'",
            _ => STATEMENTS,
        };
        random.pick(choices).to_owned()
    };
    let case = build_result_case(seed, &expand_template(SETUP, &mut choose));
    let template = "{x};\n{x};\n{x};\nINSERT INTO {r} SELECT id, CONCAT_WS('/', n, m, s, @x) FROM {t};\nCOMMIT;\n";
    let load = Load::from_script(seed, case, expand_template(template, &mut choose), Vec::new(), true)?;
    // The log has these counters only for statements whose rows are records.
    Ok(Load { filter_result: |result| (!result.starts_with("Records:")).then_some(result), ..load })
}
