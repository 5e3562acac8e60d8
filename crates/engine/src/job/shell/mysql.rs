//! Turns the command line of mysql or mysqlimport into a step. No credential or address is copied.

use serde_json::json;

use super::interpret::{Interpreter, Stream};
use crate::dialect::mysql::quote_name;
use crate::text::get_file_name;

/// An option's long name, its letter or else a space, and whether it needs a value.
type OptionSyntax = (&'static str, char, bool);

const CONNECTION_OPTIONS: &[OptionSyntax] = &[
    ("user", 'u', true),
    ("host", 'h', true),
    ("port", 'P', true),
    ("socket", 'S', true),
    ("force", 'f', false),
    ("protocol", ' ', true),
    ("login-path", ' ', true),
    ("default-character-set", ' ', true),
    ("connect-timeout", ' ', true),
    ("max-allowed-packet", ' ', true),
    ("ssl-mode", ' ', true),
    ("ssl-ca", ' ', true),
    ("ssl-cert", ' ', true),
    ("ssl-key", ' ', true),
];
const MYSQL_OPTIONS: &[OptionSyntax] = &[
    ("database", 'D', true),
    ("execute", 'e', true),
    ("init-command", ' ', true),
    ("delimiter", ' ', true),
    ("named-commands", 'G', false),
    ("one-database", 'o', false),
    ("safe-updates", 'U', false),
];
const IMPORT_OPTIONS: &[OptionSyntax] = &[
    ("columns", 'c', true),
    ("delete", 'D', false),
    ("ignore", 'i', false),
    ("local", 'L', false),
    ("replace", 'r', false),
    ("ignore-lines", ' ', true),
    ("fields-terminated-by", ' ', true),
    ("fields-enclosed-by", ' ', true),
    ("fields-optionally-enclosed-by", ' ', true),
    ("fields-escaped-by", ' ', true),
    ("lines-terminated-by", ' ', true),
];
/// The options of mysql that could change the outcome, and are not simulated.
const UNSUPPORTED_OPTIONS: [&str; 7] =
    ["init-command", "delimiter", "named-commands", "one-database", "safe-updates", "i-am-a-dummy", "binary-mode"];

#[derive(Default)]
struct CommandLine<'a> {
    /// Each by its long name. A flag without a value has an empty one.
    options: Vec<(String, &'a str)>,
    operands: Vec<&'a str>,
}

impl<'a> CommandLine<'a> {
    fn parse(arguments: &'a [String], own_options: &[OptionSyntax]) -> Self {
        let known_options = [CONNECTION_OPTIONS, own_options].concat();
        let mut line = Self::default();
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            if let Some(option) = argument.strip_prefix("--") {
                let (name, value) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
                let name = name.replace('_', "-");
                let needs_value = known_options.iter().any(|&(other, _, needs_value)| other == name && needs_value);
                let value = value.or_else(|| needs_value.then(|| arguments.next()).flatten());
                line.options.push((name, value.unwrap_or_default()));
            } else if let Some(letters) = argument.strip_prefix('-') {
                // The rest of the argument after -p is the password.
                for (offset, letter) in letters.char_indices().take_while(|(_, letter)| *letter != 'p') {
                    let Some(&(name, _, needs_value)) = known_options.iter().find(|(_, other, _)| *other == letter)
                    else {
                        continue;
                    };
                    let attached_value = Some(&letters[offset + 1..]).filter(|value| !value.is_empty());
                    let value = needs_value.then(|| attached_value.or_else(|| arguments.next())).flatten();
                    line.options.push((name.into(), value.unwrap_or_default()));
                    if needs_value {
                        break;
                    }
                }
            } else {
                line.operands.push(argument);
            }
        }
        line
    }

    fn iter_values(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(move |(other, _)| other == name).map(|(_, value)| *value)
    }

    fn find_value(&self, name: &str) -> Option<&'a str> {
        self.iter_values(name).last()
    }

    /// Returns the last setting of the Boolean option `name`, if it has one.
    fn find_flag(&self, name: &str) -> Option<bool> {
        self.options.iter().rev().find_map(|(other, value)| match other.strip_suffix(name)? {
            "" | "enable-" => Some(!["0", "off", "false"].contains(&value.to_ascii_lowercase().as_str())),
            "skip-" | "disable-" => Some(false),
            _ => None,
        })
    }

    /// Returns the LOAD DATA that mysqlimport sends for the file at `path`, after its DELETE if it has one.
    fn format_import(&self, path: &str) -> String {
        let table = quote_name(get_file_name(path).split('.').next().unwrap_or_default());
        let format_flag = |name: &str| {
            if self.find_flag(name) == Some(true) { format!(" {}", name.to_uppercase()) } else { String::new() }
        };
        let format_clause = |keyword: &str, names: &[&str]| {
            let format_option = |name: &&str| {
                let value = self.find_value(&format!("{keyword}-{name}-by"))?;
                Some(format!(" {} BY {}", name.replace('-', " ").to_uppercase(), quote_separator(value)))
            };
            let options = String::from_iter(names.iter().filter_map(format_option));
            if options.is_empty() { options } else { format!(" {}{options}", keyword.to_uppercase()) }
        };
        [
            if format_flag("delete").is_empty() { String::new() } else { format!("DELETE FROM {table}; ") },
            format!("LOAD DATA{} INFILE '{}'", format_flag("local"), path.replace('\\', "\\\\").replace('\'', "''")),
            format!("{}{} INTO TABLE {table} CHARACTER SET binary", format_flag("replace"), format_flag("ignore")),
            format_clause("fields", &["terminated", "enclosed", "optionally-enclosed", "escaped"]),
            format_clause("lines", &["terminated"]),
            self.find_value("ignore-lines").map_or_default(|count| format!(" IGNORE {count} LINES")),
            self.find_value("columns").map_or_default(|columns| format!(" ({columns})")),
            ";".into(),
        ]
        .concat()
    }
}

