//! The errors that a person can act on, in both languages.

use crate::plan::Warning;
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, clip, one_line, phrase};

pub fn no_todo(list: &str, id: &str) -> Problem {
    let id = clip(id, 40);
    let message = phrase!("{list} has no todo {id}", "{list} 里没有待办 {id}");
    Problem::new("no_todo", message).next("tao todo list --status all")
}

pub fn no_title() -> Problem {
    let message = phrase!("a todo needs a title", "待办需要一个标题");
    Problem::new(Problem::USAGE, message)
}

pub fn check_of_several_lines() -> Problem {
    let message = phrase!("a check is one line", "检查命令只能写一行");
    let next = phrase!("join its commands with &&", "用 && 把几条命令连起来");
    Problem::new(Problem::USAGE, message).next(next)
}

pub fn output_outside_the_project(path: &str) -> Problem {
    let message = phrase!(
        "{path} is outside the project, where no worker may write",
        "{path} 在项目之外，执行者不能写到那里"
    );
    let next = phrase!(
        "give a path from the project's root",
        "改用相对于项目根目录的路径"
    );
    Problem::new(Problem::USAGE, message).next(next)
}

pub fn cycle(warning: &Warning) -> Problem {
    let cycle = warning.message.to_string();
    let ids = cycle.split_once(": ").map_or(&*cycle, |(_, ids)| ids);
    let message = phrase!(
        "that would make a dependency cycle: {ids}",
        "这样会形成循环依赖：{ids}"
    );
    Problem::new("cycle", message)
}

pub fn unclosed_fence(list: &str, line: usize) -> Problem {
    let message = phrase!(
        "{list}:{line}: this code fence or comment is never closed, so nothing after it was read",
        "{list}:{line}：这里的代码块或注释没有闭合，后面的内容都没有读到"
    );
    Problem::new("layout", message).next(edit_by_hand(list))
}

pub fn no_place_for_change(list: &str, id: &str) -> Problem {
    let message = phrase!(
        "{list}: its layout has no place for this change to {id}",
        "{list}：按它现在的格式，无法写入对 {id} 的这项修改"
    );
    Problem::new("layout", message).next(edit_by_hand(list))
}

fn edit_by_hand(list: &str) -> Phrase {
    phrase!("edit {list} by hand", "手动编辑 {list}")
}

pub fn already_running() -> Problem {
    let message = phrase!("the todos are already being run", "待办已经在执行了");
    Problem::new("busy", message).next("tao todo wait")
}

pub fn never_run() -> Problem {
    let message = phrase!("no todo has been run yet", "还没有执行过待办");
    Problem::new("no_run", message).next("tao todo run")
}

/// `log` is the end of what a run in the background printed.
pub fn no_summary(log: &str) -> Problem {
    let log = format!("\n{log}");
    let log = log.trim_end();
    let message = phrase!(
        "no run has ended with a summary{log}",
        "还没有执行结果{log}"
    );
    Problem::new("no_run", message).next("tao todo run")
}

pub fn passages_not_judged(agent: &str, why: Phrase) -> Problem {
    let Phrase { english, chinese } = why;
    let message = phrase!(
        "{agent} did not judge the passages: {english}",
        "{agent} 没能分析这些对话片段：{chinese}"
    );
    Problem::new("agent", message).next("tao todo extract")
}

pub fn unreadable_proposals(answer: &str) -> Problem {
    let answer = clip(&one_line(answer), 200).into_owned();
    let message = phrase!(
        "the agent answered with neither TODO lines nor NONE: {answer}",
        "agent 的回答里既没有 TODO 行，也没有 NONE：{answer}"
    );
    Problem::new("agent", message).next("tao todo extract")
}

pub fn reminders_list_is_gone(name: &str, state_file: &str) -> Problem {
    let message = phrase!(
        "Reminders no longer has the list \"{name}\", so nothing was changed",
        "提醒事项里找不到列表“{name}”了，这次没有做任何改动"
    );
    Problem::new("reminders_list", message).next(restore_or_start_again(state_file))
}

