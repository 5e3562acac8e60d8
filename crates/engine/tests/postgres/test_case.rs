//! One random load, written both as a scenario and as input for the real tools.

use dryload_engine::runner::Run;
use dryload_engine::source::RecordCodec;
use dryload_engine::types::Value;
use serde_json::json;

use crate::values::{Random, TYPES, generate_edge_case, generate_valid_value, is_number, is_text};

const PARENT_SQL: &str = "CREATE TABLE p (id INTEGER PRIMARY KEY); INSERT INTO p VALUES (1), (2), (3);\n";

#[derive(Debug, Clone)]
pub struct TestCase {
    /// The types of the columns after `id`, which is an INTEGER.
    pub types: Vec<&'static str>,
    pub create_sql: String,
    pub has_key: bool,
    pub existing_row_sql: String,
    pub records: Vec<Vec<String>>,
}

impl TestCase {
    pub fn generate(random: &mut Random, with_foreign_keys: bool) -> Self {
        Self::generate_with_types(random, with_foreign_keys, TYPES)
    }

    /// `type_choices` are separated by `|`.
    pub fn generate_with_types(random: &mut Random, with_foreign_keys: bool, type_choices: &'static str) -> Self {
        let has_key = random.next_bool_with_percent(75);
        let mut types = Vec::from_iter((0..1 + random.next_below(3)).map(|_| random.pick(type_choices)));
        let mut columns = vec![format!("id INTEGER{}", if has_key { " PRIMARY KEY" } else { "" })];
        for (index, data_type) in types.iter().enumerate() {
            let check = match data_type {
                _ if is_number(data_type) => format!(" CHECK (c{index} < 57)"),
                _ if is_text(data_type) => format!(" CHECK (c{index} <> 'e')"),
                _ => String::new(),
            };
            let default = format!(" DEFAULT '{}'", generate_valid_value(data_type, random));
            let constraints = [(25, default.as_str()), (15, " NOT NULL"), (15, " UNIQUE"), (20, check.as_str())]
                .map(|(percent, text)| if random.next_bool_with_percent(percent) { text } else { "" });
            columns.push(format!("c{index} {data_type}{}", constraints.concat()));
        }
        let parent = (with_foreign_keys && random.next_bool_with_percent(30))
            .then(|| if has_key && random.next_bool_with_percent(50) { "t" } else { "p" });
        if let Some(parent) = parent {
            columns.push(format!("c{} INTEGER REFERENCES {parent} (id)", types.len()));
            types.push("INTEGER");
        }
        columns.extend(random.next_bool_with_percent(10).then(|| "CHECK (id <> 3)".to_owned()));
        // One case in a hundred exceeds the size of a COPY buffer.
        let is_long = random.next_bool_with_percent(1);
        let (count, defects_per_thousand) = if is_long {
            (900 + random.next_below(1_500), 1)
        } else {
            (1 + random.next_below(12), [0, 50, 150, 400][random.next_below(4)])
        };
        let generate_record = |number: usize| {
            let mut has_defect = |divisor: usize| random.next_below(1_000 * divisor) < defects_per_thousand;
            let repeats_key = has_defect(2);
            let is_short = has_defect(8);
            let has_extra_field = has_defect(8);
            let mut fields = vec![(1 + if repeats_key { random.next_below(number + 1) } else { number }).to_string()];
            for (index, data_type) in types.iter().enumerate() {
                fields.push(match random.next_below(1_000) {
                    roll if roll < defects_per_thousand / 5 => String::new(),
                    _ if parent.is_some() && index + 1 == types.len() => {
                        random.pick(if defects_per_thousand > 1 { "1|1|2|2|3||9" } else { "1|2|3" }).into()
                    }
                    roll if roll < defects_per_thousand => generate_edge_case(data_type, random),
                    _ => generate_valid_value(data_type, random),
                });
            }
            fields.truncate(fields.len() - usize::from(is_short));
            fields.extend((has_extra_field && !is_short).then(|| "7".to_owned()));
            fields
        };
        let records = (0..count).map(generate_record).collect();
        let existing_values: Vec<String> = types
            .iter()
            .enumerate()
            .map(|(index, data_type)| match data_type {
                _ if parent.is_some() && index + 1 == types.len() => "NULL".into(),
                _ if is_number(data_type) => "0".into(),
                _ if is_text(data_type) => "'old'".into(),
                _ => format!("'{}'", generate_valid_value(data_type, random)),
            })
            .collect();
        let existing_row_sql =
            format!("INSERT INTO t VALUES ({}, {});\n", random.pick("2|9999"), existing_values.join(", "));
        Self {
            types,
            create_sql: format!("CREATE TABLE t ({});\n", columns.join(", ")),
            has_key,
            existing_row_sql,
            records,
        }
    }

