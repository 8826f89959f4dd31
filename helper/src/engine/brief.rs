//! What a worker is told, and what the second agent is.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::assignment::Assignment;
use super::checker::gates;
use super::policy::Policy;
use super::run::Run;
use crate::model::{Attempt, Doubt, Failure, Finding, Setback, State, Task};
use crate::plan::{PlanContext, TaskKind};
use crate::proof::audit;
use crate::report::Remark;
use crate::sys::text::{self, Language, code_block, code_span};
use crate::workspace::{Worktree, discover};

const RULES: &str = include_str!("../../../references/worker-brief.md");
const MEND_RULES: &str = include_str!("../../../references/worker-mend.md");
const REVIEW_RULES: &str = include_str!("../../../references/worker-reviewer.md");
const ANSWER_REVIEW_RULES: &str = include_str!("../../../references/todo-reviewer.md");
const REVIEW_ANSWER: &str = include_str!("../../../references/worker-reviewer-answer.md");
const VERDICT_BY_COMMAND: &str = include_str!("../../../references/yushio-checker.md");
/// A chat's host cuts off a command's output at 30,000.
const MOST_DIFF_CHARS: usize = 20_000;
const MOST_FINDINGS_SHOWN: usize = 8;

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
        format!("- {}", facts(run, &state, task, &worktree).join("\n- ")),
        plan_for_worker(run, &task.spec.plan),
        groundwork(run, &state, task)?,
        history(task),
        findings(task),
        policy.guidance(task)?,
        standing_decisions(&state),
        RULES.to_owned(),
    ];
    Ok(Brief::new(task, worktree, &sections))
}

/// The user's words, the plan's constraints and the diff.
/// The worker's own account could lead the reader, so it is there only where it is the work.
pub(super) fn review_brief(
    run: &Run,
    task: &Task,
    attempt: &Attempt,
    answers_by_command: bool,
) -> Result<Brief> {
    let state = run.state()?;
    let worktree = run.worktree_of(task);
    let mut facts = facts_for_all(&state, task, &worktree);
    if task.spec.kind == TaskKind::Refactor {
        facts.push("This is a refactor, so any change of behaviour is a fault.".to_owned());
    }
    if task.landing.is_some() && !task.is_answer() {
        facts.push("An earlier version of this task is in the tree already. The diff is what was changed since.".to_owned());
    }
    let how_to_answer = if answers_by_command {
        VERDICT_BY_COMMAND
    } else {
        REVIEW_ANSWER
    };
    let (rules, work) = match state.answer_in_place_of_work(task) {
        Some(answer) => (
            ANSWER_REVIEW_RULES,
            under_heading("The answer", &code_block("text", answer)),
        ),
        None => {
            let diff = code_block(
                "diff",
                &text::clip(&attempt_diff(run, attempt)?, MOST_DIFF_CHARS),
            );
            let base = attempt.base.short();
            (
                REVIEW_RULES,
                format!("## The change\n\n`git diff {base} HEAD` shows all of it.\n\n{diff}"),
            )
        }
    };
    let mut flagged = String::new();
    for finding in findings_to_show(run, task, attempt)? {
        let line = code_span(&finding.text);
        flagged += &format!(
            "- {} {line}\n",
            Doubt::Finding { finding }.say(Language::En)
        );
    }
    let sections = [
        "You are the second agent. Review the change that another agent made for this task."
            .to_owned(),
        task.spec.describe(),
        users_words(task).join("\n\n"),
        format!("- {}", facts.join("\n- ")),
        under_heading("The plan", &plan_for_all(&task.spec.plan).join("\n\n")),
        standing_decisions(&state),
        rules.to_owned(),
        how_to_answer.to_owned(),
        under_heading("What tao flags", &flagged),
        work,
    ];
    Ok(Brief::new(task, worktree, &sections))
}

