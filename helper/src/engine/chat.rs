//! A chat as a run's driver: who owns the run, and the slow steps that go on behind its commands.

use std::env;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Run, slug};
use crate::model::{Driver, Event, Phase, Stage, State, Task};
use crate::sys::problem::Problem;
use crate::sys::{file, home, process};
use crate::workspace::Project;

/// One session of the host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chat {
    session: String,
}

/// A chat's run. The file's time is the chat's last sign of life.
#[derive(Serialize, Deserialize)]
struct Claim {
    checkout: PathBuf,
    run: String,
}

impl Chat {
    /// `None` for an empty id, which must match no run.
    pub fn new(session: &str) -> Option<Self> {
        (!session.is_empty()).then(|| Self {
            session: session.to_owned(),
        })
    }

    /// The chat whose shell started this process.
    pub fn current() -> Option<Self> {
        Self::new(&env::var("CLAUDE_CODE_SESSION_ID").ok()?)
    }

    fn path(&self) -> PathBuf {
        home::tao().join("chats").join(slug(&self.session))
    }

    /// The run that this chat has claimed, though it may have ended or been taken over since.
    pub fn run(&self) -> Result<Option<Run>> {
        let Ok(bytes) = fs::read(self.path()) else {
            return Ok(None);
        };
        let Claim { checkout, run } = serde_json::from_slice(&bytes)?;
        Run::open(&Project::find(&checkout), &run)
    }

    /// Whether this chat drives the run, and the run is going on.
    pub fn owns(&self, state: &State) -> bool {
        state.phase == Phase::Open && state.chat().as_ref() == Some(self)
    }

    pub fn show_life(&self) {
        let _ = File::options()
            .write(true)
            .open(self.path())
            .and_then(|file| file.set_modified(SystemTime::now()));
    }

    pub fn silence(&self) -> Option<Duration> {
        fs::metadata(self.path())
            .and_then(|file| file.modified())
            .ok()?
            .elapsed()
            .ok()
    }

    /// Tells the watcher not to wait: this chat will not go on by itself.
    pub fn fall_silent(&self) {
        let _ = File::options()
            .write(true)
            .open(self.path())
            .and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH));
    }

    /// After `/clear` the host's process goes on as a new session, workers and all. That session inherits the run.
    pub fn inherit(&self) -> Option<Run> {
        let process = Some(env::var("CLAUDE_PID").ok()?.parse().ok()?);
        fs::read_dir(self.path().parent()?)
            .ok()?
            .flatten()
            .find_map(|claim| {
                let earlier = Self::new(claim.file_name().to_str()?)?;
                let run = earlier.run().ok()??;
                let state = run.state().ok()?;
                let driver = |chat: &Self| Driver::Chat {
                    session: Some(chat.session.clone()),
                    process,
                };
                if state.driver != Some(driver(&earlier))
                    || (state.phase != Phase::Open && state.workers.is_empty())
                {
                    return None;
                }
                file::write_derived(&self.path(), fs::read(claim.path()).ok()?).ok()?;
                if state.phase == Phase::Open {
                    run.update(|_| Ok(vec![Event::Driven(driver(self)), Event::Attended(true)]))
                        .ok()?;
                }
                Some(run)
            })
    }

    /// Refuses what only the user may choose, when it is asked from a chat whose run is unattended.
    pub(super) fn require_the_user(choice: &str) -> Result<()> {
        if let Some(chat) = Self::current()
            && let Some(run) = chat.run()?
            && run
                .state()
                .is_ok_and(|state| chat.owns(&state) && !state.attended)
        {
            bail!(Problem::new(
                "unattended",
                format!("{choice} is the user's choice, and this chat's run is unattended")
            ));
        }
        Ok(())
    }

    /// Makes the hooks silent for this chat again.
    pub fn release(&self) {
        let _ = fs::remove_file(self.path());
    }
}

impl State {
    /// The chat that drives the run, or last did.
    pub fn chat(&self) -> Option<Chat> {
        let Some(Driver::Chat {
            session: Some(session),
            ..
        }) = &self.driver
        else {
            return None;
        };
        Chat::new(session)
    }

    /// The task that a sub-agent works on, unless it has been taken from it since.
    pub fn task_of(&self, agent: &str) -> Option<&Task> {
        let (id, start) = self.workers.get(agent)?;
        self.find(id).filter(|task| {
            task.starts == *start && matches!(task.stage, Stage::Assigned | Stage::Working { .. })
        })
    }

    /// Whether a sub-agent has taken the task up and not yet stopped.
    pub fn has_worker(&self, task: &Task) -> bool {
        self.workers
            .keys()
            .any(|agent| self.task_of(agent).is_some_and(|own| own.id() == task.id()))
    }

    /// Whether the driving chat's process lives; `None` when that cannot be known.
    pub fn is_chat_alive(&self) -> Option<bool> {
        let Some(Driver::Chat {
            process: Some(id), ..
        }) = self.driver
        else {
            return None;
        };
        Some(process::is_alive(id))
    }
}

impl Run {
    /// Refuses when the run is going on under a driver other than the caller.
    pub fn require_no_other_driver(&self) -> Result<()> {
        let state = self.state()?;
        if self.is_driven_headless() {
            bail!(
                self.busy("a headless tao process")
                    .next(format!("tao {} status", state.header.workflow.name()))
            );
        }
        if state.phase == Phase::Open
            && state.chat() != Chat::current()
            && state.is_chat_alive() == Some(true)
        {
            bail!(
                self.busy("another chat")
                    .next("let it finish, or stop it there")
            );
        }
        Ok(())
    }

    /// Makes the calling chat the run's driver, and opens the run. Its hooks hold from now on. Asking again is harmless.
    pub fn claim(&self) -> Result<()> {
        self.require_no_other_driver()?;
        let chat = Chat::current();
        if let Some(chat) = &chat {
            if let Ok(Some(other)) = chat.run()
                && other.dir != self.dir
                && chat.owns(&*other.state()?)
            {
                bail!(Problem::new(
                    "busy",
                    format!(
                        "this chat is already driving {} in {}",
                        other.name,
                        other.project.root.display()
                    )
                ));
            }
            file::write_derived(
                &chat.path(),
                serde_json::to_vec(&Claim {
                    checkout: self.project.root.clone(),
                    run: self.name.clone(),
                })?,
            )?;
        }
        let process = chat
            .as_ref()
            .and_then(|_| env::var("CLAUDE_PID").ok()?.parse().ok());
        let driver = Driver::Chat {
            session: chat.map(|chat| chat.session),
            process,
        };
        let state = self.state()?;
        match (&state.phase, state.driver.as_ref() == Some(&driver)) {
            (Phase::Open, true) if state.attended => self.record(Event::Attended(false)),
            (Phase::Open, true) => Ok(()),
            _ => self.take(driver),
        }
    }

    /// Runs `tao ARGS` in a process that outlives the caller. Returns whether it ended within `patience`.
    pub fn behind(&self, arguments: &[&str], patience: Duration) -> Result<bool> {
        let mut command = process::myself()?;
        command.args(arguments).current_dir(&self.project.root);
        let id = process::detach(&mut command, &self.log_path("behind"))?;
        Ok(process::wait_until(patience, || !process::is_alive(id)))
    }
}