/// mysqlimport passes a separator on with its escapes. It only doubles a quote, and a backslash at the end.
fn quote_separator(value: &str) -> String {
    if value.starts_with("0x") {
        return value.to_owned();
    }
    let mut literal = String::from("'");
    let mut is_escaped = false;
    for character in value.chars() {
        literal.extend((character == '\'' && !is_escaped).then_some('\''));
        is_escaped = character == '\\' && !is_escaped;
        literal.push(character);
    }
    literal + if is_escaped { "\\'" } else { "'" }
}

impl Interpreter<'_> {
    pub(super) fn add_mysql_step(&mut self, arguments: &[String], input: Stream) {
        let line = CommandLine::parse(arguments, MYSQL_OPTIONS);
        let mut step = self.build_mysql_step(&line, line.operands.first().copied().or(line.find_value("database")));
        for (name, key) in [("show-warnings", "show_warnings"), ("commands", "client_commands")] {
            line.find_flag(name).into_iter().for_each(|is_enabled| step[key] = is_enabled.into());
        }
        match line.find_value("default-character-set").filter(|name| *name != "auto") {
            Some(name) if self.has_placeholder(name) => {
                self.record_unchecked("The character set of this mysql is not known.")
            }
            Some(name) => step["default_character_set"] = name.into(),
            None => {}
        }
        for name in UNSUPPORTED_OPTIONS.into_iter().filter(|name| line.find_flag(name) == Some(true)) {
            self.record_unchecked(format!("mysql's option --{name} is not simulated."));
        }
        let statements = Vec::from_iter(line.iter_values("execute")).join(" ");
        let step_count = self.wrapper.steps.len();
        if statements.is_empty() {
            if input != Stream::Empty {
                self.add_step(step, input);
            }
        } else if !statements.contains("/dev/stdin") || self.pass_standard_input(&mut step, input) {
            // mysql stops at an error in these statements even with --force.
            step.as_object_mut().map(|keys| keys.shift_remove("force"));
            self.add_step(step, self.build_text_stream(statements));
        }
        let Some(step) = self.wrapper.steps.get(step_count).filter(|_| line.find_flag("local-infile") != Some(true))
        else {
            return;
        };
        let file_text = step.keys["script_file"].as_str().map(|path| self.finder.read_sample_text(path));
        let script = file_text.as_deref().or(step.keys["script"].as_str()).unwrap_or_default();
        if Vec::from_iter(script.split_whitespace())
            .array_windows()
            .any(|[first, second]| first.eq_ignore_ascii_case("local") && second.eq_ignore_ascii_case("infile"))
        {
            self.record_unchecked("LOAD DATA LOCAL fails with error 2068 unless mysql has --local-infile, here or in an option file. It was run.");
        }
    }

    pub(super) fn add_mysqlimport_step(&mut self, arguments: &[String]) {
        let line = CommandLine::parse(arguments, IMPORT_OPTIONS);
        let Some((database, paths)) = line.operands.split_first().filter(|(_, paths)| !paths.is_empty()) else {
            return;
        };
        let script = Vec::from_iter(paths.iter().map(|path| line.format_import(path))).join(" ");
        self.add_step(self.build_mysql_step(&line, Some(database)), self.build_text_stream(script));
    }

    fn build_mysql_step(&self, line: &CommandLine<'_>, database: Option<&str>) -> serde_json::Value {
        let mut step = json!({ "tool": "mysql" });
        if let Some(name) = database.filter(|name| !self.has_placeholder(name)) {
            step["dbname"] = name.into();
        }
        if line.find_flag("force") == Some(true) {
            step["force"] = true.into();
        }
        step
    }
}
