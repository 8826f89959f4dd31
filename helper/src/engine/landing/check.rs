//! Checking a task's commit: its proof, what a person should look at all the same, and any objection to it.

use anyhow::Result;

use super::build::Build;
use super::delivery::{Delivery, Destination};
use super::{mend, results};
use crate::engine::branch::WorkBranch;
use crate::engine::checker::{Checker, gates};
use crate::engine::policy::Candidate;
use crate::model::{
    AnswerStatus, Doubt, Evidence, Failure, Held, Landing, Mode, Reason, Receipt, Workflow,
};
use crate::plan::{Grade, TaskKind, WorkerRole};
use crate::proof::{self, MutantBudget, Rigour, TaskClaim, Verdict};
use crate::syntax::paths;
use crate::sys::git::Oid;
use crate::sys::text::{self, Language};

/// The caller holds the lock of the task's worktree.
pub fn check(delivery: &Delivery, build: Build) -> Result<Destination> {
    let destination = match build.commit {
        Ok(_) if asks_for_a_fix(delivery)? => Destination::failed(Failure::Verdict),
        Ok(commit) => check_commit(delivery, commit)?,
        Err(destination) => destination,
    };
    Ok(match destination {
        Destination::Branch(landing) if !build.withheld.is_empty() => {
            Destination::Aside(Reason::Held(Box::new(Held {
                because: build.withheld,
                evidence: landing.evidence,
            })))
        }
        destination => destination,
    })
}

/// In the loop, a review that fails the work is not over: it looks again once its findings are fixed. A planner's
/// verdict is on the plan's goal, and asks for a new phase instead.
fn asks_for_a_fix(delivery: &Delivery) -> Result<bool> {
    let spec = &delivery.task.spec;
    Ok(delivery.answer.verdict == Some(false)
        && spec.kind == TaskKind::Review
        && spec.role != WorkerRole::Planner
        && delivery.taken.is_none()
        && delivery.run.state()?.header.workflow == Workflow::Loop)
}

fn check_commit(delivery: &Delivery, commit: Option<Oid>) -> Result<Destination> {
    let Delivery {
        run, task, parent, ..
    } = delivery;
    let (worktree, cancelled) = (delivery.worktree(), || delivery.is_cancelled());
    let mut checker = Checker::new(run, &worktree, task.id(), &cancelled);
    checker.not_rebuilt = delivery.attempt.ignored.clone();
    let mut before = checker.tree_of(parent)?;
    let mut after = checker.tree_of(commit.as_ref().unwrap_or(parent))?;
    if let Some(local) = &delivery.local {
        before = run.git().overlay(&before, &local.before, &local.paths)?;
        after = run.git().overlay(&after, &local.after, &local.paths)?;
    }

    let mut evidence = match judge(delivery, &before, &after, &mut checker)? {
        Verdict::Passed(evidence) => evidence,
        Verdict::Failed(receipt) => {
            return Ok(Destination::failed(failure(delivery, receipt)));
        }
    };
    let mut reasons = reasons_to_look(delivery, &checker);
    if let Some(earlier) = &task.landing {
        evidence = judge_whole_task(delivery, earlier, evidence, &before, &after, &mut checker)?;
        carry_reasons(earlier, commit.is_some(), &mut reasons);
    }
    if let Some(reverted) = task.reverted_landing() {
        carry_reasons(reverted, false, &mut reasons);
    }
    if commit.is_some()
        && delivery.mode != Mode::DevFirst
        && let Some(receipt) =
            gates::first_broken(run, &mut checker, &before, &after, &mut evidence.receipts)?
    {
        return Ok(Destination::failed(failure(delivery, receipt)));
    }
    mend::weigh_review(delivery, &after, &mut checker, &mut evidence)?;
    if let Some(failure) = results::weigh(delivery, &after, &mut evidence, &mut reasons)? {
        return Ok(Destination::failed(failure));
    }
    let landing = Landing {
        commit: commit.clone().or_else(|| task.commit().cloned()),
        evidence,
        reasons,
    };
    // The user's word outweighs a reviewer's, and there is no worker to mend anything.
    if delivery.taken.is_some() {
        return Ok(Destination::Branch(landing));
    }
    if let Some(objection) = objection(delivery, commit.as_ref(), &landing.evidence)? {
        return Ok(Destination::failed(Failure::Objection(objection)));
    }
    mend::land_or_mend(delivery, landing)
}

fn judge(delivery: &Delivery, before: &Oid, after: &Oid, checker: &mut Checker) -> Result<Verdict> {
    let (task, settings) = (&delivery.task, &delivery.run.settings);
    let request = task.request();
    let claim = TaskClaim {
        before,
        after,
        kind: task.spec.kind,
        task_check: task
            .spec
            .check
            .as_deref()
            .filter(|_| delivery.waived_check().is_none()),
        project_check: task.project_check.as_deref(),
        rigour: if delivery.mode == Mode::DevFirst {
            Rigour::BuildOnly
        } else {
            Rigour::Full
        },
        request: &request,
        outdates_old_tests: mend::review_allows_changed_tests(delivery)?,
        mutants: MutantBudget {
            count: settings.mutants,
            time: settings.mutants_limit,
        },
    };
    proof::judge(&delivery.run.git(), &claim, checker)
}

