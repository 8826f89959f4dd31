//! Doing the same slow thing to many items, on every core. The results come in the order of the items.

use std::sync::Mutex;
use std::thread;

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
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let take_next = || queue.lock().ok()?.next();
    thread::scope(|scope| {
        for _ in 0..threads.min(items.len()) {
            scope.spawn(|| {
                while let Some((item, result)) = take_next() {
                    *result = Some(each(item));
                }
            });
        }
    });
    results.into_iter().flatten().collect()
}
