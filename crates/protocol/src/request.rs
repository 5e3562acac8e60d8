//! One type for each request, paired with the type of its response.
//!
//! The page posts `[channel, Message, files]` and the worker replies `[channel, response, attachment]`, in order. The
//! response is absent if the request needs a run and there is none, or if it names something that the run lacks.

use std::ops::Range;

use dryload_scenario::{Conversion, Edit, Fix, KeyPath, ScenarioError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::analysis::*;
use crate::import::*;
use crate::job::JobChange;
use crate::view::{self, *};

pub trait Request: Into<Message> + Clone + PartialEq + 'static {
    type Response: Serialize + DeserializeOwned + 'static;
}

/// Stands in a response for bytes that are sent beside it as a `Blob`, and so never enter the page's memory.
#[derive(Debug, Serialize, Deserialize)]
pub struct Attachment {}

/// The name of each table in the SQL console, with the indexes of the columns that it has there.
pub type LoadedColumns = Vec<(String, Vec<usize>)>;

/// Defines each struct, its [`Request`] implementation and its variant of [`Message`].
macro_rules! requests {
    ($($(#[$attribute:meta])* $name:ident $fields:tt -> $response:ty;)*) => {
        /// Any request, as it is serialized.
        #[derive(Debug, Serialize, Deserialize)]
        pub enum Message {
            $($name($name)),*
        }

        $(
            requests!(@struct $(#[$attribute])* $name $fields);

            impl Request for $name {
                type Response = $response;
            }

            impl From<$name> for Message {
                fn from(request: $name) -> Self {
                    Self::$name(request)
                }
            }
        )*
    };
    (@struct $(#[$attribute:meta])* $name:ident ()) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        pub struct $name;
    };
    (@struct $(#[$attribute:meta])* $name:ident { $($field:ident: $type:ty),* }) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        pub struct $name {
            $(pub $field: $type),*
        }
    };
}

requests! {
    /// Runs `text` up to `cursor`. `files` has a name and a serial number for each file handle in the message.
    RunScenario { text: String, files: Vec<(String, u32)>, cursor: Option<u32> } -> Result<Box<Summary>, Box<ScenarioError>>;

    /// From the engine's worker to a helper: validates some parts of the source that `descriptor` names. The message has a
    /// handle for each of `file_names`, perhaps followed by those parts' bytes. The attachment is the encoded parts.
    ValidateParts { text: String, file_names: Vec<String>, descriptor: String, parts: Range<usize> } -> ();

    // Views of the last successful run.

    GetLog { window: Range<u32> } -> LogWindow;
    GetLedger { source: usize, filter: LedgerFilter, window: Range<u32> } -> Window<LedgerLine>;
    GetTable { name: String, window: Range<u32> } -> TableWindow;
    GetRecordGrid { load: usize, window: Range<u32> } -> Vec<TransactionGroup>;
    GetOverview { load: usize, positions: Range<u32>, bucket_count: u32 } -> Overview;
    GetQueue { load: usize, bucket_count: u32 } -> view::QueueData;
    GetLocks { step: usize, bucket_count: u32 } -> LockData;
    /// The diagram of `step` or of the last load before it, with that step's index.
    GetDiagram { step: usize } -> (usize, Diagram);
    /// `record` is an index in the ledger.
    GetRecord { record: u32 } -> RecordView;
    /// The header and the first `record_count` records of a source.
    GetSourceText { source: usize, record_count: u32 } -> String;
    GetRejectGroups { source: usize } -> Vec<RejectGroup>;
    /// Each problem, with the ledger index of its first record.
    GetProblems() -> Vec<(Problem, u32)>;
    /// What `dryload validate` reports.
    GetJobReport() -> JobReport;
    /// The results of the statements in `file`, or without one in the script that `step` has inline.
    GetStatementMarks { step: usize, file: Option<String> } -> Vec<StatementMark>;
    /// The command that caused `event`.
    LocateEvent { event: u32 } -> ScriptLine;
    /// The line of a rejected or altered `record`: the text before its bad field, that field, and the text after it.
    GetRecordExcerpt { record: u32 } -> [String; 3];
    /// The report as `dryload run --json` prints it, for tests to compare.
    GetReport() -> String;

    // Analyses of the last successful run.

    GetAdvice() -> Advice;
    GetNextSteps() -> Vec<Fix>;
    GetOperatorChoices() -> Vec<RecoveryOffer>;
    CheckFiles() -> FileCheck;
    /// A step's settings as a script for the real loader.
    GetScript { step: usize } -> Result<CheckedScript, String>;
    GetCrashScope { step: usize } -> CrashScope;
    GetAxes { step: usize } -> Vec<AxisChoice>;
    GetCosts() -> Vec<Cost>;
    /// Starts or continues `analysis` for one time slice.
    AdvanceAnalysis { analysis: AnalysisSpec } -> Result<(crate::analysis::Progress, AnalysisResult), String>;
    /// Runs cells of `share` for one time slice, and returns each with its index. An empty list ends the share.
    AdvanceSweepShare { analysis: AnalysisSpec, share: SweepShare } -> Vec<(usize, CellResult)>;
    /// Adds a helper worker's `cells`, if the active analysis is still `analysis` of the scenario `text`.
    AddSweepCells { text: String, analysis: AnalysisSpec, cells: Vec<(usize, CellResult)> } -> ();
    /// The edits that open the cell or the crash point at `index` of the last analysis.
    GetVariantEdits { index: usize } -> Vec<Edit>;
    /// A new `pin_id` makes the worker run `pinned_text` again, with the current files.
    CompareRuns { pinned_text: String, pin_id: u32 } -> Result<Comparison, String>;
    /// The key and the label of each database that `CompareWithDatabase` accepts.
    ListMigrationTargets() -> Vec<(String, String)>;
    CompareWithDatabase { database: String } -> Result<MigrationReport, String>;
    /// The response repeats `text`, the lesson file.
    EvaluateLesson { text: String } -> (String, ChallengeStatus);
    /// The edits that replace a source with the text of its first `record_count` records.
    ConvertSourceToText { source: usize, record_count: u32 } -> Conversion;
    /// The scenario as it may be shared. The response repeats `redaction`.
    ShareRun { redaction: Redaction } -> (Redaction, Result<SharedScenario, String>);

    // Files made from the last successful run.

    ExportFile { export: Export } -> Result<Attachment, String>;
    /// The file of `source` as it is with `clean = true`, which it need not have.
    ExportCleanedFile { source: String } -> Result<Attachment, String>;
    /// `base` is the URL of the page.
    ExportTicket { base: String } -> Result<Attachment, String>;
    /// The attachment is the zip archive.
    BuildFixes() -> Result<FixReport, String>;
    PlanConfirmation() -> Result<ConfirmationPlan, String>;
    ExportSweep() -> Result<Attachment, String>;
    /// The tables of which `sql` may read a column that is not `loaded`, and what is loaded with them.
    /// Without `sql`, all columns count.
    DumpTables { sql: Option<String>, loaded: LoadedColumns } -> (LoadedColumns, Attachment);

    // Requests that need no run. Each that returns edits has the `text` that they apply to.

    /// For each key and its SQL or script, whether that parses.
    CheckSyntax { code: Vec<(String, String)> } -> Vec<bool>;
    /// The first syntax error in a scenario or a course, as a message.
    CheckDocument { text: String } -> Result<(), String>;
    /// Gives a step the loader that is named `loader`.
    ChangeLoader { text: String, step: usize, loader: String } -> Conversion;
    /// Replaces the records of `source` with ones that are generated for `table`.
    ConvertSourceToGenerated { text: String, source: String, table: String } -> Conversion;
    /// Switches the ETL component at `path` between a table and a file. `previous` is the component before its last switch.
    SwitchDestination { text: String, path: KeyPath, previous: Value, table_names: Vec<String> } -> Conversion;
    /// The edits that keep the loads on their table after `setup` has changed, and the `table_names` for the next request.
    ///
    /// A rename is detected against the tables of `previous_setup`, or against `table_names` if that does not parse.
    /// Without `previous_setup`, the change is not treated as a rename.
    RetargetLoads { text: String, previous_setup: Option<String>, table_names: Vec<String> } -> (Vec<Edit>, Vec<String>);
    /// The translation of `setup` for the scenario's database, with that database's label.
    TranslateSetup { text: String } -> (Conversion, String);
    /// A table that is inferred from the records of `source`.
    ProposeTable { text: String, source: String } -> Result<Vec<Edit>, String>;
    /// Classifies and decodes the files in the message, which were dropped on the scenario `text`.
    ReadFiles { text: String, context: ImportContext } -> FileDrop;
    /// The scenario of a job after `change`, with notes. `paths` has one entry for each file handle in the message.
    ChangeJob { text: String, change: JobChange, paths: Vec<String> } -> Result<(String, Vec<String>), String>;
    ImportFiles { text: String, files: Vec<DroppedFile>, context: ImportContext } -> Result<Import, Box<ScenarioError>>;
    /// A scenario that does not run, as it may be shared.
    ShareText { text: String, redaction: Redaction } -> Result<SharedScenario, String>;
    /// `pin` is the pinned scenario's text, with whether it is private. `query` is the console's.
    DescribeLink { text: String, shared_text: String, pin: Option<(String, bool)>, query: Option<String> } -> LinkContents;
    /// What is wrong with the lesson file `text`, whose initial scenario is known to run.
    CheckLesson { text: String } -> Vec<(LessonPart, String)>;
    /// `texts` are lesson files.
    GetHandouts { texts: Vec<String> } -> Vec<Result<Handout, String>>;
    GetMatrix() -> Matrix;
    /// Each topic with its rules.
    GetRules() -> Vec<(String, Vec<RuleView>)>;
}
