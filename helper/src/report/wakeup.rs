//! WAKEUP.md: the report, in the order of the reader's attention.

use std::collections::HashSet;

use super::action::Action;
use super::view::{Entry, Remark, Report};
use crate::model::{Activity, Halt, Left, Outcome, Phase, Receipt};
use crate::sys::git::ChangeSize;
use crate::sys::text::{self, Language, code_span, inline, say, shell_word};

/// An excerpt is there to be recognised; the logs have the rest.
const EXCERPT_BYTES: usize = 900;

pub fn wakeup_page(report: &Report) -> String {
    let mut page = Page {
        text: format!("# {}\n\n{}\n", report.branch, inline(&report.opening())),
        language: report.language,
        shown: HashSet::new(),
    };
    if let Some(state) = report.state() {
        page.text += &format!("\n**{}**\n", inline(&state));
    }
    page.text += &format!("\n{}\n", report.headline());
    if !report.notices.is_empty() {
        page.text += "\n";
        report
            .notices
            .iter()
            .for_each(|notice| page.remark("", &notice.remark(report.language)));
    }
    page.not_reviewed(report);
    for outcome in Outcome::ALL {
        page.section(report, outcome);
    }
    page.cleared(report);
    page.left_for_the_user(report);
    page.still_to_go(report);
    page.notes(report);
    page.commands(report);
    page.text
}

struct Page {
    text: String,
    language: Language,
    /// The excerpts that the task in hand has shown already.
    shown: HashSet<String>,
}

impl Page {
    fn not_reviewed(&mut self, report: &Report) {
        let has_landed = |task: &&Entry| {
            task.commit.is_some() && matches!(task.outcome, Outcome::Verified | Outcome::Confirm)
        };
        let unreviewed = report
            .tasks
            .iter()
            .filter(has_landed)
            .filter(|task| task.review.is_none());
        let ids: Vec<String> = unreviewed.map(|task| inline(&task.id)).collect();
        if !ids.is_empty() {
            let ids = text::first_few(&ids);
            self.text += &say!(
                self.language,
                "\nNo second agent reviewed: {ids}\n",
                "\n未经独立审查：{ids}\n"
            );
        }
    }

    fn section(&mut self, report: &Report, outcome: Outcome) {
        let settled = |task: &&Entry| {
            task.outcome == outcome
                && task.activity == Activity::Settled
                && !task.status.is_cleared()
        };
        let tasks: Vec<&Entry> = report.tasks.iter().filter(settled).collect();
        if tasks.is_empty() {
            return;
        }
        let name = outcome.name(self.language);
        let (initial, rest) = name.split_at_checked(1).unwrap_or(("", name));
        self.text += &format!(
            "\n## {} {}{rest}\n\n",
            outcome.mark(),
            initial.to_uppercase()
        );
        tasks.into_iter().for_each(|task| self.task(report, task));
    }

    fn left_for_the_user(&mut self, report: &Report) {
        if report.all_left().next().is_some() {
            self.text += self
                .language
                .pick("\n## Left for you to run\n\n", "\n## 留给你执行\n\n");
        }
        for (id, left) in report.all_left() {
            self.left(id, left);
        }
    }

    fn cleared(&mut self, report: &Report) {
        if report.totals.cleared > 0 {
            self.text += self.language.pick(
                "\n## ☑️ Reviewed or accepted\n\n",
                "\n## ☑️ 已审查或已接受\n\n",
            );
        }
        for task in report.tasks.iter().filter(|task| task.status.is_cleared()) {
            self.task(report, task);
        }
    }

