//! The patterns of LIKE.

/// Backtracks only to the last `%`, so no pattern takes more than quadratic time.
pub(super) fn matches_like_pattern(text: &str, pattern: &str, escape: Option<char>) -> bool {
    let mut text = text.chars();
    let mut pattern = pattern.chars();
    let mut backtrack_point = None;
    loop {
        let is_match = match pattern.next() {
            Some(character) if Some(character) == escape => {
                text.next().is_some_and(|actual| Some(actual) == pattern.next())
            }
            Some('%') => {
                backtrack_point = Some((text.clone(), pattern.clone()));
                continue;
            }
            Some(character) => text.next().is_some_and(|actual| character == '_' || character == actual),
            None if text.as_str().is_empty() => return true,
            None => false,
        };
        if !is_match {
            let Some((saved_text, saved_pattern)) = &mut backtrack_point else { return false };
            if saved_text.next().is_none() {
                return false;
            }
            text = saved_text.clone();
            pattern = saved_pattern.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn like_backtracks_to_the_last_percent_sign() {
        assert!(matches_like_pattern("abcabd", "%ab_", None));
        assert!(!matches_like_pattern("abcabde", "%ab_", None));
    }

    #[test]
    fn like_escape_makes_a_wildcard_literal() {
        assert!(matches_like_pattern("5%", "5!%", Some('!')));
        assert!(!matches_like_pattern("50", "5!%", Some('!')));
    }
}
