//! "What if…": the analyses that take many replays.

mod compare;
mod cost;
mod crash;
mod optimizer;
mod plot;
mod pool;
mod scale;
mod streaming;
mod sweep;

use yew::prelude::*;

use crate::components::Segments;
use crate::state::{Action, StateHandle, make_dispatcher, use_page_state};

fn get_option<'a>(state: &'a StateHandle, key: &str) -> Option<&'a str> {
    state.view.analysis_options.get(key).map(String::as_str)
}

fn make_option_setter(state: &StateHandle, key: &'static str) -> Callback<String> {
    make_dispatcher(state, move |value| Action::SetAnalysisOption(key, value))
}

fn build_options<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<(String, String)> {
    pairs.into_iter().map(|(value, text)| (value.into(), text.into())).collect()
}

#[derive(Properties, PartialEq)]
struct StepProps {
    step: usize,
}

#[component]
pub fn WhatIf() -> Html {
    let state = use_page_state();
    let views = [
        ("sweep", "Sweep"),
        ("crash", "Crash test"),
        ("best", "Best settings"),
        ("compare", "Compare"),
        ("time", "Time"),
        ("database", "Another database?"),
    ];
    let views = Vec::from_iter(views.into_iter().filter(|(name, _)| *name != "database" || state.document.is_job()));
    let active_view = get_option(&state, "if")
        .filter(|name| views.iter().any(|(view_name, _)| view_name == name))
        .unwrap_or("sweep")
        .to_owned();
    let steps = state.run.summary.as_ref().map_or(&[][..], |summary| &summary.steps);
    let step =
        (0..steps.len().min(state.view.step_index + 1)).rev().chain(0..steps.len()).find(|&step| steps[step].is_load);
    html! {
        <>
            <div class="toolbar">
                <Segments label="Question" options={build_options(views)} value={active_view.clone()} on_change={make_option_setter(&state, "if")} />
                if let Some(step) = step.filter(|_| steps.len() > 1 && !["crash", "compare", "time", "database"].contains(&active_view.as_str())) {
                    <p class="help">{ format!("About step {}", step + 1) }</p>
                }
            </div>
            <div class="what-if" inert={state.run.error.is_some()}>
                { match (active_view.as_str(), step) {
                    ("compare", _) => html! { <compare::Compare /> },
                    ("time", _) => html! { <cost::Estimate /> },
                    ("database", _) => html! { <crate::migration::Migration /> },
                    (_, None) => html! { <p class="empty">{ "The scenario has no load step." }</p> },
                    ("crash", Some(step)) => html! { <crash::Crash {step} /> },
                    ("best", Some(step)) => html! { <optimizer::BestSettings {step} /> },
                    (_, Some(step)) => html! { <sweep::Sweep {step} /> },
                } }
            </div>
        </>
    }
}
