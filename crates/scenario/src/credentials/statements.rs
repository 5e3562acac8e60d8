//! Splits SQL or a script into comments, statements and other lines, and redacts each by its own rules.
//!
//! The SQL parser cannot do this, since the text need not parse.

use super::patterns::{may_contain_credential, redact_after_credential_word, redact_comment_line};
use super::psql::{redact_meta_command, redact_program};
use super::shell::redact_unknown_line;
use super::{Scope, contains_ignoring_case, redact_patterns, regex, split_terminator};

const STATEMENT_KEYWORDS: &str = "ABORT ALTER ANALYZE BEGIN BT CALL COLLECT COMMENT COMMIT COPY CREATE CT DATABASE DEL \
    DELETE DROP END ET EXEC EXECUTE GRANT HELP INS INSERT LOCK LOCKING MERGE MODIFY RELEASE RENAME REPLACE REVOKE ROLLBACK \
    SEL SELECT SET SHOW START TRUNCATE UPD UPDATE USING WITH";

/// Which parts of a statement, besides its comments, can hold a credential.
#[derive(Clone, Copy)]
enum Exposure {
    /// Its values are the user's data, even in a column named `password`.
    Nothing,
    /// A literal may be a connection string.
    Literals,
    Everything,
}

/// Whether a statement can start with `word`.
pub fn is_sql_keyword(word: &str) -> bool {
    STATEMENT_KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(word))
}

pub fn redact_statements(code: &str, scope: Scope) -> String {
    let may_run_shell = || code.contains('\\') || contains_ignoring_case(code, "program");
    if scope == Scope::Known
        && !may_contain_credential(code)
        && !code.lines().any(is_batch_assignment)
        && !may_run_shell()
    {
        return code.to_owned();
    }
    let has_escapes = ["/*!", "INTO `", "TABLE `"].iter().any(|mysql_syntax| code.contains(mysql_syntax));
    let mut redacted = String::new();
    let mut rest = code;
    loop {
        let trimmed = rest.trim_start_matches(|next: char| next.is_whitespace() || matches!(next, ';' | '\u{FEFF}'));
        redacted += &rest[..rest.len() - trimmed.len()];
        rest = if trimmed.is_empty() {
            return redacted;
        } else if trimmed.starts_with("--") || trimmed.starts_with("/*") {
            copy_comment(trimmed, scope, &mut redacted)
        } else if is_batch_assignment(trimmed) {
            copy_line(trimmed, Scope::Possible, &mut redacted)
        } else if let Some(exposure) = classify_statement(trimmed, scope) {
            copy_statement(trimmed, (exposure, has_escapes), scope, &mut redacted)
        } else {
            copy_line(trimmed, scope, &mut redacted)
        };
    }
}

/// Whether `name` is a database setting that holds no secret, and that the run may depend on.
fn is_setting(name: &str) -> bool {
    const SETTINGS: &str = "search_path client_encoding datestyle timezone intervalstyle standard_conforming_strings \
        session_replication_role statement_timeout lock_timeout transaction_timeout idle_in_transaction_session_timeout \
        work_mem maintenance_work_mem synchronous_commit client_min_messages check_function_bodies row_security \
        escape_string_warning xmloption default_tablespace default_table_access_method default_with_oids autocommit \
        foreign_key_checks unique_checks sql_mode sql_log_bin sql_notes sql_safe_updates time_zone";
    SETTINGS.split(' ').any(|setting| setting.eq_ignore_ascii_case(name))
}

/// Whether `code` starts with a Windows batch file's `set NAME=value`, which also parses as SQL's SET.
fn is_batch_assignment(code: &str) -> bool {
    // psql's `-c` and its split statements have no semicolon.
    code.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("set "))
        && regex!(r"(?m)\A.{4}(\w+)=[^;\n]*$").captures(code).is_some_and(|captures| !is_setting(&captures[1]))
}

