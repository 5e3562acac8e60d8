//! The selected record: the cause of its outcome, and the edits that inject or remove a defect.

use std::rc::Rc;

use dryload_protocol::view::RecordView;
use dryload_scenario::Edit;
use dryload_scenario::text::format_thousands;
use serde_json::json;
use yew::prelude::*;

use super::DisableWhileStale;
use crate::components::{Icon, Menu, TextInput, render_outcome_badge};
use crate::state::{Action, Tab, make_dispatcher, make_edit_dispatcher, use_page_state};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub record: Rc<RecordView>,
    pub node: NodeRef,
}

#[component]
pub fn Inspector(Props { record, node }: &Props) -> Html {
    let state = use_page_state();
    let path = record.edit_path.clone();
    let number = record.number;
    let rewrite = make_dispatcher(&state, move |text: String| {
        Action::EnterText(vec![Edit::set(path.clone(), json!({ "record": number, "text": text }))])
    });
    html! {
        <section ref={node} class="card inspector" aria-label="Selected record" inert={state.run.error.is_some()}>
            <div class="titled">
                <h2>{ format!("Record {}", format_thousands(number)) }</h2>
                { render_outcome_badge(record.category) }
                <p class="help">{ format!("line {}", format_thousands(record.line)) }</p>
                <button class="quiet" aria-label="Close the record" onclick={make_dispatcher(&state, |_| Action::SelectRecord(None))}>{ Icon::Close.render() }</button>
            </div>
            <p class="why" role="status">{ &record.explanation }</p>
            <DisableWhileStale><div class="actions">
                if let Some((causing_record, number)) = record.caused_by_record {
                    <button onclick={make_dispatcher(&state, move |_| Action::SelectRecord(Some(causing_record)))}>{ format!("Go to record {}", format_thousands(number)) }</button>
                }
                if let Some(repair) = &record.repair { <button onclick={make_edit_dispatcher(&state, repair.edits.clone())}>{ &repair.label }</button> }
                if !record.defect_edits.is_empty() && (!state.document.is_job() || state.view.tab == Tab::Timeline) {
                    <Menu label="Break it">
                        for fix in &record.defect_edits { <button role="menuitem" onclick={make_edit_dispatcher(&state, fix.edits.clone())}>{ &fix.label }</button> }
                    </Menu>
                }
            </div></DisableWhileStale>
            if state.document.is_job() { <crate::script_editor::RecordLine record={record.record} /> }
            <dl class="values">
                for field in &record.fields {
                    <div class={classes!(field.is_invalid.then_some("at-fault"))}>
                        <dt>{ &field.column }</dt>
                        <dd>{ match field.text.as_deref() {
                            None => html!(<em>{ "missing" }</em>),
                            Some("") => html!(<em>{ "empty" }</em>),
                            Some(text) => text.into(),
                        } }</dd>
                    </div>
                }
            </dl>
            <TextInput key={record.record} label="The record's text" value={record.text.clone()} on_input={rewrite} />
            if let Some(rule) = &record.rule {
                <p class="help rule">
                    <span class="tag">{ &rule.evidence }</span>{ " " }{ &rule.text }
                    if !rule.source.is_empty() { <cite>{ format!(" ({})", rule.source) }</cite> }
                </p>
            }
        </section>
    }
}
