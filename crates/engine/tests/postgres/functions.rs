//! Evaluates each function and operator on seeded random rows, and compares the text or the error with the server's.

use dryload_engine::catalog::TableDefinition;
use dryload_engine::dialect::postgresql;
use dryload_engine::source::hash_seed;
use dryload_engine::sql::{self, StatementKind, TypeError};
use dryload_engine::types::Value;

use crate::get_case_count;
use crate::server::Server;
use crate::values::Random;

/// Each column with its values, which are separated by bars.
const COLUMNS: &[(&str, &str, &str)] = &[
    (
        "s",
        "text",
        "|a|  ab c |abcabc|Hello wORLD-x1y|a,b,,c|a@b.co|12|-3.50|O'k\\|ab12cd345|x%y_z|$1,234.56|1 234| 007|ab|aab|1234567|true",
    ),
    ("t", "text", "|a|ab|,| |bc|c|%b%|_b%|xyz"),
    ("u", "text", "naïve café|日本語|€5|abc|"),
    ("c", "char(4)", "a|ab|abcd|"),
    ("v", "varchar(6)", "a|ab|ab |k|z"),
    (
        "x",
        "text",
        "2024-02-29|2023-02-29|20240131|31/12/1999|1/2/03|13/13/2020|05 Dec 2000|5 march 1971|2024-01-31 23:59:58|2024-1-5 7:08 PM|2024-01-31T10:11:12.5|abc||2024|  2024 - 03 - 04|0000-00-00|2024-01-31 24:00:00|240131|2024-060",
    ),
    ("i", "integer", "0|1|2|3|-1|-2|5|12|29|-7"),
    ("j", "integer", "0|1|2|4|-1|31|13|2024|2147483647|-2147483648"),
    (
        "n",
        "numeric",
        "0|1|-1|2.5|-2.5|0.5|0.004|-0.004|1234.5678|99999.995|10000|3.00|0.00012|123456789012345678901234567890.5|7",
    ),
    ("m", "numeric(8,2)", "0|1.5|-12.35|999.99|3|0.07"),
    ("f", "float8", "0|0.5|1.5|2.5|-2.5|1e20|0.1|123456.789|1e-7|3"),
    ("b", "boolean", "true|false"),
    ("d", "date", "2024-02-29|2021-01-03|1999-12-31|2020-12-31|2024-01-31|2023-03-01|0001-01-01|infinity"),
    (
        "p",
        "timestamp",
        "2024-03-10 02:30:00|2024-11-03 01:30:00.25|1999-12-31 23:59:59.999999|2024-01-31 12:00|1960-06-15 00:05:09|-infinity",
    ),
    ("z", "timestamptz", "2024-03-10 07:30:00Z|2024-07-01 00:00+05:30|1970-01-01 00:00Z"),
    ("h", "time", "00:00|12:34:56.789|23:59:59"),
    ("g", "interval", "1 day|1 year 2 mons 3 days 04:05:06.5|-14 mons|36 hours|-1 day -02:00|0"),
    ("a", "integer[]", "{}|{1}|{1,2,3}|{2,NULL}|{{1,2},{3,4}}|[0:1]={5,1}"),
    (
        "k",
        "jsonb",
        r#"{"a": 1, "b": {"c": [1, "x", null]}}|[1, "a", {"a": 2.0}]|"a"|1|null|{"a": "q\"é", "b": null}|[]|{}"#,
    ),
];

/// One expression on each line.
const EXPRESSIONS: &str = include_str!("functions.txt");

