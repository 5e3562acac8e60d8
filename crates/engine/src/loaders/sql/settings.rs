//! The keys of an SQL step.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Sql {
    /// Statements, each ended by a semicolon.
    #[schemars(title = "SQL")]
    pub sql: String,
}
