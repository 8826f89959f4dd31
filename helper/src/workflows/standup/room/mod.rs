//! The room: a Markdown chat that many agents write to at once.

mod chat;
mod contents;
mod front;
mod status;
mod wording;

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::{Context, Result, ensure};
use contents::{FORMAT, RoomContents};
use front::{FrontMatter, Replacement};
use jiff::Timestamp;
use serde::Serialize;

use super::{activity, worktrees};
use crate::sys::file::{self, Lock, Text};
use crate::sys::problem::Cannot;
use crate::sys::repo::{self, Repo};
use crate::sys::text::{Language, Phrase, one_line};
use crate::sys::{home, language};

pub struct Room {
    path: PathBuf,
    pub language: Language,
}

/// The answer to a command that wrote.
#[derive(Serialize)]
pub struct WriteResult {
    file: PathBuf,
    agent: String,
    result: Phrase,
}

/// The name that a turn goes under: the one given, or else the checkout's.
pub fn agent(given: Option<&str>) -> String {
    let given = given.map(one_line).filter(|name| !name.is_empty());
    given
        .or_else(|| worktrees::own_name(&Repo::current().ok()?))
        .unwrap_or_else(|| "agent".into())
}

impl Room {
    /// The room in `file`, or else the repository's own. It chooses the language of the whole command, going by
    /// `new_goal` when the room is about to be opened, and otherwise by the goal that the room has.
    pub fn at(file: Option<&str>, new_goal: Option<&str>) -> Result<Self> {
        let here = repo::current_dir()?;
        let repo = Repo::find(&here);
        let path = match (file.filter(|file| !file.is_empty()), &repo) {
            (Some(file), _) => std::path::absolute(home::expand(file))?,
            (None, Some(repo)) => worktrees::state_folder(&repo.common_dir).join("STANDUP.md"),
            (None, None) => here.join(".claude/standup/STANDUP.md"),
        };
        let mut room = Self {
            path,
            language: Language::default(),
        };
        let goal = new_goal.map(str::to_owned).or_else(|| room.goal());
        let project = repo.map_or(here, |repo| repo.root);
        room.language = language::choose(&project, &goal.unwrap_or_default())?;
        language::note(room.language);
        Ok(room)
    }

    /// A room that cannot be read has none. The commands that need the room say why.
    fn goal(&self) -> Option<String> {
        self.read().ok()?.front_matter().ok()?.scalar("goal")
    }

    pub fn open(&self, host: &str, goal: &str, prompt: &str, force: bool) -> Result<WriteResult> {
        let goal = one_line(required(goal, "--goal")?);
        let prompt = one_line(required(prompt, "--prompt")?);
        let _lock = self.lock()?;
        let mut old_room = None;
        if self.path.exists() {
            ensure!(force, wording::room_exists(&self.path));
            old_room = Some(self.copy_aside()?);
        }
        let (name, now) = (front::quoted(host), now());
        let first_turn = chat::turn(host, &now, wording::opening_turn(self.language), None);
        let room = format!(
            "---\nformat: {FORMAT}\nchannel: STANDUP\nopened_by: {name}\nopened_at: {now}\nstatus: open\n\
             goal: >-\n  {goal}\nprompt: >-\n  {prompt}\nparticipants:\n  - {name}\n---\n\n{}\n## Chat\n\n{first_turn}",
            wording::introduction(self.language)
        );
        file::write(&self.path, room)?;
        self.result(host, wording::opened(&self.path, host, old_room.as_deref()))
    }

    pub fn join(&self, agent: &str, message: Option<&str>) -> Result<WriteResult> {
        self.add_turn(
            agent,
            or_default(message, wording::joining_turn(self.language)),
            None,
        )?;
        self.result(agent, wording::joined(agent))
    }

    pub fn post(&self, agent: &str, message: &str, vote: Option<&str>) -> Result<WriteResult> {
        let vote = one_line(vote.unwrap_or_default());
        let mark = (!vote.is_empty()).then_some((chat::VOTE, &*vote));
        self.add_turn(agent, required(message, "--message")?, mark)?;
        if vote.is_empty() && chat::looks_like_a_vote(message) {
            return self.result(agent, wording::posted_without_a_vote(agent));
        }
        self.result(agent, wording::posted(agent))
    }

    pub fn agree(
        &self,
        agent: &str,
        deliverable: &str,
        message: Option<&str>,
    ) -> Result<WriteResult> {
        let deliverable = one_line(required(deliverable, "--deliverable")?);
        self.add_turn(
            agent,
            or_default(message, wording::agreeing_turn(self.language)),
            Some((chat::VOTE, &deliverable)),
        )?;
        self.result(agent, wording::agreed(agent, &deliverable))
    }

    /// Lets consensus go on without `name`, until that agent posts again.
    pub fn mark_absent(&self, agent: &str, name: &str) -> Result<WriteResult> {
        let name = one_line(required(name, "NAME")?);
        if let Some(host) = self.read()?.status()?.host {
            ensure!(host == agent, wording::not_host(&host));
        }
        self.add_turn(
            agent,
            &wording::absence_turn(&name, self.language),
            Some((chat::ABSENT, &name)),
        )?;
        self.result(agent, wording::marked_absent(&name))
    }

