//! The names in links and in browser storage. Existing links and stored work use them, so they may only be added to.

use dryload_scenario::link;
use serde_json::json;

use super::open_fragment;
use crate::grammar::GRAMMAR;
use crate::state::url_state::{format_fragment, format_shared_pairs};
use crate::state::{Action, HandoutKind, Mode, Progress, Tab};
use crate::storage::{StorageArea, draft_storage, keys};

#[test]
fn scenario_link_keys_are_stable() {
    draft_storage::save_draft(&"abc".into(), "format = 1");
    let packed_fragment = format!("#s={}", link::encode_value(GRAMMAR, "format = 1"));
    for fragment in ["#example=position", "#lesson=2", "#lesson=1&course=teradata", "#private=abc", &packed_fragment] {
        assert_eq!(format_fragment(&open_fragment(fragment)), fragment);
    }
}

#[test]
fn view_link_keys_are_stable() {
    let fragment = "#example=resume&step=1&at=3&record=4";
    let state = open_fragment(fragment);
    assert_eq!(state.view.step_index, 0);
    assert_eq!(state.view.cursor, Some(3));
    assert_eq!(state.view.selected_record, Some(3));
    assert_eq!(format_fragment(&state), fragment);

    let pairs =
        format!("&q={}&pin={}", link::encode_value(GRAMMAR, "SELECT 1"), link::encode_value(GRAMMAR, "format = 1"));
    let state = open_fragment(&format!("#example=manual{pairs}"));
    assert_eq!(format_shared_pairs(&state, state.view.pin.as_ref().map(|pin| &*pin.text)), pairs);
}

#[test]
fn tab_and_mode_values_are_stable() {
    let expected_tabs = [
        ("script", Tab::Script),
        ("log", Tab::Log),
        ("records", Tab::Records),
        ("tables", Tab::Tables),
        ("timeline", Tab::Timeline),
        ("what-if", Tab::WhatIf),
        ("sql", Tab::Sql),
        ("file", Tab::Scenario),
    ];
    assert_eq!(Tab::ALL.map(|(tab, name, _)| (name, tab)), expected_tabs);
    for (name, tab) in expected_tabs {
        assert_eq!(open_fragment(&format!("#example=manual&tab={name}")).view.tab, tab);
    }

    let expected_modes = [
        ("work", Mode::Work),
        ("present", Mode::Present),
        ("embed", Mode::Embed),
        ("worksheet", Mode::Handout(HandoutKind::Worksheet)),
        ("answers", Mode::Handout(HandoutKind::AnswerKey)),
    ];
    assert_eq!(Mode::ALL.map(|mode| (mode.get_name(), mode)), expected_modes);
    for (name, mode) in expected_modes {
        assert_eq!(open_fragment(&format!("#lesson=1&mode={name}")).view.mode, mode);
    }
}

#[test]
fn analysis_link_keys_are_stable() {
    let fragment = "#example=manual&tab=what-if&as=map&cap=100&fault=kill&if=sweep&plot=lost&recover=rerun&tested=load&x=pack%3D1..10&y=tool%3Dbteq%2Ctpt";
    let state = open_fragment(fragment);
    assert_eq!(state.view.analysis_options["y"], "tool=bteq,tpt");
    assert_eq!(format_fragment(&state), fragment);
}

#[test]
fn storage_keys_are_stable() {
    assert_eq!(keys::DRAFT_PREFIX, "dryload.private.");
    assert_eq!(keys::UNSAVED_DRAFT_PREFIX, "dryload.unsaved.");
    assert_eq!(keys::DRAFT_ORDER, "dryload.recent");
    assert_eq!(keys::LESSON_PREFIX, "dryload.lesson.");
    assert_eq!(keys::COURSE, "dryload.course");
    assert_eq!(keys::AUTHOR_FORM, "dryload.author");
    assert_eq!(keys::FRAGMENT, "dryload.fragment");
    assert_eq!(keys::QUERY, "dryload.query");
    assert_eq!(keys::PIN, "dryload.pin");
    assert_eq!(keys::UNLOADED_ENTRY, "dryload.entry");

    draft_storage::save_draft(&"older".into(), "format = 1");
    draft_storage::save_draft(&"newer".into(), "format = 1");
    assert_eq!(StorageArea::Local.get("dryload.private.older").as_deref(), Some("format = 1"));
    assert_eq!(StorageArea::Local.get("dryload.recent").as_deref(), Some("newer older"));
}

#[test]
fn stored_progress_fields_are_stable() {
    open_fragment("#lesson=1").apply(Action::SubmitGuess(Some(42)));

    let stored_json = StorageArea::Local.get("dryload.lesson.pack").unwrap();
    let expected = json!({ "guess": 42, "revealed": true, "solved": false, "work": null, "private": false });
    assert_eq!(stored_json, expected.to_string());
    assert_eq!(serde_json::from_str::<Progress>("{}").unwrap(), Progress::default(), "every field is optional");
}
