//! Writes the tables that a run loads as DDL for another dialect.

use std::collections::BTreeMap;

use serde_json::json;

use super::Dialect;
use super::translate::DdlWriter;
use crate::runner::{Engine, Run, ScenarioDocument};
use crate::sql::{ConstraintKind, CreateTable, Durability};
use crate::trace::Load;

pub struct TableTranslator<'a> {
    run: &'a Run,
    writer: DdlWriter,
    ddl: String,
    /// By name as SQL, whether the table could be translated.
    tables: BTreeMap<String, bool>,
    notes: Vec<String>,
}

impl<'a> TableTranslator<'a> {
    pub fn new(run: &'a Run, target: Dialect) -> Self {
        let writer = DdlWriter::new(run.trace.dialect, target);
        Self { run, writer, ddl: String::new(), tables: BTreeMap::new(), notes: Vec::new() }
    }

    /// Adds the table of `load`, and returns its name as SQL. `None` if the target rejects its definition.
    pub fn add_table(&mut self, load: &Load, engine: &mut Engine) -> Option<String> {
        let name = load.definition().name.to_sql();
        if !self.tables.contains_key(&name) {
            let is_translated = self.translate_table(load, engine);
            self.tables.insert(name.clone(), is_translated);
        }
        self.tables[&name].then_some(name)
    }

    fn translate_table(&mut self, load: &Load, engine: &mut Engine) -> bool {
        let loaded = load.definition();
        // A dump adds its keys after the data.
        let versions = self.run.database.committed_tables().map(|(_, table)| table.definition());
        let mut versions = versions
            .filter(|other| other.sql_name == loaded.sql_name && other.column_names().eq(loaded.column_names()));
        let mut table = CreateTable {
            name: loaded.name.clone(),
            durability: Durability::Ordinary,
            ..versions.next().unwrap_or(loaded).declaration.clone()
        };
        let is_foreign_key = |kind: &ConstraintKind| matches!(kind, ConstraintKind::ForeignKey(_));
        let foreign_keys = Vec::from_iter(table.constraints.extract_if(.., |each| is_foreign_key(&each.kind)));
        let setup = self.writer.format_table(&table);
        let root =
            json!({ "format": dryload_scenario::FORMAT_VERSION, "database": self.writer.target, "setup": setup });
        if let Err(error) = (ScenarioDocument { root }).run(engine) {
            self.notes.push(format!("{} is not compared, since its translation fails: {}", loaded.name, error.message));
            return false;
        }
        for mut constraint in foreign_keys {
            let ConstraintKind::ForeignKey(key) = &mut constraint.kind else { continue };
            // The parent has the same rows only if all of them are records that are loaded before.
            let parent = self
                .run
                .database
                .committed_tables()
                .map(|(_, each)| each)
                .find(|each| key.parent.matches(&each.definition().name));
            let parent = parent.filter(|parent| {
                self.tables.get(&parent.definition().name.to_sql()) == Some(&true)
                    && parent.iter_committed_rows().all(|(_, row)| row.record.is_some())
            });
            match parent {
                Some(parent) => {
                    key.parent = parent.definition().name.clone();
                    table.constraints.push(constraint);
                }
                None => {
                    self.notes.push(format!("The foreign key from {} to {} is not compared.", loaded.name, key.parent))
                }
            }
        }
        self.ddl += &format!("{};\n", self.writer.format_table(&table));
        true
    }

    /// Returns the DDL, and a sentence for each change in behaviour and each omission.
    pub fn finish(self) -> (String, Vec<String>) {
        (self.ddl, self.writer.notes.into_iter().map(str::to_owned).chain(self.notes).collect())
    }
}