pub fn list_is_gone(list: &str, state_file: &str) -> Problem {
    let message = phrase!(
        "{list} is missing or empty, so nothing was changed",
        "{list} 不存在或是空的，这次没有做任何改动"
    );
    Problem::new("no_file", message).next(restore_or_start_again(state_file))
}

fn restore_or_start_again(state_file: &str) -> Phrase {
    phrase!(
        "restore it, or delete {state_file} to start again",
        "把它恢复回来，或者删除 {state_file} 重新开始同步"
    )
}

pub fn no_remindctl() -> Problem {
    let message = phrase!("remindctl is not installed", "没有安装 remindctl");
    Problem::new("remindctl", message).next("brew install steipete/tap/remindctl")
}

pub fn unusable_list_name(name: &str) -> Problem {
    let message = phrase!(
        "remindctl cannot name the list \"{name}\"",
        "remindctl 无法使用列表名“{name}”"
    );
    Problem::new("reminders_list", message)
}

pub const NO_ACCESS: &str = "reminders_access";

pub fn no_access() -> Problem {
    let message = phrase!(
        "remindctl has no full access to Reminders",
        "remindctl 没有提醒事项的完全访问权限"
    );
    Problem::new(NO_ACCESS, message).next("remindctl authorize")
}

pub fn two_reminders_lists(name: &str) -> Problem {
    let message = phrase!(
        "Reminders has two lists called \"{name}\"",
        "提醒事项里有两个列表都叫“{name}”"
    );
    let next = phrase!("rename one of them", "给其中一个改名");
    Problem::new("reminders_list", message).next(next)
}

pub fn none_listed(name: &str, count: usize) -> Problem {
    let message = phrase!(
        "remindctl counts {count} in \"{name}\" but listed none, so nothing was changed",
        "remindctl 说“{name}”里有 {count} 项，却一项也没列出来，这次没有做任何改动"
    );
    Problem::new("reminders_empty", message).next("tao todo sync")
}

pub enum CallFault {
    NotJson(serde_json::Error),
    NoAnswer { seconds: u64 },
    Complaint(String),
}

pub fn remindctl_failed(verb: &str, fault: CallFault) -> Problem {
    let Phrase { english, chinese } = match fault {
        CallFault::NotJson(error) => phrase!(
            "its answer is not the JSON that was expected ({error})",
            "返回的不是预期的 JSON（{error}）"
        ),
        CallFault::NoAnswer { seconds } => {
            phrase!("no answer in {seconds} seconds", "{seconds} 秒内没有响应")
        }
        CallFault::Complaint(words) => clip(&one_line(&words), 300).into(),
    };
    let message = phrase!(
        "remindctl {verb} failed: {english}",
        "remindctl {verb} 失败：{chinese}"
    );
    Problem::new("remindctl", message).next("tao todo sync")
}

pub fn not_a_reminders_id(id: &str) -> Problem {
    let message = phrase!(
        "\"{id}\" is not a reminder's full ID",
        "“{id}”不是完整的提醒 ID"
    );
    Problem::new("remindctl", message)
}

pub fn damaged_state(file: &str, error: &serde_json::Error) -> Problem {
    let message = phrase!("{file}: {error}", "{file} 无法读取：{error}");
    Problem::new("sync_state", message).next(phrase!(
        "delete it: the next sync pairs todos and reminders again by their titles",
        "删除它，下次同步会按标题重新配对待办和提醒"
    ))
}

pub fn newer_state(file: &str) -> Problem {
    let message = phrase!(
        "{file}: a newer tao wrote it",
        "{file} 是更高版本的 tao 写的"
    );
    Problem::new("sync_state", message).next(phrase!("update tao", "升级 tao"))
}

pub fn folder_syncs_another(file: &str, other: &str) -> Problem {
    let message = phrase!(
        "{file}: this folder already syncs {other}",
        "{file}：这个文件夹已经在同步 {other}"
    );
    Problem::new("sync_state", message).next(phrase!(
        "give each list a folder of its own",
        "每份清单各用一个文件夹"
    ))
}
