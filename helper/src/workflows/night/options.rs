//! What the user asks of a night, and the terms that come of it.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use crate::agent;
use crate::engine::{Backlog, Origin, Run, default_budget_usd};
use crate::model::{Agent, Terms};
use crate::sys::text::Language;

const DEFAULT_LENGTH: Duration = Duration::from_hours(10);

/// What the user has asked of a night. Whatever is `None` stays as it was, or takes its default.
#[derive(Debug, Default)]
pub struct NightOptions {
    pub check: Option<String>,
    pub parallel: Option<usize>,
    pub origin: Origin,
    pub language: Option<Language>,
    pub length: Option<Duration>,
    pub budget_usd: Option<f64>,
    pub agent: Option<Agent>,
    pub model: Option<String>,
    pub review: Option<bool>,
}

impl NightOptions {
    /// `terms` with these options in them, and a deadline that starts now.
    pub(super) fn amend(&self, mut terms: Terms) -> Result<Terms> {
        if let Some(check) = &self.check {
            terms.check = Some(check.clone()).filter(|check| !check.trim().is_empty());
        }
        terms.parallel = self.parallel.unwrap_or(terms.parallel);
        terms.language = self.language.unwrap_or(terms.language);
        terms.deadline = Some(Timestamp::now().checked_add(self.length.unwrap_or(DEFAULT_LENGTH))?);
        terms.budget_usd = self.budget_usd.or(terms.budget_usd);
        terms.options.may_use_credits |= self.budget_usd.is_some();
        terms.review = self.review.or(terms.review);
        terms.agent = self.agent.clone().or(terms.agent);
        terms.options.model = self.model.clone().or(terms.options.model);
        Ok(terms)
    }
}

/// The terms for headless workers: with a cap on spending, unless they have one or a subscription pays.
pub(super) fn with_default_budget(mut terms: Terms, agent: &Agent) -> Terms {
    terms.budget_usd = terms.budget_usd.or_else(|| default_budget_usd(agent));
    terms
}

/// Sets the terms under which headless workers go on.
pub(super) fn set_headless_terms(run: &Run, terms: Terms) -> Result<()> {
    let agent = terms.agent.clone().map_or_else(agent::choose, Ok)?;
    Backlog::of(run).set_terms(with_default_budget(terms, &agent))
}
