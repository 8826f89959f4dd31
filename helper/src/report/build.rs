//! A run's state, turned into the report that every page and status is made from.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::view::{Decision, Entry, Remark, Report};
use super::{action, left, reason, review};
use crate::model::{
    Activity, Driver, Evidence, Failure, Notice, Outcome, Phase, Reason, Setback, Stage, State,
    Statuses, Task,
};
use crate::plan::{Grade, TaskKind};
use crate::sys::text::Language;

/// What a report needs to know that the journal does not.
pub struct RunFacts<'a> {
    pub name: &'a str,
    /// How a person calls git on the project.
    pub git: String,
    pub has_headless_driver: bool,
    pub now: Timestamp,
}

/// Where a run's PLAN.md, PROGRESS.md and WAKEUP.md are, from the checkout's root.
pub fn pages_dir(run_name: &str) -> PathBuf {
    match run_name.strip_prefix("night-") {
        Some(date) => Path::new(".claude/night").join(date),
        None => Path::new(".claude/tao").join(run_name),
    }
}

impl Report {
    pub fn new(state: &State, facts: &RunFacts, language: Language) -> Self {
        let view = TaskView {
            state,
            statuses: Statuses::new(state),
            language,
        };
        let tasks: Vec<Entry> = state.tasks().map(|task| view.entry(task)).collect();
        let mut decisions = Vec::new();
        for (task, entry) in state.tasks().zip(&tasks) {
            if task.needs_a_decision() {
                let unblocks = if task.is_landed() {
                    0
                } else {
                    state.held_up_by(task)
                };
                decisions.push(Decision::about(entry, unblocks));
            }
        }
        decisions.sort_by_key(|decision| {
            (
                Reverse(decision.unblocks),
                decision.outcome == Outcome::Confirm,
            )
        });

        let totals = view.statuses.totals();
        let mut notices = state.notices.clone();
        let is_halted = matches!(state.phase, Phase::Halted(_));
        if is_halted && !state.is_checked_whole && state.commits.len() > 1 && totals.verified > 0 {
            notices.push(Notice::NotCheckedTogether);
        }
        let night = facts.name.strip_prefix("night-").map(str::to_owned);
        let needs_a_driver =
            night.is_some() && state.is_open() && state.driver == Some(Driver::Headless);
        Self {
            branch: state.header.branch.clone(),
            language,
            phase: state.phase.clone(),
            wait: state.wait(facts.now),
            is_abandoned: needs_a_driver && !facts.has_headless_driver,
            totals,
            tasks,
            decisions,
            left: left::of_the_run(state),
            notices,
            cost_usd: (!state.spending.is_empty()).then(|| state.spent_usd()),
            unapplied: state.count_unapplied(),
            is_all_on_branches: state
                .unapplied_tasks()
                .iter()
                .all(|id| left::is_on_a_branch(state, id)),
            base: state.took_in.clone(),
            page: pages_dir(facts.name).join("WAKEUP.md"),
            git: facts.git.clone(),
            night,
        }
    }
}

impl Entry {
    /// One task of a run's report.
    pub fn new(state: &State, task: &Task) -> Self {
        TaskView {
            state,
            statuses: Statuses::new(state),
            language: state.terms.language,
        }
        .entry(task)
    }
}

struct TaskView<'a> {
    state: &'a State,
    statuses: Statuses<'a>,
    language: Language,
}

impl<'a> TaskView<'a> {
    fn entry(&self, task: &'a Task) -> Entry {
        let (spec, activity) = (&task.spec, self.statuses.activity(task));
        let mut entry = Entry {
            id: spec.id.clone(),
            title: spec.title.clone(),
            revision: task.revision,
            status: self.statuses.of(task),
            outcome: task.outcome(),
            activity,
            commit: task.commit().cloned(),
            size: task.kept_attempt().and_then(|attempt| attempt.size),
            reasons: self.reasons(task),
            proof: None,
            receipts: Vec::new(),
            review: None,
            review_in_short: None,
            summary: None,
            accepted: task.accepted,
            is_routine: task.is_routine(),
            is_extra: spec.is_extra,
            is_proposal: task.is_proposal(),
            files: spec.files.clone(),
            notes: Vec::new(),
            findings: None,
            rests_on: Vec::new(),
            cause: None,
            options: Vec::new(),
            actions: action::actions(self.state, task, self.language),
            kept: task.kept_attempt().map(|attempt| attempt.kept.clone()),
            left: left::of_a_task(self.state, task, activity == Activity::Settled),
            grade: spec.grade,
            caveat: spec.caveat.clone(),
            check: spec.check.clone(),
            depends: spec.depends.clone(),
            session: task.session.clone(),
            cost_usd: task.cost_usd,
        };
        if let Some(answer) = &task.answer
            && (entry.outcome != Outcome::Untouched || task.is_held())
        {
            entry.notes = answer.notes.clone();
            if spec.kind == TaskKind::Review {
                entry.findings = Some(answer.text.clone()).filter(|text| !text.is_empty());
            } else if task.is_landed() || task.is_held() {
                entry.summary = answer.summary();
            }
        }
        entry.notes.extend(left::refused_tools(task, self.language));
        match (&task.stage, &task.landing, task.failures.last()) {
            (Stage::Landed, Some(landing), _) => {
                self.add_evidence(&mut entry, task, &landing.evidence)
            }
            (Stage::Aside(Reason::Held(held)), ..) => {
                self.add_evidence(&mut entry, task, &held.evidence)
            }
            (Stage::Blocked, _, Some(failure)) => self.add_ways_forward(&mut entry, task, failure),
            _ => {}
        }
        entry
    }

