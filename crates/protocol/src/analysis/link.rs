//! What a shared link discloses.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LinkContents {
    /// The pinned scenario, if it may go in the link.
    pub pin: Option<String>,
    /// The identifiers, literals, comments and commands in its SQL and scripts, each kind under its title.
    pub tokens: Vec<(String, Vec<String>)>,
}
