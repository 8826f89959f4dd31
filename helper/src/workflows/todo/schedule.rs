//! The cron or launchd entries that keep a list synced, extracted and remembered. They are printed, never installed.

use std::env;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::Place;
use crate::sys::text::shell_word;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Scheduler {
    Cron,
    Launchd,
}

#[derive(Clone, Copy)]
enum When {
    EveryMinutes(u32),
    DailyAt(u32, u32),
}

const JOBS: [(&str, When); 3] = [
    ("sync", When::EveryMinutes(30)),
    ("extract", When::DailyAt(8, 30)),
    ("remind", When::DailyAt(9, 0)),
];

/// Shows its first argument as a macOS notification.
const NOTIFY: &str = "osascript -e 'on run said' -e 'display notification (item 1 of said) with title \"tao todo\"' -e 'end run'";

#[derive(Debug, Serialize)]
pub struct Schedule {
    scheduler: Scheduler,
    entries: Vec<Entry>,
}

#[derive(Debug, Serialize)]
struct Entry {
    job: &'static str,
    /// Where a launchd entry is to be saved.
    path: Option<String>,
    text: String,
}

impl Schedule {
    /// `None` picks this system's own scheduler.
    pub fn new(place: &Place, scheduler: Option<Scheduler>) -> Result<Self> {
        let scheduler = scheduler.unwrap_or(if env::consts::OS == "macos" {
            Scheduler::Launchd
        } else {
            Scheduler::Cron
        });
        let word = |path: &Path| shell_word(&path.to_string_lossy()).into_owned();
        // A scheduler's own PATH and environment are bare.
        let programs = ["remindctl", "claude", "codex", "node", "git"]
            .into_iter()
            .filter_map(|name| which::which(name).ok());
        let mut folders: Vec<PathBuf> = Vec::new();
        for folder in programs
            .filter_map(|path| Some(path.parent()?.to_owned()))
            .chain(["/usr/bin".into(), "/bin".into()])
        {
            folders.extend((!folders.contains(&folder)).then_some(folder));
        }
        let kept = ["TAO_HOME", "CLAUDE_CONFIG_DIR"]
            .into_iter()
            .filter_map(|name| Some((name, env::var_os(name)?)));
        let settings = kept.chain([("PATH", env::join_paths(folders)?)]);
        let settings: String = settings
            .map(|(name, value)| format!("{name}={} ", word(value.as_ref())))
            .collect();
        let (tao, root, file) = (
            word(&env::current_exe()?),
            word(&place.root),
            word(&place.file),
        );
        let log = word(&place.beside(".tao-todo.log"));
        let entry = |(job, when): (&'static str, When)| {
            let call = format!("{settings}{tao} todo {job} --file {file}");
            let line = match (job, scheduler) {
                ("remind", Scheduler::Launchd) => format!("cd {root} && {NOTIFY} \"$({call})\""),
                ("remind", Scheduler::Cron) => format!("cd {root} && {call}"),
                _ => format!("cd {root} && {call} >> {log} 2>&1"),
            };
            match scheduler {
                Scheduler::Cron => Entry {
                    job,
                    path: None,
                    text: cron(when, &line),
                },
                Scheduler::Launchd => launchd(job, when, &line, &place.file),
            }
        };
        Ok(Self {
            scheduler,
            entries: JOBS.map(entry).into(),
        })
    }
}

fn cron(when: When, line: &str) -> String {
    let time = match when {
        When::EveryMinutes(minutes) => format!("*/{minutes} *"),
        When::DailyAt(hour, minute) => format!("{minute} {hour}"),
    };
    // To cron a bare % ends the command; the backslash must stand outside the quotes to be dropped by the shell.
    format!("{time} * * * {}", line.replace('%', r"'\%'"))
}

fn launchd(job: &'static str, when: When, line: &str, file: &Path) -> Entry {
    let hash = file.to_string_lossy().bytes().fold(0u32, |hash, byte| {
        hash.wrapping_mul(31).wrapping_add(byte.into())
    });
    let label = format!("tao.todo.{job}.{hash:08x}");
    let time = match when {
        When::EveryMinutes(minutes) => format!(
            "<key>StartInterval</key><integer>{}</integer>",
            minutes * 60
        ),
        When::DailyAt(hour, minute) => format!(
            "<key>StartCalendarInterval</key>\
             <dict><key>Hour</key><integer>{hour}</integer><key>Minute</key><integer>{minute}</integer></dict>"
        ),
    };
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
    Entry {
        job,
        path: Some(format!("~/Library/LaunchAgents/{label}.plist")),
        text,
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.scheduler == Scheduler::Cron {
            writeln!(f, "# Add these lines with: crontab -e")?;
        }
        self.entries
            .iter()
            .try_for_each(|Entry { path, text, .. }| match path {
                Some(path) => {
                    writeln!(f, "# Save as {path}, then: launchctl load {path}\n{text}\n")
                }
                None => writeln!(f, "{text}"),
            })
    }
}
