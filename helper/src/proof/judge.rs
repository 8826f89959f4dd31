//! Deciding whether a change passes its checks, and whether those checks could have told if it were not done.
//!
//! Up to four trees are tried. Two trees that differ only in their code, red on one and green on the other, are a proof.
//!
//! |          | old tests | new tests |
//! |----------|-----------|-----------|
//! | old code | before    | overlay   |
//! | new code | originals | after     |

use anyhow::Result;

use super::diff::{Diff, File, Role, lines_not_in};
use super::{Cause, Doubt, Evidence, Proof, Receipt, audit, graft, paths, reach};
use crate::plan::Kind;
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
    pub kind: Kind,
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
    let mut checks: Vec<&str> = claim.task_check.into_iter().chain(claim.project_check).collect();
    checks.dedup();
    if is_empty {
        // Doing nothing is a failure where the task's own check says that there was something to do.
        checks.retain(|&check| claim.kind != Kind::Review && claim.task_check == Some(check));
    }
    let mut trial = Trial { git, claim, bench, evidence: Evidence::default(), seen: Vec::new() };
    for check in &checks {
        if let Some(failure) = trial.pass(check)? {
            return Ok(Verdict::Failed(failure));
        }
    }
    if is_empty {
        trial.doubt(if claim.kind == Kind::Review { Doubt::Review } else { Doubt::NoChange });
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
        if let Some(seen) = self.seen.iter().find(|seen| seen.command == check && seen.tree == *tree) {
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
        let Claim { before, after, task_check, rigour, .. } = *self.claim;
        let command = check.to_owned();
        let mut receipt = self.bench.run(check, after, Reuse::Allowed)?;
        if receipt.end == End::Cancelled {
            return Ok(Some(receipt));
        }
        let counts_against = |receipt: &Receipt| match rigour {
            Rigour::Full => !receipt.passed(),
            Rigour::BuildOnly => receipt.cause == Some(Cause::Build),
        };
        if counts_against(&receipt) {
            let old = if task_check == Some(check) { None } else { Some(self.run(check, before)?) };
            if let Some(old) = old.filter(counts_against) {
                if is_worse(&receipt, &old) {
                    self.doubt(Doubt::MoreFailures { command, failure: receipt.output.clone() });
                }
            } else if receipt.cause.is_some() || matches!(receipt.end, End::TimedOut | End::Idle) || before == after {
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
            self.doubt(Doubt::HiddenFailures { command, failure: receipt.output.clone() });
        }
        self.seen.push(receipt.clone());
        self.evidence.receipts.push(receipt);
        Ok(None)
    }

    fn weigh(&mut self, diff: &Diff) -> Result<()> {
        let receipts = self.evidence.receipts.clone();
        let failure = receipts.iter().find(|receipt| !receipt.passed()).map(|receipt| receipt.output.clone());
        match receipts.first() {
            _ if self.claim.kind == Kind::Review => self.doubt(Doubt::Review),
            None => self.doubt(Doubt::NoCheck),
            _ if self.claim.rigour == Rigour::BuildOnly => self.doubt(Doubt::BuildOnly { failure }),
            Some(Receipt { command, output, cause, .. }) if !receipts[0].passed() => self.doubt(match cause {
                Some(Cause::NoTests) => Doubt::CannotTell { command: command.clone() },
                _ => Doubt::AlreadyFailing { command: command.clone(), failure: output.clone() },
            }),
            Some(_) => self.prove(diff, &receipts)?,
        }
        let mut findings = audit::findings(diff);
        if matches!(&self.evidence.proof, Some(Proof::CheckFails { command }) if !reach::only_looks(command)) {
            findings.extend(audit::silenced(diff));
        }
        let more = findings.split_off(findings.len().min(MAX_FINDINGS)).len();
        self.evidence.doubts.extend(findings.into_iter().map(|finding| Doubt::Finding { finding }));
        self.evidence.doubts.extend((more > 0).then_some(Doubt::MoreFindings { count: more }));
        Ok(())
    }

    fn prove(&mut self, diff: &Diff, receipts: &[Receipt]) -> Result<()> {
        let Claim { before, after, kind, .. } = *self.claim;
        let test_change = diff.files.iter().find(|file| file.changes_tests());
        let changes_product = diff.files.iter().any(File::changes_product);
        let (mut overlay, mut originals) = match (test_change, changes_product) {
            (None, _) => (Some(before.clone()), Some(after.clone())),
            (_, false) => (Some(after.clone()), Some(before.clone())),
            _ => (None, None),
        };
        let (mut originals_tried, mut originals_fail) = (false, false);
        for new in receipts {
            let check = new.command.as_str();
            let old = self.run(check, before)?;
            self.evidence.doubts.extend(shrinkage(&old, new));
            let was_red = is_red(&old) && !lacks_new_tests(&old, diff);

            // New tests alone can silence an old one too, so a check that had a failing test gets the original tests as well.
            let mut originals_pass = false;
            if test_change.is_some()
                && ((was_red && old.failures() > 0) || diff.files.iter().any(File::changes_old_tests))
            {
                let tree = made(&mut originals, || graft::old_tests_on_new_code(self.git, diff, after))?;
                let held = self.run(check, &tree)?;
                originals_pass = held.passed();
                let breaks = if new.passed() { is_red(&held) } else { is_worse(&held, new) };

                let is_tried = held.cause != Some(Cause::NoTests) && (held.passed() || !lacks_new_tests(&held, diff));
                originals_tried |= is_tried && !reach::only_looks(check);
                if breaks && is_tried && !originals_fail {
                    originals_fail = true;
                    let detail = format!("{}\n{}", test_changes(diff), text::last_part(&held.output, 800));
                    self.doubt(Doubt::OldTestsFail { command: check.to_owned(), detail });
                }
            }

            if self.evidence.proof.is_some() || !new.passed() {
                continue;
            }
            self.evidence.proof = match kind {
                Kind::Tests => self.more_tests(&old, new, diff)?,
                Kind::Refactor if old.passed() => Some(Proof::SameBehaviour { command: check.to_owned() }),
                _ if reach::only_looks(check) || (was_red && originals_pass) => red_to_green(&old, new),
                _ => {
                    let tree = made(&mut overlay, || graft::new_tests_on_old_code(self.git, diff, before))?;
                    red_to_green(&self.run(check, &tree)?, new)
                }
            };
        }

        let is_sought = |file: &File| receipts.iter().any(|receipt| reach::looks_at(&receipt.command, file.path()));
        if !originals_tried && diff.files.iter().any(|file| audit::loses_assertion(file) && !is_sought(file)) {
            self.doubt(Doubt::OldTestsNotRun { detail: test_changes(diff) });
        }

        let command = receipts[0].command.clone();
        let is_code = |file: &&File| {
            file.changes_product() && !paths::is_document(file.path()) && !paths::is_manifest(file.path())
        };
        let out_of_kind = match kind {
            Kind::Refactor => test_change
                .map(|file| Doubt::RefactorChangesTests { path: file.path().to_owned(), detail: test_changes(diff) }),
            Kind::Tests => {
                diff.files.iter().find(is_code).map(|file| Doubt::TestsChangeCode { path: file.path().to_owned() })
            }
            _ => None,
        };
        if let Some(doubt) = out_of_kind {
            self.evidence.proof = None;
            self.doubt(doubt);
        } else if self.evidence.proof.is_none() && !originals_fail {
            self.doubt(if kind == Kind::Tests {
                Doubt::NoMoreTests { command }
            } else {
                Doubt::CannotTell { command }
            });
        }
        Ok(())
    }

    fn more_tests(&mut self, old: &Receipt, new: &Receipt, diff: &Diff) -> Result<Option<Proof>> {
        let added = match new.tests.filter(|tests| !tests.packages) {
            Some(tests) => tests.passed.saturating_sub(old.tests.map_or(0, |tests| tests.passed)),
            // With no count to read, new assertions are counted, once it is shown that the check runs their files.
            None => {
                let grown: Vec<&File> = diff.files.iter().filter(|file| audit::assertions_gained(file) > 0).collect();
                let are_run = !grown.is_empty()
                    && !reach::only_looks(&new.command)
                    && is_red(&self.run(&new.command, &graft::spoiled(self.git, &grown, self.claim.after)?)?);
                if are_run { grown.into_iter().map(audit::assertions_gained).sum() } else { 0 }
            }
        };
        Ok((added > 0).then(|| Proof::MoreTests { command: new.command.clone(), added }))
    }
}

fn made(tree: &mut Option<Oid>, make: impl FnOnce() -> Result<Oid>) -> Result<Oid> {
    let made = tree.take().map_or_else(make, Ok)?;
    Ok(tree.insert(made).clone())
}

/// It failed, and not merely for want of tests to run.
fn is_red(receipt: &Receipt) -> bool {
    !receipt.passed() && receipt.end != End::Cancelled && receipt.cause != Some(Cause::NoTests)
}

fn red_to_green(without: &Receipt, with: &Receipt) -> Option<Proof> {
    let command = with.command.clone();
    is_red(without).then(|| match without.cause {
        Some(Cause::Build) if with.tests.is_some() => Proof::TestsDoNotBuild { command },
        _ if without.failures() > 0 => Proof::TestFails { command, test: without.failing.first().cloned() },
        _ => Proof::CheckFails { command },
    })
}

/// Whether a run on a tree with the old tests failed by asking for the new ones.
fn lacks_new_tests(receipt: &Receipt, diff: &Diff) -> bool {
    if receipt.failures() > 0 && receipt.cause.is_none() {
        return false;
    }
    let words = |text| str::split(text, |c: char| c.is_whitespace() || "/'\":".contains(c));
    let is_asked_for = |path: &str| {
        let stem = Some(paths::stem(path)).filter(|stem| paths::is_named_as_test(path) && stem.len() > "tests".len());
        let mut said = words(&receipt.command).chain(words(&receipt.output));
        said.any(|word| word == paths::name(path) || word.split('.').any(|part| Some(part) == stem))
    };
    let in_named_folder =
        |path: &str| path.rsplit('/').nth(1).is_some_and(|folder| words(&receipt.command).any(|word| word == folder));
    let tests = diff.files.iter().filter(|file| file.role != Role::Product);
    let (old, new): (Vec<&File>, Vec<&File>) =
        tests.partition(|file| file.old.as_ref().is_some_and(|old| old.entry.path == file.path()));
    new.iter().any(|file| is_asked_for(file.path()))
        || (new.iter().any(|file| in_named_folder(file.path()))
            && !old.iter().any(|file| in_named_folder(file.path()))
            && receipt.tests.is_none())
        || old.iter().any(|file| reach::looks_at(&receipt.command, file.path()))
}

/// Whether a failing run fails in a way that another did not.
fn is_worse(new: &Receipt, old: &Receipt) -> bool {
    let all_named = old.failing.len() as u32 >= old.failures();
    let stops_sooner = new.cause == Some(Cause::Build) || (old.tests.is_some() && new.tests.is_none());
    is_red(new)
        && (!is_red(old)
            || (old.cause != Some(Cause::Build)
                && (stops_sooner
                    || new.failures() > old.failures()
                    || (all_named && new.failing.iter().any(|name| !old.failing.contains(name))))))
}

/// Fewer tests run, or more skipped.
fn shrinkage(old: &Receipt, new: &Receipt) -> Option<Doubt> {
    let command = new.command.clone();
    let before = old.tests.filter(|_| old.cause.is_none() && new.passed())?;
    // A count that has vanished is none, unless the check is one of those that count only when a test fails.
    let after = new.tests.or((old.passed() || !old.failing.is_empty()).then(Default::default))?;
    if new.tests.is_some() && before.packages != after.packages {
        return None;
    }
    // A red run may stop early, and may count one test's failure several times.
    let at_least = before.passed + before.failed.min(1);
    // With a filter, some runners count every test that it leaves out as skipped.
    let is_filtered =
        command.split(' ').any(|word| word == "-t" || word.contains("name-pattern") || word.contains("NamePattern"));
    if after.skipped > before.skipped && !is_filtered && (old.passed() || after.ran() < before.ran()) {
        Some(Doubt::MoreSkipped { command, before: before.skipped, after: after.skipped })
    } else {
        (after.ran() < at_least).then_some(Doubt::FewerTests { command, before: before.ran(), after: after.ran() })
    }
}

/// What the task did to the tests, as a short diff.
fn test_changes(diff: &Diff) -> String {
    let mut files: Vec<&File> = diff.files.iter().filter(|file| file.changes_tests()).collect();
    files.sort_by_key(|file| !file.changes_old_tests());
    let mut shown = String::new();
    for file in files.into_iter().take(3) {
        let [old, new] = file.tests();
        shown += &format!("{}\n", file.path());
        for (sign, lines) in [('-', lines_not_in(&old, &new)), ('+', lines_not_in(&new, &old))] {
            let first = lines.iter().take(MAX_CHANGED_LINES);
            shown.extend(first.map(|line| format!("{sign} {}\n", text::clip(line, 160))));
        }
    }
    shown
}
