//! Running the checks. This file decides only which runs are needed; what they mean is in `verdict.rs`.

use std::collections::HashMap;
use std::mem;

use anyhow::Result;

use super::claim::TaskClaim;
use super::diff::{ChangedFile, Diff};
use super::mixed_tree::MixedTree;
use super::runs::CheckRuns;
use super::verdict::{self, Verdict};
use super::{audit, compare, reach};
use crate::model::Receipt;
use crate::plan::TaskKind;
use crate::sys::git::{Git, Oid};

/// Runs a check on any tree. A run that is cancelled is an error.
pub trait CheckRunner {
    fn run(&mut self, command: &str, tree: &Oid, reuse: Reuse) -> Result<Receipt>;

    /// Runs a check once more if its failure could be chance.
    fn second_try(&mut self, first: &Receipt) -> Result<Option<Receipt>>;

    /// Hears of tests that are flaky through no fault of the change.
    fn note_flaky(&mut self, tests: Vec<String>) -> Result<()>;
}

/// Whether an earlier result for the same command and tree will do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Allowed,
    Never,
}

/// Runs as few checks as the verdict needs, and gives it.
pub fn judge(git: &Git, claim: &TaskClaim, runner: &mut dyn CheckRunner) -> Result<Verdict> {
    let diff = &Diff::read(git, claim.before, claim.after, &claim.checks())?;
    let mut gatherer = Gatherer {
        git,
        claim,
        diff,
        runner,
        seen: HashMap::new(),
    };
    Ok(verdict::decide(claim, diff, &gatherer.gather()?))
}

struct Gatherer<'a> {
    git: &'a Git,
    claim: &'a TaskClaim<'a>,
    diff: &'a Diff,
    runner: &'a mut dyn CheckRunner,
    /// A mixed tree is often one that was already tried, and the runner remembers only passes.
    seen: HashMap<(String, Oid), Receipt>,
}

impl Gatherer<'_> {
    fn gather(&mut self) -> Result<Vec<CheckRuns>> {
        let (claim, diff) = (self.claim, self.diff);
        let mut checks = Vec::new();
        for command in claim.checks() {
            checks.push(self.try_the_change(command)?);
            if checks.iter().any(|check| verdict::fails(claim, check)) {
                return Ok(checks);
            }
        }
        if verdict::why_unprovable(claim, &checks).is_some() {
            return Ok(checks);
        }
        let mut is_proved = false;
        for check in &mut checks {
            self.try_the_old_tests(check)?;
            if !is_proved && verdict::proof(claim, diff, check).is_none() {
                self.try_for_a_proof(check)?;
            }
            is_proved |= verdict::proof(claim, diff, check).is_some();
        }
        Ok(checks)
    }

    fn try_the_change(&mut self, command: &str) -> Result<CheckRuns> {
        let claim = self.claim;
        let mut check = CheckRuns::new(self.run(command, claim.after)?);
        // The project's check may have been failing already. One that is only the task's has no such excuse.
        if verdict::fails(claim, &check) && claim.project_check == Some(command) {
            check.before = Some(self.run(command, claim.before)?);
        }
        let has_new_failures = check
            .before
            .as_ref()
            .is_some_and(|before| compare::is_worse(&check.after, before));
        if (verdict::fails(claim, &check) || has_new_failures)
            && !claim.changes_nothing()
            && let Some(second_try) = self.runner.second_try(&check.after)?
        {
            self.seen.insert(
                (command.to_owned(), claim.after.clone()),
                second_try.clone(),
            );
            check.failed_first_try = Some(mem::replace(&mut check.after, second_try));
        }
        if let Some(tests) = verdict::projects_flakes(claim, self.diff, &check) {
            self.runner.note_flaky(tests)?;
        }
        Ok(check)
    }

    /// On the old code, and on the new code too if the change could have weakened them.
    fn try_the_old_tests(&mut self, check: &mut CheckRuns) -> Result<()> {
        let before = self.run(check.command(), self.claim.before)?;
        // Even tests that are only added can silence one that was failing.
        let may_be_silenced = before.failures() > 0
            && compare::fails_for_the_code(&before, self.diff)
            && self.diff.changes_tests();
        let are_changed = self.diff.files.iter().any(ChangedFile::changes_old_tests);
        if (are_changed || may_be_silenced) && !reach::only_looks(check.command()) {
            check.old_tests = self.run_on(MixedTree::OldTestsOnNewCode, check)?;
        }
        check.before = Some(before);
        Ok(())
    }

    fn try_for_a_proof(&mut self, check: &mut CheckRuns) -> Result<()> {
        if !verdict::holds(check) || reach::only_looks(check.command()) {
            return Ok(());
        }
        if self.claim.kind != TaskKind::Tests {
            check.new_tests = self.run_on(MixedTree::NewTestsOnOldCode, check)?;
        } else if check.after.tests_passed().is_none()
            && self
                .diff
                .files
                .iter()
                .any(|file| audit::assertions_gained(file) > 0)
        {
            check.broken_tests = self.run_on(MixedTree::BrokenTests, check)?;
        }
        Ok(())
    }

    fn run_on(&mut self, mixed: MixedTree, check: &CheckRuns) -> Result<Option<Receipt>> {
        let tree = mixed.write(self.git, self.claim, self.diff)?;
        self.run(check.command(), &tree).map(Some)
    }

    fn run(&mut self, command: &str, tree: &Oid) -> Result<Receipt> {
        let key = (command.to_owned(), tree.clone());
        if let Some(receipt) = self.seen.get(&key) {
            return Ok(receipt.clone());
        }
        let receipt = self.runner.run(command, tree, Reuse::Allowed)?;
        self.seen.insert(key, receipt.clone());
        Ok(receipt)
    }
}
