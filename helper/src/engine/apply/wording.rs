//! What `tao apply` says, and why it refuses.

use std::fmt;
use std::path::Path;

use super::request::ApplyRequest;
use super::result::{Applied, PullRequest, Resolving};
use crate::engine::replay::Misfit;
use crate::model::{Receipt, State};
use crate::sys::problem::Problem;
use crate::sys::text::{self, Language, Phrase, counted, phrase, say, sayln, shell_word};

/// Enough of a failing check's output to recognise it. The log has the rest.
const EXCERPT_BYTES: usize = 600;

impl fmt::Display for Applied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = self.language;
        writeln!(f, "{}", self.headline())?;
        let passed = self.checks.iter().filter(|it| it.passed()).count();
        if passed > 0 {
            let checks = counted(passed, "check");
            sayln!(
                f,
                language,
                "the result passed {checks}",
                "结果通过了 {passed} 项检查"
            )?;
        }
        for Receipt { command, .. } in self.checks.iter().filter(|it| !it.passed()) {
            sayln!(
                f,
                language,
                "⚠️ `{command}` fails, as it did before",
                "⚠️ `{command}` 未通过，之前就是如此"
            )?;
        }
        for file in &self.files {
            let path = text::one_line(&file.path);
            let line = if file.was_edited_meanwhile {
                say!(
                    language,
                    "⚠️ written, not committed: {path} (you had changed it too, so both versions are kept)",
                    "⚠️ 已写入，未提交：{path}（你也改过它，两边的内容都保留了）"
                )
            } else {
                say!(
                    language,
                    "written, not committed: {path}",
                    "已写入，未提交：{path}"
                )
            };
            writeln!(f, "{line}")?;
        }
        if !self.undecided.is_empty() {
            let ids = self.undecided.join(", ");
            sayln!(
                f,
                language,
                "⚠️ this includes work that still awaits your decision: {ids}",
                "⚠️ 其中有尚待你决定的任务：{ids}"
            )?;
        }
        if let Some(backups) = &self.backups {
            let folder = backups.display();
            sayln!(f, language, "originals: {folder}", "原文件：{folder}")?;
        }
        for branch in &self.earlier {
            let apply = command(branch, &[]);
            sayln!(
                f,
                language,
                "an earlier night still waits: {apply}",
                "之前的夜跑还有成果尚未应用：{apply}"
            )?;
        }
        if self.unapplied > 0 && self.pull_request.is_none() {
            let (count, commits) = (self.unapplied, counted(self.unapplied, "commit"));
            sayln!(
                f,
                language,
                "{commits} not yet applied",
                "{count} 个提交尚未应用"
            )?;
        }
        if let Some(resolving) = &self.resolving {
            write!(f, "{resolving}")?;
        }
        match &self.pull_request {
            Some(pull_request) => pull_request.write(f, language),
            None => Ok(()),
        }
    }
}

impl Applied {
    fn headline(&self) -> String {
        let (language, ids) = (self.language, self.applied.join(", "));
        let (count, commits) = (self.applied.len(), counted(self.applied.len(), "commit"));
        match (&self.branch, &self.pull_request) {
            (Some(from), Some(PullRequest { branch, .. })) => say!(
                language,
                "made the branch {branch}, with {commits} from {from}: {ids}",
                "已建立分支 {branch}，含来自 {from} 的 {count} 个提交：{ids}"
            ),
            (Some(from), None) if count > 0 => say!(
                language,
                "applied {commits} from {from}: {ids}",
                "已应用来自 {from} 的 {count} 个提交：{ids}"
            ),
            _ if !self.files.is_empty() => {
                say!(language, "no commit was needed", "没有需要提交的内容")
            }
            _ => say!(language, "nothing to apply", "没有可应用的成果"),
        }
    }
}

