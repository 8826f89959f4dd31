//! A fast-forward of a checkout that can be undone from wherever it stopped, which `git merge` cannot.
//!
//! All that is slow or needs disk space happens first, in a scratch folder. Then the files, the index and the branch
//! move, in that order. It has happened once the branch has moved.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::command::Git;
use super::index::IndexLock;
use super::objects::Oid;
use super::swap::{FileStamp, Swap, SwapFolders, file_in_place_of_folder};
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, phrase};
use crate::sys::{name, process};

/// A living git holds a ref's lock for a few milliseconds.
const REF_LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// All that undoing needs. The caller stores it between [`Self::prepare`] and [`Self::perform`].
#[derive(Debug, Serialize, Deserialize)]
pub struct FastForward {
    /// The full name of the branch, or `HEAD` when that is detached.
    reference: String,
    from: Oid,
    to: Oid,
    /// Deletions come first, since they may make room for the rest.
    files: Vec<Swap>,
    /// Set when `from` is not the branch's commit, but one on top of it that holds the uncommitted work.
    #[serde(default)]
    uncommitted: Option<BeforeCommitting>,
}

/// How a checkout stood before a fast-forward that commits its uncommitted work.
#[derive(Debug, Serialize, Deserialize)]
struct BeforeCommitting {
    head: Oid,
    /// The index, as a tree.
    staged: Oid,
}

impl FastForward {
    pub fn new(git: &Git, from: &Oid, to: &Oid) -> Result<Self> {
        Ok(Self {
            reference: checked_out(git)?,
            from: from.clone(),
            to: to.clone(),
            files: Vec::new(),
            uncommitted: None,
        })
    }

    /// For a target that includes the checkout's uncommitted work. `files` is that work as a commit, and `staged` the index's tree.
    pub fn committing(self, files: Oid, staged: Oid) -> Self {
        let head = self.from.clone();
        Self {
            from: files,
            uncommitted: Some(BeforeCommitting { head, staged }),
            ..self
        }
    }

    /// The commit that the branch is at until it moves.
    fn head(&self) -> &Oid {
        self.uncommitted.as_ref().map_or(&self.from, |it| &it.head)
    }

    /// The paths of the uncommitted work that the target includes.
    fn paths_to_commit(&self, git: &Git) -> Result<Vec<String>> {
        match &self.uncommitted {
            Some(before) => git.changed_paths(&before.head, &self.from, "ADMT"),
            None => Ok(Vec::new()),
        }
    }

    /// Refuses to overwrite uncommitted work, and writes the new files to `scratch`, which must be on the checkout's disk.
    /// `merge_edits` is asked about each file that has unstaged edits and would change, with the two commits. If it can
    /// say what the file should hold, the edits stay, uncommitted.
    pub fn prepare(
        &mut self,
        git: &Git,
        scratch: &Path,
        merge_edits: impl Fn(&str, &Oid, &Oid) -> Result<Option<Vec<u8>>>,
    ) -> Result<()> {
        let folders = folders(git, scratch);
        fs::create_dir_all(&folders.new)?;
        let git = git.with_index_copy(&scratch.join("index"))?;
        git.reset_paths(&self.from, &self.paths_to_commit(&git)?)?;

        // Where the user has staged the very same change, git leaves the file alone.
        let not_staged = staged_differences(&git, &self.to)?;
        let changed = |filter: &str| -> Result<Vec<String>> {
            let mut paths = git.changed_paths(&self.from, &self.to, filter)?;
            paths.retain(|path| not_staged.contains(path));
            Ok(paths)
        };
        let (deleted, modified, added) = (changed("D")?, changed("MT")?, changed("A")?);

        // Stamped before git looks, so that an edit at any time is seen by one of the two.
        let mut files = Vec::new();
        for path in deleted.iter().chain(&modified) {
            files.push((path, FileStamp::of(git.dir(), path)));
        }
        files.extend(added.iter().map(|path| (path, None)));
        git.refresh_index()?;
        let staged = staged_differences(&git, &self.from)?;
        let mut merged = Vec::new();
        for path in git.list(&["diff-files", "-z", "--name-only"])? {
            if modified.contains(&path)
                && !staged.contains(&path)
                && let Some(content) = merge_edits(&path, &self.from, &self.to)?
            {
                merged.push((path, content));
            }
        }
        let excused: Vec<&String> = merged.iter().map(|(path, _)| path).collect();
        self.require_nothing_in_the_way(&git, &added, &excused)?;

        self.stage(&git)?;
        self.write_new_files(&git, &[&modified[..], &added].concat(), &folders.new)?;
        for (path, content) in merged {
            fs::write(folders.new.join(name::to_path(&path)), content)?;
        }
        for (path, old) in files {
            self.files.push(Swap {
                path: path.clone(),
                old,
                new: FileStamp::of(&folders.new, path),
            });
        }
        Ok(())
    }

