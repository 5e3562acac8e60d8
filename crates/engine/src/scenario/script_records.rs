//! Takes the records out of a script, so that it can be shared: its inline COPY data and the constants of its INSERTs.
//!
//! The scan is lexical and does not depend on a run, so it also covers a branch that is not taken and a statement that does
//! not parse. If the end of a string cannot be told, the rest of the script is dropped.

use std::collections::BTreeSet;
use std::ops::Range;

use super::pseudonyms::Pseudonyms;
use crate::dialect::Dialect;
use crate::loaders::ScriptLexer;
use crate::sql::script_lexer::{Lexer, Token, TokenKind};

/// Masks the scripts of one job, so that a value has the same pseudonym in all of them.
#[derive(Default)]
pub struct RecordMasker {
    lexer: Option<&'static ScriptLexer>,
    pseudonyms: Pseudonyms,
    /// The strings outside any INSERT, such as the labels of an enum. They are shared anyway, and so keep their value.
    code_strings: BTreeSet<Vec<u8>>,
    /// Whether inline data stays in its script, with pseudonyms for its fields.
    pub keeps_data_inline: bool,
    /// The data that has been removed, in order.
    pub inline_data: Vec<InlineData>,
}

/// The lines after a COPY FROM STDIN. The masked script reads them from the file `file_name`.
pub struct InlineData {
    pub file_name: String,
    pub text: String,
}

/// Where a script has records.
enum Part<'a> {
    /// An INSERT of constants, with the indexes of the tokens that are values.
    Insert(&'a [Token<'a>], Vec<usize>),
    Code(&'a [Token<'a>]),
    /// The word STDIN, the data, and the offset after its terminator.
    Copy(Range<usize>, Range<usize>, usize),
    /// The text from this offset on cannot be split into tokens.
    Unreadable(usize),
}

impl RecordMasker {
    /// `scripts` are all that will be masked, and those that define their tables.
    pub fn new<'a>(dialect: Dialect, scripts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut masker = Self { lexer: find_lexer(dialect), ..Self::default() };
        for script in scripts {
            visit_parts(masker.lexer, script, &mut |part| {
                let Part::Code(tokens) = part else { return };
                masker.code_strings.extend(tokens.iter().filter_map(|token| match &token.kind {
                    TokenKind::String(value) => Some(value.clone()),
                    _ => None,
                }));
            });
        }
        masker
    }

    /// Returns whether `script` has any records, and whether it has inline COPY data.
    pub fn find_records(dialect: Dialect, script: &str) -> (bool, bool) {
        let mut has_inserts = false;
        let mut has_inline_data = false;
        visit_parts(find_lexer(dialect), script, &mut |part| {
            has_inserts |= matches!(part, Part::Insert(..) | Part::Unreadable(_));
            has_inline_data |= matches!(part, Part::Copy(..));
        });
        (has_inserts || has_inline_data, has_inline_data)
    }

    pub fn mask_script(&mut self, script: &str) -> String {
        let mut masked = String::new();
        let mut offset = 0;
        let mut previous_end = 0;
        let mut replace = |range: Range<usize>, text: &str| {
            masked.extend([&script[offset..range.start], text]);
            offset = range.end;
        };
        visit_parts(self.lexer, script, &mut |part| match part {
            Part::Code(tokens) => previous_end = tokens.last().map_or(previous_end, get_end),
            Part::Insert(tokens, value_indexes) => {
                for (index, token) in tokens.iter().enumerate() {
                    // A comment within or before the statement may be a row that is commented out.
                    let gap = &script[previous_end..token.start];
                    if (index > 0 || gap.to_ascii_lowercase().contains("values")) && !gap.trim().is_empty() {
                        replace(previous_end..token.start, &format!("{} ", "\n".repeat(gap.matches('\n').count())));
                    }
                    if value_indexes.binary_search(&index).is_ok() {
                        replace(token.start..get_end(token), &self.mask_token(token));
                    }
                    previous_end = get_end(token);
                }
            }
            Part::Copy(_, data, end) if self.keeps_data_inline => {
                replace(data.clone(), &self.mask_lines(&script[data]));
                previous_end = end;
            }
            Part::Copy(stdin, data, end) => {
                let file_name = format!("inline-{}.dat", self.inline_data.len() + 1);
                replace(stdin, &format!("'{file_name}'"));
                replace(data.start..end, "");
                self.inline_data.push(InlineData { file_name, text: script[data].to_owned() });
                previous_end = end;
            }
            Part::Unreadable(start) => replace(start..script.len(), ""),
        });
        masked + &script[offset..]
    }

    /// A wrong guess of the delimiter changes the outcome, but discloses nothing, since all other text is masked.
    fn mask_lines(&mut self, data: &str) -> String {
        let first_line = data.lines().next().unwrap_or_default();
        let delimiter = ['\t', '|', ';', ','].into_iter().find(|delimiter| first_line.contains(*delimiter));
        let separators = [delimiter.unwrap_or('\t'), '\r', '\n'];
        let mut masked = String::with_capacity(data.len());
        for piece in data.split_inclusive(separators) {
            let field = piece.trim_end_matches(separators);
            match self.code_strings.contains(field.as_bytes()) {
                true => masked += field,
                false => masked += &self.pseudonyms.get_or_create(field),
            }
            masked += &piece[field.len()..];
        }
        masked
    }

    fn mask_token(&mut self, token: &Token<'_>) -> String {
        match &token.kind {
            TokenKind::String(value) if self.code_strings.contains(value) => token.text.to_owned(),
            TokenKind::String(value) => {
                let pseudonym = self.pseudonyms.get_or_create(&String::from_utf8_lossy(value));
                match self.lexer {
                    Some(lexer) => (lexer.quote_literal)(&pseudonym),
                    None => format!("'{}'", pseudonym.replace('\'', "''")),
                }
            }
            _ if let Some(prefix @ ("0x" | "0b")) = token.text.get(..2) => format!("{prefix:0<0$}", token.text.len()),
            _ => self.pseudonyms.get_or_create(token.text),
        }
    }
}

