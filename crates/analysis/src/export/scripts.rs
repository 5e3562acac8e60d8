//! The scripts for the real programs that a scenario's steps with keys stand for.

use dryload_engine::runner::Run;
use dryload_engine::view::RunView;

/// Returns the script of the step at `step_index`, or without one the scripts of all steps that have one.
pub fn format_scripts(run: &Run, step_index: Option<usize>) -> Result<String, String> {
    let steps = &run.plan.scenario.steps;
    let mut scripts = Vec::new();
    for index in (0..steps.len()).filter(|&index| step_index.is_none_or(|requested| requested == index)) {
        match RunView::at_end(run).build_script(index) {
            Some(Ok(script)) => scripts.push((index, script)),
            Some(Err(reason)) => return Err(format!("Step {} cannot be written as a script. {reason}", index + 1)),
            None => {}
        }
    }
    let format_section = |(index, script): &(usize, String)| {
        format!(
            "/* Step {}: run this in a {} session of its own. */\n{script}",
            index + 1,
            steps[*index].descriptor.label
        )
    };
    const REQUIREMENT: &str = "Only a step with keys for BTEQ, psql, pgloader, mysql or gsql's COPY has one, and only if it gets as far as its load.";
    match (&scripts[..], step_index) {
        ([], Some(index)) if index >= steps.len() => {
            Err(format!("There is no step {}. The last step is {}.", index + 1, steps.len()))
        }
        ([], Some(index)) => Err(format!("Step {} has no script to export. {REQUIREMENT}", index + 1)),
        ([], None) => Err(format!("No step has a script to export. {REQUIREMENT}")),
        ([(_, script)], _) => Ok(script.clone()),
        _ => Ok(Vec::from_iter(scripts.iter().map(format_section)).join("\n")),
    }
}
