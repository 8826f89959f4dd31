//! The short views: the good-night message, and a run's status with its decisions.

use std::collections::HashSet;
use std::fmt;

use super::view::{Decision, Entry, Report};
use crate::model::{Activity, Left, Outcome, Phase, is_likely_held};
use crate::plan::Grade;
use crate::sys::text::{self, Language, say, shell_word};

const LISTED: usize = 12;

impl Report {
    /// The run in one sentence: what got done, and what it wants of the reader.
    pub fn opening(&self) -> String {
        let planned = self.tasks.iter().filter(|task| !task.is_extra);
        let has_landed =
            |task: &&Entry| matches!(task.outcome, Outcome::Verified | Outcome::Confirm);
        let (count, open) = (planned.clone().count(), self.totals.open);
        let done = planned.filter(has_landed).count();
        let tasks = text::counted(count, "task");
        let mut sentence = say!(
            self.language,
            "{done} of {tasks} done",
            "{count} 个任务完成了 {done} 个"
        );
        if open > 0 {
            sentence += &say!(self.language, ", {open} to go", "，还剩 {open} 个");
        }
        let ids: Vec<String> = self.decisions.iter().map(|it| it.id.clone()).collect();
        let (waiting, ids) = (ids.len(), text::first_few(&ids));
        sentence
            + &match waiting {
                0 => say!(
                    self.language,
                    ", and nothing to decide.",
                    "，没有需要你决定的事。"
                ),
                1 => say!(
                    self.language,
                    ", and task {ids} needs your decision.",
                    "，任务 {ids} 等你决定。"
                ),
                _ => say!(
                    self.language,
                    ", and {waiting} need your decision, in this order: {ids}.",
                    "，有 {waiting} 个等你决定，依次是：{ids}。"
                ),
            }
    }

    pub fn headline(&self) -> String {
        let cost = self
            .cost_usd
            .map(|usd| format!(" · ${usd:.2}"))
            .unwrap_or_default();
        let count = self.all_left().count();
        let commands = text::counted(count, "command");
        let left = (count > 0).then(|| {
            say!(
                self.language,
                " · {commands} left for you",
                " · {count} 条命令留给你"
            )
        });
        self.totals.say(self.language) + &left.unwrap_or_default() + &cost
    }

    /// The run in one line, for a list of runs.
    pub fn one_line(&self) -> String {
        let (branch, totals) = (&self.branch, self.totals.say(self.language));
        let (decisions, unapplied) = (self.decisions.len(), self.unapplied);
        let line = say!(
            self.language,
            "{branch}: {totals}; {decisions} to decide, {unapplied} not yet applied",
            "{branch}：{totals}；{decisions} 项待决定，{unapplied} 个提交尚未应用"
        );
        match self.state() {
            Some(state) => format!("{line}. {}", text::one_line(&state)),
            None => line,
        }
    }

    /// Every command left for the user, once, with the first task that left it.
    pub fn all_left(&self) -> impl Iterator<Item = (Option<&str>, &Left)> {
        let of_tasks = self
            .tasks
            .iter()
            .flat_map(|task| task.left.iter().map(|left| (Some(task.id.as_str()), left)));
        let mut seen = HashSet::new();
        of_tasks
            .chain(self.left.iter().map(|left| (None, left)))
            .filter(move |(_, left)| seen.insert(&left.command))
    }

    /// Why nothing is moving, if nothing is.
    pub fn state(&self) -> Option<String> {
        match &self.phase {
            Phase::Halted(halt) => Some(halt.say(self.language)),
            _ if self.is_abandoned => Some(say!(
                self.language,
                "Interrupted. To go on: tao night run",
                "被中断。继续：tao night run"
            )),
            _ => self.wait.map(|wait| wait.say(self.language)),
        }
    }

    pub fn apply_command(&self) -> String {
        format!("tao apply --from {}", shell_word(&self.branch))
    }

    /// How many commits are not yet applied, and how to apply them.
    pub fn unapplied_line(&self) -> Option<String> {
        let (count, commits, apply) = (
            self.unapplied,
            text::counted(self.unapplied, "commit"),
            self.apply_command(),
        );
        (count > 0).then(|| {
            say!(
                self.language,
                "{commits} not yet applied: {apply}",
                "{count} 个提交尚未应用：{apply}"
            )
        })
    }

    fn ids(&self, wanted: impl Fn(&Entry) -> bool) -> Option<String> {
        let ids: Vec<&str> = self
            .tasks
            .iter()
            .filter(|task| wanted(task))
            .map(|task| task.id.as_str())
            .collect();
        let more = if ids.len() > LISTED {
            format!(" (+{})", ids.len() - LISTED)
        } else {
            String::new()
        };
        (!ids.is_empty()).then(|| ids[..ids.len().min(LISTED)].join(", ") + &more)
    }
}

/// The status: totals, what is running, and the decisions.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = self.language;
        writeln!(f, "{}: {}", self.branch, self.headline())?;
        let running = self.ids(|task| task.activity == Activity::Running);
        let running = running.map(|ids| say!(language, "running: {ids}", "进行中：{ids}"));
        for line in [self.state(), running].into_iter().flatten() {
            writeln!(f, "{line}")?;
        }
        write_decisions(f, &self.decisions, language)?;
        for (_, left) in self.all_left().take(LISTED) {
            writeln!(
                f,
                "{}{}",
                language.pick("left for you: ", "留给你："),
                text::clip(&text::one_line(&left.command), 500)
            )?;
        }
        // The hint to apply would bypass the pull request.
        if let Some(line) = self.unapplied_line().filter(|_| !self.is_all_on_branches) {
            writeln!(f, "{line}")?;
        }
        writeln!(
            f,
            "{}{}",
            language.pick("report: ", "报告："),
            self.page.display()
        )
    }
}

