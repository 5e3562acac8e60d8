//! Translates POSIX regular expressions with Perl's escapes, and SIMILAR TO patterns, into regex-lite's syntax.
//!
//! regex-lite knows only ASCII letters, so classes of letters and case folding are written out. Back references, lookaround,
//! word boundaries, lazy quantifiers and invalid syntax are not simulated.

use std::fmt::Write;
use std::str::Chars;

use super::text::to_lower_case;
use crate::types::to_upper_case;

/// No letter is assigned above this code point.
const LAST_LETTER: char = '\u{33479}';

pub struct Translation {
    pub syntax: String,
    /// Whether the first match in priority order, which regex-lite finds, may be shorter than the longest, which POSIX asks for.
    pub is_ambiguous: bool,
}

/// The pattern or a parenthesized group, while it is being read.
#[derive(Default)]
struct Group {
    /// For each finished or open branch, its translated atoms and quantifiers.
    branches: Vec<Vec<String>>,
}

impl Group {
    /// Whether two branches can match at one position with different lengths.
    fn is_ambiguous(&self) -> bool {
        let differ = |left: &[String], right: &[String]| {
            let is_trim_pair = left.first().is_some_and(|atom| atom == "^")
                && right.split_last().is_some_and(|(last, rest)| last == "$" && *rest == left[1..]);
            let is_required = |atoms: &[String], index: usize| {
                is_single_character(&atoms[index]) && !atoms.get(index + 1).is_some_and(|next| is_optional(next))
            };
            let shared_count = left.len().min(right.len());
            let mut fixed_indexes =
                (0..shared_count).take_while(|&index| is_required(left, index) && is_required(right, index));
            is_trim_pair || fixed_indexes.any(|index| are_disjoint(&left[index], &right[index]))
        };
        let mut branches = self.branches.iter().enumerate();
        branches.any(|(index, left)| self.branches[index + 1..].iter().any(|right| !differ(left, right)))
    }
}

fn is_optional(token: &str) -> bool {
    token.starts_with(['?', '*']) || token.starts_with("{0")
}

fn is_quantifier(token: &str) -> bool {
    token.starts_with(['?', '*', '+', '{'])
}

fn is_single_character(token: &str) -> bool {
    token.starts_with(['\\', '['])
}

/// Whether no character matches both atoms. It is only proved if one of them lists its characters singly.
fn are_disjoint(left: &str, right: &str) -> bool {
    let excludes = |listed: &str, other: &str| {
        let Some(class) = regex_lite::Regex::new(other).ok().filter(|_| is_single_character(other)) else {
            return false;
        };
        let is_excluded = |code: &str| {
            let character = u32::from_str_radix(code.trim_prefix("\\x{"), 16).ok().and_then(char::from_u32);
            character.is_some_and(|character| !class.is_match(&character.to_string()))
        };
        listed.strip_circumfix('[', ']').unwrap_or(listed).split_terminator('}').all(is_excluded)
    };
    excludes(left, right) || excludes(right, left)
}

fn write_range(first: char, last: char, class: &mut String) {
    // Writing to a string cannot fail.
    let _ = write!(class, "\\x{{{:x}}}", u32::from(first));
    if last != first {
        let _ = write!(class, "-\\x{{{:x}}}", u32::from(last));
    }
}

fn write_matching(last: char, predicate: impl Fn(char) -> bool, class: &mut String) {
    let mut range = None;
    for character in '\0'..=last {
        if predicate(character) {
            range = Some((range.map_or(character, |(first, _)| first), character));
        } else if let Some((first, last)) = range.take() {
            write_range(first, last, class);
        }
    }
    range.into_iter().for_each(|(first, last)| write_range(first, last, class));
}

struct Translator<'a> {
    rest: Chars<'a>,
    ignores_case: bool,
}

/// What an escape or an item in brackets stands for.
enum Item {
    Character(char),
    /// The ranges of a class, without brackets.
    Class(String),
}

