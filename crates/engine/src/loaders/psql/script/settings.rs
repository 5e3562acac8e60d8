//! The keys of a psql step that has a script.

use schemars::JsonSchema;
use serde::Deserialize;

use super::program::Program;

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(super) struct Script {
    /// The script, run as by `psql -X -f`. A COPY finds its source by the last part of its file's path.
    pub script: Option<String>,
    /// A file that holds the script. It may be compressed with gzip.
    #[expect(dead_code, reason = "the scenario reader replaces it with `script`")]
    pub script_file: Option<String>,
    /// The arguments of `-c`, which run before the script. Each is one meta-command, or SQL that is sent as one request.
    #[serde(default)]
    pub commands: Vec<String>,
    /// Runs the commands and the script in one transaction, as `-1` does.
    #[serde(default)]
    pub single_transaction: bool,
    /// The database to connect to, as with `-d`. One that the job has not created is the initial database.
    #[schemars(title = "Database")]
    pub dbname: Option<String>,
    /// The data file on psql's standard input, which `pstdin` reads, and STDIN in `commands`.
    #[schemars(title = "Standard input")]
    pub stdin: Option<String>,
    /// Empty until the step has its context.
    #[serde(skip)]
    pub program: Program,
}
