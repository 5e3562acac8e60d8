//! A source that is being prepared, one part after another.
//!
//! Validating a part is a pure function, so it can run on another thread, or in another worker that has an equal
//! preparation. Merging is in the order of the parts, so the result does not depend on who validated them.

use std::ops::Range;
use std::rc::Rc;

use super::record_validator::RecordValidator;
use super::{PreparedPart, PreparedSource, TableSchema};
use crate::Result;
use crate::source::{Binding, PartScanner, Records, ScanProgress, Source};

pub struct Preparation {
    prepared: PreparedSource,
    records: Records,
    progress: ScanProgress,
}

impl Preparation {
    pub(super) fn new(records: &Records, schema: Rc<TableSchema>, binding: Binding) -> Self {
        let prepared = PreparedSource::new_empty(records, schema, binding);
        Self { prepared, records: records.clone(), progress: records.source.start_scan() }
    }

    pub(crate) fn source(&self) -> &Source {
        &self.records.source
    }

    pub fn part_count(&self) -> usize {
        self.source().get_parts(0).count()
    }

    /// Returns the bytes of the source's file that validating `part_indexes` usually reads.
    pub fn get_file_range(&self, part_indexes: Range<usize>) -> Range<u64> {
        let range = self.source().get_parts(0).get_file_range(part_indexes);
        range.start as u64..range.end as u64
    }

    /// Returns a hash of all that [`Self::validate_part`] depends on, other than the bytes of the file.
    pub(crate) fn compute_fingerprint(&self) -> u64 {
        let PreparedSource { schema, binding, .. } = &self.prepared;
        let inputs = (&self.source().text, &self.source().layout, &schema.definition, binding);
        xxhash_rust::xxh3::xxh3_64(format!("{inputs:?}").as_bytes())
    }

    pub fn validate_part(&self, part_index: usize) -> PreparedPart {
        let PreparedSource { schema, binding, .. } = &self.prepared;
        let validator = RecordValidator::new(schema, binding);
        let parts = self.source().get_parts(binding.field_count);
        PreparedPart(parts.scan(part_index, None, |scanner| validator.validate_part(scanner)).ok())
    }

    /// Adds the next part.
    ///
    /// # Errors
    ///
    /// If the source cannot be read. The preparation is then of no further use.
    pub fn merge_part(&mut self, part: PreparedPart) -> Result<()> {
        let PreparedSource { schema, binding, .. } = &self.prepared;
        let validator = RecordValidator::new(schema, binding);
        let source = &self.records.source;
        let validate = |scanner: &mut PartScanner<'_>| validator.validate_part(scanner);
        let part = source.merge_part(&mut self.progress, part.0, binding.field_count, validate)?;
        self.prepared.append_part(part);
        Ok(())
    }

    /// Validates the parts that have not been merged, and then again the records that are mutated.
    pub(super) fn complete(self) -> Result<PreparedSource> {
        let Self { mut prepared, records, progress } = self;
        let schema = prepared.schema.clone();
        let binding = prepared.binding.clone();
        let validator = RecordValidator::new(&schema, &binding);
        records.source.complete_scan(
            progress,
            binding.field_count,
            |scanner| validator.validate_part(scanner),
            |part| prepared.append_part(part),
        )?;
        prepared.update_incrementally(&records, &binding);
        schema.interners.iter().for_each(|interner| interner.borrow_mut().free_large_table());
        Ok(prepared)
    }
}
