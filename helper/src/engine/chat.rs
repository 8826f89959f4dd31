//! A chat as a run's driver: which chat owns the run, whether it lives, and whether the user is there.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::lifecycle;
use super::run::{Run, RunLock, slug};
use crate::model::{Driver, Event, Notice, State};
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, phrase};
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

    /// The chat that drives a run, or last did.
    pub fn driving(state: &State) -> Option<Self> {
        let Some(Driver::Chat {
            session: Some(session),
            ..
        }) = &state.driver
        else {
            return None;
        };
        Self::new(session)
    }

    /// Whether the process of the chat that drives a run lives; `None` when that cannot be known.
    pub fn is_driver_alive(state: &State) -> Option<bool> {
        state.chat_process().map(process::is_alive)
    }

    /// Whether the host that started this process drives the run, in whichever of its sessions.
    pub fn is_driver_this_host(state: &State) -> bool {
        state.chat_process().is_some() && state.chat_process() == Self::host_process()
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
        state.is_open() && Self::driving(state).as_ref() == Some(self)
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

    /// Refuses what only the user may choose, when a worker asks for it, or a chat whose run is unattended.
    /// The guard refuses such commands too, but not every agent runs under it.
    pub fn require_the_user(choice: impl Into<Phrase>) -> Result<()> {
        let Phrase { english, chinese } = choice.into();
        if env::var_os("TAO_TASK_ID").is_some() {
            let message = phrase!(
                "{english} is the user's choice, not a worker's",
                "{chinese}要由用户决定，执行者不能代劳"
            );
            bail!(Problem::new("unattended", message));
        }
        if let Some(chat) = Self::current()
            && let Some(run) = chat.run()?
            && run
                .state()
                .is_ok_and(|state| chat.owns(&state) && !state.attended)
        {
            let message = phrase!(
                "{english} is the user's choice, and this chat's run is unattended",
                "{chinese}要由用户决定，而这个对话正在无人值守地运行"
            );
            bail!(Problem::new("unattended", message));
        }
        Ok(())
    }

    /// Makes the hooks silent for this chat again.
    pub fn release(&self) {
        let _ = fs::remove_file(self.path());
    }
}

/// Which chat drives a run, and whether its user is there.
#[derive(Clone, Copy)]
pub struct ChatDriver<'a> {
    run: &'a Run,
}

impl<'a> ChatDriver<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self { run }
    }

    /// Refuses when the run is going on under a driver other than the caller.
    pub fn require_no_other(self) -> Result<()> {
        let state = self.run.state()?;
        let name = &self.run.name;
        if self.run.is_locked(RunLock::Driver) {
            bail!(
                Problem::new(
                    "busy",
                    phrase!(
                        "a headless tao process is driving {name}",
                        "{name} 正由后台的 tao 进程执行"
                    )
                )
                .next(format!("tao {} status", state.header.workflow.name()))
            );
        }
        if state.is_open()
            && Chat::driving(&state) != Chat::current()
            && Chat::is_driver_alive(&state) == Some(true)
        {
            let message = phrase!(
                "another chat is driving {name}",
                "{name} 正由另一个对话执行"
            );
            let next = phrase!(
                "let it finish, or stop it there",
                "等它结束，或者到那个对话里停止它"
            );
            bail!(Problem::new("busy", message).next(next));
        }
        Ok(())
    }

    /// Makes the calling chat the run's driver, and opens the run. Its hooks hold from now on. Asking again is harmless.
    pub fn claim(self) -> Result<()> {
        self.require_no_other()?;
        let mut driver = Driver::Chat {
            session: None,
            process: None,
        };
        if let Some(chat) = Chat::current() {
            if let Ok(Some(other)) = chat.run()
                && other.dir != self.run.dir
                && chat.owns(&*other.state()?)
            {
                let (name, place) = (&other.name, other.project.root.display());
                bail!(Problem::new(
                    "busy",
                    phrase!(
                        "this chat is already driving {name} in {place}",
                        "这个对话已经在 {place} 执行 {name}"
                    )
                ));
            }
            RunPointer::write(&chat.path(), self.run)?;
            driver = Driver::Chat {
                session: Some(chat.session),
                process: Chat::host_process(),
            };
        }
        let state = self.run.state()?;
        if state.is_open() && state.driver.as_ref() == Some(&driver) {
            return self.set_attended(false);
        }
        lifecycle::open_under(self.run, driver)
    }

    /// Records that the driving chat goes on as another session. Unlike a new driver, it keeps its workers.
    pub fn move_to(self, from: &Chat, to: &Chat, process: Option<u32>) -> Result<()> {
        self.run.update(|state| {
            if !from.owns(state) {
                return Ok(Vec::new());
            }
            RunPointer::write(&to.path(), self.run)?;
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
    pub fn set_attended(self, attended: bool) -> Result<()> {
        if self.run.state()?.attended == attended {
            return Ok(());
        }
        self.run.record(Event::Attended(attended))
    }

    /// Puts in the report that the run went on without its chat.
    pub fn record_takeover(self) -> Result<()> {
        self.run.record(Event::Noticed(Notice::TakenOver))
    }
}
