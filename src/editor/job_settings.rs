//! The settings of a job, collapsed under its files: one step, one source, and the controls that damage the job.

use dryload_scenario::path;
use yew::prelude::*;

use super::data::ReadingOptions;
use super::defects::Defects;
use super::faults::Faults;
use super::section::Section;
use super::step::Steps;
use super::then::Then;
use crate::components::Select;
use crate::state::use_page_state;

#[component]
pub fn JobSettings() -> Html {
    let state = use_page_state();
    let chosen_source = use_state_eq(String::new);
    let summaries = state.run.summary.as_ref().map_or(&[][..], |summary| &summary.sources);
    // Without a run, a source that supplies an included script cannot be told from data.
    let has_records = |name: &&String| summaries.is_empty() || summaries.iter().any(|source| source.name == **name);
    let names = Vec::from_iter(state.document.iter_sources().map(|(name, _)| name).filter(has_records));
    let invalid_source = names.iter().find(|name| state.run.get_error_under(&path!["source", **name]).is_some());
    let source = invalid_source.or(names.iter().find(|name| ***name == *chosen_source)).or(names.first()).copied();
    let setter = chosen_source.setter();
    let source_select = html! {
        if let Some(source) = source.filter(|_| names.len() > 1) {
            <Select label="Data file" options={Vec::from_iter(names.iter().map(|name| (name.to_string(), name.to_string())))}
                value={source.clone()} on_change={move |name| setter.set(name)} />
        }
    };
    let summary = summaries.iter().find(|summary| Some(&summary.name) == source);
    html! {
        <>
            <Section title="Steps" hint={state.document.get_list(&path!["step"]).len().to_string()}><Steps /></Section>
            if let Some(name) = source {
                <Section title="Reading options">{ source_select.clone() }<ReadingOptions key={name.as_str()} name={name.clone()} /></Section>
            }
            <Section title="Break it">
                <p class="help">{ format!("Faults go into step {}, {}.", state.view.step_index + 1, state.format_step_name(state.view.step_index)) }</p>
                if let Some(name) = source {
                    { source_select }
                    <Defects source={name.clone()} possible={summary.map_or_default(|source| source.possible_defects.clone())} />
                }
                <Then />
                <Faults />
            </Section>
        </>
    }
}
