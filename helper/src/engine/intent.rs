//! The record that makes `tao apply` all or nothing. It is written before the checkout is touched, and whichever tao
//! finds it afterwards finishes or undoes the apply.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::merge;
use super::run::Run;
use crate::model::Event;
use crate::sys::file::{self, Lock};
use crate::sys::git::{FastForward, Oid, Settled};
use crate::sys::problem::Problem;
use crate::sys::process::{self, Standby};
use crate::sys::text;
use crate::workspace::Project;

const FORMAT: u32 = 1;

/// In the checkout, because a rename cannot cross disks and the git directory may be on another.
const SCRATCH: &str = ".claude/tao/apply";

#[derive(Serialize, Deserialize)]
struct Intent {
    format: u32,
    /// Empty for work that is no run's.
    run: String,
    /// The run's commits that count as applied once the checkout has moved.
    commits: Vec<Oid>,
    checkout: FastForward,
}

/// Held for the whole of an apply.
pub(super) fn lock(project: &Project) -> Result<Lock> {
    Lock::wait(&project.common_dir().join("tao/locks/apply.lock"))
}

/// Moves the user's checkout, and records `commits` of `run` as applied: both or neither. The caller holds the [`lock`].
pub(super) fn move_checkout(
    project: &Project,
    run: &str,
    commits: Vec<Oid>,
    checkout: FastForward,
) -> Result<()> {
    let mut intent = Intent {
        format: FORMAT,
        run: run.to_owned(),
        commits,
        checkout,
    };
    intent.save(project).context(NOTHING_CHANGED)?;
    // After Ctrl-C or a kill of this process alone, the standby settles the checkout at once.
    // Where it cannot start, the next command does.
    let standby = Standby::start(process::myself()?.arg("recover").current_dir(&project.root));
    let performed = intent.perform(project);
    let settled = intent.settle(project);
    drop(standby);
    match (settled?, performed) {
        (Settled::Moved, _) => Ok(()),
        (Settled::Undone { changed_since }, performed) => {
            performed.with_context(|| undone(&changed_since))?;
            bail!("your branch moved meanwhile; {}", undone(&changed_since))
        }
    }
}

/// Moves the user's checkout to work that is no run's, such as a standup's, with the same care as an apply.
pub fn fast_forward(project: &Project, checkout: FastForward) -> Result<()> {
    let _one_at_a_time = lock(project)?;
    recover_locked(project)?;
    let moved = move_checkout(project, "", Vec::new(), checkout);
    // With no run there is nothing else of tao's in the checkout. Only folders that are empty go.
    for folder in [".claude/tao", ".claude"] {
        let _ = fs::remove_dir(project.root.join(folder));
    }
    moved
}

/// Finishes or undoes an apply that was cut short in this checkout. It waits for one that is under way.
pub fn recover(project: &Project) -> Result<Option<Recovered>> {
    if !path(project).exists() {
        return Ok(None);
    }
    let _lock = lock(project)?;
    recover_locked(project)
}

pub(super) fn recover_locked(project: &Project) -> Result<Option<Recovered>> {
    match Intent::load(project)? {
        Some(intent) => Ok(Some(Recovered(intent.settle(project)?))),
        None => Ok(None),
    }
}

/// In the git directory, where no commit can plant one.
fn path(project: &Project) -> PathBuf {
    project.git_dir().join("tao-apply.json")
}

impl Intent {
    fn save(&self, project: &Project) -> Result<()> {
        file::write(&path(project), serde_json::to_vec(self)?)
    }

    fn load(project: &Project) -> Result<Option<Self>> {
        let path = path(project);
        let unreadable = || format!("cannot read {}", path.display());
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.with_context(unreadable)?,
        };
        let stored: serde_json::Value = serde_json::from_slice(&bytes).with_context(unreadable)?;
        if stored["format"].as_u64() > Some(FORMAT.into()) {
            let message = format!("a later tao wrote {}", path.display());
            bail!(Problem::new("newer_format", message).next("update tao"));
        }
        serde_json::from_value(stored).with_context(unreadable)
    }

    fn perform(&mut self, project: &Project) -> Result<()> {
        let (git, scratch) = (project.git(), project.root.join(SCRATCH));
        let _ = fs::remove_dir_all(&scratch);
        let keep_statuses =
            |path: &str, from: &Oid, to: &Oid| merge::plan_in_checkout(&git, path, from, to);
        self.checkout.prepare(&git, &scratch, keep_statuses)?;
        self.save(project)?;
        self.checkout.perform(&git, &scratch)
    }

    /// The record goes last, so that the next command tries again if this fails.
    fn settle(&self, project: &Project) -> Result<Settled> {
        let unsettled = |message: &str| {
            Problem::new("apply_unfinished", message)
                .next("mend that, commit nothing, and run `tao apply` again")
        };
        let scratch = project.root.join(SCRATCH);
        let settled = self
            .checkout
            .settle(&project.git(), &scratch)
            .context(unsettled(
                "an apply stopped, and your checkout may be half written",
            ))?;
        let _ = fs::remove_dir_all(scratch);
        if matches!(settled, Settled::Moved) {
            self.record_applied(project).context(unsettled(
                "the commits are on your branch, but tao could not note that",
            ))?;
        }
        fs::remove_file(path(project))?;
        Ok(settled)
    }

    fn record_applied(&self, project: &Project) -> Result<()> {
        match Run::open(project, &self.run)? {
            Some(run) => run.record(Event::Applied(self.commits.clone())),
            None => Ok(()),
        }
    }
}

/// What became of an apply that was cut short.
pub struct Recovered(Settled);

impl fmt::Display for Recovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("`tao apply` was interrupted")?;
        match &self.0 {
            Settled::Moved => write!(f, " at its very end: all its commits are on your branch"),
            Settled::Undone { changed_since } => {
                write!(f, " and has been undone: {}", undone(changed_since))
            }
        }
    }
}

const NOTHING_CHANGED: &str = "nothing was changed";

fn undone(changed_since: &[String]) -> String {
    if changed_since.is_empty() {
        return NOTHING_CHANGED.to_owned();
    }
    format!(
        "nothing was applied, and your files are as they were, except those changed since (left alone, and they may hold part of the work: {})",
        text::first_few(changed_since)
    )
}
