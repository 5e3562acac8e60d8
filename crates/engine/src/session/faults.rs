//! Injects each of a step's faults at its record.
//!
//! A fault waits until a load of its source is opened, and is then *armed* at its record's position in that load. It
//! either fails the request that holds that position, or asks the loader to stop once that request is complete.

use std::ops::ControlFlow;

use super::{Interrupt, Server};
use crate::trace::{FailureCause, Fault, FaultKind, InjectedFault, LoadId, LoadPosition, Phase, PositionRange};

#[derive(Debug, Default)]
pub(super) struct FaultInjector {
    /// The faults that are not armed, each with its index in the step's list.
    waiting: Vec<(usize, Fault)>,
    armed: Vec<ArmedFault>,
    /// The lowest position of any armed fault, which spares most requests the search.
    min_position: LoadPosition,
    active_outage: Option<Outage>,
    /// A kill, an ESCAPE or a stop whose record has been sent.
    stop_request: Option<FailureCause>,
}

#[derive(Debug)]
struct ArmedFault {
    fault: Fault,
    fault_index: usize,
    load: LoadId,
    position: LoadPosition,
    remaining_count: u32,
}

/// A fault that fails every request until `end_ms` on the step's clock.
#[derive(Debug, Clone, Copy)]
struct Outage {
    cause: FailureCause,
    end_ms: f64,
}

impl FaultInjector {
    pub fn new(faults: &[Fault]) -> Self {
        Self {
            waiting: faults.iter().cloned().enumerate().collect(),
            min_position: LoadPosition::MAX,
            ..Self::default()
        }
    }

    /// No fault affects a request that ends at or before this position.
    #[inline]
    pub fn get_next_fault_position(&self) -> LoadPosition {
        if self.active_outage.is_some() { LoadPosition::FIRST } else { self.min_position }
    }
}

impl Server<'_> {
    /// Arms the waiting faults that name this load's source, or no source.
    pub(super) fn arm_faults(&mut self, id: LoadId) {
        let load = self.trace.get_load(id);
        let source = &self.sources[load.source].name;
        let is_for_load = |(_, fault): &mut (usize, Fault)| {
            fault.is_triggered_by_request() && fault.source.as_ref().is_none_or(|name| name == source)
        };
        for (fault_index, fault) in self.faults.waiting.extract_if(.., is_for_load) {
            if let Some(position) = load.find_position(fault.record_number() - 1) {
                self.faults.min_position = self.faults.min_position.min(position);
                self.faults.armed.push(ArmedFault {
                    load: id,
                    position,
                    remaining_count: fault.times.unwrap_or(1),
                    fault,
                    fault_index,
                });
            }
        }
    }

    /// Disarms the faults on records that `load` has not sent, so that a script's next request on that source arms them.
    pub(crate) fn disarm_unreached_faults(&mut self, id: LoadId) {
        let load = self.trace.get_load(id);
        let source = &self.sources[load.source].name;
        for armed in self.faults.armed.extract_if(.., |armed| armed.load == id && armed.position >= load.sent_end) {
            self.faults.waiting.push((armed.fault_index, Fault { source: Some(source.clone()), ..armed.fault }));
        }
    }

    /// The number of rows that a bulk load applies before it is killed, if a fault says so.
    pub(crate) fn get_application_kill_row_count(&self) -> Option<u32> {
        let faults = self.faults.waiting.iter().map(|(_, fault)| fault);
        faults.filter(|fault| fault.phase == Some(Phase::Application)).map(Fault::record_number).min()
    }

    /// The fault that fails this submission before its records are read, if any.
    #[inline(always)]
    pub(super) fn inject_fault(&mut self, load: LoadId, positions: PositionRange) -> Option<FailureCause> {
        if positions.end <= self.faults.get_next_fault_position() {
            None
        } else {
            self.inject_armed_fault(load, positions)
        }
    }

    #[inline(never)]
    fn inject_armed_fault(&mut self, load: LoadId, positions: PositionRange) -> Option<FailureCause> {
        let faults = &mut self.faults;
        let now_ms = self.step.cost.elapsed_ms();
        faults.active_outage.take_if(|outage| outage.end_ms <= now_ms);
        let mut injected = faults.active_outage.map(|outage| outage.cause);
        let is_aborted = self.connection.transaction.aborted_by.is_some();
        for armed in faults.armed.iter_mut().filter(|armed| armed.load == load && positions.contains(armed.position)) {
            let cause = armed.fault.to_failure_cause();
            match armed.fault.kind {
                // A dead client sees no other fault's error.
                FaultKind::Kill if armed.fault.at_record.is_some() => injected = Some(cause),
                FaultKind::Kill | FaultKind::Escape | FaultKind::Stop => {
                    faults.stop_request = faults.stop_request.or(Some(cause))
                }
                // A statement that an aborted block refuses does no work, so only its reply can be lost.
                kind if injected.is_some() || (is_aborted && kind != FaultKind::LostReply) => continue,
                FaultKind::DatabaseFull => {
                    injected = Some(cause);
                    faults.active_outage = Some(Outage { cause, end_ms: f64::INFINITY });
                }
                FaultKind::Deadlock | FaultKind::LostReply | FaultKind::Transient => {
                    injected = Some(cause);
                    self.is_switchover_due |= armed.fault.switchover == Some(true);
                    faults.active_outage = armed
                        .fault
                        .outage_seconds
                        .map(|seconds| Outage { cause, end_ms: now_ms + 1000.0 * f64::from(seconds) });
                }
            }
            self.trace.injected_faults.push(InjectedFault {
                step: self.trace.steps.len(),
                fault_index: armed.fault_index,
                last_record: self.trace.get_load(load).get_record_number(positions.end - 1),
            });
            armed.remaining_count = if armed.fault.outage_seconds.is_some() { 0 } else { armed.remaining_count - 1 };
        }
        faults
            .armed
            .retain(|armed| armed.remaining_count > 0 && (armed.load != load || armed.position >= positions.start));
        faults.min_position = faults.armed.iter().map(|armed| armed.position).min().unwrap_or(LoadPosition::MAX);
        injected
    }

    /// Breaks if an ESCAPE or a stop is due. A loader calls it after each batch and any commit that is then due.
    ///
    /// # Errors
    ///
    /// [`Interrupt::Killed`] if a kill is due.
    #[inline]
    pub(crate) fn poll_stop_request(&mut self) -> Result<ControlFlow<()>, Interrupt> {
        if self.options.stop_at_first_loss {
            self.check_for_lost_record()?;
        }
        match self.faults.stop_request.take() {
            None => Ok(ControlFlow::Continue(())),
            Some(FailureCause::Killed) => Err(Interrupt::Killed),
            Some(_) => Ok(ControlFlow::Break(())),
        }
    }

    /// The same for a loader to which only a kill can happen.
    #[inline]
    pub(crate) fn poll_kill(&mut self) -> Result<(), Interrupt> {
        self.poll_stop_request().map(drop)
    }
}
