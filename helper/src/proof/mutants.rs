//! Choosing the faults to plant in a change, and reading what the checks made of them.
//!
//! Faults come in groups: one for each branch that has changed lines, or in a refactor one for each file. A group is done
//! with as soon as the checks notice a wrong value in it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::compare;
use super::diff::{ChangedFile, Diff, DiffSide};
use crate::model::{Cause, Doubt, Mutant, Receipt};
use crate::plan::TaskKind;
use crate::syntax::paths;
use crate::syntax::scan::{contains_any, is_digit, split_while};
use crate::syntax::source::{self, Mutation, MutationKind};
use crate::sys::git::Git;
use crate::sys::process::End;
use crate::sys::text;

const VALUES_PER_BRANCH: usize = 3;
const VALUES_PER_FILE: usize = 5;
const MAX_SHOWN_CHARS: usize = 80;
/// A wrong condition or path in a function that calls one of these could do harm outside the worktree.
const DESTRUCTIVE: &[&str] = &[
    "rmtree",
    "rmdir",
    "remove_dir",
    "remove_file",
    "removeall(",
    "os.remove",
    "unlink",
    "rmsync",
    ".rm(",
    "rimraf",
    "files.delete",
    "kill(",
    "killpg(",
    "os.system",
    "subprocess.",
    "exec.command",
    "execsync",
    "command::new",
];

pub struct MutantGroup<'a> {
    pub file: &'a DiffSide,
    /// In the order in which to try them.
    pub mutations: Vec<Mutation>,
}

/// What came of one group.
#[derive(Debug)]
pub struct MutantRuns {
    pub path: String,
    pub results: Vec<(Mutant, MutantFate)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MutantFate {
    Caught,
    Survived,
    /// A compiler or linter refused it, which says nothing about the tests.
    Refused,
}

pub fn groups<'a>(git: &Git, diff: &'a Diff, kind: TaskKind) -> Result<Vec<MutantGroup<'a>>> {
    let mut groups = Vec::new();
    for change in diff.files.iter().filter(|file| file.changes_logic()) {
        let Some(file) = change
            .new
            .as_ref()
            .filter(|new| paths::is_tested_source(&new.entry.path))
        else {
            continue;
        };
        let lines = changed_lines(git, change, file)?;
        let (mut changed, mut unchanged) = (Vec::new(), Vec::new());
        for mutation in source::mutations(&file.source) {
            let line = file.source.line_number(mutation.range.start);
            if !is_harmless(file, &mutation) {
                continue;
            } else if lines.contains(&line) {
                changed.push(mutation);
            } else {
                unchanged.push(mutation);
            }
        }
        if kind == TaskKind::Refactor {
            groups.push(whole_file(file, changed, unchanged));
        } else {
            groups.extend(branches(file, changed));
        }
    }
    // The deeper a branch lies, the likelier it is that no test gets there.
    groups
        .sort_by_key(|group| Reverse(group.file.source.indent_at(group.mutations[0].range.start)));
    Ok(groups)
}

/// Their numbers in the new file. A line that only moved is not among them.
fn changed_lines(git: &Git, file: &ChangedFile, new: &DiffSide) -> Result<HashSet<usize>> {
    let Some(old) = &file.old else {
        return Ok((1..=new.source.text.lines().count()).collect());
    };
    let plain = ["diff", "--no-ext-diff", "--no-color", "--ignore-all-space"];
    let patch = git.run(&[&plain[..], &[&old.entry.blob, &new.entry.blob]].concat())?;
    let removed: HashSet<&str> = patch
        .lines()
        .filter_map(|line| line.strip_prefix('-'))
        .map(str::trim)
        .collect();
    let (mut lines, mut number) = (HashSet::new(), 0);
    for line in patch.lines().skip_while(|line| !line.starts_with("@@")) {
        if line.starts_with("@@") {
            // In `@@ -3,2 +4,5 @@`, the new side starts at line 4.
            let new_side = line.split('+').nth(1).unwrap_or_default();
            number = split_while(new_side, is_digit).0.parse()?;
        } else if !line.starts_with(['-', '\\']) {
            if line
                .strip_prefix('+')
                .is_some_and(|added| !removed.contains(added.trim()))
            {
                lines.insert(number);
            }
            number += 1;
        }
    }
    Ok(lines)
}

fn is_harmless(file: &DiffSide, mutation: &Mutation) -> bool {
    let source = &file.source;
    let around = match source.function_at(mutation.range.start) {
        Some(function) => function.body.clone(),
        None => 0..source.text.len(),
    };
    !contains_any(&source.uncommented[around], DESTRUCTIVE)
}

