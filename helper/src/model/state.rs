//! What a run's events add up to.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::event::Fingerprint;
use super::failure::Failure;
use super::left::{Left, LeftBecause};
use super::notice::{Notice, Phase, Wait};
use super::reason::Reason;
use super::status::Outcome;
use super::timeline::{Happening, Moment};
use super::{Answer, Attempt, Driver, Event, Landing, RunHeader, Setback, Spec, Terms};
use crate::plan::Grade;
use crate::sys::git::Oid;
use crate::sys::problem::Problem;

#[derive(Debug, Clone)]
pub struct State {
    pub header: RunHeader,
    pub terms: Terms,
    pub phase: Phase,
    pub driver: Option<Driver>,
    pub attended: bool,
    /// In the order queued. Shared, so that a copy of the state is cheap.
    pub tasks: Vec<Arc<Task>>,
    index: HashMap<String, usize>,
    /// Every commit that tao put on the branch, oldest first, with its task.
    pub commits: Vec<(String, Oid)>,
    pub applied: HashSet<Oid>,
    pub merged: HashSet<Oid>,
    pub is_checked_whole: bool,
    pub took_in: Oid,
    /// Each living sub-agent of the chat that has asked for a brief: its task, and which start of it.
    pub workers: HashMap<String, (String, u32)>,
    pub left: Vec<Left>,
    pub notices: Vec<Notice>,
    pub timeline: Vec<Moment>,
    /// Each payment to a worker, and when.
    pub spending: Vec<(Timestamp, f64)>,
    pub wait: Option<Wait>,
    /// Waits since a worker last answered.
    pub waits_in_a_row: u32,
    pub failures_in_a_row: Vec<Failure>,
    pub bedtime: Option<Fingerprint>,
    pub rehearsed: bool,
    pub sandboxed: Option<bool>,
    pub advancing: Option<(String, Oid, Landing)>,
}

#[derive(Debug, Clone, Default)]
pub struct Task {
    pub spec: Spec,
    /// The project's check when the task entered the run.
    pub project_check: Option<String>,
    pub stage: Stage,
    /// How often it has been handed out.
    pub starts: u32,
    pub slot: Option<usize>,
    /// Every sub-agent that has been its worker.
    pub agents: Vec<String>,
    /// These six start afresh when the user queues the task again.
    pub failures: Vec<Failure>,
    pub conflicts: Option<Vec<String>>,
    pub interruptions: u32,
    pub api_errors: u32,
    pub accepted: bool,
    pub filed: bool,
    pub setback: Option<Setback>,
    pub attempt: Option<Attempt>,
    pub answer: Option<Answer>,
    /// Those of every attempt since the task last landed: each worker builds on the work before it.
    pub assumptions: Vec<String>,
    pub landing: Option<Landing>,
    pub session: Option<String>,
    pub session_usd: f64,
    pub cost_usd: Option<f64>,
    pub left: Vec<Left>,
    /// What the user has said about it.
    pub words: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub enum Stage {
    #[default]
    Queued,
    Assigned,
    /// Its worktree is ready, on `base`.
    Working {
        base: Oid,
    },
    Delivered,
    Landed,
    Blocked,
    Aside(Reason),
}

impl Stage {
    pub fn is_in_hand(&self) -> bool {
        matches!(
            self,
            Self::Assigned | Self::Working { .. } | Self::Delivered
        )
    }
}

impl Task {
    pub fn id(&self) -> &str {
        &self.spec.id
    }

    /// Its latest commit on the branch.
    pub fn commit(&self) -> Option<&Oid> {
        self.landing.as_ref()?.commit.as_ref()
    }

    /// Whether it holds a worktree.
    pub fn is_in_hand(&self) -> bool {
        self.stage.is_in_hand()
    }

    pub fn outcome(&self) -> Outcome {
        match (&self.stage, &self.landing) {
            (Stage::Landed, Some(landing))
                if landing.reasons.is_empty() && landing.evidence.doubts.is_empty() =>
            {
                Outcome::Verified
            }
            (Stage::Landed, _) => Outcome::Confirm,
            (Stage::Blocked, _) => Outcome::Blocked,
            _ => Outcome::Untouched,
        }
    }
}

impl State {
    pub fn new(header: RunHeader) -> Self {
        Self {
            took_in: header.base.clone(),
            header,
            terms: Terms::default(),
            phase: Phase::Open,
            driver: None,
            attended: false,
            tasks: Vec::new(),
            index: HashMap::new(),
            commits: Vec::new(),
            applied: HashSet::new(),
            merged: HashSet::new(),
            is_checked_whole: false,
            workers: HashMap::new(),
            left: Vec::new(),
            notices: Vec::new(),
            timeline: Vec::new(),
            spending: Vec::new(),
            wait: None,
            waits_in_a_row: 0,
            failures_in_a_row: Vec::new(),
            bedtime: None,
            rehearsed: false,
            sandboxed: None,
            advancing: None,
        }
    }

    pub fn find(&self, id: &str) -> Option<&Task> {
        self.index.get(id).map(|&position| &*self.tasks[position])
    }

