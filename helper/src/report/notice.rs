//! What there is to say about a run as a whole.

use super::view::Remark;
use crate::agent;
use crate::model::{Failure, Halt, Notice, Wait, WaitCause};
use crate::sys::text::{self, Language, say};

impl Halt {
    pub fn say(&self, language: Language) -> String {
        match self {
            Self::Stopped => say!(language, "Stopped on request.", "已按要求停止。"),
            Self::Deadline => say!(
                language,
                "Stopped at the deadline.",
                "到了截止时间，已停止。"
            ),
            Self::Budget => say!(
                language,
                "Stopped: the budget is spent.",
                "预算已用完，已停止。"
            ),
            Self::Disk => say!(
                language,
                "Stopped: the disk is nearly full.",
                "磁盘将满，已停止。"
            ),
            Self::Failing(cause) => say!(
                language,
                "Stopped: three tasks failed in a row. Likely common cause: {cause}",
                "连续三个任务失败，已停止。可能的共同原因：{cause}"
            ),
            Self::Agent(why) => {
                let why = agent::say_fatal(why, language);
                say!(
                    language,
                    "Stopped: no worker can run. {why}",
                    "执行者无法运行，已停止。{why}"
                )
            }
            Self::BranchInUse => say!(
                language,
                "Stopped: the work branch is checked out, so it cannot move. Switch to another branch and resume.",
                "工作分支已被检出，tao 无法更新它，已停止。请切到别的分支后继续。"
            ),
        }
    }
}

impl Wait {
    pub fn say(&self, language: Language) -> String {
        let time = clock(self.until);
        match self.cause {
            WaitCause::UsageLimit => {
                say!(
                    language,
                    "Waiting out a usage limit until {time}.",
                    "用量已达上限，{time} 再继续。"
                )
            }
            WaitCause::Overload => {
                say!(
                    language,
                    "The API is failing; trying again at {time}.",
                    "API 出错，{time} 重试。"
                )
            }
        }
    }
}

