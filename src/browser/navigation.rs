//! Keeps the browser's history in step with the page's state.
//!
//! Each opened scenario gets a history entry, and edits replace that entry's URL. Replacement is throttled, and it is
//! too late once a reload or Back has begun. So each change first writes its fragment to `sessionStorage` under the
//! entry's id, where it overrides the entry's URL. The reducer does this, since effects may run a task later.

use std::cell::RefCell;
use std::rc::Rc;

use dryload_scenario::{examples, redact_for_storage};
use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Timeout;
use gloo::utils::{history, window};
use wasm_bindgen::JsCast;
use web_sys::{NavigationType, PerformanceNavigationTiming};
use yew::prelude::*;

use crate::components;
use crate::grammar::{GRAMMAR, assume_valid};
use crate::state::{Action, CourseSession, Draft, Environment, Mode, OpenRequest, State, StateHandle, url_state};
use crate::storage::draft_storage::{self, generate_draft_name};
use crate::storage::{self, StorageArea, keys};

/// Safari throws after about 100 calls of `replaceState` and `pushState` in 30 seconds.
const THROTTLE_MS: u32 = 400;

const ENVIRONMENT: Environment = Environment { get_time_ms: js_sys::Date::now, generate_draft_name };

impl Reducible for State {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut state = Rc::unwrap_or_clone(self);
        // Typed code is not among these, since its syntax check must not wait behind a long run.
        let runs_at_once = matches!(action, Action::Edit(_) | Action::StartOperation(_));
        state.apply(action);
        if runs_at_once {
            // The worker then computes while the page stores the draft and renders.
            crate::worker::send_requested_run(&state);
        }

        record_state(&mut state);
        state.into()
    }
}

/// The page's URL, without its fragment.
pub fn get_page_url() -> String {
    window().location().href().unwrap_or_default().split('#').next().unwrap_or_default().to_owned()
}

/// The URL at which an embedded page's scenario opens in a window of its own.
pub fn format_standalone_url(state: &State) -> String {
    format!("{}#{}{}", get_page_url(), url_state::format_scenario_pairs(state), url_state::format_view_pairs(state))
}

/// The state for the history entry on which the page was loaded.
pub fn load_state() -> State {
    // Chromium drops `history.state` if the entry's URL is replaced while a reload is under way.
    if let Some(id) =
        StorageArea::Session.get(keys::UNLOADED_ENTRY).filter(|_| get_entry_id().is_none() && is_reloaded())
    {
        let _ = history().replace_state(&id.into(), "");
    }
    StorageArea::Session.set(keys::UNLOADED_ENTRY, None);
    let mut state = State::new(read_current_entry(), ENVIRONMENT);
    record_state(&mut state);
    state
}

fn is_reloaded() -> bool {
    let timing = window().performance().map(|performance| performance.get_entries_by_type("navigation").get(0));
    let timing = timing.and_then(|timing| timing.dyn_into::<PerformanceNavigationTiming>().ok());
    timing.is_some_and(|timing| timing.type_() == NavigationType::Reload)
}

/// What the current history entry stands for, or `None` if it names no scenario. The error is a message.
fn read_current_entry() -> Result<Option<OpenRequest>, String> {
    let get_entry_value = |key| StorageArea::Session.get(&format!("{key}.{}", get_entry_id()?));
    let mut fragment = window().location().hash().unwrap_or_default();
    if let Some(stored_fragment) = get_entry_value(keys::FRAGMENT) {
        replace_fragment(&stored_fragment);
        fragment = stored_fragment;
    }
    let Some(mut request) = url_state::parse_fragment(&fragment, ENVIRONMENT)? else { return Ok(None) };
    // A link that is pasted has no id yet, and takes over the tab's last query.
    let stored_query =
        if get_entry_id().is_some() { get_entry_value(keys::QUERY) } else { StorageArea::Session.get(keys::QUERY) };
    let stored_pin = StorageArea::Session.get(keys::PIN);
    stored_query.iter().chain(&stored_pin).for_each(|text| assume_valid(text));
    let stored_pin = stored_pin.map(|text| OpenRequest::private(text, keys::PIN.into()).draft);
    request.query = request.query.or(stored_query);
    request.pin = request.pin.or(stored_pin);
    Ok(Some(request))
}

