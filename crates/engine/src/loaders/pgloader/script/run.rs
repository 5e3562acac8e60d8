//! Runs the commands of a command file in order.

use super::command::{Command, CsvLoad, SqlItem};
use super::parse::parse_sql;
use crate::catalog::StatementError;
use crate::loaders::describe_case_mismatch;
use crate::loaders::pgloader::DIALECT;
use crate::loaders::pgloader::event::MissingField;
use crate::loaders::pgloader::run::{EXIT_CODE, load_records};
use crate::session::{
    BeginImplicitly, ConnectToDatabase, Disconnect, ExecuteStatement, Interrupt, LogEvent, OpenLoad, RejectStep,
    Server, StatementOutcome,
};
use crate::sql::{Strictness, Unchecked};
use crate::trace::LoadId;

/// The exit code after an error in a BEFORE LOAD or AFTER LOAD block.
const FAILED_EXIT_CODE: u8 = 1;

pub(super) fn run_commands(commands: &[Command], server: &mut Server<'_>) -> Result<u8, Interrupt> {
    for command in commands {
        if !run_block(command, &command.before_load, server)? {
            return Ok(FAILED_EXIT_CODE);
        }
        start_session(command, server)?;
        server.set_script_line(command.line);
        match &command.load {
            Ok(load) => run_load(load, command.line, server)?,
            Err(reason) => server.record_unchecked(Unchecked::new(reason).with_line(command.line)),
        }
        if !run_block(command, &command.after_load, server)? {
            return Ok(FAILED_EXIT_CODE);
        }
    }
    Ok(EXIT_CODE)
}

fn start_session(command: &Command, server: &mut Server<'_>) -> Result<(), Interrupt> {
    server.execute(Disconnect)?;
    // A database that the job has not created is the one that the scenario stands for.
    if let Some(name) = &command.database {
        server.execute(ConnectToDatabase(name))?.ok();
    }
    execute_items(&command.settings, server).map(drop)
}

/// Executes `items` in one transaction, and returns whether that commits.
fn run_block(command: &Command, items: &[SqlItem], server: &mut Server<'_>) -> Result<bool, Interrupt> {
    if items.is_empty() {
        return Ok(true);
    }
    start_session(command, server)?;
    server.execute(BeginImplicitly)?;
    Ok(execute_items(items, server)? && execute_items(&parse_sql("COMMIT", None, command.line), server)?)
}

/// Executes `items` up to the first that fails, and returns whether none does.
fn execute_items(items: &[SqlItem], server: &mut Server<'_>) -> Result<bool, Interrupt> {
    for item in items {
        let own_file = item.file.as_ref().map(|file| server.set_script_file(Some(file.clone())));
        server.set_script_line(item.line);
        let outcome = match &item.statement {
            Ok(statement) => server.execute(ExecuteStatement(statement, DIALECT.default_mode())),
            Err(reason) => {
                server.record_unchecked(Unchecked::new(reason).with_line(item.line));
                Ok(StatementOutcome::Succeeded)
            }
        };
        own_file.map(|file| server.set_script_file(file));
        let outcome = outcome.map_err(|interrupt| match (interrupt, &item.file) {
            (Interrupt::Invalid(error), Some(file)) => error.with_file(file).into(),
            (interrupt, _) => interrupt,
        })?;
        if outcome == StatementOutcome::Failed {
            return Ok(false);
        }
    }
    Ok(true)
}

fn run_load(load: &CsvLoad, line: u32, server: &mut Server<'_>) -> Result<(), Interrupt> {
    let record_unchecked = |server: &mut Server<'_>, reason: &str| {
        server.record_unchecked(Unchecked::new(reason).with_table(&load.table).with_line(line))
    };
    let table = match server.database().resolve_table(&load.table, Strictness::Strict) {
        Ok(table) => table,
        Err(error) => return server.execute(RejectStep(&error)),
    };
    let source = server.get_source(&load.spec);
    let text = &source.records.source.text;
    if load.unsupported_sequences.iter().any(|sequence| text.find(sequence, 0).is_some()) {
        server.mark_source_filtered(&load.spec, 0..u32::MAX);
        record_unchecked(
            server,
            "The data has an escape or a doubled quote, which is not simulated under this `fields escaped by`.",
        );
        return Ok(());
    }
    if let Some(reason) =
        load.path.as_ref().zip(source.file.as_ref()).and_then(|(path, file)| describe_case_mismatch(path, file))
    {
        record_unchecked(server, &reason);
    }
    if !execute_items(&load.preparation, server)? {
        return Ok(());
    }
    let definition = server.database().table(table).definition();
    if let Some(name) = load.columns.iter().find(|name| definition.resolve_column(name, Strictness::Strict).is_none()) {
        let error = StatementError::NoSuchColumn { table: definition.sql_name.clone(), column: name.clone() };
        server.execute(RejectStep(&error))?;
    } else if let Some(id) = server.execute(OpenLoad::new(&load.spec))? {
        if let Some(name) = find_column_without_field(load, id, server) {
            server.execute(LogEvent(MissingField { name }))?;
        } else {
            let error_count = load_records(server, id, load.batch_limits, load.stops_on_error)?;
            let is_referenced = server.database().find_child_tables(table).next().is_some();
            if load.drops_indexes && (error_count > 0 || is_referenced) {
                record_unchecked(
                    server,
                    "`drop indexes` is not simulated, so the table keeps its keys during the load.",
                );
            }
        }
    }
    execute_items(&load.cleanup, server).map(drop)
}

/// pgloader computes each target column from the field of its name, and fails for every record if there is none.
fn find_column_without_field(load: &CsvLoad, id: LoadId, server: &Server<'_>) -> Option<String> {
    let opened = server.get_load(id);
    let mut columns = opened.definition().columns.iter().zip(&opened.prepared.binding.field_indexes);
    let is_target = |name: &String| load.columns.is_empty() || load.columns.contains(name);
    columns
        .find(|(column, field)| field.is_none() && is_target(&column.sql_name))
        .map(|(column, _)| column.sql_name.clone())
}
