//! Sends the answer of each query to the log, or to the file of the open `.EXPORT`.

use dryload_scenario::bteq::has_first_word;

use super::command::{ExportCommand, ExportFormat};
use super::event::ScriptEvent;
use super::record_mode::write_records;
use super::report::{Report, ReportSettings};
use crate::loaders::common::teradata_client::ClientOs;

use crate::session::{BinaryLayout, ExportedFile, ExportedFiles, Interrupt, LogEvent, Server};
use crate::source::{InputEncoding, encode};
use crate::sql::Statement;
use crate::storage::QueryResult;

/// The most rows of one answer that the log shows.
const MAX_LOGGED_ROWS: usize = 100;
/// The most rows of one answer that are kept in a file that no load reads. `.RUN` may still read it.
const MAX_UNLOADED_ROWS: usize = 10_000;
/// The most that one file may hold. Padding can make a report far larger than its rows.
const MAX_FILE_BYTES: usize = 1 << 29;
const REPORTWIDE_WIDTH: u32 = 32_765;
/// What the database sends for a character that the session character set lacks.
const SUBSTITUTE_BYTE: u8 = 0x1A;

struct OpenExport {
    command: ExportCommand,
    /// The WIDTH that `.EXPORT RESET` restores.
    previous_width: u32,
}

#[derive(Default)]
pub(super) struct Output {
    pub settings: ReportSettings,
    /// The session character set. `None` is the default, ASCII.
    pub encoding: Option<InputEncoding>,

    export: Option<OpenExport>,
}

impl Output {
    /// Opens the file of `command`. A file that the job has already written is appended to.
    pub fn open_export(&mut self, command: &ExportCommand, server: &mut Server<'_>) {
        self.close_export();
        server.get_loader_state_mut::<ExportedFiles>().0.entry(command.file.clone()).or_default();
        self.export = Some(OpenExport { command: command.clone(), previous_width: self.settings.width });
        self.settings.is_record_mode = matches!(command.format, ExportFormat::Data { .. });
        if command.format == ExportFormat::WideReport {
            self.settings.width = REPORTWIDE_WIDTH;
        }
    }

    pub fn close_export(&mut self) {
        if let Some(export) = self.export.take() {
            self.settings.width = export.previous_width;
            self.settings.is_record_mode = false;
        }
    }

    fn get_row_limit(&self) -> usize {
        let export_limit = self.export.as_ref().and_then(|export| export.command.row_limit);
        export_limit.into_iter().chain(self.settings.row_limit).min().map_or(usize::MAX, |limit| limit as usize)
    }

    /// Returns how many rows of the answer to `query` are needed.
    pub fn get_max_row_count(&self, query: &Statement, is_quiet: bool, server: &Server<'_>) -> usize {
        // To fetch the rows of a SAMPLE is unchecked, but to count them is not.
        let has_sample = || query.text.split(char::is_whitespace).any(|word| has_first_word(word, "SAMPLE"));
        let max_row_count = match &self.export {
            Some(export) if server.has_written_source(&export.command.file) => usize::MAX,
            _ if has_sample() => 0,
            Some(_) => MAX_UNLOADED_ROWS,
            None if is_quiet => 0,
            None => MAX_LOGGED_ROWS,
        };
        max_row_count.min(self.get_row_limit())
    }

