//! The bar across the top.

mod examples;
mod export;
mod open;

use dryload_scenario::course::CURRICULA;
use dryload_scenario::text::format_thousands;
use gloo::timers::callback::Timeout;
use yew::prelude::*;

use crate::browser::files::{self, Purpose};
use crate::browser::navigation;
use crate::components::{FilePicker, Icon, Menu};
use crate::state::{Action, CourseSession, HelpTopic, Mode, OpenRequest, Popup, make_dispatcher, use_page_state};
use crate::worker::use_client;
use export::Exports;

/// How long a run takes before it can be stopped. A quicker one would only make the notice flicker.
const WORKING_DELAY_MS: u32 = 600;

#[component]
pub fn Header() -> Html {
    let state = use_page_state();
    let client = use_client();
    let stopped_client = client.clone();
    let stop = make_dispatcher(&state, move |_| {
        stopped_client.stop();
        Action::StopRun
    });
    let is_slow = use_state_eq(|| false);
    let slow_setter = is_slow.setter();
    use_effect_with(state.run.is_busy(), move |is_busy| {
        slow_setter.set(false);
        let timer = is_busy.then(|| Timeout::new(WORKING_DELAY_MS, move || slow_setter.set(true)));
        move || drop(timer)
    });
    let progress = use_state(|| (0, 0));
    let run_id = state.run.requested_run_id;
    let setter = progress.setter();
    client.set_progress_handler(Callback::from(move |byte_count| setter.set((run_id, byte_count))));
    let working_text = match *progress {
        (id, byte_count @ 1..) if id == run_id => {
            format!("Working… {} MB read", format_thousands(byte_count / 1_000_000))
        }
        _ => "Working…".into(),
    };
    let show_popup = |popup: Popup| make_dispatcher(&state, move |_| Action::ShowPopup(Some(popup)));
    html! {
        <header class="bar">
            <p class="brand"><strong>{ Icon::Logo.render() }{ "dryload" }</strong><span>{ "See where your rows go before the load runs." }</span></p>
            if state.run.is_busy() && *is_slow {
                <p class="working"><span>{ working_text }</span><button onclick={stop}>{ "Stop" }</button></p>
            }
            { match state.view.mode {
                Mode::Embed => html! { <a href={navigation::format_standalone_url(&state)} target="_blank" rel="noopener">{ "Open in dryload" }</a> },
                Mode::Present => html! {
                    <nav aria-label="Presenting">
                        <button onclick={show_popup(Popup::Share)}>{ "Share" }</button>
                        <button onclick={show_popup(Popup::Help(HelpTopic::Keys))}>{ "Keys" }</button>
                        <button onclick={make_dispatcher(&state, |_| Action::SetMode(Mode::Work))}>{ "Stop presenting" }</button>
                    </nav>
                },
                _ => html! {
                    <>
                        <div class="history" data-repeatable="">
                            <button class="quiet" aria-label="Undo" title="Undo (Ctrl+Z)" disabled={!state.document.history.can_undo()} onclick={make_dispatcher(&state, |_| Action::Undo)}>{ Icon::Undo.render() }</button>
                            <button class="quiet" aria-label="Redo" title="Redo (Ctrl+Y)" disabled={!state.document.history.can_redo()} onclick={make_dispatcher(&state, |_| Action::Redo)}>{ Icon::Redo.render() }</button>
                        </div>
                        <open::OpenMenu />
                        <nav aria-label="Scenario">
                            <examples::ExamplesMenu />
                            <button onclick={show_popup(Popup::Lessons)}>{ "Lessons" }</button>
                            if !state.is_result_hidden() { <Menu label="Export"><Exports /></Menu> }
                            <button onclick={show_popup(Popup::Help(HelpTopic::Terms))}>{ "Help" }</button>
                            <button class="primary" onclick={show_popup(Popup::Share)}>{ Icon::Link.render() }{ "Share" }</button>
                        </nav>
                    </>
                },
            } }
        </header>
    }
}

/// What this is and what to try, for someone who came by no link.
#[component]
pub fn Welcome() -> Html {
    let state = use_page_state();
    let picker_state = use_page_state();
    html! {
        <aside class="welcome" aria-label="Welcome">
            <p><strong>{ "A dry run of a database load. " }</strong>{ "It shows what the loader reports beside what happened to each record. Try changing Pack." }</p>
            <div class="actions">
                <button onclick={make_dispatcher(&state, |_| Action::Open(OpenRequest::from_course_session(CourseSession::open_built_in(&CURRICULA[0], 0))))}>{ "Take the course" }</button>
                <FilePicker label="Use my own files…" on_pick={move |file_list| files::import_files(&picker_state, file_list, Purpose::NewJob)} />
                <button class="quiet" aria-label="Dismiss the welcome" onclick={make_dispatcher(&state, |_| Action::DismissWelcome)}>{ Icon::Close.render() }</button>
            </div>
        </aside>
    }
}
