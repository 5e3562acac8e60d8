//! Case-insensitive search of a source's records.

use super::Records;

impl Records {
    /// The indexes of the records whose text contains `query` in any case, ascending.
    pub(crate) fn find_containing(&self, query: &str) -> Vec<u32> {
        let mut folded_query = String::new();
        fold_case(query, &mut folded_query);
        let finder = memchr::memmem::Finder::new(&folded_query);
        let mut codec = self.create_codec();
        let mut folded = String::new();
        let is_match = |&index: &u32| {
            match self.find_mutation(index) {
                None => fold_case(&String::from_utf8_lossy(&self.source.read_until_next(index)), &mut folded),
                Some(_) => fold_case(&self.read_text(index, &mut codec), &mut folded),
            }
            finder.find(folded.as_bytes()).is_some()
        };
        (0..self.record_count()).filter(is_match).collect()
    }
}

/// Replaces `folded` with a form of `text` that is the same for all its cases.
///
/// Converting to lowercase and then to uppercase also unites `ß` with `SS`, and `ς` with `σ`.
fn fold_case(text: &str, folded: &mut String) {
    /// The lowercase of Turkish `İ` is `i` followed by this mark.
    const COMBINING_DOT_ABOVE: char = '\u{307}';
    folded.clear();
    if text.is_ascii() {
        folded.push_str(text);
        folded.make_ascii_uppercase();
    } else {
        let uppercase = text.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
        folded.extend(uppercase.filter(|&letter| letter != COMBINING_DOT_ABOVE));
    }
}
