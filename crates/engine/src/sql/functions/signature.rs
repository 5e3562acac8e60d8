//! The description of a function: its names, parameters, result type and implementation.

use std::fmt;

use super::{Arguments, Compiled, FunctionResult};
use crate::sql::Operator;
use crate::types::{DataType, ExtendedType, Value};

pub type Implementation = for<'a, 'b> fn(Arguments<'a, 'b>) -> FunctionResult<'a>;

/// Compiles the constant arguments; an argument that is no constant is `None`. Returns `None` if the call is not simulated.
pub type Compiler = fn(&[Option<Value<'static>>]) -> Option<Compiled>;

pub type TypeInference = fn(&[Option<DataType>]) -> Option<DataType>;

pub struct Function {
    /// In lower case, separated by spaces. An operator's name is its symbol.
    pub(crate) names: &'static str,
    parameters: &'static [Parameter],
    required_count: usize,
    /// Whether the last parameter repeats.
    is_variadic: bool,
    /// Whether the implementation receives NULL arguments. Otherwise any NULL makes the result NULL.
    pub(crate) accepts_null: bool,
    /// Whether equal arguments can give different results.
    pub(crate) is_volatile: bool,
    pub(crate) result_type: ResultType,
    /// Derives the type of the result from those of the arguments, in place of `result_type`.
    pub(crate) infer_type: Option<TypeInference>,
    pub(crate) compile: Option<Compiler>,
    pub(crate) implementation: Implementation,
    /// Set if the function is another spelling of an operator, which the parser then builds instead of a call.
    pub(crate) build_operator: Option<fn() -> Operator>,
}

/// What an argument is converted to before the call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    Any,
    /// A value of the common type of all such arguments.
    Common,
    Text,
    /// Any value, as the text that the database prints for it.
    Output,
    Integer,
    Number,
    /// A date, time, timestamp or interval.
    Temporal,
    Json,
    Array,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResultType {
    Text,
    TextArray,
    Integer,
    Decimal,
    Float,
    Boolean,
    Date,
    Time,
    Timestamp,
    TimestampWithZone,
    Interval,
    Uuid,
    /// A type that is not simulated, by name.
    Opaque(&'static str),
    /// The type of the first argument, without its length or precision.
    First,
    /// The common type of the [`Parameter::Common`] arguments.
    Common,
    /// The element type of the first argument.
    Element,
    /// A decimal if the first argument is one, and otherwise a float.
    Inexact,
    /// As [`Self::Inexact`], but a decimal if a scale is given or the dialect has no implicit cast to float.
    Rounded,
    /// The type of the last argument, except that a date becomes a timestamp with time zone.
    Truncated,
    /// A timestamp that has a zone unless the last argument has one or is a date. For a time, a time with a zone.
    OppositeZone,
}

impl Function {
    pub const fn new(
        names: &'static str,
        parameters: &'static [Parameter],
        result_type: ResultType,
        implementation: Implementation,
    ) -> Self {
        Self {
            names,
            parameters,
            required_count: parameters.len(),
            is_variadic: false,
            accepts_null: false,
            is_volatile: false,
            result_type,
            compile: None,
            infer_type: None,
            implementation,
            build_operator: None,
        }
    }

    pub const fn from_operator(names: &'static str, parameters: &'static [Parameter], build: fn() -> Operator) -> Self {
        Self { build_operator: Some(build), ..Self::new(names, parameters, ResultType::Common, |_| Ok(Value::Null)) }
    }

    /// Makes the last `count` parameters optional.
    pub const fn optional(self, count: usize) -> Self {
        Self { required_count: self.required_count - count, ..self }
    }

    pub const fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    pub const fn accepting_null(self) -> Self {
        Self { accepts_null: true, ..self }
    }

    pub const fn typed(self, infer_type: TypeInference) -> Self {
        Self { infer_type: Some(infer_type), ..self }
    }

    pub const fn volatile(self) -> Self {
        Self { is_volatile: true, ..self }
    }

    pub const fn compiled(self, compile: Compiler) -> Self {
        Self { compile: Some(compile), ..self }
    }

    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.names.split(' ').any(|own_name| own_name.eq_ignore_ascii_case(name))
    }

    /// Whether it looks inside an array or a document.
    pub(crate) fn reads_structure(&self) -> bool {
        matches!(self.parameters, [Parameter::Json | Parameter::Array, ..] | [Parameter::Common, Parameter::Common])
    }

    pub(crate) fn accepts_count(&self, argument_count: usize) -> bool {
        argument_count >= self.required_count && (self.is_variadic || argument_count <= self.parameters.len())
    }

    pub(crate) fn get_parameter(&self, index: usize) -> Parameter {
        self.parameters[index.min(self.parameters.len() - 1)]
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.names)
    }
}

impl Parameter {
    /// The type to which `value` must be converted. `None` if it is passed as it is.
    #[inline]
    pub(crate) fn find_conversion(self, value: &Value<'_>) -> Option<DataType> {
        Some(match (self, value) {
            (Self::Integer, Value::Integer(_) | Value::Null) => return None,
            (Self::Integer, _) => DataType::Integer { bytes: 4 },
            (Self::Number, Value::Text(_)) => DataType::AnyDecimal,
            (Self::Temporal, Value::Text(_)) => DataType::Timestamp { decimals: 6, with_zone: false },
            (Self::Json, Value::Text(_)) => ExtendedType::Jsonb.into(),
            (Self::Array, Value::Text(_)) => DataType::TEXT.into_array(),
            _ => return None,
        })
    }
}
