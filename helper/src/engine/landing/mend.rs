//! What the second agent's review adds to a commit's evidence, and whether the worker gets a round to mend.

use anyhow::Result;
use serde_json::json;

use super::delivery::{Delivery, Destination};
use crate::engine::checker::Checker;
use crate::engine::limits;
use crate::guard::{self, Scope};
use crate::model::{
    AnswerStatus, Doubt, Evidence, Failure, FindingKind, Ground, Landing, Mend, Objection, Proof,
    Receipt, Review,
};
use crate::proof::{self, CheckRunner, Reuse};
use crate::syntax::paths;
use crate::syntax::source::Syntax;
use crate::sys::git::Oid;
use crate::sys::process::End;

/// Adds each objection whose evidence holds on the tree `after`, or for a document the proof that a pass gives.
pub fn weigh_review(
    delivery: &Delivery,
    after: &Oid,
    checker: &mut Checker,
    evidence: &mut Evidence,
) -> Result<()> {
    let Some(review) = delivery.task.finished_review() else {
        return Ok(());
    };
    let mut doubts = Vec::new();
    for objection in &review.objections {
        let output = match &objection.ground {
            Ground::Fails(command) => failure_of(delivery, review, command, after, checker)?,
            Ground::Missing(_) if is_supplied(delivery, objection, checker, evidence)? => None,
            Ground::Missing(_) => Some(String::new()),
        };
        if let Some(output) = output {
            doubts.push(Doubt::Objection {
                objection: objection.clone(),
                output,
            });
        }
    }
    excuse_findings(review, &mut evidence.doubts);
    evidence.doubts.splice(0..0, doubts);
    prove_document(delivery, review, evidence)
}

/// What the task calls for is still no ✅, but there is nothing to mend or to ask.
fn excuse_findings(review: &Review, doubts: &mut Vec<Doubt>) {
    let mut excused_tests = 0;
    for doubt in doubts.iter_mut() {
        if let Doubt::Finding { finding } = doubt
            && review.excuses(finding)
        {
            if matches!(
                finding.kind,
                FindingKind::SkippedTest | FindingKind::RemovedTest
            ) {
                excused_tests += 1;
            }
            *doubt = Doubt::AskedFor {
                finding: finding.clone(),
            };
        }
    }
    // Up to that number, the runner's counts only say the same again.
    doubts.retain(|doubt| match doubt {
        Doubt::MoreSkipped { before, after, .. } | Doubt::FewerTests { before, after, .. } => {
            before.abs_diff(*after) > excused_tests
        }
        _ => true,
    });
}

/// What the second agent's command printed, if it fails in a way that speaks against the change.
fn failure_of(
    delivery: &Delivery,
    review: &Review,
    command: &str,
    after: &Oid,
    checker: &mut Checker,
) -> Result<Option<String>> {
    let (git, worktree) = (delivery.run.git(), delivery.worktree());
    let mut tree = after.clone();
    // The tests as the agent wrote them, whatever a retry has made of them.
    if let Some(tests) = &review.tests {
        tree = git.overlay(
            after,
            tests,
            &changed_paths(delivery, &format!("{tests}^"), tests)?,
        )?;
    }
    // The guard reads the scripts that a command runs, so they must be in place.
    worktree.switch_to(&git.commit_tree(&tree, &[], "A tree under test")?)?;
    let scope = Scope {
        checkout: &delivery.run.project.root,
        cwd: &worktree.path,
        worktree: Some(&worktree.path),
        trusted: &[],
    };
    if guard::judge("Bash", &json!({ "command": command }), &scope).is_err() {
        return Ok(None);
    }
    let receipt = checker.run(command, &tree, Reuse::Allowed)?;
    if receipt.passed() || !has_run(&receipt) {
        return Ok(None);
    }
    Ok(Some(receipt.output))
}

/// A command that cannot start, lacks its script, does not build or finds no test says nothing about the change.
fn has_run(receipt: &Receipt) -> bool {
    const NOT_THERE: [&str; 4] = [
        "no such file",
        "cannot open",
        "can't open",
        "cannot find module",
    ];
    let names_its_script = |line: &str| {
        let mut words = receipt.command.split_whitespace().map(paths::file_name);
        words.any(|name| Syntax::of(name, "").is_code() && line.contains(name))
    };
    let lacks_its_script = receipt.output.lines().any(|line| {
        names_its_script(line)
            && NOT_THERE
                .iter()
                .any(|words| line.to_lowercase().contains(words))
    });
    !matches!(receipt.end, End::Exit(126 | 127)) && receipt.cause.is_none() && !lacks_its_script
}

/// The tree that the worker was given to mend.
fn before_the_mend(delivery: &Delivery, mend: &Mend) -> Result<Oid> {
    let Delivery {
        run, task, attempt, ..
    } = delivery;
    let work = task.counterexample().unwrap_or(&mend.attempt.commit);
    Ok(run
        .git()
        .replay(&attempt.base, &mend.attempt.base, work)?
        .tree)
}

