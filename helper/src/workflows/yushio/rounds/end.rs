//! The end of a round: the hooks let go, the round is written down, and the cheap sweep runs.

use std::fmt;

use anyhow::{Result, bail};
use serde::Serialize;

use super::guardrails::{self, CANCEL, Counts, Stop};
use super::standing::Fate;
use super::{Loop, Round, read_state};
use crate::engine::{self, Assignment, ChatDriver, RunLock, WorkBranch};
use crate::model::{Event, Failure, Halt, Outcome, Reason, Setback, Stage, Task};
use crate::sys::problem::Problem;
use crate::sys::text::{Language, clip, code_span, digest, one_line, say};
use crate::workflows::yushio::state::{self, Field, Section, State};
use crate::workflows::yushio::{Sweep, memory_folder};

#[derive(Debug, Serialize)]
pub struct Ended {
    /// The line in the run log. `None` when no round was under way.
    pub logged: Option<String>,
    pub idle: bool,
    #[serde(flatten)]
    pub counts: Counts,
    /// Why the next round will not start.
    pub stop: Option<String>,
    pub sweep: Sweep,
}

impl Loop {
    pub fn end(&self, spent_usd: Option<f64>) -> Result<Ended> {
        let _turn = self.turn()?;
        ChatDriver::of(&self.run).require_no_other()?;
        let round = self.round()?;
        if round.open && round.landing && self.run.is_locked(RunLock::Settle) {
            bail!(
                Problem::new("under_way", "the draft's checks are still running")
                    .next("tao yushio status --wait")
            );
        }
        let logged = round
            .open
            .then(|| self.close(spent_usd, false))
            .transpose()?;
        let (state, run) = (read_state(self.root())?, self.run.state()?);
        let counts = Counts::of(&state)?;
        let stop = Stop::by_user(self.root(), &state)
            .or(counts.limit())
            .map(|stop| stop.say(state.language()));
        let idle = run.find(&round.task).is_none_or(is_idle);
        Ok(Ended {
            logged,
            idle,
            counts,
            stop,
            sweep: self.sweep()?,
        })
    }

    /// On the loop's branch while that is ahead, so that what it has mended is not found again.
    fn sweep(&self) -> Result<Sweep> {
        let worktree = self.run.worktree(1);
        let is_ahead = self.run.state()?.unapplied().next().is_some();
        if is_ahead {
            let _worktree = worktree.lock()?;
            worktree.start_at(&WorkBranch::of(&self.run).tip()?)?;
        }
        let place = if is_ahead {
            &worktree.path
        } else {
            self.root()
        };
        let sweep = Sweep::of(place, self.root(), memory_folder(self.root(), None)?, None);
        worktree.remove()?;
        Ok(Sweep {
            limit: Some(5),
            ..sweep?
        })
    }

    /// Ends the open round, however far it got, and returns its line in the log. The caller holds the turn.
    pub(super) fn close(&self, spent_usd: Option<f64>, crashed: bool) -> Result<String> {
        if self.run.is_locked(RunLock::Settle) {
            engine::halt(&self.run, Halt::Stopped)?;
        }
        let _settled = self.run.lock(RunLock::Settle)?;
        let round = self.round()?;
        // Before the state is touched: if that cannot be read, the chat must be free to mend it.
        let given_up = self.give_up(&round);
        self.rest()?;
        given_up?;
        let run = self.run.state()?;
        let task = run.task(&round.task)?;
        let failure = failure(task);
        let fruitless = self.digests(task, &failure)?;
        let is_repeat = fruitless.iter().any(|one| round.fruitless.contains(one))
            || guardrails::differs_only_by_chance(&failure, &round.failure);
        let fate = Fate::of(&self.run, task)?;
        let line = self.edit(|state| {
            count(state, task, is_repeat, spent_usd);
            Ok(write_down(state, &round, task, &fate, spent_usd, crashed))
        })?;
        let (fruitless, failure) = if is_idle(task) {
            (round.fruitless, round.failure)
        } else {
            (fruitless, failure)
        };
        self.save(Round {
            task: round.task,
            fruitless,
            failure,
            ..Round::default()
        })?;
        Ok(line)
    }

    /// Settles a task that was never landed. Any draft is kept under a ref.
    fn give_up(&self, round: &Round) -> Result<()> {
        let (id, run) = (round.task.clone(), self.run.state()?);
        let task = run.task(&id)?;
        if !task.is_in_hand() && !matches!(task.stage, Stage::Queued) {
            return Ok(());
        }
        let worktree = self.run.worktree_of(task);
        let has_draft = match &task.stage {
            Stage::Working { base } => {
                worktree.exists()
                    && !round.awaits_triage(task)
                    && worktree.stage()? != self.run.git().tree_of(base)?
            }
            _ => task
                .attempt
                .as_ref()
                .is_some_and(|attempt| !attempt.is_empty),
        };
        if !has_draft && !round.taken && !round.briefed {
            return self.run.record(Event::SetAside {
                id,
                reason: Reason::Cancelled,
            });
        }
        Assignment::new(&self.run, &id).set_back(Setback::Interrupted)?;
        self.run.record(Event::Blocked {
            id,
            failure: Failure::Worker("The round ended before it was landed.".into()),
        })
    }

