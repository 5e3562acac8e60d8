//! Writes records in a random COPY syntax, and mutates the resulting bytes. It shares no code with the engine.

use crate::differential::{Random, mutate_bytes};

#[derive(Debug, Clone)]
pub struct FileSyntax {
    pub is_csv: bool,
    pub delimiter: char,
    pub quote: char,
    pub escape: char,
    pub null_marker: &'static str,
    pub default_marker: Option<&'static str>,
    pub has_header: bool,
    line_terminator: &'static str,
    quote_percent: usize,
}

impl FileSyntax {
    pub fn generate(random: &mut Random, is_csv: bool) -> Self {
        let mut pick_character = |choices: &str| choices.chars().nth(random.next_below(choices.len())).unwrap();
        let delimiter = pick_character(if is_csv { ",,,,,;;|\t" } else { "\t\t\t\t,|;" });
        let quote = pick_character("\"\"\"\"\"\"\"'");
        let escape = pick_character(&format!("{quote}{quote}{quote}{quote}\\"));
        Self {
            is_csv,
            delimiter,
            quote,
            escape,
            null_marker: random.pick(if is_csv { "||||NULL|\\N" } else { "\\N|\\N|\\N||NULL" }),
            default_marker: random.next_bool_with_percent(10).then(|| random.pick("\\D|DEFAULT")),
            has_header: random.next_bool_with_percent(50),
            line_terminator: random.pick("\n|\n|\n|\n|\r\n|\r\n|\r"),
            quote_percent: [0, 0, 30, 100][random.next_below(4)],
        }
    }

    /// An empty field is written as the NULL marker.
    pub fn write_file(&self, names: &[String], records: &[Vec<String>], random: &mut Random) -> Vec<u8> {
        let mut text = String::new();
        if self.has_header {
            text = names.join(&self.delimiter.to_string()) + self.line_terminator;
        }
        for fields in records {
            let fields = Vec::from_iter(fields.iter().map(|field| self.format_field(field, random)));
            text += &(fields.join(&self.delimiter.to_string()) + self.line_terminator);
        }
        if random.next_bool_with_percent(15) {
            text.truncate(text.len() - self.line_terminator.len());
        }
        text.into_bytes()
    }

    fn format_field(&self, field: &str, random: &mut Random) -> String {
        let escape_characters = |special: &[char], escape: char| -> String {
            field.chars().flat_map(|next| special.contains(&next).then_some(escape).into_iter().chain([next])).collect()
        };
        match self.default_marker {
            Some(marker) if random.next_bool_with_percent(4) => marker.into(),
            _ if field.is_empty() && random.next_bool_with_percent(85) => self.null_marker.into(),
            _ if !self.is_csv => escape_characters(&['\\', self.delimiter], '\\').replace('\n', "\\n"),
            _ if field.contains([self.delimiter, self.quote, '\n'])
                || random.next_bool_with_percent(self.quote_percent) =>
            {
                format!("{0}{1}{0}", self.quote, escape_characters(&[self.quote, self.escape], self.escape))
            }
            _ => field.into(),
        }
    }

    /// Applies up to three random mutations to `bytes`.
    pub fn mutate_file(&self, bytes: &mut Vec<u8>, random: &mut Random) {
        let syntax_bytes = [self.delimiter as u8, self.quote as u8, b'\r', b'\n'];
        mutate_bytes(bytes, &syntax_bytes, random, |random| {
            vec![
                self.delimiter.to_string(),
                self.quote.to_string(),
                format!("{0}{0}", self.quote),
                self.escape.to_string(),
                self.null_marker.into(),
                self.line_terminator.into(),
                format!("{0}{1}{0}", self.quote, self.line_terminator),
                format!("{0}\\.{0}", self.line_terminator),
                format!("{}{}", self.line_terminator, self.delimiter.to_string().repeat(1 + random.next_below(3))),
                "é".repeat(40 + random.next_below(20)),
            ]
        });
    }
}
