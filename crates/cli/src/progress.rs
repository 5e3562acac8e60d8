//! Progress on standard error. It is drawn only on a terminal, and only once the work has taken a noticeable time.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use dryload_analysis::{IncrementalAnalysis, TaskPool};
use dryload_engine::runner::Engine;
use indicatif::{DecimalBytes, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::CommandResult;
use crate::data_file::{OPENED_BYTE_COUNT, READ_BYTE_COUNT};

const START_DELAY: Duration = Duration::from_millis(400);
const TICK_INTERVAL: Duration = Duration::from_millis(100);

/// Clears its line when it is dropped.
pub struct Progress {
    bar: ProgressBar,
    /// The thread that draws, and the channel whose closing stops it.
    ticker: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    fn start(label: &'static str, template: &str, update: fn(&ProgressBar)) -> Self {
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::hidden().with_style(style).with_prefix(label);
        let drawn_bar = bar.clone();
        let ticker = (!ProgressDrawTarget::stderr().is_hidden()).then(|| {
            let (sender, receiver) = mpsc::channel();
            let draw = move || {
                let mut timeout = START_DELAY;
                while receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                    if std::mem::replace(&mut timeout, TICK_INTERVAL) == START_DELAY {
                        drawn_bar.set_draw_target(ProgressDrawTarget::stderr());
                    }
                    update(&drawn_bar);
                }
            };
            (sender, thread::spawn(draw))
        });
        Self { bar, ticker }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.ticker.take() {
            drop(sender);
            let _ = thread.join();
        }
        self.bar.finish_and_clear();
    }
}

/// For work of unknown length.
pub fn start_spinner(label: &'static str) -> Progress {
    Progress::start(label, "{spinner} {prefix} {elapsed}", ProgressBar::tick)
}

/// For a run, which reads each data file about twice.
pub fn start_read_bar() -> Progress {
    Progress::start("Running", "{spinner} {prefix} {wide_bar} {percent}% {msg}", |bar| {
        let size = OPENED_BYTE_COUNT.load(Ordering::Relaxed);
        let expected_byte_count = 2 * size + 1;
        bar.set_length(expected_byte_count);
        // The replay comes after the last read, so the bar stops short of its end.
        bar.set_position(READ_BYTE_COUNT.load(Ordering::Relaxed).min(expected_byte_count / 100 * 99));
        bar.set_message(format!("of {}", DecimalBytes(size)));
        bar.tick();
    })
}

/// Runs the remaining replays of `analysis` under a bar.
pub fn finish_analysis<T: IncrementalAnalysis>(mut analysis: T, engine: &mut Engine) -> CommandResult<T> {
    let progress =
        Progress::start("Replaying", "{prefix} {wide_bar} {human_pos}/{human_len}, {eta} left", ProgressBar::tick);
    while !analysis.get_progress().is_complete() {
        progress.bar.set_length(analysis.get_progress().total_count.into());
        progress.bar.set_position(analysis.get_progress().done_count.into());
        analysis.advance_with(engine, &TaskPool::with_all_threads(&|| progress.bar.inc(1)))?;
    }
    Ok(analysis)
}
