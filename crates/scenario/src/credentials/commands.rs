//! Redacts the credentials in BTEQ commands: the password of a LOGON, and the arguments of LOGDATA, OS and SYSTEM.

use std::cell::RefCell;

use super::job_variables::redact_job_script;
use super::utility_variables::redact_assignments;
use super::{
    Scope, contains_ignoring_case, is_sql_keyword, redact_patterns, redact_shell_wrapper, redact_statements, regex,
    split_terminator,
};
use crate::bteq::{Scanner, has_first_word, is_command_name};

/// The line without any comment marks at its start, and whether it had some.
fn strip_comment_marks(line: &str) -> (&str, bool) {
    let trimmed = line.trim_start_matches(|next: char| next.is_whitespace() || next == '\u{FEFF}');
    let unmarked = trimmed.trim_start_matches(|next: char| next.is_whitespace() || "-/*#".contains(next));
    (unmarked, unmarked.len() < trimmed.len())
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.get(word.len()..).filter(|_| has_first_word(text, word))
}

/// What follows the dot command `name`. It may stand in a comment or in another command, or open a TOML string.
fn find_arguments<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (line, is_comment) = strip_comment_marks(line);
    line.match_indices('.').find_map(|(dot, _)| {
        let before = &line[..dot];
        let command = line[dot + 1..].trim_start();
        let is_embedded = (is_comment || line.starts_with('.')) && before.ends_with([' ', '\t', '.']);
        let command = strip_word(command, "SET").map_or(command, str::trim_start);
        strip_word(command, name).filter(|_| before.is_empty() || before.ends_with("'''") || is_embedded)
    })
}

/// The syntactic context of a line, which decides how strictly a command without its dot is recognized.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    BetweenRequests,
    Comment,
    /// SQL or prose, in which LOGON may be a word like any other.
    Text,
    /// It may be a record.
    Unknown,
}

fn find_dotless_secret(line: &str, context: Context) -> Option<&str> {
    let (command, has_marks) = strip_comment_marks(line);
    let context = if has_marks { Context::Comment } else { context };
    if let Some(credentials) = strip_word(command, "LOGDATA") {
        return (matches!(context, Context::BetweenRequests | Context::Comment) && credentials.contains(['=', '@']))
            .then_some(credentials);
    }
    let (user, secret) = strip_word(command, "LOGON")?.strip_prefix([' ', '\t'])?.split_once(',')?;
    let is_one_word = |text: &str| !text.trim().contains([' ', '(']);
    let is_logon = match context {
        Context::BetweenRequests => true,
        Context::Comment => {
            let password = secret.split([',', ';', '*']).next().unwrap_or_default().trim_start();
            is_one_word(user) && (user.contains('/') || is_one_word(password) || password.starts_with(['\'', '"']))
        }
        Context::Text => is_one_word(user) && user.contains('/'),
        Context::Unknown => false,
    };
    is_logon.then_some(secret)
}

/// The line without `secret`, which is its end. The end of a block comment stays.
fn remove_secret(line: &str, secret: Option<&str>) -> String {
    let Some(secret) = secret else { return line.to_owned() };
    let prefix = &line[..line.len() - secret.len()];
    let body = secret.trim_end_matches(['\r', '\n']);
    match body.find("*/") {
        Some(end) if prefix.contains("/*") => format!("{} {}", prefix.trim_end(), &secret[end..]),
        Some(_) => format!("{} */{}", prefix.trim_end(), &secret[body.len()..]),
        None => format!("{prefix}{}", &secret[body.len()..]),
    }
}

/// Returns what follows the user name in the `arguments` of a LOGON: after a comma, or else after a space.
fn find_password(arguments: &str) -> Option<&str> {
    let user = regex!(r"^(?:[^,*]*,|\s*[^\s/]+(?:\s*/\s*[^\s/*]+)?[ \t]+)").find(arguments)?.as_str();
    let password = &arguments[user.len()..];
    (user.ends_with(',') || password.starts_with(|first: char| !first.is_whitespace() && !";*/-".contains(first)))
        .then_some(password)
}