impl Translator<'_> {
    fn consume(&mut self, prefix: &str) -> bool {
        self.rest.as_str().strip_prefix(prefix).map(|after| self.rest = after.chars()).is_some()
    }

    fn consume_until(&mut self, end: &str) -> Option<&str> {
        let (content, after) = self.rest.as_str().split_once(end)?;
        self.rest = after.chars();
        Some(content)
    }

    fn parse_escape(&mut self) -> Option<Item> {
        Some(match self.rest.next()? {
            'd' => build_named_class("digit")?,
            's' => build_named_class("space")?,
            'w' => build_named_class("word")?,
            'n' => Item::Character('\n'),
            'r' => Item::Character('\r'),
            't' => Item::Character('\t'),
            'f' => Item::Character('\x0C'),
            marker @ ('u' | 'x') => {
                let digit_count = self.rest.clone().take_while(char::is_ascii_hexdigit).count();
                let (digits, after) =
                    self.rest.as_str().split_at(if marker == 'u' { digit_count.min(4) } else { digit_count });
                self.rest = after.chars();
                (marker == 'x' || digits.len() == 4).then_some(())?;
                Item::Character(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?)
            }
            other if other.is_alphanumeric() => return None,
            other => Item::Character(other),
        })
    }

    fn parse_bracket_item(&mut self) -> Option<Item> {
        if self.consume("[:") {
            let ignores_case = self.ignores_case;
            let name = self.consume_until(":]")?;
            return build_named_class(if ignores_case && matches!(name, "upper" | "lower") { "alpha" } else { name });
        }
        match self.rest.next()? {
            '[' if self.rest.as_str().starts_with(['.', '=']) => None,
            '\\' => self.parse_escape(),
            other => Some(Item::Character(other)),
        }
    }

    /// Writes a range, and the other case of its letters if case is ignored.
    fn write_folded_range(&self, first: char, last: char, class: &mut String) {
        write_range(first, last, class);
        for character in (first..=last.min(LAST_LETTER)).take_while(|_| self.ignores_case) {
            let variants = [to_lower_case(character), to_upper_case(character)];
            variants
                .into_iter()
                .filter(|variant| !(first..=last).contains(variant))
                .for_each(|variant| write_range(variant, variant, class));
        }
    }

    fn parse_brackets(&mut self) -> Option<String> {
        let mut class = String::from(if self.consume("^") { "[^" } else { "[" });
        loop {
            let item = self.parse_bracket_item()?;
            let is_range = !self.rest.as_str().starts_with("-]") && self.consume("-");
            match (item, is_range) {
                (Item::Class(ranges), false) => class += &ranges,
                (Item::Character(character), false) => self.write_folded_range(character, character, &mut class),
                (Item::Character(first), true) => match self.parse_bracket_item()? {
                    Item::Character(last) if first <= last => self.write_folded_range(first, last, &mut class),
                    _ => return None,
                },
                (Item::Class(_), true) => return None,
            }
            if self.consume("]") {
                return Some(class + "]");
            }
            // A range cannot share an end with another.
            (!is_range || !self.rest.as_str().starts_with('-') || self.rest.as_str().starts_with("-]")).then_some(())?;
        }
    }

    fn format_item(&self, item: Item) -> String {
        match item {
            Item::Class(ranges) => format!("[{ranges}]"),
            Item::Character(character) if self.ignores_case && character.is_alphabetic() => {
                let mut class = String::from("[");
                self.write_folded_range(character, character, &mut class);
                class + "]"
            }
            Item::Character(character) => format!("\\x{{{:x}}}", u32::from(character)),
        }
    }

    /// Translates the atom or quantifier that starts with `first`, which is no parenthesis or bar.
    fn parse_token(&mut self, first: char) -> Option<String> {
        Some(match first {
            '^' | '$' | '.' | '?' | '*' | '+' => first.into(),
            '[' => self.parse_brackets()?,
            '{' if self.rest.as_str().starts_with(|next: char| next.is_ascii_digit()) => {
                let bounds = self.consume_until("}")?;
                bounds.split(',').all(|bound| bound.is_empty() || bound.parse::<u8>().is_ok()).then_some(())?;
                format!("{{{bounds}}}")
            }
            '\\' if let Some((_, name)) = [("D", "digit"), ("S", "space"), ("W", "word")]
                .into_iter()
                .find(|(letter, _)| self.consume(letter)) =>
            {
                self.format_item(build_named_class(name)?).replacen('[', "[^", 1)
            }
            '\\' if self.consume("A") => "^".into(),
            '\\' if self.consume("Z") => "$".into(),
            '\\' => self.parse_escape().map(|item| self.format_item(item))?,
            other => self.format_item(Item::Character(other)),
        })
    }
}

