//! Drops the activations of a button that the user cannot have meant.
//!
//! A button that changes the page often leaves another under the pointer or the focus, which the second click of a
//! double click, or a held Enter key, would press unseen. A button that is meant to be pressed in quick succession has
//! the attribute `data-repeatable`, or is inside an element that has it.

use gloo::events::{EventListener, EventListenerOptions, EventListenerPhase};
use gloo::utils::window;
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

/// The controls that take repeated activation.
const REPEATABLE: &str = ":is(button[data-repeatable], [data-repeatable] button, .timeline button, .pager button, input, select, textarea, label)";
/// Buttons whose action rests on an outdated answer. Unlike `disabled`, this neither dims them nor takes their focus.
const DISABLED_BUTTON: &str = "button[aria-disabled=true], [aria-disabled=true] button";

fn find_closest(event: &Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

fn cancel_event(event: &Event) {
    event.prevent_default();
    event.stop_propagation();
}

#[hook]
pub fn use_activation_guard() {
    use_effect_with((), |()| {
        let mut last_repeatable = None;
        let on_click = move |event: &Event| {
            let repeatable = find_closest(event, REPEATABLE);
            let is_repeat = event.dyn_ref::<MouseEvent>().is_some_and(|click| click.detail() > 1);
            if !is_repeat {
                last_repeatable.clone_from(&repeatable);
            }
            let is_unintended = is_repeat && (repeatable.is_none() || last_repeatable.is_none());
            if is_unintended || find_closest(event, DISABLED_BUTTON).is_some() {
                cancel_event(event);
            }
        };
        let on_keydown = |event: &Event| {
            let is_held = event.dyn_ref::<KeyboardEvent>().is_some_and(|key| key.repeat() && key.key() == "Enter");
            if is_held && find_closest(event, REPEATABLE).is_none() {
                cancel_event(event);
            }
        };
        let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
        let listeners = [
            EventListener::new_with_options(&window(), "click", options, on_click),
            EventListener::new_with_options(&window(), "keydown", options, on_keydown),
        ];
        move || drop(listeners)
    });
}
