//! What each branch holds, where they overlap and which really conflict. No worktree, index or branch is touched.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::work::{BranchWork, WorkFinder};
use crate::syntax::paths;
use crate::syntax::scan::{is_listed, starts_with_any};
use crate::sys::git::{ChangeKind, Git, Merge, Oid};
use crate::sys::parallel;
use crate::sys::text::shell_word;

const MERGES_PER_PROCESS: usize = 32;

/// Extensions, and whole names that have none.
const DOCUMENTS: &str = "org tex bib pdf docx license readme notice authors changelog copying";
const PICTURES: &str = "png jpg jpeg gif svg webp";

#[derive(Serialize)]
pub struct Facts {
    pub target: String,
    pub branches: Vec<BranchFacts>,
    /// Pairs that change the same files, whether or not they conflict.
    pub overlaps: Vec<BranchPair>,
    pub conflicts: Vec<BranchPair>,
    pub order: Vec<String>,
    pub next: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BranchContent {
    Documents,
    Code,
    Empty,
    Contained,
    /// Shares no history with the target, as a `gh-pages` branch does.
    Unrelated,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BranchFacts {
    pub name: String,
    pub kind: BranchContent,
    pub contained_in: Option<String>,
    pub path: Option<PathBuf>,
    pub uncommitted: bool,
    pub midway: bool,
    pub secrets: Vec<String>,
    /// Where it left the target. `git diff BASE COMMIT` shows all its work.
    pub base: Option<Oid>,
    pub commit: Oid,
    pub files: BTreeSet<String>,
    #[serde(skip)]
    tree: Oid,
    #[serde(skip)]
    removes_files: bool,
}

#[derive(Serialize)]
pub struct BranchPair {
    pub a: String,
    pub b: String,
    pub paths: Vec<String>,
}

/// The facts on `names`, or with none, on every worktree.
pub fn gather(git: &Git, names: &[String], target: Option<String>) -> Result<Facts> {
    let finder = WorkFinder::new(git.clone())?;
    let target = finder.target(target)?;
    let mut names = if names.is_empty() {
        finder.worktrees()
    } else {
        names.to_vec()
    };
    let lists_target = names.contains(&target);
    names.retain(|name| *name != target);
    names.insert(0, target);
    let mut branches = describe_all(git, finder.find_all(&names)?)?;

    // The target is first. What it already contains is compared with nothing else.
    let with_target: Vec<_> = (1..branches.len())
        .filter(|&b| branches[b].has_work())
        .map(|b| (0, b))
        .collect();
    let mut conflicts = merge(git, &mut branches, &with_target)?;
    let mut overlaps = Vec::new();
    let mut to_merge = Vec::new();
    for (a, one) in branches.iter().enumerate() {
        for (b, other) in branches.iter().enumerate().skip(a + 1) {
            if !one.has_work() || !other.has_work() {
                continue;
            }
            overlaps.extend(BranchPair::of(
                one,
                other,
                one.files.intersection(&other.files).cloned().collect(),
            ));
            if a > 0 && one.may_conflict_with(other) {
                to_merge.push((a, b));
            }
        }
    }
    conflicts.extend(merge(git, &mut branches, &to_merge)?);

    let target = branches[0].name.clone();
    let order = order(&branches[1..], &conflicts);
    if !lists_target {
        branches.remove(0);
    }
    Ok(Facts {
        next: (!order.is_empty()).then(|| trial_command(&target, &order)),
        target,
        branches,
        overlaps,
        conflicts,
        order,
    })
}

pub(super) fn trial_command(target: &str, order: &[String]) -> String {
    let names: Vec<_> = order.iter().map(|name| name.replace(',', r"\,")).collect();
    format!(
        "tao standup trial --target {} --order {}",
        shell_word(target),
        shell_word(&names.join(","))
    )
}

/// The first of `works` is the target. Two names for one branch give one description.
fn describe_all(git: &Git, mut works: Vec<BranchWork>) -> Result<Vec<BranchFacts>> {
    let mut seen = BTreeSet::new();
    works.retain(|work| seen.insert(work.name.clone()));
    // Branches are often cut from the remote's main line while the local one lags behind.
    let upstream = git
        .resolve(&format!("{}@{{upstream}}", works[0].name))
        .unwrap_or_default();
    parallel::map(&works, |work| {
        describe(git, work, &works[0], upstream.as_deref())
    })
    .into_iter()
    .collect()
}

fn describe(
    git: &Git,
    work: &BranchWork,
    target: &BranchWork,
    upstream: Option<&str>,
) -> Result<BranchFacts> {
    let mut args = vec!["merge-base", &work.head, &target.head];
    args.extend(upstream);
    let base = git.ask(&args)?.map(Oid::new);
    let mut files = BTreeSet::new();
    let mut removes_files = false;
    let mut kind = BranchContent::Unrelated;
    if let Some(base) = &base {
        for change in git.changes(base, &work.commit)? {
            removes_files |= !matches!(change.kind, ChangeKind::Added | ChangeKind::Modified);
            files.insert(change.path);
            if let ChangeKind::Renamed { from } = change.kind {
                files.insert(from);
            }
        }
        kind = if files.iter().any(|path| !is_document(path)) {
            BranchContent::Code
        } else if !files.is_empty() {
            BranchContent::Documents
        } else if work.name != target.name && *base == work.head && had_commits(git, work, target)?
        {
            BranchContent::Contained
        } else {
            BranchContent::Empty
        };
    }
    Ok(BranchFacts {
        name: work.name.clone(),
        kind,
        contained_in: (kind == BranchContent::Contained).then(|| target.name.clone()),
        path: work.path.clone(),
        uncommitted: work.has_uncommitted(),
        midway: work.midway,
        secrets: work.secrets.clone(),
        base,
        commit: work.commit.clone(),
        files,
        tree: git.tree_of(&work.commit)?,
        removes_files,
    })
}

/// Tells a branch that was merged from one that never had a commit, though both are ancestors of the target.
fn had_commits(git: &Git, work: &BranchWork, target: &BranchWork) -> Result<bool> {
    let log = git.run(&[
        "reflog",
        "show",
        "--format=%H %gs",
        &format!("refs/heads/{}", work.name),
        "--",
    ]);
    if log.is_ok_and(|log| log.contains(&format!("{} commit", work.head))) {
        return Ok(true);
    }
    let main_line = git.run(&[
        "rev-list",
        "--first-parent",
        "--parents",
        &target.head,
        &format!("^{}", work.head),
    ])?;
    Ok(main_line
        .lines()
        .last()
        .is_some_and(|oldest| oldest.split(' ').nth(1) != Some(&work.head)))
}

fn is_document(path: &str) -> bool {
    let path = path.to_lowercase();
    let name = paths::file_name(&path);
    let ending = name.rsplit('.').next().unwrap_or(name);
    let in_docs = paths::is_in_folder(&path, &["doc", "docs", "documentation"]);
    if ending == "txt" {
        // Any other text file is as likely to be data or a build's input.
        return starts_with_any(name, &["readme", "license", "change", "note", "todo"])
            || (in_docs && !name.contains("requirements") && name != "cmakelists.txt");
    }
    paths::is_prose(&path)
        || is_listed(ending, DOCUMENTS)
        || (in_docs && is_listed(ending, PICTURES))
}

/// Merges each pair, marks the branches that add nothing to another, and returns the conflicts.
fn merge(
    git: &Git,
    branches: &mut [BranchFacts],
    pairs: &[(usize, usize)],
) -> Result<Vec<BranchPair>> {
    let requests: Vec<_> = pairs
        .iter()
        .map(|&(a, b)| format!("{} {}\n", branches[a].commit, branches[b].commit))
        .collect();
    let batches: Vec<_> = requests.chunks(MERGES_PER_PROCESS).collect();
    let mut merges = Vec::new();
    for batch in parallel::map(&batches, |batch| merge_batch(git, batch)) {
        merges.extend(batch?);
    }
    let mut conflicts = Vec::new();
    for (&(a, b), merge) in pairs.iter().zip(merges) {
        for (outer, inner) in [(a, b), (b, a)] {
            if inner > 0 && merge.conflicts.is_empty() && merge.tree == branches[outer].tree {
                branches[inner].kind = BranchContent::Contained;
                branches[inner].contained_in = Some(branches[outer].name.clone());
                break;
            }
        }
        conflicts.extend(BranchPair::of(&branches[a], &branches[b], merge.conflicts));
    }
    Ok(conflicts)
}

/// Each request is a line with two commits. git answers each with a status, a tree, the conflicts and an empty field.
fn merge_batch(git: &Git, requests: &[String]) -> Result<Vec<Merge>> {
    let args = [
        "merge-tree",
        "--stdin",
        "--name-only",
        "--no-messages",
        "--allow-unrelated-histories",
        "-z",
    ];
    let answer = git.feed(&args, requests.concat().as_bytes())?;
    let read = |record: &str| {
        let mut fields = record.split('\0').skip(1);
        Merge {
            tree: Oid::new(fields.next().unwrap_or("")),
            conflicts: fields.map(Into::into).collect(),
        }
    };
    Ok(String::from_utf8_lossy(&answer)
        .split_terminator("\0\0")
        .map(read)
        .collect())
}

/// What merges cleanly goes first, so that a trial gets as far as it can. Then documents, then the smaller change.
fn order(branches: &[BranchFacts], conflicts: &[BranchPair]) -> Vec<String> {
    let mut live: Vec<&BranchFacts> = branches.iter().filter(|branch| branch.has_work()).collect();
    live.sort_by_cached_key(|branch| {
        let conflicts = conflicts
            .iter()
            .filter(|pair| pair.a == branch.name || pair.b == branch.name)
            .count();
        (
            conflicts,
            branch.kind,
            branch.uncommitted,
            branch.files.len(),
        )
    });
    live.into_iter().map(|branch| branch.name.clone()).collect()
}

impl BranchFacts {
    fn has_work(&self) -> bool {
        matches!(self.kind, BranchContent::Code | BranchContent::Documents)
    }

    /// False only where a merge is sure to be clean: both start from one commit, move nothing and keep to different paths.
    fn may_conflict_with(&self, other: &Self) -> bool {
        self.base != other.base
            || self.removes_files
            || other.removes_files
            || !self.files.is_disjoint(&other.files)
            || self.has_folder_at_file_of(other)
            || other.has_folder_at_file_of(self)
    }

    fn has_folder_at_file_of(&self, other: &Self) -> bool {
        self.files.iter().any(|path| {
            path.match_indices('/')
                .any(|(end, _)| other.files.contains(&path[..end]))
        })
    }
}

impl BranchPair {
    fn of(a: &BranchFacts, b: &BranchFacts, paths: Vec<String>) -> Option<Self> {
        (!paths.is_empty()).then(|| Self {
            a: a.name.clone(),
            b: b.name.clone(),
            paths,
        })
    }
}
