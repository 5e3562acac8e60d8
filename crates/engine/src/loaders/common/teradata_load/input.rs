//! The file of an import: its format, its fields and the range of its records.

use std::rc::Rc;

use crate::catalog::SqlMode;
use crate::loaders::common::teradata_client::ClientOs;
use crate::loaders::common::teradata_dml::Simulated;
use crate::source::{
    DelimitedSyntax, ImportFormat, InputEncoding, InputFormat, PositionalSyntax, RecordFormat, ScriptedInput, Variable,
};
use crate::sql::{self, Expr, Operator, StatementKind};
use crate::types::Value;
use crate::{Position, Result, ScenarioError};

#[derive(Debug, Clone)]
pub struct Input {
    /// The program that reads the file, as the subject of a sentence.
    pub reader_name: &'static str,
    /// The path as the script has it. Its last part names the source.
    pub path: String,
    pub format: FileFormat,
    pub fields: Vec<Field>,
    /// The lines at the start of the file that are no records.
    pub header_line_count: u32,
    /// The records after those lines that are left out on purpose.
    pub skip_count: u32,
    /// The most records to read after those.
    pub max_record_count: Option<u32>,
    pub encoding: InputEncoding,
    /// `None` if it is not known. A drive letter in `path` implies Windows.
    pub client_os: Option<ClientOs>,
    /// Whether a reader error ends the task. Otherwise only its record is rejected.
    pub stops_at_reader_error: bool,
    /// Whether the reader decompresses a gzip file.
    pub decompresses_gzip: bool,
}

#[derive(Debug, Clone)]
pub enum FileFormat {
    Delimited(DelimitedSyntax),
    /// Fixed-width fields, with one record to a line.
    Text {
        accepts_extra_text: bool,
    },
    /// Fixed-width fields, without a record terminator.
    Unformatted,
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    /// In bytes: the maximum in a delimited record, and otherwise the width.
    pub length: u32,
    /// Its offset in a fixed-width record. `None` follows the previous field.
    pub offset: Option<u32>,
    /// A filler can be read only by conditions.
    pub is_filler: bool,
    /// The field is NULL if this holds. It comes from [`parse_condition`].
    pub null_condition: Option<Expr>,
    pub drops_leading_blanks: bool,
    pub drops_trailing_blanks: bool,
}

impl Field {
    pub fn new(name: String, length: u32) -> Self {
        Self {
            name,
            length,
            offset: None,
            is_filler: false,
            null_condition: None,
            drops_leading_blanks: false,
            drops_trailing_blanks: false,
        }
    }

    pub(super) fn to_variable(&self) -> Variable {
        Variable { name: format!(":{}", self.name), max_length: self.length }
    }

    /// The value that a statement gets for the field. It is the plain variable if possible, which has a fast path.
    pub(super) fn build_value(&self) -> Expr {
        let variable = Expr::Column { name: self.to_variable().name, index: 0 };
        let value = match (self.drops_leading_blanks, self.drops_trailing_blanks) {
            (true, true) => variable.wrap_in_call("trim", Vec::new()),
            (true, false) => variable.wrap_in_call("ltrim", Vec::new()),
            (false, true) => variable.wrap_in_call("rtrim", Vec::new()),
            (false, false) => variable,
        };
        match &self.null_condition {
            Some(condition) => Expr::Apply(Operator::Case, vec![condition.clone(), Expr::Literal(Value::Null), value]),
            None => value,
        }
    }
}

impl Input {
    /// Reads every record of the file in the ASCII session character set, and stops at a reader error.
    pub fn new(reader_name: &'static str, path: String, format: FileFormat, fields: Vec<Field>) -> Self {
        Self {
            reader_name,
            path,
            format,
            fields,
            header_line_count: 0,
            skip_count: 0,
            max_record_count: None,
            encoding: InputEncoding::SingleBytes,
            client_os: None,
            stops_at_reader_error: true,
            decompresses_gzip: false,
        }
    }

    /// Selects the lines from `first` to `last`, which count from 1. A single skipped line is taken for a header.
    pub fn select_range(&mut self, first: u32, last: Option<u32>) {
        let skip_count = first.saturating_sub(1);
        self.header_line_count = u32::from(skip_count == 1);
        self.skip_count = skip_count - self.header_line_count;
        self.max_record_count = last.map(|last| last.saturating_sub(skip_count));
    }

