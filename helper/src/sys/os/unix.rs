use std::ffi::OsString;
use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::process::{
    Pid, Signal, kill_process, kill_process_group, setsid, test_kill_process,
    test_kill_process_group,
};

pub fn shell() -> PathBuf {
    "/bin/sh".into()
}

/// Build servers, which other builds may be using by now. They exit by themselves when idle.
const SHARED_SERVERS: [&str; 5] = [
    "GradleDaemon",
    "KotlinCompileDaemon",
    "mvnd",
    "SCCACHE_START_SERVER",
    "VBCSCompiler",
];

pub fn path_of(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// Gives the child a session of its own: one group to end, and no terminal to prompt on.
#[allow(unsafe_code)]
pub fn isolate(command: &mut Command) {
    // SAFETY: setsid is a bare system call, which is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
}

/// Ends the group that `leader` started: TERM, then KILL for whatever ignores it.
pub fn end_group(leader: u32) {
    let Some(group) = pid(leader) else { return };
    if kill_process_group(group, Signal::TERM).is_err() {
        return;
    }
    let deadline = Instant::now() + Duration::from_secs(2);
    while test_kill_process_group(group).is_ok() {
        if Instant::now() > deadline {
            let _ = kill_process_group(group, Signal::KILL);
            return;
        }
        thread::sleep(Duration::from_millis(5));
    }
}

/// Ends the processes whose environment holds `mark`. That finds those which left their group.
///
/// macOS hides the environment of its own shells, so there one that was left running in `worktree` counts too.
pub fn end_marked(mark: &str, worktree: Option<&Path>) {
    for signal in [Signal::TERM, Signal::KILL] {
        let mut found_any = false;
        let mut processes = processes_with(mark);
        if cfg!(target_os = "macos")
            && let Some(worktree) = worktree
        {
            processes.extend(detached_shells_in(worktree));
        }
        for (id, description) in processes {
            let is_shared = SHARED_SERVERS.iter().any(|name| description.contains(name));
            if id != std::process::id()
                && !is_shared
                && let Some(process) = pid(id)
            {
                found_any |= kill_process(process, signal).is_ok();
            }
        }
        if !found_any {
            return;
        }
        thread::sleep(Duration::from_millis(250));
    }
}

/// Each process that has `mark` in its environment: its id, and its command line with that environment.
fn processes_with(mark: &str) -> Vec<(u32, String)> {
    let mut found = Vec::new();
    if cfg!(target_os = "linux") {
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let Ok(id) = entry.file_name().to_string_lossy().parse() else {
                continue;
            };
            let read = |name| fs::read(entry.path().join(name)).unwrap_or_default();
            let environment = read("environ");
            if memchr::memmem::find(&environment, mark.as_bytes()).is_some() {
                let description = [read("cmdline"), environment].concat();
                found.push((id, String::from_utf8_lossy(&description).into_owned()));
            }
        }
    } else {
        for line in output_of("ps", &["-xEww", "-o", "pid=,command="]).lines() {
            if let Some((id, description)) = line.trim_start().split_once(' ')
                && description.contains(mark)
                && let Ok(id) = id.parse()
            {
                found.push((id, description.to_owned()));
            }
        }
    }
    found
}

/// A person's own shell has a terminal, and an editor's has a parent.
fn detached_shells_in(folder: &Path) -> Vec<(u32, String)> {
    let mut found = Vec::new();
    for line in output_of("ps", &["-x", "-o", "pid=,ppid=,tty=,comm="]).lines() {
        if let [id, "1", "??" | "?", program] = line.split_whitespace().collect::<Vec<_>>()[..]
            && let Some("sh" | "bash" | "zsh" | "sleep") = program.rsplit('/').next()
            && let Some((_, cwd)) =
                output_of("lsof", &["-a", "-p", id, "-d", "cwd", "-Fn"]).split_once("\nn")
            && Path::new(cwd.trim_end()).starts_with(folder)
            && let Ok(id) = id.parse()
        {
            found.push((id, program.to_owned()));
        }
    }
    found
}

