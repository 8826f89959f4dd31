//! One repository's run, as the verbs that every run has see it. The command line and the page both come here.

use anyhow::{Result, bail};
use serde::Serialize;

use super::registry::{RegisteredRepo, Registry};
use super::{card, ingest, running, settings, standing, store};
use crate::engine::{self, Answered, Run, RunOwner, WorkBranch};
use crate::model::Ruling;
use crate::report::Report;
use crate::sys::file::Lock;
use crate::sys::language;
use crate::sys::problem::Problem;
use crate::sys::text::{phrase, say};

pub struct RepoRun {
    repo: RegisteredRepo,
    run: Run,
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
        let repo = Registry::load()?.find(name)?;
        let Some(run) = repo.run()? else {
            let name = &repo.name;
            let message = phrase!("{name} has no tasks yet", "{name} 还没有任务");
            bail!(Problem::new("no_tasks", message).next(repo.command("ingest")));
        };
        Ok(Self { repo, run })
    }

    pub fn report(&self) -> Result<RepoReport> {
        let report = self.status()?;
        let answer = self.repo.command("answer");
        let how_to_answer = format!(
            "{answer} ID \"words for the worker\" | --take | --accept (keep it, or skip it) | --drop"
        );
        let mut troubles = Vec::from_iter(self.repo.trouble(report.language));
        troubles.extend(report.warnings());
        troubles.extend(card::held_tasks(&report));
        Ok(RepoReport {
            troubles,
            next: (!report.decisions.is_empty()).then_some(how_to_answer),
            report,
        })
    }
}

impl RunOwner for RepoRun {
    fn run(&self) -> &Run {
        &self.run
    }

    fn resume_command(&self) -> Option<String> {
        (!running::is_up()).then(|| "tao loop up".to_owned())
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
        let _writer = Lock::wait(&store::path("settings.lock"))?;
        // Made first, so that a failure leaves the question unanswered.
        let new_settings = standing::with_decisions(&self.repo, &decisions)?;
        let mut answered = self.answer(id, ruling, revision)?;
        let path = settings::path();
        new_settings.write(&path)?;
        let (path, decisions) = (path.display(), decisions.join("\n  "));
        answered.message += &say!(
            answered.language,
            "\nkept in {path}, for later workers to follow:\n  {decisions}",
            "\n已记入 {path}，以后的任务都照此办理：\n  {decisions}"
        );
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
