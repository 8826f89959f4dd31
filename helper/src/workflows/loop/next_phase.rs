//! What follows a finished plan: a planner proposes one more phase towards its goal, and the user's yes adds it.

use anyhow::{Result, bail};

use super::documents::Document;
use super::ledger::{LATE, STEPS};
use super::wording;
use crate::engine::Run;
use crate::model::{Spec, Stage, State, Task};
use crate::plan::{self, PlanStatus, PlanTask, TaskKind, WorkerRole};
use crate::sys::text::{Language, code_span, one_line, say};

/// The latest tasks say the most about where the plan stands.
const TASKS_SHOWN: usize = 40;

/// Queues the planner if the plan states a goal and has just been finished.
pub fn ask_planner(run: &Run, documents: &[Document]) -> Result<()> {
    let state = run.state()?;
    let mut plans = documents.iter().map(|document| &document.plan.context);
    if let Some(plan) = plans.find(|plan| !plan.goal.is_empty())
        && is_planner_due(&state)
    {
        let number = state.tasks().filter(|task| is_planner(task)).count() + 1;
        run.take_specs(vec![Spec {
            id: format!("next-phase-{number}"),
            title: say!(
                state.terms.language,
                "Propose the next phase",
                "提议下一阶段"
            ),
            details: tasks_so_far(&state),
            kind: TaskKind::Review,
            role: WorkerRole::Planner,
            plan: plan.clone(),
            // After every phase of a plan, so that it never holds back a row that the user adds.
            phase: LATE * STEPS,
            is_extra: true,
            ..Spec::default()
        }])?;
    }
    Ok(())
}

/// Once for each time that the plan is finished: whatever the user made of the last proposal, another takes new work.
fn is_planner_due(state: &State) -> bool {
    let mut since_the_last = state.tasks().rev().take_while(|task| !is_planner(task));
    let is_unanswered = |task: &Task| is_planner(task) && task.needs_a_decision();
    state.is_complete() && since_the_last.any(Task::is_landed) && !state.tasks().any(is_unanswered)
}

fn is_planner(task: &Task) -> bool {
    task.spec.role == WorkerRole::Planner
}

fn tasks_so_far(state: &State) -> String {
    let mut text = "The plan's latest tasks:\n".to_owned();
    for task in state.tasks().rev().take(TASKS_SHOWN).rev() {
        text += &format!("\n- {} {}", task.id(), one_line(&task.spec.title));
        match &task.stage {
            Stage::Landed => {}
            Stage::Aside(reason) => text += &format!(": {}", reason.remark(Language::En).text),
            _ => text += ": skipped, and not done",
        }
    }
    text
}

/// Writes each phase that the user has accepted at the end of its plan, in the file and in `documents`.
pub fn add_accepted(run: &Run, documents: &mut [Document]) -> Result<()> {
    let state = run.state()?;
    for planner in state.tasks() {
        let is_its_plan = |it: &&mut Document| planner.spec.plan.path == it.plan.context.path;
        // A branch without the plan may be checked out. The phase is added when the plan is back.
        if planner.accepted
            && !planner.filed
            && planner.is_proposal()
            && let Some(document) = documents.iter_mut().find(is_its_plan)
        {
            append(run, &state, document, &planner.proposed_tasks())?;
            run.mark_filed(&[(planner, PlanStatus::Done)])?;
        }
    }
    Ok(())
}

fn append(run: &Run, state: &State, document: &mut Document, tasks: &[PlanTask]) -> Result<()> {
    let listed = &document.plan.tasks;
    let is_listed = |task: &PlanTask| listed.iter().any(|old| old.title == task.title);
    // A crash came between the writing and the note of it.
    if tasks.iter().all(is_listed) {
        return Ok(());
    }
    let mut text = document.text.clone();
    if !text.body.ends_with('\n') {
        text.body += text.newline();
    }
    text.body += &phase_section(state, tasks).replace('\n', text.newline());
    let longer = Document::parse(&document.path, text)?;
    if longer.plan.tasks.len() != listed.len() + tasks.len() {
        bail!(wording::phase_would_be_lost(&document.path));
    }
    longer.text.write(&run.project.root.join(&document.path))?;
    *document = longer;
    Ok(())
}

/// tao writes the rows itself, so nothing but the tasks that the user saw gets into their file.
fn phase_section(state: &State, tasks: &[PlanTask]) -> String {
    let language = state.terms.language;
    // One more than any phase that the plans have had, so that no ID is used twice.
    let numbers = state.tasks().map(|task| task.spec.phase / STEPS);
    let number = numbers.filter(|&number| number < LATE).max().unwrap_or(0) + 1;
    let mut section = say!(
        language,
        "\n## Phase {number}\n\n| ID | Task | Acceptance | Role | Notes | Status |\n|---|---|---|---|---|---|\n",
        "\n## 第 {number} 阶段\n\n| ID | 任务 | 验收 | 角色 | 备注 | 状态 |\n|---|---|---|---|---|---|\n"
    );
    let cell = |text| plan::escape(&one_line(text));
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
