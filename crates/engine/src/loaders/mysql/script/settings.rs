//! The keys of a mysql step that has a script.

use schemars::JsonSchema;
use serde::Deserialize;

use super::program::Program;

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(super) struct Script {
    /// The script, run as by `mysql --local-infile < SCRIPT`. A LOAD DATA finds its source by the last part of its file's path.
    pub script: Option<String>,
    /// A file that holds the script. It may be compressed with gzip.
    #[expect(dead_code, reason = "the scenario reader replaces it with `script`")]
    pub script_file: Option<String>,
    /// mysql continues after an error and exits 0. Otherwise it stops there with exit code 1.
    #[serde(default)]
    #[schemars(title = "--force")]
    pub force: bool,
    /// mysql prints the first 1,024 warnings of each statement.
    #[serde(default)]
    #[schemars(title = "--show-warnings")]
    pub show_warnings: bool,
    /// Whether mysql runs its own commands, such as `source`. Before 9.4 that is the default. Without this key they run,
    /// and are unchecked.
    #[schemars(title = "--commands")]
    pub client_commands: Option<bool>,
    /// The database to use. One that the job has not created is the initial database.
    #[schemars(title = "Database")]
    pub dbname: Option<String>,
    /// The character set of the script's file until a SET NAMES. The default is utf8mb4.
    #[schemars(title = "--default-character-set")]
    pub default_character_set: Option<String>,
    /// The data file on mysql's standard input, which LOAD DATA LOCAL reads as `/dev/stdin`.
    #[schemars(title = "Standard input")]
    pub stdin: Option<String>,
    /// Empty until the step has its context.
    #[serde(skip)]
    pub program: Program,
}
