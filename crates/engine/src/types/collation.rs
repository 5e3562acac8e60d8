//! How text is compared, and which characters a column can hold.
//!
//! Two texts are equal exactly if they fold to the same text. Printable ASCII folds to itself or to upper case under every
//! collation, which the fast paths rely on.

use std::borrow::Cow;
use std::cmp::Ordering;

use unicode_normalization::UnicodeNormalization;

use super::unescape_byte;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Collation {
    pub(crate) ignores_case: bool,
    pub(crate) ignores_trailing_blanks: bool,
    pub(crate) weights: Weights,
    pub(crate) character_set: CharacterSet,
}

/// Which characters are equal, apart from their case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Weights {
    #[default]
    CodePoint,
    /// The primary weights of the Unicode Collation Algorithm 9.0: accents and control characters do not count.
    Unicode9,
    /// The same order, with accents as a tie-breaker.
    Unicode9Accented,
    /// Version 4.0, in which all supplementary characters are equal.
    Unicode4,
    /// One character for another: a Latin, Greek or Cyrillic letter is its base letter, and all supplementary characters are equal.
    General,
    /// Like `General` for Latin-1, except that Å, Ä and Ö follow Z, and Ü is Y.
    Swedish,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum CharacterSet {
    #[default]
    Unicode,
    /// Unicode without supplementary characters.
    BasicPlane,
    Windows1252,
    Ascii,
    /// Any bytes, as `escape_bytes` writes them.
    Binary,
}

impl CharacterSet {
    pub(crate) fn contains(self, character: char) -> bool {
        match self {
            Self::Unicode => unescape_byte(character).is_none(),
            Self::BasicPlane => character <= '\u{FFFF}',
            Self::Windows1252 => {
                character.is_ascii() || !encoding_rs::WINDOWS_1252.encode(character.encode_utf8(&mut [0; 4])).2
            }
            Self::Ascii => character.is_ascii(),
            Self::Binary => true,
        }
    }

    /// The most bytes that one character takes.
    pub(crate) fn get_max_character_bytes(self) -> u32 {
        match self {
            Self::Unicode => 4,
            Self::BasicPlane => 3,
            Self::Windows1252 | Self::Ascii | Self::Binary => 1,
        }
    }
}

/// ASCII whitespace and punctuation in ascending order of weight. Digits and letters follow.
const UNICODE_9_ORDER: &str = "\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
const UNICODE_4_ORDER: &str = "\t\n\x0B\x0C\r `^_-,;:!?.'\"()[]{}@$*/\\&#%+<=>|~";

impl Collation {
    pub(crate) const CODE_POINT: Self = Self {
        ignores_case: false,
        ignores_trailing_blanks: false,
        weights: Weights::CodePoint,
        character_set: CharacterSet::Unicode,
    };

    pub fn fold(self, text: &str) -> Cow<'_, str> {
        let text = self.trim(text);
        match self.weights {
            Weights::CodePoint if !self.ignores_case => text.into(),
            Weights::CodePoint => text.chars().map(to_upper_case).collect(),
            _ => self.fold_by_weights(text).into(),
        }
    }

    #[inline(never)]
    fn fold_by_weights(self, text: &str) -> String {
        let mut folded = String::with_capacity(text.len());
        match self.weights {
            Weights::Unicode9Accented if self.ignores_case => {
                folded.extend(text.nfkd().filter(|&character| !is_ignorable(character)).map(to_upper_case));
            }
            Weights::Unicode9Accented => folded.extend(text.nfd().filter(|&character| !is_ignorable(character))),
            Weights::General => folded.extend(text.chars().map(fold_general)),
            Weights::Swedish => folded.extend(text.chars().map(fold_swedish)),
            _ => text.chars().for_each(|character| push_primary_letters(character, self.weights, &mut folded)),
        }
        folded.truncate(self.trim(&folded).len());
        folded
    }

    /// Whether `text` is ASCII that folds without regard to `weights`.
    #[inline]
    pub(super) fn folds_as_ascii(self, text: &str) -> bool {
        if self.weights == Weights::CodePoint {
            text.is_ascii()
        } else {
            text.bytes().all(|byte| (b' '..0x7F).contains(&byte))
        }
    }

    pub(super) fn trim(self, text: &str) -> &str {
        if self.ignores_trailing_blanks && text.ends_with(' ') { text.trim_end_matches(' ') } else { text }
    }

    pub(super) fn compare(self, left: &str, right: &str) -> Ordering {
        let left = self.trim(left);
        let right = self.trim(right);
        if self.weights != Weights::CodePoint {
            self.compare_by_weights(left, right)
        } else if self.ignores_case && left.is_ascii() && right.is_ascii() {
            left.bytes().map(|byte| byte.to_ascii_uppercase()).cmp(right.bytes().map(|byte| byte.to_ascii_uppercase()))
        } else if self.ignores_case {
            left.chars().map(to_upper_case).cmp(right.chars().map(to_upper_case))
        } else {
            left.cmp(right)
        }
    }

    #[inline(never)]
    fn compare_by_weights(self, left: &str, right: &str) -> Ordering {
        if self.weights == Weights::Unicode9Accented {
            let ordering = [Weights::Unicode9, Weights::Unicode9Accented].map(|weights| Self {
                ignores_case: true,
                weights,
                ..self
            });
            let compare_folded = |collation: Self| collation.fold(left).cmp(&collation.fold(right));
            // Lower case sorts first.
            return ordering[0]
                .compare_by_weights(left, right)
                .then_with(|| compare_folded(ordering[1]))
                .then_with(|| compare_folded(self).reverse());
        }
        let order = match self.weights {
            Weights::Unicode9 => UNICODE_9_ORDER,
            Weights::Unicode4 => UNICODE_4_ORDER,
            _ => "",
        };
        let get_rank = |character: char| match character {
            '0'..='9' | 'A'..='Z' => 0x100 + character as usize,
            _ => order.find(character).unwrap_or(0x100 + character as usize),
        };
        if self.folds_as_ascii(left) && self.folds_as_ascii(right) {
            let get_byte_rank = |byte: u8| get_rank(byte.to_ascii_uppercase().into());
            return left.bytes().map(get_byte_rank).cmp(right.bytes().map(get_byte_rank));
        }
        self.fold(left).chars().map(get_rank).cmp(self.fold(right).chars().map(get_rank))
    }
}