    pub fn task(&self, id: &str) -> Result<&Task> {
        self.find(id).ok_or_else(|| {
            Problem::new(
                "no_task",
                format!("{} has no task {id}", self.header.branch),
            )
            .into()
        })
    }

    pub fn spent_usd(&self) -> f64 {
        self.spending.iter().fold(0.0, |sum, (_, usd)| sum + usd)
    }

    /// The wait that is in force.
    pub fn wait(&self) -> Option<Wait> {
        self.wait
            .filter(|wait| self.phase == Phase::Open && wait.until > Timestamp::now())
    }

    pub fn is_applied(&self, commit: &Oid) -> bool {
        self.applied.contains(commit) || self.merged.contains(commit)
    }

    /// The commits that `tao apply` would carry. It leaves out a task that the user has sent back or reverted,
    /// unless it has carried some of it before.
    pub fn unapplied(&self) -> impl Iterator<Item = &(String, Oid)> {
        let is_void = |id: &String| {
            self.find(id).is_some_and(|task| {
                !matches!(task.stage, Stage::Landed | Stage::Aside(Reason::DoneByUser))
            }) && !self
                .commits
                .iter()
                .any(|(other, commit)| other == id && self.is_applied(commit))
        };
        self.commits
            .iter()
            .filter(move |(id, commit)| !self.is_applied(commit) && !is_void(id))
    }

    pub fn apply(&mut self, at: Timestamp, event: Event) {
        let mut task = None;
        let what = match event {
            Event::Driven(driver) => {
                let first = self.driver.replace(driver).is_none();
                let reopened = mem::replace(&mut self.phase, Phase::Open) != Phase::Open;
                self.attended = false;
                if reopened {
                    self.failures_in_a_row.clear();
                    self.notices
                        .retain(|notice| !matches!(notice, Notice::Compared(_)));
                }
                if first {
                    Some(Happening::Began)
                } else {
                    reopened.then_some(Happening::Resumed)
                }
            }
            Event::Waiting(wait) => {
                self.wait = Some(wait);
                self.waits_in_a_row += 1;
                Some(Happening::Waiting(wait))
            }
            Event::Halted(halt) => {
                self.phase = Phase::Halted(halt.clone());
                Some(Happening::Halted(halt))
            }
            Event::Finished => {
                self.phase = Phase::Finished;
                Some(Happening::Finished)
            }
            Event::Assigned { ref id, .. }
            | Event::Returned { ref id, .. }
            | Event::Blocked { ref id, .. }
            | Event::Landed { ref id }
            | Event::Demoted { ref id, .. }
            | Event::SetAside { ref id, .. }
            | Event::Requeued { ref id, .. }
            | Event::Reverted { ref id, .. } => {
                let id = task.insert(id.clone());
                self.index
                    .get(id)
                    .copied()
                    .and_then(|position| self.move_task(position, event))
            }
            _ => return self.note(at, event),
        };
        self.timeline
            .extend(what.map(|what| Moment { at, task, what }));
    }

    /// The events that move a task to another outcome.
    fn move_task(&mut self, position: usize, event: Event) -> Option<Happening> {
        let task = Arc::make_mut(&mut self.tasks[position]);
        match event {
            Event::Assigned { slot, .. } => {
                (task.stage, task.slot, task.answer) = (Stage::Assigned, Some(slot), None);
                task.starts += 1;
                return Some(Happening::Started);
            }
            Event::Returned { setback, .. } => {
                task.stage = Stage::Queued;
                self.advancing.take_if(|(id, ..)| id == task.id());
                let what = match &setback {
                    Setback::Failed(failure) => {
                        task.failures.push(failure.clone());
                        Happening::Failed
                    }
                    Setback::Conflict(paths) => {
                        task.conflicts = Some(paths.clone());
                        Happening::Conflicted
                    }
                    Setback::Interrupted => {
                        task.interruptions += 1;
                        Happening::Interrupted
                    }
                    Setback::ApiError => {
                        task.api_errors += 1;
                        Happening::Interrupted
                    }
                };
                task.setback = Some(setback);
                return Some(what);
            }
            Event::Blocked { failure, .. } => {
                task.stage = Stage::Blocked;
                self.advancing.take_if(|(id, ..)| id == task.id());
                if !matches!(failure, Failure::GaveUp(_)) {
                    self.failures_in_a_row.push(failure.clone());
                }
                task.setback = Some(Setback::Failed(failure.clone()));
                task.failures.push(failure);
            }
            Event::Landed { id } => {
                let (_, _, landing) = self.advancing.take()?;

                self.commits.extend(
                    landing
                        .commit
                        .clone()
                        .filter(|commit| Some(commit) != task.commit())
                        .map(|commit| (id, commit)),
                );
                (task.stage, task.landing, task.attempt, task.setback) =
                    (Stage::Landed, Some(landing), None, None);
                task.assumptions.clear();
                self.failures_in_a_row.clear();
                self.is_checked_whole = false;
            }
            Event::Demoted { reason, .. } => task.landing.as_mut()?.reasons.push(reason),
            Event::SetAside { reason, .. } => task.stage = Stage::Aside(reason),
            Event::Reverted { id, commit } => {
                (task.stage, task.landing) = (Stage::Aside(Reason::Reverted), None);
                self.commits.push((id, commit));
                self.is_checked_whole = false;
            }
            Event::Requeued { word, .. } => {
                // The user's word settles the grade and the assumptions, and nothing else.
                if word.is_some() {
                    task.spec.grade = Grade::Green;
                    let is_open = |reason: &Reason| {
                        !matches!(
                            reason,
                            Reason::Assumption(_)
                                | Reason::Yellow(_)
                                | Reason::NoAnswer
                                | Reason::FailingVerdict
                        )
                    };
                    task.landing
                        .iter_mut()
                        .for_each(|landing| landing.reasons.retain(is_open));
                }
                task.words.extend(word);
                (task.stage, task.conflicts, task.accepted, task.filed) =
                    (Stage::Queued, None, false, false);
                (task.failures, task.interruptions, task.api_errors) = (Vec::new(), 0, 0);
                return Some(Happening::Answered);
            }
            _ => return None,
        }
        Some(Happening::Settled(task.outcome()))
    }

