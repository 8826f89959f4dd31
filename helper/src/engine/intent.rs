//! The record that makes `tao apply` all or nothing. It is written before the checkout is touched, and whichever tao
//! finds it afterwards finishes or undoes the apply.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::merge;
use super::run::Run;
use crate::model::Event;
use crate::sys::file::{self, Lock};
use crate::sys::git::{FastForward, Oid, Settled};
use crate::sys::problem::{Cannot, Problem};
use crate::sys::process::{self, Standby};
use crate::sys::text::{self, Language, Phrase, phrase, say};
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
    intent.save(project).with_context(nothing_changed)?;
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
            let Phrase { english, chinese } = undone(&changed_since);
            bail!(phrase!(
                "your branch moved meanwhile; {english}",
                "你的分支在此期间有了变动；{chinese}"
            ))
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
        let unreadable = || Cannot::Read.at(&path);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.with_context(unreadable)?,
        };
        let stored: serde_json::Value = serde_json::from_slice(&bytes).with_context(unreadable)?;
        if stored["format"].as_u64() > Some(FORMAT.into()) {
            let path = path.display();
            let message = phrase!("a later tao wrote {path}", "{path} 是更高版本的 tao 写的");
            bail!(Problem::new("newer_format", message).next(phrase!("update tao", "升级 tao")));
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
        let unsettled = |message: Phrase| {
            Problem::new("apply_unfinished", message).next(phrase!(
                "mend that, commit nothing, and run `tao apply` again",
                "先排除这个问题，不要提交任何内容，再运行一次 `tao apply`"
            ))
        };
        let scratch = project.root.join(SCRATCH);
        let settled = self
            .checkout
            .settle(&project.git(), &scratch)
            .context(unsettled(phrase!(
                "an apply stopped, and your checkout may be half written",
                "应用中途停止，你的工作区可能只写入了一部分"
            )))?;
        let _ = fs::remove_dir_all(scratch);
        if matches!(settled, Settled::Moved) {
            self.record_applied(project).context(unsettled(phrase!(
                "the commits are on your branch, but tao could not note that",
                "提交已经在你的分支上，但 tao 没能记录下来"
            )))?;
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

impl Recovered {
    pub fn say(&self, language: Language) -> String {
        match &self.0 {
            Settled::Moved => say!(
                language,
                "`tao apply` was interrupted at its very end: all its commits are on your branch",
                "上次 `tao apply` 在收尾时被中断，提交都已在你的分支上"
            ),
            Settled::Undone { changed_since } => {
                let Phrase { english, chinese } = undone(changed_since);
                say!(
                    language,
                    "`tao apply` was interrupted and has been undone: {english}",
                    "上次 `tao apply` 被中断，现已回滚：{chinese}"
                )
            }
        }
    }
}

fn nothing_changed() -> Phrase {
    phrase!("nothing was changed", "未做任何改动")
}

fn undone(changed_since: &[String]) -> Phrase {
    if changed_since.is_empty() {
        return nothing_changed();
    }
    let paths = text::first_few(changed_since);
    phrase!(
        "nothing was applied, and your files are as they were, except those changed since (left alone, and they may hold part of the work: {paths})",
        "未应用任何内容，文件已恢复原样；只有此后又被改过的文件没有动，其中可能留有部分成果（{paths}）"
    )
}
