//! The names, limits and order of a table's indexes.

use super::columns::{count_bytes, get_character_bytes, is_auto_increment, is_stored_apart};
use super::{Result, find_column, has_name, reject_if};
use crate::catalog::{DatabaseError, Warning};
use crate::dialect::mysql::grammar::PRIMARY_KEY_NAME;
use crate::sql::warnings::add_warning;
use crate::sql::{Constraint, ConstraintKind, CreateTable, Expr, IndexTerm, is_same_name};
use crate::types::{DataType, ExtendedType, Value};

/// `None` if `constraint` is not an index.
pub fn list_terms(constraint: &Constraint) -> Option<Vec<IndexTerm>> {
    match &constraint.kind {
        ConstraintKind::Index { index, .. } => Some(index.terms.clone()),
        kind => Some(kind.unique_columns()?.iter().cloned().map(IndexTerm::from_column).collect()),
    }
}

pub fn is_unique(constraint: &Constraint) -> bool {
    constraint.kind.unique_columns().is_some()
        || matches!(&constraint.kind, ConstraintKind::Index { index, .. } if index.is_unique)
}

pub fn is_primary(constraint: &Constraint) -> bool {
    constraint.has_name(PRIMARY_KEY_NAME) && is_unique(constraint)
}

/// Whether `constraint` is an index that starts with the whole of each of `columns`.
pub fn starts_with_columns(constraint: &Constraint, columns: &[String]) -> bool {
    let is_column = |(term, name): (&IndexTerm, &String)| {
        matches!(term.expr, Expr::Column { .. }) && term.prefix_length.is_none() && is_same_name(&term.label, name)
    };
    list_terms(constraint).is_some_and(|terms| terms.len() >= columns.len() && terms.iter().zip(columns).all(is_column))
}

/// Makes the columns of the primary key NOT NULL.
pub fn apply_primary_key(table: &mut CreateTable) -> Result<()> {
    reject_if(table.constraints.iter().filter(|constraint| is_primary(constraint)).count() > 1, "1068", || {
        "Multiple primary key defined".into()
    })?;
    let terms =
        table.constraints.iter().find(|constraint| is_primary(constraint)).and_then(list_terms).unwrap_or_default();
    for column in
        table.columns.iter_mut().filter(|column| terms.iter().any(|term| is_same_name(&term.label, &column.name)))
    {
        reject_if(column.attributes.is_declared_nullable && !is_auto_increment(column), "1171", || {
            "All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead".into()
        })?;
        if !std::mem::replace(&mut column.not_null, true) {
            column.default.take_if(|default| *default == Expr::Literal(Value::Null));
        }
    }
    // An existing column can become part of a key, whatever it once declared.
    table.columns.iter_mut().for_each(|column| column.attributes.is_declared_nullable = false);
    Ok(())
}

pub fn complete_indexes(table: &mut CreateTable, is_strict: bool) -> Result<()> {
    remove_whole_prefixes(table);
    for constraint in &table.constraints {
        list_terms(constraint)
            .iter()
            .try_for_each(|terms| check_terms(table, terms, !is_strict && !is_unique(constraint)))?;
    }
    remove_redundant_indexes(table);
    name_indexes(table)?;
    let numbered_columns = Vec::from_iter(table.columns.iter().filter(|column| is_auto_increment(column)));
    let is_indexed = |name: &String| {
        let has_column = |constraint: &Constraint| {
            list_terms(constraint).is_some_and(|terms| terms.iter().any(|term| is_same_name(&term.label, name)))
        };
        let is_leading = |constraint: &Constraint| starts_with_columns(constraint, std::slice::from_ref(name));
        table
            .constraints
            .iter()
            .any(|index| is_leading(index) || table.options.is_transactional == Some(false) && has_column(index))
    };
    reject_if(
        numbered_columns.len() > 1 || numbered_columns.iter().any(|column| !is_indexed(&column.name)),
        "1075",
        || "Incorrect table definition; there can be only one auto column and it must be defined as a key".into(),
    )?;

    // A row is checked against the primary key first, and then against the unique keys that have no nullable column.
    let columns = &table.columns;
    let is_nullable =
        |term: &IndexTerm| columns.iter().any(|column| is_same_name(&column.name, &term.label) && !column.not_null);
    table.constraints.sort_by_cached_key(|constraint| match list_terms(constraint).filter(|_| is_unique(constraint)) {
        Some(terms) => u8::from(!is_primary(constraint)) + u8::from(terms.iter().any(is_nullable)),
        None => 3,
    });
    Ok(())
}

