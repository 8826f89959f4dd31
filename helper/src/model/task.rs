//! One task of a run, as its events have left it.

use std::collections::BTreeSet;

use super::answer::{Answer, AnswerStatus};
use super::event::{Attempt, Landing, Setback, Spec};
use super::evidence::{Doubt, Proof};
use super::failure::Failure;
use super::left::Left;
use super::mend::Mend;
use super::outcome::Outcome;
use super::reason::Reason;
use super::review::{Review, ReviewStage};
use super::ruling::Ruling;
use crate::plan::{Grade, PlanStatus, PlanTask, TaskKind, WorkerRole};
use crate::sys::git::Oid;

const MOST_HINTS: usize = 3;

#[derive(Debug, Clone, Default)]
pub struct Task {
    pub spec: Spec,
    /// The project's check when the task entered the run.
    pub project_check: Option<String>,
    pub stage: Stage,
    /// Grows with every event that changes the task.
    pub revision: u64,
    /// How often it has been handed out.
    pub starts: u32,
    /// How often it has failed the work that it reviews, and sent it to be fixed.
    pub fixes_asked: usize,
    /// The number of the worktree that it has, or last had.
    pub slot: Option<usize>,
    /// Every sub-agent that has been its worker or its reviewer.
    pub agents: Vec<String>,
    /// Why it last went back to the queue, or was blocked.
    pub setback: Option<Setback>,
    /// Its latest work that is not on the branch.
    pub attempt: Option<Attempt>,
    pub answer: Option<Answer>,
    /// Those of every attempt since the task last landed: each worker builds on the work before it.
    pub assumptions: Vec<String>,
    pub review: ReviewStage,
    pub landing: Option<Landing>,
    /// The files that it changed outside its commits.
    pub local_files: BTreeSet<String>,
    /// The agent's session, which a retry resumes.
    pub session: Option<String>,
    /// What that session has cost. An agent reports a resumed session's cost from its very start.
    pub session_usd: f64,
    pub cost_usd: Option<f64>,
    pub left: Vec<Left>,
    /// Set from when its landed work stops fitting on the user's commit, until it lands again.
    pub displaced: Option<Displacement>,
    /// What the user has said about it.
    pub words: Vec<String>,
    /// The stage that it goes to once its work in hand has ended, if the user has called that off.
    pub recalled_to: Option<Stage>,
    /// How it stood before the user cancelled, dropped or reverted it, until it has new work.
    pub given_up: Option<GivenUp>,
    /// Those of a held change, for its worker to hear if the user sends it back.
    pub doubts_when_held: Vec<Doubt>,
    /// The status that it was last given in the user's own list. tao 0.1.0 recorded none.
    pub filed_as: Option<PlanStatus>,

    // These start afresh when the user queues the task again.
    pub failures: Vec<Failure>,
    pub mend: Option<Mend>,
    pub conflicts: Option<Vec<String>>,
    pub interruptions: u32,
    pub api_errors: u32,
    /// The user has chosen to leave it as it is.
    pub accepted: bool,
    /// Its outcome has been written into the user's own list.
    pub filed: bool,
}

#[derive(Debug, Clone)]
pub struct GivenUp {
    pub stage: Stage,
    pub landing: Option<Landing>,
}

#[derive(Debug, Clone)]
pub struct Displacement {
    /// The work as it had landed.
    pub commit: Oid,
    /// The files in which that conflicts.
    pub paths: Vec<String>,
    /// Displaced tasks are resolved in the order in which they had landed, since each may rest on the one before.
    pub turn: usize,
}

/// Where a task is on its way through the engine.
#[derive(Debug, Clone, Default)]
pub enum Stage {
    #[default]
    Queued,
    /// It has a slot, and its worktree is not ready yet.
    Assigned,
    /// Its worktree is ready, on `base`.
    Working {
        base: Oid,
    },
    /// Its work is saved under a ref, and waits to land.
    Delivered,
    Landed,
    Blocked,
    /// Taken out of the queue without having failed.
    Aside(Reason),
}

impl Stage {
    /// Whether a task at this stage holds a worktree.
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

    /// The task in the user's words: the plan's, and then their answers.
    pub fn request(&self) -> String {
        self.spec.describe() + &self.words.join("\n")
    }

