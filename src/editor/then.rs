//! "Then…", which adds a step.

use dryload_protocol::request::GetNextSteps;
use dryload_scenario::Fix;
use yew::prelude::*;

use crate::components::Menu;
use crate::state::{Action, make_dispatcher, use_page_state};
use crate::worker::{use_disabled_while_stale, use_response};

#[component]
pub fn Then() -> Html {
    html! { <p class="panel-foot"><Menu label="Then…"><Choices /></Menu></p> }
}

#[component]
fn Choices() -> Html {
    let state = use_page_state();
    let choices = use_response("next", state.run.error.is_none().then_some(GetNextSteps)).unwrap_or_default();
    let disabled = use_disabled_while_stale();
    let render_item = |Fix { label, edits }: &Fix| {
        let edits = edits.clone();
        html! { <button role="menuitem" aria-disabled={disabled} onclick={make_dispatcher(&state, move |_| Action::AddStep(edits.clone()))}>{ label }</button> }
    };
    html! { <>{ for choices.iter().map(render_item) }if state.run.error.is_some() { <p class="menu-heading">{ "Mend the scenario first." }</p> }</> }
}
