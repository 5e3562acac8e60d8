//! What all requests have in common, and how a run is interrupted.

use super::Server;
use crate::trace::{EventKind, LoaderEvent};
use crate::{KeyPath, ScenarioError};

/// Something that a loader asks of the server. The trait is not exported, so only [`Server::execute`] can run one.
pub trait Request {
    type Response;

    /// Whether it adds an event to the trace. A run can be interrupted only before such a request.
    const STARTS_EVENT: bool;

    /// Whether it leaves the rollback of a failed batch deferred. Every other request finishes that rollback first.
    const KEEPS_FAILED_BATCH: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<Self::Response, Interrupt>;
}

/// Why a loader's loop ends early.
#[derive(Debug)]
pub enum Interrupt {
    /// The replay has reached the event that it was to stop at.
    Cursor,
    /// A kill fault has ended the client.
    Killed,
    /// The scenario cannot be run, or exceeds a limit.
    Invalid(Box<ScenarioError>),
}

impl Interrupt {
    /// Prefixes the path of an `Invalid` error with `key`.
    pub(crate) fn with_path_prefix(self, key: &KeyPath) -> Self {
        match self {
            Self::Invalid(error) => Self::Invalid(error.with_path_prefix(key)),
            other => other,
        }
    }

    /// Gives an `Invalid` error the path `key` unless it has a path already.
    pub(crate) fn with_default_path(self, key: &KeyPath) -> Self {
        let has_no_path = matches!(&self, Self::Invalid(error) if error.path.0.is_empty());
        if has_no_path { self.with_path_prefix(key) } else { self }
    }
}

impl From<Box<ScenarioError>> for Interrupt {
    fn from(error: Box<ScenarioError>) -> Self {
        Self::Invalid(error)
    }
}

/// Adds an event of the loader's own type to the trace.
pub struct LogEvent<E>(pub E);

impl<E: LoaderEvent> Request for LogEvent<E> {
    type Response = ();
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        let id = server.trace.add_loader_event(self.0);
        server.record_event(EventKind::Loader(id));
        Ok(())
    }
}
