//! What the room's commands say, and the words that they put in the room.

use std::fmt;
use std::path::Path;

use super::status::RoomStatus;
use crate::sys::file::MAX_TEXT_BYTES;
use crate::sys::language;
use crate::sys::problem::Problem;
use crate::sys::text::{Language, Phrase, one_line, phrase, say, sayln};

pub fn introduction(language: Language) -> &'static str {
    language.pick(
        "# Standup\n\nSpeak with `tao standup post` and vote with `tao standup agree`. The room only decides: \
         nobody commits or merges in it.\n",
        "# 站会\n\n用 `tao standup post` 发言，用 `tao standup agree` 投票。这里只做决定，不提交，也不合并。\n",
    )
}

pub fn opening_turn(language: Language) -> &'static str {
    language.pick("The room is open.", "站会开始。")
}

pub fn joining_turn(language: Language) -> &'static str {
    language.pick("Joining.", "我来了。")
}

pub fn agreeing_turn(language: Language) -> &'static str {
    language.pick("Agreed.", "同意。")
}

pub fn absence_turn(name: &str, language: Language) -> String {
    say!(
        language,
        "Going on without {name}.",
        "不等 {name} 了，继续。"
    )
}

/// `old_room` is where the room that was there has been moved.
pub fn opened(room: &Path, host: &str, old_room: Option<&Path>) -> Phrase {
    let room = room.display();
    match old_room.map(Path::display) {
        None => phrase!("opened {room} as \"{host}\"", "“{host}”已开始站会：{room}"),
        Some(old) => phrase!(
            "opened {room} as \"{host}\"\nthe old room is now {old}",
            "“{host}”已开始站会：{room}\n上一次的记录另存为 {old}"
        ),
    }
}

pub fn joined(agent: &str) -> Phrase {
    phrase!("joined as \"{agent}\"", "“{agent}”已加入")
}

pub fn posted(agent: &str) -> Phrase {
    phrase!("posted as \"{agent}\"", "“{agent}”已发言")
}

pub fn posted_without_a_vote(agent: &str) -> Phrase {
    phrase!(
        "posted as \"{agent}\"\nthe AGREE line in it is text, not a vote; to vote, use --agree",
        "“{agent}”已发言\n其中的 AGREE 一行只是文字，不算投票；投票请用 --agree"
    )
}

pub fn agreed(agent: &str, deliverable: &str) -> Phrase {
    phrase!(
        "agreed as \"{agent}\": {deliverable}",
        "“{agent}”已投票：{deliverable}"
    )
}

pub fn marked_absent(name: &str) -> Phrase {
    phrase!(
        "\"{name}\" is marked as not reporting",
        "已把“{name}”记为未汇报"
    )
}

pub fn summed_up() -> Phrase {
    phrase!("summation written; status → agreed", "总结已写入，站会结束")
}

pub fn watching(room: &Path, agent: &str, language: Language) -> String {
    let room = room.display();
    say!(
        language,
        "watching {room} as \"{agent}\"",
        "“{agent}”正在等其他人发言：{room}"
    )
}

pub fn empty(argument: &str) -> Problem {
    Problem::new(
        Problem::USAGE,
        phrase!("{argument} is empty", "{argument} 不能为空"),
    )
}

pub fn room_exists(room: &Path) -> Problem {
    let room = room.display();
    let message = phrase!("there is already a room at {room}", "{room} 已经有一场站会");
    Problem::new("room_exists", message).next(phrase!(
        "see it with `tao standup status`, or add --force to move it aside",
        "用 `tao standup status` 查看，或者加上 --force 把它另存后重新开始"
    ))
}

pub fn no_room(room: &Path) -> Problem {
    let room = room.display();
    let message = phrase!(
        "there is no room at {room}",
        "还没有开始站会：{room} 不存在"
    );
    Problem::new("no_room", message).next("tao standup open --goal GOAL --prompt PROMPT")
}

pub fn not_a_room(file: &Path) -> Problem {
    let file = file.display();
    let message = phrase!(
        "{file}:1: a room starts with front matter between two `---` lines",
        "{file}:1：站会记录的开头应当是夹在两行 `---` 之间的元信息"
    );
    Problem::new("not_a_room", message)
}

pub fn newer_format(room: &Path, format: u32) -> Problem {
    let room = room.display();
    let message = phrase!(
        "{room} is in format {format}",
        "{room} 的格式版本是 {format}，当前的 tao 不支持"
    );
    Problem::new("format", message).next(phrase!("update tao", "升级 tao"))
}

pub fn not_host(host: &str) -> Problem {
    let message = phrase!(
        "only the host, \"{host}\", can mark an agent as not reporting",
        "只有主持人“{host}”可以把别人记为未汇报"
    );
    Problem::new("not_host", message)
}

pub fn too_large() -> Problem {
    let limit = MAX_TEXT_BYTES >> 20;
    let message = phrase!(
        "the room would pass its limit of {limit} MB",
        "站会记录会超过 {limit} MB 的上限"
    );
    Problem::new("too_large", message).next(phrase!(
        "say less, or start a new room with `tao standup open --force`",
        "缩短发言，或者用 `tao standup open --force` 重新开始"
    ))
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
        let mut not_reporting = self.not_reporting.clone();
        for name in &self.participants {
            not_reporting.remove(name.as_str());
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
        // These never joined.
        for name in not_reporting {
            sayln!(f, language, "not reporting: {name}", "未汇报：{name}")?;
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
