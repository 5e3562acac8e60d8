//! The rules that explanations cite for PostgreSQL.

use crate::rules::{self, Rule};
use crate::types::{DataType, ViolationKind};

pub fn find_violation_rule(kind: ViolationKind, _: Option<&DataType>) -> Option<&'static Rule> {
    Some(if kind.is_parse_error() { &rules::POSTGRES_VALUES } else { &rules::STORE_CONSTRAINTS })
}

/// For a dialect that reuses PostgreSQL's conversions, where they are assumed and not tested.
pub fn find_approximated_violation_rule(kind: ViolationKind, _: Option<&DataType>) -> Option<&'static Rule> {
    Some(if kind.is_parse_error() { &rules::POSTGRES_KIN } else { &rules::STORE_CONSTRAINTS })
}
