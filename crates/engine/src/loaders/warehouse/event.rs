//! The event that ends a script early.

use std::fmt;

use crate::trace::LoaderEvent;

/// The script ended by an ESCAPE.
#[derive(Debug)]
pub(super) struct Escaped;

impl LoaderEvent for Escaped {}

impl fmt::Display for Escaped {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ESCAPE")
    }
}
