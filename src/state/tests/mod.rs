//! Native tests of the state, with a manual clock, numbered draft names and an in-memory Web Storage.

mod compatibility;
mod operations;
mod redaction;
mod reducer;
mod url_state;

use std::cell::Cell;

use dryload_scenario::{Edit, path};

use super::url_state::parse_fragment;
use super::{Action, Environment, State};

thread_local! {
    static TIME_MS: Cell<f64> = const { Cell::new(0.0) };
    static DRAFT_COUNT: Cell<u32> = const { Cell::new(0) };
}

const ENVIRONMENT: Environment = Environment {
    get_time_ms: || TIME_MS.get(),
    generate_draft_name: || {
        DRAFT_COUNT.set(DRAFT_COUNT.get() + 1);
        format!("draft{}", DRAFT_COUNT.get()).into()
    },
};

fn advance_clock(duration_ms: f64) {
    TIME_MS.set(TIME_MS.get() + duration_ms);
}

/// The state of a page that was loaded with `fragment` in its URL.
fn open_fragment(fragment: &str) -> State {
    State::new(parse_fragment(fragment, ENVIRONMENT), ENVIRONMENT)
}

fn set_pack(state: &mut State, pack: u32) {
    state.apply(Action::Edit(vec![Edit::set(path!["step", 0, "pack"], pack)]));
}

fn get_pack(state: &State) -> Option<u64> {
    state.document.keys["step"][0]["pack"].as_u64()
}

fn type_records(state: &mut State, records: &str) {
    state.apply(Action::EnterText(vec![Edit::set(path!["source", "orders", "text"], records)]));
}
