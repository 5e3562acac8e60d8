//! The lexical rules of a BTEQ script, which both the engine's parser and the redaction of credentials follow.

/// The commands that BTEQ accepts without a leading dot.
const DOTLESS_COMMANDS: [&str; 4] = ["LOGON", "LOGOFF", "QUIT", "EXIT"];

/// The commands that change only how results are printed.
pub const FORMATTING_COMMANDS: &str = "WIDTH ECHOREQ TIMEMSG TITLEDASHES UNDERLINE DECIMALDIGITS DEFAULTS ERROROUT LOGMECH LOGDATA RETLIMIT RETCANCEL \
    REMARK FORMAT SEPARATOR HEADING FOOTING RTITLE SIDETITLES FOLDLINE NULL PAGELENGTH PAGEBREAK SKIPLINE SKIPDOUBLE SUPPRESS OMIT \
    RECORDMODE INDICDATA LARGEDATAMODE SHOW HELP HANG TDP LOGONPROMPT ENCRYPTION EXPORTEJECT BRANCHMSG FORMCHAR";

/// The other commands that the engine simulates.
const SIMULATED_COMMANDS: &str = "STATEMENTINDEPENDENCE QUIET RETRY REPEATSTOP LOGON LOGOFF IMPORT REPEAT PACK SESSION SESSIONS ERRORLEVEL \
    MAXERROR IF ELSEIF ELSE ENDIF GOTO LABEL QUIT EXIT OS RUN EXPORT";

/// Whether `word` is the name of a dot command, in any case.
pub fn is_command_name(word: &str) -> bool {
    FORMATTING_COMMANDS.split(' ').chain(SIMULATED_COMMANDS.split(' ')).any(|name| name.eq_ignore_ascii_case(word))
}

pub fn has_first_word(line: &str, word: &str) -> bool {
    let first = line.split(|character: char| !character.is_alphanumeric() && character != '_').next();
    first.is_some_and(|first| first.eq_ignore_ascii_case(word))
}

/// Tracks block comments and quoted text across the lines of a script.
#[derive(Default)]
pub struct Scanner {
    pub is_in_comment: bool,
    pub open_quote: Option<char>,
}

impl Scanner {
    /// Whether a line between two requests is a command.
    pub fn is_command(&self, line: &str) -> bool {
        let start = line.trim_start();
        !self.is_in_comment
            && (start.starts_with('.') || DOTLESS_COMMANDS.iter().any(|word| has_first_word(start, word)))
    }

    /// Whether a line between two requests is a comment that starts with an asterisk.
    pub fn is_comment_line(&self, line: &str) -> bool {
        !self.is_in_comment && line.starts_with('*')
    }

    /// Returns `line` with its comments replaced by spaces, so that column numbers do not change.
    pub fn blank_comments(&mut self, line: &str) -> String {
        let mut stripped = String::new();
        let mut chars = line.chars().peekable();
        while let Some(character) = chars.next() {
            match (character, chars.peek(), self.is_in_comment, self.open_quote) {
                ('*', Some('/'), true, _) | ('/', Some('*'), false, None) => {
                    chars.next();
                    self.is_in_comment = !self.is_in_comment;
                    stripped += "  ";
                }
                (_, _, true, _) => stripped.push(' '),
                ('-', Some('-'), _, None) => break,
                _ => {
                    if matches!(character, '\'' | '"') && self.open_quote.is_none_or(|quote| quote == character) {
                        self.open_quote = self.open_quote.xor(Some(character));
                    }
                    stripped.push(character);
                }
            }
        }
        stripped
    }
}
