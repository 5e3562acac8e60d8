//! Runs the scripts in `tests/transactions/` against a `Server`, with no loader in between.
//!
//! Each script explains one rule of transactions. A block of commands is followed by `---` and their output.
//! `UPDATE_GOLDENFILES=1 cargo test --test engine transactions` rewrites the output; review the diff.
//!
//! A server exists only for the duration of a step, so the runner replays all earlier commands before each new one, and
//! stops as a run does at a cursor.

use std::collections::BTreeMap;
use std::error::Error;

use dryload_engine::prepare::PreparationCache;
use dryload_engine::runner::{Engine, Plan};
use dryload_engine::session::{
    AbortTransaction, BatchOutcome, Begin, Commit, Connect, Disconnect, ErrorPolicy, ExecuteStatement, Interrupt,
    LoadSpec, OpenLoad, ResendBatch, ResubmitWithout, Rollback, RollbackToSavepoint, RunOptions, SelectConnection,
    SendBatch, Server, ServerState, SetSavepoint, SourceHandle,
};
use dryload_engine::sql::{self, TableName};
use dryload_engine::storage::{ConnectionId, Database, RecordId};
use dryload_engine::trace::{FailureCause, FailureId, Fault, LoadId, LoadPosition, Operation};
use serde_json::json;

use crate::builder::{KEYED_TABLE, ScenarioBuilder};

/// Records are numbered from 1.
#[derive(Clone, goldenscript::Command)]
enum Command {
    /// Starts again with an empty table `t (id INTEGER NOT NULL PRIMARY KEY, qty INTEGER)` and these records to load.
    Setup {
        database: String,
        records: Vec<String>,
    },
    /// Schedules a fault for the request that holds a record. It must directly follow `setup`.
    Fault {
        kind: String,
        #[arg(key)]
        at_record: u32,
    },
    /// Prints the committed rows, the rows with uncommitted changes applied, and the outcome of each record.
    State,
    Begin,
    Commit,
    Rollback,
    /// Rolls back the open block and leaves it aborted, as PostgreSQL does after an error.
    Abort,
    Savepoint(String),
    RollbackTo(String),
    /// Sends the records from `first` to `last` as one batch.
    Send {
        first: u32,
        last: Option<u32>,
    },
    Resend,
    ResubmitWithout(u32),
    Sql(String),
    /// Opens a connection and makes it current. Connections are numbered from 1, and the first is open from the start.
    Connect,
    UseConnection(usize),
    /// Prints whether the current connection would wait for a lock on `t`.
    CheckLock,
    Disconnect,
    /// Prints the number of row operations so far.
    CountOperations,
}

#[derive(Default)]
struct TransactionRunner {
    plan: Option<Plan>,
    faults: Vec<Fault>,
    history: Vec<Command>,
}

impl goldenscript::Runner for TransactionRunner {
    type Command = Command;

    fn run(&mut self, command: &Command, _context: &goldenscript::Context) -> Result<String, Box<dyn Error>> {
        match command {
            Command::Setup { database, records } => {
                let source =
                    ScenarioBuilder::new(KEYED_TABLE).text(&records.join("\n")).keys("header = false; delimiter = ','");
                let plan = Engine::default().plan_text(&format!("database = '{database}'\n{}", source.toml))?;
                *self = Self { plan: Some(plan), ..Self::default() };
                Ok(String::new())
            }
            Command::Fault { kind, at_record } => {
                self.faults.push(serde_json::from_value(json!({ "kind": kind, "at_record": at_record }))?);
                Ok(String::new())
            }
            Command::State => Ok(format_state(&self.replay()?.0)),
            request => {
                self.history.push(request.clone());
                Ok(self.replay()?.1 + "\n")
            }
        }
    }
}

impl TransactionRunner {
    /// Returns the state after all commands so far, and the response to the last.
    fn replay(&self) -> Result<(ServerState, String), Box<dyn Error>> {
        let plan = self.plan.as_ref().ok_or("a script must start with `setup`")?;
        let mut cache = PreparationCache::default();
        let database = plan.resolved.initial_database.clone();
        let mut server =
            Server::new(database, plan.scenario.dialect, plan.resolved.record_count, &mut cache, RunOptions::default());
        let source = SourceHandle {
            file: None,
            embedded_data: None,
            name: "s".into(),
            import_names: vec!["s".into()],
            first_record: 0,
            records: plan.get_records(0, 0),
        };
        let mut response = String::new();
        let result = server.run_step(vec![source], &self.faults, |server| {
            run_commands(server, &self.history, &mut response)?;
            // Returning an exit code would log off, which rolls back the open transactions.
            Err(Interrupt::Cursor)
        });
        let state = server.into_state();
        match result {
            Err(Interrupt::Invalid(error)) => return Err(error),
            Ok(()) => response = format!("killed, exit code {}", state.trace.steps[0].exit_code.unwrap()),
            Err(_) => {}
        }
        Ok((state, response))
    }
}

