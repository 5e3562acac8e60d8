//! The queue of changes that wait for the worker. Each test supplies the worker's results itself.

use dryload_scenario::{Edit, path};

use super::{get_pack, open_fragment, set_pack};
use crate::state::{Action, OpenRequest, Operation, OperationId, OperationResult, State};

fn start_loader_change(state: &mut State, loader: &str) {
    state.apply(Action::StartOperation(Operation::ChangeLoader { step_index: 0, loader: loader.into() }));
}

fn get_next_id(state: &State) -> OperationId {
    state.get_next_operation().expect("an operation is queued").0
}

fn complete_loader_change(state: &mut State, id: OperationId, loader: &str) {
    let edits = vec![Edit::set(path!["step", 0, "tool"], loader)];
    state.apply(Action::CompleteOperation(id, OperationResult::Conversion(edits.into())));
}

#[test]
fn result_for_an_older_draft_is_discarded_and_the_operation_stays_queued() {
    let mut state = open_fragment("#example=position");
    start_loader_change(&mut state, "tpt");
    let stale_id = get_next_id(&state);
    set_pack(&mut state, 7);
    complete_loader_change(&mut state, stale_id, "tpt");
    assert_eq!(state.document.keys["step"][0]["tool"], "bteq");

    let id = get_next_id(&state);
    complete_loader_change(&mut state, id, "tpt");
    assert_eq!(state.document.keys["step"][0]["tool"], "tpt");
    assert_eq!(get_pack(&state), Some(7));
    assert!(state.get_next_operation().is_none());
}

#[test]
fn operations_complete_in_order_and_each_result_applies_once() {
    let mut state = open_fragment("#example=position");
    start_loader_change(&mut state, "tpt");
    start_loader_change(&mut state, "psql");
    let first_id = get_next_id(&state);
    complete_loader_change(&mut state, first_id, "tpt");
    complete_loader_change(&mut state, first_id, "tpt");
    assert!(
        matches!(state.get_next_operation(), Some((_, Operation::ChangeLoader { loader, .. })) if loader == "psql")
    );
}

#[test]
fn operation_gets_a_new_id_when_the_worker_is_replaced() {
    for action in [Action::StopRun, Action::ReportCrash] {
        let mut state = open_fragment("#example=position");
        start_loader_change(&mut state, "tpt");
        let abandoned_id = get_next_id(&state);
        state.apply(action);
        assert_ne!(get_next_id(&state), abandoned_id);
    }
}

#[test]
fn opening_a_scenario_cancels_the_operations_on_the_previous_one() {
    let mut state = open_fragment("#example=position");
    start_loader_change(&mut state, "tpt");
    state.apply(Action::Open(OpenRequest::public("format = 1".into())));
    assert!(state.get_next_operation().is_none());
}

#[test]
fn edit_of_setup_and_the_updates_that_follow_it_are_one_undo_step() {
    let mut state = open_fragment("#example=position");
    let original_text = state.document.history.draft.text.clone();
    state.apply(Action::EnterText(vec![Edit::set(path!["setup"], "CREATE TABLE renamed (id INT);")]));
    let update = OperationResult::SetupUpdate(vec![Edit::set(path!["step", 0, "table"], "renamed")], Vec::new());
    state.apply(Action::CompleteOperation(get_next_id(&state), update));
    assert_eq!(state.document.keys["step"][0]["table"], "renamed");

    state.apply(Action::Undo);
    assert_eq!(state.document.history.draft.text, original_text);
}

#[test]
fn conversion_of_an_older_draft_is_discarded_with_a_notice() {
    let mut state = open_fragment("#example=manual");
    let build_conversion = || vec![Edit::set(path!["step", 0, "pack"], 3)].into();
    let stale_revision = state.document.revision;
    set_pack(&mut state, 7);
    state.apply(Action::Convert(stale_revision, build_conversion()));
    assert_eq!(get_pack(&state), Some(7));
    assert!(state.view.notice.is_some());

    state.apply(Action::Convert(state.document.revision, build_conversion()));
    assert_eq!(get_pack(&state), Some(3));
}

#[test]
fn consecutive_loader_changes_start_from_the_text_before_the_first() {
    let mut state = open_fragment("#example=manual");
    let original_text = state.document.history.draft.text.clone();
    let change_loader = |state: &mut State, loader: &str| {
        start_loader_change(state, loader);
        assert_eq!(state.document.find_pending_loader(0), Some(loader));
        let mut edits = vec![Edit::set(path!["step", 0, "tool"], loader)];
        edits.extend((loader == "tpt").then(|| Edit::remove(path!["step", 0, "pack"])));
        state.apply(Action::CompleteOperation(get_next_id(state), OperationResult::Conversion(edits.into())));
    };
    change_loader(&mut state, "tpt");
    assert_eq!(get_pack(&state), None);
    change_loader(&mut state, "psql");
    assert_eq!(get_pack(&state), Some(5));
    change_loader(&mut state, "bteq");
    assert_eq!(state.document.history.draft.text, original_text);

    change_loader(&mut state, "psql");
    set_pack(&mut state, 7);
    change_loader(&mut state, "gsql");
    assert_eq!(get_pack(&state), Some(7));
}
