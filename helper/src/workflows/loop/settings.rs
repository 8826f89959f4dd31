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
use crate::model::{Agent, Mode, Terms};
use crate::sys::file::Text;
use crate::sys::home;
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, phrase};
use crate::workspace::Project;

#[derive(Default, Deserialize)]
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
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RepoOverrides {
    verify_mode: Option<Mode>,
    agent: Option<Agent>,
    model: Option<String>,
    /// Replaces the project's check; empty for none.
    check: Option<String>,
    decisions: Option<Vec<StandingDecision>>,
}

/// YAML takes a sentence with a colon in it for a mapping.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a sentence")]
enum StandingDecision {
    Sentence(String),
    Topics(BTreeMap<String, String>),
}

/// What a command line asks of the loop.
#[derive(Clone, Default, Serialize, Deserialize)]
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
            let path = path().display().to_string();
            bail!(phrase!(
                "{path}: daily_budget_usd must be zero or more",
                "{path}：daily_budget_usd 不能小于零"
            ));
        }
        Ok(loaded)
    }

    /// What the repository is called under `repos`, or would be.
    pub fn key_of<'a>(&'a self, repo: &'a RegisteredRepo) -> &'a str {
        let mut keys = self.repos.iter().flat_map(BTreeMap::keys);
        keys.find(|key| names(key, repo)).unwrap_or(&repo.name)
    }

    fn overrides(&self, repo: &RegisteredRepo) -> RepoOverrides {
        let own = self
            .repos
            .as_ref()
            .and_then(|all| all.get(self.key_of(repo))?.clone());
        own.unwrap_or_default()
    }

    /// The fleet's standing decisions, and then the repository's.
    pub fn decisions(&self, repo: &RegisteredRepo) -> Vec<String> {
        let mut decisions = Vec::new();
        for decision in self
            .decisions
            .iter()
            .chain(&self.overrides(repo).decisions)
            .flatten()
        {
            match decision {
                StandingDecision::Sentence(sentence) => decisions.push(sentence.trim().to_owned()),
                StandingDecision::Topics(topics) => {
                    for (topic, ruling) in topics {
                        decisions.push(format!("{topic}: {ruling}"));
                    }
                }
            }
        }
        decisions
    }

    /// Gives a repository's run the terms that are set here.
    pub fn fill_in(&self, terms: &mut Terms, repo: &RegisteredRepo, project: &Project) {
        let own = self.overrides(repo);
        let check = own.check.or_else(|| project.checks().into_iter().next());
        terms.check = check.filter(|check| !check.trim().is_empty());
        terms.mode = own.verify_mode.unwrap_or(self.verify_mode);
        terms.decisions = self.decisions(repo);
        terms.options.model = own.model.or(self.model.clone());
        // Only where the user has named a sum. Neither the default nor `.inf` is one.
        terms.options.may_use_credits = self.daily_budget_usd.is_some_and(f64::is_finite);
    }

    /// A misspelt name would leave its repository under the fleet's settings, with nothing to show it.
    pub fn strays(&self, registry: &Registry) -> Vec<Phrase> {
        let keys = self.repos.iter().flat_map(BTreeMap::keys);
        let strays = keys.filter(|key| !registry.repos.iter().any(|repo| names(key, repo)));
        let path = path().display().to_string();
        strays
            .map(|key| {
                phrase!(
                    "{path}: the loop has no repository {key}",
                    "{path}：循环里没有 {key} 这个仓库"
                )
            })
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
            .or(self.overrides(repo).agent)
            .or(self.agent.clone())
            .or_else(|| registry.agent.clone())
    }

    pub fn daily_budget_usd(&self, agent: &Agent) -> Option<f64> {
        self.daily_budget_usd
            .or_else(|| default_budget_usd(agent))
            .filter(|usd| usd.is_finite())
    }
}
