//! The schemas, prepared sources and join indexes that are reused from one replay to the next.

use std::rc::{Rc, Weak};

use super::{JoinIndex, Preparation, PreparedSource, SchemaCache, TableSchema};
use crate::source::{Binding, FileData, Records};
use crate::{Result, ScenarioError};

/// The parent source and the child source of a join, each with the index of its key column.
type JoinCacheKey = [(Weak<PreparedSource>, usize); 2];

#[derive(Default)]
pub struct PreparationCache {
    pub schemas: SchemaCache,
    prepared_sources: Vec<Rc<PreparedSource>>,
    join_indexes: Vec<(JoinCacheKey, Rc<JoinIndex>)>,
    /// While a source of one of these files needs preparing, `prepare_source` fails and leaves it in `deferred`.
    pub(crate) deferred_files: Vec<FileData>,
    pub(crate) deferred: Option<Preparation>,
}

impl PreparationCache {
    /// Returns `records` prepared for `schema`: from the cache, by updating a similar entry, or else from scratch.
    pub(crate) fn prepare_source(
        &mut self,
        records: &Records,
        schema: &Rc<TableSchema>,
        binding: Binding,
    ) -> Result<Rc<PreparedSource>> {
        let is_similar = |cached: &Rc<PreparedSource>| cached.can_update_incrementally(records, schema, &binding);
        let is_identical = |cached: &&Rc<PreparedSource>| {
            let has_same_mutations = Rc::ptr_eq(&cached.records.mutations, &records.mutations)
                || cached.records.mutations == records.mutations;
            is_similar(cached) && cached.binding == binding && has_same_mutations
        };
        if let Some(cached) = self.prepared_sources.iter().find(is_identical) {
            return Ok(cached.clone());
        }
        let prepared = match self.prepared_sources.iter().rposition(is_similar) {
            Some(index) => {
                // An entry that no run references is removed first, so that `make_mut` updates it without a copy.
                let is_unused = Rc::strong_count(&self.prepared_sources[index]) == 1;
                let mut prepared =
                    if is_unused { self.prepared_sources.remove(index) } else { self.prepared_sources[index].clone() };
                Rc::make_mut(&mut prepared).update_incrementally(records, &binding);
                prepared
            }
            None if self.deferred_files.iter().any(|file| records.source.text.is_read_from(file)) => {
                self.deferred.get_or_insert_with(|| Preparation::new(records, schema.clone(), binding));
                return Err(ScenarioError::new("The preparation of this source is deferred."));
            }
            None => Rc::new(PreparedSource::new(records, schema.clone(), binding)?),
        };
        self.prepared_sources.push(prepared.clone());
        Ok(prepared)
    }

    pub(crate) fn insert_completed(&mut self, preparation: Preparation) -> Result<()> {
        self.prepared_sources.push(preparation.complete()?.into());
        Ok(())
    }

    /// `inputs` are the parent source and the child source, each with the index of its key column.
    pub(crate) fn get_join_index(&mut self, inputs: [(&Rc<PreparedSource>, usize); 2]) -> Rc<JoinIndex> {
        let key: JoinCacheKey = inputs.map(|(prepared, column_index)| (Rc::downgrade(prepared), column_index));
        let is_match = |cached_key: &JoinCacheKey| {
            cached_key.iter().zip(&key).all(|((cached_source, cached_column), (source, column))| {
                cached_source.ptr_eq(source) && cached_column == column
            })
        };
        if let Some((_, join_index)) = self.join_indexes.iter().find(|(cached_key, _)| is_match(cached_key)) {
            return join_index.clone();
        }
        let [parent, child] = inputs.map(|(prepared, column_index)| (&**prepared, column_index));
        let join_index = Rc::new(JoinIndex::new(parent, child));
        self.join_indexes.push((key, join_index.clone()));
        join_index
    }

    pub(crate) fn clear(&mut self) {
        *self = Self { deferred_files: std::mem::take(&mut self.deferred_files), ..Self::default() };
    }

    /// Evicts the entries that no run references.
    pub fn evict_unused(&mut self) {
        self.prepared_sources.retain(|prepared| Rc::strong_count(prepared) > 1);
        self.join_indexes.retain(|(key, _)| key.iter().all(|(prepared, _)| prepared.strong_count() > 0));
        self.schemas.evict_unused();
    }
}
