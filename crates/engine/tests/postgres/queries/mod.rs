//! Runs seeded random queries and writes, and compares each one's rows, row count and error with the server's.

mod expression;
mod query;
mod write;

use dryload_engine::dialect::postgresql;
use dryload_engine::prepare::SchemaCache;
use dryload_engine::source::hash_seed;
use dryload_engine::sql;
use dryload_engine::storage::Database;
use dryload_engine::types::Value;

use self::expression::Type;
use self::query::TABLE_COLUMNS;
use crate::get_case_count;
use crate::server::Server;
use crate::values::Random;

/// One statement on each line, for errors and for syntax that the generator lacks.
const FIXED_STATEMENTS: &str = include_str!("statements.sql");
const STATEMENTS_PER_DATABASE: u64 = 10;
const DATABASES_PER_SCRIPT: u64 = 50;

const SCHEMA: [&str; 4] = [
    "CREATE TABLE t (id int PRIMARY KEY, a int, b int DEFAULT 9, n numeric(12,2), s text, d date)",
    "CREATE TABLE u (id int PRIMARY KEY, a int CHECK (a < 12), b int REFERENCES t ON DELETE SET NULL, n numeric(12,2), s text, d date)",
    "CREATE TABLE s (id int, a int DEFAULT 2, b int, n numeric(12,2), s text, d date)",
    "CREATE VIEW v AS SELECT s.id, t.a, s.b + 1 AS b, s.n, t.s, s.d FROM s LEFT JOIN t ON t.id = s.a",
];

pub struct Generator {
    random: Random,
    alias_count: u32,
    /// The common table expressions in scope, with the types of their columns.
    ctes: Vec<(String, Vec<Type>)>,
    has_ordered_window: bool,
}

struct Statement {
    text: String,
    is_ordered: bool,
}

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    /// The SQLSTATE, and for a fixed statement the message too.
    error: String,
    row_count: u32,
    rows: Vec<String>,
}

impl From<String> for Statement {
    fn from(text: String) -> Self {
        Self { text, is_ordered: false }
    }
}

impl Generator {
    fn new(seed: u64) -> Self {
        Self { random: Random(hash_seed(&[seed])), alias_count: 0, ctes: Vec::new(), has_ordered_window: false }
    }

    fn generate_tables(&mut self) -> Vec<Statement> {
        let mut statements = Vec::from(SCHEMA.map(String::from));
        for (table, percent) in [("t", 75), ("u", 50), ("s", 85)] {
            for id in 1..=7 {
                let mut values = TABLE_COLUMNS.map(|(_, data_type)| match self.random.next_bool_with_percent(20) {
                    true => "NULL".into(),
                    false => self.generate_literal(data_type),
                });
                if table != "s" {
                    values[0] = id.to_string();
                }
                if id == 1 || self.random.next_bool_with_percent(percent) {
                    statements.push(format!("INSERT INTO {table} VALUES ({})", values.join(", ")));
                }
            }
        }
        statements.into_iter().map(Statement::from).collect()
    }

    fn generate_statements(&mut self) -> Vec<Statement> {
        let mut statements = self.generate_tables();
        for _ in 0..STATEMENTS_PER_DATABASE {
            if self.random.next_bool_with_percent(40) {
                statements.push(self.generate_write().into());
                statements.extend(["t", "u", "s"].map(|table| Statement::from(format!("TABLE {table}"))));
                continue;
            }
            let types = self.pick_types();
            let mut text = self.generate_query(&[], &types, 2);
            let is_ordered = self.random.next_bool_with_percent(25);
            if is_ordered {
                text = format!("SELECT * FROM ({text}) q {}", self.generate_total_order(types.len()));
            }
            statements.push(Statement { text, is_ordered });
        }
        statements
    }
}

fn run_on_server(server: &Server, databases: &[Vec<Statement>]) -> Vec<Outcome> {
    let mut script = String::from("\\set QUIET on\n\\pset null NULL\nSET jit = off;\n");
    for statements in databases {
        script += "DROP SCHEMA public CASCADE; CREATE SCHEMA public;\n";
        for Statement { text, .. } in statements {
            script += &format!("{text};\n\\echo @ :SQLSTATE :ROW_COUNT :LAST_ERROR_MESSAGE\n");
        }
    }
    let mut outcomes = Vec::new();
    let mut rows = Vec::new();
    for line in server.psql(&script).stdout.lines() {
        let Some(status) = line.strip_prefix("@ ") else {
            rows.push(line.to_owned());
            continue;
        };
        let [code, row_count, message] = status.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let error = if code == "00000" { String::new() } else { format!("{code} {message}") };
        outcomes.push(Outcome { error, row_count: row_count.parse().unwrap(), rows: std::mem::take(&mut rows) });
    }
    outcomes
}

