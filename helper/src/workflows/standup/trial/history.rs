//! Copying the commits that a trial brings to the target, without some files or with other messages.
//!
//! The originals stay on their branches. A commit with nothing to change in it or before it is not copied.

use std::collections::HashMap;

use anyhow::Result;

use crate::syntax::scan::starts_with_any;
use crate::sys::git::{Git, Oid};
use crate::sys::name;

pub struct HistoryEdit<'a> {
    /// The target's last commit. Its own history is never changed.
    pub target: &'a Oid,
    /// Files and folders that each commit is to have as the target had them, which for a new file is not at all.
    pub dropped: &'a [String],
    pub messages: HashMap<Oid, String>,
}

impl HistoryEdit<'_> {
    /// Puts its copy in the place of each of `commits`.
    pub fn apply(&self, git: &Git, commits: Vec<&mut Oid>) -> Result<()> {
        if self.dropped.is_empty() && self.messages.is_empty() {
            return Ok(());
        }
        let mut parents_first = vec!["rev-list", "--reverse", "--topo-order"];
        parents_first.extend(commits.iter().map(|commit| &commit[..]));
        parents_first.extend(["--not", self.target, "--"]);
        let mut copies = HashMap::new();
        for id in git.run(&parents_first)?.lines().map(Oid::new) {
            let copy = self.copy(git, &id, &copies)?;
            copies.insert(id, copy);
        }
        for commit in commits {
            *commit = copies.get(commit).unwrap_or(commit).clone();
        }
        Ok(())
    }

    fn copy(&self, git: &Git, id: &Oid, copies: &HashMap<Oid, Oid>) -> Result<Oid> {
        // A commit in any encoding comes through as a name does, with every byte.
        let original = name::from_bytes(&git.feed(&["cat-file", "commit", id], b"")?);
        let (header, old_message) = original.split_once("\n\n").unwrap_or((&original, ""));
        let old_tree = git.tree_of(id)?;
        let old_parents = header
            .lines()
            .filter_map(|line| line.strip_prefix("parent "));
        let old_parents: Vec<Oid> = old_parents.map(Oid::new).collect();

        let parents: Vec<Oid> = old_parents
            .iter()
            .map(|it| copies.get(it).unwrap_or(it).clone())
            .collect();
        let mut tree = old_tree.clone();
        if !self.dropped.is_empty() {
            // The target's present version would make an old commit seem to have changed the file.
            let fork = git.ask(&["merge-base", id, self.target])?;
            tree = git.overlay(&tree, fork.as_deref().unwrap_or(self.target), self.dropped)?;
        }
        let message = self.messages.get(id);
        if tree == old_tree && parents == old_parents && message.is_none() {
            return Ok(id.clone());
        }
        // A commit that changed nothing but dropped files goes with them.
        if let ([parent], [old_parent]) = (&parents[..], &old_parents[..])
            && tree == git.tree_of(parent)?
            && old_tree != git.tree_of(old_parent)?
        {
            return Ok(parent.clone());
        }

        let mut copy = format!("tree {tree}\n");
        for parent in parents {
            copy += &format!("parent {parent}\n");
        }
        // A signature would not fit the copy.
        let is_kept = |line: &&str| starts_with_any(line, &["author ", "committer ", "encoding "]);
        for line in header.lines().filter(is_kept) {
            copy += &format!("{line}\n");
        }
        copy += &format!(
            "\n{}\n",
            message.map_or(old_message, String::as_str).trim_end()
        );
        let write = ["hash-object", "-t", "commit", "-w", "--stdin"];
        let hash = git.feed(&write, &name::to_bytes(&copy))?;
        Ok(Oid::new(name::from_bytes(&hash).trim()))
    }
}
