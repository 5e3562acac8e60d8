//! Detects settings that move or evade an injected fault.
//!
//! A fault is anchored to a record, so settings can change when it fires: a kill `after_record = 25` comes after the
//! final commit if one COPY holds all the records. A real crash does not move, so such settings get no credit.

use std::collections::BTreeMap;

use dryload_engine::runner::Run;

/// When each fault fires under the user's own settings, by step index and fault index.
#[derive(Debug, PartialEq)]
pub(super) struct FaultBaseline(BTreeMap<(usize, usize), FaultLimit>);

#[derive(Debug, PartialEq)]
struct FaultLimit {
    is_injected: bool,
    /// The last record that may be sent before the fault fires. `None` for a fault that fails its own request.
    max_record: Option<u32>,
}

/// The last record of the triggering request, for each fault that was injected.
fn index_injected_faults(run: &Run) -> BTreeMap<(usize, usize), u32> {
    run.trace.injected_faults.iter().map(|fault| ((fault.step, fault.fault_index), fault.last_record)).collect()
}

impl FaultBaseline {
    /// `run` must have its events.
    pub fn from_run(run: &Run) -> Self {
        let injected = index_injected_faults(run);
        let mut limits = BTreeMap::new();
        for (step_index, step) in run.plan.scenario.steps.iter().enumerate().filter(|(_, step)| !step.faults.is_empty())
        {
            let first_request = run.trace.iter_step_events(step_index).find_map(|event| run.trace.get_request(event));
            let batch_size = first_request.map_or(1, |request| request.positions().record_count());
            for (fault_index, fault) in step.faults.iter().enumerate() {
                let last_record = injected.get(&(step_index, fault_index)).copied();
                // A fault that the step never reached would have fired within one batch of its record.
                let max_record =
                    fault.after_record.map(|record| last_record.unwrap_or(record.saturating_add(batch_size - 1)));
                limits.insert((step_index, fault_index), FaultLimit { is_injected: last_record.is_some(), max_record });
            }
        }
        Self(limits)
    }

    /// Whether a fault fires later in `candidate`, or no longer fires.
    pub fn is_moved_in(&self, candidate: &Run) -> bool {
        let injected = index_injected_faults(candidate);
        self.0.iter().any(|(fault, limit)| match injected.get(fault) {
            Some(last_record) => limit.max_record.is_some_and(|max_record| *last_record > max_record),
            None => limit.is_injected,
        })
    }
}
