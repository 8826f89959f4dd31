//! The loop's longer errors. `tao` is how its commands start: `tao yushio`, with its name if it has one.

use super::place::LoopPlace;
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, clip, one_line, phrase};

/// `argument` names the text on the command line.
pub fn require_text(text: &str, argument: &str) -> Result<(), Problem> {
    if one_line(text).is_empty() {
        return Err(Problem::usage(phrase!(
            "{argument} is empty",
            "{argument} 不能为空"
        )));
    }
    Ok(())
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

pub fn no_loop(place: &LoopPlace, file_exists: bool) -> Problem {
    let (file, others) = (place.state_file(), place.other_names());
    if let [first, ..] = &others[..] {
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
    place.refusal("no_loop", message, "init --goal TEXT --check CMD")
}

/// `found` is the line's number and its value, or `None` if the line is missing.
pub fn bad_state(
    file: &str,
    label: &str,
    expected: Phrase,
    found: Option<(usize, &str)>,
) -> Problem {
    let Phrase { english, chinese } = expected;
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

pub fn round_under_way(tao: &str) -> Problem {
    let message = phrase!("a round is still under way", "上一轮还没有结束");
    Problem::new("under_way", message).next(phrase!(
        "leave it to finish; if whatever began it has died, close it with: {tao} end",
        "等它结束；如果启动它的程序已经退出，就手动收尾：{tao} end"
    ))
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
