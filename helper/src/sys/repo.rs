//! Finding the repository around a folder, without starting git.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::file;
use super::git::{Git, Oid};
use super::problem::Problem;
use super::text::phrase;

/// A checkout: the main one, a linked worktree or a submodule.
#[derive(Debug, Clone)]
pub struct Repo {
    pub root: PathBuf,
    /// Holds this checkout's HEAD and index.
    pub git_dir: PathBuf,
    /// Holds what all the worktrees share.
    pub common_dir: PathBuf,
}

impl Repo {
    /// The checkout that holds `dir`.
    pub fn find(dir: &Path) -> Option<Self> {
        dunce::canonicalize(dir)
            .ok()?
            .ancestors()
            .find_map(Self::at)
    }

    /// The checkout that holds the current directory.
    pub fn current() -> Result<Self> {
        let dir = current_dir()?;
        Self::find(&dir).ok_or_else(|| {
            let dir = dir.display();
            let message = phrase!("{dir} is not in a git repository", "{dir} 不在 git 仓库里");
            Problem::new("no_repository", message).into()
        })
    }

    /// The checkout whose top folder is `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = if dot_git.is_dir() {
            dot_git
        } else {
            follow(&dot_git, "gitdir:")?
        };
        let common_dir = follow(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        git_dir.join("HEAD").exists().then(|| Self {
            root: root.to_owned(),
            git_dir,
            common_dir,
        })
    }

    pub fn git(&self) -> Git {
        Git::at(&self.root)
    }

    /// What `HEAD` or a full ref name points at. Read from git's files where it keeps refs in files, which is far quicker.
    pub fn resolve(&self, name: &str) -> Result<Option<Oid>> {
        if self.common_dir.join("reftable").exists() {
            return self.git().with_git_dir(&self.git_dir).resolve(name);
        }
        let folder = if name == "HEAD" {
            &self.git_dir
        } else {
            &self.common_dir
        };
        if let Ok(loose) = fs::read_to_string(folder.join(name)) {
            return match loose.trim().strip_prefix("ref: ") {
                Some(target) => self.resolve(target),
                None => Ok(Some(Oid::new(loose.trim()))),
            };
        }
        let packed = fs::read_to_string(self.common_dir.join("packed-refs")).unwrap_or_default();
        Ok(packed
            .lines()
            .find_map(|line| line.strip_suffix(name)?.strip_suffix(' '))
            .map(Oid::new))
    }

    /// Hides a pattern from git in every worktree, without touching a tracked file.
    pub fn exclude(&self, pattern: &str) -> Result<()> {
        let path = self.common_dir.join("info/exclude");
        let old = fs::read_to_string(&path).unwrap_or_default();
        if old.lines().all(|line| line != pattern) {
            let separator = if old.is_empty() || old.ends_with('\n') {
                ""
            } else {
                "\n"
            };
            file::open_for_append(&path)?
                .write_all(format!("{separator}{pattern}\n").as_bytes())?;
        }
        Ok(())
    }
}

/// The root of the checkout around the current directory, or that directory where there is no git.
pub fn project_root() -> Result<PathBuf> {
    let dir = current_dir()?;
    Ok(Repo::find(&dir).map_or(dir, |repo| repo.root))
}

pub fn current_dir() -> Result<PathBuf> {
    dunce::canonicalize(".")
        .with_context(|| phrase!("the current directory is gone", "当前目录已不存在"))
}

/// Reads a file of git's that names another folder.
fn follow(pointer: &Path, label: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(pointer).ok()?;
    dunce::canonicalize(pointer.parent()?.join(text.strip_prefix(label)?.trim())).ok()
}