    /// The names of the fields that statements can read.
    pub fn list_field_names(&self) -> Vec<String> {
        self.fields.iter().filter(|field| !field.is_filler).map(|field| field.name.clone()).collect()
    }

    pub(super) fn get_client_os(&self) -> Option<ClientOs> {
        self.client_os.or(has_windows_path(&self.path).then_some(ClientOs::Windows))
    }

    /// The format in which generated records are written for this input.
    pub(super) fn get_import_format(&self) -> ImportFormat {
        match &self.format {
            FileFormat::Delimited(syntax) => ImportFormat::Delimited(syntax.get_delimiter_byte().unwrap_or(b'|')),
            FileFormat::Text { .. } | FileFormat::Unformatted => ImportFormat::FixedWidth,
        }
    }

    pub(super) fn build_input_format(&self) -> Simulated<InputFormat> {
        let keeps_carriage_return = self.get_client_os() == Some(ClientOs::Unix);
        let build_positional = |has_terminator: bool, accepts_extra_text: bool| {
            let mut end = 0;
            let ranges = self.fields.iter().map(|field| {
                let start = field.offset.map_or(end, |offset| offset as usize);
                end = start.saturating_add(field.length as usize);
                start..end
            });
            let mut syntax = PositionalSyntax::new(ranges.collect(), has_terminator);
            syntax.accepts_extra_text = accepts_extra_text;
            syntax.keeps_carriage_return = keeps_carriage_return;
            RecordFormat::UtilityPositional(syntax)
        };
        let is_utf16 = matches!(self.encoding, InputEncoding::Standard(encoding) if !encoding.is_ascii_compatible());
        let format = match &self.format {
            FileFormat::Delimited(syntax) if syntax.delimiter.is_empty() => {
                return Err("An empty delimiter is not simulated".into());
            }
            FileFormat::Delimited(syntax) => {
                RecordFormat::UtilityDelimited(DelimitedSyntax { keeps_carriage_return, ..syntax.clone() })
            }
            _ if is_utf16 => return Err("Fixed-width records in UTF-16 are not simulated".into()),
            FileFormat::Text { accepts_extra_text } => build_positional(true, *accepts_extra_text),
            FileFormat::Unformatted => build_positional(false, false),
        };
        Ok(InputFormat::Scripted(Rc::new(ScriptedInput {
            reader_name: self.reader_name,
            format,
            encoding: self.encoding,
            skips_byte_order_mark: self.encoding != InputEncoding::SingleBytes,
            skipped_line_count: self.header_line_count,
            columns: Vec::new(),
        })))
    }
}

fn has_windows_path(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic())
        || path.starts_with("\\\\")
}

/// Parses a condition on a record's fields, which starts on `line`. A field's name needs no colon.
pub fn parse_condition(text: &str, line: u32, mode: SqlMode) -> Result<Simulated<Expr>> {
    let statements = sql::parse_from(&format!("DELETE FROM t WHERE {text}"), mode, line)?;
    let [statement] = &statements[..] else {
        return Err(ScenarioError::with_embedded_position(Position { line, column: 1 }, "Expected one condition."));
    };
    Ok(match &statement.kind {
        StatementKind::Delete { filter: Some(filter), .. } if statement.unchecked.is_empty() => {
            let mut condition = filter.clone();
            replace_names(&mut condition, &mut |name| {
                Some(Expr::Column { name: format!(":{}", name.trim_start_matches(':')), index: 0 })
            });
            Ok(condition)
        }
        _ => Err(format!("The condition on line {line} is not simulated")),
    })
}

/// Replaces each column or variable of `expr` for whose name `find_replacement` has an expression.
pub fn replace_names(expr: &mut Expr, find_replacement: &mut impl FnMut(&str) -> Option<Expr>) {
    match expr {
        Expr::Column { name, .. } if let Some(replacement) = find_replacement(name) => *expr = replacement,
        Expr::Apply(_, operands) => operands.iter_mut().for_each(|operand| replace_names(operand, find_replacement)),
        _ => {}
    }
}