    /// The events that leave no line in the timeline.
    fn note(&mut self, at: Timestamp, event: Event) {
        match event {
            Event::Terms(terms) => self.terms = terms,
            Event::Attended(attended) => self.attended = attended,
            Event::Bedtime(fingerprint) => self.bedtime = Some(fingerprint),
            Event::Noticed(notice) => {
                self.notices
                    .retain(|old| mem::discriminant(old) != mem::discriminant(&notice));
                self.notices.push(notice);
            }
            Event::Rehearsed => self.rehearsed = true,
            Event::Sandboxed(sandboxed) => self.sandboxed = Some(sandboxed),
            Event::TookIn(commit) => {
                self.took_in = commit;
                self.notices.retain(|notice| {
                    !matches!(notice, Notice::Diverged(_) | Notice::CheckAlreadyFails(_))
                });
            }
            Event::Applied(commits) => self.applied.extend(commits),
            Event::Merged(commits) => self.merged = commits.into_iter().collect(),
            Event::Inherited(commits) => self.commits.extend(commits),
            Event::CheckedWhole => self.is_checked_whole = true,
            Event::Queued(spec) => self.queue(spec),
            Event::Bound { id, agent } => {
                let starts = self.find(&id).map_or(0, |task| task.starts);
                self.edit(&id, |task| task.agents.push(agent.clone()));
                self.workers.insert(agent, (id, starts));
            }
            Event::Unbound { agent } => drop(self.workers.remove(&agent)),
            Event::Prepared { id, base } => {
                self.edit(&id, |task| task.stage = Stage::Working { base })
            }
            Event::Session { id, session } => self.edit(&id, |task| {
                (task.session, task.session_usd) = (Some(session), 0.0)
            }),
            Event::Spent { id, usd, review } => {
                self.spending.push((at, usd));
                self.notices
                    .retain(|notice| !matches!(notice, Notice::NoCost));
                self.edit(&id, |task| {
                    task.session_usd += if review { 0.0 } else { usd };
                    *task.cost_usd.get_or_insert(0.0) += usd;
                });
            }
            Event::Left { id: Some(id), left } => {
                self.edit(&id, |task| add_once(&mut task.left, left))
            }
            Event::Left { id: None, left } => add_once(&mut self.left, left),
            Event::Answered { id, answer } => {
                self.waits_in_a_row = 0;
                self.edit(&id, |task| {
                    for assumption in &answer.assumptions {
                        if !task.assumptions.contains(assumption) {
                            task.assumptions.push(assumption.clone());
                        }
                    }
                    task.answer = Some(answer);
                });
            }
            Event::Delivered { id, attempt } => self.edit(&id, |task| {
                (task.stage, task.attempt) = (Stage::Delivered, Some(attempt));
                task.left
                    .retain(|left| !matches!(left.why, LeftBecause::Deletion | LeftBecause::Ci));
            }),
            Event::Advancing { id, from, landing } => self.advancing = Some((id, from, landing)),
            Event::Filed { id } => self.edit(&id, |task| task.filed = true),
            Event::Accepted { id } => self.edit(&id, |task| task.accepted = true),
            _ => {}
        }
    }

    fn queue(&mut self, spec: Spec) {
        let position = *self
            .index
            .entry(spec.id.clone())
            .or_insert(self.tasks.len());
        if position == self.tasks.len() {
            self.tasks.push(Arc::default());
        }
        let task = Arc::make_mut(&mut self.tasks[position]);
        (task.spec, task.project_check) = (spec, self.terms.check.clone());
    }

    fn edit(&mut self, id: &str, change: impl FnOnce(&mut Task)) {
        if let Some(&position) = self.index.get(id) {
            change(Arc::make_mut(&mut self.tasks[position]));
        }
    }
}

fn add_once(list: &mut Vec<Left>, left: Left) {
    if list.iter().all(|old| old.command != left.command) {
        list.push(left);
    }
}
