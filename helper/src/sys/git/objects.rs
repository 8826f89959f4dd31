//! Reading, making and merging commits and trees, with no checkout, index or branch touched.

use std::{fmt, ops};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::command::{Git, TAO_IDENTITY, printed};
use crate::sys::name;

/// The full hash of a commit, tree or blob.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Oid(String);

impl Oid {
    pub fn new(hash: impl Into<String>) -> Self {
        Self(hash.into())
    }

    pub fn short(&self) -> &str {
        self.0.get(..8).unwrap_or(&self.0)
    }
}

impl ops::Deref for Oid {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Debug)]
pub struct Merge {
    /// Holds conflict markers in the files listed in `conflicts`.
    pub tree: Oid,
    pub conflicts: Vec<String>,
}

impl Git {
    /// `None` when the revision names nothing.
    pub fn resolve(&self, revision: &str) -> Result<Option<Oid>> {
        Ok(self
            .ask(&[
                "rev-parse",
                "--quiet",
                "--verify",
                "--end-of-options",
                revision,
            ])?
            .map(Oid))
    }

    pub fn tree_of(&self, commit: &str) -> Result<Oid> {
        self.resolve(&format!("{commit}^{{tree}}"))?
            .with_context(|| format!("{commit} is not a commit"))
    }

    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool> {
        Ok(self
            .ask(&["merge-base", "--is-ancestor", ancestor, descendant])?
            .is_some())
    }

    /// A commit in tao's own name, on no branch.
    pub fn commit_tree(&self, tree: &str, parents: &[&str], message: &str) -> Result<Oid> {
        self.commit_tree_as(&TAO_IDENTITY, tree, parents, message)
    }

    /// As [`Self::commit_tree`], in the user's name but for what the variables of `identity` say.
    pub fn commit_tree_as(
        &self,
        identity: &[(&str, &str)],
        tree: &str,
        parents: &[&str],
        message: &str,
    ) -> Result<Oid> {
        let mut git = self.clone();
        for (name, value) in identity {
            git = git.with(name, value);
        }
        let mut args = vec!["commit-tree", tree, "-m", message];
        for parent in parents {
            args.extend(["-p", parent]);
        }
        git.run(&args).map(Oid)
    }

    pub fn merge(&self, ours: &str, theirs: &str) -> Result<Merge> {
        let args = [
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            "-z",
            ours,
            theirs,
        ];
        let output = self.output(&args, b"", 1)?;
        let answer = name::from_bytes(&output.stdout);
        let mut fields = answer.split_terminator('\0').map(str::to_owned);
        let tree = fields
            .next()
            .with_context(|| format!("git merge-tree failed: {}", printed(&output.stderr)))?;
        Ok(Merge {
            tree: Oid(tree),
            conflicts: fields.collect(),
        })
    }

    /// `onto` with the difference between `from` and `to` made again on it, whatever their history.
    pub fn replay(&self, onto: &str, from: &str, to: &str) -> Result<Merge> {
        let grafted = |side: &str| self.commit_tree(&format!("{side}^{{tree}}"), &[from], "replay");
        self.merge(&grafted(onto)?, &grafted(to)?)
    }

    /// `onto` with each of `paths` as it is in `source`: replaced, added or absent.
    pub fn overlay(&self, onto: &str, source: &str, paths: &[impl AsRef<str>]) -> Result<Oid> {
        self.edit_tree(onto, |git| git.reset_paths(source, paths))
    }

    /// `tree` with an ordinary file at `path`.
    pub fn with_file(&self, tree: &str, path: &str, content: &[u8]) -> Result<Oid> {
        let blob = printed(&self.feed(&["hash-object", "-w", "--stdin"], content)?);
        self.with_entries(tree, &[format!("100644 {blob}\t{path}")])
    }

    /// `tree` with entries of the form `MODE BLOB\tPATH`. Mode 0 removes a path.
    pub fn with_entries(&self, tree: &str, entries: &[String]) -> Result<Oid> {
        self.edit_tree(tree, |git| git.set_entries(entries))
    }

    /// `tree` as `edit` leaves it, which is given a git whose index holds that tree.
    fn edit_tree(&self, tree: &str, edit: impl FnOnce(&Self) -> Result<()>) -> Result<Oid> {
        let scratch = tempfile::tempdir()?;
        let git = self.with_index(&scratch.path().join("index"));
        git.run(&["read-tree", tree])?;
        edit(&git)?;
        git.run(&["write-tree"]).map(Oid)
    }

    /// Puts entries of the form `MODE BLOB\tPATH` in the index.
    pub(super) fn set_entries(&self, entries: &[String]) -> Result<()> {
        let input = name::nul_terminated(entries);
        self.feed(&["update-index", "-z", "--index-info"], &input)
            .map(drop)
    }

    /// The content of each object, named as `commit:path` or by hash, through one process.
    pub fn contents(&self, names: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<u8>>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let request: String = names
            .iter()
            .map(|name| name.as_ref().replace('\n', " ") + "\n")
            .collect();
        let answer = self.feed(
            &["cat-file", "--batch=%(objectsize)"],
            &name::to_bytes(&request),
        )?;
        let (mut rest, mut contents) = (answer.as_slice(), Vec::new());
        while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
            let size = String::from_utf8_lossy(&rest[..end]).parse::<usize>().ok();
            rest = &rest[end + 1..];
            contents.push(size.and_then(|size| rest.get(..size)).map(<[u8]>::to_vec));
            rest = rest
                .get(size.map_or(0, |size| size + 1)..)
                .unwrap_or_default();
        }
        Ok(contents)
    }
}
