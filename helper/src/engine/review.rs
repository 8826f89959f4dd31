//! The second agent, which did not make an attempt and sets out to refute it.
//!
//! It works between delivery and the landing queue, in the task's worktree. The attempt is under a ref by then, and is
//! what lands, so nothing that the agent does there can change it. A chat's sub-agent and a headless one get the same
//! brief, and their answers take the same way into the journal. The commands that they offer as evidence are run later,
//! on the commit that is to land.

use anyhow::{Result, bail, ensure};

use super::brief::{Brief, attempt_diff, findings_to_show, review_brief};
use super::budget::SMALL_CHANGE_USD;
use super::policy::Policy;
use super::run::Run;
use super::worker::{self, AgentCall, Job};
use super::{limits, quotation};
use crate::agent::{Ending, Reply};
use crate::model::{Attempt, Event, Ground, Halt, Mode, Review, ReviewStage, State, Task};
use crate::syntax::paths;
use crate::sys::git::{ChangeKind, Oid};
use crate::sys::problem::Problem;
use crate::sys::text::{one_line, phrase};
use crate::workspace::Worktree;

const LEAST_EXPLANATION_BYTES: usize = 20;

#[derive(Clone, Copy)]
pub struct Reviewer<'a> {
    run: &'a Run,
    id: &'a str,
}

impl<'a> Reviewer<'a> {
    pub fn new(run: &'a Run, id: &'a str) -> Self {
        Self { run, id }
    }

    /// Whether the chat that drives the run must start a sub-agent to review the task. tao itself starts another CLI.
    pub fn is_for_the_chat(run: &Run, state: &State, task: &Task) -> bool {
        state.awaits_review(task) && run.settings.reviewer.is_none()
    }

    /// Readies the worktree for a chat's second agent, and says what to do in it.
    pub fn brief(self, policy: &dyn Policy) -> Result<Brief> {
        let (task, attempt) = self.delivered()?;
        let worktree = self.run.worktree_of(&task);
        let _lock = worktree.lock()?;
        self.prepare(&worktree, &attempt, policy)?;
        let began = Event::ReviewBegan {
            id: self.id.to_owned(),
            sub_agent: None,
        };
        let is_first = |state: &State| {
            state
                .find(self.id)
                .is_some_and(|task| matches!(task.review, ReviewStage::NotBegun))
        };
        self.run.record_if(is_first, began)?;
        review_brief(self.run, &task, &attempt, self.run.state()?.round.is_open)
    }

    /// Takes a chat's second agent's last message, unless the review is over.
    pub fn record_answer(self, message: &str) -> Result<()> {
        let worktree = self.run.worktree_of(self.run.state()?.task(self.id)?);
        let _lock = worktree.lock()?;
        if !self.run.state()?.task(self.id)?.is_under_review() {
            return Ok(());
        }
        self.finish(&worktree, Review::parse(message))
    }

    /// Takes a verdict that is given by command, and refuses one that does not quote the attempt. A refutation stands.
    pub fn record_verdict(self, passes: bool, quote: &str, why: &str) -> Result<()> {
        let (task, attempt) = self.delivered()?;
        let (quote, summary) = (one_line(quote), one_line(why));
        ensure!(
            task.finished_review().is_none_or(Review::passes),
            Problem::new(
                "refuted",
                phrase!("this draft has been refuted", "这份草稿已被驳回")
            )
            .next("tao yushio land")
        );
        ensure!(
            summary.len() >= LEAST_EXPLANATION_BYTES,
            Problem::new(
                "unexplained",
                phrase!(
                    "explain the change in a sentence; one that you cannot explain fails",
                    "请用一句话解释这个改动；解释不了就应判为不通过"
                )
            )
        );
        // A fault may show in a caller or in what was asked, but only the change itself can bear out a pass.
        let is_quoted = quotation::is_of_change(&attempt_diff(self.run, &attempt)?, &quote)
            || (!passes
                && (quotation::is_of_task(&task, &quote)
                    || quotation::is_of_file(&self.run.git(), &attempt.commit, &quote)));
        if !is_quoted {
            bail!(
                Problem::new(
                    "not_quoted",
                    phrase!(
                        "the draft's changes do not say \"{quote}\"",
                        "草稿的改动里没有“{quote}”"
                    )
                )
                .next(phrase!(
                    "quote exactly a whole line that the draft adds or removes",
                    "请逐字引用草稿新增或删除的一整行"
                ))
            );
        }
        // No process is ended here, since the shell that gives this verdict is among the worktree's.
        let worktree = self.run.worktree_of(&task);
        let _lock = worktree.lock()?;
        take_back(&worktree, &attempt)?;
        self.record(Review {
            verdict: Some(passes),
            summary,
            quotes: vec![quote],
            ..Review::default()
        })
    }

