//! What each event does to a run's state.

use std::mem;
use std::sync::Arc;

use jiff::Timestamp;

use super::answer::Answer;
use super::event::{Attempt, CommitCopy, DisplacedWork, Driver, Event, Rebase, Setback, Spec};
use super::failure::Failure;
use super::left::{Left, LeftBecause};
use super::mend::Mend;
use super::notice::{Notice, Phase};
use super::reason::Reason;
use super::review::ReviewStage;
use super::round::{Round, RoundEvent};
use super::state::{Advance, State};
use super::task::{Displacement, GivenUp, Stage, Task};
use super::timeline::{Happening, Moment};
use crate::plan::Grade;
use crate::sys::git::Oid;

impl State {
    /// The match has no wildcard, so a new event does not compile until it has a meaning here.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn apply(&mut self, at: Timestamp, event: Event) {
        match event {
            Event::Terms(terms) => {
                // That the old check failed says nothing of a new one.
                if terms.check != self.terms.check {
                    self.drop_notices(|notice| matches!(notice, Notice::CheckAlreadyFails(_)));
                }
                self.terms = terms;
            }
            Event::Driven(driver) => self.open_under(at, driver),
            Event::Attended(attended) => self.attended = attended,
            Event::Bedtime(fingerprint) => self.bedtime = Some(fingerprint),
            Event::Noticed(branch @ Notice::BranchMade { .. }) => self.notices.push(branch),
            Event::Noticed(notice) => {
                self.drop_notices(|old| mem::discriminant(old) == mem::discriminant(&notice));
                self.notices.push(notice);
            }
            Event::Rehearsing => {
                self.rehearsed = false;
                self.drop_notices(Notice::is_from_rehearsal);
            }
            Event::Rehearsed => self.rehearsed = true,
            Event::Sandboxed(sandboxed) => self.sandboxed = Some(sandboxed),
            Event::Waiting(wait) => {
                self.wait = Some(wait);
                self.waits_in_a_row += 1;
                self.log(at, None, Happening::Waiting(wait));
            }
            Event::TookIn(commit) => self.rest_on(commit),
            Event::Rebased(rebase) => self.rebase(at, rebase),
            Event::Copied(copies) => self.copies.extend(copies),
            Event::Applied(commits) => self.applied.extend(commits),
            Event::Inherited(commits) => self.commits.extend(commits),
            Event::Merged(commits) => self.merged = commits.into_iter().collect(),
            Event::CheckedWhole => self.is_checked_whole = true,
            Event::Halted(halt) => {
                self.phase = Phase::Halted(halt.clone());
                self.log(at, None, Happening::Halted(halt));
            }
            Event::Finished => {
                self.phase = Phase::Finished;
                self.log(at, None, Happening::Finished);
            }
            Event::Round(step) => self.step_round(at, step),

            Event::Queued(spec) => self.queue(spec),
            Event::Assigned { id, slot } => {
                self.edit(&id, |task| task.assign(slot));
                self.log(at, Some(id), Happening::Started);
            }
            Event::Bound { id, agent } => {
                let start = self.find(&id).map_or(0, |task| task.starts);
                self.edit(&id, |task| task.agents.push(agent.clone()));
                self.workers.insert(agent, (id, start));
            }
            Event::Unbound { agent } => {
                self.workers.remove(&agent);
            }
            Event::Prepared { id, base } => {
                self.edit(&id, |task| task.stage = Stage::Working { base })
            }
            Event::Session { id, session } => self.edit(&id, |task| {
                task.session = Some(session);
                task.session_usd = 0.0;
            }),
            Event::Spent { id, usd, review } => {
                self.spending.push((at, usd));
                self.drop_notices(|notice| matches!(notice, Notice::NoCost));
                self.edit(&id, |task| task.spend(usd, review));
            }
            Event::Left { id: Some(id), left } => {
                self.edit(&id, |task| add_once(&mut task.left, left))
            }
            Event::Left { id: None, left } => add_once(&mut self.left, left),
            Event::Answered { id, answer } => {
                self.waits_in_a_row = 0;
                self.edit(&id, |task| task.take_answer(answer));
            }
            Event::Delivered { id, attempt } => self.edit(&id, |task| task.deliver(attempt)),
            Event::ReviewBegan { id, sub_agent } => self.edit(&id, |task| {
                task.agents.extend(sub_agent.clone());
                task.review = ReviewStage::UnderWay { sub_agent };
            }),
            Event::ReviewLost { id } => self.edit(&id, |task| {
                task.review = ReviewStage::NotBegun;
                task.interruptions += 1;
            }),
            Event::Reviewed { id, review } => {
                self.waits_in_a_row = 0;
                self.edit(&id, |task| task.review = ReviewStage::Done(review));
            }
            Event::Returned { id, setback } => {
                let what = match setback {
                    Setback::Failed(Failure::Doubted(_)) => Happening::SentToMend,
                    Setback::Failed(Failure::Verdict) => Happening::AskedForFix,
                    Setback::Failed(_) => Happening::Failed,
                    Setback::Conflict(_) => Happening::Conflicted,
                    Setback::Interrupted | Setback::ApiError => Happening::Interrupted,
                };
                self.advancing.take_if(|advance| advance.id == id);
                self.edit(&id, |task| task.go_back(setback));
                self.log(at, Some(id), what);
            }
            Event::Blocked { id, failure } => {
                self.advancing.take_if(|advance| advance.id == id);
                // A worker that says BLOCKED or FAIL shows that the machinery works.
                if !matches!(failure, Failure::GaveUp(_) | Failure::Verdict) {
                    self.failures_in_a_row.push(failure.clone());
                }
                self.settle(at, id, |task| task.block(failure));
            }
            Event::FellBack { id } => {
                self.advancing.take_if(|advance| advance.id == id);
                self.edit(&id, Task::fall_back);
            }
            Event::LocalChangeMade(change) => {
                self.edit(&change.id, |task| {
                    task.local_files.extend(change.paths.clone())
                });
                // A landing that a crash cut short is recorded again.
                if !self.local_changes.contains(&change) {
                    self.local_changes.push(change);
                }
            }
            Event::LocalChangeApplied(commit) => {
                self.local_changes.retain(|change| change.after != commit)
            }
            Event::Advancing { id, from, landing } => {
                self.advancing = Some(Advance { id, from, landing })
            }
            Event::Landed { id } => self.land(at, id),
            Event::Demoted { id, reason } => self.settle(at, id, |task| {
                if let Some(landing) = &mut task.landing {
                    landing.reasons.push(reason);
                }
            }),
            Event::SetAside { id, reason } => self.settle(at, id, |task| task.set_aside(reason)),
            Event::Filed { id, status } => self.edit(&id, |task| {
                task.filed = true;
                task.filed_as = status;
            }),

            Event::Requeued { id, word } => {
                // What was reverted must not come back with the task's next landing.
                if self.find(&id).is_some_and(|task| task.landing.is_none()) {
                    self.local_changes.retain(|change| change.id != id);
                    self.edit(&id, |task| task.local_files.clear());
                }
                self.forget_branches_with(&id);
                self.edit(&id, |task| task.requeue(word));
                self.log(at, Some(id), Happening::Answered);
            }
            Event::Recalled { id, reason } => self.edit(&id, |task| {
                task.recalled_to = Some(reason.map_or(Stage::Queued, Stage::Aside))
            }),
            Event::Accepted { id } => self.edit(&id, |task| task.accepted = true),
            Event::Reverted { id, commit } => {
                self.forget_branches_with(&id);
                self.commits.push((id.clone(), commit));
                self.is_checked_whole = false;
                self.settle(at, id, |task| {
                    task.set_aside(Reason::Reverted);
                    task.landing = None;
                });
            }
            Event::Kept { id, attempt } => self.edit(&id, |task| task.attempt = Some(attempt)),
            Event::Undone { id } => {
                self.edit(&id, Task::undo);
                self.log(at, Some(id), Happening::Answered);
            }
        }
    }

    fn open_under(&mut self, at: Timestamp, driver: Driver) {
        let (is_first, was_closed) = (self.driver.is_none(), !self.is_open());
        self.driver = Some(driver);
        self.phase = Phase::Open;
        self.attended = false;
        if was_closed {
            self.failures_in_a_row.clear();
            self.drop_notices(|notice| matches!(notice, Notice::Compared(_)));
        }
        if is_first {
            self.log(at, None, Happening::Began);
        } else if was_closed {
            self.log(at, None, Happening::Resumed);
        }
    }

    fn rest_on(&mut self, commit: Oid) {
        self.took_in = commit;
        // The user may have mended what the rehearsal found, which the next one will show.
        if self.notices.iter().any(Notice::is_from_rehearsal) {
            self.rehearsed = false;
        }
        self.drop_notices(|notice| {
            matches!(
                notice,
                Notice::Diverged(_)
                    | Notice::BranchMade { .. }
                    | Notice::CheckAlreadyFails(_)
                    | Notice::IgnoredMissing(_)
                    | Notice::Snapshot
                    | Notice::SnapshotTook(_)
            )
        });
    }

    fn rebase(&mut self, at: Timestamp, rebase: Rebase) {
        self.rest_on(rebase.onto);
        self.rebased_from = Some(rebase.from);
        self.is_checked_whole = false;
        for moved in rebase.moved {
            self.replace_commit(moved);
        }
        for work in rebase.displaced {
            let (id, turn) = (work.id.clone(), self.timeline.len());
            self.commits
                .retain(|(_, commit)| !work.commits.contains(commit));
            self.edit(&id, |task| task.displace(work, turn));
            self.log(at, Some(id), Happening::Conflicted);
        }
    }

    fn replace_commit(&mut self, CommitCopy { original, copy }: CommitCopy) {
        for known in self.copies.iter_mut().filter(|it| it.original == original) {
            known.original = copy.clone();
        }
        let Some((id, commit)) = self.commits.iter_mut().find(|(_, it)| *it == original) else {
            return;
        };
        *commit = copy.clone();
        let id = id.clone();
        self.edit(&id, |task| {
            if let Some(landing) = &mut task.landing
                && landing.commit == Some(original)
            {
                landing.commit = Some(copy);
            }
        });
    }

    fn step_round(&mut self, at: Timestamp, step: RoundEvent) {
        match step {
            RoundEvent::Began { id } => {
                self.round = Round {
                    is_open: true,
                    is_taken: self.find(&id).is_some_and(Task::has_its_work_set),
                    task: id,
                    ..Round::default()
                }
            }
            RoundEvent::PlayedBy(script) => self.round.script = script,
            RoundEvent::Triaged(receipt) => self.round.triage = Some(receipt),
            RoundEvent::Taken => self.round.is_taken = true,
            RoundEvent::Briefed => self.round.is_briefed = true,
            RoundEvent::Submitted => self.round.is_submitted = true,
            RoundEvent::Ended { stall } => {
                self.round.is_open = false;
                if let Some(stall) = stall {
                    self.stall = stall;
                }
            }
        }
        self.round.last_step_at = at;
    }

    /// Adds a task, or gives a known one a new description and leaves its stage alone.
    fn queue(&mut self, spec: Spec) {
        let id = spec.id.clone();
        if !self.positions.contains_key(&id) {
            self.positions.insert(id.clone(), self.tasks.len());
            self.tasks.push(Arc::default());
        }
        let project_check = self.terms.check.clone();
        self.edit(&id, |task| {
            task.spec = spec;
            task.project_check = project_check;
        });
    }

    fn land(&mut self, at: Timestamp, id: String) {
        let Some(Advance { landing, .. }) = self.advancing.take() else {
            return;
        };
        // A task that was redone and changed nothing lands with the commit that it had.
        if let Some(commit) = &landing.commit
            && self.find(&id).and_then(Task::commit) != Some(commit)
        {
            self.commits.push((id.clone(), commit.clone()));
        }
        self.failures_in_a_row.clear();
        self.is_checked_whole = false;
        self.forget_revert_of(&id);
        self.settle(at, id, |task| {
            // To leave a task undone is not to accept the work that is taken later.
            task.accepted &= task.reverted_landing().is_some();
            task.given_up = None;
            task.stage = Stage::Landed;
            task.landing = Some(landing);
            task.displaced = None;
            task.attempt = None;
            task.setback = None;
            task.assumptions.clear();
        });
    }

    /// A task that was reverted is on the branch again, so those that were built on it stand as they did.
    fn forget_revert_of(&mut self, id: &str) {
        let is_outdated =
            |reason: &Reason| matches!(reason, Reason::RestsOnReverted(it) if it == id);
        for task in &mut self.tasks {
            let mut reasons = task.landing.iter().flat_map(|landing| &landing.reasons);
            if reasons.any(is_outdated) {
                let task = Arc::make_mut(task);
                task.revision += 1;
                if let Some(landing) = &mut task.landing {
                    landing.reasons.retain(|reason| !is_outdated(reason));
                }
            }
        }
    }

    /// A branch for a pull request is no longer offered once the user has withdrawn work that it holds.
    fn forget_branches_with(&mut self, id: &str) {
        self.drop_notices(|notice| notice.is_branch_with(id));
    }

    fn edit(&mut self, id: &str, change: impl FnOnce(&mut Task)) {
        if let Some(&position) = self.positions.get(id) {
            let task = Arc::make_mut(&mut self.tasks[position]);
            task.revision += 1;
            change(task);
            task.follow_recall();
        }
    }

    /// Makes a change that gives a task its outcome, and puts that on the timeline.
    fn settle(&mut self, at: Timestamp, id: String, change: impl FnOnce(&mut Task)) {
        self.edit(&id, |task| {
            task.filed = false;
            change(task);
        });
        if let Some(outcome) = self.find(&id).map(Task::outcome) {
            self.log(at, Some(id), Happening::Settled(outcome));
        }
    }

    fn log(&mut self, at: Timestamp, task: Option<String>, what: Happening) {
        self.timeline.push(Moment { at, task, what });
    }

    fn drop_notices(&mut self, is_outdated: impl Fn(&Notice) -> bool) {
        self.notices.retain(|notice| !is_outdated(notice));
    }
}

