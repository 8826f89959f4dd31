//! Standup's errors and notices. Its reports are in `display`.

use std::path::Path;

use crate::sys::file::MAX_TEXT_BYTES;
use crate::sys::problem::{self, Problem};
use crate::sys::text::{Language, Phrase, one_line, phrase, say};

/// In JSON too, as the side that a file without markers is the same as.
pub const EARLIER_MERGES: &str = "the merges before it";

pub fn watch_timed_out() -> Phrase {
    phrase!("TIMEOUT: nobody else posted", "TIMEOUT：没有其他人发言")
}

pub fn no_worktrees(window: &str, language: Language) -> String {
    say!(
        language,
        "no worktree was active within {window}; widen the window, or use --since all",
        "最近 {window} 内没有活跃的工作树；可以放宽时间范围，或者用 --since all"
    )
}

pub fn no_pull_requests(window: &str, language: Language) -> String {
    say!(
        language,
        "no open pull request was updated within {window}",
        "最近 {window} 内没有更新过的未关闭 PR"
    )
}

pub fn without_pull_requests(error: &anyhow::Error, language: Language) -> String {
    let cause = problem::say(error, language);
    say!(
        language,
        "going on without pull requests: {cause}",
        "跳过 PR，继续：{cause}"
    )
}

pub fn bad_window(window: &str, language: Language) -> String {
    say!(
        language,
        "\"{window}\" is not a window such as 30m, 4h, 7d or 2w; showing all",
        "“{window}”不是 30m、4h、7d、2w 这样的时间范围，因此全部列出"
    )
}

/// `argument` names the text on the command line.
pub fn required<'a>(text: &'a str, argument: &str) -> Result<&'a str, Problem> {
    if text.trim().is_empty() {
        return Err(Problem::usage(phrase!(
            "{argument} is empty",
            "{argument} 不能为空"
        )));
    }
    Ok(text)
}

// Finding the members

pub fn no_commits(worktree: &str) -> Problem {
    let message = phrase!("{worktree} has no commits yet", "{worktree} 还没有任何提交");
    Problem::new("no_commits", message)
}

pub fn unknown_name(name: &str) -> Problem {
    let message = phrase!(
        "no worktree, branch or pull request is named \"{name}\"",
        "没有名为“{name}”的工作树、分支或 PR"
    );
    Problem::new("no_branch", message).next("tao standup worktrees")
}

pub fn fetch_failed(number: u64, remote: &str, output: &str) -> Problem {
    let output = one_line(output);
    let message = phrase!(
        "cannot fetch pull request {number} from {remote}: {output}",
        "无法从 {remote} 拉取 PR {number}：{output}"
    );
    Problem::new("no_pull_request", message).next(phrase!(
        "leave it out, or fetch it into a branch and name that",
        "先不合并它，或者自己拉到一个分支上，再用分支名指定"
    ))
}

// The trial

pub fn empty_order() -> Problem {
    let message = phrase!(
        "--order names nothing to merge",
        "--order 里没有可合并的分支"
    );
    Problem::usage(message).next("tao standup facts")
}

pub fn nothing_to_drop(path: &str) -> Problem {
    let message = phrase!(
        "no member of this trial adds or changes \"{path}\", so it cannot be dropped",
        "参与试合并的分支都没有新增或修改“{path}”，无从剔除"
    );
    Problem::new("no_file", message).next(phrase!(
        "give its path from the repository's root, as `tao standup facts --json` does",
        "请写它相对仓库根目录的路径，可以参照 `tao standup facts --json`"
    ))
}

pub fn unresolved(file: &Path) -> Problem {
    let file = file.display();
    let message = phrase!("{file} still has conflict markers", "{file} 里还有冲突标记");
    Problem::new("unresolved", message).next(phrase!(
        "resolve it, then run: tao standup trial --continue",
        "解决冲突后运行：tao standup trial --continue"
    ))
}

/// For a file that a later version wrote, or that is damaged.
pub fn unreadable(file: &Path) -> Problem {
    let file = file.display();
    let message = phrase!(
        "this version of tao cannot read {file}",
        "这个版本的 tao 读不了 {file}"
    );
    Problem::new("format", message).next(phrase!(
        "update tao, or delete that file",
        "升级 tao，或者删除这个文件"
    ))
}

const ANY_TRIAL: &str = "tao standup trial --target T --order A,B";

pub fn no_trial() -> Problem {
    let message = phrase!(
        "there is no stopped trial to continue",
        "没有可以继续的试合并"
    );
    Problem::new("no_trial", message).next(ANY_TRIAL)
}

// The delivery

pub fn nothing_to_deliver() -> Problem {
    let message = phrase!(
        "there is nothing to deliver: the last trial did not finish, or has been delivered",
        "没有可交付的结果：上一次试合并还没完成，或者已经交付过了"
    );
    Problem::new("no_trial", message).next(ANY_TRIAL)
}

pub fn changed_since_the_trial(names: &[String], trial: &str) -> Problem {
    let names = names.join(", ");
    let message = phrase!(
        "{names} changed since the trial, so nothing was delivered; a new trial takes those changes in",
        "{names} 在试合并之后又有改动，因此没有交付；重新试合并会带上这些改动"
    );
    Problem::new("stale", message).next(trial)
}

/// A destination that cannot take the result.
pub fn wrong_destination(code: &'static str, message: Phrase) -> Problem {
    Problem::new(code, message).next(phrase!(
        "name another branch, or a new one, with --into",
        "用 --into 指定别的分支，或者一个新分支"
    ))
}

// The room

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
