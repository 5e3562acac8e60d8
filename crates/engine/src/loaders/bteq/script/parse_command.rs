//! Parses BTEQ's dot commands, with the abbreviations and variants that real scripts use.

use dryload_scenario::bteq::FORMATTING_COMMANDS;

use super::arguments::ArgumentParser;
use super::command::{
    Command, Condition, ExportCommand, ExportFormat, ImportCommand, ImportKind, Repeat, RunCommand, Status, Switch,
};
use super::report::ReportCommand;
use crate::loaders::bteq::settings::Mode;
use crate::loaders::common::teradata_client::{ClientOs, find_encoding};
use crate::source::ImportFormat;
use crate::sql::Comparison;
use crate::text::{get_file_name, truncate_for_display};

const MAX_PACK_FACTOR: u32 = 999_900;
const PACK_RANGE_ERROR: &str = "Pack factor value must be in the 0..999900 range.";
const WIDTH_RANGE: std::ops::RangeInclusive<u32> = 20..=1_048_575;

/// The commands whose effect on a report is not simulated.
const UNSIMULATED_LAYOUT_COMMANDS: [&str; 10] = [
    "FORMAT",
    "FOLDLINE",
    "SIDETITLES",
    "OMIT",
    "SUPPRESS",
    "SKIPLINE",
    "SKIPDOUBLE",
    "UNDERLINE",
    "INDICDATA",
    "LARGEDATAMODE",
];

/// Parses the SQL after a THEN.
pub(super) type ParseSql<'a> = &'a dyn Fn(&str) -> crate::Result<Command>;

