//! What each branch holds, where they overlap and which really conflict. No worktree, index or branch is touched.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::work::{Finder, MIDWAY, Work};
use crate::sys::git::{ChangeKind, Git, Merge, Oid};
use crate::sys::parallel;
use crate::sys::text::{counted, one_line, shell_word};

/// The most pairs, and the most paths for each, that the text shows.
const SHOWN_PAIRS: usize = 20;
const SHOWN_PATHS: usize = 5;

const MERGES_PER_PROCESS: usize = 32;

#[derive(Serialize)]
pub struct Facts {
    target: String,
    branches: Vec<Branch>,
    /// Pairs that change the same files, whether or not they conflict.
    overlaps: Vec<Pair>,
    conflicts: Vec<Pair>,
    order: Vec<String>,
    next: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Documents,
    Code,
    Empty,
    Contained,
    /// Shares no history with the target, as a `gh-pages` branch does.
    Unrelated,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Branch {
    name: String,
    kind: Kind,
    contained_in: Option<String>,
    path: Option<PathBuf>,
    uncommitted: bool,
    midway: bool,
    /// Where it left the target. `git diff BASE COMMIT` shows all its work.
    base: Option<Oid>,
    commit: Oid,
    files: BTreeSet<String>,
    #[serde(skip)]
    tree: Oid,
    #[serde(skip)]
    removes_files: bool,
}

#[derive(Serialize)]
struct Pair {
    a: String,
    b: String,
    paths: Vec<String>,
}

/// The facts on `names`, or with none, on every worktree.
pub fn gather(git: &Git, names: &[String], target: Option<String>) -> Result<Facts> {
    let finder = Finder::new(git.clone())?;
    let mut wanted = vec![target.map_or_else(|| finder.default_target(), Ok)?];
    let names = if names.is_empty() {
        finder.worktrees()
    } else {
        names.to_vec()
    };
    let lists_target = names.contains(&wanted[0]);
    wanted.extend(
        names
            .into_iter()
            .filter(|name| *name != wanted[0])
            .collect::<Vec<_>>(),
    );
    let mut works = finder.find_all(&wanted)?;
    let mut seen = BTreeSet::new();
    works.retain(|work| seen.insert(work.name.clone()));

    // Branches are often cut from the remote's main line while the local one lags behind.
    let upstream = git
        .resolve(&format!("{}@{{upstream}}", works[0].name))
        .unwrap_or_default();
    let described = parallel::map(&works, |work| {
        describe(git, work, &works[0], upstream.as_ref())
    });
    let mut branches = described.into_iter().collect::<Result<Vec<_>>>()?;

    // The target is first. What it already contains is compared with nothing else.
    let with_target: Vec<_> = (1..branches.len())
        .filter(|&b| branches[b].has_work())
        .map(|b| (0, b))
        .collect();
    let mut conflicts = merge(git, &mut branches, &with_target)?;
    let live: Vec<usize> = (0..branches.len())
        .filter(|&index| branches[index].has_work())
        .collect();
    let pairs = live
        .iter()
        .flat_map(|&a| live.iter().filter(move |&&b| a < b).map(move |&b| (a, b)));
    let overlaps = pairs.clone().filter_map(|(a, b)| {
        let (a, b) = (&branches[a], &branches[b]);
        Pair::of(a, b, a.files.intersection(&b.files).cloned().collect())
    });
    let overlaps = overlaps.collect();
    let suspects: Vec<_> = pairs
        .filter(|&(a, b)| a > 0 && branches[a].may_meet(&branches[b]))
        .collect();
    conflicts.extend(merge(git, &mut branches, &suspects)?);

    let target = branches[0].name.clone();
    let order = order(&branches[1..], &conflicts);
    let next = (!order.is_empty()).then(|| {
        let names: Vec<_> = order.iter().map(|name| name.replace(',', r"\,")).collect();
        format!(
            "tao standup trial --target {} --order {}",
            shell_word(&target),
            shell_word(&names.join(","))
        )
    });
    branches.drain(..usize::from(!lists_target));
    Ok(Facts {
        target,
        branches,
        overlaps,
        conflicts,
        order,
        next,
    })
}

fn describe(git: &Git, work: &Work, target: &Work, upstream: Option<&Oid>) -> Result<Branch> {
    let is_target = work.name == target.name;
    let mut args = vec!["merge-base", &work.head, &target.head];
    args.extend(upstream.map(|commit| &**commit));
    let base = git.ask(&args)?.map(Oid::new);
    let changes = base
        .as_ref()
        .map_or(Ok(Vec::new()), |base| git.changes(base, &work.commit))?;
    let removes_files = changes
        .iter()
        .any(|change| !matches!(change.kind, ChangeKind::Added | ChangeKind::Modified));
    let mut files = BTreeSet::new();
    for change in changes {
        files.insert(change.path);
        if let ChangeKind::Renamed { from } = change.kind {
            files.insert(from);
        }
    }
    let kind = match &base {
        None => Kind::Unrelated,
        Some(base)
            if files.is_empty()
                && !is_target
                && *base == work.head
                && had_commits(git, work, target)? =>
        {
            Kind::Contained
        }
        Some(_) if files.is_empty() => Kind::Empty,
        Some(_) if files.iter().all(|path| is_document(path)) => Kind::Documents,
        Some(_) => Kind::Code,
    };
    Ok(Branch {
        name: work.name.clone(),
        kind,
        contained_in: (kind == Kind::Contained).then(|| target.name.clone()),
        path: work.path.clone(),
        uncommitted: work.has_uncommitted(),
        midway: work.midway,
        base,
        commit: work.commit.clone(),
        files,
        tree: git.tree_of(&work.commit)?,
        removes_files,
    })
}

/// Tells a branch that was merged from one that never had a commit, though both are ancestors of the target.
fn had_commits(git: &Git, work: &Work, target: &Work) -> Result<bool> {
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
    let name = path.rsplit('/').next().unwrap_or(&path);
    let in_docs = path
        .split('/')
        .any(|folder| matches!(folder, "doc" | "docs" | "documentation"));
    match name
        .rsplit_once('.')
        .map_or(name, |(_, extension)| extension)
    {
        "md" | "mdx" | "markdown" | "rst" | "adoc" | "org" | "tex" | "bib" | "pdf" | "docx" => true,
        "license" | "readme" | "notice" | "authors" | "changelog" | "copying" => true,
        "png" | "jpg" | "jpeg" | "gif" | "svg" | "webp" => in_docs,
        // Elsewhere, a text file is as likely to be data or a build's input.
        "txt" => {
            let prose = ["readme", "license", "change", "note", "todo"]
                .iter()
                .any(|start| name.starts_with(start));
            prose || in_docs && !name.contains("requirements") && name != "cmakelists.txt"
        }
        _ => false,
    }
}

/// Merges each pair, marks the branches that add nothing to another, and returns the conflicts.
fn merge(git: &Git, branches: &mut [Branch], pairs: &[(usize, usize)]) -> Result<Vec<Pair>> {
    let requests: Vec<_> = pairs
        .iter()
        .map(|&(a, b)| format!("{} {}\n", branches[a].commit, branches[b].commit))
        .collect();
    let batches = parallel::map(
        &requests.chunks(MERGES_PER_PROCESS).collect::<Vec<_>>(),
        |batch| merge_batch(git, batch),
    );
    let merges = batches
        .into_iter()
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten();
    let mut conflicts = Vec::new();
    for (&(a, b), merge) in pairs.iter().zip(merges) {
        let is_whole =
            |&(outer, inner): &(usize, usize)| inner > 0 && merge.tree == branches[outer].tree;
        if let Some((outer, inner)) = [(a, b), (b, a)]
            .into_iter()
            .find(is_whole)
            .filter(|_| merge.conflicts.is_empty())
        {
            branches[inner].kind = Kind::Contained;
            branches[inner].contained_in = Some(branches[outer].name.clone());
        }
        conflicts.extend(Pair::of(&branches[a], &branches[b], merge.conflicts));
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
fn order(branches: &[Branch], conflicts: &[Pair]) -> Vec<String> {
    let mut live: Vec<&Branch> = branches.iter().filter(|branch| branch.has_work()).collect();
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

impl Branch {
    fn has_work(&self) -> bool {
        matches!(self.kind, Kind::Code | Kind::Documents)
    }

    /// False only where a merge is sure to be clean: both start from one commit, move nothing and keep to different paths.
    fn may_meet(&self, other: &Self) -> bool {
        let is_under = |one: &Self, two: &Self| {
            let folders = one
                .files
                .iter()
                .flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
            folders.into_iter().any(|folder| two.files.contains(folder))
        };
        self.base != other.base
            || self.removes_files
            || other.removes_files
            || !self.files.is_disjoint(&other.files)
            || is_under(self, other)
            || is_under(other, self)
    }
}

impl Pair {
    fn of(a: &Branch, b: &Branch, paths: Vec<String>) -> Option<Self> {
        (!paths.is_empty()).then(|| Self {
            a: a.name.clone(),
            b: b.name.clone(),
            paths,
        })
    }
}

/// `{:#}` is for the room, and leaves out the command that only the host should run.
impl fmt::Display for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.branches
            .iter()
            .try_for_each(|branch| writeln!(f, "- {branch}"))?;
        let conflicts = |pair: &&Pair| {
            self.conflicts
                .iter()
                .any(|other| (&other.a, &other.b) == (&pair.a, &pair.b))
        };
        let clean: Vec<&Pair> = self
            .overlaps
            .iter()
            .filter(|pair| !conflicts(pair))
            .collect();
        for (title, pairs) in [
            ("conflicts", self.conflicts.iter().collect()),
            ("same files, merging cleanly", clean),
        ] {
            writeln!(f, "{title}:{}", if pairs.is_empty() { " none" } else { "" })?;
            for pair in pairs.iter().take(SHOWN_PAIRS) {
                writeln!(
                    f,
                    "- {} and {}: {}",
                    pair.a,
                    pair.b,
                    some_of(pair.paths.iter())
                )?;
            }
            if pairs.len() > SHOWN_PAIRS {
                writeln!(f, "- {} more; use --json", pairs.len() - SHOWN_PAIRS)?;
            }
        }
        let Some(next) = &self.next else {
            return writeln!(f, "there is nothing to merge into {}", self.target);
        };
        writeln!(
            f,
            "proposal: into {}, merge {}",
            self.target,
            self.order.join(", then ")
        )?;
        if f.alternate() {
            Ok(())
        } else {
            writeln!(f, "next: {next}")
        }
    }
}

impl fmt::Display for Branch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}: ",
            self.name,
            if self.midway {
                format!(" ({MIDWAY})")
            } else {
                String::new()
            }
        )?;
        match self.kind {
            Kind::Code => write!(f, "code")?,
            Kind::Documents => write!(f, "documents only")?,
            Kind::Empty => return write!(f, "empty"),
            Kind::Contained => {
                return write!(
                    f,
                    "already contained in {}",
                    self.contained_in.as_deref().unwrap_or("")
                );
            }
            Kind::Unrelated => return write!(f, "shares no history with the target"),
        }
        let uncommitted = if self.uncommitted {
            ", with uncommitted work"
        } else {
            ""
        };
        write!(
            f,
            "{uncommitted}; {} ({})",
            counted(self.files.len(), "file"),
            some_of(self.files.iter())
        )?;
        write!(
            f,
            "; git diff {} {}",
            self.base.as_ref().map_or("", Oid::short),
            self.commit.short()
        )
    }
}

pub(super) fn some_of<'a>(paths: impl ExactSizeIterator<Item = &'a String>) -> String {
    let more = paths
        .len()
        .checked_sub(SHOWN_PATHS)
        .filter(|&more| more > 0)
        .map(|more| format!("{more} more"));
    paths
        .take(SHOWN_PATHS)
        .map(|path| one_line(path))
        .chain(more)
        .collect::<Vec<_>>()
        .join(", ")
}
