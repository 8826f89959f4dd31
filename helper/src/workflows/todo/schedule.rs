//! The cron or launchd entries that keep a list synced, extracted and remembered. They are printed, never installed.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::list::List;
use super::settings::ListConfig;
use crate::host::setup::launcher;
use crate::sys::text::{Language, shell_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SystemScheduler {
    Cron,
    Launchd,
}

/// Each job, with its time for cron and for launchd.
const JOBS: [(&str, &str, &str); 3] = [
    (
        "sync",
        "*/30 *",
        "<key>StartInterval</key><integer>1800</integer>",
    ),
    (
        "extract",
        "30 8",
        "<key>StartCalendarInterval</key><dict><key>Hour</key><integer>8</integer><key>Minute</key><integer>30</integer></dict>",
    ),
    (
        "remind",
        "0 9",
        "<key>StartCalendarInterval</key><dict><key>Hour</key><integer>9</integer><key>Minute</key><integer>0</integer></dict>",
    ),
];

/// Shows its first argument as a macOS notification.
const NOTIFY: &str = "osascript -e 'on run said' -e 'display notification (item 1 of said) with title \"tao todo\"' -e 'end run'";

#[derive(Debug, Serialize)]
pub struct Schedule {
    pub scheduler: SystemScheduler,
    pub entries: Vec<ScheduleEntry>,
    #[serde(skip)]
    pub language: Language,
}

#[derive(Debug, Serialize)]
pub struct ScheduleEntry {
    pub job: &'static str,
    /// Where a launchd entry is to be saved.
    pub path: Option<String>,
    pub text: String,
}

impl Schedule {
    /// `None` picks this system's own scheduler.
    pub fn new(config: &ListConfig, scheduler: Option<SystemScheduler>) -> Result<Self> {
        let scheduler = scheduler.unwrap_or(if env::consts::OS == "macos" {
            SystemScheduler::Launchd
        } else {
            SystemScheduler::Cron
        });
        let word = |path: &Path| shell_word(&path.to_string_lossy()).into_owned();
        // A scheduler's own PATH and environment are bare.
        let mut settings = String::new();
        for name in ["TAO_HOME", "CLAUDE_CONFIG_DIR"] {
            if let Some(value) = env::var_os(name) {
                settings += &format!("{name}={} ", word(value.as_ref()));
            }
        }
        settings += &format!("PATH={} ", word(env::join_paths(search_path())?.as_ref()));
        let (tao, root, file) = (
            word(&launcher::place()?),
            word(&config.root),
            word(&config.file),
        );
        let log = word(&config.beside(".tao-todo.log"));
        let entry = |(job, cron_time, launchd_time)| {
            let call = format!("{settings}{tao} todo {job} --file {file}");
            let line = match (job, scheduler) {
                ("remind", SystemScheduler::Launchd) => {
                    format!("cd {root} && {NOTIFY} \"$({call})\"")
                }
                ("remind", SystemScheduler::Cron) => format!("cd {root} && {call}"),
                ("sync", _) => format!("cd {root} && {call} --scheduled >> {log} 2>&1"),
                _ => format!("cd {root} && {call} >> {log} 2>&1"),
            };
            match scheduler {
                SystemScheduler::Cron => ScheduleEntry {
                    job,
                    path: None,
                    // To cron a bare % ends the command; the backslash must stand outside the quotes to be dropped by the shell.
                    text: format!("{cron_time} * * * {}", line.replace('%', r"'\%'")),
                },
                SystemScheduler::Launchd => launchd(job, launchd_time, &line, &config.file),
            }
        };
        Ok(Self {
            scheduler,
            language: List::in_memory(config)?.language,
            entries: JOBS.map(entry).into(),
        })
    }
}

/// The folders of the programs that the jobs start, and the system's own.
fn search_path() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for name in ["remindctl", "notify-send", "claude", "codex", "node", "git"] {
        if let Ok(mut path) = which::which(name) {
            path.pop();
            folders.push(path);
        }
    }
    folders.extend(["/usr/bin".into(), "/bin".into()]);
    let mut seen = HashSet::new();
    folders.retain(|folder| seen.insert(folder.clone()));
    folders
}

fn launchd(job: &'static str, time: &str, line: &str, file: &Path) -> ScheduleEntry {
    let hash = file.to_string_lossy().bytes().fold(0u32, |hash, byte| {
        hash.wrapping_mul(31).wrapping_add(byte.into())
    });
    let label = format!("tao.todo.{job}.{hash:08x}");
    let line = line
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let text = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
  <key>Label</key><string>{label}</string>
  <key>ProgramArguments</key><array><string>/bin/sh</string><string>-c</string><string>{line}</string></array>
  {time}
</dict></plist>"#
    );
    ScheduleEntry {
        job,
        path: Some(format!("~/Library/LaunchAgents/{label}.plist")),
        text,
    }
}
