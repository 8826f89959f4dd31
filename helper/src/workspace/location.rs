//! Where a checkout's worktrees go.
//!
//! They lie outside it, so that a check cannot find the checkout's `node_modules` or `.env` by looking
//! upwards, and the user's own tools do not collect them. Beside it, `../shared` still resolves.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::settings::RunSettings;
use crate::sys::file::real_path;
use crate::sys::problem::Problem;
use crate::sys::repo::Repo;
use crate::sys::text::phrase;
use crate::sys::{home, text};

/// Under the home folder, for a checkout whose parent cannot be written, as in many containers.
const FALLBACK: &str = "tao-worktrees";

/// The path for a new worktree, or another folder of tao's, that serves the checkout at `root`.
pub fn path_for(root: &Path, settings: &RunSettings, name: &str) -> PathBuf {
    let checkout = outermost_checkout(root);
    let label = checkout.file_name().unwrap_or_default().to_string_lossy();
    let folder = match (&settings.worktrees, checkout.parent()) {
        (Some(chosen), _) => real_path(&root.join(home::expand(chosen))),
        (None, Some(parent)) if is_writable(parent) => parent.to_owned(),
        (None, _) => real_path(&home::user().join(FALLBACK)),
    };
    if root.parent() == Some(&folder) {
        return folder.join(format!("{label}-{name}"));
    }
    // Here another project may have the same name.
    let digest = text::digest(&root.to_string_lossy());
    folder.join(format!("{label}-{}-{name}", &digest[10..]))
}

/// Fails, with the way on, unless a worktree can be made at `path`.
pub fn require_writable(path: &Path) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let nearest = folder.ancestors().find(|it| it.exists());
    if !nearest.is_some_and(is_writable) {
        let folder = folder.display();
        let message = phrase!(
            "tao cannot make its worktrees in {folder}",
            "tao 无法在 {folder} 里创建工作树"
        );
        let next = phrase!(
            "name a folder that you can write in ~/.tao/config.yaml: `run: {{ worktrees: FOLDER }}`",
            "在 ~/.tao/config.yaml 里指定一个可写的文件夹：`run: {{ worktrees: 文件夹 }}`"
        );
        bail!(Problem::new("no_worktree_folder", message).next(next));
    }
    Ok(())
}

/// The user's own linked worktree may lie inside their main checkout, as those of Claude Code do.
fn outermost_checkout(root: &Path) -> &Path {
    let Some(repo) = Repo::at(root) else {
        return root;
    };
    let mut folders = root.ancestors();
    let main = folders.find(|folder| folder.join(".git") == repo.common_dir);
    main.unwrap_or(root)
}

pub fn is_writable(folder: &Path) -> bool {
    tempfile::tempfile_in(folder).is_ok()
}
