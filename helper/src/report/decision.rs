//! The questions that wait for the user.

use super::view::{Decision, Entry};
use crate::model::{Outcome, Ruling};
use crate::sys::text::{self, Language, say};

impl Decision {
    pub fn about(entry: &Entry, unblocks: usize) -> Self {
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
            question: match &entry.reasons[..] {
                // Nobody should approve rows that were cut off.
                [proposal] if entry.is_proposal => proposal.text.clone(),
                _ => points.join(" · "),
            },
            revision: entry.revision,
            options: entry.actions.iter().map(|it| it.label.clone()).collect(),
            actions: entry.actions.clone(),
            unblocks,
        }
    }
}

impl Entry {
    /// Where the task stands after a ruling that did not queue it again, and where its work is.
    pub fn after_answer(&self, ruling: &Ruling, language: Language) -> String {
        let result = match (ruling, &self.commit, self.reasons.first()) {
            (Ruling::Accept, ..) => self.acceptance(language),
            (Ruling::Take { .. } | Ruling::Undo, Some(commit), _) if self.status.is_done() => {
                let commit = commit.short();
                say!(
                    language,
                    "on the branch as {commit}",
                    "已在分支上：{commit}"
                )
            }
            (_, _, Some(reason)) => reason.text.clone(),
            _ => self.outcome.name(language).to_owned(),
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
            _ if self.is_proposal => say!(language, "you added it to the plan", "你已把它加入计划"),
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
