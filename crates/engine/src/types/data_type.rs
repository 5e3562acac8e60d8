//! The data types that a column can have.

use std::fmt;

use super::ExtendedType;

#[derive(Debug, Clone, PartialEq)]
pub enum DataType {
    Integer {
        bytes: u8,
    },
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// NUMBER or NUMERIC without a precision.
    AnyDecimal,
    Float {
        bytes: u8,
    },
    Char {
        length: u32,
    },
    Varchar {
        length: Option<u32>,
    },
    Date,
    Time {
        decimals: u8,
    },
    Timestamp {
        decimals: u8,
        with_zone: bool,
    },
    Boolean,
    Extended(ExtendedType),
    /// A type whose input is not simulated, such as a LOB or PERIOD, by name. Any text is stored without validation.
    Opaque(String),
}

impl DataType {
    pub const TEXT: Self = Self::Varchar { length: None };

    /// The type of an array of this type. An array's own type already allows any number of dimensions.
    pub(crate) fn into_array(self) -> Self {
        ExtendedType::Array(self.get_element_type().clone().into()).into()
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Float { .. }) || self.is_decimal()
    }

    pub fn is_decimal(&self) -> bool {
        matches!(self, Self::Decimal { .. } | Self::AnyDecimal | Self::Extended(ExtendedType::WideDecimal { .. }))
    }

    /// The precision and scale of a decimal type that declares them.
    pub(crate) fn get_decimal_size(&self) -> Option<(i64, i64)> {
        match *self {
            Self::Decimal { precision, scale } => Some((precision.into(), scale.into())),
            Self::Extended(ExtendedType::WideDecimal { precision, scale }) => Some((precision.into(), scale.into())),
            _ => None,
        }
    }

    /// The type of a literal that is compared with a value of this type: no length, precision or mask limits it.
    pub(crate) fn remove_limits(&self) -> Self {
        match self {
            _ if self.is_decimal() => Self::AnyDecimal,
            Self::Varchar { .. } => Self::Varchar { length: None },
            Self::Time { .. } => Self::Time { decimals: 6 },
            &Self::Timestamp { with_zone, .. } => Self::Timestamp { decimals: 6, with_zone },
            Self::Extended(extended_type) => Self::Extended(match extended_type {
                ExtendedType::Cidr => ExtendedType::Inet,
                ExtendedType::Bit { .. } | ExtendedType::VaryingBit { .. } => ExtendedType::VaryingBit { length: None },
                ExtendedType::TimeWithZone { .. } => ExtendedType::TimeWithZone { decimals: 6 },
                ExtendedType::Interval { .. } => ExtendedType::INTERVAL,
                ExtendedType::Array(element_type) => ExtendedType::Array(element_type.remove_limits().into()),
                other => other.clone(),
            }),
            other => other.clone(),
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Char { .. } | Self::Varchar { .. })
    }

    pub(crate) fn is_temporal(&self) -> bool {
        matches!(self, Self::Date | Self::Time { .. } | Self::Timestamp { .. })
    }

    #[inline]
    pub fn max_chars(&self) -> Option<u32> {
        match *self {
            Self::Char { length } => Some(length),
            Self::Varchar { length } => length,
            _ => None,
        }
    }
}

/// The standard SQL spelling. The one-byte integer has none and is written BYTEINT.
impl fmt::Display for DataType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer { bytes: 1 } => formatter.write_str("BYTEINT"),
            Self::Integer { bytes: 2 } => formatter.write_str("SMALLINT"),
            Self::Integer { bytes: 3 } => formatter.write_str("MEDIUMINT"),
            Self::Integer { bytes: 4 } => formatter.write_str("INTEGER"),
            Self::Integer { .. } => formatter.write_str("BIGINT"),
            Self::Decimal { precision, scale } => write!(formatter, "DECIMAL({precision},{scale})"),
            Self::AnyDecimal => formatter.write_str("NUMERIC"),
            Self::Float { bytes: 4 } => formatter.write_str("REAL"),
            Self::Float { .. } => formatter.write_str("FLOAT"),
            Self::Char { length } => write!(formatter, "CHAR({length})"),
            Self::Varchar { length: Some(length) } => write!(formatter, "VARCHAR({length})"),
            Self::Varchar { length: None } => formatter.write_str("TEXT"),
            Self::Date => formatter.write_str("DATE"),
            Self::Time { decimals } => write!(formatter, "TIME({decimals})"),
            Self::Timestamp { decimals, with_zone: false } => write!(formatter, "TIMESTAMP({decimals})"),
            Self::Timestamp { decimals, with_zone: true } => write!(formatter, "TIMESTAMP({decimals}) WITH TIME ZONE"),
            Self::Boolean => formatter.write_str("BOOLEAN"),
            Self::Extended(extended_type) => extended_type.fmt(formatter),
            Self::Opaque(name) => formatter.write_str(name),
        }
    }
}
