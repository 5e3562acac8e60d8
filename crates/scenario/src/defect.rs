//! The kinds of defect that a scenario can inject into its records.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{format_count, select_plural, truncate_for_display};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DefectKind {
    /// One field short.
    Malformed,
    /// Letters in a numeric column.
    BadNumber,
    /// A day or an hour that does not exist.
    BadDate,
    /// NULL in a NOT NULL column.
    Null,
    /// Text longer than its column. Teradata mode truncates it and stores it.
    TooLong,
    /// A CHECK violation.
    Check,
    /// A foreign key with no parent row.
    Orphan,
    /// Unchanged, but an identical row is in the table before step 1.
    AlreadyLoaded,
    /// A copy of the record before it.
    Repeat,
    /// The unique key of the record before it, with other values.
    KeyClash,
    /// A field and the one before it in each other's position.
    SwappedFields,
    /// A space after a text value.
    TrailingSpace,
    /// An empty line after the record.
    BlankLine,
    /// `""` in place of a value.
    EmptyString,
    /// A quote after a text value, as in `5"`.
    StrayQuote,
    /// A byte order mark before the record, or for record 1 at the start of the file.
    ByteOrderMark,
}

impl DefectKind {
    /// Each kind with its name in a scenario file.
    pub const ALL: [(Self, &'static str); 16] = [
        (Self::Malformed, "malformed"),
        (Self::BadNumber, "bad_number"),
        (Self::BadDate, "bad_date"),
        (Self::Null, "null"),
        (Self::TooLong, "too_long"),
        (Self::Check, "check"),
        (Self::Orphan, "orphan"),
        (Self::AlreadyLoaded, "already_loaded"),
        (Self::Repeat, "repeat"),
        (Self::KeyClash, "key_clash"),
        (Self::SwappedFields, "swapped_fields"),
        (Self::TrailingSpace, "trailing_space"),
        (Self::BlankLine, "blank_line"),
        (Self::EmptyString, "empty_string"),
        (Self::StrayQuote, "stray_quote"),
        (Self::ByteOrderMark, "byte_order_mark"),
    ];

    /// Whether it is written into the file's text, since each loader's reader takes it differently.
    pub fn changes_file(self) -> bool {
        matches!(
            self,
            Self::TrailingSpace | Self::BlankLine | Self::EmptyString | Self::StrayQuote | Self::ByteOrderMark
        )
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Malformed => "Missing field",
            Self::BadNumber => "Bad number",
            Self::BadDate => "Bad date",
            Self::Null => "NULL",
            Self::TooLong => "Text too long",
            Self::Check => "Breaks a CHECK",
            Self::Orphan => "No parent row",
            Self::AlreadyLoaded => "Already loaded",
            Self::Repeat => "Repeat",
            Self::KeyClash => "Key clash",
            Self::SwappedFields => "Swapped fields",
            Self::TrailingSpace => "Trailing space",
            Self::BlankLine => "Blank line after it",
            Self::EmptyString => "Quoted empty field",
            Self::StrayQuote => "Stray quote",
            Self::ByteOrderMark => "Byte order mark",
        }
    }
}

/// Describes an entry of a source's `defects`: `Missing field: records 3, 7`.
pub fn describe_defect(defect: &Value) -> String {
    let kind =
        DefectKind::ALL.iter().find(|(_, name)| defect["kind"] == *name).map_or("Defect", |(kind, _)| kind.label());
    let records = match (defect["records"].as_array(), defect["every"].as_u64()) {
        (Some(record_numbers), _) => {
            format!(
                "{} {}",
                select_plural(record_numbers.len() as u64, "record", "records"),
                truncate_for_display(&Vec::from_iter(record_numbers.iter().map(Value::to_string)).join(", "))
            )
        }
        (_, Some(every)) => format!("one record in {every}"),
        _ if let Some(gaps) = defect["gaps"].as_array() => format_count(gaps.len() as u64, "record"),
        _ => format!("a share of {}", defect["rate"]),
    };
    let until = defect["until_step"].as_u64().map_or_default(|step| format!(", until step {step}"));
    format!("{kind}: {records}{until}")
}