    fn require_nothing_in_the_way(
        &self,
        git: &Git,
        added: &[String],
        excused: &[&String],
    ) -> Result<()> {
        let dirty = |message: Phrase| {
            Problem::new("dirty", message).next(phrase!(
                "commit or move your own changes to those files, then apply again",
                "先提交或移走你对这些文件的修改，再重新应用"
            ))
        };
        // git would overwrite an ignored file without a word.
        for path in added {
            let place = file_in_place_of_folder(git.dir(), path).unwrap_or(path);
            if fs::symlink_metadata(git.file(place)).is_ok() {
                let pathspec = name::to_path(&format!(":(literal){place}"));
                let args = ["ls-files", "-z", "--others"].map(Path::new);
                if let Some(file) = git.list(&[&args[..], &[&pathspec]].concat())?.first() {
                    bail!(dirty(phrase!(
                        "your untracked file {file} is in the way",
                        "会覆盖你未跟踪的文件 {file}"
                    )));
                }
            }
        }
        let rest = match excused {
            [] => self.to.clone(),
            _ => git.overlay(&self.to, &self.from, excused)?,
        };
        let dry_run = ["read-tree", "--dry-run", "-m", "-u", &self.from, &rest];
        if let Err(error) = git.run(&dry_run) {
            bail!(dirty(phrase!(
                "your own changes are in the way ({error})",
                "会覆盖你自己的修改（{error}）"
            )));
        }
        Ok(())
    }

    /// Makes the change in the index alone. New files that lie outside a sparse checkout are marked to stay off the disk.
    fn stage(&self, git: &Git) -> Result<()> {
        git.run(&["read-tree", "-m", "-i", &self.from, &self.to])?;
        let is_sparse = git.ask(&["config", "--type=bool", "core.sparseCheckout"])?;
        if is_sparse.as_deref() != Some("true") {
            return Ok(());
        }
        let added = git.changed_paths(&self.from, &self.to, "A")?;
        let query = ["sparse-checkout", "check-rules", "-z"];
        // Before 2.41 git cannot say. The files are then written, which does no harm.
        let Ok(inside) = git.feed(&query, &name::nul_terminated(&added)) else {
            return Ok(());
        };
        let inside = name::from_bytes(&inside);
        let inside: HashSet<&str> = inside.split('\0').collect();
        let outside = added.iter().filter(|path| !inside.contains(path.as_str()));
        let mark = ["update-index", "--skip-worktree", "-z", "--stdin"];
        git.feed(&mark, &name::nul_terminated(outside)).map(drop)
    }

    fn write_new_files(&self, git: &Git, paths: &[String], folder: &Path) -> Result<()> {
        let entries = git.list(&["ls-files", "-z", "-t"])?;
        let sparse: HashSet<&str> = entries
            .iter()
            .filter_map(|entry| entry.strip_prefix("S "))
            .collect();
        let wanted = paths
            .iter()
            .filter(|path| !sparse.contains(path.as_str()) || git.file(path).exists());
        let prefix = folder.strip_prefix(git.dir())?;
        // The change may bring its own `.gitattributes`, which is not on the disk yet.
        git.with("GIT_ATTR_SOURCE", &*self.to).feed(
            &[
                "checkout-index",
                "--ignore-skip-worktree-bits",
                &format!("--prefix={}/", prefix.display()),
                "-z",
                "--stdin",
            ],
            &name::nul_terminated(wanted),
        )?;
        Ok(())
    }

    /// Moves the checkout. Whatever comes of it, [`Self::settle`] must follow.
    pub fn perform(&self, git: &Git, scratch: &Path) -> Result<()> {
        let index = IndexLock::of(git)?;
        index.take()?;
        if checked_out(git)? != self.reference {
            bail!(phrase!(
                "another branch was checked out meanwhile",
                "工作区在此期间切换到了别的分支"
            ));
        }
        let folders = folders(git, scratch);
        for file in &self.files {
            file.perform(&folders)?;
        }
        index.edit(git, |draft| {
            draft.reset_paths(&self.from, &self.paths_to_commit(draft)?)?;
            self.stage(draft)
        })?;
        git.run(&["update-ref", "ORIG_HEAD", self.head()])?;
        git.run(&[
            "update-ref",
            "-m",
            "tao apply",
            "HEAD",
            &self.to,
            self.head(),
        ])?;
        Ok(())
    }

