use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::{fs, io};

use win32job::{ExtendedLimitInfo, Job};

/// Git for Windows brings a POSIX shell, but by default leaves it off PATH.
pub fn shell() -> PathBuf {
    let git = which::which("git").unwrap_or_default();
    let mut candidates = git.ancestors().map(|folder| folder.join("bin/sh.exe"));
    candidates
        .find(|shell| shell.is_absolute() && shell.is_file())
        .unwrap_or_else(|| "sh".into())
}

pub fn path_of(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

pub fn isolate(command: &mut Command) {
    const NEW_PROCESS_GROUP: u32 = 0x0000_0200;
    const NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(NEW_PROCESS_GROUP | NO_WINDOW);
}

pub fn end_group(leader: u32) {
    let _ = Command::new("taskkill")
        .args(["/T", "/F", "/PID", &leader.to_string()])
        .output();
}

/// Another process's environment cannot be read here. The [`Watchdog`] ends what tao started.
pub fn end_marked(_mark: &str, _worktree: Option<&Path>) {}

/// Windows has no such program.
pub const KEEP_AWAKE: &[&str] = &[];

pub fn desktop_notice(message: &str) -> Command {
    let script = "Add-Type -AssemblyName System.Windows.Forms; \
        $icon = New-Object Windows.Forms.NotifyIcon -Property @{Icon = [Drawing.SystemIcons]::Information; Visible = $true}; \
        $icon.ShowBalloonTip(10000, 'tao', $env:TAO_MESSAGE, 'Info'); Start-Sleep 10; $icon.Dispose()";
    let mut command = Command::new("powershell");
    command
        .args(["-NoProfile", "-Command", script])
        .env("TAO_MESSAGE", message);
    command
}

pub fn is_alive(process: u32) -> bool {
    let listing = Command::new("tasklist")
        .args(["/NH", "/FO", "CSV", "/FI", &format!("PID eq {process}")])
        .output();
    listing.is_ok_and(|listing| {
        String::from_utf8_lossy(&listing.stdout).contains(&format!("\"{process}\""))
    })
}

/// Not read on Windows.
pub fn parent_and_command_line(_process: u32) -> Option<(u32, String)> {
    None
}

/// Ends a child and all that it starts when this is dropped, or tao dies: they are in a job whose only handle tao holds.
pub struct Watchdog(Job);

impl Watchdog {
    pub fn new() -> io::Result<Self> {
        let mut limits = ExtendedLimitInfo::new();
        let job = Job::create_with_limit_info(limits.limit_kill_on_job_close());
        job.map(Self).map_err(io::Error::other)
    }

    pub fn guard(&mut self, leader: &Child) -> io::Result<()> {
        // This fails for a child that has ended already.
        let _ = self.0.assign_process(leader.as_raw_handle() as isize);
        Ok(())
    }
}

/// Not measured on Windows.
pub fn free_bytes(_path: &Path) -> Option<u64> {
    None
}

pub fn exchange(_one: &Path, _other: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn keeps_run_bits(_plain_file: &Path) -> bool {
    false
}

pub fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// A new file takes its folder's access list, which in a user's profile admits only that user.
pub fn create_private_file(_options: &mut fs::OpenOptions) {}

pub fn make_private(_path: &Path) -> bool {
    false
}

/// Opens an address in the user's browser.
pub fn browser(url: &str) -> Command {
    let mut command = Command::new("rundll32");
    command.args(["url.dll,FileProtocolHandler", url]);
    command
}
