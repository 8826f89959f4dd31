//! What the room's commands say, and the words that they put in the room.

use std::fmt;
use std::path::Path;

use super::status::RoomStatus;
use crate::sys::file::MAX_TEXT_BYTES;
use crate::sys::problem::Problem;
use crate::sys::text::one_line;

pub const INTRODUCTION: &str = "# Standup\n\nSpeak with `tao standup post` and vote with `tao standup agree`. The room only decides: \
    nobody commits or merges in it.\n";
pub const OPENING_TURN: &str = "The room is open.";
pub const JOINING_TURN: &str = "Joining.";
pub const AGREEING_TURN: &str = "Agreed.";
pub const SUMMED_UP: &str = "summation written; status → agreed";
pub const NOT_A_VOTE: &str = "\nthe AGREE line in it is text, not a vote; to vote, use --agree";

pub fn absence_turn(name: &str) -> String {
    format!("Going on without {name}.")
}

pub fn opened(room: &Path, host: &str) -> String {
    format!("opened {} as \"{host}\"", room.display())
}

pub fn moved_aside(copy: &Path) -> String {
    format!("\nthe old room is now {}", copy.display())
}

pub fn joined(agent: &str) -> String {
    format!("joined as \"{agent}\"")
}

pub fn posted(agent: &str) -> String {
    format!("posted as \"{agent}\"")
}

pub fn agreed(agent: &str, deliverable: &str) -> String {
    format!("agreed as \"{agent}\": {deliverable}")
}

pub fn marked_absent(name: &str) -> String {
    format!("\"{name}\" is marked as not reporting")
}

pub fn watching(room: &Path, agent: &str) -> String {
    format!("watching {} as \"{agent}\"", room.display())
}

pub fn empty(argument: &str) -> Problem {
    Problem::new(Problem::USAGE, format!("{argument} is empty"))
}

pub fn room_exists(room: &Path) -> Problem {
    Problem::new(
        "room_exists",
        format!("there is already a room at {}", room.display()),
    )
    .next("see it with `tao standup status`, or add --force to move it aside")
}

pub fn no_room(room: &Path) -> Problem {
    Problem::new("no_room", format!("there is no room at {}", room.display()))
        .next("tao standup open --goal GOAL --prompt PROMPT")
}

pub fn not_a_room(file: &Path) -> Problem {
    Problem::new(
        "not_a_room",
        format!(
            "{}:1: a room starts with front matter between two `---` lines",
            file.display()
        ),
    )
}

pub fn newer_format(room: &Path, format: u32) -> Problem {
    Problem::new(
        "format",
        format!("{} is in format {format}", room.display()),
    )
    .next("update tao")
}

pub fn not_host(host: &str) -> Problem {
    Problem::new(
        "not_host",
        format!("only the host, \"{host}\", can mark an agent as not reporting"),
    )
}

pub fn too_large() -> Problem {
    Problem::new(
        "too_large",
        format!(
            "the room would pass its limit of {} MB",
            MAX_TEXT_BYTES >> 20
        ),
    )
    .next("say less, or start a new room with `tao standup open --force`")
}

impl fmt::Display for RoomStatus<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "channel : {}", self.file.display())?;
        writeln!(f, "status  : {}", self.status)?;
        writeln!(
            f,
            "goal    : {}",
            one_line(self.goal.as_deref().unwrap_or(""))
        )?;
        writeln!(f, "turns   : {}", self.turns)?;
        writeln!(f, "participants ({}):", self.participants.len())?;
        let mut not_reporting = self.not_reporting.clone();
        for name in &self.participants {
            not_reporting.remove(name.as_str());
            let standing = match self.votes.get(name.as_str()) {
                _ if self.not_reporting.contains(name.as_str()) => "(not reporting)",
                Some(vote) => &format!("✓ AGREE: {vote}"),
                None if self.host.as_ref() == Some(name) => "(host)",
                None => "… no vote yet",
            };
            writeln!(f, "  - {name}  {standing}")?;
        }
        // These never joined.
        for name in not_reporting {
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
