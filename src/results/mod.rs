//! The result of the run: its counts, its diagram and its detail tabs.

mod bulk;
mod charts;
mod console;
mod counts_panel;
mod data_issues;
mod diagram;
mod finding;
mod inspector;
mod job;
mod ledger;
mod lists;
mod overview;
mod record_grid;
mod slide;
mod tabs;
mod timeline;
mod verdict_details;

use std::rc::Rc;

use dryload_protocol::request::{GetDiagram, GetRecord};
use dryload_protocol::view::RecordView;
use dryload_scenario::path;
use yew::prelude::*;

use crate::components::{Segments, reveal_panel};
use crate::state::{StateHandle, Tab, use_page_state};
use crate::worker::{use_disabled_while_stale, use_response};
pub use counts_panel::CountsPanel;
pub use data_issues::{render_data_issue, use_file_check};
pub use finding::{Finding, get_verdict_icon, render_error, use_advice};
pub use slide::Slide;
pub use verdict_details::VerdictDetails;

/// The selected record, for the components that highlight it.
pub type SelectedRecord = Option<Rc<RecordView>>;

#[component]
pub fn Heading() -> Html {
    let state = use_page_state();
    html! {
        <div class="heading">
            <h1>{ state.document.keys["title"].as_str().unwrap_or("Untitled scenario") }</h1>
            if let Some(notes) = state.document.keys["notes"].as_str() { <p>{ notes }</p> }
        </div>
    }
}

#[component]
pub fn Results() -> Html {
    let state = use_page_state();
    let selected: SelectedRecord =
        use_response("record", state.view.selected_record.map(|record| GetRecord { record }));
    let inspector_node = use_node_ref();
    // Only a selection made on this page scrolls, not that of a link or a lesson.
    let revealed_selection = use_mut_ref(|| state.view.selection_count);
    let is_selection_shown = selected.as_ref().is_some_and(|record| Some(record.record) == state.view.selected_record);
    use_effect_with((state.view.selection_count, is_selection_shown), {
        let inspector_node = inspector_node.clone();
        let is_cleared = state.view.selected_record.is_none();
        move |&(selection, is_shown)| {
            if (is_shown || is_cleared) && revealed_selection.replace(selection) != selection {
                reveal_panel(&inspector_node);
            }
        }
    });
    let is_job = state.document.is_job();
    html! {
        <section class="results" aria-label="Results">
            if !is_job {
                <Stage selected={selected.clone()} />
            } else if state.view.cursor.is_some() && state.view.tab != Tab::Timeline {
                <div class="card stage"><timeline::Timeline /></div>
            }
            <div class="details">
                if let Some(record) = selected.clone() { <inspector::Inspector {record} node={inspector_node} /> }
                <tabs::Tabs {selected} />
            </div>
        </section>
    }
}

/// The records or the loader's diagram, over the timeline.
#[component]
fn Stage(tabs::Props { selected }: &tabs::Props) -> Html {
    let state = use_page_state();
    let diagram = use_response("diagram", state.get_displayed_step().map(|step| GetDiagram { step }));
    let shows_records = use_state_eq(|| false);
    let shown_diagram = diagram.as_deref().filter(|_| !*shows_records).cloned();
    let options = vec![("job".into(), "Diagram".into()), ("records".into(), "Records".into())];
    let setter = shows_records.setter();
    let switch = html! {
        if diagram.is_some() {
            <Segments label="Picture" {options} value={if *shows_records { "records" } else { "job" }} on_change={move |selected_view| setter.set(selected_view == "records")} />
        }
    };
    html! {
        if state.run.summary.is_some() {
            <DisableWhileStale><div class="card stage" inert={state.run.error.is_some() && diagram.is_none()}>
                if let Some((step, diagram)) = shown_diagram {
                    <div class="titled"><h2>{ format!("The job{}", format_step_suffix(&state, step)) }</h2>{ switch.clone() }</div>
                    <diagram::LoaderDiagram {step} {diagram} />
                } else {
                    <record_grid::RecordGridView selected={selected.clone()} {switch} />
                }
                <timeline::Timeline />
            </div></DisableWhileStale>
        }
    }
}

#[derive(Properties, PartialEq)]
pub struct DisableWhileStaleProps {
    /// A style for `aria-disabled` itself would make the browser restyle the contents of every instance at each edit.
    #[prop_or_default]
    pub is_dimmed: bool,
    pub children: Html,
}

/// Disables the buttons inside it from an edit until the worker's responses have arrived. It has no box of its own.
#[component]
pub fn DisableWhileStale(DisableWhileStaleProps { is_dimmed, children }: &DisableWhileStaleProps) -> Html {
    let disabled = use_disabled_while_stale();
    let class = classes!("answer-buttons", disabled.filter(|_| *is_dimmed).map(|_| "dimmed"));
    html! { <div {class} aria-disabled={disabled}>{ children.clone() }</div> }
}

/// ` of step 2`, or an empty string if the scenario has only one step.
fn format_step_suffix(state: &StateHandle, step: usize) -> String {
    if state.document.get_list(&path!["step"]).len() > 1 { format!(" of step {}", step + 1) } else { String::new() }
}
