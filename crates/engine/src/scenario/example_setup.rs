//! Recognizes the `setup` of a built-in example, in its own dialect or translated.

use std::sync::LazyLock;

use dryload_scenario::examples::{ALL, Example};

use super::{get_dialect, parse_document};
use crate::dialect::{Dialect, translate};

/// An example's `setup`, with the database that it was written for.
#[derive(Debug)]
pub struct ExampleSetup {
    pub sql: String,
    pub dialect: Dialect,
}

/// The example's `setup` that `sql` is, or is the translation of. `None` for the user's own SQL.
pub fn find_setup(sql: &str) -> Option<&'static ExampleSetup> {
    static SETUPS: LazyLock<Vec<ExampleSetup>> = LazyLock::new(|| {
        let read_setup = |example: &Example| {
            let keys = parse_document(example.file_text).ok()?;
            Some(ExampleSetup { sql: keys["setup"].as_str()?.to_owned(), dialect: get_dialect(&keys)? })
        };
        ALL.iter().filter_map(read_setup).collect()
    });
    let is_translation = |setup: &&ExampleSetup| {
        Dialect::list_all()
            .any(|target| translate(&setup.sql, setup.dialect, target).is_some_and(|(translated, _)| translated == sql))
    };
    SETUPS.iter().find(|setup| setup.sql == sql).or_else(|| SETUPS.iter().find(is_translation))
}