/// What the audit flags in an attempt, and the task may yet call for.
pub(super) fn findings_to_show(run: &Run, task: &Task, attempt: &Attempt) -> Result<Vec<Finding>> {
    let checks = [task.spec.check.as_deref(), task.project_check.as_deref()];
    let checks = Vec::from_iter(checks.into_iter().flatten());
    let change = [&attempt.base, &attempt.commit];
    let mut findings = audit::findings_between(&run.git(), change, &checks, &task.request())?;
    findings.retain(|finding| finding.kind.may_be_asked_for());
    findings.truncate(MOST_FINDINGS_SHOWN);
    Ok(findings)
}

pub fn attempt_diff(run: &Run, attempt: &Attempt) -> Result<String> {
    run.git().run(&[
        "diff-tree",
        "--patch",
        "--find-renames",
        &attempt.base,
        &attempt.commit,
    ])
}

impl Brief {
    fn new(task: &Task, worktree: Worktree, sections: &[String]) -> Self {
        let mut sections: Vec<&str> = sections.iter().map(|section| section.trim_end()).collect();
        sections.retain(|section| !section.is_empty());
        Self {
            id: task.id().to_owned(),
            worktree: worktree.path,
            text: sections.join("\n\n") + "\n",
        }
    }
}

/// What holds for the worker and the second agent alike.
fn facts_for_all(state: &State, task: &Task, worktree: &Worktree) -> Vec<String> {
    let spec = &task.spec;
    let mut facts = vec![format!(
        "Your worktree, where every command must run: {}",
        worktree.path.display()
    )];
    if worktree.path.join(".venv").is_dir() {
        facts.push(format!(
            "Its Python environment: `. {}/activate`",
            discover::VENV_PROGRAMS
        ));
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
    if let Some(command) = &spec.left {
        facts.push(format!(
            "Already left for the user, so not yours to run: {}",
            code_span(command)
        ));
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

fn facts(run: &Run, state: &State, task: &Task, worktree: &Worktree) -> Vec<String> {
    let mut facts = facts_for_all(state, task, worktree);
    for gate in gates::in_force(run, state) {
        facts.push(format!(
            "A gate of the project's, which must pass too: {}",
            code_span(&gate)
        ));
    }
    if !task.spec.files.is_empty() {
        facts.push(format!(
            "Files that you are expected to touch: {}",
            task.spec.files.join(", ")
        ));
    }
    facts.extend(rule_for(task.spec.kind).map(str::to_owned));
    facts
}

fn rule_for(kind: TaskKind) -> Option<&'static str> {
    match kind {
        TaskKind::Change => None,
        TaskKind::Refactor => Some(
            "This is a refactor: keep behaviour the same. The tests as they are now must still pass.",
        ),
        TaskKind::Tests => Some("This task adds tests: change no other code."),
        TaskKind::Review => Some(
            "This is a review: change no file. Your findings are the result; put `VERDICT: PASS` or `VERDICT: FAIL` above STATUS.",
        ),
    }
}

/// The goal and the constraints, which the second agent gets too.
fn plan_for_all(plan: &PlanContext) -> Vec<String> {
    let mut parts = Vec::new();
    if !plan.goal.is_empty() {
        let goal = code_block("markdown", &plan.goal);
        parts.push(format!(
            "The goal of the whole plan, of which this task is only a part:\n\n{goal}"
        ));
    }
    if !plan.constraints.is_empty() {
        let constraints = code_block("markdown", &plan.constraints);
        parts.push(format!(
            "The plan's constraints. Where they bear on this task, they count as its own words. Those about committing or recording progress do not, since tao sees to that:\n\n{constraints}"
        ));
    }
    parts
}

fn plan_for_worker(run: &Run, plan: &PlanContext) -> String {
    let mut parts = plan_for_all(plan);
    if !plan.background.is_empty() {
        let background = code_block("markdown", &plan.background);
        parts.push(format!("What else it says:\n\n{background}"));
    }
    // The worktree's copy may be missing or old, since a plan need not be committed.
    if let Some(path) = &plan.path {
        parts.push(format!(
            "The whole plan, to read and not to edit: {}",
            run.project.root.join(path).display()
        ));
    }
    under_heading("The plan", &parts.join("\n\n"))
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
        // The words of a review, or of an answer, are all that it produced.
        let limit = if earlier.spec.kind == TaskKind::Review || earlier.is_answer() {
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
    let mut parts = users_words(task);
    if task.landing.is_some() {
        parts.push("An earlier version of this task is on the branch. Change only what the user's decisions, or a fault named here, now call for.".to_owned());
    }
    parts.extend(faults(task));
    if let Some(displaced) = &task.displaced {
        let why = match &displaced.paths[..] {
            [] => "a task that it depends on has had to be done again".to_owned(),
            paths => format!(
                "the user's commits conflict with it in {}",
                paths.join(", ")
            ),
        };
        parts.push(format!(
            "This task was finished once, but {why}. Start with `git cherry-pick --no-commit {}`, and resolve each \
             conflict so that both their changes and the task's hold. Leave no conflict marker. Change nothing else.",
            displaced.commit.short()
        ));
    }
    for assumption in &task.assumptions {
        parts.push(format!(
            "An earlier attempt assumed, and the user will be told: {assumption}"
        ));
    }
    match &task.setback {
        Some(Setback::Failed(Failure::Doubted(_))) => {}
        Some(Setback::Failed(failure)) => {
            let remark = failure.remark(Language::En);
            parts.push(format!("The last attempt failed: {}", remark.text));
            if let Some(detail) = remark.detail {
                parts.push(code_block("text", &detail));
            }
        }
        Some(Setback::Conflict(paths)) if task.displaced.is_none() => {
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

/// What was found against the version that the user sent back.
fn faults(task: &Task) -> Vec<String> {
    let (mut remarks, mut doubts) = (Vec::new(), Vec::new());
    if let Some(landing) = &task.landing {
        let faults = landing.reasons.iter().filter(|reason| reason.is_fault());
        remarks.extend(faults.map(|reason| reason.remark(Language::En)));
        doubts.extend(&landing.evidence.doubts);
    }
    doubts.extend(&task.doubts_when_held);
    for doubt in doubts.into_iter().filter(|doubt| doubt.is_mendable()) {
        remarks.push(Remark::new(doubt.say(Language::En), doubt.detail()));
    }
    let mut parts = Vec::new();
    for Remark { text, detail } in remarks {
        parts.push(format!("A fault in the earlier version: {text}"));
        if let Some(detail) = detail {
            parts.push(code_block("text", text::last_part(&detail, 1500)));
        }
    }
    parts
}

/// What a retry is to mend.
fn findings(task: &Task) -> String {
    let Some(mend) = task.mending() else {
        return String::new();
    };
    let mut parts = vec![MEND_RULES.trim_end().to_owned()];
    for (doubt, number) in mend.findings().zip(1..) {
        parts.push(format!("{number}. {}", doubt.say(Language::En)));
        if let Some(detail) = doubt.detail() {
            parts.push(code_block("text", text::last_part(detail, 1500)));
        }
    }
    for note in &mend.answer.notes {
        parts.push(format!(
            "You left this NOTE. Repeat it if it still holds: {note}"
        ));
    }
    if let Some(tests) = task.counterexample() {
        parts.push(format!(
            "The second agent's tests are in your worktree; `git show {}` shows them.",
            tests.short()
        ));
    }
    parts.join("\n\n")
}

fn standing_decisions(state: &State) -> String {
    if state.terms.decisions.is_empty() {
        return String::new();
    }
    format!(
        "## Standing decisions\n\nThe user has settled these. Following one is neither an ASSUMPTION nor a fault.\n\n- {}",
        state.terms.decisions.join("\n- ")
    )
}

fn users_words(task: &Task) -> Vec<String> {
    task.words
        .iter()
        .map(|word| format!("The user has decided: {word}"))
        .collect()
}

fn under_heading(heading: &str, body: &str) -> String {
    if body.is_empty() {
        return String::new();
    }
    format!("## {heading}\n\n{body}")
}
