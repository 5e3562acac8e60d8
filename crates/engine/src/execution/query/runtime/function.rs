//! The set-returning functions.

use std::cmp::Ordering;

use super::{BREAK, CONTINUE, Flow, Runtime, Sink, repeat};
use crate::catalog::QueryError;
use crate::execution::query::plan::FunctionScan;
use crate::sql::SetFunction;
use crate::types::{Collation, ExtendedValue, Value};

/// Generating a row takes about as long as this many writes.
const OPERATIONS_PER_GENERATED_ROW: u64 = 4;

impl Runtime<'_, '_> {
    pub(super) fn scan_function(&mut self, scan: &FunctionScan, sink: Sink<'_>) -> Flow {
        let arguments = scan.arguments.iter().map(|argument| self.evaluate(argument)).collect::<Result<Vec<_>, _>>()?;
        match scan.function {
            SetFunction::GenerateSeries => self.generate_series(scan, &arguments, sink),
            SetFunction::Unnest => self.unnest_arrays(scan, &arguments, sink),
        }
    }

    fn emit_function_row(&mut self, scan: &FunctionScan, index: usize, sink: Sink<'_>) -> Flow {
        self.executor.charge_operations(OPERATIONS_PER_GENERATED_ROW)?;
        self.slots[scan.ordinal_slot] = Value::Integer(index as i64 + 1);
        sink(self)
    }

    fn generate_series(&mut self, scan: &FunctionScan, arguments: &[Value<'static>], sink: Sink<'_>) -> Flow {
        if arguments.iter().any(Value::is_null) {
            return CONTINUE;
        }
        let compare = |left: &Value<'_>, right: &Value<'_>| left.compare(right, Collation::default());
        let step = arguments.get(2).unwrap_or(&Value::Integer(1));
        let zero = if step.as_interval().is_some() {
            ExtendedValue::Interval(Default::default()).into()
        } else {
            Value::Integer(0)
        };
        let direction = compare(step, &zero);
        if direction.is_none_or(Ordering::is_eq) {
            return Err(self.executor.build_query_error(QueryError::ZeroStep));
        }
        let mut value = arguments[0].clone();
        let mut index = 0;
        while compare(&value, &arguments[1]).is_some_and(|ordering| Some(ordering) != direction) {
            self.slots[scan.slots[0]] = value.clone();
            if self.emit_function_row(scan, index, sink)?.is_break() {
                return BREAK;
            }
            value = self.add_values(value, step.clone())?;
            index += 1;
        }
        CONTINUE
    }

    fn unnest_arrays(&mut self, scan: &FunctionScan, arguments: &[Value<'static>], sink: Sink<'_>) -> Flow {
        let arrays = Vec::from_iter(arguments.iter().map(|argument| match argument.as_extended() {
            Some(ExtendedValue::Array(array)) => &array.elements[..],
            _ => &[],
        }));
        repeat(0..arrays.iter().map(|elements| elements.len()).max().unwrap_or(0), |index| {
            for (&slot, elements) in scan.slots.iter().zip(&arrays) {
                self.slots[slot] = elements.get(index).cloned().unwrap_or_default();
            }
            self.emit_function_row(scan, index, sink)
        })
    }
}
