//! `.sync_state.json`: which todo is which reminder, and what both said when they last agreed.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::sys::file::{self, Text};
use crate::sys::problem::Problem;
use crate::sys::text::{one_line, phrase};
use crate::workflows::todo::item::{Priority, Todo};
use crate::workflows::todo::settings::ListConfig;

pub const STATE: &str = ".sync_state.json";
const FORMAT: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SyncState {
    format: u32,
    /// The list's file name, and the name of the list in Reminders.
    file: String,
    list: String,
    /// The first sync, and the last one that changed anything.
    pub since: Timestamp,
    pub synced: Timestamp,
    pub links: Vec<Link>,
    /// Closed todos and reminders that have no partner, and get none unless they are reopened.
    pub past: BTreeSet<String>,
    #[serde(skip)]
    pub is_new: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub todo: String,
    /// `None` from just before the reminder is added until its ID is known.
    pub reminder: Option<String>,
    pub agreed: Values,
    /// An edit that may or may not have reached Reminders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<Values>,
    /// It was added again with these values, when an empty listing could not show whether the first try had worked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retried: Option<Values>,
}

/// What crosses between the two sides.
#[derive(Clone, Serialize, Deserialize)]
pub struct Values {
    pub title: String,
    pub priority: Priority,
    pub closed: bool,
}

impl Values {
    pub fn of(todo: &Todo) -> Self {
        Self {
            title: todo.title.clone(),
            priority: todo.priority,
            closed: todo.status.is_closed(),
        }
    }

    /// Reminders may trim a title or fold its lines.
    pub fn has_title(&self, title: &str) -> bool {
        self.title == title || one_line(&self.title) == one_line(title)
    }
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.has_title(&other.title)
            && (self.priority, self.closed) == (other.priority, other.closed)
    }
}

impl Link {
    pub fn new(todo: &str, reminder: Option<&str>, agreed: Values) -> Self {
        Self {
            todo: todo.to_owned(),
            reminder: reminder.map(str::to_owned),
            agreed,
            sent: None,
            retried: None,
        }
    }
}

impl SyncState {
    /// A sync with another Reminders list starts afresh.
    pub fn load(config: &ListConfig) -> Result<Self> {
        let (path, now) = (config.beside(STATE), Timestamp::now());
        let new = Self {
            format: FORMAT,
            file: config
                .file
                .file_name()
                .unwrap_or_default()
                .display()
                .to_string(),
            list: config.settings.reminders_list.clone(),
            since: now,
            synced: now,
            is_new: true,
            ..Self::default()
        };
        let Some(text) = Text::read_if_present(&path)? else {
            return Ok(new);
        };
        let name = config.short(&path);
        let refusal = |message, next| Problem::new("sync_state", message).next(next);
        let mut old: Self = serde_json::from_str(&text.body).map_err(|error| {
            refusal(
                phrase!("{name}: {error}", "{name} 无法读取：{error}"),
                phrase!(
                    "delete it: the next sync pairs todos and reminders again by their titles",
                    "删除它，下次同步会按标题重新配对待办和提醒"
                ),
            )
        })?;
        if old.format > FORMAT {
            bail!(refusal(
                phrase!(
                    "{name}: a newer tao wrote it",
                    "{name} 是更高版本的 tao 写的"
                ),
                phrase!("update tao", "升级 tao"),
            ));
        }
        let other = std::mem::replace(&mut old.file, new.file.clone());
        if other != new.file && config.beside(&other).exists() {
            bail!(refusal(
                phrase!(
                    "{name}: this folder already syncs {other}",
                    "{name}：这个文件夹已经在同步 {other}"
                ),
                phrase!(
                    "give each list a folder of its own",
                    "每份清单各用一个文件夹"
                ),
            ));
        }
        Ok(if old.list == new.list { old } else { new })
    }

    pub fn save(&self, config: &ListConfig) -> Result<()> {
        file::write(
            &config.beside(STATE),
            serde_json::to_string_pretty(self)? + "\n",
        )
    }
}

/// Whether this todo's ID was last synced with its title.
pub fn knows(config: &ListConfig, todo: &Todo) -> bool {
    let is_its = |link: &Link| link.todo == todo.id && link.agreed.has_title(&todo.title);
    SyncState::load(config).is_ok_and(|state| state.links.iter().any(is_its))
}
