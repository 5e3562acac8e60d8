//! Turns a COPY or `\copy` into a command, and finds its data.

use std::rc::Rc;

use dryload_scenario::credentials::find_decompressed_file;

use super::statement::parse_statement;
use super::{Frame, Parser};
use crate::catalog::DatabaseError;
use crate::loaders::common::postgres_sql::quote_name;
use crate::loaders::common::script_files::is_absolute_path;
use crate::loaders::psql::script::copy::{
    CopyError, CopyFrom, CopyInput, CopyLoad, CopyOptions, CopyStatement, CopyTo, Direction, Format, Location, Subject,
    parse_meta_copy, reads_stdin,
};
use crate::loaders::psql::script::program::Command;
use crate::source::{EmbeddedData, RecordLines};
use crate::sql::{Expr, Statement, StatementKind, TableName};
use crate::text::get_file_name;

/// The lines of a script that a COPY reads.
pub(super) struct InlineData {
    data: EmbeddedData,
    last_line: u32,
}

impl Parser<'_> {
    /// Returns `None` in the argument of `-c`, where STDIN is psql's own.
    pub(super) fn take_inline_data(&mut self, frame: &mut Frame) -> Option<InlineData> {
        let script = frame.splitter.script.clone();
        script.path.as_ref()?;
        let range = frame.splitter.take_inline_data(self.settings);
        let lines = RecordLines::Consecutive { first_line: frame.splitter.count_lines_until(range.start) };
        let bytes = script.get_bytes(range).into_owned().into();
        let data = EmbeddedData { bytes, file_name: script.file_name.clone(), lines };
        Some(InlineData { data, last_line: frame.splitter.get_line_number() })
    }

    pub(super) fn parse_meta_copy(&mut self, frame: &mut Frame, argument: &str) {
        let line_number = frame.splitter.get_line_number();
        let parsed = parse_meta_copy(argument);
        let has_data = match &parsed {
            Err(CopyError::Client(_)) => false,
            // The text of a `script` key stands for a here-document, which is psql's standard input.
            Ok(CopyStatement { direction: Direction::From, location: Location::Process, .. }) => {
                self.files.stdin.is_none() && frame.splitter.script.file_name.is_none()
            }
            _ => reads_stdin(argument),
        };
        let data = has_data.then(|| self.take_inline_data(frame)).flatten();
        let text = format!("\\copy {}", argument.trim_end_matches(';'));
        let command = self.build_copy_command(frame, parsed, text, line_number, data);
        self.lines.push(self.build_line(frame, command, line_number, line_number));
    }

    /// `text` starts with a backslash if it is a meta-command.
    pub(super) fn build_copy_command(
        &mut self,
        frame: &Frame,
        parsed: Result<CopyStatement, CopyError>,
        text: String,
        first_line: u32,
        data: Option<InlineData>,
    ) -> Command {
        let command = parsed.and_then(|statement| match (&statement.subject, statement.direction) {
            (Subject::Table(table), Direction::From) => {
                self.build_copy_from(frame, &statement, table.clone(), text.clone(), data)
            }
            _ => self.build_copy_to(statement, text.clone(), first_line),
        });
        command.unwrap_or_else(|error| match error {
            CopyError::Client(message) => Command::ClientError(message),
            CopyError::Syntax(error) => Command::SyntaxError { text, error },
            CopyError::Unsupported(construct) => Command::from_unsupported(construct),
        })
    }

    fn parse_copy_options(&self, statement: &CopyStatement) -> Result<CopyOptions, DatabaseError> {
        let mut options = CopyOptions::parse(&statement.options, statement.direction)?;
        options.encoding = options.encoding.or(self.settings.encoding);
        Ok(options)
    }

    fn build_copy_from(
        &mut self,
        frame: &Frame,
        statement: &CopyStatement,
        table: TableName,
        text: String,
        data: Option<InlineData>,
    ) -> Result<Command, CopyError> {
        let mut options = self.parse_copy_options(statement);
        if options.as_ref().is_ok_and(|options| options.format == Format::Binary) {
            return Err(CopyError::Unsupported("COPY's binary format"));
        }
        if self.context.is_none() {
            return Err(CopyError::Unsupported("A COPY that depends on the result of a query"));
        }
        let filter = statement.filter.as_deref().map(parse_condition).transpose()?;
        let is_meta_command = text.starts_with('\\');
        let (source, input) = match &data {
            Some(InlineData { data, last_line }) => {
                if let Some(options) = options.as_mut().ok().filter(|_| !frame.splitter.script.has_encoding()) {
                    options.encoding = None;
                }
                (data.format_source_name(&table.name), CopyInput::Inline { last_line: *last_line })
            }
            None => {
                let path = match &statement.location {
                    Location::File(path) => Some(path.clone()),
                    Location::Program(command) => find_decompressed_file(command).map(str::to_owned),
                    Location::Script | Location::Process => self.files.stdin.take(),
                };
                let is_stream = matches!(statement.location, Location::Script | Location::Process);
                let path = path.ok_or(CopyError::Unsupported(match is_stream {
                    true => "COPY from a standard input that the step does not name",
                    false => "COPY FROM PROGRAM",
                }))?;
                let is_read_by_server = !is_meta_command && !is_stream;
                let path = if is_meta_command && !is_stream { self.files.resolve_path(&path) } else { path };
                let source = self.files.read_file(&path);
                let source =
                    source.ok_or(CopyError::Unsupported("Reading a file that the script writes in this way"))?;
                (source, CopyInput::File { path, is_read_by_server })
            }
        };
        let is_sent_by_psql = !matches!(input, CopyInput::File { is_read_by_server: true, .. });
        let load = options.map(|options| {
            let mut load = CopyLoad::new(source, &table, &statement.columns, options, is_sent_by_psql);
            load.spec.reads_compressed_bytes = matches!(statement.location, Location::File(_));
            load.spec.embedded_data = data.map(|inline| Rc::new(inline.data));
            load
        });
        let columns = statement.columns.clone();
        Ok(Command::CopyFrom(Box::new(CopyFrom { text, table, columns, load, filter, input })))
    }

    fn build_copy_to(&mut self, statement: CopyStatement, text: String, first_line: u32) -> Result<Command, CopyError> {
        let mut options = self.parse_copy_options(&statement);
        let path = match &statement.location {
            Location::Program(_) => return Err(CopyError::Unsupported("COPY TO PROGRAM")),
            Location::File(path) => Some(path),
            Location::Script | Location::Process => None,
        };
        if !text.starts_with('\\') && path.is_some_and(|path| !is_absolute_path(path)) {
            options = options.and(Err(DatabaseError::new("42602", "relative path not allowed for COPY to file")));
        }
        let (query, table) = match statement.subject {
            Subject::Query(query) => (query, None),
            Subject::Table(table) => {
                let columns = Vec::from_iter(statement.columns.iter().map(|name| quote_name(name))).join(", ");
                let columns = if columns.is_empty() { "*" } else { &columns };
                (format!("SELECT {columns} FROM ONLY {}", table.to_sql()), Some((table, statement.columns)))
            }
        };
        let query = parse_statement(&query, first_line);
        let is_known = query.is_ok() && !options.as_ref().is_ok_and(|options| options.format == Format::Binary);
        let output = match path {
            Some(path) if is_known => Some((get_file_name(path).to_owned(), self.files.write_file(path))),
            _ => path.inspect(|path| self.files.write_unknown_data(path)).and(None),
        };
        Ok(match query {
            Ok(query) => Command::CopyTo(Box::new(CopyTo { text, table, query, options, output })),
            Err(reason) => Command::Unchecked(reason),
        })
    }
}

fn parse_condition(text: &str) -> Result<Expr, CopyError> {
    match parse_statement(&format!("DELETE FROM t WHERE {text}"), 1) {
        Ok(Statement { kind: StatementKind::Delete { filter: Some(condition), .. }, unchecked, .. })
            if unchecked.is_empty() =>
        {
            Ok(condition)
        }
        _ => Err(CopyError::Unsupported("This WHERE clause of COPY")),
    }
}
