//! What standup says outside the room: errors and notices. Its reports are in `display`.

use std::path::Path;

use crate::sys::problem::{self, Problem};
use crate::sys::text::{Language, Phrase, last_part, one_line, phrase, say};

/// In JSON too, as the side that a file without markers is the same as.
pub const EARLIER_MERGES: &str = "the merges before it";

pub fn trial_aborted() -> Phrase {
    phrase!(
        "the trial and its worktree are gone",
        "试合并已放弃，临时工作树已删除"
    )
}

pub fn nothing_to_abort() -> Phrase {
    phrase!("there is no trial under way", "现在没有进行中的试合并")
}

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

pub fn set_up_failed(command: &str, output: &str, language: Language) -> String {
    let output = last_part(output, 400);
    say!(
        language,
        "\nset-up had failed: {command}\n{output}",
        "\n此前准备环境时就失败了：{command}\n{output}"
    )
}

// Finding the members

pub fn no_gh() -> Problem {
    Problem::new("failed", phrase!("gh is not installed", "没有安装 gh"))
}

pub fn gh_failed(output: &str) -> Problem {
    let message = match output.trim().lines().next() {
        Some(line) => phrase!("gh says: {line}", "gh 报错：{line}"),
        None => phrase!("gh failed", "gh 运行失败"),
    };
    Problem::new("failed", message)
}

pub fn gh_unreadable() -> Problem {
    let message = phrase!(
        "gh's answer is not a list of pull requests",
        "gh 返回的不是 PR 列表"
    );
    Problem::new("failed", message)
}

pub fn empty_repository() -> Problem {
    let message = phrase!(
        "the repository has no commits yet",
        "这个仓库还没有任何提交"
    );
    Problem::new("no_commits", message)
}

pub fn no_commits(worktree: &str) -> Problem {
    let message = phrase!("{worktree} has no commits yet", "{worktree} 还没有任何提交");
    Problem::new("no_commits", message)
}

pub fn unreadable_worktree(path: &Path, error: &anyhow::Error) -> Problem {
    let (path, cause) = (path.display(), problem::say(error, Language::Zh));
    let message = phrase!(
        "cannot read the worktree {path}: {error:#}",
        "无法读取工作树 {path}：{cause}"
    );
    Problem::new("git", message)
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
    Problem::new(Problem::USAGE, message).next("tao standup facts")
}

pub fn not_a_member(name: &str) -> Problem {
    let message = phrase!("\"{name}\" is not in --order", "--order 里没有“{name}”");
    Problem::new(Problem::USAGE, message)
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

pub fn cannot_merge(name: &str, error: &anyhow::Error) -> Problem {
    let cause = problem::say(error, Language::Zh);
    let message = phrase!("cannot merge {name}: {error:#}", "无法合并 {name}：{cause}");
    Problem::new("git", message)
}

pub fn unresolved(file: &Path) -> Problem {
    let file = file.display();
    let message = phrase!("{file} still has conflict markers", "{file} 里还有冲突标记");
    Problem::new("unresolved", message).next(phrase!(
        "resolve it, then run: tao standup trial --continue",
        "解决冲突后运行：tao standup trial --continue"
    ))
}

pub fn unreadable_trial(file: &Path) -> Problem {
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

pub fn trial_is_busy() -> Problem {
    let message = phrase!(
        "another trial is running in this repository",
        "这个仓库里已经有一次试合并在运行"
    );
    Problem::new("busy", message)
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

pub fn empty_message(name: &str) -> Problem {
    let message = phrase!(
        "the message for {name} is empty",
        "{name} 的提交信息不能为空"
    );
    Problem::new(Problem::USAGE, message)
}

pub fn no_uncommitted_work(name: &str) -> Problem {
    let message = phrase!(
        "the trial has no uncommitted work of \"{name}\" to give a message to",
        "试合并里没有“{name}”的未提交改动，不需要提交信息"
    );
    Problem::new(Problem::USAGE, message)
}

pub fn changed_since_the_trial(names: &[String], trial: &str) -> Problem {
    let names = names.join(", ");
    let message = phrase!(
        "{names} changed since the trial, so nothing was delivered; a new trial takes those changes in",
        "{names} 在试合并之后又有改动，因此没有交付；重新试合并会带上这些改动"
    );
    Problem::new("stale", message).next(trial)
}

fn to_a_new_branch(code: &'static str, message: Phrase) -> Problem {
    Problem::new(code, message).next(phrase!(
        "name another branch, or a new one, with --into",
        "用 --into 指定别的分支，或者一个新分支"
    ))
}

pub fn not_in_the_trial(name: &str) -> Problem {
    let message = phrase!(
        "{name} has commits that were not in the trial; nothing was delivered",
        "{name} 上有没参与试合并的提交，因此没有交付"
    );
    to_a_new_branch("diverged", message)
}

pub fn was_rewritten(name: &str) -> Problem {
    let message = phrase!(
        "the commits of {name} hold a dropped file, so the result has copies of them; nothing was delivered",
        "{name} 的提交里有被剔除的文件，结果中用的是这些提交的副本，因此不能交付到它上面"
    );
    to_a_new_branch("diverged", message)
}

pub fn not_a_branch(name: &str) -> Problem {
    let message = phrase!("{name} is not a local branch", "{name} 不是本地分支");
    to_a_new_branch("no_branch", message)
}

pub fn folder_is_taken(path: &Path) -> Problem {
    let path = path.display();
    let message = phrase!(
        "the new worktree would be {path}, which exists",
        "新工作树要建在 {path}，但这个路径已被占用"
    );
    to_a_new_branch("exists", message)
}