fn get_entry_id() -> Option<String> {
    history().state().ok()?.as_string()
}

fn get_or_create_entry_id() -> String {
    get_entry_id().unwrap_or_else(|| {
        let id = generate_draft_name().to_string();
        let _ = history().replace_state(&id.as_str().into(), "");
        id
    })
}

/// `None` removes the value, and so does a `text` that the browser rejects. Returns whether it allowed `text`.
fn set_entry_value(key: &str, text: Option<&str>) -> bool {
    let key = format!("{key}.{}", get_or_create_entry_id());
    let is_stored = StorageArea::Session.set(&key, text);
    if !is_stored {
        StorageArea::Session.set(&key, None);
    }
    is_stored
}

/// Sets the current entry's URL. Returns whether the browser allowed it.
fn replace_fragment(fragment: &str) -> bool {
    window().location().hash().is_ok_and(|current| current == fragment)
        || history().replace_state_with_url(&get_or_create_entry_id().into(), "", Some(fragment)).is_ok()
}

/// The parts of the state that a history entry depends on.
#[derive(Clone, PartialEq)]
struct Snapshot {
    open_count: u32,
    syntax_check_count: u32,
    draft: Draft,
    stored_name: Option<Rc<str>>,
    lesson_pairs: Option<String>,
    mode: Mode,
    view_pairs: String,
    query: Option<String>,
    pin: Option<Draft>,
}

impl Snapshot {
    fn new(state: &State) -> Self {
        let draft = url_state::get_addressed_draft(state);
        Self {
            open_count: state.document.open_count,
            syntax_check_count: state.document.syntax_check_count,
            stored_name: draft.private.as_ref().map(draft_storage::get_stored_name),
            draft,
            lesson_pairs: state.course_session.as_ref().map(CourseSession::format_lesson_pairs),
            mode: state.view.mode,
            view_pairs: url_state::format_view_pairs(state),
            query: state.view.query.clone(),
            pin: state.view.pin.clone(),
        }
    }

    /// Whether Back must lead from this state to `previous`.
    fn needs_new_entry(&self, previous: &Self) -> bool {
        let is_other_scenario = match previous.draft.private {
            Some(_) => self.draft.private != previous.draft.private,
            None => self.open_count != previous.open_count && self.draft != previous.draft,
        };
        let is_print = |mode| matches!(mode, Mode::Handout(_));
        is_other_scenario
            || self.lesson_pairs != previous.lesson_pairs
            || is_print(self.mode) != is_print(previous.mode)
    }
}

#[derive(Default)]
struct HistoryWriter {
    /// The state last recorded. `None` makes the next state the one that the current entry already stands for.
    snapshot: Option<Snapshot>,
    /// The URL of a first visit, or of a link that did not open, stays until this is set.
    is_modified: bool,
    /// Whether the last fragment was made before the run's answer, which can add detected reading options to it.
    awaits_result: bool,
    /// The current entry's fragment, while its URL is behind.
    pending_fragment: Option<String>,
    is_throttled: bool,
}

thread_local! {
    static WRITER: RefCell<HistoryWriter> = RefCell::default();
}

/// Stores the draft of `state`, and records `state` in the current history entry or in a new one.
fn record_state(state: &mut State) {
    WRITER.with_borrow_mut(|writer| {
        let mut snapshot = Snapshot::new(state);
        let previous = writer.snapshot.take().unwrap_or_else(|| Snapshot { open_count: 0, ..snapshot.clone() });
        let has_syntax_results = snapshot.syntax_check_count != previous.syntax_check_count;
        let needs_saving =
            has_syntax_results || snapshot.open_count != previous.open_count || snapshot.draft != previous.draft;
        if needs_saving && save_draft(&snapshot.draft) {
            let message = "Another tab has changed this draft, so this tab continues on a copy. \
                           Both are under Examples → My drafts.";
            state.view.conflict_notice = Some(message);
        }
        snapshot.stored_name = snapshot.draft.private.as_ref().map(draft_storage::get_stored_name);
        let is_changed = Snapshot {
            open_count: previous.open_count,
            syntax_check_count: previous.syntax_check_count,
            ..snapshot.clone()
        } != previous;
        writer.is_modified |= is_changed;
        if writer.is_modified
            && (is_changed || has_syntax_results || writer.awaits_result && !state.run.is_result_stale())
        {
            writer.awaits_result = state.run.is_result_stale();
            writer.write_entry(&snapshot, &previous, url_state::format_fragment(state));
        }
        writer.snapshot = Some(snapshot);
    });
}

