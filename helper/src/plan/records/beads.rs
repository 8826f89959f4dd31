//! beads' `issues.jsonl`.

use std::collections::HashMap;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use super::record::{Records, add_paragraph, items, priority, text};
use crate::plan::task::PlanStatus;
use crate::sys::text::clip;

/// The types in which beads and its agents keep their own books.
const NOT_WORK: [&str; 9] = [
    "message",
    "event",
    "molecule",
    "gate",
    "agent",
    "role",
    "rig",
    "convoy",
    "merge-request",
];
/// Deeper than any real nesting. It ends a chain of parents that runs in a circle.
const MOST_ANCESTORS: usize = 16;
const MOST_PARENT_CHARS: usize = 1500;

pub fn is_issue(record: &Value) -> bool {
    record["id"].is_string() && record["title"].is_string() && record["status"].is_string()
}

pub fn read(records_in_file: &[Value], records: &mut Records) -> Result<()> {
    let mut issues: Vec<&Value> = records_in_file.iter().collect();
    // An export also holds memories and the like, each with its `_type`.
    issues.retain(|issue| issue.get("_type").is_none_or(|kind| kind == "issue"));
    issues.retain(|issue| issue["status"] != "tombstone");
    issues.sort_by_key(|issue| priority(issue));
    let family = Family::of(&issues);
    for issue in issues {
        let is_bookkeeping = NOT_WORK.iter().any(|kind| issue["issue_type"] == *kind);
        if is_bookkeeping || issue["status"] == "pinned" || family.is_only_a_group(id(issue)) {
            continue;
        }
        let mut task = records.task(issue)?;
        task.status = match issue["status"].as_str() {
            Some("hooked") => PlanStatus::Running,
            _ => records.status(&issue["status"], task.line),
        };
        if !task.status.is_closed() && is_put_off(issue) {
            task.status = PlanStatus::Blocked;
        }
        task.acceptance = text(&issue["acceptance_criteria"]);
        for key in ["design", "notes"] {
            add_paragraph(&mut task.details, &text(&issue[key]));
        }
        if let Some(parent) = family.ancestors(issue).next() {
            let whole = format!(
                "{}\n{}",
                text(&parent["title"]),
                text(&parent["description"])
            );
            let whole = clip(whole.trim_end(), MOST_PARENT_CHARS);
            add_paragraph(&mut task.details, &format!("This is one part of: {whole}"));
        }
        task.depends = family.prerequisites(issue);
        records.add(task);
    }
    Ok(())
}

/// Until a date, or unless another issue fails.
fn is_put_off(issue: &Value) -> bool {
    let until = text(&issue["defer_until"]).parse::<Timestamp>();
    until.is_ok_and(|until| until > Timestamp::now())
        || links(issue, "conditional-blocks").next().is_some()
}

fn id(issue: &Value) -> &str {
    issue["id"].as_str().unwrap_or_default()
}

/// The IDs that an issue links to in one way. Most ways, such as `related`, hold nothing up.
fn links<'a>(issue: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a str> {
    let all = items(&issue["dependencies"]).iter();
    all.filter(move |link| link["type"] == kind)
        .filter_map(|link| link["depends_on_id"].as_str())
}

/// Which issues are parts of which.
struct Family<'a> {
    by_id: HashMap<&'a str, &'a Value>,
    descendants: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Family<'a> {
    fn of(issues: &[&'a Value]) -> Self {
        let mut family = Self {
            by_id: issues.iter().map(|&issue| (id(issue), issue)).collect(),
            descendants: HashMap::new(),
        };
        for &issue in issues {
            for ancestor in family.ancestors(issue).collect::<Vec<_>>() {
                let parts = family.descendants.entry(id(ancestor)).or_default();
                parts.push(id(issue));
            }
        }
        family
    }

    /// The nearest first.
    fn ancestors(&self, issue: &'a Value) -> impl Iterator<Item = &'a Value> {
        let parent = |child: &&'a Value| {
            let parent_id = links(child, "parent-child").next()?;
            self.by_id.get(parent_id).copied()
        };
        std::iter::successors(parent(&issue), parent).take(MOST_ANCESTORS)
    }

    fn parts(&self, id: &str) -> &[&'a str] {
        self.descendants.get(id).map_or(&[], Vec::as_slice)
    }

    /// An epic's work is that of its parts.
    fn is_only_a_group(&self, id: &str) -> bool {
        !self.parts(id).is_empty() && self.by_id[id]["issue_type"] == "epic"
    }

    /// An issue waits for its own parts, for what blocks it, and for what blocks the issues that it is a part of.
    fn prerequisites(&self, issue: &'a Value) -> Vec<String> {
        let mut found = self.parts(id(issue)).to_vec();
        let lineage: Vec<&Value> = [issue].into_iter().chain(self.ancestors(issue)).collect();
        for &holder in &lineage {
            for blocker in links(holder, "blocks").chain(links(holder, "waits-for")) {
                // People also use `blocks` to say that one issue is a part of another, in either direction.
                let is_kin = self.parts(id(holder)).contains(&blocker)
                    || lineage.iter().any(|member| id(member) == blocker);
                if !is_kin {
                    found.push(blocker);
                    found.extend(self.parts(blocker));
                }
            }
        }
        found.retain(|id| !self.is_only_a_group(id));
        found.into_iter().map(str::to_owned).collect()
    }
}