fn is_windows_root(path: &str) -> bool {
    matches!(path.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', ..] | [b'\\', b'\\', ..])
}

pub(super) fn build_character_set_command(name: &str) -> Command {
    let reason = format!("The session character set `{}` is not simulated.", truncate_for_display(name));
    find_encoding(name.trim()).map_or(Command::Unchecked(reason), Command::CharacterSet)
}

impl ArgumentParser<'_> {
    fn parse_status(&mut self) -> Result<Status, String> {
        let names = [
            ("ERRORCODE", Status::ErrorCode),
            ("ERRORLEVEL", Status::ErrorLevel),
            ("ACTIVITYCOUNT", Status::ActivityCount),
            ("WARNINGCODE", Status::Number(0)),
        ];
        names
            .into_iter()
            .find(|(name, _)| self.consume(name))
            .map_or_else(|| self.parse_number().map(Status::Number), |(_, status)| Ok(status))
    }

    fn parse_condition(&mut self) -> Result<Condition, String> {
        use Comparison::*;
        let operators = [
            ("<>", NotEqual),
            ("!=", NotEqual),
            ("^=", NotEqual),
            ("~=", NotEqual),
            ("<=", LessOrEqual),
            (">=", GreaterOrEqual),
            ("=", Equal),
            ("<", Less),
            (">", Greater),
        ];
        let left = self.parse_status()?;
        let (_, comparison) = operators
            .into_iter()
            .find(|(operator, _)| self.consume(operator))
            .ok_or_else(|| self.format_unsupported_error())?;
        let condition = Condition { left, comparison, right: self.parse_status()? };
        if self.consume("THEN") { Ok(condition) } else { Err(self.format_unsupported_error()) }
    }

    /// Parses a condition and its THEN. A condition that is not simulated has an unknown operand.
    fn parse_any_condition(&mut self) -> Condition {
        let text = self.remaining;
        self.parse_condition().unwrap_or_else(|_| {
            let then_offset = text.to_ascii_uppercase().find("THEN");
            self.remaining = then_offset.map_or(text, |offset| &text[offset + "THEN".len()..]);
            Condition { left: Status::Unknown, comparison: Comparison::Equal, right: Status::Unknown }
        })
    }

    fn parse_import(&mut self) -> Result<ImportCommand, String> {
        let format = match self.parse_word().as_str() {
            "REPORT" => ImportKind::Text(ImportFormat::FixedWidth),
            "VARTEXT" => match self.parse_quoted().unwrap_or("|").as_bytes() {
                [delimiter] => ImportKind::Text(ImportFormat::Delimited(*delimiter)),
                _ => return Err("its delimiter is not one ASCII character".into()),
            },
            "DATA" => ImportKind::Data { has_indicators: false },
            "INDICDATA" => ImportKind::Data { has_indicators: true },
            other => return Err(format!("it has the format `{}`", truncate_for_display(other))),
        };
        let mut import =
            ImportCommand { file: String::new(), format, skip: 0, has_windows_path: false, record_numbers: false };
        while !self.is_at_end() {
            if let Some(path) = self.parse_file_option(&["SKIP", "MESSAGES", "RECORDLENGTH"]) {
                import.has_windows_path = is_windows_root(path);
                import.file = get_file_name(path).trim().to_owned();
            } else if self.consume("SKIP") {
                import.skip = self.parse_number()?;
            } else if self.consume("MESSAGES") {
                self.consume("=");
                import.record_numbers = self.consume("RECORDNUMBERS");
            } else if !self.consume_record_length() {
                return Err(self.format_unsupported_error());
            }
        }
        if import.file.is_empty() { Err("it names no FILE".into()) } else { Ok(import) }
    }

    fn consume_record_length(&mut self) -> bool {
        self.consume("RECORDLENGTH") && (self.consume("=") | !self.parse_word().is_empty())
    }

    fn parse_export(&mut self) -> Result<Command, String> {
        let formats = [
            ("REPORT", ExportFormat::Report),
            ("REPORTWIDE", ExportFormat::WideReport),
            ("DATA", ExportFormat::Data { has_indicators: false }),
            ("INDICDATA", ExportFormat::Data { has_indicators: true }),
        ];
        let format = formats.into_iter().find(|(name, _)| self.consume(name));
        let format = format.map_or(ExportFormat::Report, |(_, format)| format);
        let mut export = ExportCommand { file: String::new(), format, row_limit: None, client_os: None };
        while !self.is_at_end() {
            if let Some(path) = self.parse_file_option(&["LIMIT", "OPEN", "CLOSE", "NOBOM", "BOM", "RECORDLENGTH"]) {
                export.client_os = is_windows_root(path).then_some(ClientOs::Windows);
                export.file = get_file_name(path).trim().to_owned();
            } else if self.consume("LIMIT") {
                export.row_limit = Some(self.parse_number()?).filter(|&limit| limit > 0);
            } else if !(self.consume("OPEN") || self.consume("NOBOM") || self.consume_record_length()) {
                export.format = ExportFormat::Unsimulated;
                self.skip_token();
            }
        }
        if export.file.is_empty() { Err("it names no FILE".into()) } else { Ok(Command::Export(export)) }
    }

    fn parse_run(&mut self) -> Result<Command, String> {
        let path = self.parse_file_option(&["SKIP"]).filter(|path| !path.is_empty()).ok_or("it names no FILE")?;
        let skipped_line_count = if self.consume("SKIP") { self.parse_number()? } else { 0 };
        let run = RunCommand { path: path.to_owned(), skipped_line_count, content: None };
        if self.is_at_end() { Ok(Command::Run(run)) } else { Err(self.format_unsupported_error()) }
    }

    /// Parses the arguments of the formatting command `name`. `None` if they are not simulated.
    fn parse_report_setting(&mut self, name: &str) -> Option<ReportCommand> {
        let command = match name {
            "WIDTH" => ReportCommand::Width(self.parse_number().ok().filter(|width| WIDTH_RANGE.contains(width))?),
            "SEPARATOR" => ReportCommand::Separator(match self.parse_quoted() {
                Some(text) => text.to_owned(),
                None => " ".repeat(u8::try_from(self.parse_number().ok()?).ok()?.into()),
            }),
            "NULL" => {
                self.consume("AS");
                ReportCommand::NullText(self.parse_quoted()?.to_owned())
            }
            "TITLEDASHES" => ReportCommand::TitleDashes(self.parse_switch()),
            "RECORDMODE" => ReportCommand::RecordMode(self.parse_switch()),
            "RETLIMIT" => {
                let row_limit = if self.consume("*") { 0 } else { self.parse_number().ok()? };
                self.consume("*");
                ReportCommand::RowLimit(Some(row_limit).filter(|&limit| limit > 0))
            }
            "DEFAULTS" => ReportCommand::Defaults,
            _ => ReportCommand::Unsimulated { name: name.to_owned(), is_enabled: self.parse_switch() },
        };
        self.consume("ALL");
        self.is_at_end().then_some(command)
    }

    fn parse_repeat(&mut self) -> Result<Repeat, String> {
        let mut repeat = Repeat { max_request_count: Some(1), ..Repeat::default() };
        while !self.is_at_end() {
            match () {
                _ if self.consume("*") => repeat.max_request_count = None,
                _ if self.consume("RECS") => {
                    repeat.max_request_count = None;
                    repeat.max_record_count = Some(self.parse_number()?);
                }
                _ if self.consume("PACK") => repeat.pack = Some(self.parse_number()?),
                _ if self.consume("REQBUFLEN") => repeat.buffer_bytes = Some(self.parse_number()?),
                _ => repeat.max_request_count = Some(self.parse_number()?),
            }
        }
        Ok(repeat)
    }

    fn parse_error_levels(&mut self) -> Result<Vec<(Option<u32>, u32)>, String> {
        let mut levels = Vec::new();
        let mut codes = Vec::new();
        while !self.is_at_end() {
            match () {
                _ if self.consume("ON") => {}
                _ if self.consume("UNKNOWN") => codes.push(None),
                _ if self.peek_number() => codes.push(Some(self.parse_number()?)),
                _ if self.consume("SEVERITY") => {
                    let severity = self.parse_number()?;
                    levels.extend(codes.drain(..).map(|code| (code, severity)));
                }
                _ => return Err(self.format_unsupported_error()),
            }
        }
        Ok(levels)
    }
}