    fn task(&mut self, report: &Report, task: &Entry) {
        let language = self.language;
        self.shown.clear();
        let mut facts = Vec::from_iter(task.commit.iter().map(|commit| commit.short().to_owned()));
        if let Some(ChangeSize {
            files: count @ 1..,
            added,
            removed,
        }) = task.size
        {
            let files = text::counted(count, "file");
            facts.push(say!(
                language,
                "{files}, +{added} −{removed}",
                "{count} 个文件，+{added} −{removed}"
            ));
        }
        let facts = if facts.is_empty() {
            String::new()
        } else {
            format!(" ({})", facts.join(" · "))
        };
        let accepted = if task.accepted {
            format!(" — {}", task.acceptance(language))
        } else {
            String::new()
        };
        self.text += &format!(
            "- **{}** {}{facts}{accepted}",
            inline(&task.id),
            inline(&task.title)
        );
        if task.is_routine
            && let [reason] = &task.reasons[..]
        {
            self.text += &format!(" — {}\n", inline(&reason.text));
            return;
        }
        self.text += "\n";
        if task.outcome == Outcome::Verified {
            return self.evidence_in_one_line(task);
        }
        task.reasons
            .iter()
            .for_each(|reason| self.remark("  ", reason));
        if let Some(summary) = &task.summary {
            self.point(&say!(
                language,
                "The worker: {summary}",
                "执行者：{summary}"
            ));
        }
        if let Some(findings) = &task.findings {
            self.point(language.pick("Findings:", "发现："));
            self.block("    ", "text", findings);
        }
        let ran = task.receipts.iter().map(|receipt| self.result(receipt));
        let ran = ran.collect::<Vec<_>>().join("; ");
        for line in [&ran]
            .into_iter()
            .chain(&task.proof)
            .chain(&task.review)
            .filter(|line| !line.is_empty())
        {
            self.point(line);
        }
        if let Some(line) = self.rests_on(task) {
            self.point(&line);
        }
        if let Some(cause) = &task.cause {
            self.point(&say!(
                language,
                "Likely cause: {cause}",
                "可能的原因：{cause}"
            ));
        }
        if let Some(kept) = &task.kept {
            let show = code_span(&format!("{} show {}", report.git, shell_word(kept)));
            self.point(&say!(
                language,
                "The attempt is kept: {show}",
                "尝试已保留：{show}"
            ));
        }
        if report.decisions.iter().any(|it| it.id == task.id) {
            self.options(&task.actions);
        }
    }

    fn options(&mut self, actions: &[Action]) {
        for (letter, action) in ('A'..).zip(actions) {
            let recommended = match letter {
                'A' => self.language.pick(" (recommended)", "（推荐）"),
                _ => "",
            };
            let (label, command) = (inline(&action.label), code_span(&action.command));
            self.text += &say!(
                self.language,
                "  - Option {letter}{recommended}: {label} → {command}\n",
                "  - 方案 {letter}{recommended}：{label} → {command}\n"
            );
        }
    }

    /// A ✅ asks nothing of the reader, so it gets only its proof, its widest run of tests and its review.
    fn evidence_in_one_line(&mut self, task: &Entry) {
        let mut sentences = Vec::from_iter(task.proof.clone());
        let test_runs = task.receipts.iter().filter(|it| it.tests.is_some());
        if let Some(widest) = test_runs.max_by_key(|it| it.counts().passed) {
            sentences.push(self.result(widest) + self.language.pick(".", "。"));
        }
        sentences.extend(task.review_in_short.map(str::to_owned));
        sentences.extend(self.rests_on(task));
        self.point(&sentences.join(self.language.pick(" ", "")));
    }

    fn result(&self, receipt: &Receipt) -> String {
        let command = code_span(&receipt.command);
        format!("{command} → {}", receipt.summary(self.language))
    }

    fn rests_on(&self, task: &Entry) -> Option<String> {
        if task.rests_on.is_empty() {
            return None;
        }
        let ids = task.rests_on.join(", ");
        Some(say!(
            self.language,
            "Rests on ⚠️ task {ids}.",
            "基于 ⚠️ 任务 {ids}。"
        ))
    }

    fn notes(&mut self, report: &Report) {
        if report.tasks.iter().any(|task| !task.notes.is_empty()) {
            self.text += self
                .language
                .pick("\n## What the workers noticed\n\n", "\n## 执行者的备注\n\n");
        }
        for task in &report.tasks {
            for note in &task.notes {
                self.text += &format!("- **{}** {}\n", inline(&task.id), inline(note));
            }
        }
    }