/// The decisions that wait, each with its options.
pub fn write_decisions(
    f: &mut fmt::Formatter<'_>,
    decisions: &[Decision],
    language: Language,
) -> fmt::Result {
    if let count @ 1.. = decisions.len() {
        writeln!(
            f,
            "{}",
            say!(
                language,
                "to decide ({count}), the first option recommended:",
                "待你决定（{count}），第一个选项为推荐："
            )
        )?;
    }
    for decision in decisions.iter().take(LISTED) {
        let (mark, id, title) = (
            decision.outcome.mark(),
            &decision.id,
            text::one_line(&decision.title),
        );
        let commit = decision
            .commit
            .as_ref()
            .map(|commit| format!(" ({})", commit.short()))
            .unwrap_or_default();
        writeln!(f, "{mark} {id} {title}{commit}\n   {}", decision.question)?;
        for action in &decision.actions {
            writeln!(
                f,
                "   - {} → {}",
                text::clip(&action.label, 80),
                action.command
            )?;
        }
    }
    Ok(())
}

/// What the user reads before leaving. `terms` are the lines that depend on who drives the night.
pub fn good_night(report: &Report, terms: &[String]) -> String {
    let language = report.language;
    let (branch, page) = (&report.branch, report.page.display());
    let (count, tasks) = (
        report.tasks.len(),
        text::counted(report.tasks.len(), "task"),
    );
    let mut lines = vec![say!(
        language,
        "Good night. {tasks} on {branch}.",
        "晚安。{count} 个任务，分支 {branch}。"
    )];
    lines.extend(grades(report));
    lines.push(what_is_held(report));
    let held =
        |task: &&Entry| task.outcome == Outcome::Untouched && task.activity == Activity::Settled;
    for task in report
        .tasks
        .iter()
        .filter(held)
        .filter(|task| task.grade != Grade::Red)
        .take(LISTED)
    {
        lines.extend(
            task.reasons
                .iter()
                .map(|reason| format!("🚫 {}: {}", task.id, reason.text)),
        );
    }
    for remark in report.notices.iter().map(|notice| notice.remark(language)) {
        lines.push(format!("! {}", remark.text));
        lines.extend(
            remark
                .detail
                .iter()
                .flat_map(|detail| text::last_part(detail, 300).lines())
                .map(|line| format!("    {line}")),
        );
    }
    lines.extend_from_slice(terms);
    lines.push(say!(
        language,
        "In the morning: {page}",
        "早上看这里：{page}"
    ));
    lines.join("\n")
}

fn what_is_held(report: &Report) -> String {
    let language = report.language;
    let mut line = say!(
        language,
        "Nothing is deleted tonight. A task that removes a file or changes CI is checked, and waits for you to take it.",
        "今晚不会删除任何东西。要删文件或改 CI 的任务会做完并检查，等你早上同意后再提交。"
    );
    let may_be_held = |task: &Entry| is_likely_held(&task.title, &task.files);
    if let Some(ids) = report.ids(may_be_held) {
        line += &say!(
            language,
            " That may be task {ids}, and what depends on it waits too.",
            "任务 {ids} 可能就是这样，依赖它的任务也要一起等。"
        );
    }
    line
}

/// What each grade in the plan means for the night, and why a task has it.
fn grades(report: &Report) -> Vec<String> {
    let language = report.language;
    let mut lines = Vec::new();
    if let Some(ids) = report.ids(|task| task.grade == Grade::Green) {
        lines.push(say!(
            language,
            "🟢 Green needs nothing from you, since a check can prove it: task {ids}",
            "🟢 绿色任务可以靠检查来验证，不用你操心：任务 {ids}"
        ));
    }
    let yellow = language.pick(
        "🟡 Yellow is done tonight, and you judge it in the morning:",
        "🟡 黄色任务今晚照做，早上请你过目：",
    );
    let red = language.pick(
        "🔴 Red does not start until you answer:",
        "🔴 红色任务要等你答复后才开始：",
    );
    for (grade, meaning) in [(Grade::Yellow, yellow), (Grade::Red, red)] {
        let tasks = Vec::from_iter(report.tasks.iter().filter(|task| task.grade == grade));
        if !tasks.is_empty() {
            lines.push(meaning.to_owned());
        }
        for Entry {
            id, title, caveat, ..
        } in tasks.iter().take(LISTED)
        {
            let unsaid = language.pick("the plan gives no reason", "计划里没有写原因");
            let why = text::one_line(caveat.as_deref().unwrap_or(unsaid));
            let (title, why) = (text::one_line(title), text::clip(&why, 200));
            lines.push(say!(
                language,
                "   task {id}, {title}: {why}",
                "   任务 {id}“{title}”：{why}"
            ));
        }
        if let more @ 1.. = tasks.len().saturating_sub(LISTED) {
            lines.push(say!(language, "   and {more} more", "   另有 {more} 个"));
        }
    }
    lines
}

pub fn grade_name(grade: Grade, language: Language) -> &'static str {
    match grade {
        Grade::Green => language.pick("green", "绿"),
        Grade::Yellow => language.pick("yellow", "黄"),
        Grade::Red => language.pick("red", "红"),
    }
}