impl Task {
    fn assign(&mut self, slot: usize) {
        self.stage = Stage::Assigned;
        self.slot = Some(slot);
        self.answer = None;
        if self.is_under_review() {
            self.review = ReviewStage::NotBegun;
        }
        self.starts += 1;
    }

    fn spend(&mut self, usd: f64, is_review: bool) {
        *self.cost_usd.get_or_insert(0.0) += usd;
        if !is_review {
            self.session_usd += usd;
        }
    }

    fn take_answer(&mut self, mut answer: Answer) {
        // A round to mend is a footnote to the work, which its first worker has described.
        if let Some(mend) = self.mending()
            && !mend.answer.text.is_empty()
        {
            answer.text = mend.answer.text.clone();
        }
        for assumption in &answer.assumptions {
            if !self.assumptions.contains(assumption) {
                self.assumptions.push(assumption.clone());
            }
        }
        self.answer = Some(answer);
    }

    fn deliver(&mut self, attempt: Attempt) {
        self.stage = Stage::Delivered;
        // A redo that changes nothing leaves the work on the branch, and so its review, as they were.
        let is_new_work = !attempt.is_empty || self.landing.is_none() || self.is_answer();
        // Work is reviewed once. Whether a retry has mended what was found is for tao to check.
        if is_new_work && self.mend.is_none() && self.finished_review().is_some() {
            self.review = ReviewStage::NotBegun;
        }
        self.attempt = Some(attempt);
        self.given_up = None;
        self.doubts_when_held.clear();
        // The first release left these, about the attempt that this one replaces.
        self.left
            .retain(|left| !matches!(left.why, LeftBecause::Deletion | LeftBecause::Ci));
    }

