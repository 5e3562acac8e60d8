//! The value by which the rest of the engine refers to a dialect.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{DdlSyntax, DialectDefinition, LogStyle, REGISTRY, ServerFault};
use crate::catalog::{DatabaseError, SqlMode, StatementError, TableDefinition, Violation, ViolationContext, Warning};
use crate::rules::Rule;
use crate::sql::Expr;
use crate::types::{Condition, Value, ViolationKind};

/// A reference to a dialect's rules. It has no variants to match on: read the rule that you need.
#[derive(Clone, Copy)]
pub struct Dialect(pub(super) &'static DialectDefinition);

impl Dialect {
    pub fn list_all() -> impl Iterator<Item = Self> {
        REGISTRY.iter().copied().map(Self)
    }

    /// The mode of `setup`, of `sql` steps and of every loader that does not choose another.
    pub const fn default_mode(self) -> SqlMode {
        self.0.default_mode()
    }

    /// The name in text for users.
    pub fn label(self) -> &'static str {
        self.0.label
    }

    /// The sorted names of the scalar functions that are simulated.
    pub fn list_function_names(self) -> Vec<&'static str> {
        self.default_mode().sql().functions.list_names()
    }

    pub(crate) fn approximates_conversion(self) -> bool {
        self.0.approximates_conversion
    }

    pub(crate) fn log_style(self) -> LogStyle {
        self.0.log_style
    }

    pub(crate) fn ddl_syntax(self) -> &'static DdlSyntax {
        &self.0.ddl
    }

    /// Whether SQL that was written for one of the two dialects needs no translation for the other.
    pub(crate) fn shares_syntax_with(self, other: Self) -> bool {
        std::ptr::eq(self.0.ddl.base, other.0.ddl.base)
    }

    pub fn format_violation(
        self,
        violation: Violation,
        table: &TableDefinition,
        context: &ViolationContext,
    ) -> DatabaseError {
        (self.0.messages.format_violation)(violation, table, context)
    }

    /// The warning for `condition`, which the assignment of `context.field` to the column at `column_index` has raised.
    pub fn format_condition(
        self,
        condition: Condition,
        table: &TableDefinition,
        column_index: usize,
        context: &ViolationContext,
    ) -> Warning {
        let text =
            self.0.messages.format_condition.map_or_default(|format| format(condition, table, column_index, context));
        Warning { level: condition.level, code: condition.code.to_string().into(), text }
    }

    /// The error code of `violation`, which does not depend on the record's values.
    pub fn get_error_code(self, violation: Violation, table: &TableDefinition) -> Cow<'static, str> {
        self.format_violation(violation, table, &ViolationContext::default()).code
    }

    /// The error of the bound `expr`, whose evaluation on `row` failed with `kind`.
    pub fn format_expression_error(
        self,
        expr: &Expr,
        kind: ViolationKind,
        row: &[Value<'_>],
        mode: SqlMode,
    ) -> DatabaseError {
        (self.0.messages.format_failure)(&expr.describe_failure(kind, row, mode.sql()), mode.types())
    }

    pub fn format_statement_error(self, error: &StatementError) -> DatabaseError {
        (self.0.messages.format_statement_error)(error)
    }

    /// `None` if `fault` cannot be injected into this database.
    pub(crate) fn format_fault(self, fault: ServerFault<'_>) -> Option<DatabaseError> {
        (self.0.messages.format_fault)(fault)
    }

    /// The rule to cite for a record that `table` rejected with `violation`.
    pub(crate) fn find_violation_rule(self, violation: Violation, table: &TableDefinition) -> Option<&'static Rule> {
        let column = violation.column_index().and_then(|index| table.columns.get(index));
        (self.0.citations.find_violation_rule)(violation.kind, column.map(|column| &column.domain.data_type))
    }

    /// The rule to cite for a record that was stored with an altered value.
    pub(crate) fn find_coercion_rule(self, is_truncated: bool) -> Option<&'static Rule> {
        if is_truncated { self.0.citations.truncation_rule } else { self.0.citations.rounding_rule }
    }
}

/// The dialect of a scenario that names none, and of SQL whose scenario is not known yet.
impl Default for Dialect {
    fn default() -> Self {
        Self(REGISTRY[0])
    }
}

/// Identity, for cache keys and for checking that a loader and a scenario use one database.
impl PartialEq for Dialect {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Dialect {}

impl fmt::Debug for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.key)
    }
}

impl Serialize for Dialect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.key)
    }
}

impl<'de> Deserialize<'de> for Dialect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let key = String::deserialize(deserializer)?;
        let dialect = Self::list_all().find(|dialect| dialect.0.key == key);
        dialect.ok_or_else(|| de::Error::custom(format_args!("unknown database `{key}`")))
    }
}

impl JsonSchema for Dialect {
    fn schema_name() -> Cow<'static, str> {
        "Dialect".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let keys = Vec::from_iter(REGISTRY.iter().map(|definition| definition.key));
        json_schema!({ "type": "string", "enum": keys })
    }
}
