//! The settings of the part of a job that was chosen in its diagram.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use dryload_scenario::settings::{Setting, SettingType};
use dryload_scenario::{Edit, KeyPath, Segment, path, start_simulation};
use serde_json::Value;
use yew::prelude::*;

use super::field::Field;
use super::wizard::Wizard;
use crate::components::{Icon, Segments, reveal_panel};
use crate::state::{Action, Operation, StateHandle, make_dispatcher, make_edit_dispatcher, use_page_state};

/// Each component as it was before its destination was last switched, by its path and source.
type PreviousComponents = RefCell<BTreeMap<String, Value>>;

/// Follows the keys of a path down through lists of tables.
fn find_settings<'a>(settings: &'a [Setting], path: &[Segment]) -> &'a [Setting] {
    let [Segment::Key(key), Segment::Index(_), rest @ ..] = path else { return settings };
    match settings.iter().find(|setting| setting.key == *key).map(|setting| &setting.kind) {
        Some(SettingType::List { item_type, .. }) => {
            if let SettingType::Table(inner) = &**item_type {
                find_settings(inner, rest)
            } else {
                &[]
            }
        }
        _ => &[],
    }
}

#[component]
pub fn Part() -> Html {
    let state = use_page_state();
    let previous_components = use_memo(state.document.open_count, |_| PreviousComponents::default());
    let node = use_node_ref();
    use_effect_with(state.view.part_selection_count, {
        let node = node.clone();
        move |_| reveal_panel(&node)
    });
    let Some(tool) = state
        .document
        .get_loader(state.view.step_index)
        .filter(|tool| tool.settings.iter().any(|setting| setting.key == "group"))
    else {
        return Html::default();
    };
    let Some(key) = state.view.part.as_ref().filter(|key| {
        key.starts_with(&path!["step", state.view.step_index]) && !state.document.get_value(key).is_null()
    }) else {
        return html! { <div class="step part-settings"><p class="help">{ "Click a part of the diagram to set it up." }</p><Wizard /></div> };
    };
    let noun = ["Group", "Project", "Component"][(key.0.len() / 2).clamp(2, 4) - 2];
    let is_file = !state.document.get_value(key)["text_file"].is_null();
    let is_shown = |setting: &&Setting| {
        !matches!(setting.kind, SettingType::List { .. }) && setting.key != if is_file { "table" } else { "text_file" }
    };
    let render_field = |setting: &Setting| html! { <Field key={format!("{key}.{}", setting.key)} setting={setting.clone()} under={key.clone()} /> };
    let has_siblings = state.document.get_list(&KeyPath(key.0[..key.0.len() - 1].to_vec())).len() > 1;
    html! {
        <div ref={node} class="step part-settings">
            <div class="titled">
                <h2>{ noun }</h2>
                <button class="quiet" aria-label={format!("Close the {}", noun.to_lowercase())} onclick={make_dispatcher(&state, |_| Action::ShowPart(None))}>{ Icon::Close.render() }</button>
            </div>
            <div class="actions">
                if noun == "Project" { <button onclick={make_edit_dispatcher(&state, start_simulation(&state.document.keys, key))}>{ "Simulate by hand" }</button> }
                if noun == "Component" { { render_destination(&state, key, is_file, previous_components) } }
                if has_siblings { <button onclick={make_edit_dispatcher(&state, vec![Edit::remove(key.clone())])}>{ "Remove" }</button> }
            </div>
            <div class="step-fields">{ for find_settings(&tool.settings, &key.0[2..]).iter().filter(is_shown).map(render_field) }</div>
        </div>
    }
}

fn render_destination(
    state: &StateHandle,
    path: &KeyPath,
    is_file: bool,
    previous_components: Rc<PreviousComponents>,
) -> Html {
    let table_names: Vec<String> = state.run.iter_table_names().cloned().collect();
    let component = state.document.get_value(path).clone();
    let component_id = format!("{path} {}", component["source"]);

    let path = path.clone();
    let on_change = make_dispatcher(state, move |destination: String| {
        if (destination == "file") == is_file {
            return Action::Edit(Vec::new());
        }
        let previous = previous_components.borrow_mut().insert(component_id.clone(), component.clone());
        Action::StartOperation(Operation::SwitchDestination {
            path: path.clone(),
            previous: previous.unwrap_or_default(),
            table_names: table_names.clone(),
        })
    });
    let options = vec![("table".into(), "Table".into()), ("file".into(), "Text Data Sink".into())];
    html! { <Segments label="Writes to" {options} value={if is_file { "file" } else { "table" }} {on_change} /> }
}
