//! The room: a Markdown chat that many agents write to at once.

mod chat;
mod front;
mod status;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use chat::Entry;
use front::{Edit, Front};
use status::Status;

use super::{activity, worktrees};
use crate::sys::file::{self, Lock, Text};
use crate::sys::home;
use crate::sys::problem::Problem;
use crate::sys::repo::{self, Repo};
use crate::sys::text::one_line;

const FORMAT: u32 = 1;

pub struct Room {
    path: PathBuf,
}

/// The room as it was when it was read.
pub struct Reading {
    path: PathBuf,
    text: Text,
}

#[derive(Serialize)]
pub struct Transcript<'a>(Vec<Entry<'a>>);

/// The answer to a command that wrote.
#[derive(Serialize)]
pub struct Written {
    file: PathBuf,
    agent: String,
    result: String,
}

/// The name that a turn goes under: the one given, or else the checkout's.
pub fn agent(given: Option<&str>) -> String {
    let given = given.map(one_line).filter(|name| !name.is_empty());
    given
        .or_else(|| worktrees::own_name(&Repo::current().ok()?))
        .unwrap_or_else(|| "agent".into())
}

impl Room {
    /// The room in `file`, or else the repository's own.
    pub fn at(file: Option<&str>) -> Result<Self> {
        if let Some(file) = file.filter(|file| !file.is_empty()) {
            return Ok(Self {
                path: std::path::absolute(home::expand(file))?,
            });
        }
        let here = repo::current_dir()?;
        let folder = Repo::find(&here).map_or(here.join(".claude/standup"), |repo| {
            super::state_folder(&repo.common_dir)
        });
        let path = folder.join("STANDUP.md");
        Ok(Self { path })
    }

    pub fn open(&self, host: &str, goal: &str, prompt: &str, force: bool) -> Result<Written> {
        let (goal, prompt) = (
            one_line(said(goal, "--goal")?),
            one_line(said(prompt, "--prompt")?),
        );
        let _lock = self.lock()?;
        let mut result = format!("opened {} as \"{host}\"", self.path.display());
        if self.path.exists() {
            if !force {
                let problem = Problem::new(
                    "room_exists",
                    format!("there is already a room at {}", self.path.display()),
                );
                bail!(
                    problem
                        .next("see it with `tao standup status`, or add --force to move it aside")
                );
            }
            result += &format!("\nthe old room is now {}", self.copy_aside()?.display());
        }
        let (name, now) = (front::quoted(host), now());
        let front = format!(
            "---\nformat: {FORMAT}\nchannel: STANDUP\nopened_by: {name}\nopened_at: {now}\nstatus: open\n\
             goal: >-\n  {goal}\nprompt: >-\n  {prompt}\nparticipants:\n  - {name}\n---\n"
        );
        let about = "# Standup\n\nSpeak with `tao standup post` and vote with `tao standup agree`. The room only decides: \
                     nobody commits or merges in it.\n";
        let first = chat::turn(host, &now, "The room is open.", None);
        file::write(&self.path, format!("{front}\n{about}\n## Chat\n\n{first}"))?;
        Ok(self.written(host, result))
    }

    pub fn join(&self, agent: &str, message: Option<&str>) -> Result<Written> {
        self.speak(
            agent,
            message
                .filter(|message| !message.trim().is_empty())
                .unwrap_or("Joining."),
            None,
        )?;
        Ok(self.written(agent, format!("joined as \"{agent}\"")))
    }

    pub fn post(&self, agent: &str, message: &str, vote: Option<&str>) -> Result<Written> {
        let vote = vote.map(one_line).filter(|vote| !vote.is_empty());
        self.speak(
            agent,
            said(message, "--message")?,
            vote.as_deref().map(|vote| (chat::VOTE, vote)),
        )?;
        let unmeant = vote.is_none() && chat::looks_like_a_vote(message);
        let note = if unmeant {
            "\nthe AGREE line in it is text, not a vote; to vote, use --agree"
        } else {
            ""
        };
        Ok(self.written(agent, format!("posted as \"{agent}\"{note}")))
    }

