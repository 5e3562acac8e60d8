//! What psql prints while it runs a script.

use super::event::ScriptEvent;
use super::program::{Command, Line, ResultUse};
use super::settings::Script;
use super::state::{CommandStart, ScriptState};
use crate::execution::CommandTag;
use crate::loaders::common::postgres_log;
use crate::loaders::psql::log::{write_copy, write_insert};
use crate::trace::{EventContext, EventKind, Log, LogLevel, StatementTrace};

impl Script {
    pub(super) fn write_event(&self, context: EventContext<'_>, log: &mut Log) {
        let state = context.trace.loader_states.get::<ScriptState>();
        let Some(CommandStart { line, line_number, .. }) = state.and_then(|state| state.find_command(context.event_id))
        else {
            return;
        };
        match (&context.event().kind, &line.command) {
            (EventKind::Request(request), Command::Insert(run)) => {
                let statements = &self.program.insert_groups[run.group_index].statements;
                let index = statements.find_statement(request.start.offset());
                log.echo_statement(statements.get_text(index));
                write_insert(context, request, &format_prefix(line, statements.list[index].message_line), log);
            }
            (EventKind::Request(request), Command::CopyFrom(copy)) => {
                echo_command(&copy.text, log);
                write_copy(context, request, copy.get_error_handling(), &format_prefix(line, *line_number), log);
            }
            (EventKind::Statement(index), _) => {
                let statement = &context.trace.statements[*index as usize];
                let prefix = format_prefix(line, *line_number);
                // If `\gset` rejects a result, psql prints that error before the command tag.
                let find_rejected = |index: u32| {
                    let [query, next] = context.trace.statements.get(index as usize..)?.first_chunk()?;
                    let is_same_command =
                        (next.step, next.line) == (query.step, query.line) && line.command.stores_result();
                    query
                        .result
                        .as_ref()
                        .ok()
                        .filter(|_| is_same_command && is_client_error(next))
                        .map(|result| (query, result.tag))
                };

                let ends_command = state.is_some_and(|state| state.is_command_start(context.event_id.next()));
                if !ends_command && find_rejected(*index).is_some() {
                    return echo_command(&statement.text, log);
                }
                write_statement(statement, &line.command, &prefix, log);
                if let Some((query, tag)) = index.checked_sub(1).and_then(find_rejected)
                    && !matches!(tag, CommandTag::Select | CommandTag::Skip)
                {
                    postgres_log::write_statement_result(query, &prefix, log);
                }
            }
            _ => match context.get_loader_event::<ScriptEvent>() {
                Some(event @ (ScriptEvent::Echo(_) | ScriptEvent::Connected(_))) => {
                    log.write_line(LogLevel::Plain, || event.to_string())
                }
                Some(event) => {
                    log.write_line(LogLevel::Warning, || format!("{}{event}", format_prefix(line, *line_number)))
                }
                None => {}
            },
        }
    }
}

fn format_prefix(line: &Line, line_number: u32) -> String {
    line.script.path.as_ref().map_or_default(|path| format!("psql:{path}:{line_number}: "))
}

fn is_client_error(statement: &StatementTrace) -> bool {
    statement.text.is_empty() && statement.result.as_ref().is_err_and(|error| error.code.is_empty())
}

fn echo_command(text: &str, log: &mut Log) {
    if text.starts_with('\\') { log.write_line(LogLevel::Input, || text.to_owned()) } else { log.echo_statement(text) }
}

fn write_statement(statement: &StatementTrace, command: &Command, prefix: &str, log: &mut Log) {
    match (&statement.result, command) {
        // psql's own errors have no statement, and no label in the argument of `-c`.
        (Err(error), _) if is_client_error(statement) => {
            let label = if prefix.is_empty() { "" } else { "error: " };
            return log.write_line(LogLevel::Error, || format!("{prefix}{label}{}", error.text));
        }
        (Ok(_), Command::Sql(_, ResultUse::Discard | ResultUse::SetEncoding(_))) => return,
        (_, Command::CopyTo(copy)) => echo_command(&copy.text, log),
        _ => echo_command(&statement.text, log),
    }
    match (&statement.result, command) {
        (Ok(result), Command::Sql(_, ResultUse::Store(_) | ResultUse::Execute))
            if matches!(result.tag, CommandTag::Select | CommandTag::Skip) => {}
        _ => postgres_log::write_statement_result(statement, prefix, log),
    }
}
