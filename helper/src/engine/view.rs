//! A run's state, turned into the report that every page and status is made from.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use super::Run;
use crate::model::{
    Activity, Answer, Doubt, Driver, Failure, Left, LeftBecause, Notice, Outcome, Phase, Reason,
    Setback, Stage, State, Task, Totals, Workflow,
};
use crate::plan::{Grade, TaskKind};
use crate::report::{Decision, Entry, Remark, Report};
use crate::sys::text::Language;

impl Run {
    /// From the journal alone: it starts no git. Call [`Self::notice_merges`] first where the user may have merged by hand.
    pub fn report(&self) -> Result<Report> {
        Ok(self.view(&*self.state()?))
    }

    pub fn report_in(&self, language: Language) -> Result<Report> {
        let mut state = State::clone(&*self.state()?);
        state.terms.language = language;
        Ok(self.view(&state))
    }

    /// One task of the report.
    pub fn entry(&self, id: &str) -> Result<Entry> {
        let state = self.state()?;
        Ok(entry(&state, state.task(id)?, &state.stranded()))
    }

    /// Where PLAN.md, PROGRESS.md and WAKEUP.md are, from the checkout's root.
    pub fn pages_dir(&self, state: &State) -> PathBuf {
        match state.header.workflow {
            Workflow::Night => PathBuf::from(".claude/night").join(self.label()),
            _ => PathBuf::from(".claude/tao").join(&self.name),
        }
    }

    fn is_abandoned(&self, state: &State) -> bool {
        let is_night_under_way =
            state.header.workflow == Workflow::Night && state.phase == Phase::Open;
        is_night_under_way && state.driver == Some(Driver::Headless) && !self.is_driven_headless()
    }

    fn label(&self) -> &str {
        self.name.trim_start_matches("night-")
    }

    pub(super) fn view(&self, state: &State) -> Report {
        let (language, stranded) = (state.terms.language, state.stranded());
        let tasks: Vec<Entry> = state
            .tasks
            .iter()
            .map(|task| entry(state, task, &stranded))
            .collect();
        let mut decisions = Vec::new();
        for (task, entry) in state
            .tasks
            .iter()
            .zip(&tasks)
            .filter(|(task, _)| task.needs_a_decision())
        {
            let frees = if entry.outcome == Outcome::Confirm {
                0
            } else {
                state.held_up_by(task)
            };
            decisions.push(Decision::about(entry, task.is_suspect(), frees, language));
        }
        decisions.sort_by_key(|decision| {
            (
                Reverse(decision.unblocks),
                decision.outcome == Outcome::Confirm,
            )
        });
        Report {
            branch: state.header.branch.clone(),
            language,
            phase: state.phase.clone(),
            wait: state.wait(),
            totals: state.totals(),
            tasks,
            decisions,
            left: for_the_user(&state.left),
            notices: state
                .notices
                .iter()
                .cloned()
                .chain(state.unchecked_notice())
                .collect(),
            cost_usd: (!state.spending.is_empty()).then(|| state.spent_usd()),
            unapplied: state.unapplied().count(),
            base: state.header.base.clone(),
            page: self.pages_dir(state).join("WAKEUP.md"),
            git: self.project.git_for_people(),
            is_abandoned: self.is_abandoned(state),
            night: (state.header.workflow == Workflow::Night).then(|| self.label().to_owned()),
        }
    }
}

impl State {
    /// Much cheaper than a whole report.
    pub fn totals(&self) -> Totals {
        let (mut totals, stranded) = (Totals::default(), self.stranded());
        self.tasks
            .iter()
            .for_each(|task| totals.add(task.outcome(), self.activity(task, &stranded)));
        totals
    }

    fn unchecked_notice(&self) -> Option<Notice> {
        let is_due = matches!(self.phase, Phase::Halted(_))
            && !self.is_checked_whole
            && self.commits.len() > 1;
        (is_due
            && self
                .tasks
                .iter()
                .any(|task| task.outcome() == Outcome::Verified))
        .then_some(Notice::NotCheckedTogether)
    }

    fn activity(&self, task: &Task, stranded: &HashSet<&str>) -> Activity {
        match task.stage {
            _ if matches!(self.phase, Phase::Halted(_)) => Activity::Settled,
            Stage::Queued if !stranded.contains(task.id()) => Activity::Queued,
            _ if task.is_in_hand() => Activity::Running,
            _ => Activity::Settled,
        }
    }
}

