//! The files that a todo names: those that it asks for, and those that it is about.

use std::sync::LazyLock;

use regex::Regex;

use super::item::Todo;
use crate::syntax::paths;

/// The files that must exist before a todo is done, given the files that its work has `changed`.
///
/// A todo with no `output` line may ask for one in words, as one from a phone does. Beside a change to code those words
/// are not trusted, since "Export invoices as out.csv" may say what the program is to do.
pub fn asked_for(todo: &Todo, changed: &[String]) -> Vec<String> {
    if !todo.outputs.is_empty() {
        return todo
            .outputs
            .iter()
            .filter_map(|path| in_project(path))
            .collect();
    }
    if !changed.iter().all(|path| paths::is_document_or_data(path)) {
        return Vec::new();
    }
    let mut asked = asked_in_words(&format!("{}\n{}", todo.title, todo.description));
    // Words may leave a file's folder open, and in Chinese they may run into its name.
    for path in &mut asked {
        let is_it = |made: &&String| paths::file_name(made) == path || path.ends_with(*made);
        if let Some(made) = changed.iter().find(is_it) {
            path.clone_from(made);
        }
    }
    asked
}

fn asked_in_words(text: &str) -> Vec<String> {
    static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?ix)
            (?: \b(?:write|save|export|store)\b [^\n;]*? \b(?:to|into|as) \s
              | \b(?:write|create) \s
              | (?:写|存|保存|整理|记录|汇总|总结|输出|导出)(?:到|入|进|成|为) | 生成 | 创建 | 新建
            )
            \s* [`"'“「]? (?<path> [\w~./-]+? \. [a-z]{2,4} ) (?: [^a-z0-9./-] | \.? $ | \.\s )"#,
        )
        .unwrap()
    });
    let mut asked = Vec::new();
    for request in REQUEST.captures_iter(text) {
        if let Some(path) = in_project(&request["path"])
            && paths::is_document_or_data(&path)
        {
            asked.push(path);
        }
    }
    asked
}

/// Each word of a todo that could be a path. The caller keeps those that are files.
pub fn mentioned(todo: &Todo) -> Vec<String> {
    let is_of_a_path = |c: char| c.is_alphanumeric() || "./_-".contains(c);
    let mut names: Vec<&str> = Vec::new();
    names.extend(todo.context.iter().chain(&todo.outputs).map(String::as_str));
    for text in [&todo.title, &todo.description, &todo.notes] {
        for word in text.split(|c| !is_of_a_path(c)) {
            names.push(word.trim_end_matches('.'));
            // Chinese puts no space around a path.
            names.extend(word.split(|c: char| !c.is_ascii()));
        }
    }
    names.retain(|name| name.contains('.'));
    names.into_iter().filter_map(in_project).collect()
}

/// The path as git names it; `None` if it leads out of the project.
pub fn in_project(path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    if path.starts_with(['/', '~']) || path.contains(":/") {
        return None;
    }
    paths::join("", &path).filter(|path| !path.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_request_for_a_file_is_one() {
        for (words, expected) in [
            (
                "Compare them and save the table to notes/db.md.",
                vec!["notes/db.md"],
            ),
            (
                "Write a summary of in.md to `out/v1.2.md`",
                vec!["out/v1.2.md"],
            ),
            (
                "Create plan.md, then export the rows as rows.csv",
                vec!["plan.md", "rows.csv"],
            ),
            (
                "调研向量库，写到contexts/调研/向量库.md里",
                vec!["contexts/调研/向量库.md"],
            ),
            ("Remove the dead link to old.md", vec![]),
            ("Write an introduction to Node.js", vec![]),
            ("Save it to ~/Desktop/a.md or to https://a.org/b.md", vec![]),
            ("总结 notes/today.md", vec![]),
        ] {
            assert_eq!(asked_in_words(words), expected, "{words}");
        }
    }
}
