//! Every key in Web Storage. Later releases must read what earlier ones wrote, so a key is never renamed.

/// Followed by a draft's name: its text.
pub const DRAFT_PREFIX: &str = "dryload.private.";
/// Followed by a draft's name: marks a copy in `sessionStorage` that never reached `localStorage`.
pub const UNSAVED_DRAFT_PREFIX: &str = "dryload.unsaved.";
/// The drafts' names, most recently used first.
pub const DRAFT_ORDER: &str = "dryload.recent";
/// Followed by a lesson's id: the learner's progress, as JSON.
pub const LESSON_PREFIX: &str = "dryload.lesson.";
/// The text of "My course".
pub const COURSE: &str = "dryload.course";
/// Followed by a dot and a scenario's title: the lesson form for that scenario, as a JSON object of strings.
/// Version 0.1 stored one form for all scenarios, under this key alone.
pub const AUTHOR_FORM: &str = "dryload.author";
/// Followed by a dot and a history entry's id: that entry's latest fragment.
pub const FRAGMENT: &str = "dryload.fragment";
/// The tab's last SQL console query. Followed by a dot and a history entry's id: that entry's query.
pub const QUERY: &str = "dryload.query";
/// The text of the pinned scenario.
pub const PIN: &str = "dryload.pin";
/// The id of the history entry that was current when the page was last unloaded.
pub const UNLOADED_ENTRY: &str = "dryload.entry";
