//! Spreads numbered jobs over the cores.

use std::num::NonZero;
use std::sync::mpsc::sync_channel;
use std::thread;

/// With more, the thread that takes the results cannot keep up.
const MOST_THREADS: usize = 8;
/// How many results a thread may have waiting, which bounds memory.
const AHEAD: usize = 4;

/// Runs `work` on each number below `jobs`, and gives the results to `take` in order, until that
/// fails. Each thread has a `State` of its own, for buffers.
pub(super) fn in_order<State: Default, T: Send, E>(
    jobs: usize,
    work: impl Fn(&mut State, usize) -> T + Sync,
    mut take: impl FnMut(usize, T) -> Result<(), E>,
) -> Result<(), E> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS).min(jobs);
    thread::scope(|scope| {
        let start = |first: usize| {
            let ((sender, results), work) = (sync_channel(AHEAD), &work);
            let run = move || {
                let mut state = State::default();
                (first..jobs).step_by(threads).try_for_each(|job| sender.send(work(&mut state, job)))
            };
            (threads > 1)
                .then(|| thread::Builder::new().spawn_scoped(scope, run).ok())
                .flatten()
                .map(|_| results)
        };
        // What no thread could be started for is done here.
        let (results, mut state) = (Vec::from_iter((0..threads).map(start)), State::default());
        (0..jobs).try_for_each(|job| {
            let result = results[job % threads].as_ref().and_then(|results| results.recv().ok());
            take(job, result.unwrap_or_else(|| work(&mut state, job)))
        })
    })
}
