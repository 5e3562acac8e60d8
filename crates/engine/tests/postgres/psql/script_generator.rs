//! Generates a random psql job: a script, the files that it names, and the command line.
//!
//! It avoids three inputs for which the engine is known to print other messages than psql:
//! - an invalid meta-command in a conditional, which psql reports even in a branch that is not taken;
//! - an invalid constant after the first row of an INSERT with expressions, which the server reports before a
//!   duplicate key in an earlier row;
//! - a variable whose value has an unterminated quote, which psql continues into the script.

use std::fmt;

use crate::values::Random;

pub const SETUP: &str =
    "CREATE TABLE t (id int PRIMARY KEY, name varchar(5), amount numeric(4,1) CHECK (amount >= 0), flag boolean);
    CREATE TABLE u (id serial, t_id int REFERENCES t, note text DEFAULT 'none');";
/// Each table with the columns of its dump.
pub const TABLES: [(&str, &str); 2] = [("t", "id, name, amount, flag::text"), ("u", "*")];
/// Stands for the byte 0xE9, which is `é` in Latin-1 and invalid in UTF-8.
const LEGACY_CHARACTER: char = '¤';

/// The choices of each list are separated by `|`. In a choice, `#` is a random key, and `@` a random variable's name.
const NAMES: &str = "'a'|'a'|'b c'|'it''s'|''|NULL|E'a\\tb'|'a\\b'|$$x;$$|N'ab'|N'ab '|'é'|12|1.50|007|'x' || 'y'|upper('q')|DEFAULT|:'@'";
const AMOUNTS: &str = "1|2.5|2.55|'3'|0|.5|1e2|NULL|NULL|1 + 1|'4.4'::numeric";
const FLAGS: &str = "true|FALSE|'t'|'no'|NULL|NULL";
const INVALID_ROWS: &str = "(#, 'too long', 1, true)|(#, 'a', -1, true)|(#, 'a', 1000, true)|('x', 'a', 1, true)|(NULL, 'a', 1, true)|\
    (#, 'a', 'x', true)|(#, 'a', 1, 'x')|(3000000000, 'a', 1, true)|(#.4, 'a', 1, true)|(#, 'a¤', 1, true)|(:@, 'v', 1, true)";
const RECORDS: &str = "#\ta\t1\tt|#\ta\t1\tt|#\t\\N\t\\N\t\\N|#\ta\\tb\t2.55\tf|#\t:a;'\t0\tt|#\t\t1\tt|#\té\t1\tt";
const INVALID_RECORDS: &str = "x\ta\t1\tt|#\ttoo long\t1\tt|#\ta\t-1\tt|#\ta|#\ta¤\t1\tt|";
const ASSIGNMENTS: &str = "\\set @ #|\\set @ #|\\set @ 1 :@|\\set @ 'x y'|\\set @|\\set @ :'@'|\\unset @|\\set @ 0|\\set @ :ROW_COUNT|\
    \\set @ :{?@}|\\set @ '''7'''|\\set a-b 1|\\unset|\\unset @ @";
const SWITCHES: &str = "\\set ON_ERROR_STOP on|\\unset ON_ERROR_STOP|\\set ON_ERROR_STOP :@|\\set ON_ERROR_ROLLBACK on|\
    \\set ON_ERROR_ROLLBACK on|\\set ON_ERROR_ROLLBACK off|\\set AUTOCOMMIT off|\\set AUTOCOMMIT on|\\set FETCH_COUNT x";
const INVALID_META_COMMANDS: &str = "\\foo \\echo no|\\echo 'open|\\endif|\\else";
const OUTPUT: &str = "\\echo :a :'b' :\"c\"|\\echo :ERROR :SQLSTATE :ROW_COUNT|\\echo :LAST_ERROR_SQLSTATE|\\warn 'a\\tb'x \"q r\"|\
    \\echo :DBNAME :ENCODING|\\echo a \\\\ \\echo b|-- a comment; \\echo no|/* \\echo no; */|\\qecho :{?@}";
const STATEMENTS: &str = "BEGIN;|BEGIN;|COMMIT;|COMMIT;|ROLLBACK;|DELETE FROM t WHERE id = #;|UPDATE t SET amount = amount - 1;|\
    DELETE FROM u;|INSERT INTO u (t_id) VALUES (#);|INSERT INTO u (note) VALUES ('a'), (5);|INSERT INTO u (t_id) SELECT id FROM t WHERE id = #;|\
    INSERT INTO t VALUES (#);|INSERT INTO t (name, id) VALUES ('n', #) \\g|INSERT INTO t (id, zz) VALUES (#, 1);|INSERT INTO zz VALUES (1);|INSERT INTO t VALUES (#,);|\
    INSERT INTO t (id) VALUES (#) ON CONFLICT DO NOTHING;|INSERT INTO t (id) VALUES (#), (#) ON CONFLICT (id) DO UPDATE SET name = 'up';|\
    INSERT INTO t (id) VALUES (#) \\; INSERT INTO t (id) VALUES (#);|DELETE FROM u \\; BEGIN \\; INSERT INTO t (id) VALUES (#);|\
    INSERT INTO t (id) VALUES (#) \\; COMMIT \\; INSERT INTO t (id) VALUES (#);|DELETE FROM t WHERE id = :@;|DELETE FROM u \\r|\
    INSERT INTO t (id)\n\\echo inside\nVALUES (#);|INSERT INTO t (id) VALUES (#); INSERT INTO t (id) VALUES (#);";