/// `text` is one command without its dot and its semicolon. Only its SQL can be an error: a command that is not
/// understood is unchecked.
pub(super) fn parse_command(text: &str, parse_sql: ParseSql<'_>) -> crate::Result<Command> {
    let mut parser = ArgumentParser::new(text);
    let name = parser.parse_command_name();
    if name == "IF" {
        return parse_if(&mut parser, parse_sql);
    }
    let format_reason = |cause: String| format!("This .{name} is not simulated: {cause}.");
    Ok(match parse_arguments(&name, &mut parser) {
        Ok(Command::Pack(pack) | Command::Repeat(Repeat { pack: Some(pack), .. })) if pack > MAX_PACK_FACTOR => {
            Command::Invalid(PACK_RANGE_ERROR)
        }
        Ok(command) => command,
        Err(cause) if name == "IMPORT" => Command::UncheckedImport(format_reason(cause)),
        Err(cause) => Command::Unchecked(format_reason(cause)),
    })
}

fn parse_if(parser: &mut ArgumentParser<'_>, parse_sql: ParseSql<'_>) -> crate::Result<Command> {
    let condition = parser.parse_any_condition();
    let then = parser.remaining.trim();
    let command_text = then.trim_start_matches('.');
    let is_command = then.starts_with('.') || ["GOTO", "QUIT", "EXIT"].iter().any(|word| parser.consume(word));
    let command = match () {
        _ if then.is_empty() => return Ok(Command::IfBlock(condition)),
        // It is never run.
        _ if condition.left == Status::Unknown => Command::DisplayOnly,
        _ if ArgumentParser::new(command_text).parse_command_name() == "IF" => {
            Command::Unchecked("An IF after THEN is not simulated. Use an IF block.".into())
        }
        _ if is_command => parse_command(command_text, parse_sql)?,
        _ => parse_sql(then)?,
    };
    Ok(Command::If(condition, Box::new(command)))
}

