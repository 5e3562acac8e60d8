//! The verdict of a job in one sentence, with the main finding and the actions on it.

use std::rc::Rc;

use dryload_protocol::view::{JobReport, TableOutcome, Verdict};
use dryload_scenario::text::{format_count, format_thousands, get_file_name, select_plural};
use yew::prelude::*;

use crate::results::{get_verdict_icon, use_advice};
use crate::state::{Action, make_dispatcher, make_edit_dispatcher, use_page_state};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub report: Rc<JobReport>,
}

#[component]
pub fn VerdictBanner(Props { report }: &Props) -> Html {
    let state = use_page_state();
    let advice = use_advice();
    let Some((summary, job)) = state.run.summary.as_ref().zip(state.document.job.as_ref()) else {
        return Html::default();
    };
    let has_records = report.tables.iter().any(|table| table.record_count > 0);
    let class = match report.verdict {
        Verdict::Fail => "bad",
        Verdict::Pass if has_records => "stored",
        _ => "unsent",
    };
    // A pass says nothing about a file that no step loads.
    let unused_files = job.inputs.iter().filter(|file| file.has_records && !file.is_used && file.role.is_none());
    let unused_note = match Vec::from_iter(unused_files)[..] {
        _ if report.verdict == Verdict::Fail => None,
        [] => None,
        [file] => Some(format!("{} is not loaded. ", get_file_name(&file.path))),
        ref files => Some(format!("{} are not loaded. ", format_count(files.len() as u64, "data file"))),
    };
    html! {
        <div class={classes!("finding", "job-verdict", class)}>
            { get_verdict_icon(report.verdict).render() }
            <div role="status">
                <h2 class="verdict">{ format_headline(report) }</h2>
                <p><span>
                    { &summary.finding.text }{ " " }
                    if !job.proposed_sources.is_empty() { { "The table is a proposal without keys, so edit it under Script or drop the real DDL. " } }
                    { unused_note }
                    if let Some(record) = summary.finding.record {
                        <button class="link" onclick={make_dispatcher(&state, move |_| Action::SelectRecord(Some(record)))}>{ "Show why" }</button>
                    }
                </span></p>
            </div>
            <div class="verdict-actions">
                if report.verdict == Verdict::Fail { <crate::fixes::DownloadFixes /> }
                <crate::confirmation::ConfirmOnPostgres />
                if let Some(advice) = advice {
                    <button onclick={make_edit_dispatcher(&state, advice.fix.edits.clone())}>{ &advice.fix.label }<small>{ &advice.gain }</small></button>
                }
            </div>
        </div>
    }
}

fn format_headline(report: &JobReport) -> String {
    let loaded_count = report.tables.iter().filter(|table| table.record_count > 0).count() as u64;
    let describe_tables = |is_affected: fn(&TableOutcome) -> bool, singular: &str, plural: &str| match Vec::from_iter(
        report.tables.iter().filter(|table| is_affected(table)),
    )[..]
    {
        [] => None,
        [table] => Some(format!("{} {singular}", table.name)),
        ref tables => Some(format!(
            "{} of {} {}",
            format_thousands(tables.len() as u64),
            format_count(loaded_count, "table"),
            select_plural(tables.len() as u64, singular, plural)
        )),
    };
    match report.verdict {
        Verdict::Pass if loaded_count == 0 => "This job would run, but it loads no records".into(),
        Verdict::Pass => "This load would pass".into(),
        Verdict::Inconclusive => "Inconclusive: not everything could be checked".into(),
        Verdict::Fail => {
            let script_error_count = report.diagnostics.iter().filter(|diagnostic| diagnostic.table.is_none()).count();
            let reason = describe_tables(|table| table.count_missing() > 0, "loses rows", "lose rows")
                .or_else(|| {
                    describe_tables(|table| table.altered_count > 0, "gets altered values", "get altered values")
                })
                .or_else(|| {
                    (script_error_count > 0).then(|| {
                        format!("{} in its scripts", select_plural(script_error_count as u64, "an error", "errors"))
                    })
                });
            format!("This load would fail{}", reason.map_or_default(|reason| format!(": {reason}")))
        }
    }
}