const SAVEPOINT_COMMANDS: &str = "BEGIN;\nSAVEPOINT a;|BEGIN;\nINSERT INTO t (id) VALUES (#);\nSAVEPOINT a;|SAVEPOINT @;|RELEASE @;|\
    ROLLBACK TO a;|ROLLBACK TO SAVEPOINT a;\nCOMMIT;|ROLLBACK TO @;|INSERT INTO t (id) VALUES (#), (#) RETURNING id AS @ \\gset";
const QUERIES: &str = "SELECT count(*) AS @ FROM t \\gset|SELECT count(*) > 1 AS @ FROM t \\gset|SELECT max(id) + 1 AS @ FROM t \\gset|\
    SELECT id AS @ FROM t \\gset|SELECT count(name) AS b FROM t \\gset @|INSERT INTO t (id) VALUES (#) RETURNING id AS @ \\gset|\
    SELECT 'DELETE FROM t WHERE id = ' || id FROM t WHERE id < 5 ORDER BY id \\gexec";
const SESSION_COMMANDS: &str = "\\c|\\connect postgres|\\encoding LATIN1|\\encoding UTF8|SET client_encoding = 'WIN1252';|\\encoding foo|\
    \\restrict k\n\\echo no\n\\unrestrict k|\\restrict k\n\\unrestrict j\n\\unrestrict k|\\unrestrict k|\\q";
const FILE_COMMANDS: &str = "\\copy t from data.csv csv|\\copy t from 'data.csv' (format csv, on_error ignore) where id > 8|\
    \\copy t from data.csv csv where name = 'a'|\\copy (SELECT id, name FROM t ORDER BY id) to out.csv csv\n\\copy u (t_id, note) from out.csv csv|\
    \\copy (SELECT id + 20, name, amount, flag FROM t ORDER BY id) to out.txt\n\\copy t from out.txt|\\copy t to out.txt (freeze)";
const CONDITIONS: &str = "true|false|0|on|:@|:@|:{?@}|:ERROR|maybe";
const COMMANDS: &str = "INSERT INTO t (id) VALUES (#)|INSERT INTO t (id) VALUES (#); INSERT INTO t (id) VALUES (#);|\\echo :@|\
    \\copy t from data.csv csv|BEGIN; INSERT INTO t (id) VALUES (#)|DELETE FROM u; DELET FROM t|\\set @ #";

