//! `dryload validate` and `dryload init`.

mod github;
mod junit;
mod outcome;
mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use dryload_engine::diagnostics::{Diagnostic, Location};
use dryload_engine::runner::Tolerance;
use dryload_protocol::view::Verdict;

use crate::CommandResult;
use crate::arguments::{Format, JobArgs, ValidateArgs};
use crate::job::{JobError, OpenJob, run_job};
use crate::output::{add_stdout_context, ignore_broken_pipe, write_stderr};
use outcome::Outcome;

const ERROR_STATUS: u8 = 2;

pub fn print_scenario(arguments: &JobArgs, output: &mut impl Write) -> CommandResult {
    let job = OpenJob::open(arguments)?;
    let text = job.job.format_scenario_file().map_err(|error| job.add_error_context(error))?;
    Ok(output.write_all(text.as_bytes())?)
}

pub fn validate_job(arguments: &ValidateArgs, output: &mut impl Write) -> CommandResult<ExitCode> {
    let (mut job, run) = match run_job(&arguments.job) {
        Ok(result) => result,
        Err(error) => return report_error(&*error, arguments.format, output),
    };
    let tolerance = Tolerance { max_missing: arguments.max_rejected, allows_altered: arguments.allow_altered };
    let result = match arguments.format {
        Format::Json => {
            for file in job.job.files.iter().filter(|file| !file.is_used).take(text::MAX_LISTED_FILES) {
                write_stderr(format!("dryload: {} is not used: {}", file.path, file.description));
            }
            // GitHub Actions would take `##[` for a command, even within a line.
            writeln!(output, "{}", serde_json::to_string_pretty(&run.build_report(false))?.replace("##[", "##\\u005b"))
        }
        Format::Junit => output.write_all(&junit::format_outcome(&Outcome::new(&mut job, &run, tolerance))?),
        Format::Text | Format::Github => {
            let outcome = Outcome::new(&mut job, &run, tolerance);
            let annotations =
                (arguments.format == Format::Github).then(|| github::format_annotations(&outcome.diagnostics));
            write_styled(&(text::format_outcome(&outcome) + &annotations.unwrap_or_default()))
        }
    };
    // The exit status must report the verdict even if nothing reads the output.
    ignore_broken_pipe(result)?;
    Ok(ExitCode::from(match run.get_verdict_within(tolerance) {
        Verdict::Pass => 0,
        Verdict::Fail => 1,
        Verdict::Inconclusive => 3,
    }))
}

/// Writes text that is already escaped. Its styles are removed unless standard output takes colour.
fn write_styled(text: &str) -> io::Result<()> {
    let mut stdout = anstream::stdout().lock();
    stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).map_err(add_stdout_context)
}

/// Reports a job that cannot be run on standard error, and also in `format` if a CI system reads that.
fn report_error(
    error: &(dyn std::error::Error + 'static),
    format: Format,
    output: &mut impl Write,
) -> CommandResult<ExitCode> {
    let (file, position, message) =
        error.downcast_ref::<JobError>().map_or((None, None, error.to_string()), JobError::split_location);
    let location = Location { file: file.map(str::to_owned), position };
    let diagnostic = Diagnostic { location, message, ..Diagnostic::default() };
    let _ = write!(anstream::stderr(), "{}", text::format_diagnostic(&diagnostic));
    ignore_broken_pipe(match format {
        Format::Github => write_styled(&github::format_annotations(&[diagnostic])),
        Format::Junit => output.write_all(&junit::format_error(&diagnostic)?),
        Format::Text | Format::Json => Ok(()),
    })?;
    Ok(ExitCode::from(ERROR_STATUS))
}