/// Letters and spaces are Unicode's, as in a UTF-8 locale.
fn build_named_class(name: &str) -> Option<Item> {
    let (last, predicate): (char, fn(char) -> bool) = match name {
        "digit" => ('9', |character| character.is_ascii_digit()),
        "xdigit" => ('f', |character| character.is_ascii_hexdigit()),
        "blank" => (' ', |character| matches!(character, ' ' | '\t')),
        "cntrl" => ('\u{9F}', char::is_control),
        "ascii" => ('\x7F', |_| true),
        "space" => ('\u{3000}', |character| character.is_whitespace() && !"\u{A0}\u{2007}\u{202F}".contains(character)),
        "alpha" => (LAST_LETTER, char::is_alphabetic),
        "upper" => (LAST_LETTER, char::is_uppercase),
        "lower" => (LAST_LETTER, char::is_lowercase),
        "alnum" => (LAST_LETTER, |character| character.is_alphabetic() || character.is_ascii_digit()),
        "word" => (LAST_LETTER, |character| character.is_alphabetic() || matches!(character, '0'..='9' | '_')),
        _ => return None,
    };
    let mut ranges = String::new();
    write_matching(last, predicate, &mut ranges);
    Some(Item::Class(ranges))
}

/// `None` if `pattern` is not simulated. `needs_extent` says whether the caller needs [`Translation::is_ambiguous`].
pub fn translate_regex(pattern: &str, ignores_case: bool, needs_extent: bool) -> Option<Translation> {
    let mut translator = Translator { rest: pattern.chars(), ignores_case };
    translator.ignores_case |= translator.consume("(?i)");
    let new_group = || Group { branches: vec![Vec::new()] };
    let mut groups = vec![new_group()];
    let mut translation = Translation { syntax: "(?s)".into(), is_ambiguous: false };
    while let Some(first) = translator.rest.next() {
        let token = match first {
            '(' => {
                translation.syntax += if translator.consume("?:") { "(?:" } else { "(" };
                groups.push(new_group());
                continue;
            }
            '|' => {
                translation.syntax.push('|');
                groups.last_mut()?.branches.push(Vec::new());
                continue;
            }
            ')' => {
                let group = groups.pop()?;
                // An optional group after a repetition can lose its first character to it.
                let is_quantified = is_quantifier(translator.rest.as_str());
                let overlaps = matches!(groups.last()?.branches.last()?.as_slice(), [.., atom, quantifier]
                    if needs_extent && is_quantified && is_quantifier(quantifier)
                        && !group.branches.iter().all(|branch| branch.first().is_some_and(|next| are_disjoint(atom, next))));
                translation.is_ambiguous |= overlaps || needs_extent && group.is_ambiguous();
                ")".into()
            }
            _ => translator.parse_token(first)?,
        };
        let branch = groups.last_mut()?.branches.last_mut()?;
        let is_repeatable = branch.last().is_some_and(|last| !is_quantifier(last) && last != "^" && last != "$");
        (is_repeatable || !is_quantifier(&token)).then_some(())?;
        translation.syntax += &token;
        branch.push(token);
    }
    translation.is_ambiguous |= needs_extent && groups.pop()?.is_ambiguous();
    Some(translation)
}

/// Rewrites a SIMILAR TO pattern as a regular expression. `None` if it is not simulated.
pub fn convert_similar_pattern(pattern: &str, escape: Option<char>) -> Option<String> {
    let mut regex = String::from("^(?:");
    let mut bracket_depth = 0_usize;
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            _ if Some(character) == escape => regex.extend(['\\', characters.next().filter(|next| *next != '"')?]),
            '\\' => regex += "\\\\",
            '[' | ']' => {
                (character == '[' || !regex.ends_with('[') && !regex.ends_with("[^")).then_some(())?;
                bracket_depth = if character == '[' { bracket_depth + 1 } else { bracket_depth.saturating_sub(1) };
                regex.push(character);
            }
            _ if bracket_depth > 0 => regex.push(character),
            '%' => regex += ".*",
            '_' => regex.push('.'),
            '(' => regex += "(?:",
            '.' | '^' | '$' => regex.extend(['\\', character]),
            _ => regex.push(character),
        }
    }
    Some(regex + ")$")
}
