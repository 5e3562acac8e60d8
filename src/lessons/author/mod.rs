//! Turns the open scenario into a lesson or a challenge. Editing a lesson opens its scenario and fills the same form.

mod fields;
mod form;
mod keys;
#[cfg(test)]
mod tests;

use dryload_protocol::analysis::{LessonPart, Redaction, SharedData, SharedScenario};
use dryload_protocol::request::{CheckLesson, ShareRun};
use dryload_scenario::course::{CURRICULA, Course, Lesson};
use dryload_scenario::text::format_count;
use dryload_scenario::{Edit, apply_edits, link, path};
use gloo::file::Blob;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::browser::{files, navigation};
use crate::components::{Menu, Segments, render_inline_code};
use crate::dialogs::share::LinkRow;
use crate::grammar::{GRAMMAR, assume_valid};
use crate::state::{Action, OpenRequest, Popup, StateHandle, use_page_state};
use crate::storage::course_storage::CourseChange;
use crate::storage::form_storage::{load_form, save_form};
use crate::worker::{use_current_response, use_debounced_response};
use fields::{FormRenderer, build_options};
use form::{EDITED_ID, FieldError, Form, build_lesson};

fn get_scenario_title(state: &StateHandle) -> &str {
    state.document.keys["title"].as_str().unwrap_or_default()
}

/// Whether the open scenario is that of a lesson which is being edited.
pub fn is_editing_lesson(state: &StateHandle) -> bool {
    state.course_session.is_none()
        && load_form(get_scenario_title(state)).is_some_and(|form| form.contains_key(EDITED_ID))
}

/// Opens the scenario of `lesson` with its form. Saving that replaces `lesson` if `is_edit`, and else adds a lesson.
pub fn open_in_form(state: &StateHandle, lesson: &Lesson, is_edit: bool) {
    let edits =
        [Edit::remove(path!["lesson"]), Edit::remove(path!["challenge"]), Edit::set(path!["title"], &*lesson.title)];
    let scenario = apply_edits(&lesson.text, &edits).expect("a lesson is a TOML document");
    assume_valid(&lesson.text);
    let has_unsaved_edit = load_form(&lesson.title).is_some_and(|form| form.get(EDITED_ID) == Some(&lesson.id));
    if !(is_edit && has_unsaved_edit) {
        let mut form = Form::from_lesson(lesson);
        form.0.extend(is_edit.then(|| (EDITED_ID.to_owned(), lesson.id.clone())));
        save_form(&lesson.title, Some(form.0));
    }
    state.dispatch(Action::Open(OpenRequest::public(scenario)));
    state.dispatch(Action::ShowPopup(Some(Popup::Lessons)));
}

/// Returns a problem that the worker has found, as the error of the field that causes it.
fn locate_problem((part, message): &(LessonPart, String)) -> FieldError {
    let field = match part {
        LessonPart::Answer => "answer",
        LessonPart::ChangedAnswer => "changed_answer",
        LessonPart::Choices => "choices",
        LessonPart::Conditions => "conditions",
        LessonPart::Change => "changes",
    };
    let message = match message.strip_prefix(&format!("lesson.{field}: e")) {
        Some(rest) => format!("E{rest}. Check that the texts are still true."),
        None => message.clone(),
    };
    FieldError { field: field.into(), message, is_missing_value: false }
}

fn focus_first_error(form: &NodeRef) -> Option<()> {
    let error = form.cast::<Element>()?.query_selector(".failure").ok()??;
    let field = error.closest(".field").ok()?.or(error.previous_element_sibling())?;
    let find = |selector| field.query_selector(selector).ok()?;
    find("[aria-invalid]").or_else(|| find("input, select, textarea"))?.dyn_into::<HtmlElement>().ok()?.focus().ok()
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub on_save: Callback<CourseChange>,
}