    fn go_back(&mut self, setback: Setback) {
        self.stage = Stage::Queued;
        if let (Setback::Failed(Failure::Doubted(doubts)), Some(attempt)) =
            (&setback, &self.attempt)
        {
            self.mend = Some(Mend {
                attempt: attempt.clone(),
                answer: self.answer.clone().unwrap_or_default(),
                assumptions: self.assumptions.clone(),
                doubts: doubts.clone(),
                has_fallen_back: false,
            });
        }
        if matches!(setback, Setback::Failed(Failure::Verdict)) {
            self.fixes_asked += 1;
        }
        match &setback {
            Setback::Failed(failure) => self.failures.push(failure.clone()),
            Setback::Conflict(paths) => self.conflicts = Some(paths.clone()),
            Setback::Interrupted => self.interruptions += 1,
            Setback::ApiError => self.api_errors += 1,
        }
        self.setback = Some(setback);
    }

    /// Makes the first attempt the task's work again. Of the retry, only what its worker said in defence is kept.
    fn fall_back(&mut self) {
        let Some(mend) = &mut self.mend else {
            return;
        };
        mend.has_fallen_back = true;
        let mut first = mend.clone();
        if let Some(retry) = self.answer.take() {
            first.answer.disputes = [retry.disputes, retry.reasons].concat();
        }
        self.answer = Some(first.answer);
        self.assumptions = first.assumptions;
        self.deliver(first.attempt);
    }

