//! The details of a run, one kind at a time.

use yew::prelude::*;

use super::SelectedRecord;
use super::console::SqlConsole;
use super::ledger::Ledger;
use super::lists::{Log, Tables};
use crate::analysis::WhatIf;
use crate::components::{Editor, Icon, move_focus};
use crate::state::{Action, CourseSession, Tab, make_dispatcher, use_page_state};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub selected: SelectedRecord,
}

#[component]
pub fn Tabs(Props { selected }: &Props) -> Html {
    let state = use_page_state();
    let list = use_node_ref();
    let focus_container = list.clone();
    let onkeydown = move |key: KeyboardEvent| {
        focus_container.cast().and_then(|list| move_focus(&key, &list, "[role=tab]")).iter().for_each(|tab| tab.click())
    };
    let is_job = state.document.is_job();
    let has_no_result = state.run.summary.is_none() && state.run.error.is_some();
    // Without a result, only the tabs that edit text are available.
    let active_tab = match state.view.tab {
        tab if has_no_result && is_job && tab != Tab::Scenario => Tab::Script,
        _ if has_no_result => Tab::Scenario,
        tab if tab.needs_job() && !is_job => Tab::Log,
        tab => tab,
    };
    let selected = selected.clone();
    let size_override = use_state(|| None::<(Tab, bool)>);
    // The cause of an incident is found in its log and its tables.
    let is_incident = state.course_session.as_ref().is_some_and(CourseSession::is_incident);
    let is_enlarged = size_override
        .filter(|(tab, _)| *tab == active_tab)
        .map_or(is_incident || matches!(active_tab, Tab::Sql | Tab::WhatIf | Tab::Timeline), |(_, is_enlarged)| {
            is_enlarged
        });
    html! {
        <div class={classes!("card", "tabs", is_enlarged.then_some("roomy"))}>
            <button class="quiet enlarge" aria-label="Enlarge" title="Enlarge" aria-pressed={is_enlarged.to_string()}
                onclick={move |_| size_override.set(Some((active_tab, !is_enlarged)))}>{ Icon::Down.render() }</button>
            <div ref={list} role="tablist" aria-label="Details" {onkeydown}>
                for (tab, name, title) in Tab::ALL.into_iter().filter(|(tab, ..)| is_job || !tab.needs_job()) {
                    <button role="tab" id={format!("tab-{name}")} aria-selected={(tab == active_tab).to_string()} tabindex={if tab == active_tab { "0" } else { "-1" }}
                        onclick={make_dispatcher(&state, move |_| Action::ShowTab(tab))}>{ title }</button>
                }
            </div>
            <div role="tabpanel" aria-labelledby={Tab::ALL.iter().find(|(tab, ..)| *tab == active_tab).map(|(_, name, _)| format!("tab-{name}"))}>
                { match active_tab {
                    Tab::Script => html! { <crate::script_editor::ScriptEditor key={state.document.get_job_id()} /> },
                    Tab::Timeline => html! { <super::Stage {selected} /> },
                    Tab::Log => html! { <Log {selected} /> },
                    Tab::Records => html! { <Ledger {selected} /> },
                    Tab::Tables => html! { <Tables {selected} /> },
                    Tab::WhatIf => html! { <WhatIf /> },
                    Tab::Sql => html! { <SqlConsole /> },
                    Tab::Scenario => html! {
                        <Editor label="Scenario file" value={state.document.history.draft.text.clone()}
                            error={state.run.error.as_ref().and_then(|error| error.position)} on_input={make_dispatcher(&state, Action::ReplaceText)} />
                    },
                } }
            </div>
        </div>
    }
}
