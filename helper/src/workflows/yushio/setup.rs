//! Setting a loop up, and opening it.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::lines::Field;
use super::place::LoopPlace;
use super::state::{self, StateFile, format_dollars};
use super::{inbox, migration, refusals};
use crate::engine::{self, Backlog, ChatDriver, Rounds, Run, RunLock, RunOwner};
use crate::model::{State, Terms, Workflow};
use crate::sys::file::{self, Lock};
use crate::sys::problem::Problem;
use crate::sys::text::{code_span, letters, one_line, phrase};
use crate::sys::{home, language, process};
use crate::workspace::Project;

/// What `init` was told. What is left out keeps its value, or gets the default.
pub struct InitOptions {
    pub goal: Option<String>,
    /// The goal may take the place of another.
    pub replace: bool,
    pub check: Option<String>,
    pub max_iter: Option<u32>,
    pub max_stalls: Option<u32>,
    pub budget_usd: Option<f64>,
    pub review: Option<bool>,
}

/// One of a project's loops, with its run open.
pub struct Yushio {
    pub(super) run: Run,
    pub(super) place: LoopPlace,
}

impl Yushio {
    /// Sets a loop up, or changes its limits. The counts stay, so that asking again lifts no guardrail.
    pub fn init(place: LoopPlace, options: InitOptions) -> Result<Self> {
        let given_goal = options.goal.as_deref().map(one_line);
        let words = given_goal.as_deref().unwrap_or_default();
        let mut file = StateFile::read_or_start(&place, words)?;
        let old_goal = file.goal().to_owned();
        let goal = given_goal.unwrap_or_else(|| old_goal.clone());
        refusals::require_text(&goal, "--goal")?;
        ensure!(
            old_goal.is_empty() || letters(&old_goal) == letters(&goal) || options.replace,
            refusals::has_another_goal(&old_goal)
        );
        file.language = language::choose(&place.root, &goal)?;
        let check = match options.check.as_deref().map(str::trim) {
            Some(check) if check.contains('\n') => bail!(Problem::usage(phrase!(
                "the check must be one line",
                "检查命令只能有一行"
            ))),
            Some("") => Some(String::new()),
            check => check.map(code_span),
        };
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
        let yushio = Self::open_or_create(place, || terms(&file))?;
        if yushio.run.state()?.round.is_open {
            let message = phrase!(
                "a round is under way, and keeps its limits",
                "有一轮正在进行，结束前不能更改限制"
            );
            bail!(yushio.place.refusal("under_way", message, "end"));
        }
        let _lock = state::lock(&yushio.place.root)?;
        yushio.take_terms_from(&file, options.review)?;
        engine::pause(&yushio.run)?;
        file.write()?;
        Ok(yushio)
    }

    /// Needs no readable state once there is a run, so that `end` can always release the chat.
    pub fn open(place: LoopPlace) -> Result<Self> {
        Self::open_or_create(place.clone(), || terms(&StateFile::require(&place)?))
    }

    /// For a run of [`Workflow::Yushio`].
    pub fn of(run: Run) -> Result<Self> {
        migration::adopt_round_file(&run)?;
        let place = LoopPlace::of_run(&run);
        Ok(Self { run, place })
    }

    /// The run is made afresh where only the state is left, as in a new clone.
    fn open_or_create(place: LoopPlace, terms: impl FnOnce() -> Result<Terms>) -> Result<Self> {
        let (project, name) = (Project::find(&place.root), place.run_name());
        Self::of(match Run::open(&project, &name)? {
            Some(run) => run,
            None => engine::open_standing_as(&project, Workflow::Yushio, &name, terms()?)?,
        })
    }

    /// Whether to mention the base Yushio skill: once on a machine, and only where it is not installed.
    pub fn suggests_the_base_skill(&self) -> bool {
        let folders = [home::claude(), self.place.root.join(".claude")];
        let is_installed = folders.iter().any(|it| it.join("skills/yushio").exists());
        let suggested = home::tao().join("yushio-suggested");
        !is_installed && !suggested.exists() && file::write_derived(&suggested, "").is_ok()
    }

    /// With no `review`, the last choice stands.
    pub(super) fn take_terms_from(&self, file: &StateFile, review: Option<bool>) -> Result<()> {
        let review = review.or(self.run.state()?.terms.review);
        Backlog::of(&self.run).set_terms(Terms {
            review,
            ..terms(file)?
        })
    }

    pub(super) fn state_file(&self) -> Result<StateFile> {
        StateFile::require(&self.place)
    }

    /// Takes the lock for one step of the round under way, which must be the caller's own.
    pub(super) fn lock_own_round(&self) -> Result<(Lock, Arc<State>)> {
        let lock = self.run.lock(RunLock::Round)?;
        ChatDriver::of(&self.run).require_no_other()?;
        let state = self.run.state()?;
        if !state.round.is_open {
            let message = phrase!("no round is under way", "现在没有进行中的一轮");
            bail!(self.place.refusal("no_round", message, "begin"));
        }
        // The round goes on although the process that began it is gone, so that one's death said nothing.
        if state.round.script.is_some_and(|id| !process::is_alive(id)) {
            Rounds::of(&self.run).watch(None)?;
        }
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

    fn after_change(&self) -> Result<()> {
        let state = self.run.state()?;
        StateFile::edit(&self.place, |file| {
            inbox::tick_settled(file, &state);
            Ok(())
        })
    }
}

fn terms(file: &StateFile) -> Result<Terms> {
    Ok(Terms {
        language: file.language,
        check: file.check()?,
        halt_on_failures: false,
        ..Terms::default()
    })
}