impl PullRequest {
    fn write(&self, f: &mut fmt::Formatter<'_>, language: Language) -> fmt::Result {
        if self.unpushed > 0 {
            let (count, commits) = (self.unpushed, counted(self.unpushed, "commit"));
            sayln!(
                f,
                language,
                "⚠️ it rests on {commits} of yours that no remote has, which the push takes along",
                "⚠️ 这个分支基于你尚未推送的 {count} 个提交，推送时会一并带上"
            )?;
        }
        let commands = self.commands.join("\n  ");
        sayln!(
            f,
            language,
            "yours to run:\n  {commands}",
            "以下命令由你执行：\n  {commands}"
        )
    }
}

impl fmt::Display for Resolving {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            branch,
            next,
            language,
            ..
        } = self;
        let (queued, undecided) = (self.queued.join(", "), self.undecided.join(", "));
        if queued.is_empty() {
            sayln!(
                f,
                language,
                "{branch} is on your commit, with nothing left for a worker to resolve",
                "{branch} 已基于你的提交，没有等待执行者解决的冲突"
            )?;
        } else {
            sayln!(
                f,
                language,
                "queued for a worker to resolve on your commit: {queued}",
                "已排队，等执行者在你的提交上解决冲突：{queued}"
            )?;
        }
        if !undecided.is_empty() {
            sayln!(
                f,
                language,
                "to decide: {undecided}",
                "待你决定：{undecided}"
            )?;
        }
        sayln!(f, language, "next: {next}", "下一步：{next}")
    }
}

fn command(from: &str, ids: &[String]) -> String {
    let mut command = format!("tao apply --from {}", shell_word(from));
    for id in ids {
        command += &format!(" {}", shell_word(id));
    }
    command
}

pub fn no_run(branch: &str) -> Problem {
    let message = phrase!(
        "{branch} is no run's branch",
        "{branch} 不是 tao 的工作分支"
    );
    Problem::new("no_run", message)
}

pub fn no_work() -> Problem {
    let message = phrase!("no run has work waiting", "没有等待应用的成果");
    Problem::new("no_run", message)
}

pub fn no_commit(ids: &str, branch: Option<&str>) -> Problem {
    let message = match branch {
        Some(branch) => phrase!(
            "{branch} has no commit for task {ids}; nothing was changed",
            "{branch} 上没有任务 {ids} 的提交；未做任何改动"
        ),
        None => phrase!("no run has a commit for {ids}", "找不到 {ids} 的提交"),
    };
    Problem::new("no_task", message)
}

pub fn withdrawn(id: &str) -> Problem {
    let message = phrase!(
        "task {id} no longer waits to be applied, since it was sent back or given up; nothing was changed",
        "任务 {id} 已被退回或放弃，不在待应用之列；未做任何改动"
    );
    Problem::new("withdrawn", message).next(phrase!(
        "leave it out until it has landed again",
        "等它重新完成之后再应用"
    ))
}

pub fn ambiguous(branches: &[String]) -> Problem {
    let choices: Vec<String> = branches.iter().map(|it| command(it, &[])).collect();
    let message = phrase!(
        "several branches have work waiting",
        "有多个分支的成果在等待应用"
    );
    Problem::new("ambiguous", message).next(Phrase {
        english: choices.join(", or "),
        chinese: choices.join("，或 "),
    })
}

pub fn on_the_work_branch(branch: &str) -> Problem {
    let message = phrase!(
        "you are on {branch} itself",
        "你当前就在工作分支 {branch} 上"
    );
    Problem::new("branch_in_use", message).next("git switch -")
}

pub fn rewritten(state: &State, git: &str) -> Problem {
    let (branch, base) = (&state.header.branch, state.took_in.short());
    let message = phrase!(
        "{branch} has been changed by hand; nothing was applied",
        "{branch} 被手动改写过；未应用任何内容"
    );
    let pick = format!("{git} cherry-pick {base}..{}", shell_word(branch));
    Problem::new("rewritten", message).next(pick)
}

pub fn depends(dependant: &str, id: &str) -> Problem {
    let message = phrase!(
        "task {dependant} depends on task {id}; nothing was applied",
        "任务 {dependant} 依赖任务 {id}；未应用任何内容"
    );
    Problem::new("depends", message).next(phrase!("name {id} too", "把 {id} 也写上"))
}

