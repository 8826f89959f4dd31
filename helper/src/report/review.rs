//! The second agent's review, and the round to mend, in words.

use super::ending::say_ending;
use crate::model::{Doubt, Ground, Objection, Task};
use crate::sys::text::{self, Language, code_span, say};

impl Objection {
    pub fn say(&self, language: Language) -> String {
        let why = &self.why;
        match &self.ground {
            Ground::Fails(command) => {
                let command = code_span(command);
                say!(
                    language,
                    "The second agent found that {command} fails. {why}",
                    "审查者发现 {command} 失败。{why}"
                )
            }
            Ground::Missing(words) => {
                say!(
                    language,
                    "The second agent found this not done: “{words}”. {why}",
                    "审查者发现这一点没做到：“{words}”。{why}"
                )
            }
        }
    }
}

/// What came of a landed task's review; `None` when it had none.
pub fn summary(task: &Task, language: Language) -> Option<String> {
    let review = task.finished_review()?;
    let said = say_ending(&review.summary, language);
    let said = text::clip(&said, 240);
    let mut line = format!("{} {said}", in_short(task, language)?);
    if let Some(words) = &review.asked_in {
        line += &say!(
            language,
            " It allowed changed tests, or what the audit flags, for “{words}”.",
            "审查者依据“{words}”，认可了对旧测试的修改或审计标出的内容。"
        );
    }
    if task.mending().is_some() {
        line += language.pick(
            " The round to mend that followed was not reviewed.",
            "之后执行者又修了一轮，这一轮没有再审查。",
        );
    }
    Some(line)
}

/// The same, without the second agent's own words.
pub fn in_short(task: &Task, language: Language) -> Option<&'static str> {
    let review = task.finished_review()?;
    let last_doubts = &task.landing.as_ref()?.evidence.doubts;
    let mut first_doubts = task.mend.iter().flat_map(|mend| &mend.doubts);
    let (english, chinese) = match review.verdict {
        Some(true) => (
            "The second agent could not refute it.",
            "审查者没有找出问题。",
        ),
        _ if last_doubts.iter().any(Doubt::is_objection) => {
            ("The second agent objected.", "审查者提出了异议。")
        }
        _ if first_doubts.any(Doubt::is_objection) => (
            "The second agent objected, and the worker met the objection.",
            "审查者提出了异议，执行者已修正。",
        ),
        Some(false) => (
            "The second agent objected, with no evidence that held.",
            "审查者提出了异议，但证据不成立。",
        ),
        None => ("The second agent gave no verdict.", "审查者没有给出结论。"),
    };
    Some(language.pick(english, chinese))
}

/// The worker's side of the doubts that remain.
pub fn defence(task: &Task, language: Language) -> Vec<String> {
    let mut lines = Vec::new();
    for dispute in task.answer.iter().flat_map(|answer| &answer.disputes) {
        // The number is that of the worker's brief, which the reader has not seen.
        let dispute =
            dispute.trim_start_matches(|c: char| c.is_ascii_digit() || "#.,:，： ".contains(c));
        lines.push(say!(
            language,
            "The worker replies: {dispute}",
            "执行者回应：{dispute}"
        ));
    }
    if task.mend.as_ref().is_some_and(|mend| mend.has_fallen_back) {
        lines.push(say!(
            language,
            "A round to mend did no better, so the first attempt stands.",
            "又修了一轮也没有改善，因此保留第一次的结果。"
        ));
    }
    lines
}
