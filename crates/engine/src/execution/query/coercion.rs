//! Which types can meet in a comparison, a set operation or an assignment.

use crate::catalog::QueryError;
use crate::execution::execute::{ExecutionError, Executor};
use crate::sql::{self, Strictness, TypeError};
use crate::storage::TableId;
use crate::types::{DataType, ExtendedType};

/// The name of the opaque type of an expression whose type is not inferred.
const UNKNOWN_TYPE_NAME: &str = "unknown";

/// Types whose values have the same key encoding. A value converts implicitly to a later family of its category.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Family {
    Unknown,
    Text,
    ExactNumber,
    Float,
    Date,
    Timestamp,
    TimestampWithZone,
    Time,
    Boolean,
    Other(String),
}

impl Family {
    fn from_type(data_type: &DataType) -> Self {
        match data_type {
            DataType::Opaque(_) | DataType::Extended(ExtendedType::Named(_)) => Self::Unknown,
            DataType::Float { .. } => Self::Float,
            _ if data_type.is_text() => Self::Text,
            _ if data_type.is_number() => Self::ExactNumber,
            DataType::Date => Self::Date,
            DataType::Timestamp { with_zone: false, .. } => Self::Timestamp,
            DataType::Timestamp { .. } => Self::TimestampWithZone,
            DataType::Time { .. } => Self::Time,
            DataType::Boolean => Self::Boolean,
            _ => Self::Other(data_type.remove_limits().to_string()),
        }
    }

    fn into_category(self) -> Self {
        match self {
            Self::Float => Self::ExactNumber,
            Self::Timestamp | Self::TimestampWithZone => Self::Date,
            other => other,
        }
    }
}

pub fn build_unknown_type() -> DataType {
    DataType::Opaque(UNKNOWN_TYPE_NAME.into())
}

pub fn is_unknown_type(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Opaque(name) if name == UNKNOWN_TYPE_NAME)
}

/// Returns the type to which a value of `own_type` is converted for hashing beside one of `other_type`, if it needs a
/// conversion. A type of `None` is that of an untyped literal.
pub fn find_key_conversion(own_type: Option<&DataType>, other_type: Option<&DataType>) -> Option<DataType> {
    let other_type = other_type?;
    let other_family = Family::from_type(other_type);
    let is_converted =
        own_type.map_or(Family::Unknown, Family::from_type) < other_family && other_family != Family::Text;
    is_converted.then(|| match other_family {
        Family::ExactNumber => DataType::AnyDecimal,
        _ => other_type.remove_limits(),
    })
}

/// Whether the two types are known to have no common type in a strictly typed dialect.
pub fn are_incompatible(left: &DataType, right: &DataType) -> bool {
    let categories = [left, right].map(|data_type| Family::from_type(data_type).into_category());
    match categories {
        [Family::Unknown, _] | [_, Family::Unknown] | [Family::Other(_), Family::Other(_)] => false,
        [Family::Time, Family::Other(_)] | [Family::Other(_), Family::Time] => false,
        [left, right] => left != right,
    }
}

/// Returns the type that holds the values of both types, or else the one that the other converts to implicitly.
pub fn find_common_type(left: &DataType, right: &DataType) -> DataType {
    match sql::find_common_type(left, right) {
        _ if is_unknown_type(left) || is_unknown_type(right) => build_unknown_type(),
        Some(common) => common,
        None if Family::from_type(left) >= Family::from_type(right) => left.remove_limits(),
        None => right.remove_limits(),
    }
}

/// Whether a strictly typed dialect stores a value of `source` in a column of `target` without an explicit cast.
fn is_assignable(source: &DataType, target: &DataType) -> bool {
    let is_money = |data_type: &DataType| *data_type == DataType::Extended(ExtendedType::Money);
    match (source, target) {
        _ if target.is_text() => true,
        (DataType::Extended(ExtendedType::Array(source)), DataType::Extended(ExtendedType::Array(target))) => {
            is_assignable(source, target)
        }
        (DataType::Timestamp { .. }, DataType::Time { .. } | DataType::Extended(ExtendedType::TimeWithZone { .. })) => {
            true
        }
        _ if (is_money(source) && target.is_decimal()) || (source.is_number() && is_money(target)) => true,
        _ => !are_incompatible(source, target),
    }
}

impl Executor<'_> {
    /// Whether the statement fails where a type needs an explicit cast.
    pub(in crate::execution) fn checks_types(&self) -> bool {
        self.sql_mode.queries().is_strictly_typed && self.strictness == Strictness::Strict
    }

    /// Fails with the `type_error` that binding has found, if the statement is held to it.
    pub(in crate::execution) fn check_operand_types(
        &self,
        type_error: Option<TypeError>,
    ) -> Result<(), ExecutionError> {
        Err(match type_error.filter(|error| self.checks_types() || matches!(error, TypeError::Rejected(_))) {
            None => return Ok(()),
            Some(TypeError::Rejected(error)) => ExecutionError::Database(*error),
            Some(TypeError::UndefinedOperator(message)) => {
                self.build_query_error(QueryError::UndefinedOperator(message))
            }
            Some(TypeError::NoCommonType(message)) => self.build_query_error(QueryError::NoCommonType(message)),
            Some(TypeError::Unsupported(feature)) => ExecutionError::Unsupported(feature.into()),
        })
    }

    pub(in crate::execution) fn check_assignment_type(
        &self,
        table_id: TableId,
        column_index: usize,
        source: &DataType,
    ) -> Result<(), ExecutionError> {
        let column = &self.get_definition(table_id).columns[column_index];
        if !self.checks_types() || is_assignable(source, &column.domain.data_type) {
            return Ok(());
        }
        let types = [column.domain.data_type.clone(), source.clone()];
        Err(self.build_query_error(QueryError::AssignmentMismatch { column: column.sql_name.clone(), types }))
    }
}
