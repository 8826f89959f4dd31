//! Working one repository until its queue is empty: the loop's say in the engine's steps.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::ingest::{self, Cells};
use super::purse::{Accounts, Purse};
use super::registry::{Member, Registry};
use super::settings::Settings;
use crate::engine::{self, Candidate, Policy, Run};
use crate::model::{Agent, Event, Task, Terms};
use crate::plan::{self, Lists, WorkerRole};
use crate::sys::file::Lock;

const ROLES: &str = include_str!("../../../../references/loop-roles.md");
const CONTRACT: &str = include_str!("../../../../references/loop-worker.md");

struct Visit<'a> {
    member: &'a Member,
    run: &'a Run,
    agent: &'a Agent,
    purse: &'a Purse,
    interrupted: &'a AtomicBool,
    /// The most that the run may have cost in all when its present task ends.
    ceiling_usd: Mutex<Option<f64>>,
    /// How much of the timeline the plan's cells reflect.
    written: AtomicUsize,
    /// What last kept the plan from being read or written.
    fault: Mutex<Result<()>>,
}

pub fn work(member: &Member, agent: &Agent, purse: &Purse, interrupted: &AtomicBool) -> Result<()> {
    let _visit = Lock::wait(&member.visit_lock())?;
    let Some(run) = member.run()? else {
        return Ok(());
    };
    run.update(|state| {
        let terms = Terms {
            agent: Some(agent.clone()),
            ..state.terms.clone()
        };
        Ok((terms != state.terms)
            .then_some(Event::Terms(terms))
            .into_iter()
            .collect())
    })?;
    let (ceiling_usd, written, fault) = (None.into(), 0.into(), Ok(()).into());
    let visit = Visit {
        member,
        run: &run,
        agent,
        purse,
        interrupted,
        ceiling_usd,
        written,
        fault,
    };
    engine::drive(&run, &visit)?;
    visit
        .fault
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
}

impl Visit<'_> {
    /// Takes in the plan's edits, and money for one more task.
    fn get_ready(&self) -> Result<bool> {
        let settings = Settings::load()?;
        ingest::look(self.member, &settings, Cells::Changed)?;
        let (accounts, budget_usd) = (
            Accounts::read(&Registry::load()?),
            settings.daily_budget_usd(self.agent),
        );
        let share = budget_usd.and_then(|usd| self.purse.draw(&self.member.name, &accounts, usd));
        let spent = self.run.state()?.spent_usd();
        *self
            .ceiling_usd
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = share.map(|share| spent + share);
        Ok(accounts.hold(self.agent, budget_usd).is_none()
            && share.is_some() == budget_usd.is_some())
    }

    /// A plan that is halfway through an edit must not cost the task in hand, so its fault waits for the visit's end.
    fn tolerate(&self, result: Result<bool>) -> bool {
        let is_yes = matches!(result, Ok(true));
        *self.fault.lock().unwrap_or_else(PoisonError::into_inner) = result.map(drop);
        is_yes
    }
}

impl Policy for Visit<'_> {
    fn may_start(&self, _: &Run) -> Result<bool> {
        Ok(self.tolerate(self.get_ready()))
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn allowance_usd(&self) -> Option<f64> {
        let ceiling = (*self
            .ceiling_usd
            .lock()
            .unwrap_or_else(PoisonError::into_inner))?;
        Some(
            self.run
                .state()
                .map_or(0.0, |state| ceiling - state.spent_usd()),
        )
    }

    fn guidance(&self, task: &Task) -> Result<String> {
        let role = match task.spec.role {
            WorkerRole::Architect => "architect",
            WorkerRole::Coder => "coder",
            WorkerRole::Verifier => "verifier",
            WorkerRole::Reviewer => "reviewer",
        };
        let (files, base) = (
            ingest::load_ledger(self.run)?.files.join(", "),
            self.run.state()?.header.base.clone(),
        );
        let contract = section(CONTRACT, "In the loop")
            .replace("{plans}", &files)
            .replace("{base}", base.short());
        let mut guidance = format!(
            "## Your role: {role}\n\n{}\n\n## In the loop\n\n{contract}",
            section(ROLES, role)
        );
        let decisions = Settings::load()
            .map(|it| it.policy(self.member).decisions)
            .unwrap_or_default();
        if !decisions.is_empty() {
            guidance += "\n\n## TaskStatus decisions\n\nThe user has settled these. Following one is no ASSUMPTION.\n";
            guidance.extend(
                decisions
                    .iter()
                    .map(|decision| format!("\n- {}", decision.trim())),
            );
        }
        Ok(guidance)
    }

    /// A status that a worker committed would pass for the user's tick once the commit was applied.
    fn objection(&self, candidate: &Candidate) -> Result<Option<String>> {
        let files = ingest::load_ledger(self.run)?.files;
        let names = files
            .iter()
            .flat_map(|file| [candidate.tip, candidate.commit].map(|it| format!("{it}:{file}")));
        let contents = self.run.git().contents(&names.collect::<Vec<_>>())?;
        let changes_a_status = |(file, versions): &(&String, &[Option<Vec<u8>>])| {
            let tasks = |version: &Option<Vec<u8>>| {
                let text = String::from_utf8_lossy(version.as_deref().unwrap_or_default());
                plan::read(&text, file, Lists::Ignore)
                    .unwrap_or_default()
                    .tasks
            };
            versions[0] != versions[1] && {
                let (old, new) = (tasks(&versions[0]), tasks(&versions[1]));
                new.iter().any(|new| {
                    old.iter().any(|old| {
                        (&old.id, &old.title) == (&new.id, &new.title) && old.status != new.status
                    })
                })
            }
        };
        let changed = files
            .iter()
            .zip(contents.chunks_exact(2))
            .find(changes_a_status);
        Ok(changed.map(|(file, _)| {
            format!("The change sets a task's status in {file}. Undo that: tao keeps the statuses.")
        }))
    }

    fn observe(&self, run: &Run) -> Result<()> {
        let length = run.state()?.timeline.len();
        if self.written.swap(length, Ordering::Relaxed) != length
            && let Err(fault) = ingest::refresh(self.member, run)
        {
            self.tolerate(Err(fault));
        }
        Ok(())
    }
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
