//! Task Master's `tasks.json`: one list of tasks, or a list for each tag.

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::Value;

use super::record::{Records, add_paragraph, ids, items, text};
use crate::plan::task::{PlanStatus, PlanTask};
use crate::plan::wording;
use crate::sys::file::Text;

pub fn is_task_list(file: &Value) -> bool {
    file["tasks"].is_array() || !tags(file).is_empty()
}

fn tags(file: &Value) -> Vec<&str> {
    let mut tags = Vec::new();
    for (tag, list) in file.as_object().into_iter().flatten() {
        if list["tasks"].is_array() || (tag == "master" && list.is_array()) {
            tags.push(tag.as_str());
        }
    }
    tags
}

pub fn read(file: &Value, source: &Path, records: &mut Records) -> Result<()> {
    let list = list_in_use(file, source, records)?;
    // In a file that was written by hand, the tag may hold its tasks directly.
    let mut tasks: Vec<&Value> = items(list.get("tasks").unwrap_or(list)).iter().collect();
    tasks.sort_by_key(|record| match record["priority"].as_str() {
        Some("critical") => 0,
        Some("high") => 1,
        Some("low") => 3,
        _ => 2,
    });
    for record in tasks {
        let mut task = records.task(record)?;
        task.status = records.status(&record["status"], task.line);
        task.acceptance = text(&record["testStrategy"]);
        add_paragraph(&mut task.details, &text(&record["details"]));
        for id in ids(&record["dependencies"]) {
            // `3.2` is a subtask, which is worked as a step of task 3.
            let whole_task = id.split('.').next().unwrap_or_default();
            if task.id.as_deref() != Some(whole_task) {
                task.depends.push(whole_task.to_owned());
            }
        }
        add_steps(&mut task, items(&record["subtasks"]), records);
        records.add(task);
    }
    Ok(())
}

/// Tags are separate lists, often one for each branch, and Task Master works on one at a time.
fn list_in_use<'a>(file: &'a Value, source: &Path, records: &mut Records) -> Result<&'a Value> {
    let mut tags = tags(file);
    let current = current_tag(source)?;
    let tag = match tags[..] {
        [] => return Ok(file),
        [only] => only,
        _ if tags.contains(&current.as_str()) => &current,
        _ if tags.contains(&"master") => "master",
        _ => bail!(wording::no_current_tag(&records.file, &tags)),
    };
    tags.retain(|other| *other != tag);
    if !tags.is_empty() {
        records.warn(wording::other_tags(tag, &tags));
    }
    Ok(&file[tag])
}

/// `.taskmaster/state.json` names it, for `.taskmaster/tasks/tasks.json`.
fn current_tag(source: &Path) -> Result<String> {
    let mut state = Value::Null;
    if source.is_file()
        && let Some(file) = Text::read_if_present(&source.with_file_name("../state.json"))?
    {
        state = serde_json::from_str(&file.body).unwrap_or_default();
    }
    Ok(text(&state["currentTag"]))
}

fn add_steps(task: &mut PlanTask, subtasks: &[Value], records: &mut Records) {
    let mut has_open_step = false;
    for subtask in subtasks {
        let status = records.status(&subtask["status"], task.line);
        let title = subtask.get("title").unwrap_or(subtask);
        let step = format!("Step ({}): {}", status.name(), text(title));
        add_paragraph(&mut task.details, &step);
        if matches!(status, PlanStatus::Pending | PlanStatus::Running) {
            has_open_step = true;
            for key in ["description", "details", "testStrategy"] {
                add_paragraph(&mut task.details, &text(&subtask[key]));
            }
        }
    }
    if task.status == PlanStatus::Done && has_open_step {
        task.status = PlanStatus::Running;
        records.warn(wording::open_steps(task.line));
    }
}
