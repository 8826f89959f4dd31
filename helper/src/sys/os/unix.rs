use std::ffi::OsString;
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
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

pub const SHELL: &str = "/bin/sh";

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
pub fn end_marked(mark: &str) {
    for signal in [Signal::TERM, Signal::KILL] {
        let marked = marked(mark)
            .into_iter()
            .filter(|&id| id != std::process::id())
            .filter_map(pid);
        if marked
            .filter(|&process| kill_process(process, signal).is_ok())
            .count()
            == 0
        {
            return;
        }
        thread::sleep(Duration::from_millis(250));
    }
}

fn marked(mark: &str) -> Vec<u32> {
    // Build servers, which other builds may be using by now. They exit by themselves when idle.
    const SHARED: [&str; 5] = [
        "GradleDaemon",
        "KotlinCompileDaemon",
        "mvnd",
        "SCCACHE_START_SERVER",
        "VBCSCompiler",
    ];
    let is_stray =
        |about: &str| about.contains(mark) && !SHARED.iter().any(|server| about.contains(server));
    if cfg!(target_os = "linux") {
        let stray = |entry: fs::DirEntry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            let read = |name| fs::read(entry.path().join(name)).ok();
            let environment =
                read("environ").filter(|it| memchr::memmem::find(it, mark.as_bytes()).is_some())?;
            is_stray(&String::from_utf8_lossy(
                &[read("cmdline")?, environment].concat(),
            ))
            .then_some(id)
        };
        return fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(stray)
            .collect();
    }
    let listing = Command::new("ps")
        .args(["-xEww", "-o", "pid=,command="])
        .output();
    let listing =
        String::from_utf8_lossy(&listing.map(|listing| listing.stdout).unwrap_or_default())
            .into_owned();
    listing
        .lines()
        .filter(|line| is_stray(line))
        .filter_map(|line| line.split_whitespace().next()?.parse().ok())
        .collect()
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

pub fn is_alive(process: u32) -> bool {
    pid(process).is_some_and(|process| test_kill_process(process).is_ok())
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok().filter(|&id| id > 1)?)
}

/// Ends a group if tao dies first, even by `kill -9`: a shell waits on a pipe whose other end only tao holds.
pub struct Lifeline(Child);

impl Lifeline {
    pub fn new() -> io::Result<Self> {
        const SCRIPT: &str =
            "read group || exit; read _; kill -TERM -$group && sleep 1 && kill -KILL -$group";
        let mut shell = Command::new(SHELL);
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

    pub fn tie(&mut self, leader: u32) -> io::Result<()> {
        self.0.stdin.as_mut().map_or(Ok(()), |pipe| {
            pipe.write_all(format!("{leader}\n").as_bytes())
        })
    }
}

impl Drop for Lifeline {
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
