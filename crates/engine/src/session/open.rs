//! Opening a load: finding its table, preparing its source, and selecting its records.

use super::request::Request;
use super::{Interrupt, LoadSpec, RejectStep, Server, SourceHandle};
use crate::catalog::{Key, KeyRole, StatementError, TableAccess, TableDefinition};
use crate::prepare::ValidationResult;
use crate::sql::{Unchecked, is_same_name};
use crate::storage::{Numbering, RecordId};
use crate::text::format_thousands;
use crate::trace::{
    Load, LoadId, LoadPosition, Operation, RecordFilter, RecordOutcome, RowCountsByRecord, RowLookup, Selection,
};
use crate::{ScenarioError, limits};

/// A table numbers its segments with 16 bits, and a load may need two.
const MAX_LOAD_COUNT: usize = u16::MAX as usize / 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LoadKind {
    /// It sends batches in transactions.
    Transactional,
    /// It acquires all its records before it applies any, and handles persistent locks itself.
    Bulk,
}

/// The response is `None` if the table is missing or locked, which is then in the trace.
pub struct OpenLoad<'a> {
    pub(crate) target: &'a LoadSpec,
    pub kind: LoadKind,
    pub(crate) skip_count: u32,
    pub filter: Option<RecordFilter>,
}

impl<'a> OpenLoad<'a> {
    /// A transactional load of every record.
    pub fn new(target: &'a LoadSpec) -> Self {
        Self { target, kind: LoadKind::Transactional, skip_count: 0, filter: None }
    }
}

impl Request for OpenLoad<'_> {
    type Response = Option<LoadId>;
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<Option<LoadId>, Interrupt> {
        if let Some(id) = server.take_reopened_load() {
            return Ok(Some(id));
        }
        let table = self
            .target
            .resolve_table(&server.database)
            .ok()
            .filter(|_| !self.target.is_client_table && self.kind != LoadKind::Bulk);
        if let Some(error) = table.and_then(|table| server.database.table(table).check_access(TableAccess::Write).err())
        {
            server.execute(RejectStep(&error))?;
            return Ok(None);
        }
        let Some(id) = server.add_load(self.target)? else { return Ok(None) };
        let selection = server.select_records(server.get_load(id), &self);
        let load = server.trace.get_load_mut(id);
        load.selection = selection;
        load.is_bulk = self.kind == LoadKind::Bulk;
        if self.filter.is_none() {
            server.mark_unselected_as_filtered(id);
        }
        server.arm_faults(id);
        Ok(Some(id))
    }
}

/// Opens the details of the load `parent`, joined on the column `key` and in the order of their parents.
pub struct OpenNestedLoad<'a> {
    pub parent: LoadId,
    pub target: &'a LoadSpec,
    pub key: &'a str,
}

pub struct NestedLoad {
    pub load: LoadId,
    /// By the parent's position, the position of its first detail. One more entry ends the last.
    pub starts: Vec<LoadPosition>,
}

impl Request for OpenNestedLoad<'_> {
    type Response = Option<NestedLoad>;
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<Option<NestedLoad>, Interrupt> {
        let Some(id) = server.add_load(self.target)? else { return Ok(None) };
        let build_error = |message: String| ScenarioError::with_path(self.target.key.child("key"), message);
        let find_key_column = |load: LoadId| {
            let prepared = &server.trace.get_load(load).prepared;
            let table = &prepared.schema.definition;
            let column = table.find_column(self.key).filter(|&column| prepared.binding.field_indexes[column].is_some());
            column.map(|column| (prepared, column)).ok_or_else(|| {
                build_error(format!(
                    "`{}` is not loaded with a column `{}`. The key must be in both sources.",
                    table.name, self.key
                ))
            })
        };
        let join_index = server.cache.get_join_index([find_key_column(self.parent)?, find_key_column(id)?]);
        let parent = server.trace.get_load(self.parent);
        let mut indexes = Vec::new();
        let mut starts = vec![LoadPosition::FIRST];
        for position in parent.positions() {
            indexes.extend(join_index.get_child_indexes(parent.get_index(position)));
            starts.push(LoadPosition::new(indexes.len() as u32));
            if indexes.len() > limits::MAX_RECORDS as usize {
                return Err(build_error(format!(
                    "The limit on details read in one step is {}, and the first {} parents have {}. Too many parents share this key.",
                    format_thousands(limits::MAX_RECORDS),
                    format_thousands(position.offset() + 1),
                    format_thousands(indexes.len() as u64)
                )).into());
            }
        }
        let load = server.trace.get_load_mut(id);
        load.selection = Selection::Listed(indexes);
        load.is_nested = true;
        server.mark_unselected_as_filtered(id);
        server.arm_faults(id);
        Ok(Some(NestedLoad { load: id, starts }))
    }
}

