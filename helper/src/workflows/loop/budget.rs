//! What the repositories share: one budget a day, and their providers' usage limits.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::card::{self, Card};
use super::registry::Registry;
use crate::engine::{BudgetShares, SMALL_CHANGE_USD};
use crate::model::{Agent, Wait, WaitCause};
use crate::sys::text::{Phrase, phrase};

/// A thinner share would stop many workers halfway, where fewer could have finished.
const LEAST_SHARE_USD: f64 = 2.0;

/// The fleet's spending and limits at one moment.
#[derive(Default)]
pub struct Spending {
    /// Today's, by repository.
    spent: HashMap<String, f64>,
    pub spent_usd: f64,
    limits: Vec<(String, Wait)>,
}

impl Spending {
    pub fn read(registry: &Registry) -> Self {
        Self::of(
            registry,
            &Vec::from_iter(registry.repos.iter().map(Card::of)),
        )
    }

    /// `cards` are in the registry's order.
    pub fn of(registry: &Registry, cards: &[Result<Card>]) -> Self {
        let mut spending = Self {
            spent_usd: registry.spent_by_removed.map_or(0.0, card::spent_today),
            ..Self::default()
        };
        for (repo, card) in registry.repos.iter().zip(cards) {
            let Ok(card) = card else { continue };
            let usd = card::spent_today(card.spent);
            spending.spent.insert(repo.name.clone(), usd);
            spending.spent_usd += usd;
            if let (Some(agent), Some(wait)) = (&card.summary.agent, card.wait())
                && wait.cause == WaitCause::UsageLimit
            {
                spending.limits.push((agent.clone(), wait));
            }
        }
        spending
    }

    /// Why no worker of this agent may start now.
    pub fn hold(&self, agent: &Agent, budget_usd: Option<f64>) -> Option<Phrase> {
        if let Some(usd) = budget_usd
            && usd - self.spent_usd < SMALL_CHANGE_USD
        {
            return Some(phrase!(
                "Today's budget of ${usd} is spent. Work goes on tomorrow.",
                "今天的 ${usd} 预算已用完，明天继续。"
            ));
        }
        let limits = self.limits.iter().filter(|(name, _)| name == agent.name());
        let (_, wait) = limits.max_by_key(|(_, wait)| wait.until)?;
        Some(Phrase::from_fn(|language| wait.say(language)))
    }

    /// What is neither spent nor set aside, unless that buys no work.
    pub fn free_usd(&self, shares: &BudgetShares, budget_usd: f64) -> Option<f64> {
        let free = shares.free_usd(budget_usd - self.spent_usd, |name| self.spent_by(name));
        (free >= SMALL_CHANGE_USD).then_some(free)
    }

    fn spent_by(&self, name: &str) -> f64 {
        self.spent.get(name).copied().unwrap_or_default()
    }
}

/// The day's budget, as the repositories that are being worked share it.
#[derive(Default)]
pub struct SharedBudget(Mutex<BudgetShares>);

impl SharedBudget {
    /// Sets aside a share for a repository's next task, in place of its last. `None` when nothing is free.
    pub fn draw(&self, name: &str, spending: &Spending, budget_usd: f64) -> Option<f64> {
        let mut shares = self.shares();
        shares.add_waiting(name);
        let free = spending.free_usd(&shares, budget_usd)?;
        // One share stays free for a repository that gets work later.
        let sharers = shares.waiting_count() + 1;
        let share = (free / sharers as f64).max(LEAST_SHARE_USD).min(free);
        shares.reserve(name, spending.spent_by(name), share);
        Some(share)
    }

    pub fn shares(&self) -> MutexGuard<'_, BudgetShares> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_never_add_up_to_more_than_is_left() {
        let (budget, spending) = (
            SharedBudget::default(),
            Spending {
                spent_usd: 4.0,
                ..Spending::default()
            },
        );
        let names: Vec<String> = (0..30).map(|number| number.to_string()).collect();
        names
            .iter()
            .for_each(|name| budget.shares().add_waiting(name));
        let shares: Vec<f64> = names
            .iter()
            .filter_map(|name| budget.draw(name, &spending, 25.0))
            .collect();
        assert_eq!((shares.len(), shares.iter().sum::<f64>()), (11, 21.0));
        budget.shares().release("0");
        assert_eq!(budget.draw("29", &spending, 25.0), Some(2.0));
    }
}