/// Returns `None` if `code` does not start with an SQL statement.
fn classify_statement(code: &str, scope: Scope) -> Option<Exposure> {
    let (word, rest) = code.split_at(code.find(|next: char| !next.is_ascii_alphabetic()).unwrap_or(code.len()));
    if rest.starts_with(|next: char| !next.is_whitespace() && !"(;*/".contains(next)) {
        return None;
    }
    if scope == Scope::Known && word.eq_ignore_ascii_case("load") && regex!(r"(?i)^\s+data\s").is_match(rest) {
        return Some(Exposure::Nothing);
    }
    if scope == Scope::Possible {
        // A misspelt keyword is the usual reason why SQL does not parse. SET is a shell command too.
        let uppercase = word.to_ascii_uppercase();
        let is_similar = |keyword: &str| keyword.len() > 5 && strsim::osa_distance(keyword, &uppercase) == 1;
        let names_setting = || rest.trim_start().split([' ', '=']).next().is_some_and(is_setting);
        let is_sql = is_sql_keyword(word) && (uppercase != "SET" || names_setting())
            || STATEMENT_KEYWORDS.split(' ').any(is_similar);
        return is_sql.then_some(Exposure::Everything);
    }
    let administration = regex!(
        r"(?i)^(?:grant|set|comment|call|copy|modify|(?:create|alter|replace)\s+(?:user|role|database|schema|server|authorization|subscription))\b"
    );
    let query = regex!(r"(?i)^(?:sel|select|with|(?:create|replace)\s+(?:or\s+replace\s+)?(?:view|macro))\b");
    let start = &code[..code.floor_char_boundary(80)];
    is_sql_keyword(word).then(|| match () {
        _ if administration.is_match(start) => Exposure::Everything,
        _ if query.is_match(start) => Exposure::Literals,
        _ => Exposure::Nothing,
    })
}

// Each `copy_` function appends the first item of `code` to `output`, redacted, and returns the text after it.

fn copy_line<'a>(code: &'a str, scope: Scope, output: &mut String) -> &'a str {
    let (line, rest) = code.split_at(code.find(['\r', '\n']).unwrap_or(code.len()));
    *output += &match scope {
        // An access module's initialization string may be a connection string.
        _ if regex!(r"(?i)\baxsmod\b").is_match(line) => redact_patterns(line),
        // These commands contain a file name or a condition, which the run depends on.
        _ if regex!(r"(?i)^\.\s*(?:import|if|field)\b|^apply\s").is_match(line) => line.to_owned(),
        Scope::Known if regex!(r"(?i)^(?:case\s+)?(?:when|where)\s").is_match(line) => line.to_owned(),
        _ if line.starts_with('\\') => redact_meta_command(line, scope),
        Scope::Known => redact_patterns(line),
        Scope::Possible => redact_unknown_line(line),
    };
    rest
}

fn copy_comment<'a>(code: &'a str, scope: Scope, output: &mut String) -> &'a str {
    let (opener, body) = code.split_at(2);
    let terminator = if opener == "--" { "\n" } else { "*/" };
    let (body, rest) = body.split_at(body.find(terminator).unwrap_or(body.len()));
    *output += opener;
    for (line, line_terminator) in body.split_inclusive('\n').map(split_terminator) {
        let line = redact_comment_line(line);
        *output += &if scope == Scope::Possible { redact_after_credential_word(&line) } else { line };
        *output += line_terminator;
    }
    let (closer, rest) = rest.split_at(if rest.starts_with("*/") { 2 } else { 0 });
    *output += closer;
    rest
}

fn copy_statement<'a>(
    mut code: &'a str,
    (exposure, has_escapes): (Exposure, bool),
    scope: Scope,
    output: &mut String,
) -> &'a str {
    loop {
        let (sql, rest) = code.split_at(find_sql_end(code, has_escapes));
        *output += &match exposure {
            Exposure::Nothing => sql.to_owned(),
            Exposure::Literals => {
                let redact = |(index, part): (usize, &str)| match index % 2 {
                    0 => part.to_owned(),
                    _ => redact_patterns(part),
                };
                Vec::from_iter(sql.split('\'').enumerate().map(redact)).join("'")
            }
            Exposure::Everything => redact_patterns(&redact_program(sql)),
        };
        if !rest.starts_with(['-', '/']) {
            return rest;
        }
        code = copy_comment(rest, scope, output);
    }
}

/// Returns the offset of the first comment, semicolon, dot command or meta-command outside quotes, or else the length
/// of `code`.
fn find_sql_end(code: &str, has_escapes: bool) -> usize {
    let bytes = code.as_bytes();
    let mut open_quote = None;
    let mut is_escaped = false;
    let is_end = |&offset: &usize| match (open_quote, &bytes[offset..]) {
        _ if std::mem::take(&mut is_escaped) => false,
        (Some(_), [b'\\', next, rest @ ..]) => {
            // Outside MySQL, a quote after a backslash ends its string, and then no word follows it directly.
            is_escaped = has_escapes || *next == b'\\' || rest.first().is_some_and(u8::is_ascii_alphanumeric);
            false
        }
        (None, [b';', ..] | [b'-', b'-', ..] | [b'/', b'*', ..]) => true,
        (None, [b'\n', b'.', letter, ..]) => letter.is_ascii_alphabetic(),
        (None, [b'\n', b'\\', ..]) => true,
        (_, [quote @ (b'\'' | b'"'), ..]) if open_quote.is_none_or(|open| open == *quote) => {
            open_quote = open_quote.xor(Some(*quote));
            false
        }
        _ => false,
    };
    (0..bytes.len()).find(is_end).unwrap_or(bytes.len())
}
