//! How a load reads its source: as a cleaned file, with the options that dryload derives, or with those of a script.

use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::{FileLayout, ReadOptions, ReaderRules, RecordFormat};

#[derive(Debug, Clone, PartialEq, Default)]
pub enum InputFormat {
    /// The loader has no file reader to imitate.
    #[default]
    Cleaned,
    /// A step with keys. It reads the file as its program would under the script that dryload derives.
    Derived(&'static ReaderProfile),
    /// A script's own options, which replace the source's.
    Scripted(Rc<ScriptedInput>),
}

/// What a program can be told about a delimited file. An option of the source that it lacks becomes a rewrite.
#[derive(Debug)]
pub struct ReaderProfile {
    /// The subject of a sentence about the reader, such as `COPY`.
    pub name: &'static str,
    pub(crate) build_format: fn(&DerivedSyntax<'_>) -> RecordFormat,
    /// The program's name for an encoding, or `None` if it cannot read it.
    pub(crate) get_encoding_name: fn(&'static Encoding) -> Option<&'static str>,
    pub(crate) skips_byte_order_mark: bool,
    /// Whether it can skip any number of lines, and not only a header.
    pub(crate) can_skip_lines: bool,
    /// Whether its field list can have fields that are not loaded.
    pub(crate) can_skip_fields: bool,
    pub(crate) has_quote_option: bool,
    pub(crate) has_null_option: bool,
    /// Whether its script can apply `date_format` and `decimal_comma`.
    pub(crate) converts_values: bool,
    pub(crate) rules: ReaderRules,
}

impl PartialEq for ReaderProfile {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The options from which a profile builds its format.
#[derive(Debug, Clone, Copy)]
pub struct DerivedSyntax<'a> {
    pub delimiter: u8,
    /// `None` if the source turns quoting off.
    pub quote: Option<u8>,
    /// Whether the source sets `quote` or is cleaned. Otherwise that is only the usual one.
    pub is_quote_declared: bool,
    pub null_marker: Option<&'a str>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ScriptedInput {
    /// See [`ReaderProfile::name`].
    pub(crate) reader_name: &'static str,
    pub format: RecordFormat,
    pub(crate) encoding: InputEncoding,
    pub(crate) skips_byte_order_mark: bool,
    pub(crate) skipped_line_count: u32,
    /// The column that each field supplies. If it is empty, fields are bound by position.
    pub columns: Vec<String>,
}

impl ScriptedInput {
    /// The input that takes each line for a record, and fails for no file.
    pub(crate) fn for_lines() -> Self {
        Self {
            reader_name: "The script",
            format: RecordFormat::Vartext(super::VartextSyntax { delimiter: b',', keeps_carriage_return: false }),
            encoding: InputEncoding::Standard(UTF_8),
            skips_byte_order_mark: true,
            skipped_line_count: 0,
            columns: Vec::new(),
        }
    }

    /// The input for the records that [`crate::sql::value_rows`] writes.
    pub(crate) fn for_value_rows(columns: Vec<String>) -> Self {
        Self {
            reader_name: "INSERT",
            format: RecordFormat::Copy(super::CopySyntax::new(super::CopyFormat::Text)),
            skips_byte_order_mark: false,
            columns,
            ..Self::for_lines()
        }
    }

    /// Returns the format with the column names in its options resolved. `table_columns` are the table's, in order.
    pub(super) fn resolve_format(&self, table_columns: &[String]) -> RecordFormat {
        let mut format = self.format.clone();
        if let RecordFormat::Copy(syntax) = &mut format {
            syntax.resolve_columns(if self.columns.is_empty() { table_columns } else { &self.columns });
        }
        format
    }
}

/// The encoding that a script declares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputEncoding {
    Standard(&'static Encoding),
    /// ISO 8859-1, whose label the Encoding Standard gives to windows-1252.
    Latin1,
    /// Each byte is one character, whatever the file means by it, as in Teradata's ASCII session character set.
    SingleBytes,
}

impl InputFormat {
    /// See [`ReaderProfile::name`]. `None` if the loader has no file reader.
    pub fn get_reader_name(&self) -> Option<&'static str> {
        match self {
            Self::Cleaned => None,
            Self::Derived(profile) => Some(profile.name),
            Self::Scripted(script) => Some(script.reader_name),
        }
    }

    pub(crate) fn get_rules(&self) -> ReaderRules {
        match self {
            Self::Cleaned => ReaderRules::DEFAULT,
            Self::Derived(profile) => profile.rules,
            Self::Scripted(script) => script.format.get_reader_rules(),
        }
    }

    pub(crate) fn as_script(&self) -> Option<&ScriptedInput> {
        if let Self::Scripted(script) = self { Some(script) } else { None }
    }

    /// Returns the encoding of the cleaned file, which is UTF-8 unless a script expects another.
    pub(crate) fn get_cleaned_encoding(&self, layout: &FileLayout) -> &'static Encoding {
        match self.as_script().map(|script| script.encoding) {
            Some(InputEncoding::Standard(encoding)) => encoding,
            Some(InputEncoding::SingleBytes | InputEncoding::Latin1) if !layout.bytes_as_latin => WINDOWS_1252,
            _ => UTF_8,
        }
    }

    /// Returns the characters that a field of `layout` can hold, and a field of the rewritten file cannot.
    pub(crate) fn list_unwritable_characters(&self, layout: &FileLayout) -> Vec<char> {
        let mut characters = vec!['\r', '\n'];
        let format = match self {
            Self::Cleaned => return Vec::new(),
            // A derived script can choose a delimiter that no field contains.
            Self::Derived(profile) => layout.build_program_format(profile),
            Self::Scripted(script) => {
                characters.extend(script.format.delimiter().map(char::from));
                script.format.clone()
            }
        };
        if format.can_escape_line_breaks() || !matches!(layout.format, RecordFormat::LenientCsv(_)) {
            Vec::new()
        } else {
            characters
        }
    }

    /// Returns the input that determines how a source with `options` is split, so that equal readings are shared.
    pub fn normalize(&self, options: &ReadOptions, is_generated: bool) -> Self {
        match self {
            // Cleaning keeps invalid bytes, so this program's reading of a cleaned file is still its own.
            Self::Derived(profile) if options.clean && !is_generated && profile.rules.replaces_invalid_bytes => {
                self.clone()
            }
            Self::Derived(_) if is_generated || options.clean || options.sheet.is_some() => Self::Cleaned,
            other => other.clone(),
        }
    }
}