    /// For a chat's second agent that is gone without an answer. Another may start.
    pub(super) fn lose(self) -> Result<()> {
        if let Ok((task, attempt)) = self.delivered() {
            let worktree = self.run.worktree_of(&task);
            let _lock = worktree.lock()?;
            if worktree.exists() {
                worktree.end_processes();
                take_back(&worktree, &attempt)?;
            }
        }
        let is_under_review =
            |state: &State| state.find(self.id).is_some_and(Task::is_under_review);
        self.run.record_if(
            is_under_review,
            Event::ReviewLost {
                id: self.id.to_owned(),
            },
        )
    }

    /// Has a headless agent review the task, if that is still due. A fault here costs the review, never the run.
    pub(super) fn run_headless(self, budget_usd: Option<f64>, policy: &dyn Policy) -> Result<()> {
        let worktree = self.run.worktree_of(self.run.state()?.task(self.id)?);
        let _lock = worktree.lock()?;
        let state = self.run.state()?;
        if !state.awaits_review(state.task(self.id)?) {
            return Ok(());
        }
        match self.ask(&worktree, budget_usd, policy) {
            Err(error) if !limits::is_disk_full(self.run) => {
                self.record(Review::without_verdict(&format!("{error:#}")))
            }
            result => result,
        }
    }

    fn ask(self, worktree: &Worktree, budget_usd: Option<f64>, policy: &dyn Policy) -> Result<()> {
        let Self { run, id } = self;
        let (task, attempt) = self.delivered()?;
        let state = run.state()?;
        let agent = run
            .settings
            .reviewer
            .clone()
            .map_or_else(|| worker::agent_of(&state), Ok)?;
        let mut reply = Reply::from(Ending::Budget);
        if state
            .budget_left_usd()
            .is_none_or(|left| left >= SMALL_CHANGE_USD)
        {
            self.prepare(worktree, &attempt, policy)?;
            let call = AgentCall {
                run,
                id,
                agent: &agent,
                job: Job::Review,
                budget_usd,
                policy,
            };
            reply = call.ask(&review_brief(run, &task, &attempt, false)?.text)?;
        }
        // Trouble that the workers share holds the run up. Trouble with another CLI or model costs only the review.
        let shares_trouble = worker::is_workers_agent(&state, &agent);
        let must_wait = match &reply.ending {
            Ending::Cancelled => true,
            Ending::UsageLimit { .. } => shares_trouble,
            Ending::Unavailable(_) => {
                shares_trouble && state.waits_in_a_row < state.terms.api_tries
            }
            Ending::Fatal(_) => shares_trouble && run.settings.reviewer_model.is_none(),
            _ => false,
        };
        if must_wait {
            worktree.end_processes();
            take_back(worktree, &attempt)?;
            return worker::wait_or_halt(run, &reply.ending);
        }
        let review = match reply.ending {
            Ending::Answered => Review::parse(&reply.answer),
            // Without a pass the task would fail, and lack of money is no fault of its.
            Ending::Budget if state.terms.mode == Mode::Strict => {
                return limits::halt(run, Halt::Budget);
            }
            Ending::Budget => Review::without_verdict("The budget ran out."),
            Ending::TurnLimit => Review::without_verdict("It reached the turn limit."),
            Ending::UsageLimit { .. } | Ending::Cancelled => {
                Review::without_verdict("It reached a usage limit.")
            }
            Ending::Failed(why) | Ending::Unavailable(why) | Ending::Fatal(why) => {
                Review::without_verdict(&why)
            }
        };
        self.finish(worktree, review)
    }