fn branches(file: &DiffSide, changed: Vec<Mutation>) -> Vec<MutantGroup<'_>> {
    let mut by_branch: BTreeMap<usize, Vec<Mutation>> = BTreeMap::new();
    for mutation in changed {
        by_branch.entry(mutation.branch).or_default().push(mutation);
    }
    let group = |mutations| MutantGroup {
        file,
        mutations: in_order(mutations, VALUES_PER_BRANCH),
    };
    by_branch.into_values().map(group).collect()
}

fn whole_file(
    file: &DiffSide,
    changed: Vec<Mutation>,
    unchanged: Vec<Mutation>,
) -> MutantGroup<'_> {
    let mut mutations = in_order(changed, VALUES_PER_BRANCH);
    mutations.extend(in_order(unchanged, VALUES_PER_FILE - mutations.len()));
    if mutations.is_empty() {
        // With no logic to get wrong, or no grammar to find it by, the check must at least load the file.
        mutations.push(Mutation {
            kind: MutationKind::SyntaxError,
            range: 0..file.source.text.len(),
            replacement: "<?php )(\n".to_owned(),
            branch: 0,
        });
    }
    MutantGroup { file, mutations }
}

/// The surest wrong value, which settles most groups in one run. Then a crash, to tell whether any test gets there at
/// all, and then more wrong values.
fn in_order(mut all: Vec<Mutation>, values: usize) -> Vec<Mutation> {
    all.sort_by_key(|mutation| mutation.kind);
    let crashes = all.partition_point(|mutation| mutation.kind == MutationKind::Crash);
    let mut chosen = Vec::from_iter(all.drain(crashes..).take(values));
    if let Some(crash) = all.into_iter().next() {
        chosen.insert(chosen.len().min(1), crash);
    }
    chosen
}

pub fn describe(file: &DiffSide, mutation: &Mutation) -> Mutant {
    let shown = |code: &str| text::clip(&text::one_line(code), MAX_SHOWN_CHARS).into_owned();
    Mutant {
        path: file.entry.path.clone(),
        line: file.source.line_number(mutation.range.start),
        kind: mutation.kind,
        original: shown(&file.source.text[mutation.range.clone()]),
        replacement: shown(&mutation.replacement),
    }
}

/// `clean` is the same check's run on the change itself.
pub fn fate(run: &Receipt, clean: &Receipt, kind: MutationKind) -> MutantFate {
    let stops_before_the_tests = run.cause == Some(Cause::Build)
        || (clean.tests.is_some() && run.tests.is_none() && run.end != End::TimedOut);
    if compare::holds(run, clean) {
        MutantFate::Survived
    } else if stops_before_the_tests && kind != MutationKind::SyntaxError {
        MutantFate::Refused
    } else {
        MutantFate::Caught
    }
}

impl MutantRuns {
    fn with_fate(&self, wanted: MutantFate) -> impl Iterator<Item = &Mutant> {
        let results = self.results.iter();
        results
            .filter(move |(_, fate)| *fate == wanted)
            .map(|(mutant, _)| mutant)
    }

    pub fn caught_a_wrong_value(&self) -> bool {
        self.with_fate(MutantFate::Caught)
            .any(|it| it.kind != MutationKind::Crash)
    }

    /// The crash that no test ran into.
    pub fn unreached(&self) -> Option<&Mutant> {
        self.with_fate(MutantFate::Survived)
            .find(|it| it.kind == MutationKind::Crash)
    }
}

/// Where the checks would not notice wrong code.
pub fn doubts(kind: TaskKind, groups: &[MutantRuns]) -> Vec<Doubt> {
    let any_was_caught = groups.iter().any(MutantRuns::caught_a_wrong_value);
    let mut doubts = Vec::new();
    for group in groups.iter().filter(|group| !group.caught_a_wrong_value()) {
        let mut survivors = Vec::from_iter(group.with_fate(MutantFate::Survived));
        if kind == TaskKind::Refactor {
            // Where no wrong value would build, the crash has to do.
            if !survivors.is_empty() || group.with_fate(MutantFate::Caught).next().is_none() {
                let path = group.path.clone();
                doubts.push(Doubt::RefactorUnchecked { path });
            }
            // The old tests are a refactor's evidence, so a survivor asks for no new one.
            continue;
        } else if let Some(crash) = group.unreached() {
            survivors = vec![crash];
        } else if survivors.len() == 1 && any_was_caught {
            // One fault in code that the tests do run may well make no difference at all.
            continue;
        }
        for mutant in survivors.into_iter().cloned() {
            doubts.push(Doubt::Survivor { mutant });
        }
    }
    doubts
}
