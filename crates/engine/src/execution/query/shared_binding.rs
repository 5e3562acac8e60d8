//! Binds the records of a staging table to the target of a write, through the expressions of that write.

use crate::catalog::TableDefinition;
use crate::execution::execute::Executor;
use crate::prepare::PreparedSource;
use crate::source::{Binding, ComputedColumn};
use crate::sql::{Expr, Operator};
use crate::types::{DataType, Domain, Value};

impl Executor<'_> {
    /// `values` has the expression over the staged columns for each column of `target`. Rows are matched by the columns at
    /// `key_columns`. Returns `None` if an expression reads a staged column that is not simply a field of `source`.
    pub(super) fn bind_staged_records(
        &self,
        source: &PreparedSource,
        values: &[Option<Expr>],
        target: &TableDefinition,
        key_columns: &[usize],
    ) -> Option<Binding> {
        let binding = &source.binding;
        let get_domain = |index: usize| &source.schema.definition.columns[index].domain;
        let mut field_indexes = vec![None; values.len()];
        let mut computed = vec![None; values.len()];
        for (target_index, expr) in values.iter().enumerate() {
            let Some(expr) = expr else { continue };
            let domain = &target.columns[target_index].domain;
            let staged_indexes = expr.collect_columns();
            let build_input = |&index: &usize| Some((binding.find_direct_field(index)?, get_domain(index).clone()));
            let inputs = staged_indexes.iter().map(build_input).collect::<Option<Vec<_>>>()?;
            field_indexes[target_index] = Some(inputs.first().map_or(0, |(field_index, _)| *field_index));
            let uncast = remove_same_cast(expr, domain);
            if let Expr::Column { index, .. } = uncast
                && self.is_parsed_alike(binding, get_domain(*index), domain)
            {
                continue;
            }
            let keeps_plain_field = matches!(&inputs[..], [(_, staged)] if self.is_staged_verbatim(binding, staged))
                && keeps_plain_text(uncast, domain);
            let mut expr = expr.clone();
            expr.renumber_columns(&staged_indexes);
            let must_be_exact = key_columns.contains(&target_index);
            computed[target_index] =
                Some(ComputedColumn { expr, inputs, sql_mode: self.sql_mode, must_be_exact, keeps_plain_field });
        }
        Some(binding.select_fields(field_indexes, computed))
    }

    /// Whether a staged column of `domain` holds the text of its field, and the statement parses text as the load does.
    fn is_staged_verbatim(&self, binding: &Binding, domain: &Domain) -> bool {
        matches!(domain.data_type, DataType::Varchar { .. })
            && !domain.upper_case
            && binding.sql_mode == self.sql_mode
            && !binding.has_value_rewrites()
    }

    /// Whether a field that is valid in both domains has the value in `target` that its value in `source` converts to.
    fn is_parsed_alike(&self, binding: &Binding, source: &Domain, target: &Domain) -> bool {
        let has_same_attributes = *target == Domain { data_type: target.data_type.clone(), ..source.clone() };
        match (&source.data_type, &target.data_type) {
            _ if source == target => true,
            (DataType::Integer { .. }, DataType::Integer { .. }) if has_same_attributes => true,
            _ if self.is_staged_verbatim(binding, source) => {
                // A reader may take an empty field for NULL in one type and not in another.
                let staged =
                    binding.parse_field("", source).and_then(|(value, _)| target.convert_value(value, self.sql_mode));
                staged.ok() == binding.parse_field("", target).ok()
            }
            _ => false,
        }
    }
}

/// Returns the operand of `expr` if that is a cast which gives text that is valid in `column` the value it has there.
fn remove_same_cast<'a>(expr: &'a Expr, column: &Domain) -> &'a Expr {
    match expr {
        Expr::Apply(Operator::Cast(cast), operands)
            if **cast == Domain { collation: cast.collation, is_latin_only: cast.is_latin_only, ..column.clone() } =>
        {
            &operands[0]
        }
        _ => expr,
    }
}

/// Whether `expr` only trims its column, replaces an empty string with NULL, or changes the case of text for `target`.
fn keeps_plain_text(expr: &Expr, target: &Domain) -> bool {
    let Expr::Apply(operator, operands) = expr else { return matches!(expr, Expr::Column { .. }) };
    let is_call_of_any = |names: &[&str]| names.iter().any(|name| operator.is_call_of(name));
    let is_kept = match &operands[..] {
        [_] => {
            is_call_of_any(&["trim", "ltrim", "rtrim"])
                || (target.data_type.is_text() && is_call_of_any(&["upper", "lower"]))
        }
        [_, Expr::Literal(Value::Text(text))] => matches!(operator, Operator::NullIf(_)) && text.is_empty(),
        _ => false,
    };
    is_kept && keeps_plain_text(&operands[0], target)
}