/// Removes a record from its source, so that no later load reads it. No rollback restores it.
pub struct ConsumeRecord {
    pub load: LoadId,
    pub position: LoadPosition,
}

impl Request for ConsumeRecord {
    type Response = ();
    const STARTS_EVENT: bool = false;

    #[inline]
    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.ledger.mark_consumed(server.get_load(self.load).get_record_id(self.position));
        Ok(())
    }
}

impl Server<'_> {
    pub(crate) fn get_source_field_count(&self, source: &str) -> usize {
        self.sources[self.find_source(source)].records.source.field_count()
    }

    pub(crate) fn get_source_byte_count(&self, source: &str) -> u64 {
        self.sources[self.find_source(source)].records.source.text.byte_count() as u64
    }

    pub(crate) fn get_source(&self, spec: &LoadSpec) -> &SourceHandle {
        &self.sources[self.find_load_source(spec)]
    }

    fn find_load_source(&self, spec: &LoadSpec) -> usize {
        let has_data =
            |source: &SourceHandle| source.name.starts_with(&spec.source) && source.embedded_data == spec.embedded_data;
        let embedded_source = spec.embedded_data.as_ref().and_then(|_| self.sources.iter().position(has_data));
        embedded_source.unwrap_or_else(|| {
            let original = self.find_source(&spec.source);
            let copy_name =
                spec.source_table.is_some().then(|| spec.format_source_copy_name(&self.sources[original].name));
            let is_copy =
                |source: &SourceHandle| Some(&source.name) == copy_name.as_ref() && source.embedded_data.is_none();
            self.sources.iter().position(is_copy).unwrap_or(original)
        })
    }

    /// The index of the source with this name, or else of the one that a script imports by it.
    fn find_source(&self, name: &str) -> usize {
        let is_imported = |source: &SourceHandle| source.import_names.iter().any(|file| is_same_name(file, name));
        let exact_match = self.sources.iter().position(|source| source.name == name && is_imported(source));
        exact_match
            .or_else(|| self.sources.iter().position(is_imported))
            .expect("source names are checked when a scenario is read")
    }

    fn select_records(&self, load: &Load, request: &OpenLoad<'_>) -> Selection {
        // A later import may skip more lines of the file than the first did.
        let extra_skip_count = request.target.input.as_script().map_or(0, |script| {
            script.skipped_line_count.saturating_sub(load.prepared.records.source.layout.script_skip_count)
        });
        let skip_count = request.skip_count.saturating_add(extra_skip_count);
        if request.filter.is_none() && !self.ledger.has_consumed_records() {
            return Selection::From(skip_count);
        }
        let get_record = |index: u32| RecordId::new(load.first_record + index);
        let row_counts = (request.filter == Some(RecordFilter::Missing))
            .then(|| RowCountsByRecord::from_database(&self.database, self.ledger.record_count()));
        let is_selected = |&index: &u32| match (request.filter, self.ledger.get_outcome(get_record(index))) {
            (None, _) => true,
            (Some(RecordFilter::Missing), outcome) => {
                !outcome.is_stored() || row_counts.as_ref().is_some_and(|counts| counts.is_removed(get_record(index)))
            }
            (Some(RecordFilter::Lost), RecordOutcome::Unread) => {
                !matches!(load.prepared.validation_result(index), ValidationResult::Invalid(_))
            }
            (Some(RecordFilter::Lost), outcome) => {
                !outcome.is_stored() && !matches!(outcome, RecordOutcome::Rejected(_))
            }
            (Some(RecordFilter::Rejected), outcome) => matches!(outcome, RecordOutcome::Rejected(_)),
        };
        let in_source = (0..load.prepared.record_count()).filter(|&index| !self.ledger.is_consumed(get_record(index)));
        Selection::Listed(in_source.skip(skip_count as usize).filter(is_selected).collect())
    }

    /// Adds a load of all the target's records. `None` if its table is missing, which is then in the trace.
    fn add_load(&mut self, target: &LoadSpec) -> Result<Option<LoadId>, Interrupt> {
        let table = if target.is_client_table {
            self.database
                .find_client_table(&target.table)
                .ok_or_else(|| StatementError::NoSuchTable(target.table_name()))
        } else {
            target.resolve_table(&self.database)
        };
        let table = match table {
            Ok(table) => table,
            Err(error) => return self.execute(RejectStep(&error)).map(|()| None),
        };
        if target.operation != Operation::Insert
            && let Some(reason) = self.database.find_cascade(table, target.operation == Operation::Delete)
        {
            self.record_unchecked(Unchecked::new(reason).with_table(&target.table_name()));
        }
        self.check_exported_file(target);
        self.check_compressed_file(target);
        let source = self.find_load_source(target);
        let SourceHandle { first_record, records, .. } = &self.sources[source];
        let target = &target.apply_session_settings(&self.database);
        let prepared = target.prepare(records, &self.database.table(table).schema, self.cache)?;
        self.check_load_limits(prepared.record_count())?;
        if prepared.record_count() > 0 {
            self.database.reach_unchecked(table, target.operation.list_write_kinds());
            if target.replaces_rows() {
                self.database.reach_unchecked(table, Operation::Delete.list_write_kinds());
            }
            self.database.record_zone_dependent_table(table, target.mode);
        }
        self.trace.loads.push(Load {
            step: self.trace.steps.len(),
            source,
            first_record: *first_record,
            table,
            segment_id: self.database.table_mut(table).attach_segment(&prepared),
            operation: target.operation,
            input: target.input.clone(),
            row_lookup: choose_row_lookup(target, &prepared.schema.definition),
            selection: Selection::From(0),
            is_whole_row: prepared.is_whole_row() && !target.replaces_rows(),
            numbered_column: prepared.find_numbered_column(),
            sent_end: LoadPosition::FIRST,
            accepted_end: LoadPosition::FIRST,
            is_nested: false,
            is_bulk: false,
            has_exceeded_skip_limit: false,
            copy_read_end: LoadPosition::default(),
            numbered_rows: Default::default(),
            numbering: Numbering::new(None).into(),
            results_before_errors: Vec::new(),
            requires_match: false,
            initial_row_count: self.database.table(table).rows().len(),
            initial_sequence_states: self.database.list_sequence_states(table),
            changed_row_counts: Default::default(),
            partition_tree: self.database.get_partition_tree(table),
            prepared,
        });
        Ok(Some(LoadId(self.trace.loads.len() as u16 - 1)))
    }

    /// Records an unchecked item if the script of `target` names a gzip file that its program does not decompress.
    fn check_compressed_file(&mut self, target: &LoadSpec) {
        let name = crate::text::get_file_name(&target.source);
        let source = self.get_source(target);
        let is_named = source.file.as_deref().is_some_and(|file| is_same_name(crate::text::get_file_name(file), name));
        if target.reads_compressed_bytes && source.records.source.layout.is_compressed && is_named {
            let reader = target.input.get_reader_name().unwrap_or("the loader");
            let reason = format!(
                "`{name}` is a gzip file, which {reader} reads without decompressing it. The simulation loads its decompressed contents."
            );
            self.record_unchecked(Unchecked { line: self.script_line, ..Unchecked::new(reason) });
        }
    }

    fn check_load_limits(&self, record_count: u32) -> crate::Result<()> {
        if self.trace.loads.len() >= MAX_LOAD_COUNT {
            return Err(ScenarioError::new(format!(
                "The limit on loads in one run is {}, and this step opens load {}. Split the scenario.",
                format_thousands(MAX_LOAD_COUNT as u64),
                format_thousands(self.trace.loads.len() as u64 + 1)
            )));
        }
        let row_count =
            self.database.all_tables().map(|(_, table)| table.rows().len()).sum::<usize>() + record_count as usize;
        if row_count > limits::MAX_ROWS {
            return Err(ScenarioError::new(format!(
                "The limit on rows held in one run is {}, and this load would make {}. Use fewer records or steps.",
                format_thousands(limits::MAX_ROWS as u64),
                format_thousands(row_count as u64)
            )));
        }
        Ok(())
    }
}

/// A script finds rows by the columns of its WHERE clause, and a step without one by the table's match columns.
fn choose_row_lookup(target: &LoadSpec, table: &TableDefinition) -> Option<RowLookup> {
    if target.operation == Operation::Insert {
        return None;
    }
    let columns = match &target.script {
        Some(script) => script.key.iter().filter_map(|(name, _)| table.find_column(name)).collect(),
        None => table.get_match_columns().to_vec(),
    };
    let has_same_columns = |key: &Key| {
        key.columns.iter().all(|column| columns.contains(column))
            && columns.iter().all(|column| key.columns.contains(column))
    };
    let unique_key = table.keys.iter().position(|key| key.role != KeyRole::WholeRow && has_same_columns(key));
    Some(unique_key.map_or(RowLookup::Columns(columns), RowLookup::UniqueKey))
}
