//! What statements did with the rows of each record, from which a record's outcome after staging is decided.
//!
//! A statement leaves a note on each table that it reads, and on each record for which it knows more. The latest note
//! applies. Notes are not rolled back: a record that was written and never had a committed row there was undone.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Database, RecordId, RowState, TableId};
use crate::catalog::DatabaseError;
use crate::sql::SelectItem;

const MIN_COMPACTED_NOTE_COUNT: usize = 1 << 22;

#[derive(Debug, Clone, PartialEq)]
pub enum StagingEvent {
    /// A query read the row without passing it on to a write.
    Read,
    /// The clause with this name filtered the row out.
    LeftOut(&'static str),
    /// A DELETE removed the row before any statement had passed it on.
    Deleted,
    /// A SET table discarded the row as a duplicate.
    Discarded,
    Written,
    /// The statement failed on another record, or else on none in particular.
    StatementFailed {
        has_rejected_record: bool,
    },
    Rejected(Box<DatabaseError>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct LocatedEvent {
    pub event: StagingEvent,
    pub line: u32,
    pub file: Option<String>,
    /// The table that the statement writes.
    pub target: Option<TableId>,
}

/// The notes of a running statement.
#[derive(Default)]
pub struct StatementNotes {
    events: Vec<(StagingEvent, u32)>,
    tables: Vec<(TableId, StagingEvent, u32)>,
    /// Each with an index into `events`.
    records: Vec<(RecordId, u32)>,
    leaders: Vec<(RecordId, RecordId)>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct StagingLog {
    /// In order of time. A statement's notes on tables precede those on records.
    events: Vec<LocatedEvent>,
    /// For each table, its notes as an event's index and the indexes of the rows that the statement could see.
    tables: BTreeMap<TableId, Vec<(u32, Range<usize>)>>,
    /// Each record's latest note.
    records: Vec<Option<u32>>,
    leaders: Vec<Option<RecordId>>,
    /// For each table, the distinct select lists by which rows were inserted into it.
    select_lists: BTreeMap<TableId, Vec<Vec<SelectItem>>>,
}

/// What has become of one record's committed rows.
#[derive(Debug, Clone, Copy, Default)]
pub struct RecordHistory {
    pub has_live_row: bool,
    pub has_permanent_row: bool,
    /// Whether it had a row in a temporary table.
    pub has_temporary_row: bool,
    /// The index of the event that applies to it.
    pub event_index: Option<u32>,
    /// The record into whose row a join, GROUP BY or DISTINCT merged it.
    pub leader: Option<RecordId>,
}

impl StatementNotes {
    pub fn add_record_note(&mut self, record: RecordId, event: StagingEvent, line: u32) {
        let entry = (event, line);
        let index = self.events.iter().position(|known| *known == entry).unwrap_or_else(|| {
            self.events.push(entry);
            self.events.len() - 1
        });
        push_note(&mut self.records, record, index as u32);
    }

    pub fn add_leader(&mut self, record: RecordId, leader: RecordId) {
        push_note(&mut self.leaders, record, leader);
    }

    pub fn add_table_note(&mut self, table_id: TableId, event: StagingEvent, line: u32) {
        match self.tables.iter_mut().find(|(known_id, ..)| *known_id == table_id) {
            None => self.tables.push((table_id, event, line)),
            Some(note) if note.1 == StagingEvent::Read => *note = (table_id, event, line),
            Some(_) => {}
        }
    }

    pub fn replace_with_failure(&mut self, record: Option<RecordId>, error: &DatabaseError, line: u32) {
        *self = Self { tables: std::mem::take(&mut self.tables), ..Self::default() };
        for (_, event, event_line) in self.tables.iter_mut().filter(|(_, event, _)| *event != StagingEvent::Read) {
            *event = StagingEvent::StatementFailed { has_rejected_record: record.is_some() };
            *event_line = line;
        }
        if let Some(record) = record {
            self.add_record_note(record, StagingEvent::Rejected(error.clone().into()), line);
        }
    }
}

/// Appends a note. A join makes one for each pair of rows, so a full list first drops all but each record's last.
#[inline]
fn push_note<T: Copy>(notes: &mut Vec<(RecordId, T)>, record: RecordId, note: T) {
    if notes.len() == notes.capacity() && notes.len() >= MIN_COMPACTED_NOTE_COUNT {
        let mut latest = Vec::new();
        notes.drain(..).for_each(|(record, note)| *get_entry(&mut latest, record) = Some(note));
        notes.extend((0..).zip(latest).filter_map(|(index, note)| Some((RecordId::new(index), note?))));
        notes.reserve(notes.len());
    }
    notes.push((record, note));
}

/// Returns the entry of `record`, and grows `entries` to hold it.
fn get_entry<T: Clone>(entries: &mut Vec<Option<T>>, record: RecordId) -> &mut Option<T> {
    entries.resize(entries.len().max(record.index() + 1), None);
    &mut entries[record.index()]
}

impl Database {
    /// Adds the notes of a statement that writes `target`.
    pub(crate) fn record_staging_notes(&mut self, notes: StatementNotes, target: Option<TableId>) {
        let file = self.get_script_file().map(str::to_owned);
        let locate = |event, line| LocatedEvent { event, line, file: file.clone(), target };
        let log = &mut self.staging;
        for (table_id, event, line) in notes.tables {
            let rows = self.tables[table_id.index()].rows();
            let table_notes = log.tables.entry(table_id).or_default();
            // The rows of earlier batches, which a TRUNCATE has removed, keep their earlier notes.
            let start = table_notes.last().map_or(0, |(_, range)| range.start.min(rows.len()));
            let start = start + rows.iter_from(start).take_while(|row| row.state != RowState::Live).count();
            table_notes.push((log.events.len() as u32, start..rows.len()));
            log.events.push(locate(event, line));
        }
        let first_index = log.events.len() as u32;
        log.events.extend(notes.events.into_iter().map(|(event, line)| locate(event, line)));
        for (record, index) in notes.records {
            *get_entry(&mut log.records, record) = Some(first_index + index);
        }
        for (record, leader) in notes.leaders {
            *get_entry(&mut log.leaders, record) = Some(leader);
        }
    }

    /// Notes that `items` are inserted into `table_id`. Returns whether a record's further row is no copy of its first,
    /// because that came from another select list, or because `reads_target` and `items` are more than a wildcard.
    pub(crate) fn add_select_list(&mut self, table_id: TableId, items: &[SelectItem], reads_target: bool) -> bool {
        let lists = self.staging.select_lists.entry(table_id).or_default();
        let is_new = lists.iter().all(|list| list != items);
        lists.extend(is_new.then(|| items.to_vec()));
        is_new && (lists.len() > 1 || (reads_target && !matches!(items, [SelectItem::Wildcard(_)])))
    }

    /// Whether a statement has tried to pass the row at `row_index` of `table_id` on to a write.
    pub(crate) fn is_passed_on(&self, table_id: TableId, row_index: usize) -> bool {
        let notes = self.staging.tables.get(&table_id).into_iter().flatten().rev();
        let mut later_notes = notes.take_while(|(_, range)| range.end > row_index);
        later_notes.any(|(index, _)| self.get_staging_event(*index).event != StagingEvent::Read)
    }

    pub(crate) fn get_staging_event(&self, index: u32) -> &LocatedEvent {
        &self.staging.events[index as usize]
    }

    /// Returns each record's history, or nothing if no record can have been staged.
    pub(crate) fn list_record_histories(&self, record_count: u32) -> Vec<RecordHistory> {
        let log = &self.staging;
        let is_read = |index: u32| log.events[index as usize].event == StagingEvent::Read;
        let is_temporary = |table: &super::Table| table.definition().declaration.durability.is_temporary();
        let has_temporary_rows = self.tables.iter().any(|table| is_temporary(table) && !table.rows().is_empty());
        let has_left_out_record = log.events.iter().any(|located| matches!(located.event, StagingEvent::LeftOut(_)));
        if !has_temporary_rows
            && !has_left_out_record
            && log.tables.values().flatten().all(|(index, _)| is_read(*index))
        {
            return Vec::new();
        }
        let mut histories = vec![RecordHistory::default(); record_count as usize];
        // A read explains a record only if nothing else does.
        let rank = |index: &Option<u32>| index.map(|index| (!is_read(index), index));
        for (table_id, table) in self.all_tables() {
            let notes = log.tables.get(&table_id).map_or(&[][..], Vec::as_slice);
            let mut row_events = vec![None; if notes.is_empty() { 0 } else { table.rows().len() }];
            for reads_only in [true, false] {
                let mut end = row_events.len();
                for (index, range) in notes.iter().rev().filter(|(index, _)| is_read(*index) == reads_only) {
                    row_events[range.start.min(end).min(range.end)..range.end.min(end)].fill(Some(*index));
                    end = end.min(range.start);
                }
            }
            for (row_index, (row, is_live)) in table.rows().iter().zip(table.compute_live_versions()).enumerate() {
                let Some(history) = row.record.map(|record| &mut histories[record.index()]) else { continue };
                history.has_live_row |= is_live;
                history.has_permanent_row |= !is_temporary(table);
                history.has_temporary_row |= is_temporary(table);
                history.event_index =
                    std::cmp::max_by_key(history.event_index, row_events.get(row_index).copied().flatten(), rank);
            }
        }
        for (history, &index) in histories.iter_mut().zip(&log.records) {
            // A later statement's note on the table does not apply to a row that was gone by then.
            let is_deleted = index.is_some_and(|index| log.events[index as usize].event == StagingEvent::Deleted);
            history.event_index =
                if is_deleted { index } else { std::cmp::max_by_key(history.event_index, index, rank) };
        }
        histories.iter_mut().zip(&log.leaders).for_each(|(history, leader)| history.leader = *leader);
        histories
    }
}
