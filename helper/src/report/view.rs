//! A run as its reader sees it. This is also the JSON of `tao night report`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize, Serializer};

use super::action::Action;
use crate::model::{
    Activity, Left, LeftBecause, Notice, Outcome, Phase, Receipt, TaskStatus, Totals, Wait,
};
use crate::plan::Grade;
use crate::sys::git::{ChangeSize, Oid};
use crate::sys::text::{Language, code_span, say};

#[derive(Debug, Serialize)]
pub struct Report {
    pub branch: String,
    pub language: Language,
    pub phase: Phase,
    pub wait: Option<Wait>,
    /// Its driver was killed, and nothing has resumed it.
    pub is_abandoned: bool,
    pub totals: Totals,
    pub tasks: Vec<Entry>,
    /// Those that unblock the most work come first.
    pub decisions: Vec<Decision>,
    /// Steps left for the user that belong to no one task.
    pub left: Vec<Left>,
    pub notices: Vec<Notice>,
    /// `None` when the agent reports no cost.
    pub cost_usd: Option<f64>,
    /// Task commits that are not on the user's branch yet.
    pub unapplied: usize,
    /// All of those wait on branches that were made for pull requests.
    #[serde(skip)]
    pub is_all_on_branches: bool,
    /// The commit that the work rests on.
    pub base: Oid,
    /// Where WAKEUP.md is, from the checkout's root.
    pub page: PathBuf,
    /// How to call git on the branch from the checkout's root.
    #[serde(skip)]
    pub git: String,
    /// The name that `tao night --night` takes; `None` for a standing run.
    pub night: Option<String>,
}

/// How far the user's plan has got.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    /// The plan's own tasks, but for the cancelled.
    pub tasks: usize,
    pub done: usize,
    /// The tasks that tao has added to those, such as the fixes that a review asked for.
    pub extra: usize,
    /// How many tasks of both kinds have each status. One that no task has is left out.
    pub totals: BTreeMap<TaskStatus, usize>,
}

impl Report {
    pub fn progress(&self) -> Progress {
        let mut progress = Progress::default();
        for task in &self.tasks {
            *progress.totals.entry(task.status).or_default() += 1;
            match task.status {
                TaskStatus::Cancelled => {}
                _ if task.is_extra => progress.extra += 1,
                status => {
                    progress.tasks += 1;
                    progress.done += usize::from(status.is_done());
                }
            }
        }
        progress
    }

    /// What the notices say. That an agent reports no cost is left out, since it is said when the run begins.
    pub fn warnings(&self) -> Vec<String> {
        let notices = self.notices.iter();
        notices
            .filter(|notice| !matches!(notice, Notice::NoCost))
            .map(|notice| notice.remark(self.language).text)
            .collect()
    }
}

