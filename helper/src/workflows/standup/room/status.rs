//! Who is in the room, what each backs, and whether that is a consensus.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::chat::{ABSENT, ChatEntry};
use super::front::FrontMatter;
use crate::sys::text::one_line;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RoomStatus<'a> {
    pub file: &'a Path,
    pub status: String,
    pub goal: Option<String>,
    pub prompt: Option<String>,
    pub host: Option<String>,
    pub turns: usize,
    pub participants: Vec<String>,
    /// Each agent's latest.
    pub votes: BTreeMap<&'a str, &'a str>,
    pub not_reporting: BTreeSet<&'a str>,
    pub consensus: bool,
    pub deliverable: Option<&'a str>,
}

impl<'a> RoomStatus<'a> {
    pub(super) fn of(file: &'a Path, front: &FrontMatter, entries: &[ChatEntry<'a>]) -> Self {
        let turns: Vec<_> = entries.iter().filter_map(ChatEntry::turn).collect();
        let host = front
            .scalar("opened_by")
            .or(turns.first().map(|turn| turn.agent.into()));
        let mut speakers = BTreeSet::new();
        let mut votes = BTreeMap::new();
        let mut not_reporting = BTreeSet::new();
        // Newest first, so that only each agent's latest vote is parsed, and `speakers` are those heard since a turn.
        for turn in turns.iter().rev() {
            if Some(turn.agent) == host.as_deref() {
                not_reporting.extend(turn.marks(ABSENT).filter(|name| !speakers.contains(name)));
            }
            speakers.insert(turn.agent);
            if !votes.contains_key(turn.agent)
                && let Some(vote) = turn.vote()
            {
                votes.insert(turn.agent, vote);
            }
        }
        let mut participants = front.list("participants");
        if participants.is_empty() {
            participants.extend(speakers.into_iter().map(String::from));
        }
        let voters = participants
            .iter()
            .filter(|name| host.as_ref() != Some(name) && !not_reporting.contains(name.as_str()));
        let deliverable = unanimous(voters.map(|name| votes.get(name.as_str()).copied()));
        Self {
            file,
            status: front
                .scalar("status")
                .unwrap_or("open".into())
                .to_lowercase(),
            goal: front.scalar("goal"),
            prompt: front.scalar("prompt"),
            host,
            turns: turns.len(),
            participants,
            votes,
            not_reporting,
            consensus: deliverable.is_some(),
            deliverable,
        }
    }
}

/// The deliverable, if everyone has voted and all for the same. Case and spacing may differ.
fn unanimous<'a>(mut votes: impl Iterator<Item = Option<&'a str>>) -> Option<&'a str> {
    let normalised = |vote| one_line(vote).to_lowercase();
    let first = votes.next()??;
    votes
        .all(|vote| vote.map(normalised) == Some(normalised(first)))
        .then_some(first)
}
