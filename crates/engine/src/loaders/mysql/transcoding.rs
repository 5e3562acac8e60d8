//! The conversions between a file's character set and a column's that are not simulated.

use crate::catalog::Column;
use crate::prepare::ValidationResult;
use crate::source::RecordFormat;
use crate::sql::Unchecked;
use crate::trace::Load;
use crate::types::{CharacterSet, DataType, ExtendedType, ViolationKind, unescape_byte};

pub(super) fn find_unchecked_conversion(load: &Load) -> Option<Unchecked> {
    let prepared = &load.prepared;
    let source = &prepared.records.source;
    let RecordFormat::LoadData(syntax) = &source.layout.format else { return None };
    if source.text.is_ascii() {
        return None;
    }
    let is_single_byte = source.text.encoding().is_single_byte();
    let own_character_set =
        if syntax.max_character_bytes == 3 { CharacterSet::BasicPlane } else { CharacterSet::Unicode };
    let has_invalid_bytes = |column_index: usize| {
        (0..prepared.record_count()).any(|index| match prepared.validation_result(index) {
            ValidationResult::Valid => false,
            ValidationResult::Invalid(violation) if violation.kind == ViolationKind::Unreadable => false,
            _ => prepared.read_field(index, column_index).contains(|character| unescape_byte(character).is_some()),
        })
    };
    let describe_column = |(index, column): (usize, &Column)| {
        let character_set = column.domain.collation.character_set;
        let has_labels =
            matches!(column.domain.data_type, DataType::Extended(ExtendedType::Enum(_) | ExtendedType::Set(_)));
        let subject = if character_set == CharacterSet::Binary {
            let is_loaded =
                prepared.binding.field_indexes[index].is_some() || load.get_row_assignment().has_assignment(index);
            (is_single_byte && is_loaded).then_some("text in a legacy character set")?
        } else {
            let is_converted = has_labels || column.domain.data_type.is_text() && character_set != own_character_set;
            (is_converted && !source.text.is_valid() && has_invalid_bytes(index)).then_some("invalid bytes")?
        };
        Some(format!("The column {} gets {subject}, whose stored value is not simulated.", column.name))
    };
    load.definition().columns.iter().enumerate().find_map(describe_column).map(Unchecked::new)
}
