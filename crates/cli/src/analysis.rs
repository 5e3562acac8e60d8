//! The commands that replay a scenario many times.

use std::io::Write;

use dryload_analysis::{CrashTest, SettingsOptimizer, Sweep, find_first_load_step};
use dryload_engine::runner::Run;
use dryload_protocol::analysis::{Axis, Interruption, Recovery};
use serde_json::json;

use crate::CommandResult;
use crate::arguments::AnalysisArgs;
use crate::commands::write_json;
use crate::job::run_job;
use crate::progress::finish_analysis;

impl AnalysisArgs {
    fn get_step_index(&self, run: &Run) -> CommandResult<usize> {
        Ok(self.step.map_or_else(|| find_first_load_step(run), |number| Ok(number.get() - 1))?)
    }
}

pub fn run_sweep(arguments: &AnalysisArgs, vary: &[String], output: &mut impl Write) -> CommandResult {
    let axes = vary.iter().map(|text| Axis::parse(text)).collect::<Result<_, _>>()?;
    let (mut job, run) = run_job(&arguments.job)?;
    let sweep = Sweep::new(&run, arguments.get_step_index(&run)?, axes)?;
    let sweep = finish_analysis(if arguments.json { sweep.with_reports() } else { sweep }, &mut job.engine)?;
    let mut cells = Vec::new();
    for cell in sweep.cells.iter().flatten() {
        let (_, measures) =
            cell.result.outcome.as_ref().map_err(|error| format!("with {}: {error}", json!(cell.settings)))?;
        cells.push(json!({ "settings": cell.settings, "report": cell.report, "measures": measures }));
    }
    sweep.list_notes().iter().for_each(|note| crate::output::write_stderr(format_args!("Note: {note}")));
    if arguments.json { write_json(&cells, output) } else { Ok(output.write_all(&sweep.format_csv())?) }
}

pub fn run_crash_test(
    arguments: &AnalysisArgs,
    crash_mode: (Interruption, Recovery),
    output: &mut impl Write,
) -> CommandResult {
    let (mut job, run) = run_job(&arguments.job)?;
    let test = CrashTest::new(&mut job.engine, &run, arguments.get_step_index(&run)?, crash_mode)?;
    let report = finish_analysis(test, &mut job.engine)?.build_report();
    if arguments.json {
        return write_json(&json!(report), output);
    }
    Ok([&report.verdict].into_iter().chain(&report.warning).try_for_each(|line| writeln!(output, "{line}"))?)
}

pub fn find_best_settings(
    arguments: &AnalysisArgs,
    max_rows_locked: Option<u32>,
    output: &mut impl Write,
) -> CommandResult {
    let (mut job, run) = run_job(&arguments.job)?;
    let search = SettingsOptimizer::new(&run, arguments.get_step_index(&run)?, max_rows_locked)?;
    let search = finish_analysis(search, &mut job.engine)?;
    let best = search.build_result().ok_or("The search did not finish.")?;
    if arguments.json {
        let settings: serde_json::Map<_, _> = best
            .fix
            .iter()
            .flat_map(|fix| &fix.edits)
            .map(|edit| (edit.path.to_string(), edit.value.clone()))
            .collect();
        return write_json(
            &json!({ "settings": settings, "text": best.text, "crash_test": best.crash_verdict }),
            output,
        );
    }
    best.settings.iter().try_for_each(|(title, value)| writeln!(output, "{title}: {value}"))?;
    [&best.text].into_iter().chain(&best.crash_verdict).try_for_each(|line| writeln!(output, "{line}"))?;
    Ok(writeln!(output, "Times are estimates, and concurrent sessions are not simulated.")?)
}
