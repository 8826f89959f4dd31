//! A loop: one standing run that gains a task each round. The host's scheduler starts the rounds.
//!
//! A round goes `begin`, `take`, the maker's `brief`, the checker's `review` and `verdict`, `land`, `end`.
//! A script may edit the worktree itself, and needs only `begin`, `land` and `end`.

mod begin;
mod checker;
mod end;
mod guardrails;
mod land;
mod standing;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::state::{self, Field, Section, State};
use crate::engine::{self, Backlog, ChatDriver, Run, RunLock};
use crate::model::{Receipt, Terms, Workflow};
use crate::sys::file::{self, Lock, Text};
use crate::sys::problem::Problem;
use crate::sys::text::{Language, code_span, one_line};
use crate::workspace::Project;

pub use checker::Verdict;

pub use standing::Standing;

/// What `init` was told. What is left out keeps its value, or gets the default.
pub struct Settings {
    pub goal: String,
    pub check: Option<String>,
    pub max_iter: Option<u32>,
    pub max_stalls: Option<u32>,
    pub budget_usd: Option<f64>,
}

/// What the journal does not know of the newest round. It lies beside the journal, out of any worker's reach.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Round {
    version: u32,
    /// From `begin` until `end` has written the round down.
    open: bool,
    task: String,
    /// The chat has chosen a piece of work.
    taken: bool,
    /// A sub-agent makes the draft, so another must check it.
    briefed: bool,
    /// The check on the branch's tip, before any work.
    triage: Option<Receipt>,
    verdict: Option<Verdict>,
    /// `land` has passed the draft on to the checks.
    landing: bool,
    /// Digests of the failure and the draft of the last round that got nowhere.
    fruitless: Vec<String>,
    /// That failure's words, since random names only show beside a second telling.
    failure: String,
}

pub struct Loop {
    run: Run,
}

/// The checkout that holds the loop's state, from whichever worktree it is asked.
pub fn home() -> Result<PathBuf> {
    let project = Project::current()?;
    Ok(Run::open(&project, Workflow::Yushio.name())?.map_or(project.root, |run| run.project.root))
}

impl Loop {
    /// Sets a loop up, or changes its goal and limits. The counts stay, so that asking again lifts no guardrail.
    pub fn init(settings: Settings) -> Result<Self> {
        let goal = one_line(&settings.goal);
        let check = settings.check.as_deref().map(str::trim);
        ensure!(
            !goal.is_empty(),
            Problem::new(Problem::USAGE, "the goal is empty")
        );
        ensure!(
            check.is_none_or(|check| !check.contains('\n')),
            Problem::new(Problem::USAGE, "the check must be one line")
        );
        let root = home()?;
        let mut state = State::read_or_start(&root, Language::of(&goal))?;
        let given = [
            (Field::Goal, Some(goal), ""),
            (
                Field::Check,
                check.map(|check| {
                    if check.is_empty() {
                        String::new()
                    } else {
                        code_span(check)
                    }
                }),
                "",
            ),
            (Field::LastRun, None, "never"),
            (
                Field::Budget,
                settings.budget_usd.map(guardrails::dollars),
                "none",
            ),
            (Field::Spent, None, "$0.00"),
            (Field::Blocked, None, ""),
            (
                Field::MaxIter,
                settings.max_iter.map(|limit| limit.to_string()),
                "20",
            ),
            (Field::Rounds, None, "0"),
            (
                Field::MaxStalls,
                settings.max_stalls.map(|limit| limit.to_string()),
                "3",
            ),
            (Field::NoProgress, None, "0"),
        ];
        for (field, value, default) in given {
            if let Some(value) =
                value.or_else(|| state.get(field).is_none().then(|| default.to_owned()))
            {
                state.set(field, &value);
            }
        }
        let this = Self::under(&root, || terms(&state))?;
        if this.round()?.open {
            bail!(
                Problem::new("under_way", "a round is under way, and keeps its limits")
                    .next("tao yushio end")
            );
        }
        let _lock = state::lock(&root)?;
        Backlog::of(&this.run).set_terms(terms(&state)?)?;
        this.rest()?;
        state.write()?;
        Ok(this)
    }

    /// Needs no readable state once there is a run, so that `end` can always release the chat.
    pub fn open() -> Result<Self> {
        let root = home()?;
        Self::under(&root, || terms(&read_state(&root)?))
    }

    /// The run is made afresh where only the state is left, as in a new clone.
    fn under(root: &Path, terms: impl FnOnce() -> Result<Terms>) -> Result<Self> {
        let project = Project::find(root);
        let run = Run::open(&project, Workflow::Yushio.name())?;
        Ok(Self {
            run: run.map_or_else(
                || engine::open_standing(&project, Workflow::Yushio, terms()?),
                Ok,
            )?,
        })
    }

    fn root(&self) -> &Path {
        &self.run.project.root
    }

    /// Closes the run between rounds, which makes the hooks silent.
    fn rest(&self) -> Result<()> {
        engine::pause(&self.run)
    }

    /// Held by each step that opens, changes or closes a round.
    fn turn(&self) -> Result<Lock> {
        self.run.lock(RunLock::Round)
    }

    fn round(&self) -> Result<Round> {
        let path = self.run.dir.join("round.json");
        let parse = |text: Text| {
            serde_json::from_str(&text.body)
                .with_context(|| format!("{} is damaged", path.display()))
        };
        Text::read_if_present(&path)?.map_or(Ok(Round::default()), parse)
    }

    /// The round under way, for its own driver.
    fn own_round(&self) -> Result<Round> {
        ChatDriver::of(&self.run).require_no_other()?;
        let round = self.round()?;
        ensure!(
            round.open,
            Problem::new("no_round", "no round is under way").next("tao yushio begin")
        );
        Ok(round)
    }

    fn save(&self, round: Round) -> Result<()> {
        file::write(
            &self.run.dir.join("round.json"),
            serde_json::to_vec(&Round {
                version: 1,
                ..round
            })?,
        )
    }

    /// Changes the state under its lock. Nothing is written if `change` fails.
    fn edit<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let _lock = state::lock(self.root())?;
        let mut state = read_state(self.root())?;
        let result = change(&mut state)?;
        state.write()?;
        Ok(result)
    }
}

#[derive(Debug, Serialize)]
pub struct Noted {
    pub section: Section,
}

impl fmt::Display for Noted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Noted in {}", state::FILE)
    }
}

/// Adds a line to the state, which the chat cannot edit while the hooks hold it.
pub fn note(section: Section, text: &str) -> Result<Noted> {
    ensure!(
        !one_line(text).is_empty(),
        Problem::new(Problem::USAGE, "the note is empty")
    );
    let root = home()?;
    let _lock = state::lock(&root)?;
    let mut state = State::read_or_start(&root, Language::of(text))?;
    state.add(section, text);
    state.write().map(|()| Noted { section })
}

fn read_state(root: &Path) -> Result<State> {
    let cause = match State::read(root)? {
        Some(state)
            if state
                .get(Field::Goal)
                .or(state.get(Field::MaxIter))
                .is_some() =>
        {
            return Ok(state);
        }
        Some(_) => "is empty, or has no `Goal:` line above its sections",
        None => "does not exist",
    };
    let message = format!("there is no loop here: {} {cause}", state::FILE);
    bail!(Problem::new("no_loop", message).next("tao yushio init --goal TEXT --check CMD"))
}

fn terms(state: &State) -> Result<Terms> {
    Ok(Terms {
        language: state.language(),
        check: state.check()?,
        halt_on_failures: false,
        ..Terms::default()
    })
}
