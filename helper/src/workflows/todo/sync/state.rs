//! `.sync_state.json`: which todo is which reminder, and what both said when they last agreed.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::sys::file::{self, Text};
use crate::sys::text::one_line;
use crate::workflows::todo::errors;
use crate::workflows::todo::item::{Priority, Todo};
use crate::workflows::todo::settings::ListConfig;

pub const STATE: &str = ".sync_state.json";
const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub todo: String,
    /// `None` from just before the reminder is added until its ID is known.
    pub reminder: Option<String>,
    pub agreed: Values,
    /// An edit that may or may not have reached Reminders.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<Values>,
    /// It was added again with these values, when an empty listing could not show whether the first try had worked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retried: Option<Values>,
}

/// What crosses between the two sides.
#[derive(Debug, Clone, Serialize, Deserialize)]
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
        let path = config.beside(STATE);
        let file = config
            .file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let (list, now) = (config.settings.reminders_list.clone(), Timestamp::now());
        let new = Self {
            format: FORMAT,
            file,
            list,
            since: now,
            synced: now,
            links: Vec::new(),
            past: BTreeSet::new(),
            is_new: true,
        };
        let Some(text) = Text::read_if_present(&path)? else {
            return Ok(new);
        };
        let name = config.short(&path);
        let old: Self = serde_json::from_str(&text.body)
            .map_err(|error| errors::damaged_state(&name, &error))?;
        if old.format > FORMAT {
            bail!(errors::newer_state(&name));
        }
        if old.file != new.file && config.beside(&old.file).exists() {
            bail!(errors::folder_syncs_another(&name, &old.file));
        }
        Ok(if old.list == new.list {
            Self {
                file: new.file,
                ..old
            }
        } else {
            new
        })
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