    /// Leaves the checkout wholly new if the branch has moved, and wholly old if not. It can itself be cut short and repeated.
    pub fn settle(&self, git: &Git, scratch: &Path) -> Result<Settled> {
        let index = IndexLock::of(git)?;
        if index.is_ours() {
            self.clear_ref_locks(git)?;
        }
        let settled = match git.resolve(&self.reference)? {
            Some(tip) if self.is_reached_by(git, &tip)? => Settled::Moved,
            _ => Settled::Undone {
                changed_since: self.undo(git, scratch, &index)?,
            },
        };
        index.release()?;
        Ok(settled)
    }

    /// A commit that no ref holds may have been collected as garbage since.
    fn is_reached_by(&self, git: &Git, tip: &Oid) -> Result<bool> {
        Ok(self.target_exists(git)? && git.is_ancestor(&self.to, tip)?)
    }

    fn target_exists(&self, git: &Git) -> Result<bool> {
        Ok(git.resolve(&format!("{}^{{commit}}", self.to))?.is_some())
    }

    /// Returns the paths that it left alone because the user has edited or committed them since.
    fn undo(&self, git: &Git, scratch: &Path, index: &IndexLock) -> Result<Vec<String>> {
        if self.files.is_empty() && self.uncommitted.is_none() {
            return Ok(Vec::new());
        }
        let folders = folders(git, scratch);
        let committed: HashSet<String> = git
            .changed_paths(self.head(), "HEAD", "ADMT")?
            .into_iter()
            .collect();
        let mut changed_since = Vec::new();
        for file in self.files.iter().rev() {
            if committed.contains(&file.path) || !file.undo(&folders)? {
                changed_since.push(file.path.clone());
            }
        }
        changed_since.sort();

        // On a full disk, this makes room for the index.
        let _ = fs::remove_dir_all(&folders.new);
        if self.target_exists(git)? {
            self.unstage(git, index)?;
        }
        Ok(changed_since)
    }

    /// Takes the change out of the index, and leaves whatever else the user has staged.
    fn unstage(&self, git: &Git, index: &IndexLock) -> Result<()> {
        let before = match &self.uncommitted {
            Some(before) if git.resolve("HEAD")?.as_ref() == Some(&before.head) => &*before.staged,
            _ => "HEAD",
        };
        let staged = staged_differences(git, before)?;
        let to_commit = self.paths_to_commit(git)?;
        let not_ours = staged_differences(git, &self.to)?;
        let paths = self.files.iter().map(|file| &file.path).chain(&to_commit);
        let ours: Vec<&String> = paths
            .filter(|&path| staged.contains(path) && !not_ours.contains(path))
            .collect();
        if ours.is_empty() {
            return Ok(());
        }
        index.edit(git, |draft| draft.reset_paths(before, &ours))
    }

    /// A `git update-ref` that is killed leaves its locks, and they would stop every later commit.
    fn clear_ref_locks(&self, git: &Git) -> Result<()> {
        for name in [&self.reference, "HEAD", "ORIG_HEAD", "reftable/tables.list"] {
            let lock = git.git_path(&format!("{name}.lock"))?;
            if process::wait_until(REF_LOCK_PATIENCE, || !lock.exists()) {
                continue;
            }
            let content = fs::read_to_string(&lock).unwrap_or_default();
            if ["", self.head(), &self.to].contains(&content.trim()) {
                fs::remove_file(lock)?;
            }
        }
        Ok(())
    }
}

#[derive(Debug)]
pub enum Settled {
    Moved,
    Undone { changed_since: Vec<String> },
}

fn folders(git: &Git, scratch: &Path) -> SwapFolders {
    SwapFolders {
        checkout: git.dir().to_owned(),
        new: scratch.join("new"),
        old: scratch.join("old"),
    }
}

fn checked_out(git: &Git) -> Result<String> {
    let branch = git.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
    Ok(branch.unwrap_or_else(|| "HEAD".to_owned()))
}

/// The paths at which the index differs from `commit`.
fn staged_differences(git: &Git, commit: &str) -> Result<HashSet<String>> {
    let paths = git.list(&["diff-index", "--cached", "-z", "--name-only", commit, "--"])?;
    Ok(paths.into_iter().collect())
}
