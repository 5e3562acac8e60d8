//! The simulated databases: one directory for each, which states all of its rules.
//!
//! The other modules implement mechanisms and read a rule wherever databases differ:
//!
//! ```text
//! DialectDefinition         messages, log style, DDL syntax, citations     definition.rs
//! └─ ModeDefinition         names, tables and constraints, transactions    catalog/mode.rs
//!    └─ SqlRules            lexing, parsing and evaluation options         sql/rules.rs
//!       └─ TypeRules        conversion, rounding and collation             types/rules.rs
//! ```
//!
//! Two invariants keep a new dialect from inheriting another vendor's behaviour by accident:
//!
//! 1. A definition states every field. It may reuse another dialect's function for a rule, but only by naming it.
//! 2. Code outside this directory reads rules, and never asks which dialect or mode it has. [`Dialect`] is not an
//!    enum, its key is private, and a definition cannot be compared with it:
//!
//! ```compile_fail,E0308
//! use dryload_engine::dialect::{Dialect, teradata};
//! let is_teradata = Dialect::default() == teradata::DEFINITION;
//! ```
//!
//! A loader must name its database, as `teradata::DEFINITION.dialect()`. The compiler cannot reject a comparison with
//! that value, nor struct update syntax in a definition, so `tests.rs` searches the source for both.

mod alter;
mod definition;
mod detect;
mod handle;
mod temporal;
mod translate;
mod translate_tables;

pub use alter::ColumnTypes;
pub use handle::Dialect;
pub use translate::translate;
pub use translate_tables::TableTranslator;

pub(crate) use definition::{DdlSyntax, DialectDefinition, LogStyle, ServerFault};
pub(crate) use detect::{accepts_statement, detect_dialect};
pub(crate) use temporal::{is_strict_temporal, parse_lenient_time};

/// Declares each directory as a module, and lists the `DEFINITION` in it.
macro_rules! register_dialects {
    ($($directory:ident,)*) => {
        $(pub mod $directory;)*
        static REGISTRY: &[&DialectDefinition] = &[$(&$directory::DEFINITION),*];
    };
}

// In the order in which users see them. The first is the default.
register_dialects! {
    teradata,
    gaussdb,
    postgresql,
    mysql,
    sybase_iq,
    generic,
}

#[cfg(test)]
mod tests;
