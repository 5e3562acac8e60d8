//! Keys that work anywhere on the page, unless a control has its own use for them.

use gloo::events::{EventListener, EventListenerOptions, EventListenerPhase};
use gloo::utils::window;
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::state::{Action, HelpTopic, Mode, Popup, StateHandle, Tab};

const TEXT_INPUT_SELECTOR: &str = "textarea, input[type=text], input[type=search], dialog";
const ARROW_KEY_SELECTOR: &str = "input, select, textarea, dialog, [role=tablist], [role=menu], .cells, .list";

pub const SHORTCUTS: &[(&str, &str)] = &[
    (
        "← →, PageUp, PageDown",
        "Step through time. While presenting a lesson: reveal, make the change, next lesson; or reset, and go back.",
    ),
    ("P", "Start or stop presenting"),
    ("Q", "Share, with a QR code"),
    ("L", "Lessons"),
    ("?", "These keys"),
    ("Arrows, in the picture", "Move between records"),
    ("Escape", "Close the record, menu or dialog"),
    ("Ctrl+Enter, in the SQL console", "Run the query"),
    ("Ctrl+Z, Ctrl+Y", "Undo, redo"),
];

#[hook]
pub fn use_shortcuts(state: &StateHandle) {
    let latest_state = use_mut_ref(|| state.clone());
    latest_state.replace(state.clone());
    use_effect_with((), move |()| {
        let listen = |phase, get_action: fn(&KeyboardEvent, &StateHandle) -> Option<Action>| {
            let latest_state = latest_state.clone();
            let options = EventListenerOptions { phase, passive: false };
            EventListener::new_with_options(&window(), "keydown", options, move |event| {
                let state = latest_state.borrow().clone();
                if let Some(action) = event.dyn_ref().and_then(|key| get_action(key, &state)) {
                    event.prevent_default();
                    event.stop_propagation();
                    state.dispatch(action);
                }
            })
        };
        let listeners = [
            listen(EventListenerPhase::Capture, get_clicker_action),
            listen(EventListenerPhase::Bubble, get_shortcut_action),
        ];
        move || drop(listeners)
    });
}

fn is_target_within(key: &KeyboardEvent, selector: &str) -> bool {
    key.target_dyn_into::<Element>().is_some_and(|target| target.closest(selector).ok().flatten().is_some())
}

/// While presenting, a clicker's keys take precedence over the focused control, since its user is not at the keyboard.
fn get_clicker_action(key: &KeyboardEvent, state: &StateHandle) -> Option<Action> {
    if !state.is_presenting() || key.alt_key() || key.ctrl_key() || key.meta_key() {
        return None;
    }
    let is_typing = is_target_within(key, "textarea, input[type=text]:not([readonly])");
    let offset = match key.key().as_str() {
        "PageUp" => -1,
        "PageDown" => 1,
        "ArrowLeft" if !is_typing => -1,
        "ArrowRight" if !is_typing => 1,
        _ => return None,
    };
    match state.view.popup {
        None => Some(Action::MoveCursor(offset)),
        Some(Popup::Share | Popup::Help(HelpTopic::Keys)) => Some(Action::ShowPopup(None)),
        Some(_) => None,
    }
}

fn get_shortcut_action(key: &KeyboardEvent, state: &StateHandle) -> Option<Action> {
    let is_within = |selector: &str| is_target_within(key, selector);
    if key.default_prevented() || key.alt_key() || is_within(TEXT_INPUT_SELECTOR) {
        return None;
    }
    // A job shows no timeline until its tab is opened.
    let has_timeline = !state.document.is_job() || state.view.tab == Tab::Timeline || state.view.cursor.is_some();
    let moves_cursor = has_timeline && !is_within(ARROW_KEY_SELECTOR);
    match (key.ctrl_key() || key.meta_key(), key.key().as_str()) {
        (true, "z") if !key.shift_key() => Some(Action::Undo),
        (true, "z" | "Z" | "y") => Some(Action::Redo),
        (false, "?") => Some(Action::ShowPopup(Some(Popup::Help(HelpTopic::Keys)))),
        (false, "p" | "q" | "l") if is_within("select, [role=menu]") => None,
        (false, "p") => Some(Action::SetMode(if state.is_presenting() { Mode::Work } else { Mode::Present })),
        (false, "q") => Some(Action::ShowPopup(Some(Popup::Share))),
        (false, "l") => Some(Action::ShowPopup(Some(Popup::Lessons))),
        (false, "Escape") => state.view.selected_record.map(|_| Action::SelectRecord(None)),
        (false, "ArrowLeft" | "PageUp") if moves_cursor => Some(Action::MoveCursor(-1)),
        (false, "ArrowRight" | "PageDown") if moves_cursor => Some(Action::MoveCursor(1)),
        _ => None,
    }
}