/// The error is the cause for which the arguments are not simulated, as a clause.
fn parse_arguments(name: &str, parser: &mut ArgumentParser<'_>) -> Result<Command, String> {
    let is_report_command = UNSIMULATED_LAYOUT_COMMANDS.contains(&name)
        || ["WIDTH", "SEPARATOR", "NULL", "TITLEDASHES", "RECORDMODE", "RETLIMIT", "DEFAULTS"].contains(&name);
    let command = match name {
        "STATEMENTINDEPENDENCE" => Command::Switch(Switch::Independence, parser.parse_switch()),
        "RETRY" => Command::Switch(Switch::Retry, parser.parse_switch()),
        "REPEATSTOP" => Command::Switch(Switch::RepeatStop, parser.parse_switch()),
        "IMPORT" | "EXPORT" | "RUN" if parser.consume("RESET") || (name == "RUN" && parser.consume("QUIT")) => {
            match name {
                "EXPORT" => Command::ExportReset,
                "RUN" => Command::EndRunFile,
                _ => Command::DisplayOnly,
            }
        }
        "IMPORT" => Command::Import(parser.parse_import()?),
        "EXPORT" => parser.parse_export()?,
        "RUN" => parser.parse_run()?,
        "REPEAT" => Command::Repeat(parser.parse_repeat()?),
        "PACK" => Command::Pack(parser.parse_number()?),
        "SESSION" if parser.consume("TRANSACTION") || parser.consume("TRANS") => {
            match parser.parse_name().to_uppercase().as_str() {
                "ANSI" => Command::Mode(Mode::Ansi),
                "BTET" | "TERADATA" | "DEFAULT" => Command::Mode(Mode::Teradata),
                other => return Err(format!("it has the session mode `{}`", truncate_for_display(other))),
            }
        }
        "SESSION" if parser.consume("CHARSET") => build_character_set_command(&parser.parse_name()),
        "SESSIONS" => Command::Sessions(parser.parse_number()?),
        "ERRORLEVEL" => Command::ErrorLevel(parser.parse_error_levels()?),
        "MAXERROR" => Command::MaxError(parser.parse_number()?),
        "QUIT" | "EXIT" if !parser.is_at_end() => {
            return Ok(Command::Quit(Some(parser.parse_status().unwrap_or(Status::Unknown))));
        }
        _ if is_report_command => {
            let unsimulated = || ReportCommand::Unsimulated { name: name.to_owned(), is_enabled: true };
            return Ok(Command::Report(parser.parse_report_setting(name).unwrap_or_else(unsimulated)));
        }
        _ => return Ok(parse_free_form_command(name, parser)),
    };
    if parser.is_at_end() { Ok(command) } else { Err(parser.format_unsupported_error()) }
}

/// Parses a command for which any further arguments cannot change the outcome.
fn parse_free_form_command(name: &str, parser: &mut ArgumentParser<'_>) -> Command {
    match name {
        "QUIET" => Command::Switch(Switch::Quiet, parser.parse_switch()),
        "LOGON" => Command::Logon,
        "LOGOFF" => Command::Logoff,
        "SESSION" if ["RESPBUFLEN", "SQLFLAG", "TWORESPBUFS"].iter().any(|word| parser.consume(word)) => {
            Command::DisplayOnly
        }
        "ELSEIF" => Command::ElseIf(parser.parse_any_condition()),
        "ELSE" => Command::Else,
        "ENDIF" => Command::EndIf,
        "GOTO" => Command::Goto(parser.parse_word().chars().take(30).collect()),
        "LABEL" => Command::Label(parser.parse_word().chars().take(30).collect()),
        "QUIT" | "EXIT" => Command::Quit(None),
        "OS" => Command::OperatingSystem,
        name if FORMATTING_COMMANDS.split(' ').any(|command| command == name) => Command::DisplayOnly,
        name => Command::Unchecked(format!("The command .{} is not simulated.", truncate_for_display(name))),
    }
}
