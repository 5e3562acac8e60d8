//! The outcome of each kind of defect and fault under each loader.

use serde::{Deserialize, Serialize};

pub const MATRIX_METHOD: &str = "100 records go into a keyed table, in packs of 10 where the tool has packs, with all else at its default. \
    The defect or fault is at record 45. Each cell gives the good records that were lost, and the exit code.";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MatrixCell {
    pub text: String,
    pub is_harmful: bool,
    pub scenario: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    pub loaders: Vec<String>,
    /// A cell is `None` if that cannot happen to that tool.
    pub rows: Vec<(String, Vec<Option<MatrixCell>>)>,
}
