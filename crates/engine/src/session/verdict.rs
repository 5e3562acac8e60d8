//! What a loader tells the server for the verdict alone. None of it adds an event.

use super::Server;
use crate::sql::Unchecked;
use crate::storage::RecordId;
use crate::trace::{ClientError, LoadId, Selection};

impl Server<'_> {
    /// Records a construct that is not simulated.
    pub(crate) fn record_unchecked(&mut self, item: Unchecked) {
        self.database.record_unchecked(item);
    }

    /// Notes that a command which is not simulated may have written any table.
    pub(crate) fn mark_rows_uncertain(&mut self) {
        self.database.mark_rows_uncertain(None);
    }

    /// Sets the file of the unchecked items that are recorded from now on, and returns the previous one.
    pub(crate) fn set_script_file(&mut self, file: Option<String>) -> Option<String> {
        self.database.set_script_file(file)
    }

    /// Sets the line, in the running script's file, that the statements from now on are reported at.
    pub(crate) fn set_script_line(&mut self, line: u32) {
        self.script_line = Some(line);
        if self.options.skip_events {
            return;
        }
        let first_event = self.trace.event_count;
        let step = self.get_step_index();
        let name = self.database.get_script_file();
        let positions = &mut self.trace.script_positions;
        let shared_name = positions.last().and_then(|last| last.file.clone()).filter(|file| Some(&**file) == name);
        let file = shared_name.or_else(|| name.map(Into::into));
        positions.pop_if(|last| last.first_event == first_event);
        positions.push(crate::trace::ScriptPosition { first_event, step, file, line });
    }

    /// Records `message`, at the current script line, as the cause of the step's exit code unless it has an earlier one.
    pub(crate) fn record_client_error(&mut self, message: &str) {
        let file = self.database.get_script_file().map(str::to_owned);
        let error = ClientError { message: message.to_owned(), file, line: self.script_line };
        self.step.client_error.get_or_insert(error.into());
    }

    /// Marks the error of the last statement, if it has one, as expected by the job.
    pub(crate) fn mark_last_error_expected(&mut self) {
        if let Some(statement) = self.trace.statements.last_mut() {
            statement.is_error_expected = true;
        }
    }

    /// Notes that the step's exit code, if it is not 0, has another cause than a rejected record.
    pub(crate) fn mark_exit_independent_of_records(&mut self) {
        self.step.is_exit_independent_of_records = true;
    }

    /// Marks the records at `indexes` of the source of `load` as left out on purpose.
    pub(crate) fn mark_filtered(&mut self, load: LoadId, indexes: impl IntoIterator<Item = u32>) {
        let first_record = self.trace.get_load(load).first_record;
        for index in indexes {
            self.ledger.mark_filtered(RecordId::new(first_record + index));
        }
    }

    /// Marks the records that the new load `id` does not select as left out on purpose.
    ///
    /// A later load of the same source resumes the first, so a record that it skips is lost and not filtered.
    pub(super) fn mark_unselected_as_filtered(&mut self, id: LoadId) {
        let load = self.trace.get_load(id);
        if self.trace.loads[..usize::from(id.0)].iter().any(|earlier| earlier.source == load.source) {
            return;
        }
        let record_count = load.prepared.record_count();
        match &load.selection {
            Selection::From(first) => self.mark_filtered(id, 0..record_count.min(*first)),
            Selection::Listed(indexes) => {
                let mut is_selected = vec![false; record_count as usize];
                indexes.iter().for_each(|&index| is_selected[index as usize] = true);
                self.mark_filtered(id, (0..record_count).filter(|&index| !is_selected[index as usize]));
            }
        }
    }
}
