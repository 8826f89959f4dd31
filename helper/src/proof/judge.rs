//! Deciding whether a change passes its checks, and whether those checks could have told if it were not done.
//!
//! Up to four trees are tried. Two trees that differ only in their code, red on one and green on the other, are a proof.
//!
//! |          | old tests | new tests |
//! |----------|-----------|-----------|
//! | old code | before    | overlay   |
//! | new code | originals | after     |

use anyhow::Result;

use super::compare::{self, is_red};
use super::diff::{self, Diff, File, lines_not_in};
use super::graft::{self, Grafts};
use super::{audit, reach};
use crate::model::{Cause, Doubt, Evidence, Proof, Receipt};
use crate::plan::TaskKind;
use crate::syntax::paths;
use crate::sys::git::{Git, Oid};
use crate::sys::process::End;
use crate::sys::text;

const MAX_FINDINGS: usize = 8;
const MAX_CHANGED_LINES: usize = 8;

/// Somewhere to run a check on any tree.
pub trait Bench {
    fn run(&mut self, command: &str, tree: &Oid, reuse: Reuse) -> Result<Receipt>;
}

/// Whether an earlier result for the same command and tree will do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Allowed,
    Never,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rigour {
    Full,
    /// Only a check that does not build fails the change. Nothing is proved.
    BuildOnly,
}

/// That the step from one tree to another does a task.
#[derive(Debug, Clone, Copy)]
pub struct Claim<'a> {
    pub before: &'a Oid,
    pub after: &'a Oid,
    pub kind: TaskKind,
    pub task_check: Option<&'a str>,
    pub project_check: Option<&'a str>,
    pub rigour: Rigour,
}

#[derive(Debug)]
pub enum Verdict {
    Failed(Receipt),
    Passed(Evidence),
}

pub fn judge(git: &Git, claim: &Claim, bench: &mut dyn Bench) -> Result<Verdict> {
    let is_empty = claim.before == claim.after;
    let mut checks: Vec<&str> = claim
        .task_check
        .into_iter()
        .chain(claim.project_check)
        .collect();
    checks.dedup();
    if is_empty {
        // Doing nothing is a failure where the task's own check says that there was something to do.
        checks.retain(|&check| claim.task_check == Some(check));
    }
    let mut trial = Trial {
        git,
        claim,
        bench,
        evidence: Evidence::default(),
        seen: Vec::new(),
    };
    for check in &checks {
        if let Some(failure) = trial.pass(check)? {
            return Ok(Verdict::Failed(failure));
        }
    }
    if is_empty {
        trial.doubt(if claim.kind == TaskKind::Review {
            Doubt::Review
        } else {
            Doubt::NoChange
        });
    } else {
        trial.weigh(&Diff::read(git, claim.before, claim.after, &checks)?)?;
    }
    Ok(Verdict::Passed(trial.evidence))
}

struct Trial<'a> {
    git: &'a Git,
    claim: &'a Claim<'a>,
    bench: &'a mut dyn Bench,
    evidence: Evidence,
    seen: Vec<Receipt>,
}

