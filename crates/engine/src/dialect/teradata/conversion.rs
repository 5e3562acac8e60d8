//! Teradata's conversion of text. It skips commas in numbers, so `127,2` loads as 1272, but is strict about dates.

use std::borrow::Cow;
use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::Date;

use crate::types::{
    ConversionResult, DataType, DateFormat, Decimal, Domain, Numeral, TypeRules, Value, ViolationKind, consume_number,
};

pub fn parse_number(text: &str, domain: &Domain) -> Result<Numeral, ViolationKind> {
    let text = remove_currency(text, domain);
    let text = text.trim_matches(' ');
    let (mantissa, exponent) = text.split_once(['E', 'e']).unwrap_or((text, "0"));
    let (sign, unsigned) = match (mantissa.strip_prefix(['+', '-']), mantissa.strip_suffix(['+', '-'])) {
        (Some(rest), _) => (&mantissa[..1], rest),
        (None, Some(rest)) => (&mantissa[rest.len()..], rest),
        (None, None) => ("", mantissa),
    };
    let unsigned = unsigned.trim_matches(' ');
    let unsigned = unsigned.trim_prefix('$');
    // Letters are the usual error, and this spares their records two allocations.
    if unsigned.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        return Err(ViolationKind::InvalidNumber);
    }
    let has_point = unsigned.contains('.');
    let digits: String =
        unsigned.chars().filter(|&character| character != ',' && (has_point || character != '-')).collect();
    let exponent = exponent.trim_prefix(' ');
    // The leading zero makes blanks, a lone comma and `E67` all parse as 0.
    let mut numeral = Numeral::parse(&format!("{sign}0{digits}e{exponent}")).ok_or(ViolationKind::InvalidNumber)?;
    if !has_point {
        numeral.exponent = numeral.exponent.saturating_sub(domain.implied_decimals.into());
    }
    Ok(numeral)
}

/// The text that a currency character of a FORMAT phrase stands for, under the default locale settings.
fn find_currency_text(format_character: char) -> Option<&'static str> {
    Some(match format_character.to_ascii_uppercase() {
        'L' | 'O' | '$' => "$",
        'C' | 'U' => "USD",
        'N' | 'A' => "US Dollars",
        '£' => "£",
        '¥' => "¥",
        '€' => "€",
        '¤' => "¤",
        _ => return None,
    })
}

/// Removes the currency that the column's FORMAT names, if `text` has just that one, before or after all its digits.
fn remove_currency<'a>(text: &'a str, domain: &Domain) -> Cow<'a, str> {
    let currency = domain.number_format.as_ref().and_then(|phrase| phrase.chars().find_map(find_currency_text));
    let has_no_digit = |part: &str| !part.contains(|character: char| character.is_ascii_digit());
    match currency.and_then(|currency| text.split_once(currency)) {
        Some((before, after))
            if (has_no_digit(before) || has_no_digit(after)) && !before.contains('$') && !after.contains('$') =>
        {
            [before, after].concat().into()
        }
        _ => text.into(),
    }
}

pub fn parse_float(text: &str, domain: &Domain) -> Result<f64, ViolationKind> {
    if let Some(float) = Decimal::parse_plain(text).and_then(|_| text.parse().ok()) {
        return Ok(float);
    }
    let float = parse_number(text, domain)?.to_f64();
    if float.is_finite() { Ok(float) } else { Err(ViolationKind::Overflow) }
}

pub fn parse_temporal(text: &str, domain: &Domain, _: &TypeRules) -> ConversionResult<'static> {
    static DEFAULT_FORMATS: LazyLock<[DateFormat; 3]> = LazyLock::new(|| {
        ["YY/MM/DD", "HH:MI:SS.S(F)", "YYYY-MM-DDBHH:MI:SS.S(F)"]
            .map(|phrase| DateFormat::parse(phrase).expect("the default formats are valid"))
    });
    let (default_format, max_decimals, with_zone) = match domain.data_type {
        DataType::Time { decimals } => (&DEFAULT_FORMATS[1], decimals, false),
        DataType::Timestamp { decimals, with_zone } => (&DEFAULT_FORMATS[2], decimals, with_zone),
        _ => (&DEFAULT_FORMATS[0], 0, false),
    };
    let format = domain.date_format.as_ref().unwrap_or(default_format);
    let parsed = format.parse_strict(text.trim_matches(' ')).ok_or(ViolationKind::InvalidDate)?;
    let timestamp = match parsed.remaining_text {
        _ if parsed.fraction_digit_count > max_decimals.into() => None,
        "" => Some(parsed.timestamp),
        zone if with_zone => parse_zone_offset(zone).and_then(|offset| parsed.timestamp.checked_sub(offset).ok()),
        _ => None,
    };
    let timestamp = timestamp.ok_or(ViolationKind::InvalidDate)?;
    let value = match domain.data_type {
        DataType::Time { .. } => Value::Time(timestamp.time()),
        DataType::Timestamp { .. } => Value::Timestamp(timestamp),
        _ => Value::Date(timestamp.date()),
    };
    Ok((value, false))
}

