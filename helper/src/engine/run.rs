//! An open run: where its files are, its state, and the one way to add to its journal.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use jiff::Timestamp;

use super::journal::Journal;
use crate::model::{Event, Halt, Importance, Phase, State, Task};
use crate::report::{self, Report, RunFacts};
use crate::sys::file::{self, Lock};
use crate::sys::git::Git;
use crate::sys::text::Language;
use crate::workspace::{IgnoredWork, Project, RunSettings, Worktree};

pub(super) const JOURNAL: &str = "journal.jsonl";

pub struct Run {
    pub project: Project,
    /// Names the run's folder, refs and worktrees: `night-2027-01-02`, `todo`.
    pub name: String,
    pub settings: RunSettings,
    /// Holds the journal, locks, receipts and logs. It lies in the git directory, outside every worker's tree.
    pub dir: PathBuf,
    pub(super) journal: Mutex<Journal>,
}

/// A run's locks, in the order in which they are taken. A worktree's own comes just before the journal's.
#[derive(Debug, Clone, Copy)]
pub enum RunLock {
    /// Held by the process that watches a night's chat.
    Watcher,
    /// Held by the headless driver.
    Driver,
    /// Held by each step that opens, changes or closes a round of yushio.
    Round,
    /// Held by the background job that runs a round's checks.
    Settle,
    /// Held by whoever may move the work branch.
    Landing,
    /// Held while the worktree that is set up from nothing is in use.
    Recheck,
    Journal,
}

impl Run {
    /// The state as of now, whatever other processes have recorded.
    pub fn state(&self) -> Result<Arc<State>> {
        let mut journal = self.journal();
        journal.catch_up()?;
        Ok(journal.state())
    }

    pub(super) fn record(&self, event: Event) -> Result<()> {
        self.update(|_| Ok(vec![event]))
    }

    /// Records `event` only if `is_due` still holds once no other writer can come in between.
    pub(super) fn record_if(
        &self,
        is_due: impl FnOnce(&State) -> bool,
        event: Event,
    ) -> Result<()> {
        self.update(|state| {
            Ok(if is_due(state) {
                vec![event]
            } else {
                Vec::new()
            })
        })
    }

    /// Reads, decides and records with no other writer in between. `decide` must not call back into the run.
    pub(super) fn update(&self, decide: impl FnOnce(&State) -> Result<Vec<Event>>) -> Result<()> {
        let mut journal = self.journal();
        let _writer = self.lock(RunLock::Journal)?;
        journal.catch_up()?;
        let events = decide(&journal.state())?;
        journal.append(&events)?;
        if events
            .iter()
            .any(|event| event.importance() >= Importance::News)
        {
            self.write_pages(&journal.state())?;
        }
        Ok(())
    }

    /// From the journal alone: it starts no git, and so does not know what the user has just merged by hand.
    pub fn report(&self) -> Result<Report> {
        let state = self.state()?;
        Ok(self.report_on(&state, state.terms.language))
    }

    pub fn report_on(&self, state: &State, language: Language) -> Report {
        let facts = RunFacts {
            name: &self.name,
            git: self.project.git_for_people(),
            has_headless_driver: self.is_locked(RunLock::Driver),
            now: Timestamp::now(),
        };
        let mut report = Report::new(state, &facts, language);
        // The journal has the cause only in the run's own language.
        if language != state.terms.language
            && matches!(state.phase, Phase::Halted(Halt::Failing(_)))
        {
            report.phase = Phase::Halted(Halt::failing(&state.failures_in_a_row, language));
        }
        report
    }

    pub(super) fn write_pages(&self, state: &State) -> Result<()> {
        let report = self.report_on(state, state.terms.language);
        let wakeup = self.project.root.join(&report.page);
        let progress = report::progress_page(&report, &state.timeline);
        file::write_derived(
            &wakeup.with_file_name("PLAN.md"),
            report::plan_page(&report),
        )?;
        file::write_derived(&wakeup.with_file_name("PROGRESS.md"), progress)?;
        file::write_derived(&wakeup, report::wakeup_page(&report))
    }

    pub fn git(&self) -> Git {
        self.project.git()
    }

    pub fn worktree(&self, slot: usize) -> Worktree<'_> {
        Worktree::new(&self.project, &self.settings, &self.name, slot)
    }

    /// The worktree that a task has, or last had.
    pub fn worktree_of(&self, task: &Task) -> Worktree<'_> {
        self.worktree(task.slot.unwrap_or(1))
    }

    /// Where the files are kept that a task's workers saved under ignored names.
    pub(super) fn ignored_work(&self, id: &str) -> IgnoredWork {
        IgnoredWork {
            folder: self.dir.join("ignored").join(slug(id)),
        }
    }

    /// Where a task's workers and checks write what they print.
    pub fn log_path(&self, id: &str) -> PathBuf {
        self.dir.join(format!("logs/{}.log", slug(id)))
    }

    pub fn lock(&self, lock: RunLock) -> Result<Lock> {
        Lock::wait(&self.lock_path(lock))
    }

    /// `None` when somebody else holds it.
    pub(super) fn try_lock(&self, lock: RunLock) -> Result<Option<Lock>> {
        Lock::try_take(&self.lock_path(lock))
    }

    pub fn is_locked(&self, lock: RunLock) -> bool {
        Lock::is_held(&self.lock_path(lock))
    }

    pub fn lock_path(&self, lock: RunLock) -> PathBuf {
        self.dir.join(format!("{lock:?}.lock").to_lowercase())
    }

    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A task's ID as a file or ref name. Different IDs stay different.
pub(super) fn slug(id: &str) -> String {
    let mut slug = String::new();
    for c in id.chars() {
        if c.is_alphanumeric() || c == '-' {
            slug.push(c);
        } else {
            slug += &format!("_{:x}_", u32::from(c));
        }
    }
    slug
}