/// Whether the second agent has allowed the changes to old tests. It has not read those of a round to mend.
pub fn review_allows_changed_tests(delivery: &Delivery) -> Result<bool> {
    let Delivery {
        run, task, attempt, ..
    } = delivery;
    if task
        .finished_review()
        .is_none_or(|review| review.asked_in.is_none())
    {
        return Ok(false);
    }
    let Some(mend) = task.mending() else {
        return Ok(true);
    };
    let start = before_the_mend(delivery, mend)?;
    Ok(!proof::rewrites_tests(&run.git(), &start, &attempt.commit)?)
}

/// Whether a retry has added what was missing. The worker must have accepted the objection, finished, and changed
/// something. Where that is code and the task has tests, a check must also fail without the retry's change to it.
fn is_supplied(
    delivery: &Delivery,
    objection: &Objection,
    checker: &mut Checker,
    evidence: &Evidence,
) -> Result<bool> {
    let Delivery {
        run,
        task,
        attempt,
        answer,
        ..
    } = delivery;
    let Some(mend) = task.mending() else {
        return Ok(false);
    };
    let is_it = |doubt: &Doubt| matches!(doubt, Doubt::Objection { objection: found, .. } if found == objection);
    let number = mend
        .findings()
        .position(is_it)
        .map_or(0, |position| position + 1);
    if answer.status != Some(AnswerStatus::Done) || answer.disputes_finding(number) {
        return Ok(false);
    }
    let (git, start) = (run.git(), before_the_mend(delivery, mend)?);
    let mended = changed_paths(delivery, &start, &attempt.commit)?;
    let code: Vec<&String> = mended
        .iter()
        .filter(|path| !paths::is_test(path) && !paths::is_document(path))
        .collect();
    let has_tests = changed_paths(delivery, &attempt.base, &attempt.commit)?
        .iter()
        .any(|path| paths::is_test(path));
    if code.is_empty() || !has_tests {
        return Ok(!mended.is_empty());
    }
    let without_mend = git.overlay(&attempt.commit, &start, &code)?;
    for passed in evidence.receipts.iter().filter(|receipt| receipt.passed()) {
        if checker
            .run(&passed.command, &without_mend, Reuse::Allowed)?
            .is_red()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// No test can tell a good document from a bad one. Its own check and a pass that quotes it stand in for that.
fn prove_document(delivery: &Delivery, review: &Review, evidence: &mut Evidence) -> Result<()> {
    let Delivery { task, attempt, .. } = delivery;
    let Some(command) = &task.spec.check else {
        return Ok(());
    };
    let is_passed = review.passes() && !review.quotes.is_empty() && task.mending().is_none();
    let is_checked = evidence
        .receipts
        .iter()
        .any(|receipt| receipt.command == *command && receipt.passed());
    if !is_passed || !is_checked || attempt.is_empty {
        return Ok(());
    }
    if changed_paths(delivery, &attempt.base, &attempt.commit)?
        .iter()
        .all(|path| paths::is_prose(path))
    {
        evidence
            .doubts
            .retain(|doubt| !matches!(doubt, Doubt::CannotTell { .. } | Doubt::Routine));
        evidence.proof = Some(Proof::Reviewed {
            command: command.clone(),
            quotes: review.quotes.clone(),
        });
    }
    Ok(())
}

/// Where a commit that could land goes: to the branch, back to be mended, or aside in favour of the first attempt.
pub fn land_or_mend(delivery: &Delivery, landing: Landing) -> Result<Destination> {
    let Delivery { run, task, .. } = delivery;
    let (state, doubts) = (run.state()?, &landing.evidence.doubts);
    let goes_back = match task.mending() {
        // A failed retry makes the task fall back.
        Some(mend) => delivery.attempt.is_empty || !mend.is_improved_by(doubts),
        // At a limit no worker would start, and work that could land would be left waiting.
        None => {
            doubts.iter().any(Doubt::is_mendable)
                && !state.is_last_try(task)
                && limits::reached(run, &state).is_none()
        }
    };
    if goes_back {
        return Ok(Destination::failed(Failure::Doubted(
            landing.evidence.doubts,
        )));
    }
    Ok(Destination::Branch(landing))
}

fn changed_paths(delivery: &Delivery, from: &str, to: &str) -> Result<Vec<String>> {
    let changes = delivery.run.git().changes(from, to)?;
    Ok(changes.into_iter().map(|change| change.path).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Finding;

    #[test]
    fn an_excused_skip_hides_no_other_lost_test() {
        let finding = Finding {
            kind: FindingKind::SkippedTest,
            path: "test_a.py".into(),
            line: 3,
            text: "@skip".into(),
        };
        let review = Review {
            asked_in: Some("skip it".into()),
            shown: vec![finding.clone()],
            ..Review::default()
        };
        for (after, is_still_a_doubt) in [(9, false), (8, true)] {
            let fewer = Doubt::FewerTests {
                command: "pytest".into(),
                before: 10,
                after,
            };
            let mut doubts = vec![
                Doubt::Finding {
                    finding: finding.clone(),
                },
                fewer.clone(),
            ];
            excuse_findings(&review, &mut doubts);
            assert!(matches!(doubts[0], Doubt::AskedFor { .. }));
            assert_eq!(doubts.contains(&fewer), is_still_a_doubt);
        }
    }
}
