//! One of tao's worktrees: made, moved between commits, saved and removed.

mod environment;
mod fence;
mod provision;
mod residue;
mod submodules;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Project, RunSettings};
use crate::sys;
use crate::sys::file::{self, Lock};
use crate::sys::git::{Git, Oid};
use crate::sys::repo::{WORKTREE_PREFIX, WORKTREES};

pub use residue::Strays;

/// A check runs on the whole commit, also where the user's checkout is sparse.
const WHOLE_TREE: &str = "core.sparseCheckout=false";

pub struct Worktree<'a> {
    project: &'a Project,
    settings: &'a RunSettings,
    /// The run, or other user, that it belongs to.
    owner: &'a str,
    name: String,
    pub path: PathBuf,
    /// git's own folder for the worktree. tao's notes on it lie there too, and go when it goes.
    admin: PathBuf,
}

impl<'a> Worktree<'a> {
    /// Names a worktree. [`Self::start_at`] makes it.
    pub fn new(
        project: &'a Project,
        settings: &'a RunSettings,
        owner: &'a str,
        slot: usize,
    ) -> Self {
        let name = format!("{WORKTREE_PREFIX}{owner}--{slot}");
        let (path, admin) = (
            project.root.join(WORKTREES).join(&name),
            project.common_dir().join("worktrees").join(&name),
        );
        Self {
            project,
            settings,
            owner,
            name,
            path,
            admin,
        }
    }

    /// git here, with its directory named outright: were `.git` gone, a search would find the user's checkout.
    pub fn git(&self) -> Git {
        let ignored = format!("core.excludesFile={}", self.ignore_file().display());
        let git = Git::at(&self.path)
            .with_git_dir(&self.admin)
            .with_setting(ignored)
            .with_setting(WHOLE_TREE);
        // A check sees the run bits on the disk, so the commit must too, whatever the user's setting.
        if sys::keeps_run_bits(&self.admin.join("gitdir")) {
            git.with_setting("core.fileMode=true")
        } else {
            git
        }
    }

    /// Hold this while changing what the worktree holds.
    pub fn lock(&self) -> Result<Lock> {
        Lock::wait(
            &self
                .project
                .common_dir()
                .join(format!("tao/locks/{}.lock", self.name)),
        )
    }

    pub fn exists(&self) -> bool {
        self.ignore_file().exists() && self.path.exists()
    }

    /// Makes the worktree hold `commit` and no other work. Whatever unsaved work it held goes under a ref first.
    pub fn start_at(&self, commit: &Oid) -> Result<()> {
        if self.exists() {
            self.rescue()?;
        } else {
            self.create(commit)?;
        }
        self.switch_to(commit)?;
        // What the last tree ignored and this one does not must not pass for the next worker's work.
        self.git().run(&["clean", "-ffdq"]).map(drop)
    }

    /// Moves to `commit`, overwriting tracked files. Only for a worktree whose work is saved.
    pub fn switch_to(&self, commit: &Oid) -> Result<()> {
        self.repair()?;
        self.git()
            .run(&["checkout", "--quiet", "--force", "--detach", commit])?;
        self.update_submodules()
    }

    /// Moves HEAD alone.
    pub fn point_at(&self, commit: &Oid) -> Result<()> {
        self.repair()?;
        self.git()
            .run(&["update-ref", "--no-deref", "HEAD", commit])
            .map(drop)
    }

    /// Makes the files and the index hold `tree`, and leaves HEAD where it is.
    pub fn lay(&self, tree: &str) -> Result<()> {
        let git = self.git();
        if git.run(&["write-tree"]).is_ok_and(|staged| staged == tree) {
            return Ok(());
        }
        git.run(&["read-tree", "--reset", "-u", tree]).map(drop)
    }

    /// Stages all the work, and returns its tree.
    pub fn stage(&self) -> Result<Oid> {
        self.stage_since("HEAD")
    }

