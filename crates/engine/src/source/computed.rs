//! A column that a query computes from the staged columns of one record.
//!
//! It lets a record that was loaded into a staging table be prepared for the query's target. The query evaluates any
//! record that is not valid here by itself, so an error needs no detail.

use super::{Binding, ChunkRecord};
use crate::catalog::SqlMode;
use crate::sql::Expr;
use crate::types::{Domain, Value, ViolationKind};

#[derive(Debug, Clone, PartialEq)]
pub struct ComputedColumn {
    /// Its columns are indexes into `inputs`.
    pub expr: Expr,
    /// The field index and the domain of each staged column that it reads.
    pub inputs: Vec<(usize, Domain)>,
    /// The mode of the query.
    pub sql_mode: SqlMode,
    /// Whether storing the value must leave it equal, since rows are matched by it.
    pub must_be_exact: bool,
    /// Whether a field without a leading blank that passes the column's byte-level check is valid. Unless the column holds
    /// text, its value is then that of the field.
    pub keeps_plain_field: bool,
}

impl ComputedColumn {
    /// Passes the value for a column of `domain` to `consume`. `read_input` converts a field to its staged value.
    #[inline]
    pub(super) fn evaluate<'a, T>(
        &self,
        domain: &Domain,
        mut read_input: impl FnMut(usize, &Domain) -> Option<Value<'a>>,
        consume: impl FnOnce(Value<'_>) -> T,
    ) -> Result<T, ViolationKind> {
        let mut read_value = |(field_index, domain): &(usize, Domain)| {
            read_input(*field_index, domain).ok_or(ViolationKind::InvalidValue)
        };
        let inputs: &[Value<'a>] = match &self.inputs[..] {
            [input] => &[read_value(input)?],
            inputs => &inputs.iter().map(read_value).collect::<Result<Vec<_>, _>>()?,
        };
        let value = self.expr.evaluate(inputs, self.sql_mode)?;
        let (converted, _) = domain.convert_value(value.to_borrowed(), self.sql_mode)?;
        let is_changed =
            || !value.is_null() && converted.compare(&value, domain.collation).is_none_or(|ordering| ordering.is_ne());
        if self.must_be_exact && is_changed() { Err(ViolationKind::InvalidValue) } else { Ok(consume(converted)) }
    }

    /// The same for a record of a chunk. `None` if it needs the full conversion.
    #[inline(never)]
    pub(crate) fn evaluate_intact<T>(
        &self,
        binding: &Binding,
        record: ChunkRecord<'_>,
        domain: &Domain,
        consume: impl FnOnce(Value<'_>) -> T,
    ) -> Option<T> {
        self.evaluate(domain, |field_index, domain| binding.parse_intact(record.get(field_index), domain), consume).ok()
    }
}