/// Returns the arguments of OS, which FastLoad takes without a dot too, or of MultiLoad's SYSTEM.
fn find_shell_command(line: &str, context: Context) -> Option<&str> {
    let dotless_arguments = strip_word(line.trim_start(), "OS").filter(|arguments| arguments.starts_with([' ', '\t']));
    let arguments = find_arguments(line, "OS").or_else(|| find_arguments(line, "SYSTEM"));
    arguments.or(dotless_arguments.filter(|_| context == Context::BetweenRequests))
}

/// Returns the password of a LOGON that follows another command on its line, as a load utility allows.
fn find_later_password(line: &str) -> Option<&str> {
    contains_ignoring_case(line, "logon").then_some(())?;
    let logon = regex!(r"(?i);\s*\.?logon\s+[^\s,;']+\s*,").find(line)?;
    line[..logon.start()].matches('\'').count().is_multiple_of(2).then(|| &line[logon.end()..])
}

fn redact_command(line: &str, context: Context) -> String {
    let line = remove_secret(line, find_shell_command(line, context));
    let password = find_arguments(&line, "LOGON").and_then(find_password);
    remove_secret(
        &line,
        password
            .or_else(|| find_arguments(&line, "LOGDATA"))
            .or_else(|| find_dotless_secret(&line, context))
            .or_else(|| find_later_password(&line).filter(|_| context != Context::Unknown)),
    )
}

/// The last command was a LOGON. BTEQ prompts for what it lacks, and reads the answers from the lines below it.
#[derive(Clone, Copy)]
struct Prompt {
    is_commented_out: bool,
    is_next_line: bool,
}

