//! What the repositories share: one budget a day, and their providers' usage limits.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::card::{self, Card};
use super::registry::Registry;
use crate::model::{Agent, Wait, WaitCause};
use crate::sys::text::{Language, say};

/// Less than this buys no work.
const SMALL_CHANGE_USD: f64 = 0.01;
/// A thinner share would stop many workers halfway, where fewer could have finished.
const LEAST_SHARE_USD: f64 = 2.0;

/// Why no worker may start now.
#[derive(Debug, Clone, Copy)]
pub enum Hold {
    Budget(f64),
    Limit(Wait),
}

impl Hold {
    pub fn say(self, language: Language) -> String {
        match self {
            Self::Budget(usd) => say!(
                language,
                "Today's budget of ${usd} is spent. Work goes on tomorrow.",
                "今天的 ${usd} 预算已用完，明天继续。"
            ),
            Self::Limit(wait) => wait.say(language),
        }
    }
}

/// The fleet's spending and limits at one moment.
#[derive(Default)]
pub struct Accounts {
    /// Today's, by repository.
    spent: HashMap<String, f64>,
    pub spent_usd: f64,
    limits: Vec<(String, Wait)>,
}

impl Accounts {
    pub fn read(registry: &Registry) -> Self {
        let cards: Vec<Card> = registry
            .repos
            .iter()
            .map(|member| Card::of(member).unwrap_or_default())
            .collect();
        Self::of(registry, &cards)
    }

    /// `cards` are in the registry's order.
    pub fn of(registry: &Registry, cards: &[Card]) -> Self {
        let today = card::today();
        let names = registry.repos.iter().map(|member| member.name.clone());
        let spent: HashMap<String, f64> = names
            .zip(cards.iter().map(|card| card.spent_on(today)))
            .collect();
        let by_removed = registry
            .spent_by_removed
            .filter(|(day, _)| *day == today)
            .map_or(0.0, |(_, usd)| usd);
        let limit = |card: &Card| {
            card.face
                .agent
                .clone()
                .zip(card.wait().filter(|it| it.cause == WaitCause::UsageLimit))
        };
        Self {
            spent_usd: by_removed + spent.values().sum::<f64>(),
            spent,
            limits: cards.iter().filter_map(limit).collect(),
        }
    }

    pub fn hold(&self, agent: &Agent, budget_usd: Option<f64>) -> Option<Hold> {
        let limits = self
            .limits
            .iter()
            .filter(|(limited, _)| limited == agent.name());
        let limit = limits
            .map(|(_, wait)| *wait)
            .max_by_key(|wait| wait.until)
            .map(Hold::Limit);
        budget_usd
            .filter(|usd| usd - self.spent_usd < SMALL_CHANGE_USD)
            .map(Hold::Budget)
            .or(limit)
    }

    fn spent_by(&self, name: &str) -> f64 {
        self.spent.get(name).copied().unwrap_or_default()
    }
}

/// Money set aside for the workers under way, so that side by side they cannot overspend together.
#[derive(Default)]
pub struct Purse {
    /// For each repository that is being worked: the most that its day may come to, once it has a share.
    ceilings: Mutex<HashMap<String, Option<f64>>>,
}

impl Purse {
    pub fn join(&self, name: &str) {
        self.ceilings().insert(name.to_owned(), None);
    }

    pub fn leave(&self, name: &str) {
        self.ceilings().remove(name);
    }

    pub fn has_money(&self, accounts: &Accounts, budget_usd: f64) -> bool {
        free(&self.ceilings(), accounts, budget_usd) >= SMALL_CHANGE_USD
    }

    /// Sets aside a share for a repository's next task, in place of its last. `None` when nothing is free.
    pub fn draw(&self, name: &str, accounts: &Accounts, budget_usd: f64) -> Option<f64> {
        let mut ceilings = self.ceilings();
        ceilings.insert(name.to_owned(), None);
        let free =
            Some(free(&ceilings, accounts, budget_usd)).filter(|free| *free >= SMALL_CHANGE_USD)?;
        let sharers = ceilings
            .values()
            .filter(|ceiling| ceiling.is_none())
            .count();
        // One share stays free for a repository that gets work later.
        let share = (free / (sharers + 1) as f64).max(LEAST_SHARE_USD).min(free);
        ceilings.insert(name.to_owned(), Some(accounts.spent_by(name) + share));
        Some(share)
    }

    fn ceilings(&self) -> MutexGuard<'_, HashMap<String, Option<f64>>> {
        self.ceilings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn free(ceilings: &HashMap<String, Option<f64>>, accounts: &Accounts, budget_usd: f64) -> f64 {
    let unspent = |(name, ceiling): (&String, &Option<f64>)| {
        Some((ceiling.as_ref()? - accounts.spent_by(name)).max(0.0))
    };
    budget_usd - accounts.spent_usd - ceilings.iter().filter_map(unspent).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_never_add_up_to_more_than_is_left() {
        let (purse, accounts) = (
            Purse::default(),
            Accounts {
                spent_usd: 4.0,
                ..Accounts::default()
            },
        );
        let names: Vec<String> = (0..30).map(|number| number.to_string()).collect();
        names.iter().for_each(|name| purse.join(name));
        let shares: Vec<f64> = names
            .iter()
            .filter_map(|name| purse.draw(name, &accounts, 25.0))
            .collect();
        assert_eq!((shares.len(), shares.iter().sum::<f64>()), (11, 21.0));
        purse.leave("0");
        assert_eq!(purse.draw("29", &accounts, 25.0), Some(2.0));
    }
}
