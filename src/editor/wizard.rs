//! Builds a whole Sybase ETL job from a choice of tables.

use dryload_scenario::{Transactionality, build_migration_edits};
use yew::prelude::*;

use crate::components::{Dialog, Segments};
use crate::state::{Action, make_dispatcher, use_page_state};

#[component]
pub fn Wizard() -> Html {
    const CHOICES: [(Transactionality, &str); 3] = [
        (Transactionality::WholeJob, "The whole job"),
        (Transactionality::EachProject, "Each project"),
        (Transactionality::None, "None"),
    ];
    let state = use_page_state();
    let is_open = use_state(|| false);
    let excluded_tables = use_state(Vec::<String>::new);
    let choice = use_state(|| CHOICES[0]);
    let tables = state.run.iter_table_names();
    let selected_tables: Vec<String> = tables.clone().filter(|name| !excluded_tables.contains(name)).cloned().collect();
    let render_checkbox = |name: &String| {
        let excluded_tables = excluded_tables.clone();
        let toggled_table = name.clone();
        let checked = selected_tables.contains(name);
        let onchange = move |_| {
            excluded_tables.set(
                excluded_tables
                    .iter()
                    .filter(|other| **other != toggled_table)
                    .cloned()
                    .chain(checked.then(|| toggled_table.clone()))
                    .collect(),
            )
        };
        html! { <label class="check"><input type="checkbox" {checked} {onchange} />{ name }</label> }
    };
    let open_setter = is_open.setter();
    let close_setter = is_open.setter();
    let choice_setter = choice.setter();
    let build = {
        let changes = build_migration_edits(&state.document.keys, state.view.step_index, &selected_tables, choice.0);
        let close_setter = is_open.setter();
        make_dispatcher(&state, move |_| {
            close_setter.set(false);
            Action::Edit(changes.clone())
        })
    };
    html! {
        <>
            <p><button onclick={move |_| open_setter.set(true)}>{ "Migration wizard…" }</button></p>
            if *is_open {
                <Dialog title="Build a job from tables" on_close={move |()| close_setter.set(false)}>
                    <p class="help">{ "Each table gets a project, in place of this job's. One without a source gets generated records." }</p>
                    <div role="group" aria-label="Tables">{ for tables.map(render_checkbox) }</div>
                    <h3>{ "What is one transaction" }</h3>
                    <Segments label="What is one transaction" options={Vec::from(CHOICES.map(|(_, text)| (text.to_owned(), text.to_owned())))} value={choice.1}
                        on_change={move |text: String| choice_setter.set(CHOICES.into_iter().find(|(_, label_text)| *label_text == text).unwrap_or(CHOICES[0]))} />
                    <p><button class="primary" disabled={selected_tables.is_empty()} onclick={build}>{ "Build the job" }</button></p>
                </Dialog>
            }
        </>
    }
}
