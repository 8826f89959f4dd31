//! How each command's answer reads as text.

use std::fmt::{Display, Formatter, Result};

use super::extract::Extracted;
use super::item::{EXTRACTED, MANUAL, Priority, REMINDERS, Todo};
use super::own_lines::{OwnLine, printable};
use super::schedule::{Schedule, ScheduleEntry, SystemScheduler};
use super::summary::{ResultKind, TodoResult, TodoStatus, TodoSummary};
use super::sync::{Synced, SyncedChange, SyncedChangeKind};
use super::views::{Digest, Listing, Shown, sort_by_urgency};
use super::wording;
use crate::model::Outcome;
use crate::plan::TaskField;
use crate::report;
use crate::sys::text::{Language, clip, counted, first_few, one_line, say, sayln};

fn short_title(title: &str) -> String {
    clip(&one_line(title), 80).into_owned()
}

fn write_warning(f: &mut Formatter, warning: &str, language: Language) -> Result {
    sayln!(f, language, "warning: {warning}", "警告：{warning}")
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self {
            ref file,
            language,
            total,
            unapplied,
            ..
        } = *self;
        let mut todos = self.tasks.clone();
        sort_by_urgency(&mut todos);
        todos.truncate(self.lines);
        for todo in &todos {
            writeln!(f, "{}", wording::line(todo, language))?;
        }
        let (shown, all) = (todos.len(), counted(total, "todo"));
        if shown == total {
            sayln!(f, language, "{all} in {file}", "{file} 共 {total} 项待办")?;
        } else {
            sayln!(
                f,
                language,
                "{shown} of {all} in {file}; --status all shows every one",
                "{file} 共 {total} 项待办，这里列出 {shown} 项；加 --status all 可查看全部"
            )?;
        }
        let warnings = self.warnings.iter().take(10).map(|it| it.say(language));
        for warning in warnings.chain(self.sync_failure.clone()) {
            write_warning(f, &warning, language)?;
        }
        if let Some(apply) = self.next {
            let todos = counted(unapplied, "todo");
            sayln!(
                f,
                language,
                "the work of {todos} is not yet applied\nnext: {apply}",
                "{unapplied} 项待办的成果尚未应用\n下一步：{apply}"
            )?;
        }
        Ok(())
    }
}

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self { todo, language, .. } = *self;
        writeln!(f, "{}", wording::line(todo, language))?;
        if !self.whole {
            return Ok(());
        }
        let mut field = |name: &str, value: &str| match &*printable(value) {
            "" => Ok(()),
            value => sayln!(f, language, "{name}: {value}", "{name}：{value}"),
        };
        if todo.title != one_line(&todo.title) {
            field(language.pick("title", "标题"), &todo.title)?;
        }
        field(TaskField::Details.key(language), &todo.description)?;
        field(TaskField::Files.key(language), &todo.context.join(", "))?;
        field(OwnLine::Output.key(language), &todo.outputs.join(", "))?;
        field(
            TaskField::Check.key(language),
            todo.check.as_deref().unwrap_or_default(),
        )?;
        let source = match (language, &*todo.source) {
            (Language::Zh, MANUAL) => "手动添加",
            (Language::Zh, EXTRACTED) => "从对话提取",
            (Language::Zh, REMINDERS) => "提醒事项",
            (_, source) => source,
        };
        let origin = todo.origin.as_deref().unwrap_or_default();
        field(
            TaskField::Source.key(language),
            &format!("{source} {origin}"),
        )?;
        if let Some(date) = todo.created {
            field(TaskField::Created.key(language), &date.to_string())?;
        }
        field(OwnLine::Result.key(language), &todo.result)?;
        field(OwnLine::Made.key(language), &todo.made.join(", "))?;
        if let Some(commit) = &todo.commit {
            field(language.pick("commit", "提交"), commit.short())?;
        }
        field(language.pick("notes", "备注"), &todo.notes)
    }
}

