//! Reading commits: who wrote each, what it says and what it changes.

use std::collections::HashSet;

use anyhow::Result;

use super::command::Git;
use super::objects::Oid;
use crate::sys::name;

#[derive(Debug)]
pub struct Commit {
    pub id: Oid,
    /// The first parent; empty for a commit that has none.
    pub parent: String,
    pub author: CommitAuthor,
    pub message: String,
    /// A renamed file is there under both names.
    pub files: Vec<String>,
}

impl Commit {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

/// What a cherry-pick, a rebase and an amendment all keep of a commit.
#[derive(Debug, PartialEq, Eq)]
pub struct CommitAuthor {
    pub name: String,
    pub email: String,
    /// Seconds since 1970, and then the time zone.
    pub date: String,
}

impl CommitAuthor {
    pub fn seconds(&self) -> i64 {
        let seconds = self.date.split(' ').next().unwrap_or_default();
        seconds.parse().unwrap_or_default()
    }
}

/// The lines that a change adds and removes, each with git's heading for its file.
/// Lines with no letter or digit are left out, since every change has them.
#[derive(Debug, Clone, Default)]
pub struct ChangedLines {
    pub added: HashSet<(String, String)>,
    pub removed: HashSet<(String, String)>,
}

impl Git {
    /// The commits of `head` that `other` lacks, newest first and without merges.
    pub fn commits_since(&self, other: &Oid, head: &Oid) -> Result<Vec<Commit>> {
        self.log("--no-merges", &format!("{head}\n^{other}\n"))
    }

    /// In the order given. One that has been collected as garbage is left out.
    pub fn commits<'a>(&self, ids: impl IntoIterator<Item = &'a Oid>) -> Result<Vec<Commit>> {
        let listed: String = ids.into_iter().map(|id| format!("{id}\n")).collect();
        if listed.is_empty() {
            return Ok(Vec::new());
        }
        self.log("--no-walk=unsorted", &listed)
    }

    /// Those of `commits` that are `head` or its ancestors.
    pub fn reached_from(&self, head: &Oid, commits: &[&Oid]) -> Result<HashSet<Oid>> {
        let listed: String = commits.iter().map(|id| format!("{id}\n")).collect();
        let list = |option: &str| -> Result<HashSet<Oid>> {
            let args = ["rev-list", "--ignore-missing", "--stdin", option];
            let answer = self.feed(&args, listed.as_bytes())?;
            Ok(name::from_bytes(&answer).lines().map(Oid::new).collect())
        };
        let elsewhere = list(&format!("^{head}"))?;
        if commits.iter().all(|id| elsewhere.contains(id)) {
            return Ok(HashSet::new());
        }
        // A commit that no longer exists is in neither list.
        Ok(&list("--no-walk")? - &elsewhere)
    }

    pub fn changed_lines(&self, from: &str, to: &str) -> Result<ChangedLines> {
        let patch = self.run(&["diff-tree", "--patch", "--unified=0", from, to, "--"])?;
        let mut lines = ChangedLines::default();
        let (mut file, mut is_in_hunk) = ("", false);
        for line in patch.lines() {
            if line.starts_with("diff ") {
                (file, is_in_hunk) = (line, false);
            } else if line.starts_with("@@") {
                is_in_hunk = true;
            } else if is_in_hunk && line.contains(char::is_alphanumeric) {
                match line.split_at(1) {
                    ("+", text) => lines.added.insert((file.into(), text.into())),
                    ("-", text) => lines.removed.insert((file.into(), text.into())),
                    _ => continue,
                };
            }
        }
        Ok(lines)
    }

    fn log(&self, option: &str, revisions: &str) -> Result<Vec<Commit>> {
        let args = [
            "log",
            option,
            "--ignore-missing",
            "--stdin",
            "-z",
            "--name-only",
            "--no-renames",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--date=raw",
            // No file has an empty name, so an empty field marks where a commit starts.
            "--format=%x00%H%x00%P%x00%an%x00%ae%x00%ad%x00%B",
        ];
        let answer = self.feed(&args, revisions.as_bytes())?;
        let answer = name::from_bytes(&answer);
        let mut fields = answer.split_terminator('\0').peekable();
        let mut commits = Vec::new();
        while fields.next().is_some() {
            let [id, parents, name, email, date, message] =
                [(); 6].map(|()| fields.next().unwrap_or_default().to_owned());
            let mut files = Vec::new();
            while let Some(file) = fields.next_if(|field| !field.is_empty()) {
                files.push(file.trim_start_matches('\n').to_owned());
            }
            commits.push(Commit {
                id: Oid::new(id),
                parent: parents.split(' ').next().unwrap_or_default().to_owned(),
                author: CommitAuthor { name, email, date },
                message,
                files,
            });
        }
        Ok(commits)
    }
}
