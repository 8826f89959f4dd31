//! How each command's answer reads as text.

use std::fmt::{Display, Formatter, Result};

use super::extract::Extracted;
use super::item::{Priority, Todo};
use super::schedule::{Schedule, ScheduleEntry, SystemScheduler};
use super::summary::{ResultKind, TodoResult, TodoStatus, TodoSummary};
use super::sync::{Synced, SyncedChange};
use super::views::{Digest, Listing, Shown, sort_by_urgency};
use crate::model::Outcome;
use crate::report;
use crate::sys::text::{Language, clip, counted, one_line, say};

fn short_title(title: &str) -> String {
    clip(&one_line(title), 80).into_owned()
}

/// Its line in a list.
impl Display for Todo {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (status, priority) = (self.status.name(), self.priority.name());
        write!(
            f,
            "{}  {status:9} {priority:6}  {}",
            self.id,
            one_line(&self.title)
        )?;
        if !self.depends.is_empty() && !self.status.is_closed() {
            write!(f, "  (after {})", self.depends.join(", "))?;
        }
        if self.unconfirmed && !self.status.is_closed() {
            f.write_str("  (extracted, unconfirmed)")?;
        }
        if self.unapplied {
            f.write_str("  (not yet applied)")?;
        }
        Ok(())
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let mut todos = self.tasks.clone();
        sort_by_urgency(&mut todos);
        todos.truncate(self.lines);
        for todo in &todos {
            writeln!(f, "{todo}")?;
        }
        let all = format!("{} in {}", counted(self.total, "todo"), self.file);
        if todos.len() == self.total {
            writeln!(f, "{all}")?;
        } else {
            writeln!(f, "{} of {all}; --status all shows every one", todos.len())?;
        }
        for warning in self.warnings.iter().take(10) {
            writeln!(f, "warning: {warning}")?;
        }
        if let Some(apply) = self.next {
            let todos = counted(self.unapplied, "todo");
            writeln!(f, "the work of {todos} is not yet applied\nnext: {apply}")?;
        }
        Ok(())
    }
}

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let todo = self.todo;
        writeln!(f, "{todo}")?;
        if !self.whole {
            return Ok(());
        }
        let mut field = |name: &str, value: &str| {
            if value.is_empty() {
                return Ok(());
            }
            let value = value
                .trim_end()
                .replace(|c: char| c.is_control() && c != '\n', " ");
            writeln!(f, "{name}: {value}")
        };
        if todo.title != one_line(&todo.title) {
            field("title", &todo.title)?;
        }
        field("description", &todo.description)?;
        field("context", &todo.context.join(", "))?;
        field("check", todo.check.as_deref().unwrap_or_default())?;
        let origin = todo.origin.as_deref().unwrap_or_default();
        field("source", &format!("{} {origin}", todo.source))?;
        if let Some(date) = todo.created {
            field("created", &date.to_string())?;
        }
        field("notes", &todo.notes)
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
        writeln!(
            f,
            "{}",
            say!(language, "{date}: {todos} open", "{date}：{open} 项待办")
        )?;
        for todo in &self.tasks {
            write!(f, "- {} {}", todo.id, short_title(&todo.title))?;
            if todo.priority == Priority::High {
                f.write_str(language.pick(" (high)", "（高）"))?;
            }
            writeln!(f)?;
        }
        for (english, chinese, ids) in [
            ("Blocked: ", "已阻塞：", &self.blocked),
            (
                "Extracted, to confirm: ",
                "已提取，待确认：",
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
        if self.running {
            writeln!(f, "still running")?;
        } else {
            let [succeeded, failed, skipped] = kinds.map(|kind| with(kind).count());
            let totals = say!(
                language,
                "{succeeded} succeeded, {failed} failed, {skipped} skipped",
                "成功 {succeeded}，失败 {failed}，跳过 {skipped}"
            );
            writeln!(f, "{totals}")?;
        }
        for task in kinds.into_iter().flat_map(|kind| with(kind).take(30)) {
            write_result(f, task, language)?;
        }
        for notice in &self.notices {
            writeln!(f, "! {notice}")?;
        }
        if let Some(page) = &self.report {
            writeln!(
                f,
                "{}{}",
                language.pick("report: ", "报告："),
                page.display()
            )?;
        }
        if let (count @ 1.., Some(branch)) = (self.unapplied, &self.branch) {
            let commits = counted(count, "commit");
            let line = say!(
                language,
                "{commits} on {branch}, not yet applied",
                "{branch} 上有 {count} 个提交尚未应用"
            );
            writeln!(f, "{line}")?;
        }
        if let Some(next) = &self.next {
            writeln!(f, "next: {next}")?;
        }
        Ok(())
    }
}

