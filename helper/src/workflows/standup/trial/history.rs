//! Copying the commits that a trial brings to the target, without some files or with other messages.
//!
//! The originals stay on their branches. A commit with nothing to change in it or before it is not copied.

use std::collections::HashMap;

use anyhow::{Result, bail};

use crate::sys::git::{Git, Oid};

/// The variable that sets each of a commit's details, and the placeholder that reads it.
const DETAILS: [(&str, &str); 6] = [
    ("GIT_AUTHOR_NAME", "%an"),
    ("GIT_AUTHOR_EMAIL", "%ae"),
    ("GIT_AUTHOR_DATE", "%ad"),
    ("GIT_COMMITTER_NAME", "%cn"),
    ("GIT_COMMITTER_EMAIL", "%ce"),
    ("GIT_COMMITTER_DATE", "%cd"),
];

pub struct HistoryEdit<'a> {
    /// The target's last commit. Its own history is never changed.
    pub target: &'a Oid,
    /// Files and folders that each commit is to have as the target had them, which for a new file is not at all.
    pub dropped: &'a [String],
    pub messages: HashMap<Oid, String>,
}

/// What has taken each commit's place.
#[derive(Default)]
pub struct EditedHistory(HashMap<Oid, Oid>);

struct OriginalCommit {
    id: Oid,
    tree: Oid,
    parents: Vec<Oid>,
    details: Vec<(&'static str, String)>,
    message: String,
}

impl EditedHistory {
    pub fn of(&self, commit: &Oid) -> Oid {
        self.0.get(commit).unwrap_or(commit).clone()
    }
}

impl HistoryEdit<'_> {
    pub fn apply(&self, git: &Git, tip: &Oid) -> Result<EditedHistory> {
        let mut edited = EditedHistory::default();
        if self.dropped.is_empty() && self.messages.is_empty() {
            return Ok(edited);
        }
        for commit in commits_between(git, self.target, tip)? {
            let copy = self.copy(git, &commit, &edited)?;
            edited.0.insert(commit.id, copy);
        }
        Ok(edited)
    }

    fn copy(&self, git: &Git, commit: &OriginalCommit, edited: &EditedHistory) -> Result<Oid> {
        let parents: Vec<Oid> = commit.parents.iter().map(|it| edited.of(it)).collect();
        let mut tree = commit.tree.clone();
        if !self.dropped.is_empty() {
            // The target's present version would make an old commit seem to have changed the file.
            let fork = git.ask(&["merge-base", &commit.id, self.target])?;
            let fork = fork.as_deref().unwrap_or(self.target);
            tree = git.overlay(&tree, fork, self.dropped)?;
        }
        let message = self.messages.get(&commit.id);
        if tree == commit.tree && parents == commit.parents && message.is_none() {
            return Ok(commit.id.clone());
        }
        // A commit that changed nothing but dropped files goes with them.
        if let ([parent], [old_parent]) = (&parents[..], &commit.parents[..])
            && tree == git.tree_of(parent)?
            && commit.tree != git.tree_of(old_parent)?
        {
            return Ok(parent.clone());
        }
        let details = commit.details.iter().map(|(name, value)| (*name, &**value));
        let parents: Vec<&str> = parents.iter().map(|parent| &**parent).collect();
        let message = message.unwrap_or(&commit.message);
        git.commit_tree_as(&details.collect::<Vec<_>>(), &tree, &parents, message)
    }
}

/// Whether any commit of `revisions`, as `git rev-list` takes them, changes a file or anything in a folder.
pub fn changes_path(git: &Git, revisions: &[&str], path: &str) -> Result<bool> {
    let pathspec = format!(":(top,literal){path}");
    let options = ["rev-list", "-1", "--full-history"];
    let found = git.run(&[&options, revisions, &["--", &pathspec]].concat())?;
    Ok(!found.is_empty())
}

/// Parents come before their children.
fn commits_between(git: &Git, base: &Oid, tip: &Oid) -> Result<Vec<OriginalCommit>> {
    let details = DETAILS.map(|(_, placeholder)| placeholder).join("%n");
    let records = git.list(&[
        "log",
        "-z",
        "--reverse",
        "--topo-order",
        "--no-show-signature",
        "--date=raw",
        &format!("--format=%H%n%T%n%P%n{details}%n%B"),
        &format!("{base}..{tip}"),
        "--",
    ])?;
    let mut commits = Vec::new();
    for record in &records {
        let lines: Vec<&str> = record.splitn(DETAILS.len() + 4, '\n').collect();
        let [id, tree, parents, details @ .., message] = &lines[..] else {
            bail!("cannot read the history of {tip}");
        };
        let details = DETAILS.iter().zip(details);
        commits.push(OriginalCommit {
            id: Oid::new(*id),
            tree: Oid::new(*tree),
            parents: parents.split_whitespace().map(Oid::new).collect(),
            details: details
                .map(|((name, _), value)| (*name, value.to_string()))
                .collect(),
            message: message.to_string(),
        });
    }
    Ok(commits)
}