/// Empty if the program cannot be started.
fn output_of(program: &str, arguments: &[&str]) -> String {
    let printed = Command::new(program).args(arguments).output();
    String::from_utf8_lossy(&printed.map(|it| it.stdout).unwrap_or_default()).into_owned()
}

/// The program that keeps the machine awake while the one after it runs.
pub const KEEP_AWAKE: &[&str] = if cfg!(target_os = "macos") {
    &["caffeinate", "-is"]
} else {
    &[
        "systemd-inhibit",
        "--what=idle:sleep",
        "--who=tao",
        "--why=Agents are at work",
    ]
};

pub fn desktop_notice(message: &str) -> Command {
    let mut command;
    if cfg!(target_os = "macos") {
        command = Command::new("osascript");
        let script =
            "on run argv\ndisplay notification (item 1 of argv) with title \"tao\"\nend run";
        command.args(["-e", script, "--", message]);
    } else {
        command = Command::new("notify-send");
        command.args(["--", "tao", message]);
    }
    command
}

pub fn is_alive(process: u32) -> bool {
    pid(process).is_some_and(|process| test_kill_process(process).is_ok())
}

pub fn parent_and_command_line(process: u32) -> Option<(u32, String)> {
    if cfg!(target_os = "linux") {
        let read = |name| fs::read(format!("/proc/{process}/{name}")).ok();
        let status = String::from_utf8_lossy(&read("status")?).into_owned();
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        let command_line = String::from_utf8_lossy(&read("cmdline")?).replace('\0', " ");
        return Some((parent.trim().parse().ok()?, command_line));
    }
    let arguments = ["-ww", "-o", "ppid=,command=", "-p", &process.to_string()];
    let listing = output_of("ps", &arguments);
    let (parent, command_line) = listing.trim().split_once(' ')?;
    Some((parent.parse().ok()?, command_line.to_owned()))
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok().filter(|&id| id > 1)?)
}

/// Ends a group if tao dies first, even by `kill -9`: a shell waits on a pipe whose other end only tao holds.
pub struct Watchdog(Child);

impl Watchdog {
    pub fn new() -> io::Result<Self> {
        const SCRIPT: &str =
            "read group || exit; read _; kill -TERM -$group && sleep 1 && kill -KILL -$group";
        let mut shell = Command::new(shell());
        shell
            .args(["-c", SCRIPT])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        shell
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .process_group(0)
            .spawn()
            .map(Self)
    }

    pub fn guard(&mut self, leader: &Child) -> io::Result<()> {
        match &mut self.0.stdin {
            Some(pipe) => pipe.write_all(format!("{}\n", leader.id()).as_bytes()),
            None => Ok(()),
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Space left for the user on the disk that holds `path`.
pub fn free_bytes(path: &Path) -> Option<u64> {
    rustix::fs::statvfs(path)
        .ok()
        .map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// Swaps two folders in one step.
pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

/// Whether the disk tells programs from other files, judged by a file that is no program.
pub fn keeps_run_bits(plain_file: &Path) -> bool {
    fs::metadata(plain_file).is_ok_and(|file| file.permissions().mode() & 0o111 == 0)
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A file that these options create is the user's alone.
pub fn create_private_file(options: &mut OpenOptions) {
    options.mode(0o600);
}

/// Takes away the rights of other users, never through a link. Says whether that changed anything.
pub fn make_private(path: &Path) -> bool {
    let open_mode = || {
        let found = fs::symlink_metadata(path).ok()?;
        let mode = found.permissions().mode();
        (!found.is_symlink() && mode & 0o077 != 0).then_some(mode)
    };
    let Some(mode) = open_mode() else {
        return false;
    };
    let _ = fs::set_permissions(path, Permissions::from_mode(mode & !0o077));
    open_mode().is_none()
}

/// Opens an address in the user's browser.
pub fn browser(url: &str) -> Command {
    let is_mac = cfg!(target_os = "macos");
    let mut command = Command::new(if is_mac { "open" } else { "xdg-open" });
    command.arg(url).stdin(Stdio::null());
    command
}
