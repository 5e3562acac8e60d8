//! Converts between the page's state and a URL fragment.
//!
//! A private draft stays in this browser's storage, and the fragment holds only a random name for it.

use dryload_scenario::course::{BUILT_IN, CURRICULA, Curriculum};
use dryload_scenario::text::format_suggestion;
use dryload_scenario::{examples, link};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::course_session::find_default_curriculum;
use super::{CourseSession, Draft, Environment, Mode, OpenRequest, State, Tab};
use crate::grammar::GRAMMAR;
use crate::storage::draft_storage;

/// The link keys that hold the options of the "What if…" tab.
const ANALYSIS_OPTION_KEYS: [&str; 9] = ["if", "x", "y", "plot", "as", "fault", "recover", "tested", "cap"];
/// The characters that JavaScript's `encodeURIComponent` escapes.
const ESCAPED_CHARACTERS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

/// The scenario and view that `fragment` stands for, or `None` if it names no scenario. The error is a message.
pub fn parse_fragment(fragment: &str, environment: Environment) -> Result<Option<OpenRequest>, String> {
    let get_value = |key| link::get_parameter(fragment, key);
    let get_number = |key| get_value(key)?.parse::<u32>().ok();
    let get_index = |key| get_number(key).map(|number| number.saturating_sub(1) as usize);
    let get_text = |key| link::decode_value(get_value(key)?).ok();
    let get_option = |key| Some((key, percent_decode_str(get_value(key)?).decode_utf8().ok()?.into()));
    let lesson = get_index("lesson");
    let request = match (parse_scenario(fragment)?, lesson, get_value("course")) {
        (Some(request), ..) => request,
        (None, None, None) => return Ok(None),
        (None, pool_index, course_key) => {
            OpenRequest::from_course_session(open_built_in_lesson(pool_index, course_key)?)
        }
    };
    Ok(Some(OpenRequest {
        mode: Mode::ALL.into_iter().find(|mode| Some(mode.get_name()) == get_value("mode")).or(Some(Mode::Work)),
        step_index: get_index("step"),
        cursor: get_number("at"),
        selected_record: get_number("record").and_then(|number| number.checked_sub(1)),
        tab: Tab::ALL.iter().find(|(_, name, _)| Some(*name) == get_value("tab")).map_or(Tab::Log, |(tab, ..)| *tab),
        query: get_text("q"),
        pin: get_text("pin").map(|text| OpenRequest::public(text).draft.redact_known_credentials(environment)),
        analysis_options: ANALYSIS_OPTION_KEYS.into_iter().filter_map(get_option).collect(),
        lesson_index: lesson.unwrap_or(0),
        ..request
    }))
}

/// Opens the course `course_key` if it has the lesson at `pool_index`, and else the first course that has.
fn open_built_in_lesson(pool_index: Option<usize>, course_key: Option<&str>) -> Result<CourseSession, String> {
    let curriculum = course_key.and_then(Curriculum::find_by_key);
    let Some(pool_index) = pool_index else {
        let suggestion = format_suggestion(course_key.unwrap_or_default(), CURRICULA.iter().map(|course| course.key));
        return Ok(CourseSession::open_built_in(curriculum.ok_or(format!("There is no such course.{suggestion}"))?, 0));
    };
    let open_lesson = |curriculum: &'static Curriculum| {
        let lesson_index = curriculum.list_lesson_indexes().iter().position(|index| *index == pool_index)?;
        Some(CourseSession::open_built_in(curriculum, lesson_index))
    };
    let session = curriculum.into_iter().chain(find_default_curriculum(pool_index)).find_map(open_lesson);
    session.ok_or_else(|| format!("There is no such lesson. The last is number {}.", BUILT_IN.len()))
}

fn parse_scenario(fragment: &str) -> Result<Option<OpenRequest>, String> {
    let Some(name) = link::get_parameter(fragment, "private").filter(|_| link::get_parameter(fragment, "s").is_none())
    else {
        return Ok(link::decode(fragment).map_err(|error| error.message)?.map(OpenRequest::public));
    };
    let text = draft_storage::load_draft(name).ok_or(
        "This address is private, and this browser does not have its draft, so another scenario is shown. \
         If it is yours, it was deleted or was made in another browser; Examples → My drafts lists those that are here. \
         If not, ask its owner to press Share and send that link.",
    )?;
    Ok(Some(OpenRequest::private(text, name.into())))
}

/// The fragment for the address bar, with its `#`.
pub fn format_fragment(state: &State) -> String {
    let public_pin = state.view.pin.as_ref().filter(|pin| pin.private.is_none());
    let pin = public_pin.map_or_default(|pin| format!("&pin={}", link::encode_value(GRAMMAR, &pin.text)));
    let mode =
        if state.view.mode == Mode::Work { String::new() } else { format!("&mode={}", state.view.mode.get_name()) };
    format!("#{}{}{pin}{mode}", format_scenario_pairs(state), format_view_pairs(state))
}

/// The pairs for the open step, the cursor, the selected record and the tab.
pub fn format_view_pairs(state: &State) -> String {
    let tab = Tab::ALL
        .iter()
        .find(|(tab, ..)| *tab == state.view.tab && *tab != Tab::Log)
        .map(|(_, name, _)| format!("&tab={name}"));
    let pairs = [
        state.get_linked_step().map(|step| format!("&step={}", step + 1)),
        state.view.cursor.map(|cursor| format!("&at={cursor}")),
        state.view.selected_record.map(|record| format!("&record={}", record + 1)),
        tab,
    ];
    let options = state
        .view
        .analysis_options
        .iter()
        .filter(|_| state.view.tab == Tab::WhatIf)
        .map(|(key, value)| format!("&{key}={}", utf8_percent_encode(value, ESCAPED_CHARACTERS)));
    pairs.into_iter().flatten().chain(options).collect()
}

/// The view's pairs for a shared link, with the pinned scenario as it may go there.
pub fn format_shared_pairs(state: &State, pin: Option<&str>) -> String {
    let packed = [("q", state.view.query.as_deref()), ("pin", pin)]
        .map(|(key, text)| Some(format!("&{key}={}", link::encode_value(GRAMMAR, text?))));
    format_view_pairs(state) + &packed.into_iter().flatten().collect::<String>()
}

/// What the address stands for: the course while one is open, and else the scenario.
pub fn get_addressed_draft(state: &State) -> Draft {
    state
        .course_session
        .as_ref()
        .map_or(state.document.history.draft.clone(), |session| session.file.clone().unwrap_or_default())
}

/// The pairs that identify the scenario, or the course and its lesson.
pub fn format_scenario_pairs(state: &State) -> String {
    let Draft { text, private } = &get_addressed_draft(state);
    match (private.as_ref().map(draft_storage::get_stored_name), &state.course_session) {
        (Some(name), Some(session)) => format!("private={name}&{}", session.format_lesson_pairs()),
        (Some(name), None) => format!("private={name}"),
        (None, Some(session)) => session.format_link_pairs(),
        (None, None) => match examples::ALL.iter().find(|example| example.is_unchanged(text)) {
            Some(example) => format!("example={}", example.name),
            None => link::encode(GRAMMAR, &add_detected_format(state)),
        },
    }
}

/// The draft with the reading options that were detected, if it has been run.
fn add_detected_format(state: &State) -> String {
    let text = &state.document.history.draft.text;
    let summary = state.run.summary.as_ref().filter(|_| state.run.error.is_none() && !state.run.is_result_stale());
    summary
        .and_then(|summary| dryload_scenario::apply_edits(text, &summary.detected_format_edits).ok())
        .unwrap_or_else(|| text.to_string())
}
