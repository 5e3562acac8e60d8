//! The trait that every loader implements.

use std::fmt;

use super::{Diagram, RecoveryAction, ScriptContext, ScriptEvidence};
use crate::dialect::Dialect;
use crate::rules::Rule;
use crate::server_script::{ClientSession, ServerScriptWriter};
use crate::session::{Interrupt, LoadSpec, Server};
use crate::sql::Statement;
use crate::storage::Database;
use crate::trace::{EventContext, FailureCause, Load, Log, RecordOutcome, Trace};
use crate::{Fix, KeyPath, Result};

/// One step's validated settings, and the behaviour of the program that they configure.
pub trait Loader: fmt::Debug {
    /// Returns the evidence that `sample`, the start of a file, is a script in this loader's language. It need not parse.
    fn recognize_script(_sample: &str) -> Option<ScriptEvidence>
    where
        Self: Sized,
    {
        None
    }

    /// Returns the lexer with which this loader's scripts are masked. `None` if PostgreSQL's rules suit them.
    fn get_script_lexer() -> Option<&'static super::ScriptLexer>
    where
        Self: Sized,
    {
        None
    }

    /// Gives a step with a script its variables and included files. It is called once, before `plan_operations`.
    fn bind_context(&mut self, _context: &ScriptContext<'_>) -> Result<()> {
        Ok(())
    }

    /// Whether `$name` is syntax of this loader's language, and so is no shell variable.
    fn is_reserved_name(&self, _name: &str) -> bool {
        false
    }

    /// Lists the paths of the data files, if the script builds them from parts and so does not contain them.
    fn list_data_paths(&self) -> Vec<String> {
        Vec::new()
    }

    /// Lists the step's SQL and loads in execution order. Returns an error if its settings contradict each other.
    fn plan_operations(&self, dialect: Dialect) -> Result<Vec<StepOperation>>;

    /// Runs the step and returns the program's exit code.
    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt>;

    /// Writes the lines that the program prints for the event in `context`.
    fn write_log(&self, context: EventContext<'_>, log: &mut Log);

    /// Returns the rule that explains why a failure with `cause` lost a valid record in `scope`.
    fn find_failure_rule(&self, _cause: FailureCause, _scope: RollbackScope) -> Option<&'static Rule> {
        None
    }

    /// Returns the loader's own rule for a record's `outcome`. If it has none, the database's rule applies.
    fn find_outcome_rule(&self, _outcome: RecordOutcome) -> Option<&'static Rule> {
        None
    }

    /// Returns a sentence on why the loader could not recover from `cause`.
    fn explain_failure(&self, _cause: FailureCause, _trace: &Trace) -> Option<String> {
        None
    }

    /// Lists the keys that have no effect under the current settings.
    fn list_hidden_settings(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Whether the page offers `export_script`, whose script it checks by running it as a step's `script`.
    fn can_export_script(&self) -> bool {
        false
    }

    /// Writes the step as a script for the real program, which imports `file`. The error says why that is impossible.
    fn export_script(&self, _load: &Load, _file: &str) -> Option<Result<String, &'static str>> {
        None
    }

    /// Writes the requests that the real program sends. `None` if this loader cannot. The error says why this step cannot.
    fn write_requests(&self, _writer: &mut ServerScriptWriter<'_>) -> Option<Result<ClientSession, String>> {
        None
    }

    /// Whether `load` removes each record from its source, so that a rerun needs no record selection.
    fn consumes_source(&self, _load: &Load) -> bool {
        false
    }

    /// Returns what the loader guarantees about a rerun. Without a guarantee, a crash test replays each point.
    fn get_rerun_behavior(&self) -> Option<super::RerunBehavior> {
        None
    }

    /// Whether the page should chart the number of locked rows over time.
    fn shows_locks(&self) -> bool {
        false
    }

    /// Builds the loader's own diagram of the run at the cursor.
    fn build_diagram(&self, _context: StepContext<'_>) -> Option<Diagram> {
        None
    }

    /// Lists what an operator can do about the state that this step, and any SQL after it, has left.
    fn list_recovery_actions(&self, _context: StepContext<'_>) -> Vec<RecoveryAction> {
        Vec::new()
    }

    /// Lists changes to the step that might prevent lost records. The caller replays each before it offers it.
    fn suggest_fixes(&self) -> Vec<Fix> {
        Vec::new()
    }
}

/// The state of the run at the cursor, with the index of one step.
#[derive(Debug, Clone, Copy)]
pub struct StepContext<'a> {
    pub trace: &'a Trace,
    pub database: &'a Database,
    pub step: usize,
}

/// Where a lost record was, relative to the request that failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RollbackScope {
    SameRequest,
    EarlierInTransaction,
    LaterInTransaction,
}

/// One thing that a step does to the database.
#[derive(Debug, Clone, PartialEq)]
pub enum StepOperation {
    Sql {
        key: KeyPath,
        statements: Vec<Statement>,
    },
    Load(LoadSpec),
    /// Starts a new session in the database of this name, or in the initial one if there is none.
    Connect(String),
    /// Writes the data of the source of this name, for the later loads that read it.
    WriteFile(String),
}

impl StepOperation {
    pub fn as_load_spec(&self) -> Option<&LoadSpec> {
        if let Self::Load(spec) = self { Some(spec) } else { None }
    }

    /// Parses `text`, which is the value of the setting at `key`.
    pub(super) fn parse_sql(key: KeyPath, text: &str, dialect: Dialect) -> Result<Self> {
        let statements =
            crate::sql::parse(text, dialect.default_mode()).map_err(|error| error.with_path_prefix(&key))?;
        Ok(Self::Sql { key, statements })
    }
}
