//! What this crate must be told about the scenario language, since it links neither the loaders nor the SQL parser.

use crate::settings::Setting;

/// The engine implements this with its parsers. The page implements it with generated descriptors, and with the results
/// of syntax checks that its worker has returned.
pub trait Grammar {
    /// The keys at the root of a scenario.
    fn get_top_level_settings(&self) -> &[Setting];

    /// The keys of a step, for each loader.
    fn list_loader_settings(&self) -> Vec<&[Setting]>;

    /// Whether `code`, the value of `key`, is known to parse. `false` is always safe, because it only redacts more.
    fn is_valid_code(&self, key: &str, code: &str) -> bool;
}
