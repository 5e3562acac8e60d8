//! Decides which of up to 64 consecutive records a range insert accepts, with a bit for each record in a mask.
//!
//! Tight loops find those that certainly succeed: the uncontended ones whose parents exist and whose keys no earlier row
//! has. The others are invalid, lack a parent or may be duplicates. Each of those kinds has a loop of its own, since in
//! one loop the kind of the next record would be an unpredictable branch.

use super::{Database, Rejection, RejectionPolicy, RowDataRef, RowId, TableId};
use crate::catalog::{TableDefinition, Violation};
use crate::prepare::ValidationResult;
use crate::types::ViolationKind;

/// Consecutive records, of which the first is at `offset` of its range.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub table_id: TableId,
    pub first: RowDataRef,
    pub offset: u32,
    pub length: u32,
    pub policy: RejectionPolicy,
}

/// What is known about the records of a block.
struct BlockResults<'a> {
    table: &'a TableDefinition,
    policy: RejectionPolicy,
    /// The records before the first at which the insert stops.
    checked: u64,
    accepted: u64,
    rejected: u64,
    tolerated: u64,
    /// Meaningful for the rejected records.
    violations: [Violation; u64::BITS as usize],
}

impl BlockResults<'_> {
    /// Returns the first of `records` that is checked and has no result yet.
    #[inline(always)]
    fn find_undecided(&self, records: u64) -> Option<u32> {
        (records & self.checked & !self.accepted & !self.rejected).lowest_one()
    }

    #[inline(always)]
    fn stop_at(&mut self, offset: u32) {
        self.checked &= (1 << offset) - 1;
    }

    /// Rejects each of `records`, which is not empty, or stops at the first if the policy does not select `violation`.
    #[inline(never)]
    fn reject(&mut self, mut records: u64, violation: Violation) {
        if (self.policy.is_tolerated)(self.table, violation) {
            self.tolerated |= records;
        } else if !self.policy.is_survivable.is_some_and(|is_survivable| is_survivable(self.table, violation)) {
            return self.stop_at(records.trailing_zeros());
        }
        self.rejected |= records;
        while let Some(offset) = records.lowest_one() {
            self.violations[offset as usize] = violation;
            records &= records - 1;
        }
    }
}

impl Database {
    /// Returns a bit for each accepted record of `block`, and the number of records before the one at which it stopped.
    /// It indexes those that are contended, so the caller must append the rows.
    #[inline(never)]
    pub(super) fn check_block(&self, block: Block, rejections: &mut Vec<Rejection>) -> (u64, u32) {
        let Block { table_id, first, length, .. } = block;
        let table = self.table(table_id);
        let checked_count = if self.get_session_state().skips_foreign_keys { 0 } else { table.parents.len() };
        let with_parents = (0..checked_count).fold(u64::MAX, |mask, index| mask & self.find_children(block, index));
        let indexes = table.get_indexes_for(first);
        let mut unique = table.row_data.segment(first.segment_id()).get_uncontended_mask(first.index());
        if table.backlog_start.get() > 0 {
            unique &= !indexes.borrow().find_duplicates(table.row_data.get_range_key_ids(first, length));
        }
        let all = u64::MAX >> (u64::BITS - length);
        if all & unique & with_parents == all {
            return (all, length);
        }
        self.check_remaining_records(block, unique, with_parents, rejections)
    }

