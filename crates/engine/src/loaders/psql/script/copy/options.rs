//! Validates COPY's options. The first error is the one that PostgreSQL 18 reports.

use super::syntax::{Argument, Direction};
use crate::catalog::DatabaseError;
use crate::dialect::postgresql::encoding::PostgresEncoding;
use crate::loaders::psql::client::{CopyErrorHandling, LogVerbosity};
use crate::source::{CopyFormat, CopySyntax, FieldSelection};

const SYNTAX_ERROR: &str = "42601";
const INVALID_PARAMETER: &str = "22023";
const NOT_SUPPORTED: &str = "0A000";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Csv,
    Binary,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Header {
    #[default]
    None,
    Skip,
    Match,
}

/// The options that a statement gives. `None` is the format's default.
#[derive(Debug, Default, PartialEq)]
pub struct CopyOptions {
    pub format: Format,
    pub header: Header,
    pub default_marker: Option<String>,
    pub force_quote: Option<FieldSelection>,
    pub force_not_null: Option<FieldSelection>,
    pub force_null: Option<FieldSelection>,
    pub encoding: Option<&'static PostgresEncoding>,
    pub is_frozen: bool,
    pub error_handling: CopyErrorHandling,
    delimiter: Option<String>,
    null_marker: Option<String>,
    quote: Option<String>,
    escape: Option<String>,
}

impl CopyOptions {
    pub fn parse(options: &[(String, Argument)], direction: Direction) -> Result<Self, DatabaseError> {
        let mut parsed = Self::default();
        for (index, (name, argument)) in options.iter().enumerate() {
            // The server reads the value of FORMAT before it looks for an earlier one.
            let lacks_format = name == "format" && *argument == Argument::None;
            if !lacks_format && options[..index].iter().any(|(earlier_name, _)| earlier_name == name) {
                return Err(DatabaseError::new(SYNTAX_ERROR, "conflicting or redundant options"));
            }
            if direction == Direction::To && name == "on_error" {
                return Err(DatabaseError::new(INVALID_PARAMETER, "COPY ON_ERROR cannot be used with COPY TO"));
            }
            parsed.set_option(name, argument)?;
            if direction == Direction::To && parsed.header == Header::Match {
                return Err(DatabaseError::new(NOT_SUPPORTED, "cannot use \"match\" with HEADER in COPY TO"));
            }
        }
        parsed.find_conflict(direction).map_or(Ok(parsed), Err)
    }

    /// The options have been validated, so each of their characters is one byte.
    pub fn build_syntax(&self) -> CopySyntax {
        CopySyntax {
            delimiter: self.get_delimiter().as_bytes()[0],
            quote: self.get_quote().as_bytes()[0],
            escape: self.get_escape().as_bytes()[0],
            null_marker: self.get_null_marker().into(),
            default_marker: self.default_marker.clone(),
            force_not_null: self.force_not_null.clone().unwrap_or(FieldSelection::NONE),
            force_null: self.force_null.clone().unwrap_or(FieldSelection::NONE),
            ..CopySyntax::new(if self.format == Format::Csv { CopyFormat::Csv } else { CopyFormat::Text })
        }
    }

    fn get_delimiter(&self) -> &str {
        self.delimiter.as_deref().unwrap_or(if self.format == Format::Csv { "," } else { "\t" })
    }

    fn get_null_marker(&self) -> &str {
        self.null_marker.as_deref().unwrap_or(if self.format == Format::Csv { "" } else { "\\N" })
    }

    fn get_quote(&self) -> &str {
        self.quote.as_deref().unwrap_or("\"")
    }

    fn get_escape(&self) -> &str {
        self.escape.as_deref().unwrap_or(self.get_quote())
    }

