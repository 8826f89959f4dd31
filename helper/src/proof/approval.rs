//! When old tests may change: the user has said so, or they only follow a rename.

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::diff::{ChangedFile, Diff, DiffSide, FileRole, lines_not_in};
use crate::syntax::paths;
use crate::syntax::source::declared_names;
use crate::sys::git::{Git, Oid};

/// Whether these words, from the plan and then from the answers, let a task change old tests. The last word on it holds.
/// `None` when they say nothing of it.
pub fn allows_changing_tests(words: &str) -> Option<bool> {
    static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?ix)
              \b(updat|chang|adjust|adapt|rewrit|edit|modify|regenerat)(e|ing)?
                \ ((the|its|their|those|any|all|old|existing|affected)\ )+ (\w+\ )? (tests?|snapshots?|assertions?)\b
            | \b(tests?|snapshots?)\ (may|can|must|should|will|needs?\ to)\ (not\ )?(change|be\ (changed|updated|rewritten))
            | (更新|修改|调整|改写|改)(一下)?(旧|原有|原来|现有|已有|相关|对应)的?(测试|快照|断言)
            | (测试|快照)不?(可以|允许|需要)(改|修改|更新)",
        )
        .unwrap()
    });
    static NEGATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\b(no|not|never|without|avoid|instead|rather|cannot|dont)\b|n['’]t|不|别|勿|禁止|无需").unwrap()
    });
    let mut is_allowed = None;
    for clause in words.split(['.', ';', ',', '\n', '。', '；', '，']) {
        if let Some(found) = CHANGE.find(clause) {
            is_allowed = Some(!NEGATION.is_match(&clause[..found.end()]));
        }
    }
    is_allowed
}

/// Whether any line of a test is gone or different, and not only joined by new ones.
pub fn rewrites_tests(git: &Git, before: &Oid, after: &Oid) -> Result<bool> {
    let files = Diff::read(git, before, after, &[])?.files;
    Ok(files.iter().any(ChangedFile::loses_test_lines))
}

/// Whether the tests differ only in names that the code has given up or taken on, and in their own names.
pub fn only_follows_a_rename(diff: &Diff) -> bool {
    let code = diff
        .files
        .iter()
        .filter(|file| file.role == FileRole::Product);
    let old: HashSet<&str> = code
        .clone()
        .flat_map(|file| &file.old)
        .flat_map(names)
        .collect();
    let new: HashSet<&str> = code.flat_map(|file| &file.new).flat_map(names).collect();
    let (gone, fresh) = (&old - &new, &new - &old);
    if gone.is_empty() || fresh.is_empty() {
        return false;
    }
    diff.files
        .iter()
        .filter(|file| file.changes_tests())
        .all(|file| {
            let mut renamed = &gone | &fresh;
            let functions = file.versions().flat_map(|it| &it.source.functions);
            renamed.extend(functions.filter(|it| it.is_test).map(|it| it.name.as_str()));
            let [old, new] =
                [&file.old_tests, &file.new_tests].map(|tests| without(&renamed, tests));
            lines_not_in(&old, &new).is_empty() && lines_not_in(&new, &old).is_empty()
        })
}

fn names(file: &DiffSide) -> Vec<&str> {
    let mut names = declared_names(&file.source);
    names.push(paths::stem(&file.entry.path));
    names
}

/// The text with one mark in place of each of these names.
fn without(names: &HashSet<&str>, text: &str) -> String {
    let is_between_words = |c: char| !c.is_alphanumeric() && c != '_';
    let mut rest = String::new();
    for piece in text.split_inclusive(is_between_words) {
        let word = piece.trim_end_matches(is_between_words);
        rest += if names.contains(word) { "_" } else { word };
        rest += &piece[word.len()..];
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_about_changing_the_tests_allow_it() {
        for (words, expected) in [
            ("Yes, update the old tests", Some(true)),
            ("Round half up; the existing tests will change", Some(true)),
            ("改成四舍五入，并更新旧测试", Some(true)),
            ("Fix the failing tests", None),
            ("Change add so that the tests pass", None),
            ("Fix it without changing the tests", Some(false)),
            (
                "Update the old tests. No wait: don't change the tests",
                Some(false),
            ),
            ("不要修改现有的测试", Some(false)),
        ] {
            assert_eq!(allows_changing_tests(words), expected, "{words}");
        }
    }
}
