//! The panel in which the scenario is edited.

mod data;
mod defects;
mod faults;
mod field;
mod job_settings;
mod part;
mod script;
mod section;
mod step;
mod tables;
mod then;
mod translation;
mod wizard;

use serde_json::Value;
use yew::prelude::*;

use crate::state::use_page_state;
use data::Data;
pub use field::Field;
pub use job_settings::JobSettings;
pub use section::Section;
use step::Steps;
pub use tables::Propose;

/// More would freeze the tab.
const MAX_PART_COUNT: usize = 3_000;

/// The sources, steps, defects and so on that the form would draw.
fn count_parts(keys: &Value) -> usize {
    let is_rendered = |key: &str| !["edits", "overwrites", "expect"].contains(&key);
    match keys {
        Value::Object(keys) => {
            1 + keys.iter().filter(|(key, _)| is_rendered(key)).map(|(_, value)| count_parts(value)).sum::<usize>()
        }
        Value::Array(items) => items.iter().map(count_parts).sum(),
        _ => 0,
    }
}

#[component]
pub fn ScenarioPanel() -> Html {
    let state = use_page_state();
    if count_parts(&state.document.keys) > MAX_PART_COUNT {
        return html! {
            <section class="scenario" aria-label="Scenario">
                <p class="empty">{ "This scenario has too many parts for the form. Edit it in the Scenario file tab." }</p>
            </section>
        };
    }
    html! {
        <section class="scenario" aria-label="Scenario">
            <Steps />
            <faults::Faults />
            <tables::Tables />
            for (name, _) in state.document.iter_sources() { <Data key={name.as_str()} name={name.clone()} /> }
            if !state.is_locked(&dryload_scenario::path!["step"]) { <then::Then /> }
        </section>
    }
}
