//! The one engine. A run is a repository, a work branch, tasks, limits and a journal.
//!
//! Each step is a method of [`Run`], in the file named after it. A task goes `hand_out`, `prepare`, its worker,
//! `deliver`, `land`. The chat and the headless driver are two callers of those same steps.

mod apply;
mod attempt;
mod begin;
mod branch;
mod brief;
mod chat;
mod checker;
mod checkout;
mod commit;
mod decide;
mod discard;
mod ending;
mod headless;
mod intent;
mod journal;
mod landing;
mod policy;
mod recheck;
mod rehearsal;
mod schedule;
mod subagent;
mod view;
mod worker;

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use journal::Journal;

use crate::model::{Event, State, Workflow};
use crate::report;
use crate::sys::file::{self, Lock};
use crate::sys::git::Git;
use crate::workspace::{Project, RunSettings, Worktree};

pub use apply::apply;
pub use begin::Origin;
pub use brief::Brief;
pub use chat::Chat;

pub use decide::Ruling;
pub use discard::{DroppedNight, SparedBecause, SparedNight, drop_night, prune_nights};
pub use headless::default_budget_usd;
pub use intent::recover;
pub use policy::{Candidate, DefaultPolicy, Policy};
pub use recheck::Recheck;

const JOURNAL: &str = "journal.jsonl";

pub struct Run {
    pub project: Project,
    /// Names the run's folder, refs and worktrees: `night-2027-01-02`, `todo`.
    pub name: String,
    pub settings: RunSettings,
    /// Holds the journal, locks, receipts and logs. It lies in the git directory, outside every worker's tree.
    pub dir: PathBuf,
    journal: Mutex<Journal>,
}

impl Run {
    /// `None` when the project has no run of that name.
    pub fn open(project: &Project, name: &str) -> Result<Option<Self>> {
        let dir = project.runs_dir().join(name);
        let Some(journal) = Journal::open(dir.join(JOURNAL))? else {
            return Ok(None);
        };
        let project = project.sibling(&journal.state().header.checkout);
        let settings = RunSettings::load(&project.root)?;
        let run = Self {
            project,
            name: name.to_owned(),
            settings,
            dir,
            journal: journal.into(),
        };
        if run.state()?.advancing.is_some()
            && let Some(_landing) = Lock::try_take(&run.lock_path("landing"))?
        {
            run.mend()?;
        }
        Ok(Some(run))
    }

    pub fn journal_path(project: &Project, name: &str) -> PathBuf {
        project.runs_dir().join(name).join(JOURNAL)
    }

    /// The newest run of a workflow.
    pub fn latest(project: &Project, workflow: Workflow) -> Result<Option<Self>> {
        Self::all(project, workflow).next().transpose()
    }

    /// The runs of a workflow, newest first.
    pub fn all(project: &Project, workflow: Workflow) -> impl Iterator<Item = Result<Self>> {
        let entries = fs::read_dir(project.runs_dir())
            .into_iter()
            .flatten()
            .flatten();
        let names = entries
            .filter(|entry| entry.path().join(JOURNAL).exists())
            .filter_map(|entry| entry.file_name().into_string().ok());
        let numbers = |name: &String| {
            name.split('-')
                .filter_map(|part| part.parse().ok())
                .collect::<Vec<u32>>()
        };
        let mut names: Vec<String> = names
            .filter(|name| name.starts_with(workflow.name()))
            .collect();
        names.sort_by_cached_key(numbers);
        names
            .into_iter()
            .rev()
            .filter_map(|name| Self::open(project, &name).transpose())
    }

    /// The state as of now, whatever other processes have recorded.
    pub fn state(&self) -> Result<Arc<State>> {
        let mut journal = self.journal();
        journal.catch_up()?;
        Ok(journal.state())
    }

    pub fn record(&self, event: Event) -> Result<()> {
        self.update(|_| Ok(vec![event]))
    }

    /// Reads, decides and records with no other writer in between. `decide` must not call back into the run.
    pub fn update(&self, decide: impl FnOnce(&State) -> Result<Vec<Event>>) -> Result<()> {
        let mut journal = self.journal();
        let _writer = Lock::wait(&self.lock_path("journal"))?;
        journal.catch_up()?;
        let events = decide(&journal.state())?;
        journal.append(&events)?;
        if events.iter().any(Event::is_news) {
            self.write_pages(&journal.state())
        } else {
            Ok(())
        }
    }

    fn write_pages(&self, state: &State) -> Result<()> {
        let report = self.view(state);
        let wakeup = self.project.root.join(&report.page);
        file::write_derived(
            &wakeup.with_file_name("PLAN.md"),
            report::plan_page(&report),
        )?;
        file::write_derived(
            &wakeup.with_file_name("PROGRESS.md"),
            report::progress_page(&report, &state.timeline),
        )?;
        file::write_derived(&wakeup, report::wakeup_page(&report))
    }

    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn git(&self) -> Git {
        self.project.git()
    }

    pub fn worktree(&self, slot: usize) -> Worktree<'_> {
        Worktree::new(&self.project, &self.settings, &self.name, slot)
    }

    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{name}.lock"))
    }

    /// Where a task's workers and checks write what they print.
    pub fn log_path(&self, id: &str) -> PathBuf {
        self.dir.join(format!("logs/{}.log", slug(id)))
    }
}

/// A task's ID as a file or ref name. Different IDs stay different.
fn slug(id: &str) -> String {
    let plain = |c: char| {
        if c.is_alphanumeric() || c == '-' {
            c.to_string()
        } else {
            format!("_{:x}_", u32::from(c))
        }
    };
    id.chars().map(plain).collect()
}
