//! What follows a finished plan: a planner proposes one more phase towards its goal, and the user's yes adds it.

use anyhow::{Result, bail};

use super::documents::Document;
use super::ledger::{LATE, STEPS};
use super::wording;
use crate::engine::{ListSync, Run};
use crate::model::{Spec, State, Task};
use crate::plan::{self, Lists, PlanTask, TaskKind, WorkerRole};
use crate::sys::text::{Language, code_span, one_line};

/// Queues the planner if the plan states a goal and has just been finished.
pub fn ask_planner(run: &Run, documents: &[Document]) -> Result<()> {
    let state = run.state()?;
    let mut plans = documents.iter().map(|document| &document.plan.context);
    let Some(plan) = plans.find(|plan| !plan.goal.is_empty()) else {
        return Ok(());
    };
    if !is_planner_due(&state) {
        return Ok(());
    }
    let number = state.tasks().filter(|task| is_planner(task)).count() + 1;
    ListSync::of(run).take_specs(vec![Spec {
        id: format!("next-phase-{number}"),
        title: wording::planner_title(state.terms.language),
        details: wording::tasks_so_far(&state),
        kind: TaskKind::Review,
        role: WorkerRole::Planner,
        plan: plan.clone(),
        // After every phase of a plan, so that it never holds back a row that the user adds.
        phase: LATE * STEPS,
        ..Spec::default()
    }])
}

/// Once for each time that the plan is finished: whatever the user made of the last proposal, another takes new work.
fn is_planner_due(state: &State) -> bool {
    let mut since_the_last = state.tasks().rev().take_while(|task| !is_planner(task));
    let is_unanswered = |task: &Task| is_planner(task) && task.needs_a_decision();
    state.is_complete() && since_the_last.any(Task::is_landed) && !state.tasks().any(is_unanswered)
}

pub fn is_planner(task: &Task) -> bool {
    task.spec.role == WorkerRole::Planner
}

/// Writes each phase that the user has accepted at the end of its plan, in the file and in `documents`.
pub fn add_accepted(run: &Run, documents: &mut [Document]) -> Result<()> {
    let state = run.state()?;
    for planner in state.tasks() {
        if !planner.accepted || planner.filed || !planner.is_proposal() {
            continue;
        }
        let is_its_plan = |it: &&mut Document| planner.spec.plan.path.as_ref() == Some(&it.path);
        // A branch without the plan may be checked out. The phase is added when the plan is back.
        if let Some(document) = documents.iter_mut().find(is_its_plan) {
            append(run, &state, document, planner.proposed_tasks())?;
            ListSync::of(run).mark_filed(vec![planner.id().to_owned()])?;
        }
    }
    Ok(())
}

fn append(run: &Run, state: &State, document: &mut Document, tasks: Vec<PlanTask>) -> Result<()> {
    let listed = &document.plan.tasks;
    let is_listed = |task: &PlanTask| listed.iter().any(|old| old.title == task.title);
    // A crash came between the writing and the note of it.
    if tasks.iter().all(is_listed) {
        return Ok(());
    }
    let section = phase_section(next_number(state), &tasks, state.terms.language);
    let mut text = document.text.clone();
    let gap = if text.body.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    text.body += &format!("{gap}{section}").replace('\n', document.text.newline());

    let mut longer = plan::read(&text.body, &document.path, Lists::Ignore)?;
    if longer.tasks.len() != listed.len() + tasks.len() {
        bail!(wording::phase_would_be_lost(&document.path));
    }
    text.write(&run.project.root.join(&document.path))?;
    longer.context.path = Some(document.path.clone());
    (document.text, document.plan) = (text, longer);
    Ok(())
}

/// One more than any phase that the plans have had, so that no ID is used twice.
fn next_number(state: &State) -> usize {
    let numbers = state.tasks().map(|task| task.spec.phase / STEPS);
    numbers.filter(|&number| number < LATE).max().unwrap_or(0) + 1
}

/// tao writes the rows itself, so nothing but the tasks that the user saw gets into their file.
fn phase_section(number: usize, tasks: &[PlanTask], language: Language) -> String {
    let mut section = wording::phase_header(number, language);
    for (task, place) in tasks.iter().zip(1..) {
        let acceptance = match &task.check {
            Some(check) => code_span(check).replace('|', "\\|"),
            None => cell(&task.acceptance),
        };
        section += &format!(
            "| P{number}-{place:02} | {} | {acceptance} | {} | {} | {} |\n",
            cell(&task.title),
            task.role.name(),
            cell(&task.details),
            language.pick("pending", "待开始"),
        );
    }
    section
}

fn cell(text: &str) -> String {
    plan::escape(&one_line(text))
}
