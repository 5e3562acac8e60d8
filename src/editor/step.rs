//! The steps, and the settings of the one that is open.

use dryload_scenario::settings::Setting;
use dryload_scenario::{Edit, path};
use yew::prelude::*;

use super::field::Field;
use super::section::Section;
use crate::components::{Icon, Segments, Select};
use crate::descriptors::{get_descriptors, group_by_database};
use crate::state::{Action, Operation, make_dispatcher, make_edit_dispatcher, use_page_state};

/// The largest pack that a slider offers. Larger ones can be typed.
const PACK_SLIDER_MAX: u64 = 10_000;

#[component]
pub fn Steps() -> Html {
    let state = use_page_state();
    let steps = state.document.get_list(&path!["step"]);
    let key = path!["step", state.view.step_index];
    let Some(loader) = state.document.get_loader(state.view.step_index) else { return Html::default() };
    let summary = state.run.summary.as_ref().and_then(|summary| summary.steps.get(state.view.step_index));
    let is_shown = |setting: &&Setting| {
        // A job's scripts are edited in the Script tab.
        !(state.document.is_job() && setting.key.starts_with("script"))
            && setting.key != "faults"
            && summary.is_none_or(|step| !step.hidden_settings.contains(&setting.key))
    };
    let render_field = |setting: &Setting| {
        let unit = (loader.commit_unit.as_str(), state.document.get_value(&key.child("pack")).as_u64().unwrap_or(1));
        let slider = (setting.key == "pack").then_some(PACK_SLIDER_MAX);
        html! { <Field key={format!("{key}.{}.{}", loader.name, setting.key)} setting={setting.clone()} under={key.clone()} {unit} {slider} /> }
    };
    let primary_fields = loader
        .primary_settings
        .iter()
        .filter_map(|name| loader.settings.iter().find(|setting| setting.key == *name))
        .filter(is_shown);
    let other_settings: Vec<&Setting> = loader
        .settings
        .iter()
        .filter(is_shown)
        .filter(|setting| !loader.primary_settings.contains(&setting.key))
        .collect();
    let changed_settings = other_settings.iter().filter(|setting| {
        !setting.is_required
            && ![&setting.default, &serde_json::Value::Null]
                .contains(&state.document.get_value(&key.child(&setting.key)))
    });
    let hint = changed_settings.map(|setting| setting.title.as_str()).collect::<Vec<_>>().join(", ");
    let has_error = other_settings.iter().any(|setting| state.run.get_error_under(&key.child(&setting.key)).is_some());
    let build_step_option =
        |index: usize| (index.to_string(), format!("{} {}", index + 1, state.format_step_name(index)));
    let step_options = Vec::from_iter((0..steps.len()).map(build_step_option));
    let select_step = make_dispatcher(&state, |index: String| Action::ShowStep(index.parse().unwrap_or(0)));
    let tools = get_descriptors().loaders.iter().filter(|other| other.loads_records == loader.loads_records);
    // A script cannot be carried over to another tool.
    let tools = tools.filter(|other| {
        other.name == loader.name || [loader, other].iter().all(|tool| tool.primary_settings != ["script"])
    });
    // Another database would need the job's scripts converted too, which its Database choice does.
    let is_database_fixed = state.document.is_job() && steps.len() > 1;
    let tools = tools.filter(|other| !is_database_fixed || other.database == loader.database);
    let groups = Vec::from_iter(group_by_database(tools).into_iter().map(|(database, tools)| {
        (database.to_owned(), tools.iter().map(|tool| (tool.name.clone(), tool.label.clone())).collect())
    }));
    let step_index = state.view.step_index;
    let selected_loader = state.document.find_pending_loader(step_index).unwrap_or(&loader.name).to_owned();
    let on_change =
        make_dispatcher(&state, move |loader| Action::StartOperation(Operation::ChangeLoader { step_index, loader }));
    html! {
        <>
            <div class="step">
                if steps.len() > 1 {
                    <div class="step-tabs">
                        if state.has_step_names() {
                            <Select label="Step" options={step_options} value={step_index.to_string()} on_change={select_step} />
                        } else {
                            <Segments label="Step" options={step_options} value={step_index.to_string()} on_change={select_step} />
                        }
                        <button class="quiet" aria-label="Remove this step" title="Remove this step" onclick={make_edit_dispatcher(&state, vec![Edit::remove(key.clone())])}>
                            { Icon::Close.render() }
                        </button>
                    </div>
                }
                <fieldset class="field" disabled={state.is_locked(&key.child("tool"))}>
                    <div class="field-head"><label for="tool">{ "Tool" }</label><Select id="tool" options={Vec::new()} {groups} value={selected_loader} {on_change} /></div>
                    <p class="help">{ &loader.summary }</p>
                </fieldset>
                <div class="step-fields">{ for primary_fields.map(render_field) }</div>
            </div>
            <super::part::Part />
            if !other_settings.is_empty() {
                <Section title="More settings" {hint} should_open={has_error}>
                    { for other_settings.into_iter().map(render_field) }
                    if summary.is_some_and(|step| step.has_script) { <super::script::AsScript /> }
                </Section>
            }
        </>
    }
}
