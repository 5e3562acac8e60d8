//! Finds the fields whose conversion is only approximated, in a dialect that borrows another's.

use super::Run;
use crate::prepare::ValidationResult;
use crate::sql::Unchecked;
use crate::trace::Load;
use crate::types::Domain;

impl Run {
    /// Returns an item for each load that has a field on which databases can disagree.
    pub(super) fn iter_approximated_conversions(&self) -> impl Iterator<Item = Unchecked> {
        let dialect = self.trace.dialect;
        self.trace.loads.iter().filter(move |_| dialect.approximates_conversion()).filter_map(move |load| {
            let table = load.definition();
            let column_index = (0..load.prepared.record_count()).find_map(|index| find_unusual_field(load, index))?;
            let column = table.columns.get(column_index)?;
            let reason = format!(
                "How {} converts an unusual or invalid {} for {} is not simulated. PostgreSQL's rules stand in.",
                dialect.label(),
                column.domain.data_type,
                column.name
            );
            Some(Unchecked::new(reason).with_table(&table.name))
        })
    }
}

/// Returns the index of the first column whose field in the record at `index` is neither empty nor plain.
fn find_unusual_field(load: &Load, index: u32) -> Option<usize> {
    let prepared = &load.prepared;
    if let ValidationResult::Invalid(violation) = prepared.validation_result(index)
        && violation.kind.is_parse_error()
    {
        return violation.column_index().filter(|_| violation.kind.is_conversion_error());
    }
    // Any database reads back the text that it writes for a value, and stores text that fits.
    let is_plain = |field: &str, domain: &Domain| {
        let is_zero_padding = |rest: &str| rest.trim_prefix('.').bytes().all(|byte| byte == b'0');
        let is_canonical = || match prepared.binding.parse_field(field, domain) {
            Ok((value, false)) => value.is_null() || value.to_string().strip_prefix(field).is_some_and(is_zero_padding),
            _ => false,
        };
        domain.data_type.is_text() || domain.parse_plain(field).is_some() || is_canonical()
    };
    let mut columns = prepared.binding.field_indexes.iter().zip(&load.definition().columns);
    prepared.with_fields(index, |fields| {
        columns.position(|(field_index, column)| {
            field_index.is_some_and(|field| !is_plain(fields.get(field), &column.domain))
        })
    })
}
