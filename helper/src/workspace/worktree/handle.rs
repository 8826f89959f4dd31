//! A worktree: made, moved between commits, saved and removed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::repository::PrivateRepository;
use crate::sys;
use crate::sys::file::{self, Lock};
use crate::sys::git::{Git, Oid};
use crate::sys::marker::{self, OLD_WORKTREES, WORKTREE_PREFIX};
use crate::sys::problem::Cannot;
use crate::workspace::location;
use crate::workspace::project::Project;
use crate::workspace::settings::RunSettings;

/// In the user's git directory: a file for each worktree, which holds its path.
const RECORDS: &str = "tao/worktrees";

pub struct Worktree<'a> {
    pub project: &'a Project,
    pub(super) settings: &'a RunSettings,
    /// The run, or other user, that it belongs to.
    owner: &'a str,
    pub(super) slot: usize,
    name: String,
    pub path: PathBuf,
    pub(super) repository: PrivateRepository<'a>,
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
        let path = existing_path(project, &name)
            .unwrap_or_else(|| location::path_for(&project.root, settings, &name));
        let repository = PrivateRepository::new(project, &path);
        Self {
            project,
            settings,
            owner,
            slot,
            name,
            path,
            repository,
        }
    }

    /// Removes every worktree of one owner, and keeps their work.
    pub fn remove_all(project: &Project, settings: &RunSettings, owner: &str) -> Result<()> {
        let prefix = format!("{WORKTREE_PREFIX}{owner}--");
        for folder in [
            project.common_dir().join(RECORDS),
            project.root.join(OLD_WORKTREES),
        ] {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if let Some(Ok(slot)) = name.strip_prefix(&prefix).map(str::parse) {
                    Worktree::new(project, settings, owner, slot).remove()?;
                }
            }
        }
        // It goes only if it is empty.
        let _ = fs::remove_dir(project.common_dir().join(RECORDS));
        Ok(())
    }

    /// git in the worktree's own repository, which is named outright: were `.git` gone, a search
    /// could find the user's. Refs and objects that must last are made with `self.project.git()`.
    pub(super) fn git(&self) -> Git {
        let git = Git::at(&self.path).with_git_dir(&self.repository.dir);
        // A check sees the run bits on the disk, so the commit must too, whatever the user's setting.
        if sys::keeps_run_bits(&self.repository.dir.join("config")) {
            git.with_setting("core.fileMode=true")
        } else {
            git
        }
    }

    /// Where a file that git has named is.
    pub fn file(&self, path: &str) -> PathBuf {
        self.path.join(sys::name::to_path(path))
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

    /// Whether it has been made and filled.
    pub fn exists(&self) -> bool {
        let git_dir = &self.repository.dir;
        marker::is_tao_worktree(&self.path) && (git_dir.join("index").exists() || git_dir.is_file())
    }

    /// Makes the worktree hold `commit` and no other work. Whatever unsaved work it held goes under a ref first.
    pub fn start_at(&self, commit: &Oid) -> Result<()> {
        if self.exists() {
            self.rescue()?;
            self.point_at(commit)?;
            self.repository.refresh(commit)?;
        } else {
            self.create(commit)?;
        }
        self.switch_to(commit)?;
        // What the last tree ignored and this one does not must not pass for the next worker's work.
        self.git().run(&["clean", "-ffdq"])?;
        self.sweep()
    }

    /// Moves to `commit`, overwriting tracked files. Only for a worktree whose work is saved.
    pub fn switch_to(&self, commit: &Oid) -> Result<()> {
        self.repair(commit)?;
        self.git()
            .run(&["checkout", "--quiet", "--force", "--detach", commit])?;
        self.update_submodules()
    }

    /// Moves HEAD alone.
    pub fn point_at(&self, commit: &Oid) -> Result<()> {
        self.repair(commit)?;
        self.git()
            .run(&["update-ref", "--no-deref", "HEAD", commit])?;
        Ok(())
    }

    /// Makes the files and the index hold `tree`, and leaves HEAD where it is.
    pub fn lay(&self, tree: &str) -> Result<()> {
        let git = self.git();
        if !git.run(&["write-tree"]).is_ok_and(|staged| staged == tree) {
            git.run(&["read-tree", "--reset", "-u", tree])?;
        }
        Ok(())
    }

    /// As [`Self::lay`], but as changes that are not staged yet.
    pub fn lay_unstaged(&self, tree: &str) -> Result<()> {
        self.lay(tree)?;
        // With `-N`, a new file stays known to git, also one that was added although it is ignored.
        self.git().run(&["reset", "--quiet", "-N"])?;
        Ok(())
    }

    /// Whether the files are still those of `commit`. Only reads, so it is safe beside a worker.
    pub fn is_unchanged_since(&self, commit: &Oid) -> bool {
        let git = Git::at(&self.path);
        let is_silent = |args: &[&str]| git.run(args).is_ok_and(|changes| changes.is_empty());
        is_silent(&["diff", "--name-only", commit])
            && is_silent(&["ls-files", "--others", "--exclude-standard"])
    }

    /// Stages all the work, and returns its tree.
    pub fn stage(&self) -> Result<Oid> {
        self.stage_since("HEAD")
    }

    /// As [`Self::stage`], for work that began at `base` and may have moved HEAD.
    pub fn stage_since(&self, base: &str) -> Result<Oid> {
        self.repair(base)?;
        let git = self.git();
        // Scaffolding tools make a repository of their folder, of which git would record no file.
        while let Some(nested) = git.nested_repositories()?.pop() {
            self.put_away(&self.file(&nested).join(".git"))?;
        }
        // One file that git cannot read must not cost the rest.
        git.ask(&["add", "--all", "--ignore-errors"])?;
        let tree = git.write_tree_since(base)?;
        self.repository.hand_over_objects()?;
        Ok(tree)
    }

    /// `git commit` of what is staged, as the user would run it, with the message on stdin.
    /// It runs the user's hooks, and so needs [`sys::process::supervise`].
    pub fn commit_command(&self) -> Result<Command> {
        let hooks = match self.project.hooks_path()? {
            None => self.project.common_dir().join("hooks"),
            Some(hooks) if self.path.join(&hooks).exists() => hooks,
            // Hook managers generate an ignored folder, which a new worktree lacks.
            Some(hooks) => self.project.root.join(hooks),
        };
        let git = self
            .git()
            .with_setting(format!("core.hooksPath={}", hooks.display()));
        let mut command = git.command_with_hooks();
        command.args([
            "commit",
            "--quiet",
            "--allow-empty",
            "--cleanup=whitespace",
            "--file=-",
        ]);
        self.set_environment(&mut command);
        command.envs(self.project.lent_identity().iter().copied());
        Ok(command)
    }

    /// The commit that HEAD is at, which from now on the user's repository has too.
    pub fn head(&self) -> Result<Oid> {
        self.repository.hand_over_objects()?;
        Ok(Oid::new(self.git().run(&["rev-parse", "HEAD"])?))
    }

    /// Saves any unsaved work, then removes the worktree.
    pub fn remove(&self) -> Result<()> {
        let _lock = self.lock()?;
        if self.exists() {
            self.end_processes();
            self.rescue()?;
            self.erase()?;
        } else {
            self.clear_the_place()?;
        }
        let _ = fs::remove_file(self.record());
        // What tao made in the checkout to hold it goes too, if that is now empty.
        for folder in self.path.ancestors().skip(1) {
            if !folder.starts_with(&self.project.root) || fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn create(&self, commit: &Oid) -> Result<()> {
        location::require_writable(&self.path)?;
        self.clear_the_place()?;
        file::write(&self.record(), self.path.to_string_lossy().as_bytes())?;
        self.create_folder(&self.path)?;
        self.repository.link(commit)
    }

    fn record(&self) -> PathBuf {
        self.project.common_dir().join(RECORDS).join(&self.name)
    }

    /// Makes a folder that is no more open to other users than the checkout, and that its git does not see.
    fn create_folder(&self, folder: &Path) -> Result<()> {
        let root = &self.project.root;
        if folder.starts_with(root) {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            self.project.exclude(&format!("{name}/"))?;
        }
        fs::create_dir_all(folder)?;
        // Some disks have no permissions.
        let _ = fs::set_permissions(folder, root.metadata()?.permissions());
        Ok(())
    }

    /// A crash leaves an empty shell where a worktree was. A worker that outlived its run may have left more.
    fn clear_the_place(&self) -> Result<()> {
        let mut entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        if entries.any(|entry| entry.file_name() != ".git") {
            self.put_away(&self.path)?;
        }
        self.erase()
    }

    /// Moves something that git cannot save to a folder beside the worktree, which tao never removes.
    fn put_away(&self, path: &Path) -> Result<()> {
        let own_name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let shelf_name = own_name.replace(&self.name, &format!("{WORKTREE_PREFIX}kept"));
        let shelf = self.path.with_file_name(shelf_name);
        self.create_folder(&shelf)?;
        let place = shelf.join(format!(
            "{}-{}",
            self.name,
            jiff::Timestamp::now().as_nanosecond()
        ));
        fs::rename(path, place).with_context(|| Cannot::Move.at(path))
    }

    fn erase(&self) -> Result<()> {
        if self.path.exists() {
            fs::remove_dir_all(&self.path).with_context(|| Cannot::Remove.at(&self.path))?;
        }
        Ok(())
    }

    /// Undoes what a crash, a careless worker or a moved project can do to the repository.
    /// If it has to be made again, it is at `base`.
    fn repair(&self, base: &str) -> Result<()> {
        if self.repository.dir.is_file() && self.path.with_file_name("").ends_with(OLD_WORKTREES) {
            self.repository.adopt_linked_worktree(&self.git())?;
        }
        // A `.git` file that a worker wrote may lead to any repository.
        let _ = fs::remove_file(&self.repository.dir);
        for lock in ["index.lock", "HEAD.lock"] {
            let _ = fs::remove_file(self.repository.dir.join(lock));
        }
        if !self.repository.is_linked() {
            let git = self.project.git();
            // `base` may be a tree, which HEAD cannot be.
            let commit = git.commit_tree(&git.tree_of(base)?, &[], "Where the work began")?;
            self.repository.link(&commit)?;
            self.git().run(&["read-tree", &commit])?;
        }
        Ok(())
    }

    /// Puts under refs what no attempt has saved: changed files, and a stash that was never popped.
    fn rescue(&self) -> Result<()> {
        self.repair("HEAD")?;
        let (git, project) = (self.git(), self.project.git());
        let mut found = Vec::new();
        let status = [
            "status",
            "--porcelain",
            "--untracked-files=normal",
            "--ignore-submodules",
        ];
        if !git.run(&status)?.is_empty() {
            let (tree, head) = (self.stage()?, self.head()?);
            if tree != project.tree_of(&head)? {
                found.push(project.commit_tree(
                    &tree,
                    &[&head],
                    &format!("Work found in {}", self.name),
                )?);
            }
        }
        if self.repository.dir.join("refs/stash").exists() {
            self.repository.hand_over_objects()?;
            found.extend(
                git.run(&["stash", "list", "--format=%H"])?
                    .lines()
                    .map(Oid::new),
            );
        }
        for commit in found {
            let name = format!("refs/tao/{}/found/{}", self.owner, commit.short());
            project.run(&["update-ref", &name, &commit])?;
        }
        Ok(())
    }
}

/// A worktree stays where it was made, whatever has become of the settings or of the checkout's path.
fn existing_path(project: &Project, name: &str) -> Option<PathBuf> {
    let Ok(recorded) = fs::read_to_string(project.common_dir().join(RECORDS).join(name)) else {
        return Some(project.root.join(OLD_WORKTREES).join(name)).filter(|old| old.exists());
    };
    let path = PathBuf::from(recorded);
    // A copy of the checkout has the original's records.
    let is_anothers = marker::checkout_served_by(&path).is_some_and(|served| {
        served != project.root
            && served.exists()
            && Project::find(&served).common_dir() != project.common_dir()
    });
    (path.exists() && !is_anothers).then_some(path)
}