    pub fn agree(&self, agent: &str, deliverable: &str, message: Option<&str>) -> Result<Written> {
        let deliverable = one_line(said(deliverable, "--deliverable")?);
        let message = message
            .filter(|message| !message.trim().is_empty())
            .unwrap_or("Agreed.");
        self.speak(agent, message, Some((chat::VOTE, &deliverable)))?;
        Ok(self.written(agent, format!("agreed as \"{agent}\": {deliverable}")))
    }

    /// Lets consensus go on without `name`, until that agent posts again.
    pub fn mark_absent(&self, agent: &str, name: &str) -> Result<Written> {
        let name = one_line(said(name, "the name")?);
        if let Some(host) = self.read()?.status()?.host.filter(|host| host != agent) {
            bail!(Problem::new(
                "not_host",
                format!("only the host, \"{host}\", can mark an agent as not reporting")
            ));
        }
        self.speak(
            agent,
            &format!("Going on without {name}."),
            Some((chat::ABSENT, &name)),
        )?;
        Ok(self.written(agent, format!("\"{name}\" is marked as not reporting")))
    }

    pub fn sum_up(&self, agent: &str, text: &str) -> Result<Written> {
        let summation = chat::summation(agent, &now(), said(text, "--text")?);
        self.append(&summation, |front| Some(front.set("status", "agreed")))?;
        Ok(self.written(agent, "summation written; status → agreed".into()))
    }

    pub fn read(&self) -> Result<Reading> {
        let text = Text::read_if_present(&self.path)?.ok_or_else(|| self.missing())?;
        Ok(Reading {
            path: self.path.clone(),
            text,
        })
    }

    /// Waits until someone else posts, and gives the room with the index of its first new entry.
    pub fn watch(
        &self,
        agent: &str,
        timeout: Duration,
        interval: Duration,
    ) -> Result<Option<(Reading, usize)>> {
        let started = Instant::now();
        let stamp = || {
            fs::metadata(&self.path)
                .and_then(|file| Ok((file.len(), file.modified()?)))
                .ok()
        };
        let (mut known, mut last) = (stamp(), self.read()?);
        eprintln!("watching {} as \"{agent}\"", self.path.display());
        while let Some(left) = timeout.checked_sub(started.elapsed()) {
            thread::sleep(interval.max(Duration::from_millis(10)).min(left));
            let current = stamp();
            if current.is_none() || current == known {
                continue;
            }
            let reading = self.read()?;
            let (before, after) = (last.entries(), reading.entries());
            // A room that was opened anew starts over.
            let seen = if before.first() == after.first() {
                before.len()
            } else {
                0
            };
            if !reading.others_from(seen, agent).0.is_empty() {
                return Ok(Some((reading, seen)));
            }
            (known, last) = (current, reading);
        }
        Ok(None)
    }

    fn speak(&self, agent: &str, message: &str, mark: Option<(&str, &str)>) -> Result<()> {
        let is_new = |front: &Front| front.list("participants").iter().all(|name| name != agent);
        self.append(&chat::turn(agent, &now(), message, mark), |front| {
            is_new(front).then(|| front.add("participants", agent))
        })
    }

    fn append(&self, entry: &str, edit: impl Fn(&Front) -> Option<Edit>) -> Result<()> {
        if !self.path.exists() {
            bail!(self.missing());
        }
        let _lock = self.lock()?;
        let reading = self.read()?;
        let edit = edit(&reading.front()?);
        let mut text = reading.text;
        let newline = text.newline();
        let native = |lines: &str| {
            if newline == "\n" {
                lines.to_owned()
            } else {
                lines.replace("\r\n", "\n").replace('\n', newline)
            }
        };
        if let Some((range, lines)) = edit {
            text.body.replace_range(range, &native(&lines));
        }
        let unfinished = if text.body.ends_with('\n') { "" } else { "\n" };
        let has_chat = text.body.lines().any(|line| {
            line.trim_end().eq_ignore_ascii_case("## Chat") || line.starts_with("### ")
        });
        text.body += &native(&format!(
            "{unfinished}\n{}{entry}",
            if has_chat { "" } else { "## Chat\n\n" }
        ));
        if text.body.len() as u64 > file::MAX_TEXT_BYTES {
            let problem = Problem::new(
                "too_large",
                format!(
                    "the room would pass its limit of {} MB",
                    file::MAX_TEXT_BYTES >> 20
                ),
            );
            bail!(problem.next("say less, or start a new room with `tao standup open --force`"));
        }
        // Safe from a killed writer without waiting for the disk, which would cost more than all the rest.
        file::write_derived(&self.path, text.bytes())
    }