/// Parses an offset of the form `+01:00`.
fn parse_zone_offset(zone: &str) -> Option<SignedDuration> {
    let mut rest = zone.strip_prefix(['+', '-'])?;
    let hours = consume_number(&mut rest, 2, 2).filter(|hours| *hours <= 14)?;
    rest = rest.strip_prefix(':')?;
    let minutes = consume_number(&mut rest, 2, 2).filter(|minutes| *minutes < 60 && rest.is_empty())?;
    Some(SignedDuration::from_mins(i64::from(hours * 60 + minutes) * if zone.starts_with('-') { -1 } else { 1 }))
}

/// Decodes Teradata's integer form of a date: (year − 1900) × 10000 + month × 100 + day.
pub fn convert_integer_to_date(number: i64) -> Result<Date, ViolationKind> {
    let year = i16::try_from(number.div_euclid(10_000) + 1900)
        .ok()
        .filter(|year| *year >= 1)
        .ok_or(ViolationKind::InvalidDate)?;
    let month_and_day = number.rem_euclid(10_000);
    Date::new(year, (month_and_day / 100) as i8, (month_and_day % 100) as i8).map_err(|_| ViolationKind::InvalidDate)
}

pub fn is_storable_text(text: &str, domain: &Domain) -> bool {
    !domain.is_latin_only || is_latin(text)
}

/// Teradata's LATIN is ISO 8859-1 plus the letters of ISO 8859-15, without the substitute character U+001A.
#[inline]
fn is_latin(text: &str) -> bool {
    let is_storable_ascii = |byte: u8| byte.is_ascii() && byte != 0x1A;
    text.bytes().all(is_storable_ascii)
        || text.chars().all(|character| character != '\x1A' && (character <= 'ÿ' || "€ŠšŽžŒœŸ".contains(character)))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;
    use crate::catalog::ModeDefinition;
    use crate::dialect::teradata::{ANSI_MODE, TERADATA_MODE};

    /// The stored value as text, and whether it was altered.
    fn convert(
        text: &str,
        data_type: DataType,
        mode: &'static ModeDefinition,
    ) -> Result<(String, bool), ViolationKind> {
        let (value, is_altered) = Domain::new(data_type, &mode.sql).parse_text(text, &mode.sql)?;
        Ok((value.to_string(), is_altered))
    }

    #[test]
    fn decimal_comma_is_skipped_without_marking_the_value_as_altered() {
        assert_eq!(convert("127,2", DataType::Integer { bytes: 4 }, &TERADATA_MODE), Ok(("1272".into(), false)));
    }

    #[test]
    fn a_currency_is_accepted_once_and_only_if_the_format_names_it() {
        let convert_with_format = |phrase: &str, text: &str| {
            let mut domain = Domain::new(DataType::Decimal { precision: 10, scale: 2 }, &TERADATA_MODE.sql);
            domain.set_format(phrase).unwrap();
            domain.parse_text(text, &TERADATA_MODE.sql).map(|(value, _)| value.to_string()).ok()
        };
        for (phrase, text, expected) in [
            ("G-U(9)D9(2)", "-USD12,345.90", Some("-12345.90")),
            ("GZ(I)D9(F)BN", "2.49US Dollars", Some("2.49")),
            ("9(I)C", "25000USD", Some("25000.00")),
            ("9(I)L", "25$-", Some("-25.00")),
            ("£££9.99", "£1.50", Some("1.50")),
            ("9(I)C", "$25", Some("25.00")),
            ("9(I)C", "USD25USD", None),
            ("9(I)C", "2USD5", None),
            ("9(I)C", "25EUR", None),
            ("$$9.99", "$$.50", None),
            ("9(I)", "25USD", None),
        ] {
            assert_eq!(convert_with_format(phrase, text).as_deref(), expected, "{text} under {phrase}");
        }
    }

    #[test]
    fn integers_are_truncated_and_decimals_round_to_even() {
        assert_eq!(convert("1.9", DataType::Integer { bytes: 4 }, &TERADATA_MODE), Ok(("1".into(), true)));
        let decimal = DataType::Decimal { precision: 5, scale: 1 };
        assert_eq!(convert("0.25", decimal, &TERADATA_MODE), Ok(("0.2".into(), true)));
    }

    #[test]
    fn only_teradata_mode_truncates_text_but_both_modes_drop_excess_blanks() {
        let varchar = || DataType::Varchar { length: Some(3) };
        assert_eq!(convert("abcd", varchar(), &TERADATA_MODE), Ok(("abc".into(), true)));
        assert_eq!(convert("abcd", varchar(), &ANSI_MODE), Err(ViolationKind::TooLong));
        assert_eq!(convert("abc  ", varchar(), &ANSI_MODE), Ok(("abc".into(), false)));
    }

    #[test]
    fn integer_dates_count_years_from_1900_in_both_directions() {
        assert_eq!(convert_integer_to_date(1_260_131), Ok(date(2026, 1, 31)));
        assert_eq!(convert_integer_to_date(-10_000 + 1231), Ok(date(1899, 12, 31)));
        assert_eq!(convert_integer_to_date(1_260_230), Err(ViolationKind::InvalidDate));
    }
}
