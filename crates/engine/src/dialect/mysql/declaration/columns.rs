//! The collations, sizes and defaults of columns.

use super::{Result, find_column, reject_if};
use crate::catalog::{DatabaseError, DeclarationContext, Warning};
use crate::dialect::mysql::charsets::{find_collation, get_character_set_name};
use crate::dialect::mysql::grammar::is_clock_of;
use crate::dialect::mysql::statement_messages::build_unknown_column_error;
use crate::sql::warnings::add_warning;
use crate::sql::{ColumnSpec, Constraint, ConstraintKind, CreateTable, Expr, Operator, SequenceSource, is_same_name};
use crate::types::{AssignmentContext, CharacterSet, DataType, Domain, ExtendedType, Value};

const MAX_ROW_BYTES: u32 = 65_535;
/// The most that InnoDB stores of a row within its page.
const MAX_PAGE_ROW_BYTES: u32 = 8_126;
/// The start of the reason for a collation that is not simulated.
const UNCHECKED_COLLATION: &str = "The collation ";

pub fn is_auto_increment(column: &ColumnSpec) -> bool {
    column.identity.as_ref().is_some_and(|identity| identity.source == SequenceSource::Serial)
}

/// Whether it has a character set, which may be `binary`.
pub fn has_collation(data_type: &DataType) -> bool {
    data_type.is_text()
        || matches!(
            data_type,
            DataType::Extended(ExtendedType::Enum(_) | ExtendedType::Set(_) | ExtendedType::Binary { .. })
        )
}

pub fn get_character_bytes(column: &ColumnSpec) -> u32 {
    column.attributes.collation.map_or(1, |collation| collation.character_set.get_max_character_bytes())
}

/// Whether its value is stored outside the row, as TEXT, BLOB and JSON are.
pub fn is_stored_apart(column: &ColumnSpec) -> bool {
    column.attributes.is_large_object
        || matches!(column.data_type, DataType::Extended(ExtendedType::Document) | DataType::Opaque(_))
}

/// The most bytes that a value takes, without its length. For one that is stored apart, the size of the reference.
pub fn count_bytes(column: &ColumnSpec) -> u32 {
    let count_digit_bytes = |digit_count: i64| (digit_count / 9 * 4 + (digit_count % 9 + 1) / 2) as u32;
    match &column.data_type {
        _ if is_stored_apart(column) => 10,
        DataType::Integer { bytes } | DataType::Float { bytes } => (*bytes).into(),
        DataType::Date => 3,
        DataType::Time { decimals } => 3 + u32::from(decimals.div_ceil(2)),
        DataType::Timestamp { decimals, with_zone } => 5 - u32::from(*with_zone) + u32::from(decimals.div_ceil(2)),
        DataType::Extended(ExtendedType::Binary { length }) => *length,
        DataType::Extended(ExtendedType::BitField { length }) => length.div_ceil(8),
        DataType::Extended(ExtendedType::Set(set)) => set.labels.len().div_ceil(8) as u32,
        data_type if let Some(length) = data_type.max_chars() => length.saturating_mul(get_character_bytes(column)),
        data_type if let Some((precision, scale)) = data_type.get_decimal_size() => {
            count_digit_bytes(precision - scale) + count_digit_bytes(scale)
        }
        _ => 1,
    }
}

pub fn complete_columns(table: &mut CreateTable, context: &DeclarationContext<'_>) -> Result<()> {
    table.constraints.retain(|constraint| !matches!(&constraint.kind, ConstraintKind::Unchecked(reason) if reason.starts_with(UNCHECKED_COLLATION)));
    let table_collation = table.options.collation_name.clone().unwrap_or_default();
    for index in 0..table.columns.len() {
        let name = table.columns[index].name.clone();
        reject_if(table.columns[..index].iter().any(|other| is_same_name(&other.name, &name)), "1060", || {
            format!("Duplicate column name '{name}'")
        })?;
        check_expression(table, index)?;
        let column = &mut table.columns[index];
        if has_collation(&column.data_type) && !resolve_collation(column, &table_collation) {
            let reason = format!(
                "{UNCHECKED_COLLATION}{} of {name} is not simulated.",
                column.attributes.collation_name.as_deref().unwrap_or_default()
            );
            table.constraints.push(Constraint::new(None, column.position, ConstraintKind::Unchecked(reason)));
        }
        check_size(column, context)?;
        check_labels(column, context)?;
        let is_numbered_type = matches!(column.data_type, DataType::Integer { .. });
        reject_if(is_auto_increment(column) && !is_numbered_type, "1063", || {
            format!("Incorrect column specifier for column '{name}'")
        })?;
        convert_default(column, context)?;
        if let (DataType::Extended(ExtendedType::Enum(enumeration)), None, true) =
            (&column.data_type, &column.default, column.not_null)
        {
            column.default = enumeration.labels.first().map(|label| Expr::Literal(Value::from_text(label.to_string())));
        }
    }
    Ok(())
}