impl Task {
    fn is_suspect(&self) -> bool {
        use Doubt::{AlreadyFailing, BuildOnly, CannotTell, NoCheck, Review};
        let is_mild = |doubt: &Doubt| {
            matches!(
                doubt,
                Review | NoCheck | BuildOnly { .. } | CannotTell { .. } | AlreadyFailing { .. }
            )
        };
        let is_fault = |reason: &Reason| {
            matches!(
                reason,
                Reason::BrokenLater(_)
                    | Reason::RestsOnReverted(_)
                    | Reason::Rechecked(_)
                    | Reason::Partial(_)
            )
        };
        self.landing.as_ref().is_some_and(|landing| {
            !landing.evidence.doubts.iter().all(is_mild) || landing.reasons.iter().any(is_fault)
        })
    }

    pub fn needs_a_decision(&self) -> bool {
        let passed_review = self.spec.kind == TaskKind::Review
            && self
                .answer
                .as_ref()
                .is_some_and(|answer| answer.verdict == Some(true))
            && !self.is_suspect();
        !self.accepted
            && match self.stage {
                Stage::Landed => self.outcome() == Outcome::Confirm && !passed_review,
                Stage::Queued => self.spec.grade == Grade::Red,
                Stage::Blocked | Stage::Aside(Reason::CheckRefused { .. }) => true,
                _ => false,
            }
    }
}

fn entry(state: &State, task: &Task, stranded: &HashSet<&str>) -> Entry {
    let (language, spec, outcome) = (state.terms.language, &task.spec, task.outcome());
    let landing = task
        .landing
        .as_ref()
        .filter(|_| matches!(task.stage, Stage::Landed));
    let answer = task
        .answer
        .as_ref()
        .filter(|_| outcome != Outcome::Untouched);
    let failure = task.failures.last().filter(|_| outcome == Outcome::Blocked);
    let is_doubtful = |id: &&String| {
        state
            .find(id)
            .is_some_and(|other| other.outcome() == Outcome::Confirm)
    };
    Entry {
        id: spec.id.clone(),
        title: spec.title.clone(),
        outcome,
        activity: state.activity(task, stranded),
        commit: task.commit().cloned(),
        reasons: reasons(state, task, stranded),
        proof: landing
            .and_then(|landing| landing.evidence.proof.as_ref())
            .map(|proof| proof.say(language)),
        receipts: landing
            .map(|landing| landing.evidence.receipts.clone())
            .unwrap_or_default(),
        summary: answer
            .filter(|_| landing.is_some() && spec.kind != TaskKind::Review)
            .and_then(Answer::summary),
        accepted: task.accepted,
        notes: answer
            .map(|answer| answer.notes.clone())
            .unwrap_or_default(),
        findings: answer
            .filter(|_| spec.kind == TaskKind::Review)
            .map(|answer| answer.text.clone())
            .filter(|text| !text.is_empty()),
        rests_on: if landing.is_some() {
            ancestry(state, task)
                .into_iter()
                .filter(is_doubtful)
                .cloned()
                .collect()
        } else {
            Vec::new()
        },
        cause: failure.and_then(|failure| cause(task, failure, language)),
        options: failure
            .map(|failure| options(task, failure, language))
            .unwrap_or_default(),
        kept: task
            .attempt
            .as_ref()
            .filter(|attempt| !attempt.is_empty)
            .map(|attempt| attempt.kept.clone()),
        left: left_by(task, state.activity(task, stranded)),
        grade: spec.grade,
        check: spec.check.clone(),
        depends: spec.depends.clone(),
        session: task.session.clone(),
        cost_usd: task.cost_usd,
    }
}

