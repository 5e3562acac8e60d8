//! Reports bytes that are invalid in a file's declared encoding, and proposes the encoding that it is likely to have.

use std::sync::OnceLock;

use dryload_engine::prepare::ValidationResult;
use dryload_engine::source::{FileData, ReadError, ReadOptions, Source};
use dryload_scenario::Fix;

use super::DataIssue;
use super::cleaning::LineSubject;
use super::reading::ReadingCheck;

/// The commonest legacy encoding. It is offered beside a guess, which a few bytes may mislead.
const FALLBACK_ENCODING: &str = "windows-1252";
const SAMPLE_LINE_COUNT: usize = 1_000;

/// The signature of `dryload_charset::guess_encoding`.
pub type EncodingGuesser = fn(&[u8]) -> String;

static ENCODING_GUESSER: OnceLock<EncodingGuesser> = OnceLock::new();

/// Sets the function that guesses encodings. A wasm build needs one, since it leaves that code to a separate module.
pub fn set_encoding_guesser(guesser: EncodingGuesser) {
    ENCODING_GUESSER.get_or_init(|| guesser);
}

/// Returns the encodings that `file` is likely to have. It has none if it is UTF-8 with some damaged characters.
pub(crate) fn list_likely_encodings(file: &FileData) -> Vec<String> {
    // A file that is too large to hold could not be decoded either.
    let Ok(file) = file.read_all() else { return Vec::new() };
    #[cfg(not(target_family = "wasm"))]
    set_encoding_guesser(dryload_charset::guess_encoding);
    let lines = file.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii()).take(SAMPLE_LINE_COUNT);
    let (valid_lines, invalid_lines): (Vec<_>, Vec<_>) = lines.partition(|line| str::from_utf8(line).is_ok());
    if valid_lines.len() >= invalid_lines.len() {
        return Vec::new();
    }
    let guess_encoding = ENCODING_GUESSER.get().expect("a wasm host calls `set_encoding_guesser` first");
    let mut names = vec![guess_encoding(&invalid_lines.concat()), FALLBACK_ENCODING.into()];
    names.dedup();
    names
}

/// Whether `source` has invalid bytes, or the character with which some loaders replace them.
fn has_undecoded_bytes(source: &Source) -> bool {
    !source.text.is_valid() || !source.text.is_ascii() && source.text.find("\u{FFFD}".as_bytes(), 0).is_some()
}

impl ReadingCheck<'_> {
    pub(super) fn find_encoding_issue(&self) -> Option<DataIssue> {
        let source = self.get_source();
        let is_invalid_file = || self.data.read_text(self.get_read_options()).is_ok_and(|text| !text.is_valid());
        if !has_undecoded_bytes(source) || source.text.is_valid() && !is_invalid_file() {
            return None;
        }
        let prepared = &self.load.prepared;
        let has_invalid_bytes = |index: u32| match prepared.validation_result(index) {
            ValidationResult::Invalid(violation)
                if ReadError::from_violation(violation) == Some(ReadError::InvalidBytes) =>
            {
                true
            }
            result => {
                (source.text.is_valid() || result == ValidationResult::Coerced)
                    && prepared.read_text(index).contains(char::REPLACEMENT_CHARACTER)
            }
        };
        let occurrences = self.count_occurrences(has_invalid_bytes)?;
        let lines = LineSubject::new(&occurrences);
        let declared_name = source.text.encoding().name();
        let mut names = self.data.as_file().map_or_default(list_likely_encodings);
        names.retain(|name| name != declared_name);
        Some(DataIssue {
            text: format!("{lines} {} bytes that are not valid {declared_name}.", lines.select("has", "have")),
            recommendation: match names.first() {
                Some(name) => format!("The file is probably {name}: declare that encoding, or convert the file."),
                None => "Correct those characters in the file.".into(),
            },
            record: Some(self.load.first_record + occurrences.first_index),
            fixes: names.into_iter().filter_map(|name| self.build_encoding_fix(name)).collect(),
            ..DataIssue::default()
        })
    }

    /// Also cleans the file if the loader cannot be told the encoding `name`. `None` if the file is not valid in it.
    fn build_encoding_fix(&self, name: String) -> Option<Fix> {
        let options = ReadOptions { encoding: name.clone(), ..self.get_read_options().clone() };
        let is_readable =
            |options: &ReadOptions| self.open_source(options).is_ok_and(|source| !has_undecoded_bytes(&source));
        let mut settings = vec![("encoding", name.as_str().into())];
        if !is_readable(&options) {
            is_readable(&ReadOptions { clean: true, ..options }).then(|| settings.push(("clean", true.into())))?;
        }
        Some(self.build_source_fix(format!("Read it as {name}"), &settings))
    }
}
