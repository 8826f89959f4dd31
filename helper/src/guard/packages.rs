//! Finding a project's recipes on disk: its makefiles, its package scripts and its workspace's packages.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::syntax::recipes::{Recipes, Runner};
use crate::syntax::shell::table::glob;

const MANIFESTS: [&str; 3] = ["package.json", "composer.json", "deno.json"];

/// What `npm run NAME` and its kin would run from `dir`, hooks included, and the folder that it runs in.
/// A name may be a pattern, as in `run-s build:*`.
pub fn script(dir: &Path, name: &str, arguments: &str) -> Option<(PathBuf, Vec<String>)> {
    let folder = dir
        .ancestors()
        .find(|folder| MANIFESTS.iter().any(|file| folder.join(file).exists()))?;
    for manifest in MANIFESTS.iter().filter_map(|file| read(&folder.join(file))) {
        let scripts = Recipes::parse(Runner::Package, &manifest);
        let mut lines = Vec::new();
        for script in scripts.names().filter(|script| glob(name, script)) {
            lines.push(format!("{} {arguments}", scripts.lines(script).join("\n")));
            lines.extend(scripts.lines(&format!("pre{script}")));
            lines.extend(scripts.lines(&format!("post{script}")));
        }
        if !lines.is_empty() {
            return Some((folder.to_owned(), lines));
        }
    }
    None
}

/// The folders of the workspace's packages that `--filter` or `--workspace` names. The empty selector names them all.
pub fn workspace_members(dir: &Path, selector: &str) -> Vec<PathBuf> {
    let selector = selector.trim_matches(['.', '/', '*']);
    let folders = walkdir::WalkDir::new(dir)
        .min_depth(1)
        .max_depth(2)
        .into_iter()
        .filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            entry.file_type().is_dir() && !name.starts_with('.') && name != "node_modules"
        });
    let mut members = Vec::new();
    for folder in folders.flatten().map(walkdir::DirEntry::into_path) {
        let Some(manifest) = read(&folder.join("package.json")) else {
            continue;
        };
        let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
        let name = manifest["name"].as_str().unwrap_or_default();
        if folder.ends_with(selector) || name.ends_with(selector) {
            members.push(folder);
        }
    }
    members
}

/// Only plain files: opening a pipe would hang the hook.
pub fn read(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    let bytes = fs::read(path).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
