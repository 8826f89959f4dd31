//! Finding a night, and starting its background jobs.

use anyhow::Result;

use crate::engine::{BackgroundJob, Chat, Run, RunLock, RunOwner};
use crate::model::Workflow;
use crate::sys::file::Lock;
use crate::sys::problem::Problem;
use crate::sys::text::phrase;
use crate::workspace::Project;

/// The night named by its date, or else the latest.
pub fn open(project: &Project, name: Option<&str>) -> Result<Run> {
    let run = match name {
        Some(name) => Run::open(
            project,
            &format!("night-{}", name.trim_start_matches("night/")),
        )?,
        None => Run::latest(project, Workflow::Night)?,
    };
    let missing = || {
        let root = project.root.display();
        match name {
            Some(name) => phrase!(
                "{root} has no night {name}",
                "{root} 里没有 {name} 这次夜跑"
            ),
            None => phrase!("{root} has no night", "{root} 里还没有夜跑记录"),
        }
    };
    run.ok_or_else(|| {
        Problem::new("no_night", missing())
            .next("tao night start PLAN")
            .into()
    })
}

/// Held by the one process that is starting a night, or driving one to its end.
pub(super) fn alone(project: &Project) -> Result<Lock> {
    let busy = || {
        Problem::new(
            "busy",
            phrase!(
                "another tao process is starting or driving a night in this repository",
                "另一个 tao 进程正在这个仓库里启动或执行夜跑"
            ),
        )
    };
    Ok(
        Lock::try_take(&project.common_dir().join("tao/locks/night.lock"))?
            .ok_or_else(|| busy().next("tao night status"))?,
    )
}

/// Starts one of the night's hidden commands in the background.
pub(super) fn start_job(run: &Run, command: &str) -> Result<BackgroundJob> {
    let date = run.name.trim_start_matches("night-");
    BackgroundJob::for_run(run, &["night", "--night", date, command])
}

/// A night, as the verbs that every run has see it.
pub struct Night(pub Run);

impl RunOwner for Night {
    fn run(&self) -> &Run {
        &self.0
    }

    fn resume_command(&self) -> Option<String> {
        let run = &self.0;
        if run.is_locked(RunLock::Driver) {
            return None;
        }
        let is_latest = open(&run.project, None).is_ok_and(|latest| latest.name == run.name);
        Some(if is_latest && Chat::current().is_some() {
            "tao night next --resume".to_owned()
        } else {
            let date = run.name.trim_start_matches("night-");
            format!("tao night --night {date} run")
        })
    }
}
