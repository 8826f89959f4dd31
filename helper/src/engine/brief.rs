//! What a worker is told.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::{Policy, Run};
use crate::model::{Notice, Setback, Spec, State, Task};
use crate::plan::TaskKind;
use crate::sys::text::{self, Language, code_block, code_span};
use crate::workspace::discover;

const RULES: &str = include_str!("../../../references/worker-brief.md");

#[derive(Debug, Serialize)]
pub struct Brief {
    pub id: String,
    pub worktree: PathBuf,
    pub text: String,
}

impl fmt::Display for Brief {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Spec {
    /// The task itself, as Markdown.
    pub(super) fn describe(&self) -> String {
        let mut parts = vec![format!("# Task {}: {}", self.id, self.title)];
        parts.extend((!self.details.is_empty()).then(|| self.details.clone()));
        parts.extend(
            (!self.acceptance.is_empty()).then(|| format!("Done means: {}", self.acceptance)),
        );
        parts.extend(
            self.caveat
                .iter()
                .map(|caveat| format!("The plan notes: {caveat}")),
        );
        parts.join("\n\n") + "\n"
    }
}

impl Run {
    /// Makes an assigned task's worktree ready, and says what to do in it.
    pub fn brief(&self, id: &str, policy: &dyn Policy) -> Result<Brief> {
        self.prepare(id, policy)?;
        let state = self.state()?;
        let task = state.task(id)?;
        let worktree = self.worktree_of(task).path;
        let mut facts = vec![format!(
            "Your worktree, where every command must run: {}",
            worktree.display()
        )];
        facts.extend(
            worktree
                .join(".venv")
                .is_dir()
                .then(|| "Its Python environment: `. .venv/bin/activate`".to_owned()),
        );
        facts.extend(self.facts(&state, task));
        let rule_files = discover::rule_files(&worktree);
        facts.extend(
            (!rule_files.is_empty()).then(|| format!("Read first: {}", rule_files.join(", "))),
        );
        let facts: String = facts.iter().map(|fact| format!("- {fact}\n")).collect();
        let sections = [
            task.spec.describe(),
            facts,
            self.groundwork(&state, task)?,
            history(task),
            policy.guidance(task)?,
            RULES.to_owned(),
        ];
        let sections: Vec<&str> = sections
            .iter()
            .map(|section| section.trim_end())
            .filter(|section| !section.is_empty())
            .collect();
        Ok(Brief {
            id: id.to_owned(),
            worktree,
            text: sections.join("\n\n") + "\n",
        })
    }

    fn facts(&self, state: &State, task: &Task) -> Vec<String> {
        let spec = &task.spec;
        let mut facts: Vec<String> = spec
            .check
            .iter()
            .map(|check| format!("Check, which must pass: {}", code_span(check)))
            .collect();
        let fails_anyway = state
            .notices
            .iter()
            .any(|notice| matches!(notice, Notice::CheckAlreadyFails(_)));
        let demand = if fails_anyway {
            "failed before you came; break nothing more"
        } else {
            "must pass too"
        };
        facts.extend(
            task.project_check
                .iter()
                .filter(|_| task.project_check != spec.check)
                .map(|check| format!("The project's check, which {demand}: {}", code_span(check))),
        );
        let old_failure = state.notices.iter().find_map(|notice| match notice {
            Notice::CheckAlreadyFails(receipt) => {
                Some(text::one_line(text::last_part(&receipt.output, 300)))
            }
            _ => None,
        });
        facts.extend(old_failure.map(|output| format!("How it failed then: {output}")));
        facts.extend((!spec.files.is_empty()).then(|| {
            format!(
                "Files that you are expected to touch: {}",
                spec.files.join(", ")
            )
        }));
        facts.extend(spec.left.iter().map(|command| {
            format!(
                "Already left for the user, so not yours to run: {}",
                code_span(command)
            )
        }));
        facts.extend(match spec.kind {
            TaskKind::Change => None,
            TaskKind::Refactor => Some("This is a refactor: keep behaviour the same, and add or change no test.".to_owned()),
            TaskKind::Tests => Some("This task adds tests: change no other code.".to_owned()),
            TaskKind::Review => Some("This is a review: change no file. Your findings are the result; put `VERDICT: PASS` or `VERDICT: FAIL` above STATUS.".to_owned()),
        });
        if let Some(failure) = self.worktree_of(task).set_up_failure() {
            facts.push(format!(
                "Setting the worktree up failed at {}; install what you need in it.",
                code_span(&failure.command)
            ));
        }
        if state.terms.language == Language::Zh {
            facts.push(
                "Write your answer in Chinese, keeping the block's keys in English.".to_owned(),
            );
        }
        facts
    }

    /// What the task's dependencies produced.
    fn groundwork(&self, state: &State, task: &Task) -> Result<String> {
        let mut section = String::new();
        for earlier in task.spec.depends.iter().filter_map(|id| state.find(id)) {
            section += &format!("- Task {}: {}\n", earlier.id(), earlier.spec.title);
            if let Some(commit) = earlier.commit() {
                let paths: Vec<String> = self
                    .git()
                    .changes(&format!("{commit}^"), commit)?
                    .into_iter()
                    .map(|change| change.path)
                    .collect();
                section += &format!(
                    "  Commit {}: {}\n",
                    commit.short(),
                    text::clip(&paths.join(", "), 400)
                );
            }
            let said = earlier.answer.iter().flat_map(|answer| {
                [&answer.text]
                    .into_iter()
                    .chain(&answer.assumptions)
                    .chain(&answer.notes)
            });
            let limit = if earlier.spec.kind == TaskKind::Review {
                4000
            } else {
                500
            };
            section.extend(
                said.filter(|words| !words.is_empty())
                    .map(|words| format!("  {}\n", text::clip(&text::one_line(words), limit))),
            );
        }
        Ok(if section.is_empty() {
            section
        } else {
            format!("## What you build on\n\n{section}")
        })
    }
}

/// What the user has said of the task, and how the last attempt went.
fn history(task: &Task) -> String {
    let mut parts: Vec<String> = task
        .words
        .iter()
        .map(|word| format!("The user has decided: {word}"))
        .collect();
    if task.landing.is_some() {
        parts.push(
            "An earlier version of this task is on the branch. Change only what the user's decisions now call for."
                .to_owned(),
        );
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
            parts.extend(remark.detail.map(|detail| code_block("text", &detail)));
        }
        Some(Setback::Conflict(paths)) => parts.push(format!(
            "Other tasks changed {} meanwhile. Do the task again on top of them.",
            paths.join(", ")
        )),
        Some(Setback::Interrupted | Setback::ApiError) if task.attempt.is_some() => {
            parts.push("The last attempt was interrupted.".to_owned())
        }
        _ => {}
    }
    if let Some(attempt) = task.attempt.as_ref().filter(|attempt| !attempt.is_empty) {
        let place = if task.attempt_to_carry().is_some() {
            "`git status` shows what of it is still in your worktree; "
        } else {
            ""
        };
        parts.push(format!(
            "Its work is kept: {place}`git show {}` shows all of it.",
            attempt.commit.short()
        ));
    }
    if parts.is_empty() {
        String::new()
    } else {
        format!("## So far\n\n{}", parts.join("\n\n"))
    }
}