    /// `unique` has the valid records that are certainly no duplicates.
    #[inline(never)]
    fn check_remaining_records(
        &self,
        block: Block,
        unique: u64,
        with_parents: u64,
        rejections: &mut Vec<Rejection>,
    ) -> (u64, u32) {
        let Block { table_id, first, length, policy, .. } = block;
        let table = self.table(table_id);
        let prepared = table.row_data.segment(first.segment_id());
        let mut results = BlockResults {
            table: table.definition(),
            policy,
            checked: u64::MAX >> (u64::BITS - length),
            accepted: unique & with_parents,
            rejected: 0,
            tolerated: 0,
            violations: [Violation::new(ViolationKind::DuplicateKey, 0); _],
        };
        // An earlier record of this block may be the parent, and a deferred check is no error yet.
        let can_reject = !(self.has_partitioned_tables || self.has_deferrable_constraints || self.defers_foreign_keys)
            && !self.has_self_reference(table_id);
        let mut valid = unique;
        while let Some(offset) = results.find_undecided(!valid) {
            let (result, records) = prepared.find_same_results(first.index(), offset);
            match result {
                ValidationResult::Valid => valid |= records,
                ValidationResult::Invalid(violation) if can_reject => results.reject(records, violation),
                _ => results.stop_at(offset),
            }
        }
        if let Some(offset) = results.find_undecided(!with_parents).filter(|_| !can_reject) {
            results.stop_at(offset);
        }
        if results.find_undecided(unique).is_some() {
            self.check_orphans(block, unique & !with_parents, &mut results);
        }
        self.check_possible_duplicates(block, with_parents, can_reject, &mut results);
        let BlockResults { checked, accepted, tolerated, violations, .. } = results;
        let mut rejected = results.rejected & checked;
        rejections.extend((0..rejected.count_ones()).map(move |_| {
            let offset = rejected.trailing_zeros() % u64::BITS;
            rejected &= rejected.wrapping_sub(1);
            let is_tolerated = tolerated >> offset & 1 == 1;
            Rejection { offset: block.offset + offset, violation: violations[offset as usize], is_tolerated }
        }));
        (accepted & checked, checked.count_ones())
    }

    /// Decides `orphans`, which are no duplicates and lack a parent.
    #[inline(always)]
    fn check_orphans(&self, block: Block, mut orphans: u64, results: &mut BlockResults<'_>) {
        let table = self.table(block.table_id);
        for index in
            (0..table.parents.len()).filter(|&index| self.is_foreign_key_due(block.table_id, index, block.table_id))
        {
            let children = match table.parents.len() {
                1 => 0,
                _ => self.find_children(block, index),
            };
            if orphans & !children != 0 {
                results.reject(orphans & !children, Violation::new(ViolationKind::ForeignKey, index));
            }
            orphans &= children;
        }
        results.accepted |= orphans;
    }

    /// Decides the remaining records in order, since each may be a duplicate of an earlier one.
    #[inline(always)]
    fn check_possible_duplicates(
        &self,
        block: Block,
        with_parents: u64,
        can_reject: bool,
        results: &mut BlockResults<'_>,
    ) {
        let Block { table_id, first, .. } = block;
        let table = self.table(table_id);
        let prepared = table.row_data.segment(first.segment_id());
        let indexes = &mut *table.indexes.borrow_mut();
        while let Some(offset) = results.find_undecided(u64::MAX) {
            let bit = 1 << offset;
            let data_ref = RowDataRef::new(first.segment_id(), first.index() + offset);
            let key_ids = table.key_ids(data_ref);
            let duplicate =
                indexes.find_duplicate_key(key_ids).map(|index| Violation::new(ViolationKind::DuplicateKey, index));
            let violation = match duplicate {
                Some(_) if !can_reject => return results.stop_at(offset),
                _ if with_parents & bit != 0 => duplicate,
                Some(_) => self.find_earlier_violation(table_id, data_ref).or(duplicate),
                None => self.check_foreign_keys(table_id, key_ids).err(),
            };
            if let Some(violation) = violation {
                results.reject(bit, violation);
                continue;
            }
            if !prepared.is_uncontended(data_ref.index()) {
                let row_index = table.rows().len() + (results.accepted & (bit - 1)).count_ones() as usize;
                indexes.insert(key_ids, RowId::new(row_index), &table.schema);
            }
            results.accepted |= bit;
        }
    }

    /// Returns a bit for each record of `block` that satisfies a foreign key with existing rows.
    #[inline(always)]
    fn find_children(&self, Block { table_id, first, length, .. }: Block, foreign_key_index: usize) -> u64 {
        let table = self.table(table_id);
        let prepared = table.row_data.segment(first.segment_id());
        let (parent_id, parent_key_index) = table.parents[foreign_key_index];
        let stride = table.schema.key_count();
        let key_index = stride - table.parents.len() + foreign_key_index;
        let indexes = self.table(parent_id).get_indexes();
        let check_records = |first_index: u32, record_count: u32| {
            let key_ids = &prepared.get_range_key_ids(first_index, record_count)[key_index..];
            indexes.find_satisfied_references(parent_key_index, key_ids, stride, self.get_visibility_limit(parent_id))
        };
        match indexes.snapshot_id {
            Some(snapshot_id) => prepared.get_child_mask(foreign_key_index, snapshot_id, first.index(), &check_records),
            None => check_records(first.index(), length),
        }
    }
}