impl Trial<'_> {
    fn run(&mut self, check: &str, tree: &Oid) -> Result<Receipt> {
        if let Some(seen) = self
            .seen
            .iter()
            .find(|seen| seen.command == check && seen.tree == *tree)
        {
            return Ok(seen.clone());
        }
        let receipt = self.bench.run(check, tree, Reuse::Allowed)?;
        self.seen.push(receipt.clone());
        Ok(receipt)
    }

    fn doubt(&mut self, doubt: Doubt) {
        self.evidence.doubts.push(doubt);
    }

    /// Runs a check on the change. Returns the receipt if it fails through the change's fault.
    fn pass(&mut self, check: &str) -> Result<Option<Receipt>> {
        let Claim {
            before,
            after,
            task_check,
            rigour,
            ..
        } = *self.claim;
        let command = check.to_owned();
        let mut receipt = self.bench.run(check, after, Reuse::Allowed)?;
        if receipt.end == End::Cancelled {
            return Ok(Some(receipt));
        }
        let counts_against = |receipt: &Receipt| match rigour {
            Rigour::Full => !receipt.passed(),
            Rigour::BuildOnly => receipt.cause == Some(Cause::Build),
        };
        if self.claim.kind == TaskKind::Review && before == after {
            // The failure is what the review found, and no fault of the reviewer's.
            self.evidence
                .doubts
                .extend((!receipt.passed()).then(|| Doubt::ReviewedCodeFails {
                    command,
                    failure: receipt.output.clone(),
                }));
        } else if counts_against(&receipt) {
            let old = if task_check == Some(check) {
                None
            } else {
                Some(self.run(check, before)?)
            };
            // Having had no tests at all is no excuse for failing now.
            if let Some(old) =
                old.filter(|old| counts_against(old) && (is_red(old) || !is_red(&receipt)))
            {
                if compare::is_worse(&receipt, &old)
                    && !diff::is_only_prose(self.git, before, after)?
                {
                    self.doubt(Doubt::MoreFailures {
                        command,
                        failure: receipt.output.clone(),
                    });
                }
            } else if receipt.cause.is_some()
                || matches!(receipt.end, End::TimedOut | End::Idle)
                || before == after
            {
                return Ok(Some(receipt));
            } else {
                let failure = receipt.output;
                receipt = self.bench.run(check, after, Reuse::Never)?;
                if !receipt.passed() {
                    return Ok(Some(receipt));
                }
                self.doubt(Doubt::Flaky { command, failure });
            }
        } else if receipt.passed() && receipt.failures() > 0 {
            self.doubt(Doubt::HiddenFailures {
                command,
                failure: receipt.output.clone(),
            });
        }
        self.seen.push(receipt.clone());
        self.evidence.receipts.push(receipt);
        Ok(None)
    }

    fn weigh(&mut self, diff: &Diff) -> Result<()> {
        let receipts = self.evidence.receipts.clone();
        let failure = receipts
            .iter()
            .find(|receipt| !receipt.passed())
            .map(|receipt| receipt.output.clone());
        match receipts.first() {
            _ if self.claim.kind == TaskKind::Review => self.doubt(Doubt::Review),
            None => self.doubt(Doubt::NoCheck),
            _ if self.claim.rigour == Rigour::BuildOnly => self.doubt(Doubt::BuildOnly { failure }),
            Some(Receipt {
                command,
                output,
                cause,
                ..
            }) if !receipts[0].passed() => self.doubt(match cause {
                Some(Cause::NoTests) => Doubt::CannotTell {
                    command: command.clone(),
                },
                _ => Doubt::AlreadyFailing {
                    command: command.clone(),
                    failure: output.clone(),
                },
            }),
            Some(_) => self.prove(diff, &receipts)?,
        }
        let mut findings = audit::findings(diff);
        if matches!(&self.evidence.proof, Some(Proof::CheckFails { command }) if !reach::only_looks(command))
        {
            findings.extend(audit::silenced(diff));
        }
        let more = findings.split_off(findings.len().min(MAX_FINDINGS)).len();
        self.evidence.doubts.extend(
            findings
                .into_iter()
                .map(|finding| Doubt::Finding { finding }),
        );
        self.evidence
            .doubts
            .extend((more > 0).then_some(Doubt::MoreFindings { count: more }));
        Ok(())
    }

    fn prove(&mut self, diff: &Diff, receipts: &[Receipt]) -> Result<()> {
        let (before, kind) = (self.claim.before, self.claim.kind);
        let mut grafts = Grafts::new(self.git, diff, before, self.claim.after);
        let mut held = Vec::new();
        for new in receipts {
            let check = new.command.as_str();
            let old = self.run(check, before)?;
            self.evidence.doubts.extend(compare::shrinkage(&old, new));
            let was_red = is_red(&old) && !compare::lacks_new_tests(&old, diff);
            // Even tests that are only added can silence one that was failing.
            let is_at_risk = |file: &File| {
                file.changes_old_tests() || (file.changes_tests() && was_red && old.failures() > 0)
            };
            let originals = match diff.files.iter().any(is_at_risk) && !reach::only_looks(check) {
                true => Some(self.run(check, &grafts.originals()?)?),
                false => None,
            };
            let is_mended = was_red && originals.as_ref().is_some_and(Receipt::passed);
            let tells = |run: &Receipt| {
                run.passed() || old.passed() || !compare::lacks_new_tests(run, diff)
            };
            held.extend(originals.filter(tells).map(|run| (run, new)));

            if self.evidence.proof.is_none() && new.passed() {
                self.evidence.proof = match kind {
                    TaskKind::Tests => self.more_tests(&old, new, diff)?,
                    TaskKind::Refactor if old.passed() => Some(Proof::SameBehaviour {
                        command: check.to_owned(),
                    }),
                    _ if is_mended || reach::only_looks(check) => compare::red_to_green(&old, new),
                    _ => compare::red_to_green(&self.run(check, &grafts.overlay()?)?, new),
                };
            }
        }

        let of_tests = old_tests_doubt(diff, receipts, &held);
        let of_kind = kind_doubt(kind, diff);
        if of_kind.is_some() {
            self.evidence.proof = None;
        } else if self.evidence.proof.is_none() && of_tests.is_none() {
            let command = receipts[0].command.clone();
            self.doubt(if kind == TaskKind::Tests {
                Doubt::NoMoreTests { command }
            } else {
                Doubt::CannotTell { command }
            });
        }
        self.evidence
            .doubts
            .extend(of_tests.into_iter().chain(of_kind));
        Ok(())
    }

    fn more_tests(&mut self, old: &Receipt, new: &Receipt, diff: &Diff) -> Result<Option<Proof>> {
        let command = new.command.clone();
        if let Some(tests) = new.tests.filter(|tests| !tests.packages) {
            let added = tests
                .passed
                .saturating_sub(old.tests.map_or(0, |tests| tests.passed));
            return Ok((added > 0).then_some(Proof::MoreTests { command, added }));
        }
        // With no count to read, new assertions are counted, once it is shown that the check runs their files.
        let grown: Vec<&File> = diff
            .files
            .iter()
            .filter(|file| audit::assertions_gained(file) > 0)
            .collect();
        let are_run = !grown.is_empty()
            && !reach::only_looks(&command)
            && is_red(&self.run(
                &command,
                &graft::spoiled(self.git, &grown, self.claim.after)?,
            )?);
        let added = grown.into_iter().map(audit::assertions_gained).sum();
        Ok(are_run.then_some(Proof::MoreAssertions { command, added }))
    }
}