    /// The task and the attempt that waits to land.
    fn delivered(self) -> Result<(Task, Attempt)> {
        let state = self.run.state()?;
        let task = state.task(self.id)?;
        match &task.attempt {
            Some(attempt) if task.is_delivered() => Ok((task.clone(), attempt.clone())),
            _ => bail!(
                Problem::new(
                    "no_draft",
                    phrase!("no draft is waiting for a verdict", "没有等待审查的草稿")
                )
                .next(format!("tao {} status", state.header.workflow.name()))
            ),
        }
    }

    fn prepare(self, worktree: &Worktree, attempt: &Attempt, policy: &dyn Policy) -> Result<()> {
        if !worktree.exists() {
            worktree.start_at(&attempt.commit)?;
        }
        worktree.switch_to(&attempt.commit)?;
        let log = self.run.log_path(self.id);
        worktree.provision(&attempt.commit, Some(&log), &|| {
            limits::must_stop_task(self.run, policy, self.id)
        })?;
        Ok(())
    }

    /// Records a review, less each quotation that is not true. The caller holds the worktree's lock.
    fn finish(self, worktree: &Worktree, mut review: Review) -> Result<()> {
        let (task, attempt) = self.delivered()?;
        worktree.end_processes();
        let left_behind = take_back(worktree, &attempt)?;
        let diff = attempt_diff(self.run, &attempt)?;
        let answer = self.run.state()?.answer_in_place_of_work(&task);
        review.quotes.retain(|quote| match answer {
            Some(answer) => quotation::is_of_text(answer, quote),
            None => quotation::is_of_change(&diff, &one_line(quote)),
        });
        review
            .objections
            .retain(|objection| match &objection.ground {
                Ground::Missing(words) => quotation::is_of_task(&task, words),
                Ground::Fails(_) => true,
            });
        review
            .asked_in
            .take_if(|words| !quotation::is_of_task(&task, words));
        if review.asked_in.is_some() {
            review.shown = findings_to_show(self.run, &task, &attempt)?;
        }
        review.tests = self.keep_tests(&review, &attempt, &left_behind)?;
        self.record(review)
    }

    /// Saves the files that the agent's commands may need. Its edits to the code are dropped, so they can fake no failure.
    fn keep_tests(
        self,
        review: &Review,
        attempt: &Attempt,
        left_behind: &Oid,
    ) -> Result<Option<Oid>> {
        let git = self.run.git();
        let mut tests = Vec::new();
        for change in git.changes(&attempt.commit, left_behind)? {
            let is_needed = |command: &str| match change.kind {
                ChangeKind::Added => {
                    paths::is_test(&change.path) || command.contains(paths::stem(&change.path))
                }
                ChangeKind::Modified => paths::is_test(&change.path),
                ChangeKind::Deleted | ChangeKind::Renamed { .. } => false,
            };
            if review.commands().any(is_needed) {
                tests.push(change.path);
            }
        }
        if tests.is_empty() {
            return Ok(None);
        }
        let tree = git.overlay(&attempt.commit, left_behind, &tests)?;
        let commit = git.commit_tree(&tree, &[&attempt.commit], "The second agent's tests")?;
        git.run(&["update-ref", &format!("{}-review", attempt.kept), &commit])?;
        Ok(Some(commit))
    }

    fn record(self, review: Review) -> Result<()> {
        self.run.record(Event::Reviewed {
            id: self.id.to_owned(),
            review,
        })
    }
}

/// Puts the worktree back as the attempt has it, and returns the tree that the agent left there.
fn take_back(worktree: &Worktree, attempt: &Attempt) -> Result<Oid> {
    let left_behind = worktree.stage_since(&attempt.commit)?;
    worktree.switch_to(&attempt.commit)?;
    Ok(left_behind)
}
