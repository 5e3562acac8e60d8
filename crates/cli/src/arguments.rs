//! The command's arguments. Their doc comments are its help.

use std::num::NonZeroUsize;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use dryload_engine::loaders::LOADERS;
use dryload_engine::runner::RecordBound;
use dryload_protocol::analysis::{Interruption, Recovery};
use dryload_scenario::text;

/// A dry run of a database load: see where your rows go before the load runs.
///
/// Start with `dryload validate schema.sql load.sql`. Except for `validate` and `check`, exit status 0 means that the
/// simulation ran, whatever its outcome; 2 means a bad call, input that cannot be read or output that cannot be written.
#[derive(Parser)]
#[command(name = "dryload", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a job and report its problems; exit status 0 for a pass, 1 for a failure and 3 if it is inconclusive
    Validate(ValidateArgs),
    /// Print the scenario file of a job's files
    Init(ValidateArgs),
    /// Print each step's log, the actual outcomes and the verdict
    Run {
        #[command(flatten)]
        job: JobArgs,
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
    },
    /// Compare scenarios with their [expect] tables; exit status 1 if any is unmet, and 2 if a scenario has none
    Check {
        #[arg(required = true)]
        files: Vec<String>,
    },
    /// Print a table's rows at the end of the run, as CSV
    Table {
        #[command(flatten)]
        job: JobArgs,
        name: String,
    },
    /// Print the fate of each record, as CSV
    Ledger {
        #[command(flatten)]
        job: JobArgs,
    },
    /// Print a link that opens the scenario in the page
    Link {
        #[command(flatten)]
        job: JobArgs,
        /// Where the page is served
        #[arg(long, default_value = DEFAULT_BASE_URL)]
        base: String,
        /// Put the contents of data files in the link, instead of synthetic data
        #[arg(long)]
        with_data: bool,
    },
    /// Print the answer to an SQLite query over the final tables and the table `ledger`, as CSV
    Query {
        #[command(flatten)]
        job: JobArgs,
        sql: String,
    },
    /// Run once for each combination of some settings, and print the counts as CSV
    Sweep {
        #[command(flatten)]
        arguments: AnalysisArgs,
        /// A step's key, `error_rate`, `records` or `tool`, with its values: pack=1,10,100 or pack=1..1000
        #[arg(long, required = true, value_name = "KEY=VALUES")]
        vary: Vec<String>,
    },
    /// Interrupt a step at each request in turn, recover, and compare the rows with an uninterrupted run's
    CrashTest {
        #[command(flatten)]
        arguments: AnalysisArgs,
        /// kill, lost_reply or deadlock
        #[arg(long, default_value = "kill", value_parser = |name: &str| serde_json::from_value::<Interruption>(name.into()))]
        fault: Interruption,
        /// rerun, resume or restart
        #[arg(long, default_value = "rerun", value_parser = |name: &str| serde_json::from_value::<Recovery>(name.into()))]
        recover: Recovery,
    },
    /// Find the settings that lose no good record and are nearly the fastest
    Best {
        #[command(flatten)]
        arguments: AnalysisArgs,
        #[arg(long)]
        max_rows_locked: Option<u32>,
    },
    /// Write part of the run to standard output
    Export {
        #[command(flatten)]
        job: JobArgs,
        #[arg(value_name = "WHAT")]
        kind: ExportKind,
        /// Whose rejects or missing records, if there are several sources
        #[arg(long)]
        source: Option<String>,
        /// Whose script, from 1. By default, that of every step which has one
        #[arg(long)]
        step: Option<NonZeroUsize>,
        /// Where the page is served, for the ticket's link
        #[arg(long, default_value = DEFAULT_BASE_URL)]
        base: String,
    },
    /// Print the script that completes this command's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args, Default)]
pub struct JobArgs {
    /// DDL, scripts, shell wrappers and data, a directory or a zip of them, or one scenario or link. `-` is standard input
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<String>,
    /// The loader for plain SQL and for data files without a script. By default it follows from the SQL
    #[arg(long, value_parser = PossibleValuesParser::new(LOADERS.iter().map(|tool| tool.name)))]
    pub tool: Option<String>,
    /// Set a key in every step or source that has it: pack=100, delimiter=';' or 'step[2].pack=100'
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = parse_assignment)]
    pub settings: Vec<(String, String)>,
    /// Give a value to a shell, psql, TPT or MultiLoad variable. A wrapper's arguments are 1, 2 and so on
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_assignment)]
    pub variables: Vec<(String, String)>,
}

#[derive(Args)]
pub struct ValidateArgs {
    #[command(flatten)]
    pub job: JobArgs,
    /// Accept this many records that fail to arrive, over the whole job: a number, or a percentage such as 0.5%
    #[arg(long, value_name = "N|P%", value_parser = parse_bound)]
    pub max_rejected: Option<RecordBound>,
    /// Accept records that are stored with a value cut or rounded
    #[arg(long)]
    pub allow_altered: bool,
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// As a compiler prints its errors
    Text,
    /// The report, without logs
    Json,
    /// JUnit XML, with a test case for each table
    Junit,
    /// The text, with annotations for GitHub Actions
    Github,
}

fn parse_assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected a name, `=` and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn parse_bound(text: &str) -> Result<RecordBound, &'static str> {
    let bound = match text.strip_suffix('%') {
        Some(number) => {
            number.parse().ok().filter(|number| (0.0..=100.0).contains(number)).map(RecordBound::Percentage)
        }
        None => text::parse_grouped_integer(text).map(RecordBound::Count),
    };
    bound.ok_or("expected a whole number of records, or a percentage from 0% to 100%")
}

#[derive(Args)]
pub struct AnalysisArgs {
    #[command(flatten)]
    pub job: JobArgs,
    /// The step, from 1. By default, the first load
    #[arg(long)]
    pub step: Option<NonZeroUsize>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExportKind {
    /// The good records that never arrived, byte for byte as in the source
    Missing,
    /// The bad records, likewise
    Rejects,
    /// The file that the loader reads, after `clean` and the source's other rewrites
    Cleaned,
    /// Each record with its fate, its text and why, as CSV
    Ledger,
    /// Every step's log
    Log,
    /// The tables and the ledger as an SQLite database
    Sqlite,
    /// The scenario with synthetic data in place of its files
    Scenario,
    /// A summary in Markdown that holds none of the files' data
    Ticket,
    /// The script for the real program that each step with keys stands for
    Script,
    /// A zip of the patched scripts, their diff, ALTER statements, cleaned files and rejected records, with their verdict
    Fixes,
}

const DEFAULT_BASE_URL: &str = "http://127.0.0.1:8080/";
