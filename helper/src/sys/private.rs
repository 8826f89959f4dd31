//! Keeping tao's state from the machine's other users. It holds what checks and workers printed.
//!
//! [`super::file`] asks here before every write, so no caller has to remember.

use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

use super::{home, os};

/// The folders of a checkout that hold nothing but state.
const CHECKOUT_FOLDERS: [&str; 4] = [".claude/night", ".claude/tao", ".claude/standup", ".yushio"];
/// How the names of the state files beside a todo list begin. Their folder is the user's.
const SIDE_FILE_PREFIX: &str = ".tao-todo";

/// Whether `path` is tao's state. If it is, whatever lies with it and is still open to others is closed first.
pub(super) fn protect(path: &Path) -> bool {
    if let Some(folder) = state_folder_of(path) {
        close_folder(folder);
        return true;
    }
    if !is_side_file(path) {
        return false;
    }
    if let Ok(neighbours) = fs::read_dir(path.with_file_name(".")) {
        for neighbour in neighbours.flatten() {
            if is_side_file(&neighbour.path()) {
                os::make_private(&neighbour.path());
            }
        }
    }
    true
}

/// Closes what is still open of a project's state, for a command that may write none of it.
pub fn protect_project(checkout: &Path, git_dir: &Path) {
    close_folder(&git_dir.join("tao"));
    for name in CHECKOUT_FOLDERS {
        close_folder(&checkout.join(name));
    }
}

/// Creates a folder and those above it. The ones that hold state are private, and the user's own are as usual.
pub(super) fn create_folders(folder: &Path) -> io::Result<()> {
    match state_folder_of(folder) {
        Some(top) => {
            fs::create_dir_all(top.parent().unwrap_or(top))?;
            os::create_private_dir(folder)
        }
        None => fs::create_dir_all(folder),
    }
}

/// The outermost folder of state that holds `path`.
fn state_folder_of(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|it| is_state_folder(it)).last()
}

fn is_state_folder(path: &Path) -> bool {
    let Some(name) = path.file_name().and_then(|name| name.to_str()) else {
        return false;
    };
    match name {
        ".tao" => true,
        "tao" if path.with_file_name("HEAD").is_file() => true,
        // TAO_HOME may name a folder that has other uses, so only tao's parts of it count.
        "chats" | "loop" | "page" => path.parent() == Some(&home::tao()),
        _ => CHECKOUT_FOLDERS.iter().any(|end| path.ends_with(end)),
    }
}

fn is_side_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(SIDE_FILE_PREFIX))
}

/// The walk happens once: it is skipped for a folder that is private already, or on a disk that has no permissions.
fn close_folder(folder: &Path) {
    if os::make_private(folder) {
        for entry in WalkDir::new(folder).into_iter().flatten() {
            os::make_private(entry.path());
        }
    }
}

/// 128 random bits, for a key or a token.
pub fn secret() -> anyhow::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!(error))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