fn write_result(f: &mut Formatter, task: &TodoResult, language: Language) -> Result {
    let mark = task.outcome.unwrap_or(Outcome::Untouched).mark();
    let word = match task.result {
        ResultKind::Succeeded => language.pick("done", "完成"),
        ResultKind::Failed => language.pick("failed", "失败"),
        ResultKind::Skipped => language.pick("skipped", "跳过"),
    };
    write!(f, "{mark} {word} {} {}", task.id, short_title(&task.title))?;
    if let Some(commit) = &task.commit {
        write!(f, " ({})", commit.short())?;
    }
    writeln!(f)?;
    for remark in task.summary.iter().chain(task.reasons.iter().take(3)) {
        writeln!(f, "   {}", clip(&one_line(remark), 240))?;
    }
    for command in &task.left {
        writeln!(
            f,
            "   {}{command}",
            language.pick("left for you: ", "留给你：")
        )?;
    }
    Ok(())
}

impl Display for TodoStatus {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.summary.fmt(f)?;
        report::write_decisions(f, &self.decisions, self.summary.language)?;
        if !self.decisions.is_empty() {
            let command = &self.answer_command;
            writeln!(
                f,
                "to answer: {command} ID \"words for the worker\" | --accept | --drop"
            )?;
        }
        Ok(())
    }
}

impl Display for Extracted {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let verb = if self.dry_run { "would add" } else { "added" };
        let todos = counted(self.tasks.len(), "todo");
        writeln!(
            f,
            "{verb} {todos} from {}",
            counted(self.passages, "new passage")
        )?;
        for todo in &self.tasks {
            let origin = todo.origin.as_deref().unwrap_or_default();
            writeln!(f, "{} {} ({origin})", todo.id, one_line(&todo.title))?;
        }
        if self.passages_left > 0 {
            let passages = counted(self.passages_left, "passage");
            writeln!(f, "{passages} left; extract again for those")?;
        }
        if let Some(Todo { id, .. }) = self.tasks.first()
            && !self.dry_run
        {
            writeln!(f, "none runs until it is confirmed")?;
            writeln!(f, "next: tao todo edit {id} --confirm")?;
        }
        Ok(())
    }
}

impl Display for Synced {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if !self.available {
            return f.write_str("not synced: remindctl is not installed (macOS: brew install steipete/tap/remindctl)");
        }
        let verb = if self.dry_run { "would sync" } else { "synced" };
        let (here, there) = (counted(self.pulled.len(), "change"), self.pushed.len());
        writeln!(
            f,
            "{verb} with \"{}\": {here} here, {there} there",
            self.list
        )?;
        for (side, changes) in [("here", &self.pulled), ("there", &self.pushed)] {
            for SyncedChange { id, title, change } in changes.iter().take(20) {
                let change = format!("{change:?}").to_lowercase();
                writeln!(f, "{change} {side}: {id} {}", short_title(title))?;
            }
        }
        for warning in &self.warnings {
            writeln!(f, "warning: {warning}")?;
        }
        Ok(())
    }
}

impl Display for Schedule {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if self.scheduler == SystemScheduler::Cron {
            writeln!(f, "# Add these lines with: crontab -e")?;
        }
        for ScheduleEntry { path, text, .. } in &self.entries {
            match path {
                Some(path) => {
                    writeln!(f, "# Save as {path}, then: launchctl load {path}\n{text}\n")?
                }
                None => writeln!(f, "{text}")?,
            }
        }
        Ok(())
    }
}