    fn set_option(&mut self, name: &str, argument: &Argument) -> Result<(), DatabaseError> {
        let read_text = || match argument {
            Argument::None => Err(DatabaseError::new(SYNTAX_ERROR, format!("{name} requires a parameter"))),
            Argument::Text(text) | Argument::Number(text) => Ok(text.clone()),
            Argument::Star => Ok("*".into()),
            Argument::List(items) => Ok(items.join(".")),
        };
        let build_argument_error = |expected: &str| {
            DatabaseError::new(INVALID_PARAMETER, format!("argument to option \"{name}\" must be {expected}"))
        };
        let read_columns = || match argument {
            Argument::Star => Ok(FieldSelection::All),
            Argument::List(names) => Ok(FieldSelection::Columns(names.clone())),
            _ => Err(build_argument_error("a list of column names")),
        };
        let build_choice_error = |label: &str, value: &str| {
            DatabaseError::new(INVALID_PARAMETER, format!("COPY {label} \"{value}\" not recognized"))
        };
        match name {
            "delimiter" => self.delimiter = Some(read_text()?),
            "null" => self.null_marker = Some(read_text()?),
            "default" => self.default_marker = Some(read_text()?),
            "quote" => self.quote = Some(read_text()?),
            "escape" => self.escape = Some(read_text()?),
            "force_quote" => self.force_quote = Some(read_columns()?),
            "force_not_null" => self.force_not_null = Some(read_columns()?),
            "force_null" => self.force_null = Some(read_columns()?),
            "reject_limit" => self.error_handling.reject_limit = Some(parse_reject_limit(argument)?),
            "header" => self.header = parse_header(argument)?,
            "freeze" => {
                let build_error = || DatabaseError::new(SYNTAX_ERROR, "freeze requires a Boolean value");
                self.is_frozen = parse_boolean(argument).ok_or_else(build_error)?;
            }
            "encoding" => {
                let encoding = PostgresEncoding::find_by_name(&read_text()?);
                self.encoding = Some(encoding.ok_or_else(|| build_argument_error("a valid encoding name"))?);
            }
            "format" => {
                self.format = match &*read_text()? {
                    "text" => Format::Text,
                    "csv" => Format::Csv,
                    "binary" => Format::Binary,
                    other => return Err(build_choice_error("format", other)),
                }
            }
            "on_error" => {
                self.error_handling.ignores_errors = match &*read_text()?.to_ascii_lowercase() {
                    "stop" => false,
                    "ignore" => true,
                    _ => return Err(build_choice_error("ON_ERROR", &read_text()?)),
                }
            }
            "log_verbosity" => {
                self.error_handling.verbosity = match &*read_text()?.to_ascii_lowercase() {
                    "silent" => LogVerbosity::Silent,
                    "default" => LogVerbosity::Default,
                    "verbose" => LogVerbosity::Verbose,
                    _ => return Err(build_choice_error("LOG_VERBOSITY", &read_text()?)),
                }
            }
            _ => return Err(DatabaseError::new(SYNTAX_ERROR, format!("option \"{name}\" not recognized"))),
        }
        Ok(())
    }

