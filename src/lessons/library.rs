//! The Lessons dialog: the built-in courses, and the trainer's own.

use std::rc::Rc;

use dryload_scenario::course::{CURRICULA, Course, Curriculum, Lesson, Task};
use dryload_scenario::text::format_count;
use gloo::events::EventListener;
use gloo::file::Blob;
use gloo::utils::window;
use yew::prelude::*;

use super::author::{Author, is_editing_lesson, open_in_form};
use super::card::get_kind_label;
use crate::browser::{files, navigation};
use crate::components::{Icon, Segments, TextInput};
use crate::dialogs::share::LinkRow;
use crate::state::{
    Action, CourseSession, Draft, HandoutKind, Mode, OpenRequest, Progress, StateHandle, make_dispatcher,
    use_page_state,
};
use crate::storage::course_storage::{CourseChange, change_course, contains_lesson, load_course};

#[component]
pub fn Library() -> Html {
    let state = use_page_state();
    let active_tab = use_state(|| if is_editing_lesson(&state) { "make" } else { "course" }.to_owned());
    let user_course = use_state_eq(load_course);
    let undo_removal = use_state(|| None::<CourseChange>);
    // The event tells of a change that another tab has made.
    use_effect_with(user_course.setter(), |setter| {
        let setter = setter.clone();
        let listener = EventListener::new(&window(), "storage", move |_| setter.set(load_course()));
        move || drop(listener)
    });
    let change = {
        let user_course = user_course.clone();
        let undo_removal = undo_removal.setter();
        let dispatcher = state.dispatcher();
        Callback::from(move |change: CourseChange| {
            undo_removal.set(match &change {
                CourseChange::Remove(lesson) => {
                    let index = user_course.lessons.iter().position(|other| other == lesson);
                    index.map(|index| CourseChange::Insert(index, lesson.clone()))
                }
                _ => None,
            });
            if let Err(message) = change_course(change) {
                dispatcher.dispatch(Action::SetNotice(Some(message)));
            }
            user_course.set(load_course());
        })
    };
    let save = {
        let active_tab = active_tab.setter();
        change.reform(move |course_change| {
            active_tab.set("own".into());
            course_change
        })
    };
    let edit = {
        let active_tab = active_tab.setter();
        let state = state.clone();
        Callback::from(move |lesson: Lesson| {
            open_in_form(&state, &lesson, true);
            active_tab.set("make".into());
        })
    };
    let options = [("course", "Courses"), ("make", "Make a lesson"), ("own", "My course")]
        .map(|(name, text)| (name.to_owned(), text.to_owned()));
    let tab_setter = active_tab.setter();
    html! {
        <>
            <Segments label="Lessons" options={Vec::from(options)} value={(*active_tab).clone()} on_change={move |name| tab_setter.set(name)} />
            { match active_tab.as_str() {
                "make" => html! { <Author on_save={save} /> },
                "own" => html! {
                    <>
                        { render_user_course(&state, &user_course, &change, &edit) }
                        if let Some(undo) = (*undo_removal).clone() { <p><button onclick={change.reform(move |_| undo.clone())}>{ "Put it back" }</button></p> }
                        if let Some(open) = state.course_session.as_ref().filter(|open| open.course.lessons.iter().any(|lesson| !contains_lesson(&user_course.lessons, lesson))) {
                            <p><button onclick={let lessons = open.course.lessons.clone(); change.reform(move |_| CourseChange::Append(lessons.clone()))}>{ format!("Add the lessons of “{}”", open.course.title) }</button></p>
                        }
                    </>
                },
                _ => html! { <Contents /> },
            } }
        </>
    }
}

fn render_trainer_actions(state: &StateHandle, session: &CourseSession) -> Html {
    let start = |mode: Mode| {
        let session = session.with_lesson(session.lesson_index);
        make_dispatcher(state, move |_| {
            Action::Open(OpenRequest { mode: Some(mode), ..OpenRequest::from_course_session(session.clone()) })
        })
    };
    html! {
        <>
            <button onclick={start(Mode::Present)}>{ "Present" }</button>
            <button onclick={start(Mode::Handout(HandoutKind::Worksheet))}>{ "Worksheet" }</button>
            <button onclick={start(Mode::Handout(HandoutKind::AnswerKey))}>{ "Answer key" }</button>
        </>
    }
}

