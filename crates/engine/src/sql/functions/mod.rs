//! The scalar function library.
//!
//! A dialect lists the tables of [`Function`]s that it has in its [`FunctionRules`]. The parser looks a name up there, and
//! compiles the arguments that must be constants, such as a regular expression or a template. An unknown function, and
//! a constant that cannot be compiled, are not simulated. Evaluation therefore never meets an unsupported case.
//!
//! Error messages are PostgreSQL's. Other dialects use only the error's kind.

pub mod array;
mod call;
pub mod date_template;
pub mod datetime;
pub mod json;
pub mod number;
pub mod number_template;
pub mod random;
pub mod range;
pub mod regex;
mod regex_syntax;
mod signature;
pub mod text;

pub use call::{Arguments, Call, Compiled, Failure, FunctionResult};
pub use signature::{Function, Parameter, ResultType};

use super::{Expr, Operator};
use crate::types::{DataType, Value};
use Parameter::{Any, Integer, Number, Text};

/// The functions of a dialect, and the rules by which its expressions are typed.
#[derive(Debug)]
pub struct FunctionRules {
    /// Searched in order, before [`COMMON_FUNCTIONS`].
    pub tables: &'static [&'static [Function]],
    /// Returns the function that writes a value of a type as text. `None` if its `Display` form is correct.
    pub find_formatter: fn(&DataType, TextUse) -> Option<Formatter>,
    /// Returns the name of a type in an error. `None` if text converts implicitly, so that no operand has a wrong type.
    pub format_type_name: Option<fn(&DataType) -> String>,
    /// Whether `x (DATE, FORMAT '…')` is a cast.
    pub has_attribute_casts: bool,
    /// The size of the narrowest type that an integer literal can have.
    pub min_literal_bytes: u8,
}

pub type Formatter = fn(&Value<'_>, &DataType) -> String;

/// The reason for which a value is converted to text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextUse {
    Cast,
    /// An operand of `||`, or an argument for a text parameter.
    Implicit,
    /// The subject of a pattern match, or an argument of a function such as `concat`.
    Output,
}

impl FunctionRules {
    pub(crate) fn has_function(&self, name: &str) -> bool {
        self.iter_functions().any(|function| function.has_name(name))
    }

    pub(super) fn iter_functions(&self) -> impl Iterator<Item = &'static Function> {
        self.tables.iter().copied().flatten().chain(COMMON_FUNCTIONS)
    }

    /// The names that a statement can call, sorted. Operators are left out.
    pub fn list_names(&self) -> Vec<&'static str> {
        let names = self.iter_functions().flat_map(|function| function.names.split(' '));
        let mut names = Vec::from_iter(names.filter(|name| name.starts_with(char::is_alphabetic)));
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl Expr {
    /// Passes this expression and `arguments` to the function `name`, which every dialect has and which needs no constant.
    pub(crate) fn wrap_in_call(self, name: &str, mut arguments: Vec<Self>) -> Self {
        let function =
            COMMON_FUNCTIONS.iter().find(|function| function.has_name(name)).expect("the function is common");
        arguments.insert(0, self);
        Self::Apply(Operator::Call(Call::new(function, name, None).into()), arguments)
    }
}

/// The functions on which all dialects agree.
static COMMON_FUNCTIONS: &[Function] = &[
    Function::from_operator("abs", &[Number], || Operator::Abs),
    Function::from_operator("mod", &[Number, Number], || Operator::Modulo),
    Function::from_operator("coalesce", &[Any], || Operator::Coalesce).variadic(),
    Function::from_operator("nullif", &[Any, Any], || Operator::NullIf(super::UNBOUND_COLLATION)),
    Function::new("upper", &[Text], ResultType::Text, text::convert_to_upper_case),
    Function::new("lower", &[Text], ResultType::Text, text::convert_to_lower_case),
    Function::new("initcap", &[Text], ResultType::Text, text::capitalize_words),
    Function::new("length char_length character_length", &[Text], ResultType::Integer, text::count_characters),
    Function::new("trim", &[Text, Text], ResultType::Text, text::trim::<true, true>).optional(1),
    Function::new("ltrim", &[Text, Text], ResultType::Text, text::trim::<true, false>).optional(1),
    Function::new("rtrim", &[Text, Text], ResultType::Text, text::trim::<false, true>).optional(1),
    Function::new("lpad", &[Text, Integer, Text], ResultType::Text, text::pad::<true>).optional(1),
    Function::new("rpad", &[Text, Integer, Text], ResultType::Text, text::pad::<false>).optional(1),
    Function::new("left", &[Text, Integer], ResultType::Text, text::take_left),
    Function::new("right", &[Text, Integer], ResultType::Text, text::take_right),
    Function::new("substr substring", &[Text, Integer, Integer], ResultType::Text, text::take_substring::<false>)
        .optional(1),
    Function::new("position", &[Text, Text], ResultType::Integer, text::find_position::<1, 0>),
    Function::new("reverse", &[Text], ResultType::Text, text::reverse),
    Function::new("ascii", &[Text], ResultType::Integer, text::get_code_point),
    Function::new("chr", &[Integer], ResultType::Text, text::build_character),
    Function::new("ceil ceiling", &[Number], ResultType::Rounded, number::round_to_integer::<true>),
    Function::new("floor", &[Number], ResultType::Rounded, number::round_to_integer::<false>),
    Function::new("extract", &[Text, Parameter::Temporal], ResultType::Integer, datetime::extract_integer)
        .compiled(datetime::compile_standard_field),
];

/// The functions that `setup` and `sql` steps accept in every dialect.
pub(super) static LENIENT_FUNCTIONS: &[Function] = &[
    Function::from_operator("nvl", &[Any], || Operator::Coalesce).variadic(),
    Function::new("btrim", &[Text, Text], ResultType::Text, text::trim::<true, true>).optional(1),
    Function::new("characters chars", &[Text], ResultType::Integer, text::count_characters),
    Function::new("replace oreplace", &[Text, Text, Text], ResultType::Text, text::replace).optional(1),
];
