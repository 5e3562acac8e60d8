//! Parses the commands of a POSIX shell script, with the common extensions of bash and ksh.

use std::cell::OnceCell;
use std::rc::Rc;

use super::syntax::{
    Command, CommandKind, Connector, List, PartKind, Pipeline, Redirection, Word, WordPart, is_name_character,
};
use crate::{Position, Result, ScenarioError};

pub(super) const MAX_NESTING: usize = 40;
const CLOSING_KEYWORDS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

/// A here-document whose body starts after the current line.
struct PendingDocument {
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<(Word, u32)>>,
}

pub(super) struct Parser<'a> {
    pub rest: &'a str,
    pub line: u32,
    pub depth: usize,
    pending_documents: Vec<PendingDocument>,
}

pub fn parse_script(text: &str, first_line: u32) -> Result<List> {
    Parser::new(&text.replace("\r\n", "\n"), first_line, 0).parse_to_end()
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, line: u32, depth: usize) -> Self {
        Self { rest: text, line, depth, pending_documents: Vec::new() }
    }

    pub fn parse_to_end(mut self) -> Result<List> {
        let list = self.parse_list()?;
        if self.rest.is_empty() { Ok(list) } else { Err(self.build_error("a command")) }
    }

    /// The message quotes none of the script, which may hold a password.
    pub fn build_error(&self, expected: &str) -> Box<ScenarioError> {
        let message = format!("Shell syntax error: expected {expected}.");
        ScenarioError::with_embedded_position(Position { line: self.line, column: 1 }, message)
    }

    /// Consumes and returns the next `length` bytes.
    pub fn advance(&mut self, length: usize) -> &'a str {
        let (consumed, rest) = self.rest.split_at(length);
        self.line += consumed.bytes().filter(|byte| *byte == b'\n').count() as u32;
        self.rest = rest;
        consumed
    }

    pub fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|character| !is_taken(character)).unwrap_or(self.rest.len()))
    }

    pub fn accept(&mut self, prefix: &str) -> bool {
        let is_match = self.rest.starts_with(prefix);
        self.advance(if is_match { prefix.len() } else { 0 });
        is_match
    }

    pub fn expect(&mut self, prefix: &str) -> Result<()> {
        self.accept(prefix).ok_or_else(|| self.build_error(&format!("`{prefix}`")))
    }

    /// Runs `parse` one level deeper, within [`MAX_NESTING`].
    pub fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.build_error(&format!("at most {MAX_NESTING} levels of nesting")));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Skips blanks, line continuations and a comment, but not the end of the line.
    fn skip_blanks(&mut self) {
        while !self.take_while(|next| matches!(next, ' ' | '\t')).is_empty() || self.accept("\\\n") {}
        if self.rest.starts_with('#') {
            self.take_while(|next| next != '\n');
        }
    }

    pub fn skip_line_breaks(&mut self) -> Result<()> {
        self.skip_blanks();
        while self.accept("\n") {
            std::mem::take(&mut self.pending_documents).iter().try_for_each(|document| self.read_document(document))?;
            self.skip_blanks();
        }
        Ok(())
    }

    fn read_document(&mut self, document: &PendingDocument) -> Result<()> {
        let first_line = self.line;
        let mut text = String::new();
        while !self.rest.is_empty() {
            let line = self.take_while(|next| next != '\n');
            self.accept("\n");
            let line = if document.strips_tabs { line.trim_start_matches('\t') } else { line };
            if line == document.delimiter {
                break;
            }
            text.extend([line, "\n"]);
        }
        let body = match document.is_quoted {
            true => vec![WordPart { kind: PartKind::Literal(text), is_quoted: true }],
            false => Parser::new(&text, first_line, self.depth).parse_quoted_text(None)?,
        };
        document.body.get_or_init(|| (body, first_line));
        Ok(())
    }

    fn is_at_keyword(&self, keyword: &str) -> bool {
        self.rest.strip_prefix(keyword).is_some_and(|rest| rest.chars().next().is_none_or(is_metacharacter))
    }

    fn accept_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.is_at_keyword(keyword) && self.accept(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        self.accept_keyword(keyword).ok_or_else(|| self.build_error(&format!("`{keyword}`")))
    }

    /// Parses commands up to the end of the text, a closing keyword, `)` or `;;`.
    pub fn parse_list(&mut self) -> Result<List> {
        let mut list = Vec::new();
        let mut connector = Connector::Sequence;
        loop {
            self.skip_line_breaks()?;
            if self.rest.is_empty()
                || self.is_at_arm_end()
                || self.rest.starts_with(')')
                || CLOSING_KEYWORDS.iter().any(|keyword| self.is_at_keyword(keyword))
            {
                return Ok(list);
            }
            let is_negated = self.accept_keyword("!");
            let mut commands = vec![self.parse_nested(Self::parse_command)?];
            while !self.rest.starts_with("||") && (self.accept("|&") || self.accept("|")) {
                self.skip_line_breaks()?;
                commands.push(self.parse_nested(Self::parse_command)?);
            }
            let operator = ["&&", "||", "&", ";"].into_iter().find(|text| !self.is_at_arm_end() && self.accept(text));
            list.push(Pipeline { connector, is_negated, is_background: operator == Some("&"), commands });
            connector = match operator {
                Some("&&") => Connector::And,
                Some("||") => Connector::Or,
                _ => Connector::Sequence,
            };
        }
    }

    fn is_at_arm_end(&self) -> bool {
        self.rest.starts_with(";;") || self.rest.starts_with(";&")
    }

    fn parse_list_until(&mut self, keyword: &str) -> Result<List> {
        let list = self.parse_list()?;
        self.expect_keyword(keyword).map(|()| list)
    }

    fn parse_command(&mut self) -> Result<Command> {
        self.skip_blanks();
        let line = self.line;
        let mut redirections = Vec::new();
        let kind = match self.parse_compound_command()? {
            Some(kind) => kind,
            None => self.parse_simple_command(&mut redirections)?,
        };
        while self.parse_redirection(&mut redirections)? {}
        Ok(Command { kind, redirections, line })
    }

    fn parse_compound_command(&mut self) -> Result<Option<CommandKind>> {
        Ok(Some(if self.accept_keyword("if") {
            self.parse_if()?
        } else if self.accept_keyword("for") {
            self.parse_for()?
        } else if ["while", "until", "select"].iter().any(|keyword| self.accept_keyword(keyword)) {
            CommandKind::Loop { condition: self.parse_list_until("do")?, body: self.parse_list_until("done")? }
        } else if self.accept_keyword("case") {
            self.parse_case()?
        } else if self.accept_keyword("{") {
            CommandKind::Group { body: self.parse_list_until("}")?, is_subshell: false }
        } else if self.accept_keyword("[[") {
            self.parse_conditional_expression()?
        } else if self.rest.starts_with("((") {
            self.skip_balanced('(', ')')?;
            CommandKind::Simple(vec![build_literal_word("let")])
        } else if self.accept("(") {
            let body = self.parse_list()?;
            self.expect(")")?;
            CommandKind::Group { body, is_subshell: true }
        } else {
            return self.parse_function();
        }))
    }

    /// Parses what follows `if` or `elif`, through `fi`.
    fn parse_if(&mut self) -> Result<CommandKind> {
        let condition = self.parse_list_until("then")?;
        let body = self.parse_list()?;
        let line = self.line;
        let alternative = if self.accept_keyword("elif") {
            let commands = vec![Command { kind: self.parse_nested(Self::parse_if)?, redirections: Vec::new(), line }];
            vec![Pipeline { connector: Connector::Sequence, is_negated: false, is_background: false, commands }]
        } else {
            self.accept_keyword("else");
            self.parse_list_until("fi")?
        };
        Ok(CommandKind::If { condition, body, alternative })
    }

    fn parse_for(&mut self) -> Result<CommandKind> {
        self.skip_blanks();
        if self.rest.starts_with("((") {
            return Ok(CommandKind::Loop {
                condition: self.parse_list_until("do")?,
                body: self.parse_list_until("done")?,
            });
        }
        let variable = self.take_while(is_name_character).to_owned();
        self.skip_line_breaks()?;
        let items = match self.accept_keyword("in") {
            true => self.parse_words()?,
            false => vec![Parser::new("\"$@\"", self.line, 0).parse_word()?],
        };
        self.accept(";");
        self.skip_line_breaks()?;
        self.expect_keyword("do")?;
        Ok(CommandKind::For { variable, items, body: self.parse_list_until("done")? })
    }

    fn parse_case(&mut self) -> Result<CommandKind> {
        self.skip_blanks();
        let subject = self.parse_word()?;
        self.skip_line_breaks()?;
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        self.skip_line_breaks()?;
        while !self.accept_keyword("esac") {
            self.accept("(");
            let mut patterns = self.parse_words()?;
            while self.accept("|") {
                patterns.extend(self.parse_words()?);
            }
            self.expect(")")?;
            arms.push((patterns, self.parse_list()?));
            self.take_while(|next| matches!(next, ';' | '&'));
            self.skip_line_breaks()?;
        }
        Ok(CommandKind::Case { subject, arms })
    }

    /// Parses what follows `[[` as the arguments of `test`. Each operator is a word of its own.
    fn parse_conditional_expression(&mut self) -> Result<CommandKind> {
        let mut words = vec![build_literal_word("[[")];
        loop {
            self.skip_line_breaks()?;
            if self.accept_keyword("]]") {
                return Ok(CommandKind::Simple(words));
            }
            words.push(match self.take_while(|next| "&|()<>;".contains(next)) {
                "" if self.rest.is_empty() => return Err(self.build_error("`]]`")),
                "" => self.parse_word()?,
                operator => build_literal_word(operator),
            });
        }
    }

    fn parse_function(&mut self) -> Result<Option<CommandKind>> {
        let has_keyword = self.accept_keyword("function");
        self.skip_blanks();
        let name_length = self.rest.find(|next| !is_name_character(next) && !"-:.".contains(next)).unwrap_or(0);
        let suffix = self.rest[name_length..].trim_start_matches(' ').strip_prefix('(');
        let suffix = suffix.and_then(|suffix| suffix.trim_start_matches(' ').strip_prefix(')'));
        if name_length == 0 || !(has_keyword || suffix.is_some()) {
            return Ok(None);
        }
        let name = self.advance(name_length).to_owned();
        self.advance(suffix.map_or(0, |suffix| self.rest.len() - suffix.len()));
        self.skip_line_breaks()?;
        Ok(Some(CommandKind::Function { name, body: self.parse_nested(Self::parse_command)?.into() }))
    }

    /// Parses words up to the next operator or the end of the line.
    pub fn parse_words(&mut self) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        self.skip_blanks();
        while self.is_at_word() {
            words.push(self.parse_word()?);
            self.skip_blanks();
        }
        Ok(words)
    }

    fn is_at_word(&self) -> bool {
        self.rest.starts_with(|next| !is_metacharacter(next)) || self.is_at_process_substitution()
    }

    pub fn is_at_process_substitution(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    fn parse_simple_command(&mut self, redirections: &mut Vec<Redirection>) -> Result<CommandKind> {
        let initial_length = self.rest.len();
        let mut words = Vec::new();
        loop {
            if self.parse_redirection(redirections)? {
                continue;
            }
            if !self.is_at_word() {
                break;
            }
            words.push(self.parse_word()?);
        }
        if self.rest.len() == initial_length {
            Err(self.build_error("a command"))
        } else {
            Ok(CommandKind::Simple(words))
        }
    }

    /// Returns whether there was one. Those of other descriptors than standard input and output are discarded.
    fn parse_redirection(&mut self, redirections: &mut Vec<Redirection>) -> Result<bool> {
        const OPERATORS: [&str; 12] = ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"];
        self.skip_blanks();
        let suffix = self.rest.trim_start_matches(|next: char| next.is_ascii_digit());
        let operator = OPERATORS.into_iter().find(|operator| suffix.starts_with(operator));
        let Some(operator) = operator.filter(|_| !self.is_at_process_substitution()) else { return Ok(false) };
        let descriptor = self.advance(self.rest.len() - suffix.len());
        self.advance(operator.len());
        self.skip_blanks();
        if !self.is_at_word() {
            return Err(self.build_error(&format!("a word after `{operator}`")));
        }
        let start = self.rest;
        let word = self.parse_word()?;
        let redirection = match operator {
            "<<" | "<<-" => {
                let text = &start[..start.len() - self.rest.len()];
                let delimiter = text.replace(['\'', '"', '\\'], "");
                let body = Rc::new(OnceCell::new());
                let is_quoted = delimiter.len() < text.len();
                let strips_tabs = operator == "<<-";
                self.pending_documents.push(PendingDocument { delimiter, is_quoted, strips_tabs, body: body.clone() });
                Redirection::HereDocument(body)
            }
            "<<<" => Redirection::HereString(word),
            "<" | "<>" => Redirection::Input(word),
            "<&" | ">&" => return Ok(true),
            _ => Redirection::Output { path: word, is_append: operator.ends_with(">>") },
        };
        redirections.extend(matches!(descriptor, "" | "0" | "1").then_some(redirection));
        Ok(true)
    }
}

pub(super) fn is_metacharacter(character: char) -> bool {
    " \t\n;&|<>()".contains(character)
}

fn build_literal_word(text: &str) -> Word {
    vec![WordPart { kind: PartKind::Literal(text.into()), is_quoted: false }]
}
