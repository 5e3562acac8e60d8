//! Computes the mutation that gives one record one kind of defect.

use std::rc::Rc;

use super::RecordMutation;
use super::file_damage::{PLACEHOLDER, check_damageable};
use crate::catalog::{Column, KeyRole, TableDefinition};
use crate::source::generate::{list_check_boundaries, list_outliers};
use crate::source::{Binding, DefectKind, ReaderRules, RecordCodec, Source};
use crate::types::{DataType, Value, ViolationKind};
use crate::{Result, ScenarioError, limits, path, text};

/// A source and the first table that it is loaded into, whose constraints the defects violate.
pub struct DefectTarget<'a> {
    pub source: &'a Source,
    pub table: &'a TableDefinition,
    pub reader_rules: ReaderRules,
    /// Whether a row satisfies the foreign key at a given index.
    pub has_parent: &'a dyn Fn(usize, &[Value<'_>]) -> bool,
}

impl DefectTarget<'_> {
    /// Whether a defect of `kind` can be injected into the record at `record_index`.
    pub fn supports_defect(&self, kind: DefectKind, record_index: u32) -> bool {
        let copies_previous_record = matches!(kind, DefectKind::Repeat | DefectKind::KeyClash);
        let inject = |mut injector: DefectInjector<'_>| injector.inject(record_index, record_index.saturating_sub(1));
        !(copies_previous_record && record_index == 0) && DefectInjector::new(self, kind, None).and_then(inject).is_ok()
    }
}

/// A value, and its text in the source's format.
type FormattedValue = (Value<'static>, Rc<str>);
type ColumnPredicate<'a> = &'a dyn Fn(usize, &Column) -> bool;

/// Injects one defect into any number of records.
pub(super) struct DefectInjector<'a> {
    target: &'a DefectTarget<'a>,
    kind: DefectKind,
    binding: Binding,
    codec: RecordCodec,
    /// The indexes of the suitable columns in descending order, each with the values to try in it.
    columns: Vec<(usize, Vec<FormattedValue>)>,
    key_fields: Rc<[usize]>,
    added_bytes: usize,
}

impl<'a> DefectInjector<'a> {
    /// `column_name` restricts the defect to one column.
    pub fn new(target: &'a DefectTarget<'a>, kind: DefectKind, column_name: Option<&str>) -> Result<Self> {
        if kind.changes_file() {
            check_damageable(target.source, kind)?;
        }
        let table = target.table;
        let mut binding = Binding::new(&target.source.layout, table, table.sql_mode);
        binding.reader_rules = target.reader_rules;
        let named_column = column_name.map(|name| {
            let message = || {
                format!(
                    "`{}` has no column `{name}`.{}",
                    table.name,
                    text::format_suggestion(name, table.column_names())
                )
            };
            table.find_column(name).ok_or_else(|| ScenarioError::with_path(path!["column"], message()))
        });
        let named_column = named_column.transpose()?;
        let unique_keys = table.keys.iter().filter(|key| key.role != KeyRole::WholeRow);
        let key_columns = unique_keys
            .map(|key| key.columns.as_slice())
            .find(|key| named_column.is_none_or(|column| key.contains(&column)))
            .unwrap_or(&[]);
        let (requirement, meets_requirement): (&str, ColumnPredicate<'_>) = match kind {
            DefectKind::BadNumber => ("numeric column", &|_, column| column.domain.data_type.is_number()),
            DefectKind::BadDate => ("date or time column", &|_, column| column.domain.data_type.is_temporal()),
            DefectKind::Null if target.reader_rules.maps_trimmed_strings => {
                ("NOT NULL column in which an empty field is NULL", &|_, column| {
                    column.not_null && !binding.keeps_empty_string(&column.domain)
                })
            }
            DefectKind::Null => ("NOT NULL column", &|_, column| column.not_null),
            DefectKind::TooLong => {
                ("text column with a length", &|_, column| column.domain.data_type.max_chars().is_some())
            }
            DefectKind::Check => ("column with a CHECK", &|index, _| {
                table.checks.iter().any(|check| check.condition.collect_columns().contains(&index))
            }),
            DefectKind::Orphan => ("foreign key", &|index, _| find_foreign_key(table, index).is_some()),
            DefectKind::KeyClash => ("unique key", &|index, _| key_columns.contains(&index)),
            DefectKind::SwappedFields => {
                ("column with a field before its own", &|index, _| binding.field_indexes[index] > Some(0))
            }
            DefectKind::TrailingSpace | DefectKind::StrayQuote => {
                ("text column", &|_, column| column.domain.data_type.is_text())
            }
            DefectKind::Malformed
            | DefectKind::AlreadyLoaded
            | DefectKind::Repeat
            | DefectKind::BlankLine
            | DefectKind::EmptyString
            | DefectKind::ByteOrderMark => ("column", &|_, _| true),
        };
        let is_suitable = |&index: &usize| {
            binding.field_indexes[index].is_some()
                && named_column.is_none_or(|column_index| column_index == index)
                && meets_requirement(index, &table.columns[index])
        };
        let with_values =
            |column_index: usize| (column_index, list_invalid_values(kind, table, column_index, &binding));
        let columns: Vec<_> = (0..table.columns.len()).rev().filter(is_suitable).map(with_values).collect();
        if columns.is_empty() {
            let subject = match named_column {
                Some(column_index) => format!("`{}` is no", table.columns[column_index].name),
                None => format!("`{}` is loaded with no", table.name),
            };
            return Err(ScenarioError::with_path(
                path!["kind"],
                format!("{subject} {requirement} for the defect `{}`. Choose another kind.", kind.name()),
            ));
        }
        let key_fields = key_columns.iter().filter_map(|&column_index| binding.field_indexes[column_index]).collect();
        Ok(Self {
            target,
            kind,
            binding,
            codec: target.source.layout.create_codec(),
            columns,
            key_fields,
            added_bytes: 0,
        })
    }