    /// Returns the error for the first option that is invalid in combination with the others.
    fn find_conflict(&self, direction: Direction) -> Option<DatabaseError> {
        let is_output = direction == Direction::To;
        let is_binary = self.format == Format::Binary;
        let is_csv = self.format == Format::Csv;
        let delimiter = self.get_delimiter();
        let quote = self.get_quote();
        let null_marker = self.get_null_marker();
        let default_marker = self.default_marker.as_deref().unwrap_or_default();
        let has_line_break = |text: &str| text.contains(['\r', '\n']);
        // After a backslash, these characters have a meaning of their own in the text format.
        let is_reserved = delimiter.bytes().any(|byte| matches!(byte, b'\\' | b'.' | b'a'..=b'z' | b'0'..=b'9'));
        let reserved_message = format!("COPY delimiter cannot be \"{delimiter}\"");
        let handling = self.error_handling;
        #[rustfmt::skip]
        let conflicts = [
            (is_binary && self.delimiter.is_some(), SYNTAX_ERROR, "cannot specify DELIMITER in BINARY mode"),
            (is_binary && self.null_marker.is_some(), SYNTAX_ERROR, "cannot specify NULL in BINARY mode"),
            (is_binary && self.default_marker.is_some(), SYNTAX_ERROR, "cannot specify DEFAULT in BINARY mode"),
            (delimiter.len() != 1, NOT_SUPPORTED, "COPY delimiter must be a single one-byte character"),
            (has_line_break(delimiter), INVALID_PARAMETER, "COPY delimiter cannot be newline or carriage return"),
            (has_line_break(null_marker), INVALID_PARAMETER, "COPY null representation cannot use newline or carriage return"),
            (has_line_break(default_marker), INVALID_PARAMETER, "COPY default representation cannot use newline or carriage return"),
            (!is_csv && is_reserved, INVALID_PARAMETER, &reserved_message),
            (is_binary && self.header != Header::None, NOT_SUPPORTED, "cannot specify HEADER in BINARY mode"),
            (!is_csv && self.quote.is_some(), NOT_SUPPORTED, "COPY QUOTE requires CSV mode"),
            (quote.len() != 1, NOT_SUPPORTED, "COPY quote must be a single one-byte character"),
            (is_csv && delimiter == quote, INVALID_PARAMETER, "COPY delimiter and quote must be different"),
            (!is_csv && self.escape.is_some(), NOT_SUPPORTED, "COPY ESCAPE requires CSV mode"),
            (self.get_escape().len() != 1, NOT_SUPPORTED, "COPY escape must be a single one-byte character"),
            (!is_csv && self.force_quote.is_some(), NOT_SUPPORTED, "COPY FORCE_QUOTE requires CSV mode"),
            (!is_output && self.force_quote.is_some(), NOT_SUPPORTED, "COPY FORCE_QUOTE cannot be used with COPY FROM"),
            (!is_csv && self.force_not_null.is_some(), NOT_SUPPORTED, "COPY FORCE_NOT_NULL requires CSV mode"),
            (is_output && self.force_not_null.is_some(), INVALID_PARAMETER, "COPY FORCE_NOT_NULL cannot be used with COPY TO"),
            (!is_csv && self.force_null.is_some(), NOT_SUPPORTED, "COPY FORCE_NULL requires CSV mode"),
            (is_output && self.force_null.is_some(), INVALID_PARAMETER, "COPY FORCE_NULL cannot be used with COPY TO"),
            (null_marker.contains(delimiter), INVALID_PARAMETER, "COPY delimiter character must not appear in the NULL specification"),
            (is_csv && null_marker.contains(quote), INVALID_PARAMETER, "CSV quote character must not appear in the NULL specification"),
            (is_output && self.is_frozen, INVALID_PARAMETER, "COPY FREEZE cannot be used with COPY TO"),
            (is_output && self.default_marker.is_some(), NOT_SUPPORTED, "COPY DEFAULT cannot be used with COPY TO"),
            (default_marker.contains(delimiter), NOT_SUPPORTED, "COPY delimiter character must not appear in the DEFAULT specification"),
            (is_csv && default_marker.contains(quote), NOT_SUPPORTED, "CSV quote character must not appear in the DEFAULT specification"),
            (self.default_marker.as_deref() == Some(null_marker), NOT_SUPPORTED, "NULL specification and DEFAULT specification cannot be the same"),
            (is_binary && handling.ignores_errors, SYNTAX_ERROR, "only ON_ERROR STOP is allowed in BINARY mode"),
            (handling.reject_limit.is_some() && !handling.ignores_errors, INVALID_PARAMETER, "COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE"),
        ];
        conflicts.into_iter().find(|(applies, ..)| *applies).map(|(_, code, text)| DatabaseError::new(code, text))
    }
}

fn parse_boolean(argument: &Argument) -> Option<bool> {
    match argument {
        Argument::None => Some(true),
        Argument::Number(digits) => digits.parse::<u8>().ok().filter(|&number| number <= 1).map(|number| number == 1),
        Argument::Text(text) => match &*text.to_ascii_lowercase() {
            "true" | "on" => Some(true),
            "false" | "off" => Some(false),
            _ => None,
        },
        Argument::Star | Argument::List(_) => None,
    }
}

fn parse_header(argument: &Argument) -> Result<Header, DatabaseError> {
    match (argument, parse_boolean(argument)) {
        (_, Some(true)) => Ok(Header::Skip),
        (_, Some(false)) => Ok(Header::None),
        (Argument::Text(text), _) if text.eq_ignore_ascii_case("match") => Ok(Header::Match),
        _ => Err(DatabaseError::new(SYNTAX_ERROR, "header requires a Boolean value or \"match\"")),
    }
}

/// A limit above `u32::MAX` is returned as `u32::MAX`, which no source reaches either.
fn parse_reject_limit(argument: &Argument) -> Result<u32, DatabaseError> {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    let (Argument::Number(text) | Argument::Text(text)) = argument else {
        return Err(DatabaseError::new(SYNTAX_ERROR, "reject_limit requires a numeric value"));
    };
    match text.trim().parse::<i64>() {
        Ok(limit @ 1..) => Ok(limit.try_into().unwrap_or(u32::MAX)),
        Ok(limit) => {
            Err(DatabaseError::new(INVALID_PARAMETER, format!("REJECT_LIMIT ({limit}) must be greater than zero")))
        }
        Err(error) if matches!(error.kind(), PosOverflow | NegOverflow) => {
            Err(DatabaseError::new("22003", format!("value \"{text}\" is out of range for type bigint")))
        }
        Err(_) => Err(DatabaseError::new("22P02", format!("invalid input syntax for type bigint: \"{text}\""))),
    }
}
