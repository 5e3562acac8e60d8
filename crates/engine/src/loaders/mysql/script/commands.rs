//! The commands that mysql executes itself.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CommandKind {
    Delimiter,
    Charset,
    Source,
    Use,
    /// Sends the buffer.
    Go,
    /// Discards the buffer.
    Clear,
    Quit,
    ShowWarnings(bool),
    /// It only prints, or changes how results are printed.
    Display,
    Unsupported,
}

#[derive(Debug, PartialEq)]
pub(super) struct ClientCommand {
    pub name: &'static str,
    /// The character after the backslash of its short form, or 0 if it has none.
    letter: u8,
    pub kind: CommandKind,
    pub has_argument: bool,
}

const fn define_command(name: &'static str, letter: u8, kind: CommandKind, has_argument: bool) -> ClientCommand {
    ClientCommand { name, letter, kind, has_argument }
}

static COMMANDS: &[ClientCommand] = {
    use CommandKind::*;
    &[
        define_command("delimiter", b'd', Delimiter, true),
        define_command("charset", b'C', Charset, true),
        define_command("source", b'.', Source, true),
        define_command("use", b'u', Use, true),
        define_command("go", b'g', Go, false),
        define_command("ego", b'G', Go, false),
        define_command("clear", b'c', Clear, false),
        define_command("quit", b'q', Quit, false),
        define_command("exit", b'q', Quit, false),
        define_command("warnings", b'W', ShowWarnings(true), false),
        define_command("nowarning", b'w', ShowWarnings(false), false),
        define_command("?", b'?', Display, true),
        define_command("help", b'h', Display, true),
        define_command("nopager", b'n', Display, false),
        define_command("notee", b't', Display, false),
        define_command("pager", b'P', Display, true),
        define_command("print", b'p', Display, false),
        define_command("prompt", b'R', Display, true),
        define_command("query_attributes", 0, Display, true),
        define_command("rehash", b'#', Display, false),
        define_command("status", b's', Display, false),
        define_command("tee", b'T', Display, true),
        define_command("connect", b'r', Unsupported, true),
        define_command("edit", b'e', Unsupported, false),
        define_command("resetconnection", b'x', Unsupported, false),
        define_command("system", b'!', Unsupported, true),
    ]
};

impl ClientCommand {
    /// Finds the command that `text` starts with by its name, and returns it with its argument. Only DELIMITER counts
    /// unless `has_commands`.
    pub fn find_by_name(text: &str, has_commands: bool) -> Option<(&'static Self, &str)> {
        let (name, argument) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        let argument = argument.trim();
        let [delimiter, others @ ..] = COMMANDS else { unreachable!() };
        // mysql compares only as much of the word as the name has.
        if name.get(..delimiter.name.len()).is_some_and(|start| start.eq_ignore_ascii_case(delimiter.name)) {
            return Some((delimiter, argument));
        }
        let command = others.iter().find(|command| has_commands && command.name.eq_ignore_ascii_case(name))?;
        (command.has_argument || argument.is_empty()).then_some((command, argument))
    }

    /// Finds the command that a backslash and `letter` stand for. Only `\C` counts unless `has_commands`.
    pub fn find_by_letter(letter: u8, has_commands: bool) -> Option<&'static Self> {
        let command = COMMANDS.iter().find(|command| command.letter == letter && letter != 0)?;
        (has_commands || command.kind == CommandKind::Charset).then_some(command)
    }
}

/// Returns the first word of `argument`, or its first quoted text without the quotes.
pub(super) fn read_first_argument(argument: &str) -> &str {
    match argument.chars().next() {
        Some(quote @ ('\'' | '"' | '`')) => argument[1..].split(quote).next(),
        _ => argument.split(' ').next(),
    }
    .unwrap_or_default()
}
