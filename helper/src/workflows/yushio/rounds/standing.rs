//! Where the loop stands, and the one step that comes next. Most of its commands answer with this.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::guardrails::{self, CANCEL, Counts, Stop};
use super::{Loop, Round, read_state};
use crate::engine::{Chat, ChatDriver, Run, WorkBranch};
use crate::model::{AnswerStatus, Notice, Outcome, Reason, Receipt, Stage, Task};
use crate::report::{Entry, Remark};
use crate::sys::git::Oid;
use crate::sys::text::{self, Language, clip, counted, one_line};
use crate::workflows::yushio::state::{self, Field, Section};

pub const START_CHECKER: &str = "start a new sub-agent, on another model if you can, with: Run `tao yushio review` and follow it.";
const LISTED: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Between rounds.
    Resting,
    /// The check is running, for triage or on the draft.
    Running,
    Choose,
    Make,
    Review,
    Land,
    End,
}

#[derive(Debug, Serialize)]
pub struct Standing {
    pub goal: String,
    pub branch: String,
    pub step: Step,
    /// The number of the round under way, and the folder where its draft is made.
    pub round: Option<u32>,
    pub worktree: Option<PathBuf>,
    #[serde(flatten)]
    pub counts: Counts,
    pub check: Option<String>,
    /// The check on the branch's tip, as this round found it.
    pub triage: Option<Receipt>,
    /// What became of this round's draft.
    #[serde(flatten)]
    pub fate: Option<Fate>,
    pub inbox: Vec<String>,
    pub watch: Vec<String>,
    /// Commits that wait for `tao apply`.
    pub unapplied: usize,
    /// Files in which the user's branch conflicts with the loop's, so that it has not been taken in.
    pub diverged: Vec<String>,
    /// Why the next round will not start.
    pub stop: Option<String>,
    pub next: &'static str,
}

#[derive(Debug, Serialize)]
pub struct Fate {
    pub outcome: Outcome,
    pub commit: Option<Oid>,
    pub reasons: Vec<String>,
    /// The ref that holds a draft which did not land.
    pub kept: Option<String>,
    /// Commands that only the user may run.
    pub left: Vec<String>,
}

impl Fate {
    pub(super) fn of(run: &Run, task: &Task) -> Result<Self> {
        let entry = Entry::new(&*run.state()?, task);
        let told = |remark: &Remark| {
            let detail = remark
                .detail
                .as_deref()
                .map(|detail| format!(" {}", text::last_part(detail, 400)));
            format!("{}{}", remark.text, detail.unwrap_or_default())
        };
        let (reasons, left) = (
            entry.reasons.iter().map(told).collect(),
            entry.left.into_iter().map(|left| left.command).collect(),
        );
        Ok(Self {
            outcome: entry.outcome,
            commit: entry.commit,
            reasons,
            kept: entry.kept,
            left,
        })
    }
}

impl Loop {
    pub fn standing(&self) -> Result<Standing> {
        WorkBranch::of(&self.run).notice_merges()?;
        let (state, round, run) = (read_state(self.root())?, self.round()?, self.run.state()?);
        // The user's typing pauses the hooks' hold, and the round's next command resumes it.
        if run.attended && Chat::current().is_some_and(|chat| chat.owns(&run)) {
            ChatDriver::of(&self.run).claim()?;
        }
        let counts = Counts::of(&state)?;
        let task = run.find(&round.task).filter(|_| round.open);
        let step = task.map_or(Step::Resting, |task| step(&round, task));
        let by_user = Stop::by_user(self.root(), &state);
        let stop = by_user
            .or(counts.limit().filter(|_| task.is_none()))
            .map(|stop| stop.say(state.language()));
        let next = match step {
            Step::Resting if stop.is_some() => CANCEL,
            Step::Resting => {
                "tao yushio begin: now for the first round, afterwards when the schedule fires"
            }
            Step::Running => "tao yushio status --wait",
            _ if stop.is_some() => "tao yushio end",
            _ if task.is_some_and(|task| run.has_live_worker(task)) => {
                "end your turn: the maker wakes you when it returns"
            }
            Step::Choose => {
                "triage, then tao yushio take 'one piece of work', or with nothing to do: tao yushio end"
            }
            Step::Make => "start a sub-agent with: Run `tao yushio brief` and follow it.",
            Step::Review => START_CHECKER,
            Step::Land => "tao yushio land, by the chat and not by the checker",
            Step::End => "tao yushio end --spent-usd N",
        };
        let is_settled = |task: &&Task| {
            step == Step::End && !matches!(task.stage, Stage::Aside(Reason::Cancelled))
        };
        let items = |section| {
            state
                .items(section)
                .into_iter()
                .map(str::to_owned)
                .collect()
        };
        let diverged = run.notices.iter().filter_map(|notice| {
            if let Notice::Diverged(paths) = notice {
                Some(paths)
            } else {
                None
            }
        });
        Ok(Standing {
            goal: state.get(Field::Goal).unwrap_or_default().to_owned(),
            branch: run.header.branch.clone(),
            step,
            round: task.map(|_| counts.rounds.saturating_add(1)),
            worktree: task.map(|task| self.run.worktree_of(task).path),
            counts,
            check: state.check()?,
            triage: round.triage.clone().filter(|_| step == Step::Choose),
            fate: task
                .filter(is_settled)
                .map(|task| Fate::of(&self.run, task))
                .transpose()?,
            inbox: items(Section::Inbox),
            watch: items(Section::Watch),
            unapplied: run.unapplied().count(),
            diverged: diverged.flatten().cloned().collect(),
            stop,
            next,
        })
    }
}

