//! How an attempt failed, and the likely cause.

use super::ending::say_ending;
use super::view::Remark;
use crate::model::Failure;
use crate::sys::process::End;
use crate::sys::text::{self, Language, say};

impl Failure {
    pub fn remark(&self, language: Language) -> Remark {
        let text = match self {
            Self::Check(receipt) => {
                let (check, result) =
                    (text::code_span(&receipt.command), receipt.summary(language));
                say!(
                    language,
                    "{check} failed ({result}).",
                    "{check} 失败（{result}）。"
                )
            }
            Self::CommitHook {
                end: End::TimedOut, ..
            } => {
                say!(
                    language,
                    "The project's commit hook did not finish in time.",
                    "项目的提交钩子超时。"
                )
            }
            Self::CommitHook { .. } => {
                say!(
                    language,
                    "The project's commit hook refused it.",
                    "项目的提交钩子拒绝了提交。"
                )
            }
            Self::Conflict(paths) => {
                let paths = paths.join(", ");
                say!(
                    language,
                    "It conflicts with the branch in {paths}.",
                    "与工作分支有冲突：{paths}。"
                )
            }
            Self::MissingFiles(paths) => {
                let paths: Vec<String> = paths.iter().map(|path| text::code_span(path)).collect();
                let paths = text::first_few(&paths);
                say!(
                    language,
                    "Asked for, but missing or empty: {paths}.",
                    "要求的文件不存在或是空的：{paths}。"
                )
            }
            Self::GaveUp(why) => say!(
                language,
                "The worker said BLOCKED. {why}",
                "执行者报告受阻。{why}"
            ),
            Self::Worker(_) => say!(language, "The worker did not finish.", "执行者没有完成。"),
            Self::Objection(_) => say!(
                language,
                "The review would not let it land.",
                "审查未通过，没有合入。"
            ),
            Self::Doubted(_) => say!(
                language,
                "It went back to its worker to be mended.",
                "已退回执行者修复。"
            ),
            Self::Verdict => say!(language, "Its verdict is FAIL.", "审查结论是不通过。"),
            Self::Fault(_) => say!(
                language,
                "tao could not go on with it.",
                "tao 无法继续处理这个任务。"
            ),
        };
        match self {
            Self::Worker(why) => Remark::new(text, Some(&say_ending(why, language))),
            _ => Remark::new(text, Some(self.evidence())),
        }
    }

    /// A guess from the kind of failure, for when the worker offers none.
    pub fn likely_cause(&self, language: Language) -> &'static str {
        let (english, chinese) = match self {
            Self::Check(receipt) => match receipt.end {
                End::Exit(126 | 127) => (
                    "A program that the check needs is missing in the worktree.",
                    "工作树里缺少检查所需的程序。",
                ),
                End::TimedOut | End::Idle => (
                    "The check hangs, or needs a longer limit.",
                    "检查卡住了，或者需要更长的时限。",
                ),
                End::Exit(0) => ("The check matches no test.", "检查没有匹配到任何测试。"),
                _ => (
                    "The change does not do what the check asks, or the check asks for something else.",
                    "改动没有达到检查的要求，或者检查本身与任务不符。",
                ),
            },
            Self::CommitHook { .. } => (
                "The hook rejects this change, or cannot run in a worktree.",
                "钩子不接受这次改动，或者无法在工作树里运行。",
            ),
            Self::Conflict(_) => (
                "The branch changed the same lines meanwhile.",
                "在此期间，工作分支上的同一处也被改动了。",
            ),
            Self::MissingFiles(_) => (
                "The worker did not write it, or put it somewhere else.",
                "执行者没有写这个文件，或者写到了别处。",
            ),
            Self::GaveUp(_) => (
                "It needs something that the worker did not have.",
                "执行者缺少完成任务所需的条件。",
            ),
            Self::Worker(_) => (
                "The task is too large for one worker, or the agent is broken.",
                "任务对一个执行者来说太大，或者 agent 程序出了故障。",
            ),
            Self::Objection(_) | Self::Doubted(_) => (
                "The change does not meet the reviewer's bar.",
                "改动没有达到审查的标准。",
            ),
            Self::Verdict => (
                "Two rounds of fixes have not met its findings.",
                "修了两轮，问题仍未解决。",
            ),
            Self::Fault(_) => (
                "Something is wrong with the worktree or the disk.",
                "工作树或磁盘出了问题。",
            ),
        };
        language.pick(english, chinese)
    }
}
