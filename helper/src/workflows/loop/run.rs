//! One repository's run, as the verbs that every run has see it. The command line and the page both come here.

use anyhow::{Result, bail};
use serde::Serialize;

use super::registry::{RegisteredRepo, Registry};
use super::running::RunningLoop;
use super::standing::{self, NewSettings};
use super::{card, ingest, settings, wording};
use crate::engine::{self, Answered, Run, RunOwner, WorkBranch};
use crate::model::Ruling;
use crate::report::Report;
use crate::sys::language;
use crate::sys::problem::Problem;
use crate::sys::text::{phrase, say};

pub struct RepoRun {
    repo: RegisteredRepo,
    pub(super) run: Run,
}

/// One repository's whole report, and how to answer its decisions.
#[derive(Serialize)]
pub struct RepoReport {
    #[serde(flatten)]
    pub report: Report,
    /// What is wrong, apart from its decisions.
    pub troubles: Vec<String>,
    pub next: Option<String>,
}

impl RepoRun {
    /// `name` is a repository's name in the loop, or its path.
    pub fn open(name: &str) -> Result<Self> {
        let repo = Registry::load()?.find(name)?.clone();
        let Some(run) = repo.run()? else {
            let name = &repo.name;
            let message = phrase!("{name} has no tasks yet", "{name} 还没有任务");
            bail!(Problem::new("no_tasks", message).next(repo.command("ingest")));
        };
        Ok(Self { repo, run })
    }

    pub fn report(&self) -> Result<RepoReport> {
        let report = self.status()?;
        let has_decisions = !report.decisions.is_empty();
        let mut troubles = Vec::from_iter(self.repo.trouble(report.language));
        troubles.extend(card::notices(&report));
        troubles.extend(card::held_tasks(&report));
        Ok(RepoReport {
            troubles,
            next: has_decisions.then(|| wording::how_to_answer(&self.repo.command("answer"))),
            report,
        })
    }
}

impl RunOwner for RepoRun {
    fn run(&self) -> &Run {
        &self.run
    }

    fn resume_command(&self) -> Option<String> {
        match RunningLoop::current() {
            Ok(Some(_)) => None,
            _ => Some("tao loop up".to_owned()),
        }
    }

    /// A loop that is up sees the journal change, and goes on at once.
    fn after_change(&self) -> Result<()> {
        self.repo.note(&ingest::refresh(&self.repo, &self.run));
        engine::lift_halt(&self.run)
    }

    fn how_to_edit_check(&self, _: &str) -> Option<String> {
        let ingest = self.repo.command("ingest");
        Some(say!(
            language::of_the_command(),
            "edit its row, then: {ingest}",
            "修改计划里的那一行，再运行 {ingest}"
        ))
    }

    fn answer_for_always(
        &self,
        id: &str,
        ruling: Ruling,
        revision: Option<u64>,
    ) -> Result<Answered> {
        let decisions = standing::settled_by(&ruling, self.run.state()?.task(id)?)?;
        let settings = NewSettings::with_decisions(&self.repo, &decisions)?;
        let mut answered = self.answer(id, ruling, revision)?;
        settings.save()?;
        answered.message += &wording::kept(&decisions, &settings::path(), answered.language);
        Ok(answered)
    }

    /// The user may be in any folder, so the page's path is absolute.
    fn status(&self) -> Result<Report> {
        let _ = WorkBranch::of(&self.run).notice_merges();
        let mut report = self.run.report()?;
        report.page = self.repo.path.join(&report.page);
        Ok(report)
    }
}
