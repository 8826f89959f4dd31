//! Keeping a check from seeing any file but the commit's, the provisions and the caches.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Worktree;

/// Ignored folders that stay in place during a check, because their tools rebuild what has changed.
const CACHES: &str = "node_modules .venv .tox .nox *.egg-info .gradle .dart_tool /venv /.build /_build /deps /vendor /Pods /.yarn /.husky";

/// A worker's ignored files, away from their places until this is dropped.
pub struct Strays {
    root: PathBuf,
    /// Each one's path in the worktree, and where it is now.
    moved: Vec<(String, PathBuf)>,
}

impl Worktree<'_> {
    /// Removes every file that a check must not see.
    pub fn sweep(&self) -> Result<()> {
        self.git()
            .run(&self.sparing(&["clean", "-ffdxq"]))
            .map(drop)
    }

    /// Moves out of a sweep's way what it would remove. All the work must be staged.
    pub fn set_strays_aside(&self) -> Result<Strays> {
        let shelf = self.admin.join("tao-aside");
        let _ = fs::remove_dir_all(&shelf);
        fs::create_dir_all(&shelf)?;
        let paths = self
            .git()
            .list(&self.sparing(&["ls-files", "-z", "--others"]))?;
        let places = paths
            .into_iter()
            .zip(0..)
            .map(|(path, number)| (path, shelf.join(format!("{number}"))));
        let moved = places
            .filter(|(path, away)| fs::rename(self.path.join(path), away).is_ok())
            .collect();
        Ok(Strays {
            root: self.path.clone(),
            moved,
        })
    }

    fn sparing(&self, command: &[&str]) -> Vec<String> {
        let patterns = CACHES
            .split(' ')
            .map(String::from)
            .chain(self.provisioned());
        command
            .iter()
            .map(|&word| word.to_owned())
            .chain(patterns.map(|pattern| format!("--exclude={pattern}")))
            .collect()
    }
}

impl Strays {
    /// The first whose file name occurs in `text`.
    pub fn named_in(&self, text: &str) -> Option<&str> {
        let is_named = |path: &&str| {
            Path::new(path)
                .file_name()
                .is_some_and(|name| text.contains(&*name.to_string_lossy()))
        };
        self.moved
            .iter()
            .map(|(path, _)| path.as_str())
            .find(is_named)
    }
}

impl Drop for Strays {
    fn drop(&mut self) {
        for (path, away) in &self.moved {
            let home = self.root.join(path);
            if !home.exists() {
                let _ = fs::create_dir_all(home.parent().unwrap_or(&self.root))
                    .and_then(|()| fs::rename(away, &home));
            }
        }
    }
}
