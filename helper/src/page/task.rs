//! One task in full: the request, the evidence, the attempts and where its change is.

use anyhow::{Context, Result};

use serde_json::{Value, json};

use super::markdown;
use super::view::RunView;
use crate::engine::Run;
use crate::model::{Doubt, Failure, Receipt, Task};
use crate::report::Remark;

use crate::sys::text::{self, Language};

pub fn details(run: &Run, id: &str, language: Language) -> Result<Value> {
    let view = RunView::of(run, language)?;
    let RunView { state, report, .. } = &view;
    let task = state.task(id)?;

    let entry = report
        .tasks
        .iter()
        .find(|entry| entry.id == id)
        .context("the report has every task")?;
    let failed = failed_check(task);

    let mut reasons = Vec::new();
    for Remark { text, detail } in &entry.reasons {
        // The failing check's output is shown with the check.
        let detail = detail.as_ref().filter(|detail| {
            failed.is_none_or(|receipt| !receipt.output.contains(detail.as_str()))
        });
        reasons.push(json!({ "text": text, "detail": detail }));
    }
    let mut checks = Vec::new();
    for receipt in entry.receipts.iter().chain(failed) {
        checks.push(json!({
            "command": receipt.command,
            "tree": receipt.tree.short(),
            "passed": receipt.passed(),
            "summary": receipt.summary(language),
            "millis": receipt.millis,
            "failing": receipt.failing,
            "output": text::without_colours(&receipt.output),
        }));
    }
    let mut left = Vec::new();
    for step in &entry.left {
        left.push(json!({ "command": step.command, "why": step.why.say(language) }));
    }
    let mut attempts = view.stretches();
    attempts.retain(|stretch| stretch.task.as_deref() == Some(id));
    let objections = task
        .finished_review()
        .into_iter()
        .flat_map(|it| &it.objections);
    let commits = state.commits_of(id);

    let rows = view.task_lines();
    let position = rows.iter().position(|row| row.id == id).unwrap_or_default();
    Ok(json!({
        "entry": entry,
        "is_unapplied": rows[position].is_unapplied,
        "needs_decision": task.needs_a_decision(),
        "previous": position.checked_sub(1).map(|before| &rows[before].id),
        "next": rows.get(position + 1).map(|row| &row.id),
        "details": markdown::parse(&task.spec.details),
        "acceptance": markdown::parse(&task.spec.acceptance),
        "account": task.answer.as_ref().map(|answer| markdown::parse(&answer.text)),
        "words": task.words,
        "reasons": reasons,
        "checks": checks,
        "objections": Vec::from_iter(objections.map(|objection| objection.say(language))),
        "line_notes": line_notes(task, language),
        "failures": setbacks(task, language),
        "left": left,
        "attempts": attempts,
        // The diff is asked for again only when this changes.
        "change": (Vec::from_iter(commits), &task.local_files, task.kept_attempt().map(|attempt| &attempt.commit)),
    }))
}

/// The check that its last attempt failed, unless the task has landed since.
fn failed_check(task: &Task) -> Option<&Receipt> {
    match task.failures.last() {
        Some(Failure::Check(receipt)) if !task.is_landed() => Some(receipt),
        _ => None,
    }
}

/// The doubts that are about one line of the change.
fn line_notes(task: &Task, language: Language) -> Vec<Value> {
    let (commit, doubts) = match (task.kept_attempt(), &task.landing) {
        (Some(attempt), _) if task.is_held() => (Some(&attempt.commit), &task.doubts_when_held),
        (_, Some(landing)) => (landing.commit.as_ref(), &landing.evidence.doubts),
        _ => return Vec::new(),
    };
    let mut notes = Vec::new();
    for doubt in doubts {
        let (path, line) = match doubt {
            Doubt::Survivor { mutant } => (&mutant.path, mutant.line),
            Doubt::Finding { finding } | Doubt::AskedFor { finding } => {
                (&finding.path, finding.line)
            }
            _ => continue,
        };
        notes.push(
            json!({ "commit": commit, "path": path, "line": line, "text": doubt.say(language) }),
        );
    }
    notes
}

/// Why its attempts went back to the worker, since the user last queued it.
fn setbacks(task: &Task, language: Language) -> Vec<String> {
    let mut lines = Vec::new();
    for failure in &task.failures {
        match failure {
            Failure::Doubted(doubts) => lines.extend(doubts.iter().map(|it| it.say(language))),
            _ => lines.push(failure.remark(language).text),
        }
    }
    lines
}
