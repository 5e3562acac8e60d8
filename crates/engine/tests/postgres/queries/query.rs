//! Random queries whose result does not depend on the server's plan.

use super::Generator;
use super::expression::{Column, Type};

/// The columns that each table has, except that `id` is a key only of `t` and `u`.
pub const TABLE_COLUMNS: [(&str, Type); 6] = [
    ("id", Type::Integer),
    ("a", Type::Integer),
    ("b", Type::Integer),
    ("n", Type::Numeric),
    ("s", Type::Text),
    ("d", Type::Date),
];

pub fn list_table_columns(alias: &str) -> Vec<Column> {
    TABLE_COLUMNS.iter().map(|(name, data_type)| (format!("{alias}.{name}"), *data_type)).collect()
}

fn list_derived_columns(alias: &str, types: &[Type]) -> Vec<Column> {
    types.iter().enumerate().map(|(index, data_type)| (format!("{alias}.c{index}"), *data_type)).collect()
}

impl Generator {
    pub fn generate_alias(&mut self) -> String {
        self.alias_count += 1;
        format!("x{}", self.alias_count)
    }

    pub fn pick_types(&mut self) -> Vec<Type> {
        (0..=self.random.next_below(3)).map(|_| self.pick_type()).collect()
    }

    fn generate_from_item(&mut self, outer: &[Column], depth: u32) -> (String, Vec<Column>) {
        let alias = self.generate_alias();
        let types = self.pick_types();
        let columns = list_derived_columns(&alias, &types);
        match self.random.next_below(12) {
            0..3 if depth > 0 => (format!("({}) {alias}", self.generate_query(outer, &types, depth - 1)), columns),
            3 => {
                let mut generate_row =
                    || Vec::from_iter(types.iter().map(|&data_type| self.generate_literal(data_type))).join(", ");
                let rows = [generate_row(), generate_row(), generate_row()].join("), (");
                let names = Vec::from_iter((0..types.len()).map(|index| format!("c{index}"))).join(", ");
                (format!("(VALUES ({rows})) {alias} ({names})"), columns)
            }
            4 => {
                let arguments = self.random.pick("1, 3|0, 6, 2|3, 1, -1|2, 1");
                (format!("generate_series({arguments}) {alias} (c0)"), list_derived_columns(&alias, &[Type::Integer]))
            }
            5..8 if !self.ctes.is_empty() => {
                let (name, types) = &self.ctes[self.random.next_below(self.ctes.len())];
                (format!("{name} {alias}"), list_derived_columns(&alias, types))
            }
            8 => (format!("v AS {alias}"), list_table_columns(&alias)),
            _ => (format!("{} {alias}", self.random.pick("t|u|s|s")), list_table_columns(&alias)),
        }
    }

    pub fn generate_from(&mut self, outer: &[Column], depth: u32) -> (String, Vec<Column>) {
        let (mut text, mut columns) = self.generate_from_item(outer, depth);
        if self.random.next_bool_with_percent(6) {
            let [left, right] = [(); 2].map(|()| self.generate_alias());
            let kind = self.random.pick("JOIN|LEFT JOIN|RIGHT JOIN|FULL JOIN");
            // The merged column has no qualifier, so it is exposed through a derived table.
            let query =
                format!("SELECT a AS c0, {left}.b AS c1, {right}.s AS c2 FROM s {left} {kind} t {right} USING (a)");
            return (
                format!("({query}) {left}"),
                list_derived_columns(&left, &[Type::Integer, Type::Integer, Type::Text]),
            );
        }
        for _ in 0..[0, 0, 0, 1, 1, 1, 2][self.random.next_below(if depth == 0 { 4 } else { 7 })] {
            let kind = self.random.pick("JOIN|JOIN|LEFT JOIN|LEFT JOIN|RIGHT JOIN|FULL JOIN|CROSS JOIN|LATERAL");
            if kind == "LATERAL" {
                let alias = self.generate_alias();
                let types = self.pick_types();
                let query = self.generate_query(&columns, &types, 0);
                text += &format!(" {} LATERAL ({query}) {alias} ON true", self.random.pick("JOIN|LEFT JOIN"));
                columns.extend(list_derived_columns(&alias, &types));
                continue;
            }
            let (item, item_columns) = self.generate_from_item(outer, depth);
            text += &format!(" {kind} {item}");
            let all_columns = [&columns[..], &item_columns].concat();
            // The server needs an equality between the two sides of a full join.
            let shared_type = item_columns
                .iter()
                .map(|column| column.1)
                .find(|data_type| columns.iter().any(|column| column.1 == *data_type));
            text += &match (kind, shared_type) {
                ("CROSS JOIN", _) => String::new(),
                ("FULL JOIN", None) => " ON true".into(),
                (_, Some(data_type)) if kind == "FULL JOIN" || self.random.next_bool_with_percent(40) => {
                    let equality =
                        [&columns, &item_columns].map(|side| self.generate_operand(side, data_type)).join(" = ");
                    let has_more = kind != "FULL JOIN" && self.random.next_bool_with_percent(50);
                    let rest = if has_more {
                        format!(" AND {}", self.generate_condition(&all_columns, depth))
                    } else {
                        String::new()
                    };
                    format!(" ON {equality}{rest}")
                }
                _ if self.random.next_bool_with_percent(70) => {
                    format!(" ON {}", self.generate_equality(&columns, &item_columns))
                }
                _ => format!(" ON {}", self.generate_condition(&all_columns, 0)),
            };
            columns = all_columns;
        }
        (text, columns)
    }

