//! Backlog.md's task files. Each is one task: YAML front matter, and then sections of Markdown.

use anyhow::{Result, bail};
use serde_json::Value;

use super::record::{Records, ids};
use crate::plan::blocks::{self, BlockKind};
use crate::plan::id_index::sort_key;
use crate::plan::parsed::Plan;
use crate::plan::task::PlanTask;
use crate::plan::words::{self, Topic};
use crate::plan::{context, wording};

/// A decision record or a plan of many tasks can have an ID, a title and a status too.
pub fn is_task_file(text: &str) -> bool {
    let front = blocks::front_matter(text);
    let value = |key: &str| {
        let mut lines = front.lines();
        lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))
    };
    let has_task_id =
        value("id").is_some_and(|id| words::TASK.starts(id.trim_start_matches([' ', '"', '\''])));
    let has_backlog_keys = ["id", "created_date", "dependencies"]
        .iter()
        .all(|key| value(key).is_some());
    value("title").is_some() && (has_task_id || has_backlog_keys)
}

/// `files` are names with their texts. Those that are no task files, such as a README, are passed over.
pub fn read(files: &[(String, String)]) -> Result<Plan> {
    let mut records = Records::default();
    let mut files: Vec<_> = files
        .iter()
        .filter(|(_, text)| is_task_file(text))
        .collect();
    files.sort_by_cached_key(|(name, _)| sort_key(name));
    for (name, text) in &files {
        records.file.clone_from(name);
        let front = front_matter(text, name)?;
        let mut task = records.task(&front)?;
        task.status = records.status(&front["status"], task.line);
        task.depends = ids(&front["dependencies"]);
        read_body(text, &mut task);
        records.add(task);
    }
    // What is wrong between tasks is in no one file.
    if let [(name, _), _, ..] = files[..]
        && let Some(folder) = std::path::Path::new(name).parent()
    {
        records.file = folder.display().to_string();
    }
    records.into_plan()
}

/// Only the keys that tao needs are parsed: Backlog.md itself accepts `assignee: @name`, which is not YAML.
fn front_matter(text: &str, name: &str) -> Result<Value> {
    let mut yaml = String::new();
    let mut is_needed = false;
    for line in blocks::front_matter(text).lines() {
        if line.starts_with(char::is_alphabetic) || line.starts_with("---") {
            let key = line.split(':').next().unwrap_or_default();
            is_needed = ["id", "title", "status", "dependencies"].contains(&key);
        }
        // An empty line in place of the others keeps an error's line right.
        yaml += if is_needed { line } else { "" };
        yaml.push('\n');
    }
    match serde_yaml::from_str(&yaml) {
        Ok(front) => Ok(front),
        Err(error) => {
            let line = error.location().map_or(1, |place| place.line());
            bail!(wording::malformed(name, line, "YAML", &error))
        }
    }
}

/// The criteria are the task's acceptance, and every other section is its details.
fn read_body(text: &str, task: &mut PlanTask) {
    let mut in_criteria = false;
    let mut last_line = 0;
    for block in blocks::scan(text).0 {
        if let BlockKind::Heading(..=2) = block.kind {
            in_criteria = context::topic_named(block.text) == Some(Topic::Criteria);
            if in_criteria {
                continue;
            }
        }
        let part = if in_criteria {
            &mut task.acceptance
        } else {
            &mut task.details
        };
        if !part.is_empty() {
            let is_new_paragraph = block.number > last_line + 1 && !in_criteria;
            part.push_str(if is_new_paragraph { "\n\n" } else { "\n" });
        }
        part.push_str(block.line.trim_end());
        last_line = block.number;
    }
}
