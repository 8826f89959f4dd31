//! Looking at the user's checkout, to show in the morning that it is as they left it.

use anyhow::Result;

use super::Project;
use super::event::Fingerprint;
use crate::sys::process;
use crate::sys::text;

const FILES: &str = "files";

/// Branches, tags, stash, HEAD, index and files. `own_branch` is the run's, which is meant to move.
pub fn fingerprint(project: &Project, own_branch: &str) -> Result<Fingerprint> {
    let git = project.git();
    let mut parts = Fingerprint::from([(FILES.to_owned(), git.snapshot()?.to_string())]);
    if !project.has_git() {
        return Ok(parts);
    }
    let refs = git.run(&["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads", "refs/tags"])?;
    let is_users = |(name, _): &(&str, &str)| *name != own_branch && !name.starts_with("tao/");
    parts.extend(
        refs.lines()
            .filter_map(|line| line.split_once(' '))
            .filter(is_users)
            .map(|(name, hash)| (format!("ref {name}"), hash.to_owned())),
    );
    let listings: [(&str, &[&str]); 3] = [
        ("HEAD", &["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]),
        ("stash", &["stash", "list", "--format=%H"]),
        ("index", &["ls-files", "--stage"]),
    ];
    for (name, command) in listings {
        let hash = git.feed(&["hash-object", "--stdin"], git.run(command)?.as_bytes())?;
        parts.insert(name.to_owned(), String::from_utf8_lossy(&hash).trim().to_owned());
    }
    Ok(parts)
}

/// The name of each part that differs, and of the first few files.
pub fn differences(project: &Project, before: &Fingerprint, after: &Fingerprint) -> Vec<String> {
    let names = before.keys().chain(after.keys().filter(|name| !before.contains_key(*name)));
    let describe = |name: &String| match project.git().changes(&before[FILES], &after[FILES]) {
        Ok(changes) if name == FILES => changes.iter().take(10).map(|change| text::code_span(&change.path)).collect(),
        _ => vec![name.clone()],
    };
    names.filter(|name| before.get(*name) != after.get(*name)).flat_map(describe).collect()
}

/// Whether the user's own commits are signed. tao's usual git has signing turned off, so it cannot say.
pub fn signs_commits(project: &Project) -> Result<bool> {
    let mut git = process::command("git");
    git.args(["config", "--type=bool", "commit.gpgSign"]).current_dir(&project.root);
    Ok(process::capture(&mut git, b"")?.stdout.starts_with(b"true"))
}
