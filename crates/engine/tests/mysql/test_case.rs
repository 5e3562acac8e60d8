//! A random table, with records for it.

use dryload_engine::runner::Run;
use dryload_engine::types::{Value, unescape_bytes};

use crate::differential::Random;
use crate::values::{generate_edge_case, generate_valid_value, is_large_object, is_number, is_text};

/// The table that foreign keys reference. No load changes it.
pub const PARENT_SQL: &str = "CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1), (2), (3);\n";
const NULL_CELL: &str = "∅";

/// The fields of one record, where `None` is NULL.
pub type Record = Vec<Option<String>>;

#[derive(Debug, Clone)]
pub struct TestCase {
    pub table: String,
    /// The first column is `id`, and the others are `c1`, `c2` and so on.
    pub types: Vec<&'static str>,
    /// Creates the table, with one row.
    pub setup_sql: String,
    pub has_key: bool,
    pub records: Vec<Record>,
}

impl TestCase {
    /// `type_choices` are separated by `|`.
    pub fn generate(seed: u64, random: &mut Random, type_choices: &'static str) -> Self {
        let table = format!("t{seed}");
        let id_options = random.pick("|| PRIMARY KEY| PRIMARY KEY| PRIMARY KEY| NOT NULL UNIQUE| PRIMARY KEY AUTO_INCREMENT| PRIMARY KEY AUTO_INCREMENT");
        let mut types = vec!["INT"];
        let mut definitions = vec![format!("id INT{id_options}")];
        let mut existing_values = vec![random.pick("2|40").to_owned()];
        for index in 1..=1 + random.next_below(3) {
            let data_type = random.pick(type_choices);
            definitions.push(generate_column(index, data_type, random));
            existing_values.push(match data_type {
                _ if is_number(data_type) => "0".into(),
                _ if is_text(data_type) => "'old'".into(),
                _ => format!("'{}'", generate_valid_value(data_type, random)),
            });
            types.push(data_type);
        }
        let has_foreign_key = random.next_bool_with_percent(20);
        if has_foreign_key {
            definitions.push(format!("c{0} INT, FOREIGN KEY (c{0}) REFERENCES p (id)", types.len()));
            existing_values.push("NULL".into());
            types.push("INT");
        }
        let engine = if random.next_bool_with_percent(10) { " ENGINE=MyISAM" } else { "" };
        let setup_sql = format!(
            "CREATE TABLE {table} ({}){engine};\nINSERT INTO {table} VALUES ({});\n",
            definitions.join(", "),
            existing_values.join(", ")
        );
        let records = generate_records(&types, has_foreign_key, random);
        Self { table, types, setup_sql, has_key: !id_options.is_empty(), records }
    }

    pub fn list_column_names(&self) -> Vec<String> {
        Vec::from_iter((0..self.types.len()).map(|index| if index == 0 { "id".into() } else { format!("c{index}") }))
    }

    /// A query that prints each value's bytes in hexadecimal, since a value may contain any separator.
    pub fn format_dump_query(&self) -> String {
        let format_column = |(name, data_type): (String, &&str)| match *data_type {
            binary if binary.contains("BINARY") => format!("HEX({name})"),
            "FLOAT" => format!("HEX(CAST(CAST({name} AS DOUBLE) AS CHAR))"),
            _ => format!("HEX(CONVERT({name} USING utf8mb4))"),
        };
        let columns = Vec::from_iter(self.list_column_names().into_iter().zip(&self.types).map(format_column));
        format!("SELECT {} FROM {};", columns.join(", "), self.table)
    }

