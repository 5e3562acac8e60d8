//! The text output of `dryload run`: the logs, the counts that each loader reports, the actual outcomes and the verdict.

use std::io::{self, Write};

use dryload_analysis::FileChecker;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::view::RunView;
use dryload_protocol::analysis::DataIssue;
use dryload_scenario::path;
use dryload_scenario::text::{format_count, format_thousands};

pub fn write_summary(engine: &Engine, run: &Run, output: &mut impl Write) -> io::Result<()> {
    let summary = RunView::at_end(run).build_summary();
    for (index, step) in summary.steps.iter().enumerate() {
        writeln!(output, "== Step {}: {} ==", index + 1, step.label)?;
        run.iter_step_log(index).try_for_each(|line| writeln!(output, "{line}"))?;
        writeln!(output)?;
    }
    writeln!(output, "== What the tools report ==")?;
    for (index, step) in summary.steps.iter().enumerate() {
        write!(output, "Step {}, {}: ", index + 1, step.label)?;
        if step.is_load {
            let accepted = format_thousands(step.accepted_count);
            let rejected = format_thousands(step.rejected_count);
            let requests = format_count(step.request_count, "request");
            write!(output, "{accepted} accepted, {rejected} rejected, {requests}, ")?;
        }
        writeln!(output, "exit code {}", step.exit_code.unwrap_or_default())?;
    }
    writeln!(output, "\n== What really happened ==")?;
    for source in summary.sources.iter().filter(|source| !source.is_resent) {
        let details = &source.counts.details;
        writeln!(
            output,
            "Source {}, {}: {}",
            source.name,
            format_count(source.record_count, "record"),
            source.counts.format_counts()
        )?;
        details
            .iter()
            .try_for_each(|detail| writeln!(output, "  {} {}", format_thousands(detail.record_count), detail.text))?;
    }
    for table in &summary.tables {
        writeln!(
            output,
            "Table {}: {} before, {} after",
            table.name,
            format_count(table.initial_row_count, "row"),
            format_thousands(table.committed_row_count)
        )?;
    }
    writeln!(output, "\n== Verdict: {} ==\n{}", summary.verdict.label().to_lowercase(), summary.finding.text)?;
    run.list_problems().iter().try_for_each(|(problem, _)| writeln!(output, "Problem: {}", problem.format_line()))?;
    summary.unchecked.iter().try_for_each(|item| writeln!(output, "Unchecked: {}", item.format_with_location()))?;
    let check = FileChecker::default().check_and_replay_fixes(engine, run);
    check.issues.iter().try_for_each(|issue| write_issue(issue, output))?;
    check.lines.iter().chain(&summary.notices).try_for_each(|notice| writeln!(output, "Note: {notice}"))
}

fn write_issue(issue: &DataIssue, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "{} {}", issue.text, issue.recommendation)?;
    for (fix, counts) in issue.fixes.iter().zip(&issue.fix_results) {
        let source_edits = fix.edits.iter().filter(|edit| edit.path.starts_with(&path!["source"]));
        let settings = Vec::from_iter(source_edits.map(|edit| format!("{} = {}", edit.path, edit.value)));
        let settings = if settings.is_empty() { String::new() } else { format!(" ({})", settings.join(", ")) };
        writeln!(output, "  {}{settings}: {counts}", fix.label)?;
    }
    match &issue.cleaned_source {
        Some(source) => writeln!(
            output,
            "  With that setting, `dryload export FILE cleaned --source {source}` prints the cleaned file."
        ),
        None => Ok(()),
    }
}
