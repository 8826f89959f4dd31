//! The loop and the sweep.

mod sweep;
mod tier2;

use crate::support::Folder;

/// Claude Code's memory folder for a project.
fn memory(repo: &Folder) -> Folder {
    let name = repo.path.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    repo.sandbox.folder(&format!("home/.claude/projects/{name}/memory"))
}
