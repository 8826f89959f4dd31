//! `tao todo`.

mod conflicts;
mod extract;
mod language;
mod list;
mod notes;
mod reminders;
mod run;
mod schedule;
mod sync;
mod sync_property;
mod verbs;
mod with_claude;

use serde_json::Value;

use crate::support::Folder;

const LIST: &str = "contexts/todo/TODO.md";

/// The JSON answer of a `tao todo` command that must succeed.
#[track_caller]
fn todo(project: &Folder, args: &[&str]) -> Value {
    project.json(&[&["todo"], args].concat())
}

#[track_caller]
fn todos(project: &Folder) -> Vec<Value> {
    todo(project, &["list", "--status", "all"])["tasks"]
        .as_array()
        .unwrap()
        .clone()
}

/// Each todo as `id status title`.
#[track_caller]
fn brief(project: &Folder) -> Vec<String> {
    let line = |todo: &Value| {
        ["id", "status", "title"]
            .map(|key| todo[key].as_str().unwrap())
            .join(" ")
    };
    todos(project).iter().map(line).collect()
}

fn edit_by_hand(project: &Folder, from: &str, to: &str) {
    let text = project.read(LIST);
    assert!(text.contains(from), "no {from} in:\n{text}");
    project.write(LIST, text.replacen(from, to, 1));
}

fn today() -> String {
    jiff::Timestamp::now().to_string()[..10].to_owned()
}
