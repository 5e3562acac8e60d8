//! Builds the database as it is before step 1, from `setup` and `[existing]`.

use super::{Resolver, insert_all};
use crate::catalog::Relaxation;
use crate::runner::budget::ResourceBudget;
use crate::runner::setup_inserts::InsertRun;
use crate::session::LoadSpec;
use crate::sql::{self, Unchecked};
use crate::storage::Database;
use crate::trace::Operation;
use crate::{Result, ScenarioError, path};

impl Resolver<'_> {
    /// Builds the database as it is before step 1, from scratch. Returns the SQL of `setup` if it came from a file.
    pub(super) fn initialize(&mut self, relaxations: &[Relaxation]) -> Result<Option<String>> {
        self.database = Database::default();
        self.database.takes_first_match = relaxations.contains(&Relaxation::AmbiguousNames);
        self.resolved_sources.clear();
        self.generated_sources.clear();
        self.unchecked.clear();
        self.budget = ResourceBudget::default();
        self.is_in_transaction = false;
        self.setup_mode = self.scenario.dialect.default_mode().relax(relaxations);
        let setup_from_file = self.run_setup(relaxations)?;
        self.end_transaction();
        self.database.end_setup_session();
        self.load_existing()?;
        self.end_transaction();
        Ok(setup_from_file)
    }

    /// Initializes with only those relaxations that avoid `error`, and records them as unchecked. Returns `error` if none do.
    pub(super) fn initialize_relaxed(&mut self, error: Box<ScenarioError>) -> Result<Option<String>> {
        let mut relaxations = Relaxation::list_all();
        if self.initialize(&relaxations).is_err() {
            return Err(error);
        }
        for candidate in Relaxation::list_all() {
            let others = Vec::from_iter(relaxations.iter().copied().filter(|other| *other != candidate));
            if self.initialize(&others).is_ok() {
                relaxations = others;
            }
        }
        let setup_from_file = self.initialize(&relaxations)?;
        let clauses = Vec::from_iter(relaxations.into_iter().map(Relaxation::describe)).join(", and ");
        let reason = format!("In the tables of `setup`, {clauses}, to avoid this error: {}", error.message);
        let line = error.embedded_position.map(|position| position.line);
        self.database.record_unchecked(Unchecked { line, ..Unchecked::new(reason) });
        Ok(setup_from_file)
    }

    pub(super) fn run_setup(&mut self, relaxations: &[Relaxation]) -> Result<Option<String>> {
        let keys = &self.scenario.keys;
        let Some(file) = &keys.setup_file else {
            self.run_setup_sql(keys.setup.as_deref().unwrap_or_default(), relaxations)
                .map_err(|error| error.with_path_prefix(&path!["setup"]))?;
            return Ok(None);
        };
        self.database.set_script_file(Some(file.clone()));
        let sql = self.sources.decode_file(file, "UTF-8").and_then(|text| text.read_to_string());
        let executed = sql.and_then(|sql| self.run_setup_sql(&sql, relaxations).map(|()| Some(sql)));
        executed.map_err(|error| error.with_file_context("setup", file))
    }

    /// Runs `text` with the fast path for its long runs of INSERTs. `None` if it has none, or if anything goes wrong.
    pub(super) fn try_run_setup_dump(&mut self, text: &str) -> Option<()> {
        let mut start = 0;
        let mut line_number = 1;
        while start < text.len() {
            let run = InsertRun::find(text, start);
            (run.is_some() || start > 0).then_some(())?;
            let (sql_end, end) = run.as_ref().map_or((text.len(), text.len()), |run| (run.first_row_end, run.end));
            let statements = sql::parse_part(&text[start..sql_end], self.setup_mode, line_number).ok()?;
            self.execute(&statements, true).ok()?;
            if let Some(run) = run {
                let (table, prepared) = run.prepare(statements.last()?, &self.database, self.setup_mode, self.cache)?;
                insert_all(&mut self.database, table, &prepared, None, false).is_none().then_some(())?;
            }
            if !self.is_in_transaction {
                self.end_transaction();
            }
            self.setup_statements.extend(statements);
            line_number += memchr::memchr_iter(b'\n', &text.as_bytes()[start..end]).count() as u32;
            start = end;
        }
        (start > 0).then_some(())
    }

    pub(super) fn run_setup_sql(&mut self, text: &str, relaxations: &[Relaxation]) -> Result<()> {
        let empty_database = self.database.clone();
        self.setup_statements.clear();
        if relaxations.is_empty() && self.try_run_setup_dump(text).is_some() {
            return Ok(());
        }
        self.database = empty_database;
        self.is_in_transaction = false;
        self.setup_statements.clear();
        let mut statements = sql::parse(text, self.setup_mode)?;
        for statement in &mut statements {
            relaxations.iter().for_each(|relaxation| relaxation.apply_to_statement(statement));
        }
        self.execute(&statements, true).map(|()| self.setup_statements = statements)
    }

    pub(super) fn load_existing(&mut self) -> Result<()> {
        let scenario = self.scenario;
        let mut targets = Vec::new();
        for (table, source) in &scenario.keys.existing {
            let target = LoadSpec::new(source.clone(), table.clone(), Operation::Insert, self.setup_mode);
            let target = LoadSpec { key: path!["existing", table], ..target };
            targets.push((self.find_table(table, target.key.clone())?, target));
        }
        // Parents are filled before their children.
        targets.sort_by_cached_key(|(table, _)| (self.database.count_referenced_tables(*table), *table));
        for (table, target) in targets {
            let prepared = self.prepare(&target, table, false)?;
            if let Some((index, violation)) = insert_all(&mut self.database, table, &prepared, None, true) {
                let problem = self.format_violation(&prepared, index, violation);
                return Err(ScenarioError::with_path(
                    target.key,
                    format!("These rows cannot already be in the table. {problem}"),
                ));
            }
        }
        Ok(())
    }
}
