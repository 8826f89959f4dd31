//! The questions that wait for the user.

use super::view::{Decision, Entry};
use crate::model::Outcome;
use crate::sys::text::{self, Language, say};

impl Decision {
    /// `is_suspect` says that there is evidence against the change, and not only too little for it.
    pub fn about(entry: &Entry, is_suspect: bool, unblocks: usize, language: Language) -> Self {
        let keep = language.pick("Keep it as it is", "保持现状");
        let redo = language.pick(
            "Send it back, saying what to mend",
            "退回重做，并说明要改什么",
        );
        let drop = language.pick("Drop it", "放弃这个任务");
        let options = match entry.outcome {
            Outcome::Blocked => entry.options.iter().map(String::as_str).collect(),
            Outcome::Untouched => {
                vec![
                    language.pick("Answer it, and run it", "回答后执行"),
                    language.pick("Leave it for later", "以后再说"),
                    drop,
                ]
            }
            _ if is_suspect => vec![redo, keep, drop],
            _ => vec![keep, redo, drop],
        };
        let points = entry
            .reasons
            .iter()
            .map(|reason| reason.text.as_str())
            .chain(entry.cause.as_deref())
            .chain(entry.findings.as_deref());
        let points: Vec<String> = points
            .map(|point| text::clip(&text::one_line(point), 300).into_owned())
            .take(4)
            .collect();
        Self {
            id: entry.id.clone(),
            title: entry.title.clone(),
            outcome: entry.outcome,
            commit: entry.commit.clone(),
            question: points.join(" · "),
            options: options.into_iter().map(str::to_owned).collect(),
            unblocks,
        }
    }
}

impl Entry {
    /// Where the task stands after `--accept` or `--drop`, and where its work is.
    pub fn after_answer(&self, is_dropped: bool, language: Language) -> String {
        let result = match self.reasons.first() {
            Some(reason) if is_dropped => reason.text.clone(),
            _ => self.acceptance(language),
        };
        let mut lines = format!("{} {}: {result}", self.outcome.mark(), self.id);
        if let Some(kept) = &self.kept {
            lines += &say!(
                language,
                "\nthe attempt is on no branch, and `tao apply` leaves it out: {kept}",
                "\n这次尝试不在任何分支上，`tao apply` 不会带上它：{kept}"
            );
        }
        lines
    }

    /// What `--accept` came to. It lands nothing, so a task that was not committed stays undone.
    pub fn acceptance(&self, language: Language) -> String {
        match self.outcome {
            Outcome::Verified | Outcome::Confirm => say!(language, "you accepted it", "你已接受"),
            Outcome::Blocked | Outcome::Untouched if self.commit.is_some() => say!(
                language,
                "you left it undone; nothing new has landed",
                "你选择不再处理；没有新的提交"
            ),
            Outcome::Blocked | Outcome::Untouched => say!(
                language,
                "you left it undone; nothing has landed",
                "你选择不再处理；没有任何提交"
            ),
        }
    }
}