impl Display for Digest<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self {
            date,
            open,
            language,
            ..
        } = *self;
        let todos = counted(open, "todo");
        sayln!(f, language, "{date}: {todos} open", "{date}：{open} 项待办")?;
        if let Some(failure) = &self.sync_failure {
            write_warning(f, failure, language)?;
        }
        for todo in &self.tasks {
            let mark = match todo.priority {
                Priority::High => language.pick(" (high)", "（高）"),
                _ => "",
            };
            writeln!(f, "- {} {}{mark}", todo.id, short_title(&todo.title))?;
        }
        for (english, chinese, ids) in [
            ("Blocked: ", "已阻塞：", &self.blocked),
            (
                "Extracted, to confirm: ",
                "从对话提取，待确认：",
                &self.unconfirmed,
            ),
            (
                "Waiting for `tao apply`: ",
                "等待 `tao apply`：",
                &self.unapplied,
            ),
        ] {
            if !ids.is_empty() {
                let label = language.pick(english, chinese);
                writeln!(f, "{label}{}", clip(&ids.join(", "), 58))?;
            }
        }
        Ok(())
    }
}

impl Display for TodoSummary {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let language = self.language;
        let with = |kind| self.tasks.iter().filter(move |task| task.result == kind);
        let kinds = [
            ResultKind::Succeeded,
            ResultKind::Failed,
            ResultKind::Skipped,
        ];
        let [succeeded, not_done, skipped] = kinds.map(|kind| with(kind).count());
        let unfinished = self.tasks.iter().filter(|task| is_unfinished(task)).count();
        let failed = not_done - unfinished;
        let totals = say!(
            language,
            "{succeeded} succeeded, {failed} failed, {skipped} skipped",
            "成功 {succeeded} 项，失败 {failed} 项，跳过 {skipped} 项"
        );
        match unfinished {
            _ if self.running => sayln!(f, language, "still running", "还在执行")?,
            0 => writeln!(f, "{totals}")?,
            _ => sayln!(
                f,
                language,
                "{totals}, {unfinished} unfinished",
                "{totals}，未完成 {unfinished} 项"
            )?,
        }
        for task in kinds.into_iter().flat_map(|kind| with(kind).take(30)) {
            write_result(f, task, language)?;
        }
        for notice in &self.notices {
            writeln!(f, "! {notice}")?;
        }
        if let Some(page) = self.report.as_ref().map(|page| page.display()) {
            sayln!(f, language, "report: {page}", "报告：{page}")?;
        }
        if let count @ 1.. = self.unapplied {
            let changes = counted(count, "change");
            sayln!(
                f,
                language,
                "{changes} not yet applied",
                "{count} 项改动尚未应用"
            )?;
        }
        if let Some(next) = &self.next {
            sayln!(f, language, "next: {next}", "下一步：{next}")?;
        }
        Ok(())
    }
}

/// Work that landed and leaves its todo open needs the user's eye. Only JSON counts it with the failures.
fn is_unfinished(task: &TodoResult) -> bool {
    task.result == ResultKind::Failed && task.outcome == Some(Outcome::Confirm)
}

fn write_result(f: &mut Formatter, task: &TodoResult, language: Language) -> Result {
    let mark = task.outcome.unwrap_or(Outcome::Untouched).mark();
    let word = match task.result {
        ResultKind::Succeeded => language.pick("done", "完成"),
        ResultKind::Failed if is_unfinished(task) => language.pick("unfinished", "未完成"),
        ResultKind::Failed => language.pick("failed", "失败"),
        ResultKind::Skipped => language.pick("skipped", "跳过"),
    };
    write!(f, "{mark} {word} {} {}", task.id, short_title(&task.title))?;
    if let Some(commit) = &task.commit {
        write!(f, " ({})", commit.short())?;
    }
    writeln!(f)?;
    if let Some(words) = task.answer.as_ref().or(task.summary.as_ref()) {
        for line in printable(words).lines().filter(|line| !line.is_empty()) {
            writeln!(f, "   {line}")?;
        }
    }
    if !task.made.is_empty() {
        let files = first_few(&task.made);
        sayln!(f, language, "   made: {files}", "   成果文件：{files}")?;
    }
    for remark in task.reasons.iter().take(3) {
        writeln!(f, "   {}", clip(&one_line(remark), 240))?;
    }
    for command in &task.left {
        sayln!(
            f,
            language,
            "   left for you: {command}",
            "   留给你：{command}"
        )?;
    }
    Ok(())
}

