//! A job as the requests that its client sends, for running it on a real server.
//!
//! The requests are the job's own statements and bytes, and do not depend on what the simulation made of them. What only
//! the client program could do, such as running a shell command, is an error here and is never approximated.

use std::collections::BTreeSet;
use std::ops::Range;

use dryload_protocol::analysis::MAX_CONFIRMATION_BYTES;
use serde::Serialize;

use crate::loaders::psql::write_script_requests;
use crate::runner::{Engine, Run};
use crate::text::format_thousands;

/// See `static/postgres/session.js`, which executes it.
#[derive(Debug, Default, Serialize)]
pub struct ServerScript {
    pub sessions: Vec<ClientSession>,
    /// The statements and the COPY data, which the commands refer to by range.
    #[serde(skip)]
    pub bytes: Vec<u8>,
    /// What running these requests does not test.
    #[serde(skip)]
    pub caveats: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct ClientSession {
    /// `None` for `setup`.
    pub step: Option<usize>,
    pub database: Option<String>,
    pub is_single_transaction: bool,
    /// Whether a script follows the client's `-c` arguments, and so decides the exit code.
    pub has_script: bool,
    pub commands: Vec<ClientCommand>,
}

#[derive(Debug, Serialize)]
pub struct ClientCommand {
    pub file: Option<String>,
    pub line: u32,
    pub is_option_argument: bool,
    pub stops_on_error: bool,
    pub action: ClientAction,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ClientAction {
    Send(ServerRequest),
    /// `None` reconnects to the current database.
    Connect {
        database: Option<String>,
    },
    /// The client rejects the command.
    Fail {
        message: String,
    },
}

#[derive(Debug, Default, Serialize)]
pub struct ServerRequest {
    pub sql: Range<usize>,
    /// The data of each COPY FROM in `sql`.
    pub inputs: Vec<CopyData>,
    /// The name of the file that its COPY TO writes.
    pub output: Option<String>,
    /// Whether the client sends BEGIN first if no transaction is open.
    pub begins_transaction: bool,
    pub uses_savepoint: bool,
    /// Whether each value of the result is executed as a statement.
    pub executes_result: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CopyData {
    Bytes(Range<usize>),
    /// The `output` of an earlier request.
    WrittenFile(String),
}

/// What a loader writes its step's session with. Each error is a sentence on why the job cannot be sent.
pub struct ServerScriptWriter<'a> {
    pub(crate) run: &'a Run,
    pub(crate) step: usize,
    pub(crate) written_files: BTreeSet<String>,
    pub(crate) caveats: BTreeSet<String>,
    engine: &'a Engine,
    bytes: Vec<u8>,
}

impl ServerScriptWriter<'_> {
    fn check_size(&self, added_byte_count: usize) -> Result<(), String> {
        match self.bytes.len() + added_byte_count > MAX_CONFIRMATION_BYTES {
            true => Err(format!(
                "The job's statements and data exceed the limit of {} MB.",
                format_thousands(MAX_CONFIRMATION_BYTES as u64 / 1_000_000)
            )),
            false => Ok(()),
        }
    }

    pub(crate) fn add_bytes(&mut self, bytes: &[u8]) -> Result<Range<usize>, String> {
        self.check_size(bytes.len())?;
        self.bytes.extend(bytes);
        Ok(self.bytes.len() - bytes.len()..self.bytes.len())
    }

    /// Adds the file that the current step reads as the source `name`.
    pub(crate) fn add_source(&mut self, name: &str) -> Result<Range<usize>, String> {
        let plan = &self.run.plan;
        let spec = &plan.scenario.keys.source[name];
        let is_own_load =
            |load: &&crate::trace::Load| load.step == self.step && plan.resolved.sources[load.source].name == name;
        let load = self.run.trace.loads.iter().find(is_own_load);
        let has_overlay = !(spec.defects.is_empty() && spec.overwrites.is_empty() && spec.edits.is_empty());
        let is_derived = has_overlay || spec.generate.is_some() || spec.read_options.clean;
        match load {
            Some(load) if is_derived || load.needs_exported_file() => {
                self.check_size(load.prepared.records.source.text.byte_count())?;
                self.add_bytes(&load.write_program_file())
            }
            None if is_derived => Err(format!("The data of `{name}` is not known, since the dry run never reads it.")),
            _ if let Some(text) = &spec.text => self.add_bytes(text.as_bytes()),
            _ => {
                let data = self.engine.read_source_data(spec).map_err(|error| error.message)?;
                let Some(file) = data.as_file() else { return Ok(0..0) };
                self.check_size(file.byte_count())?;
                self.add_bytes(&file.read(0..file.byte_count()))
            }
        }
    }
}

/// Returns the sessions of `run`'s setup and steps. The error says why they cannot be sent to a server.
pub fn build_server_script(engine: &Engine, run: &Run) -> Result<ServerScript, String> {
    let scenario = &run.plan.scenario;
    if scenario.steps.iter().any(|step| !step.faults.is_empty()) {
        return Err("A fault cannot be injected into a real server.".into());
    }
    let has_loaded_records =
        (0..run.plan.resolved.sources.len()).any(|source| !run.plan.get_already_loaded_indexes(source).is_empty());
    if has_loaded_records || !scenario.keys.existing.is_empty() {
        return Err("The job has no statement that loads the rows that its tables start with.".into());
    }
    let mut writer = ServerScriptWriter {
        run,
        step: 0,
        written_files: BTreeSet::new(),
        caveats: BTreeSet::new(),
        engine,
        bytes: Vec::new(),
    };
    let mut sessions = Vec::new();
    if let Some(setup) = run.plan.resolved.setup_from_file.as_ref().or(scenario.keys.setup.as_ref()) {
        sessions.push(write_script_requests(setup, &mut writer)?);
    }
    for (index, step) in scenario.steps.iter().enumerate() {
        writer.step = index;
        let unsupported =
            || Err(format!("Step {} uses {}, and only psql's can be sent.", index + 1, step.descriptor.label));
        let session = step.loader.write_requests(&mut writer).unwrap_or_else(unsupported)?;
        sessions.push(ClientSession { step: Some(index), ..session });
    }
    let declared = scenario.keys.unchecked.iter().map(|item| item.reason.clone());
    Ok(ServerScript { sessions, bytes: writer.bytes, caveats: declared.chain(writer.caveats).collect() })
}
