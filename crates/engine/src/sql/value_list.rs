//! The constants of a long IN list, sorted so that a test is a binary search.

use std::cmp::Ordering;

use super::evaluate::{coerce_to_type_of, combine_conditions, compare};
use super::{Expr, SqlRules};
use crate::types::{Collation, Value, ViolationKind};

/// A shorter list is searched in order.
const MIN_LENGTH: usize = 8;

#[derive(Debug, PartialEq)]
pub struct ValueList {
    /// In the order of the statement, without NULLs.
    pub(crate) values: Vec<Value<'static>>,
    sorted_values: Vec<Value<'static>>,
    has_null: bool,
    collation: Collation,
}

impl ValueList {
    /// `None` unless `items` are enough literals that all compare with each other without a conversion.
    pub(super) fn from_literals(items: &[Expr], collation: Collation) -> Option<Self> {
        let literals =
            items.iter().map(|item| if let Expr::Literal(value) = item { Some(value.clone()) } else { None });
        let mut values = literals.collect::<Option<Vec<_>>>()?;
        values.retain(|value| !value.is_null());
        let is_float = |value: &Value<'_>| matches!(value, Value::Float(_));
        let is_comparable = |value: &Value<'_>| {
            value.compare(&values[0], collation).is_some() && is_float(value) == is_float(&values[0])
        };
        (values.len() >= MIN_LENGTH && values.iter().all(is_comparable)).then_some(())?;
        let mut sorted_values = values.clone();
        sorted_values.sort_by(|left, right| left.compare(right, collation).unwrap_or(Ordering::Equal));
        Some(Self { has_null: values.len() < items.len(), values, sorted_values, collation })
    }

    /// The result of `value IN (…)`.
    pub(super) fn contains(&self, value: &Value<'_>, rules: &'static SqlRules) -> Result<Option<bool>, ViolationKind> {
        if value.is_null() {
            return Ok(None);
        }
        let first = &self.sorted_values[0];
        let is_found = if first.compare(value, self.collation).is_some() {
            self.search(value)
        } else if rules.coercion.is_none()
            && let converted = coerce_to_type_of(value, first, rules)?
            && first.compare(&converted, self.collation).is_some()
        {
            self.search(&converted)
        } else {
            // The constants are converted instead, which changes their order.
            let equals = |item| Ok(compare(value, item, self.collation, rules)?.map(Ordering::is_eq));
            combine_conditions(true, self.values.iter().map(equals))? == Some(true)
        };
        Ok((is_found || !self.has_null).then_some(is_found))
    }

    fn search(&self, value: &Value<'_>) -> bool {
        self.sorted_values
            .binary_search_by(|item| item.compare(value, self.collation).unwrap_or(Ordering::Less))
            .is_ok()
    }
}
