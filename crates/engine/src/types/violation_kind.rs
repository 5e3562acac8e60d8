//! The reasons for which a record is rejected, independent of any dialect's error codes.

/// Why a value or a row cannot be stored.
///
/// The order matters: errors in the record's structure come first, then conversion errors, then constraint violations.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum ViolationKind {
    /// The record violates its file format. The subject is the `ReadError`.
    Unreadable,
    FieldCount,
    /// The field is longer than its variable in a USING clause.
    FieldTooLong,
    InvalidNumber,
    Overflow,
    /// The text does not parse as a date, time or timestamp.
    InvalidDate,
    /// The text parses as a date or time, but a part such as the day or hour is out of range.
    DateOutOfRange,
    ZoneOutOfRange,
    /// The text names a time zone that does not exist.
    UnknownZone,
    InvalidBoolean,
    /// The text is not a value of an extended type, such as UUID or JSON. The next eight kinds are special cases of this.
    InvalidValue,
    /// Only the start of the text is a value.
    TrailingText,
    /// Binary data is given for a type that takes only text.
    BinaryText,
    InvalidHexadecimal,
    /// A JSONB string has the escape sequence of NUL.
    UnsupportedEscape,
    IntervalOutOfRange,
    /// An array's upper bound is less than its lower bound.
    InvalidArrayBounds,
    /// An array has too many dimensions, or a bound that is too large.
    ArrayTooLarge,
    /// A bit string does not have its column's fixed length.
    WrongBitCount,
    TooLong,
    Untranslatable,
    /// A function is not defined for its arguments.
    InvalidArgument(ArgumentError),
    /// The value violates a CHECK constraint of its column's domain.
    DomainCheck,
    /// The column's domain is NOT NULL.
    DomainNotNull,
    DivisionByZero,
    NotNull,
    /// A NOT NULL column without a default was given no value.
    MissingValue,
    /// The sequence of an identity column has no value left.
    SequenceExhausted,
    Check,
    /// A partitioned table has no partition for the row.
    NoPartition,
    /// The row is written into a partition whose bound excludes it.
    OutsidePartition,
    /// The row violates a constraint that only its partition has. The subject belongs to that partition.
    PartitionConstraint,
    DuplicateKey,
    /// A foreign key value has no parent row.
    ForeignKey,
    /// A parent row that a child row references would be deleted or changed.
    StillReferenced,
    /// An update or delete found no row, and the loader counts that as an error.
    NoMatch,
    /// One statement upserts the same key a second time.
    UpsertedTwice,
    /// A statement failed on the row that the record had in a staging table. The run holds that statement's error.
    RejectedByStatement,
}

/// The causes of [`ViolationKind::InvalidArgument`] that have different SQLSTATEs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum ArgumentError {
    Value,
    Substring,
    Power,
    Limit,
    Unsupported,
}

impl ArgumentError {
    pub(crate) fn get_sql_state(self) -> &'static str {
        match self {
            Self::Value => "22023",
            Self::Substring => "22011",
            Self::Power => "2201F",
            Self::Limit => "54000",
            Self::Unsupported => "0A000",
        }
    }
}

/// A pattern for the kinds that only a column of an extended type has.
macro_rules! extended_type_violation {
    () => {
        ViolationKind::InvalidValue
            | ViolationKind::TrailingText
            | ViolationKind::BinaryText
            | ViolationKind::InvalidHexadecimal
            | ViolationKind::UnsupportedEscape
            | ViolationKind::IntervalOutOfRange
            | ViolationKind::InvalidArrayBounds
            | ViolationKind::ArrayTooLarge
            | ViolationKind::WrongBitCount
    };
}
pub(crate) use extended_type_violation;

impl ViolationKind {
    pub fn is_conversion_error(self) -> bool {
        (Self::InvalidNumber..=Self::DivisionByZero).contains(&self)
    }

    /// Whether COPY's `ON_ERROR ignore` skips it. An invalid byte is detected before any field is converted, so it is
    /// not skipped.
    pub(crate) fn is_skipped_by_copy(self) -> bool {
        self.is_conversion_error() && self != Self::Untranslatable
    }

    /// Whether the record yields no row at all, as opposed to a row that violates a constraint.
    pub(crate) fn is_parse_error(self) -> bool {
        self < Self::NotNull
    }
}
