//! The tables: their SQL, the rows that they start with, and a proposal for those who have no DDL.

use dryload_scenario::{Edit, path};
use yew::prelude::*;

use super::field::CodeField;
use super::section::Section;
use crate::browser::files::{self, Purpose};
use crate::components::FilePicker;
use crate::state::{Action, CourseSession, Operation, make_dispatcher, make_edit_dispatcher, use_page_state};

#[component]
pub fn Tables() -> Html {
    let state = use_page_state();
    let names: Vec<&str> = state.run.iter_table_names().map(String::as_str).collect();
    let render_initial_rows_control = |name: &&str| match state.document.keys["existing"][name].as_str() {
        Some(source) => {
            let removal = vec![Edit::remove(path!["existing", *name]), Edit::remove(path!["source", source])];
            html! { <button onclick={make_edit_dispatcher(&state, removal)}>{ format!("Empty {name}") }</button> }
        }
        None => {
            let state = state.clone();
            let table = name.to_string();
            html! { <FilePicker label={format!("Rows of {name}…")} on_pick={move |file_list| files::import_files(&state, file_list, Purpose::RowsOf(table.clone()))} /> }
        }
    };
    let user_source = state
        .document
        .get_value(&path!["step", state.view.step_index, "source"])
        .as_str()
        .filter(|name| state.document.keys["source"][name]["generate"].is_null());
    let has_error = [path!["setup"], path!["existing"]].iter().any(|key| state.run.get_error_under(key).is_some());
    let is_challenge = state.course_session.as_ref().is_some_and(CourseSession::is_challenge);
    let should_open = has_error || is_challenge && !state.is_locked(&path!["setup"]);
    html! {
        <Section title="Table" hint={names.join(", ")} {should_open}>
            <CodeField path={path!["setup"]} label="SQL that sets up the tables" placeholder="CREATE TABLE …" />
            <p class="help">{ "Paste your own CREATE TABLE. Rows that are there before the load come from INSERTs, or from a file." }</p>
            <div class="actions">
                { for names.iter().map(render_initial_rows_control) }
                <super::translation::TranslateSetup />
                if let Some(source) = user_source { <Propose source={source.to_owned()} /> }
            </div>
        </Section>
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub source: String,
}

#[component]
pub fn Propose(Props { source }: &Props) -> Html {
    let state = use_page_state();
    let source = source.clone();
    let onclick =
        make_dispatcher(&state, move |_| Action::StartOperation(Operation::ProposeTable { source: source.clone() }));
    html! { <button {onclick}>{ "Propose a table from the data" }</button> }
}
