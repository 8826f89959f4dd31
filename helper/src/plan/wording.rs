//! What the plan reader says to people.

use std::fmt;

use super::task::{Lists, PlanStatus, PlanTask};
use super::warning::{Warning, WarningKind};
use super::words;
use crate::sys::problem::Problem;
use crate::sys::text::{Language, Phrase, clip, counted, one_line, phrase, say, sayln};

pub fn too_large(file: &str, line: usize, Phrase { english, chinese }: Phrase) -> Problem {
    let message = phrase!("{file}:{line}: {english}", "{file}:{line}：{chinese}");
    Problem::new("too_large", message)
}

/// `faults` must not be empty.
pub fn not_runnable(faults: &[&Warning]) -> Problem {
    let (code, next) = match faults[0].kind {
        WarningKind::Cycle => (
            "cycle",
            phrase!("remove one of those dependencies", "去掉其中一条依赖"),
        ),
        _ => (
            "duplicate_id",
            phrase!(
                "give each task an ID of its own",
                "给每个任务一个不重复的编号"
            ),
        ),
    };
    let message = Phrase::from_fn(|language| {
        let lines = faults.iter().take(10).map(|fault| fault.say(language));
        lines.collect::<Vec<_>>().join("\n")
    });
    Problem::new(code, message).next(next)
}

pub fn no_tasks(file: &str, lists: Lists) -> Problem {
    let next = match lists {
        Lists::AsTasks => phrase!(
            "write a table with a Task column, a checklist or a numbered list, or name a file of Ralph, Task Master, beads or Backlog.md",
            "写成带“任务”列的表格、勾选清单或编号列表，或者改用 Ralph、Task Master、beads、Backlog.md 的任务文件"
        ),
        Lists::Ignore => phrase!(
            "write a table with a Task column, a checklist or headings such as \"Task 1: …\"; for a plain list, pass --lists",
            "写成带“任务”列的表格、勾选清单，或“任务 1：…”这样的标题；普通列表请加 --lists"
        ),
    };
    Problem::new(
        "no_tasks",
        phrase!("{file} holds no tasks", "{file} 里没有任务"),
    )
    .next(next)
}

pub fn nothing_open(file: &str) -> Problem {
    let message = phrase!(
        "every task in {file} is done or cancelled",
        "{file} 里的任务都已完成或取消"
    );
    Problem::new("no_tasks", message).next(phrase!(
        "add a task, or open one again",
        "添加新任务，或把某个任务改回未完成"
    ))
}

pub fn malformed(file: &str, line: usize, format: &str, error: &dyn fmt::Display) -> Problem {
    let message = phrase!(
        "{file}:{line}: this is not valid {format}: {error}",
        "{file}:{line}：{format} 格式有误：{error}"
    );
    Problem::new("malformed", message)
}

pub fn untitled(file: &str, record: &str) -> Problem {
    let record = clip(record, 120);
    let message = phrase!(
        "{file}: this task has no \"title\": {record}",
        "{file}：这个任务缺少 \"title\"：{record}"
    );
    Problem::new("malformed", message)
}

pub fn no_current_tag(file: &str, tags: &[&str]) -> Problem {
    let tags = one_line(&tags.join(", "));
    let message = phrase!(
        "{file} has several tags, and none is the current one: {tags}",
        "{file} 有多个标签，但没有指定当前用哪一个：{tags}"
    );
    Problem::new("ambiguous_tag", message).next("task-master use-tag TAG")
}

pub fn other_tags(read: &str, others: &[&str]) -> Warning {
    let (read, others) = (one_line(read), one_line(&others.join(", ")));
    let others = clip(&others, 200);
    let message = phrase!(
        "only the tag {read} was read; `task-master use-tag` chooses another: {others}",
        "只读取了标签 {read}；可用 `task-master use-tag` 切换到：{others}"
    );
    WarningKind::OtherTags.at(1, message)
}

pub fn more_warnings(count: usize, language: Language) -> String {
    say!(
        language,
        "{count} more; --json lists them all",
        "还有 {count} 条，加 --json 可查看全部"
    )
}

pub fn unclosed(line: usize) -> Warning {
    let message = phrase!(
        "this code fence or comment is never closed, so nothing after it was read",
        "这个代码块或注释没有闭合，后面的内容都没有读到"
    );
    WarningKind::Unclosed.at(line, message)
}

