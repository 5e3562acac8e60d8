//! The rules that explanations cite for Teradata.

use crate::rules::{self, Rule};
use crate::types::{DataType, ViolationKind, extended_type_violation};

pub fn find_violation_rule(kind: ViolationKind, data_type: Option<&DataType>) -> Option<&'static Rule> {
    Some(match kind {
        ViolationKind::FieldCount => &rules::TERADATA_FIELD_COUNT,
        ViolationKind::InvalidNumber => &rules::TERADATA_NUMBER_TEXT,
        ViolationKind::InvalidDate if data_type == Some(&DataType::Date) => &rules::TERADATA_DATE_FORMAT,
        ViolationKind::InvalidDate => &rules::TERADATA_DATE_DIGITS,
        ViolationKind::TooLong => &rules::TERADATA_LONG_TEXT,
        ViolationKind::Unreadable | ViolationKind::Untranslatable => &rules::TERADATA_LATIN,
        ViolationKind::NotNull | ViolationKind::MissingValue => &rules::TERADATA_NOT_NULL,
        ViolationKind::Check => &rules::TERADATA_CHECK,
        ViolationKind::DuplicateKey => &rules::TERADATA_DUPLICATES,
        ViolationKind::ForeignKey | ViolationKind::StillReferenced => &rules::TERADATA_FOREIGN_KEY,
        ViolationKind::Overflow => &rules::TERADATA_CODES,
        ViolationKind::FieldTooLong
        | ViolationKind::DateOutOfRange
        | ViolationKind::ZoneOutOfRange
        | ViolationKind::UnknownZone
        | extended_type_violation!()
        | ViolationKind::InvalidBoolean
        | ViolationKind::InvalidArgument(_)
        | ViolationKind::DivisionByZero
        | ViolationKind::SequenceExhausted
        | ViolationKind::RejectedByStatement
        | ViolationKind::NoMatch
        | ViolationKind::DomainCheck
        | ViolationKind::DomainNotNull
        | ViolationKind::NoPartition
        | ViolationKind::OutsidePartition
        | ViolationKind::PartitionConstraint
        | ViolationKind::UpsertedTwice => return None,
    })
}