    /// claude-mem locks with a folder named `STANDUP.md.lock`, which a killed writer leaves behind, so the name differs.
    fn lock(&self) -> Result<Lock> {
        let real = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        Lock::wait(&real.with_file_name(format!(
            ".{}.lock",
            real.file_name().unwrap_or_default().display()
        )))
    }

    /// A copy, not a move, so that there is a room at every moment.
    fn copy_aside(&self) -> Result<PathBuf> {
        let stem = self.path.file_stem().unwrap_or_default().display();
        let dated = format!(
            "{stem}-{}",
            now().replace([':', 'T'], "-").trim_end_matches('Z')
        );
        let names = [format!("{dated}.md")]
            .into_iter()
            .chain((2..).map(|copy| format!("{dated}-{copy}.md")));
        let aside = names
            .map(|name| self.path.with_file_name(name))
            .find(|path| !path.exists())
            .unwrap_or_default();
        file::write(
            &aside,
            fs::read(&self.path).with_context(|| format!("cannot read {}", self.path.display()))?,
        )?;
        Ok(aside)
    }

    fn missing(&self) -> Problem {
        Problem::new(
            "no_room",
            format!("there is no room at {}", self.path.display()),
        )
        .next("tao standup open --goal GOAL --prompt PROMPT")
    }

    fn written(&self, agent: &str, result: String) -> Written {
        Written {
            file: self.path.clone(),
            agent: agent.into(),
            result,
        }
    }
}

impl Reading {
    pub fn status(&self) -> Result<Status<'_>> {
        Ok(Status::of(&self.path, &self.front()?, &self.entries()))
    }

    /// What follows the last turn of `since`, if that agent has spoken, cut to its last `tail` turns.
    pub fn transcript(&self, since: Option<&str>, tail: Option<usize>) -> Transcript<'_> {
        let mut entries = self.entries();
        let turns = || {
            entries
                .iter()
                .enumerate()
                .rev()
                .filter_map(|(index, entry)| Some((index, entry.turn()?)))
        };
        let own = since.and_then(|agent| turns().find(|(_, turn)| turn.agent == agent));
        let too_old = tail.and_then(|tail| turns().nth(tail));
        let last_left_out = own.into_iter().chain(too_old).map(|(index, _)| index).max();
        Transcript(entries.split_off(last_left_out.map_or(0, |index| index + 1)))
    }

    pub fn others_from(&self, index: usize, agent: &str) -> Transcript<'_> {
        let is_another = |entry: &Entry| entry.turn().is_none_or(|turn| turn.agent != agent);
        Transcript(
            self.entries()
                .into_iter()
                .skip(index)
                .filter(is_another)
                .collect(),
        )
    }

    fn entries(&self) -> Vec<Entry<'_>> {
        chat::entries(&self.text.body[Front::of(&self.text.body).map_or(0, |front| front.end)..])
    }

    fn front(&self) -> Result<Front<'_>> {
        let front = Front::of(&self.text.body).ok_or_else(|| not_a_room(&self.path))?;
        if let Some(format) = front
            .scalar("format")
            .and_then(|format| format.parse::<u32>().ok())
            .filter(|&format| format > FORMAT)
        {
            bail!(
                Problem::new(
                    "format",
                    format!("{} is in format {format}", self.path.display())
                )
                .next("update tao")
            );
        }
        Ok(front)
    }
}

fn not_a_room(path: &Path) -> Problem {
    Problem::new(
        "not_a_room",
        format!(
            "{}:1: a room starts with front matter between two `---` lines",
            path.display()
        ),
    )
}

fn said<'a>(text: &'a str, what: &str) -> Result<&'a str> {
    if text.trim().is_empty() {
        bail!(Problem::new(Problem::USAGE, format!("{what} is empty")));
    }
    Ok(text)
}

fn now() -> String {
    activity::iso(Timestamp::now())
}

impl fmt::Display for Transcript<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|entry| entry.fmt(f))
    }
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.result)
    }
}
