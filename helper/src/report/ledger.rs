//! PLAN.md and PROGRESS.md: what was asked, and what has happened.

use super::notice::clock;
use super::view::Report;
use crate::model::{Activity, Happening, Moment};
use crate::sys::text::{self, Language, say};

impl Happening {
    pub fn say(&self, language: Language) -> String {
        match self {
            Self::Began => say!(language, "began", "开始"),
            Self::Resumed => say!(language, "resumed", "继续"),
            Self::Started => say!(language, "handed to a worker", "交给执行者"),
            Self::Failed => say!(language, "failed; one retry", "失败，重试一次"),
            Self::SentToMend => say!(
                language,
                "has findings, and goes back to be mended",
                "发现问题，退回修复"
            ),
            Self::AskedForFix => say!(
                language,
                "found faults, which go to be fixed",
                "发现问题，已安排修复"
            ),
            Self::Conflicted => say!(
                language,
                "conflicts; redone on the new tip",
                "有冲突，在最新提交上重做"
            ),
            Self::Interrupted => say!(
                language,
                "interrupted; its work is kept",
                "被中断，已保留进度"
            ),
            Self::Settled(outcome) => format!("{} {}", outcome.mark(), outcome.name(language)),
            Self::Answered => say!(language, "queued again", "重新排队"),
            Self::Waiting(wait) => wait.say(language),
            Self::Halted(halt) => halt.say(language),
            Self::Finished => say!(language, "finished", "结束"),
        }
    }
}

pub fn plan_page(report: &Report) -> String {
    let language = report.language;
    let mut page = heading(report, language.pick("Plan", "计划"));
    page += language.pick(
        "| ID | Task | Check | Depends | Grade | Outcome |\n",
        "| ID | 任务 | 检查 | 依赖 | 分级 | 结果 |\n",
    );
    page += "|---|---|---|---|---|---|\n";
    for task in &report.tasks {
        let check = task
            .check
            .as_deref()
            .map(text::code_span)
            .unwrap_or_default();
        let outcome = match task.activity {
            Activity::Queued => language.pick("queued", "排队中"),
            Activity::Running => language.pick("running", "进行中"),
            Activity::Settled => task.outcome.mark(),
        };
        let grade = super::summary::grade_name(task.grade, language);
        let cells = [
            &text::inline(&task.id),
            &text::inline(&task.title),
            &check,
            &task.depends.join(", "),
            grade,
            outcome,
        ];
        page += &format!(
            "| {} |\n",
            cells.map(|cell| cell.replace('|', "\\|")).join(" | ")
        );
    }
    page
}

pub fn progress_page(report: &Report, timeline: &[Moment]) -> String {
    let mut page = heading(report, report.language.pick("Progress", "进度"));
    for Moment { at, task, what } in timeline {
        let task = task
            .as_ref()
            .map(|id| format!("{}: ", text::inline(id)))
            .unwrap_or_default();
        page += &format!(
            "- {} {task}{}\n",
            clock(*at),
            text::inline(&what.say(report.language))
        );
    }
    page
}

fn heading(report: &Report, name: &str) -> String {
    let warning = report.language.pick(
        "tao rewrites this page; editing it changes nothing.",
        "本页由 tao 重写，编辑它不会改变任何结果。",
    );
    format!(
        "# {name}: {}\n\n{}\n\n{warning}\n\n",
        report.branch,
        report.totals.say(report.language)
    )
}
