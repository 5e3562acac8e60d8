//! The identity values that a PostgreSQL statement gives its rows, computed without changing any sequence.

use super::Server;
use crate::catalog::Violation;
use crate::prepare::ValidationResult;
use crate::storage::SequenceState;
use crate::trace::{LoadPosition, PositionRange};
use crate::types::Value;

impl Server<'_> {
    /// Numbers the rows at `positions` of the open batch, and returns the first result of `visit`. The sequences start
    /// from `states`, and are then restored.
    pub(super) fn find_in_numbered_rows<T>(
        &mut self,
        states: &[(usize, SequenceState)],
        positions: PositionRange,
        mut visit: impl FnMut(LoadPosition, Vec<Value<'static>>) -> Option<T>,
    ) -> Option<T> {
        let load = self.trace.get_load(self.connection.batch.load);
        let current_states = self.database.list_sequence_states(load.table);
        states.iter().for_each(|&(index, state)| self.database.set_sequence_state(index, state));
        let found = positions.into_iter().find_map(|position| {
            let index = load.get_index(position);
            let result = load.prepared.validation_result(index);
            if matches!(result, ValidationResult::Invalid(violation) if violation.kind.is_parse_error()) {
                // The statement gets past such a record only by skipping it, which still uses a value.
                self.database.discard_identities(load.table, |column| load.prepared.takes_default(index, column));
                return None;
            }
            let mut row = load.prepared.read_row(index);
            self.database
                .assign_identities(load.table, &mut row, |column| load.prepared.takes_default(index, column))
                .ok()?;
            visit(position, row)
        });
        current_states.into_iter().for_each(|(index, state)| self.database.set_sequence_state(index, state));
        found
    }

    /// Returns the first of `positions` whose generated identity value violates a CHECK. Validation cannot know that value.
    pub(super) fn find_numbered_violation(&mut self, positions: PositionRange) -> Option<(LoadPosition, Violation)> {
        let load = self.get_load(self.connection.batch.load);
        let schema = load.prepared.schema.clone();
        let table = &schema.definition;
        let mut checked_columns = table.checks.iter().flat_map(|check| check.condition.collect_columns());
        if load.is_whole_row || !checked_columns.any(|index| table.columns[index].identity.is_some()) {
            return None;
        }
        let states = self.database.list_sequence_states(load.table);
        self.find_in_numbered_rows(&states, positions, |position, row| Some((position, table.check_row(&row).err()?)))
    }
}