    /// What a round that got nowhere would have in common with a repeat of it.
    fn digests(&self, task: &Task, failure: &str) -> Result<Vec<String>> {
        if matches!(task.stage, Stage::Landed) {
            return Ok(Vec::new());
        }
        let draft = task
            .attempt
            .as_ref()
            .filter(|attempt| !attempt.is_empty)
            .map(|attempt| self.diff(attempt))
            .transpose()?;
        let changed_lines = |diff: String| {
            diff.lines()
                .filter(|line| line.starts_with(['+', '-', 'B']))
                .collect::<String>()
        };
        Ok([guardrails::gist(failure)]
            .into_iter()
            .chain(draft.map(changed_lines))
            .map(|text| digest(&text))
            .collect())
    }
}

fn is_idle(task: &Task) -> bool {
    matches!(task.stage, Stage::Aside(Reason::Cancelled))
}

/// Why a round got nowhere.
fn failure(task: &Task) -> String {
    match (&task.stage, task.failures.last()) {
        (Stage::Landed, _) | (_, None) => String::new(),
        (_, Some(Failure::Check(receipt))) if !receipt.failing.is_empty() => {
            receipt.failing.join(" ")
        }
        (_, Some(failure)) => format!(
            "{} {}",
            failure.remark(Language::En).text,
            failure.evidence()
        ),
    }
}

/// A line that cannot be read is left for the user to mend. It stops the next round, and costs no other count.
fn count(state: &mut State, task: &Task, is_repeat: bool, spent_usd: Option<f64>) {
    state.set(Field::LastRun, &state::now());
    if let (Some(spent), Ok(before)) = (spent_usd, state.dollars(Field::Spent)) {
        state.set(
            Field::Spent,
            &guardrails::dollars(before.unwrap_or(0.0) + spent),
        );
    }
    if is_idle(task) {
        return;
    }
    if let Ok(rounds) = state.count(Field::Rounds) {
        state.set(Field::Rounds, &rounds.saturating_add(1).to_string());
    }
    if let Ok(before) = state.count(Field::NoProgress) {
        let no_progress = match task.stage {
            Stage::Landed => 0,
            _ if is_repeat => before.saturating_add(1),
            _ => 1,
        };
        state.set(Field::NoProgress, &no_progress.to_string());
    }
}

/// Fills the inbox and the log, and returns the log's line.
fn write_down(
    state: &mut State,
    round: &Round,
    task: &Task,
    fate: &Fate,
    spent_usd: Option<f64>,
    crashed: bool,
) -> String {
    let language = state.language();
    state.hold(None);
    let mut parts = vec![language.pick("idle", "空闲").to_owned()];
    if !is_idle(task) {
        let (number, title, mark) = (
            state.count(Field::Rounds).unwrap_or(0),
            &task.spec.title,
            fate.outcome.mark(),
        );
        let place = fate
            .commit
            .as_ref()
            .map(|commit| commit.short())
            .or(fate.kept.as_deref())
            .unwrap_or_default();
        let said = one_line(&format!("{mark} \"{title}\" {place}"));
        let reasons = fate
            .reasons
            .iter()
            .map(|reason| clip(&one_line(reason), 300).into_owned());
        let left = fate.left.iter().map(|command| {
            format!(
                "{} {}",
                language.pick("For you to run:", "留给你运行："),
                code_span(command)
            )
        });
        let for_the_user: Vec<String> = reasons.chain(left).collect();
        if fate.outcome != Outcome::Verified || !for_the_user.is_empty() {
            state.add(
                Section::Inbox,
                &format!("{said} {}", for_the_user.join(" ")),
            );
        }
        parts = vec![say!(
            language,
            "round {number}: {said}",
            "第 {number} 轮：{said}"
        )];
        parts.extend(fate.commit.is_some().then(|| {
            match &round.verdict {
                Some(verdict) => {
                    format!(
                        "{} {}",
                        language.pick("checker:", "审查者："),
                        clip(&one_line(&verdict.why), 200)
                    )
                }
                None => language
                    .pick("no second agent reviewed it", "未经第二个代理审查")
                    .to_owned(),
            }
        }));
    }
    parts.extend(crashed.then(|| {
        language
            .pick(
                "cut short, and closed by the next round",
                "中途中断，由下一轮收尾",
            )
            .to_owned()
    }));
    parts.extend(
        spent_usd
            .map(guardrails::dollars)
            .map(|spent| say!(language, "{spent} (estimate)", "{spent}（估算）")),
    );
    let line = one_line(&parts.join("; "));
    state.add(Section::Log, &line);
    if let Some(limit) = Counts::of(state).ok().and_then(|counts| counts.limit()) {
        state.add(Section::Inbox, &limit.say(language));
    }
    line
}

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}\n{}",
            self.logged.as_deref().unwrap_or("No round was under way."),
            self.counts
        )?;
        write!(f, "{}", self.sweep)?;
        self.stop
            .iter()
            .try_for_each(|stop| writeln!(f, "{stop}\nnext: {CANCEL}"))
    }
}
