//! Making a command, and running one that needs no watching.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::binary;
use crate::sys::problem::Cannot;

use crate::sys::{file, os};

/// Set when tao is called from a git hook. They would point every child at the wrong repository.
const INHERITED_GIT: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
];

pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for name in INHERITED_GIT {
        command.env_remove(name);
    }
    command.env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null());
    command
}

/// A line of shell, run in `dir`.
pub fn shell(line: &str, dir: &Path) -> Command {
    let mut shell = command(os::shell());
    shell.args(["-c", line]).current_dir(dir);
    shell
}

/// This same binary.
pub fn myself() -> Result<Command> {
    Ok(command(binary::path()?))
}

/// Runs a program that is known to end by itself, such as git's plumbing, and returns all that it printed.
pub fn capture(command: &mut Command, input: &[u8]) -> Result<Output> {
    if !input.is_empty() {
        command.stdin(Stdio::piped());
    }
    let mut child = spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    thread::scope(|scope| {
        if let Some(mut pipe) = child.stdin.take() {
            scope.spawn(move || pipe.write_all(input));
        }
        Ok(child.wait_with_output()?)
    })
}

/// Starts a process that outlives this one and writes to `log`. Its id also names its group.
pub fn detach(command: &mut Command, log: &Path) -> Result<u32> {
    let log = file::open_for_append(log)?;
    os::isolate(command);
    let mut child = spawn(command.stdout(log.try_clone()?).stderr(log))?;
    let id = child.id();
    thread::spawn(move || child.wait());
    Ok(id)
}

/// A process that Ctrl-C does not reach. It is ended when this is dropped, so it runs on only if tao dies first.
pub struct Standby(Child);

impl Standby {
    pub fn start(command: &mut Command) -> Result<Self> {
        os::isolate(command);
        spawn(command.stdout(Stdio::null())).map(Self)
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Waits for something that another process does, looking less often as time passes. Says whether it came within `patience`.
pub fn wait_until(patience: Duration, has_happened: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !has_happened() {
        if started.elapsed() >= patience {
            return false;
        }
        thread::sleep(
            (started.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(100)),
        );
    }
    true
}

pub(super) fn spawn(command: &mut Command) -> Result<Child> {
    command
        .spawn()
        .with_context(|| Cannot::Start.at(command.get_program()))
}
