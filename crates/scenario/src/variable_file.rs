//! Parses a list of assignments: a TPT job variables file, the argument of tbuild's `-u`, or an `.env` file.

/// Returns each name with its value, or `None` if `text` is not such a list.
pub fn parse_variable_file(text: &str) -> Option<Vec<(String, String)>> {
    let mut variables = Vec::new();
    let mut rest = skip_separators(text);
    while !rest.is_empty() {
        let assignment =
            ["SET ", "set ", "export "].iter().find_map(|prefix| rest.strip_prefix(prefix)).unwrap_or(rest);
        let (name, value) = assignment.split_once('=')?;
        let name = name.trim();
        if name.is_empty() || !name.chars().all(|character| character.is_alphanumeric() || character == '_') {
            return None;
        }
        let (value, suffix) = split_concatenation(value, &variables)?;
        variables.push((name.to_owned(), value));
        rest = skip_separators(suffix);
    }
    Some(variables)
}

/// Skips white space, commas, semicolons and comments.
fn skip_separators(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|next: char| next.is_whitespace() || matches!(next, ',' | ';'));
        let terminator = match text.as_bytes() {
            [b'/', b'*', ..] => "*/",
            [b'#', ..] | [b'-', b'-', ..] => "\n",
            _ => return text,
        };
        text = text.split_once(terminator).map_or("", |(_, rest)| rest);
    }
}

/// Splits `text` into its first value and the rest. That value may join strings and earlier `variables` with `||`.
fn split_concatenation<'a>(mut text: &'a str, variables: &[(String, String)]) -> Option<(String, &'a str)> {
    /// Bounds the growth of a value that repeats earlier ones.
    const MAX_JOINED_BYTES: usize = 64 << 10;
    let mut value = String::new();
    loop {
        let is_quoted = text.trim_start().starts_with('\'');
        text = if is_quoted { text.trim_start() } else { text.trim_start_matches([' ', '\t']) };
        let is_name_character = |next: char| next.is_alphanumeric() || next == '_';
        let reference = text.strip_prefix('@').and_then(|rest| {
            let (name, suffix) = rest.split_at(rest.find(|next| !is_name_character(next)).unwrap_or(rest.len()));
            Some((variables.iter().rfind(|(other, _)| other.eq_ignore_ascii_case(name))?.1.clone(), suffix))
        });
        let is_reference = reference.is_some();
        let (term, suffix) = reference.or_else(|| split_value(text))?;
        value += &term;
        match suffix.trim_start().strip_prefix("||") {
            None => return Some((value, suffix)),
            Some(rest) if (is_quoted || is_reference) && value.len() < MAX_JOINED_BYTES => text = rest,
            Some(_) => return None,
        }
    }
}

/// Splits `text` into its first term, without quotes, and the rest. An array keeps its brackets and quotes.
fn split_value(text: &str) -> Option<(String, &str)> {
    let Some(quote) = text.chars().next().filter(|first| matches!(first, '\'' | '"')) else {
        let end = match text.starts_with('[') {
            true => text.find(']')? + 1,
            false => text.find(|next: char| next.is_whitespace() || matches!(next, ',' | ';')).unwrap_or(text.len()),
        };
        return Some((text[..end].to_owned(), &text[end..]));
    };
    let mut value = String::new();
    let mut rest = text;
    // A doubled quote stands for one.
    while let Some(quoted) = rest.strip_prefix(quote) {
        value.extend((rest.len() < text.len()).then_some(quote));
        let (part, suffix) = quoted.split_once(quote)?;
        value += part;
        rest = suffix;
    }
    Some((value, rest))
}
