//! Starting a worker's process and following it, whichever CLI it is.

use std::cell::{Cell, RefCell};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use super::{Ending, Prepare, Request};
use crate::model::Agent;
use crate::sys::process::{self, End, Finished, Log, Stream, Tail, Watch};
use crate::sys::{home, text};

/// How long a CLI that has had its last word gets to exit by itself.
pub const LINGER: Duration = Duration::from_secs(5);

/// What a chat sets for its own children. A worker that inherited these would pass for that chat, or run without hooks,
/// or sit out a usage limit where tao cannot keep the deadline. Each is a prefix.
const OF_THE_CHAT: [&str; 14] = [
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_EFFORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_PLUGIN_",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_SAFE_MODE",
    "CLAUDE_CODE_RETRY_WATCHDOG",
];

/// Makes commands in a worker's environment, and answers questions about that environment.
pub struct Launcher<'a> {
    prepare: Prepare<'a>,
    sample: Command,
}

impl<'a> Launcher<'a> {
    pub fn new(prepare: Prepare<'a>) -> Self {
        let mut sample = process::command("");
        sample.envs(env::vars_os());
        prepare(&mut sample);
        Self { prepare, sample }
    }

    pub fn plain() -> Self {
        Self::new(&|_| {})
    }

    pub fn var(&self, name: &str) -> Option<OsString> {
        let (_, value) = self
            .sample
            .get_envs()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        value.filter(|value| !value.is_empty()).map(Into::into)
    }

    pub fn home(&self) -> PathBuf {
        self.var("HOME").map_or_else(home::user, Into::into)
    }

    pub fn find(&self, agent: &Agent) -> Option<PathBuf> {
        let on_path = || {
            which::which_in_global(agent.name(), self.var("PATH"))
                .ok()?
                .next()
        };
        match agent {
            Agent::Command(_) => Some(PathBuf::new()),
            // The desktop app and the editor extensions bring their own copy, which is not on PATH.
            Agent::Claude => {
                on_path().or_else(|| which::which(self.var("CLAUDE_CODE_EXECPATH")?).ok())
            }
            _ => on_path(),
        }
    }

    pub fn command(&self, program: &Path, dir: &Path) -> Command {
        let mut command = process::command(program);
        command.current_dir(dir).env("PWD", dir);
        self.prepared(command)
    }

    pub fn prepared(&self, mut command: Command) -> Command {
        (self.prepare)(&mut command);
        for (name, _) in self.sample.get_envs() {
            if OF_THE_CHAT
                .iter()
                .any(|prefix| name.to_string_lossy().starts_with(prefix))
            {
                command.env_remove(name);
            }
        }
        command
    }
}

/// Makes sense of one CLI's stdout.
pub trait Reader {
    /// Takes a line, and writes to `log` whatever a person would want to see of it.
    fn read(&mut self, line: &str, log: &mut Log);

    fn session(&self) -> Option<&str> {
        None
    }

    /// Whether the worker may be given its work.
    fn is_ready(&self) -> bool {
        true
    }

    /// How long a silence now means that nothing more will come, where that is known better than by the idle limit.
    fn patience(&self) -> Option<Duration> {
        None
    }
}

/// How the process ended. Its tail holds stderr alone.
pub fn follow(
    command: &mut Command,
    input: &str,
    request: &Request,
    reader: &mut impl Reader,
) -> Result<Finished> {
    let (mut log, mut errors) = (Log::open(request.log)?, Tail::new(2000));
    let reader = RefCell::new(reader);
    let (heard, gave_up) = (Cell::new(Instant::now()), Cell::new(false));
    let mut on_line = |stream, line: &str| {
        heard.set(Instant::now());
        if stream == Stream::Err {
            errors.push_line(line);
            return log.push_line(line);
        }
        let mut reader = reader.borrow_mut();
        let known = reader.session().is_some();
        reader.read(line, &mut log);
        if let Some(session) = reader.session().filter(|_| !known) {
            (request.on_session)(session);
        }
    };
    let cancelled = || {
        gave_up.set(
            reader
                .borrow()
                .patience()
                .is_some_and(|patience| heard.get().elapsed() >= patience),
        );
        gave_up.get() || (request.cancelled)()
    };
    let watch = Watch {
        input,
        ready: Some(&|| reader.borrow().is_ready()),
        total: Some(request.total),
        idle: Some(request.idle),
        on_line: Some(&mut on_line),
        cancelled: Some(&cancelled),
        log: None,
        end_strays: true,
    };
    let finished = process::supervise(command, watch)?;
    let end = if gave_up.get() {
        End::Idle
    } else {
        finished.end
    };
    Ok(Finished {
        end,
        tail: errors.into_string(),
        ..finished
    })
}

/// The ending of a worker that gave no answer.
pub fn unanswered(finished: &Finished, request: &Request) -> Ending {
    let what = match finished.end {
        End::Cancelled => return Ending::Cancelled,
        End::TimedOut => format!("ran past its time limit of {}", spoken(request.total)),
        End::Idle => format!("was silent for {}", spoken(request.idle)),
        End::Signalled => "was killed".to_owned(),
        End::Exit(code) => format!("exited {code} with no answer"),
    };
    Ending::Failed(with_detail(&format!("the worker {what}"), &finished.tail))
}

pub fn with_detail(what: &str, detail: &str) -> String {
    if detail.trim().is_empty() {
        what.to_owned()
    } else {
        format!("{what}: {}", detail.trim())
    }
}

fn spoken(time: Duration) -> String {
    match time.as_secs() as usize {
        seconds @ ..120 => text::counted(seconds, "second"),
        seconds => text::counted(seconds / 60, "minute"),
    }
}

/// Whether the worker got as far as its answer block. What the block says is for the engine to read.
pub fn has_status(answer: &str) -> bool {
    answer.lines().any(|line| {
        let mut words = line
            .split(|c: char| !c.is_alphanumeric() && c != '|')
            .filter(|word| !word.is_empty());
        let mut next_is = |any: &[&str]| {
            words
                .next()
                .is_some_and(|word| any.iter().any(|it| it.eq_ignore_ascii_case(word)))
        };
        next_is(&["STATUS"]) && next_is(&["DONE", "PARTIAL", "BLOCKED"]) && !next_is(&["|"])
    })
}

/// A field of an event that should be text.
pub fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// One of a host's own files. A missing or broken one has no fields.
pub fn json_file(path: &Path) -> Value {
    std::fs::read(path)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default()
}

/// A step in the log: `mark`, then the start of `text` on one line.
pub fn step(mark: &str, text: &str) -> String {
    format!(
        "{mark} {}",
        text::clip(&text::one_line(&text::clip(text, 2000)), 300)
    )
}
