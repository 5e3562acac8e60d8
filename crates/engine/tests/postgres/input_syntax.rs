//! Compares the conversion of mutated spellings with the server's: acceptance, SQLSTATE, message, detail, stored text,
//! ordering and key equality. Also compares the results of CHECK expressions on them.

use dryload_engine::catalog::{SqlMode, TableDefinition, Violation, ViolationContext};
use dryload_engine::dialect::postgresql;
use dryload_engine::source::hash_seed;
use dryload_engine::sql::{self, StatementKind};
use dryload_engine::types::{FastTypeCheck, Value, ViolationKind, is_printable_ascii};

use crate::get_case_count;
use crate::server::Server;
use crate::spellings::{self, Grammar};
use crate::values::Random;

const TYPES: &[(&str, &Grammar)] = &[
    ("date", &spellings::DATE),
    ("timestamp", &spellings::TIMESTAMP),
    ("timestamp(0)", &spellings::TIMESTAMP),
    ("timestamptz", &spellings::TIMESTAMP),
    ("time", &spellings::TIME),
    ("time(0)", &spellings::TIME),
    ("timetz(3)", &spellings::TIME),
    ("interval", &spellings::INTERVAL),
    ("interval(2)", &spellings::INTERVAL),
    ("interval year", &spellings::INTERVAL),
    ("interval day to hour", &spellings::INTERVAL),
    ("interval minute to second(1)", &spellings::INTERVAL),
    ("smallint", &spellings::NUMBER),
    ("bigint", &spellings::NUMBER),
    ("real", &spellings::FLOAT),
    ("double precision", &spellings::FLOAT),
    ("numeric", &spellings::NUMBER),
    ("numeric(5,2)", &spellings::NUMBER),
    ("numeric(38,0)", &spellings::NUMBER),
    ("numeric(80,40)", &spellings::NUMBER),
    ("numeric(3,-2)", &spellings::NUMBER),
    ("numeric(2,4)", &spellings::NUMBER),
    ("money", &spellings::MONEY),
    ("uuid", &spellings::UUID),
    ("json", &spellings::JSON),
    ("jsonb", &spellings::JSON),
    ("bytea", &spellings::BYTEA),
    ("bit(4)", &spellings::BITS),
    ("varbit(4)", &spellings::BITS),
    ("inet", &spellings::ADDRESS),
    ("cidr", &spellings::ADDRESS),
    ("macaddr", &spellings::MAC_ADDRESS),
    ("int[]", &spellings::WORD),
    ("text[]", &spellings::WORD),
    ("varchar(3)[]", &spellings::WORD),
    ("char(3)[]", &spellings::WORD),
    ("boolean[]", &spellings::WORD),
    ("real[]", &spellings::WORD),
    ("float8[]", &spellings::WORD),
    ("numeric(5,2)[]", &spellings::NUMBER),
    ("timestamptz[]", &spellings::TIMESTAMP),
    ("interval[]", &spellings::INTERVAL),
    ("uuid[]", &spellings::UUID),
    ("jsonb[]", &spellings::JSON),
    ("bytea[]", &spellings::BYTEA),
];

/// A setting's name and value, and a type that it affects.
const SETTINGS: &[(&str, &str, &str, &Grammar)] = &[
    ("datestyle", "ISO, DMY", "date", &spellings::DATE),
    ("datestyle", "ymd", "date", &spellings::DATE),
    ("datestyle", "German", "date[]", &spellings::DATE),
    ("timezone", "Europe/Berlin", "timestamptz", &spellings::TIMESTAMP),
    ("timezone", "asia/kolkata", "timetz", &spellings::TIME),
    ("timezone", "-3.5", "timestamptz", &spellings::TIMESTAMP),
    ("timezone", "+02:00", "timestamptz", &spellings::TIMESTAMP),
    ("timezone", "Europe/Dublin", "timestamptz", &spellings::TIMESTAMP),
];