#[component]
pub fn Author(Props { on_save }: &Props) -> Html {
    let state = use_page_state();
    let node = use_node_ref();
    let force_update = use_force_update();
    let includes_data = use_state(|| false);
    let save_attempt_count = use_state(|| 0);
    use_effect_with((*save_attempt_count, node.clone()), |(count, node)| {
        _ = (*count > 0).then(|| focus_first_error(node))
    });
    let scenario_title = get_scenario_title(&state).to_owned();
    let stored_form = load_form(&scenario_title).map(Form);
    let form = stored_form.clone().unwrap_or_else(|| Form::new(&scenario_title));
    let set_form = Callback::from(move |form: Option<Form>| {
        save_form(&scenario_title, form.map(|form| form.0));
        force_update.force_update();
    });

    let redaction = if *includes_data { Redaction::Nothing } else { state.document.get_private_sources() };
    let response = use_debounced_response("share", Some(ShareRun { redaction }));
    let shared = response.as_ref().filter(|(_, is_current)| *is_current).map(|(response, _)| &response.1);
    let scenario = match shared {
        _ if state.run.error.is_some() || state.run.is_stopped() => Some(Err("The scenario must run first.".to_owned())),
        Some(Ok(SharedScenario { data: SharedData::Named, .. })) => Some(Err(
            "A lesson must carry its records, and no synthetic data could be generated for yours. Include them, or use generated ones."
                .into(),
        )),
        Some(Ok(shared)) => Some(Ok(&shared.text)),
        Some(Err(message)) => Some(Err(message.clone())),
        None => None,
    };
    scenario.iter().flatten().for_each(|text| assume_valid(text));
    let keys = form.list_keys(&state.document.keys);
    let edits = form.build_edits(&keys);
    let lesson = match (scenario, &edits) {
        (Some(Err(message)), _) => Some(Err(message)),
        (Some(Ok(scenario)), Ok(edits)) => Some(build_lesson(scenario, edits)),
        _ => None,
    };
    let request = lesson.iter().flatten().next().map(|lesson| CheckLesson { text: lesson.text.clone() });
    let problems = use_current_response("lesson-problems", request);
    let is_pending = edits.is_ok() && !matches!(lesson, Some(Err(_))) && problems.is_none();
    let mut errors =
        edits.err().unwrap_or_else(|| problems.iter().flat_map(|list| list.iter()).map(locate_problem).collect());
    let valid_lesson = lesson.clone().and_then(Result::ok).filter(|_| errors.is_empty());
    errors.retain(|error| !error.is_missing_value || *save_attempt_count > 0);

    let make_saver = |save: Callback<Lesson>| {
        let lesson = valid_lesson.clone();
        let save_attempt_count = save_attempt_count.clone();
        move |_: MouseEvent| match lesson.clone() {
            Some(lesson) => save.emit(lesson),
            None => save_attempt_count.set(*save_attempt_count + 1),
        }
    };
    let edited_id = form.get_text(EDITED_ID).map(str::to_owned);
    let save_label = if edited_id.is_some() { "Save the changes" } else { "Add to my course" };
    let clear_form = set_form.reform(|()| None);
    let on_clear = clear_form.reform(drop::<MouseEvent>);
    let save_to_course = on_save.reform(move |lesson| {
        clear_form.emit(());
        match edited_id.clone() {
            Some(id) => CourseChange::Replace(id, lesson),
            None => CourseChange::Append(vec![lesson]),
        }
    });
    let download =
        Callback::from(|lesson: Lesson| files::download_file("lesson.toml", Blob::new(lesson.text.as_str())));
    let edited_form = form.clone();
    let on_input = set_form.reform(move |(field, text)| {
        let mut form = edited_form.clone();
        form.0.insert(field, text);
        Some(form)
    });
    let step_index = state.view.step_index;
    let renderer = FormRenderer {
        form: &form,
        errors: &errors,
        scenario: &state.document.keys,
        keys: &keys,
        step_index,
        on_input,
    };
    let data = response.as_ref().and_then(|(response, _)| Some(response.1.as_ref().ok()?.data));
    let toggle_data = includes_data.clone();
    let aria_disabled = is_pending.then_some("true");
    html! {
        <div ref={node} class="author">
            <div class="actions">
                <Segments label="Kind of lesson" options={build_options([("lesson", "A prediction"), ("challenge", "A challenge")])}
                    value={form.get_raw_text("kind").to_owned()} on_change={renderer.make_setter("kind")} />
                { render_copy_menu(&state) }
            </div>
            <p class="help">{ "The lesson starts from the open scenario. To change that, close this dialog. Your text is kept." }</p>
            { renderer.render_fields() }
            if let Some(data) = data.filter(|data| *data != SharedData::None || *includes_data) {
                <div>
                    <label class="check"><input type="checkbox" checked={*includes_data} onchange={move |_| toggle_data.set(!*toggle_data)} />{ "Include my real data" }</label>
                    <p class="help">{ data.describe() }</p>
                </div>
            }
            if let Some(lesson) = &valid_lesson { <LinkRow url={link::build_url(GRAMMAR, &navigation::get_page_url(), &lesson.text)} /> }
            <div class="actions pinned-foot">
                <button class="primary" aria-disabled={aria_disabled} onclick={make_saver(save_to_course)}>{ save_label }</button>
                <button aria-disabled={aria_disabled} onclick={make_saver(download)}>{ "Save as a file" }</button>
                <p role="status">
                    if let Some(Err(message)) = &lesson { { render_inline_code(message) } }
                    else if !errors.is_empty() { { format!("{} to correct", format_count(errors.len() as u64, "field")) } }
                </p>
                if stored_form.is_some() { <button class="link" onclick={on_clear}>{ "Discard this form" }</button> }
            </div>
        </div>
    }
}

/// Lists each built-in lesson under the first course that has it.
fn render_copy_menu(state: &StateHandle) -> Html {
    let mut listed_indexes = std::collections::BTreeSet::new();
    let render_item = |index: usize| {
        let state = state.clone();
        let lesson = &Course::built_in().lessons[index];
        html! { <button role="menuitem" onclick={move |_| open_in_form(&state, lesson, false)}>{ &lesson.title }</button> }
    };
    let groups = CURRICULA.iter().map(|curriculum| {
        let indexes = curriculum.list_lesson_indexes().into_iter().filter(|index| listed_indexes.insert(*index));
        let items = Vec::from_iter(indexes.map(render_item));
        html! { <div role="group" aria-label={curriculum.label}><p class="menu-heading" aria-hidden="true">{ curriculum.label }</p>{ for items }</div> }
    });
    html! { <Menu label="Copy a built-in lesson">{ for groups }</Menu> }
}
