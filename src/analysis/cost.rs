//! The estimated time, term by term, and the latencies that it rests on.

use dryload_protocol::request::GetCosts;
use dryload_scenario::text::{format_duration, format_thousands};
use dryload_scenario::{Edit, Latencies, path};
use serde_json::json;
use yew::prelude::*;

use super::build_options;
use crate::components::Segments;
use crate::descriptors::get_descriptors;
use crate::editor::Field;
use crate::state::{Action, make_dispatcher, use_page_state};
use crate::worker::use_response;

#[component]
pub fn Estimate() -> Html {
    let state = use_page_state();
    let settings = &get_descriptors().latency_settings;
    let costs = use_response("costs", Some(GetCosts)).unwrap_or_default();
    let latencies = serde_json::from_value::<Option<Latencies>>(state.document.keys["latency"].clone())
        .ok()
        .map(Option::unwrap_or_default);
    let preset =
        [("LAN", Latencies::LAN), ("WAN", Latencies::WAN)].into_iter().find(|(_, preset)| Some(*preset) == latencies);
    let on_change = make_dispatcher(&state, |name: String| {
        Action::Edit(vec![Edit::set(path!["latency"], json!((name == "WAN").then_some(Latencies::WAN)))])
    });
    let open_sweep = |y: &'static str| {
        let dispatcher = state.dispatcher();
        move |_| {
            [("if", "sweep"), ("x", y), ("y", ""), ("plot", "estimated_ms")]
                .into_iter()
                .for_each(|(key, value)| dispatcher.dispatch(Action::SetAnalysisOption(key, value.into())))
        }
    };
    let has_bulk_loader = state
        .document
        .get_loader(state.view.step_index)
        .is_some_and(|tool| ["bteq", "tpt"].contains(&tool.name.as_str()) && tool.primary_settings != ["script"]);
    html! {
        <>
            <div class="controls latencies">
                <Segments label="Network" options={build_options([("LAN", "LAN"), ("WAN", "WAN")])} value={preset.map_or("", |(name, _)| name)} {on_change} />
                for setting in settings.iter() { <Field setting={setting.clone()} under={path!["latency"]} /> }
            </div>
            <div class="outcome">
                <table class="grid sums">
                    <thead><tr><th>{ "Counted work" }</th><th>{ "Count" }</th><th>{ "Each" }</th><th>{ "Time" }</th></tr></thead>
                    <tbody>
                        for cost in costs.iter() {
                            <tr><td>{ &cost.work }</td><td>{ format_thousands(cost.count as u64) }</td><td>{ format!("{} ms", cost.unit_ms) }</td><td>{ format_duration(cost.count * cost.unit_ms) }</td></tr>
                        }
                        <tr class="differs"><th scope="row" colspan="3">{ "Estimated time" }</th><td>{ format_duration(costs.iter().map(|cost| cost.count * cost.unit_ms).sum()) }</td></tr>
                    </tbody>
                </table>
                <p class="help">{ "An estimate: trust its shape, and set your own latencies before you trust its size." }</p>
                <div class="actions">
                    <button onclick={open_sweep("")}>{ "Plot it against a setting" }</button>
                    if has_bulk_loader { <button onclick={open_sweep("tool=bteq,tpt")}>{ "Row inserts against the bulk loader" }</button> }
                </div>
            </div>
        </>
    }
}
