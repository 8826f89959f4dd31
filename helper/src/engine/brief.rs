//! What a worker is told.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::assignment::Assignment;
use super::policy::Policy;
use super::run::Run;
use crate::model::{Setback, State, Task};
use crate::plan::TaskKind;
use crate::sys::text::{self, Language, code_block, code_span};
use crate::workspace::{Worktree, discover};

const RULES: &str = include_str!("../../../references/worker-brief.md");

#[derive(Debug, Serialize)]
pub struct Brief {
    pub id: String,
    pub worktree: PathBuf,
    pub text: String,
}

/// Makes an assigned task's worktree ready, and says what to do in it.
pub fn brief(run: &Run, id: &str, policy: &dyn Policy) -> Result<Brief> {
    Assignment::new(run, id).prepare(policy)?;
    let state = run.state()?;
    let task = state.task(id)?;
    let worktree = run.worktree_of(task);
    let sections = [
        task.spec.describe(),
        format!("- {}", facts(&state, task, &worktree).join("\n- ")),
        groundwork(run, &state, task)?,
        history(task),
        policy.guidance(task)?,
        RULES.to_owned(),
    ];
    let mut sections: Vec<&str> = sections.iter().map(|section| section.trim_end()).collect();
    sections.retain(|section| !section.is_empty());
    Ok(Brief {
        id: id.to_owned(),
        worktree: worktree.path,
        text: sections.join("\n\n") + "\n",
    })
}

fn facts(state: &State, task: &Task, worktree: &Worktree) -> Vec<String> {
    let spec = &task.spec;
    let mut facts = vec![format!(
        "Your worktree, where every command must run: {}",
        worktree.path.display()
    )];
    if worktree.path.join(".venv").is_dir() {
        facts.push("Its Python environment: `. .venv/bin/activate`".to_owned());
    }
    if let Some(check) = &spec.check {
        facts.push(format!("Check, which must pass: {}", code_span(check)));
    }
    let old_failure = state.failing_project_check();
    if let Some(check) = &task.project_check
        && task.project_check != spec.check
    {
        let demand = match old_failure {
            Some(_) => "failed before you came; break nothing more",
            None => "must pass too",
        };
        facts.push(format!(
            "The project's check, which {demand}: {}",
            code_span(check)
        ));
    }
    if let Some(receipt) = old_failure {
        facts.push(format!(
            "How it failed then: {}",
            text::one_line(text::last_part(&receipt.output, 300))
        ));
    }
    if !spec.files.is_empty() {
        facts.push(format!(
            "Files that you are expected to touch: {}",
            spec.files.join(", ")
        ));
    }
    if let Some(command) = &spec.left {
        facts.push(format!(
            "Already left for the user, so not yours to run: {}",
            code_span(command)
        ));
    }
    if let Some(rule) = rule_for(spec.kind) {
        facts.push(rule.to_owned());
    }
    if let Some(failure) = worktree.set_up_failure() {
        facts.push(format!(
            "Setting the worktree up failed at {}; install what you need in it.",
            code_span(&failure.command)
        ));
    }
    if state.terms.language == Language::Zh {
        facts.push("Write your answer in Chinese, keeping the block's keys in English.".to_owned());
    }
    let rule_files = discover::rule_files(&worktree.path);
    if !rule_files.is_empty() {
        facts.push(format!("Read first: {}", rule_files.join(", ")));
    }
    facts
}

fn rule_for(kind: TaskKind) -> Option<&'static str> {
    match kind {
        TaskKind::Change => None,
        TaskKind::Refactor => {
            Some("This is a refactor: keep behaviour the same, and add or change no test.")
        }
        TaskKind::Tests => Some("This task adds tests: change no other code."),
        TaskKind::Review => Some(
            "This is a review: change no file. Your findings are the result; put `VERDICT: PASS` or `VERDICT: FAIL` above STATUS.",
        ),
    }
}

/// What the task's dependencies produced.
fn groundwork(run: &Run, state: &State, task: &Task) -> Result<String> {
    let mut section = String::new();
    for earlier in task.spec.depends.iter().filter_map(|id| state.find(id)) {
        section += &format!("- Task {}: {}\n", earlier.id(), earlier.spec.title);
        if let Some(commit) = earlier.commit() {
            let changes = run.git().changes(&format!("{commit}^"), commit)?;
            let paths: Vec<String> = changes.into_iter().map(|change| change.path).collect();
            section += &format!(
                "  Commit {}: {}\n",
                commit.short(),
                text::clip(&paths.join(", "), 400)
            );
        }
        let Some(answer) = &earlier.answer else {
            continue;
        };
        // A review's words are all that it produced.
        let limit = if earlier.spec.kind == TaskKind::Review {
            4000
        } else {
            500
        };
        for words in [&answer.text]
            .into_iter()
            .chain(&answer.assumptions)
            .chain(&answer.notes)
        {
            if !words.is_empty() {
                section += &format!("  {}\n", text::clip(&text::one_line(words), limit));
            }
        }
    }
    Ok(under_heading("What you build on", &section))
}

/// What the user has said of the task, and how the last attempt went.
fn history(task: &Task) -> String {
    let mut parts = Vec::new();
    for word in &task.words {
        parts.push(format!("The user has decided: {word}"));
    }
    if task.landing.is_some() {
        parts.push("An earlier version of this task is on the branch. Change only what the user's decisions now call for.".to_owned());
    }
    for assumption in &task.assumptions {
        parts.push(format!(
            "An earlier attempt assumed, and the user will be told: {assumption}"
        ));
    }
    match &task.setback {
        Some(Setback::Failed(failure)) => {
            let remark = failure.remark(Language::En);
            parts.push(format!("The last attempt failed: {}", remark.text));
            if let Some(detail) = remark.detail {
                parts.push(code_block("text", &detail));
            }
        }
        Some(Setback::Conflict(paths)) => {
            parts.push(format!(
                "Other tasks changed {} meanwhile. Do the task again on top of them.",
                paths.join(", ")
            ));
        }
        Some(Setback::Interrupted | Setback::ApiError) if task.attempt.is_some() => {
            parts.push("The last attempt was interrupted.".to_owned());
        }
        _ => {}
    }
    if let Some(attempt) = task.kept_attempt() {
        let place = match task.attempt_to_carry() {
            Some(_) => "`git status` shows what of it is still in your worktree; ",
            None => "",
        };
        parts.push(format!(
            "Its work is kept: {place}`git show {}` shows all of it.",
            attempt.commit.short()
        ));
    }
    under_heading("So far", &parts.join("\n\n"))
}

fn under_heading(heading: &str, body: &str) -> String {
    if body.is_empty() {
        return String::new();
    }
    format!("## {heading}\n\n{body}")
}