    /// As [`Self::stage`], for work that began at `base` and may have moved HEAD.
    pub fn stage_since(&self, base: &str) -> Result<Oid> {
        self.repair()?;
        // Scaffolding tools make a repository of their folder, of which git would record no file.
        while let Some(nested) = self.git().nested_repositories()?.pop() {
            self.put_away(&self.git().file(&nested).join(".git"))?;
        }
        // One file that git cannot read must not cost the rest.
        self.git().ask(&["add", "--all", "--ignore-errors"])?;
        self.git().write_tree_since(base)
    }

    /// Saves any unsaved work, then removes the worktree.
    pub fn remove(&self) -> Result<()> {
        let _lock = self.lock()?;
        if self.exists() {
            self.end_processes();
            self.rescue()?;
        }
        self.erase()?;
        fence::lift_if_unused(self.project)
    }

    fn create(&self, commit: &Oid) -> Result<()> {
        let _one_at_a_time = fence::lock(self.project)?;
        self.project.hide_worktrees()?;
        fence::raise(self.project)?;
        // A crash leaves an empty shell. A worker that outlived its run may have left more.
        if fs::read_dir(&self.path)
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| entry.file_name() != ".git")
        {
            self.put_away(&self.path)?;
        }
        self.erase()?;
        let path = self.path.to_string_lossy();
        self.project.git().with_setting(WHOLE_TREE).run(&[
            "worktree",
            "add",
            "--quiet",
            "--detach",
            "--no-checkout",
            &path,
            commit,
        ])?;
        self.write_ignore_file(commit)
    }

    /// Moves something that git cannot save to a folder beside the worktree, which tao never removes.
    fn put_away(&self, path: &Path) -> Result<()> {
        let shelf = self.path.with_file_name(format!("{WORKTREE_PREFIX}kept"));
        fs::create_dir_all(&shelf)?;
        let place = shelf.join(format!(
            "{}-{}",
            self.name,
            jiff::Timestamp::now().as_nanosecond()
        ));
        fs::rename(path, place).with_context(|| format!("cannot move {}", path.display()))
    }

    fn erase(&self) -> Result<()> {
        for folder in [&self.path, &self.admin]
            .into_iter()
            .filter(|folder| folder.exists())
        {
            fs::remove_dir_all(folder)
                .with_context(|| format!("cannot remove {}", folder.display()))?;
        }
        Ok(())
    }

    /// Undoes what a crash, a careless worker or a moved project can do to the links between worktree and git.
    fn repair(&self) -> Result<()> {
        for lock in ["index.lock", "HEAD.lock"] {
            let _ = fs::remove_file(self.admin.join(lock));
        }
        let dot_git = self.path.join(".git");
        if dot_git.is_dir() {
            fs::remove_dir_all(&dot_git)?;
        }
        let links = [
            (
                dot_git.clone(),
                format!("gitdir: {}\n", self.admin.display()),
            ),
            (
                self.admin.join("gitdir"),
                format!("{}\n", dot_git.display()),
            ),
        ];
        for (link, target) in links {
            if fs::read_to_string(&link).ok().as_ref() != Some(&target) {
                file::write_derived(&link, target)?;
            }
        }
        Ok(())
    }

    fn rescue(&self) -> Result<()> {
        self.repair()?;
        let git = self.git();
        let is_filled = self.admin.join("index").exists();
        if is_filled
            && !git
                .run(&[
                    "status",
                    "--porcelain",
                    "--untracked-files=normal",
                    "--ignore-submodules",
                ])?
                .is_empty()
            && let tree = self.stage()?
            && tree != git.tree_of("HEAD")?
        {
            let saved =
                git.commit_tree(&tree, &["HEAD"], &format!("Work found in {}", self.name))?;
            git.run(&[
                "update-ref",
                &format!("refs/tao/{}/found/{}", self.owner, saved.short()),
                &saved,
            ])?;
        }
        Ok(())
    }
}
