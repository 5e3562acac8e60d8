//! How actions change the document, the run and the view. The `manual` example has `pack = 5`.

use dryload_protocol::view::{Finding, OutcomeCategory, Summary};
use dryload_scenario::ScenarioError;

use super::{advance_clock, get_pack, open_fragment, set_pack};
use crate::state::{Action, OpenRequest, State};

/// Plays the worker: completes the last requested run with a summary of 10 events.
fn complete_run(state: &mut State) {
    let summary = Summary {
        event_count: 10,
        cursor: 10,
        cursor_label: String::new(),
        last_sent: None,
        steps: Vec::new(),
        sources: Vec::new(),
        tables: Vec::new(),
        loads: Vec::new(),
        finding: Finding { text: String::new(), category: OutcomeCategory::Stored, record: None },
        verdict: dryload_protocol::view::Verdict::Pass,
        unchecked: Vec::new(),
        notices: Vec::new(),
        detected_format_edits: Vec::new(),
    };
    state.apply(Action::CompleteRun(state.run.requested_run_id, Ok(summary.into())));
}

fn fail_run(state: &mut State) {
    state.apply(Action::CompleteRun(state.run.requested_run_id, Err(ScenarioError::new("invalid scenario"))));
}

#[test]
fn an_edit_resets_the_cursor_and_makes_the_result_stale_until_its_run_completes() {
    let mut state = open_fragment("#example=manual&at=3");
    complete_run(&mut state);

    set_pack(&mut state, 2);
    assert_eq!(state.view.cursor, None);
    assert!(state.run.is_result_stale());

    complete_run(&mut state);
    assert!(!state.run.is_result_stale());
    assert!(!state.run.is_busy());
}

#[test]
fn moving_the_cursor_requests_a_run_without_making_the_result_stale() {
    let mut state = open_fragment("#example=manual");
    complete_run(&mut state);

    state.apply(Action::MoveCursor(-1));
    assert_eq!(state.view.cursor, Some(9));
    assert!(state.run.is_busy());
    assert!(!state.run.is_result_stale());

    state.apply(Action::MoveCursor(1));
    assert_eq!(state.view.cursor, None, "the end of the run is `None`");
}

#[test]
fn edits_of_one_key_less_than_a_second_apart_are_undone_together() {
    let mut state = open_fragment("#example=manual");
    set_pack(&mut state, 1);
    advance_clock(999.0);
    set_pack(&mut state, 10);
    advance_clock(1_000.0);
    set_pack(&mut state, 100);

    state.apply(Action::Undo);
    assert_eq!(get_pack(&state), Some(10));
    state.apply(Action::Undo);
    assert_eq!(get_pack(&state), Some(5));
    assert!(!state.document.history.can_undo());
}

#[test]
fn an_edit_after_undo_clears_the_redo_stack() {
    let mut state = open_fragment("#example=manual");
    set_pack(&mut state, 1);
    state.apply(Action::Undo);
    assert!(state.document.history.can_redo());

    set_pack(&mut state, 2);
    assert!(!state.document.history.can_redo());
}

#[test]
fn the_form_keeps_its_keys_while_the_text_does_not_parse() {
    let mut state = open_fragment("#example=manual");
    state.apply(Action::ReplaceText("title = ".into()));

    assert_eq!(&*state.document.history.draft.text, "title = ");
    assert_eq!(get_pack(&state), Some(5));
}

#[test]
fn an_error_keeps_the_last_summary_only_if_it_is_of_the_same_scenario() {
    let mut state = open_fragment("#example=manual");
    complete_run(&mut state);

    set_pack(&mut state, 0);
    fail_run(&mut state);
    assert!(state.run.summary.is_some());

    state.apply(Action::Open(OpenRequest::public("format = 1".into())));
    fail_run(&mut state);
    assert!(state.run.summary.is_none());
}

#[test]
fn a_scenario_that_crashes_the_worker_is_retried_once() {
    let mut state = open_fragment("#example=manual");
    let first_run_id = state.run.requested_run_id;

    state.apply(Action::ReportCrash);
    assert_eq!(state.run.requested_run_id, first_run_id + 1);

    state.apply(Action::ReportCrash);
    assert_eq!(state.run.requested_run_id, first_run_id + 1);
    assert!(state.run.is_stopped());

    set_pack(&mut state, 2);
    assert!(state.run.is_busy());
}

#[test]
fn opening_a_scenario_resets_the_view_but_keeps_the_pin() {
    let mut state = open_fragment("#example=manual&record=2");
    state.apply(Action::SetPinned(true));
    let pinned_draft = state.document.history.draft.clone();

    state.apply(Action::Open(OpenRequest::public("format = 1".into())));
    assert_eq!(state.view.selected_record, None);
    assert_eq!(state.view.pin, Some(pinned_draft));
}

#[test]
fn a_prediction_rejects_edits_until_the_learner_has_guessed() {
    let mut state = open_fragment("#lesson=1");
    let initial_pack = get_pack(&state);

    set_pack(&mut state, 7);
    assert_eq!(get_pack(&state), initial_pack);
    assert_eq!(state.view.notice.as_deref(), Some("Make your guess first."));

    state.apply(Action::SubmitGuess(Some(0)));
    set_pack(&mut state, 7);
    assert_eq!(get_pack(&state), Some(7));
    assert_eq!(get_pack(&open_fragment("#lesson=1")), Some(7), "the work is restored from storage");
}
