//! Carrying out the user's word on a task.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};

use super::assignment::Assignment;
use super::branch::WorkBranch;
use super::chat::Chat;
use super::run::{Run, RunLock, slug};
use super::{landing, lifecycle, recheck};
use crate::model::{Attempt, Driver, Event, Outcome, Reason, Ruling, Setback, Stage, State, Task};
use crate::plan::Grade;
use crate::report::{self, CHECK_TO_FILL_IN, WORDS_TO_FILL_IN};
use crate::sys::git::{Merge, Oid};
use crate::sys::problem::Problem;
use crate::sys::process;
use crate::sys::text::phrase;

const RECALL_PATIENCE: Duration = Duration::from_mins(1);

/// One task that the user is ruling on.
#[derive(Clone, Copy)]
pub struct Decider<'a> {
    pub run: &'a Run,
    pub id: &'a str,
    /// The task's revision when the user looked at it, if they say.
    pub seen: Option<u64>,
}

impl Decider<'_> {
    pub fn carry_out(self, ruling: &Ruling) -> Result<()> {
        Chat::require_the_user(phrase!("an answer", "如何答复"))?;
        let state = self.run.state()?;
        // tao cannot end a chat's sub-agent.
        if matches!(ruling, Ruling::Drop)
            && state.driver == Some(Driver::Headless)
            && self.task_as_seen(&state)?.is_in_hand()
        {
            self.recall()?;
            return Self { seen: None, ..self }.carry_out(ruling);
        }
        let task = self.task(&state)?;
        let is_reverted = matches!(task.stage, Stage::Aside(Reason::Reverted));
        let is_dropped = matches!(task.stage, Stage::Aside(Reason::Dropped));
        let id = self.id.to_owned();
        match ruling {
            Ruling::Redo { word, check } => self.redo(word.as_deref(), check.as_deref()),
            Ruling::Take { without_check } => self.take(*without_check),
            Ruling::Accept => self.record(Event::Accepted { id }),
            Ruling::Drop | Ruling::Revert if is_reverted => Ok(()),
            Ruling::Drop if is_dropped && task.commit().is_none() => Ok(()),
            // An answer, or work on local files alone, has no commit to undo.
            Ruling::Revert if task.is_landed() && task.commit().is_none() => {
                self.carry_out(&Ruling::Drop)
            }
            Ruling::Drop if task.commit().is_none() => self.record(Event::SetAside {
                id,
                reason: Reason::Dropped,
            }),
            Ruling::Drop | Ruling::Revert => self.revert(),
            Ruling::Undo if is_reverted => self.take(task.was_taken_without_check()),
            Ruling::Undo if is_dropped || task.accepted => self.record(Event::Undone { id }),
            Ruling::Undo => bail!(Problem::new(
                "nothing_to_undo",
                phrase!(
                    "task {id} is neither accepted, dropped nor reverted",
                    "任务 {id} 没有被接受、放弃或撤销过，没有可收回的答复"
                )
            )),
        }
    }

    /// Ends the work on a task in hand, which keeps its attempt.
    fn recall(self) -> Result<()> {
        let Self { run, id, .. } = self;
        run.record(Event::Recalled {
            id: id.to_owned(),
            reason: Some(Reason::Dropped),
        })?;
        if let Some(_no_driver) = run.try_lock(RunLock::Driver)? {
            Assignment::new(run, id).set_back(Setback::Interrupted)?;
        }
        let is_over = |state: Arc<State>| state.in_hand().all(|task| task.id() != id);
        if !process::wait_until(RECALL_PATIENCE, || run.state().is_ok_and(is_over)) {
            let message = phrase!(
                "task {id} is still ending, and is dropped as soon as it has",
                "任务 {id} 还在收尾，结束后就会被放弃"
            );
            bail!(Problem::new("in_hand", message));
        }
        Ok(())
    }

    fn task_as_seen(self, state: &State) -> Result<&Task> {
        let (id, task) = (self.id, state.task(self.id)?);
        if self.seen.is_some_and(|seen| seen != task.revision) {
            let message = phrase!(
                "task {id} has changed since you looked at it; nothing was done",
                "任务 {id} 在你查看之后又有变化，这次没有执行"
            );
            bail!(Problem::new("stale", message).next(phrase!("look again", "请重新查看")));
        }
        Ok(task)
    }

    /// The task, provided that it is as the user saw it and no worker has it.
    fn task(self, state: &State) -> Result<&Task> {
        let (id, task) = (self.id, self.task_as_seen(state)?);
        if task.is_in_hand() {
            let message = phrase!("task {id} is being worked on", "任务 {id} 正在进行中");
            bail!(Problem::new("in_hand", message));
        }
        Ok(task)
    }

    fn record(self, event: Event) -> Result<()> {
        self.run
            .update(|state| self.task(state).map(|_| vec![event]))
    }

    fn redo(self, word: Option<&str>, check: Option<&str>) -> Result<()> {
        let state = self.run.state()?;
        self.require_real_words(&state, word, check)?;
        if let Some(check) = check.or(self.task(&state)?.spec.check.as_deref())
            && !self.run.project.allows(check)
        {
            let message = phrase!(
                "the check `{check}` breaks an iron rule",
                "检查 `{check}` 违反铁律"
            );
            let next = phrase!("give another with --check", "用 --check 换一个");
            bail!(Problem::new("refused", message).next(next));
        }
        self.run.update(|state| {
            let mut events = Vec::new();
            let mut spec = self.task(state)?.spec.clone();
            if let Some(check) = check {
                spec.check = Some(check.to_owned());
                events.push(Event::Queued(spec));
            }
            events.push(Event::Requeued {
                id: self.id.to_owned(),
                word: word.map(str::to_owned),
            });
            for dependant in state.dependants(self.id) {
                if matches!(
                    dependant.stage,
                    Stage::Landed | Stage::Blocked | Stage::Aside(Reason::Held(_))
                ) {
                    events.push(Event::Requeued {
                        id: dependant.id().to_owned(),
                        word: None,
                    });
                }
            }
            Ok(events)
        })
    }

    /// Refuses what would start a worker for nothing: no words, a command's placeholder, or the name of another choice.
    fn require_real_words(
        self,
        state: &State,
        word: Option<&str>,
        check: Option<&str>,
    ) -> Result<()> {
        let id = self.id;
        let is_missing = match word {
            Some(word) => word.trim().is_empty() || WORDS_TO_FILL_IN.contains(&word),
            None => self.task(state)?.spec.grade == Grade::Red,
        };
        if is_missing || check == Some(CHECK_TO_FILL_IN) {
            let message = phrase!(
                "put in your own words for task {id} first",
                "请先写上你对任务 {id} 的答复"
            );
            bail!(Problem::usage(message));
        }
        if let Some(word) = word
            && Ruling::is_named_by(word)
        {
            let message = phrase!(
                "\"{word}\" is a choice of yours, and tells a worker nothing",
                "“{word}”是你的选择，不是给执行者的说明"
            );
            let accept = report::command(state, id, &Ruling::Accept);
            let next = phrase!(
                "{accept} (or --take, or --drop); or say what the worker should do",
                "{accept}（或 --take、--drop）；或者写清楚要执行者做什么"
            );
            bail!(Problem::usage(message).next(next));
        }
        Ok(())
    }

    fn take(self, without_check: bool) -> Result<()> {
        let Self { run, id, .. } = self;
        self.move_the_branch(|state| {
            let task = self.task(&state)?;
            if task.is_landed() {
                return Ok(());
            }
            if task.kept_attempt().is_none() {
                let message = phrase!(
                    "task {id} has no kept attempt to take",
                    "任务 {id} 没有可采用的尝试"
                );
                bail!(Problem::new("no_attempt", message));
            }
            landing::take(run, task, without_check)?;
            // Taking it was the decision, unless the checks have found something against it.
            run.update(|state| {
                let now = state.task(id)?;
                let is_settled = now.outcome() == Outcome::Confirm
                    && !now.has_evidence_against()
                    && !matches!(task.stage, Stage::Aside(Reason::Reverted));
                let id = id.to_owned();
                Ok(Vec::from_iter(is_settled.then_some(Event::Accepted { id })))
            })
        })
    }

    /// Undoes a task with one more commit on the work branch. `tao apply` then leaves the task out, or carries the undoing.
    fn revert(self) -> Result<()> {
        let Self { run, id, .. } = self;
        self.move_the_branch(|state| {
            let (task, git, branch) = (self.task(&state)?, run.git(), WorkBranch::of(run));
            if state.commits.iter().all(|(owner, _)| owner != id) {
                let message = phrase!(
                    "task {id} has no finished commit to revert",
                    "任务 {id} 没有可撤销的提交"
                );
                bail!(Problem::new("not_landed", message));
            }
            branch.require_not_checked_out()?;
            let tip = branch.tip()?;
            let Merge { tree, conflicts } = branch.without_task(id, git.tree_of(&tip)?)?;
            if !conflicts.is_empty() {
                bail!(later_work_in_the_way(&state, id, &conflicts));
            }
            let message = format!("revert: {}\n\nTao-Task: {id}", task.spec.title);
            let commit = git.commit_tree(&tree, &[&tip], &message)?;
            let attempt = self.keep_reverted_work(task, &tip, &commit)?;
            branch.move_tip(&tip, &commit)?;

            let mut events = vec![
                Event::Reverted {
                    id: id.to_owned(),
                    commit,
                },
                Event::Kept {
                    id: id.to_owned(),
                    attempt,
                },
            ];
            for dependant in state.dependants(id) {
                if dependant.is_landed() {
                    events.push(Event::Demoted {
                        id: dependant.id().to_owned(),
                        reason: Reason::RestsOnReverted(id.to_owned()),
                    });
                }
            }
            run.update(|_| Ok(events))
        })
    }

    /// The step back from `reverted` to `tip`, as an attempt that the user can take again.
    fn keep_reverted_work(self, task: &Task, tip: &Oid, reverted: &Oid) -> Result<Attempt> {
        let git = self.run.git();
        let message = format!("task {} before its revert: {}", self.id, task.spec.title);
        let commit = git.commit_tree(&git.tree_of(tip)?, &[reverted], &message)?;
        let kept = format!("refs/tao/{}/{}-reverted", self.run.name, slug(self.id));
        git.run(&["update-ref", &kept, &commit])?;
        let size = git.change_size(reverted, &commit)?;
        Ok(Attempt {
            base: reverted.clone(),
            commit,
            kept,
            is_empty: size.files == 0,
            size: Some(size),
            ignored: Vec::new(),
        })
    }

    /// Runs `change` under the landing lock, and then makes sure of the other tasks on the new tip.
    fn move_the_branch(self, change: impl FnOnce(Arc<State>) -> Result<()>) -> Result<()> {
        let run = self.run;
        let landing = run.lock(RunLock::Landing)?;
        WorkBranch::of(run).finish_advance()?;
        change(run.state()?)?;
        // An open run checks its tip when it ends.
        if !run.state()?.is_open() {
            recheck::check_tip(run, &|| false)?;
        }
        drop(landing);
        lifecycle::tidy(run)
    }
}

fn later_work_in_the_way(state: &State, id: &str, paths: &[String]) -> Problem {
    let owners = state.commits.iter().rev().map(|(owner, _)| owner.as_str());
    let later: Vec<&str> = owners.take_while(|owner| *owner != id).collect();
    let (paths, later) = (paths.join(", "), later.join(", "));
    let message = phrase!(
        "later tasks changed the same lines of {paths}; nothing was reverted",
        "之后的任务改动了 {paths} 的同一处，所以没有撤销"
    );
    Problem::new("conflict", message).next(phrase!(
        "revert the one in the way first, among {later}",
        "先撤销与它冲突的任务，可能是：{later}"
    ))
}
