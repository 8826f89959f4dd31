//! What the sweep says to people: the evidence for a finding, and notes on what it could not see.

use crate::sys::git::Oid;
use crate::sys::problem;
use crate::sys::text::{Language, Phrase, clip, counted, phrase};

pub fn no_history() -> Phrase {
    phrase!(
        "no git history here, so paths and identifiers were not checked",
        "这里没有 git 历史，所以没有检查路径和标识符"
    )
}

pub fn shallow_clone() -> Phrase {
    phrase!(
        "this clone is shallow, so what went before its first commit is not found",
        "这是浅克隆，最早一次提交之前删掉的东西查不出来"
    )
}

pub fn unreadable(error: &anyhow::Error) -> Phrase {
    let cause = problem::say(error, Language::Zh);
    phrase!("not read: {error:#}", "未能读取：{cause}")
}

pub fn not_in_memory() -> Phrase {
    phrase!(
        "the index lists it, and memory has no such file",
        "索引里有它，但记忆目录里没有这个文件"
    )
}

pub fn relative_date() -> Phrase {
    phrase!(
        "relative to a day that the reader cannot know; write the date",
        "日后无法看出这是哪一天，请写明日期"
    )
}

pub fn never_existed(path: &str) -> Phrase {
    phrase!("there is no {path}", "{path} 不存在")
}

pub fn too_short(file: &str, count: usize) -> Phrase {
    let lines = counted(count, "line");
    phrase!("{file} has only {lines}", "{file} 只有 {count} 行")
}

pub fn no_script(file: &str, name: &str) -> Phrase {
    phrase!("{file} has no `{name}`", "{file} 里没有 `{name}`")
}

// The rest are events, which `in_commit` or `uncommitted` completes.

/// `written` is the path as the page has it.
pub fn path_removed(path: &str, written: &str, moved: bool) -> Phrase {
    match (path == written, moved) {
        (true, true) => phrase!("it moved", "已移走"),
        (true, false) => phrase!("it was deleted", "已删除"),
        (false, true) => phrase!("{path} moved", "{path} 已移走"),
        (false, false) => phrase!("{path} was deleted", "{path} 已删除"),
    }
}

pub fn heading_lost(page: &str) -> Phrase {
    phrase!("{page} lost that heading", "{page} 里已没有这个标题")
}

pub fn script_lost(file: &str, name: &str) -> Phrase {
    phrase!("{file} lost `{name}`", "{file} 里已没有 `{name}`")
}

pub fn source_changed(source: &str) -> Phrase {
    phrase!("{source} has changed since, last", "{source} 后来又改过")
}

pub fn name_removed(file: &str) -> Phrase {
    phrase!(
        "no code has it; it left {file}",
        "代码里已没有这个名字，它原先在 {file}"
    )
}

pub fn in_commit(event: &Phrase, commit: &Oid, subject: &str) -> Phrase {
    let (Phrase { english, chinese }, commit, subject) = (event, commit.short(), clip(subject, 50));
    phrase!(
        "{english} in {commit} \"{subject}\"",
        "{chinese}，见提交 {commit}“{subject}”"
    )
}

pub fn uncommitted(Phrase { english, chinese }: &Phrase) -> Phrase {
    phrase!(
        "{english} in the working tree, not yet committed",
        "{chinese}（改动尚未提交）"
    )
}

pub fn now_at(Phrase { english, chinese }: &Phrase, path: &str) -> Phrase {
    phrase!("{english}; now {path}", "{chinese}；现在位于 {path}")
}
