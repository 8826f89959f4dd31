//! Replacing one file of a checkout, and putting it back, by renames alone: they need no disk space and cannot be cut in half.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::sys::name;
use crate::sys::problem::Cannot;
use crate::sys::text::phrase;

/// A file's size and time. A rename keeps both, and an edit does not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FileStamp {
    bytes: u64,
    modified_nanos: u64,
}

impl FileStamp {
    /// `None` unless a file or a link is at `path`, with only real folders on the way from `root`.
    pub fn of(root: &Path, path: &str) -> Option<Self> {
        if file_in_place_of_folder(root, path).is_some() {
            return None;
        }
        let file = fs::symlink_metadata(root.join(name::to_path(path))).ok()?;
        if file.is_dir() {
            return None;
        }
        let modified = file.modified().ok()?.duration_since(UNIX_EPOCH);
        Some(Self {
            bytes: file.len(),
            modified_nanos: modified.unwrap_or_default().as_nanos() as u64,
        })
    }
}

/// The file or link that stands where `path` needs a folder.
pub(super) fn file_in_place_of_folder<'a>(root: &Path, path: &'a str) -> Option<&'a str> {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.find(|folder| {
        fs::symlink_metadata(root.join(name::to_path(folder))).is_ok_and(|it| !it.is_dir())
    })
}

/// Three folders on one disk, each with the checkout's layout.
pub(super) struct SwapFolders {
    pub checkout: PathBuf,
    /// The new files, until they move in.
    pub new: PathBuf,
    /// The old files, once they have moved out.
    pub old: PathBuf,
}

/// One path's change. `None` means that there is no file on that side.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Swap {
    pub path: String,
    pub old: Option<FileStamp>,
    pub new: Option<FileStamp>,
}

impl Swap {
    pub fn perform(&self, folders: &SwapFolders) -> Result<()> {
        let (checkout, path) = (&folders.checkout, name::to_path(&self.path));
        let file = &self.path;
        ensure!(
            FileStamp::of(checkout, file) == self.old,
            phrase!("{file} changed meanwhile", "{file} 在此期间被改动过")
        );
        if self.old.is_some() {
            move_file(&path, checkout, &folders.old)?;
        }
        if self.new.is_some() {
            move_file(&path, &folders.new, checkout)?;
        } else if folders.new.join(&path).is_dir() {
            // A submodule, which git expects to find as a folder.
            fs::create_dir_all(checkout.join(&path))?;
        } else if self.old.is_some() {
            remove_empty_folders(checkout, &path);
        }
        Ok(())
    }

    /// Puts the old file back, from wherever [`Self::perform`] or an earlier undoing stopped.
    /// Returns `false`, and touches nothing, if somebody has changed the file since.
    pub fn undo(&self, folders: &SwapFolders) -> Result<bool> {
        let (checkout, path) = (&folders.checkout, name::to_path(&self.path));
        let now = FileStamp::of(checkout, &self.path);
        if now == self.old {
            return Ok(true);
        }
        if now.is_some() && now != self.new {
            return Ok(false);
        }
        if self.old.is_none() {
            fs::remove_file(checkout.join(&path))?;
            remove_empty_folders(checkout, &path);
            return Ok(true);
        }
        let holds_files = now.is_none()
            && fs::read_dir(checkout.join(&path)).is_ok_and(|mut files| files.next().is_some());
        let is_blocked = holds_files || file_in_place_of_folder(checkout, &self.path).is_some();
        if is_blocked || FileStamp::of(&folders.old, &self.path).is_none() {
            return Ok(false);
        }
        move_file(&path, &folders.old, checkout)?;
        Ok(true)
    }
}

fn move_file(path: &Path, from: &Path, to: &Path) -> Result<()> {
    let target = to.join(path);
    // An empty folder gives way, as it does to git.
    let _ = fs::remove_dir(&target);
    fs::create_dir_all(target.parent().unwrap_or(to))
        .and_then(|()| fs::rename(from.join(path), &target))
        .with_context(|| Cannot::Move.at(path))
}

/// Removes the folders above `path` that are now empty, but not the one that the user's shell is in.
fn remove_empty_folders(checkout: &Path, path: &Path) {
    let current = env::current_dir().unwrap_or_default();
    for folder in checkout.join(path).ancestors().skip(1) {
        if folder == checkout || folder == current || fs::remove_dir(folder).is_err() {
            break;
        }
    }
}
