//! Writes records in a random syntax of LOAD DATA, and mutates the resulting bytes. It shares no code with the engine.

use crate::differential::{Random, mutate_bytes};
use crate::test_case::Record;

#[derive(Debug, Clone)]
pub struct FileSyntax {
    pub field_terminator: &'static str,
    /// Empty if there is none, as are the next two.
    pub quote: &'static str,
    pub escape: &'static str,
    pub line_prefix: &'static str,
    pub line_terminator: &'static str,
    pub has_header: bool,
}

impl FileSyntax {
    pub fn generate(random: &mut Random) -> Self {
        Self {
            field_terminator: random.pick(",|,|,|,|\t|\t|;|::|, "),
            quote: random.pick("||\"|\"|\"|'"),
            escape: random.pick("\\|\\|\\|\\|\\|||\"|^"),
            line_prefix: if random.next_bool_with_percent(5) { ">>" } else { "" },
            line_terminator: random.pick("\n|\n|\n|\n|\n|\n|\r\n|\r\n|\r\n|\r|#\n"),
            has_header: random.next_bool_with_percent(40),
        }
    }

    /// Formats the clauses from FIELDS to IGNORE. Some contradict the file, as a careless script's do.
    pub fn format_clauses(&self, random: &mut Random) -> String {
        let mut format_option = |keywords: &str, value: &str, default: &str| {
            let is_omitted = random.next_bool_with_percent(if value == default { 85 } else { 5 });
            let literal = match random.next_bool_with_percent(5) && !value.is_empty() {
                true => format!("0x{}", String::from_iter(value.bytes().map(|byte| format!("{byte:02X}")))),
                false => quote_literal(value),
            };
            if is_omitted { String::new() } else { format!(" {} BY {literal}", random.pick(keywords)) }
        };
        let field_options = [
            format_option("TERMINATED", self.field_terminator, "\t"),
            format_option("ENCLOSED|OPTIONALLY ENCLOSED", self.quote, ""),
            format_option("ESCAPED", self.escape, "\\"),
        ];
        let line_options =
            [format_option("STARTING", self.line_prefix, ""), format_option("TERMINATED", self.line_terminator, "\n")];
        let mut clauses = String::new();
        for (keyword, options) in
            [(random.pick("FIELDS|FIELDS|columns"), field_options.concat()), ("LINES", line_options.concat())]
        {
            clauses.extend((!options.is_empty()).then(|| format!("\n  {keyword}{options}")));
        }
        if random.next_bool_with_percent(if self.has_header { 95 } else { 3 }) {
            clauses += &random.join(&["\n  IGNORE ", "1|1|1|1|1|2", " LINES| ROWS"]);
        }
        clauses
    }

    pub fn write_file(&self, names: &[String], records: &[Record], random: &mut Random) -> Vec<u8> {
        let quote_percent = if self.quote.is_empty() { 0 } else { [0, 30, 100][random.next_below(3)] };
        let ragged_percent = if records.len() < 100 && random.next_bool_with_percent(25) { 20 } else { 0 };
        let mut text = String::new();
        if self.has_header {
            text = names.join(self.field_terminator) + self.line_terminator;
        }
        for record in records {
            let mut fields =
                Vec::from_iter(record.iter().map(|field| self.format_field(field.as_deref(), quote_percent, random)));
            if random.next_bool_with_percent(ragged_percent) {
                fields.resize(fields.len() + random.next_below(4) - 1, random.pick("|7").into());
            }
            text += &[self.line_prefix, &fields.join(self.field_terminator), self.line_terminator].concat();
        }
        if random.next_bool_with_percent(15) {
            text.truncate(text.len() - self.line_terminator.len());
        }
        text.into_bytes()
    }

    fn format_field(&self, field: Option<&str>, quote_percent: usize, random: &mut Random) -> String {
        let Some(field) = field else { return random.pick(&format!("{0}N|{0}N|{0}N|NULL|", self.escape)).into() };
        let has_terminator = field.contains(self.field_terminator) || field.contains('\n');
        if !self.quote.is_empty()
            && (has_terminator || field.contains(self.quote) || random.next_bool_with_percent(quote_percent))
        {
            return format!("{0}{1}{0}", self.quote, field.replace(self.quote, &self.quote.repeat(2)));
        }
        field.replace(self.field_terminator, &format!("{}{}", self.escape, self.field_terminator))
    }

    pub fn mutate_file(&self, bytes: &mut Vec<u8>, random: &mut Random) {
        let Self { field_terminator, quote, escape, line_prefix, line_terminator, .. } = *self;
        let syntax_bytes = [field_terminator, quote, line_terminator, "\r\n"].concat();
        mutate_bytes(bytes, syntax_bytes.as_bytes(), random, |_| {
            let sequences =
                [field_terminator, quote, escape, line_prefix, line_terminator, "NULL", &field_terminator[..1]];
            let pairs = [
                [quote, quote],
                [quote, line_terminator],
                [escape, "N"],
                [escape, line_terminator],
                [line_terminator, field_terminator],
            ];
            Vec::from_iter(sequences.map(String::from).into_iter().chain(pairs.map(|pair| pair.concat())))
        });
    }
}

pub fn quote_literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "''").replace('\n', "\\n").replace('\r', "\\r"))
}