fn run_commands(server: &mut Server<'_>, commands: &[Command], response: &mut String) -> Result<(), Interrupt> {
    let mode = server.dialect().default_mode();
    let target = LoadSpec::new("s".into(), "t".into(), Operation::Insert, mode);
    let load = server.execute(OpenLoad::new(&target))?.expect("`setup` creates the table");
    let mut connections = vec![ConnectionId::default()];
    let mut savepoints = BTreeMap::new();
    let mut batch_failure = None;
    for command in commands {
        // A rollback is attributed to the batch that has just failed, if there is one.
        let mut take_failure = |server: &mut Server<'_>| {
            batch_failure.take().unwrap_or_else(|| server.record_failure(FailureCause::ManualRollback))
        };
        *response = match command {
            Command::Begin => server.execute(Begin).map(|()| "BEGIN")?.into(),
            Command::Commit => format!("COMMIT: {:?}", server.execute(Commit)?),
            Command::Rollback => {
                let failure = take_failure(server);
                server.execute(Rollback(failure))?;
                "ROLLBACK".into()
            }
            Command::Abort => {
                let failure = take_failure(server);
                server.execute(AbortTransaction(failure))?;
                "transaction aborted".into()
            }
            Command::Savepoint(name) => {
                savepoints.insert(name, server.execute(SetSavepoint)?);
                format!("SAVEPOINT {name}")
            }
            Command::RollbackTo(name) => {
                let failure = take_failure(server);
                server.execute(RollbackToSavepoint(savepoints[name], failure))?;
                format!("ROLLBACK TO {name}")
            }
            Command::Send { first, last } => {
                let positions = LoadPosition::new(first - 1).up_to(LoadPosition::new(last.unwrap_or(*first)));
                let outcome = server.execute(SendBatch { load, positions, policy: ErrorPolicy::STRICT })?;
                describe_batch(server, load, outcome, &mut batch_failure)
            }
            Command::Resend => {
                let outcome = server.execute(ResendBatch)?;
                describe_batch(server, load, outcome, &mut batch_failure)
            }
            Command::ResubmitWithout(record) => {
                match server.execute(ResubmitWithout { position: LoadPosition::new(record - 1) })? {
                    Some(outcome) => describe_batch(server, load, outcome, &mut batch_failure),
                    None => "no record is left to send".into(),
                }
            }
            Command::Sql(text) => {
                server.execute(ExecuteStatement(&sql::parse(text, mode)?[0], mode))?;
                match &server.trace().statements.last().unwrap().result {
                    Ok(_) => format!("{text}: succeeded"),
                    Err(error) => format!("{text}: failed with {} {}", error.code, error.text),
                }
            }
            Command::Connect => {
                connections.push(server.execute(Connect)?);
                format!("on connection {}", connections.len())
            }
            Command::UseConnection(number) => {
                server.execute(SelectConnection(connections[number - 1]))?;
                format!("on connection {number}")
            }
            Command::CheckLock if server.is_load_blocked(load) => "t is locked by another connection".into(),
            Command::CheckLock => "t can be written".into(),
            Command::Disconnect => server.execute(Disconnect).map(|()| "disconnected")?.into(),
            Command::CountOperations => format!("{} row operations so far", server.database().operation_count()),
            Command::Setup { .. } | Command::Fault { .. } | Command::State => unreachable!("not part of the history"),
        };
    }
    Ok(())
}

/// Also sets `batch_failure` to the batch's failure, or to `None` if it has none.
fn describe_batch(
    server: &Server<'_>,
    load: LoadId,
    outcome: BatchOutcome,
    batch_failure: &mut Option<FailureId>,
) -> String {
    *batch_failure = None;
    match outcome {
        BatchOutcome::Accepted { .. } => "batch accepted".into(),
        BatchOutcome::Refused => "batch refused: the transaction is aborted".into(),
        BatchOutcome::Failed(failure, cause) => {
            *batch_failure = Some(failure);
            let code = server.trace().get_error_code(cause);
            match cause {
                FailureCause::Record { position, .. } => {
                    format!("batch failed with {code} at record {}", server.get_load(load).get_record_number(position))
                }
                fault => format!("batch failed with {code} ({fault:?})"),
            }
        }
    }
}

fn format_rows(database: &Database, includes_uncommitted: bool) -> String {
    let table = database.table(database.find_table(&TableName::from_setting("t")).expect("no script drops `t`"));
    let rows = if includes_uncommitted {
        Vec::from_iter(table.iter_live_rows())
    } else {
        Vec::from_iter(table.iter_committed_rows())
    };
    let values =
        rows.iter().map(|(_, row)| Vec::from_iter(table.read_values(row.data_ref()).iter().map(ToString::to_string)));
    format!("[{}]", Vec::from_iter(values.map(|values| format!("({})", values.join(",")))).join(" "))
}

fn format_state(ServerState { database, ledger, .. }: &ServerState) -> String {
    let committed_rows = format_rows(database, false);
    let live_rows = format_rows(database, true);
    let mut text = format!("  committed rows: {committed_rows}\n");
    if live_rows != committed_rows {
        text += &format!("  writer sees:    {live_rows}\n");
    }
    let format_outcome = |index| format!("{}={}", index + 1, ledger.get_outcome(RecordId::new(index)).name());
    text + &format!("  records:        {}\n", Vec::from_iter((0..ledger.record_count()).map(format_outcome)).join(" "))
}

#[test]
fn transaction_scripts_give_their_recorded_output() {
    let paths = Vec::from_iter(std::fs::read_dir("tests/transactions").unwrap().map(|entry| entry.unwrap().path()));
    assert!(!paths.is_empty());
    for path in paths {
        goldenscript::run(&mut TransactionRunner::default(), &path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    }
}