impl Outcome {
    pub fn mark(self) -> &'static str {
        match self {
            Self::Verified => "✅",
            Self::Confirm => "⚠️",
            Self::Blocked => "⛔",
            Self::Untouched => "🚫",
        }
    }

    pub fn name(self, language: Language) -> &'static str {
        match self {
            Self::Verified => language.pick("verified", "已验证"),
            Self::Confirm => language.pick("needs your eye", "需要你看一眼"),
            Self::Blocked => language.pick("blocked", "受阻"),
            Self::Untouched => language.pick("not touched", "未动"),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub id: String,
    pub title: String,
    /// Changes whenever the task does. An answer that carries an older one is refused.
    pub revision: u64,
    pub status: TaskStatus,
    pub outcome: Outcome,
    pub activity: Activity,
    pub commit: Option<Oid>,
    /// Of all that it put on the branch, or else of its kept attempt.
    pub size: Option<ChangeSize>,
    /// Why it is not ✅.
    pub reasons: Vec<Remark>,
    /// What shows that the check can tell this change from none.
    pub proof: Option<String>,
    pub receipts: Vec<Receipt>,
    /// What the second agent made of it; `None` when none reviewed it.
    pub review: Option<String>,
    /// The same in a few words.
    #[serde(skip)]
    pub review_in_short: Option<&'static str>,
    /// What the worker says that it did.
    pub summary: Option<String>,
    /// The user has chosen to leave it as it is.
    pub accepted: bool,
    /// It had nothing to prove, and takes one line.
    #[serde(skip)]
    pub is_routine: bool,
    /// tao added it, and the user's plan has no row for it.
    #[serde(skip)]
    pub is_extra: bool,
    /// It proposes the plan's next phase, which its one reason lists.
    pub is_proposal: bool,
    /// The files that the plan expects it to touch.
    #[serde(skip)]
    pub files: Vec<String>,
    /// The worker's `NOTE` lines.
    pub notes: Vec<String>,
    /// What a review found.
    pub findings: Option<String>,
    /// The `confirm` tasks that it was built on.
    pub rests_on: Vec<String>,
    /// The likely cause, for a blocked task.
    pub cause: Option<String>,
    /// A blocked task's first ways forward, in words.
    pub options: Vec<String>,
    /// What the user can do about it. Where it needs a decision, the recommended one is first.
    pub actions: Vec<Action>,
    /// The ref that holds work which is not on the branch.
    pub kept: Option<String>,
    pub left: Vec<Left>,
    pub grade: Grade,
    /// Why it is graded yellow or red.
    pub caveat: Option<String>,
    pub check: Option<String>,
    pub depends: Vec<String>,
    pub session: Option<String>,
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decision {
    pub id: String,
    pub title: String,
    pub outcome: Outcome,
    pub commit: Option<Oid>,
    pub question: String,
    pub revision: u64,
    /// The labels of `actions`.
    pub options: Vec<String>,
    /// The recommended one first.
    pub actions: Vec<Action>,
    /// How many other tasks depend on this one.
    pub unblocks: usize,
}

/// A sentence, and the excerpt that bears it out. JSON gets the two as one string.
#[derive(Debug, Clone)]
pub struct Remark {
    pub text: String,
    pub detail: Option<String>,
}

impl Serialize for Remark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.detail {
            Some(detail) => serializer.collect_str(&format_args!("{}\n{detail}", self.text)),
            None => serializer.serialize_str(&self.text),
        }
    }
}

impl LeftBecause {
    pub fn say(&self, language: Language) -> String {
        match self {
            Self::Prepared => say!(
                language,
                "ready for when you have applied the work",
                "应用成果之后再执行"
            ),
            Self::Refused(rule) | Self::ToolRefused(rule) => {
                let rule = rule.name(language);
                say!(language, "refused ({rule})", "已拦下（{rule}）")
            }
            Self::NotPermitted => say!(
                language,
                "not permitted while you were away",
                "你不在时未获许可"
            ),
            Self::InPlaceOf(push) => {
                let push = code_span(push);
                say!(
                    language,
                    "in place of {push}, which could push more than was meant; this makes a branch, and prints how to push it",
                    "{push} 可能连带推送别的内容，请改用这条命令：它会新建一个分支，并给出推送命令"
                )
            }
            Self::PullRequest => say!(language, "for the pull request", "用于提 PR"),
            Self::Deletion => say!(
                language,
                "a deletion, left out of the commit",
                "删除操作，未放进提交"
            ),
            Self::Submodule => {
                say!(
                    language,
                    "a change inside a submodule, left out of the commit",
                    "子模块内的改动，未放进提交"
                )
            }
            Self::Ignored => say!(
                language,
                "files that git ignores; this copies them into your checkout and overwrites nothing",
                "被 git 忽略的文件；这条命令把它们复制到你的工作区，不覆盖任何文件"
            ),
            Self::Ci => say!(
                language,
                "a change to CI, left out of the commit",
                "CI 改动，未放进提交"
            ),
        }
    }
}

impl Totals {
    pub fn say(&self, language: Language) -> String {
        let counts = [
            self.verified,
            self.confirm - self.cleared,
            self.blocked,
            self.untouched - self.open,
        ];
        let part = |(outcome, count): (Outcome, _)| {
            format!("{} {count} {}", outcome.mark(), outcome.name(language))
        };
        let mut parts: Vec<String> = Outcome::ALL.into_iter().zip(counts).map(part).collect();
        if let count @ 1.. = self.cleared {
            parts.insert(
                1,
                say!(
                    language,
                    "☑️ {count} reviewed or accepted",
                    "☑️ {count} 已审查或已接受"
                ),
            );
        }
        if let open @ 1.. = self.open {
            parts.push(say!(language, "{open} to go", "还剩 {open} 个"));
        }
        parts.join(" · ")
    }
}