impl Display for TodoStatus {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (language, command) = (self.summary.language, &self.answer_command);
        self.summary.fmt(f)?;
        if self.decisions.is_empty() {
            return Ok(());
        }
        report::write_decisions(f, &self.decisions, language)?;
        sayln!(
            f,
            language,
            "to answer: {command} ID \"words for the worker\" | --accept | --drop",
            "答复方式：{command} ID \"给执行者的话\" | --accept | --drop"
        )
    }
}

impl Display for Extracted {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (language, count, read) = (self.language, self.tasks.len(), self.passages);
        let (todos, passages) = (counted(count, "todo"), counted(read, "new passage"));
        let verb = if self.dry_run {
            language.pick("would add", "将会添加")
        } else {
            language.pick("added", "添加了")
        };
        sayln!(
            f,
            language,
            "{verb} {todos} from {passages}",
            "读了 {read} 段新对话，{verb} {count} 项待办"
        )?;
        for todo in &self.tasks {
            let origin = todo.origin.as_deref().unwrap_or_default();
            writeln!(f, "{} {} ({origin})", todo.id, one_line(&todo.title))?;
        }
        if let left @ 1.. = self.passages_left {
            let passages = counted(left, "passage");
            sayln!(
                f,
                language,
                "{passages} left; extract again for those",
                "还有 {left} 段没读，再运行一次 extract 即可"
            )?;
        }
        if let Some(Todo { id, .. }) = self.tasks.first()
            && !self.dry_run
        {
            sayln!(
                f,
                language,
                "none runs until it is confirmed\nnext: tao todo edit {id} --confirm",
                "你确认之后它们才会执行\n下一步：tao todo edit {id} --confirm"
            )?;
        }
        Ok(())
    }
}

impl Display for Synced {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (language, list) = (self.language, &self.list);
        if !self.available {
            return f.write_str(language.pick(
                "not synced: remindctl is not installed (macOS: brew install steipete/tap/remindctl)",
                "没有同步：未安装 remindctl（macOS：brew install steipete/tap/remindctl）",
            ));
        }
        let verb = if self.dry_run {
            language.pick("would sync", "将会")
        } else {
            language.pick("synced", "已")
        };
        let (here, there) = (self.pulled.len(), self.pushed.len());
        let changes = counted(here, "change");
        sayln!(
            f,
            language,
            "{verb} with \"{list}\": {changes} here, {there} there",
            "{verb}与“{list}”同步：清单改动 {here} 项，提醒事项改动 {there} 项"
        )?;
        let sides = [
            (language.pick("here", "清单"), &self.pulled),
            (language.pick("there", "提醒事项"), &self.pushed),
        ];
        for (side, changes) in sides {
            for SyncedChange { id, title, change } in changes.iter().take(20) {
                let change = match change {
                    SyncedChangeKind::Added => language.pick("added", "添加"),
                    SyncedChangeKind::Edited => language.pick("edited", "修改"),
                    SyncedChangeKind::Completed => language.pick("completed", "完成"),
                    SyncedChangeKind::Reopened => language.pick("reopened", "重开"),
                    SyncedChangeKind::Cancelled => language.pick("cancelled", "取消"),
                };
                let title = short_title(title);
                sayln!(
                    f,
                    language,
                    "{change} {side}: {id} {title}",
                    "在{side}里{change}：{id} {title}"
                )?;
            }
        }
        for warning in &self.warnings {
            write_warning(f, warning.say(language), language)?;
        }
        Ok(())
    }
}

impl Display for Schedule {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let language = self.language;
        if self.scheduler == SystemScheduler::Cron {
            sayln!(
                f,
                language,
                "# Add these lines with: crontab -e",
                "# 运行 crontab -e，加入下面几行"
            )?;
        }
        for ScheduleEntry { path, text, .. } in &self.entries {
            match path {
                Some(path) => sayln!(
                    f,
                    language,
                    "# Save as {path}, then: launchctl load {path}\n{text}\n",
                    "# 保存为 {path}，然后运行：launchctl load {path}\n{text}\n"
                )?,
                None => writeln!(f, "{text}")?,
            }
        }
        Ok(())
    }
}
