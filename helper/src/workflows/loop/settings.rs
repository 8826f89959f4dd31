//! `loop.yaml`: how strictly work is checked, the standing decisions, and the daily budget.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::registry::{RegisteredRepo, Registry};
use super::wording;
use crate::agent;
use crate::engine::default_budget_usd;
use crate::model::{Agent, Mode};
use crate::sys::file::{self, Text};
use crate::sys::home;
use crate::sys::problem::Problem;
use crate::sys::text::Phrase;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoopSettings {
    verify_mode: Mode,
    daily_budget_usd: Option<f64>,
    agent: Option<Agent>,
    model: Option<String>,
    decisions: Option<Vec<StandingDecision>>,
    /// By name or by path.
    repos: Option<BTreeMap<String, Option<RepoOverrides>>>,
}

/// What one repository has in place of the fleet's setting.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RepoOverrides {
    verify_mode: Option<Mode>,
    agent: Option<Agent>,
    model: Option<String>,
    check: Option<String>,
    decisions: Option<Vec<StandingDecision>>,
}

/// YAML takes a sentence with a colon in it for a mapping.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "a sentence")]
enum StandingDecision {
    Sentence(String),
    Topics(BTreeMap<String, String>),
}

/// The settings that hold for one repository.
pub struct RepoSettings {
    pub mode: Mode,
    pub agent: Option<Agent>,
    pub model: Option<String>,
    /// Replaces the project's check; empty for none.
    pub check: Option<String>,
    pub decisions: Vec<String>,
}

/// What a command line asks of the loop.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LoopOptions {
    pub agent: Option<Agent>,
    pub review: Option<bool>,
    /// The most repositories that are worked at once.
    pub parallel: Option<usize>,
    /// How often an idle repository is looked at. Without it, the loop ends once all are idle.
    pub interval: Option<Duration>,
}

impl LoopOptions {
    /// Fails when a repository would have no agent. One that is named is remembered.
    pub(super) fn settle_agent(&self, repos: &[RegisteredRepo]) -> Result<()> {
        let Some(agent) = &self.agent else {
            let (registry, settings) = (Registry::load()?, LoopSettings::load()?);
            for repo in repos {
                settings.agent(None, repo, &registry)?;
            }
            return Ok(());
        };
        let health = agent.examine();
        if let Some(fix) = health.fix {
            let message = wording::about(agent.name(), &health.detail);
            bail!(Problem::new("no_agent", message).next(fix));
        }
        Registry::edit(|registry| {
            registry.agent = Some(agent.clone());
            Ok(())
        })
    }
}

pub fn path() -> PathBuf {
    home::tao().join("loop.yaml")
}

/// Leaves a file of comments where the user would look for the settings.
pub fn write_example() -> Result<()> {
    if path().exists() {
        Ok(())
    } else {
        file::write(&path(), include_str!("loop.yaml"))
    }
}

/// A line as people type it, in other letter case or with a full-width colon, as YAML wants it. Sentences stay as they are.
fn as_yaml(line: &str) -> String {
    let Some((before, value)) = line.split_once([':', '：']) else {
        return line.to_owned();
    };
    let (indent, written) = before.split_at(before.len() - before.trim_start().len());
    let (key, value) = (
        written.trim_end().to_lowercase().replace('-', "_"),
        value.trim(),
    );
    let (key, value) = match key.as_str() {
        "verify_mode" | "agent" => (key, value.to_lowercase().replace('_', "-")),
        "daily_budget_usd" => (key, value.replace(['$', '"', '\''], "")),
        "model" | "check" | "decisions" | "repos" => (key, value.to_owned()),
        _ if value.is_empty() && !written.starts_with('-') => (written.to_owned(), String::new()),
        _ => return line.to_owned(),
    };
    format!("{indent}{key}: {value}")
}

fn names(key: &str, repo: &RegisteredRepo) -> bool {
    key == repo.name || dunce::canonicalize(home::expand(key)).is_ok_and(|path| path == repo.path)
}

impl LoopSettings {
    pub fn load() -> Result<Self> {
        let text = Text::read_if_present(&path())?.unwrap_or_default();
        Self::parse(&text.body)
    }

    pub fn parse(text: &str) -> Result<Self> {
        let yaml: String = text.lines().map(|line| as_yaml(line) + "\n").collect();
        let loaded: Option<Self> =
            serde_yaml::from_str(&yaml).with_context(|| path().display().to_string())?;
        let loaded = loaded.unwrap_or_default();
        if loaded
            .daily_budget_usd
            .is_some_and(|usd| usd < 0.0 || usd.is_nan())
        {
            bail!(wording::negative_budget(&path()));
        }
        Ok(loaded)
    }

    /// What the repository is called under `repos`, or would be.
    pub fn key_of<'a>(&'a self, repo: &'a RegisteredRepo) -> &'a str {
        let mut keys = self.repos.iter().flat_map(BTreeMap::keys);
        keys.find(|key| names(key, repo)).unwrap_or(&repo.name)
    }

    pub fn for_repo(&self, repo: &RegisteredRepo) -> RepoSettings {
        let mut overrides = self.repos.iter().flatten();
        let own = match overrides.find(|(key, _)| names(key, repo)) {
            Some((_, Some(own))) => own.clone(),
            _ => RepoOverrides::default(),
        };
        let mut decisions = Vec::new();
        for decision in self.decisions.iter().chain(&own.decisions).flatten() {
            match decision {
                StandingDecision::Sentence(sentence) => decisions.push(sentence.clone()),
                StandingDecision::Topics(topics) => {
                    for (topic, ruling) in topics {
                        decisions.push(format!("{topic}: {ruling}"));
                    }
                }
            }
        }
        RepoSettings {
            decisions,
            mode: own.verify_mode.unwrap_or(self.verify_mode),
            agent: own.agent.or_else(|| self.agent.clone()),
            model: own.model.or_else(|| self.model.clone()),
            check: own.check,
        }
    }

    /// A misspelt name would leave its repository under the fleet's settings, with nothing to show it.
    pub fn strays(&self, registry: &Registry) -> Vec<Phrase> {
        let keys = self.repos.iter().flat_map(BTreeMap::keys);
        let strays = keys.filter(|key| !registry.repos.iter().any(|repo| names(key, repo)));
        strays
            .map(|key| wording::stray_repository(&path(), key))
            .collect()
    }

    /// The agent named on the command line, or here, or the last time; or else the best that is installed.
    pub fn agent(
        &self,
        named: Option<&Agent>,
        repo: &RegisteredRepo,
        registry: &Registry,
    ) -> Result<Agent> {
        self.stated_agent(named, repo, registry)
            .map_or_else(agent::choose, Ok)
    }

    pub fn stated_agent(
        &self,
        named: Option<&Agent>,
        repo: &RegisteredRepo,
        registry: &Registry,
    ) -> Option<Agent> {
        named
            .cloned()
            .or(self.for_repo(repo).agent)
            .or_else(|| registry.agent.clone())
    }

    /// Whether the user named a sum. Neither the default nor `.inf` is one.
    pub fn has_own_budget(&self) -> bool {
        self.daily_budget_usd.is_some_and(f64::is_finite)
    }

    pub fn daily_budget_usd(&self, agent: &Agent) -> Option<f64> {
        self.daily_budget_usd
            .or_else(|| default_budget_usd(agent))
            .filter(|usd| usd.is_finite())
    }
}
