//! Compares and quotes the names of tables, columns and files.

/// Returns `name` as an SQL identifier, in double quotes if it needs them.
pub fn quote_identifier(name: &str) -> String {
    const RESERVED_WORDS: [&str; 12] = [
        "order",
        "group",
        "user",
        "table",
        "select",
        "date",
        "check",
        "unique",
        "primary",
        "constraint",
        "from",
        "default",
    ];
    let is_regular = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_regular && !RESERVED_WORDS.iter().any(|word| is_same_name(word, name)) {
        name.to_owned()
    } else {
        format!("\"{}\"", name.replace('"', "\"\""))
    }
}

pub fn is_same_name(left: &str, right: &str) -> bool {
    left.chars().flat_map(char::to_lowercase).eq(right.chars().flat_map(char::to_lowercase))
}