/// A redone task answers for its earlier commits too, or a second commit would wipe the doubts about the first.
fn judge_whole_task(
    delivery: &Delivery,
    earlier: &Landing,
    latest: Evidence,
    before: &Oid,
    after: &Oid,
    checker: &mut Checker,
) -> Result<Evidence> {
    let undone = WorkBranch::of(delivery.run).without_task(delivery.task.id(), before.clone())?;
    if undone.conflicts.is_empty()
        && let Verdict::Passed(mut whole) = judge(delivery, &undone.tree, after, checker)?
    {
        let is_of_this_step =
            |doubt: &Doubt| matches!(doubt, Doubt::Flaky { .. } | Doubt::MoreFailures { .. });
        whole
            .doubts
            .extend(latest.doubts.into_iter().filter(is_of_this_step));
        return Ok(whole);
    }
    // Later work rests on the earlier commits, so the two steps can only be judged apart.
    let mut earlier = earlier.evidence.clone();
    // The task's latest review is weighed afresh.
    earlier.doubts.retain(|doubt| !doubt.is_objection());
    if before == after {
        return Ok(earlier);
    }
    let doubts = [earlier.doubts, latest.doubts].concat();
    Ok(Evidence { doubts, ..latest })
}

/// Adds the reasons from a task's earlier landing that a redo has not dealt with.
fn carry_reasons(earlier: &Landing, has_changed: bool, reasons: &mut Vec<Reason>) {
    let said = |reason: &Reason| reason.remark(Language::En).text;
    for old in &earlier.reasons {
        let still_holds = match old {
            Reason::Assumption(_) | Reason::Ignored(_) => true,
            // A review that has run again has given a new verdict.
            Reason::FailingVerdict => false,
            _ => !has_changed,
        };
        if still_holds && reasons.iter().all(|new| said(new) != said(old)) {
            reasons.push(old.clone());
        }
    }
}

fn failure(delivery: &Delivery, mut receipt: Receipt) -> Failure {
    let printed = format!("{} {}", receipt.command, receipt.output);
    let mut ignored = delivery.attempt.ignored.iter();
    if let Some(path) = ignored.find(|path| printed.contains(paths::file_name(path))) {
        receipt.output += &format!(
            "\ntao: git ignores {path}, so the commit and the check lack it; `git add -f` takes it in"
        );
    }
    Failure::Check(receipt.into())
}

/// What a person should look at, whatever the checks say.
fn reasons_to_look(delivery: &Delivery, checker: &Checker) -> Vec<Reason> {
    let Delivery { task, answer, .. } = delivery;
    let mut reasons: Vec<Reason> = task
        .assumptions
        .iter()
        .cloned()
        .map(Reason::Assumption)
        .collect();
    if task.spec.grade == Grade::Yellow {
        let caveat = task.spec.caveat.as_ref().unwrap_or(&task.spec.acceptance);
        reasons.push(Reason::Yellow(caveat.clone()));
    }
    match answer.status {
        Some(AnswerStatus::Partial | AnswerStatus::Blocked) => {
            reasons.push(Reason::Partial(answer.reasons.join(" ")));
        }
        None => reasons.push(Reason::NoAnswer),
        Some(AnswerStatus::Done) => {}
    }
    if let Some(check) = delivery.waived_check() {
        reasons.push(Reason::CheckWaived(check.to_owned()));
    }
    if answer.verdict == Some(false) {
        reasons.push(Reason::FailingVerdict);
    }
    // Any other kind's proof is a check that changes colour, which shows that it ran this tree.
    if checker.set_up_failure.is_some() && task.spec.kind == TaskKind::Refactor {
        reasons.push(Reason::NotSetUp);
    }
    if !checker.not_rebuilt.is_empty() {
        reasons.push(Reason::Ignored(checker.not_rebuilt.clone()));
    }
    reasons
}

/// Why the commit must not land although its checks pass: strict mode or the workflow says so,
/// or the second agent has not passed it where it must.
fn objection(
    delivery: &Delivery,
    commit: Option<&Oid>,
    evidence: &Evidence,
) -> Result<Option<String>> {
    let Delivery {
        run,
        policy,
        task,
        parent,
        ..
    } = delivery;
    let is_strict =
        delivery.mode == Mode::Strict && (task.spec.kind != TaskKind::Review || commit.is_some());
    if is_strict && evidence.doubts.iter().any(|doubt| *doubt != Doubt::Routine) {
        let doubts: Vec<String> = evidence
            .doubts
            .iter()
            .map(|doubt| doubt.say(Language::En))
            .collect();
        return Ok(Some(doubts.join("\n")));
    }
    let Some(commit) = commit.or(delivery.local.as_ref().map(|local| &local.after)) else {
        return Ok(None);
    };
    let candidate = Candidate {
        task,
        tip: parent,
        commit,
        evidence,
    };
    let needs_a_pass = is_strict || run.state()?.round.is_open;
    if let Some(review) = task.finished_review()
        && needs_a_pass
        && !review.passes()
    {
        let quotes = review
            .quotes
            .iter()
            .map(|quote| format!(" {}", text::code_span(quote)));
        return Ok(Some(review.summary.clone() + &quotes.collect::<String>()));
    }
    policy.objection(&candidate)
}
