//! What `tao night drop` and `tao night prune` print.

use std::fmt;

use serde::Serialize;

use crate::engine::{DroppedNight, SparedBecause, SparedNight};
use crate::sys::language;
use crate::sys::text::{Language, counted, say, sayln};

#[derive(Serialize)]
pub struct Discarded {
    pub dry_run: bool,
    pub dropped: Vec<DroppedNight>,
    pub spared: Vec<SparedNight>,
}

impl fmt::Display for Discarded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = language::of_the_command();
        if self.dropped.is_empty() {
            sayln!(f, language, "no night to drop", "没有可删除的夜跑")?;
        }
        let verb = if self.dry_run {
            language.pick("would drop", "将删除")
        } else {
            language.pick("dropped", "已删除")
        };
        for night in &self.dropped {
            let (branch, contents) = (&night.branch, contents(night, language));
            sayln!(
                f,
                language,
                "{verb} {branch}: {contents}",
                "{verb} {branch}：{contents}"
            )?;
        }
        for night in &self.spared {
            let (english, chinese) = match night.why {
                SparedBecause::Unfinished => ("it is unfinished", "还没跑完"),
                SparedBecause::Unapplied => {
                    ("it has commits that are not applied", "有提交尚未应用")
                }
                SparedBecause::Undecided => ("a decision waits", "有事等你决定"),
                SparedBecause::IgnoredFiles => (
                    "it holds ignored files that a worker saved",
                    "存有执行者留下的、被 git 忽略的文件",
                ),
                SparedBecause::CheckedOut => ("its branch is checked out", "分支已被检出"),
                SparedBecause::ChangedByHand => ("you have changed its branch", "你改动过它的分支"),
            };
            let branch = &night.branch;
            sayln!(
                f,
                language,
                "kept {branch}: {english}",
                "保留 {branch}：{chinese}"
            )?;
        }
        Ok(())
    }
}

fn contents(night: &DroppedNight, language: Language) -> String {
    let mut contents = String::new();
    if let Some(tip) = &night.tip {
        let (tip, count) = (tip.short(), night.unapplied);
        let commits = counted(count, "commit");
        contents = say!(
            language,
            "its branch (at {tip}, {commits} not applied), ",
            "分支（位于 {tip}，{count} 个提交尚未应用）、"
        );
    }
    let count = night.refs.len();
    let refs = counted(count, "ref");
    contents
        + &say!(
            language,
            "{refs} with saved work, its worktrees, kept files, report and logs",
            "{count} 个存有改动的引用、工作树、保留的文件、报告和日志"
        )
}
