//! Running the checks. This file decides only which runs are needed; what they mean is in `verdict.rs`.

use std::collections::HashMap;
use std::mem;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::claim::TaskClaim;
use super::diff::{ChangedFile, Diff, DiffSide};
use super::mixed_tree::MixedTree;
use super::mutants::{self, MutantFate, MutantGroup, MutantRuns};
use super::runs::CheckRuns;
use super::verdict::{self, Verdict};
use super::{audit, compare, narrow, reach};
use crate::model::Receipt;
use crate::plan::TaskKind;
use crate::syntax::source::Mutation;
use crate::sys::git::{Git, Oid};
use crate::sys::process::End;

/// A check that is quicker than this gains too little from leaving tests out.
const WORTH_NARROWING: Duration = Duration::from_secs(2);
/// A mutant may loop for ever. It gets three times as long as the check took, and this.
const MUTANT_GRACE: Duration = Duration::from_secs(15);
/// So may the test for a hang, on the old code. Its timing out is a proof, so it gets ten times as long, and this.
const MIXED_TREE_GRACE: Duration = Duration::from_mins(1);

/// Runs a check on any tree. A run that is cancelled is an error.
pub trait CheckRunner {
    fn run(&mut self, command: &str, tree: &Oid, reuse: Reuse) -> Result<Receipt>;

    /// As `run`, but the check times out after `limit`.
    fn run_within(&mut self, command: &str, tree: &Oid, limit: Duration) -> Result<Receipt>;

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
    let mut claim = *claim;
    // No suite has anything to say about prose.
    if diff.is_only_prose() && claim.project_check != claim.task_check {
        claim.project_check = None;
    }
    let claim = &claim;
    let mut gatherer = Gatherer {
        git,
        claim,
        diff,
        runner,
        seen: HashMap::new(),
        left_out: HashMap::new(),
    };
    let checks = gatherer.gather()?;
    let mutants = gatherer.try_mutants(&verdict::judges_of_mutants(claim, diff, &checks))?;
    let mut verdict = verdict::decide(claim, diff, &checks, &mutants);
    if let Verdict::Passed(evidence) = &mut verdict {
        evidence.size = Some(git.change_size(claim.before, claim.after)?);
    }
    Ok(verdict)
}

