//! Plans calls of aggregate, window and set-returning functions, and gives them their types.

use super::{Planner, convert_scalar};
use crate::catalog::{CALL_ARGUMENTS, QueryError};
use crate::execution::execute::ExecutionError;
use crate::execution::query::coercion::{build_unknown_type, find_common_type, is_unknown_type};
use crate::execution::query::ordering::Comparator;
use crate::execution::query::plan::{Call, FunctionScan, Scalar, Slot, SortKey, WindowCall};
use crate::sql::{self, AggregateFunction, CallFunction, Expr, Frame, SetFunction, Window, WindowFunction};
use crate::types::{DataType, Domain, ExtendedType};

impl Planner<'_, '_> {
    /// Adds the call `expr` to the current scope, and returns the slot of its result.
    pub(super) fn plan_call(
        &mut self,
        expr: &Expr,
        call: &sql::Call,
        arguments: &[Expr],
    ) -> Result<Slot, ExecutionError> {
        let scope = self.get_scope();
        let clause = scope.clause_name;
        let permissions = (scope.allows_aggregates, scope.allows_windows);
        if !(if call.window.is_some() { scope.allows_windows } else { scope.allows_aggregates }) {
            let is_window = call.window.is_some();
            // In a subquery, an aggregate of outer columns belongs to the outer query, which may allow it.
            return Err(match self.scopes.len() > 1 && !is_window {
                true => ExecutionError::Unsupported(format!("An aggregate in {clause}")),
                false => self.build_error(QueryError::MisplacedCall { is_window, clause }),
            });
        }
        let aggregates = scope.aggregates.iter().map(|(known, _, call)| (known, call));
        let mut known_calls = aggregates.chain(scope.windows.iter().map(|(known, window)| (known, &window.call)));
        if let Some((_, known_call)) = known_calls.find(|(known, _)| *known == expr) {
            return Ok(known_call.slot);
        }
        drop(known_calls);
        scope.allows_aggregates = call.window.is_some();
        scope.allows_windows = false;
        scope.clause_name = CALL_ARGUMENTS;
        let planned = self.plan_call_arguments(call, arguments)?;
        let slot = planned.slot;
        match (call.function, &call.window) {
            (CallFunction::Aggregate(function), None) => {
                self.check_aggregate_level(&planned)?;
                self.get_scope().aggregates.push((expr.clone(), function, planned));
            }
            (function, window) => {
                let window = self.plan_window(function, planned, &window.clone().unwrap_or_default())?;
                self.get_scope().windows.push((expr.clone(), window));
            }
        }
        let scope = self.get_scope();
        (scope.allows_aggregates, scope.allows_windows) = permissions;
        scope.clause_name = clause;
        Ok(slot)
    }

    fn check_aggregate_level(&mut self, call: &Call) -> Result<(), ExecutionError> {
        let slots = Vec::from_iter(call.arguments.iter().flat_map(Scalar::collect_slots));
        let is_local = slots.is_empty() || self.get_scope().columns.iter().any(|column| slots.contains(&column.slot));
        is_local.ok_or_else(|| ExecutionError::Unsupported("An aggregate of an outer query's columns".into()))
    }

    fn plan_sort_keys(&mut self, keys: &[sql::SortKey]) -> Result<Vec<SortKey>, ExecutionError> {
        keys.iter().map(|key| self.plan_scalar(&key.expr).map(|scalar| self.build_sort_key(scalar, key))).collect()
    }

