//! The defects injected into a source: an error rate, and single records.

use dryload_scenario::text::format_count;
use dryload_scenario::{DefectKind, Edit, describe_defect, parse_percentage, path};
use serde_json::{Value, json};
use yew::prelude::*;

use super::field::{build_number_action, format_value};
use crate::components::{Icon, Select, TextInput};
use crate::state::{Action, make_dispatcher, make_edit_dispatcher, use_page_state};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub source: String,
    pub possible: Vec<DefectKind>,
}

#[component]
pub fn Defects(Props { source, possible }: &Props) -> Html {
    let state = use_page_state();
    let key = path!["source", source, "defects"];
    let edits_key = path!["source", source, "edits"];
    let defects = state.document.get_list(&key);
    let rate_defect_index = defects.iter().position(|defect| !defect["rate"].is_null());
    let rate_defect = rate_defect_index.map_or(&Value::Null, |index| &defects[index]);
    let make_setter = |name: &'static str, parse: fn(&str) -> Value| {
        let key = key.clone();
        let other_defects = defects.to_vec();
        make_dispatcher(&state, move |text: String| {
            let value = parse(&text);
            let edit = match rate_defect_index {
                Some(index) => Edit::set(key.join(&path![index, name]), value),
                None => {
                    let mut defect = json!({ "kind": "malformed", "rate": 0.01 });
                    defect[name] = value;
                    // First, so that records broken one by one keep their own defect.
                    Edit::set(key.clone(), [vec![defect], other_defects.clone()].concat())
                }
            };
            if name == "rate" { build_number_action(&text, edit) } else { Action::Edit(vec![edit]) }
        })
    };
    let percent = rate_defect["rate"]
        .as_f64()
        .map_or_else(|| format_value(&rate_defect["rate"]), |rate| ((rate * 1e10).round() / 1e8).to_string());
    let invalid = rate_defect["rate"].is_string();
    let options: Vec<_> = possible.iter().map(|kind| (kind.name().to_owned(), kind.label().to_owned())).collect();
    let id = AttrValue::from(key.to_string());
    let render_entry = |text: String, edit: Edit| {
        let label = format!("Remove: {text}");
        html! { <li><span>{ text }</span><button class="quiet" aria-label={label} onclick={make_edit_dispatcher(&state, vec![edit])}>{ Icon::Close.render() }</button></li> }
    };
    let other_defects = defects.iter().enumerate().filter(|(index, _)| Some(*index) != rate_defect_index);
    html! {
        <div class="field">
            <div class="field-head">
                <label for={&id}>{ "Error rate, %" }</label>
                <TextInput {id} numeric=true value={percent} placeholder="0" {invalid} on_input={make_setter("rate", parse_percentage)} />
            </div>
            if invalid { <p class="failure">{ "The error rate must be a percentage from 0 to 100." }</p> }
            if !options.is_empty() {
                <Select label="Kind of error" {options} value={rate_defect["kind"].as_str().unwrap_or("malformed").to_owned()} on_change={make_setter("kind", |kind| kind.into())} />
            }
            <p class="help">{ "Damages this share of the records. To break just one, click it in the picture." }</p>
            <ul class="entries">
                { for other_defects.map(|(index, defect)| render_entry(describe_defect(defect), Edit::remove(key.child(index)))) }
                if let edited_count @ 1.. = state.document.get_list(&edits_key).len() {
                    { render_entry(format_count(edited_count as u64, "edited record"), Edit::remove(edits_key)) }
                }
            </ul>
        </div>
    }
}
