//! A Sybase ETL job as a diagram. A click on a part opens its settings in the panel.

use dryload_protocol::view::{ComponentStatus, OutcomeCategory};
use dryload_scenario::{Edit, KeyPath, path};
use serde_json::{Value, json};
use yew::prelude::*;

use crate::components::{Icon, get_outcome_class, get_outcome_icon};
use crate::state::{Action, StateHandle, make_dispatcher, make_edit_dispatcher, use_page_state};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub step: usize,
    pub statuses: Vec<ComponentStatus>,
}

#[component]
pub fn Job(Props { step, statuses }: &Props) -> Html {
    let state = use_page_state();
    let key = path!["step", *step];
    let mut renderer = Renderer {
        state: &state,
        statuses: statuses.iter(),
        project_count: 0,
        new_component: build_new_component(&state),
    };
    let groups: Html = (0..state.document.get_list(&key.child("group")).len())
        .map(|index| renderer.render_group(&key.join(&path!["group", index]), index))
        .collect();
    html! {
        <>
            <div class="job" role="group" aria-label="The job">
                { groups }
                { renderer.render_add_button(&key.child("group"), "group", json!({ "project": [renderer.build_new_project()] })) }
            </div>
            if !state.document.get_value(&key.child("simulation")).is_null() { { render_simulation(&state, &key.child("simulation")) } }
        </>
    }
}

/// Loads the last table from the source of the same name, or else from any.
fn build_new_component(state: &StateHandle) -> Value {
    let table = state.run.summary.as_ref().and_then(|summary| {
        summary.tables.iter().rfind(|table| state.document.iter_sources().any(|(name, _)| *name == table.name))
    });
    match table {
        Some(table) => json!({ "source": table.name, "table": table.name }),
        None => {
            json!({ "source": state.document.iter_sources().next().map(|(name, _)| name), "text_file": "copy.txt" })
        }
    }
}

struct Renderer<'a> {
    state: &'a StateHandle,
    /// The statuses of the components that are still to be rendered.
    statuses: std::slice::Iter<'a, ComponentStatus>,
    project_count: usize,
    new_component: Value,
}

impl Renderer<'_> {
    fn build_new_project(&self) -> Value {
        json!({ "components": [self.new_component] })
    }

    fn render_add_button(&self, list: &KeyPath, noun: &str, value: Value) -> Html {
        let key = list.child(self.state.document.get_list(list).len());
        let label = format!("Add a {noun}");
        let onclick = make_dispatcher(self.state, move |_| Action::AddPart(Edit::set(key.clone(), value.clone())));
        html! { <button class="quiet add" aria-label={label.clone()} title={label} {onclick}>{ Icon::Plus.render() }</button> }
    }

    /// A button that opens a part's settings, with a tag for each option that is not at its default.
    fn render_part_button(
        &self,
        key: &KeyPath,
        class: Classes,
        title: Html,
        options: &[(&str, bool, &'static str)],
    ) -> Html {
        let part = self.state.document.get_value(key);
        let part_path = key.clone();
        let tags = options
            .iter()
            .filter(|(name, shown_when, _)| part[name] == *shown_when)
            .map(|(.., tag)| html!(<small>{ *tag }</small>));
        html! {
            <button class={classes!("part", class)} aria-pressed={(self.state.view.part.as_ref() == Some(key)).to_string()}
                onclick={make_dispatcher(self.state, move |_| Action::ShowPart(Some(part_path.clone())))}>{ title }{ for tags }</button>
        }
    }

    fn render_group(&mut self, key: &KeyPath, index: usize) -> Html {
        let kind =
            if self.state.document.get_value(key)["kind"] == "synchronizer" { "Synchronizer" } else { "Multi-Project" };
        let options =
            [("commit_intermediate_work", true, "commits its work"), ("propagate_rollback", true, "propagates")];
        let list = key.child("project");
        let projects: Html = (0..self.state.document.get_list(&list).len())
            .map(|index| self.render_project(&list.child(index)))
            .collect();
        html! {
            <div class="group">
                { self.render_part_button(key, classes!(), format!("{kind} {}", index + 1).into(), &options) }
                <div class="members">{ projects }{ self.render_add_button(&list, "project", self.build_new_project()) }</div>
            </div>
        }
    }

    fn render_project(&mut self, key: &KeyPath) -> Html {
        self.project_count += 1;
        let name = self.state.document.get_value(key)["name"]
            .as_str()
            .filter(|name| !name.is_empty())
            .map_or_else(|| format!("project {}", self.project_count), str::to_owned);
        let options = [
            ("propagate_rollback", true, "propagates"),
            ("critical", false, "not critical"),
            ("shared_connection", true, "shared"),
        ];
        let list = key.child("components");
        let components: Html = (0..self.state.document.get_list(&list).len())
            .map(|index| self.render_component(&list.child(index)))
            .collect();
        html! {
            <div class="project">
                <div class="titled">{ self.render_part_button(key, classes!(), html!(<strong>{ name }</strong>), &options) }{ self.render_add_button(&list, "component", self.new_component.clone()) }</div>
                { components }
            </div>
        }
    }

    fn render_component(&mut self, key: &KeyPath) -> Html {
        let (category, status_text) = match self.statuses.next().copied().unwrap_or(ComponentStatus::NotRun) {
            ComponentStatus::NotRun => (OutcomeCategory::NotSent, "not run"),
            ComponentStatus::Running => (OutcomeCategory::Pending, "running"),
            ComponentStatus::Pending => (OutcomeCategory::Pending, "pending"),
            ComponentStatus::Committed => (OutcomeCategory::Stored, "committed"),
            ComponentStatus::Undone => (OutcomeCategory::Lost, "undone"),
            ComponentStatus::Failed => (OutcomeCategory::Bad, "failed"),
            ComponentStatus::Hung => (OutcomeCategory::Bad, "hangs"),
        };
        let part = self.state.document.get_value(key);
        let target = part["table"].as_str().or(part["text_file"].as_str()).unwrap_or("?");
        let title = html! { <>{ get_outcome_icon(category) }<span>{ target }</span><b>{ status_text }</b></> };
        self.render_part_button(
            key,
            classes!("component", get_outcome_class(category)),
            title,
            &[("transactional", false, "no transaction")],
        )
    }
}

fn render_simulation(state: &StateHandle, key: &KeyPath) -> Html {
    const ACTIONS: [(&str, &str); 6] = [
        ("step", "Step"),
        ("commit", "Commit"),
        ("roll_back", "Roll back"),
        ("end_as_success", "End as success"),
        ("end_as_failure", "End as failure"),
        ("reset", "Reset"),
    ];
    let applied_actions = state.document.get_list(&key.child("actions"));
    let has_ended = applied_actions.last().and_then(Value::as_str).is_some_and(|last| last.starts_with("end"));
    html! {
        <div class="choices" role="group" aria-label="Simulation">
            <div class="actions">
                for (action, label) in ACTIONS {
                    <button class={classes!((action == "step").then_some("primary"))} disabled={has_ended && action != "reset"}
                        data-repeatable={(action == "step").then_some("")}
                        onclick={make_edit_dispatcher(state, vec![Edit::set(key.join(&path!["actions", applied_actions.len()]), action)])}>{ label }</button>
                }
                <button class="link" onclick={make_edit_dispatcher(state, vec![Edit::remove(key.clone())])}>{ "Leave the simulation" }</button>
            </div>
        </div>
    }
}
