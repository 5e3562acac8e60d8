//! The page's frame.

use gloo::events::EventListener;
use gloo::utils::{document_element, window};
use yew::prelude::*;

use crate::browser::{files, navigation, shortcuts};
use crate::components::{Dialog, Icon, render_inline_code, use_activation_guard, use_focus_recovery};
use crate::dialogs::drafts::{DraftList, StorageWarning};
use crate::dialogs::help::Help;
use crate::dialogs::share::Share;
use crate::editor::ScenarioPanel;
use crate::header::{Header, Welcome};
use crate::lessons::{Handouts, LessonCard, Library, Setup};
use crate::results::{CountsPanel, DisableWhileStale, Finding, Heading, Results, Slide};
use crate::state::{Action, Mode, Popup, StateHandle, make_dispatcher};
use crate::worker::{Console, StalenessProvider, WorkerClient, use_operations, use_runs, use_syntax_checks};
use crate::workspace::Workspace;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub client: WorkerClient,
    pub console: Console,
}

#[component]
pub fn App(Props { client, console }: &Props) -> Html {
    let state = use_reducer(navigation::load_state);
    client.set_crash_handler(make_dispatcher(&state, |()| Action::ReportCrash));
    use_syntax_checks(&state, client);
    use_operations(&state, client);
    use_runs(&state, client);
    navigation::use_navigation(&state);
    use_activation_guard();
    use_focus_recovery();
    shortcuts::use_shortcuts(&state);
    let is_dragging_file = files::use_file_drop(&state);
    use_effect_with(state.view.mode, |mode| document_element().set_class_name(mode.get_name()));
    let announce_release = make_dispatcher(&state, |()| {
        Action::SetNotice(Some("A new release of dryload is ready. Reload the page to use it.".into()))
    });
    use_effect_with((), move |()| {
        let listener = EventListener::new(&window(), "newrelease", move |_| announce_release.emit(()));
        move || drop(listener)
    });
    html! {
        <ContextProvider<StateHandle> context={state.clone()}>
        <ContextProvider<WorkerClient> context={client.clone()}>
        <ContextProvider<Console> context={console.clone()}>
            if let (Mode::Handout(kind), Some(session)) = (state.view.mode, state.course_session.clone()) {
                <Handouts {session} {kind} />
            } else {
                <StalenessProvider>{ render_workbench(&state) }</StalenessProvider>
            }
            { render_popup(&state) }
            if is_dragging_file {
                <div class="drop-target"><p>{ "Drop SQL, scripts, data, a directory or a zip. They stay in this browser." }</p></div>
            }
        </ContextProvider<Console>>
        </ContextProvider<WorkerClient>>
        </ContextProvider<StateHandle>>
    }
}

fn render_workbench(state: &StateHandle) -> Html {
    let is_outdated = state.run.is_summary_outdated();
    let is_job = state.document.is_job() && state.course_session.is_none();
    html! {
        <>
            <Header />
            <StorageWarning />
            if let Some(text) = state.run.stop_reason {
                <div class="notice" role="alert">
                    <p>{ text }</p>
                    <button onclick={make_dispatcher(state, |_| Action::RunAgain)}>{ "Run again" }</button>
                </div>
            }
            if let Some(text) = state.view.conflict_notice { { render_notice(text, make_dispatcher(state, |_| Action::DismissConflictNotice)) } }
            if let Some(text) = &state.view.notice { { render_notice(text, make_dispatcher(state, |_| Action::SetNotice(None))) } }
            if state.view.is_first_visit { <Welcome /> }
            <main class={classes!(is_outdated.then_some("outdated"), is_job.then_some("workspace"))} aria-busy={state.run.is_busy().to_string()}>
                if is_job {
                    <><Workspace key={state.document.get_job_id()} /></>
                } else {
                    if let Some(session) = &state.course_session {
                        <><LessonCard key={session.get_lesson().id.as_str()} session={session.clone()} /></>
                    } else {
                        <Heading />
                    }
                    if state.is_result_hidden() {
                        <Setup />
                    } else if let Some(session) = state.course_session.clone().filter(|_| state.is_presenting()) {
                        <CountsPanel />
                        <><Slide key={session.lesson_index} session={session.clone()} /></>
                    } else {
                        <CountsPanel />
                        <ScenarioPanel />
                        <DisableWhileStale><Finding /></DisableWhileStale>
                        <Results />
                    }
                }
            </main>
        </>
    }
}

fn render_notice(text: &str, on_dismiss: Callback<MouseEvent>) -> Html {
    html! {
        <div class="notice" role="alert">
            <p>{ render_inline_code(text) }</p>
            <button class="quiet" aria-label="Dismiss" onclick={on_dismiss}>{ Icon::Close.render() }</button>
        </div>
    }
}

fn render_popup(state: &StateHandle) -> Html {
    let Some(popup) = state.view.popup else { return Html::default() };
    let (title, contents) = match popup {
        Popup::Share => (
            if state.course_session.is_some() { "Share this lesson" } else { "Share this scenario" },
            html! { <Share /> },
        ),
        Popup::Lessons => ("Lessons", html! { <Library /> }),
        Popup::Drafts => ("My drafts", html! { <DraftList /> }),
        Popup::Help(topic) => ("Help", html! { <Help {topic} /> }),
    };
    html! { <Dialog {title} on_close={make_dispatcher(state, |()| Action::ShowPopup(None))}>{ contents }</Dialog> }
}
