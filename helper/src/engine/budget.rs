//! Sharing one budget among workers that run side by side, so that they cannot overspend it together.

use std::collections::{HashMap, HashSet};

use crate::agent::Payer;
use crate::model::Agent;

/// Less than this buys no work.
pub const SMALL_CHANGE_USD: f64 = 0.01;

/// What a headless run may spend when the user has not said, and the money may come from an API key.
pub fn default_budget_usd(agent: &Agent) -> Option<f64> {
    (agent.reports_cost() && agent.payer() != Payer::Subscription).then_some(25.0)
}

/// The money that is set aside for each holder: a task of a run, or a repository of the loop.
///
/// Each method is told what is left of the budget, and how to look up what a holder has spent so far.
#[derive(Default)]
pub struct BudgetShares {
    /// The most that each holder's own spending may come to.
    ceilings: HashMap<String, f64>,
    /// The holders that are about to ask for a share.
    waiting: HashSet<String>,
}

impl BudgetShares {
    /// What is neither spent nor set aside.
    pub fn free_usd(&self, left_usd: f64, spent_by: impl Fn(&str) -> f64) -> f64 {
        let unspent = self
            .ceilings
            .iter()
            .map(|(holder, ceiling)| (ceiling - spent_by(holder)).max(0.0));
        left_usd - unspent.sum::<f64>()
    }

    /// Sets `share_usd` aside for a holder that has spent `spent_usd`, in place of its last share.
    pub fn reserve(&mut self, holder: &str, spent_usd: f64, share_usd: f64) {
        self.waiting.remove(holder);
        self.ceilings
            .insert(holder.to_owned(), spent_usd + share_usd);
    }

    /// Frees a holder's share, and counts it among those that wait for one.
    pub fn add_waiting(&mut self, holder: &str) {
        self.ceilings.remove(holder);
        self.waiting.insert(holder.to_owned());
    }

    pub fn waiting_count(&self) -> usize {
        self.waiting.len()
    }

    pub fn release(&mut self, holder: &str) {
        self.ceilings.remove(holder);
        self.waiting.remove(holder);
    }
}
