//! The keys of a pgloader step.

use schemars::JsonSchema;
use serde::Deserialize;

use super::DIALECT;
use super::input::READER;
use crate::loaders::common::LoadSettings;
use crate::session::LoadSpec;
use crate::source::{InputFormat, ValidationOrder};

pub(super) const DEFAULT_BATCH_SIZE: u32 = 25_000;

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Pgloader {
    #[serde(flatten)]
    pub load: LoadSettings,
    /// The records in one COPY, which is one transaction. A batch also ends at 20 MB.
    #[serde(rename = "pack", default = "default_batch_size")]
    #[schemars(title = "Batch rows", range(min = 1))]
    pub batch_size: u32,
    /// Has no effect: pgloader always accepts a record with any number of fields.
    #[serde(rename = "any_field_count", default)]
    #[schemars(title = "Any field count")]
    _any_field_count: bool,
}

fn default_batch_size() -> u32 {
    DEFAULT_BATCH_SIZE
}

impl Pgloader {
    pub(super) fn build_load_spec(&self) -> LoadSpec {
        LoadSpec {
            input: InputFormat::Derived(&READER),
            validation_order: ValidationOrder::Copy,
            ..self.load.build_spec(DIALECT.default_mode())
        }
    }
}