fn get_end(token: &Token<'_>) -> usize {
    token.start + token.text.len()
}

fn find_line_end(script: &str, offset: usize) -> usize {
    script[offset..].find('\n').map_or(script.len(), |length| offset + length + 1)
}

/// Calls `visit` for each statement or command of `script`, in order.
fn visit_parts(own_lexer: Option<&ScriptLexer>, script: &str, visit: &mut dyn FnMut(Part<'_>)) {
    if let Some(lexer) = own_lexer {
        let mut is_readable = true;
        return (lexer.visit_statements)(script, &mut |tokens| {
            let is_unterminated = |token: &Token<'_>| matches!(token.kind, TokenKind::Unterminated(_));
            if is_readable {
                is_readable = !tokens.iter().any(is_unterminated);
                visit(if is_readable { classify_statement(tokens) } else { Part::Unreadable(tokens[0].start) });
            }
        });
    }
    let mut lexer = Lexer::new(script);
    while let Some(first) = lexer.next() {
        // A client's command ends with its line, and may have an unbalanced quote.
        let is_command = ["\\", ".", "*"].contains(&first.text);
        let mut tokens = vec![first];
        if is_command {
            let line_end = find_line_end(script, lexer.offset);
            let mut line_lexer = Lexer::new(&script[..line_end]);
            line_lexer.offset = std::mem::replace(&mut lexer.offset, line_end);
            tokens.extend(line_lexer);
        }
        while !is_command && tokens.last().is_some_and(|token| !token.matches(";") && !token.matches("\\")) {
            let Some(token) = lexer.next() else { break };
            tokens.push(token);
        }
        // A meta-command such as `\gset` ends the statement before it.
        if let Some(backslash) = tokens.pop_if(|token| !is_command && token.matches("\\")) {
            lexer.offset = backslash.start;
        }
        let is_insert = is_insert(&tokens);
        let is_ambiguous = |token: &Token<'_>| {
            matches!(token.kind, TokenKind::Unterminated(_))
                || (is_insert && token.text.starts_with('\'') && token.text.ends_with("\\'"))
        };
        if !is_command && tokens.iter().any(is_ambiguous) {
            let rest = script[tokens[0].start..].to_ascii_lowercase();
            if is_insert || rest.contains("values") || rest.contains("stdin") {
                return visit(Part::Unreadable(tokens[0].start));
            }
        }
        let is_stdin =
            |pair: &&[Token<'_>]| pair[0].matches("from") && (pair[1].matches("stdin") || pair[1].matches("pstdin"));
        let is_copy = tokens.iter().take(2).any(|token| token.matches("copy"));
        if let Some([_, stdin]) = tokens.windows(2).find(is_stdin).filter(|_| is_copy) {
            let start = if is_command { lexer.offset } else { find_line_end(script, lexer.offset) };
            let lines =
                script[start..].split_inclusive('\n').take_while(|line| line.trim_end_matches(['\r', '\n']) != "\\.");
            let data = start..start + lines.map(str::len).sum::<usize>();
            lexer.offset = find_line_end(script, data.end);
            if !data.is_empty() {
                visit(Part::Copy(stdin.start..get_end(stdin), data, lexer.offset));
                continue;
            }
        }
        visit(classify_statement(&tokens));
    }
}

fn find_lexer(dialect: Dialect) -> Option<&'static ScriptLexer> {
    crate::job::find_sql_client(dialect)?.get_script_lexer()
}

