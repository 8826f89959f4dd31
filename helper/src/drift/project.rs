//! A project as the sweep sees it, and the questions that every search asks of it.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::code::Code;
use super::finding::StaleReference;
use super::history::{CommitIndex, FileHistory};
use super::mentions::Mention;
use super::moves::Moves;
use super::pages::{self, DocPage, Earlier};
use super::tree::Tree;
use super::wording;
use crate::syntax::paths::file_name;
use crate::sys::git::{Git, Oid};
use crate::sys::process;
use crate::sys::repo::Repo;
use crate::sys::text::Phrase;

pub struct SweptProject {
    pub tree: Tree,
    /// In the order of their paths.
    pub pages: Vec<DocPage>,
    /// What the sweep could not see.
    pub notes: Vec<Phrase>,
    pub(super) history: FileHistory,
    pub(super) code: Code,
    /// The repository's configuration in lower case, which holds its addresses.
    pub(super) remotes: String,
    moves: Moves,
}

impl SweptProject {
    pub fn read(root: &Path, memory: Option<&Path>) -> Result<Self> {
        let repo = Repo::at(root);
        let history = FileHistory::read(Git::at(root), repo.is_some())?;
        let mut files = if repo.is_some() {
            history.git.list(&[
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
            ])?
        } else {
            Tree::walk(root, "")
        };
        // git lists a deleted file until the deletion is staged.
        files.retain(|path| !history.is_deleted(path) || root.join(path).exists());
        let tree = Tree::new(root, files, history.files.keys());
        let (pages, mut notes) = pages::read(&tree, &history, memory);
        let mut remotes = String::new();
        if let Some(Repo { common_dir, .. }) = repo {
            if common_dir.join("shallow").exists() {
                notes.push(wording::shallow_clone());
            }
            remotes = fs::read_to_string(common_dir.join("config"))
                .unwrap_or_default()
                .to_lowercase();
        } else {
            notes.push(wording::no_history());
        }
        Ok(Self {
            code: Code::read(&tree),
            tree,
            pages,
            notes,
            history,
            remotes,
            moves: Moves::default(),
        })
    }

    pub fn page(&self, path: &str) -> Option<&DocPage> {
        let index = self.pages.binary_search_by_key(&path, |page| &page.path);
        Some(&self.pages[index.ok()?])
    }

    /// Every mention on every page.
    pub(super) fn mentions(&self) -> impl Iterator<Item = (&DocPage, &Mention)> {
        self.pages
            .iter()
            .flat_map(|page| page.mentions.iter().map(move |mention| (page, mention)))
    }

    /// A page that git has no record of counts as the newest.
    pub fn last_edit(&self, page: &DocPage) -> CommitIndex {
        self.history.changed_at(&page.path).unwrap_or(usize::MAX)
    }

    /// Whether one of the repository's remotes ends in that `name` or `owner/name`.
    pub(super) fn is_published_as(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.remotes.lines().any(|line| {
            let address = line.trim_end_matches('/').trim_end_matches(".git");
            address
                .strip_suffix(&name)
                .is_some_and(|start| start.ends_with(['/', ':']))
        })
    }

    /// Those of the paths that git is told to ignore: they are made on each machine.
    pub(super) fn ignored<'a>(
        &self,
        paths: impl Iterator<Item = &'a String>,
    ) -> Result<HashSet<String>> {
        let mut input = String::new();
        for path in paths {
            // git gives up at a path that leads through a symbolic link.
            if !path.contains('\0') && self.tree.links_on_the_way(path).next().is_none() {
                let slash = if self.history.was_a_file(path) {
                    ""
                } else {
                    "/"
                };
                input += &format!("./{path}{slash}\0");
            }
        }
        if input.is_empty() {
            return Ok(HashSet::new());
        }
        let mut command =
            self.history
                .git
                .command(&["check-ignore", "--no-index", "--stdin", "-z"]);
        let answer = process::capture(&mut command, input.as_bytes())?.stdout;
        Ok(String::from_utf8_lossy(&answer)
            .split_terminator('\0')
            .map(|path| path[2..].trim_end_matches('/').to_owned())
            .collect())
    }

    /// The version of a page just before a commit. A page that is newer than that may have been moved here.
    pub(super) fn page_before(&self, page: &DocPage, commit: CommitIndex) -> Option<&Oid> {
        let before = commit.checked_sub(1)?;
        let added = self.history.born_at(&page.path)?;
        self.history.blob_at(&page.path, before).or_else(|| {
            self.tree
                .gone_like(file_name(&page.path))
                .filter(|old| self.history.gone_at(old) == Some(added))
                .find_map(|old| self.history.blob_at(old, before))
        })
    }

    /// What the page said of `text` just before the commit `gone`.
    pub(super) fn earlier(
        &self,
        page: &DocPage,
        mention: &Mention,
        text: &str,
        gone: CommitIndex,
    ) -> Result<Earlier> {
        if self.history.versions(&page.path).is_empty() {
            return Ok(Earlier::Unknown);
        }
        let Some(blob) = self.page_before(page, gone) else {
            return Ok(Earlier::Nothing);
        };
        let old = self.history.text(blob)?;
        Ok(if old.contains(page.line(mention.offset_of(text))) {
            Earlier::SameLine
        } else if old.contains(text) {
            Earlier::Reference
        } else {
            Earlier::Nothing
        })
    }

    /// Whether a page names a thing more often now than when it went. Then its writers know it to be alive.
    pub(super) fn is_named_more_now(&self, page: &DocPage, text: &str, gone: CommitIndex) -> bool {
        let count = |body: &str| body.matches(text).count();
        let then = self
            .page_before(page, gone)
            .filter(|_| !page.is_for_agents());
        then.is_some_and(|blob| {
            self.history
                .text(blob)
                .is_ok_and(|then| count(&then) < count(&page.body))
        })
    }

    /// Completes a finding with what happened, and in which commit.
    pub(super) fn dated(
        &self,
        mut finding: StaleReference,
        event: &Phrase,
        at: CommitIndex,
    ) -> StaleReference {
        finding.stale_since = Some(at);
        let Some(commit) = self.history.commits.get(at) else {
            return finding.because(wording::uncommitted(event));
        };
        finding.commit = Some(commit.id.clone());
        finding.because(wording::in_commit(event, &commit.id, &commit.subject))
    }

    /// Completes a finding with the commit that removed a path, and where the path is now.
    pub(super) fn with_removal(
        &self,
        finding: StaleReference,
        path: &str,
        gone: CommitIndex,
    ) -> StaleReference {
        let moved_to = self.moves.follow(&self.history, &self.tree, path, gone);
        let event = wording::path_removed(path, &finding.text, moved_to.is_some());
        let mut finding = self.dated(finding, &event, gone);
        if let Some(path) = &moved_to {
            finding.evidence = wording::now_at(&finding.evidence, path);
        }
        finding.moved_to = moved_to;
        finding
    }
}
