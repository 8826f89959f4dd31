//! Doing the same slow thing to many items, on every core. The results come in the order of the items.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// For work that spends much of its time waiting for git or the disk.
pub fn map<T: Sync, R: Send>(items: &[T], each: impl Fn(&T) -> R + Sync) -> Vec<R> {
    on_threads(2 * cores(), items, each)
}

/// For work that keeps a core busy.
pub fn compute<T: Sync, R: Send>(items: &[T], each: impl Fn(&T) -> R + Sync) -> Vec<R> {
    on_threads(cores().min(8), items, each)
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

fn on_threads<T: Sync, R: Send>(
    threads: usize,
    items: &[T],
    each: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indexes
            .map_while(|index| Some((index, each(items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads.min(items.len()))
            .map(|_| scope.spawn(work))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause))
            })
            .collect()
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
