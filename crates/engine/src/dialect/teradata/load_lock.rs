//! The lock that FastLoad or MultiLoad leaves in its target's table header, and the rules of RELEASE MLOAD.

use std::rc::Rc;

use crate::catalog::{PersistentLock, ReleaseRequest, StatementError, TableAccess};
use crate::sql::TableName;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LoadLock {
    pub protocol: LoadProtocol,
    pub phase: LockPhase,
    pub has_applied_rows: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LoadProtocol {
    FastLoad,
    MultiLoad,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LockPhase {
    Acquisition,
    Application,
    /// After RELEASE MLOAD … IN APPLY on a table whose fallback or indexes are inconsistent with its rows.
    Restoration,
}

impl LoadLock {
    pub fn new(protocol: LoadProtocol) -> Self {
        Self { protocol, phase: LockPhase::Acquisition, has_applied_rows: false }
    }

    pub fn build_access_error(&self, table: &TableName) -> StatementError {
        match self.protocol {
            LoadProtocol::FastLoad => StatementError::BeingFastLoaded(table.clone()),
            LoadProtocol::MultiLoad => StatementError::BeingMultiLoaded(table.clone()),
        }
    }
}

impl PersistentLock for LoadLock {
    fn check_access(&self, access: TableAccess, table: &TableName) -> Result<(), StatementError> {
        let is_permitted = match (self.phase, access) {
            (_, TableAccess::Drop) => true,
            _ if self.protocol == LoadProtocol::FastLoad => false,
            (LockPhase::Acquisition, TableAccess::Write | TableAccess::DeleteAll) => true,
            (LockPhase::Restoration, TableAccess::DeleteAll | TableAccess::DropStructure) => true,
            _ => false,
        };
        is_permitted.ok_or_else(|| self.build_access_error(table))
    }

    /// RELEASE MLOAD, which IN APPLY forces. It undoes nothing and drops nothing.
    fn release(&self, request: ReleaseRequest<'_>) -> Result<Option<Rc<dyn PersistentLock>>, StatementError> {
        let ReleaseRequest { table, is_table_empty, structures, is_forced } = request;
        let is_consistent = !self.has_applied_rows || is_table_empty || structures.is_empty();
        match (self.phase, is_forced) {
            _ if self.protocol == LoadProtocol::FastLoad => Err(StatementError::NotBeingMultiLoaded(table.clone())),
            (LockPhase::Acquisition, true) => Err(StatementError::NotInApplicationPhase),
            (LockPhase::Acquisition, false) => Ok(None),
            (LockPhase::Application, true) | (LockPhase::Restoration, _) if is_consistent => Ok(None),
            (LockPhase::Application, true) if !structures.has_journal => {
                Ok(Some(Rc::new(Self { phase: LockPhase::Restoration, ..*self })))
            }
            (LockPhase::Application | LockPhase::Restoration, _) => {
                Err(StatementError::CannotBeReleased(table.clone()))
            }
        }
    }
}
