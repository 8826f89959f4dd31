//! Apple Reminders through `remindctl`, with each of its hazards kept in here.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::state::Values;
use crate::sys::problem::Problem;
use crate::sys::process::{self, End, Stream, Watch};
use crate::sys::text::{Language, Phrase, clip, one_line, phrase};
use crate::workflows::todo::item::Priority;

const LIMIT: Duration = Duration::from_secs(60);
pub const NO_ACCESS: &str = "reminders_access";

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
            let message = phrase!(
                "remindctl cannot name the list \"{list}\"",
                "remindctl 无法使用列表名“{list}”"
            );
            bail!(Problem::new("reminders_list", message));
        }
        // Any other command could raise the system's prompt, with nobody there to answer.
        if !self.call::<Access>(&["status"], &[])?.authorized {
            let message = phrase!(
                "remindctl has no full access to Reminders",
                "remindctl 没有提醒事项的完全访问权限"
            );
            bail!(Problem::new(NO_ACCESS, message).next("remindctl authorize"));
        }
        // Names match loosely unless one matches exactly, and two lists of one name read as one.
        let mut lists: Vec<ListSummary> = self.call(&["list"], &[])?;
        lists.retain(|summary| summary.title == list);
        let Some(ListSummary {
            reminder_count: open,
            ..
        }) = lists.pop()
        else {
            return Ok(None);
        };
        if !lists.is_empty() {
            let message = phrase!(
                "Reminders has two lists called \"{list}\"",
                "提醒事项里有两个列表都叫“{list}”"
            );
            let next = phrase!("rename one of them", "给其中一个改名");
            bail!(Problem::new("reminders_list", message).next(next));
        }
        let reminders: Vec<Reminder> = self.call(&["show", "all", "--list", list], &[])?;
        if reminders.is_empty() && open > 0 {
            let message = phrase!(
                "remindctl counts {open} in \"{list}\" but listed none, so nothing was changed",
                "remindctl 说“{list}”里有 {open} 项，却一项也没列出来，这次没有做任何改动"
            );
            bail!(Problem::new("reminders_empty", message).next("tao todo sync"));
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
            values.priority.say(Language::En),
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
            options.extend(["--priority", new.priority.say(Language::En)]);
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
        let (verb, seconds) = (options[0], LIMIT.as_secs());
        let Phrase { english, chinese } = match process::supervise(&mut command, watch)?.end {
            End::Exit(0) => match serde_json::from_str(&json) {
                Ok(answer) => return Ok(answer),
                Err(error) => phrase!(
                    "its answer is not the JSON that was expected ({error})",
                    "返回的不是预期的 JSON（{error}）"
                ),
            },
            End::TimedOut => phrase!("no answer in {seconds} seconds", "{seconds} 秒内没有响应"),
            _ => clip(&one_line(&complaint), 300).into(),
        };
        let message = phrase!(
            "remindctl {verb} failed: {english}",
            "remindctl {verb} 失败：{chinese}"
        );
        bail!(Problem::new("remindctl", message).next("tao todo sync"))
    }
}

/// An ID that is a number would be taken for a row of today's view, and hit some other reminder.
fn full(id: &str) -> Result<&str> {
    if id.parse::<i64>().is_ok() || id.starts_with('-') {
        let message = phrase!(
            "\"{id}\" is not a reminder's full ID",
            "“{id}”不是完整的提醒 ID"
        );
        bail!(Problem::new("remindctl", message));
    }
    Ok(id)
}

/// Titles are compared without their spacing, so the space does not come back.
fn not_a_flag(title: &str) -> String {
    format!("{}{title}", if title.starts_with('-') { " " } else { "" })
}