pub fn extra_cell(line: usize) -> Warning {
    let message = phrase!(
        "this row has more cells than its header",
        "这一行的单元格比表头多"
    );
    WarningKind::ExtraCell.at(line, message)
}

pub fn unknown_status(line: usize, word: &str) -> Warning {
    let word = clip(word, 40);
    let message = phrase!(
        "unknown status \"{word}\", read as blocked",
        "无法识别状态“{word}”，按已阻塞处理"
    );
    WarningKind::UnknownStatus.at(line, message)
}

pub fn unknown_kind(line: usize, word: &str) -> Warning {
    let word = clip(word, 40);
    let message = phrase!(
        "unknown kind \"{word}\", proved as a change; use change, refactor, tests or review",
        "无法识别类型“{word}”，按改动来验证；可以写改动、重构、测试或评审"
    );
    WarningKind::UnknownKind.at(line, message)
}

pub fn unknown_grade(line: usize, word: &str) -> Warning {
    let word = clip(word, 40);
    let message = phrase!(
        "unknown grade \"{word}\", read as red; use green, yellow or red",
        "无法识别分级“{word}”，按红色处理；可以写绿、黄或红"
    );
    WarningKind::UnknownGrade.at(line, message)
}

pub fn conflicting_status(line: usize, one: PlanStatus, other: PlanStatus) -> Warning {
    let message = Phrase::from_fn(|language| {
        let (one, other) = (status_word(one, language), status_word(other, language));
        say!(
            language,
            "this task is given as both {one} and {other}",
            "这个任务一处写着{one}，另一处写着{other}"
        )
    });
    WarningKind::ConflictingStatus.at(line, message)
}

pub fn open_steps(line: usize) -> Warning {
    let message = phrase!(
        "this task is marked done but has open steps, so it is read as running",
        "这个任务标为已完成，但还有步骤没做完，按进行中处理"
    );
    WarningKind::ConflictingStatus.at(line, message)
}

pub fn unknown_dependency(line: usize, id: &str) -> Warning {
    let message = phrase!(
        "unknown dependency {id}: no task in this file has that ID",
        "找不到依赖 {id}：文件里没有这个编号的任务"
    );
    WarningKind::UnknownDependency.at(line, message)
}

pub fn duplicate_id(id: &str, first_line: usize) -> Phrase {
    phrase!(
        "duplicate ID {id}: another task has it on line {first_line}",
        "编号 {id} 重复：第 {first_line} 行的任务已经用了它"
    )
}

pub fn cycle(line: usize, mut ids: Vec<&str>) -> Warning {
    if ids.len() > 20 {
        ids.truncate(20);
        ids.push("…");
    }
    let path = format!("{} → {}", ids.join(" → "), ids[0]);
    WarningKind::Cycle.at(
        line,
        phrase!("dependency cycle: {path}", "循环依赖：{path}"),
    )
}

fn status_word(status: PlanStatus, language: Language) -> &'static str {
    language.pick(status.name(), words::spelling(status).chinese)
}

/// A line for each task, and a count.
pub fn list_tasks(f: &mut fmt::Formatter, tasks: &[PlanTask], language: Language) -> fmt::Result {
    let ids: Vec<&str> = tasks
        .iter()
        .map(|task| task.id.as_deref().unwrap_or("-"))
        .collect();
    let width = ids.iter().map(|id| id.len()).max().unwrap_or(0).min(24);
    // Each Chinese status is three characters long.
    let status_width = language.pick(9, 3);
    let mut done = 0;
    for (task, id) in tasks.iter().zip(&ids) {
        let (status, title) = (status_word(task.status, language), one_line(&task.title));
        write!(f, "{id:width$}  {status:status_width$}  {title}")?;
        let mut earlier = task.depends.clone();
        for &place in &task.follows {
            // A run numbers a task that has no ID by its place.
            earlier.push(tasks[place].id.clone().unwrap_or((place + 1).to_string()));
        }
        if !earlier.is_empty() {
            let earlier = earlier.join(", ");
            f.write_str(&say!(
                language,
                "  (after {earlier})",
                "（在 {earlier} 之后）"
            ))?;
        }
        writeln!(f)?;
        done += usize::from(task.status == PlanStatus::Done);
    }
    let (count, total) = (tasks.len(), counted(tasks.len(), "task"));
    sayln!(
        f,
        language,
        "{total}, {done} done",
        "共 {count} 个任务，已完成 {done} 个"
    )
}
