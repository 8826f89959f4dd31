//! The sweep's first tier: references in pages and memory that no longer hold. It needs no model and writes nothing.
//!
//! A missing file proves little, since pages also name examples, other projects and files made at run time.
//! So a finding rests on history: the project had the thing, and a commit took it away.

mod claim;
mod code;
pub mod derived;
mod doubt;
mod headings;
mod history;
mod links;
mod memory;
pub mod mentions;
mod names;
mod packages;
pub mod pages;
mod paths;
pub mod phrasing;
pub mod role;
mod scripts;
pub mod tree;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::sys::git::{Git, Oid};
use crate::sys::parallel;
use crate::sys::repo::Repo;
use crate::sys::text::clip;
use code::Code;
use doubt::Footing;
pub use doubt::StaleReferences;
use history::{CommitIndex, FileHistory};
use pages::DocPage;
use tree::Tree;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReferenceKind {
    DerivesFrom,
    MemoryIndex,
    Link,
    Path,
    Script,
    Identifier,
    RelativeDate,
}

#[derive(Debug, Clone, Serialize)]
pub struct StaleReference {
    pub kind: ReferenceKind,
    pub path: String,
    pub line: usize,
    /// The stale reference, as the page has it.
    pub text: String,
    /// The line that holds it.
    pub quote: String,
    pub evidence: String,
    pub commit: Option<Oid>,
    pub moved_to: Option<String>,
    #[serde(skip)]
    at: Option<CommitIndex>,
    #[serde(skip)]
    footing: Footing,
}

impl StaleReference {
    fn new(kind: ReferenceKind, page: &DocPage, offset: usize, text: &str) -> Self {
        let (path, line, quote) = (
            page.path.clone(),
            page.line_number(offset),
            clip(page.line(offset), 400).into(),
        );
        Self {
            kind,
            path,
            line,
            text: text.into(),
            quote,
            evidence: String::new(),
            commit: None,
            moved_to: None,
            at: None,
            footing: Footing::Usual,
        }
    }

    fn shaky_if(self, is_shaky: bool) -> Self {
        Self {
            footing: if is_shaky {
                Footing::Shaky
            } else {
                self.footing
            },
            ..self
        }
    }

    /// Alike for findings of two kinds that are one fault: a link's label often repeats its address, and a mark is a path too.
    fn subject(&self) -> (String, usize, Option<CommitIndex>, String) {
        let path = self
            .text
            .split(['#', '@'])
            .find(|part| !part.is_empty())
            .unwrap_or_default();
        let name = if self.kind == ReferenceKind::Script {
            &self.text
        } else {
            tree::file_name(path.trim_end_matches('/'))
        };
        (self.path.clone(), self.line, self.at, links::decode(name))
    }
}

/// For one kind of finding.
type Search = fn(&SweptProject) -> Result<Vec<StaleReference>>;

/// A project as the sweep sees it.
pub struct SweptProject {
    pub tree: Tree,
    /// In the order of their paths.
    pub pages: Vec<DocPage>,
    /// What the sweep could not see.
    pub notes: Vec<String>,
    history: FileHistory,
    code: Code,
    /// The repository's configuration in lower case, which holds its addresses.
    remotes: String,
}

impl SweptProject {
    pub fn read(root: &Path, memory: Option<&Path>) -> Result<Self> {
        let (git, repo) = (Git::at(root), Repo::at(root));
        let (listed, history) = match repo {
            Some(_) => (Tree::list(&git)?, FileHistory::read(git)?),
            None => (Tree::walk(root, ""), FileHistory::empty(git)),
        };
        let tree = Tree::new(root, listed, &history);
        let (pages, mut notes) = pages::read(&tree, &history, memory);
        match &repo {
            None => {
                notes.push("no git history here, so paths and identifiers were not checked".into())
            }
            Some(repo) if repo.common_dir.join("shallow").exists() => {
                notes.push(
                    "this clone is shallow, so what went before its first commit is not found"
                        .into(),
                );
            }
            Some(_) => {}
        }
        let remotes = repo.and_then(|repo| fs::read_to_string(repo.common_dir.join("config")).ok());
        let remotes = remotes.unwrap_or_default().to_lowercase();
        Ok(Self {
            code: Code::read(&tree),
            tree,
            pages,
            notes,
            history,
            remotes,
        })
    }

    /// Memory and instructions first, since agents act on them.
    pub fn findings(&self) -> Result<StaleReferences> {
        let searches: [Search; 6] = [
            derived::find,
            |project| Ok(memory::find(project)),
            links::find,
            paths::find,
            scripts::find,
            names::find,
        ];
        let found: Result<Vec<_>> = parallel::map(&searches, |search| search(self))
            .into_iter()
            .collect();
        let mut all: Vec<StaleReference> = found?.into_iter().flatten().collect();
        let (mut kinds, mut seen) = (HashMap::new(), HashSet::new());
        all.retain(|finding| {
            let subject = finding.subject();
            let is_first_kind =
                *kinds.entry(subject.clone()).or_insert(finding.kind) == finding.kind;
            is_first_kind && seen.insert((subject, finding.text.trim_matches('/').to_owned()))
        });
        all.sort_by_cached_key(|finding| {
            (
                self.page(&finding.path).map(|page| page.role),
                finding.path.clone(),
                finding.line,
            )
        });
        doubt::divide(self, all)
    }

    pub fn page(&self, path: &str) -> Option<&DocPage> {
        self.pages
            .binary_search_by(|page| page.path.as_str().cmp(path))
            .ok()
            .map(|index| &self.pages[index])
    }

    /// Later for a page that was edited later. One that git has no record of counts as newest.
    pub fn last_edit(&self, page: &DocPage) -> usize {
        self.history
            .versions(&page.path)
            .last()
            .map_or(usize::MAX, |last| last.at)
    }

    /// Whether one of the repository's remotes ends in that `name` or `owner/name`.
    fn is_published_as(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let mut starts = self.remotes.lines().filter_map(|line| {
            line.trim_end_matches('/')
                .trim_end_matches(".git")
                .strip_suffix(&name)
        });
        starts.any(|start| start.ends_with(['/', ':']))
    }

    /// Completes a finding with what happened, and in which commit.
    fn dated(&self, finding: StaleReference, event: &str, at: CommitIndex) -> StaleReference {
        StaleReference {
            evidence: format!("{event} {}", self.history.when(at)),
            commit: self.history.commit(at).cloned(),
            at: Some(at),
            ..finding
        }
    }

    /// Completes a finding with the commit that took a path away, and where it is now.
    fn went(&self, finding: StaleReference, was: &str, gone: CommitIndex) -> StaleReference {
        let mut moved_to = self.history.renamed(was, gone);
        let mut since = gone;
        while let Some(path) = moved_to.clone().filter(|path| !self.tree.has(path)) {
            let again = self.history.gone_at(&path).filter(|&again| again > since);
            moved_to = again.and_then(|again| self.history.renamed(&path, again));
            since = again.unwrap_or(since);
        }
        let event = format!(
            "{} {}",
            if was == finding.text { "it" } else { was },
            if moved_to.is_some() {
                "moved"
            } else {
                "was deleted"
            }
        );
        let mut finding = StaleReference {
            moved_to,
            ..self.dated(finding, &event, gone)
        };
        finding
            .evidence
            .extend(finding.moved_to.iter().map(|new| format!("; now {new}")));
        finding
    }
}
