//! Working one repository until its queue is empty: the loop's say in the engine's steps.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::budget::{SharedBudget, Spending};
use super::ingest::{self, CellsToWrite};
use super::registry::{RegisteredRepo, Registry};
use super::settings::LoopSettings;
use super::{fixes, wording};
use crate::engine::{self, Backlog, Candidate, Policy, Run};
use crate::model::{Agent, Task};
use crate::plan::{self, Lists};
use crate::sys::file::Lock;

const ROLES: &str = include_str!("../../../../references/loop-roles.md");
const CONTRACT: &str = include_str!("../../../../references/loop-worker.md");

struct RepoPolicy<'a> {
    repo: &'a RegisteredRepo,
    run: &'a Run,
    agent: &'a Agent,
    budget: &'a SharedBudget,
    interrupted: &'a AtomicBool,
    /// The most that the run may have cost in all when its present task ends.
    ceiling_usd: Mutex<Option<f64>>,
    /// How much of the timeline the plan's cells reflect.
    written: AtomicUsize,
    /// What last kept the plan from being read or written.
    fault: Mutex<Result<()>>,
}

pub fn work(
    repo: &RegisteredRepo,
    agent: &Agent,
    review: Option<bool>,
    budget: &SharedBudget,
    interrupted: &AtomicBool,
) -> Result<()> {
    let _working = Lock::wait(&repo.work_lock())?;
    let Some(run) = repo.run()? else {
        return Ok(());
    };
    // The terms are changed only under this lock.
    let plan_lock = Lock::wait(&repo.plan_lock())?;
    let mut terms = run.state()?.terms.clone();
    terms.agent = Some(agent.clone());
    terms.review = review;
    Backlog::of(&run).set_terms(terms)?;
    drop(plan_lock);

    let policy = RepoPolicy {
        repo,
        run: &run,
        agent,
        budget,
        interrupted,
        ceiling_usd: Mutex::new(None),
        written: AtomicUsize::new(0),
        fault: Mutex::new(Ok(())),
    };
    engine::drive(&run, &policy)?;
    policy
        .fault
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
}

impl RepoPolicy<'_> {
    /// Takes in the plan's edits, and money for one more task.
    fn get_ready(&self) -> Result<bool> {
        let settings = LoopSettings::load()?;
        ingest::read_all(self.repo, &settings, CellsToWrite::Changed)?;
        let spending = Spending::read(&Registry::load()?);
        let budget_usd = settings.daily_budget_usd(self.agent);
        let mut ceiling_usd = lock(&self.ceiling_usd);
        *ceiling_usd = None;
        if let Some(usd) = budget_usd {
            let Some(share) = self.budget.draw(&self.repo.name, &spending, usd) else {
                return Ok(false);
            };
            *ceiling_usd = Some(self.run.state()?.spent_usd() + share);
        }
        Ok(spending.hold(self.agent, budget_usd).is_none())
    }

    /// A plan that is halfway through an edit must not cost the task in hand, so its fault waits for the queue's end.
    fn tolerate(&self, result: Result<bool>) -> bool {
        let is_yes = matches!(result, Ok(true));
        *lock(&self.fault) = result.map(drop);
        is_yes
    }
}

impl Policy for RepoPolicy<'_> {
    fn may_start(&self, _: &Run) -> Result<bool> {
        Ok(self.tolerate(self.get_ready()))
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn allowance_usd(&self) -> Option<f64> {
        let ceiling = (*lock(&self.ceiling_usd))?;
        let state = self.run.state();
        Some(state.map_or(0.0, |state| ceiling - state.spent_usd()))
    }

    fn guidance(&self, task: &Task) -> Result<String> {
        let role = task.spec.role.name();
        let (files, base) = (
            ingest::load_ledger(self.run)?.files.join(", "),
            self.run.state()?.took_in.clone(),
        );
        let contract = section(CONTRACT, "In the loop")
            .replace("{plans}", &files)
            .replace("{base}", base.short());
        let mut guidance = format!(
            "## Your role: {role}\n\n{}\n\n## In the loop\n\n{contract}",
            section(ROLES, role)
        );
        if let Some(fix) = fixes::latest_fix(&*self.run.state()?, task) {
            guidance += &wording::look_again(fix);
        }
        let decisions = LoopSettings::load()
            .map(|it| it.for_repo(self.repo).decisions)
            .unwrap_or_default();
        if !decisions.is_empty() {
            guidance += &format!("\n\n{}", wording::STANDING_DECISIONS);
        }
        for decision in decisions {
            guidance += &format!("\n- {}", decision.trim());
        }
        Ok(guidance)
    }

    /// A status that a worker committed would pass for the user's tick once the commit was applied.
    fn objection(&self, candidate: &Candidate) -> Result<Option<String>> {
        let files = ingest::load_ledger(self.run)?.files;
        let mut blobs = Vec::new();
        for file in &files {
            blobs.extend([candidate.tip, candidate.commit].map(|it| format!("{it}:{file}")));
        }
        let contents = self.run.git().contents(&blobs)?;
        for (file, versions) in files.iter().zip(contents.chunks_exact(2)) {
            if let [Some(old), Some(new)] = versions
                && old != new
                && changes_a_status(file, old, new)
            {
                return Ok(Some(wording::sets_a_status(file)));
            }
        }
        Ok(None)
    }

    fn observe(&self, run: &Run) -> Result<()> {
        let length = run.state()?.timeline.len();
        if self.written.swap(length, Ordering::Relaxed) != length
            && let Err(fault) = ingest::refresh(self.repo, run)
        {
            self.tolerate(Err(fault));
        }
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a reference page says under one heading.
fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    let body = |part: &'a str| {
        part.split_once('\n')
            .filter(|(first, _)| first.trim().eq_ignore_ascii_case(heading))
    };
    page.split("\n## ")
        .find_map(body)
        .map_or("", |(_, body)| body.trim())
}

fn changes_a_status(file: &str, old: &[u8], new: &[u8]) -> bool {
    let [old, new] = [old, new].map(|bytes| {
        let plan = plan::read(&String::from_utf8_lossy(bytes), file, Lists::Ignore);
        plan.unwrap_or_default().tasks
    });
    new.iter().any(|new| {
        old.iter()
            .any(|old| old.id == new.id && old.title == new.title && old.status != new.status)
    })
}
