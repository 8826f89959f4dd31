//! The errors of the loop and the sweep. `tao` is how the loop's commands start: `tao yushio`, with its name if it has one.

use std::fmt::Display;
use std::path::Path;

use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, clip, phrase};

pub const PROPOSAL_EXAMPLE: &str = r#"{"file": "CLAUDE.md", "quote": "Retry 3 times", "replacement": "Retry 5 times", "why": "the spec raised the limit",
 "evidence": [{"file": "docs/spec.md", "quote": "retried up to 5 times"}]}"#;

fn usage(message: Phrase) -> Problem {
    Problem::new(Problem::USAGE, message)
}

// Setting up

pub fn bad_name(name: &str, longest: usize) -> Problem {
    usage(phrase!(
        "\"{name}\" cannot name a loop: use at most {longest} letters and digits, with - or _ between words",
        "“{name}”不能作为循环的名字：只能用文字和数字，词之间用 - 或 _，最多 {longest} 个字符"
    ))
}

pub fn no_goal() -> Problem {
    usage(phrase!(
        "the goal is empty; give one with --goal",
        "目标不能为空，请用 --goal 指定"
    ))
}

pub fn check_of_several_lines() -> Problem {
    usage(phrase!("the check must be one line", "检查命令只能有一行"))
}

pub fn has_another_goal(goal: &str) -> Problem {
    let message = phrase!(
        "this loop already has a goal, and nothing was changed: {goal}",
        "这个循环已经有目标了，未做任何改动：{goal}"
    );
    Problem::new("has_goal", message).next(phrase!(
        "for another loop beside it, add --loop NAME; to change its goal, add --replace",
        "要另建一个循环，加上 --loop 名字；要更换目标，加上 --replace"
    ))
}

pub fn round_keeps_its_limits(tao: &str) -> Problem {
    let message = phrase!(
        "a round is under way, and keeps its limits",
        "有一轮正在进行，结束前不能更改限制"
    );
    Problem::new("under_way", message).next(format!("{tao} end"))
}

// The state file

/// `others` are the names of the project's other loops.
pub fn no_loop(tao: &str, file: &str, file_exists: bool, others: &[String]) -> Problem {
    if let [first, ..] = others {
        let names = others.join(", ");
        let message = phrase!(
            "{file} describes no loop; this project's named loops are: {names}",
            "{file} 里没有循环；本项目中有名字的循环是：{names}"
        );
        return Problem::new("no_loop", message).next(format!("tao yushio --loop {first} status"));
    }
    let message = if file_exists {
        phrase!(
            "there is no loop here: {file} is empty, or has no `Goal:` line above its sections",
            "这里还没有循环：{file} 是空的，或者开头缺少 `Goal:` 一行"
        )
    } else {
        phrase!(
            "there is no loop here: {file} does not exist",
            "这里还没有循环：{file} 不存在"
        )
    };
    Problem::new("no_loop", message).next(format!("{tao} init --goal TEXT --check CMD"))
}

/// What a line of the state's header has to be.
#[derive(Clone, Copy)]
pub enum Expected {
    GivenOnce,
    Command,
    WholeNumber,
    Number,
    Dollars,
}

/// `found` is the line's number and its value, or `None` if the line is missing.
pub fn bad_state(
    file: &str,
    label: &str,
    expected: Expected,
    found: Option<(usize, &str)>,
) -> Problem {
    let (english, chinese) = match expected {
        Expected::GivenOnce => ("given once", "只出现一次"),
        Expected::Command => (
            "one command in one code span",
            "是写在一对反引号里的一条命令",
        ),
        Expected::WholeNumber => ("a whole number", "是整数"),
        Expected::Number => ("a number", "是数字"),
        Expected::Dollars => ("dollars, such as $5.00", "是美元金额，如 $5.00"),
    };
    let message = match found {
        Some((line, value)) => phrase!(
            "{file}:{line}: {label} must be {english}, but says \"{value}\"",
            "{file}:{line}：{label} 应当{chinese}，现在写的是“{value}”"
        ),
        None => phrase!(
            "{file} has lost its `{label}:` line, which belongs above the sections",
            "{file} 缺少 `{label}:` 一行，它应该在各小节之前"
        ),
    };
    Problem::new("bad_state", message).next(phrase!(
        "mend `{label}:` in {file}",
        "修改 {file} 里的 `{label}:`"
    ))
}

// The inbox

pub fn empty_note() -> Problem {
    usage(phrase!("the note is empty", "记录的内容不能为空"))
}

pub fn no_item(words: &str, file: &str) -> Problem {
    let message = phrase!(
        "no open item of the inbox or the watch list says \"{words}\"",
        "收件箱和观察列表里没有包含“{words}”的未结事项"
    );
    Problem::new("no_item", message).next(phrase!(
        "quote a few words of one in {file}",
        "从 {file} 里的那一项中摘几个字"
    ))
}

pub fn several_items(words: &str, items: &[&str]) -> Problem {
    let count = items.len();
    let mut list = String::new();
    for item in items.iter().take(5) {
        list += &format!("\n- {}", clip(item, 120));
    }
    let message = phrase!(
        "{count} items say \"{words}\", and none was closed:{list}",
        "有 {count} 项都包含“{words}”，一项也没有关闭：{list}"
    );
    Problem::new("ambiguous", message).next(phrase!(
        "quote words that only one of them has",
        "换成只有其中一项才有的字句"
    ))
}

// A round

pub fn round_under_way(tao: &str) -> Problem {
    let message = phrase!("a round is still under way", "上一轮还没有结束");
    Problem::new("under_way", message).next(phrase!(
        "leave it to finish; if whatever began it has died, close it with: {tao} end",
        "等它结束；如果启动它的程序已经退出，就手动收尾：{tao} end"
    ))
}

