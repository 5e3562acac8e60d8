//! The data type of a column.

use sqlparser::tokenizer::Token;

use super::{add_warning, parse_word_or_string, reject, reject_syntax, require_keywords};
use crate::Result;
use crate::catalog::DatabaseError;
use crate::dialect::mysql::charsets::{find_default_collation, get_character_set_name, normalize_name};
use crate::sql::ColumnSpec;
use crate::sql::parser::Parser;
use crate::types::{DataType, Decimal, EnumType, ExtendedType, TypeName};

const REMOVAL: &str = "is deprecated and will be removed in a future release.";

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Integer(u8),
    Boolean,
    Decimal,
    Float(u8),
    Char,
    Varchar,
    /// With its size in bytes.
    Text(u32),
    Date,
    Time,
    DateTime,
    Timestamp,
    Year,
    Bit,
    Enum,
    Set,
    Json,
    Opaque,
}

/// Each type name, with its family and the character set that it implies. A longer phrase precedes its prefix.
#[rustfmt::skip]
const TYPES: &[(&str, Family, Option<&str>)] = {
    use Family::*;
    const BINARY: Option<&str> = Some("binary");
    const NATIONAL: Option<&str> = Some("utf8mb3");
    const MEDIUM: Family = Text(0xFF_FFFF);
    &[
        ("INT", Integer(4), None), ("INTEGER", Integer(4), None), ("INT4", Integer(4), None), ("TINYINT", Integer(1), None),
        ("INT1", Integer(1), None), ("SMALLINT", Integer(2), None), ("INT2", Integer(2), None), ("MEDIUMINT", Integer(3), None),
        ("MIDDLEINT", Integer(3), None), ("INT3", Integer(3), None), ("BIGINT", Integer(8), None), ("INT8", Integer(8), None),
        ("BOOL", Boolean, None), ("BOOLEAN", Boolean, None), ("DECIMAL", Decimal, None), ("DEC", Decimal, None), ("NUMERIC", Decimal, None),
        ("FIXED", Decimal, None), ("FLOAT", Float(4), None), ("FLOAT4", Float(4), None), ("DOUBLE PRECISION", Float(8), None),
        ("DOUBLE", Float(8), None), ("FLOAT8", Float(8), None), ("REAL", Float(8), None),
        ("VARCHAR", Varchar, None), ("VARCHARACTER", Varchar, None), ("CHARACTER VARYING", Varchar, None), ("CHAR VARYING", Varchar, None),
        ("CHAR", Char, None), ("CHARACTER", Char, None), ("NVARCHAR", Varchar, NATIONAL), ("NATIONAL VARCHAR", Varchar, NATIONAL),
        ("NATIONAL CHARACTER VARYING", Varchar, NATIONAL), ("NATIONAL CHAR VARYING", Varchar, NATIONAL), ("NCHAR VARCHAR", Varchar, NATIONAL),
        ("NCHAR VARYING", Varchar, NATIONAL), ("NCHAR", Char, NATIONAL), ("NATIONAL CHARACTER", Char, NATIONAL), ("NATIONAL CHAR", Char, NATIONAL),
        ("BINARY", Char, BINARY), ("VARBINARY", Varchar, BINARY), ("TINYTEXT", Text(0xFF), None), ("TEXT", Text(0xFFFF), None),
        ("MEDIUMTEXT", MEDIUM, None), ("LONGTEXT", Text(u32::MAX), None), ("TINYBLOB", Text(0xFF), BINARY), ("BLOB", Text(0xFFFF), BINARY),
        ("MEDIUMBLOB", MEDIUM, BINARY), ("LONGBLOB", Text(u32::MAX), BINARY), ("LONG VARBINARY", MEDIUM, BINARY), ("LONG VARCHAR", MEDIUM, None),
        ("LONG", MEDIUM, None), ("DATE", Date, None), ("TIME", Time, None), ("DATETIME", DateTime, None), ("TIMESTAMP", Timestamp, None),
        ("YEAR", Year, None), ("BIT", Bit, None), ("ENUM", Enum, None), ("SET", Set, None), ("JSON", Json, None), ("GEOMETRY", Opaque, None),
        ("POINT", Opaque, None), ("LINESTRING", Opaque, None), ("POLYGON", Opaque, None), ("MULTIPOINT", Opaque, None),
        ("MULTILINESTRING", Opaque, None), ("MULTIPOLYGON", Opaque, None), ("GEOMETRYCOLLECTION", Opaque, None), ("GEOMCOLLECTION", Opaque, None),
        ("VECTOR", Opaque, None),
    ]
};

pub fn is_type_name(word: &str) -> bool {
    TYPES.iter().any(|(name, ..)| name.eq_ignore_ascii_case(word))
}

pub fn build_decimal_type(precision: u32, scale: u32) -> DataType {
    match precision <= Decimal::MAX_DIGITS.into() {
        true => DataType::Decimal { precision: precision as u8, scale: scale as u8 },
        false => ExtendedType::WideDecimal { precision: precision as u16, scale: scale as i16 }.into(),
    }
}

