//! Judging work that is not code: an answer, or files to read. No test can prove those, so the files that were asked
//! for must exist, and a ✅ rests on a pass that quotes the work.

use anyhow::Result;

use super::delivery::Delivery;
use crate::model::{AnswerStatus, Doubt, Evidence, Failure, Proof, Reason};
use crate::syntax::paths;
use crate::sys::git::{ChangeKind, Git, Oid};
use crate::sys::text::{first_few, say};

/// Adds to the evidence on the tree `after`, or says how the attempt fails.
pub fn weigh(
    delivery: &Delivery,
    after: &Oid,
    evidence: &mut Evidence,
    reasons: &mut Vec<Reason>,
) -> Result<Option<Failure>> {
    let Delivery {
        run, task, attempt, ..
    } = delivery;
    let (state, git) = (run.state()?, run.git());
    if !state.header.workflow.takes_work_that_is_not_code() {
        return Ok(None);
    }
    let language = state.terms.language;
    let changes = git.changes(&attempt.base, &attempt.commit)?;
    let changed: Vec<String> = changes.iter().map(|change| change.path.clone()).collect();
    let asked_for = delivery.policy.files_asked_for(task, &changed)?;

    let mut missing = Vec::new();
    for path in &asked_for {
        if !has_content(&git, after, path)? {
            missing.push(path.clone());
        }
    }
    if !missing.is_empty() {
        let says_done = delivery.answer.status != Some(AnswerStatus::Partial);
        return Ok(says_done.then_some(Failure::MissingFiles(missing)));
    }

    let mut not_deleted = Vec::new();
    for change in changes {
        let removed = match change.kind {
            ChangeKind::Deleted => change.path,
            ChangeKind::Renamed { from } => from,
            ChangeKind::Added | ChangeKind::Modified => continue,
        };
        if delivery
            .local
            .as_ref()
            .is_some_and(|local| local.paths.contains(&removed))
        {
            not_deleted.push(removed);
        }
    }
    if !not_deleted.is_empty() {
        let files = first_few(&not_deleted);
        reasons.push(Reason::Partial(say!(
            language,
            "Only you can delete a file that is not committed: {files}",
            "未提交的文件只能由你来删除：{files}"
        )));
    }

    // After a round to mend, the review is of other work than this.
    let pass = task
        .finished_review()
        .filter(|review| review.passes() && task.mending().is_none());
    let quotes = pass.map(|review| review.quotes.clone()).unwrap_or_default();
    if state.answer_in_place_of_work(task).is_some() && asked_for.is_empty() {
        // A failure, and not a round to mend, so that the second agent reads the next answer too.
        let objections: Vec<String> = (evidence.doubts.iter())
            .filter(|doubt| doubt.is_objection())
            .map(|doubt| doubt.say(language))
            .collect();
        if !objections.is_empty() {
            return Ok(Some(Failure::Objection(objections.join("\n"))));
        }
        evidence
            .doubts
            .retain(|doubt| !matches!(doubt, Doubt::NoChange | Doubt::Review));
        if quotes.is_empty() {
            evidence.doubts.push(Doubt::UncheckedAnswer);
        } else {
            evidence.proof = Some(Proof::Answer { quotes });
        }
        return Ok(None);
    }

    let is_for_reading = |path: &String| {
        let is_asked_for = asked_for
            .iter()
            .any(|asked| asked == path || paths::is_inside(path, asked));
        paths::is_prose(path) || (is_asked_for && paths::is_document_or_data(path))
    };
    if evidence.proof.is_none()
        && !quotes.is_empty()
        && !changed.is_empty()
        && changed.iter().all(is_for_reading)
    {
        evidence.doubts.retain(|doubt| {
            !matches!(
                doubt,
                Doubt::NoCheck | Doubt::CannotTell { .. } | Doubt::Routine
            )
        });
        evidence.proof = Some(Proof::Files {
            paths: changed,
            quotes,
        });
    }
    Ok(None)
}

/// Whether `tree` has a folder, or a file that is not empty, at `path`.
fn has_content(git: &Git, tree: &Oid, path: &str) -> Result<bool> {
    match git.resolve(&format!("{tree}:{path}"))? {
        Some(object) => Ok(git.run(&["cat-file", "-s", &object])? != "0"),
        None => Ok(false),
    }
}
