//! Standup's reports as text.

use std::fmt::{self, Display, Formatter};

use super::facts::{BranchContent, BranchFacts, BranchPair, Facts};
use super::prs::PullRow;
use super::trial::{MergeOutcome, MergeStep, TrialReport};
use super::worktrees::WorktreeRow;
use crate::sys::git::Oid;
use crate::sys::text::{Language, counted, last_part, one_line};

const SHOWN_PAIRS: usize = 20;
const SHOWN_PATHS: usize = 5;
const SHOWN_OUTPUT_BYTES: usize = 1200;

const MIDWAY: &str = "in the middle of a merge or rebase, so only its committed work counts";

impl Display for WorktreeRow {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let detached = if self.detached { "  (detached)" } else { "" };
        let current = if self.current { "  (current)" } else { "" };
        write!(
            f,
            "{:8}\t{}\t{}{detached}{current}",
            self.age,
            self.branch,
            self.path.display()
        )
    }
}

impl Display for PullRow {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let draft = if self.is_draft { " [draft]" } else { "" };
        write!(
            f,
            "#{}\t{:8}\t{}\t{}{draft}",
            self.number,
            self.age,
            self.branch,
            one_line(&self.title)
        )
    }
}

/// `{:#}` is for the room, and leaves out the command that only the host should run.
impl Display for Facts {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for branch in &self.branches {
            writeln!(f, "- {branch}")?;
        }
        let is_clean = |pair: &&BranchPair| {
            !self
                .conflicts
                .iter()
                .any(|other| other.a == pair.a && other.b == pair.b)
        };
        write_pairs(f, "conflicts", self.conflicts.iter().collect())?;
        write_pairs(
            f,
            "same files, merging cleanly",
            self.overlaps.iter().filter(is_clean).collect(),
        )?;
        let Some(next) = &self.next else {
            return writeln!(f, "there is nothing to merge into {}", self.target);
        };
        writeln!(
            f,
            "proposal: into {}, merge {}",
            self.target,
            self.order.join(", then ")
        )?;
        if !f.alternate() {
            writeln!(f, "next: {next}")?;
        }
        Ok(())
    }
}

fn write_pairs(f: &mut Formatter, title: &str, pairs: Vec<&BranchPair>) -> fmt::Result {
    writeln!(f, "{title}:{}", if pairs.is_empty() { " none" } else { "" })?;
    for BranchPair { a, b, paths } in pairs.iter().take(SHOWN_PAIRS) {
        writeln!(f, "- {a} and {b}: {}", some_of(paths))?;
    }
    if pairs.len() > SHOWN_PAIRS {
        writeln!(f, "- {} more; use --json", pairs.len() - SHOWN_PAIRS)?;
    }
    Ok(())
}

impl Display for BranchFacts {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.name)?;
        if self.midway {
            write!(f, " ({MIDWAY})")?;
        }
        if !self.secrets.is_empty() {
            write!(f, " (left out as secrets: {})", some_of(&self.secrets))?;
        }
        let content = match self.kind {
            BranchContent::Code => "code",
            BranchContent::Documents => "documents only",
            BranchContent::Empty => return write!(f, ": empty"),
            BranchContent::Unrelated => return write!(f, ": shares no history with the target"),
            BranchContent::Contained => {
                return write!(
                    f,
                    ": already contained in {}",
                    self.contained_in.as_deref().unwrap_or("")
                );
            }
        };
        write!(
            f,
            ": {content}{}; {} ({}); git diff {} {}",
            if self.uncommitted {
                ", with uncommitted work"
            } else {
                ""
            },
            counted(self.files.len(), "file"),
            some_of(&self.files),
            self.base.as_ref().map_or("", Oid::short),
            self.commit.short()
        )
    }
}

impl Display for TrialReport {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "trial into {}", self.target)?;
        if let Some(check) = &self.check {
            write!(f, ", checked with `{check}`")?;
        }
        writeln!(f)?;
        for (number, step) in (1..).zip(&self.steps) {
            writeln!(
                f,
                "{number}. {}: {}",
                step.branch,
                outcome(step, &self.target)
            )?;
            write_unmarked_conflicts(f, step)?;
        }
        if let Some(MergeStep {
            receipt: Some(receipt),
            ..
        }) = &self.failed
        {
            for line in last_part(&receipt.output, SHOWN_OUTPUT_BYTES)
                .trim()
                .lines()
            {
                writeln!(f, "    {line}")?;
            }
        }
        if !self.uncommitted.is_empty() {
            writeln!(
                f,
                "includes the uncommitted and untracked files of {}",
                self.uncommitted.join(", ")
            )?;
        }
        if !self.secrets.is_empty() {
            writeln!(f, "left out as secrets: {}", some_of(&self.secrets))?;
        }
        for name in &self.midway {
            writeln!(f, "{name} is {MIDWAY}")?;
        }
        if let Some(worktree) = &self.worktree {
            writeln!(
                f,
                "to mend it, edit the files in {} (no git commands needed)\n\
                 to give up, use --abort; a new trial also replaces this one",
                worktree.display()
            )?;
        }
        if let Some(kept) = &self.kept {
            writeln!(f, "kept as {kept}")?;
        }
        writeln!(f, "next: {}", self.next)
    }
}

fn outcome(step: &MergeStep, target: &str) -> String {
    let summary = step
        .receipt
        .as_ref()
        .map(|receipt| receipt.summary(Language::En))
        .unwrap_or_default();
    let merged = if step.fixed {
        "merged with a fix"
    } else if step.paths.is_empty() {
        "merges cleanly"
    } else {
        "conflict resolved"
    };
    match step.result {
        MergeOutcome::Passed => format!("{merged}, check passes ({summary})"),
        MergeOutcome::Unchecked => {
            format!("{merged}, NOT CHECKED: no check was found; name one with --check")
        }
        MergeOutcome::Conflict => format!(
            "CONFLICT in {}; between markers, its side is the lower one",
            some_of(&step.paths)
        ),
        MergeOutcome::Broken => format!("{merged}, but BREAKS the check ({summary})"),
        MergeOutcome::TargetBroken => {
            format!("{merged}; the check FAILS ({summary}), as it does on {target} alone")
        }
    }
}

fn write_unmarked_conflicts(f: &mut Formatter, step: &MergeStep) -> fmt::Result {
    let state = match step.result {
        MergeOutcome::Conflict => "has no markers, and stands",
        _ => "was kept",
    };
    for file in &step.unmarked {
        let side = match &file.side {
            Some(side) => &format!("in {side}"),
            None => "git left it",
        };
        let deleted = if file.deleted { ": deleted" } else { "" };
        writeln!(f, "   {} {state} as {side}{deleted}", one_line(&file.path))?;
    }
    Ok(())
}

/// The first few paths, and how many more there are.
fn some_of<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    let mut paths = paths.into_iter();
    let mut shown: Vec<_> = paths
        .by_ref()
        .take(SHOWN_PATHS)
        .map(|path| one_line(path))
        .collect();
    let more = paths.count();
    if more > 0 {
        shown.push(format!("{more} more"));
    }
    shown.join(", ")
}
