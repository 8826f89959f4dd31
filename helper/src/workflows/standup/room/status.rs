//! Who is in the room, what each backs, and whether that is a consensus.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::chat::ABSENT;
use super::contents::RoomContents;
use crate::sys::language;
use crate::sys::text::{one_line, say, sayln};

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

impl RoomContents {
    pub fn status(&self) -> Result<RoomStatus<'_>> {
        let (front, entries) = (self.front_matter()?, self.entries());
        let turns: Vec<_> = entries
            .iter()
            .filter_map(|turn| Some((turn.agent?, turn)))
            .collect();
        let host = front
            .scalar("opened_by")
            .or(turns.first().map(|&(agent, _)| agent.into()));
        let mut speakers = BTreeSet::new();
        let mut votes = BTreeMap::new();
        let mut not_reporting = BTreeSet::new();
        // Newest first, so that only each agent's latest vote is parsed, and `speakers` are those heard since a turn.
        for &(agent, turn) in turns.iter().rev() {
            if Some(agent) == host.as_deref() {
                not_reporting.extend(turn.marks(ABSENT).filter(|name| !speakers.contains(name)));
            }
            speakers.insert(agent);
            if !votes.contains_key(agent)
                && let Some(vote) = turn.vote()
            {
                votes.insert(agent, vote);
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
        Ok(RoomStatus {
            file: &self.path,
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
        })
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

impl fmt::Display for RoomStatus<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let language = language::of_the_command();
        let (file, turns, count) = (self.file.display(), self.turns, self.participants.len());
        let goal = one_line(self.goal.as_deref().unwrap_or(""));
        let status = match &*self.status {
            "open" => language.pick("open", "进行中"),
            "agreed" => language.pick("agreed", "已有结论"),
            other => other,
        };
        sayln!(
            f,
            language,
            "channel : {file}\nstatus  : {status}\ngoal    : {goal}\nturns   : {turns}\nparticipants ({count}):",
            "记录：{file}\n状态：{status}\n目标：{goal}\n发言：{turns} 次\n参与者（{count}）："
        )?;
        for name in &self.participants {
            let standing = match self.votes.get(name.as_str()) {
                _ if self.not_reporting.contains(name.as_str()) => {
                    say!(language, "(not reporting)", "（未汇报）")
                }
                Some(vote) => say!(language, "✓ AGREE: {vote}", "✓ 同意：{vote}"),
                None if self.host.as_ref() == Some(name) => say!(language, "(host)", "（主持人）"),
                None => say!(language, "… no vote yet", "… 尚未投票"),
            };
            writeln!(f, "  - {name}  {standing}")?;
        }
        for name in &self.not_reporting {
            if self.participants.iter().all(|joined| joined != name) {
                sayln!(f, language, "not reporting: {name}", "未汇报：{name}")?;
            }
        }
        match self.deliverable {
            Some(deliverable) => sayln!(
                f,
                language,
                "consensus: REACHED on {deliverable}",
                "已达成一致：{deliverable}"
            ),
            None if self.status == "agreed" => sayln!(
                f,
                language,
                "consensus: none; the host's summation settled it",
                "未达成一致，以主持人的总结为准"
            ),
            None => sayln!(f, language, "consensus: not yet", "尚未达成一致"),
        }
    }
}
