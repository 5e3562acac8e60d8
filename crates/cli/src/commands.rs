//! What each command prints.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::process::ExitCode;

use dryload_analysis::export::{self, write_file};
use dryload_analysis::{find_lesson_problems, redact_scenario};
use dryload_console::Console;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::GRAMMAR;
use dryload_engine::source::RecordCodec;
use dryload_engine::view::RunView;
use dryload_protocol::analysis::{Export, Redaction, SharedData};
use dryload_scenario::course::Course;
use dryload_scenario::{link, text};

use crate::arguments::{ExportKind, JobArgs};
use crate::job::{OpenJob, run_job};
use crate::output::{ignore_broken_pipe, write_stderr};
use crate::{CommandResult, summary};

pub fn print_run(arguments: &JobArgs, json: bool, output: &mut impl Write) -> CommandResult {
    let (job, run) = run_job(arguments)?;
    if json {
        write_json(&run.build_report(true), output)
    } else {
        Ok(summary::write_summary(&job.engine, &run, output)?)
    }
}

pub fn write_json(value: &impl serde::Serialize, output: &mut impl Write) -> CommandResult {
    serde_json::to_writer_pretty(&mut *output, value).map_err(io::Error::from)?;
    Ok(writeln!(output)?)
}

fn list_unmet_expectations(file: &str) -> CommandResult<Vec<String>> {
    let mut job = OpenJob::open(&JobArgs { paths: vec![file.to_owned()], ..JobArgs::default() })?;
    let Some(course) = Course::parse(GRAMMAR, &job.job.text).map_err(|error| job.add_error_context(error))? else {
        let run = job.run()?;
        if !run.has_expectation() {
            let name = job.job.scenario_file.as_deref().unwrap_or(file);
            return Err(format!(
                "{name}: There is nothing to check: it has no expectation, lesson or challenge. To require a load without \
                 problems, use `dryload validate`, or add `[expect]` with `verdict = \"pass\"`."
            )
            .into());
        }
        return Ok(run.list_unmet_expectations());
    };
    let mut unmet = Vec::new();
    for lesson in &course.lessons {
        let mut engine = Engine::default();
        let problems = find_lesson_problems(lesson, &mut engine)
            .and_then(|problems| Ok([problems, engine.run(&lesson.text)?.list_unmet_expectations()].concat()));
        unmet.extend(
            problems
                .map_err(|error| format!("{file}: {}: {error}", lesson.title))?
                .iter()
                .map(|problem| format!("{}: {problem}", lesson.title)),
        );
    }
    Ok(unmet)
}

pub fn check_files(files: &[String], output: &mut impl Write) -> CommandResult<ExitCode> {
    let mut failed_count = 0;
    for file in files {
        let unmet = list_unmet_expectations(file)?;
        failed_count += usize::from(!unmet.is_empty());
        // The exit status must report an unmet expectation even if nothing reads the output.
        ignore_broken_pipe(unmet.iter().try_for_each(|problem| writeln!(output, "{file}: {problem}")))?;
    }
    ignore_broken_pipe(writeln!(output, "{} passed, {failed_count} failed", files.len() - failed_count))?;
    Ok(ExitCode::from(u8::from(failed_count > 0)))
}

pub fn print_table(arguments: &JobArgs, name: &str, output: &mut impl Write) -> CommandResult {
    let (_job, run) = run_job(arguments)?;
    Ok(run.format_table_csv(name)?.try_for_each(|line| writeln!(output, "{line}"))?)
}

pub fn print_ledger(arguments: &JobArgs, output: &mut impl Write) -> CommandResult {
    let (_job, run) = run_job(arguments)?;
    Ok(export::write_ledger_csv(RunView::at_end(&run), false, output)?)
}

/// Inline records are shared unchanged, unless the scenario also has a data file, which suggests that they are real data too.
fn select_redaction(run: &Run) -> Redaction {
    let has_file = run.plan.scenario.keys.source.values().any(|spec| spec.file.is_some());
    if has_file { Redaction::FilesAndText } else { Redaction::Files }
}

