//! Random keys of a psql step.

use crate::test_case::TestCase;
use crate::values::Random;

#[derive(Debug, Clone)]
pub struct Settings {
    uses_copy: bool,
    pack: usize,
    /// `None` is at the end.
    commit_rate: Option<usize>,
    stops_on_error: bool,
    uses_savepoints: bool,
    ignores_errors: bool,
    reject_limit: Option<usize>,
    pub is_upsert: bool,
    pre_sql: Option<String>,
}

impl Settings {
    pub fn generate(random: &mut Random, case: &TestCase, uses_copy: bool) -> Self {
        let ignores_errors = uses_copy && random.next_bool_with_percent(65);
        let commit_rate = random.pick("1|1|1|2|3|0|end|end").parse().ok();
        let has_pre_sql =
            commit_rate.map_or(random.next_bool_with_percent(60), |rate| rate < 2 && random.next_bool_with_percent(20));
        Self {
            uses_copy,
            pack: [1, 1, 2, 3, 5, 100][random.next_below(6)],
            commit_rate,
            stops_on_error: random.next_bool_with_percent(12),
            uses_savepoints: random.next_bool_with_percent(35),
            ignores_errors,
            reject_limit: (ignores_errors && random.next_bool_with_percent(40)).then(|| 1 + random.next_below(2)),
            is_upsert: !uses_copy && case.has_key && random.next_bool_with_percent(30),
            pre_sql: has_pre_sql.then(|| {
                random
                    .pick("TRUNCATE t;|DROP TABLE t; {}|INSERT INTO p VALUES (1);")
                    .replace("{}", case.create_sql.trim())
            }),
        }
    }

    /// A step that exits before it opens its load has no script to export.
    pub fn avoid_early_exit(mut self) -> Self {
        self.stops_on_error &= !self.pre_sql.as_ref().is_some_and(|sql| sql.starts_with("INSERT"));
        self
    }

    pub fn format_keys(&self) -> String {
        let keys = [
            Some(format!(
                "tool = 'psql'\npack = {}\non_error_stop = {}\non_error_rollback = {}",
                self.pack, self.stops_on_error, self.uses_savepoints
            )),
            Some(format!("commit_rate = {}", self.commit_rate.map_or("'end'".into(), |rate| rate.to_string()))),
            self.uses_copy.then(|| "method = 'copy'".into()),
            self.ignores_errors.then(|| "on_error = 'ignore'".into()),
            self.reject_limit.map(|limit| format!("reject_limit = {limit}")),
            self.is_upsert.then(|| "operation = 'upsert'".into()),
            self.pre_sql.as_ref().map(|sql| format!("pre_sql = {sql:?}")),
        ];
        Vec::from_iter(keys.into_iter().flatten()).join("\n")
    }

    fn build_inserts(&self, case: &TestCase) -> Vec<String> {
        let names: Vec<String> = (0..case.types.len()).map(|index| format!("c{index}")).collect();
        let assignments = Vec::from_iter(names.iter().map(|name| format!("{name} = excluded.{name}"))).join(", ");
        let conflict =
            if self.is_upsert { format!(" ON CONFLICT (id) DO UPDATE SET {assignments}") } else { String::new() };
        let format_literal =
            |field: &String| if field.is_empty() { "NULL".into() } else { format!("'{}'", field.replace('\'', "''")) };
        let format_row =
            |fields: &Vec<String>| format!("({})", Vec::from_iter(fields.iter().map(format_literal)).join(", "));
        let format_insert = |pack: &[Vec<String>]| {
            format!(
                "INSERT INTO t (id, {}) VALUES {}{conflict};\n",
                names.join(", "),
                Vec::from_iter(pack.iter().map(format_row)).join(", ")
            )
        };
        case.records.chunks(self.pack).map(format_insert).collect()
    }

    /// Writes the script of INSERTs that the keys stand for, independently of the engine's own export.
    pub fn build_insert_script(&self, case: &TestCase) -> String {
        let mut script = String::new();
        script.extend(self.stops_on_error.then_some("\\set ON_ERROR_STOP on\n"));
        script.extend(self.uses_savepoints.then_some("\\set ON_ERROR_ROLLBACK on\n"));
        let statements = self.build_inserts(case);
        let mut pre_sql = self.pre_sql.clone();
        for group in statements.chunks(self.commit_rate.filter(|rate| *rate > 0).unwrap_or(usize::MAX)) {
            let (begin, commit) = match self.commit_rate {
                Some(1) => ("", ""),
                Some(0) => ("BEGIN;\n", ""),
                _ => ("BEGIN;\n", "COMMIT;\n"),
            };
            script += &format!("{begin}{}\n{}{commit}", pre_sql.take().unwrap_or_default(), group.concat());
        }
        script
    }
}