    /// Parses the output of [`Self::format_dump_query`].
    pub fn parse_dump(&self, dump: &str) -> Vec<String> {
        let parse_byte = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).unwrap(), 16).unwrap();
        let parse_cell = |cell: &str| (cell != "NULL").then(|| cell.as_bytes().chunks(2).map(parse_byte).collect());
        self.normalize_rows(dump.lines().map(|line| line.split('\t').map(parse_cell).collect()))
    }

    pub fn list_simulated_rows(&self, run: &Run) -> Vec<String> {
        let table = run.find_table(&self.table).unwrap();
        let format_value = |value: &Value| (!value.is_null()).then(|| unescape_bytes(&value.to_string()).into_owned());
        let rows = table.iter_committed_rows().map(|(_, row)| table.read_values(row.data_ref()));
        self.normalize_rows(rows.map(|values| values.iter().map(format_value).collect()))
    }

    /// MySQL and the engine differ in how they print floats and in padding with zeros, which is no part of a value.
    fn normalize_rows(&self, rows: impl Iterator<Item = Vec<Option<Vec<u8>>>>) -> Vec<String> {
        let normalize_cell = |(cell, data_type): (&Option<Vec<u8>>, &&str)| {
            let text = cell.as_ref().map_or(NULL_CELL.into(), |bytes| bytes.escape_ascii().to_string());
            match (*data_type, text.parse::<f64>()) {
                ("FLOAT", Ok(number)) => (number as f32 + 0.0).to_string(),
                ("DOUBLE", Ok(number)) => (number + 0.0).to_string(),
                ("YEAR", Ok(year)) => year.to_string(),
                ("DATETIME(3)", _) if text.contains('.') => text.trim_end_matches('0').trim_end_matches('.').into(),
                _ => text,
            }
        };
        let mut rows =
            Vec::from_iter(rows.map(|row| Vec::from_iter(row.iter().zip(&self.types).map(normalize_cell)).join("|")));
        rows.sort();
        rows
    }
}

fn generate_column(index: usize, data_type: &str, random: &mut Random) -> String {
    let check = match data_type {
        _ if is_number(data_type) => format!(" CHECK (c{index} < 50)"),
        _ if is_text(data_type) => format!(" CHECK (c{index} <> 'e')"),
        _ => String::new(),
    };
    let default = format!(" DEFAULT '{}'", generate_valid_value(data_type, random));
    let key_percent = if is_large_object(data_type) { 0 } else { 15 };
    // A NULL there would take the time of the real run.
    let not_null_percent = if data_type == "TIMESTAMP" { 0 } else { 25 };
    let options =
        [(not_null_percent, " NOT NULL"), (2 * key_percent, &default), (key_percent, " UNIQUE"), (15, &check)];
    format!(
        "c{index} {data_type}{}",
        options.map(|(percent, text)| if random.next_bool_with_percent(percent) { text } else { "" }).concat()
    )
}

fn generate_records(types: &[&str], has_foreign_key: bool, random: &mut Random) -> Vec<Record> {
    // One case in a hundred is long enough for the engine's vectorised paths, and for several ranges of numbers.
    let (record_count, defects_per_thousand) = match random.next_bool_with_percent(1) {
        true => (900 + random.next_below(1_500), 1),
        false => (1 + random.next_below(10), [0, 50, 150, 400][random.next_below(4)]),
    };
    let generate_record = |index: usize| {
        let mut generate_field = |(column_index, data_type): (usize, &&str)| match random.next_below(1_000) {
            roll if roll < defects_per_thousand / 4 => None,
            roll if column_index == 0 && roll < defects_per_thousand => Some(random.next_below(index + 3).to_string()),
            _ if column_index == 0 => Some((index + 3).to_string()),
            roll if has_foreign_key && column_index + 1 == types.len() => {
                Some(random.pick(if roll < defects_per_thousand { "9|x" } else { "1|2|3" }).into())
            }
            roll if roll < defects_per_thousand => Some(generate_edge_case(data_type, random)),
            _ => Some(generate_valid_value(data_type, random)),
        };
        Vec::from_iter(types.iter().enumerate().map(&mut generate_field))
    };
    (0..record_count).map(generate_record).collect()
}
