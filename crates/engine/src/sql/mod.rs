//! SQL parsing and expression evaluation.
//!
//! One recursive-descent parser, on sqlparser's tokenizer, accepts the union of all dialects. [`SqlRules`] decides the
//! few points at which they read the same text differently. Each construct is treated in one of three ways:
//!
//! | Construct | Example | Treatment |
//! |---|---|---|
//! | It affects a load and is simulated | A CHECK constraint | It enters the syntax tree |
//! | It cannot affect a load | GRANT, FALLBACK options | It is accepted and skipped |
//! | It could affect a load but is not simulated | A trigger | It is an [`Unchecked`] item, or an error if no load could run without it |
//!
//! An expression is then bound once, which resolves column names to indexes and folds constants, and evaluated for each
//! row. Its depth and size are limited, so no input can overflow the stack.

pub(crate) mod arithmetic;
mod ast;
mod bind;
mod concatenate;
pub(crate) mod evaluate;
mod failure;
mod format_phrase;
pub(crate) mod functions;
mod infer_type;
mod like;
mod parse_alter;
mod parse_cast;
mod parse_catalog;
mod parse_constraint;
mod parse_derivation;
mod parse_drop;
mod parse_expression;
mod parse_from;
mod parse_function;
mod parse_index;
mod parse_partition;
mod parse_predicate;
mod parse_query;
mod parse_query_expr;
mod parse_query_statement;
mod parse_recorded;
mod parse_references;
mod parse_schema;
mod parse_sequence;
mod parse_setting;
mod parse_statement;
mod parse_table;
mod parse_trivial;
mod parse_type;
mod parse_unchecked;
mod parse_user_type;
mod parse_write;
pub(crate) mod parser;
mod rename;
mod rules;
pub mod script_lexer;
mod split;
mod value_list;
pub(crate) mod value_rows;
pub(crate) mod warnings;

pub use ast::{StatementKind, Strictness, TableName, is_same_name};
pub use format_phrase::FormatPhrase;
pub use infer_type::{TypeError, find_common_type, is_time_of_day};
pub use parse_expression::parse_scalar;
pub use parse_statement::{parse, parse_from};

pub(crate) use ast::*;
pub(crate) use bind::ExprType;
pub(crate) use bind::apply_date_form;
pub(crate) use parse_recorded::summarize_recorded_statements;
pub(crate) use parse_statement::parse_part;
pub(crate) use parse_type::is_misspelled_type;
pub(crate) use rules::{CoercionRules, Grammar, OperandType, QuotientScale, SpannedToken, SqlRules};
pub(crate) use split::{Fragment, FragmentKind, OffsetCursor, split_statements};
pub use warnings::{collect_warnings, evaluate_strictly};
