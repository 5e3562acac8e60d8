//! The crash test: its verdict, and what differs at each point.

use dryload_protocol::analysis::{
    AnalysisResult, AnalysisSpec, CrashReport, CrashScope, Interruption, Recovery, RowDiff,
};
use dryload_protocol::request::GetCrashScope;
use dryload_scenario::path;
use dryload_scenario::text::{format_count, format_thousands};
use yew::prelude::*;

use super::streaming::use_streamed_analysis;
use super::{StepProps, build_options, get_option, make_option_setter};
use crate::components::Select;
use crate::state::use_page_state;
use crate::worker::use_response;

#[component]
pub(super) fn Crash(&StepProps { step }: &StepProps) -> Html {
    let Some(scope) = use_response("crash-scope", Some(GetCrashScope { step })) else {
        return Html::default();
    };
    html! { <ScopedCrash open_step={step} scope={*scope} /> }
}

#[derive(Properties, PartialEq)]
struct ScopeProps {
    open_step: usize,
    scope: CrashScope,
}

#[component]
fn ScopedCrash(&ScopeProps { open_step, scope }: &ScopeProps) -> Html {
    let state = use_page_state();
    let is_rerun_open = scope.load_step != open_step;
    let tests_rerun = is_rerun_open && get_option(&state, "tested") == Some("rerun");
    let step = if tests_rerun { open_step } else { scope.load_step };
    let has_scenario_rerun = scope.has_rerun && !tests_rerun;
    let tool = state.document.get_loader(step);
    let faults: Vec<_> = Interruption::ALL
        .into_iter()
        .filter(|(fault, ..)| tool.is_none_or(|tool| fault.is_supported_by(&tool.faults)))
        .collect();
    let recoveries: Vec<_> = Recovery::ALL
        .into_iter()
        .filter(|(recovery, ..)| tool.is_none_or(|tool| recovery.is_supported_by(tool.capabilities)))
        .filter(|(recovery, ..)| has_scenario_rerun || *recovery != Recovery::Scenario)
        .collect();
    let fault =
        faults.iter().find(|(_, name, _)| Some(*name) == get_option(&state, "fault")).unwrap_or(&Interruption::ALL[0]);
    let default_recovery =
        if has_scenario_rerun && scope.prefers_own_rerun { Recovery::Scenario } else { Recovery::Rerun };
    let recovery = recoveries
        .iter()
        .find(|(_, name, _)| Some(*name) == get_option(&state, "recover"))
        .unwrap_or(&Recovery::ALL[default_recovery as usize]);
    let step_options = vec![
        ("load".to_owned(), format!("Step {}, the load", scope.load_step + 1)),
        ("rerun".to_owned(), format!("Step {}, its rerun", open_step + 1)),
    ];
    let analysis = use_streamed_analysis(Some(AnalysisSpec::Crash { step, trial: (fault.0, recovery.0) }));
    html! {
        <>
            <div class="controls">
                if is_rerun_open {
                    <div class="field">
                        <label for="tested">{ "Interrupt" }</label>
                        <Select id="tested" options={step_options} value={if tests_rerun { "rerun" } else { "load" }} on_change={make_option_setter(&state, "tested")} />
                    </div>
                } else if state.document.get_list(&path!["step"]).len() > 1 {
                    <p class="help">{ format!("About step {}", step + 1) }</p>
                }
                <div class="field">
                    <label for="fault">{ "At each request in turn" }</label>
                    <Select id="fault" options={build_options(faults.iter().map(|(_, name, text)| (*name, *text)))} value={fault.1} on_change={make_option_setter(&state, "fault")} />
                </div>
                <div class="field">
                    <label for="recover">{ "Then" }</label>
                    <Select id="recover" options={build_options(recoveries.iter().map(|(_, name, text)| (*name, *text)))} value={recovery.1} on_change={make_option_setter(&state, "recover")} />
                </div>
                <p class="help">{ "The rows are compared with those of an uninterrupted run. The chosen fault and recovery replace the step's own faults and any later steps." }</p>
            </div>
            <div class="outcome" aria-busy={(!analysis.is_complete).to_string()}>
                { analysis.status }
                if let Some(AnalysisResult::Crash(report, bars)) = analysis.result.as_deref() {
                    <div class={classes!("finding", match report.safe { Some(true) if report.warning.is_none() => "stored", Some(false) => "lost", _ => "unsent" })}>
                        <p role="status"><span>{ &report.verdict }{ " " }{ report.warning.clone() }</span></p>
                        if let Some(point) = report.worst_point {
                            <button class="primary" onclick={analysis.open_point.reform(move |_| point as usize - 1)}>{ "Open the worst point" }</button>
                        }
                    </div>
                    if report.points > 0 { { render_chart(report, bars, &analysis.open_point) } }
                }
            </div>
        </>
    }
}

/// Rows too many rise from the middle line, and rows missing hang from it.
fn render_chart(report: &CrashReport, bars: &[Option<(u32, RowDiff)>], open: &Callback<usize>) -> Html {
    let max_row_count = (report.max_extra_copies + report.max_other_rows).max(report.max_missing).max(1);
    let get_bar_height =
        |rows: u32| if rows == 0 { 0.0 } else { (f64::from(rows) / f64::from(max_row_count)).max(0.04) };
    let render_bar = |(x, bar): (usize, &Option<(u32, RowDiff)>)| {
        let (point, difference) = (*bar)?;
        let surplus = difference.extra_copy_count + difference.other_row_count;
        let x = x as f64 + 0.08;
        Some(html! {
            <g class="point" onclick={open.reform(move |_| point as usize)}>
                <title>{ format!("Point {}: {} too many, {} missing", format_thousands(point + 1), format_count(surplus, "row"), format_thousands(difference.missing_count)) }</title>
                <path fill-opacity="0" d={format!("M{x} -1h1v2h-1z")} />
                <path class="bad" d={format!("M{x} 0h.84v-{}h-.84z", get_bar_height(surplus))} />
                <path class="lost" d={format!("M{x} 0h.84v{}h-.84z", get_bar_height(difference.missing_count))} />
                if difference.row_count() == 0 { <path class={if report.safe == Some(true) { "stored" } else { "unsent" }} d={format!("M{x} -.04h.84v.08h-.84z")} /> }
            </g>
        })
    };
    html! {
        <div class="crash-strip">
            <p>{ "Rows too many" }<strong>{ format_thousands(report.max_extra_copies + report.max_other_rows) }</strong></p>
            <svg role="img" aria-label="Rows too many and rows missing at each point" viewBox={format!("0 -1 {} 2", bars.len())} preserveAspectRatio="none">
                <path class="middle" d={format!("M0 0H{}", bars.len())} />
                { for bars.iter().enumerate().filter_map(render_bar) }
            </svg>
            <p>{ "Rows missing" }<strong>{ format_thousands(report.max_missing) }</strong></p>
            <p class="axis"><span>{ "Point 1" }</span><span>{ "Click a point to open it" }</span><span>{ format_thousands(report.points) }</span></p>
        </div>
    }
}
