//! The derived columns of a SELECT. The client evaluates them, but here they become part of the database's statement.

use crate::loaders::common::teradata_load::{DIALECT, Field};
use crate::sql::{Expr, Operator, is_same_name};
use crate::types::{DataType, Domain, Value};

/// Makes each comparison in `expr` case-sensitive, whatever the session's mode.
pub(super) fn make_case_sensitive(expr: &mut Expr) {
    let Expr::Apply(operator, operands) = expr else { return };
    operands.iter_mut().for_each(make_case_sensitive);
    if matches!(operator, Operator::Compare(..) | Operator::In(_) | Operator::Like(_) | Operator::NullIf(_)) {
        operands[0] = operands[0].take().wrap_in(Operator::Collate { ignores_case: false });
    }
}

/// Truncates `expr` to `length` if its value can be longer, and returns whether it can.
pub(super) fn limit_length(expr: &mut Expr, length: u32, fields: &[Field]) -> bool {
    let can_exceed = find_max_length(expr, fields).is_none_or(|max_length| max_length > length);
    if can_exceed {
        let domain = Domain::new(DataType::Varchar { length: Some(length) }, DIALECT.default_mode());
        *expr = expr.take().wrap_in(Operator::Cast(domain.into()));
    }
    can_exceed
}

pub(super) fn find_field_length(name: &str, fields: &[Field]) -> Option<u32> {
    fields.iter().find(|field| is_same_name(&field.name, name)).map(|field| field.length)
}

/// Returns the maximum length of the value of `expr` in bytes. `None` if it is not known.
fn find_max_length(expr: &Expr, fields: &[Field]) -> Option<u32> {
    let (operator, operands) = match expr {
        Expr::Literal(Value::Null) => return Some(0),
        Expr::Literal(Value::Text(text)) => return text.len().try_into().ok(),
        Expr::Literal(_) => return None,
        Expr::Column { name, .. } => return find_field_length(name.strip_prefix(':')?, fields),
        Expr::Apply(operator, operands) => (operator, operands),
    };
    let mut lengths = operands.iter().enumerate().filter_map(|(index, operand)| {
        let is_condition = *operator == Operator::Case && index % 2 == 0 && index + 1 < operands.len();
        (!is_condition).then(|| find_max_length(operand, fields))
    });
    match operator {
        Operator::Concat => lengths.try_fold(0_u32, |sum, length| sum.checked_add(length?)),
        Operator::Case | Operator::Coalesce => lengths.try_fold(0, |max, length| Some(length?.max(max))),
        _ => None,
    }
}
