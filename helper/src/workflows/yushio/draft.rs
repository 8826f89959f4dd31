//! The middle of a round: choosing the work, the maker's brief, and the checker's review.

use anyhow::{Result, bail};

use super::lines::Field;
use super::policy::RoundPolicy;
use super::setup::Yushio;
use super::state::{self, StateFile};
use super::status::awaits_triage;
use super::views::YushioStatus;
use super::{inbox, refusals, wording};
use crate::engine::{self, Assignment, Brief, Reviewer, Rounds, Subagents};
use crate::model::{Spec, Stage, State, Task};
use crate::plan::TaskKind;
use crate::sys::text::{one_line, phrase};

impl Yushio {
    /// Names the round's one piece of work.
    pub fn take(&self, title: &str, details: &str, kind: TaskKind) -> Result<YushioStatus> {
        let (_lock, state) = self.lock_own_round()?;
        let title = one_line(title);
        refusals::require_text(&title, "TITLE")?;
        let task = self.task_to_draft(&state)?;
        if let Some(work) = wording::given_work(task) {
            bail!(self.place.refusal("answered", work, "status"));
        }
        let goal = StateFile::edit(&self.place, |file| {
            if let Some(item) = inbox::waiting(file, &title) {
                bail!(refusals::work_is_in_inbox(&self.place.command(), &item));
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
            kind,
            ..task.spec.clone()
        })?;
        self.loop_status()
    }

    /// What the maker is told.
    pub fn brief(&self) -> Result<Brief> {
        let (_lock, state) = self.lock_own_round()?;
        let brief = engine::brief(
            &self.run,
            self.task_to_draft(&state)?.id(),
            &RoundPolicy::of(&state),
        )?;
        Rounds::of(&self.run).mark_briefed()?;
        Ok(brief)
    }

    /// Takes the draft from its maker, so that what is reviewed is what would land, and says how to review it.
    pub fn review(&self) -> Result<Brief> {
        let (_lock, state) = self.lock_own_round()?;
        let id = &state.round.task;
        if !state.task(id)?.is_delivered() {
            self.task_to_draft(&state)?;
            Subagents::of(&self.run).require_no_live_worker(id)?;
            Assignment::new(&self.run, id).deliver(None)?;
        }
        let mut brief = Reviewer::new(&self.run, id).brief(&RoundPolicy::of(&state))?;
        if self.place.name.is_some() {
            let tao = self.place.command();
            brief.text +=
                &format!("\nThis loop has a name, so give your verdict with `{tao} verdict`.\n");
        }
        Ok(brief)
    }

    pub fn verdict(&self, passes: bool, quote: &str, why: &str) -> Result<YushioStatus> {
        let (_lock, state) = self.lock_own_round()?;
        Reviewer::new(&self.run, &state.round.task).record_verdict(passes, quote, why)?;
        self.loop_status()
    }

    /// The round's task. It refuses before triage has ended, and after the draft has been handed in.
    fn task_to_draft<'a>(&self, state: &'a State) -> Result<&'a Task> {
        let task = state.task(&state.round.task)?;
        if awaits_triage(state, task) {
            let message = phrase!("triage is still running", "开工前的检查还在运行");
            bail!(self.place.refusal("not_ready", message, "status --wait"));
        }
        if !matches!(task.stage, Stage::Working { .. }) {
            let message = phrase!("this round has had its draft", "本轮的草稿已经交上来了");
            bail!(self.place.refusal("not_in_hand", message, "status"));
        }
        Ok(task)
    }
}
