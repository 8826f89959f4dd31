//! `loop.yaml`: how strictly work is checked, the standing decisions, and the daily budget.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::registry::{Member, Registry};
use crate::agent::{self, Agent};
use crate::run::{Mode, default_budget_usd};
use crate::sys::{file, home, settings};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    verify_mode: Mode,
    daily_budget_usd: Option<f64>,
    agent: Option<Agent>,
    model: Option<String>,
    decisions: Option<Vec<Decision>>,
    /// By name or by path.
    repos: Option<BTreeMap<String, Option<Own>>>,
}

/// What one repository has in place of the fleet's setting.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Own {
    verify_mode: Option<Mode>,
    agent: Option<Agent>,
    model: Option<String>,
    check: Option<String>,
    decisions: Option<Vec<Decision>>,
}

/// YAML takes a sentence with a colon in it for a mapping.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "a sentence")]
enum Decision {
    Sentence(String),
    Topics(BTreeMap<String, String>),
}

/// The settings that hold for one repository.
pub struct Policy {
    pub mode: Mode,
    pub agent: Option<Agent>,
    pub model: Option<String>,
    /// Replaces the project's check; empty for none.
    pub check: Option<String>,
    pub decisions: Vec<String>,
}

pub fn path() -> PathBuf {
    home::tao().join("loop.yaml")
}

/// Leaves a file of comments where the user would look for the settings.
pub fn write_example() -> Result<()> {
    if path().exists() { Ok(()) } else { file::write(&path(), include_str!("loop.yaml")) }
}

impl Settings {
    pub fn load() -> Result<Self> {
        let loaded: Self = settings::yaml(&path())?;
        let is_sane = loaded.daily_budget_usd.is_none_or(|usd| usd >= 0.0);
        ensure!(is_sane, "{}: daily_budget_usd must be zero or more", path().display());
        Ok(loaded)
    }

    pub fn policy(&self, member: &Member) -> Policy {
        let is_meant = |key: &String| {
            *key == member.name || home::expand(key).canonicalize().is_ok_and(|path| path == member.path)
        };
        let own = self.repos.iter().flatten().find(|(key, _)| is_meant(key)).and_then(|(_, own)| own.clone());
        let own = own.unwrap_or_default();
        let decisions = self.decisions.iter().chain(&own.decisions).flatten().flat_map(|decision| match decision {
            Decision::Sentence(sentence) => vec![sentence.clone()],
            Decision::Topics(topics) => topics.iter().map(|(topic, ruling)| format!("{topic}: {ruling}")).collect(),
        });
        Policy {
            decisions: decisions.collect(),
            mode: own.verify_mode.unwrap_or(self.verify_mode),
            agent: own.agent.or_else(|| self.agent.clone()),
            model: own.model.or_else(|| self.model.clone()),
            check: own.check,
        }
    }

    /// The agent named on the command line, or here, or the last time; or else the best that is installed.
    pub fn agent(&self, named: Option<&Agent>, member: &Member, registry: &Registry) -> Result<Agent> {
        self.stated_agent(named, member, registry).map_or_else(agent::choose, Ok)
    }

    pub fn stated_agent(&self, named: Option<&Agent>, member: &Member, registry: &Registry) -> Option<Agent> {
        named.cloned().or(self.policy(member).agent).or_else(|| registry.agent.clone())
    }

    pub fn daily_budget_usd(&self, agent: &Agent) -> Option<f64> {
        self.daily_budget_usd.or_else(|| default_budget_usd(agent)).filter(|usd| usd.is_finite())
    }
}
