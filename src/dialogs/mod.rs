//! The contents of the Share, My drafts and Help dialogs.

pub mod drafts;
pub mod help;
pub mod share;