/// The choice of course, and the lessons of the chosen one.
#[component]
fn Contents() -> Html {
    let state = use_page_state();
    let open_session = state.course_session.as_ref().filter(|session| session.course.lessons.len() > 1);
    // The key of a course that was opened from a file is empty.
    let open_key = open_session.map(|session| session.curriculum.map_or("", |curriculum| curriculum.key));
    let selected_key = use_state(|| open_key.unwrap_or(CURRICULA[0].key).to_owned());
    let session = match open_session.filter(|_| open_key == Some(&selected_key)) {
        Some(session) => session.clone(),
        None => CourseSession::open_built_in(Curriculum::find_by_key(&selected_key).unwrap_or(&CURRICULA[0]), 0),
    };
    let built_in_options = CURRICULA.iter().map(|curriculum| (curriculum.key, curriculum.label));
    let options = built_in_options.chain((open_key == Some("")).then_some(("", "This course")));
    let options = Vec::from_iter(options.map(|(key, label)| (key.to_owned(), label.to_owned())));
    let lessons = &session.course.lessons;
    let done_flags = Vec::from_iter(lessons.iter().map(|lesson| Progress::load(lesson).is_done()));
    let render_entry = |(index, lesson): (usize, &Lesson)| {
        let session = session.clone();
        html! {
            <li><button onclick={make_dispatcher(&state, move |_| Action::Open(OpenRequest::from_course_session(session.with_lesson(index))))}>
                <span class="help">{ index + 1 }</span>{ " " }<span>{ &lesson.title }</span>
                if matches!(lesson.task, Task::Solve(_)) && !lesson.title.starts_with(get_kind_label(lesson)) { <span class="tag">{ get_kind_label(lesson).to_lowercase() }</span> }
                if done_flags[index] { <span class="badge stored">{ Icon::Tick.render() }{ "done" }</span> }
            </button></li>
        }
    };
    let get_minutes = |lesson: &Lesson| match &lesson.task {
        Task::Predict(task) => task.minutes,
        Task::Solve(task) => task.minutes,
    };
    let total_minutes: Option<u64> = lessons.iter().map(|lesson| get_minutes(lesson).map(u64::from)).sum();
    let duration = total_minutes.map_or_default(|minutes| format!("{} · ", format_count(minutes, "minute")));
    let done_count = done_flags.iter().filter(|is_done| **is_done).count();
    let key_setter = selected_key.setter();
    html! {
        <>
            <div class="titled course-choice">
                <Segments label="Course" {options} value={(*selected_key).clone()} on_change={move |key| key_setter.set(key)} />
                <p class="help">{ format!("{duration}{done_count} of {} done", lessons.len()) }</p>
            </div>
            <h3>{ &session.course.title }</h3>
            <ul class="contents">{ for lessons.iter().enumerate().map(render_entry) }</ul>
            <div class="actions">{ render_trainer_actions(&state, &session) }</div>
        </>
    }
}

fn render_user_course(
    state: &StateHandle,
    course: &Course,
    change: &Callback<CourseChange>,
    edit: &Callback<Lesson>,
) -> Html {
    if course.lessons.is_empty() {
        return html! { <p class="help">{ "Set up a scenario, and turn it into a lesson under Make a lesson, or copy a built-in lesson there. Your lessons collect here, in this browser." }</p> };
    }
    let text = Rc::<str>::from(course.to_toml());
    let session = CourseSession::new(course.clone().into(), Some(Draft { text: text.clone(), private: None }), 0);
    let session_to_start = session.clone();
    let emit_change = |course_change: CourseChange| change.reform(move |_| course_change.clone());
    let render_entry = |(index, lesson): (usize, &Lesson)| {
        let session = session.clone();
        let open =
            make_dispatcher(state, move |_| Action::Open(OpenRequest::from_course_session(session.with_lesson(index))));
        let edited_lesson = lesson.clone();
        html! {
            <li>
                <button class="link" onclick={open}>{ format!("{}. {}", index + 1, lesson.title) }</button>
                <span>
                    <button class="quiet" aria-label={format!("Edit {}", lesson.title)} title="Edit" onclick={edit.reform(move |_| edited_lesson.clone())}>{ Icon::Edit.render() }</button>
                    <button class="quiet" aria-label={format!("Duplicate {}", lesson.title)} title="Duplicate" onclick={emit_change(CourseChange::Duplicate(lesson.clone()))}>{ Icon::Copy.render() }</button>
                    <button class="quiet up" aria-label={format!("Move {} up", lesson.title)} title="Move up" disabled={index == 0} onclick={emit_change(CourseChange::MoveUp(lesson.clone()))}>{ Icon::Down.render() }</button>
                    <button class="quiet" aria-label={format!("Remove {}", lesson.title)} title="Remove" onclick={emit_change(CourseChange::Remove(lesson.clone()))}>{ Icon::Close.render() }</button>
                </span>
            </li>
        }
    };
    html! {
        <>
            <TextInput label="The course's title" value={course.title.clone()} on_input={change.reform(CourseChange::Rename)} />
            <ul class="entries own-lessons">{ for course.lessons.iter().enumerate().map(render_entry) }</ul>
            <LinkRow url={format!("{}#{}", navigation::get_page_url(), session.format_link_pairs())} />
            <div class="actions">
                <button onclick={make_dispatcher(state, move |_| Action::Open(OpenRequest::from_course_session(session_to_start.clone())))}>{ "Take it" }</button>
                <button onclick={move |_| files::download_file("course.toml", Blob::new(&*text))}>{ "Save as a file" }</button>
                { render_trainer_actions(state, &session) }
            </div>
        </>
    }
}
