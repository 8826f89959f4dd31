//! A chat as a run's driver: which chat owns the run, whether it lives, and whether the user is there.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Run, slug};
use crate::model::{Driver, Event, Notice, Phase, State};
use crate::sys::problem::Problem;
use crate::sys::{file, home, process};
use crate::workspace::Project;

/// One session of the host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chat {
    session: String,
}

/// A file in tao's home that leads from a chat or a worker to its run.
#[derive(Serialize, Deserialize)]
pub(super) struct RunPointer {
    checkout: PathBuf,
    run: String,
}

impl RunPointer {
    pub(super) fn write(path: &Path, run: &Run) -> Result<()> {
        let pointer = Self {
            checkout: run.project.root.clone(),
            run: run.name.clone(),
        };
        file::write_derived(path, serde_json::to_vec(&pointer)?)
    }

    pub(super) fn follow(path: &Path) -> Result<Option<Run>> {
        let Ok(bytes) = fs::read(path) else {
            return Ok(None);
        };
        let Self { checkout, run } = serde_json::from_slice(&bytes)?;
        Run::open(&Project::find(&checkout), &run)
    }
}

impl Chat {
    /// `None` for an empty id, which must match no run.
    pub fn new(session: &str) -> Option<Self> {
        if session.is_empty() {
            return None;
        }
        Some(Self {
            session: session.to_owned(),
        })
    }

    /// The chat whose shell started this process.
    pub fn current() -> Option<Self> {
        Self::new(&env::var("CLAUDE_CODE_SESSION_ID").ok()?)
    }

    /// The id of the host's process, in a hook or a chat's shell.
    pub fn host_process() -> Option<u32> {
        env::var("CLAUDE_PID").ok()?.parse().ok()
    }

    /// Every chat that has claimed a run and has not been released.
    pub fn all_with_a_run() -> Vec<Self> {
        let pointers = fs::read_dir(home::tao().join("chats"))
            .into_iter()
            .flatten()
            .flatten();
        pointers
            .filter_map(|pointer| Self::new(pointer.file_name().to_str()?))
            .collect()
    }

    pub fn session(&self) -> &str {
        &self.session
    }

    /// The chat's [`RunPointer`]. The file's time is the chat's last sign of life.
    fn path(&self) -> PathBuf {
        home::tao().join("chats").join(slug(&self.session))
    }

    /// The run that this chat has claimed, though it may have ended or been taken over since.
    pub fn run(&self) -> Result<Option<Run>> {
        RunPointer::follow(&self.path())
    }

    /// Whether this chat drives the run, and the run is going on.
    pub fn owns(&self, state: &State) -> bool {
        state.phase == Phase::Open && state.chat().as_ref() == Some(self)
    }

    pub fn show_life(&self) {
        self.set_last_seen(SystemTime::now());
    }

    /// How long ago the chat last showed life.
    pub fn silence(&self) -> Option<Duration> {
        fs::metadata(self.path())
            .and_then(|file| file.modified())
            .ok()?
            .elapsed()
            .ok()
    }

    /// Tells the watcher not to wait: this chat will not go on by itself.
    pub fn fall_silent(&self) {
        self.set_last_seen(SystemTime::UNIX_EPOCH);
    }

    fn set_last_seen(&self, time: SystemTime) {
        if let Ok(pointer) = File::options().write(true).open(self.path()) {
            let _ = pointer.set_modified(time);
        }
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

    fn chat_process(&self) -> Option<u32> {
        match self.driver {
            Some(Driver::Chat { process, .. }) => process,
            _ => None,
        }
    }

    /// Whether the driving chat's process lives; `None` when that cannot be known.
    pub fn is_chat_alive(&self) -> Option<bool> {
        self.chat_process().map(process::is_alive)
    }

    pub fn is_driven_from_this_process(&self) -> bool {
        self.chat_process().is_some() && self.chat_process() == Chat::host_process()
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
            RunPointer::write(&chat.path(), self)?;
        }
        let driver = match chat {
            Some(chat) => Driver::Chat {
                session: Some(chat.session),
                process: Chat::host_process(),
            },
            None => Driver::Chat {
                session: None,
                process: None,
            },
        };
        let state = self.state()?;
        if state.phase == Phase::Open && state.driver.as_ref() == Some(&driver) {
            self.set_attended(false)
        } else {
            self.take(driver)
        }
    }

    /// Records that the driving chat goes on as another session. Unlike a new driver, it keeps its workers.
    pub fn move_chat(&self, from: &Chat, to: &Chat, process: Option<u32>) -> Result<()> {
        self.update(|state| {
            if !from.owns(state) {
                return Ok(Vec::new());
            }
            RunPointer::write(&to.path(), self)?;
            Ok(vec![Event::Driven(Driver::Chat {
                session: Some(to.session.clone()),
                process,
            })])
        })?;
        if from != to {
            from.release();
        }
        Ok(())
    }

    /// Records that the user is typing in the driving chat, or may have left again.
    pub fn set_attended(&self, attended: bool) -> Result<()> {
        if self.state()?.attended == attended {
            return Ok(());
        }
        self.record(Event::Attended(attended))
    }

    /// Puts in the report that the run went on without its chat.
    pub fn record_takeover(&self) -> Result<()> {
        self.record(Event::Noticed(Notice::TakenOver))
    }

    /// Runs `tao ARGS` in a process that outlives the caller. Returns whether it ended within `patience`.
    pub fn behind(&self, arguments: &[&str], patience: Duration) -> Result<bool> {
        let mut command = process::myself()?;
        command.args(arguments).current_dir(&self.project.root);
        let id = process::detach(&mut command, &self.log_path("behind"))?;
        Ok(process::wait_until(patience, || !process::is_alive(id)))
    }
}