/// Returns whether the collation is simulated.
fn resolve_collation(column: &mut ColumnSpec, table_collation: &str) -> bool {
    let attributes = &mut column.attributes;
    let name = attributes.collation_name.get_or_insert_with(|| table_collation.into());
    if std::mem::take(&mut attributes.compares_code_points) && name != "binary" {
        *name = format!("{}_bin", get_character_set_name(name));
    }
    let (collation, is_simulated) = find_collation(name);
    attributes.collation = Some(collation);
    if let (DataType::Char { length }, CharacterSet::Binary) = (&column.data_type, collation.character_set) {
        column.data_type = ExtendedType::Binary { length: *length }.into();
    }
    is_simulated
}

fn check_size(column: &mut ColumnSpec, context: &DeclarationContext<'_>) -> Result<()> {
    let (length, max_length) = match column.data_type {
        // Only a query yields such a column, whose length the server derives.
        DataType::Varchar { length: None } => {
            column.attributes.is_large_object = true;
            return Ok(());
        }
        _ if column.attributes.is_large_object => return Ok(()),
        DataType::Char { length } | DataType::Extended(ExtendedType::Binary { length }) => (length, 255),
        DataType::Varchar { length: Some(length) } => (length, MAX_ROW_BYTES / get_character_bytes(column)),
        _ => return Ok(()),
    };
    if length > max_length && max_length > 255 && !context.mode.write_settings().is_strict(true, true) {
        column.data_type = DataType::Varchar { length: Some(0xFF_FFFF) };
        column.attributes.is_large_object = true;
        crate::sql::warnings::add_note(DatabaseError::new(
            "1246",
            format!("Converting column '{}' from VARCHAR to TEXT", column.name),
        ));
        return Ok(());
    }
    reject_if(length > max_length, "1074", || {
        format!("Column length too big for column '{}' (max = {max_length}); use BLOB or TEXT instead", column.name)
    })
}

fn check_labels(column: &ColumnSpec, context: &DeclarationContext<'_>) -> Result<()> {
    let (labels, type_name) = match &column.data_type {
        DataType::Extended(ExtendedType::Enum(enumeration)) => (&enumeration.labels, "ENUM"),
        DataType::Extended(ExtendedType::Set(set)) => (&set.labels, "SET"),
        _ => return Ok(()),
    };
    reject_if(type_name == "SET" && labels.len() > 64, "1097", || {
        format!("Too many strings for column {} and SET", column.name)
    })?;
    let collation = column.attributes.collation.unwrap_or_default();
    let mut folded_labels = std::collections::BTreeMap::new();
    for label in labels {
        reject_if(type_name == "SET" && label.contains(','), "1367", || {
            format!("Illegal set '{label}' value found during parsing")
        })?;
        if let Some(earlier) = folded_labels.insert(collation.fold(label), label) {
            let is_strict = context.mode.write_settings().is_strict(true, true);
            reject_if(is_strict, "1291", || {
                format!("Column '{}' has duplicated value '{earlier}' in {type_name}", column.name)
            })?;
        }
    }
    Ok(())
}