/// Maps one character to one, as databases do: `ß` stays `ß`.
pub fn to_upper_case(character: char) -> char {
    let mut upper = character.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(character) } else { character }
}

/// Whether `character` has no weight at any level.
fn is_ignorable(character: char) -> bool {
    matches!(character, '\0'..='\x08' | '\x0E'..='\x1F' | '\x7F'..='\u{84}' | '\u{86}'..='\u{9F}')
        || matches!(character, '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}')
        || matches!(character, '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}')
}

/// Whether `character` is a combining accent, a Hebrew or Arabic vowel point, or a kana voicing mark.
fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{362}' | '\u{483}'..='\u{489}' | '\u{591}'..='\u{5BD}' | '\u{5BF}' | '\u{5C1}' | '\u{5C2}')
        || matches!(character, '\u{64B}'..='\u{658}' | '\u{670}' | '\u{20D0}'..='\u{20EA}' | '\u{3099}' | '\u{309A}')
}

/// Appends the letters that have the primary weights of `character`.
fn push_primary_letters(character: char, weights: Weights, folded: &mut String) {
    let is_version_9 = weights == Weights::Unicode9;
    match character {
        ' '..='~' => return folded.push(character.to_ascii_uppercase()),
        '\u{10000}'.. if !is_version_9 => return folded.push(char::REPLACEMENT_CHARACTER),
        // Despite their decomposition, these are not variants of another character.
        'Й' | 'й' | '\u{622}'..='\u{626}' | '¨' | '¯' | '´' | '¸' | '\u{2D8}'..='\u{2DD}' => {
            return folded.push(to_upper_case(character));
        }
        _ => {}
    }
    for part in character.nfkd().filter(|&part| !is_ignorable(part) && !is_accent(part)) {
        match to_upper_case(part) {
            _ if part == 'ı' => folded.push(part),
            'ß' | 'ẞ' => *folded += "SS",
            'Œ' => *folded += "OE",
            'Æ' if is_version_9 => *folded += "AE",
            'Ø' if is_version_9 => folded.push('O'),
            'Đ' | 'Ð' if is_version_9 => folded.push('D'),
            'Ħ' if is_version_9 => folded.push('H'),
            'Ł' if is_version_9 => folded.push('L'),
            'Ґ' if is_version_9 => folded.push('Г'),
            '\u{AD}' | '\u{640}' if is_version_9 => {}
            kana @ ('ぁ'..='ゖ' | 'ァ'..='ヶ') => folded.push(fold_kana(kana)),
            upper => folded.push(upper),
        }
    }
}

/// Returns the full-size hiragana for `kana`.
fn fold_kana(kana: char) -> char {
    const KATAKANA_OFFSET: u32 = 'ァ' as u32 - 'ぁ' as u32;
    let code = u32::from(kana) - if kana >= 'ァ' { KATAKANA_OFFSET } else { 0 };
    let is_small = char::from_u32(code).is_some_and(|hiragana| "ぁぃぅぇぉっゃゅょゎ".contains(hiragana));
    char::from_u32(code + u32::from(is_small)).unwrap_or(kana)
}

fn fold_general(character: char) -> char {
    match character {
        'ß' => 'S',
        'Й' | 'й' => 'Й',
        'À'..='\u{4FF}' | '\u{1E00}'..='\u{1FFF}' if character.is_alphabetic() => {
            to_upper_case(character.nfd().next().unwrap_or(character))
        }
        '\u{10000}'.. => char::REPLACEMENT_CHARACTER,
        _ => to_upper_case(character),
    }
}

fn fold_swedish(character: char) -> char {
    match character {
        'Å' | 'å' => '[',
        'Ä' | 'ä' | 'Æ' | 'æ' => '\\',
        'Ö' | 'ö' => ']',
        'Ü' | 'ü' => 'Y',
        'Ð' | 'ð' => 'D',
        'ß' | '\u{80}'..='¿' | 'ÿ'.. => character,
        _ => fold_general(character),
    }
}