    fn plan_call_arguments(&mut self, call: &sql::Call, arguments: &[Expr]) -> Result<Call, ExecutionError> {
        let mut arguments =
            arguments.iter().map(|argument| self.plan_scalar(argument)).collect::<Result<Vec<_>, _>>()?;
        let order_by = self.plan_sort_keys(&call.order_by)?;
        let filter = call.filter.as_ref().map(|filter| self.plan_condition(filter)).transpose()?;
        let input = match call.function {
            CallFunction::Aggregate(function) if function.is_ordered_set() => order_by.first().map(|key| &key.scalar),
            _ => arguments.first(),
        };
        let input_domain = input.and_then(|input| input.domain.clone());
        let comparator = Comparator::new(input_domain.as_ref());
        let input_domain = input_domain.unwrap_or_else(|| self.build_domain(DataType::Varchar { length: None }));
        let data_type = match call.function {
            CallFunction::Aggregate(function) => self.infer_aggregate_type(function, &input_domain.data_type)?,
            CallFunction::Window(WindowFunction::RowNumber | WindowFunction::Rank | WindowFunction::DenseRank) => {
                DataType::Integer { bytes: 8 }
            }
            CallFunction::Window(WindowFunction::PercentRank | WindowFunction::CumulativeDistribution) => {
                DataType::Float { bytes: 8 }
            }
            CallFunction::Window(WindowFunction::Ntile) => DataType::Integer { bytes: 4 },
            CallFunction::Window(_) => match arguments.get(2).and_then(|default| default.domain.as_ref()) {
                Some(default) => find_common_type(&input_domain.data_type, &default.data_type),
                None => input_domain.data_type.remove_limits(),
            },
        };
        let date_format = input_domain.date_format.clone().filter(|_| data_type == DataType::Date);
        let domain = Domain { collation: input_domain.collation, date_format, ..self.build_domain(data_type) };
        let is_converted = |index: usize| match call.function {
            CallFunction::Window(WindowFunction::Lag | WindowFunction::Lead) => index != 1,
            // A dialect that converts implicitly sums text as floats.
            CallFunction::Aggregate(AggregateFunction::Sum | AggregateFunction::Average) => {
                input_domain.data_type.is_text()
            }
            _ => false,
        };
        for (_, argument) in arguments.iter_mut().enumerate().filter(|(index, _)| is_converted(*index)) {
            *argument = convert_scalar(argument.clone(), &domain);
        }
        let slot = self.add_slot(Some(domain.clone()));
        Ok(Call { arguments, comparator, is_distinct: call.is_distinct, order_by, filter, slot, domain })
    }

