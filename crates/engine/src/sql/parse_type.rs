//! The grammar of data types.

use sqlparser::tokenizer::Token;

use super::parser::Parser;
use super::{Strictness, build_unknown_type_item};
use crate::types::{DataType, Decimal, ExtendedType, IntervalField};
use crate::{Result, limits, text};

const OPAQUE_TYPES: &[&str] = &[
    "CHARACTER LARGE OBJECT",
    "BINARY LARGE OBJECT",
    "CLOB",
    "BLOB",
    "XML",
    "PERIOD",
    "BYTE",
    "VARBYTE",
    "SYSUDTLIB . ST_GEOMETRY",
    "SYSUDTLIB . XML",
    "ST_GEOMETRY",
    "DATASET",
];

/// The other built-in types of PostgreSQL, and those of its common extensions.
const OPAQUE_POSTGRES_TYPES: &str = "BOX CIRCLE DATEMULTIRANGE DATERANGE GEOGRAPHY GEOMETRY HSTORE INT4MULTIRANGE \
    INT4RANGE INT8MULTIRANGE INT8RANGE JSONPATH LINE LSEG LTREE MACADDR8 NUMMULTIRANGE NUMRANGE NAME OID PATH PG_LSN POINT \
    POLYGON TSMULTIRANGE TSQUERY TSRANGE TSTZMULTIRANGE TSTZRANGE TSVECTOR VECTOR";

const UNSIZED_EXTENDED_TYPES: &[(&str, ExtendedType)] = &[
    ("UUID", ExtendedType::Uuid),
    ("JSON", ExtendedType::Json),
    ("JSONB", ExtendedType::Jsonb),
    ("BYTEA", ExtendedType::Bytea),
    ("INET", ExtendedType::Inet),
    ("CIDR", ExtendedType::Cidr),
    ("MACADDR", ExtendedType::MacAddress),
    ("MONEY", ExtendedType::Money),
];

/// Words that follow a column's type, and so show that it is missing.
const COLUMN_ATTRIBUTE_WORDS: &[&str] =
    &["CHECK", "CONSTRAINT", "DEFAULT", "NOT", "NULL", "PRIMARY", "REFERENCES", "UNIQUE"];

const MAX_WIDE_PRECISION: i64 = 1_000;