    fn add_evidence(&self, entry: &mut Entry, task: &Task, evidence: &Evidence) {
        entry.proof = evidence
            .proof
            .as_ref()
            .map(|proof| proof.say(self.language));
        entry.size = evidence.size;
        entry.review = review::summary(task, self.language);
        entry.review_in_short = review::in_short(task, self.language);
        if !evidence.doubts.is_empty() {
            let defence = review::defence(task, self.language);
            entry
                .reasons
                .extend(defence.into_iter().map(|line| Remark::new(line, None)));
        }
        entry.receipts = evidence.receipts.clone();
        for earlier in self.state.dependencies(task) {
            if earlier.outcome() == Outcome::Confirm {
                entry.rests_on.push(earlier.id().to_owned());
            }
        }
    }

    /// The worker's own account of the cause and the options comes first, and tao's guesses fill the gaps.
    fn add_ways_forward(&self, entry: &mut Entry, task: &Task, failure: &Failure) {
        let answer = task.answer.clone().unwrap_or_default();
        entry.cause = match failure {
            // The reason is the failure itself, and is shown already.
            Failure::GaveUp(reason) if !reason.is_empty() => None,
            _ if answer.reasons.is_empty() => Some(failure.likely_cause(self.language).to_owned()),
            _ => Some(answer.reasons.join(" ")),
        };
        entry.options = task.hints().into_iter().map(str::to_owned).collect();
        if entry.options.len() < 2 {
            let others = entry.actions.iter().take(3).skip(entry.options.len());
            entry
                .options
                .extend(others.map(|action| action.label.clone()));
        }
    }

    /// Why a task is not ✅.
    fn reasons(&self, task: &'a Task) -> Vec<Remark> {
        let language = self.language;
        if task.is_proposal() {
            return vec![reason::proposal(task, language)];
        }
        let reason = match (&task.stage, &task.landing) {
            (Stage::Landed, Some(landing)) => {
                return self.remarks(&landing.reasons, &landing.evidence);
            }
            (Stage::Blocked, _) => return self.why_blocked(task),
            (Stage::Aside(reason @ Reason::Held(held)), _) => {
                let assumptions = task.assumptions.iter().cloned().map(Reason::Assumption);
                let reasons: Vec<Reason> =
                    [reason.clone()].into_iter().chain(assumptions).collect();
                return self.remarks(&reasons, &held.evidence);
            }
            (Stage::Aside(reason), _) => reason.clone(),
            _ if task.is_in_hand() && self.state.is_open() => Reason::UnderWay,
            _ if task.accepted => Reason::Skipped,
            _ if task.spec.grade == Grade::Red => {
                Reason::Red(task.spec.caveat.clone().unwrap_or_default())
            }
            _ => match (self.statuses.obstacle(task), &task.setback) {
                (Some(id), _) => Reason::WaitsOn(id.to_owned()),
                (None, Some(Setback::Failed(failure))) => {
                    return vec![Reason::CutShort.remark(language), failure.remark(language)];
                }
                (None, _) if task.attempt.is_some() => Reason::CutShort,
                (None, _) => Reason::NotReached,
            },
        };
        vec![reason.remark(language)]
    }

    fn remarks(&self, reasons: &[Reason], evidence: &Evidence) -> Vec<Remark> {
        let language = self.language;
        let mut remarks: Vec<Remark> = reasons.iter().map(|it| it.remark(language)).collect();
        for doubt in &evidence.doubts {
            remarks.push(Remark::new(doubt.say(language), doubt.detail()));
        }
        remarks
    }

    /// What was tried, and how each try failed. Only the last one's output is shown.
    fn why_blocked(&self, task: &Task) -> Vec<Remark> {
        let mut remarks: Vec<Remark> = task
            .failures
            .iter()
            .map(|failure| failure.remark(self.language))
            .collect();
        if let Some(last) = remarks.pop() {
            remarks.retain(|earlier| earlier.text != last.text);
            for earlier in &mut remarks {
                earlier.detail = None;
            }
            remarks.push(last);
        }
        // A review's words are shown as its findings.
        if let Some(answer) = &task.answer
            && !answer.text.is_empty()
            && task.spec.kind != TaskKind::Review
        {
            remarks.push(Reason::Tried(answer.text.clone()).remark(self.language));
        }
        if let Some(attempt) = &task.attempt
            && !attempt.ignored.is_empty()
        {
            remarks.push(Reason::Ignored(attempt.ignored.clone()).remark(self.language));
        }
        if task.commit().is_some() {
            remarks.push(Reason::EarlierStays.remark(self.language));
        }
        remarks
    }
}
