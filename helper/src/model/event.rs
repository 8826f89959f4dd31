//! What a journal holds. These types are the stored format: see `docs/formats.md` before changing one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::agent::{Agent, AgentOptions};
use super::answer::Answer;
use super::evidence::Evidence;
use super::failure::Failure;
use super::left::Left;
use super::local::LocalChange;
use super::notice::{Halt, Notice, Wait};
use super::reason::Reason;
use super::review::Review;
use super::round::RoundEvent;
use crate::plan::{self, Grade, PlanContext, PlanStatus, TaskKind, WorkerRole};
use crate::sys::git::{ChangeSize, Oid};
use crate::sys::text::Language;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Workflow {
    Night,
    Loop,
    Todo,
    Yushio,
}

impl Workflow {
    pub const ALL: [Self; 4] = [Self::Night, Self::Loop, Self::Todo, Self::Yushio];

    /// Also the subcommand.
    pub fn name(self) -> &'static str {
        match self {
            Self::Night => "night",
            Self::Loop => "loop",
            Self::Todo => "todo",
            Self::Yushio => "yushio",
        }
    }

    /// How often a task may fail before it is blocked. A round of yushio is one try: the next is the user's to ask for.
    pub fn tries(self) -> usize {
        if self == Self::Yushio { 1 } else { 2 }
    }

    /// Whether a task may be a question to answer, or work on notes that git does not hold.
    pub fn takes_work_that_is_not_code(self) -> bool {
        self == Self::Todo
    }

    /// A standing run goes on for good, on one branch.
    pub fn is_standing(self) -> bool {
        self != Self::Night
    }
}

/// What never changes about a run: the journal's first line.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunHeader {
    pub workflow: Workflow,
    pub checkout: PathBuf,
    pub branch: String,
    pub base: Oid,
    pub at: Timestamp,
}

/// How a run is worked. Each resumption states them afresh.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    pub language: Language,
    /// The project's check, for the tasks that enter the run under these terms.
    pub check: Option<String>,
    pub parallel: usize,
    pub mode: Mode,
    /// Whether a second agent reviews each task; `None` when the user has not said.
    pub review: Option<bool>,
    /// `None` leaves the choice to the headless driver.
    pub agent: Option<Agent>,
    pub options: AgentOptions,
    pub deadline: Option<Timestamp>,
    /// The most that the whole run may have cost.
    pub budget_usd: Option<f64>,
    /// How many API errors a task may meet before it is set aside.
    pub api_tries: u32,
    /// Whether three failed tasks in a row halt the run.
    pub halt_on_failures: bool,
    /// In todo's run, the list whose IDs have no prefix, if a command must name it with `--file`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_list: Option<String>,
    /// The user's standing decisions, which every worker and second agent is told.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<String>,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            language: Language::default(),
            check: None,
            parallel: 1,
            mode: Mode::default(),
            review: None,
            agent: None,
            options: AgentOptions::default(),
            deadline: None,
            budget_usd: None,
            api_tries: 30,
            halt_on_failures: true,
            first_list: None,
            decisions: Vec::new(),
        }
    }
}

impl Terms {
    /// A command of the user's own may know nothing of reviews, so it is given one only when they ask.
    pub fn wants_review(&self) -> bool {
        let by_default = !matches!(self.agent, Some(Agent::Command(_)));
        self.mode == Mode::Strict || self.review.unwrap_or(by_default)
    }
}

/// How much a task must show before it lands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// It must build. Tests are recorded, and nothing is called verified.
    DevFirst,
    #[default]
    Tests,
    /// Any doubt fails the attempt, and the second agent must pass it.
    Strict,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Driver {
    /// A chat, with its session and process where the host gives them.
    Chat {
        session: Option<String>,
        process: Option<u32>,
    },
    Headless,
}

/// A task as it enters a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spec {
    pub id: String,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub acceptance: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub details: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    pub grade: Grade,
    pub kind: TaskKind,
    pub role: WorkerRole,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left: Option<String>,
    /// What the plan that it comes from says of all its tasks.
    #[serde(skip_serializing_if = "PlanContext::is_empty")]
    pub plan: PlanContext,
    /// No task starts while one of a lower phase is unfinished.
    pub phase: usize,
    /// Of the ready tasks, a lower rank goes first; within a rank, the one queued first.
    pub rank: usize,
    /// tao added it, and the user's plan has no row for it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_extra: bool,
}

