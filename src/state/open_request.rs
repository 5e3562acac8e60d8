//! What a link, an example, a file or a lesson asks the page to open.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{CourseSession, Draft, Mode, Tab};

/// A scenario and the initial values of its [`View`](super::View).
#[derive(Debug, Clone, Default)]
pub struct OpenRequest {
    pub draft: Draft,
    /// A lesson of a course that has already been parsed. If this is set, `draft` is ignored.
    pub course_session: Option<CourseSession>,
    /// The lesson to open, if `draft` is a course.
    pub lesson_index: usize,
    /// `None` leaves the mode as it is.
    pub mode: Option<Mode>,
    pub tab: Tab,
    /// `None` opens the last step.
    pub step_index: Option<usize>,
    pub cursor: Option<u32>,
    pub selected_record: Option<u32>,
    pub query: Option<String>,
    pub pin: Option<Draft>,
    pub analysis_options: BTreeMap<&'static str, String>,
}

impl OpenRequest {
    pub fn public(text: String) -> Self {
        Self { draft: Draft { text: text.into(), private: None }, ..Self::default() }
    }

    pub fn private(text: String, name: Rc<str>) -> Self {
        Self { draft: Draft { text: text.into(), private: Some(name) }, ..Self::default() }
    }

    pub fn from_course_session(session: CourseSession) -> Self {
        Self { course_session: Some(session), ..Self::default() }
    }
}