fn run_on_engine(database: &mut Database, schemas: &mut SchemaCache, text: &str) -> Outcome {
    let mode = postgresql::DEFINITION.default_mode();
    let statement = sql::parse_from(text, mode, 1).unwrap_or_else(|error| panic!("{error}\n{text}")).remove(0);
    database.request_rows(usize::MAX);
    let response = database.execute(&statement, postgresql::DEFINITION.dialect(), mode, schemas).unwrap();
    let rows = database.take_query_result().map_or_default(|result| result.rows);
    database.commit();
    let format_value = |value: &Value<'_>| match value {
        Value::Null => "NULL".into(),
        Value::Boolean(_) => value.to_string()[..1].into(),
        _ => value.to_string(),
    };
    let rows = rows.iter().map(|row| Vec::from_iter(row.iter().map(format_value)).join("|")).collect();
    match response {
        Ok(result)
            if ["Skip", "Unchecked"].contains(&&*format!("{:?}", result.tag)) && !text.starts_with("CREATE VIEW") =>
        {
            Outcome { error: "not simulated".into(), ..Outcome::default() }
        }
        Ok(result) => Outcome { error: String::new(), row_count: result.row_count, rows },
        Err(error) => Outcome { error: format!("{} {}", error.code, error.text), ..Outcome::default() },
    }
}

/// Returns a description of each difference. After one, the rest of its database is not compared unless `is_fixed`.
fn list_differences(server: &Server, databases: &[Vec<Statement>], is_fixed: bool) -> Vec<String> {
    let mut expected_outcomes = run_on_server(server, databases).into_iter();
    assert_eq!(expected_outcomes.len(), databases.iter().map(Vec::len).sum::<usize>());
    let mut differences = Vec::new();
    for statements in databases {
        let mut database = Database::default();
        let mut schemas = SchemaCache::default();
        let outcomes = Vec::from_iter(expected_outcomes.by_ref().take(statements.len()));
        for (index, (statement, mut expected)) in statements.iter().zip(outcomes).enumerate() {
            let mut actual = run_on_engine(&mut database, &mut schemas, &statement.text);
            for outcome in [&mut actual, &mut expected] {
                if !statement.is_ordered {
                    outcome.rows.sort();
                }
                // Which of several violations comes first depends on the order of the rows.
                if !is_fixed && (outcome.error.starts_with("23") || outcome.error.starts_with("21")) {
                    outcome.error = "violation".into();
                } else if !is_fixed {
                    outcome.error.truncate(5);
                }
            }
            if actual != expected {
                let is_dump = |statement: &&Statement| statement.text.starts_with("TABLE ");
                let cause = statements[..=index].iter().rfind(|statement| !is_dump(statement)).unwrap();
                differences.push(format!("{}\n  actual:   {actual:?}\n  expected: {expected:?}", cause.text));
                if !is_fixed {
                    break;
                }
            }
        }
    }
    differences
}

#[test]
#[ignore = "needs PostgreSQL"]
fn fixed_statements_run_as_on_the_server() {
    let mut statements = Generator::new(0).generate_tables();
    statements.extend(FIXED_STATEMENTS.lines().map(|line| Statement::from(line.to_owned())));
    statements.extend(["t", "u", "s"].map(|table| Statement::from(format!("TABLE {table}"))));
    let differences = list_differences(&Server::start(""), &[statements], true);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn random_statements_run_as_on_the_server() {
    let server = Server::start("");
    let seeds = Vec::from_iter(0..get_case_count(500).div_ceil(STATEMENTS_PER_DATABASE));
    let mut differences = Vec::new();
    for seeds in seeds.chunks(DATABASES_PER_SCRIPT as usize) {
        let databases = Vec::from_iter(seeds.iter().map(|&seed| Generator::new(seed).generate_statements()));
        differences.extend(list_differences(&server, &databases, false));
    }
    let difference_count = differences.len();
    differences.sort_by_key(String::len);
    differences.truncate(10);
    assert!(differences.is_empty(), "{difference_count} differences. The shortest are:\n{}", differences.join("\n"));
}