impl Notice {
    pub fn remark(&self, language: Language) -> Remark {
        let text = match self {
            Self::Snapshot => say!(
                language,
                "The branch rests on a snapshot of your uncommitted and untracked files. `tao apply` leaves that out; a push or merge would not.",
                "工作分支基于一份快照，其中有你未提交和未跟踪的文件。`tao apply` 不会带上这份快照，直接推送或合并则会。"
            ),
            Self::SnapshotTook(paths) => {
                let paths = text::first_few(paths);
                say!(language, "The snapshot took: {paths}", "快照包含：{paths}")
            }
            Self::SecretsLeftOut(paths) => {
                let paths = text::first_few(paths);
                say!(
                    language,
                    "These look like secrets, so they are in no commit and tasks do not see them: {paths}",
                    "这些文件疑似含有密钥，因此没有放进任何提交，任务也看不到：{paths}"
                )
            }
            Self::Unsigned => say!(
                language,
                "Commits are not signed: signing can ask for a passphrase.",
                "提交不签名：签名可能要求输入口令。"
            ),
            Self::NoProjectCheck => say!(
                language,
                "There is no project check, so each task has only its own.",
                "没有项目级检查，每个任务只靠自己的检查。"
            ),
            Self::SetUpFailed(receipt) => {
                let command = text::code_span(&receipt.command);
                say!(
                    language,
                    "Set-up failed in the worktree: {command}",
                    "工作树初始化失败：{command}"
                )
            }
            Self::CheckAlreadyFails(receipt) => {
                let (check, result) =
                    (text::code_span(&receipt.command), receipt.summary(language));
                let consequence = if receipt.is_partly_red() {
                    language.pick("so only new failures count", "因此只看新增的失败")
                } else if receipt.is_red() {
                    language.pick(
                        "and no test is seen to pass, so no task can be ✅ until it runs",
                        "且未见任何测试通过，在它能运行之前任何任务都不会是 ✅",
                    )
                } else {
                    language.pick("so each task goes by its own", "因此各任务以自己的检查为准")
                };
                say!(
                    language,
                    "The project's check {check} already fails on the untouched code ({result}), {consequence}.",
                    "项目检查 {check} 在未改动的代码上就已失败（{result}），{consequence}。"
                )
            }
            Self::IgnoredMissing(paths) => {
                let paths = text::first_few(paths);
                say!(
                    language,
                    "It may need what git ignores, and worktrees therefore lack: {paths}. List that in `.worktreeinclude` to have it copied in.",
                    "可能是缺了这些文件：{paths}。它们被 git 忽略，所以不在工作树里。写进 `.worktreeinclude` 即可复制进去。"
                )
            }
            Self::GatesSkipped(receipts) => {
                let mut gates = Vec::new();
                for receipt in receipts {
                    let gate = text::code_span(&receipt.command);
                    gates.push(format!("{gate} ({})", receipt.summary(language)));
                }
                let gates = gates.join(", ");
                say!(
                    language,
                    "These gates cannot run here or fail on the untouched code, so no task is held to them: {gates}",
                    "这些门禁在这里无法运行，或在未改动的代码上就已失败，因此不用于任何任务：{gates}"
                )
            }
            Self::MessageRefused(_) => say!(
                language,
                "The project's hook refuses tao's commit messages, so commits are made without its approval. Set `run.commit_subject`, or reword them.",
                "项目的钩子不接受 tao 写的提交信息，这些提交没有通过它的校验。请设置 `run.commit_subject`，或事后改写。"
            ),
            Self::Flaky(tests) => {
                let tests = text::first_few(&Vec::from_iter(
                    tests.iter().map(|test| text::code_span(test)),
                ));
                say!(
                    language,
                    "Flaky in the project, and held against no task: {tests}",
                    "项目里这些测试不稳定，不算作任何任务的问题：{tests}"
                )
            }
            Self::Narrowed(receipt) => {
                let check = text::code_span(&receipt.command);
                say!(
                    language,
                    "{check} needs a port or the like to itself, so tasks now go one at a time.",
                    "{check} 需要独占端口之类的资源，因此任务改为逐个进行。"
                )
            }
            Self::TrialCommitFailed(failure) => {
                let why = failure.remark(language).text;
                say!(
                    language,
                    "A trial commit failed, and so may every task's. {why}",
                    "试提交失败，每个任务的提交都可能如此。{why}"
                )
            }
            Self::NotSandboxed => say!(
                language,
                "The rehearsal fails under the host's sandbox, so workers run under the guard alone.",
                "预演在 agent 的沙箱里失败，因此执行者只受守卫约束。"
            ),
            Self::NoCost => say!(
                language,
                "This agent reports no cost, so attempts and time are limited instead.",
                "无法统计费用，只限制重试次数和时长。"
            ),
            Self::TakenOver => say!(
                language,
                "The chat ended or went silent; tao went on without it.",
                "对话退出或长时间无响应，tao 已接手继续。"
            ),
            Self::NotCheckedTogether => say!(
                language,
                "It stopped before the last check, so a later task may have broken an earlier ✅.",
                "停止时还没做最后的整体检查，先前标为 ✅ 的任务可能已被后来的任务破坏。"
            ),
            Self::InTheWay(paths) => {
                let paths = paths.join(", ");
                say!(
                    language,
                    "Tasks touch {paths}, where you have uncommitted changes. Commit those before `tao apply`.",
                    "任务会改动 {paths}，而你在其中有未提交的修改。请在 `tao apply` 之前先提交它们。"
                )
            }
            Self::Diverged(paths) => {
                let paths = paths.join(", ");
                say!(
                    language,
                    "Your branch conflicts with unapplied work in {paths}. `tao apply` says how to resolve that.",
                    "你的分支与尚未应用的改动在 {paths} 上冲突。`tao apply` 会给出解决办法。"
                )
            }
            Self::ChangedByHand(kept) => say!(
                language,
                "The work branch had been changed by hand, and has been rebuilt without that. It is kept as `{kept}`.",
                "工作分支曾被手动改动，重建时没有带上这些改动。它们保留在 `{kept}`。"
            ),
            Self::BranchMade { branch, .. } => say!(
                language,
                "The branch `{branch}` is ready for a pull request. Its tasks count as applied once you have pulled the merge.",
                "分支 `{branch}` 已可用于提 PR。等你拉取合并结果之后，其中的任务才算已应用。"
            ),
            Self::Compared(changed) if changed.is_empty() => {
                say!(
                    language,
                    "When the night ended, your checkout, branches, tags and stash were as you left them.",
                    "夜跑结束时，你的工作区、分支、标签和 stash 都和你离开时一样。"
                )
            }
            Self::Compared(changed) => {
                let changed = changed.join(", ");
                say!(
                    language,
                    "Changed since bedtime, outside the work branch: {changed}",
                    "工作分支之外，自开始以来有变化：{changed}"
                )
            }
        };
        let detail = match self {
            Self::SetUpFailed(receipt)
            | Self::CheckAlreadyFails(receipt)
            | Self::Narrowed(receipt) => Some(receipt.output.as_str()),
            Self::MessageRefused(output) => Some(output.as_str()),
            Self::TrialCommitFailed(failure) => Some(failure.evidence()),
            _ => None,
        };
        Remark::new(text, detail)
    }
}

/// A time as the reader's clock shows it.
pub fn clock(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%m-%d %H:%M")
        .to_string()
}

impl Halt {
    /// The halt after failure upon failure.
    pub fn failing(failures: &[Failure], language: Language) -> Self {
        Self::Failing(common_cause(failures, language))
    }
}

/// The line that all the failures printed, or else what is likely of the last.
fn common_cause(failures: &[Failure], language: Language) -> String {
    const ALARMS: [&str; 8] = [
        "error",
        "not found",
        "no such",
        "cannot",
        "denied",
        "refused",
        "missing",
        "fail",
    ];
    let Some((last, earlier)) = failures.split_last() else {
        return String::new();
    };
    let is_shared = |line: &&str| {
        line.len() > 5
            && earlier
                .iter()
                .all(|failure| failure.evidence().contains(line))
    };
    let shared: Vec<&str> = last
        .evidence()
        .lines()
        .map(str::trim)
        .filter(is_shared)
        .collect();
    let alarming = ALARMS.iter().find_map(|alarm| {
        shared
            .iter()
            .find(|line| line.to_lowercase().contains(alarm))
    });
    match alarming.or(shared.last()) {
        Some(line) => text::code_span(&text::clip(line, 200)),
        None => format!(
            "{} {}",
            last.remark(language).text,
            last.likely_cause(language)
        ),
    }
}