/// Returns true if `draft` was forked because another tab has changed it.
fn save_draft(draft: &Draft) -> bool {
    draft.private.as_ref().is_some_and(|name| draft_storage::save_draft(name, &draft.text))
}

impl HistoryWriter {
    fn write_entry(&mut self, snapshot: &Snapshot, previous: &Snapshot, fragment: String) {
        if snapshot.needs_new_entry(previous) {
            self.flush_fragment();
            set_entry_value(
                keys::QUERY,
                previous.query.as_deref().map(|text| redact_for_storage(GRAMMAR, text)).as_deref(),
            );
            // If the browser refuses, the fragment replaces the current entry's below.
            let _ = history().push_state_with_url(&(*generate_draft_name()).into(), "", Some(&fragment));
        }
        let query = snapshot.query.as_deref().map(|text| redact_for_storage(GRAMMAR, text));
        set_entry_value(keys::QUERY, query.as_deref());
        StorageArea::Session.set(keys::QUERY, query.as_deref());
        if snapshot.pin != previous.pin || snapshot.syntax_check_count != previous.syntax_check_count {
            StorageArea::Session
                .set(keys::PIN, snapshot.pin.as_ref().map(|pin| redact_for_storage(GRAMMAR, &pin.text)).as_deref());
        }
        let is_stored = set_entry_value(keys::FRAGMENT, Some(&fragment));
        self.pending_fragment = Some(fragment);
        if !is_stored || snapshot.stored_name != previous.stored_name {
            self.flush_fragment();
        }
        self.flush_throttled();
    }

    fn flush_fragment(&mut self) {
        self.pending_fragment.take_if(|fragment| replace_fragment(fragment));
    }

    /// Writes the pending fragment to the URL at once, or when [`THROTTLE_MS`] has passed since the last write.
    fn flush_throttled(&mut self) {
        if self.is_throttled || self.pending_fragment.is_none() {
            return;
        }
        self.flush_fragment();
        self.is_throttled = true;
        let end_throttle = |writer: &mut Self| {
            writer.is_throttled = false;
            writer.flush_throttled();
        };
        Timeout::new(THROTTLE_MS, move || WRITER.with_borrow_mut(end_throttle)).forget();
    }
}

/// The action that opens the entry that Back, Forward or a pasted link has made current.
fn restore_entry() -> Action {
    // A focused text input would go on showing what was typed in the other scenario.
    components::blur_text_input();
    WRITER
        .with_borrow_mut(|writer| *writer = HistoryWriter { is_throttled: writer.is_throttled, ..Default::default() });
    let default_entry =
        || OpenRequest { mode: Some(Mode::Work), ..OpenRequest::public(examples::ALL[0].build_scenario()) };
    match read_current_entry() {
        Ok(request) => Action::Open(request.unwrap_or_else(default_entry)),
        Err(message) => Action::SetNotice(Some(message)),
    }
}

fn confirm_unload(event: &Event) {
    WRITER.with_borrow_mut(|writer| {
        writer.flush_fragment();
        // Another tab may have deleted the draft that is open here.
        if let Some(snapshot) = &writer.snapshot {
            save_draft(&snapshot.draft);
        }
    });
    if !storage::retry_unsaved_values() {
        event.prevent_default();
    }
}

/// Follows Back, Forward and pasted links, and asks before the tab closes on unsaved work.
#[hook]
pub fn use_navigation(state: &StateHandle) {
    let dispatcher = state.dispatcher();
    use_effect_with((), move |()| {
        let cancelable = EventListenerOptions::enable_prevent_default();
        let listeners = [
            EventListener::new(&window(), "popstate", move |_| dispatcher.dispatch(restore_entry())),
            EventListener::new(&window(), "pagehide", |_| {
                StorageArea::Session.set(keys::UNLOADED_ENTRY, get_entry_id().as_deref());
            }),
            EventListener::new_with_options(&window(), "beforeunload", cancelable, confirm_unload),
        ];
        move || drop(listeners)
    });
}