impl Parser<'_> {
    pub(super) fn parse_data_type(&mut self) -> Result<DataType> {
        let start_index = self.token_index;
        self.consume_keywords("pg_catalog .");
        if self.peek_foreign_type() {
            // It exists only if the job or an extension creates it.
            let data_type = DataType::from(ExtendedType::Named(self.parse_type_name()?));
            if self.peek_keywords("(") {
                self.skip_item()?;
            }
            return Ok(if self.consume_array_suffix()? { data_type.into_array() } else { data_type });
        }
        let mut data_type = match self.parse_simulated_type()? {
            Some(data_type) => data_type,
            None if let Some(extended_type) = self.parse_extended_type()? => extended_type.into(),
            None if self.consume_any(OPAQUE_TYPES)
                || OPAQUE_POSTGRES_TYPES.split(' ').any(|name| self.consume_keywords(name)) =>
            {
                DataType::Opaque(String::new())
            }
            None if matches!(self.peek(), Token::Word(_))
                && !self.peek_any(COLUMN_ATTRIBUTE_WORDS)
                && (self.rules.types.extensions.has_user_defined_types
                    || !is_misspelled_type(&self.peek_spelling(0))) =>
            {
                let name = self.parse_type_name()?;
                if self.rules.types.extensions.has_user_defined_types {
                    ExtendedType::Named(name).into()
                } else {
                    self.record_unchecked(build_unknown_type_item(&name));
                    DataType::Opaque(String::new())
                }
            }
            None => return Err(self.build_syntax_error("a data type such as INTEGER or VARCHAR(20)")),
        };
        // Parameters that remain, as in Teradata's JSON(1000), belong to a type that is not simulated.
        let mut is_opaque = matches!(data_type, DataType::Opaque(_));
        if matches!(data_type, DataType::Opaque(_) | DataType::Extended(_)) && self.peek_keywords("(") {
            self.skip_item()?;
            is_opaque = true;
        }
        if self.consume_array_suffix()? {
            data_type = ExtendedType::Array(data_type.into()).into();
        }
        let is_extended = matches!(&data_type, DataType::Extended(extended_type) if !matches!(extended_type, ExtendedType::WideDecimal { .. } | ExtendedType::Named(_)));
        is_opaque |= is_extended && self.rules.types.extensions.parse_extended.is_none();
        let text_types = self.rules.types.extensions.text_types;
        is_opaque |= matches!(&data_type, DataType::Extended(extended_type) if text_types.contains(&&*extended_type.get_family_name()));
        Ok(if is_opaque { DataType::Opaque(self.get_text_since(start_index)) } else { data_type })
    }

    /// Whether a script names a type that only other databases have built in.
    fn peek_foreign_type(&self) -> bool {
        let mut names = self.rules.foreign_phrases.iter().filter_map(|phrase| phrase.strip_prefix("type "));
        self.strictness == Strictness::Strict && names.any(|name| self.peek_keywords(name))
    }

    /// Consumes `[]`, `[3][3]` or `ARRAY[3]`. The sizes and the number of dimensions are not enforced.
    fn consume_array_suffix(&mut self) -> Result<bool> {
        let mut is_array = self.consume_keywords("ARRAY");
        while self.consume_keywords("[") {
            if !self.peek_keywords("]") {
                self.parse_integer(0..=i32::MAX.into())?;
            }
            self.expect_keywords("]")?;
            is_array = true;
        }
        Ok(is_array)
    }

    fn parse_extended_type(&mut self) -> Result<Option<ExtendedType>> {
        Ok(Some(if self.consume_any(&["BIT VARYING", "VARBIT"]) {
            ExtendedType::VaryingBit { length: self.parse_size(1, limits::MAX_TEXT_CHARS)? }
        } else if self.consume_keywords("BIT") {
            ExtendedType::Bit { length: self.parse_size(1, limits::MAX_TEXT_CHARS)?.unwrap_or(1) }
        } else if self.consume_keywords("INTERVAL") {
            self.parse_interval_qualifier()?
        } else {
            return Ok(self.consume_one_of(UNSIZED_EXTENDED_TYPES));
        }))
    }

    /// Parses what may follow INTERVAL, such as `(3)` or `DAY TO SECOND(3)`.
    pub(super) fn parse_interval_qualifier(&mut self) -> Result<ExtendedType> {
        let mut fields = self.consume_one_of(&IntervalField::KEYWORDS).map(|field| (field, field));
        // Teradata also gives the first field a precision, and SECOND two.
        let has_leading_precision = self.rules.types.extensions.parse_extended.is_none()
            || self.peek_ahead(2) == &Token::Comma
            || fields.is_some_and(|(first, _)| first != IntervalField::Second);
        if has_leading_precision && self.peek_keywords("(") {
            self.skip_item()?;
        }
        if let Some((_, last)) = &mut fields
            && self.consume_keywords("TO")
        {
            let field = self.consume_one_of(&IntervalField::KEYWORDS);
            *last = field.ok_or_else(|| self.build_syntax_error("a field such as MONTH or SECOND"))?;
        }
        Ok(ExtendedType::Interval { fields, decimals: self.parse_size(0, 6)?.unwrap_or(6) as u8 })
    }

    fn parse_simulated_type(&mut self) -> Result<Option<DataType>> {
        let has_single_precision = self.rules.has_single_precision_float;
        let integers = [
            ("BYTEINT", 1),
            ("SMALLINT", 2),
            ("INT2", 2),
            ("INTEGER", 4),
            ("INT", 4),
            ("INT4", 4),
            ("BIGINT", 8),
            ("INT8", 8),
        ];
        let data_type = if self.peek_keywords("CHARACTER LARGE") {
            return Ok(None);
        } else if let Some(bytes) = self.consume_one_of(&integers) {
            DataType::Integer { bytes }
        } else if self.consume_any(&["DECIMAL", "DEC", "NUMERIC"]) {
            self.parse_decimal_size(self.rules.unsized_decimal.clone())?
        } else if self.consume_keywords("NUMBER") {
            self.parse_decimal_size(DataType::AnyDecimal)?
        } else if self.consume_any(&["REAL", "FLOAT4"]) {
            DataType::Float { bytes: if has_single_precision { 4 } else { 8 } }
        } else if self.consume_any(&["FLOAT", "FLOAT8", "DOUBLE PRECISION"]) {
            let is_single = self.parse_size(1, 54)?.is_some_and(|bits| has_single_precision && bits <= 24);
            DataType::Float { bytes: if is_single { 4 } else { 8 } }
        } else if self.consume_keywords("LONG VARCHAR") {
            DataType::Varchar { length: Some(64_000) }
        } else if self.consume_any(&[
            "VARCHAR",
            "VARCHAR2",
            "CHARACTER VARYING",
            "CHAR VARYING",
            "VARGRAPHIC",
            "NVARCHAR",
            "NVARCHAR2",
            "TEXT",
        ]) {
            if !self.peek_keywords("(") {
                self.record_foreign_phrase("VARCHAR without a length");
            }
            DataType::Varchar { length: self.parse_size(1, limits::MAX_TEXT_CHARS)? }
        } else if self.consume_keywords("BPCHAR") {
            // pg_dump casts literals to BPCHAR, which truncates nothing if it has no length.
            self.parse_size(1, limits::MAX_TEXT_CHARS)?
                .map_or(DataType::Varchar { length: None }, |length| DataType::Char { length })
        } else if self.consume_any(&["CHARACTER", "CHAR", "GRAPHIC", "NCHAR"]) {
            DataType::Char { length: self.parse_size(1, limits::MAX_TEXT_CHARS)?.unwrap_or(1) }
        } else if self.consume_keywords("DATE") {
            DataType::Date
        } else if let Some(is_zoned) = self.consume_one_of(&[("TIME", false), ("TIMETZ", true)]) {
            let decimals = self.parse_size(0, 6)?.unwrap_or(6) as u8;
            if self.parse_time_zone() || is_zoned {
                ExtendedType::TimeWithZone { decimals }.into()
            } else {
                DataType::Time { decimals }
            }
        } else if let Some(is_zoned) =
            self.consume_one_of(&[("TIMESTAMP", false), ("DATETIME", false), ("TIMESTAMPTZ", true)])
        {
            DataType::Timestamp {
                decimals: self.parse_size(0, 6)?.unwrap_or(6) as u8,
                with_zone: self.parse_time_zone() || is_zoned,
            }
        } else if self.consume_any(&["BOOLEAN", "BOOL"]) {
            DataType::Boolean
        } else {
            return Ok(None);
        };
        Ok(Some(data_type))
    }

    fn parse_size(&mut self, min_value: u32, max_value: u32) -> Result<Option<u32>> {
        if !self.peek_keywords("(") {
            return Ok(None);
        }
        Ok(Some(self.parse_parenthesized(|parser| parser.parse_integer(min_value.into()..=max_value.into()))? as u32))
    }

    fn parse_time_zone(&mut self) -> bool {
        !self.consume_keywords("WITHOUT TIME ZONE") && self.consume_keywords("WITH TIME ZONE")
    }

    fn parse_decimal_size(&mut self, unsized_type: DataType) -> Result<DataType> {
        if self.consume_keywords("( * )") || !self.consume_keywords("(") {
            return Ok(unsized_type);
        }
        let plain_limit = i64::from(Decimal::MAX_DIGITS);
        let allows_wide = self.rules.types.extensions.parse_wide_number.is_some();
        let max_precision = if allows_wide { MAX_WIDE_PRECISION } else { plain_limit };
        let precision = if self.consume_keywords("*") { plain_limit } else { self.parse_integer(1..=max_precision)? };
        let scale_range = if allows_wide { -MAX_WIDE_PRECISION..=MAX_WIDE_PRECISION } else { 0..=precision };
        let scale = if self.consume_keywords(",") { self.parse_integer(scale_range)? } else { 0 };
        self.expect_keywords(")")?;
        Ok(if precision <= plain_limit && (0..=precision).contains(&scale) {
            DataType::Decimal { precision: precision as u8, scale: scale as u8 }
        } else {
            ExtendedType::WideDecimal { precision: precision as u16, scale: scale as i16 }.into()
        })
    }
}

/// Whether the unknown `name` is one edit from a common type, and so more likely a typing error than a user-defined type.
pub fn is_misspelled_type(name: &str) -> bool {
    const COMMON_TYPES: &str = "bigint boolean byteint char character date decimal float integer numeric smallint text \
        timestamp timestamptz varchar";
    COMMON_TYPES.split(' ').any(|known| text::is_one_edit_apart(known, name))
}
