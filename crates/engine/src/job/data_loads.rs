//! Adds a load for each data file of a job that has no load script.

use dryload_protocol::job::FileRole;
use serde_json::{Value, json};

use super::builder::{JobBuilder, Unit, find_sql_client};
use super::classify::{Content, get_extension};
use super::order::{TableUsage, build_sort_key, sort_topologically};
use super::shell::{Wrapper, WrapperStep};
use crate::loaders::LoaderDescriptor;
use crate::runner::ScenarioDocument;
use crate::scenario::convert_step;
use crate::settings::SettingType;
use crate::sql::TableName;
use crate::{Result, ScenarioError, text};

/// In a directory, only a file with one of these goes into a table that it is not named after.
const DATA_EXTENSIONS: [&str; 6] = ["csv", "tsv", "psv", "dat", "txt", "xlsx"];

/// A table that the job's SQL creates, with those that its foreign keys refer to.
struct DefinedTable {
    name: TableName,
    parents: Vec<TableName>,
}

/// Keeps only the letters and digits of `name`, in lower case.
fn simplify_name(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Finds the table that the file `path` is named after: `orders.csv`, `sales.orders.csv` or `orders_2025-01.csv`.
fn find_named_table(path: &str, tables: &[DefinedTable]) -> Option<usize> {
    let name = text::get_file_name(path).trim_end_matches(".gz");
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let undated_stem = stem.trim_end_matches(|last: char| !last.is_alphabetic());
    [stem, undated_stem, stem.split('.').next().unwrap_or(stem)].into_iter().map(simplify_name).find_map(|stem| {
        let find_by = |format_name: fn(&TableName) -> String| {
            tables.iter().position(|table| simplify_name(&format_name(&table.name)) == stem)
        };
        find_by(TableName::to_string).or_else(|| find_by(|name| name.name.clone()))
    })
}

impl JobBuilder<'_> {
    /// Appends a unit for each data file that has a table, parents first.
    pub(super) fn add_data_loads(&mut self, units: &mut Vec<Unit>) -> Result<()> {
        let roles = &self.options.roles;
        let get_chosen_table = |path: &str| match roles.get(path) {
            Some(FileRole::Table(name)) => Some(name.as_str()),
            _ => None,
        };
        // Beside a load script, only a file whose table the user chose is loaded, and it precedes that script.
        let first_script_index = units.iter().position(|unit| unit.usage.has_scripted_load);
        let data_files = self.files.iter().filter(|file| {
            file.has_records()
                && !self.descriptions.contains_key(&file.path)
                && (first_script_index.is_none() || get_chosen_table(&file.path).is_some())
        });
        let mut data_files = Vec::from_iter(data_files.map(|file| (file.path.clone(), file.content, file.collection)));
        let has_tool = !units.is_empty() || self.options.tool.is_some();
        if data_files.is_empty() || !has_tool {
            return Ok(());
        }
        data_files.sort_by_cached_key(|(path, _, collection)| collection.map(|index| (index, build_sort_key(path))));
        let tool = self.options.find_tool()?.or_else(|| find_sql_client(self.dialect));
        let tool = tool.ok_or_else(|| ScenarioError::new("Choose the loader for the data files with `--tool`."))?;
        let insertion_index = first_script_index.unwrap_or(units.len());
        let tables = self.list_tables(&units[..insertion_index])?;
        let is_data_only = self.options.is_lenient && units.is_empty();
        let parent_indexes = tables.iter().map(|table| {
            let find_index = |parent: &TableName| tables.iter().position(|other| other.name.matches(parent));
            Vec::from_iter(table.parents.iter().filter_map(find_index))
        });
        let table_order = sort_topologically(&Vec::from_iter(parent_indexes));
        let has_named_table = data_files.iter().any(|(path, ..)| find_named_table(path, &tables).is_some());
        let mut loads = Vec::new();
        for (path, content, collection) in data_files {
            let may_be_data = collection.is_none()
                || (is_data_only && self.files.len() == 1)
                || (!has_named_table && DATA_EXTENSIONS.contains(&get_extension(&path).as_str()));
            let needs_new_table = roles.get(&path) == Some(&FileRole::Data) || (is_data_only && may_be_data);
            let index = match get_chosen_table(&path).map(TableName::from_setting) {
                Some(name) => tables.iter().position(|table| table.name.matches(&name)),
                None => find_named_table(&path, &tables).or((may_be_data && tables.len() == 1).then_some(0)),
            };
            let table_setting = self.options.get_setting("table").filter(|_| may_be_data);
            let table = match (get_chosen_table(&path).or(table_setting), index) {
                (Some(name), _) => name.to_owned(),
                (None, Some(index)) => format_table_setting(&tables[index].name),
                (None, None) if (collection.is_some() || has_named_table) && !needs_new_table => continue,
                (None, None) => {
                    let stem = text::get_file_name(&path).split('.').next().unwrap_or_default().to_owned();
                    self.job.missing_tables.push(stem.clone());
                    stem
                }
            };
            let rank = table_order.iter().position(|other| Some(*other) == index);
            loads.push((rank, self.build_load(tool, path, &table, content == Some(Content::Workbook))?));
        }
        loads.sort_by_key(|(rank, _)| *rank);
        units.splice(insertion_index..insertion_index, loads.into_iter().map(|(_, unit)| unit));
        Ok(())
    }

    /// Runs the steps of `units`, and lists the tables that exist afterwards.
    fn list_tables(&mut self, units: &[Unit]) -> Result<Vec<DefinedTable>> {
        let steps = units.iter().flat_map(|unit| &unit.wrapper.steps).map(|step| step.keys.clone());
        let root = self.build_keys(steps.collect(), self.sources.clone());
        let run = ScenarioDocument { root }.run(self.engine)?;
        let definitions = run.database.committed_tables().map(|(_, table)| table.definition());
        Ok(Vec::from_iter(definitions.map(|table| DefinedTable {
            name: table.name.clone(),
            parents: table.foreign_keys.iter().map(|key| key.parent.clone()).collect(),
        })))
    }

    fn build_load(&mut self, tool: &LoaderDescriptor, path: String, table: &str, is_workbook: bool) -> Result<Unit> {
        let file_name = text::get_file_name(&path);
        let source = if self.sources.contains_key(file_name) { path.as_str() } else { file_name };
        let mut spec = json!({ "file": path });
        // No loader reads a workbook as it is.
        if is_workbook {
            spec["clean"] = true.into();
        }
        self.sources.insert(source.to_owned(), spec);
        self.finder.store.register_file(self.engine, &path)?;
        let (mut keys, _) = convert_step(&json!({ "source": source, "table": table }), tool);
        let has_copy_method = tool.settings().iter().any(|setting| {
            setting.key == "method"
                && matches!(&setting.kind, SettingType::Enum(choices) if choices.iter().any(|(name, _)| name == "copy"))
        });
        if has_copy_method {
            keys["method"] = Value::from("copy");
        }
        let step = WrapperStep { keys, ..WrapperStep::default() };
        Ok(Unit {
            description: format!("data for {table}, loaded by {}", tool.label),
            path,
            collection: None,
            wrapper: Wrapper { steps: vec![step], ..Wrapper::default() },
            usage: TableUsage::default(),
        })
    }
}

/// Quotes `name` only if it would not be read back as it is.
fn format_table_setting(name: &TableName) -> String {
    Some(name.to_string()).filter(|text| TableName::from_setting(text) == *name).unwrap_or_else(|| name.to_sql())
}
