//! What the URL's fragment holds, and what it must not.

use super::{get_pack, open_fragment, set_pack, type_records};
use crate::state::Action;
use crate::state::url_state::{format_fragment, format_shared_pairs};

#[test]
fn an_example_is_linked_by_name_until_it_is_edited() {
    let mut state = open_fragment("");
    assert!(state.view.is_first_visit);
    assert_eq!(format_fragment(&state), "#example=manual");

    set_pack(&mut state, 2);
    let fragment = format_fragment(&state);
    assert!(fragment.starts_with("#s=1."), "{fragment}");
    assert_eq!(get_pack(&open_fragment(&fragment)), Some(2));
}

#[test]
fn typed_records_stay_out_of_the_url_until_they_are_shared() {
    let mut state = open_fragment("#example=manual");
    type_records(&mut state, "id|item\n1|secret\n");
    assert_eq!(format_fragment(&state), "#private=draft1");

    state.apply(Action::MarkShared);
    assert!(format_fragment(&state).starts_with("#s=1."));
}

#[test]
fn the_console_query_is_in_a_shared_link_but_not_in_the_address_bar() {
    let mut state = open_fragment("#example=manual");
    state.apply(Action::SetQuery("SELECT 1".into()));
    assert_eq!(format_fragment(&state), "#example=manual");

    let shared_fragment = format!("#example=manual{}", format_shared_pairs(&state, None));
    assert_eq!(open_fragment(&shared_fragment).view.query.as_deref(), Some("SELECT 1"));
}

#[test]
fn invalid_view_values_are_ignored() {
    let state = open_fragment("#example=manual&step=99&at=x&record=0&tab=unknown&mode=unknown");
    assert_eq!(format_fragment(&state), "#example=manual");
}

#[test]
fn a_link_that_cannot_be_opened_shows_the_first_example_and_the_reason() {
    for (fragment, expected_notice) in [
        ("#private=unknown", "This address is private"),
        ("#course=oracle", "There is no such course"),
        ("#lesson=999", "There is no such lesson"),
        ("#s=1.AAAA", "This link is cut off"),
    ] {
        let state = open_fragment(fragment);
        assert_eq!(format_fragment(&state), "#example=manual");
        assert!(state.view.notice.unwrap().starts_with(expected_notice), "{fragment}");
    }
}
