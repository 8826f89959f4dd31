//! Why an agent gave no answer, in the reader's language.
//!
//! The journal holds the reason in English, since the next worker reads it too. So a report translates tao's own
//! opening words, and leaves what the agent printed as it is.

use regex::Regex;

use crate::sys::text::Language;

/// A pattern for each opening that `agent` and `engine` write, and its Chinese.
#[rustfmt::skip]
const OPENINGS: [(&str, &str); 12] = [
    (r"the worker ran past its time limit of (\d+) minutes?", "执行者超过了 $1 分钟的时限"),
    (r"the worker ran past its time limit of (\d+) seconds?", "执行者超过了 $1 秒的时限"),
    (r"the worker was silent for (\d+) minutes?", "执行者连续 $1 分钟没有输出"),
    (r"the worker was silent for (\d+) seconds?", "执行者连续 $1 秒没有输出"),
    (r"the worker exited (-?\d+) with no answer", "执行者没有答复就退出了，退出码 $1"),
    ("the worker was killed", "执行者的进程被终止"),
    ("the API kept failing", "API 持续出错"),
    ("Claude Code gave up", "Claude Code 中止了执行"),
    ("it reached the turn limit", "达到了对话轮数上限"),
    ("it reached a usage limit", "达到了用量上限"),
    ("it was cut short each time", "每次都被中断"),
    ("the budget ran out", "预算已用完"),
];

pub(super) fn say_ending(stored: &str, language: Language) -> String {
    if language == Language::Zh {
        for (english, chinese) in OPENINGS {
            let opening =
                Regex::new(&format!(r"(?i-u)^{english}\.?")).expect("the pattern is a constant");
            if opening.is_match(stored) {
                return opening.replace(stored, chinese).into_owned();
            }
        }
    }
    stored.to_owned()
}
