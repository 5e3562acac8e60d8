//! "How we know", and the nearest tool for a loader that is not here.

use dryload_protocol::analysis::{MATRIX_METHOD, MatrixCell};
use dryload_protocol::request::{GetMatrix, GetRules};
use dryload_protocol::view::RuleView;
use yew::prelude::*;

use crate::components::render_inline_code;
use crate::descriptors::get_descriptors;
use crate::state::{Action, OpenRequest, make_dispatcher, use_page_state};
use crate::worker::{use_current_response, use_response};

#[component]
pub fn Evidence() -> Html {
    let state = use_page_state();
    let topics = use_current_response("rules", Some(GetRules)).unwrap_or_default();
    let matrix = use_response("matrix", Some(GetMatrix));
    let render_cell = |cell: &Option<MatrixCell>| {
        let Some(MatrixCell { text, is_harmful, scenario }) = cell.clone() else {
            return html! { <td class="help">{ "not simulated" }</td> };
        };
        let onclick = make_dispatcher(&state, move |_| Action::Open(OpenRequest::public(scenario.clone())));
        html! { <td><button class={if is_harmful { "lost" } else { "unsent" }} {onclick}>{ text.replace(" · ", "\n") }</button></td> }
    };
    let count_rules =
        |label: &str| topics.iter().flat_map(|(_, rules)| rules).filter(|rule| rule.evidence == label).count();
    let render_topic = |(topic, topic_rules): &(String, Vec<RuleView>)| {
        html! {
            <details>
                <summary>{ topic }</summary>
                <ul class="rules">
                    for rule in topic_rules { <li><span class="tag">{ &rule.evidence }</span><p>{ &rule.text }{ " " }<span class="help">{ &rule.source }</span></p></li> }
                </ul>
            </details>
        }
    };
    html! {
        <>
            <p class="help">{ MATRIX_METHOD }{ " The engine has just worked them out. Click one to open it." }</p>
            if let Some(matrix) = matrix {
                <div class="matrix" tabindex="0" role="region" aria-label="Each tool against each kind of trouble">
                    <table>
                        <thead><tr><td />for tool in &matrix.loaders { <th>{ tool }</th> }</tr></thead>
                        <tbody>for (failure, cells) in &matrix.rows { <tr><th scope="row">{ failure }</th>{ for cells.iter().map(render_cell) }</tr> }</tbody>
                    </table>
                </div>
            }
            if !topics.is_empty() {
                <h3>{ "The rules behind them" }</h3>
                <p class="help">{ format!("{} are tested against the real program, {} are documented by its vendor, and {} are assumed.", count_rules("tested"), count_rules("documented"), count_rules("assumed")) }</p>
                <div>{ for topics.iter().map(render_topic) }</div>
            }
        </>
    }
}

#[component]
pub fn OtherLoaders() -> Html {
    let state = use_page_state();
    html! {
        <>
            <p class="help">{ "These are not simulated. Each has a near relative, by its documentation; none of these likenesses is tested." }</p>
            <dl class="definitions">
                for approximation in &get_descriptors().approximations {
                    <dt><button class="link" onclick={make_dispatcher(&state, |_| Action::Open(OpenRequest::public(approximation.scenario.clone())))}>{ &approximation.name }</button></dt>
                    <dd>{ render_inline_code(&approximation.nearest) }{ ". " }{ &approximation.differences }</dd>
                }
            </dl>
        </>
    }
}
