//! Setting a loop up, and opening it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::state::{self, Field, Section, StateFile, format_dollars};
use super::views::Noted;
use super::{migration, wording};
use crate::engine::{self, Backlog, ChatDriver, Run, RunLock, RunOwner};
use crate::model::{State, Terms, Workflow};
use crate::sys::file::Lock;
use crate::sys::problem::Problem;
use crate::sys::text::{Language, code_span, one_line};
use crate::workspace::Project;

/// What `init` was told. What is left out keeps its value, or gets the default.
pub struct InitOptions {
    pub goal: String,
    pub check: Option<String>,
    pub max_iter: Option<u32>,
    pub max_stalls: Option<u32>,
    pub budget_usd: Option<f64>,
    pub review: Option<bool>,
}

/// A project's loop, with its run open.
pub struct Yushio {
    pub(super) run: Run,
}

/// The checkout that holds the loop's state, from whichever worktree it is asked.
pub fn home() -> Result<PathBuf> {
    let project = Project::current()?;
    Ok(Run::open(&project, Workflow::Yushio.name())?.map_or(project.root, |run| run.project.root))
}

/// Adds a line to the state, which the chat cannot edit while the hooks hold it.
pub fn note(section: Section, text: &str) -> Result<Noted> {
    ensure!(
        !one_line(text).is_empty(),
        Problem::new(Problem::USAGE, "the note is empty")
    );
    let root = home()?;
    let _lock = state::lock(&root)?;
    let mut file = StateFile::read_or_start(&root, Language::of(text))?;
    file.add(section, text);
    file.write()?;
    Ok(Noted { section })
}

impl Yushio {
    /// Sets a loop up, or changes its goal and limits. The counts stay, so that asking again lifts no guardrail.
    pub fn init(options: InitOptions) -> Result<Self> {
        let goal = one_line(&options.goal);
        ensure!(
            !goal.is_empty(),
            Problem::new(Problem::USAGE, "the goal is empty")
        );
        let check = match options.check.as_deref().map(str::trim) {
            Some(check) if check.contains('\n') => {
                bail!(Problem::new(Problem::USAGE, "the check must be one line"))
            }
            Some("") => Some(String::new()),
            check => check.map(code_span),
        };
        let root = home()?;
        let mut file = StateFile::read_or_start(&root, Language::of(&goal))?;
        let number = |limit: Option<u32>| limit.map(|limit| limit.to_string());
        for (field, given, default) in [
            (Field::Goal, Some(goal), ""),
            (Field::Check, check, ""),
            (Field::LastRun, None, "never"),
            (
                Field::Budget,
                options.budget_usd.map(format_dollars),
                "none",
            ),
            (Field::Spent, None, "$0.00"),
            (Field::Blocked, None, ""),
            (Field::MaxIter, number(options.max_iter), "20"),
            (Field::Rounds, None, "0"),
            (Field::MaxStalls, number(options.max_stalls), "3"),
            (Field::NoProgress, None, "0"),
        ] {
            if let Some(value) = given {
                file.set(field, &value);
            } else if file.get(field).is_none() {
                file.set(field, default);
            }
        }
        let yushio = Self::open_or_create(&root, || terms(&file))?;
        ensure!(
            !yushio.run.state()?.round.is_open,
            Problem::new("under_way", "a round is under way, and keeps its limits")
                .next("tao yushio end")
        );
        let _lock = state::lock(&root)?;
        yushio.take_terms_from(&file, options.review)?;
        engine::pause(&yushio.run)?;
        file.write()?;
        Ok(yushio)
    }

    /// Needs no readable state once there is a run, so that `end` can always release the chat.
    pub fn open() -> Result<Self> {
        let root = home()?;
        Self::open_or_create(&root, || terms(&StateFile::require(&root)?))
    }

    /// The run is made afresh where only the state is left, as in a new clone.
    fn open_or_create(root: &Path, terms: impl FnOnce() -> Result<Terms>) -> Result<Self> {
        let project = Project::find(root);
        let run = match Run::open(&project, Workflow::Yushio.name())? {
            Some(run) => run,
            None => engine::open_standing(&project, Workflow::Yushio, terms()?)?,
        };
        migration::adopt_round_file(&run)?;
        Ok(Self { run })
    }

    /// With no `review`, the last choice stands.
    pub(super) fn take_terms_from(&self, file: &StateFile, review: Option<bool>) -> Result<()> {
        let review = review.or(self.run.state()?.terms.review);
        Backlog::of(&self.run).set_terms(Terms {
            review,
            ..terms(file)?
        })
    }

    pub(super) fn root(&self) -> &Path {
        &self.run.project.root
    }

    pub(super) fn state_file(&self) -> Result<StateFile> {
        StateFile::require(self.root())
    }

    /// Takes the lock for one step of the round under way, which must be the caller's own.
    pub(super) fn lock_own_round(&self) -> Result<(Lock, Arc<State>)> {
        let lock = self.run.lock(RunLock::Round)?;
        ChatDriver::of(&self.run).require_no_other()?;
        let state = self.run.state()?;
        ensure!(
            state.round.is_open,
            Problem::new("no_round", "no round is under way").next("tao yushio begin")
        );
        Ok((lock, state))
    }
}

impl RunOwner for Yushio {
    fn run(&self) -> &Run {
        &self.run
    }

    /// The next round takes an answered task up.
    fn resume_command(&self) -> Option<String> {
        None
    }

    /// Ticks the inbox's items that no longer wait. One that was given up stays, so that no round tries it again.
    fn after_change(&self) -> Result<()> {
        let state = self.run.state()?;
        StateFile::edit(self.root(), |file| {
            for task in state.tasks() {
                if task.is_queued() || (task.is_landed() && task.accepted && task.left.is_empty()) {
                    file.tick(&wording::title_and_place(task));
                }
            }
            Ok(())
        })
    }
}

fn terms(file: &StateFile) -> Result<Terms> {
    Ok(Terms {
        language: file.language(),
        check: file.check()?,
        halt_on_failures: false,
        ..Terms::default()
    })
}