/// A column that is no string accepts only the prefix that is its size in bytes, which stands for its whole value.
fn remove_whole_prefixes(table: &mut CreateTable) {
    for constraint in &mut table.constraints {
        let ConstraintKind::Index { index, .. } = &mut constraint.kind else { continue };
        for term in &mut index.terms {
            let Some(column) = table.columns.iter().find(|column| is_same_name(&column.name, &term.label)) else {
                continue;
            };
            let is_whole = |length: &mut u32| length.saturating_mul(get_character_bytes(column)) == count_bytes(column);
            term.prefix_length.take_if(|length| !column.data_type.is_text() && is_whole(length));
        }
    }
}

/// If `can_shorten` is set, a term that is too long is cut to the limit with a warning.
fn check_terms(table: &CreateTable, terms: &[IndexTerm], can_shorten: bool) -> Result<()> {
    let max_bytes = if table.options.is_transactional == Some(false) { 1_000 } else { 3_072 };
    let format_too_long = || format!("Specified key was too long; max key length is {max_bytes} bytes");
    let mut byte_count = 0;
    for (position, term) in terms
        .iter()
        .enumerate()
        .filter(|(_, term)| matches!(term.expr, Expr::Column { .. } | Expr::Literal(Value::Null)))
    {
        let name = &term.label;
        let column = find_column(table, name)
            .ok_or_else(|| DatabaseError::new("1072", format!("Key column '{name}' doesn't exist in table")))?;
        reject_if(terms[..position].iter().any(|other| is_same_name(&other.label, name)), "1060", || {
            format!("Duplicate column name '{name}'")
        })?;
        if matches!(term.expr, Expr::Literal(_)) {
            let is_searchable =
                column.data_type.is_text() && column.attributes.collation_name.as_deref() != Some("binary");
            reject_if(!is_searchable && !matches!(column.data_type, DataType::Opaque(_)), "1283", || {
                format!("Column '{name}' cannot be part of FULLTEXT index")
            })?;
            continue;
        }
        reject_if(column.data_type == ExtendedType::Document.into(), "3152", || {
            format!("JSON column '{name}' supports indexing only via generated columns on a specified JSON path.")
        })?;
        reject_if(
            is_stored_apart(column) && column.data_type.is_text() && term.prefix_length.is_none(),
            "1170",
            || format!("BLOB/TEXT column '{name}' used in key specification without a key length"),
        )?;
        let max_length = match column.data_type {
            DataType::Extended(ExtendedType::Binary { length }) => length,
            DataType::Varchar { length: None } | DataType::Opaque(_) => u32::MAX,

            _ => column.data_type.max_chars().unwrap_or(0),
        };
        reject_if(term.prefix_length.is_some_and(|length| length > max_length), "1089", || {
            "Incorrect prefix key; the used key part isn't a string, the used length is longer than the key part, or the storage engine \
             doesn't support unique prefix keys"
                .into()
        })?;
        let part_bytes =
            term.prefix_length.map_or(count_bytes(column), |length| length.saturating_mul(get_character_bytes(column)));
        reject_if(part_bytes == 0, "1167", || format!("The used storage engine can't index column '{name}'"))?;
        if can_shorten && u64::from(part_bytes) > max_bytes {
            add_warning(|| Warning::from_error(DatabaseError::new("1071", format_too_long())));
            byte_count += max_bytes;
        } else {
            byte_count += u64::from(part_bytes);
        }
    }
    reject_if(byte_count > max_bytes, "1071", format_too_long)
}

/// Removes each index that a foreign key has brought with it, if another index can serve that key.
fn remove_redundant_indexes(table: &mut CreateTable) {
    let mut index = 0;
    while let Some(constraint) = table.constraints.get(index) {
        let columns = constraint.list_column_names();
        let is_substitute =
            |(other_index, other): (usize, &Constraint)| other_index != index && starts_with_columns(other, &columns);
        if constraint.options.is_implicit && table.constraints.iter().enumerate().any(is_substitute) {
            table.constraints.remove(index);
        } else {
            index += 1;
        }
    }
}

/// An unnamed index takes the name of its first column, with a number if that is taken.
fn name_indexes(table: &mut CreateTable) -> Result<()> {
    for index in 0..table.constraints.len() {
        let Some(terms) = list_terms(&table.constraints[index]) else { continue };
        let is_taken =
            |name: &str| table.constraints[..index].iter().any(|other| other.kind.is_key() && has_name(other, name));
        let name = match &table.constraints[index].name {
            Some(name) => {
                reject_if(is_taken(name), "1061", || format!("Duplicate key name '{name}'"))?;
                continue;
            }
            None => {
                let base = find_column(table, &terms[0].label).map_or(&terms[0].label, |column| &column.name);
                let mut names = std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}_{number}")));
                names.find(|name| !is_taken(name) && !is_same_name(name, PRIMARY_KEY_NAME))
            }
        };
        table.constraints[index].name = name;
    }
    Ok(())
}
