//! A repository's Markdown, and which of its tasks count.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::plan::{
    self, Lists, Plan, PlanContext, PlanTask, Shape, TaskField, TaskKind, TaskSpans, WorkerRole,
};
use crate::syntax::paths;
use crate::sys::file::Text;
use crate::sys::git::Git;
use crate::sys::{home, settings};

/// Where the skill writes a plan.
pub const PLAN: &str = "docs/loop-plan.md";

/// Folders of other people's work, or of work that is only for show, besides vendored code and fixtures.
const FOREIGN: [&str; 9] = [
    "pods", "external", "example", "examples", "sample", "samples", "archive", "archived", "归档",
];
const TEMPLATE: [&str; 4] = ["template", "templates", "模板", "模版"];
const PLAN_NAMES: [&str; 8] = [
    "plan", "plans", "tasks", "todo", "计划", "规划", "任务", "待办",
];
/// A plan of one of these is a procedure for people, and no list of work.
const PROCEDURES: [&str; 8] = [
    "test", "release", "deploy", "rollback", "测试", "发布", "上线", "回滚",
];

/// What a file's name says of it. Files are read in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DocumentKind {
    LoopPlan,
    Plan,
    /// Only its tables with an ID or a Status column count, and no command in them is run.
    Other,
}

impl DocumentKind {
    pub fn of(path: &str) -> Self {
        let path = path.to_lowercase();
        let name = path.rsplit('/').next().unwrap_or_default();
        if name.contains("loop-plan") || name.contains("推进计划") {
            Self::LoopPlan
        } else if says(name, &PLAN_NAMES) && !says(name, &PROCEDURES) {
            Self::Plan
        } else {
            Self::Other
        }
    }
}

/// Whether a name has one of these words in it. Chinese puts nothing between its words.
fn says(name: &str, words: &[&str]) -> bool {
    let mut parts = name.split(|c: char| !c.is_ascii_alphabetic());
    parts.any(|part| words.contains(&part))
        || words
            .iter()
            .any(|word| !word.is_ascii() && name.contains(word))
}

/// The project's own Markdown files, committed or not, plan files first.
pub fn list(git: &Git) -> Result<Vec<String>> {
    let mut paths = git.list(&[
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
        ":(icase)*.md",
        ":(icase)*.markdown",
        ":(exclude,attr:linguist-vendored)",
    ])?;
    let todo_list = todo_list(git.dir())?;
    paths.retain(|path| {
        let file = git.file(path);
        // A link repeats another file or leads out of the checkout.
        is_own(path) && file.is_file() && !file.is_symlink() && todo_list != Some(file)
    });
    paths.sort_by_cached_key(|path| (DocumentKind::of(path), path != PLAN, path.clone()));
    paths.dedup();
    Ok(paths)
}

/// Where the settings put the todo skill's list, if not in its usual folder.
fn todo_list(root: &Path) -> Result<Option<PathBuf>> {
    #[derive(Deserialize)]
    struct TodoSettings {
        file: Option<PathBuf>,
    }
    let TodoSettings { file } = settings::section(root, "todo")?;
    Ok(file.map(|file| root.join(home::expand(file))))
}

fn is_own(path: &str) -> bool {
    let is_foreign = |part: &str| {
        (part.starts_with('.') && part != ".kiro")
            || FOREIGN.contains(&part)
            || says(part, &TEMPLATE)
    };
    !paths::is_vendored(path)
        && !paths::is_fixture(path)
        // The user runs those todos one by one, and some are not work for an agent at all.
        && !format!("/{path}").contains("/contexts/todo/")
        && !path.to_lowercase().split('/').any(is_foreign)
}

pub struct Document {
    pub path: String,
    pub kind: DocumentKind,
    pub text: Text,
    pub plan: Plan,
}

impl Document {
    pub fn parse(path: &str, text: Text) -> Result<Self> {
        let kind = DocumentKind::of(path);
        let mut plan = plan::read(&text.body, path, Lists::Ignore)?;
        // The prose around a table in a README or the like was not written for its tasks.
        if kind == DocumentKind::Other {
            plan.context = PlanContext::default();
        }
        plan.context.path = Some(path.to_owned());
        plan.state_the_order();
        Ok(Self {
            path: path.to_owned(),
            kind,
            text,
            plan,
        })
    }

    /// `None` when the file is gone or holds no task.
    pub fn read(root: &Path, path: &str) -> Result<Option<Self>> {
        let text = Text::read_if_present(&root.join(path))?.unwrap_or_default();
        let document = Self::parse(path, text)?;
        if !document.plan.tasks.iter().any(|task| document.counts(task)) {
            return Ok(None);
        }
        document.plan.runnable()?;
        Ok(Some(document))
    }

    fn counts(&self, task: &PlanTask) -> bool {
        let TaskSpans {
            id, title, fields, ..
        } = &task.source;
        let has_status = fields
            .iter()
            .any(|stated| stated.field == TaskField::Status);
        // An ID in a cell of its own, which a name such as SST-2 in the first column is not.
        let between = self
            .text
            .body
            .get(id.end.min(title.end)..id.start.max(title.start))
            .unwrap_or_default();
        let has_id = task.id.is_some() && !title.is_empty() && between.contains(['|', '｜']);
        self.kind != DocumentKind::Other || (task.shape == Shape::Table && (has_id || has_status))
    }

    /// The tasks that count, numbered, each with its place in the plan.
    pub fn tasks(&self) -> Vec<(usize, PlanTask)> {
        let mut tasks: Vec<_> = self.plan.numbered().into_iter().enumerate().collect();
        tasks.retain(|(_, task)| self.counts(task));
        for (_, task) in &mut tasks {
            if task.kind == TaskKind::Change
                && matches!(task.role, WorkerRole::Verifier | WorkerRole::Reviewer)
            {
                task.kind = TaskKind::Review;
            }
            if self.kind == DocumentKind::Other {
                task.left = None;
                if let Some(check) = task.check.take() {
                    task.acceptance += &format!(" {check}");
                }
            }
        }
        tasks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_whether_a_file_is_a_plan() {
        for plan in [
            "PLAN.md",
            "docs/fix_plan.md",
            "TODO.md",
            "specs/001-login/tasks.md",
            "docs/开发计划.md",
        ] {
            assert_eq!(DocumentKind::of(plan), DocumentKind::Plan, "{plan}");
        }
        for other in [
            "README.md",
            "docs/explanation.md",
            "plans/notes.md",
            "test-plan.md",
            "docs/上线计划.md",
        ] {
            assert_eq!(DocumentKind::of(other), DocumentKind::Other, "{other}");
        }
    }
}
