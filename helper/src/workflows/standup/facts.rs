//! What each branch holds, where they overlap and which really conflict. No worktree, index or branch is touched.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::store;
use super::work::{BranchWork, WorkFinder};
use crate::syntax::paths;
use crate::syntax::scan::is_listed;
use crate::sys::git::{Git, Merge, Oid};
use crate::sys::parallel;
use crate::sys::text::shell_word;

const MERGES_PER_PROCESS: usize = 32;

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
    #[serde(flatten)]
    pub work: BranchWork,
    pub kind: BranchContent,
    pub contained_in: Option<String>,
    pub uncommitted: bool,
    /// Where it left the target. `git diff BASE COMMIT` shows all its work.
    pub base: Option<Oid>,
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
    // Branches are often cut from the remote's main line while the local one lags behind.
    let upstream = git
        .resolve(&format!("{target}@{{upstream}}"))
        .unwrap_or_default();
    names.insert(0, target);
    let works = finder.find_all(&names)?;
    let described = parallel::map(&works, |work| {
        describe(git, work, &works[0], upstream.as_deref())
    });
    let mut branches: Vec<BranchFacts> = described.into_iter().collect::<Result<_>>()?;
    mark_delivered(git, &mut branches, &works)?;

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

    let target = works[0].name.clone();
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

fn describe(
    git: &Git,
    work: &BranchWork,
    target: &BranchWork,
    upstream: Option<&str>,
) -> Result<BranchFacts> {
    let mut args = vec!["merge-base", &work.head, &target.head];
    args.extend(upstream);
    let mut facts = BranchFacts {
        work: work.clone(),
        kind: BranchContent::Unrelated,
        contained_in: None,
        uncommitted: work.has_uncommitted(),
        base: git.ask(&args)?.map(Oid::new),
        files: BTreeSet::new(),
        tree: git.tree_of(&work.commit)?,
        removes_files: false,
    };
    let Some(base) = &facts.base else {
        return Ok(facts);
    };
    let changes = git.list(&["diff-tree", "-r", "-z", "--name-status", base, &work.commit])?;
    for [status, path] in changes.as_chunks().0 {
        facts.removes_files |= status == "D";
        facts.files.insert(path.clone());
    }
    if !facts.files.iter().all(|path| is_document(path)) {
        facts.kind = BranchContent::Code;
    } else if !facts.files.is_empty() {
        facts.kind = BranchContent::Documents;
    } else if work.name != target.name && *base == work.head && had_commits(git, work, target)? {
        facts.mark_contained(&target.name);
    } else {
        facts.kind = BranchContent::Empty;
    }
    Ok(facts)
}

/// Notes that a member's files, just as they are, went into `result`. git alone cannot tell that of work which is still
/// uncommitted in the member's worktree, or whose commits were copied.
pub(super) fn note_delivered(git: &Git, member: &BranchWork, result: &Oid) -> Result<()> {
    let files = git.tree_of(&member.commit)?;
    store::keep(git, &format!("delivered/{files}"), result).map(drop)
}

/// Marks each member that has not changed since it was delivered as contained in the first of `works` that has the result.
fn mark_delivered(git: &Git, branches: &mut [BranchFacts], works: &[BranchWork]) -> Result<()> {
    let delivered = git.run(&["for-each-ref", "--format=%(refname)", store::REFS])?;
    for member in branches[1..].iter_mut().filter(|member| member.has_work()) {
        let result = format!("{}/delivered/{}", store::REFS, member.tree);
        if !delivered.contains(&result) {
            continue;
        }
        for holder in works {
            if git.is_ancestor(&result, &holder.head)? {
                // The result may have gone to the member's own branch, which then still waits to be merged.
                if holder.name != member.work.name {
                    member.mark_contained(&holder.name);
                }
                break;
            }
        }
    }
    Ok(())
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
    let is_in_docs = paths::is_in_folder(path, &["doc", "docs", "documentation"]);
    paths::is_prose(path)
        || is_listed(paths::extension(path), "org tex bib pdf docx")
        || (is_in_docs && paths::is_document_or_data(path))
}

/// Merges each pair, marks the branches that add nothing to another, and returns the conflicts.
fn merge(
    git: &Git,
    branches: &mut [BranchFacts],
    pairs: &[(usize, usize)],
) -> Result<Vec<BranchPair>> {
    let requests: Vec<_> = pairs
        .iter()
        .map(|&(a, b)| format!("{} {}\n", branches[a].work.commit, branches[b].work.commit))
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
                let name = branches[outer].work.name.clone();
                branches[inner].mark_contained(&name);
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
            .filter(|pair| [&pair.a, &pair.b].contains(&&branch.work.name))
            .count();
        (
            conflicts,
            branch.kind,
            branch.uncommitted,
            branch.files.len(),
        )
    });
    live.into_iter()
        .map(|branch| branch.work.name.clone())
        .collect()
}

impl BranchFacts {
    fn mark_contained(&mut self, holder: &str) {
        self.kind = BranchContent::Contained;
        self.contained_in = Some(holder.to_owned());
    }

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
            a: a.work.name.clone(),
            b: b.work.name.clone(),
            paths,
        })
    }
}
