//! Ends a run at its first lost record, for a search that has no use for such a run.

use super::{Interrupt, Server};
use crate::storage::RecordId;
use crate::trace::RecordOutcome;

impl Server<'_> {
    /// Implements [`super::RunOptions::stop_at_first_loss`]. It is called between batches, and reads each ledger entry once.
    #[inline(never)]
    pub(super) fn check_for_lost_record(&mut self) -> Result<(), Interrupt> {
        while self.settled_record_count < self.ledger.record_count() {
            match self.ledger.get_outcome(RecordId::new(self.settled_record_count)) {
                RecordOutcome::Unread | RecordOutcome::Pending => break,
                RecordOutcome::Collateral(_) | RecordOutcome::RolledBack(_) => return Err(Interrupt::Cursor),
                _ => self.settled_record_count += 1,
            }
        }
        Ok(())
    }
}
