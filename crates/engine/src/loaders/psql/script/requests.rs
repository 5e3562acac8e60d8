//! Writes a parsed script as the requests that psql sends to a server.

use std::ops::Range;

use dryload_scenario::credentials::{Scope, redact_code};
use encoding_rs::mem;

use super::copy::{CopyFrom, CopyInput, rewrite_copy_for_stream};
use super::parse::parse_step;
use super::program::{Command, Line, Program, ResultUse, flatten_requests};
use super::settings::Script;
use super::variables::Variables;
use crate::loaders::{ScriptContext, StepOperation};
use crate::server_script::{ClientAction, ClientCommand, ClientSession, CopyData, ServerRequest, ServerScriptWriter};
use crate::source::encode;
use crate::sql::StatementKind;
use crate::sql::script_lexer::Lexer;
use crate::text::get_file_name;
use crate::{Result, ScenarioError};

struct SessionWriter<'a, 'b> {
    writer: &'a mut ServerScriptWriter<'b>,
    program: &'a Program,
    variables: Variables,
    /// The source of each COPY from a file that is still to come, with the last one first.
    sources: Vec<String>,
    commands: Vec<ClientCommand>,
}

impl Script {
    pub(super) fn write_session(&self, writer: &mut ServerScriptWriter<'_>) -> Result<ClientSession, String> {
        let operations = writer.run.plan.scenario.steps.get(writer.step).map_or_default(|step| &step.operations[..]);
        let file_loads =
            operations.iter().filter_map(StepOperation::as_load_spec).filter(|spec| spec.embedded_data.is_none());
        let mut session = SessionWriter {
            sources: file_loads.rev().map(|spec| spec.source.clone()).collect(),
            writer,
            program: &self.program,
            variables: self.program.initial_variables.clone(),
            commands: Vec::new(),
        };
        for (index, line) in self.program.lines.iter().enumerate() {
            let location = line.script.file_name.as_ref().map_or("Line".into(), |file| format!("{file}, line"));
            session.write_line(index, line).map_err(|reason| format!("{location} {}: {reason}", line.first_line))?;
        }
        Ok(ClientSession {
            step: None,
            database: self.dbname.clone(),
            is_single_transaction: self.single_transaction,
            has_script: self.program.has_script,
            commands: session.commands,
        })
    }
}

/// Writes `script`, which is no step's own, as one session.
pub fn write_script_requests(script: &str, writer: &mut ServerScriptWriter<'_>) -> Result<ClientSession, String> {
    let mut step = Script { script: Some(script.to_owned()), ..Script::default() };
    let read_include = |path: &str| Err(ScenarioError::new(format!("`{path}` cannot be included here.")));
    step.program =
        parse_step(&step, &ScriptContext::from_include_reader(&read_include)).map_err(|error| error.message)?;
    step.write_session(writer)
}

impl SessionWriter<'_, '_> {
    fn write_line(&mut self, index: usize, line: &Line) -> Result<(), String> {
        const DEPENDS_ON_RUN: &str = "This command depends on a psql variable that a query or a shell command sets.";
        let program = self.program;
        let sent_text = program.sent_texts.get(&index).map(String::as_str);
        match (&line.command, sent_text) {
            (Command::Insert(run), _) => {
                let statements = &program.insert_groups[run.group_index].statements;
                for index in run.statement_indexes.clone() {
                    let request = self.build_request(line, statements.get_text(index))?;
                    self.add_command(line, statements.list[index].first_line, ClientAction::Send(request));
                }
            }
            (Command::SetVariable(name, value), _) => self.variables.set(name, value.clone()),
            (Command::Connect(database), _) => {
                self.add_command(line, line.first_line, ClientAction::Connect { database: database.clone() })
            }
            (Command::ClientError(message), _) => {
                self.add_command(line, line.first_line, ClientAction::Fail { message: message.clone() })
            }
            (Command::Deferred(text), _)
                if ["\\echo", "\\qecho", "\\warn"].iter().any(|name| text.starts_with(name)) => {}
            (Command::Deferred(_) | Command::Branch { .. } | Command::Jump(_), _) => return Err(DEPENDS_ON_RUN.into()),
            (Command::Unchecked(reason), None) => return Err(reason.clone()),
            (_, Some(text)) => self.write_request(index, text)?,
            (Command::Sql(statement, _), None) => self.write_request(index, &statement.text)?,
            (Command::CopyFrom(copy), None) => self.write_request(index, &copy.text)?,
            (Command::CopyTo(copy), None) => self.write_request(index, &copy.text)?,
            (Command::SyntaxError { text, .. }, None) if text.starts_with('\\') => {
                self.write_request(index, &rewrite_copy_for_stream(text).unwrap_or(text.clone()))?
            }
            (Command::SyntaxError { .. } | Command::Request(_), None) => {
                return Err("The bytes of this statement are not known in its encoding.".into());
            }
            (
                Command::InvalidEncoding(_)
                | Command::Warning(_)
                | Command::Echo(_)
                | Command::Describe(_)
                | Command::Caveat(_),
                None,
            ) => {}
        }
        Ok(())
    }

