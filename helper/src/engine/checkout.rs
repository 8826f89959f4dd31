//! Looking at the user's checkout, to show in the morning that it is as they left it.

use std::fs;
use std::time::UNIX_EPOCH;

use anyhow::Result;

use crate::model::Fingerprint;
use crate::sys::marker::WORKTREE_PREFIX;
use crate::sys::text;
use crate::workspace::Project;

/// Past this many uncommitted files, the rest are compared as one.
const FILES_BY_NAME: usize = 200;
const DIFFERENCES_NAMED: usize = 12;

/// Every file that is changed or untracked. A nested repository is one entry, which ends in a slash.
pub fn uncommitted(project: &Project) -> Result<Vec<String>> {
    let entries = project.git().list(&[
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=all",
    ])?;
    Ok(entries
        .iter()
        .filter_map(|entry| entry.get(3..))
        .map(str::to_owned)
        .collect())
}

/// Branches, tags, stash, HEAD, index, configuration and uncommitted files. `own_branch` is the run's, which is meant to move.
pub fn fingerprint(project: &Project, own_branch: &str) -> Result<Fingerprint> {
    let git = project.git();
    let hash = |listing: String| {
        git.feed(&["hash-object", "--stdin"], listing.as_bytes())
            .map(|hash| String::from_utf8_lossy(&hash).trim().to_owned())
    };
    // Size and time stand for the content, which may be gigabytes that git has never read.
    let stamp = |path: &String| {
        let file = fs::symlink_metadata(git.file(path)).ok();
        let stamp = file.and_then(|file| {
            Some(format!(
                "{} {}",
                file.len(),
                file.modified()
                    .ok()?
                    .duration_since(UNIX_EPOCH)
                    .ok()?
                    .as_nanos()
            ))
        });
        (text::code_span(path), stamp.unwrap_or_default())
    };
    let uncommitted = uncommitted(project)?;
    let mut files = uncommitted.iter().map(stamp);
    let mut parts: Fingerprint = files.by_ref().take(FILES_BY_NAME).collect();
    parts.insert(
        "other files".to_owned(),
        hash(files.map(|(path, stamp)| path + &stamp).collect())?,
    );

    let refs = git.run(&[
        "for-each-ref",
        "--format=%(refname:lstrip=2) %(objectname)",
        "refs/heads",
        "refs/tags",
    ])?;
    let is_users = |(name, _): &(&str, &str)| *name != own_branch && !name.starts_with("tao/");
    parts.extend(
        refs.lines()
            .filter_map(|line| line.split_once(' '))
            .filter(is_users)
            .map(|(name, hash)| (format!("ref {name}"), hash.to_owned())),
    );
    let listings: [(&str, &[&str]); 3] = [
        (
            "HEAD",
            &["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"],
        ),
        ("stash", &["stash", "list", "--format=%H"]),
        ("index", &["ls-files", "--stage"]),
    ];
    for (name, command) in listings {
        parts.insert(name.to_owned(), hash(git.run(command)?)?);
    }
    let settings = git.run(&["config", "--local", "--list"])?;
    parts.insert(
        "git configuration".to_owned(),
        hash(
            settings
                .lines()
                .filter(|line| !line.contains(WORKTREE_PREFIX))
                .collect(),
        )?,
    );
    Ok(parts)
}

/// The names of the first few parts that differ.
pub fn differences(before: &Fingerprint, after: &Fingerprint) -> Vec<String> {
    let mut names: Vec<String> = before
        .keys()
        .chain(after.keys())
        .filter(|name| before.get(*name) != after.get(*name))
        .cloned()
        .collect();
    names.sort();
    names.dedup();
    if names.len() > DIFFERENCES_NAMED {
        names.splice(DIFFERENCES_NAMED.., ["…".to_owned()]);
    }
    names
}
