//! The order of values in ORDER BY, windows, MIN and MAX.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::types::{Collation, Domain, EnumType, Value};

#[derive(Clone, Default)]
pub struct Comparator {
    collation: Collation,
    /// Labels sort by their position in their type.
    enumeration: Option<Arc<EnumType>>,
    pub is_descending: bool,
    pub nulls_first: bool,
}

impl Comparator {
    /// Ascending, with NULL last.
    pub fn new(domain: Option<&Domain>) -> Self {
        Self {
            collation: domain.map_or_default(|domain| domain.collation),
            enumeration: domain.and_then(|domain| domain.data_type.as_enum().cloned()),
            ..Self::default()
        }
    }

    pub fn compare(&self, left: &Value<'_>, right: &Value<'_>) -> Ordering {
        let is_text = |value: &Value<'_>| matches!(value, Value::Text(_));
        let ordering = match (left, right, &self.enumeration) {
            (Value::Null, ..) | (_, Value::Null, _) => {
                let ordering = left.is_null().cmp(&right.is_null());
                return if self.nulls_first { ordering.reverse() } else { ordering };
            }
            (Value::Text(left), Value::Text(right), Some(enumeration)) => {
                enumeration.find_label(left).cmp(&enumeration.find_label(right))
            }
            // A sort needs a total order even for an expression that yields values of two types.
            _ => left.compare(right, self.collation).unwrap_or_else(|| is_text(left).cmp(&is_text(right))),
        };
        if self.is_descending { ordering.reverse() } else { ordering }
    }
}

/// Compares two rows of keys, each pair of values by its comparator.
pub fn compare_rows<'a>(
    comparators: impl IntoIterator<Item = &'a Comparator>,
    left: &[Value<'_>],
    right: &[Value<'_>],
) -> Ordering {
    let pairs = comparators.into_iter().zip(left.iter().zip(right));
    let mut orderings = pairs.map(|(comparator, (left, right))| comparator.compare(left, right));
    orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
}

/// Sorts `indexes` stably. All of a query's sorts share this one instantiation, which keeps the download small.
#[inline(never)]
pub fn sort_indexes(indexes: &mut [u32], compare: &dyn Fn(usize, usize) -> Ordering) {
    indexes.sort_by(|&left, &right| compare(left as usize, right as usize));
}
