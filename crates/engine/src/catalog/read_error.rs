//! The ways in which a record can violate its file format.

use super::Violation;
use crate::types::ViolationKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadError {
    /// The file ends inside a quoted field.
    UnclosedQuote,
    /// The record has bytes that are not a character of the file's encoding.
    InvalidBytes,
    /// The record has a carriage return outside quotes that is not the file's line terminator.
    UnexpectedCarriageReturn,
    /// The record has a line feed outside quotes that is not the file's line terminator.
    UnexpectedLineFeed,
    /// The record is COPY's `\.`, after which the rest of the file is not read.
    EndMarker,
    /// The record has `\.` and other text.
    EndMarkerNotAlone,
    /// The record is `\.` with another line terminator than the file's.
    EndMarkerTerminator,
    /// A closing quote is followed by something other than whitespace and the end of its field.
    TextAfterQuote,
    /// The program takes the record for a comment.
    Comment,
    /// The record has a byte to which its single-byte encoding assigns no character.
    UndefinedByte,
    /// An octal or hexadecimal escape sequence gives NUL or bytes that are not UTF-8.
    InvalidEscape,
    /// The record has the DEFAULT marker for a column without a default.
    UnexpectedDefault,
    /// A field has no quotes, although the format requires them.
    MissingQuote,
    /// A fixed-width record is shorter or longer than its layout.
    WrongLength,
}

impl ReadError {
    /// In order of declaration, since a violation stores the index.
    const ALL: &[Self] = &[
        Self::UnclosedQuote,
        Self::InvalidBytes,
        Self::UnexpectedCarriageReturn,
        Self::UnexpectedLineFeed,
        Self::EndMarker,
        Self::EndMarkerNotAlone,
        Self::EndMarkerTerminator,
        Self::TextAfterQuote,
        Self::Comment,
        Self::UndefinedByte,
        Self::InvalidEscape,
        Self::UnexpectedDefault,
        Self::MissingQuote,
        Self::WrongLength,
    ];

    pub(crate) fn to_violation(self) -> Violation {
        Violation::new(ViolationKind::Unreadable, self as usize)
    }

    pub fn from_violation(violation: Violation) -> Option<Self> {
        (violation.kind == ViolationKind::Unreadable).then(|| Self::ALL[violation.subject_index()])
    }

    /// What the record has, as a noun phrase.
    pub fn describe(self) -> &'static str {
        match self {
            Self::UnclosedQuote => "a quote that is never closed",
            Self::InvalidBytes | Self::UndefinedByte => "bytes that are invalid in the file's encoding",
            Self::InvalidEscape => "a backslash escape that gives NUL or invalid UTF-8",
            Self::UnexpectedDefault => "the DEFAULT marker for a column without a default",
            Self::UnexpectedCarriageReturn => "a carriage return that is not the first line's terminator",
            Self::UnexpectedLineFeed => "a line feed that is not the first line's terminator",
            Self::TextAfterQuote => "text after a closing quote",
            Self::MissingQuote => "a field without the required quotes",
            Self::WrongLength => "another length than its layout",
            Self::Comment => "a leading #, which makes it a comment",
            Self::EndMarker => "the end-of-data marker \\.",
            Self::EndMarkerNotAlone | Self::EndMarkerTerminator => "a malformed end-of-data marker \\.",
        }
    }
}