    /// `last_intact_index` is the last earlier record without a mutation, which `repeat` and `key_clash` copy.
    pub fn inject(&mut self, record_index: u32, last_intact_index: u32) -> Result<RecordMutation> {
        let (column_index, values) = &self.columns[0];
        let field_index = self.binding.field_indexes[*column_index].unwrap_or_default();
        Ok(match self.kind {
            DefectKind::Malformed | DefectKind::AlreadyLoaded => RecordMutation::DropLastField,
            DefectKind::BadNumber | DefectKind::BadDate | DefectKind::Null => {
                RecordMutation::SetField { field_index, text: values[0].1.clone() }
            }
            DefectKind::TooLong => {
                let char_count =
                    self.target.table.columns[*column_index].domain.data_type.max_chars().unwrap_or_default() as usize
                        + 3;
                self.added_bytes += char_count;
                if self.added_bytes > limits::MAX_HELD_BYTES {
                    return Err(ScenarioError::new(format!(
                        "This would add more than 1 GB of text, which is the limit: {char_count} bytes to each \
                         record. Select fewer records, or a shorter column."
                    )));
                }
                RecordMutation::Lengthen { field_index, char_count }
            }
            DefectKind::Repeat => RecordMutation::Splice {
                base_index: last_intact_index,
                copy_from: last_intact_index,
                copied_fields: self.key_fields.clone(),
            },
            DefectKind::KeyClash => RecordMutation::Splice {
                base_index: self.find_differing_record(last_intact_index, record_index),
                copy_from: last_intact_index,
                copied_fields: self.key_fields.clone(),
            },
            DefectKind::SwappedFields => RecordMutation::SwapFields(field_index),
            DefectKind::TrailingSpace | DefectKind::StrayQuote => {
                RecordMutation::Append { field_index, suffix: PLACEHOLDER }
            }
            DefectKind::EmptyString => {
                RecordMutation::SetField { field_index, text: String::from_iter([PLACEHOLDER; 2]).into() }
            }
            DefectKind::BlankLine | DefectKind::ByteOrderMark => {
                RecordMutation::Replace(self.target.source.read_raw_text(record_index, &mut self.codec).into())
            }
            DefectKind::Check | DefectKind::Orphan => self.find_violating_value(record_index)?,
        })
    }

