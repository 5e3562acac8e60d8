//! The page's side of its two workers, the engine's and the SQL console's. The requests are in `dryload_protocol`.

mod client;
mod console;
mod hooks;
mod operations;
mod runs;
mod staleness;

pub use client::WorkerClient;
pub use console::{Console, MAX_ROWS};
pub use hooks::{
    make_requester, use_client, use_current_response, use_debounced_response, use_response, use_syntax_checks,
};
pub use operations::use_operations;
pub use runs::{build_run_request, send_requested_run, use_runs};
pub use staleness::{StalenessProvider, use_disabled_while_stale};
