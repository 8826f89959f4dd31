//! What `tao apply` has done. These are also its JSON.

use std::path::PathBuf;

use serde::Serialize;

use crate::engine::local_files::WrittenFile;
use crate::engine::replay::Replay;
use crate::model::{Receipt, State, Workflow};
use crate::sys::text::{Language, shell_word};

#[derive(Debug, Default, Serialize)]
pub struct Applied {
    /// The work branch.
    pub branch: Option<String>,
    /// The task of each commit that was carried, in order.
    pub applied: Vec<String>,
    /// The files that were written and not committed.
    pub files: Vec<WrittenFile>,
    /// The tasks of those commits that still await the user's decision.
    pub undecided: Vec<String>,
    /// What ran on the result. One that failed fails no worse than on the user's own commit.
    pub checks: Vec<Receipt>,
    pub unapplied: usize,
    /// There if tasks have left the work branch for conflicting with the user's.
    pub resolving: Option<Resolving>,
    /// Earlier nights that still have commits waiting.
    pub earlier: Vec<String>,
    /// Where the originals are, in a folder with no git.
    pub backups: Option<PathBuf>,
    pub pull_request: Option<PullRequest>,
    #[serde(skip)]
    pub language: Language,
}

impl Applied {
    pub(super) fn of(state: &State, replayed: &Replay) -> Self {
        let mut undecided = replayed.tasks(state);
        undecided.retain(|task| task.needs_a_decision());
        Self {
            branch: Some(state.header.branch.clone()),
            applied: replayed.steps.iter().map(|step| step.id.clone()).collect(),
            undecided: undecided.iter().map(|task| task.id().to_owned()).collect(),
            language: state.terms.language,
            ..Self::default()
        }
    }
}

/// A new branch that is ready to be pushed.
#[derive(Debug, Serialize)]
pub struct PullRequest {
    pub branch: String,
    pub title: String,
    pub body_file: PathBuf,
    /// The user's own commits that are on no remote yet, and that the push would take along.
    pub unpushed: usize,
    /// They push the branch and open the pull request. tao runs neither.
    pub commands: Vec<String>,
}

/// How a work branch stands once it has been rebuilt on the user's commit.
#[derive(Debug, Serialize)]
pub struct Resolving {
    pub branch: String,
    /// The tasks that conflict with that commit, and wait for a worker.
    pub queued: Vec<String>,
    /// Those that wait for the user: a worker could not resolve them, or something else speaks against them.
    pub undecided: Vec<String>,
    pub next: String,
    #[serde(skip)]
    pub language: Language,
}

impl Resolving {
    pub(super) fn of(run_name: &str, state: &State) -> Self {
        let (mut queued, mut undecided) = (Vec::new(), Vec::new());
        for task in state.tasks() {
            if task.needs_a_decision() && (task.displaced.is_some() || task.is_suspect()) {
                undecided.push(task.id().to_owned());
            } else if task.displaced.is_some() && (task.is_queued() || task.is_in_hand()) {
                queued.push(task.id().to_owned());
            }
        }
        let (branch, workflow) = (state.header.branch.clone(), state.header.workflow);
        let verb = match workflow {
            Workflow::Loop if queued.is_empty() => "status",
            _ if queued.is_empty() => "report",
            Workflow::Night | Workflow::Todo => "run",
            Workflow::Loop => "up",
            Workflow::Yushio => "begin",
        };
        let next = if queued.is_empty() && undecided.is_empty() {
            format!("tao apply --from {}", shell_word(&branch))
        } else if let Some(night) = run_name.strip_prefix("night-") {
            format!("tao night {verb} --night {night}")
        } else {
            format!("tao {} {verb}", workflow.name())
        };
        Self {
            branch,
            queued,
            undecided,
            next,
            language: state.terms.language,
        }
    }
}
