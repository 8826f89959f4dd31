//! Working one repository until its queue is empty: the loop's say in the engine's steps.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::budget::{SharedBudget, Spending};
use super::cells::CellsToWrite;
use super::ledger::Ledger;
use super::registry::{RegisteredRepo, Registry};
use super::settings::LoopSettings;
use super::{fixes, ingest};
use crate::engine::{self, Backlog, Candidate, Policy, Run};
use crate::model::{Agent, Task};
use crate::plan::{self, Lists};
use crate::sys::file::Lock;
use crate::sys::stamp::Stamp;

const ROLES: &str = include_str!("../../../../references/loop-roles.md");
const CONTRACT: &str = include_str!("../../../../references/loop-worker.md");

struct RepoPolicy<'a> {
    repo: &'a RegisteredRepo,
    run: &'a Run,
    agent: &'a Agent,
    budget: &'a SharedBudget,
    interrupted: &'a AtomicBool,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// The most that the run may have cost in all when its present task ends.
    ceiling_usd: Option<f64>,
    /// The length of the timeline and the stamps of the plan's files, when the two were last brought into step.
    in_step: (usize, Vec<Stamp>),
    /// What last kept the plan from being read or written. A plan that is halfway through an edit must not cost the
    /// task in hand, so this waits for the queue's end.
    fault: Option<anyhow::Error>,
}

pub fn work(
    repo: &RegisteredRepo,
    agent: &Agent,
    review: Option<bool>,
    budget: &SharedBudget,
    interrupted: &AtomicBool,
) -> Result<()> {
    let _working = Lock::wait(&repo.work_lock())?;
    let Some(run) = &repo.run()? else {
        return Ok(());
    };
    // The terms are changed only under this lock.
    let plan_lock = Lock::wait(&repo.plan_lock())?;
    let mut terms = run.state()?.terms.clone();
    terms.agent = Some(agent.clone());
    terms.review = review;
    Backlog::of(run).set_terms(terms)?;
    drop(plan_lock);

    let policy = RepoPolicy {
        repo,
        run,
        agent,
        budget,
        interrupted,
        memory: Mutex::default(),
    };
    engine::drive(run, &policy)?;
    policy.memory().fault.take().map_or(Ok(()), Err)
}

impl RepoPolicy<'_> {
    /// Takes in the plan's edits, and money for one more task.
    fn get_ready(&self) -> Result<bool> {
        let settings = LoopSettings::load()?;
        ingest::read_all(self.repo, &settings, CellsToWrite::Changed)?;
        let spending = Spending::read(&Registry::load()?);
        let budget_usd = settings.daily_budget_usd(self.agent);
        self.memory().ceiling_usd = None;
        if let Some(usd) = budget_usd {
            let Some(share) = self.budget.draw(&self.repo.name, &spending, usd) else {
                return Ok(false);
            };
            self.memory().ceiling_usd = Some(self.run.state()?.spent_usd() + share);
        }
        Ok(spending.hold(self.agent, budget_usd).is_none())
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Policy for RepoPolicy<'_> {
    fn may_start(&self, _: &Run) -> Result<bool> {
        let ready = self.get_ready();
        let is_ready = matches!(ready, Ok(true));
        self.memory().fault = ready.err();
        Ok(is_ready)
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn allowance_usd(&self) -> Option<f64> {
        let ceiling = self.memory().ceiling_usd?;
        let state = self.run.state();
        Some(state.map_or(0.0, |state| ceiling - state.spent_usd()))
    }

    fn guidance(&self, task: &Task) -> Result<String> {
        let (state, role) = (self.run.state()?, task.spec.role.name());
        let duties = section(ROLES, role);
        let contract = section(CONTRACT, "In the loop")
            .replace("{plans}", &Ledger::load(self.run)?.files.join(", "))
            .replace("{base}", state.took_in.short());
        let fixed = fixes::since_the_last_verdict(&state, task);
        Ok(format!(
            "## Your role: {role}\n\n{duties}\n\n## In the loop\n\n{contract}\n\n{fixed}"
        ))
    }

    /// A status that a worker committed would pass for the user's tick once the commit was applied.
    fn objection(&self, candidate: &Candidate) -> Result<Option<String>> {
        // The user may have cancelled its row a moment ago.
        self.observe(self.run)?;
        for file in Ledger::load(self.run)?.files {
            let versions = [candidate.tip, candidate.commit].map(|it| format!("{it}:{file}"));
            if let [Some(old), Some(new)] = &self.run.git().contents(&versions)?[..]
                && changes_a_status(&file, old, new)
            {
                return Ok(Some(format!(
                    "The change sets a task's status in {file}. Undo that: tao keeps the statuses."
                )));
            }
        }
        Ok(None)
    }

    fn observe(&self, run: &Run) -> Result<()> {
        let mut memory = self.memory();
        let files = Ledger::load(run)?.files;
        let stamps = files
            .iter()
            .map(|file| Stamp::of(&run.project.root.join(file)));
        let now: (_, Vec<_>) = (run.state()?.timeline.len(), stamps.collect());
        if memory.in_step != now {
            for file in &files {
                Stamp::wait_until_saved(&run.project.root.join(file));
            }
            memory.in_step = now;
            if let Err(fault) = ingest::refresh(self.repo, run) {
                memory.fault = Some(fault);
            }
        }
        Ok(())
    }
}

/// What a reference page says under one heading.
fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    let mut sections = page.split("\n## ").filter_map(|part| part.split_once('\n'));
    let found = sections.find(|(first, _)| first.trim().eq_ignore_ascii_case(heading));
    found.map_or("", |(_, body)| body.trim())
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