    /// Writes the answer to `query`. `result` is `None` if the query is not simulated.
    pub fn write_answer(
        &self,
        query: &Statement,
        result: Option<&QueryResult>,
        is_quiet: bool,
        server: &mut Server<'_>,
    ) -> Result<(), Interrupt> {
        let has_ansi_dates = server.has_ansi_dates();
        let Some(OpenExport { command, .. }) = &self.export else {
            let Some(result) = result.filter(|result| result.row_count > 0 && !is_quiet) else { return Ok(()) };
            let report = Report::new(&query.text, result, &self.settings, has_ansi_dates);
            let lines = report.format_heading().into_iter().chain(report.iter_row_lines()).collect();
            let omitted_count = result.row_count.min(self.get_row_limit()) - result.rows.len();
            return server.execute(LogEvent(ScriptEvent::Answer { lines, omitted_count }));
        };
        let file = server.get_loader_state_mut::<ExportedFiles>().0.entry(command.file.clone()).or_default();
        let line = query.position.line;
        let caveat = match result {
            None => Some(format!("its query on line {line} is not simulated")),
            Some(result) if result.rows.len() < result.row_count.min(self.get_row_limit()) => {
                Some(format!("the rows of its query on line {line} are not all simulated"))
            }
            Some(result) if result.rows.is_empty() => None,
            Some(result) => self.append_rows(command, query, result, has_ansi_dates, file),
        };
        file.caveat = file.caveat.take().or(caveat);
        Ok(())
    }

    /// Returns the cause for which the real file may get other records, if any.
    fn append_rows(
        &self,
        command: &ExportCommand,
        query: &Statement,
        result: &QueryResult,
        has_ansi_dates: bool,
        file: &mut ExportedFile,
    ) -> Option<String> {
        let layout = match (command.format, self.settings.is_record_mode) {
            (ExportFormat::Unsimulated, _) => return Some("its .EXPORT has an option that is not simulated".into()),
            (ExportFormat::Data { has_indicators }, true) => Some(BinaryLayout {
                field_types: result.columns.iter().map(|column| column.data_type.clone()).collect(),
                has_indicators,
            }),
            (_, true) => return Some("a report under .SET RECORDMODE ON is not simulated".into()),
            (_, false) => None,
        };
        if !file.bytes.is_empty() && file.binary_layout != layout {
            return Some("its records have several layouts".into());
        }
        file.binary_layout = layout;
        let Some(layout) = &file.binary_layout else {
            return self.append_report(command, query, result, has_ansi_dates, file);
        };
        let has_widened_field = !self.is_single_byte()
            && layout.field_types.iter().any(|data_type| matches!(data_type, crate::types::DataType::Char { .. }));
        let caveat = write_records(result, layout.has_indicators, &mut file.bytes);
        caveat.or_else(|| {
            has_widened_field.then(|| "the length of a CHAR field in this character set is not known".into())
        })
    }

    fn append_report(
        &self,
        command: &ExportCommand,
        query: &Statement,
        result: &QueryResult,
        has_ansi_dates: bool,
        file: &mut ExportedFile,
    ) -> Option<String> {
        // A DATA export under `.SET RECORDMODE OFF` has the rows of a report, without a heading or truncation.
        let has_heading = !matches!(command.format, ExportFormat::Data { .. });
        let width = if has_heading { self.settings.width } else { u32::MAX };
        let settings = ReportSettings { width, ..self.settings.clone() };
        let report = Report::new(&query.text, result, &settings, has_ansi_dates);
        let heading = if has_heading { report.format_heading() } else { Vec::new() };
        if !heading.is_empty() && !report.has_exact_heading() {
            file.inexact_line_count = (memchr::memchr_iter(b'\n', &file.bytes).count() + heading.len()) as u32;
        }
        let terminator = if has_heading && command.client_os == Some(ClientOs::Windows) { "\r\n" } else { "\n" };
        for line in heading.into_iter().chain(report.iter_row_lines()) {
            if file.bytes.len() > MAX_FILE_BYTES {
                return Some(format!("it has over {MAX_FILE_BYTES} bytes"));
            }
            let line = line + terminator;
            match self.encoding {
                Some(InputEncoding::Standard(encoding)) => file.bytes.extend_from_slice(&encode(&line, encoding)),
                _ => {
                    file.bytes.extend(line.chars().map(|character| u8::try_from(character).unwrap_or(SUBSTITUTE_BYTE)))
                }
            }
        }
        report.find_caveat(self.is_single_byte())
    }

    fn is_single_byte(&self) -> bool {
        !matches!(self.encoding, Some(InputEncoding::Standard(encoding)) if !encoding.is_single_byte())
    }
}
