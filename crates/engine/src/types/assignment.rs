//! Assignment in a dialect that can store an adjusted value with a warning, instead of rejecting it.

use super::{Collation, ConversionResult, Domain, TypeRules, Value};

/// The conversion of such a dialect. It replaces the parsing functions of [`TypeRules`].
#[derive(Debug)]
pub struct AssignmentRules {
    pub assign: AssignmentFunction,
    /// Returns the value that a NOT NULL column takes in place of NULL.
    pub get_zero_value: fn(&Domain) -> Value<'static>,
    /// The collation of literals, and of a column that declares none.
    pub default_collation: Collation,
    /// Returns the dialect's own name for a column's type.
    pub format_type: fn(&Domain) -> String,
}

type AssignmentFunction =
    for<'a> fn(Value<'a>, &Domain, &TypeRules, AssignmentContext, &mut Vec<Condition>) -> ConversionResult<'a>;

/// What the assigning statement does with a value that does not fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AssignmentContext {
    /// Whether the value is rejected. Otherwise it is adjusted.
    pub is_strict: bool,
    /// Whether the statement has IGNORE, or implies it.
    pub is_ignoring: bool,
    /// Whether the value is a field of a data file.
    pub is_field: bool,
}

impl AssignmentContext {
    pub const STRICT: Self = Self { is_strict: true, is_ignoring: false, is_field: false };
}

/// A warning or note that an assignment has raised. The dialect builds its text on demand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Condition {
    pub level: WarningLevel,
    pub code: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WarningLevel {
    Note,
    Warning,
}

/// The session settings that decide which values are stored, adjusted or rejected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WriteSettings {
    pub strictness: StrictTables,
    /// Whether 0 in an auto-increment column generates a value, as NULL does.
    pub numbers_zero: bool,
    pub allows_zero_date: bool,
    /// Whether the month or the day of a date may be 0.
    pub allows_zero_in_date: bool,
    /// Whether every month has 31 days.
    pub allows_invalid_dates: bool,
    /// Whether excess fractional seconds are truncated. Otherwise they are rounded.
    pub truncates_seconds: bool,
    /// Whether a division by zero raises a warning. Its result is NULL either way.
    pub reports_division_by_zero: bool,
    /// Whether a grouped query may select a column that its grouping does not determine.
    pub allows_ungrouped_columns: bool,
}

/// The tables for which a value that does not fit is an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StrictTables {
    None,
    /// Also any other table, until the statement has written a row that cannot be rolled back.
    Transactional,
    All,
}

impl WriteSettings {
    pub const DEFAULT: Self = Self {
        strictness: StrictTables::Transactional,
        numbers_zero: true,
        allows_zero_date: false,
        allows_zero_in_date: false,
        allows_invalid_dates: false,
        truncates_seconds: false,
        reports_division_by_zero: true,
        allows_ungrouped_columns: false,
    };

    /// Whether a statement without IGNORE rejects a value that does not fit.
    pub fn is_strict(self, is_transactional: bool, is_first_row: bool) -> bool {
        match self.strictness {
            StrictTables::None => false,
            StrictTables::Transactional => is_transactional || is_first_row,
            StrictTables::All => true,
        }
    }
}

impl Domain {
    /// Converts `value` for storing, and appends the warnings and notes that this raises to `conditions`.
    pub fn assign<'a>(
        &self,
        value: Value<'a>,
        rules: impl Into<&'static TypeRules>,
        context: AssignmentContext,
        conditions: &mut Vec<Condition>,
    ) -> ConversionResult<'a> {
        let rules = rules.into();
        match rules.assignment {
            Some(assignment) => (assignment.assign)(value, self, rules, context, conditions),
            None => self.convert_value(value, rules),
        }
    }

    /// Returns the value that a NOT NULL column takes in place of NULL, or NULL if the dialect has none.
    pub fn get_zero_value(&self, rules: impl Into<&'static TypeRules>) -> Value<'static> {
        rules.into().assignment.map_or_default(|assignment| (assignment.get_zero_value)(self))
    }
}