    fn infer_aggregate_type(&self, function: AggregateFunction, input: &DataType) -> Result<DataType, ExecutionError> {
        use AggregateFunction::*;
        let is_exact = self.rules.has_exact_aggregates;
        let is_additive = matches!(input, DataType::Extended(ExtendedType::Interval { .. } | ExtendedType::Money));
        let build_type_error = |name: &'static str| match self.executor.checks_types() {
            true => self.build_error(QueryError::NoSuchAggregate { name, data_type: input.clone() }),
            false => ExecutionError::Unsupported(format!("{} of {input}", name.to_uppercase())),
        };
        Ok(match (function, input) {
            (Count, _) => DataType::Integer { bytes: 8 },
            (BoolAnd | BoolOr, DataType::Boolean | DataType::Opaque(_)) => DataType::Boolean,
            (StringAgg, _) if input.is_text() || is_unknown_type(input) => DataType::Varchar { length: None },
            (_, DataType::Opaque(_)) => build_unknown_type(),
            (BoolAnd, _) => return Err(build_type_error("bool_and")),
            (BoolOr, _) => return Err(build_type_error("bool_or")),
            (StringAgg | ArrayAgg, DataType::Extended(ExtendedType::Array(_))) | (StringAgg, _) => {
                return Err(ExecutionError::Unsupported(format!("This aggregate of {input}")));
            }
            (ArrayAgg, _) => ExtendedType::Array(input.remove_limits().into()).into(),
            (Min, DataType::Boolean) => return Err(build_type_error("min")),
            (Max, DataType::Boolean) => return Err(build_type_error("max")),
            (Min | Max | AnyValue | Mode | PercentileDiscrete, _) if is_exact => input.remove_limits(),
            (Min | Max | AnyValue | Mode | PercentileDiscrete, _) => input.clone(),
            (Sum | Average, _) if is_additive => input.remove_limits(),
            (Sum | Average, _) if input.is_text() && !self.rules.is_strictly_typed => DataType::Float { bytes: 8 },
            (Sum, _) if !input.is_number() => return Err(build_type_error("sum")),
            (Average, _) if !input.is_number() => return Err(build_type_error("avg")),
            _ if !input.is_number() => return Err(ExecutionError::Unsupported(format!("This aggregate of {input}"))),
            (Sum, &DataType::Integer { bytes }) if !is_exact => DataType::Integer { bytes: bytes.max(4) },
            (Sum, DataType::Integer { bytes: ..8 }) => DataType::Integer { bytes: 8 },
            (Sum, DataType::Float { .. }) => input.clone(),
            (Sum, _) => DataType::AnyDecimal,
            (PercentileContinuous, _) | (_, DataType::Float { .. }) => DataType::Float { bytes: 8 },
            _ if is_exact => DataType::AnyDecimal,
            _ => DataType::Float { bytes: 8 },
        })
    }

    fn plan_window(
        &mut self,
        function: CallFunction,
        call: Call,
        window: &Window,
    ) -> Result<WindowCall, ExecutionError> {
        let mut window = window.clone();
        let mut named_windows = self.get_scope().named_windows.clone();
        while let Some(name) = window.base.take() {
            // A window can extend only an earlier one.
            let index = named_windows.iter().position(|(known, _)| self.is_same_identifier(known, &name));
            let base =
                named_windows.drain(index.ok_or_else(|| self.build_error(QueryError::UnknownWindow(name)))?..).next();
            let base = base.map_or_default(|(_, base)| base);
            let order_by = if window.order_by.is_empty() { base.order_by } else { window.order_by };
            window = Window { order_by, frame: window.frame.or(base.frame), ..base };
        }
        let partition_key_count = window.partition_by.len();
        let to_sort_key = |expr| sql::SortKey { expr, is_descending: false, nulls_first: None };
        let keys = Vec::from_iter(window.partition_by.into_iter().map(to_sort_key).chain(window.order_by));
        let end = if self.rules.has_running_default_frame { 0 } else { i64::MAX };
        let frame = window.frame.unwrap_or(Frame { counts_peer_groups: true, start: i64::MIN, end });
        Ok(WindowCall { function, call, keys: self.plan_sort_keys(&keys)?, partition_key_count, frame })
    }

    /// Plans a set-returning function in a select list, and returns the slot of its values.
    pub(super) fn plan_selected_function(
        &mut self,
        function: SetFunction,
        arguments: &[Expr],
    ) -> Result<Slot, ExecutionError> {
        let scan = self.plan_function(function, arguments)?;
        let scope = self.get_scope();
        let (&[slot], None, "SELECT") = (&scan.slots[..], &scope.set_function, scope.clause_name) else {
            return Err(ExecutionError::Unsupported("This use of a set-returning function".into()));
        };
        scope.set_function = Some(scan);
        Ok(slot)
    }

    pub(super) fn plan_function(
        &mut self,
        function: SetFunction,
        arguments: &[Expr],
    ) -> Result<FunctionScan, ExecutionError> {
        let mut arguments =
            arguments.iter().map(|argument| self.plan_scalar(argument)).collect::<Result<Vec<_>, _>>()?;
        let get_type = |argument: &Scalar| Some(argument.domain.as_ref()?.data_type.clone());
        let result_types = match function {
            SetFunction::Unnest => arguments
                .iter()
                .map(|argument| match get_type(argument)? {
                    DataType::Extended(ExtendedType::Array(element_type)) => Some(*element_type),
                    _ => None,
                })
                .collect(),
            SetFunction::GenerateSeries => {
                self.convert_series_arguments(&mut arguments).map(|data_type| vec![data_type])
            }
        };
        let result_types: Vec<_> = result_types
            .ok_or_else(|| ExecutionError::Unsupported("A set-returning function of these arguments".into()))?;
        let slots =
            result_types.into_iter().map(|data_type| self.add_slot(Some(self.build_domain(data_type)))).collect();
        let ordinal_slot = self.add_slot(Some(self.build_domain(DataType::Integer { bytes: 8 })));
        Ok(FunctionScan { function, arguments, slots, ordinal_slot })
    }

    /// Converts the start, stop and step of `generate_series` to their common types, and returns the type of its values.
    fn convert_series_arguments(&self, arguments: &mut [Scalar]) -> Option<DataType> {
        let find_type = |arguments: &[Scalar]| {
            let types = arguments.iter().filter_map(|argument| Some(argument.domain.as_ref()?.data_type.clone()));
            types.reduce(|left, right| find_common_type(&left, &right))
        };
        let (data_type, step_type) = match find_type(arguments.get(..2).filter(|_| arguments.len() <= 3)?)? {
            DataType::Date => (DataType::Timestamp { decimals: 6, with_zone: true }, Some(ExtendedType::INTERVAL)),
            data_type @ DataType::Timestamp { .. } => (data_type.remove_limits(), Some(ExtendedType::INTERVAL)),
            _ => (
                find_type(arguments).filter(|common| common.is_number() || is_unknown_type(common))?.remove_limits(),
                None,
            ),
        };
        if step_type.is_some() && arguments.len() < 3 {
            return None;
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            let target = step_type.clone().filter(|_| index == 2).map_or_else(|| data_type.clone(), DataType::from);
            *argument = convert_scalar(argument.clone(), &self.build_domain(target));
        }
        Some(data_type)
    }
}
