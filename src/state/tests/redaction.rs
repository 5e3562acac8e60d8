//! Redaction in the page, before and after the worker has checked the syntax of the code.

use dryload_scenario::course::BUILT_IN;
use dryload_scenario::{Edit, examples, path, redact_for_storage};

use super::open_fragment;
use crate::grammar::{GRAMMAR, list_unchecked_code};
use crate::state::{Action, Progress, State};

/// Valid SQL, in which the literal could be a password only if the statement did not parse.
const AMBIGUOUS_SQL: &str = "UPDATE t SET password = 'unset';";

fn complete_syntax_checks(state: &mut State, is_valid: bool) {
    let code = list_unchecked_code();
    let results = vec![is_valid; code.len()];
    state.apply(Action::StoreSyntaxResults(code, results));
}

#[test]
fn built_in_scenarios_are_stored_unchanged_without_a_syntax_check() {
    for text in examples::ALL.iter().map(|example| example.file_text).chain(BUILT_IN.iter().map(|(_, text)| *text)) {
        assert_eq!(redact_for_storage(GRAMMAR, text), text);
    }
}

#[test]
fn lesson_work_is_redacted_until_its_code_is_known_to_parse() {
    let mut state = open_fragment("#lesson=1");
    state.apply(Action::SubmitGuess(None));
    state.apply(Action::EnterText(vec![Edit::set(path!["setup"], AMBIGUOUS_SQL)]));
    let lesson = state.course_session.as_ref().unwrap().get_lesson().clone();
    let storage_key = format!("dryload.lesson.{}", lesson.id);
    assert!(!crate::storage::load(&storage_key).unwrap().contains("unset"));

    complete_syntax_checks(&mut state, true);
    assert!(Progress::load(&lesson).work.unwrap().contains(AMBIGUOUS_SQL));
    assert_eq!(state.view.conflict_notice, None);
}

#[test]
fn public_draft_becomes_private_when_its_code_does_not_parse() {
    let mut state = open_fragment("#example=position");
    assert_eq!(state.document.history.draft.private, None);
    complete_syntax_checks(&mut state, false);
    assert!(state.document.history.draft.private.is_some());
}