pub struct Job {
    /// Each path with its content. The first is the script.
    pub files: Vec<(&'static str, Vec<u8>)>,
    pub variables: Vec<(&'static str, String)>,
    pub commands: Vec<String>,
    pub is_single_transaction: bool,
}

struct Generator {
    random: Random,
}

impl Generator {
    fn pick(&mut self, choices: &str) -> String {
        let choices = choices.replace(" || ", " \u{1} ");
        let mut text = String::new();
        for character in self.random.pick(&choices).chars() {
            match character {
                '#' => text += &(1 + self.random.next_below(25)).to_string(),
                '@' => text += self.random.pick("a|b|c"),
                '\u{1}' => text += "||",
                _ => text.push(character),
            }
        }
        text
    }

    fn generate_insert(&mut self) -> String {
        let row_count = [1, 1, 1, 2, 5][self.random.next_below(5)];
        let is_plain = self.random.next_bool_with_percent(50);
        let mut generate_statement = |_| {
            // With two invalid rows, the order in which the server finds errors depends on its plan.
            let invalid_index = self.random.next_below(6 * row_count);
            let mut generate_row = |index| match index == invalid_index && (is_plain || index == 0) {
                // An unquoted integer that is out of range makes the INSERT one with expressions.
                true if index > 0 => self.pick(INVALID_ROWS).replace("3000000000", "'3000000000'"),
                true => self.pick(INVALID_ROWS),
                false if is_plain => self.pick("(#, 'a', 1, true)|(#,'b',2.5,NULL)"),
                false => format!("({})", ["#", NAMES, AMOUNTS, FLAGS].map(|choices| self.pick(choices)).join(", ")),
            };
            let rows = Vec::from_iter((0..row_count).map(&mut generate_row));
            format!("INSERT INTO t VALUES {};", rows.join(self.random.pick(", |,\n")))
        };
        Vec::from_iter((0..if is_plain { 4 } else { 1 }).map(&mut generate_statement)).join("\n")
    }

    fn generate_inline_copy(&mut self) -> String {
        let mut text = self.pick(
            "COPY t FROM stdin;|COPY t FROM stdin;|COPY public.t (id, name, amount, flag) FROM STDIN; \\echo after|\\copy t from stdin|\
             COPY t FROM stdin (ON_ERROR ignore);|COPY zz FROM stdin;|COPY t FROM stdin (foo);|COPY t FROM stdin WHERE id > 8;",
        );
        for _ in 0..self.random.next_below(4) {
            let choices = if self.random.next_bool_with_percent(12) { INVALID_RECORDS } else { RECORDS };
            text += &format!("\n{}", self.pick(choices));
        }
        text + "\n\\."
    }

    /// `includes` are the commands that include a file. `depth` counts the open conditionals.
    fn generate_commands(&mut self, count: usize, includes: &str, depth: usize) -> String {
        let mut text = String::new();
        for _ in 0..count {
            text += &match self.random.next_below(25) {
                22.. => self.pick(SAVEPOINT_COMMANDS),
                0..4 => self.generate_insert(),
                // psql reads the data in a branch that is not taken as SQL, in which a quote would hide the `\endif`.
                4..6 if depth == 0 => self.generate_inline_copy(),
                6..8 => self.pick(ASSIGNMENTS),
                8 => self.pick(SWITCHES),
                18 if depth == 0 && self.random.next_bool_with_percent(40) => self.pick(INVALID_META_COMMANDS),
                9..11 => self.pick(OUTPUT),
                11..13 => self.pick(QUERIES),
                13 => self.pick(SESSION_COMMANDS),
                14 if !includes.contains("leaf") => self.pick(FILE_COMMANDS),
                15 if !includes.is_empty() => self.pick(includes),
                16..18 if depth < 2 => self.generate_conditional(includes, depth + 1),
                _ => self.pick(STATEMENTS),
            };
            text.push('\n');
        }
        text
    }

    fn generate_conditional(&mut self, includes: &str, depth: usize) -> String {
        let mut text = String::new();
        for (keyword, percent) in [("if", 100), ("elif", 30), ("else", 50)] {
            if self.random.next_bool_with_percent(percent) {
                let condition = if keyword == "else" { String::new() } else { self.pick(CONDITIONS) };
                let count = 1 + self.random.next_below(2);
                text += &format!("\\{keyword} {condition}\n{}", self.generate_commands(count, includes, depth));
            }
        }
        text + "\\endif"
    }
}

fn encode_file(text: String) -> Vec<u8> {
    Vec::from_iter(text.split(LEGACY_CHARACTER).map(str::as_bytes)).join(&0xE9)
}

impl Job {
    pub fn generate(seed: u64) -> Self {
        let mut generator = Generator { random: Random(seed) };
        let command_count = 2 + generator.random.next_below(10);
        let script = generator.generate_commands(
            command_count,
            "\\i sub/part.sql|\\ir sub/part.sql|\\include 'sub/part.sql';",
            0,
        );
        let part = generator.generate_commands(3, "\\ir leaf.sql|\\i sub/leaf.sql", 0);
        let leaf = generator.pick("INSERT INTO t (id) VALUES (#)|\\set @ #|\\echo :@");
        let data = String::from_iter(
            (0..3).map(|_| generator.pick("#,a,1,t\n|#,a,1,t\n|#,\"b\n\",,f\n|#,,2,\n|#,a,x,t\n|#,c,-1,t\n")),
        );
        let files = [("load.sql", script), ("sub/part.sql", part), ("sub/leaf.sql", leaf), ("data.csv", data)];
        let mut variables = Vec::new();
        for (name, percent, values) in [("a", 70, "#|1|0"), ("b", 70, "#|1|0"), ("ON_ERROR_STOP", 8, "1|on")] {
            variables.extend(generator.random.next_bool_with_percent(percent).then(|| (name, generator.pick(values))));
        }
        let command_count = [0, 0, 0, 1, 2][generator.random.next_below(5)];
        Self {
            files: files.map(|(path, text)| (path, encode_file(text))).into(),
            variables,
            commands: (0..command_count).map(|_| generator.pick(COMMANDS)).collect(),
            is_single_transaction: generator.random.next_bool_with_percent(10),
        }
    }

    /// The paths of the files other than the script.
    pub fn list_other_files(&self) -> impl Iterator<Item = &'static str> {
        self.files[1..].iter().map(|(path, _)| *path)
    }
}

impl fmt::Display for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "  -1: {}, -v: {:?}, -c: {:?}", self.is_single_transaction, self.variables, self.commands)?;
        self.files.iter().try_for_each(|(path, bytes)| writeln!(formatter, "  {path}: {}", bytes.escape_ascii()))
    }
}