const CHECKS: &[(&str, &str, &Grammar)] = &[
    ("int", "v * 1000 > 0", &spellings::NUMBER),
    ("int", "v * 1000::bigint + -2147483648 > 100 / v", &spellings::NUMBER),
    ("smallint", "v + v > abs(v) * 2 - 1", &spellings::NUMBER),
    ("bigint", "coalesce(v, 0) * v <> 49", &spellings::NUMBER),
    ("numeric", "v * v - v > 1e40 OR v % 7 = 1 OR v / 3 < -0.1", &spellings::NUMBER),
    ("numeric(80,40)", "v <> 'NaN' AND v + 1 > 100000000000000000000000000000000000000000 / 1e39", &spellings::NUMBER),
    ("interval", "v > '2 days' OR -v >= INTERVAL '1' YEAR", &spellings::INTERVAL),
    ("interval", "TIMESTAMP '2024-01-31' + v < DATE '2024-03-01'", &spellings::INTERVAL),
    ("interval", "v * 1.5 + '1 hour' < v / 2 + INTERVAL '1 mon'", &spellings::INTERVAL),
    ("date", "v + 1 > '2024-01-05' AND v - DATE '2000-01-01' < 10000", &spellings::DATE),
    ("date", "extract(year from v) BETWEEN -50 AND 2023", &spellings::DATE),
    (
        "timestamp",
        "v - TIMESTAMP '2024-01-05' < INTERVAL '60 days' AND v > '1999-12-31 10:00+05'",
        &spellings::TIMESTAMP,
    ),
    ("time", "v + INTERVAL '2 hours' > '04:00' AND v <> '24:00'", &spellings::TIME),
    ("money", "v > '$5' AND v / 2 < 1500::money", &spellings::MONEY),
    ("int[]", "v <> ARRAY[1] AND v < '{2,2}'", &spellings::WORD),
    ("text", "v <> ALL (ARRAY['a', 'abc'])", &spellings::WORD),
    ("jsonb", "v || '{\"a\": 1}' IN ('{\"a\": 1}', '[1, {\"a\": 1}]', '[{\"a\": 1}]')", &spellings::JSON),
    ("bytea", "v || 'c' = 'abcc'", &spellings::BYTEA),
    ("inet", "v >= '128.0.0.0/8'", &spellings::ADDRESS),
    ("uuid", "v IN ('A0EEBC999C0B4EF8BB6D6BB9BD380A11')", &spellings::UUID),
    ("bytea", "length(v) < 3 AND v <> ''", &spellings::BYTEA),
];

/// Stores each text of `input` in `t`, or records its error. A row literal converts its fields as COPY does.
const LOAD_SCRIPT: &str = r#"
    DO $$ DECLARE item record; detail text; BEGIN FOR item IN SELECT * FROM input LOOP BEGIN
        INSERT INTO t SELECT (format('("%s",%s)', regexp_replace(item.spelling, '["\\]', '\\\&', 'g'), item.id)::t).*;
    EXCEPTION WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        INSERT INTO failure VALUES (item.id, concat_ws(' / ', SQLSTATE, SQLERRM, detail));
    END; END LOOP; END $$;
    SET datestyle = ISO;
    SET timezone = UTC;
    SELECT jsonb_build_array(coalesce(error, 'stored ' || format('%s', v)), dense_rank() OVER (ORDER BY @ORDER))
    FROM input LEFT JOIN failure USING (id) LEFT JOIN t USING (id) ORDER BY id;"#;

/// A column, the session that loads it, and the texts to load.
struct Comparison {
    type_name: &'static str,
    condition: &'static str,
    setting: Option<(&'static str, &'static str)>,
    texts: Vec<String>,
}

impl Comparison {
    fn new(type_name: &'static str, grammar: &Grammar, seed: usize) -> Self {
        let mut random = Random(hash_seed(&[seed as u64]));
        let generate = if type_name.ends_with("[]") { Grammar::generate_array } else { Grammar::generate_text };
        let mut texts = Vec::from_iter((0..get_case_count(500)).map(|_| generate(grammar, &mut random)));
        // The server's clock is not the virtual one.
        texts.retain(|text| {
            !["now", "today", "tomorrow", "yesterday"].iter().any(|word| text.replace('\\', "").contains(word))
        });
        texts.sort();
        texts.dedup();
        Self { type_name, condition: "true", setting: None, texts }
    }

    fn format_table(&self) -> String {
        format!("CREATE TEMPORARY TABLE t (v {} CONSTRAINT c CHECK ({}), id int);", self.type_name, self.condition)
    }