impl Prompt {
    /// Returns the end of `line` that may be an answer. `None` if the script continues in `line`.
    fn find_answer(self, line: &str, scope: Scope) -> Option<&str> {
        let answer = if self.is_commented_out { strip_comment_marks(line).0 } else { line.trim_start() };
        let text = answer.split("*/").next().unwrap_or_default().trim_end().trim_end_matches(';');
        let starts_comment = ["--", "/*"].iter().any(|opener| answer.starts_with(opener));
        let first_word = text.split([' ', '\t', '(', ';']).next().unwrap_or_default();
        let is_command = match text.strip_prefix('.') {
            Some(command) if scope == Scope::Possible => {
                command.contains(' ') || command.split_whitespace().next().is_some_and(is_command_name)
            }
            _ => Scanner::default().is_command(text),
        };
        if text.is_empty() || starts_comment || is_command || is_sql_keyword(first_word) {
            return None;
        }
        let is_one_value =
            regex!(r#"^,?\s*(?:'[^']*'|"[^"]*"|[^\s,]+)(?:\s*,\s*(?:'[^']*'|[^\s,]*))*$"#).is_match(text);
        let is_misspelt_sql = regex!(r"(?i)\s(?:table|into|from|set)\b").is_match(text);
        let may_be_passphrase = scope == Scope::Possible && self.is_next_line && !self.is_commented_out;
        (is_one_value || (may_be_passphrase && !is_misspelt_sql)).then_some(answer)
    }
}

/// Removes the passwords of LOGON, and the arguments of LOGDATA and OS. `initial_context` is `Text` or `Unknown` if
/// `text` is not a script, and then holds for every line.
fn redact_commands(text: &str, initial_context: Context, scope: Scope) -> String {
    let mut scanner = Scanner::default();
    let mut context = initial_context;
    let mut prompt: Option<Prompt> = None;
    let redact_line = |line: &str| {
        let is_in_comment = scanner.is_in_comment;
        let is_comment = is_in_comment || strip_comment_marks(line).1;
        let pending = prompt.filter(|prompt| is_comment || !prompt.is_commented_out);
        let answer = pending.and_then(|prompt| prompt.find_answer(line, scope));
        let redacted = match answer {
            // Unless the LOGON is commented out, comment marks in the answer are part of the password.
            Some(_) if !is_comment || pending.is_some_and(|prompt| !prompt.is_commented_out) => {
                split_terminator(line).1.to_owned()
            }
            Some(_) => remove_secret(line, answer),
            None => redact_command(line, if is_in_comment { Context::Comment } else { context }),
        };
        let is_dotless_logon =
            context == Context::BetweenRequests && !is_comment && has_first_word(line.trim_start(), "LOGON");
        prompt = if answer.is_some() || line.trim().is_empty() {
            prompt.map(|prompt| Prompt { is_next_line: false, ..prompt })
        } else {
            let is_logon = is_dotless_logon || find_arguments(line, "LOGON").is_some();
            is_logon.then_some(Prompt { is_commented_out: is_comment, is_next_line: true })
        };
        let is_sql = context == Context::Text || !(scanner.is_command(line) || scanner.is_comment_line(line));
        if initial_context == Context::BetweenRequests && is_sql {
            context = match scanner.blank_comments(&redacted).trim_end() {
                "" => context,
                code if code.ends_with(';') => Context::BetweenRequests,
                _ => Context::Text,
            };
        }
        // In code that does not parse, an unterminated statement says nothing about the next line.
        if scope == Scope::Possible && regex!(r"(?i)^\s*(?:bteq|fastload|mload|fexp|tpump)\b").is_match(line) {
            context = Context::BetweenRequests;
        }
        redacted
    };
    text.split_inclusive('\n').map(redact_line).collect()
}

/// Redacts the credentials in a script or in SQL. The number of lines does not change.
pub fn redact_code(code: &str, scope: Scope) -> String {
    // The page redacts a draft after each edit, and most edits leave its long scripts as they are.
    const MIN_CACHED_BYTES: usize = 2_000;
    const MAX_CACHED_COUNT: usize = 8;
    thread_local! {
        static RECENT_RESULTS: RefCell<Vec<(Scope, String, String)>> = RefCell::default();
    }
    if code.len() < MIN_CACHED_BYTES {
        return redact_uncached_code(code, scope);
    }
    let cached = RECENT_RESULTS.with_borrow_mut(|results| {
        results.extract_if(.., |(other_scope, other, _)| *other_scope == scope && other == code).next()
    });
    let entry = cached.unwrap_or_else(|| (scope, code.to_owned(), redact_uncached_code(code, scope)));
    let redacted = entry.2.clone();
    RECENT_RESULTS.with_borrow_mut(|results| {
        results.insert(0, entry);
        results.truncate(MAX_CACHED_COUNT);
    });
    redacted
}

fn redact_uncached_code(code: &str, scope: Scope) -> String {
    let code = if scope == Scope::Possible { redact_shell_wrapper(code) } else { code.to_owned() };
    redact_statements(
        &redact_commands(&redact_assignments(&redact_job_script(&code)), Context::BetweenRequests, scope),
        scope,
    )
}

/// Redacts the credentials in a title, a note or a TOML comment.
pub fn redact_prose(text: &str) -> String {
    redact_commands(text, Context::Text, Scope::Known).split_inclusive('\n').map(redact_patterns).collect()
}

/// Returns delimited text unchanged, unless a `.LOGON` line shows that a script was pasted in place of it.
pub fn redact_records(text: &str, scope: Scope) -> String {
    let is_logon = |line: &str| {
        let command = line.trim_start().strip_prefix('.').unwrap_or_default();
        ["LOGON", "LOGDATA"].iter().any(|name| has_first_word(command, name))
    };
    if !text.lines().any(is_logon) {
        return text.to_owned();
    }
    let text = if scope == Scope::Possible { redact_shell_wrapper(text) } else { text.to_owned() };
    redact_commands(&text, Context::Unknown, Scope::Known)
}