fn step(round: &Round, task: &Task) -> Step {
    // There is nothing to review when the maker has given up or changed nothing.
    let is_void = task
        .answer
        .as_ref()
        .is_some_and(|answer| answer.status == Some(AnswerStatus::Blocked))
        || (matches!(task.stage, Stage::Delivered)
            && task
                .attempt
                .as_ref()
                .is_some_and(|attempt| attempt.is_empty));
    match task.stage {
        Stage::Working { .. } | Stage::Delivered if is_void => Step::Land,
        _ if round.awaits_triage(task) => Step::Running,
        Stage::Working { .. } if round.briefed => Step::Review,
        Stage::Working { .. } if round.taken => Step::Make,
        Stage::Working { .. } => Step::Choose,
        Stage::Delivered if round.landing => Step::Running,
        Stage::Delivered if round.briefed && round.verdict.is_none() => Step::Review,
        Stage::Delivered => Step::Land,
        _ => Step::End,
    }
}

impl Standing {
    /// Whether the round's draft went to the inbox.
    pub fn is_refused(&self) -> bool {
        self.fate.as_ref().is_some_and(|fate| fate.commit.is_none())
    }

    fn lists(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (title, items) in [
            (
                "inbox, waiting for the user and not to be retried",
                &self.inbox,
            ),
            ("watch list", &self.watch),
        ] {
            if !items.is_empty() {
                writeln!(f, "{title} ({}):", items.len())?;
            }
            items
                .iter()
                .rev()
                .take(LISTED)
                .try_for_each(|item| writeln!(f, "- {}", clip(&one_line(item), 200)))?;
            if items.len() > LISTED {
                writeln!(f, "- the rest are in {}", state::FILE)?;
            }
        }
        if !self.diverged.is_empty() {
            writeln!(
                f,
                "the user's newest commits conflict with {} in {}",
                self.branch,
                self.diverged.join(", ")
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            rounds,
            max_iter,
            no_progress,
            max_stalls,
            ..
        } = self;
        let budget = self
            .budget_usd
            .map(|budget| format!(" of {}", guardrails::dollars(budget)))
            .unwrap_or_default();
        let spent = guardrails::dollars(self.spent_usd_estimate);
        write!(
            f,
            "rounds {rounds} of {max_iter}; no progress {no_progress} of {max_stalls}; spent {spent}{budget} (estimate)"
        )
    }
}

impl fmt::Display for Standing {
    /// The whole picture between rounds and for triage; after that, only what is new.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if matches!(self.step, Step::Resting | Step::Choose) {
            let round = self
                .round
                .map_or("Loop".into(), |round| format!("Round {round}"));
            writeln!(
                f,
                "{round} on {}: {}\n{}",
                self.branch, self.goal, self.counts
            )?;
            self.worktree
                .iter()
                .try_for_each(|path| writeln!(f, "worktree: {}", path.display()))?;
            match (&self.triage, &self.check) {
                (Some(ran), _) if ran.passed() => {
                    writeln!(f, "check passes: {}", ran.summary(Language::En))?
                }
                (Some(ran), _) => writeln!(
                    f,
                    "check fails: {}\n{}",
                    ran.summary(Language::En),
                    text::last_part(ran.output.trim_end(), 1500)
                )?,
                (None, None) => writeln!(f, "there is no check, so nothing will be committed")?,
                (None, Some(_)) => {}
            }
            self.lists(f)?;
        }
        if let Some(Fate {
            outcome,
            commit,
            reasons,
            ..
        }) = &self.fate
        {
            let place = commit
                .as_ref()
                .map_or("not committed; it goes to the inbox".into(), |commit| {
                    format!("commit {}", commit.short())
                });
            writeln!(
                f,
                "{} {}: {place}",
                outcome.mark(),
                outcome.name(Language::En)
            )?;
            reasons
                .iter()
                .try_for_each(|reason| writeln!(f, "  {}", clip(&one_line(reason), 300)))?;
        }
        match self.step {
            Step::Running => writeln!(f, "the check is still running")?,
            Step::Resting | Step::End if self.unapplied > 0 => {
                writeln!(
                    f,
                    "{} not yet applied; on the user's word: tao apply",
                    counted(self.unapplied, "commit")
                )?;
            }
            _ => {}
        }
        self.stop
            .iter()
            .try_for_each(|stop| writeln!(f, "{stop}"))?;
        writeln!(f, "next: {}", self.next)
    }
}