/// `held` pairs each run of the original tests with the same check's run on the change.
fn old_tests_doubt(
    diff: &Diff,
    receipts: &[Receipt],
    held: &[(Receipt, &Receipt)],
) -> Option<Doubt> {
    if let Some((run, _)) = held.iter().find(|(run, new)| compare::is_worse(run, new)) {
        let detail = format!(
            "{}\n{}",
            test_changes(diff),
            text::last_part(&run.output, 800)
        );
        return Some(Doubt::OldTestsFail {
            command: run.command.clone(),
            detail,
        });
    }
    let is_sought = |file: &File| {
        receipts
            .iter()
            .any(|receipt| reach::looks_at(&receipt.command, file.path()))
    };
    let is_unproved = held.is_empty()
        && diff
            .files
            .iter()
            .any(|file| audit::loses_assertion(file) && !is_sought(file));
    is_unproved.then(|| Doubt::OldTestsNotRun {
        detail: test_changes(diff),
    })
}

/// A refactor may not touch the tests, nor a task of tests the code.
fn kind_doubt(kind: TaskKind, diff: &Diff) -> Option<Doubt> {
    diff.files.iter().find_map(|file| {
        let path = file.path().to_owned();
        match kind {
            TaskKind::Refactor if file.changes_tests() => Some(Doubt::RefactorChangesTests {
                path,
                detail: test_changes(diff),
            }),
            TaskKind::Tests
                if file.changes_product()
                    && !paths::is_document(&path)
                    && !paths::is_manifest(&path) =>
            {
                Some(Doubt::TestsChangeCode { path })
            }
            _ => None,
        }
    })
}

/// What the task did to the tests, as a short diff.
fn test_changes(diff: &Diff) -> String {
    let mut files: Vec<&File> = diff
        .files
        .iter()
        .filter(|file| file.changes_tests())
        .collect();
    files.sort_by_key(|file| !file.changes_old_tests());
    let mut shown = String::new();
    for file in files.into_iter().take(3) {
        let [old, new] = file.tests();
        shown += &format!("{}\n", file.path());
        for (sign, lines) in [
            ('-', lines_not_in(&old, &new)),
            ('+', lines_not_in(&new, &old)),
        ] {
            let first = lines.iter().take(MAX_CHANGED_LINES);
            shown.extend(first.map(|line| format!("{sign} {}\n", text::clip(line, 160))));
        }
    }
    shown
}
