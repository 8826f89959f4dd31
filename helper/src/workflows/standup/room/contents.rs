//! A room as it was when it was read.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::chat::{self, ChatEntry};
use super::front::FrontMatter;
use crate::sys::file::Text;
use crate::workflows::standup::wording;

pub const FORMAT: u32 = 1;

pub struct RoomContents {
    pub path: PathBuf,
    pub text: Text,
}

#[derive(Serialize)]
pub struct Transcript<'a>(pub Vec<ChatEntry<'a>>);

impl RoomContents {
    /// What follows the last turn of the agent `since`, if it has spoken, cut to the last `tail` turns.
    pub fn transcript(&self, since: Option<&str>, tail: Option<usize>) -> Transcript<'_> {
        let mut entries = self.entries();
        let mut turns = 0;
        for (index, entry) in entries.iter().enumerate().rev() {
            if entry.agent.is_some() && (entry.agent == since || tail == Some(turns)) {
                return Transcript(entries.split_off(index + 1));
            }
            turns += usize::from(entry.agent.is_some());
        }
        Transcript(entries)
    }

    /// The entries from `index` on, without those of `agent`.
    pub fn others_from(&self, index: usize, agent: &str) -> Transcript<'_> {
        let mut entries = self.entries();
        entries.drain(..index.min(entries.len()));
        entries.retain(|entry| entry.agent != Some(agent));
        Transcript(entries)
    }

    pub fn entries(&self) -> Vec<ChatEntry<'_>> {
        let body = &self.text.body;
        chat::entries(&body[FrontMatter::of(body).map_or(0, |front| front.end)..])
    }

    pub fn front_matter(&self) -> Result<FrontMatter<'_>> {
        let Some(front) = FrontMatter::of(&self.text.body) else {
            bail!(wording::not_a_room(&self.path));
        };
        let format = front
            .scalar("format")
            .and_then(|format| format.parse().ok());
        ensure!(format <= Some(FORMAT), wording::unreadable(&self.path));
        Ok(front)
    }
}

impl fmt::Display for Transcript<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|entry| entry.fmt(f))
    }
}
