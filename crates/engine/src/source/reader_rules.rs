//! What a program does with a file's bytes and fields, whatever its options.

use crate::types::Domain;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReaderRules {
    /// Whether missing fields are NULL and extra ones are dropped.
    pub accepts_any_field_count: bool,
    /// Whether extra fields are dropped, although missing ones are an error.
    pub accepts_extra_fields: bool,
    /// Whether a field that is longer than its script variable is truncated, and so is no error.
    pub truncates_fields: bool,
    /// Whether each field becomes a trimmed string, so that an empty one is not NULL in a text column.
    pub maps_trimmed_strings: bool,
    /// Whether a byte that a Windows code page leaves unassigned is invalid, and not a control character.
    pub rejects_unassigned_bytes: bool,
    /// Whether invalid bytes become U+FFFD, and so are no read error.
    pub replaces_invalid_bytes: bool,
}

impl ReaderRules {
    pub const DEFAULT: Self = Self {
        accepts_any_field_count: false,
        accepts_extra_fields: false,
        truncates_fields: false,
        maps_trimmed_strings: false,
        rejects_unassigned_bytes: false,
        replaces_invalid_bytes: false,
    };

    #[inline(always)]
    pub(super) fn trim_field(self, field: &str) -> &str {
        if self.maps_trimmed_strings { field.trim_matches(|character| character <= ' ') } else { field }
    }

    /// Whether an empty field is an empty string in a column of `domain`. An empty `null_marker` makes it NULL.
    pub(super) fn keeps_empty_string(self, domain: &Domain, null_marker: Option<&str>) -> bool {
        self.maps_trimmed_strings && domain.data_type.is_text() && null_marker != Some("")
    }
}
