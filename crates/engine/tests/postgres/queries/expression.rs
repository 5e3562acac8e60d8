//! Random expressions of a given type. None fails at run time, since whether it would depends on the server's plan.

use super::Generator;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Integer,
    Numeric,
    Text,
    Date,
}

pub const TYPES: [Type; 6] = [Type::Integer, Type::Integer, Type::Integer, Type::Numeric, Type::Text, Type::Date];

/// An expression that is in scope, such as a qualified column.
pub type Column = (String, Type);

impl Generator {
    pub fn pick_type(&mut self) -> Type {
        TYPES[self.random.next_below(TYPES.len())]
    }

    pub fn generate_literal(&mut self, data_type: Type) -> String {
        match data_type {
            Type::Integer => self.random.pick("0|1|1|2|2|3|4|5|7|(-1)").into(),
            Type::Numeric => self.random.pick("0.00|1.00|1.50|2.00|2.25|10.75|(-0.50)").into(),
            Type::Text => format!("'{}'::text", self.random.pick("a|a|b|B|ab|a b||1|zz")),
            Type::Date => format!("DATE '2024-{}'", self.random.pick("01-01|01-02|01-31|02-29|12-31")),
        }
    }

    pub fn pick_column(&mut self, scope: &[Column], data_type: Type) -> Option<String> {
        let names = Vec::from_iter(scope.iter().filter(|column| column.1 == data_type));
        (!names.is_empty()).then(|| names[self.random.next_below(names.len())].0.clone())
    }

    /// A column if `scope` has one of this type.
    pub fn generate_operand(&mut self, scope: &[Column], data_type: Type) -> String {
        self.pick_column(scope, data_type).unwrap_or_else(|| self.generate_literal(data_type))
    }

    pub fn generate_value(&mut self, scope: &[Column], data_type: Type, depth: u32) -> String {
        let operand = self.generate_operand(scope, data_type);
        let literal = self.generate_literal(data_type);
        match (self.random.next_below(if depth == 0 { 8 } else { 16 }), data_type) {
            (0..7, _) => operand,
            (7, _) => literal,
            (8, _) => format!("coalesce({}, {literal})", self.generate_value(scope, data_type, depth - 1)),
            (9, _) => format!("nullif({operand}, {literal})"),
            (10, _) => {
                format!("CASE WHEN {} THEN {operand} ELSE {literal} END", self.generate_condition(scope, depth - 1))
            }
            (11 | 12, _) => self.generate_scalar_subquery(scope, data_type, depth - 1),
            (_, Type::Integer | Type::Numeric) => {
                format!("({operand} {} {})", self.random.pick("+|-"), self.generate_value(scope, data_type, depth - 1))
            }
            (_, Type::Text) => format!("{}({operand} || {literal})", self.random.pick("upper|lower|trim")),
            (_, Type::Date) => format!("({operand} + {})", self.random.pick("1|30")),
        }
    }

    fn generate_scalar_subquery(&mut self, scope: &[Column], data_type: Type, depth: u32) -> String {
        let (from, own_columns) = self.generate_from(scope, 0);
        let filter = self.generate_where(&own_columns, scope, depth);
        let value = self.generate_operand(&own_columns, data_type);
        match self.random.next_below(3) {
            0 => format!("(SELECT {value} FROM {from}{filter} ORDER BY 1 {} LIMIT 1)", self.random.pick("ASC|DESC")),
            1 if data_type == Type::Integer => format!("(SELECT count(*)::int FROM {from}{filter})"),
            _ => format!("(SELECT {}({value}) FROM {from}{filter})", self.random.pick("min|max")),
        }
    }

    /// An equality between a column of `left` and one of `right`, which may be of different numeric types.
    pub fn generate_equality(&mut self, left: &[Column], right: &[Column]) -> String {
        let data_type = self.pick_type();
        let is_mixed = data_type == Type::Numeric && self.random.next_bool_with_percent(40);
        let right_type = if is_mixed { Type::Integer } else { data_type };
        let offset = if data_type == Type::Integer { self.random.pick("|||| + 1") } else { "" };
        format!("{} = {}{offset}", self.generate_operand(left, data_type), self.generate_operand(right, right_type))
    }

    pub fn generate_where(&mut self, own_columns: &[Column], outer: &[Column], depth: u32) -> String {
        let mut terms = Vec::new();
        if !outer.is_empty() && self.random.next_bool_with_percent(60) {
            terms.push(self.generate_equality(own_columns, outer));
        }
        while self.random.next_bool_with_percent(if terms.is_empty() { 55 } else { 25 }) {
            let scope =
                if self.random.next_bool_with_percent(30) { &[own_columns, outer].concat() } else { own_columns };
            terms.push(self.generate_condition(scope, depth));
        }
        if terms.is_empty() { String::new() } else { format!(" WHERE {}", terms.join(" AND ")) }
    }

