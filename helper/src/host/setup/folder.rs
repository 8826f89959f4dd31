//! Folders that tao installs: known by a marker, and replaced or removed whole.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::sys::file::{self, Lock};
use crate::sys::problem::{Cannot, Problem};
use crate::sys::text::{Phrase, phrase};
use crate::sys::{self, home};

/// Its presence alone makes a folder ours, so that any release can update or remove what any other installed.
const MARKER: &str = ".tao-install.json";
/// Beside the target, so that a rename can reach it. The work is done a level further down, where no host looks.
const STAGE: &str = ".tao-stage";

/// Contents by relative path. Those under `bin/` are programs.
pub type Files = BTreeMap<PathBuf, Cow<'static, [u8]>>;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Claude Code loads a folder with a manifest from here as a plugin, with no change to any setting.
pub fn plugin_dir() -> PathBuf {
    home::claude().join("skills/tao")
}

/// Where Codex, Gemini CLI and opencode look for skills.
pub fn agents_dir() -> PathBuf {
    home::user().join(".agents/skills")
}

pub fn is_ours(path: &Path) -> bool {
    !path.is_symlink() && path.join(MARKER).is_file()
}

/// The release that installed the folder.
pub fn version(path: &Path) -> Option<String> {
    let marker: Value = serde_json::from_slice(&fs::read(path.join(MARKER)).ok()?).ok()?;
    Some(marker["version"].as_str()?.to_owned())
}

/// What to do about a foreign folder.
pub fn move_it_away() -> Phrase {
    phrase!(
        "move it elsewhere, then run: tao install",
        "把它移到别处，再运行：tao install"
    )
}

pub fn is_foreign(path: &Path) -> bool {
    let is_empty = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    path.is_symlink() || (path.exists() && !is_empty && !is_ours(path))
}

pub fn ours_in(parent: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut ours: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| is_ours(path))
        .collect();
    ours.sort();
    ours
}

/// The first of `files` that is missing from the folder, or different there.
pub fn first_difference<'a>(path: &Path, files: &'a Files) -> Option<&'a PathBuf> {
    let differs = |name, bytes: &[u8]| !fs::read(path.join(name)).is_ok_and(|found| found == bytes);
    files
        .iter()
        .find_map(|(name, bytes)| differs(name, bytes).then_some(name))
}

/// Makes `path` hold exactly `files`. On any failure, what was there stays.
pub fn place(path: &Path, files: &Files) -> Result<()> {
    if is_foreign(path) {
        let path = path.display();
        let message = phrase!(
            "{path} exists and was not installed by tao, so it was left alone",
            "{path} 已存在，而且不是 tao 安装的，所以没有动它"
        );
        bail!(Problem::new("not_ours", message).next(move_it_away()));
    }
    staged(path, |stage| {
        let (new, old) = (stage.join("new"), stage.join("old"));
        file::write(
            &new.join(MARKER),
            format!("{}\n", json!({ "format": 1, "version": VERSION })),
        )?;
        for (name, bytes) in files {
            file::write(&new.join(name), bytes)?;
            if name.starts_with("bin") {
                sys::make_executable(&new.join(name))?;
            }
        }
        // Swapped, a running chat's hooks never find the binary gone. Not every file system can do that.
        if sys::exchange(&new, path).is_ok() {
            return Ok(());
        }
        if path.exists() {
            fs::rename(path, &old)?;
        }
        Ok(fs::rename(&new, path).inspect_err(|_| _ = fs::rename(&old, path))?)
    })
}

pub fn remove(path: &Path) -> Result<()> {
    staged(path, |stage| Ok(fs::rename(path, stage.join("old"))?))
}

/// Leaves no trace of an install for a user who never ran anything.
pub fn forget() {
    let _ = fs::remove_file(lock_file());
    let _ = fs::remove_dir(home::tao());
}

fn lock_file() -> PathBuf {
    home::tao().join("install.lock")
}

fn staged(path: &Path, work: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let _lock = Lock::wait(&lock_file())?;
    let stage = path.with_file_name(STAGE);
    let _ = fs::remove_dir_all(&stage);
    let result = fs::create_dir_all(&stage)
        .map_err(Into::into)
        .and_then(|()| work(&stage));
    let _ = fs::remove_dir_all(&stage);
    result.with_context(|| Cannot::Change.at(path))
}
