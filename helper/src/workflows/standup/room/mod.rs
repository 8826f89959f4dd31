//! The room: a Markdown chat that many agents write to at once.

mod chat;
mod contents;
mod front;
mod status;

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::{Context, Result, ensure};
use contents::{FORMAT, RoomContents};
use front::{FrontMatter, Replacement};
use jiff::Timestamp;
use serde::Serialize;

use super::wording::{self, required};
use super::{activity, store, worktrees};
use crate::sys::file::{self, Lock, Text};
use crate::sys::problem::{Cannot, Problem};
use crate::sys::repo::{self, Repo};
use crate::sys::stamp::Stamp;
use crate::sys::text::{Language, Phrase, one_line, phrase, say};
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
        .or_else(checkout_name)
        .unwrap_or_else(|| "agent".into())
}

fn checkout_name() -> Option<String> {
    let repo = Repo::current().ok()?;
    let mut all = worktrees::checkouts(&repo.git()).ok()?.into_iter();
    Some(all.find(|own| own.path == repo.root)?.name)
}

impl Room {
    /// The room in `file`, or else the repository's own. It chooses the language of the whole command, going by
    /// `new_goal` when the room is about to be opened, and otherwise by the goal that the room has.
    pub fn at(file: Option<&str>, new_goal: Option<&str>) -> Result<Self> {
        let here = repo::current_dir()?;
        let repo = Repo::find(&here);
        let path = match (file.filter(|file| !file.is_empty()), &repo) {
            (Some(file), _) => std::path::absolute(home::expand(file))?,
            (None, Some(repo)) => store::path(&repo.common_dir, "STANDUP.md"),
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
        let room = self.path.display();
        let mut aside = Phrase::from("");
        if self.path.exists() {
            ensure!(force, wording::room_exists(&self.path));
            let old = self.copy_aside()?.display().to_string();
            aside = phrase!("\nthe old room is now {old}", "\n上一次的记录另存为 {old}");
        }
        let (name, now) = (front::quoted(host), now());
        let introduction = self.language.pick(
            "# Standup\n\nSpeak with `tao standup post` and vote with `tao standup agree`. The room only decides: \
             nobody commits or merges in it.",
            "# 站会\n\n用 `tao standup post` 发言，用 `tao standup agree` 投票。这里只做决定，不提交，也不合并。",
        );
        let first_turn = chat::turn(
            host,
            &now,
            self.language.pick("The room is open.", "站会开始。"),
            None,
        );
        let text = format!(
            "---\nformat: {FORMAT}\nchannel: STANDUP\nopened_by: {name}\nopened_at: {now}\nstatus: open\n\
             goal: >-\n  {goal}\nprompt: >-\n  {prompt}\nparticipants:\n  - {name}\n---\n\n{introduction}\n\n## Chat\n\n{first_turn}"
        );
        file::write(&self.path, text)?;
        let Phrase { english, chinese } = aside;
        self.result(
            host,
            phrase!(
                "opened {room} as \"{host}\"{english}",
                "“{host}”已开始站会：{room}{chinese}"
            ),
        )
    }

    pub fn join(&self, agent: &str, message: Option<&str>) -> Result<WriteResult> {
        let message = or_default(message, self.language.pick("Joining.", "我来了。"));
        self.add_turn(agent, message, None)?;
        self.result(agent, phrase!("joined as \"{agent}\"", "“{agent}”已加入"))
    }

    pub fn post(&self, agent: &str, message: &str, vote: Option<&str>) -> Result<WriteResult> {
        let vote = one_line(vote.unwrap_or_default());
        let mark = (!vote.is_empty()).then_some((chat::VOTE, &*vote));
        self.add_turn(agent, required(message, "--message")?, mark)?;
        let posted = if vote.is_empty() && chat::looks_like_a_vote(message) {
            phrase!(
                "posted as \"{agent}\"\nthe AGREE line in it is text, not a vote; to vote, use --agree",
                "“{agent}”已发言\n其中的 AGREE 一行只是文字，不算投票；投票请用 --agree"
            )
        } else {
            phrase!("posted as \"{agent}\"", "“{agent}”已发言")
        };
        self.result(agent, posted)
    }

    pub fn agree(
        &self,
        agent: &str,
        deliverable: &str,
        message: Option<&str>,
    ) -> Result<WriteResult> {
        let vote = one_line(required(deliverable, "--deliverable")?);
        let message = or_default(message, self.language.pick("Agreed.", "同意。"));
        self.add_turn(agent, message, Some((chat::VOTE, &vote)))?;
        self.result(
            agent,
            phrase!("agreed as \"{agent}\": {vote}", "“{agent}”已投票：{vote}"),
        )
    }

    /// Lets consensus go on without `name`, until that agent posts again.
    pub fn mark_absent(&self, agent: &str, name: &str) -> Result<WriteResult> {
        let name = one_line(required(name, "NAME")?);
        if let Some(host) = self.read()?.status()?.host {
            let refusal = phrase!(
                "only the host, \"{host}\", can mark an agent as not reporting",
                "只有主持人“{host}”可以把别人记为未汇报"
            );
            ensure!(host == agent, Problem::new("not_host", refusal));
        }
        let message = say!(
            self.language,
            "Going on without {name}.",
            "不等 {name} 了，继续。"
        );
        self.add_turn(agent, &message, Some((chat::ABSENT, &name)))?;
        self.result(
            agent,
            phrase!(
                "\"{name}\" is marked as not reporting",
                "已把“{name}”记为未汇报"
            ),
        )
    }

    pub fn sum_up(&self, agent: &str, text: &str) -> Result<WriteResult> {
        let summation = chat::summation(agent, &now(), required(text, "--text")?);
        self.append(&summation, |front| Some(front.set("status", "agreed")))?;
        self.result(
            agent,
            phrase!("summation written; status → agreed", "总结已写入，站会结束"),
        )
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
        let (mut known, mut last) = (Stamp::of(&self.path), self.read()?);
        let room = self.path.display();
        let watching = say!(
            self.language,
            "watching {room} as \"{agent}\"",
            "“{agent}”正在等其他人发言：{room}"
        );
        eprintln!("{watching}");
        while let Some(left) = timeout.checked_sub(started.elapsed()) {
            thread::sleep(interval.max(Duration::from_millis(10)).min(left));
            let current = Stamp::of(&self.path);
            if current == known || !self.path.exists() {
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
        if let Some((range, lines)) = edit {
            let lines = text.with_own_newlines(&lines);
            text.body.replace_range(range, &lines);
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
        let addition = text.with_own_newlines(&format!("{gap}{heading}{entry}"));
        text.body += &addition;
        ensure!(
            text.body.len() as u64 <= file::MAX_TEXT_BYTES,
            wording::too_large()
        );
        // Safe from a killed writer without waiting for the disk, which would cost more than all the rest.
        file::write_derived(&self.path, text.bytes())
    }

    /// claude-mem locks with a folder named `STANDUP.md.lock`, which a killed writer leaves behind, so the name differs.
    fn lock(&self) -> Result<Lock> {
        let real = file::real_path(&self.path);
        Lock::wait(&real.with_file_name(format!(".{}.lock", worktrees::last_name(&real))))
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
