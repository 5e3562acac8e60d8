//! The view: which part of the document and of its result is on screen.

use std::collections::BTreeMap;

use dryload_protocol::view::Location;
use dryload_scenario::KeyPath;

use super::{Draft, OpenRequest};

#[derive(Debug, Clone, Default)]
pub struct View {
    pub mode: Mode,
    pub tab: Tab,
    pub popup: Option<Popup>,
    pub is_first_visit: bool,
    pub notice: Option<String>,
    /// Says that another tab changed the same work. Unlike `notice`, it outlasts the next keystroke.
    pub conflict_notice: Option<&'static str>,
    /// The number of events to replay. `None` replays all.
    pub cursor: Option<u32>,
    pub selected_record: Option<u32>,
    /// Counts selections, so that selecting the same record again still scrolls to it.
    pub selection_count: u32,
    /// The step whose settings are open.
    pub step_index: usize,
    /// Whether the user or a link chose `step_index`, which otherwise is the last.
    pub is_step_selected: bool,
    /// The part of a job whose settings are open.
    pub part: Option<KeyPath>,
    /// Counts the selections of a part, so that selecting the same one again still scrolls to it.
    pub part_selection_count: u32,
    /// The table to list, if one was chosen.
    pub table: Option<String>,
    /// The file and the position that the Script tab shows, if one was chosen.
    pub script_location: Option<Location>,
    /// Counts those choices, so that choosing the same one again still scrolls to it.
    pub script_selection_count: u32,
    /// The SQL console's query. It may quote data, so it is kept out of the address bar.
    pub query: Option<String>,
    /// The scenario with which the draft is compared.
    pub pin: Option<Draft>,
    /// Counts pins, so that pinning the same text again reads a changed file.
    pub pin_count: u32,
    /// The options of the "What if…" tab, by link key.
    pub analysis_options: BTreeMap<&'static str, String>,
}

impl View {
    /// Shows what `request` specifies, and closes whatever belonged to the previous scenario.
    pub(super) fn restore(&mut self, request: OpenRequest, last_step_index: usize) {
        self.tab = request.tab;
        self.popup = None;
        self.is_first_visit = false;
        self.cursor = request.cursor;
        self.selected_record = request.selected_record;
        self.step_index = request.step_index.unwrap_or(usize::MAX).min(last_step_index);
        self.is_step_selected = request.step_index.is_some();
        self.part = None;
        self.table = None;
        self.script_location = None;
        self.query = request.query;
        // A pin outlasts the scenario, so that two examples can be compared.
        self.pin = request.pin.or(self.pin.take());
        self.analysis_options = request.analysis_options;
    }

    pub(super) fn reset_after_edit(&mut self, last_step_index: usize) {
        self.step_index = self.step_index.min(last_step_index);
        self.cursor = None;
        self.notice = None;
    }

    pub(super) fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        self.popup = None;
    }

    pub(super) fn select_record(&mut self, record_index: Option<u32>) {
        self.selected_record = record_index;
        self.selection_count += 1;
    }

    pub(super) fn select_step(&mut self, step_index: usize) {
        self.step_index = step_index;
        self.is_step_selected = true;
    }

    pub(super) fn select_part(&mut self, part: Option<KeyPath>) {
        self.part = part;
        self.part_selection_count += 1;
    }

    pub(super) fn show_table(&mut self, table_name: String) {
        self.tab = Tab::Tables;
        self.table = Some(table_name);
    }

    pub(super) fn show_script(&mut self, location: Location) {
        self.tab = Tab::Script;
        self.script_location = Some(location);
        self.script_selection_count += 1;
    }

    pub(super) fn set_pin(&mut self, pin: Option<Draft>) {
        self.pin = pin;
        self.pin_count += 1;
    }

    /// An empty `value` removes the option.
    pub(super) fn set_analysis_option(&mut self, key: &'static str, value: String) {
        if value.is_empty() {
            self.analysis_options.remove(key);
        } else {
            self.analysis_options.insert(key, value);
        }
    }

    pub(super) fn append_notices(&mut self, notes: Vec<String>) {
        let sentences = Vec::from_iter(self.notice.take().into_iter().chain(notes));
        self.notice = (!sentences.is_empty()).then(|| sentences.join(" "));
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HandoutKind {
    Worksheet,
    AnswerKey,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HelpTopic {
    Terms,
    Keys,
    Evidence,
    OtherLoaders,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Work,
    Present,
    Embed,
    Handout(HandoutKind),
}

impl Mode {
    pub const ALL: [Self; 5] = [
        Self::Work,
        Self::Present,
        Self::Embed,
        Self::Handout(HandoutKind::Worksheet),
        Self::Handout(HandoutKind::AnswerKey),
    ];

    /// The mode's value in a link, which is also the root element's CSS class.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Present => "present",
            Self::Embed => "embed",
            Self::Handout(HandoutKind::Worksheet) => "worksheet",
            Self::Handout(HandoutKind::AnswerKey) => "answers",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Popup {
    Share,
    Lessons,
    Drafts,
    Help(HelpTopic),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tab {
    Script,
    #[default]
    Log,
    Records,
    Tables,
    Timeline,
    WhatIf,
    Sql,
    Scenario,
}

impl Tab {
    /// Each tab with its value in a link and its label.
    pub const ALL: [(Self, &str, &str); 8] = [
        (Self::Script, "script", "Script"),
        (Self::Log, "log", "Log"),
        (Self::Records, "records", "Records"),
        (Self::Tables, "tables", "Tables"),
        (Self::Timeline, "timeline", "Timeline"),
        (Self::WhatIf, "what-if", "What if…"),
        (Self::Sql, "sql", "SQL"),
        (Self::Scenario, "file", "Scenario file"),
    ];

    /// Any other scenario has its scripts in the form, and its timeline above the tabs.
    pub fn needs_job(self) -> bool {
        matches!(self, Self::Script | Self::Timeline)
    }
}
