//! A cursor over the arguments of a dot command.

use crate::text::truncate_for_display;

/// Parses the unconsumed rest of a command. Each error is a cause for the user, as a clause.
pub(super) struct ArgumentParser<'a> {
    pub remaining: &'a str,
}

impl<'a> ArgumentParser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { remaining: text }
    }

    fn skip_separators(&mut self) {
        self.remaining =
            self.remaining.trim_start_matches(|character: char| character.is_whitespace() || ",()".contains(character));
    }

    pub fn consume(&mut self, word: &str) -> bool {
        self.skip_separators();
        let is_word = word.starts_with(|first: char| first.is_alphabetic());
        let rest = self
            .remaining
            .get(..word.len())
            .filter(|start| start.eq_ignore_ascii_case(word))
            .map(|_| &self.remaining[word.len()..]);
        let rest = rest.filter(|rest| !(is_word && rest.starts_with(|character: char| character.is_alphabetic())));
        rest.map(|rest| self.remaining = rest).is_some()
    }

    pub fn parse_word(&mut self) -> String {
        self.skip_separators();
        let (word, rest) = self.remaining.split_at(
            self.remaining
                .find(|character: char| !character.is_alphanumeric() && character != '_')
                .unwrap_or(self.remaining.len()),
        );
        self.remaining = rest;
        word.to_uppercase()
    }

    pub fn parse_command_name(&mut self) -> String {
        self.consume("SET");
        self.parse_word()
    }

    pub fn parse_number(&mut self) -> Result<u32, String> {
        self.consume("=");
        let word = self.parse_word();
        word.parse()
            .map_err(|_| format!("it has `{}` in place of a number", truncate_for_display(&(word + self.remaining))))
    }

    pub fn peek_number(&mut self) -> bool {
        self.skip_separators();
        self.remaining.starts_with(|character: char| character.is_ascii_digit())
    }

    pub fn parse_quoted(&mut self) -> Option<&'a str> {
        self.remaining = self.remaining.trim_start_matches(' ');
        let quote = self.remaining.chars().next().filter(|first| matches!(first, '\'' | '"'))?;
        let (inner, rest) = self.remaining[1..].split_once(quote)?;
        self.remaining = rest;
        Some(inner)
    }

    pub fn is_at_end(&mut self) -> bool {
        self.skip_separators();
        self.remaining.is_empty()
    }

    pub fn format_unsupported_error(&self) -> String {
        format!("it has the option `{}`", truncate_for_display(self.remaining))
    }

    /// Parses a word, or text in quotes.
    pub fn parse_name(&mut self) -> String {
        self.parse_quoted().map_or_else(|| self.parse_word(), str::to_owned)
    }

    /// Parses ON or OFF. The default is ON.
    pub fn parse_switch(&mut self) -> bool {
        self.consume("ON") || !self.consume("OFF")
    }

    /// Moves past one word or one other character.
    pub fn skip_token(&mut self) {
        if self.parse_word().is_empty() {
            self.remaining = &self.remaining[self.remaining.ceil_char_boundary(1)..];
        }
    }

    /// Parses `FILE = path` if it is next. An unquoted path can contain spaces, and ends at a comma or at one of `options`.
    pub fn parse_file_option(&mut self, options: &[&str]) -> Option<&'a str> {
        (self.consume("FILE") || self.consume("DDNAME") || self.consume("DD")).then_some(())?;
        self.consume("=");
        if let Some(path) = self.parse_quoted() {
            return Some(path.trim());
        }
        let text = self.remaining.trim_start();
        let starts_option = |rest: &str| {
            let word = rest.split([' ', '\t', '=', ',']).next().unwrap_or_default();
            let word = word.trim_end_matches(|character: char| character.is_ascii_digit());
            options.iter().any(|option| option.eq_ignore_ascii_case(word))
        };
        let ends_path = |&(offset, separator): &(usize, &str)| separator == "," || starts_option(&text[offset + 1..]);
        let end = text.match_indices([',', ' ', '\t']).find(ends_path).map_or(text.len(), |(offset, _)| offset);
        self.remaining = &text[end..];
        Some(text[..end].trim_end())
    }
}
