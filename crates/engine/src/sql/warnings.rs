//! The warnings that evaluating an expression or executing a statement raises.
//!
//! Evaluation has no context argument, so its caller opens a scope on its thread. Outside a scope, warnings are dropped.

use std::cell::RefCell;

use crate::catalog::{DatabaseError, Warning};
use crate::types::{ViolationKind, WarningLevel};

/// A statement keeps no more than this many warnings, as a server does.
const MAX_WARNING_COUNT: usize = 1_024;

#[derive(Default)]
struct Scope {
    /// `None` outside [`collect_warnings`].
    warnings: Option<Vec<Warning>>,
    is_strict: bool,
}

thread_local! {
    static SCOPE: RefCell<Scope> = const { RefCell::new(Scope { warnings: None, is_strict: false }) };
}

/// Runs `evaluate`, in which no warning is an error, and returns the warnings that it raises.
pub fn collect_warnings<T>(evaluate: impl FnOnce() -> T) -> (T, Vec<Warning>) {
    let outer = SCOPE.replace(Scope { warnings: Some(Vec::new()), is_strict: false });
    let result = evaluate();
    (result, SCOPE.replace(outer).warnings.unwrap_or_default())
}

/// Runs `evaluate`, in which an expression fails instead of raising a warning.
pub fn evaluate_strictly<T>(evaluate: impl FnOnce() -> T) -> T {
    let was_strict = set_strict_evaluation(true);
    let result = evaluate();
    set_strict_evaluation(was_strict);
    result
}

/// Sets whether an expression fails instead of raising a warning, until the scope ends. Returns the previous setting.
pub(crate) fn set_strict_evaluation(is_strict: bool) -> bool {
    SCOPE.with_borrow_mut(|scope| std::mem::replace(&mut scope.is_strict, is_strict))
}

/// Adds a warning that is never an error.
pub(crate) fn add_warning(build_warning: impl FnOnce() -> Warning) {
    if SCOPE.with_borrow(|scope| scope.warnings.as_ref().is_some_and(|warnings| warnings.len() < MAX_WARNING_COUNT)) {
        let warning = build_warning();
        SCOPE.with_borrow_mut(|scope| scope.warnings.get_or_insert_default().push(warning));
    }
}

/// Adds `error` as a note, which is what IF EXISTS and IF NOT EXISTS make of it.
pub(crate) fn add_note(error: DatabaseError) {
    add_warning(|| Warning { level: WarningLevel::Note, ..Warning::from_error(error) });
}

/// Adds a warning, or fails with `kind` if evaluation is strict.
pub(crate) fn raise_warning(
    kind: ViolationKind,
    build_error: impl FnOnce() -> DatabaseError,
) -> Result<(), ViolationKind> {
    if SCOPE.with_borrow(|scope| scope.is_strict) {
        return Err(kind);
    }
    add_warning(|| Warning::from_error(build_error()));
    Ok(())
}
