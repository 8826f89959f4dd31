//! Where the loop stands, and the one step that comes next. Most of its commands answer with this.

use anyhow::Result;

use super::guardrails::{self, LoopCounts};
use super::lines::Section;
use super::setup::Yushio;
use super::views::{DraftResult, RoundStep, YushioStatus};
use super::{inbox, wording};
use crate::engine::{Chat, ChatDriver, RunOwner};
use crate::model::{Notice, Reason, Stage, State, Task};
use crate::plan::TaskKind;
use crate::sys::text::Language;

impl Yushio {
    /// What waits for the user, and why the next round will not start, if it will not. It only reads.
    pub fn inbox(&self, language: Language) -> Result<(Vec<String>, Option<String>)> {
        let mut file = self.state_file()?;
        inbox::tick_settled(&mut file, &*self.run.state()?);
        let stop = guardrails::before_a_round(&file)?.map(|why| why.say(language).to_owned());
        Ok((file.items(Section::Inbox), stop))
    }

    pub fn loop_status(&self) -> Result<YushioStatus> {
        let report = self.status()?;
        let (mut file, state) = (self.state_file()?, self.run.state()?);
        // The user may have applied or merged work since. A sandbox may let this read the file and not write it.
        if inbox::tick_settled(&mut file, &state) {
            let _ = self.after_change();
        }
        // The user's typing pauses the hooks' hold, and the round's next command resumes it.
        if state.attended && Chat::current().is_some_and(|chat| chat.owns(&state)) {
            ChatDriver::of(&self.run).claim()?;
        }
        let (mut step, counts) = (step(&state), LoopCounts::of(&file)?);
        // `land` starts the CLI that the settings name as the checker.
        if step == RoundStep::Review && self.run.settings.reviewer.is_some() {
            step = RoundStep::Land;
        }
        let stop = match step {
            RoundStep::Resting => guardrails::before_a_round(&file)?,
            _ => guardrails::set_by_user(&file).map(|guardrail| guardrail.message),
        };
        let has_live_maker = state.in_hand().any(|task| state.has_live_worker(task));
        let diverged = report
            .notices
            .into_iter()
            .rev()
            .find_map(|notice| match notice {
                Notice::Diverged(paths) => Some(paths),
                _ => None,
            });
        let task = state.round_task();
        let answered = task.filter(|task| !task.words.is_empty());
        let worked = task.filter(|task| step == RoundStep::End && !is_idle(task));
        Ok(YushioStatus {
            name: self.place.name.clone(),
            other_loops: self.place.other_names(),
            goal: file.goal().to_owned(),
            branch: report.branch,
            step,
            round: task.and(counts.rounds.checked_add(1)),
            worktree: task.map(|task| self.run.worktree_of(task).path),
            answered: answered.map(|task| task.spec.title.clone()),
            given_work: task.and_then(wording::given_work),
            counts,
            check: file.check()?,
            triage: state
                .round
                .triage
                .clone()
                .filter(|_| step == RoundStep::Choose),
            result: worked.map(|task| DraftResult::of(&state, task)),
            inbox: file.items(Section::Inbox),
            watch: file.items(Section::Watch),
            decisions: report.decisions,
            unapplied: report.unapplied,
            diverged: diverged.unwrap_or_default(),
            next: wording::next(&self.place.command(), step, stop.is_some(), has_live_maker),
            stop,
            suggests_base_skill: false,
            file: self.place.state_file(),
            language: file.language,
        })
    }
}

pub fn step(state: &State) -> RoundStep {
    let (round, Some(task)) = (&state.round, state.round_task()) else {
        return RoundStep::Resting;
    };
    match task.stage {
        _ if awaits_triage(state, task) => RoundStep::Running,
        Stage::Working { .. } if task.has_given_up() => RoundStep::Land,
        // A review leaves no draft for the checker to read.
        Stage::Working { .. } if state.wants_review() && task.spec.kind != TaskKind::Review => {
            RoundStep::Review
        }
        Stage::Working { .. } if round.is_briefed => RoundStep::Land,
        Stage::Working { .. } if round.is_taken => RoundStep::Make,
        Stage::Working { .. } => RoundStep::Choose,
        Stage::Delivered if round.is_submitted => RoundStep::Running,
        Stage::Delivered if state.awaits_review(task) => RoundStep::Review,
        Stage::Delivered => RoundStep::Land,
        _ => RoundStep::End,
    }
}

pub fn awaits_triage(state: &State, task: &Task) -> bool {
    match task.stage {
        Stage::Assigned => true,
        Stage::Working { .. } => task.project_check.is_some() && state.round.triage.is_none(),
        _ => false,
    }
}

/// Whether the task's round took no work and changed nothing.
pub fn is_idle(task: &Task) -> bool {
    matches!(task.stage, Stage::Aside(Reason::Cancelled))
}