impl Spec {
    /// The task itself, as Markdown for an agent.
    pub fn describe(&self) -> String {
        let mut text = format!("# Task {}: {}\n", self.id, self.title);
        if !self.details.is_empty() {
            text += &format!("\n{}\n", self.details);
        }
        if !self.acceptance.is_empty() {
            text += &format!("\nDone means: {}\n", self.acceptance);
        }
        if let Some(caveat) = &self.caveat {
            text += &format!("\nThe plan notes: {caveat}\n");
        }
        text
    }

    pub fn new(id: String, task: &plan::PlanTask) -> Self {
        let plan::PlanTask {
            title,
            check,
            acceptance,
            details,
            depends,
            files,
            grade,
            kind,
            role,
            caveat,
            left,
            ..
        } = task.clone();
        Self {
            id,
            title,
            check,
            acceptance,
            details,
            depends,
            files,
            grade,
            kind,
            role,
            caveat,
            left,
            plan: PlanContext::default(),
            phase: 0,
            rank: 0,
            is_extra: false,
        }
    }
}

/// A worker's tree, safe under a ref.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub base: Oid,
    pub commit: Oid,
    pub kept: String,
    /// It changes nothing.
    pub is_empty: bool,
    #[serde(default)]
    pub size: Option<ChangeSize>,
    /// Its files that git ignores. The commit lacks them, and the run's folder keeps them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
}

/// Why a task goes back to the queue.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setback {
    Failed(Failure),
    Conflict(Vec<String>),
    /// A crash, a limit or a stop: nobody's failure.
    Interrupted,
    ApiError,
}

impl Setback {
    /// tao itself could not go on with the task.
    pub fn fault(error: &anyhow::Error) -> Self {
        Self::Failed(Failure::Fault(format!("{error:#}")))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Landing {
    /// `None` when the task changed nothing.
    pub commit: Option<Oid>,
    pub evidence: Evidence,
    pub reasons: Vec<Reason>,
}

impl Landing {
    /// A change is verified exactly when nothing speaks against it.
    pub fn is_verified(&self) -> bool {
        self.reasons.is_empty() && self.evidence.doubts.is_empty()
    }
}

/// A commit that makes the change of one of the run's, on other code.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CommitCopy {
    pub original: Oid,
    pub copy: Oid,
}

/// The work branch, rebuilt on a commit of the user's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rebase {
    pub onto: Oid,
    /// Where the branch was.
    pub from: Oid,
    /// Each copy takes its original's place.
    pub moved: Vec<CommitCopy>,
    /// In the order in which they had landed.
    pub displaced: Vec<DisplacedWork>,
}

/// A task's unapplied work, which has left the branch because it does not fit on the user's commit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DisplacedWork {
    pub id: String,
    /// The files in which it conflicts. There are none if it only depends on a task that does.
    pub paths: Vec<String>,
    pub commits: Vec<Oid>,
    /// Those commits as one.
    pub attempt: Attempt,
}