struct Gatherer<'a> {
    git: &'a Git,
    claim: &'a TaskClaim<'a>,
    diff: &'a Diff,
    runner: &'a mut dyn CheckRunner,
    /// A mixed tree is often one that was already tried, and the runner remembers only passes.
    seen: HashMap<(String, Oid), Receipt>,
    /// The test files that each check can do without.
    left_out: HashMap<String, Vec<String>>,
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
            if is_proved {
                continue;
            }
            if verdict::proof(claim, diff, check).is_none() {
                self.try_for_a_proof(check)?;
            }
            self.repeat_the_failure(check)?;
            is_proved = verdict::proof(claim, diff, check).is_some();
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
        check.before = Some(before);
        if (are_changed || may_be_silenced) && !reach::only_looks(check.command()) {
            // Only a pass settles it: the old tests may need a file that the new ones do not.
            let narrow = self.run_narrowly(MixedTree::OldTestsOnNewCode, check)?;
            check.old_tests = match narrow.filter(Receipt::passed) {
                Some(pass) => Some(pass),
                None => self.run_on(MixedTree::OldTestsOnNewCode, check)?,
            };
        }
        Ok(())
    }

    fn try_for_a_proof(&mut self, check: &mut CheckRuns) -> Result<()> {
        if !verdict::holds(check) || reach::only_looks(check.command()) {
            return Ok(());
        }
        if self.claim.kind != TaskKind::Tests {
            check.new_tests = match self.run_narrowly(MixedTree::NewTestsOnOldCode, check)? {
                Some(run) => Some(run),
                None => self.run_on(MixedTree::NewTestsOnOldCode, check)?,
            };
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

    /// One failure may be chance. A build error is not, nor is what a look at a file finds.
    fn repeat_the_failure(&mut self, check: &mut CheckRuns) -> Result<()> {
        if verdict::proof(self.claim, self.diff, check).is_some()
            && !reach::only_looks(check.command())
            && let Some(red) = verdict::without_the_change(self.diff, check)
            && red.is_red()
            && red.cause.is_none()
            && !matches!(red.end, End::TimedOut | End::Idle)
        {
            check.repeated = Some(self.runner.run(&red.command, &red.tree, Reuse::Never)?);
        }
        Ok(())
    }

    fn try_mutants(&mut self, judges: &[&CheckRuns]) -> Result<Vec<MutantRuns>> {
        let (budget, kind) = (self.claim.mutants, self.claim.kind);
        if judges.is_empty() || budget.count == 0 {
            return Ok(Vec::new());
        }
        let (started, mut tried, mut groups) = (Instant::now(), 0, Vec::new());
        for MutantGroup { file, mutations } in mutants::groups(self.git, self.diff, kind)? {
            let mut runs = MutantRuns {
                path: file.entry.path.clone(),
                results: Vec::new(),
            };
            // A refactor needs every one of its files tried, so only the clock stops it.
            let has_room = tried < budget.count || kind == TaskKind::Refactor;
            for mutation in &mutations {
                let is_unreached = runs.unreached().is_some() && kind != TaskKind::Refactor;
                if !has_room
                    || started.elapsed() > budget.time
                    || runs.caught_a_wrong_value()
                    || is_unreached
                {
                    break;
                }
                let fate = self.try_mutant(file, mutation, judges)?;
                runs.results.push((mutants::describe(file, mutation), fate));
                tried += 1;
            }
            groups.push(runs);
        }
        Ok(groups)
    }

    /// The narrowest check goes first, and a mutant survives only if the widest misses it too.
    fn try_mutant(
        &mut self,
        file: &DiffSide,
        mutation: &Mutation,
        judges: &[&CheckRuns],
    ) -> Result<MutantFate> {
        for check in judges {
            let limit = 3 * Duration::from_millis(check.after.millis) + MUTANT_GRACE;
            let mut selections = vec![self.left_out(check)?, Vec::new()];
            selections.dedup();
            for left_out in selections {
                let tree = MixedTree::Mutant(file, mutation)
                    .write(self.git, self.claim, self.diff, &left_out)?;
                let run = self.runner.run_within(check.command(), &tree, limit)?;
                let fate = mutants::fate(&run, &check.after, mutation.kind);
                if fate != MutantFate::Survived {
                    return Ok(fate);
                }
            }
        }
        Ok(MutantFate::Survived)
    }

    /// The test files that a check can do without, once it has passed on the change without them.
    fn left_out(&mut self, check: &CheckRuns) -> Result<Vec<String>> {
        if let Some(paths) = self.left_out.get(check.command()) {
            return Ok(paths.clone());
        }
        let mut paths = Vec::new();
        if Duration::from_millis(check.after.millis) >= WORTH_NARROWING {
            paths = narrow::other_tests(self.git, self.claim.after, self.diff, check.command())?;
            let tree = MixedTree::Change.write(self.git, self.claim, self.diff, &paths)?;
            if !self.run(check.command(), &tree)?.passed() {
                paths.clear();
            }
        }
        self.left_out
            .insert(check.command().to_owned(), paths.clone());
        Ok(paths)
    }

    /// With only the tests that bear on the change. `None` where that would save nothing, or hide an old failure.
    fn run_narrowly(&mut self, mixed: MixedTree, check: &CheckRuns) -> Result<Option<Receipt>> {
        let is_new_tree =
            self.diff.changes_tests() && self.diff.files.iter().any(ChangedFile::changes_product);
        if !is_new_tree || check.before.as_ref().is_some_and(Receipt::is_red) {
            return Ok(None);
        }
        let left_out = self.left_out(check)?;
        let tree = mixed.write(self.git, self.claim, self.diff, &left_out)?;
        self.run_mixed(check, &tree).map(Some)
    }

    fn run_on(&mut self, mixed: MixedTree, check: &CheckRuns) -> Result<Option<Receipt>> {
        let tree = mixed.write(self.git, self.claim, self.diff, &[])?;
        self.run_mixed(check, &tree).map(Some)
    }

    fn run_mixed(&mut self, check: &CheckRuns, tree: &Oid) -> Result<Receipt> {
        // One of the two has had to build the project.
        let before = check.before.as_ref().map_or(0, |receipt| receipt.millis);
        let usual = Duration::from_millis(check.after.millis.max(before));
        self.run_within(check.command(), tree, 10 * usual + MIXED_TREE_GRACE)
    }

    fn run(&mut self, command: &str, tree: &Oid) -> Result<Receipt> {
        self.run_within(command, tree, Duration::MAX)
    }

    fn run_within(&mut self, command: &str, tree: &Oid, limit: Duration) -> Result<Receipt> {
        let key = (command.to_owned(), tree.clone());
        if let Some(receipt) = self.seen.get(&key) {
            return Ok(receipt.clone());
        }
        let receipt = self.runner.run_within(command, tree, limit)?;
        self.seen.insert(key, receipt.clone());
        Ok(receipt)
    }
}
