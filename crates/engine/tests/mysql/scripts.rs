//! Random scripts that exercise how the client splits its input.

use crate::comparison::{Load, format_data_file_name};
use crate::differential::Random;
use crate::server::Server;
use crate::test_case::TestCase;

/// In each, `{}` is the start of an INSERT up to its second value.
const STATEMENTS: &str = "{}'a')|{}'a')|{}'a;b')|{}'it''s')|{}'a\\';b')|{}\"a\\\\\")|{}'-- a')|{}'/* a')|{}'#$$')|{}'a\nb')|{}'a\r\nb')|\
    {}'a\ndelimiter x\n')|{}'a' 'b')|{} /* ; */ 'a')|{} -- ;\n'a')|{} # '\n'a')|{}1--1)|{}NULL)|{}'a','b')|{}missing)|\
    /*!40000 {}'a') */|/*!99999 {}'a') */|SET @a = ';'|START TRANSACTION|COMMIT|ROLLBACK|INSERT INTO missing VALUES (1)";
const SEPARATORS: &str = "\n|\n|\n|\n|\r\n| |\n\n| -- a;\n|\n-- it's\n|\n# a\n|\n/* a;\n b */\n|\n  ";

pub fn generate_client_script(_: &Server, seed: u64) -> Result<Load, String> {
    let random = &mut Random(seed);
    let table = format!("t{seed}");
    let setup_sql = format!("CREATE TABLE {table} (id INT PRIMARY KEY, c1 VARCHAR(20) NOT NULL);\n");
    let included_file = format_data_file_name(seed);
    let included_script = format!(
        "INSERT INTO {table} VALUES (50, 'a');\nINSERT INTO {table} VALUES ({}, 'b');\n",
        random.pick("50|51|51")
    );
    let mut script = String::new();
    let mut delimiter = ";";
    for id in 0..2 + random.next_below(8) {
        match random.next_below(12) {
            0 => {
                delimiter = random.pick(";|//|$$|;;");
                script += &format!("\n{} {delimiter}\n", random.pick("DELIMITER|delimiter"));
            }
            1 if delimiter == ";" => script += &format!("\n{} {included_file}\n", random.pick("source|\\.")),
            2 if delimiter == ";" => script += &format!("source {included_file};\n"),
            _ => {
                script += &random.pick(STATEMENTS).replace("{}", &format!("INSERT INTO {table} VALUES ({id}, "));
                script += if random.next_bool_with_percent(90) { delimiter } else { random.pick(";|\\g|\\c") };
                script += random.pick(SEPARATORS);
            }
        }
    }
    let case = TestCase { table, types: vec!["INT", "VARCHAR(20)"], setup_sql, has_key: true, records: Vec::new() };
    Load::from_script(seed, case, script, included_script.into_bytes(), random.next_bool_with_percent(70))
}