    /// Returns `record_index` or a record soon after it, whose non-key fields differ from those of `key_source_index`.
    /// With equal fields, a key clash would be an exact duplicate.
    fn find_differing_record(&mut self, key_source_index: u32, record_index: u32) -> u32 {
        const MAX_ATTEMPTS: u32 = 50;
        let source = self.target.source;
        let mut read_non_key_fields = |index: u32| {
            source.split_record(index, &mut self.codec);
            let non_key_fields = self
                .codec
                .fields()
                .iter()
                .enumerate()
                .filter(|(field_index, _)| !self.key_fields.contains(field_index));
            non_key_fields.map(|(_, text)| text.to_owned()).collect::<Vec<_>>()
        };
        let key_source_values = read_non_key_fields(key_source_index);
        (0..MAX_ATTEMPTS)
            .map(|offset| (record_index + offset) % source.record_count())
            .find(|&index| read_non_key_fields(index) != key_source_values)
            .unwrap_or(record_index)
    }

    /// Tries values in the record until one violates the intended constraint and none that is checked before it.
    fn find_violating_value(&mut self, record_index: u32) -> Result<RecordMutation> {
        let DefectTarget { source, table, has_parent, .. } = self.target;
        source.split_record(record_index, &mut self.codec);
        let mut row = self
            .binding
            .convert_row(table, self.codec.fields())
            .unwrap_or_else(|_| vec![Value::Null; table.columns.len()]);
        for (column_index, values) in &self.columns {
            let original = std::mem::take(&mut row[*column_index]);
            for (value, text) in values {
                row[*column_index] = value.to_borrowed();
                let violates_check = table
                    .checks
                    .iter()
                    .any(|check| check.condition.evaluate_condition(&row, table.sql_mode) == Ok(Some(false)));
                let violates_foreign_key =
                    || find_foreign_key(table, *column_index).is_some_and(|key| !has_parent(key, &row));
                let is_intended_violation = if self.kind == DefectKind::Check {
                    violates_check
                } else {
                    !violates_check && violates_foreign_key()
                };
                if is_intended_violation {
                    return Ok(RecordMutation::SetField {
                        field_index: self.binding.field_indexes[*column_index].unwrap_or_default(),
                        text: text.clone(),
                    });
                }
            }
            row[*column_index] = original;
        }
        let constraint = if self.kind == DefectKind::Check { "a CHECK" } else { "a foreign key" };
        Err(ScenarioError::new(format!(
            "No value was found that makes record {} violate {constraint}. Use `edits` instead.",
            record_index + 1
        )))
    }
}

fn find_foreign_key(table: &TableDefinition, column_index: usize) -> Option<usize> {
    table.foreign_keys.iter().position(|key| key.columns.iter().any(|(index, _)| *index == column_index))
}

/// Returns the values that a defect of `kind` may write to the column at `column_index`.
fn list_invalid_values(
    kind: DefectKind,
    table: &TableDefinition,
    column_index: usize,
    binding: &Binding,
) -> Vec<FormattedValue> {
    let domain = &table.columns[column_index].domain;
    let list_unparsable = |text: &str| vec![(Value::Null, text.into())];
    let values = match (kind, &domain.data_type) {
        (DefectKind::BadNumber, _) => return list_unparsable("12x"),
        (DefectKind::BadDate, DataType::Date) => return list_unparsable("2026-02-30"),
        (DefectKind::BadDate, DataType::Time { .. }) => return list_unparsable("25:61:00"),
        (DefectKind::BadDate, _) => return list_unparsable("2026-02-30 10:00:00"),
        (DefectKind::Check, _) => list_check_boundaries(table, column_index),
        (DefectKind::Orphan, data_type) => {
            [list_outliers(data_type), list_check_boundaries(table, column_index)].concat()
        }
        _ => return list_unparsable(""),
    };
    let format_value = |value: Value<'static>| {
        let (value, _) = domain.convert_value(value, table.sql_mode)?;
        let mut text = String::new();
        binding.format_value(&value, domain, &mut text);
        Ok::<_, ViolationKind>((value, text.into()))
    };
    values.into_iter().flat_map(format_value).collect()
}