    /// Its commits have left the branch. Unless the user had given them up, a worker does it again from them.
    fn displace(&mut self, work: DisplacedWork, turn: usize) {
        let landing = self.landing.take();
        if !self.is_landed() && !self.is_queued() {
            return;
        }
        for reason in landing.into_iter().flat_map(|landing| landing.reasons) {
            if let Reason::Assumption(assumption) = reason
                && !self.accepted
            {
                self.assumptions.push(assumption);
            }
        }
        self.requeue(None);
        self.go_back(Setback::Conflict(work.paths.clone()));
        // Its session remembers code that is no longer there.
        self.session = None;
        self.displaced = Some(Displacement {
            commit: work.attempt.commit.clone(),
            paths: work.paths,
            turn,
        });
        self.attempt = Some(work.attempt);
    }

    fn block(&mut self, failure: Failure) {
        self.stage = Stage::Blocked;
        self.setback = Some(Setback::Failed(failure.clone()));
        self.failures.push(failure);
    }

    fn set_aside(&mut self, reason: Reason) {
        if matches!(
            reason,
            Reason::Cancelled | Reason::Dropped | Reason::Reverted
        ) {
            self.given_up = Some(GivenUp {
                stage: self.stage.clone(),
                landing: self.landing.clone(),
            });
        }
        if let Reason::Held(held) = &reason {
            self.doubts_when_held = held.evidence.doubts.clone();
            self.setback = None;
        }
        self.stage = Stage::Aside(reason);
    }

