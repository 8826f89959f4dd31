//! Submodules in a worktree: filled from the user's copies, and never part of a task's commit.

use anyhow::Result;

use super::handle::Worktree;
use super::repository;
use crate::sys::git::Git;

impl Worktree<'_> {
    /// Puts each submodule that the user has checked out at its recorded commit, with no network.
    pub(super) fn update_submodules(&self) -> Result<()> {
        for (section, path) in self.submodules()? {
            let source = self.project.root.join(&path);
            if source.join(".git").exists() {
                let settings = [
                    "protocol.file.allow=always".to_owned(),
                    format!("{section}.url={}", source.display()),
                    format!("{section}.active=true"),
                ];
                let git = settings.into_iter().fold(self.git(), Git::with_setting);
                git.run(&[
                    "submodule",
                    "--quiet",
                    "update",
                    "--force",
                    "--checkout",
                    "--",
                    &path,
                ])?;
            }
            if let Some(submodule) = self.git_in(&path) {
                submodule.run(&["clean", "-ffdq"])?;
                repository::refuse_pushes(&submodule)?;
            }
        }
        Ok(())
    }

    /// What has been changed inside submodules, as a patch from the worktree's root. No commit here can hold it.
    pub fn submodule_patch(&self) -> Result<Vec<u8>> {
        let mut patch = Vec::new();
        for (_, path) in self.submodules()? {
            if let Some(submodule) = self.git_in(&path) {
                submodule.ask(&["add", "--all", "--ignore-errors"])?;
                let (from, to) = (
                    format!("--src-prefix=a/{path}/"),
                    format!("--dst-prefix=b/{path}/"),
                );
                patch.extend(submodule.feed(
                    &[
                        "diff-index",
                        "--cached",
                        "--patch",
                        "--binary",
                        &from,
                        &to,
                        "HEAD",
                    ],
                    b"",
                )?);
            }
        }
        Ok(patch)
    }

    /// Each one's section of `.gitmodules`, and its path.
    fn submodules(&self) -> Result<Vec<(String, String)>> {
        if !self.path.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let entries = self
            .git()
            .ask(&[
                "config",
                "--null",
                "--file=.gitmodules",
                "--get-regexp",
                r"\.path$",
            ])?
            .unwrap_or_default();
        let entries = entries
            .split('\0')
            .filter_map(|entry| entry.split_once('\n'));
        // The file is the worker's to edit, so it must not lead out of the worktree.
        let inside = entries.filter(|(_, path)| !path.starts_with('/') && !path.contains(".."));
        Ok(inside
            .map(|(key, path)| (key.trim_end_matches(".path").to_owned(), path.to_owned()))
            .collect())
    }

    fn git_in(&self, path: &str) -> Option<Git> {
        let folder = self.path.join(path);
        (folder.join(".git").is_file() && !folder.is_symlink()).then(|| Git::at(folder))
    }
}
