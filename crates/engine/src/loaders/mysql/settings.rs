//! The keys of a mysql step.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::DIALECT;
use super::input::LOAD_DATA_READER;
use super::script_export::quote_literal;
use crate::loaders::common::{CommitRate, LoadSettings, default_one, default_true, reject_contradictions};
use crate::session::LoadSpec;
use crate::source::{DuplicateHandling, InputFormat, RowStatement};
use crate::sql::{self, Statement};
use crate::trace::Operation;
use crate::{Result, path};

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Mysql {
    #[serde(flatten)]
    pub load: LoadSettings,
    /// How the records are sent.
    #[serde(default)]
    #[schemars(extend("default" = "load_data"))]
    pub method: Method,
    /// The client reads the file. This implies IGNORE, unless `modifier` is `replace`.
    #[serde(default = "default_true")]
    #[schemars(title = "LOCAL")]
    pub local: bool,
    /// The statement's keyword for errors and duplicate keys.
    #[serde(default)]
    #[schemars(extend("default" = "none"))]
    pub modifier: Modifier,
    /// The records in one INSERT.
    #[serde(rename = "pack", default = "default_one")]
    #[schemars(range(min = 1))]
    pub batch_size: u32,
    /// How many statements make one transaction. Anything but 1 starts transactions.
    #[serde(default)]
    pub commit_rate: CommitRate,
    /// mysql continues after an error and exits 0. Otherwise it stops there with exit code 1.
    #[serde(default)]
    #[schemars(title = "--force")]
    pub force: bool,
    /// mysql prints the first 1,024 warnings of each statement.
    #[serde(default)]
    #[schemars(title = "--show-warnings")]
    pub show_warnings: bool,
    /// The session's modes, separated by commas. The server's default is strict, and an empty list is not.
    #[schemars(title = "sql_mode")]
    pub sql_mode: Option<String>,
    /// Whether the server checks foreign keys. It does not check the stored rows later.
    #[serde(default = "default_true")]
    #[schemars(title = "FOREIGN_KEY_CHECKS")]
    pub foreign_key_checks: bool,
    /// Statements that run first, inside the load's transaction if it has one. DDL and TRUNCATE commit and end that.
    #[schemars(title = "SQL before the load")]
    pub pre_sql: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Method {
    /// One LOAD DATA, with the whole source.
    #[default]
    LoadData,
    /// One INSERT for each pack.
    Insert,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Modifier {
    /// A bad value or a duplicate key fails the statement, unless it is LOCAL.
    #[default]
    None,
    /// Adjusts bad values and skips rows that violate a constraint, each with a warning.
    Ignore,
    /// Deletes the rows that have one of a record's unique keys. A bad value fails the statement, even with LOCAL.
    Replace,
}

impl Modifier {
    pub fn to_duplicate_handling(self, is_local: bool) -> DuplicateHandling {
        match self {
            Self::None if !is_local => DuplicateHandling::Fail,
            Self::None | Self::Ignore => DuplicateHandling::Ignore,
            Self::Replace => DuplicateHandling::Replace,
        }
    }
}

impl Mysql {
    fn get_duplicate_handling(&self) -> DuplicateHandling {
        match self.load.operation {
            Operation::Upsert => DuplicateHandling::Update,
            _ => self.modifier.to_duplicate_handling(self.local && self.method == Method::LoadData),
        }
    }

    pub(super) fn is_ignoring(&self) -> bool {
        self.get_duplicate_handling() == DuplicateHandling::Ignore
    }

    pub(super) fn overwrites_rows(&self) -> bool {
        matches!(self.get_duplicate_handling(), DuplicateHandling::Replace | DuplicateHandling::Update)
    }

    pub(super) fn build_load_spec(&self) -> LoadSpec {
        let is_load = self.method == Method::LoadData;
        let statement = RowStatement { is_load, duplicates: self.get_duplicate_handling(), ..RowStatement::default() };
        LoadSpec {
            input: if is_load { InputFormat::Derived(&LOAD_DATA_READER) } else { InputFormat::Cleaned },
            row_statement: Some(Rc::new(statement)),
            ..self.load.build_spec(DIALECT.default_mode())
        }
    }

    /// Parses the statements that precede the load, and returns them in order by the key that they come from.
    pub(super) fn parse_initial_sql(&self) -> Result<Vec<(&'static str, Vec<Statement>)>> {
        let texts = [
            ("sql_mode", self.sql_mode.as_ref().map(|modes| format!("SET sql_mode = {}", quote_literal(modes)))),
            ("foreign_key_checks", (!self.foreign_key_checks).then(|| "SET FOREIGN_KEY_CHECKS = 0".into())),
            ("pre_sql", self.pre_sql.clone()),
        ];
        let parse_text = |(key, text): (&'static str, Option<String>)| {
            let statements = sql::parse(&text?, DIALECT.default_mode());
            Some(statements.map(|statements| (key, statements)).map_err(|error| error.with_path_prefix(&path![key])))
        };
        texts.into_iter().filter_map(parse_text).collect()
    }

    /// Returns an error for the first key that contradicts another.
    pub(super) fn check_settings(&self) -> Result<()> {
        let is_upsert = self.load.operation == Operation::Upsert;
        let contradictions = [
            (
                matches!(self.load.operation, Operation::Update | Operation::Delete),
                "operation",
                "MySQL has no statement that applies a pack of updates or deletes.",
            ),
            (
                is_upsert && self.method == Method::LoadData,
                "operation",
                "LOAD DATA has no ON DUPLICATE KEY UPDATE. Choose `method = \"insert\"`, or `modifier = \"replace\"`.",
            ),
            (
                is_upsert && self.modifier != Modifier::None,
                "modifier",
                "An upsert is simulated only without a modifier.",
            ),
            (
                self.pre_sql.is_some() && matches!(self.commit_rate, CommitRate::Every(2..)),
                "pre_sql",
                "This is simulated only with a commit rate of 1, \"end\" or 0. Otherwise put it in a `sql` step.",
            ),
        ];
        reject_contradictions(contradictions)
    }
}
