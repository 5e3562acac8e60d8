//! How a task ends, and what it has counted.

use crate::trace::{Load, LoadPosition, Operation};

#[derive(Debug, Clone, Default)]
pub struct TaskOutcome {
    pub end: TaskEnd,
    /// One for each import that the task has started.
    pub imports: Vec<ImportStatistics>,
    /// One for each target table.
    pub tables: Vec<TableStatistics>,
    /// See [`super::BulkTask::keeps_empty_error_tables`].
    pub keeps_empty_error_tables: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TaskEnd {
    /// It has applied its records, however many went to error tables.
    #[default]
    Completed,
    /// It has acquired its records, and left them for a later job to apply.
    Paused,
    /// The database refused it before it sent a record.
    Rejected,
    /// A fault, a reader error or the error limit stopped it. It can be restarted.
    Stopped,
    /// It was skipped, since it is not simulated.
    Unchecked,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct ImportStatistics {
    /// The lines before the range of records.
    pub skipped_count: u32,
    /// The records of that range that the client has read.
    pub read_count: u32,
    /// Those with a reader error.
    pub rejected_count: u32,
    /// Those that satisfy no APPLY condition.
    pub unapplied_count: u32,
    /// How often a record satisfied an APPLY condition.
    pub apply_count: u32,
}

/// The changed rows are those of this run. The error rows of a bulk task include those of the run that it restarts.
#[derive(Debug, Clone, Default)]
pub struct TableStatistics {
    pub name: String,
    /// The names of ET and UV. Empty in the Stream protocol.
    pub error_table_names: Vec<String>,
    pub inserted_count: u32,
    pub updated_count: u32,
    pub deleted_count: u32,
    /// The rows in ET, or those that the table's statements added to the Stream protocol's error table.
    pub error_count: u32,
    /// The rows in UV.
    pub violation_count: u32,
    /// The rows that the Load protocol discarded.
    pub identical_count: u32,
}

impl TaskOutcome {
    /// The outcome of a task that has sent no record.
    pub(super) fn from_end(end: TaskEnd) -> Self {
        Self { end, ..Self::default() }
    }

    /// The outcome that the task would have if each record that it rejected or discarded were inserted.
    pub fn without_rejections(mut self) -> Self {
        let mut unread_count = 0;
        for import in &mut self.imports {
            unread_count += import.rejected_count;
            import.apply_count = import.apply_count.saturating_add(std::mem::take(&mut import.rejected_count));
        }
        for table in &mut self.tables {
            let counts =
                [&mut table.error_count, &mut table.violation_count, &mut table.identical_count].map(std::mem::take);
            table.inserted_count =
                counts.into_iter().fold(table.inserted_count.saturating_add(unread_count), u32::saturating_add);
        }
        self
    }

    /// Sums one count over all imports.
    pub fn sum_imports(&self, get_count: impl Fn(&ImportStatistics) -> u32) -> u32 {
        self.imports.iter().map(get_count).fold(0, u32::saturating_add)
    }

    /// Sums one count over all tables.
    pub fn sum_tables(&self, get_count: impl Fn(&TableStatistics) -> u32) -> u32 {
        self.tables.iter().map(get_count).fold(0, u32::saturating_add)
    }

    /// The records that the client has sent to the database.
    pub fn count_sent_records(&self) -> u32 {
        self.sum_imports(|import| import.read_count - import.rejected_count - import.unapplied_count)
    }
}

impl TableStatistics {
    /// Counts the rows that the record at `position` has changed, and returns their number. `has_found_row` is for an upsert.
    #[inline]
    pub(super) fn count_change(&mut self, load: &Load, position: LoadPosition, has_found_row: bool) -> u32 {
        let counter = match load.operation {
            Operation::Upsert if has_found_row => &mut self.updated_count,
            Operation::Insert | Operation::Upsert => {
                self.inserted_count += 1;
                return 1;
            }
            Operation::Update => &mut self.updated_count,
            Operation::Delete => &mut self.deleted_count,
        };
        let row_count = load.changed_row_counts.borrow().get(&position).copied().unwrap_or(1);
        *counter = counter.saturating_add(row_count);
        row_count
    }
}