/// The user's refs, stash and checkout: each part's name, and a hash of it.
pub type Fingerprint = BTreeMap<String, String>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    // The run.
    Terms(Terms),
    /// A driver takes the run, which opens it.
    Driven(Driver),
    /// The user is back and typing, or gone again.
    Attended(bool),
    Bedtime(Fingerprint),
    Noticed(Notice),
    /// A rehearsal begins, and what the last one found no longer stands.
    Rehearsing,
    Rehearsed,
    /// Whether headless workers get the host's sandbox.
    Sandboxed(bool),
    Waiting(Wait),
    /// The standing branch now holds this commit of the user's.
    TookIn(Oid),
    /// Written before the branch moves.
    Rebased(Rebase),
    Applied(Vec<Oid>),
    /// Commits, each with its task, that a forgotten run had left waiting on the branch.
    Inherited(Vec<(String, Oid)>),
    /// All the commits that, at the last look, the user's HEAD held without `tao apply`.
    Merged(Vec<Oid>),
    /// Commits of the user's that were found to be cherry-picks or squashes of the run's.
    Copied(Vec<CommitCopy>),
    /// Every ✅ has been checked on the tip as it now is.
    CheckedWhole,
    Halted(Halt),
    Finished,
    Round(RoundEvent),
    // A task, in the usual order.
    Queued(Spec),
    Assigned {
        id: String,
        slot: usize,
    },
    /// A chat's sub-agent is, or is no longer, this task's worker.
    Bound {
        id: String,
        agent: String,
    },
    Unbound {
        agent: String,
    },
    Prepared {
        id: String,
        base: Oid,
    },
    Session {
        id: String,
        session: String,
    },
    /// By the task's worker, or with `review` by its reviewer.
    Spent {
        id: String,
        usd: f64,
        review: bool,
    },
    Left {
        id: Option<String>,
        left: Left,
    },
    Answered {
        id: String,
        answer: Answer,
    },
    Delivered {
        id: String,
        attempt: Attempt,
    },
    /// A chat's second agent has taken the delivered attempt up.
    ReviewBegan {
        id: String,
        sub_agent: Option<String>,
    },
    /// It was lost without an answer, and another may start.
    ReviewLost {
        id: String,
    },
    Reviewed {
        id: String,
        review: Review,
    },
    Returned {
        id: String,
        setback: Setback,
    },
    Blocked {
        id: String,
        failure: Failure,
    },
    /// The retry that was to mend it came out worse, and its first attempt is delivered again.
    FellBack {
        id: String,
    },
    /// Part of the landing that follows.
    LocalChangeMade(LocalChange),
    /// `tao apply` has written the local change that ends at this commit.
    LocalChangeApplied(Oid),
    /// Written before the branch moves, so that a crash before `Landed` can be mended.
    Advancing {
        id: String,
        from: Oid,
        landing: Landing,
    },
    Landed {
        id: String,
    },
    Demoted {
        id: String,
        reason: Reason,
    },
    SetAside {
        id: String,
        reason: Reason,
    },
    /// The workflow has written the task's news into the user's own list, where it now has this status.
    Filed {
        id: String,
        status: Option<PlanStatus>,
    },
    // The user's word on a task.
    Requeued {
        id: String,
        word: Option<String>,
    },
    /// The work on a task in hand is to end. It is then set aside for `reason`, or without one queued again.
    Recalled {
        id: String,
        reason: Option<Reason>,
    },
    Accepted {
        id: String,
    },
    Reverted {
        id: String,
        commit: Oid,
    },
    /// The work that a revert took off the branch is kept, for the user to take again.
    Kept {
        id: String,
        attempt: Attempt,
    },
    /// The user has taken back a drop or a cancellation, or else an accept.
    Undone {
        id: String,
    },
}

/// What recording an event calls for. Each level includes the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Importance {
    Bookkeeping,
    /// The run's pages are written again.
    News,
    /// It reaches the disk before tao goes on: losing it in a power cut would lose or repeat work.
    Durable,
}

impl Event {
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn importance(&self) -> Importance {
        use Event::*;
        match self {
            Queued(_)
            | Round(RoundEvent::Began { .. })
            | LocalChangeMade(_)
            | LocalChangeApplied(_)
            | Advancing { .. }
            | Requeued { .. }
            | Recalled { .. }
            | Rebased(_)
            | Applied(_) => Importance::Durable,
            Terms(_)
            | Driven(_)
            | Noticed(_)
            | Rehearsing
            | Waiting(_)
            | TookIn(_)
            | Inherited(_)
            | Merged(_)
            | CheckedWhole
            | Halted(_)
            | Finished
            | Assigned { .. }
            | Left { .. }
            | Returned { .. }
            | Blocked { .. }
            | FellBack { .. }
            | Landed { .. }
            | Demoted { .. }
            | SetAside { .. }
            | Accepted { .. }
            | Kept { .. }
            | Undone { .. }
            | Reverted { .. } => Importance::News,
            Attended(_)
            | Bedtime(_)
            | Copied(_)
            | Rehearsed
            | Sandboxed(_)
            | Round(_)
            | Bound { .. }
            | Unbound { .. }
            | Prepared { .. }
            | Session { .. }
            | Spent { .. }
            | Answered { .. }
            | Delivered { .. }
            | ReviewBegan { .. }
            | ReviewLost { .. }
            | Reviewed { .. }
            | Filed { .. } => Importance::Bookkeeping,
        }
    }
}