    /// Its latest commit on the branch.
    pub fn commit(&self) -> Option<&Oid> {
        self.landing.as_ref()?.commit.as_ref()
    }

    pub fn is_queued(&self) -> bool {
        matches!(self.stage, Stage::Queued)
    }

    /// Whether it holds a worktree.
    pub fn is_in_hand(&self) -> bool {
        self.stage.is_in_hand()
    }

    pub fn is_recalled(&self) -> bool {
        self.recalled_to.is_some()
    }

    pub fn is_delivered(&self) -> bool {
        matches!(self.stage, Stage::Delivered)
    }

    pub fn is_landed(&self) -> bool {
        matches!(self.stage, Stage::Landed)
    }

    /// Whether it is proved, and waits for the user to take a deletion or a change to CI.
    pub fn is_held(&self) -> bool {
        matches!(self.stage, Stage::Aside(Reason::Held(_)))
    }

    /// Whether a round on it has nothing to choose: the user has answered it, or it has a conflict to resolve.
    pub fn has_its_work_set(&self) -> bool {
        !self.words.is_empty() || self.displaced.is_some()
    }

    /// Whether what landed is its worker's answer, and no file.
    pub fn is_answer(&self) -> bool {
        self.landing.as_ref().is_some_and(|landing| {
            matches!(landing.evidence.proof, Some(Proof::Answer { .. }))
                || landing.evidence.doubts.contains(&Doubt::UncheckedAnswer)
        })
    }

    /// Whether its worker has answered BLOCKED.
    pub fn has_given_up(&self) -> bool {
        self.answer
            .as_ref()
            .is_some_and(|answer| answer.status == Some(AnswerStatus::Blocked))
    }

    /// The first attempt, while a retry that is to mend it is on its way.
    pub fn mending(&self) -> Option<&Mend> {
        self.mend.as_ref().filter(|mend| !mend.has_fallen_back)
    }

    /// The first attempt with the second agent's tests on top, if one of its commands failed. The retry starts from that.
    pub fn counterexample(&self) -> Option<&Oid> {
        if !self.mending()?.findings().any(Doubt::is_counterexample) {
            return None;
        }
        self.finished_review()?.tests.as_ref()
    }

    pub fn is_under_review(&self) -> bool {
        matches!(self.review, ReviewStage::UnderWay { .. })
    }

    /// The sub-agent that is reviewing it now.
    pub fn reviewer(&self) -> Option<&str> {
        match &self.review {
            ReviewStage::UnderWay { sub_agent } => sub_agent.as_deref(),
            ReviewStage::NotBegun | ReviewStage::Done(_) => None,
        }
    }

    pub fn finished_review(&self) -> Option<&Review> {
        match &self.review {
            ReviewStage::Done(review) => Some(review),
            ReviewStage::NotBegun | ReviewStage::UnderWay { .. } => None,
        }
    }

    pub fn outcome(&self) -> Outcome {
        match &self.stage {
            Stage::Landed if self.landing.as_ref().is_some_and(Landing::is_verified) => {
                Outcome::Verified
            }
            Stage::Landed => Outcome::Confirm,
            Stage::Blocked => Outcome::Blocked,
            Stage::Queued
            | Stage::Assigned
            | Stage::Working { .. }
            | Stage::Delivered
            | Stage::Aside(_) => Outcome::Untouched,
        }
    }

    /// Its latest work that is not on the branch, unless that changes nothing.
    pub fn kept_attempt(&self) -> Option<&Attempt> {
        self.attempt.as_ref().filter(|attempt| !attempt.is_empty)
    }

    /// The earlier work for its next worker to go on from.
    pub fn attempt_to_carry(&self) -> Option<&Attempt> {
        let Some(setback) = &self.setback else {
            // A held change that is sent back is built on. Work that was reverted is not.
            return self.attempt.as_ref().filter(|_| self.given_up.is_none());
        };
        match setback {
            Setback::Conflict(_) => None,
            // A new session cannot know what state interrupted work is in. It starts clean, and is told where to look.
            Setback::Interrupted | Setback::ApiError if self.session.is_none() => None,
            Setback::Interrupted | Setback::ApiError | Setback::Failed(_) => self.attempt.as_ref(),
        }
    }

