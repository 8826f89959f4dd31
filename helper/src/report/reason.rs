//! Why a task that did not fail is not ✅ either.

use super::view::Remark;
use crate::model::{Held, Reason, Task, Withheld};
use crate::sys::text::{self, Language, say};

const FILES_NAMED: usize = 10;

impl Reason {
    pub fn remark(&self, language: Language) -> Remark {
        let text = match self {
            Self::Assumption(choice) => say!(
                language,
                "Decided for you: {choice}",
                "替你做的决定：{choice}"
            ),
            Self::Yellow(caveat) if caveat.is_empty() => {
                say!(
                    language,
                    "Only a person can judge it.",
                    "待确认：效果好坏需要人来判断。"
                )
            }
            Self::Yellow(caveat) => say!(language, "To confirm: {caveat}", "待确认：{caveat}"),
            Self::Partial(why) => {
                say!(language, "Only partly done. {why}", "只完成了一部分。{why}")
            }
            Self::NoAnswer => say!(
                language,
                "The worker gave no status, so any assumption of its is unknown.",
                "执行者没有报告状态，无从知道它做过哪些假设。"
            ),
            Self::FailingVerdict => say!(
                language,
                "The review's verdict is FAIL.",
                "审查结论是不通过。"
            ),
            Self::NotSetUp => say!(
                language,
                "The worktree's set-up failed, so the check may not have run this code.",
                "工作树初始化失败，检查跑的可能不是这份代码。"
            ),
            Self::Ignored(paths) => {
                let files = name_files(paths);
                say!(
                    language,
                    "The worker saved {files}, which git ignores: kept, but not in the commit.",
                    "执行者保存的 {files} 被 git 忽略：已另行保留，但不在提交里。"
                )
            }
            Self::BrokenLater(receipt) => {
                let check = text::code_span(&receipt.command);
                say!(
                    language,
                    "{check} passed when it landed, and fails after later tasks.",
                    "{check} 合入时是通过的，后来被别的任务破坏了。"
                )
            }
            Self::BrokenSince(id) => say!(
                language,
                "It was built on task {id}, since which its check fails in a clean worktree.",
                "它基于任务 {id}；从那个任务起，它的检查在干净的工作树里就无法通过。"
            ),
            Self::Rechecked(receipt) => match (text::code_span(&receipt.command), receipt.passed())
            {
                (check, true) => say!(
                    language,
                    "{check} is flaky: on a recheck it passed only on a second try.",
                    "{check} 不稳定：复查时第二次才通过。"
                ),
                (check, false) => say!(
                    language,
                    "{check} fails on a recheck in a clean worktree.",
                    "{check} 在干净的工作树里复查失败。"
                ),
            },
            Self::Red(question) if question.is_empty() => {
                say!(
                    language,
                    "It needs a credential or a decision.",
                    "需要凭据或你的决定。"
                )
            }
            Self::Red(question) => say!(
                language,
                "Needs your word: {question}",
                "需要你决定：{question}"
            ),
            Self::WaitsOn(id) => say!(language, "Waits on task {id}.", "在等任务 {id}。"),
            Self::RestsOnReverted(id) => {
                say!(
                    language,
                    "It depends on task {id}, which you reverted.",
                    "它依赖任务 {id}，而你已撤销那个任务。"
                )
            }
            Self::EarlierStays => say!(
                language,
                "The version that you sent back is still on the branch; `tao apply` leaves it out.",
                "被你退回的版本还在分支上，`tao apply` 不会带上它。"
            ),
            Self::NotReached => say!(language, "Not reached.", "还没轮到。"),
            Self::CutShort => say!(language, "Begun, and not finished.", "已开始，尚未完成。"),
            Self::Tried(account) => {
                let account = text::one_line(account);
                let account = text::clip(&account, 400);
                say!(language, "What was tried: {account}", "已经试过：{account}")
            }
            Self::UnderWay => say!(language, "Under way.", "进行中。"),
            Self::CheckRefused { rule, command } => {
                let (rule, check) = (rule.name(language), text::code_span(command));
                say!(
                    language,
                    "Its check {check} breaks an iron rule ({rule}).",
                    "它的检查 {check} 违反铁律（{rule}）。"
                )
            }
            Self::OnlyForbidden => {
                say!(
                    language,
                    "All of it is a step that only you may take.",
                    "整个任务都只能由你来执行。"
                )
            }
            Self::Held(held) => held.say(language),
            Self::CheckWaived(command) => {
                let check = text::code_span(command);
                say!(
                    language,
                    "You took it without its check {check}.",
                    "你采用它时跳过了它的检查 {check}。"
                )
            }
            Self::Api(error) => say!(
                language,
                "The model's API kept failing: {error}",
                "模型 API 持续出错：{error}"
            ),
            Self::HeldInPlan => say!(language, "The plan holds it back.", "计划里标为暂不执行。"),
            Self::DoneByUser => say!(language, "Done by the user.", "由用户完成。"),
            Self::Cancelled => say!(language, "Cancelled.", "已取消。"),
            Self::Skipped => say!(language, "You skipped it.", "你已跳过它。"),
            Self::Dropped => say!(language, "You dropped it.", "你已放弃它。"),
            Self::Reverted => say!(language, "You reverted it.", "你已撤销它。"),
        };
        let detail = match self {
            Self::BrokenLater(receipt) | Self::Rechecked(receipt) if !receipt.passed() => {
                Some(receipt.output.as_str())
            }
            _ => None,
        };
        Remark::new(text, detail)
    }
}

impl Held {
    fn say(&self, language: Language) -> String {
        let (mut deleted, mut ci) = (Vec::new(), Vec::new());
        for part in &self.because {
            match part {
                Withheld::Deletion(path) => deleted.push(path.clone()),
                Withheld::Ci(path) => ci.push(path.clone()),
            }
        }
        let mut deeds = Vec::new();
        if !deleted.is_empty() {
            let files = name_files(&deleted);
            deeds.push(say!(language, "deletes {files}", "删除 {files}"));
        }
        if !ci.is_empty() {
            let files = name_files(&ci);
            deeds.push(say!(
                language,
                "changes CI in {files}",
                "修改 CI 文件 {files}"
            ));
        }
        let deeds = deeds.join(language.pick(" and ", "，并"));
        say!(
            language,
            "Finished and checked, and held until you take it: it {deeds}.",
            "已做完并检查过，但会{deeds}，所以等你同意后再提交。"
        )
    }
}

fn name_files(paths: &[String]) -> String {
    let named = paths.iter().take(FILES_NAMED);
    let mut named: Vec<String> = named.map(|path| text::code_span(path)).collect();
    if let more @ 1.. = paths.len().saturating_sub(FILES_NAMED) {
        named.push(format!("… (+{more})"));
    }
    named.join(", ")
}

/// Each proposed task with its check, since accepting it has that run.
pub fn proposal(planner: &Task, language: Language) -> Remark {
    let mut text = say!(
        language,
        "The plan is finished. Proposed next phase:",
        "计划已完成，建议的下一阶段："
    );
    for (task, number) in planner.proposed_tasks().iter().zip(1..) {
        text += &format!(" ({number}) {}", text::one_line(&task.title));
        if let Some(check) = &task.check {
            text += &format!(" {}", text::code_span(check));
        }
    }
    Remark::new(text, None)
}

impl Remark {
    pub fn new(text: String, detail: Option<&str>) -> Self {
        let detail = detail
            .map(str::trim_end)
            .filter(|detail| !detail.is_empty());
        Self {
            text: text.trim_end().to_owned(),
            detail: detail.map(str::to_owned),
        }
    }
}
