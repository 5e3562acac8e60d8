//! Runs independent tasks on rayon's threads. A wasm build has no threads, and runs them one after another.

/// Passes `produce(index)` to `consume` for each index below `task_count`, in ascending order, until `consume` fails.
///
/// `consume` runs on the calling thread while the next results are produced, so only a few are held at a time.
pub fn map_in_order<T: Send, E>(
    task_count: usize,
    produce: impl Fn(usize) -> T + Sync,
    consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    // A caller that is itself a task of the pool would steal its sibling tasks while it waits.
    #[cfg(not(target_family = "wasm"))]
    if task_count > 1 && rayon::current_thread_index().is_none() && rayon::current_num_threads() > 1 {
        return map_on_threads(task_count, produce, consume);
    }
    (0..task_count).map(produce).try_for_each(consume)
}

#[cfg(not(target_family = "wasm"))]
fn map_on_threads<T: Send, E>(
    task_count: usize,
    produce: impl Fn(usize) -> T + Sync,
    mut consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    use std::collections::VecDeque;
    use std::sync::mpsc;

    let max_pending_count = 4 * rayon::current_num_threads();
    let produce = &produce;
    rayon::in_place_scope_fifo(|scope| {
        let mut receivers = (0..task_count).map(|index| {
            let (sender, receiver) = mpsc::sync_channel(1);
            // The receiver is gone if `consume` has failed.
            scope.spawn_fifo(move |_| drop(sender.send(produce(index))));
            receiver
        });
        let mut pending = VecDeque::from_iter(receivers.by_ref().take(max_pending_count));
        // A task that panics sends nothing, and the scope then resumes its panic.
        while let Some(Ok(result)) = pending.pop_front().map(|receiver| receiver.recv()) {
            pending.extend(receivers.next());
            consume(result)?;
        }
        Ok(())
    })
}