pub fn print_link(arguments: &JobArgs, base: &str, with_data: bool, output: &mut impl Write) -> CommandResult {
    let (job, run) = run_job(arguments)?;
    let shared =
        redact_scenario(&job.engine, &run, if with_data { Redaction::Nothing } else { select_redaction(&run) })?;
    if matches!(shared.data, SharedData::Synthetic | SharedData::Named) {
        write_stderr(format!("dryload: {} Add --with-data to include the records.", shared.data.describe()));
    }
    Ok(writeln!(output, "{}", link::build_url(GRAMMAR, base, &shared.text))?)
}

/// Loads the run's tables into SQLite. Given `sql`, it skips the tables and columns that the query cannot reference.
fn create_console(run: &Run, sql: Option<&str>) -> CommandResult<Console> {
    let mut console = Console::new()?;
    for table_dump in export::list_table_dumps(RunView::at_end(run)) {
        let column_indexes = table_dump.find_referenced_columns(sql);
        if !column_indexes.is_empty() {
            let mut lines = Vec::new();
            table_dump.write(&column_indexes, &mut lines);
            console.load(&lines)?;
        }
    }
    Ok(console)
}

pub fn print_query_result(arguments: &JobArgs, sql: &str, output: &mut impl Write) -> CommandResult {
    let mut splitter = RecordCodec::for_csv(b',', Some(b'"'));
    let (_job, run) = run_job(arguments)?;
    create_console(&run, Some(sql))?.query(sql, |row| {
        writeln!(
            output,
            "{}",
            splitter.format_record(&Vec::from_iter(row.into_iter().map(Option::unwrap_or_default)))
        )?;
        Ok(ControlFlow::Continue(()))
    })
}

pub fn write_export(
    arguments: &JobArgs,
    kind: ExportKind,
    source: Option<&str>,
    step: Option<NonZeroUsize>,
    base: &str,
    output: &mut impl Write,
) -> CommandResult {
    let (mut job, run) = run_job(arguments)?;
    let find_source_index = || {
        let sources: Vec<(usize, &str)> = run
            .plan
            .resolved
            .iter_ledger_sources()
            .map(|(index, resolved_source)| (index, resolved_source.name.as_str()))
            .collect();
        let found = sources.iter().find(|(_, name)| source.map_or(sources.len() == 1, |requested| requested == *name));
        let suggest_names =
            || text::format_suggestion(source.unwrap_or_default(), sources.iter().map(|(_, name)| *name));
        found
            .map(|(index, _)| *index)
            .ok_or_else(|| format!("Name one of the sources with --source.{}", suggest_names()))
    };
    let bytes = match kind {
        ExportKind::Log => return Ok(write_file(Export::Log, &run, output)?),
        ExportKind::Rejects => return Ok(write_file(Export::Rejects(find_source_index()?), &run, output)?),
        ExportKind::Missing => return Ok(write_file(Export::Missing(find_source_index()?), &run, output)?),
        ExportKind::Cleaned => {
            let source = find_source_index()?;
            if !export::is_rewritten(&run, source) {
                write_stderr(
                    "dryload: the loader reads this file as it is. Set `clean = true` on the source to clean it.",
                );
            }
            return Ok(write_file(Export::Cleaned(source), &run, output)?);
        }
        ExportKind::Ledger => return Ok(write_file(Export::Ledger, &run, output)?),
        ExportKind::Sqlite | ExportKind::Fixes if io::stdout().is_terminal() => {
            return Err("This export is binary. Redirect standard output to a file.".into());
        }
        ExportKind::Fixes => export::build_fixes(&job.engine, &run)?.1,
        ExportKind::Sqlite => create_console(&run, None)?.serialize_database()?,
        ExportKind::Scenario => redact_scenario(&job.engine, &run, select_redaction(&run))?.text.into_bytes(),
        ExportKind::Script => export::format_scripts(&run, step.map(|number| number.get() - 1))?.into_bytes(),
        ExportKind::Ticket => export::build_markdown_summary(&mut job.engine, &run, base)?.into_bytes(),
    };
    Ok(output.write_all(&bytes)?)
}