fn reasons(state: &State, task: &Task, stranded: &HashSet<&str>) -> Vec<Remark> {
    let language = state.terms.language;
    let only = |reason: Reason| vec![reason.remark(language)];
    match (&task.stage, &task.landing) {
        (Stage::Landed, Some(landing)) => {
            let doubts = landing
                .evidence
                .doubts
                .iter()
                .map(|doubt| Remark::new(doubt.say(language), doubt.detail()));
            landing
                .reasons
                .iter()
                .map(|reason| reason.remark(language))
                .chain(doubts)
                .collect()
        }
        (Stage::Blocked, _) => tries(task, language)
            .into_iter()
            .chain(task.commit().map(|_| Reason::EarlierStays.remark(language)))
            .collect(),
        (Stage::Aside(reason), _) => only(reason.clone()),
        _ if task.is_in_hand() && state.phase == Phase::Open => only(Reason::UnderWay),
        _ if task.accepted => only(Reason::Skipped),
        _ if task.spec.grade == Grade::Red => {
            only(Reason::Red(task.spec.caveat.clone().unwrap_or_default()))
        }
        _ => match (obstacle(state, task, stranded), &task.setback) {
            (Some(id), _) => only(Reason::WaitsOn(id.to_owned())),
            (None, Some(Setback::Failed(failure))) => {
                vec![Reason::CutShort.remark(language), failure.remark(language)]
            }
            (None, _) if task.starts > 0 && task.attempt.is_some() => only(Reason::CutShort),
            (None, _) => only(Reason::NotReached),
        },
    }
}

/// The task that a stranded one waits on.
fn obstacle<'a>(state: &'a State, task: &'a Task, stranded: &HashSet<&str>) -> Option<&'a str> {
    stranded.get(task.id())?;
    let dependency = task
        .spec
        .depends
        .iter()
        .map(String::as_str)
        .find(|id| stranded.contains(id));
    dependency.or_else(|| {
        state
            .phase_holder()
            .filter(|holder| holder.spec.phase < task.spec.phase)
            .map(Task::id)
    })
}

/// What was tried, and how each try failed. Only the last one's output is shown.
fn tries(task: &Task, language: Language) -> Vec<Remark> {
    let account = task
        .answer
        .as_ref()
        .filter(|answer| !answer.text.is_empty());
    let account = account.map(|answer| Reason::Tried(answer.text.clone()).remark(language));
    let mut failures: Vec<Remark> = task
        .failures
        .iter()
        .map(|failure| failure.remark(language))
        .collect();
    let last = failures.pop();
    let differs = |earlier: &Remark| last.as_ref().is_none_or(|last| last.text != earlier.text);
    let earlier: Vec<Remark> = failures
        .into_iter()
        .filter(differs)
        .map(|earlier| Remark {
            detail: None,
            ..earlier
        })
        .collect();
    earlier.into_iter().chain(last).chain(account).collect()
}

fn cause(task: &Task, failure: &Failure, language: Language) -> Option<String> {
    let workers = task
        .answer
        .as_ref()
        .map(|answer| answer.reasons.join(" "))
        .filter(|reasons| !reasons.is_empty());
    match failure {
        Failure::GaveUp(reason) if !reason.is_empty() => None,
        _ => workers.or_else(|| Some(failure.likely_cause(language).to_owned())),
    }
}

fn options(task: &Task, failure: &Failure, language: Language) -> Vec<String> {
    let own = task
        .answer
        .iter()
        .flat_map(|answer| answer.options.iter().cloned());
    let mut options: Vec<String> = own.take(3).collect();
    let stock = failure.options(language).map(String::from);
    match options.len() {
        0 => options.extend(stock),
        1 => options.extend(stock.into_iter().skip(1)),
        _ => {}
    }
    options
}

/// Everything that a task depends on, however indirectly.
fn ancestry<'a>(state: &'a State, task: &'a Task) -> Vec<&'a String> {
    let (mut found, mut seen): (Vec<&String>, HashSet<&String>) = (
        task.spec.depends.iter().collect(),
        task.spec.depends.iter().collect(),
    );
    let mut next = 0;
    while let Some(&id) = found.get(next) {
        found.extend(
            state
                .find(id)
                .iter()
                .flat_map(|task| &task.spec.depends)
                .filter(|&id| seen.insert(id)),
        );
        next += 1;
    }
    found
}

/// The plan's own command comes last, and not while the work that it follows is missing.
fn left_by(task: &Task, activity: Activity) -> Vec<Left> {
    let mut left = for_the_user(&task.left);
    let is_due = activity == Activity::Settled && task.outcome() != Outcome::Blocked;
    let planned = task
        .spec
        .left
        .clone()
        .filter(|command| is_due && left.iter().all(|left| left.command != *command));
    left.extend(planned.map(|command| Left {
        command,
        why: LeftBecause::Prepared,
    }));
    left
}

fn for_the_user(left: &[Left]) -> Vec<Left> {
    left.iter()
        .filter(|left| left.is_for_the_user())
        .cloned()
        .collect()
}
