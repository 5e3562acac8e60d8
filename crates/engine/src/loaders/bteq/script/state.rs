//! The state that a script's log needs.

use std::collections::BTreeMap;

use crate::loaders::bteq::settings::Import;
use crate::trace::LoadId;

/// The settings under which each import ran, since a script changes them as it goes.
#[derive(Debug, Default)]
pub(super) struct ScriptState {
    pub imports: BTreeMap<LoadId, Import>,
}