    /// Whether something suggests that its commit is wrong, and not merely unproved.
    pub fn is_suspect(&self) -> bool {
        let Some(landing) = &self.landing else {
            return false;
        };
        self.has_evidence_against() || landing.reasons.iter().any(Reason::is_fault)
    }

    /// Whether the proof or the second agent found a fault in its commit.
    pub fn has_evidence_against(&self) -> bool {
        let mut doubts = self.landing.iter().flat_map(|it| &it.evidence.doubts);
        doubts.any(Doubt::speaks_against)
    }

    /// Whether `command` is a check of the task's alone, which the user may take it without.
    pub fn is_own_check(&self, command: &str) -> bool {
        self.spec.check.as_deref() == Some(command) && self.spec.check != self.project_check
    }

    /// The landing that the user reverted, while the task stands so.
    pub fn reverted_landing(&self) -> Option<&Landing> {
        match self.stage {
            Stage::Aside(Reason::Reverted) => self.given_up.as_ref()?.landing.as_ref(),
            _ => None,
        }
    }

    pub fn was_taken_without_check(&self) -> bool {
        let mut reasons = self
            .reverted_landing()
            .into_iter()
            .flat_map(|it| &it.reasons);
        reasons.any(|reason| matches!(reason, Reason::CheckWaived(_)))
    }

    /// Its worker's ways forward that another worker could act on. To keep or drop the work is not one.
    pub fn hints(&self) -> Vec<&str> {
        let options = self.answer.iter().flat_map(|answer| &answer.options);
        let hints = options.map(String::as_str).filter(|option| {
            let mut clauses = option.split([',', ';', ':', '(', '—', '，', '；', '：', '（']);
            !clauses.next().is_some_and(Ruling::is_named_by)
        });
        hints.take(MOST_HINTS).collect()
    }

    /// Whether it is a review that found nothing wrong.
    pub fn is_passed_review(&self) -> bool {
        let verdict = self.answer.as_ref().and_then(|answer| answer.verdict);
        self.spec.kind == TaskKind::Review
            && verdict == Some(true)
            && !self.is_suspect()
            && !self.is_proposal()
    }

    /// The next phase that it proposes, if it is a planner that has landed.
    pub fn proposed_tasks(&self) -> Vec<PlanTask> {
        match (&self.answer, self.spec.role) {
            (Some(answer), WorkerRole::Planner) if self.is_landed() => answer.proposed_tasks(),
            _ => Vec::new(),
        }
    }

    pub fn is_proposal(&self) -> bool {
        !self.proposed_tasks().is_empty()
    }

    /// How many of its failures are verdicts on other tasks' work.
    pub fn failing_verdicts(&self) -> usize {
        let failures = self.failures.iter();
        failures.filter(|it| matches!(it, Failure::Verdict)).count()
    }

    /// Whether it landed with nothing to prove and nothing against it, so that no answer would change anything.
    pub fn is_routine(&self) -> bool {
        let is_routine = |landing: &Landing| {
            landing.reasons.is_empty() && landing.evidence.doubts == [Doubt::Routine]
        };
        self.is_landed() && self.landing.as_ref().is_some_and(is_routine)
    }

    /// Whether the second agent has dealt with all that the checks left open. The user could add nothing to that.
    fn rests_on_its_review(&self) -> bool {
        let is_passed = self.finished_review().is_some_and(Review::passes);
        let is_dealt_with = |doubt: &Doubt| {
            matches!(doubt, Doubt::AskedFor { .. }) || (is_passed && doubt.is_silence())
        };
        self.landing.as_ref().is_some_and(|landing| {
            landing.reasons.is_empty() && landing.evidence.doubts.iter().all(is_dealt_with)
        })
    }

    pub fn needs_a_decision(&self) -> bool {
        if self.accepted {
            return false;
        }
        match self.stage {
            Stage::Landed => {
                let is_settled =
                    self.is_passed_review() || self.is_routine() || self.rests_on_its_review();
                self.outcome() == Outcome::Confirm && !is_settled
            }
            Stage::Queued => self.spec.grade == Grade::Red,
            Stage::Blocked | Stage::Aside(Reason::CheckRefused { .. } | Reason::Held(_)) => true,
            Stage::Assigned | Stage::Working { .. } | Stage::Delivered | Stage::Aside(_) => false,
        }
    }
}
