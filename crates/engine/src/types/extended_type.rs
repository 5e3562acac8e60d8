//! The data types that only some dialects simulate. In the others, such a column is [`DataType::Opaque`].

use std::fmt;
use std::sync::Arc;

use super::{DataType, IntervalField};

#[derive(Debug, Clone, PartialEq)]
pub enum ExtendedType {
    Uuid,
    Json,
    Jsonb,
    Bytea,
    Inet,
    Cidr,
    MacAddress,
    /// Its values are decimals with a scale of 2.
    Money,
    Bit {
        length: u32,
    },
    VaryingBit {
        length: Option<u32>,
    },
    TimeWithZone {
        decimals: u8,
    },
    Interval {
        /// The first and the last field of a declaration such as DAY TO HOUR.
        fields: Option<(IntervalField, IntervalField)>,
        decimals: u8,
    },
    /// A NUMERIC whose precision exceeds 38, or whose scale is negative or exceeds its precision.
    WideDecimal {
        precision: u16,
        scale: i16,
    },
    /// Any number of dimensions of this element type, which is no array itself.
    Array(Box<DataType>),
    /// Its values are text.
    Enum(Arc<EnumType>),
    /// Its values are text: any of the labels, in their order and separated by commas.
    Set(Arc<EnumType>),
    /// Its values are integers.
    Year,
    /// A bit string that is stored as an unsigned integer.
    BitField {
        length: u32,
    },
    /// Bytes that are padded with zeros to `length`.
    Binary {
        length: u32,
    },
    /// JSON, stored as its normalized text.
    Document,
    /// A user-defined type, until CREATE TABLE replaces it with its definition. A cast to it checks nothing.
    Named(TypeName),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TypeName {
    pub schema: Option<String>,
    pub name: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct EnumType {
    pub name: TypeName,
    /// In ascending order.
    pub(crate) labels: Vec<String>,
}

impl EnumType {
    /// Returns the index of the label `text`.
    pub(crate) fn find_label(&self, text: &str) -> Option<usize> {
        self.labels.iter().position(|label| label == text)
    }
}

impl DataType {
    /// An enum type.
    pub(crate) fn from_labels(name: TypeName, labels: Vec<String>) -> Self {
        ExtendedType::Enum(EnumType { name, labels }.into()).into()
    }

    pub(crate) fn as_enum(&self) -> Option<&Arc<EnumType>> {
        if let Self::Extended(ExtendedType::Enum(enumeration)) = self { Some(enumeration) } else { None }
    }

    /// The type as which an array literal is parsed, before its elements are fitted to their length or precision. `None`
    /// unless this is an array of such elements.
    pub(crate) fn find_unlimited_array(&self) -> Option<Self> {
        let Self::Extended(ExtendedType::Array(element_type)) = self else { return None };
        let text = element_type.max_chars().map(|_| Self::TEXT);
        text.or(element_type.get_decimal_size().map(|_| Self::AnyDecimal)).map(Self::into_array)
    }

    /// The element type of an array, and any other type itself.
    pub(crate) fn get_element_type(&self) -> &Self {
        if let Self::Extended(ExtendedType::Array(element_type)) = self { element_type } else { self }
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.iter().try_for_each(|schema| write!(formatter, "{schema}."))?;
        formatter.write_str(&self.name)
    }
}

impl ExtendedType {
    pub const INTERVAL: Self = Self::Interval { fields: None, decimals: 6 };

    /// The name of this type without its parameters or its element type.
    pub(crate) fn get_family_name(&self) -> String {
        match self {
            Self::Array(_) => "an array".into(),
            Self::Interval { .. } => "INTERVAL".into(),
            Self::TimeWithZone { .. } => "TIMETZ".into(),
            other => other.to_string(),
        }
    }
}

impl From<ExtendedType> for DataType {
    fn from(extended_type: ExtendedType) -> Self {
        Self::Extended(extended_type)
    }
}

impl fmt::Display for ExtendedType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uuid => formatter.write_str("UUID"),
            Self::Json | Self::Document => formatter.write_str("JSON"),
            Self::Year => formatter.write_str("YEAR"),
            Self::Binary { length } => write!(formatter, "BINARY({length})"),
            Self::Jsonb => formatter.write_str("JSONB"),
            Self::Bytea => formatter.write_str("BYTEA"),
            Self::Inet => formatter.write_str("INET"),
            Self::Cidr => formatter.write_str("CIDR"),
            Self::MacAddress => formatter.write_str("MACADDR"),
            Self::Money => formatter.write_str("MONEY"),
            Self::Bit { length } | Self::BitField { length } => write!(formatter, "BIT({length})"),
            Self::VaryingBit { length: Some(length) } => write!(formatter, "BIT VARYING({length})"),
            Self::VaryingBit { length: None } => formatter.write_str("BIT VARYING"),
            Self::TimeWithZone { decimals } => write!(formatter, "TIME({decimals}) WITH TIME ZONE"),
            Self::Interval { fields, decimals } => {
                formatter.write_str("INTERVAL")?;
                match fields {
                    Some((first, last)) if first == last => write!(formatter, " {}", first.keyword())?,
                    Some((first, last)) => write!(formatter, " {} TO {}", first.keyword(), last.keyword())?,
                    None => {}
                }
                if *decimals == 6 { Ok(()) } else { write!(formatter, "({decimals})") }
            }
            Self::WideDecimal { precision, scale } => write!(formatter, "DECIMAL({precision},{scale})"),
            Self::Enum(enumeration) | Self::Set(enumeration) => enumeration.name.fmt(formatter),
            Self::Named(name) => name.fmt(formatter),
            Self::Array(element_type) => write!(formatter, "{element_type}[]"),
        }
    }
}
