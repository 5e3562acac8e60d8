//! The keys of a Spring Batch step.

use schemars::JsonSchema;
use serde::Deserialize;

use super::DIALECT;
use super::input::READER;
use crate::loaders::common::{LoadSettings, default_one};
use crate::session::LoadSpec;
use crate::source::{InputFormat, ValidationOrder};

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct SpringBatch {
    #[serde(flatten)]
    pub load: LoadSettings,
    /// The items in one transaction.
    #[serde(rename = "pack", default = "default_one")]
    #[schemars(title = "Chunk size", range(min = 1))]
    pub batch_size: u32,
    /// The most read and write errors that are skipped. One more fails the step.
    #[serde(default = "default_skip_limit")]
    pub skip_limit: u32,
}

fn default_skip_limit() -> u32 {
    10
}

impl SpringBatch {
    pub(super) fn build_load_spec(&self) -> LoadSpec {
        LoadSpec {
            input: InputFormat::Derived(&READER),
            is_sent_by_insert: true,
            // Every value is mapped before the database checks any length or precision.
            validation_order: ValidationOrder::Literals,
            ..self.load.build_spec(DIALECT.default_mode())
        }
    }
}