    fn left(&mut self, id: Option<&str>, left: &Left) {
        let why = left.why.say(self.language);
        self.text += &match id.map(inline) {
            Some(id) => say!(
                self.language,
                "- From task **{id}**, {why}:\n",
                "- 来自任务 **{id}**，{why}：\n"
            ),
            None => say!(
                self.language,
                "- From the chat, {why}:\n",
                "- 来自对话，{why}：\n"
            ),
        };
        self.block("  ", "sh", &left.command);
    }

    fn still_to_go(&mut self, report: &Report) {
        if report.totals.open > 0 {
            self.text += self
                .language
                .pick("\n## Still to go\n\n", "\n## 尚未完成\n\n");
        }
        for task in report
            .tasks
            .iter()
            .filter(|task| task.activity != Activity::Settled)
        {
            let state = task
                .reasons
                .first()
                .map(|reason| reason.text.as_str())
                .unwrap_or_default();
            self.text += &format!(
                "- **{}** {} — {}\n",
                inline(&task.id),
                inline(&task.title),
                inline(state)
            );
        }
    }

    fn commands(&mut self, report: &Report) {
        let language = self.language;
        let (git, branch) = (&report.git, shell_word(&report.branch));
        let mut commands = Vec::new();
        if report.tasks.iter().any(|task| task.commit.is_some()) {
            let review = format!(
                "{git} log --patch --reverse --first-parent --no-merges {}..{branch} --",
                report.base.short()
            );
            commands.push((say!(language, "Review the commits", "查看各个提交"), review));
        }
        if report.unapplied > 0 {
            let label = say!(
                language,
                "Bring them onto your branch (add IDs for only some)",
                "应用到你的分支（只要一部分就加上任务 ID）"
            );
            commands.push((label, report.apply_command()));
        }
        if let Some(night) = &report.night {
            let tao = format!("tao night --night {night}");
            let landed = report
                .tasks
                .iter()
                .rfind(|task| task.commit.is_some() && task.outcome != Outcome::Untouched);
            if let Some(id) = landed.map(|task| shell_word(&task.id)) {
                commands.push((
                    say!(
                        language,
                        "Revert one task, here {id}",
                        "撤销某个任务（以 {id} 为例）"
                    ),
                    format!("{tao} revert {id}"),
                ));
            }
            if let Phase::Halted(halt) = &report.phase {
                let more = report
                    .cost_usd
                    .filter(|_| *halt == Halt::Budget)
                    .map(|usd| format!(" --budget-usd {}", (usd * 2.0).ceil()));
                commands.push((
                    say!(language, "Go on with the rest", "继续剩下的任务"),
                    format!("{tao} run{}", more.unwrap_or_default()),
                ));
            }
            commands.push((
                say!(language, "Drop the night", "放弃这次夜跑的成果"),
                format!("tao night drop {night}"),
            ));
        }
        if !commands.is_empty() {
            self.text += language.pick("\n## What next\n\n", "\n## 接下来\n\n");
        }
        for (label, command) in commands {
            self.text += &format!(
                "- {}{}{}\n",
                inline(&label),
                language.pick(": ", "："),
                code_span(&command)
            );
        }
    }

    fn point(&mut self, line: &str) {
        self.text += &format!("  - {}\n", inline(line));
    }

    fn remark(&mut self, indent: &str, remark: &Remark) {
        self.text += &format!("{indent}- {}\n", inline(&remark.text));
        if let Some(detail) = remark
            .detail
            .as_ref()
            .filter(|&detail| self.shown.insert(detail.clone()))
        {
            self.block(
                &format!("{indent}  "),
                "text",
                text::last_part(detail, EXCERPT_BYTES),
            );
        }
    }

    fn block(&mut self, indent: &str, language: &str, content: &str) {
        for line in text::code_block(language, &content.replace('\r', "\n")).lines() {
            self.text += format!("{indent}{line}").trim_end();
            self.text += "\n";
        }
    }
}
