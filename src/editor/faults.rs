//! The faults of the step that is open.

use dryload_protocol::descriptors::LoaderInfo;
use dryload_scenario::settings::{Setting, SettingType};
use dryload_scenario::{Edit, FaultKind, KILL_TIMING_KEYS, KeyPath, path};
use yew::prelude::*;

use super::field::Field;
use super::section::Section;
use crate::components::{Icon, Menu, Select, render_inline_code};
use crate::state::{Action, StateHandle, make_dispatcher, make_edit_dispatcher, use_page_state};

#[component]
pub fn Faults() -> Html {
    let state = use_page_state();
    let key = path!["step", state.view.step_index, "faults"];
    let Some(tool) = state.document.get_loader(state.view.step_index).filter(|tool| !tool.faults.is_empty()) else {
        return Html::default();
    };
    let faults = state.document.get_list(&key);
    let parse_fault_kind = |fault: &serde_json::Value| serde_json::from_value::<FaultKind>(fault["kind"].clone()).ok();
    let hint = faults.iter().filter_map(parse_fault_kind).map(|kind| kind.labels().0).collect::<Vec<_>>().join(", ");
    let load = state
        .run
        .summary
        .as_ref()
        .and_then(|summary| summary.loads.iter().find(|load| load.step == state.view.step_index));
    let middle_record = load.map_or(1, |load| load.record_count.div_ceil(2).max(1));
    let settings = get_fault_settings(tool);
    let render_fault = |(index, fault): (usize, &serde_json::Value)| {
        let kind = parse_fault_kind(fault);
        let timing = (kind == Some(FaultKind::Kill)).then(|| get_kill_timing(fault));
        // A kill shows only the record of its own timing, and only `after_record` can be in the application phase.
        let is_hidden = |name: &str| match timing {
            Some(timing) if name == "phase" => timing != "after_record",
            Some(timing) => name == "at_end" || (KILL_TIMING_KEYS.contains(&name) && name != timing),
            None => false,
        };
        let loader_keys = Vec::from_iter(tool.fault_keys.iter().map(String::as_str));
        let loader_keys = loader_keys.as_slice();
        let visible_settings = kind
            .into_iter()
            .flat_map(|kind| {
                kind.keys().iter().chain(loader_keys.iter().filter(move |key| kind.takes_key(key, loader_keys)))
            })
            .filter(|name| !is_hidden(name))
            .filter_map(|name| settings.iter().find(|setting| setting.key == *name));
        html! {
            <div class="nested">
                <div class="titled">
                    <strong>{ kind.map_or("Fault", |kind| kind.labels().0) }</strong>
                    <button class="quiet" aria-label="Remove this fault" onclick={make_edit_dispatcher(&state, vec![Edit::remove(key.child(index))])}>{ Icon::Close.render() }</button>
                </div>
                <p class="help">{ render_inline_code(get_fault_help(settings, fault["kind"].as_str().unwrap_or_default())) }</p>
                if let Some(timing) = timing { { render_timing_select(&state, key.child(index), timing, middle_record) } }
                for setting in visible_settings { <Field setting={setting.clone()} under={key.child(index)} /> }
            </div>
        }
    };
    html! {
        <Section title="Faults" {hint} should_open={state.run.get_error_under(&key).is_some()}>
            { for faults.iter().enumerate().map(render_fault) }
            <p>
                <Menu label="Add a fault">
                    for kind in &tool.faults {
                        <button role="menuitem" onclick={make_edit_dispatcher(&state, vec![Edit::set(key.child(faults.len()), kind.build_entry((middle_record, middle_record)))])}>{ kind.labels().0 }</button>
                    }
                </Menu>
            </p>
            <p class="help">{ "Or click a request in the picture." }</p>
        </Section>
    }
}

fn get_kill_timing(fault: &serde_json::Value) -> &'static str {
    KILL_TIMING_KEYS.into_iter().find(|key| fault[key].is_number() || fault[key] == true).unwrap_or(KILL_TIMING_KEYS[0])
}

/// Moves the kill at `fault_path` to another timing key. It keeps its record, or else takes `default_record`.
fn render_timing_select(state: &StateHandle, fault_path: KeyPath, timing: &'static str, default_record: u32) -> Html {
    let record = state.document.get_value(&fault_path)[timing].as_u64().unwrap_or(default_record.into());
    let labels = ["After a record's request", "While a record's request is in flight", "At the end of the step"];
    let options =
        Vec::from_iter(KILL_TIMING_KEYS.into_iter().zip(labels).map(|(key, label)| (key.into(), label.into())));
    let on_change = make_dispatcher(state, move |selected: String| {
        let value = if selected == "at_end" { true.into() } else { serde_json::Value::from(record) };
        let removals = KILL_TIMING_KEYS.into_iter().chain(["phase"]).map(|key| Edit::remove(fault_path.child(key)));
        Action::Edit(removals.chain([Edit::set(fault_path.child(selected.as_str()), value)]).collect())
    });
    html! { <p><Select label="When the kill occurs" {options} value={timing} {on_change} /></p> }
}

fn get_fault_settings(tool: &LoaderInfo) -> &[Setting] {
    match tool.settings.iter().find(|setting| setting.key == "faults").map(|setting| &setting.kind) {
        Some(SettingType::List { item_type, .. }) => {
            if let SettingType::Table(settings) = &**item_type {
                settings
            } else {
                &[]
            }
        }
        _ => &[],
    }
}

fn get_fault_help<'a>(settings: &'a [Setting], name: &str) -> &'a str {
    let Some(SettingType::Enum(kinds)) = settings.first().map(|setting| &setting.kind) else { return "" };
    kinds.iter().find(|(kind, _)| kind == name).map_or("", |(_, help)| help)
}
