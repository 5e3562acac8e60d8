//! The fast path for a column that a script computes from its variables. It only ever answers "certainly valid".

use std::borrow::Cow;

use super::{Binding, ChunkRecord};
use crate::sql::Expr;
use crate::types::{Domain, Value};

#[derive(Debug, Clone, PartialEq)]
pub struct ScriptColumn {
    /// Its columns are indexes into `field_indexes`.
    expr: Expr,
    pub field_indexes: Vec<usize>,
}

impl ScriptColumn {
    /// Returns `None` if `expr` is a single variable.
    pub(super) fn new(expr: &Expr) -> Option<Self> {
        (!matches!(expr, Expr::Column { .. })).then_some(())?;
        let field_indexes = expr.collect_columns();
        let mut expr = expr.clone();
        expr.renumber_columns(&field_indexes);
        Some(Self { expr, field_indexes })
    }

    /// Passes the value for a column of `domain` to `consume`. `None` if `record`, whose fields must fit their variables,
    /// needs the full conversion.
    #[inline(never)]
    pub(crate) fn evaluate_intact<T>(
        &self,
        binding: &Binding,
        record: ChunkRecord<'_>,
        domain: &Domain,
        consume: impl FnOnce(Value<'_>) -> T,
    ) -> Option<T> {
        let read_variable = |&field_index: &usize| {
            let text = record.get(field_index);
            let may_be_misparsed = domain.data_type.is_number() && text.contains(',');
            let is_intact = !may_be_misparsed && binding.alter_in_transit(text).is_none();
            is_intact.then(|| if binding.is_null(text) { Value::Null } else { Value::Text(Cow::Borrowed(text)) })
        };
        let inputs: &[Value<'_>] = match &self.field_indexes[..] {
            [field_index] => &[read_variable(field_index)?],
            field_indexes => &field_indexes.iter().map(read_variable).collect::<Option<Vec<_>>>()?,
        };
        let value = self.expr.evaluate(inputs, binding.sql_mode).ok()?;
        let (value, is_coerced) = domain.convert_value(value, binding.sql_mode).ok()?;
        (!is_coerced).then(|| consume(value))
    }
}
