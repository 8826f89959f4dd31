//! Doing the same slow thing to many items, on every core.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The results come in the order of the items.
pub fn map<T: Sync, R: Send>(items: &[T], each: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indexes.map_while(|index| Some((index, each(items.get(index)?)))).collect::<Vec<_>>()
    };
    // A thread spends part of its time waiting for git to start.
    let threads = (2 * thread::available_parallelism().map_or(1, usize::from)).min(items.len());
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker panicked")).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
