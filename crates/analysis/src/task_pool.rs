//! Runs the independent tasks of an analysis, on one thread or several.
//!
//! An [`Engine`] cannot be shared between threads, so each additional thread creates its own and prepares the sources
//! again. A task is a pure function, and results are returned in task order, so they do not depend on the thread count.

use dryload_engine::runner::Engine;

pub struct TaskPool<'a> {
    /// The maximum number of threads, including the calling one.
    pub thread_count: usize,
    /// Is called on any thread after each task.
    pub on_task_done: &'a (dyn Fn() + Sync),
}

impl TaskPool<'_> {
    /// Runs one task at a time on the calling thread.
    pub const SERIAL: TaskPool<'static> = TaskPool { thread_count: 1, on_task_done: &|| () };

    /// Uses all of rayon's threads.
    #[cfg(not(target_family = "wasm"))]
    pub fn with_all_threads(on_task_done: &(dyn Fn() + Sync)) -> TaskPool<'_> {
        TaskPool { thread_count: rayon::current_num_threads(), on_task_done }
    }

    /// Pops the tasks to run next: one for a single thread, and otherwise all, so that no engine is created twice.
    pub(crate) fn take_tasks<T>(&self, stack: &mut Vec<T>) -> Vec<T> {
        let start = if self.thread_count > 1 { 0 } else { stack.len().saturating_sub(1) };
        stack.drain(start..).rev().collect()
    }

    /// Returns the result of `run_task` for each of `tasks`. The calling thread uses `engine` and `state`, and each other
    /// thread gets its state from `create_state`, and runs no task if that fails.
    #[cfg_attr(target_family = "wasm", expect(unused_variables, reason = "the worker has one thread"))]
    pub(crate) fn run_tasks<Task: Sync, State, Output: Send>(
        &self,
        tasks: &[Task],
        (engine, state): (&mut Engine, &mut State),
        create_state: impl Fn(&mut Engine) -> Option<State> + Sync,
        run_task: impl Fn(&mut Engine, &mut State, &Task) -> Output + Sync,
    ) -> Vec<Output> {
        let run_task = |engine: &mut Engine, state: &mut State, task: &Task| {
            let output = run_task(engine, state, task);
            (self.on_task_done)();
            output
        };
        #[cfg(not(target_family = "wasm"))]
        if let thread_count @ 2.. = self.thread_count.min(threads::get_max_count(tasks.len(), engine)) {
            let fork_engine = engine.create_fork_factory();
            let create_context = || {
                let mut engine = fork_engine();
                let state = create_state(&mut engine)?;
                Some((engine, state))
            };
            return threads::run_tasks(thread_count, tasks, (engine, state), create_context, run_task);
        }
        tasks.iter().map(|task| run_task(engine, state, task)).collect()
    }
}

#[cfg(not(target_family = "wasm"))]
mod threads {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::mpsc;

    use dryload_engine::runner::Engine;

    /// Preparing the sources again costs about as much as this many replays.
    const MIN_TASKS_PER_THREAD: usize = 6;
    /// Bounds the memory of all engines together, since each holds its own prepared records.
    const MAX_TOTAL_RECORDS: u32 = 20_000_000;

    /// Returns the number of threads that are worth their time and memory.
    pub fn get_max_count(task_count: usize, engine: &Engine) -> usize {
        (task_count / MIN_TASKS_PER_THREAD).min((MAX_TOTAL_RECORDS / engine.get_record_count().max(1)) as usize)
    }

    /// Each thread claims the next task until none is left.
    pub fn run_tasks<Task: Sync, State, Output: Send>(
        thread_count: usize,
        tasks: &[Task],
        (engine, state): (&mut Engine, &mut State),
        create_context: impl Fn() -> Option<(Engine, State)> + Sync,
        run_task: impl Fn(&mut Engine, &mut State, &Task) -> Output + Sync,
    ) -> Vec<Output> {
        let next_index = AtomicUsize::new(0);
        let (sender, receiver) = mpsc::channel();
        let run_remaining_tasks = |engine: &mut Engine, state: &mut State| loop {
            let index = next_index.fetch_add(1, Ordering::Relaxed);
            let Some(task) = tasks.get(index) else { break };
            sender.send((index, run_task(engine, state, task))).expect("the receiver outlives all threads");
        };
        rayon::in_place_scope(|scope| {
            for _ in 1..thread_count {
                scope.spawn(|_| {
                    if next_index.load(Ordering::Relaxed) < tasks.len()
                        && let Some((mut engine, mut state)) = create_context()
                    {
                        run_remaining_tasks(&mut engine, &mut state);
                    }
                });
            }
            run_remaining_tasks(engine, state);
        });
        let mut outputs = Vec::from_iter(receiver.try_iter());
        outputs.sort_by_key(|(index, _)| *index);
        outputs.into_iter().map(|(_, output)| output).collect()
    }
}
