//! Apple Reminders through `remindctl`, with each of its hazards kept in here.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::state::Values;
use crate::sys::process::{self, End, Stream, Watch};
use crate::workflows::todo::errors::{self, CallFault};
use crate::workflows::todo::item::Priority;

const LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reminder {
    pub id: String,
    pub title: String,
    pub is_completed: bool,
    #[serde(default)]
    priority: String,
    #[serde(default)]
    pub notes: String,
    pub creation_date: Option<Timestamp>,
    pub last_modified_date: Option<Timestamp>,
}

impl Reminder {
    pub fn values(&self) -> Values {
        Values {
            title: self.title.clone(),
            priority: Priority::read(&self.priority),
            closed: self.is_completed,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListSummary {
    title: String,
    #[serde(default)]
    reminder_count: usize,
}

pub struct Remindctl<'a> {
    program: PathBuf,
    list: &'a str,
}

impl<'a> Remindctl<'a> {
    pub fn find(list: &'a str) -> Option<Self> {
        Some(Self {
            program: which::which("remindctl").ok()?,
            list,
        })
    }

    /// Every reminder of the list, completed ones too. `None` when there is no such list.
    pub fn reminders(&self) -> Result<Option<Vec<Reminder>>> {
        #[derive(Deserialize)]
        struct Access {
            authorized: bool,
        }
        let list = self.list;
        if list.trim().is_empty() || list.starts_with('-') {
            bail!(errors::unusable_list_name(list));
        }
        // Any other command could raise the system's prompt, with nobody there to answer.
        if !self.call::<Access>(&["status"], &[])?.authorized {
            bail!(errors::no_access());
        }
        // Names match loosely unless one matches exactly, and two lists of one name read as one.
        let lists: Vec<ListSummary> = self.call(&["list"], &[])?;
        let open = match lists
            .iter()
            .filter(|summary| summary.title == list)
            .collect::<Vec<_>>()[..]
        {
            [] => return Ok(None),
            [only] => only.reminder_count,
            _ => bail!(errors::two_reminders_lists(list)),
        };
        let reminders: Vec<Reminder> = self.call(&["show", "all", "--list", list], &[])?;
        if reminders.is_empty() && open > 0 {
            bail!(errors::none_listed(list, open));
        }
        Ok(Some(reminders))
    }

    pub fn create_list(&self) -> Result<()> {
        self.call(&["list", self.list, "--create"], &[])
            .map(|IgnoredAny| ())
    }

    /// Tells a deleted reminder from one that was moved to another list.
    pub fn look_up(&self, id: &str) -> Result<Option<Reminder>> {
        match self.call(&["info", full(id)?], &[]) {
            Err(error) if error.to_string().contains("Reminder not found") => Ok(None),
            found => found.map(Some),
        }
    }

    /// `notes` must not start with a hyphen.
    pub fn add(&self, values: &Values, notes: &str) -> Result<Reminder> {
        let options = [
            "add",
            "--list",
            self.list,
            "--notes",
            notes,
            "--priority",
            values.priority.name(),
        ];
        let title = &*values.title;
        if title.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(&title) {
            self.call(&options, &["--", title])
        } else {
            self.call(&options, &["--title", &not_a_flag(title)])
        }
    }

    /// Sets only what differs, so that a change made on the phone meanwhile stays.
    pub fn edit(&self, id: &str, old: &Values, new: &Values) -> Result<()> {
        let title = not_a_flag(&new.title);
        let mut options = vec!["edit", full(id)?];
        if !old.has_title(&new.title) {
            options.extend(["--title", &title]);
        }
        if old.priority != new.priority {
            options.extend(["--priority", new.priority.name()]);
        }
        match (old.closed, new.closed) {
            (false, true) if options.len() == 2 => options[0] = "complete",
            (false, true) => options.push("--complete"),
            (true, false) => options.push("--incomplete"),
            _ => {}
        }
        self.call(&options, &[]).map(|IgnoredAny| ())
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        self.call(&["delete", full(id)?, "--force"], &[])
            .map(|IgnoredAny| ())
    }

    fn call<T: DeserializeOwned>(&self, options: &[&str], last: &[&str]) -> Result<T> {
        let mut command = process::command(&self.program);
        command
            .args(options)
            .args(["--json", "--no-input"])
            .args(last);
        let (mut json, mut complaint) = (String::new(), String::new());
        let mut on_output = |stream, lines: &str| match stream {
            Stream::Out => json += lines,
            Stream::Err => complaint += lines,
        };
        let watch = Watch {
            total: Some(LIMIT),
            on_output: Some(&mut on_output),
            unmasked: true,
            ..Watch::default()
        };
        let fault = match process::supervise(&mut command, watch)?.end {
            End::Exit(0) => match serde_json::from_str(&json) {
                Ok(answer) => return Ok(answer),
                Err(error) => CallFault::NotJson(error),
            },
            End::TimedOut => CallFault::NoAnswer {
                seconds: LIMIT.as_secs(),
            },
            _ => CallFault::Complaint(complaint),
        };
        bail!(errors::remindctl_failed(options[0], fault))
    }
}

/// An ID that is a number would be taken for a row of today's view, and hit some other reminder.
fn full(id: &str) -> Result<&str> {
    if id.parse::<i64>().is_ok() || id.starts_with('-') {
        bail!(errors::not_a_reminders_id(id));
    }
    Ok(id)
}

/// Titles are compared without their spacing, so the space does not come back.
fn not_a_flag(title: &str) -> String {
    format!("{}{title}", if title.starts_with('-') { " " } else { "" })
}