pub fn conflict(misfit: &Misfit) -> Problem {
    let (id, paths) = (&misfit.id, misfit.paths.join(", "));
    let message = phrase!(
        "task {id} conflicts with your branch in {paths}; nothing was changed",
        "任务 {id} 与你的分支在 {paths} 上冲突；未做任何改动"
    );
    Problem::new("conflict", message)
}

pub fn commit_first() -> Phrase {
    phrase!(
        "commit your own changes to those files, then apply again",
        "先提交你对这些文件的修改，再重新应用"
    )
}

pub fn name_too(ids: &[String]) -> Phrase {
    let ids = ids.join(" ");
    phrase!(
        "earlier tasks changed those files too, so name them as well: {ids}",
        "之前的任务也改过这些文件，请把它们也写上：{ids}"
    )
}

/// `ahead` are the tasks that go before it, and `pick` is the command that starts resolving it by hand.
pub fn ways_to_resolve(state: &State, id: &str, ahead: &[String], pick: &str) -> Phrase {
    let branch = &state.header.branch;
    let by_hand = match ahead {
        [] => pick.to_owned(),
        _ => format!("{} && {pick}", command(branch, ahead)),
    };
    if !state.find(id).is_some_and(|task| task.is_landed()) {
        return by_hand.into();
    }
    let apply = command(branch, &[]);
    phrase!(
        "have a worker resolve it with `{apply} --resolve`, or resolve it yourself: {by_hand}",
        "用 `{apply} --resolve` 交给执行者解决，或者自己解决：{by_hand}"
    )
}

pub fn check_fails(
    state: &State,
    request: &ApplyRequest,
    receipt: &Receipt,
    log: &Path,
) -> Problem {
    let (check, log) = (&receipt.command, log.display());
    let output = text::last_part(&receipt.output, EXCERPT_BYTES).trim_end();
    let message = phrase!(
        "`{check}` would fail on the result; nothing was changed\n{output}\nlog: {log}",
        "应用之后 `{check}` 会失败；未做任何改动\n{output}\n日志：{log}"
    );
    let mut left_out: Vec<String> = state.unapplied().map(|(id, _)| id.clone()).collect();
    left_out.retain(|id| !request.ids.contains(id));
    left_out.dedup();
    let next = if request.ids.is_empty() || left_out.is_empty() {
        let apply = command(&state.header.branch, &[]);
        phrase!(
            "`{apply} --resolve` finds the task that breaks it; to go ahead anyway, add --no-check",
            "`{apply} --resolve` 可以找出是哪个任务导致的；仍要应用就加上 --no-check"
        )
    } else {
        let ids = text::first_few(&left_out);
        phrase!(
            "it may need a task that you left out ({ids}), so name that too; to go ahead anyway, add --no-check",
            "它可能需要你没写上的任务（{ids}），请一并写上；仍要应用就加上 --no-check"
        )
    };
    Problem::new("check_failed", message).next(next)
}

pub fn moved_meanwhile() -> Problem {
    let message = phrase!(
        "your branch moved while the result was checked; nothing was changed",
        "检查期间你的分支变了；未做任何改动"
    );
    Problem::new("moved", message).next(phrase!("apply again", "请重新应用"))
}

pub fn no_repository() -> Problem {
    let message = phrase!(
        "this folder has no git, so it can have no branch",
        "这个文件夹没有 git，无法建立分支"
    );
    Problem::new("no_git", message).next("tao apply")
}

pub fn bad_branch_name(name: &str) -> Problem {
    let message = phrase!(
        "`{name}` cannot be a branch's name",
        "`{name}` 不能用作分支名"
    );
    Problem::usage(message)
}

pub fn branch_exists(name: &str) -> Problem {
    let message = phrase!(
        "there is a branch {name} already",
        "已经有名为 {name} 的分支"
    );
    Problem::new("branch_exists", message).next(phrase!("choose another name", "请换一个名字"))
}
