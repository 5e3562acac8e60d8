//! The state that a script's log and later steps need.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::program::Line;
use crate::source::FileData;
use crate::trace::EventId;

#[derive(Debug, Default)]
pub(super) struct ScriptState {
    /// In ascending order of events.
    pub command_starts: Vec<CommandStart>,
    /// By file name, what a COPY has written last. `None` if that is not known.
    pub written_files: BTreeMap<String, Option<FileData>>,
}

#[derive(Debug)]
pub(super) struct CommandStart {
    /// The first event of the command.
    pub event: EventId,
    pub line: Rc<Line>,
    /// The line that psql has read up to, which its messages name.
    pub line_number: u32,
}

impl ScriptState {
    pub fn is_command_start(&self, event: EventId) -> bool {
        self.find_command(event).is_some_and(|start| start.event == event)
    }

    /// Returns the command that caused `event`.
    pub fn find_command(&self, event: EventId) -> Option<&CommandStart> {
        self.command_starts[..self.command_starts.partition_point(|start| start.event <= event)].last()
    }
}