fn is_insert(tokens: &[Token<'_>]) -> bool {
    ["insert", "ins", "replace"].iter().any(|word| tokens[0].matches(word))
}

fn classify_statement<'a>(tokens: &'a [Token<'a>]) -> Part<'a> {
    match is_insert(tokens).then(|| find_values(tokens)).filter(|indexes| !indexes.is_empty()) {
        Some(value_indexes) => Part::Insert(tokens, value_indexes),
        None => Part::Code(tokens),
    }
}

/// Returns the indexes of the constants in the INSERT `tokens`. It returns none if the rows come from a query or a file.
fn find_values(tokens: &[Token<'_>]) -> Vec<usize> {
    let values_index = tokens.iter().position(|token| token.matches("values"));
    if values_index.is_none() && tokens.iter().any(|token| token.matches("from")) {
        return Vec::new();
    }
    let conflict_index = tokens.iter().position(|token| token.matches("conflict")).unwrap_or(usize::MAX);
    let mut indexes = Vec::new();
    let mut variable_count = 0;
    let mut top_level_count = 0;
    let mut depth = 0;
    let mut is_in_type = false;
    for (index, token) in tokens.iter().enumerate().skip(values_index.unwrap_or(1).max(1)) {
        let previous = &tokens[index - 1];
        let is_adjacent = get_end(previous) == token.start;
        let is_value = match &token.kind {
            TokenKind::String(_) => {
                !previous.matches("format") && !(depth > 1 && token.text.to_uppercase().contains("YY"))
            }
            TokenKind::Number => !is_in_type,
            // MySQL takes this for a string.
            TokenKind::QuotedIdentifier(_) => {
                values_index.is_some() && (previous.matches("(") || previous.matches(",")) && index < conflict_index
            }
            TokenKind::Word => {
                variable_count += usize::from(is_adjacent && [":", "@"].contains(&previous.text));
                // The rest of a hexadecimal constant.
                is_adjacent && previous.text == "0" && token.text.starts_with(['x', 'X'])
            }
            _ => false,
        };
        match token.text {
            "(" => {
                depth += 1;
                is_in_type = index > 1 && (tokens[index - 2].matches("::") || tokens[index - 2].matches("as"));
            }
            ")" => {
                depth -= 1;
                is_in_type = false;
            }
            _ => {}
        }
        top_level_count += usize::from(is_value && depth <= 1);
        indexes.extend(is_value.then_some(index));
    }
    if variable_count > 0 && variable_count >= top_level_count { Vec::new() } else { indexes }
}
