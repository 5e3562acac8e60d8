//! The sources whose data the run itself writes, as psql's COPY TO does for a later COPY FROM.
//!
//! The ledger must know every record before a replay starts. So a scenario that has such a source is replayed until the
//! data that it writes equals the data that it was planned with. Each replay settles at least one more source.

use std::rc::Rc;

use super::{Engine, Plan};
use crate::Result;
use crate::scenario::Scenario;
use crate::session::{RunOptions, WrittenFiles};
use crate::source::{EmbeddedData, RecordLines};

impl Engine {
    /// Plans `scenario` with the data that it writes. The first guess is what the previous scenario wrote.
    pub(super) fn plan_scenario(&mut self, mut scenario: Scenario) -> Result<Plan> {
        let mut remaining_replay_count = scenario.written_sources.len() + 1;
        loop {
            for name in &scenario.written_sources {
                let bytes = self.written_files.0.get(name).cloned().unwrap_or_else(|| Vec::new().into());
                let data = EmbeddedData {
                    bytes,
                    file_name: Some(name.clone()),
                    lines: RecordLines::Consecutive { first_line: 1 },
                };
                scenario.keys.source.entry(name.clone()).or_default().embedded_data = Some(Rc::new(data));
            }
            let plan = self.plan_scenario_as_is(scenario)?;
            if plan.scenario.written_sources.is_empty() || remaining_replay_count == 0 {
                return Ok(plan);
            }
            let mut trace = self.replay(&plan, RunOptions { skip_events: true, ..RunOptions::default() })?.trace;
            let written_files = std::mem::take(trace.loader_states.get_or_default::<WrittenFiles>());
            if written_files.0 == self.written_files.0 {
                return Ok(plan);
            }
            self.written_files = written_files;
            remaining_replay_count -= 1;
            scenario = Rc::into_inner(plan.scenario).expect("the run that shared the scenario has been dropped");
        }
    }
}