    /// Adds the request `text` of the command at `index`, in which each COPY streams its file through the connection.
    fn write_request(&mut self, index: usize, text: &str) -> Result<(), String> {
        let lines = &self.program.lines[index..=index];
        let mut text = text.to_owned();
        let mut inputs = Vec::new();
        let mut output = None;
        let mut executes_result = false;
        for statement in flatten_requests(lines) {
            let copy_text = match &statement.command {
                Command::CopyFrom(copy) => {
                    inputs.push(self.add_copy_data(copy)?);
                    &copy.text
                }
                Command::CopyTo(copy) => {
                    output = copy.output.as_ref().map(|(file_name, _)| file_name.clone());
                    self.writer.written_files.extend(output.clone());
                    &copy.text
                }
                Command::Unchecked(reason) if contains_copy(&text) => return Err(reason.clone()),
                command => {
                    executes_result = matches!(command, Command::Sql(_, ResultUse::Execute));
                    continue;
                }
            };
            let rewritten = rewrite_copy_for_stream(copy_text).filter(|_| text.contains(copy_text));
            let rewritten =
                rewritten.ok_or_else(|| format!("`{}` cannot be sent.", redact_code(copy_text, Scope::Possible)))?;
            text = text.replacen(copy_text, &rewritten, 1);
        }
        let line = &lines[0];
        let request = ServerRequest { inputs, output, executes_result, ..self.build_request(line, &text)? };
        self.add_command(line, line.first_line, ClientAction::Send(request));
        Ok(())
    }

    fn add_copy_data(&mut self, copy: &CopyFrom) -> Result<CopyData, String> {
        // The server rejects the options before it reads any data.
        let Ok(load) = &copy.load else { return Ok(CopyData::Bytes(0..0)) };
        if let Some(data) = &load.spec.embedded_data {
            return self.writer.add_bytes(&data.bytes.read(0..data.bytes.byte_count())).map(CopyData::Bytes);
        }
        let source = self.sources.pop().ok_or("The data of this COPY is not known.")?;
        if let CopyInput::File { path, is_read_by_server: true } = &copy.input {
            self.writer.caveats.insert(format!("Whether your server can read `{path}` is not tested."));
        }
        match &copy.input {
            CopyInput::File { path, .. } if self.writer.written_files.contains(get_file_name(path)) => {
                Ok(CopyData::WrittenFile(get_file_name(path).to_owned()))
            }
            _ => self.writer.add_source(&source).map(CopyData::Bytes),
        }
    }

    fn build_request(&mut self, line: &Line, text: &str) -> Result<ServerRequest, String> {
        let needs_no_transaction = matches!(&line.command, Command::Sql(statement, result_use)
            if statement.non_transactional_command.is_some()
                || matches!(statement.kind, StatementKind::Begin | StatementKind::Commit | StatementKind::RollBack)
                || matches!(result_use, ResultUse::SetEncoding(_)));
        Ok(ServerRequest {
            sql: self.add_statement_bytes(line, text)?,
            begins_transaction: !needs_no_transaction && !self.variables.is_enabled("AUTOCOMMIT"),
            uses_savepoint: self.variables.is_enabled("ON_ERROR_ROLLBACK"),
            ..ServerRequest::default()
        })
    }

    /// Adds `text`, which the parser has decoded, as the script's file has it.
    fn add_statement_bytes(&mut self, line: &Line, text: &str) -> Result<Range<usize>, String> {
        let bytes = match line.settings.encoding.filter(|_| line.script.has_encoding()) {
            None => text.as_bytes().into(),
            Some(encoding) => {
                encoding.to_standard().map_or_else(|| mem::encode_latin1_lossy(text), |each| encode(text, each))
            }
        };
        self.writer.add_bytes(&bytes)
    }

    fn add_command(&mut self, line: &Line, line_number: u32, action: ClientAction) {
        self.commands.push(ClientCommand {
            file: line.script.file_name.clone(),
            line: line_number,
            is_option_argument: line.script.path.is_none(),
            stops_on_error: self.variables.is_enabled("ON_ERROR_STOP"),
            action,
        });
    }
}

/// Whether a statement of the request `text` is a COPY.
fn contains_copy(text: &str) -> bool {
    let mut is_first = true;
    Lexer::new(text).any(|token| std::mem::replace(&mut is_first, token.matches(";")) && token.matches("copy"))
}
