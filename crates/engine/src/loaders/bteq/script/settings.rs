//! The keys of a BTEQ step that has a script.

use std::cell::OnceCell;

use schemars::JsonSchema;
use serde::Deserialize;

use super::command::Line;
use super::parse::{ClientOptions, ReadInclude, parse_script};
use crate::loaders::common::teradata_client::ClientOs;
use crate::{Result, path};

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Script {
    /// The script. Its `.IMPORT` finds a source by the last part of its path.
    pub script: Option<String>,
    /// A file that holds the script.
    #[expect(dead_code, reason = "the scenario reader replaces it with `script`")]
    pub script_file: Option<String>,
    /// The system that BTEQ runs on. By default Windows if a path has a drive letter, and otherwise unknown.
    #[schemars(title = "Client system")]
    pub client_os: Option<ClientOs>,
    /// The session character set, as the option -c gives it. By default ASCII.
    pub charset: Option<String>,
    #[serde(skip)]
    lines: OnceCell<Result<Vec<Line>>>,
}

impl Script {
    /// Parses the script with its run files, unless it is already parsed.
    pub(super) fn parse_lines(&self, read_include: Option<ReadInclude<'_>>) -> Result<&[Line]> {
        let script = self.script.as_deref().unwrap_or_default();
        let options = ClientOptions { client_os: self.client_os, charset: self.charset.as_deref(), read_include };
        let parsed = self.lines.get_or_init(|| parse_script(script, options));
        parsed.as_deref().map_err(|error| error.clone().with_path_prefix(&path!["script"]))
    }

    pub(super) fn get_lines(&self) -> Result<&[Line]> {
        self.parse_lines(None)
    }
}
