//! The syntax of a TPT job script.

mod apply;
mod definitions;
mod parser;
mod scanner;
mod token;
mod value;

pub(super) use apply::{ApplyClause, ApplyStatement, DmlGroup, OperatorReference, Query, SelectItem, Statement};
pub(super) use definitions::{Column, ColumnType, OperatorDefinition, OperatorType, Schema};
pub(super) use parser::{Item, Parser};
pub(super) use scanner::{Environment, Scanner};
pub(super) use token::{Location, has_job_header};
pub(super) use value::{AttributeMap, Value};
