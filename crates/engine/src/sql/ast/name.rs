//! Table names. The comparisons here ignore case, and serve names that a scenario gives outside SQL. A statement's names
//! are resolved by the dialect's rules, in `storage/names.rs`.

use std::fmt;

pub use dryload_scenario::{is_same_name, quote_identifier};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TableName {
    pub schema: Option<String>,
    pub name: String,
}

impl TableName {
    /// Parses a name that a scenario gives outside SQL: `orders`, `sales.orders` or `"Order Lines"`.
    pub fn from_setting(text: &str) -> Self {
        let unquote = |part: &str| {
            let quoted = part.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            quoted.map_or_else(|| part.trim().trim_matches('"').to_owned(), |name| name.replace("\"\"", "\""))
        };
        let mut is_quoted = false;
        let is_separator = |character: char| {
            is_quoted ^= character == '"';
            character == '.' && !is_quoted
        };
        match text.split_once(is_separator) {
            Some((schema, name)) => Self { schema: Some(unquote(schema)), name: unquote(name) },
            None => Self { schema: None, name: unquote(text) },
        }
    }

    pub fn to_sql(&self) -> String {
        self.schema.iter().chain([&self.name]).map(|part| quote_identifier(part)).collect::<Vec<_>>().join(".")
    }

    /// A name without a schema matches in any schema.
    pub fn matches(&self, other: &Self) -> bool {
        let is_same_schema =
            self.schema.as_ref().zip(other.schema.as_ref()).is_none_or(|(left, right)| is_same_name(left, right));
        is_same_schema && is_same_name(&self.name, &other.name)
    }

    pub(crate) fn matches_exactly(&self, other: &Self) -> bool {
        self.schema.is_some() == other.schema.is_some() && self.matches(other)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.schema {
            Some(schema) => write!(f, "{schema}.{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}
