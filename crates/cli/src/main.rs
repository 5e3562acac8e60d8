//! The `dryload` command: parses arguments, calls the engine and prints its results.

mod analysis;
mod arguments;
mod commands;
mod data_file;
mod job;
mod output;
mod progress;
mod store;
mod summary;
mod validate;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::arguments::{Arguments, Command};
use crate::output::{Content, Output, ignore_broken_pipe, write_stderr};

type CommandResult<T = ()> = Result<T, Box<dyn std::error::Error>>;

impl Command {
    fn get_content(&self) -> Content {
        match self {
            Self::Run { json: false, .. } | Self::Check { .. } => Content::Message,
            Self::CrashTest { arguments, .. } | Self::Best { arguments, .. } if !arguments.json => Content::Message,
            _ => Content::Data,
        }
    }
}

fn parse_and_run() -> CommandResult<ExitCode> {
    // clap would print its messages itself, with the arguments that they quote unescaped.
    let command = match Arguments::try_parse() {
        Ok(arguments) => Ok(arguments.command),
        Err(error) if error.use_stderr() => {
            write_stderr(error.to_string().trim_end());
            return Ok(ExitCode::from(2));
        }
        Err(help) => Err(help),
    };
    let mut output = Output::new(command.as_ref().map_or(Content::Message, Command::get_content));
    let status = match command {
        Ok(command) => run_command(command, &mut output)?,
        Err(help) => write!(output, "{help}").map(|()| ExitCode::SUCCESS)?,
    };
    ignore_broken_pipe(output.flush())?;
    Ok(status)
}

/// It asks for huge pages, which spares a large load most of its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match parse_and_run().and_then(|status| data_file::check_reads().map(|()| status)) {
        Ok(status) => status,
        // `dryload ledger … | head` is not a failure.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            write_stderr(format!("dryload: {error}"));
            ExitCode::from(2)
        }
    }
}

fn run_command(command: Command, output: &mut impl Write) -> CommandResult<ExitCode> {
    match command {
        Command::Validate(arguments) => return validate::validate_job(&arguments, output),
        Command::Init(arguments) => validate::print_scenario(&arguments.job, output)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "dryload", &mut script);
            output.write_all(&script)?
        }
        Command::Run { job, json } => commands::print_run(&job, json, output)?,
        Command::Check { files } => return commands::check_files(&files, output),
        Command::Table { job, name } => commands::print_table(&job, &name, output)?,
        Command::Ledger { job } => commands::print_ledger(&job, output)?,
        Command::Sweep { arguments, vary } => analysis::run_sweep(&arguments, &vary, output)?,
        Command::CrashTest { arguments, fault, recover } => {
            analysis::run_crash_test(&arguments, (fault, recover), output)?
        }
        Command::Best { arguments, max_rows_locked } => {
            analysis::find_best_settings(&arguments, max_rows_locked, output)?
        }
        Command::Query { job, sql } => commands::print_query_result(&job, &sql, output)?,
        Command::Export { job, kind, source, step, base } => {
            commands::write_export(&job, kind, source.as_deref(), step, &base, output)?
        }
        Command::Link { job, base, with_data } => commands::print_link(&job, &base, with_data, output)?,
    }
    Ok(ExitCode::SUCCESS)
}
