//! Who is in the room, what each backs, and whether that is a consensus.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::chat::{ABSENT, Entry};
use super::front::Front;
use crate::sys::text::one_line;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status<'a> {
    file: &'a Path,
    status: String,
    goal: Option<String>,
    prompt: Option<String>,
    pub(super) host: Option<String>,
    turns: usize,
    participants: Vec<String>,
    /// Each agent's latest.
    votes: BTreeMap<&'a str, &'a str>,
    not_reporting: BTreeSet<&'a str>,
    consensus: bool,
    deliverable: Option<&'a str>,
}

impl<'a> Status<'a> {
    pub(super) fn of(file: &'a Path, front: &Front, entries: &[Entry<'a>]) -> Self {
        let turns = || entries.iter().filter_map(Entry::turn);
        let mut participants = front.list("participants");
        if participants.is_empty() {
            participants = turns()
                .map(|turn| turn.agent)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(Into::into)
                .collect();
        }
        let host = front
            .scalar("opened_by")
            .or_else(|| turns().next().map(|turn| turn.agent.into()));
        let (mut votes, mut not_reporting, mut heard_since) =
            (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
        for turn in turns().rev() {
            if Some(turn.agent) == host.as_deref() {
                not_reporting.extend(
                    turn.marks(ABSENT)
                        .filter(|name| !heard_since.contains(name)),
                );
            }
            heard_since.insert(turn.agent);
            if !votes.contains_key(turn.agent) {
                votes.extend(turn.vote().map(|vote| (turn.agent, vote)));
            }
        }
        let voters = participants
            .iter()
            .filter(|name| host.as_ref() != Some(name) && !not_reporting.contains(name.as_str()));
        let cast: Option<Vec<&str>> = voters
            .map(|name| votes.get(name.as_str()).copied())
            .collect();
        let is_same =
            |one: &str, other: &str| one_line(one).to_lowercase() == one_line(other).to_lowercase();
        let deliverable = cast.and_then(|cast| {
            cast.first()
                .copied()
                .filter(|first| cast.iter().all(|vote| is_same(vote, first)))
        });
        Self {
            file,
            status: front
                .scalar("status")
                .map_or("open".into(), |status| status.to_lowercase()),
            goal: front.scalar("goal"),
            prompt: front.scalar("prompt"),
            host,
            turns: turns().count(),
            participants,
            votes,
            not_reporting,
            consensus: deliverable.is_some(),
            deliverable,
        }
    }
}

impl fmt::Display for Status<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "channel : {}\nstatus  : {}",
            self.file.display(),
            self.status
        )?;
        writeln!(
            f,
            "goal    : {}\nturns   : {}",
            one_line(self.goal.as_deref().unwrap_or("")),
            self.turns
        )?;
        writeln!(f, "participants ({}):", self.participants.len())?;
        for name in &self.participants {
            match self.votes.get(name.as_str()) {
                _ if self.not_reporting.contains(name.as_str()) => {
                    writeln!(f, "  - {name}  (not reporting)")
                }
                Some(vote) => writeln!(f, "  - {name}  ✓ AGREE: {vote}"),
                None if self.host.as_ref() == Some(name) => writeln!(f, "  - {name}  (host)"),
                None => writeln!(f, "  - {name}  … no vote yet"),
            }?;
        }
        for name in self
            .not_reporting
            .iter()
            .filter(|name| !self.participants.iter().any(|known| known == *name))
        {
            writeln!(f, "not reporting: {name}")?;
        }
        match self.deliverable {
            Some(deliverable) => writeln!(f, "consensus: REACHED on {deliverable}"),
            None if self.status == "agreed" => {
                writeln!(f, "consensus: none; the host's summation settled it")
            }
            None => writeln!(f, "consensus: not yet"),
        }
    }
}