    pub fn format_setup(&self) -> String {
        [PARENT_SQL, &self.create_sql, &self.existing_row_sql].concat()
    }

    pub fn format_csv(&self) -> String {
        let mut splitter = RecordCodec::for_csv(b',', Some(b'"'));
        self.records.iter().map(|fields| splitter.format_record(fields) + "\n").collect()
    }

    /// `keys` are the step's, in TOML.
    pub fn format_scenario(&self, keys: &str) -> String {
        let setup = json!(self.format_setup());
        let text = json!(self.format_csv());
        format!(
            "format = 1\nsetup = {setup}\nsource.s = {{ text = {text}, header = false, delimiter = ',' }}\n[[step]]\nsource = 's'\ntable = 't'\n{keys}"
        )
    }

    /// The names of the table's columns.
    pub fn list_column_names(&self) -> Vec<String> {
        ["id".to_owned()].into_iter().chain((0..self.types.len()).map(|index| format!("c{index}"))).collect()
    }

    /// A query that prints each row as a JSON array of texts, since a value may contain any separator.
    pub fn format_dump_query(&self) -> String {
        let format_column = |(index, data_type): (usize, &&str)| match *data_type {
            "TIMESTAMP WITH TIME ZONE" => format!(", (c{index} AT TIME ZONE 'UTC')::text"),
            // A cast to text would add the prefix length of a host address.
            "INET" => format!(", c{index}"),
            _ => format!(", c{index}::text"),
        };
        let columns: String = self.types.iter().enumerate().map(format_column).collect();
        format!("SELECT json_build_array(id::text{columns}) FROM t;")
    }

    /// Parses the output of [`Self::format_dump_query`].
    pub fn parse_dump(&self, dump: &str) -> Vec<String> {
        let parse_row = |line: &str| {
            let cells: Vec<Option<String>> = serde_json::from_str(line).unwrap_or_else(|_| panic!("{dump}"));
            cells.into_iter().map(|cell| cell.unwrap_or("∅".into())).collect()
        };
        self.normalize_rows(dump.lines().map(parse_row))
    }

    pub fn get_simulated_rows(&self, run: &Run) -> Vec<String> {
        let table = run.find_table("t").unwrap();
        let format_value = |value: &Value| if value.is_null() { "∅".into() } else { value.to_string() };
        self.normalize_rows(
            table
                .iter_committed_rows()
                .map(|(_, row)| table.read_values(row.data_ref()).iter().map(format_value).collect()),
        )
    }

    /// PostgreSQL and the engine print floats differently, so those are compared as numbers.
    fn normalize_rows(&self, rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
        let normalize_cell = |(text, data_type): (&String, &&str)| match text.parse::<f64>() {
            Ok(float) if ["REAL", "DOUBLE PRECISION"].contains(data_type) => float.to_string(),
            _ => text.clone(),
        };
        let mut rows: Vec<String> = rows
            .map(|row| {
                Vec::from_iter(row.iter().zip(["INTEGER"].iter().chain(&self.types)).map(normalize_cell)).join("|")
            })
            .collect();
        rows.sort();
        rows
    }
}
