//! Connects the state to the browser: the history, dropped files and keyboard shortcuts.

mod directories;
pub mod files;
pub mod navigation;
pub mod shortcuts;