/// Parses `(a)` or `(a, b)`, if it follows.
pub fn parse_sizes(parser: &mut Parser<'_>) -> Result<Vec<u32>> {
    let parse_size = |parser: &mut Parser<'_>| match parser.peek() {
        Token::Number(..) => Ok(parser.parse_integer(0..=u32::MAX.into())? as u32),
        _ => Err(reject_syntax(parser, "a whole number")),
    };
    if parser.peek_keywords("(") {
        parser.parse_parenthesized(|parser| parser.parse_comma_separated(parse_size))
    } else {
        Ok(Vec::new())
    }
}

/// Parses the type into `column`. Returns the character set that it implies.
pub fn parse_data_type(parser: &mut Parser<'_>, column: &mut ColumnSpec) -> Result<Option<&'static str>> {
    let Some(&(name, family, character_set)) = TYPES.iter().find(|(name, ..)| parser.peek_keywords(name)) else {
        return Err(reject_syntax(parser, "a data type such as INT or VARCHAR(20)"));
    };
    parser.expect_keywords(name)?;
    if character_set == Some("utf8mb3") {
        let text = "NATIONAL/NCHAR/NVARCHAR implies the character set UTF8MB3, which will be replaced by UTF8MB4 in a future release. \
                    Please consider using CHAR(x) CHARACTER SET UTF8MB4 in order to be unambiguous.";
        add_warning(parser, "3720", text);
    }
    if matches!(family, Family::Enum | Family::Set) {
        column.data_type = parse_labels(parser, name, family == Family::Set)?;
        return Ok(None);
    }
    let size_index = parser.token_index;
    let sizes = parse_sizes(parser)?;
    let Some(result) = build_type(family, name, &sizes, column) else {
        parser.token_index = size_index;
        return Err(reject_syntax(parser, &format!("another size for {name}")));
    };
    column.data_type = result.map_err(|error| reject(parser, error))?;
    if column.data_type.is_number() && family != Family::Boolean || family == Family::Year {
        parse_number_attributes(parser, column, family, &sizes);
    }
    Ok(character_set)
}

fn parse_number_attributes(parser: &mut Parser<'_>, column: &mut ColumnSpec, family: Family, sizes: &[u32]) {
    let mut is_unsigned = false;
    while let Some(keyword) =
        ["UNSIGNED", "SIGNED", "ZEROFILL"].into_iter().find(|keyword| parser.consume_keywords(keyword))
    {
        is_unsigned |= keyword != "SIGNED";
        if keyword == "ZEROFILL" {
            let advice = "Use the LPAD function to zero-pad numbers, or store the formatted numbers in a CHAR column.";
            add_warning(parser, "1681", format!("The ZEROFILL attribute {REMOVAL} {advice}"));
        }
    }
    column.attributes.number.is_unsigned = is_unsigned && family != Family::Year;
    match (family, sizes) {
        (Family::Integer(_), [_]) => add_warning(parser, "1681", format!("Integer display width {REMOVAL}")),
        (Family::Float(_), [_, _]) => {
            add_warning(parser, "1681", format!("Specifying number of digits for floating point data types {REMOVAL}"))
        }
        (Family::Year, [_]) => add_warning(parser, "1287", format!("'YEAR(4)' {REMOVAL} Please use YEAR instead")),
        _ => {}
    }
    if is_unsigned && matches!(family, Family::Decimal | Family::Float(_)) {
        let text = "UNSIGNED for decimal and floating point data types is deprecated and support for it will be removed in a future release.";
        add_warning(parser, "1681", text);
    }
}

/// `None` if the grammar has no such number of `sizes` for the type.
fn build_type(
    family: Family,
    type_name: &str,
    sizes: &[u32],
    column: &mut ColumnSpec,
) -> Option<std::result::Result<DataType, DatabaseError>> {
    let name = &column.name;
    let fail = |code: &'static str, text: String| Some(Err(DatabaseError::new(code, text)));
    let fail_precision = |precision: u32, max: u32| {
        fail("1426", format!("Too-big precision {precision} specified for '{name}'. Maximum is {max}."))
    };
    let fail_width = |max: u32| fail("1439", format!("Display width out of range for column '{name}' (max = {max})"));
    let first = sizes.first().copied();
    Some(Ok(match (family, sizes) {
        (Family::Decimal | Family::Float(_), &[_, scale @ (31..)]) => {
            return fail("1425", format!("Too big scale {scale} specified for column '{name}'. Maximum is 30."));
        }
        (Family::Decimal | Family::Float(_), &[precision, scale]) if precision < scale => {
            return fail(
                "1427",
                format!("For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column '{name}')."),
            );
        }
        (Family::Decimal, &[precision @ (66..), ..]) => return fail_precision(precision, 65),
        (Family::Decimal, [] | [0] | [0, 0]) => build_decimal_type(10, 0),
        (Family::Decimal, &[precision]) => build_decimal_type(precision, 0),
        (Family::Decimal, &[precision, scale]) => build_decimal_type(precision, scale),
        (Family::Integer(_), [(256..)]) | (Family::Float(_), [(256..), _]) => return fail_width(255),
        (Family::Integer(bytes), [] | [_]) => DataType::Integer { bytes },
        (Family::Boolean, []) => DataType::Integer { bytes: 1 },
        (Family::Float(4), [(54..)]) => return fail("1063", format!("Incorrect column specifier for column '{name}'")),
        (Family::Float(4), &[bits]) => DataType::Float { bytes: if bits > 24 { 8 } else { 4 } },
        (Family::Float(bytes), []) => DataType::Float { bytes },
        (Family::Float(bytes), &[precision, scale]) => {
            column.attributes.number.float_size = Some((precision as u8, scale as u8));
            DataType::Float { bytes }
        }
        (Family::Char, [] | [_]) => DataType::Char { length: first.unwrap_or(1) },
        (Family::Varchar, &[length]) => DataType::Varchar { length: Some(length) },
        (Family::Text(size), [] | [_]) if sizes.is_empty() || size == 0xFFFF => {
            let byte_count = first
                .filter(|&length| length > 0)
                .map_or(size, |length| length.saturating_mul(if type_name == "BLOB" { 1 } else { 4 }));
            column.attributes.is_large_object = true;
            DataType::Varchar { length: [0xFF, 0xFFFF, 0xFF_FFFF].into_iter().find(|&limit| byte_count <= limit) }
        }
        (Family::Time | Family::DateTime | Family::Timestamp, &[decimals @ (7..)]) => {
            return fail_precision(decimals, 6);
        }
        (Family::Time, [] | [_]) => DataType::Time { decimals: first.unwrap_or(0) as u8 },
        (Family::DateTime | Family::Timestamp, [] | [_]) => {
            DataType::Timestamp { decimals: first.unwrap_or(0) as u8, with_zone: family == Family::Timestamp }
        }
        (Family::Date, []) => DataType::Date,
        (Family::Year, [] | [4]) => ExtendedType::Year.into(),
        (Family::Year, [_]) => return fail("1818", "Invalid display width. Use YEAR instead.".into()),
        (Family::Bit, [(65..)]) => return fail_width(64),
        (Family::Bit, [0]) => return fail("3013", format!("Invalid size for column '{name}'.")),
        (Family::Bit, [] | [_]) => ExtendedType::BitField { length: first.unwrap_or(1) }.into(),
        (Family::Json, []) => ExtendedType::Document.into(),
        (Family::Opaque, [] | [_]) => DataType::Opaque(type_name.into()),
        _ => return None,
    }))
}

fn parse_labels(parser: &mut Parser<'_>, type_name: &str, is_set: bool) -> Result<DataType> {
    let parse_label = |parser: &mut Parser<'_>| match parser.peek() {
        Token::Word(_) | Token::Number(..) => Err(reject_syntax(parser, "text in quotes")),
        _ => Ok(parser.parse_string()?.trim_end_matches(' ').to_owned()),
    };
    require_keywords(parser, "(")?;
    let labels = parser.parse_comma_separated(parse_label)?;
    require_keywords(parser, ")")?;
    let quoted_labels = Vec::from_iter(labels.iter().map(|label| format!("'{}'", label.replace('\'', "''"))));
    let name = TypeName { schema: None, name: format!("{type_name}({})", quoted_labels.join(",")) };
    let build = if is_set { ExtendedType::Set } else { ExtendedType::Enum };
    Ok(build(EnumType { name, labels }.into()).into())
}

pub fn parse_character_set_name(parser: &mut Parser<'_>) -> Result<String> {
    let name = parse_word_or_string(parser, "a character set")?;
    find_default_collation(&name).map_err(|error| reject(parser, error))?;
    if name.eq_ignore_ascii_case("utf8") {
        let text = "'utf8' is currently an alias for the character set UTF8MB3, but will be an alias for UTF8MB4 in a future release. \
                    Please consider using UTF8MB4 in order to be unambiguous.";
        add_warning(parser, "3719", text);
    } else if name.eq_ignore_ascii_case("utf8mb3") {
        add_warning(parser, "1287", format!("'utf8mb3' {REMOVAL} Please use utf8mb4 instead"));
    }
    Ok(normalize_name(&name))
}

pub fn parse_collation_name(parser: &mut Parser<'_>) -> Result<String> {
    let name = parse_word_or_string(parser, "a collation")?;
    let normalized = normalize_name(&name);
    if get_character_set_name(&normalized) == "utf8mb3" {
        let text = format!(
            "'{normalized}' is a collation of the deprecated character set UTF8MB3. Please consider using UTF8MB4 with an appropriate collation instead."
        );
        add_warning(parser, "3778", text);
    }
    Ok(name)
}
