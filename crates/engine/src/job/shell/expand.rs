//! Expands shell words.
//!
//! A value that only a real run would know is written as the placeholder `${NAME}`. The caller can supply it as a variable.

use dryload_scenario::iter_shell_references;

use super::interpret::{BYTES_PER_COST, Interpreter, Status, Stream, count_bytes};
use super::syntax::{PartKind, Word, WordPart};
use crate::credentials::PLACEHOLDER;
use crate::job::files::{get_directory, join_path};
use crate::{Result, text};

/// Narrower than `is_credential_name`, which also matches the names of paths, such as `PWD` and `TOKEN_FILE`.
fn is_password_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["password", "passwd", "_pass", "_pwd", "_pw"].iter().any(|suffix| name.ends_with(suffix))
}

impl Interpreter<'_> {
    /// Returns the caller's value for `name`, or else its placeholder.
    pub(super) fn build_placeholder(&mut self, name: &str) -> String {
        self.user_variables.get(name).map(str::to_owned).unwrap_or_else(|| {
            self.unknown_names.insert(name.to_owned());
            format!("${{{name}}}")
        })
    }

    pub(super) fn has_placeholder(&self, text: &str) -> bool {
        iter_shell_references(text).any(|reference| reference.has_braces && self.unknown_names.contains(reference.name))
    }

    /// Returns the elements of the parameter `name`, or `None` if it is unset.
    fn get_parameter(&mut self, name: &str) -> Option<Vec<String>> {
        self.has_read_argument_count |= name == "#";
        if name == "?" {
            self.record_status_dependency(self.line);
        }
        let arguments = &self.scope.arguments;
        let value = match name {
            "@" | "*" => return Some(arguments.clone()),
            "#" => arguments.len().to_string(),
            "0" | "BASH_SOURCE" => self.file.clone(),
            "PWD" => join_path(&self.scope.directory, "."),
            "?" => match self.status {
                Status::Known(code) => code.to_string(),
                Status::Unknown => self.build_placeholder("EXIT_STATUS"),
            },
            "$" | "!" => self.build_placeholder("PROCESS_ID"),
            _ if let Ok(number) = name.parse::<usize>() => arguments.get(number.checked_sub(1)?)?.clone(),
            _ if let Some(elements) = self.scope.variables.get(name) => return Some(elements.clone()),
            _ => self.user_variables.get(name)?.to_owned(),
        };
        Some(vec![value])
    }

    fn expand_parameter(&mut self, name: &str, operator: &str, operand: &Word) -> Result<Vec<String>> {
        let elements = self.get_parameter(name);
        let is_null =
            elements.as_ref().is_none_or(|elements| operator.starts_with(':') && elements.concat().is_empty());
        match (operator.trim_start_matches(':'), is_null) {
            ("-", true) | ("+", false) => return Ok(vec![self.expand_to_text(operand)?]),
            ("+", true) => return Ok(vec![String::new()]),
            ("=", true) => {
                let value = vec![self.expand_to_text(operand)?];
                self.scope.variables.insert(name.to_owned(), value.clone());
                return Ok(value);
            }
            _ => {}
        }
        let Some(elements) = elements else { return Ok(vec![self.build_placeholder(name)]) };
        if operator.starts_with('[') || matches!(name, "@" | "*") {
            return Ok(elements);
        }
        let value = elements.into_iter().next().unwrap_or_default();
        // Redaction finds a password only where one is expected, and a script may also echo it.
        if is_password_name(name) && !value.is_empty() {
            return Ok(vec![PLACEHOLDER.into()]);
        }
        Ok(vec![match operator {
            "^^" | ",," if self.has_placeholder(&value) => value,
            "^^" => value.to_uppercase(),
            ",," => value.to_lowercase(),
            "#" | "##" | "%" | "%%" => {
                let pattern = self.expand_to_text(operand)?;
                if self.has_placeholder(&value) { value } else { remove_affix(&value, operator, &pattern).to_owned() }
            }
            _ => value,
        }])
    }

    fn expand_part(&mut self, part: &WordPart) -> Result<Vec<String>> {
        let values = match &part.kind {
            PartKind::Literal(text) => vec![text.clone()],
            PartKind::Parameter { name, operator, operand } => self.expand_parameter(name, operator, operand)?,
            PartKind::Array(items) => self.expand_to_fields(items)?,
            PartKind::Unknown(line) => vec![self.build_placeholder(&format!("EXPANSION_ON_LINE_{line}"))],
            PartKind::Substitution(list, line) => {
                let output = self.run_subshell(|interpreter| interpreter.run_list(list, &Stream::Empty))?;
                vec![match self.read_stream(output) {
                    Some(text) => text.trim_end_matches('\n').to_owned(),
                    None => {
                        let name = self.assigned_name.clone().unwrap_or_else(|| format!("OUTPUT_ON_LINE_{line}"));
                        self.build_placeholder(&name)
                    }
                }]
            }
        };
        self.charge(count_bytes(&values) / BYTES_PER_COST)?;
        Ok(values)
    }

    /// Expands `word` as in an assignment or a here-document, without field splitting.
    pub(super) fn expand_to_text(&mut self, word: &[WordPart]) -> Result<String> {
        word.iter().map(|part| Ok(self.expand_part(part)?.join(" "))).collect()
    }

    /// Expands `words` into arguments, with field splitting and file name patterns.
    pub(super) fn expand_to_fields(&mut self, words: &[Word]) -> Result<Vec<String>> {
        let mut fields = Vec::new();
        for word in words {
            let mut word_fields = Vec::new();
            let mut open_field: Option<String> = None;
            for part in word {
                let is_split = !part.is_quoted && !matches!(part.kind, PartKind::Literal(_));
                let values = self.expand_part(part)?;
                let pieces =
                    values.iter().flat_map(|value| value.split(move |next: char| is_split && next.is_whitespace()));
                for (index, piece) in pieces.enumerate() {
                    word_fields.extend(open_field.take_if(|_| index > 0));
                    if !is_split || !piece.is_empty() {
                        open_field.get_or_insert_default().push_str(piece);
                    }
                }
            }
            word_fields.extend(open_field);
            let has_pattern =
                word.iter().filter_map(WordPart::as_unquoted_literal).any(|text| text.contains(['*', '?']));
            for field in word_fields {
                let paths = if has_pattern { self.list_matching_files(&field) } else { Vec::new() };
                fields.extend(if paths.is_empty() { vec![field] } else { paths });
            }
        }
        Ok(fields)
    }

    /// Matches the last component of `pattern` in the first candidate directory that has a match.
    fn list_matching_files(&self, pattern: &str) -> Vec<String> {
        let list_matches = |candidate: &String| {
            let mut paths = self.finder.list_directory(get_directory(candidate));
            paths.retain(|path| text::matches_wildcard(text::get_file_name(pattern), text::get_file_name(path)));
            paths
        };
        let candidates = self.finder.list_candidates(pattern, &self.list_directories());
        candidates.iter().map(list_matches).find(|paths| !paths.is_empty()).unwrap_or_default()
    }
}

/// Evaluates `${value#pattern}`, or its variant with the `operator` `##`, `%` or `%%`.
fn remove_affix<'a>(value: &'a str, operator: &str, pattern: &str) -> &'a str {
    /// Longer values are not paths or names, and trying each of their affixes would be quadratic.
    const MAX_BYTES: usize = 4096;
    let is_prefix = operator.starts_with('#');
    let splits =
        (0..=value.len()).filter(|_| value.len() <= MAX_BYTES).filter_map(|offset| value.split_at_checked(offset));
    let mut remainders = splits.filter_map(|(head, tail)| {
        let (affix, remainder) = if is_prefix { (head, tail) } else { (tail, head) };
        text::matches_wildcard(pattern, affix).then_some(remainder)
    });
    if matches!(operator, "#" | "%%") { remainders.next() } else { remainders.next_back() }.unwrap_or(value)
}
