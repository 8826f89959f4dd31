//! What the user does on the page. Each goes the way that its command does.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::engine::{self, ApplyRequest, BackgroundJob, Run, RunLock, RunOwner};
use crate::model::{Ruling, Statuses, Workflow};
use crate::sys::problem::Problem;
use crate::sys::text::{self, Language, phrase};
use crate::workflows::r#loop::RepoRun;
use crate::workflows::night::Night;
use crate::workflows::todo::{self, TodoRun};
use crate::workflows::yushio::Yushio;

const START_PATIENCE: Duration = Duration::from_secs(30);

pub fn decide(run: Run, id: &str, ruling: Ruling, revision: u64) -> Result<Value> {
    let list;
    let owner: Box<dyn RunOwner> = match run.state()?.header.workflow {
        Workflow::Night => Box::new(Night(run)),
        Workflow::Loop => Box::new(RepoRun::open(&run.project.root.to_string_lossy())?),
        Workflow::Todo => {
            list = todo::list_of(&run, id)?;
            Box::new(TodoRun::open(&list)?)
        }
        Workflow::Yushio => Box::new(Yushio::of(run)?),
    };
    let answered = owner.answer(id, ruling, Some(revision))?;
    let state = owner.run().state()?;
    Ok(json!({
        "revision": answered.revision,
        "actions": answered.actions,
        "queued": answered.queued,
        "status": Statuses::new(&state).of(state.task(id)?),
    }))
}

/// Which tasks the user has ticked, and where they are to go.
#[derive(Deserialize)]
pub struct ApplyChoice {
    tasks: Vec<String>,
    /// A new branch, in place of the user's.
    branch: Option<String>,
    #[serde(default)]
    skips_checks: bool,
}

pub fn apply(run: &Run, choice: ApplyChoice, language: Language) -> Result<Value> {
    let (state, mut ids) = (run.state()?, choice.tasks);
    if ids.is_empty() {
        bail!(Problem::new(
            "no_task",
            phrase!("no task is chosen", "没有选择任何任务")
        ));
    }
    // To choose all that wait is a plain `tao apply`.
    if state.unapplied_tasks() == ids.iter().collect::<HashSet<_>>() {
        ids.clear();
    }
    let request = ApplyRequest {
        from: Some(state.header.branch.clone()),
        ids,
        branch: choice.branch,
        skips_checks: choice.skips_checks,
    };
    let mut applied = engine::apply(&run.project, &request)?;
    applied.language = language;
    let tasks: HashSet<&String> = applied.applied.iter().collect();
    Ok(json!({ "count": tasks.len(), "message": applied.to_string() }))
}

/// After an apply has met a conflict: queues the tasks that conflict, for a worker to resolve.
pub fn resolve(run: &Run, language: Language) -> Result<Value> {
    let mut resolving = engine::resolve(&run.project, Some(&run.state()?.header.branch))?;
    resolving.language = language;
    Ok(json!({ "message": resolving.to_string() }))
}

/// Has a stopped night go on with no chat.
pub fn resume_night(run: &Run) -> Result<()> {
    let Some(date) = run.name.strip_prefix("night-") else {
        let message = phrase!("that run is no night", "这次运行不是夜跑");
        bail!(Problem::new("no_night", message));
    };
    let job = BackgroundJob::for_run(run, &["night", "--night", date, "run"])?;
    let is_going = || run.is_locked(RunLock::Driver) && run.state().is_ok_and(|it| it.is_open());
    job.wait_until(START_PATIENCE, is_going);
    if !is_going() && run.state()?.has_work() {
        let output = job.output();
        bail!(Problem::new(
            "not_started",
            text::last_part(output.trim(), 1000)
        ));
    }
    Ok(())
}
