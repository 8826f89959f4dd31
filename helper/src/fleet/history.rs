//! Telling what git has done to a plan file, by a checkout, a stash or a pull, from what the user has done to it.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::documents::Document;
use crate::plan::{self, Lists, Status, Task};
use crate::sys::file::Text;
use crate::sys::git::Git;
use crate::sys::problem::Problem;

/// What has happened to the checkout since tao last read its plan.
pub struct History {
    git: Git,
    /// The commit that was checked out then.
    before: String,
    /// HEAD's reflog since, newest first.
    entries: Vec<String>,
}

impl History {
    /// `mark` is the last reflog entry that tao has seen, and moves on to the newest.
    pub fn since(git: Git, mark: &mut String) -> Self {
        let reflog = git.run(&["reflog", "-100", "--date=unix", "--format=%H\t%gd\t%gs"]).unwrap_or_default();
        let entries: Vec<String> = reflog.lines().take_while(|entry| entry != mark).map(String::from).collect();
        let before = mark.split_once('\t').map_or("HEAD", |(commit, _)| commit).to_owned();
        if let Some(newest) = entries.first() {
            mark.clone_from(newest);
        }
        Self { git, before, entries }
    }

    /// Whether git has done anything that replaces files, which a commit does not.
    pub fn has_moved(&self) -> bool {
        self.entries.iter().any(|entry| !entry.contains("}\tcommit"))
    }

    /// The places of the tasks whose status is only an old one that git has put back.
    /// `unchanged` are those whose cell says what it did at the last reading.
    pub fn put_back(&self, document: &Document, unchanged: &[usize]) -> Result<HashSet<usize>> {
        let Document { path, plan, .. } = document;
        // A checkout writes the files first, and moves HEAD only afterwards.
        if self.git.dir().join(self.git.run(&["rev-parse", "--git-path", "index.lock"])?).exists() {
            let problem = Problem::new("git_busy", format!("git is changing {path}, or has left its index.lock"));
            bail!(problem.next("let git finish, then: tao loop ingest"));
        }
        if !self.may_have_written(path)? {
            return Ok(HashSet::new());
        }
        let fork = self.git.run(&["merge-base", &self.before, "HEAD"]).unwrap_or_else(|_| "HEAD".to_owned());
        let (committed, forked) = (self.statuses("HEAD", path)?, self.statuses(&fork, path)?);
        let agrees = |version: &HashMap<String, Status>, place: usize| {
            version.get(name(&plan.tasks[place])).map(|status| *status == plan.tasks[place].status)
        };
        // An uncommitted status that is still there shows that this is the user's own copy.
        if unchanged.iter().any(|&place| agrees(&committed, place) == Some(false)) {
            return Ok(HashSet::new());
        }
        // A status that the incoming commits have changed is somebody's word.
        let is_old = |&place: &usize| agrees(&committed, place) == Some(true) && agrees(&forked, place) != Some(false);
        Ok((0..plan.tasks.len()).filter(is_old).collect())
    }

    fn may_have_written(&self, path: &str) -> Result<bool> {
        // git takes a file that has been edited by hand for changed, even if its text is the committed one.
        let changed = self.git.run(&["diff-index", "--name-only", "HEAD", "--", &format!(":(literal){path}")]);
        if changed.is_ok_and(|names| names.is_empty()) {
            return Ok(self.entries.is_empty() || self.has_moved());
        }
        // The user may have edited what git wrote. A stash is logged as a reset.
        let commits = self.entries.iter().filter_map(|entry| entry.split('\t').next()).chain([&*self.before]);
        let versions = self.git.contents(&commits.map(|commit| format!("{commit}:{path}")).collect::<Vec<_>>())?;
        let was_reset = self.entries.iter().any(|entry| entry.contains("}\treset"));
        Ok(was_reset || (self.has_moved() && versions.iter().any(|version| *version != versions[0])))
    }

    fn statuses(&self, commit: &str, path: &str) -> Result<HashMap<String, Status>> {
        let bytes = self.git.contents(&[format!("{commit}:{path}")])?.pop().flatten().unwrap_or_default();
        let plan = Text::from_reader(&*bytes, path).and_then(|text| plan::read(&text.body, path, Lists::Ignore));
        Ok(plan.unwrap_or_default().tasks.iter().map(|task| (name(task).to_owned(), task.status)).collect())
    }
}

fn name(task: &Task) -> &str {
    task.id.as_deref().unwrap_or(&task.title)
}
