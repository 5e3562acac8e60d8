//! A run as the command line reports it. The names here are a public contract.

use std::borrow::Cow;
use std::collections::BTreeMap;

use dryload_protocol::view::{Problem, UncheckedItem, Verdict};
use serde::{Deserialize, Serialize};

use super::Run;
use crate::source::RecordCodec;
use crate::sql::TableName;
use crate::storage::{RecordId, Table};
use crate::trace::{FailureCause, OutcomeCounts, RecordOutcome};
use crate::types::Value;
use crate::{Result, ScenarioError, text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    pub unchecked: Vec<UncheckedItem>,
    pub problems: Vec<Problem>,
    pub steps: Vec<StepReport>,
    pub sources: BTreeMap<String, OutcomeCounts>,
    pub tables: BTreeMap<String, u32>,
    pub files: BTreeMap<String, u32>,
    /// What was skipped or is not enforced, and cannot change the outcome.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepReport {
    pub tool: String,
    pub exit_code: Option<u8>,
    pub(crate) accepted: u32,
    pub rejected: u32,
    pub requests: u32,
    pub(crate) commits: u32,
    pub(crate) retries: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct LedgerRow<'a> {
    pub source: &'a str,
    pub record: u32,
    pub line: u32,
    pub fate: &'static str,
    /// The code of the error that rejected or rolled back the record.
    pub code: Cow<'static, str>,
    /// A record's number, with its source's name if that is another.
    pub culprit: String,
    pub copies: u32,
}

impl Run {
    pub fn build_report(&self, with_logs: bool) -> Report {
        let steps =
            self.trace.steps.iter().zip(&self.plan.scenario.steps).enumerate().map(|(index, (totals, step))| {
                StepReport {
                    tool: step.descriptor.name.into(),
                    exit_code: totals.exit_code,
                    accepted: totals.accepted_count,
                    rejected: totals.rejected_count(),
                    requests: totals.request_count,
                    commits: totals.commit_count,
                    retries: totals.retry_count,
                    log: with_logs.then(|| self.format_step_log(index)),
                }
            });
        let sources = self.plan.resolved.iter_ledger_sources();
        let count_rows_by_table = |files: bool| {
            let tables = self.database.committed_tables().filter(|(_, table)| table.is_client_side == files);
            tables.map(|(_, table)| (table.definition().name.to_string(), table.committed_row_count())).collect()
        };
        Report {
            verdict: self.get_verdict(),
            unchecked: self.list_unchecked(),
            problems: self.list_problems().into_iter().map(|(problem, _)| problem).collect(),
            steps: steps.collect(),
            sources: sources.map(|(index, source)| (source.name.clone(), self.get_outcome_counts(index))).collect(),
            tables: count_rows_by_table(false),
            files: count_rows_by_table(true),
            notices: self.plan.resolved.notices.clone(),
        }
    }

    pub fn find_table(&self, name: &str) -> Result<&Table> {
        let table_name = TableName::from_setting(name);
        let found = self
            .database
            .find_displayed_table(&table_name)
            .or_else(|| self.database.find_table(&table_name))
            .or(self.database.find_client_table(name))
            .map(|id| self.database.table(id));
        found.ok_or_else(|| {
            let names: Vec<String> =
                self.database.tables().map(|(_, table)| table.definition().name.to_string()).collect();
            let suggestion = text::format_suggestion(name, names.iter().map(String::as_str));
            ScenarioError::new(format!("There is no table `{name}` at the end of the run.{suggestion}"))
        })
    }

    /// A table's header and committed rows, as lines of CSV.
    pub fn format_table_csv(&self, name: &str) -> Result<impl Iterator<Item = String>> {
        let table = self.find_table(name)?;
        let header: Vec<String> = table.definition().column_names().map(str::to_owned).collect();
        let rows = table
            .iter_committed_rows()
            .map(|(_, row)| table.read_values(row.data_ref()).iter().map(Value::to_string).collect());
        let mut splitter = RecordCodec::for_csv(b',', Some(b'"'));
        Ok([header].into_iter().chain(rows).map(move |fields| splitter.format_record(&fields)))
    }

    pub fn iter_ledger_rows(&self) -> impl Iterator<Item = LedgerRow<'_>> {
        self.iter_ledger_records().map(|record| self.build_ledger_row(record, self))
    }

    /// Every record that is counted: not those of `[existing]`, nor resent copies.
    pub fn iter_ledger_records(&self) -> impl Iterator<Item = RecordId> {
        self.plan
            .resolved
            .iter_ledger_sources()
            .flat_map(|(source, _)| self.iter_outcomes(source))
            .map(|(record, _)| record)
    }

    /// `cursor_run` is this run, or the same stopped at a cursor.
    pub fn build_ledger_row(&self, record: RecordId, cursor_run: &Run) -> LedgerRow<'_> {
        let sources = &self.plan.resolved.sources;
        let (source, index) = self.plan.resolved.find_source(record);
        let record = cursor_run.get_outcome_record(record);
        let entry = cursor_run.ledger.get_entry(record);
        let dialect = self.trace.dialect;
        let (code, culprit) = match (entry.outcome, entry.outcome.failure().map(|id| self.trace.get_failure(id).cause))
        {
            (RecordOutcome::Rejected(violation), _)
                if let Some((error, _)) = cursor_run.staged_records.find_rejection(&cursor_run.database, violation) =>
            {
                (error.code.clone(), String::new())
            }
            (RecordOutcome::Rejected(violation), _) => (
                self.find_load(entry.event, record).map_or_default(|load| load.get_error_code(dialect, violation)),
                String::new(),
            ),
            (_, Some(cause @ FailureCause::Record { load, position, .. })) => {
                let load = self.trace.get_load(load);
                let prefix =
                    if load.source == source { String::new() } else { format!("{}:", sources[load.source].name) };
                (self.trace.get_error_code(cause), format!("{prefix}{}", load.get_record_number(position)))
            }
            (_, cause) => (cause.map_or_default(|cause| self.trace.get_error_code(cause)), String::new()),
        };
        let line = sources[source].get_line_number(index);
        let copies = cursor_run.get_row_counts().live_count(record);
        LedgerRow {
            source: &sources[source].name,
            record: index + 1,
            line,
            fate: entry.outcome.name(),
            code,
            culprit,
            copies,
        }
    }
}
