//! Random writes whose effect does not depend on the order in which the server finds their rows.

use super::Generator;
use super::expression::{Column, Type};
use super::query::{TABLE_COLUMNS, list_table_columns};

const ROW_TYPES: [Type; 4] = [Type::Integer, Type::Integer, Type::Numeric, Type::Text];

impl Generator {
    fn generate_assignments(&mut self, scope: &[Column]) -> String {
        let (first, first_type) = TABLE_COLUMNS[1 + self.random.next_below(2)];
        let (second, second_type) = TABLE_COLUMNS[3 + self.random.next_below(3)];
        let values = [first_type, second_type].map(|data_type| self.generate_value(scope, data_type, 1));
        match self.random.next_below(6) {
            0 => format!("({first}, {second}) = ({}, {})", values[0], values[1]),
            1 => format!("{first} = DEFAULT"),
            2 => format!("{first} = {}, {second} = {}", values[0], values[1]),
            3 => format!("{first} = {}", values[0]),
            _ => format!("{second} = {}", values[1]),
        }
    }

    /// A derived table `src` with the columns `c0` to `c3`. If `is_unique`, no two rows have the same `c0`.
    fn generate_source(&mut self, is_unique: bool) -> (String, Vec<Column>) {
        let query = self.generate_query(&[], &ROW_TYPES, 1);
        let distinct = if is_unique { "DISTINCT ON (c0) " } else { "" };
        let text = format!("(SELECT {distinct}* FROM ({query}) q WHERE c0 IS NOT NULL ORDER BY 1, 2, 3, 4) src");
        (text, ROW_TYPES.iter().enumerate().map(|(index, data_type)| (format!("src.c{index}"), *data_type)).collect())
    }

    fn generate_insert(&mut self, table: &str) -> String {
        let is_unique = self.random.next_bool_with_percent(70);
        let (source, _) = self.generate_source(is_unique);
        let scope = [list_table_columns("x"), list_table_columns("excluded")].concat();
        let conflict = match self.random.next_below(5) {
            _ if table == "s" => String::new(),
            0 => String::new(),
            1 => format!(" ON CONFLICT {}DO NOTHING", self.random.pick("|(id) ")),
            _ => format!(
                " ON CONFLICT (id) DO UPDATE SET {}{}",
                self.generate_assignments(&scope),
                self.generate_where(&scope, &[], 0)
            ),
        };
        let rows = match self.random.next_below(6) {
            0 => format!("VALUES ({}, DEFAULT, '1.5', (SELECT max(s) FROM s))", self.generate_literal(Type::Integer)),
            _ => format!("SELECT c0{}, c1, c2, c3 FROM {source}", self.random.pick("|| + 4| + 10")),
        };
        format!("INSERT INTO {table} AS x (id, a, n, s) {rows}{conflict}")
    }

    fn generate_merge(&mut self, table: &str) -> String {
        let is_unique = self.random.next_bool_with_percent(85);
        let (source, source_columns) = self.generate_source(is_unique);
        let target_columns = list_table_columns("x");
        let both = [&target_columns[..], &source_columns].concat();
        let mut text = format!("MERGE INTO {table} x USING {source} ON x.{} = src.c0", self.random.pick("id|id|id|a"));
        let kinds = [("MATCHED", &both), ("NOT MATCHED", &source_columns), ("NOT MATCHED BY SOURCE", &target_columns)];
        for (index, (kind, scope)) in kinds.into_iter().enumerate() {
            let clause_count = [[1, 1, 2], [0, 1, 2], [0, 0, 1]][index][self.random.next_below(3)];
            for clause_index in 1..=clause_count {
                let has_condition = clause_index < clause_count || self.random.next_bool_with_percent(30);
                let condition =
                    if has_condition { format!(" AND {}", self.generate_condition(scope, 1)) } else { String::new() };
                let action = match self.random.next_below(6) {
                    0 => "DO NOTHING".into(),
                    _ if index == 1 => format!(
                        "INSERT (id, b, s) VALUES (src.c0, {}, src.c3)",
                        self.generate_value(scope, Type::Integer, 1)
                    ),
                    1 => "DELETE".into(),
                    _ => format!("UPDATE SET {}", self.generate_assignments(scope)),
                };
                text += &format!(" WHEN {kind}{condition} THEN {action}");
            }
        }
        text
    }

    fn generate_change(&mut self, table: &str) -> String {
        let mut scope = list_table_columns("x");
        let is_update = self.random.next_bool_with_percent(65);
        let mut rest = self.generate_where(&scope, &[], 2);
        if self.random.next_bool_with_percent(20) {
            rest = format!(" WHERE x.id = {}", self.generate_literal(Type::Integer));
        } else if self.random.next_bool_with_percent(40) {
            let (source, source_columns) = self.generate_source(is_update);
            scope.extend(source_columns);
            let keyword = if is_update { "FROM" } else { "USING" };
            let filter = self.generate_where(&scope, &[], 1).replacen(" WHERE ", " AND ", 1);
            rest = format!(" {keyword} {source} WHERE x.{} = src.c0{filter}", self.random.pick("id|a"));
        }
        match is_update {
            true => format!("UPDATE {table} x SET {}{rest}", self.generate_assignments(&scope)),
            false => format!("DELETE FROM {table} x{rest}"),
        }
    }

    pub fn generate_write(&mut self) -> String {
        let table = self.random.pick("t|t|u|s");
        let write = match self.random.next_below(7) {
            0 | 1 => self.generate_insert(table),
            2 | 3 => self.generate_merge(table),
            _ => self.generate_change(table),
        };
        let other_table = self.random.pick("t|u|s");
        match self.random.next_below(10) {
            0 => format!("{write} RETURNING x.id, x.a + 1, x.s"),
            // The outer query must see the tables as they were before the write.
            1 => format!(
                "WITH w AS ({write} RETURNING x.*) SELECT w.id, w.a, o.a FROM w FULL JOIN {other_table} o ON o.id = w.id"
            ),
            2 if table != "s" => format!("WITH w AS ({write} RETURNING x.*) INSERT INTO s SELECT * FROM w"),
            3 => format!("WITH w AS ({write}) SELECT count(*), sum(a) FROM {other_table}"),
            _ => write,
        }
    }
}
