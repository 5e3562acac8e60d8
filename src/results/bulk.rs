//! A bulk load: records flowing through its phases into the target and the helper tables, and what an operator can do.

use dryload_protocol::analysis::RecoveryOffer;
use dryload_protocol::request::GetOperatorChoices;
use dryload_protocol::view::{BulkDiagram, BulkTable, DirectoryUsage};
use dryload_scenario::text::{format_count, format_thousands};
use yew::prelude::*;

use crate::components::Icon;
use crate::state::{Action, make_dispatcher, use_page_state};
use crate::worker::use_debounced_response;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub diagram: BulkDiagram,
}

#[component]
pub fn Bulk(Props { diagram }: &Props) -> Html {
    let state = use_page_state();
    let render_table = |BulkTable { name, row_count }: &BulkTable, role: &'static str, level_class: &'static str| {
        let table_name = name.clone();
        html! {
            <button class={classes!("node", role, row_count.filter(|count| *count > 0).map(|_| level_class))} disabled={row_count.is_none()}
                title={row_count.map(|_| format!("Open {name}"))} onclick={make_dispatcher(&state, move |_| Action::ShowTable(table_name.clone()))}>
                <strong>{ name }</strong>
                <span>{ row_count.map_or("not there".into(), |count| format_count(count, "row")) }</span>
            </button>
        }
    };
    let render_phase = |name: &'static str, grid_area: &'static str| {
        let is_current = diagram.phase.as_deref() == Some(name);
        html! { <p class={classes!("phase", grid_area, is_current.then_some("current"))} aria-current={is_current.then_some("step")}>{ name }</p> }
    };
    html! {
        <>
            <div class="flow" role="group" aria-label="The bulk load">
                <p class="node source"><strong>{ "Source" }</strong><span>{ format!("{} of {} sent", format_thousands(diagram.sent_count), format_thousands(diagram.record_count)) }</span></p>
                { render_phase("Acquisition", "acquisition") }
                if let Some(work) = &diagram.work_table { { render_table(work, "work", "pending") } } else { <p class="node work"><span>{ "held on the AMPs" }</span></p> }
                { render_phase("Application", "application") }
                { render_table(&diagram.target_table, "target", "stored") }
                { render_table(&diagram.error_table, "errors", "bad") }
                if let Some(log) = &diagram.log_table { { render_table(log, "log", "") } }
                { render_table(&diagram.violation_table, "violations", "bad") }
                <p class="lock">if let Some(lock) = &diagram.lock { <span class="badge fault">{ Icon::Lock.render() }{ lock }</span> } else { { "No lock" } }</p>
                if let Some(DirectoryUsage { used_bytes, capacity_bytes }) = diagram.directory {
                    <p class="directory">{ format!("Bulk directory: {} of {} bytes", format_thousands(used_bytes), format_thousands(capacity_bytes)) }</p>
                }
            </div>
            if state.view.cursor.is_none() { <RecoveryActions /> }
        </>
    }
}

#[component]
fn RecoveryActions() -> Html {
    let state = use_page_state();
    let hovered_index = use_state_eq(|| None::<usize>);
    let response = use_debounced_response("choices", Some(GetOperatorChoices));
    let is_current = response.as_ref().is_some_and(|(_, is_current)| *is_current);
    let offers = response.map_or_default(|(offers, _)| offers);
    let explained_offer =
        hovered_index.and_then(|index| offers.get(index)).or(offers.iter().find(|offer| offer.is_recommended));
    let render_offer = |(index, offer): (usize, &RecoveryOffer)| {
        let edits = offer.fix.edits.clone();
        let setter = hovered_index.setter();
        let set_hovered = Callback::from(move |index| setter.set(index));
        let clear_hovered = set_hovered.clone();
        let add_step = make_dispatcher(&state, move |()| Action::AddStep(edits.clone()));
        // The next choices are other buttons, of which none is hovered.
        let choose = Callback::from(move |_| {
            clear_hovered.emit(None);
            add_step.emit(());
        });
        html! {
            <button key={offer.fix.label.clone()} class={classes!(offer.is_recommended.then_some("primary"))} title={offer.effect.clone()}
                onmouseenter={set_hovered.reform(move |_| Some(index))} onfocus={set_hovered.reform(move |_| Some(index))}
                onmouseleave={set_hovered.reform(|_| None)} onblur={set_hovered.reform(|_| None)}
                onclick={choose}>{ &offer.fix.label }</button>
        }
    };
    html! {
        if !offers.is_empty() {
            <div class="choices" role="group" aria-label="What an operator can do" inert={!is_current}>
                <div class="actions">{ for offers.iter().enumerate().map(render_offer) }</div>
                <p class="help">{ match explained_offer {
                    Some(offer) => format!("{}{}. {}", offer.fix.label, if offer.is_recommended { " (recommended)" } else { "" }, offer.effect),
                    None => "Each button adds a step.".into(),
                } }</p>
            </div>
        }
    }
}
