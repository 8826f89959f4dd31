//! Telling what git has done to a plan file, by a checkout, a restore, a stash or a pull, from what the user has done to it.

use std::collections::{HashMap, HashSet};
use std::mem;

use anyhow::{Result, bail};

use super::documents::Document;
use super::ledger::Ledger;
use super::wording;
use crate::plan::{self, Lists, PlanStatus, PlanTask};
use crate::sys::file::Text;
use crate::sys::git::Git;

/// What has happened to the checkout since tao last read its plan.
pub struct History {
    git: Git,
    /// The commit that was checked out then.
    before: String,
    /// HEAD's reflog since, newest first.
    entries: Vec<String>,
    /// What the index said of the plan files then, and what it says now.
    index: [String; 2],
}

impl History {
    /// The ledger has what tao last saw of the reflog and the index, and is brought up to date.
    pub fn since(git: Git, ledger: &mut Ledger) -> Self {
        let Ledger {
            files,
            reflog: mark,
            index,
            ..
        } = ledger;
        let listing = [
            "--literal-pathspecs",
            "ls-files",
            "-z",
            "--stage",
            "--debug",
            "--",
        ];
        let listing: Vec<&str> = listing
            .into_iter()
            .chain(files.iter().map(String::as_str))
            .collect();
        let now = if files.is_empty() {
            String::new()
        } else {
            git.run(&listing).unwrap_or_default()
        };
        let index = [mem::replace(index, now.clone()), now];
        let reflog = git
            .run(&["reflog", "-100", "--date=unix", "--format=%H\t%gd\t%gs"])
            .unwrap_or_default();
        let entries: Vec<String> = reflog
            .lines()
            .take_while(|entry| entry != mark)
            .map(String::from)
            .collect();
        let before = mark
            .split_once('\t')
            .map_or("HEAD", |(commit, _)| commit)
            .to_owned();
        if let Some(newest) = entries.first() {
            mark.clone_from(newest);
        }
        Self {
            git,
            before,
            entries,
            index,
        }
    }

    /// Whether git has done anything that replaces files, which a commit does not.
    pub fn has_moved(&self) -> bool {
        self.entries
            .iter()
            .any(|entry| !entry.contains("}\tcommit"))
    }

    /// Of the places whose cell has `changed` since the last reading, those with only an old status that git has put back.
    pub fn put_back(
        &self,
        document: &Document,
        changed: &[usize],
        unchanged: &[usize],
    ) -> Result<HashSet<usize>> {
        let Document { path, plan, .. } = document;
        // A checkout writes the files first, and moves HEAD only afterwards.
        if self
            .git
            .dir()
            .join(self.git.run(&["rev-parse", "--git-path", "index.lock"])?)
            .exists()
        {
            bail!(wording::git_is_busy(path));
        }
        let agrees = |version: &HashMap<String, PlanStatus>, place: usize| {
            version
                .get(name(&plan.tasks[place]))
                .map(|status| *status == plan.tasks[place].status)
        };
        let as_in = |version: &_| -> HashSet<usize> {
            changed
                .iter()
                .copied()
                .filter(|&place| agrees(version, place) == Some(true))
                .collect()
        };
        // An uncommitted status that is still there shows that this is the user's own copy.
        let is_own = |version: &_| {
            unchanged
                .iter()
                .any(|&place| agrees(version, place) == Some(false))
        };
        let mut old = HashSet::new();
        if let Some((blob, is_sure)) = self.restored(path)? {
            let staged = self.statuses(blob, path)?;
            let back = as_in(&staged);
            // Staging an edit wipes the trace of a restore. People set back one task, and git all of them.
            if (is_sure && self.entries.is_empty())
                || (!is_own(&staged) && (is_sure || back.len() > 1))
            {
                old = back;
            }
        }
        if self.may_have_written(path)? {
            let fork = self
                .git
                .run(&["merge-base", &self.before, "HEAD"])
                .unwrap_or_else(|_| "HEAD".to_owned());
            let (committed, forked) = (
                self.statuses(&format!("HEAD:{path}"), path)?,
                self.statuses(&format!("{fork}:{path}"), path)?,
            );
            if !is_own(&committed) {
                // A status that the incoming commits have changed is somebody's word.
                old.extend(
                    as_in(&committed)
                        .into_iter()
                        .filter(|&place| agrees(&forked, place) != Some(false)),
                );
            }
        }
        Ok(old)
    }

    /// A restore is in no reflog, but gives the file new times in the index. Returns the version that one would have
    /// written, and whether the index still has it.
    fn restored(&self, path: &str) -> Result<Option<(&str, bool)>> {
        let [Some(was), Some(is)] = self.index.each_ref().map(|listing| entry(listing, path))
        else {
            return Ok(None);
        };
        if was == is {
            return Ok(None);
        }
        let is_sure = is.0 == was.0
            || self
                .git
                .resolve(&format!("{}:{path}", self.before))?
                .as_deref()
                == Some(is.0);
        Ok(Some((if is_sure { is.0 } else { was.0 }, is_sure)))
    }

    fn may_have_written(&self, path: &str) -> Result<bool> {
        // git takes a file that has been edited by hand for changed, even if its text is the committed one.
        let changed = self.git.run(&[
            "diff-index",
            "--name-only",
            "HEAD",
            "--",
            &format!(":(literal){path}"),
        ]);
        if changed.is_ok_and(|names| names.is_empty()) {
            return Ok(self.entries.is_empty() || self.has_moved());
        }
        // The user may have edited what git wrote. A stash is logged as a reset.
        let commits = self
            .entries
            .iter()
            .filter_map(|entry| entry.split('\t').next())
            .chain([&*self.before]);
        let versions = self.git.contents(
            &commits
                .map(|commit| format!("{commit}:{path}"))
                .collect::<Vec<_>>(),
        )?;
        let was_reset = self.entries.iter().any(|entry| entry.contains("}\treset"));
        Ok(was_reset
            || (self.has_moved() && versions.iter().any(|version| *version != versions[0])))
    }

    fn statuses(&self, blob: &str, path: &str) -> Result<HashMap<String, PlanStatus>> {
        let bytes = self
            .git
            .contents(&[blob])?
            .pop()
            .flatten()
            .unwrap_or_default();
        let plan = Text::from_reader(&*bytes, path)
            .and_then(|text| plan::read(&text.body, path, Lists::Ignore));
        Ok(plan
            .unwrap_or_default()
            .tasks
            .iter()
            .map(|task| (name(task).to_owned(), task.status))
            .collect())
    }
}

/// A file's blob and times in a listing of the index.
fn entry<'a>(listing: &'a str, path: &str) -> Option<(&'a str, Vec<&'a str>)> {
    let (before, after) = listing.split_once(&format!("\t{path}\0"))?;
    Some((before.rsplit(' ').nth(1)?, after.lines().take(2).collect()))
}

fn name(task: &PlanTask) -> &str {
    task.id.as_deref().unwrap_or(&task.title)
}