    pub fn generate_condition(&mut self, scope: &[Column], depth: u32) -> String {
        let data_type = self.pick_type();
        let left = self.generate_operand(scope, data_type);
        let comparison = self.random.pick("=|<>|<>|<|<=|>|>=");
        match self.random.next_below(if depth == 0 { 6 } else { 14 }) {
            0..3 => format!("{left} {comparison} {}", self.generate_value(scope, data_type, depth.saturating_sub(1))),
            3 => format!("{left} {}", self.random.pick("IS NULL|IS NOT NULL|IS NOT NULL")),
            4 => format!("{left} IS DISTINCT FROM {}", self.generate_value(scope, data_type, 0)),
            5 => format!("{left} {comparison} {}", self.generate_literal(data_type)),
            6 | 7 => {
                let [first, second] = [(); 2].map(|()| self.generate_condition(scope, depth - 1));
                format!("{}({first} {} {second})", self.random.pick("||NOT "), self.random.pick("OR|OR|AND"))
            }
            8 | 9 => {
                let query = self.generate_query(scope, &[Type::Integer], depth - 1);
                format!("{} ({query})", self.random.pick("EXISTS|NOT EXISTS"))
            }
            10 | 11 => {
                let outer = if self.random.next_bool_with_percent(30) { scope } else { &[] };
                format!(
                    "{left} {} ({})",
                    self.random.pick("IN|NOT IN"),
                    self.generate_query(outer, &[data_type], depth - 1)
                )
            }
            12 => {
                let second = self.generate_operand(scope, Type::Integer);
                let query = self.generate_query(&[], &[data_type, Type::Integer], depth - 1);
                format!("({left}, {second}) {} ({query})", self.random.pick("IN|NOT IN"))
            }
            _ => {
                let query = self.generate_query(&[], &[data_type], depth - 1);
                format!("{left} {comparison} {} ({query})", self.random.pick("ANY|ALL"))
            }
        }
    }

    /// An aggregate call of this type. With `over`, it is a window function.
    pub fn generate_aggregate(&mut self, scope: &[Column], data_type: Type, over: &str) -> String {
        let value = self.generate_operand(scope, data_type);
        let other_type = self.pick_type();
        let other = self.generate_operand(scope, other_type);
        let distinct = if over.is_empty() { self.random.pick("||DISTINCT ") } else { "" };
        let suffix = match self.random.next_bool_with_percent(15) {
            true => format!(" FILTER (WHERE {}){over}", self.generate_condition(scope, 0)),
            false => over.into(),
        };
        match (self.random.next_below(6), data_type) {
            (0, Type::Integer) => format!("(count(*){suffix})::int"),
            (1, Type::Integer) => format!("(count({distinct}{other}){suffix})::int"),
            (2 | 3, Type::Integer) => format!("(sum({distinct}{value}){suffix})::int"),
            (0 | 1, Type::Numeric) => format!("sum({distinct}{value}){suffix}"),
            (2 | 3, Type::Numeric) => {
                let input = if self.random.next_bool_with_percent(50) {
                    value
                } else {
                    self.generate_operand(scope, Type::Integer)
                };
                format!("round({}({input}){suffix}, 2)", self.random.pick("avg|avg|var_pop|stddev"))
            }
            (0 | 1, Type::Text) if over.is_empty() => {
                format!("string_agg({distinct}{value}, ',' ORDER BY {value} DESC){suffix}")
            }
            (2, Type::Text) if over.is_empty() => {
                format!("(array_agg({distinct}{other} ORDER BY {other}){suffix})::text")
            }
            (4, _) if over.is_empty() => {
                format!("{} WITHIN GROUP (ORDER BY {value}){suffix}", self.random.pick("mode()|percentile_disc(0.5)"))
            }
            _ => format!("{}({value}){suffix}", self.random.pick("min|max")),
        }
    }

    pub fn generate_direction(&mut self) -> &'static str {
        self.random.pick("|| DESC| NULLS FIRST| DESC NULLS LAST")
    }

    /// A window function of this type. One that tells peers apart is ordered by all of `scope`.
    pub fn generate_window_call(&mut self, scope: &[Column], data_type: Type) -> String {
        let [partition_key, sort_key] = [(); 2].map(|()| scope[self.random.next_below(scope.len())].0.clone());
        let partition = if self.random.next_bool_with_percent(60) {
            format!("PARTITION BY {partition_key} ")
        } else {
            String::new()
        };
        let order = format!("{partition}ORDER BY {sort_key}{}", self.generate_direction());
        let total_order = scope.iter().fold(order.clone(), |order, (name, _)| format!("{order}, {name}"));
        let value = self.generate_operand(scope, data_type);
        let frame = self.random.pick(
            "UNBOUNDED PRECEDING|1 PRECEDING|BETWEEN 1 PRECEDING AND 1 FOLLOWING|BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING|\
             BETWEEN 3 PRECEDING AND 2 PRECEDING|BETWEEN 1 FOLLOWING AND 2 FOLLOWING",
        );
        // Rows that are equal in every column may get their numbers in any order, so a query has one such call at most.
        let is_total = !std::mem::replace(&mut self.has_ordered_window, true);
        match self.random.next_below(9) {
            0 if data_type == Type::Integer => {
                format!("({} OVER ({order}))::int", self.random.pick("rank()|dense_rank()"))
            }
            1 | 2 if data_type == Type::Integer && is_total => {
                format!("({} OVER ({total_order}))::int", self.random.pick("row_number()|row_number()|ntile(3)"))
            }
            3 if is_total => {
                let rest = [String::new(), ", 2".into(), format!(", 1, {}", self.generate_literal(data_type))];
                format!(
                    "{}({value}{}) OVER ({total_order})",
                    self.random.pick("lag|lead"),
                    rest[self.random.next_below(3)]
                )
            }
            4 if is_total => {
                let call = self.random.pick("first_value($)|last_value($)|nth_value($, 2)").replace('$', &value);
                format!("{call} OVER ({total_order} ROWS {frame})")
            }
            5 if is_total => self.generate_aggregate(scope, data_type, &format!(" OVER ({total_order} ROWS {frame})")),
            6 => self.generate_aggregate(scope, data_type, &format!(" OVER ({order} GROUPS {frame})")),
            7 => self.generate_aggregate(scope, data_type, &format!(" OVER ({order})")),
            _ => self.generate_aggregate(scope, data_type, &format!(" OVER ({partition})")),
        }
    }
}
