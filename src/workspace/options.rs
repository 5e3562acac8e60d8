//! The options that a job is built with: its database, its loader and its variables.

use std::collections::BTreeMap;

use dryload_protocol::descriptors::LoaderInfo;
use dryload_protocol::job::JobChange;
use dryload_scenario::path;
use yew::prelude::*;

use super::make_change_dispatcher;
use crate::components::{Select, TextInput};
use crate::descriptors::{get_descriptors, group_by_database};
use crate::editor::Section;
use crate::state::use_page_state;

fn iter_loaders() -> impl Iterator<Item = &'static LoaderInfo> {
    get_descriptors().loaders.iter().filter(|loader| loader.loads_records)
}

/// The label of each database, with the name of its default loader: the first that runs scripts, or else the first.
pub fn list_databases() -> Vec<(&'static str, &'static str)> {
    let select_loader = |(database, loaders): (_, Vec<&'static LoaderInfo>)| {
        let loader = loaders.iter().copied().find(|loader| loader.script_variant.is_some()).unwrap_or(loaders[0]);
        (database, loader.name.as_str())
    };
    group_by_database(iter_loaders()).into_iter().map(select_loader).collect()
}

#[component]
pub fn DatabaseChoice() -> Html {
    let state = use_page_state();
    let Some(job) = &state.document.job else { return Html::default() };
    let steps = state.document.get_list(&path!["step"]);
    let find_loader = |name: &str| iter_loaders().find(|loader| loader.name == name);
    let step_loaders = steps.iter().filter_map(|step| find_loader(step["tool"].as_str()?));
    let loader = job.tool.as_deref().and_then(find_loader).into_iter().chain(step_loaders).next();
    let Some(database) = loader.and_then(|loader| loader.database.as_deref()) else { return Html::default() };
    let databases = list_databases();
    let value = databases.iter().find(|(label, _)| *label == database).map_or("", |(_, tool)| tool);
    let options = Vec::from_iter(databases.iter().map(|(label, tool)| (tool.to_string(), label.to_string())));
    // A script determines its own loader, so the choice applies only to data files without one.
    let data_loader = steps.iter().find(|step| step["source"].is_string()).and_then(|step| step["tool"].as_str());
    let loaders = iter_loaders()
        .filter(|loader| loader.database.as_deref() == Some(database) && loader.primary_settings != ["script"]);
    let loader_options = Vec::from_iter(loaders.map(|loader| (loader.name.clone(), loader.label.clone())));
    let on_change = make_change_dispatcher(&state, JobChange::SetTool);
    html! {
        <fieldset class="field job-options" disabled={job.inputs.is_empty()}>
            <div class="field-head"><label for="database">{ "Database" }</label><Select id="database" {options} {value} on_change={&on_change} /></div>
            if let Some(loader) = data_loader {
                <div class="field-head"><label for="loader">{ "Loader" }</label><Select id="loader" options={loader_options} value={loader.to_owned()} {on_change} /></div>
            }
        </fieldset>
    }
}

#[component]
pub fn VariableSection() -> Html {
    let state = use_page_state();
    let names = Vec::from_iter(
        state.document.keys["variables"].as_object().into_iter().flat_map(|table| table.keys().cloned()),
    );
    html! {
        if !names.is_empty() {
            <Section title="Variables" hint={names.join(", ")}><VariableForm {names} submit_label="Apply" /></Section>
        }
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub names: Vec<String>,
    pub submit_label: AttrValue,
}

/// A variable may decide which files a job reads, so the values are applied together and not on each keystroke.
#[component]
pub fn VariableForm(Props { names, submit_label }: &Props) -> Html {
    let state = use_page_state();
    let typed_values = use_state(BTreeMap::<String, String>::new);
    let get_stored_value = |name: &String| state.document.keys["variables"][name].as_str();
    let render_field = |name: &String| {
        let value =
            typed_values.get(name).map(String::as_str).or(get_stored_value(name)).unwrap_or_default().to_owned();
        let typed_values = typed_values.clone();
        let key = name.clone();
        let on_input =
            move |text| typed_values.set((*typed_values).clone().into_iter().chain([(key.clone(), text)]).collect());
        let label = if name.parse::<u32>().is_ok() { format!("${name} (argument {name})") } else { name.clone() };
        html! { <label key={name.as_str()}><code>{ label }</code><TextInput {value} {on_input} /></label> }
    };
    // An empty field sets a missing variable to the empty string.
    let changes = Vec::from_iter(names.iter().filter_map(|name| {
        let value = typed_values.get(name).cloned().or_else(|| get_stored_value(name).is_none().then(String::new))?;
        Some((name.clone(), value))
    }));
    let setter = typed_values.setter();
    let onsubmit = make_change_dispatcher(&state, move |event: SubmitEvent| {
        event.prevent_default();
        setter.set(BTreeMap::new());
        JobChange::SetVariables(changes.clone())
    });
    html! { <form class="variables" {onsubmit}>{ for names.iter().map(render_field) }<button type="submit">{ submit_label }</button></form> }
}