/// Checks the columns that a generated column or a default reads. A default that reads any is not simulated.
fn check_expression(table: &mut CreateTable, index: usize) -> Result<()> {
    let column = &table.columns[index];
    let Some(mut expr) = column.default.clone().filter(|_| column.attributes.has_default_expression) else {
        return Ok(());
    };
    let mut names = Vec::new();
    expr.visit_column_names(&mut |name| names.push(name.clone()));
    for name in &names {
        let clause = if column.is_generated { "generated column function" } else { "default value expression" };
        let source = find_column(table, name).ok_or_else(|| build_unknown_column_error(name, clause))?;
        reject_if(column.is_generated && is_auto_increment(source), "3109", || {
            format!("Generated column '{}' cannot refer to auto-increment column.", column.name)
        })?;
    }
    reject_if(column.is_generated && expr.contains_operator(Operator::is_volatile), "3763", || {
        format!("Expression of generated column '{}' contains a disallowed function: now.", column.name)
    })?;
    if !column.is_generated && !names.is_empty() {
        table.columns[index].default = None;
        table.columns[index].unchecked_default = Some(format!("on {}", names.join(", ")));
    }
    Ok(())
}

/// Replaces a constant default with the value that the column stores for it.
fn convert_default(column: &mut ColumnSpec, context: &DeclarationContext<'_>) -> Result<()> {
    let Some(default) = column.default.as_ref().filter(|_| !column.attributes.has_default_expression) else {
        return Ok(());
    };
    let build_error = || DatabaseError::new("1067", format!("Invalid default value for '{}'", column.name));
    if matches!(default, Expr::Apply(Operator::Now(_), _)) {
        return is_clock_of(default, column).ok_or_else(build_error);
    }
    let value = default.evaluate(&[], context.mode).map_err(|_| build_error())?.into_owned();
    if value.is_null() {
        return (!column.not_null || is_auto_increment(column)).ok_or_else(build_error);
    }
    if is_stored_apart(column) {
        let error = DatabaseError::new(
            "1101",
            format!("BLOB, TEXT, GEOMETRY or JSON column '{}' can't have a default value", column.name),
        );
        (value == Value::from_text("") && !context.mode.write_settings().is_strict(true, true))
            .ok_or_else(|| error.clone())?;
        add_warning(|| Warning::from_error(error));
        column.default = None;
        return Ok(());
    }
    let domain = Domain::new(column.data_type.clone(), context.mode);
    let domain = Domain {
        collation: column.attributes.collation.unwrap_or(domain.collation),
        number_attributes: column.attributes.number,
        ..domain
    };
    let stored = domain
        .assign(value, context.mode, AssignmentContext::STRICT, &mut Vec::new())
        .ok()
        .filter(|_| !is_auto_increment(column));
    column.default = Some(Expr::Literal(stored.ok_or_else(build_error)?.0.into_owned()));
    Ok(())
}

pub fn check_row_size(table: &CreateTable) -> Result<()> {
    let null_bytes = table.columns.iter().filter(|column| !column.not_null).count().div_ceil(8) as u32;
    let is_varying =
        |column: &ColumnSpec| matches!(column.data_type, DataType::Varchar { .. }) && !is_stored_apart(column);
    let count_row_bytes = |column: &ColumnSpec| {
        count_bytes(column) + if is_varying(column) { 1 + u32::from(count_bytes(column) > 255) } else { 0 }
    };
    reject_if(null_bytes + table.columns.iter().map(count_row_bytes).sum::<u32>() > MAX_ROW_BYTES, "1118", || {
        format!(
            "Row size too large. The maximum row size for the used table type, not counting BLOBs, is {MAX_ROW_BYTES}. This includes storage \
             overhead, check the manual. You have to change some columns to TEXT or BLOBs"
        )
    })?;
    // A long value of varying size can leave the page, except for 40 bytes.
    let count_page_bytes = |column: &ColumnSpec| match column.data_type {
        _ if column.is_generated => 0,
        _ if is_stored_apart(column) => 41,
        DataType::Char { length } if get_character_bytes(column) == 1 => length,
        DataType::Char { .. } | DataType::Varchar { .. } => count_bytes(column).min(40) + 1,
        _ => count_bytes(column),
    };
    const HEADER_BYTES: u32 = 18;
    let page_bytes = HEADER_BYTES + null_bytes + table.columns.iter().map(count_page_bytes).sum::<u32>();
    reject_if(page_bytes >= MAX_PAGE_ROW_BYTES && table.options.is_transactional != Some(false), "1118", || {
        format!(
            "Row size too large (> {MAX_PAGE_ROW_BYTES}). Changing some columns to TEXT or BLOB may help. In current row format, BLOB prefix \
             of 0 bytes is stored inline."
        )
    })
}
