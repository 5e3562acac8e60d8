//! A call of a function: its compiled constants, its arguments and its errors.

use std::borrow::Cow;
use std::sync::Arc;

use super::date_template::DateTemplate;
use super::datetime::Field;
use super::number_template::NumberTemplate;
use super::regex::Pattern;
use super::{Function, Parameter};
use crate::sql::{Expr, SqlRules};
use crate::types::{ArgumentError, Collation, DataType, Domain, Value, ViolationKind};

/// Calls with at most this many arguments allocate nothing for them.
const INLINE_ARGUMENT_COUNT: usize = 3;

#[derive(Debug, Clone)]
pub struct Call {
    pub(crate) function: &'static Function,
    /// The name as the statement wrote it, in lower case.
    pub(crate) name: String,
    pub(crate) compiled: Option<Arc<Compiled>>,
    /// Filled in by binding, as is `collation`.
    pub(crate) argument_types: Vec<Option<DataType>>,
    pub(crate) collation: Collation,
    pub(crate) has_unsigned_argument: bool,
}

/// `compiled` follows from the operands, which the enclosing expression compares.
impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.function, other.function)
    }
}

#[derive(Debug)]
pub enum Compiled {
    /// The constants are valid, and need no other form.
    Validated,
    Pattern(Pattern),
    /// A regular expression that respects case, and the same that ignores it.
    CaseVariants([regex_lite::Regex; 2]),
    Field(Field),
    DateTemplate(DateTemplate),
    NumberTemplate(NumberTemplate),
}

/// Why an expression failed, with what a message about it quotes.
#[derive(Debug)]
pub struct Failure {
    pub kind: ViolationKind,
    /// The type that the failing operator would have yielded.
    pub data_type: DataType,
    /// The text that could not be converted, if any.
    pub text: String,
    /// `None` for the standard message of `kind`.
    pub message: Option<String>,
}

pub type FunctionResult<'a, T = Value<'a>> = Result<T, Box<Failure>>;

impl Failure {
    pub fn new(kind: ViolationKind, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { kind, data_type: DataType::AnyDecimal, text: String::new(), message: Some(message.into()) })
    }

    pub fn from_argument(message: impl Into<String>) -> Box<Self> {
        Self::new(ViolationKind::InvalidArgument(ArgumentError::Value), message)
    }

    pub fn from_conversion(kind: ViolationKind, data_type: DataType, text: &str) -> Box<Self> {
        Box::new(Self { kind, data_type, text: text.into(), message: None })
    }
}

impl From<ViolationKind> for Box<Failure> {
    fn from(kind: ViolationKind) -> Self {
        Failure::from_conversion(kind, DataType::AnyDecimal, "")
    }
}

/// The values of a call, each converted for its [`Parameter`].
pub struct Arguments<'a, 'b> {
    pub values: &'b mut [Value<'a>],
    pub call: &'b Call,
    pub rules: &'static SqlRules,
}

impl<'a> Arguments<'a, '_> {
    /// Moves the argument at `index` out. An omitted one is NULL.
    pub fn take(&mut self, index: usize) -> Value<'a> {
        self.values.get_mut(index).map_or_default(std::mem::take)
    }

    /// Moves the argument at `index` out as text. An omitted or NULL one is empty.
    pub fn take_text(&mut self, index: usize) -> Cow<'a, str> {
        self.take(index).into_text()
    }

    /// As [`Self::take_text`], with `default` for an omitted argument.
    pub fn take_text_or(&mut self, index: usize, default: &'static str) -> Cow<'a, str> {
        if index < self.values.len() { self.take_text(index) } else { default.into() }
    }

    /// `None` if the argument is omitted or NULL.
    pub fn get_integer(&self, index: usize) -> Option<i64> {
        self.values.get(index)?.as_integer()
    }

    pub fn get_type(&self, index: usize) -> Option<&DataType> {
        self.call.argument_types.get(index)?.as_ref()
    }

    pub fn get_compiled(&self) -> &Compiled {
        self.call.compiled.as_deref().unwrap_or(&Compiled::Validated)
    }

    pub fn convert(&self, value: &Value<'_>, data_type: DataType) -> FunctionResult<'static> {
        convert_argument(value, data_type, self.rules)
    }

    pub fn parse_text(&self, text: &str, data_type: impl Into<DataType>) -> FunctionResult<'static> {
        self.convert(&Value::from_text(text), data_type.into())
    }
}

fn convert_argument(value: &Value<'_>, data_type: DataType, rules: &'static SqlRules) -> FunctionResult<'static> {
    let domain = Domain::new(data_type, rules);
    match domain.convert_value(value.to_borrowed(), rules) {
        Ok((converted, _)) => Ok(converted.into_owned()),
        Err(kind) => Err(Failure::from_conversion(kind, domain.data_type, &value.to_string())),
    }
}

impl Call {
    pub(crate) fn new(function: &'static Function, name: &str, compiled: Option<Arc<Compiled>>) -> Self {
        Self {
            function,
            name: name.into(),
            compiled,
            argument_types: Vec::new(),
            collation: Collation::default(),
            has_unsigned_argument: false,
        }
    }

    pub(crate) fn evaluate<'a>(
        &self,
        operands: &'a [Expr],
        row: &'a [Value<'_>],
        rules: &'static SqlRules,
    ) -> FunctionResult<'a> {
        let mut inline_values = [const { Value::Null }; INLINE_ARGUMENT_COUNT];
        let mut heap_values = Vec::new();
        let values = inline_values.get_mut(..operands.len()).unwrap_or_else(|| {
            heap_values.resize(operands.len(), Value::Null);
            &mut heap_values
        });
        for (index, (slot, operand)) in values.iter_mut().zip(operands).enumerate() {
            *slot = operand.evaluate(row, rules)?;
            let parameter = self.function.get_parameter(index);
            if parameter != Parameter::Text
                && let Some(data_type) = parameter.find_conversion(slot)
            {
                *slot = convert_argument(slot, data_type, rules)?;
            }
        }
        if !self.function.accepts_null && values.iter().any(Value::is_null) {
            return Ok(Value::Null);
        }
        (self.function.implementation)(Arguments { values, call: self, rules })
    }
}
