//! Decides whether the first line of a file without a table is a header or a record.
//!
//! The two errors differ in cost. A header classified as a record only widens the inferred types. A record classified as a
//! header is not loaded, and its values become column names, which are shared in links. So the default is a record.

use std::collections::BTreeSet;

use super::Fields;

const MAX_CATEGORIES: usize = 20;

/// Words that column names are commonly made of.
const NAME_WORDS: &str = "account address age amount balance category city code comment company cost count country \
    created currency customer date day department description email first id item key label last month name note number \
    order phone price product qty quantity ref region salary score sku state status street text time timestamp title total \
    town type updated user value year zip anzahl betrag datum kunde menge nr nummer ort plz preis montant nom prix ville \
    cantidad ciudad fecha importe nombre precio";
/// Common markers for a missing number or date.
const MISSING_VALUES: &str =
    "? error inf infinity invalid missing n.a. n/a na nan nil none null pending tba tbd unknown";

/// The character classes of a value, by which a name is compared with the values below it.
#[derive(Clone, Copy, PartialEq)]
struct ValuePattern {
    starts_with_letter: bool,
    starts_uppercase: bool,
    has_lowercase: bool,
    has_digit: bool,
    has_underscore: bool,
}

impl ValuePattern {
    fn new(text: &str) -> Self {
        Self {
            starts_with_letter: text.starts_with(char::is_alphabetic),
            starts_uppercase: text.starts_with(char::is_uppercase),
            has_lowercase: text.contains(char::is_lowercase),
            has_digit: text.contains(char::is_numeric),
            has_underscore: text.contains('_'),
        }
    }
}

/// A field of the first line, and how it compares with the values below it.
struct CandidateName<'a> {
    name: &'a str,
    pattern: ValuePattern,
    value_count: usize,
    same_pattern_count: usize,
    is_repeated: bool,
    /// The distinct values, up to [`MAX_CATEGORIES`] of them.
    categories: BTreeSet<String>,
}

pub(super) struct HeaderDetector<'a> {
    candidates: Vec<CandidateName<'a>>,
}

impl<'a> HeaderDetector<'a> {
    /// Returns `None` if a field of `first_line` is a value that names no column.
    pub fn new(first_line: &'a [String]) -> Option<Self> {
        let to_candidate = |name: &'a String| CandidateName {
            name,
            pattern: ValuePattern::new(name),
            value_count: 0,
            same_pattern_count: 0,
            is_repeated: false,
            categories: BTreeSet::new(),
        };
        let has_value = first_line.iter().any(|field| is_value(field));
        (!has_value).then(|| Self { candidates: first_line.iter().map(to_candidate).collect() })
    }

    /// Updates the statistics with a record below the first line.
    pub fn observe(&mut self, record: Fields<'_>) {
        // Files that were concatenated repeat their header.
        if record.iter().map(str::trim).eq(self.candidates.iter().map(|candidate| candidate.name)) {
            return;
        }
        for (candidate, value) in self.candidates.iter_mut().zip(record.iter().map(str::trim)) {
            if !value.is_empty() {
                candidate.value_count += 1;
                candidate.same_pattern_count += usize::from(ValuePattern::new(value) == candidate.pattern);
                candidate.is_repeated |= value == candidate.name;
                if candidate.categories.len() < MAX_CATEGORIES && !candidate.categories.contains(value) {
                    candidate.categories.insert(value.to_owned());
                }
            }
        }
    }

    /// `is_typed` says for each column whether all values below the first line are numbers or dates.
    pub fn is_header(&self, is_typed: impl Iterator<Item = bool>) -> bool {
        let mut names = BTreeSet::new();
        let are_single_letters = self.candidates.iter().all(|candidate| candidate.name.len() <= 1);
        let mut score = 0;
        for (candidate, is_typed) in self.candidates.iter().zip(is_typed) {
            if candidate.name.is_empty() || !names.insert(candidate.name) {
                continue;
            }
            // In a column with few distinct values, a first line that is a record would repeat one of them.
            let is_categorical = candidate.categories.len() < MAX_CATEGORIES.min(candidate.value_count / 5);
            let resembles_values = !is_categorical && 4 * candidate.same_pattern_count > candidate.value_count;
            score += match (is_typed, is_common_name(candidate.name)) {
                (true, is_common) if is_common || are_single_letters => return true,
                (false, _) if candidate.is_repeated => -2,
                (true, _) | (false, true) => 1,
                (false, false) => -i32::from(resembles_values),
            };
        }
        score > 0
    }
}

/// Whether `field` is a number, a date, an address or a marker for a missing value.
fn is_value(field: &str) -> bool {
    let unsigned = field.trim_start_matches(['+', '.', '(', '<', '>', '~', '$', '€', '£', '¥', ' ']);
    let lowercase = field.trim_start_matches('#').to_lowercase();
    unsigned.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | '\\'))
        || field.contains("://")
        || field.split_once('@').is_some_and(|(user, _)| !user.is_empty())
        || MISSING_VALUES.split(' ').any(|marker| marker == lowercase)
}

/// Whether `name` consists of [`NAME_WORDS`], or is an identifier that ends in one, such as `vendor_id` or `vendorId`.
fn is_common_name(name: &str) -> bool {
    let is_name_word = |word: &str| NAME_WORDS.split(' ').any(|name_word| name_word.eq_ignore_ascii_case(word));
    let camel_case_suffix =
        name.rfind(char::is_uppercase).filter(|&offset| name[..offset].ends_with(char::is_lowercase));
    name.split([' ', '_']).all(is_name_word)
        || name.rsplit_once('_').is_some_and(|(_, suffix)| is_name_word(suffix))
        || camel_case_suffix.is_some_and(|offset| is_name_word(&name[offset..]))
}
