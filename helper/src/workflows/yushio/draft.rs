//! The middle of a round: choosing the work, the maker's brief, and the checker's review.

use anyhow::{Result, bail, ensure};

use super::policy::RoundPolicy;
use super::setup::Yushio;
use super::state::{self, Field, StateFile};
use super::status::awaits_triage;
use super::views::YushioStatus;
use crate::engine::{self, Assignment, Brief, Reviewer, Rounds, Subagents};
use crate::model::{Spec, Stage, State, Task};
use crate::sys::problem::Problem;
use crate::sys::text::one_line;

impl Yushio {
    /// Names the round's one piece of work.
    pub fn take(&self, title: &str, details: &str) -> Result<YushioStatus> {
        let (_lock, state) = self.lock_own_round()?;
        let title = one_line(title);
        ensure!(
            !title.is_empty(),
            Problem::new(Problem::USAGE, "the work has no title")
        );
        let task = task_to_draft(&state)?;
        if !task.words.is_empty() {
            let message = format!(
                "this round's work is what the user has answered: {}",
                task.spec.title
            );
            bail!(Problem::new("answered", message).next("tao yushio status"));
        }
        let goal = StateFile::edit(self.root(), |file| {
            if let Some(item) = file.waiting(&title) {
                let message = format!("that is waiting for the user, and is not retried: {item}");
                bail!(Problem::new("in_inbox", message).next("take other work, or tao yushio end"));
            }
            file.hold(Some(&title));
            file.set(Field::LastRun, &state::now());
            Ok(file.goal().to_owned())
        })?;
        let details = format!("{details}\n\nThis is one round of a loop whose goal is: {goal}")
            .trim()
            .to_owned();
        Rounds::of(&self.run).take(Spec {
            title,
            details,
            ..task.spec.clone()
        })?;
        self.loop_status()
    }

    /// What the maker is told.
    pub fn brief(&self) -> Result<Brief> {
        let (_lock, state) = self.lock_own_round()?;
        let brief = engine::brief(
            &self.run,
            task_to_draft(&state)?.id(),
            &RoundPolicy(&state.round),
        )?;
        Rounds::of(&self.run).mark_briefed()?;
        Ok(brief)
    }

    /// Takes the draft from its maker, so that what is reviewed is what would land, and says how to review it.
    pub fn review(&self) -> Result<Brief> {
        let (_lock, state) = self.lock_own_round()?;
        let id = &state.round.task;
        if !state.task(id)?.is_delivered() {
            task_to_draft(&state)?;
            Subagents::of(&self.run).require_no_live_worker(id)?;
            Assignment::new(&self.run, id).deliver(None)?;
        }
        Reviewer::new(&self.run, id).brief(&RoundPolicy(&state.round))
    }

    pub fn verdict(&self, passes: bool, quote: &str, why: &str) -> Result<YushioStatus> {
        let (_lock, state) = self.lock_own_round()?;
        Reviewer::new(&self.run, &state.round.task).record_verdict(passes, quote, why)?;
        self.loop_status()
    }
}

/// The round's task. It refuses before triage has ended, and after the draft has been handed in.
fn task_to_draft(state: &State) -> Result<&Task> {
    let task = state.task(&state.round.task)?;
    ensure!(
        !awaits_triage(state, task),
        Problem::new("not_ready", "triage is still running").next("tao yushio status --wait")
    );
    ensure!(
        matches!(task.stage, Stage::Working { .. }),
        Problem::new("not_in_hand", "this round has had its draft").next("tao yushio status")
    );
    Ok(task)
}