pub fn no_round(tao: &str) -> Problem {
    let message = phrase!("no round is under way", "现在没有进行中的一轮");
    Problem::new("no_round", message).next(format!("{tao} begin"))
}

pub fn no_title() -> Problem {
    usage(phrase!("the work has no title", "这项工作没有标题"))
}

pub fn work_is_answered(tao: &str, title: &str) -> Problem {
    let message = phrase!(
        "this round's work is what the user has answered: {title}",
        "本轮要做的是用户已答复的任务：{title}"
    );
    Problem::new("answered", message).next(format!("{tao} status"))
}

pub fn work_is_in_inbox(tao: &str, item: &str) -> Problem {
    let message = phrase!(
        "that is waiting for the user, and is not retried: {item}",
        "这件事在等用户处理，不会重试：{item}"
    );
    Problem::new("in_inbox", message).next(phrase!(
        "take other work, or {tao} end",
        "换一件事做，或者运行 {tao} end"
    ))
}

pub fn triage_is_running(tao: &str) -> Problem {
    let message = phrase!("triage is still running", "开工前的检查还在运行");
    Problem::new("not_ready", message).next(format!("{tao} status --wait"))
}

pub fn draft_is_handed_in(tao: &str) -> Problem {
    let message = phrase!("this round has had its draft", "本轮的草稿已经交上来了");
    Problem::new("not_in_hand", message).next(format!("{tao} status"))
}

pub fn not_reviewed(next: Phrase) -> Problem {
    let message = phrase!(
        "no checker has given a verdict on this draft",
        "这份草稿还没有审查结论"
    );
    Problem::new("not_reviewed", message).next(next)
}

pub fn checks_are_running(tao: &str) -> Problem {
    let message = phrase!("the draft's checks are still running", "草稿的检查还在运行");
    Problem::new("under_way", message).next(format!("{tao} status --wait"))
}

/// `cause` is what the background job printed, if anything.
pub fn round_failed(tao: &str, cause: Option<String>) -> Problem {
    let stopped = phrase!("the round was stopped", "本轮已被中止");
    Problem::new("failed", cause.map_or(stopped, Phrase::from)).next(format!("{tao} end"))
}

pub fn maker_never_ended(tao: &str) -> Problem {
    let message = phrase!(
        "stdin was still open after run.worker_limit, so nothing was landed",
        "等到 run.worker_limit 时限，标准输入仍未结束，因此没有提交"
    );
    Problem::new("still_working", message).next(phrase!(
        "if no maker writes to it: {tao} land </dev/null",
        "如果并没有程序在往里写：{tao} land </dev/null"
    ))
}

// The sweep

pub fn not_a_folder(path: &Path) -> Problem {
    let path = path.display();
    let message = phrase!("{path} is not a folder", "{path} 不是文件夹");
    Problem::new("no_file", message)
}

pub fn no_file(path: &Path) -> Problem {
    let path = path.display();
    Problem::new("no_file", phrase!("{path} does not exist", "{path} 不存在"))
}

pub fn spec_outside_the_project(path: &Path) -> Problem {
    let path = path.display();
    usage(phrase!(
        "{path} is not in this project",
        "{path} 不在本项目里"
    ))
}

pub fn damaged_comparison(file: &str) -> Problem {
    let message = phrase!("{file} is damaged", "{file} 已损坏");
    Problem::new("failed", message).next(phrase!("delete it", "删除这个文件"))
}

fn bad_proposal(message: Phrase) -> Problem {
    Problem::new("bad_proposal", message)
}

pub fn unreadable_proposal(error: impl Display) -> Problem {
    bad_proposal(phrase!(
        "the proposal cannot be read: {error}",
        "无法解析这条建议：{error}"
    ))
    .next(phrase!(
        "send {PROPOSAL_EXAMPLE}",
        "按这个格式提交：{PROPOSAL_EXAMPLE}"
    ))
}

pub fn no_evidence() -> Problem {
    bad_proposal(phrase!(
        "a proposal needs a quotation of what the passage disagrees with",
        "建议里要引用与这段话矛盾的原文"
    ))
}

pub fn replacement_is_the_same() -> Problem {
    bad_proposal(phrase!(
        "the replacement is the same as the quotation",
        "修改后的文字和原文一样"
    ))
}

pub fn quotation_repeats(path: &str) -> Problem {
    bad_proposal(phrase!(
        "the quotation stands more than once in {path}",
        "这段引文在 {path} 里不止出现一次"
    ))
    .next(phrase!("quote more of the passage", "多引用一些上下文"))
}

pub fn quotation_too_short(quote: &str) -> Problem {
    bad_proposal(phrase!(
        "\"{quote}\" is too short to be evidence",
        "“{quote}”太短，不能作为依据"
    ))
}

pub fn not_of_the_project(path: &Path) -> Problem {
    let path = path.display();
    bad_proposal(phrase!(
        "{path} is not a file of the project or of its memory",
        "{path} 既不是项目文件，也不是项目的记忆文件"
    ))
}

pub fn not_quoted(path: &str, quote: &str) -> Problem {
    let message = phrase!("{path} does not say \"{quote}\"", "{path} 里没有“{quote}”");
    Problem::new("not_quoted", message).next(phrase!(
        "read the file again and quote it exactly, or drop the proposal",
        "重读文件并逐字引用，或者放弃这条建议"
    ))
}

pub fn spec_wins(path: &str) -> Problem {
    let message = phrase!(
        "{path} is a spec, and wins over memory and derived pages",
        "{path} 是规格文档，记忆和派生文档要以它为准"
    );
    Problem::new("spec_wins", message).next(phrase!(
        "propose the edit to the other file",
        "改为建议修改另一个文件"
    ))
}
