//! Adding tasks to a night that has begun.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;

use super::bedtime::{open_tasks, read_plan};
use super::lookup::Night;
use crate::engine::{Backlog, RunOwner};
use crate::model::State;
use crate::plan::{Plan, PlanStatus, PlanTask, Shape, WarningKind};
use crate::sys::problem::Problem;
use crate::sys::text::{self, Language, phrase, say};

#[derive(Serialize)]
pub struct Added {
    pub branch: String,
    /// The new tasks' IDs. A task that the night has already is not added again.
    pub added: Vec<String>,
    pub warnings: Vec<String>,
    /// The command that gets them worked on; `None` when a headless driver will take them up.
    pub next: Option<String>,
    #[serde(skip)]
    language: Language,
}

pub fn add(night: &Night, source: &Path) -> Result<Added> {
    let run = night.run();
    let state = run.state()?;
    let language = state.terms.language;
    let (mut plan, _) = read_plan(&run.project, source)?;
    number_after(&state, &mut plan)?;

    // The plan's tasks may depend on the night's, which so join it as tasks that are done.
    let stated: HashSet<String> = plan.tasks.iter().flat_map(|task| task.id.clone()).collect();
    for task in state.tasks().filter(|task| !stated.contains(task.id())) {
        plan.tasks.push(PlanTask {
            id: Some(task.id().to_owned()),
            status: PlanStatus::Done,
            ..PlanTask::default()
        });
    }
    let is_known = |id: &String| stated.contains(id) || state.find(id).is_some();
    let mut depends = plan.tasks.iter().flat_map(|task| &task.depends);
    if let Some(id) = depends.find(|id| !is_known(id)) {
        let message = phrase!(
            "a task depends on {id}, which is neither in the plan nor in the night",
            "有任务依赖 {id}，但计划和这次夜跑里都没有这个任务"
        );
        bail!(Problem::new("no_task", message));
    }
    plan.warnings
        .retain(|warning| warning.kind != WarningKind::UnknownDependency);

    let (specs, held) = open_tasks(&plan, source)?;
    let added = Backlog::of(run).add(specs, &held)?;
    Ok(Added {
        branch: state.header.branch.clone(),
        next: night.resume_command().filter(|_| !added.is_empty()),
        added,
        warnings: plan.warnings.iter().map(|it| it.say(language)).collect(),
        language,
    })
}

/// Gives each task that has no ID the one that it has in the night already, or else the next free number.
/// A numbered list's numbers count as no IDs. Any other ID that the night uses for another task is refused.
fn number_after(state: &State, plan: &mut Plan) -> Result<()> {
    let mut taken: HashSet<String> = state.tasks().map(|task| task.id().to_owned()).collect();
    taken.extend(plan.tasks.iter().flat_map(|task| task.id.clone()));
    let mut number = state.tasks().len();
    let mut free_id = || loop {
        number += 1;
        if !taken.contains(&number.to_string()) {
            return number.to_string();
        }
    };
    // Where no task has an ID, a dependency names a place in this plan.
    let has_no_ids = plan.tasks.iter().all(|task| task.id.is_none());
    let mut renamed = HashMap::new();
    for (task, place) in plan.tasks.iter_mut().zip(1..) {
        let clashes = |id: &String| state.find(id).is_some_and(|it| it.spec.title != task.title);
        match &task.id {
            Some(id) if !clashes(id) => continue,
            Some(id) if task.shape != Shape::List => bail!(id_in_use(id, &free_id())),
            _ => {}
        }
        let known = state.tasks().find(|it| it.spec.title == task.title);
        let id = known.map_or_else(&mut free_id, |it| it.id().to_owned());
        let old = task.id.replace(id.clone());
        if let Some(old) = old.or(has_no_ids.then(|| place.to_string())) {
            renamed.insert(old, id);
        }
    }
    for dependency in plan.tasks.iter_mut().flat_map(|task| &mut task.depends) {
        if let Some(id) = renamed.get(dependency) {
            dependency.clone_from(id);
        }
    }
    Ok(())
}

fn id_in_use(id: &str, free: &str) -> Problem {
    let message = phrase!(
        "the night has another task {id}; nothing was added",
        "这次夜跑里已经有另一个任务 {id}，所以没有添加任何任务"
    );
    Problem::new("id_in_use", message).next(phrase!(
        "give the new tasks other IDs, such as {free}, or none",
        "给新任务换个 ID（比如 {free}），或者不写 ID"
    ))
}

impl fmt::Display for Added {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (language, branch) = (self.language, &self.branch);
        let mut lines = Vec::new();
        for warning in &self.warnings {
            lines.push(say!(language, "warning: {warning}", "警告：{warning}"));
        }
        let ids = text::first_few(&self.added);
        lines.push(if self.added.is_empty() {
            say!(
                language,
                "{branch} has these tasks already",
                "{branch} 里已经有这些任务了"
            )
        } else {
            say!(
                language,
                "added to {branch}: {ids}",
                "已加入 {branch}：{ids}"
            )
        });
        if let Some(next) = &self.next {
            lines.push(say!(language, "next: {next}", "下一步：{next}"));
        }
        writeln!(f, "{}", lines.join("\n"))
    }
}
