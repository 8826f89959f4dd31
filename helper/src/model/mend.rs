//! The one round to mend: an attempt that could land with doubts goes back to its worker first.

use std::cmp::Ordering;

use super::answer::Answer;
use super::event::Attempt;
use super::evidence::Doubt;

/// The first attempt, which is held in reserve while the worker tries to do better.
#[derive(Debug, Clone)]
pub struct Mend {
    pub attempt: Attempt,
    pub answer: Answer,
    pub assumptions: Vec<String>,
    pub doubts: Vec<Doubt>,
    /// The retry came out worse, so the first attempt is the task's work again.
    pub has_fallen_back: bool,
}

impl Mend {
    /// What the worker is asked to mend. It is told them numbered from 1.
    pub fn findings(&self) -> impl Iterator<Item = &Doubt> {
        self.doubts.iter().filter(|doubt| doubt.is_mendable())
    }

    /// Whether a retry with these doubts is to land in place of the first attempt.
    ///
    /// An objection shows that the work is wrong, and so outweighs any number of other doubts. A retry that meets none
    /// and leaves a command failing loses, since it may hold the second agent's failing test.
    pub fn is_improved_by(&self, doubts: &[Doubt]) -> bool {
        match objections(doubts).cmp(&objections(&self.doubts)) {
            Ordering::Less => true,
            Ordering::Equal => {
                doubts.len() <= self.doubts.len() && !doubts.iter().any(Doubt::is_counterexample)
            }
            Ordering::Greater => false,
        }
    }
}

fn objections(doubts: &[Doubt]) -> usize {
    doubts.iter().filter(|doubt| doubt.is_objection()).count()
}