    /// Returns the error or the stored text of each text, and the rank of its value.
    fn run_on_server(&self, server: &Server) -> Vec<(String, u32)> {
        let texts = serde_json::to_string(&self.texts).unwrap().replace('\'', "''");
        let setting = self.setting.map_or_default(|(name, value)| format!("SET {name} = '{value}';"));
        let order = if self.type_name == "json" { "v::text" } else { "v" };
        let output = server.psql(&format!(
            "\\set QUIET on\n{setting} {} CREATE TEMPORARY TABLE failure (id int, error text);
            CREATE TEMPORARY TABLE input AS
            SELECT * FROM json_array_elements_text('{texts}') WITH ORDINALITY AS item (spelling, id); {}",
            self.format_table(),
            LOAD_SCRIPT.replace("@ORDER", order),
        ));
        assert_eq!(output.stderr, "");
        output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn get_mode(&self) -> SqlMode {
        let mode = postgresql::DEFINITION.default_mode();
        let Some((name, value)) = self.setting else { return mode };
        mode.apply_setting(name, &[value.into()]).unwrap()
    }

    /// Returns a line for each difference from the server.
    fn list_differences(&self, server: &Server) -> Vec<String> {
        let mode = self.get_mode();
        let sql = self.format_table().replace("id int", "id int, UNIQUE (v)");
        let StatementKind::CreateTable(declaration) = &sql::parse(&sql, mode).unwrap()[0].kind else { panic!("{sql}") };
        let table = TableDefinition::new(declaration, mode, |_| None).unwrap();
        let domain = &table.columns[0].domain;
        let server_results = self.run_on_server(server);
        assert_eq!(server_results.len(), self.texts.len());
        let mut differences = Vec::new();
        let mut stored = Vec::new();
        for ((id, text), (expected, rank)) in (1..).zip(&self.texts).zip(server_results) {
            let (actual, value) = load_text(id, text, &table, mode);
            let is_proven_valid = is_printable_ascii(text.as_bytes())
                && FastTypeCheck::from_domain(domain)
                    .is_some_and(|check| check.accepts(text.len(), &[text.as_bytes(), &[0; 16]].concat()));
            if actual != expected || is_proven_valid && domain.parse_text(text, mode).is_err() {
                differences.push(format!("{text:?}\n    server: {expected:.200}\n    engine: {actual:.200}"));
            } else if let Some(value) = value {
                stored.push((rank, text, value));
            }
        }
        stored.sort_by_key(|(rank, ..)| *rank);
        for [(left_rank, left_text, left), (right_rank, right_text, right)] in stored.array_windows() {
            let has_same_key = left.encode_key(domain.collation) == right.encode_key(domain.collation);
            let expected = left_rank.cmp(right_rank);
            if left.compare(right, domain.collation) != Some(expected) || has_same_key != expected.is_eq() {
                differences.push(format!("{left_text:?} and {right_text:?} should compare as {expected:?}"));
            }
        }
        assert!(!stored.is_empty(), "no spelling of {} is valid", self.type_name);
        println!("{} {:?}: {} texts, {} stored", self.type_name, self.setting, self.texts.len(), stored.len());
        differences
    }
}

/// Returns the engine's result in the form of `LOAD_SCRIPT`, and the value if it is stored.
fn load_text(id: i64, text: &str, table: &TableDefinition, mode: SqlMode) -> (String, Option<Value<'static>>) {
    let date_settings = mode.date_settings();
    let mut context = ViolationContext { field: text.into(), date_settings, ..ViolationContext::default() };
    let format_error = |violation, context: &ViolationContext| {
        let dialect = postgresql::DEFINITION.dialect();
        let error = dialect.format_violation(violation, table, context);
        assert_eq!(dialect.get_error_code(violation, table), error.code);
        format!("{} / {} / {}", error.code, error.text, error.detail.unwrap_or_default())
    };
    let value = match table.columns[0].domain.parse_text(text, mode) {
        Ok((value, _)) => value.into_owned(),
        Err(kind) => return (format_error(Violation::new(kind, 0), &context), None),
    };
    context.row = vec![value.clone(), Value::Integer(id)];
    if let Err(violation) = table.check_row(&context.row) {
        return (format_error(violation, &context), None);
    }
    // The detail of a duplicate key has the value as the server writes it.
    let error = format_error(Violation::new(ViolationKind::DuplicateKey, 0), &context);
    (format!("stored {}", error.split_once("Key (v)=(").unwrap().1.trim_suffix(") already exists.")), Some(value))
}

fn assert_no_differences(comparisons: impl Iterator<Item = Comparison>) {
    let server = Server::start("");
    let mut report = String::new();
    for comparison in comparisons {
        let differences = comparison.list_differences(&server);
        if !differences.is_empty() {
            let Comparison { type_name, condition, setting, .. } = comparison;
            report += &format!("\n{type_name} CHECK ({condition}) {setting:?}: {} differences\n", differences.len());
            report.extend(differences.iter().step_by(differences.len().div_ceil(6)).map(|line| format!("  {line}\n")));
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_type_converts_text_as_the_server_does() {
    assert_no_differences(TYPES.iter().enumerate().map(|(seed, (name, grammar))| Comparison::new(name, grammar, seed)));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn session_settings_affect_conversion_as_on_the_server() {
    assert_no_differences(SETTINGS.iter().enumerate().map(|(seed, &(name, value, type_name, grammar))| Comparison {
        setting: Some((name, value)),
        ..Comparison::new(type_name, grammar, 100 + seed)
    }));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn checks_evaluate_as_on_the_server() {
    assert_no_differences(CHECKS.iter().enumerate().map(|(seed, &(type_name, condition, grammar))| Comparison {
        condition,
        ..Comparison::new(type_name, grammar, 200 + seed)
    }));
}