    pub fn sum_up(&self, agent: &str, text: &str) -> Result<WriteResult> {
        let summation = chat::summation(agent, &now(), required(text, "--text")?);
        self.append(&summation, |front| Some(front.set("status", "agreed")))?;
        self.result(agent, wording::summed_up())
    }

    pub fn read(&self) -> Result<RoomContents> {
        let text =
            Text::read_if_present(&self.path)?.ok_or_else(|| wording::no_room(&self.path))?;
        Ok(RoomContents {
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
    ) -> Result<Option<(RoomContents, usize)>> {
        let started = Instant::now();
        let stamp = || {
            fs::metadata(&self.path)
                .and_then(|file| Ok((file.len(), file.modified()?)))
                .ok()
        };
        let (mut known, mut last) = (stamp(), self.read()?);
        eprintln!("{}", wording::watching(&self.path, agent, self.language));
        while let Some(left) = timeout.checked_sub(started.elapsed()) {
            thread::sleep(interval.max(Duration::from_millis(10)).min(left));
            let current = stamp();
            if current.is_none() || current == known {
                continue;
            }
            let contents = self.read()?;
            let (before, after) = (last.entries(), contents.entries());
            // A room that was opened anew starts over.
            let seen = if before.first() == after.first() {
                before.len()
            } else {
                0
            };
            if !contents.others_from(seen, agent).0.is_empty() {
                return Ok(Some((contents, seen)));
            }
            (known, last) = (current, contents);
        }
        Ok(None)
    }

    fn add_turn(&self, agent: &str, message: &str, mark: Option<(&str, &str)>) -> Result<()> {
        let is_new =
            |front: &FrontMatter| front.list("participants").iter().all(|name| name != agent);
        self.append(&chat::turn(agent, &now(), message, mark), |front| {
            is_new(front).then(|| front.add("participants", agent))
        })
    }

    /// Adds an entry at the end, and makes the change to the front matter that `edit` gives.
    fn append(
        &self,
        entry: &str,
        edit: impl Fn(&FrontMatter) -> Option<Replacement>,
    ) -> Result<()> {
        // Checked before locking, which would leave a lock file where there is no room.
        ensure!(self.path.exists(), wording::no_room(&self.path));
        let _lock = self.lock()?;
        let contents = self.read()?;
        let edit = edit(&contents.front_matter()?);
        let mut text = contents.text;
        let newline = text.newline();
        let with_own_newlines = |lines: &str| match newline {
            "\n" => lines.to_owned(),
            _ => lines.replace("\r\n", "\n").replace('\n', newline),
        };
        if let Some((range, lines)) = edit {
            text.body.replace_range(range, &with_own_newlines(&lines));
        }
        let gap = if text.body.ends_with('\n') {
            "\n"
        } else {
            "\n\n"
        };
        let is_in_chat = |line: &str| {
            line.trim_end().eq_ignore_ascii_case("## Chat") || line.starts_with("### ")
        };
        let heading = if text.body.lines().any(is_in_chat) {
            ""
        } else {
            "## Chat\n\n"
        };
        text.body += &with_own_newlines(&format!("{gap}{heading}{entry}"));
        ensure!(
            text.body.len() as u64 <= file::MAX_TEXT_BYTES,
            wording::too_large()
        );
        // Safe from a killed writer without waiting for the disk, which would cost more than all the rest.
        file::write_derived(&self.path, text.bytes())
    }

    /// claude-mem locks with a folder named `STANDUP.md.lock`, which a killed writer leaves behind, so the name differs.
    fn lock(&self) -> Result<Lock> {
        let real = dunce::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        Lock::wait(&real.with_file_name(format!(
            ".{}.lock",
            real.file_name().unwrap_or_default().display()
        )))
    }

    /// A copy, not a move, so that there is a room at every moment.
    fn copy_aside(&self) -> Result<PathBuf> {
        let stem = self.path.file_stem().unwrap_or_default().display();
        let dated = format!("{stem}-{}", Timestamp::now().strftime("%Y-%m-%d-%H-%M-%S"));
        let mut aside = self.path.with_file_name(format!("{dated}.md"));
        let mut copy = 1;
        while aside.exists() {
            copy += 1;
            aside.set_file_name(format!("{dated}-{copy}.md"));
        }
        let room = fs::read(&self.path).with_context(|| Cannot::Read.at(&self.path))?;
        file::write(&aside, room)?;
        Ok(aside)
    }

    fn result(&self, agent: &str, result: Phrase) -> Result<WriteResult> {
        Ok(WriteResult {
            file: self.path.clone(),
            agent: agent.into(),
            result,
        })
    }
}

fn required<'a>(text: &'a str, argument: &str) -> Result<&'a str> {
    ensure!(!text.trim().is_empty(), wording::empty(argument));
    Ok(text)
}

fn or_default<'a>(message: Option<&'a str>, default: &'a str) -> &'a str {
    message
        .filter(|message| !message.trim().is_empty())
        .unwrap_or(default)
}

fn now() -> String {
    activity::iso(Timestamp::now())
}

impl fmt::Display for WriteResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.result.say(language::of_the_command()))
    }
}