    fn generate_select(&mut self, outer: &[Column], types: &[Type], depth: u32) -> String {
        let (mut from, mut columns) = self.generate_from(outer, depth);
        let mut filter = self.generate_where(&columns, outer, depth);
        if self.random.next_bool_with_percent(12) {
            let (item, item_columns) = self.generate_from_item(outer, depth);
            from += &format!(", {item}");
            filter += &format!(
                " {} {}",
                if filter.is_empty() { "WHERE" } else { "AND" },
                self.generate_equality(&columns, &item_columns)
            );
            columns.extend(item_columns);
        }
        let mut grouping = String::new();
        let mut items = Vec::new();
        match self.random.next_below(10) {
            0..3 => {
                let keys = Vec::from_iter(
                    (0..self.random.next_below(3)).map(|_| columns[self.random.next_below(columns.len())].clone()),
                );
                for &data_type in types {
                    let key = self.pick_column(&keys, data_type).filter(|_| self.random.next_bool_with_percent(60));
                    items.push(key.unwrap_or_else(|| self.generate_aggregate(&columns, data_type, "")));
                }
                if !keys.is_empty() {
                    grouping =
                        format!(" GROUP BY {}", Vec::from_iter(keys.iter().map(|key| key.0.as_str())).join(", "));
                }
                if self.random.next_bool_with_percent(30) {
                    let total = (self.generate_aggregate(&columns, Type::Integer, ""), Type::Integer);
                    grouping += &format!(" HAVING {}", self.generate_condition(&[&keys[..], &[total]].concat(), 0));
                }
            }
            3 | 4 => {
                self.has_ordered_window = false;
                for &data_type in types {
                    let is_call = self.random.next_bool_with_percent(60);
                    items.push(if is_call {
                        self.generate_window_call(&columns, data_type)
                    } else {
                        self.generate_operand(&columns, data_type)
                    });
                }
            }
            _ => {
                let scope =
                    if self.random.next_bool_with_percent(20) { &[&columns[..], outer].concat() } else { &columns };
                items.extend(types.iter().map(|&data_type| self.generate_value(scope, data_type, depth)));
            }
        }
        let items =
            Vec::from_iter(items.iter().enumerate().map(|(index, item)| format!("{item} AS c{index}"))).join(", ");
        let body = format!("{items} FROM {from}{filter}{grouping}");
        match self.random.next_below(10) {
            0 => format!("SELECT DISTINCT {body}"),
            1 => format!("(SELECT DISTINCT ON (c0) {body} {})", self.generate_total_order(types.len())),
            _ => format!("SELECT {body}"),
        }
    }

    pub fn generate_total_order(&mut self, column_count: usize) -> String {
        let keys = (0..column_count).map(|index| match self.random.next_bool_with_percent(50) {
            true => format!("c{index}{}", self.generate_direction()),
            false => format!("{}{}", index + 1, self.generate_direction()),
        });
        format!("ORDER BY {}", Vec::from_iter(keys).join(", "))
    }

    /// A query whose columns `c0`, `c1`… have `types`, and that may read the columns `outer`.
    pub fn generate_query(&mut self, outer: &[Column], types: &[Type], depth: u32) -> String {
        let cte_count = self.ctes.len();
        let mut with = String::new();
        if depth > 0 && self.random.next_bool_with_percent(20) {
            with = self.generate_with_clause(outer, depth - 1);
        }
        let mut text = self.generate_select(outer, types, depth);
        while self.random.next_bool_with_percent(12) {
            let operator = self.random.pick("UNION|UNION ALL|UNION ALL|INTERSECT|INTERSECT ALL|EXCEPT|EXCEPT ALL");
            text += &format!(" {operator} {}", self.generate_select(outer, types, depth.saturating_sub(1)));
        }
        if !text.starts_with('(') && self.random.next_bool_with_percent(15) {
            let limit =
                self.random.pick("LIMIT 2|LIMIT 0|LIMIT 3 OFFSET 1|OFFSET 2|FETCH FIRST 2 ROWS WITH TIES|LIMIT ALL");
            text += &format!(" {} {limit}", self.generate_total_order(types.len()));
        }
        self.ctes.truncate(cte_count);
        with + &text
    }

    fn generate_with_clause(&mut self, outer: &[Column], depth: u32) -> String {
        let name = self.generate_alias();
        if self.random.next_bool_with_percent(20) {
            let start = self.random.pick("SELECT 1, 0|SELECT a, 0 FROM s|SELECT id, 1 FROM t");
            let step =
                self.random.pick("c0 + 1, c1 + 1 FROM $|t.a, c1 + 1 FROM $ JOIN t ON t.id = c0|s.b, c1 + 1 FROM s, $");
            let filter = if step.ends_with("s, $") { "s.a = c0 AND c1 < 2" } else { "c1 < 3" };
            self.ctes.push((name.clone(), vec![Type::Integer; 2]));
            let body = format!(
                "{start} {} SELECT {} WHERE {filter}",
                self.random.pick("UNION|UNION ALL"),
                step.replace('$', &name)
            );
            return format!("WITH RECURSIVE {name} (c0, c1) AS ({body}) ");
        }
        let types = self.pick_types();
        let query = self.generate_query(outer, &types, depth);
        self.ctes.push((name.clone(), types));
        format!("WITH {name} AS {}({query}) ", self.random.pick("||MATERIALIZED "))
    }
}
