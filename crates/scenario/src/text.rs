//! Formats and parses the text that users read and type: numbers, plurals, lists and spelling suggestions.

/// Formats `12302` as `12,302`.
pub fn format_thousands(number: impl Into<u64>) -> String {
    let digits = number.into().to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Formats `number` with `noun` in the singular or plural: `1 record`, `2 records`, `2 retries`.
pub fn format_count(number: impl Into<u64>, noun: &str) -> String {
    let number = number.into();
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{} {stem}ies", format_thousands(number)),
        None => format!("{} {noun}s", format_thousands(number)),
    }
}

/// Formats a duration as `80 ms`, `1.2 s`, `14 min` or `3.5 h`.
pub fn format_duration(ms: f64) -> String {
    let units = [(7_200_000.0, 3_600_000.0, "h"), (120_000.0, 60_000.0, "min"), (1_000.0, 1_000.0, "s")];
    let (amount, unit) = units
        .iter()
        .find(|(threshold_ms, ..)| ms >= *threshold_ms)
        .map_or((ms, "ms"), |(_, unit_ms, unit)| (ms / unit_ms, unit));
    format!(
        "{} {unit}",
        if amount < 9.95 {
            ((amount * 10.0).round() / 10.0).to_string()
        } else {
            format_thousands(amount.round() as u64)
        }
    )
}

pub fn select_plural<'a>(number: impl Into<u64>, singular: &'a str, plural: &'a str) -> &'a str {
    if number.into() == 1 { singular } else { plural }
}

/// Joins `items` as `a, b or c`, if `conjunction` is `or`.
pub fn join_list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    match items.split_last() {
        None => String::new(),
        Some((only, [])) => only.clone(),
        Some((last, rest)) => format!("{} {conjunction} {last}", rest.join(", ")),
    }
}

/// Whether `character` is zero-width, a control character, or white space other than U+0020.
pub fn is_invisible(character: char) -> bool {
    let is_zero_width = matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}');
    is_zero_width || character.is_control() || (character.is_whitespace() && character != ' ')
}

/// Replaces each invisible character in `text` with a symbol or its code point.
pub fn escape_invisible(text: &str) -> String {
    let escape = |character: char| match character {
        '\t' => "⇥".into(),
        '\n' => "↵".into(),
        _ if is_invisible(character) => format!("‹U+{:04X}›", u32::from(character)),
        _ => character.to_string(),
    };
    if text.contains(is_invisible) { text.chars().map(escape).collect() } else { text.to_owned() }
}

/// Truncates `text` to fit in a message, and escapes its invisible characters.
pub fn truncate_for_display(text: &str) -> String {
    const MAX_CHARS: usize = 60;
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", escape_invisible(&text[..end])),
        None => escape_invisible(text),
    }
}

/// Returns a sentence, with a leading space, that suggests the one of `valid_names` nearest to `unknown_name`. If none
/// is near, it lists them.
pub fn format_suggestion<'a>(unknown_name: &str, valid_names: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED: usize = 30;
    let valid_names: Vec<&str> = valid_names.into_iter().collect();
    let unknown_name = truncate_for_display(unknown_name).to_lowercase();
    let compute_distance = |name: &&&str| strsim::osa_distance(&unknown_name, &name.to_lowercase());
    match valid_names.iter().min_by_key(compute_distance) {
        None => String::new(),
        Some(name) if compute_distance(&name) <= 1 + name.len() / 4 => format!(" Did you mean `{name}`?"),
        Some(_) => {
            format!(" Use {}.", join_list(valid_names.iter().take(MAX_LISTED).map(|name| format!("`{name}`")), "or"))
        }
    }
}

/// Whether one insertion, deletion, substitution or transposition turns `left` into `right`, ignoring case.
pub fn is_one_edit_apart(left: &str, right: &str) -> bool {
    strsim::osa_distance(&left.to_lowercase(), &right.to_lowercase()) == 1
}

/// Returns the last component of a Unix or Windows path.
pub fn get_file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '?'])
}

/// Whether `text` matches `pattern`, in which `*` is any text and `?` any character.
pub fn matches_wildcard(pattern: &str, text: &str) -> bool {
    let mut pattern = pattern.chars();
    let mut text = text.chars();
    let mut last_star = None;
    loop {
        let text_start = text.clone();
        match (pattern.next(), text.next()) {
            (Some('*'), _) => {
                text = text_start;
                last_star = Some((pattern.clone(), text.clone()));
            }
            (None, None) => return true,
            (Some(expected), Some(actual)) if expected == actual || expected == '?' => {}
            _ => {
                let Some((star_pattern, star_text)) = &mut last_star else { return false };
                if star_text.next().is_none() {
                    return false;
                }
                pattern = star_pattern.clone();
                text = star_text.clone();
            }
        }
    }
}

/// Parses an integer with optional digit grouping. A comma, space or underscore must separate thousands, so `1,5` and
/// `0,500` give `None`.
pub fn parse_grouped_integer<T: std::str::FromStr>(text: &str) -> Option<T> {
    let groups: Vec<&str> = text.trim().split([',', '_', ' ', '\u{A0}', '\u{202F}']).collect();
    let (first_group, later_groups) = groups.split_first()?;
    let leading_digits = first_group.trim_start_matches(['+', '-']);
    let is_grouped = (1..=3).contains(&leading_digits.len())
        && !leading_digits.starts_with('0')
        && later_groups.iter().all(|group| group.len() == 3);
    (later_groups.is_empty() || is_grouped).then(|| groups.concat().parse().ok())?
}

/// Splits a list at its commas, and removes those that can only separate thousands.
///
/// Such a comma is followed by three digits that start with 0, as in `10,1,000`, or by any three digits if the list's
/// own commas are followed by a space, as in `1,500, 2,500`.
pub fn split_number_list(text: &str) -> Vec<String> {
    let has_spaced_items = text.contains(", ");
    let mut items: Vec<String> = Vec::new();
    for part in text.split(',') {
        let is_group =
            part.bytes().take_while(u8::is_ascii_digit).count() == 3 && (part.starts_with('0') || has_spaced_items);
        match items.last_mut().filter(|item| is_group && item.ends_with(|last: char| last.is_ascii_digit())) {
            Some(item) => item.push_str(part.trim_end()),
            None => items.push(part.trim().to_owned()),
        }
    }
    items.retain(|item| !item.is_empty());
    items
}
