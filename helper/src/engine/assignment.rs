//! A task that has been handed out: its worktree made ready, and its work taken back, whichever way it went.

use std::fs;

use anyhow::{Result, bail};

use super::branch::WorkBranch;
use super::policy::Policy;
use super::run::{Run, slug};
use super::{limits, local_files, merge};
use crate::model::{Answer, Attempt, Event, Left, LeftBecause, Setback, Stage, State, Task};
use crate::sys::file::{self, Lock};
use crate::sys::git::{Git, Oid};
use crate::sys::problem::Problem;
use crate::sys::text::{phrase, shell_word};
use crate::workspace::Worktree;

#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    run: &'a Run,
    id: &'a str,
}

impl<'a> Assignment<'a> {
    pub fn new(run: &'a Run, id: &'a str) -> Self {
        Self { run, id }
    }

    /// Puts the branch's tip in the task's worktree, set up, with the task's earlier attempt on top where that helps.
    pub fn prepare(self, policy: &dyn Policy) -> Result<()> {
        let Self { run, id } = self;
        let (worktree, _lock, task) = self.lock_worktree()?;
        match task.stage {
            Stage::Assigned => {}
            Stage::Working { .. } => return Ok(()),
            _ => bail!(Problem::new(
                "not_in_hand",
                phrase!(
                    "task {id} has not been handed out",
                    "任务 {id} 还没有交给执行者"
                )
            )),
        }
        let tip = WorkBranch::of(run).tip()?;
        let base = local_files::start_for(run, id, tip, policy.uncommitted_notes(&task)?)?;
        worktree.start_at(&base)?;
        for check in [&task.project_check, &task.spec.check]
            .into_iter()
            .flatten()
        {
            worktree.expect_check(check)?;
        }
        worktree.provision(&base, Some(&run.log_path(id)), &|| {
            limits::must_stop_task(run, policy, id)
        })?;
        if let Some(attempt) = task.attempt_to_carry() {
            let mut work = &attempt.commit;
            if task
                .mending()
                .is_some_and(|mend| mend.attempt.commit == *work)
            {
                work = task.counterexample().unwrap_or(work);
            }
            let carried = merge::replay(&run.git(), &base, &attempt.base, work)?;
            if carried.conflicts.is_empty() {
                worktree.lay_unstaged(&carried.tree)?;
                run.ignored_work(id).restore(&worktree)?;
            }
        }
        let is_assigned = |state: &State| {
            state
                .find(id)
                .is_some_and(|task| matches!(task.stage, Stage::Assigned))
        };
        run.record_if(
            is_assigned,
            Event::Prepared {
                id: id.to_owned(),
                base,
            },
        )
    }

    /// Takes a worker's tree and answer. From here on the work is under a ref, and only needs landing.
    pub fn deliver(self, answer: Option<Answer>) -> Result<()> {
        let Self { run, id } = self;
        let (worktree, _lock, task) = self.lock_worktree()?;
        let Stage::Working { base } = &task.stage else {
            return Ok(());
        };
        let attempt = self.save(&task, base, &worktree)?;
        run.update(|state| {
            let mut events = Vec::new();
            if matches!(state.task(id)?.stage, Stage::Working { .. }) {
                if let Some(answer) = answer {
                    events.push(Event::Answered {
                        id: id.to_owned(),
                        answer,
                    });
                }
                events.push(Event::Delivered {
                    id: id.to_owned(),
                    attempt,
                });
            }
            Ok(events)
        })?;
        // Only now: the end of a command that it left running wakes a chat's worker, which must find its task gone.
        worktree.end_processes();
        Ok(())
    }

    /// Takes the task from its worker and keeps the work. It is queued again, or on its last try blocked.
    pub fn set_back(self, setback: Setback) -> Result<()> {
        let Self { run, id } = self;
        let (worktree, _lock, task) = self.lock_worktree()?;
        if !task.is_in_hand() {
            return Ok(());
        }
        worktree.end_processes();
        let mut events = Vec::new();
        // Work that cannot be saved now stays in the worktree, whose next user tries again.
        if let Stage::Working { base } = &task.stage
            && let Ok(attempt) = self.save(&task, base, &worktree)
        {
            worktree.switch_to(base)?;
            events.push(Event::Delivered {
                id: id.to_owned(),
                attempt,
            });
        }
        run.update(|state| {
            let task = state.task(id)?;
            if !task.is_in_hand() {
                return Ok(Vec::new());
            }
            events.push(state.after(task, setback));
            Ok(events)
        })
    }

    /// The task's worktree, its lock, and the task as it is once that is held.
    fn lock_worktree(self) -> Result<(Worktree<'a>, Lock, Task)> {
        let worktree = self.run.worktree_of(self.run.state()?.task(self.id)?);
        let lock = worktree.lock()?;
        let task = self.run.state()?.task(self.id)?.clone();
        Ok((worktree, lock, task))
    }

    /// Puts what the worktree holds under a ref.
    fn save(self, task: &Task, base: &Oid, worktree: &Worktree) -> Result<Attempt> {
        let Self { run, id } = self;
        self.save_submodule_changes(task, worktree)?;
        let mut tree = worktree.stage_since(base)?;
        let mut ignored = worktree.ignored_work(&task.spec.describe())?;
        if run.state()?.header.workflow.takes_work_that_is_not_code() {
            let folder = Git::at(&worktree.path);
            tree = local_files::add_deliverables(run, &task.spec, &folder, tree, &mut ignored)?;
        }
        run.ignored_work(id).keep(worktree, &ignored)?;

        let git = run.git();
        let message = format!("attempt {} at task {id}: {}", task.starts, task.spec.title);
        let commit = git.commit_tree(&tree, &[base], &message)?;
        let kept = format!("refs/tao/{}/{}-{}", run.name, slug(id), task.starts);
        // Only tao writes this ref, so a lock file on it is a crash's.
        let _ = fs::remove_file(run.project.common_dir().join(format!("{kept}.lock")));
        git.run(&["update-ref", &kept, &commit])?;
        let size = git.change_size(base, &tree)?;
        Ok(Attempt {
            base: base.clone(),
            commit,
            kept,
            is_empty: size.files == 0,
            size: Some(size),
            ignored,
        })
    }

    /// No commit can hold them, so they are left for the user as a patch.
    fn save_submodule_changes(self, task: &Task, worktree: &Worktree) -> Result<()> {
        let patch = worktree.submodule_patch()?;
        if patch.is_empty() {
            return Ok(());
        }
        let path = self
            .run
            .log_path(self.id)
            .with_extension(format!("{}.patch", task.starts));
        file::write(&path, patch)?;
        let command = format!("git apply {}", shell_word(&path.to_string_lossy()));
        let left = Left {
            command,
            why: LeftBecause::Submodule,
        };
        self.run.record(Event::Left {
            id: Some(self.id.to_owned()),
            left,
        })
    }
}
