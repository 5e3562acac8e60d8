//! Reads or generates each source for the tables that it is loaded into.

use std::collections::BTreeSet;
use std::collections::btree_map::Entry;
use std::rc::Rc;

use super::{ResolvedSource, Resolver, has_script, insert_all};
use crate::loaders::StepOperation;
use crate::prepare::PreparedSource;
use crate::runner::sources::add_source_context;
use crate::session::LoadSpec;
use crate::source::{
    DamagedFile, Generate, GeneratorContext, InputFormat, ScriptedInput, Source, TargetColumns, format_for_import,
    format_for_input,
};
use crate::sql::{TableName, Unchecked};
use crate::storage::TableId;
use crate::trace::Operation;
use crate::{Result, ScenarioError, limits, path, text};

impl Resolver<'_> {
    /// Reads a source that no load was resolved for. A script's command for it may be invalid or not simulated, and the
    /// script's format is then unknown: if the lenient reader refuses the data, each line counts as a record.
    pub(super) fn build_unloaded_source(&mut self, name: &str) -> Result<Rc<Source>> {
        let scripted_input = self.iter_loads(name).find(|load| load.is_scripted()).map(|load| load.input.clone());
        let has_script = self.scenario.steps.iter().any(has_script);
        let mut build = |input: &InputFormat| {
            let source = self.build_source(name, None, input)?;
            source.ensure_indexed().map_err(|error| self.add_source_context(name, error)).map(|()| source)
        };
        let line_input = InputFormat::Scripted(Rc::new(ScriptedInput::for_lines()));
        build(&scripted_input.unwrap_or_default())
            .or_else(|error| if has_script { build(&line_input) } else { Err(error) })
    }

    pub(super) fn add_source(&mut self, name: &str, source: Rc<Source>, in_ledger: bool) -> Result<()> {
        let first_record = self.resolved_sources.last().map_or(0, |last| last.record_range().end);
        if first_record + source.record_count() > limits::MAX_TOTAL_RECORDS {
            return Err(self.add_source_context(
                name,
                ScenarioError::new(format!(
                    "The limit on records in all sources together is {}, and with this source there are {}.",
                    text::format_thousands(limits::MAX_TOTAL_RECORDS),
                    text::format_thousands(first_record + source.record_count())
                )),
            ));
        }
        self.resolved_sources.push(ResolvedSource {
            name: name.to_owned(),
            source,
            first_record,
            first_load: None,
            is_in_ledger: in_ledger,
            embedded_data: self.scenario.keys.source[name].embedded_data.clone(),
        });
        Ok(())
    }

    /// A generated source that no step loads still needs a table for its defects: the one that it was generated for.
    pub(super) fn set_default_target(&mut self, name: &str) {
        let Some(request) = &self.scenario.keys.source[name].generate else { return };
        let target = LoadSpec::new(
            name.to_owned(),
            request.table.clone(),
            Operation::Insert,
            self.scenario.dialect.default_mode(),
        );
        let table = self.database.find_table(&target.table_name());
        self.resolved_sources
            .last_mut()
            .into_iter()
            .for_each(|resolved_source| resolved_source.first_load = table.map(|table| (target.clone(), table)));
    }

    pub(super) fn add_source_context(&self, name: &str, error: Box<ScenarioError>) -> Box<ScenarioError> {
        add_source_context(name, &self.scenario.keys.source[name], error)
    }

    pub(super) fn iter_loads(&self, source: &str) -> impl Iterator<Item = &LoadSpec> {
        self.operations
            .iter()
            .flatten()
            .filter_map(StepOperation::as_load_spec)
            .filter(move |load| load.source == source)
    }

    pub(super) fn normalize_input(&self, load: &LoadSpec) -> InputFormat {
        let spec = &self.scenario.keys.source[&load.source];
        load.input.normalize(&spec.read_options, spec.generate.is_some() && !spec.has_file_defects())
    }

    /// Lets a later load read `source` with its own reader. The ledger has one list of records for a source, so that
    /// reader must find the same ones.
    pub(super) fn add_reading(&mut self, source: &Rc<Source>, load: &LoadSpec, table: TableId) -> Result<()> {
        let name = &load.source;
        let mut input = self.normalize_input(load);
        // A later import that skips more lines starts further down the same list.
        if let InputFormat::Scripted(script) = &mut input
            && source.layout.is_scripted
        {
            let skipped_line_count = script.skipped_line_count.min(source.layout.script_skip_count);
            *script = Rc::new(ScriptedInput { skipped_line_count, ..(**script).clone() });
        }
        let reading = self.build_source(name, Some((table, load)), &input)?;
        if Rc::ptr_eq(source, &reading) {
            return Ok(());
        }
        reading.ensure_indexed().map_err(|error| self.add_source_context(name, error))?;
        if reading.layout == source.layout && reading.text == source.text
            || source.add_alternative(&load.input, reading)
        {
            return Ok(());
        }
        let message =
            format!("An earlier step splits `{name}` into other records. Declare the data again under a second name.");
        if load.is_scripted() || source.layout.is_scripted {
            return Err(ScenarioError::with_path(load.key.clone(), message));
        }
        self.unchecked.push(Unchecked::new(message).with_table(&load.table_name()));
        Ok(())
    }

    /// `target` is the source's load and its table, if it has one.
    pub(super) fn build_source(
        &mut self,
        name: &str,
        target: Option<(TableId, &LoadSpec)>,
        input: &InputFormat,
    ) -> Result<Rc<Source>> {
        let spec = &self.scenario.keys.source[name];
        let columns = self.list_target_columns(name, target);
        let source = match &spec.generate {
            Some(request) if input.as_script().is_none() => self.generate(name, request),
            Some(request) => self.generate(name, request).and_then(|generated| {
                let target =
                    target.map(|(table, load)| (self.database.table(table).definition(), load.script.as_deref()));
                let text = match (target, input.as_script()) {
                    (Some((table, Some(script))), _) if request.as_imported => {
                        format_for_import(&generated, table, script)?
                    }
                    (Some((table, None)), Some(input)) => format_for_input(&generated, table, input)?,
                    _ => generated.text.clone(),
                };
                self.sources.open(name, spec, Some(text), input.clone(), columns.clone())
            }),
            None => self.sources.open(name, spec, None, input.clone(), columns.clone()),
        };
        let source = source.and_then(|source| {
            let is_damaged =
                |(_, load): &(TableId, &LoadSpec)| spec.has_file_defects() && !load.key.starts_with(&path!["existing"]);
            let Some((table, _)) = target.filter(is_damaged) else { return Ok(source) };
            let file = match self.damaged_files.entry(name.to_owned()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(DamagedFile::new(source, self.database.table(table).definition(), input, spec)?)
                }
            };
            file.open(&spec.read_options, input, &columns).map(Rc::new)
        });
        source.map_err(|error| self.add_source_context(name, error))
    }

    pub(super) fn list_target_columns(&self, source: &str, target: Option<(TableId, &LoadSpec)>) -> TargetColumns {
        let later_tables = self.iter_loads(source).filter(|load| !load.is_client_table);
        let later_tables = later_tables.filter_map(|load| self.database.find_table(&load.table_name()));
        let tables = target.map(|(table, _)| table).into_iter().chain(later_tables);
        let mut names = Vec::from_iter(tables.flat_map(|id| self.database.table(id).definition().column_names()));
        let mut seen_names = BTreeSet::new();
        names.retain(|name| seen_names.insert(*name));
        let count_fields = |(table, load): (TableId, &LoadSpec)| match &load.script {
            Some(script) => script.variables.len(),
            None => self.database.table(table).definition().count_supplied_columns(),
        };
        TargetColumns { count: target.map_or(0, count_fields), names: names.into_iter().map(str::to_owned).collect() }
    }

    pub(super) fn generate(&mut self, name: &str, request: &Generate) -> Result<Rc<Source>> {
        let is_resolved = self.resolved_sources.iter().any(|resolved_source| resolved_source.name == name);
        if let Some(source) = self.generated_sources.get(name).filter(|_| is_resolved) {
            return Ok(source.clone());
        }
        let id = self.find_table(&request.table, path!["generate", "table"])?;
        let table = self.database.table(id);
        self.budget.charge_generation(request.records, table.definition())?;
        let parent_keys =
            (0..table.definition().foreign_keys.len()).map(|key| self.database.list_parent_keys(id, key).collect());
        // Rows that a step loaded during resolution are marked with a record; those from `setup` and `[existing]` are not.
        let rows = table
            .iter_live_rows()
            .filter(|(_, row)| row.record.is_none())
            .map(|(_, row)| table.read_values(row.data_ref()));
        let generator_context = GeneratorContext { parent_keys: parent_keys.collect(), rows: rows.collect() };
        let source = self.sources.generate(name, request, table.definition(), generator_context)?;
        self.generated_sources.insert(name.to_owned(), source.clone());
        Ok(source)
    }

    /// Inserts the generated records into a copy of the database, since the generator may fail to satisfy a constraint.
    pub(super) fn check_generated(&self, name: &str, table: TableId, prepared: &Rc<PreparedSource>) -> Result<()> {
        let is_for_this_table =
            |request: &Generate| self.database.find_table(&TableName::from_setting(&request.table)) == Some(table);
        let has_no_loaded_row = self.database.table(table).rows().iter().all(|row| row.record.is_none());
        if !self.scenario.keys.source[name].generate.as_ref().is_some_and(is_for_this_table) || !has_no_loaded_row {
            return Ok(());
        }
        let Some((index, violation)) = insert_all(&mut self.database.clone(), table, prepared, None, true) else {
            return Ok(());
        };
        let problem = self.format_violation(prepared, index, violation);
        Err(self.add_source_context(
            name,
            ScenarioError::new(format!("Records cannot be generated for this table. {problem}")),
        ))
    }
}