/// Returns the result of an expression on one row, or its SQLSTATE and message.
const EVALUATE_FUNCTION: &str = "CREATE FUNCTION evaluate(expression text, row_id int) RETURNS text AS $$
    DECLARE result text;
    BEGIN
        EXECUTE format('SELECT (%s)::text FROM t WHERE id = %s', expression, row_id) INTO result;
        RETURN coalesce('value ' || result, 'null');
    EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE || ' ' || SQLERRM;
    END $$ LANGUAGE plpgsql;";

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn evaluate_in_engine(expression: &str, table: &TableDefinition, rows: &[Vec<Value<'_>>]) -> Vec<String> {
    let dialect = postgresql::DEFINITION.dialect();
    let mode = dialect.default_mode();
    let mut expr = match sql::parse_scalar(&format!("({expression})::text"), mode) {
        Ok(expr) => expr,
        Err(error) => return vec![error.to_string(); rows.len()],
    };
    let find_column = |name: &str| table.find_column(name).map(|index| (index, &table.columns[index].domain));
    let type_error = expr.bind_typed(&find_column, mode).unwrap().type_error;
    let evaluate_row = |row: &Vec<Value<'_>>| match expr.evaluate(row, mode) {
        _ if let Some(TypeError::UndefinedOperator(message)) = &type_error => format!("42883 {message}"),
        _ if let Some(TypeError::NoCommonType(message)) = &type_error => format!("42804 {message}"),
        Ok(Value::Null) => "null".into(),
        Ok(value) => format!("value {value}"),
        Err(kind) => {
            let error = dialect.format_expression_error(&expr, kind, row, mode);
            format!("{} {}", error.code, error.text)
        }
    };
    rows.iter().map(evaluate_row).collect()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn functions_evaluate_as_on_the_server() {
    let mode = postgresql::DEFINITION.default_mode();
    let columns = Vec::from_iter(COLUMNS.iter().map(|(name, type_name, _)| format!("{name} {type_name}")));
    let create_table = format!("CREATE TABLE t ({}, id int PRIMARY KEY);", columns.join(", "));
    let StatementKind::CreateTable(declaration) = &sql::parse(&create_table, mode).unwrap()[0].kind else { panic!() };
    let table = TableDefinition::new(declaration, mode, |_| None).unwrap();

    let mut random = Random(hash_seed(&[17]));
    let mut pick_field = |choices| (!random.next_bool_with_percent(8)).then(|| random.pick(choices));
    let records: Vec<Vec<_>> =
        (0..get_case_count(100)).map(|_| COLUMNS.iter().map(|column| pick_field(column.2)).collect()).collect();
    let mut script = create_table.clone() + EVALUATE_FUNCTION;
    let mut rows = Vec::new();
    for (id, record) in records.iter().enumerate() {
        let literals = Vec::from_iter(record.iter().map(|field| field.map_or("NULL".into(), quote)));
        script += &format!("INSERT INTO t VALUES ({}, {id});\n", literals.join(", "));
        let fields = record.iter().zip(&table.columns);
        rows.push(Vec::from_iter(
            fields.map(|(field, column)| field.map_or_default(|text| column.domain.parse_text(text, mode).unwrap().0)),
        ));
    }
    for expression in EXPRESSIONS.lines() {
        script +=
            &format!("SELECT array_to_json(array_agg(evaluate({}, id) ORDER BY id)) FROM t;\n", quote(expression));
    }
    let output = Server::start("").psql(&script);
    assert_eq!(output.stderr, "");
    let server_results = Vec::from_iter(output.stdout.lines().filter(|line| line.starts_with('[')));
    assert_eq!(server_results.len(), EXPRESSIONS.lines().count());

    let mut report = String::new();
    for (expression, expected) in EXPRESSIONS.lines().zip(server_results) {
        let expected: Vec<String> = serde_json::from_str(expected).unwrap();
        let results = expected.iter().zip(evaluate_in_engine(expression, &table, &rows)).zip(&records);
        for ((expected, actual), record) in results.filter(|((expected, actual), _)| *expected != actual).take(2) {
            let is_used =
                |name: &str| expression.split(|character: char| !character.is_alphanumeric()).any(|word| word == name);
            let inputs = Vec::from_iter(
                COLUMNS
                    .iter()
                    .zip(record)
                    .filter(|(column, _)| is_used(column.0))
                    .map(|(column, field)| (column.0, field)),
            );
            report +=
                &format!("{expression} with {inputs:?}\n    server: {expected:.120}\n    engine: {actual:.120}\n");
        }
    }
    assert!(report.is_empty(), "{report}");
}
