//! Formats a cell as a database expects its value: dates in ISO 8601, and numbers without grouping, rounding or units.

use std::fmt::Write;

use calamine::{DataRef, ExcelDateTime};

const MILLISECONDS_PER_DAY: f64 = 86_400_000.0;

/// `format_code` is the cell's number format, such as `0.00` or `dd/mm/yyyy`.
pub fn write_value(output: &mut String, value: &DataRef<'_>, format_code: &str) {
    let result = match value {
        DataRef::Empty => Ok(()),
        DataRef::String(text) | DataRef::DurationIso(text) => output.write_str(text),
        DataRef::SharedString(text) => output.write_str(text),
        DataRef::DateTimeIso(text) => output.write_str(&text.replacen('T', " ", 1)),
        DataRef::Bool(value) => output.write_str(if *value { "TRUE" } else { "FALSE" }),
        DataRef::Error(error) => write!(output, "{error}"),
        DataRef::Int(number) => write_number(output, *number as f64, format_code),
        DataRef::Float(number) => write_number(output, *number, format_code),
        DataRef::DateTime(value) => write_temporal(output, value, format_code),
    };
    result.expect("a String accepts any write");
}

fn write_number(output: &mut String, number: f64, format_code: &str) -> std::fmt::Result {
    if number.fract() == 0.0 {
        // A format of only zeros marks a code, such as a postal code, whose leading zeros are part of it.
        let width = if format_code.bytes().all(|byte| byte == b'0') { format_code.len() } else { 0 };
        // Adding zero turns -0 into 0.
        return write!(output, "{:0width$}", number + 0.0);
    }
    // A spreadsheet has 15 significant digits. The rest is binary noise, as in 0.1 + 0.2.
    let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
    write!(output, "{rounded}")
}

fn write_temporal(output: &mut String, value: &ExcelDateTime, format_code: &str) -> std::fmt::Result {
    let serial = value.as_f64();
    // A bracketed prefix, such as `[$-x-sysdate]` or `[Red]`, is a locale or a colour.
    let pattern = format_code.rsplit(']').next().unwrap_or_default().to_ascii_lowercase();
    if value.is_duration() || ((0.0..1.0).contains(&serial) && !pattern.contains(['d', 'y'])) {
        output.push_str(if serial < 0.0 { "-" } else { "" });
        return write_time(output, (serial.abs() * MILLISECONDS_PER_DAY).round() as u64);
    }
    let (year, month, day, hour, minute, second, millisecond) = value.to_ymd_hms_milli();
    // calamine clamps a serial number that is no date, which would turn an error in the sheet into a valid value.
    if serial < 0.0 || (year == 9999 && serial >= 2_958_466.0) {
        return write_number(output, serial, "");
    }
    write!(output, "{year:04}-{month:02}-{day:02}")?;
    let seconds = (u64::from(hour) * 60 + u64::from(minute)) * 60 + u64::from(second);
    let milliseconds = seconds * 1000 + u64::from(millisecond);
    if milliseconds == 0 && !pattern.contains('h') {
        return Ok(());
    }
    output.push(' ');
    write_time(output, milliseconds)
}

fn write_time(output: &mut String, milliseconds: u64) -> std::fmt::Result {
    let seconds = milliseconds / 1000;
    write!(output, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    match milliseconds % 1000 {
        0 => Ok(()),
        fraction => write!(output, ".{fraction:03}"),
    }
}