    /// A recall holds however the work in hand ends, unless it came too late to keep it from landing.
    fn follow_recall(&mut self) {
        if self.is_in_hand() {
            return;
        }
        match self.recalled_to.take() {
            Some(Stage::Aside(reason)) if !self.is_landed() => self.set_aside(reason),
            Some(_) if !self.is_landed() => self.requeue(None),
            _ => {}
        }
    }

    /// Takes back a drop or a cancellation, or else an accept.
    fn undo(&mut self) {
        if matches!(
            self.stage,
            Stage::Aside(Reason::Cancelled | Reason::Dropped)
        ) {
            self.stage = self.given_up.take().map_or(Stage::Queued, |it| it.stage);
        } else {
            self.accepted = false;
        }
    }

    fn requeue(&mut self, word: Option<String>) {
        if let Some(word) = word {
            self.words.push(word);
            // The user's word settles the grade and the assumptions, and nothing else.
            self.spec.grade = Grade::Green;
            if let Some(landing) = &mut self.landing {
                landing.reasons.retain(|reason| {
                    !matches!(
                        reason,
                        Reason::Assumption(_) | Reason::Yellow(_) | Reason::NoAnswer
                    )
                });
            }
        }
        self.stage = Stage::Queued;
        self.failures.clear();
        self.mend = None;
        self.conflicts = None;
        self.interruptions = 0;
        self.api_errors = 0;
        self.accepted = false;
        self.filed = false;
    }
}

fn add_once(list: &mut Vec<Left>, left: Left) {
    if list.iter().all(|old| old.command != left.command) {
        list.push(left);
    }
}
