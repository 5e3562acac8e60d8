//! The helper workers that share a long sweep. Each prepares the scenario again, since workers share no memory.

use std::cell::OnceCell;
use std::rc::{Rc, Weak};

use dryload_protocol::analysis::{AnalysisSpec, SweepShare};
use dryload_protocol::request::{AddSweepCells, AdvanceSweepShare};

use crate::state::StateHandle;
use crate::worker::{WorkerClient, build_run_request};

const MAX_HELPER_COUNT: usize = 3;
/// Bounds the memory of all helpers together.
const MAX_TOTAL_RECORDS: u32 = 6_000_000;

/// Starts its workers on first use, and stops them when it is dropped.
#[derive(Default)]
pub struct WorkerPool(OnceCell<Vec<WorkerClient>>);

/// One helper's part in one sweep.
struct SharedSweep {
    main: WorkerClient,
    helper: WorkerClient,
    text: String,
    request: AdvanceSweepShare,
    /// Is dropped when the sweep is complete, cancelled or outdated.
    subscription: Weak<dyn std::any::Any>,
}

impl WorkerPool {
    pub fn has_started(&self) -> bool {
        self.0.get().is_some()
    }

    /// Has the helpers run cells of `analysis` for `main`, for as long as `subscription` lives.
    pub fn share_sweep(
        &self,
        main: &WorkerClient,
        state: &StateHandle,
        analysis: &AnalysisSpec,
        subscription: Weak<dyn std::any::Any>,
    ) {
        let helpers = self.0.get_or_init(|| {
            let core_count = gloo::utils::window().navigator().hardware_concurrency() as usize;
            (0..MAX_HELPER_COUNT.min(core_count.saturating_sub(1))).map(|_| main.create_helper()).collect()
        });
        let sources = state.run.summary.iter().flat_map(|summary| &summary.sources);
        let record_count: u32 = sources.map(|source| source.record_count).sum();
        let count = helpers.len().min((MAX_TOTAL_RECORDS / record_count.max(1)) as usize);
        for (index, helper) in helpers[..count].iter().enumerate() {
            let (run_request, handles) = build_run_request(state, None);
            let sweep = Rc::new(SharedSweep {
                main: main.clone(),
                helper: helper.clone(),
                text: run_request.text.clone(),
                request: AdvanceSweepShare { analysis: analysis.clone(), share: SweepShare { index, count } },
                subscription: subscription.clone(),
            });
            helper.send_with_blobs("run", run_request, handles, move |result, _| {
                if matches!(result, Some(Ok(_))) {
                    sweep.advance();
                }
            });
        }
    }
}

impl Drop for WorkerPool {
    fn drop(&mut self) {
        self.0.get().into_iter().flatten().for_each(WorkerClient::stop);
    }
}

impl SharedSweep {
    fn advance(self: Rc<Self>) {
        if self.subscription.strong_count() == 0 {
            return;
        }
        self.helper.clone().send("share", self.request.clone(), move |cells| {
            let Some(cells) = cells.filter(|cells| !cells.is_empty() && self.subscription.strong_count() > 0) else {
                return;
            };
            // A channel drops all but its newest waiting request, so each delivery has its own.
            let channel = format!("cells from {}", cells[0].0);
            let request = AddSweepCells { text: self.text.clone(), analysis: self.request.analysis.clone(), cells };
            self.main.send(&channel, request, drop);
            self.advance();
        });
    }
}
