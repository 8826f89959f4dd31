//! Standup's reports as text, in the language that the command has chosen.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use super::facts::{BranchContent, BranchFacts, BranchPair, Facts};
use super::prs::PullRow;
use super::trial::{MergeOutcome, MergeStep, StandupDelivery, TrialReport};
use super::wording::EARLIER_MERGES;
use super::worktrees::WorktreeRow;
use crate::sys::git::Oid;
use crate::sys::language;
use crate::sys::text::{
    Language, Phrase, counted, first_few, last_part, one_line, phrase, say, sayln,
};

const SHOWN_PAIRS: usize = 20;
const SHOWN_OUTPUT_BYTES: usize = 1200;

impl Display for WorktreeRow {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let language = language::of_the_command();
        let (age, path) = (self.age.say(language), self.path.display());
        write!(f, "{age:8}\t{}\t{path}", self.branch)?;
        if self.detached {
            f.write_str(language.pick("  (detached)", "  （不在分支上）"))?;
        }
        if self.current {
            f.write_str(language.pick("  (current)", "  （当前）"))?;
        }
        Ok(())
    }
}

impl Display for PullRow {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let language = language::of_the_command();
        let (age, title) = (self.age.say(language), one_line(&self.title));
        write!(f, "#{}\t{age:8}\t{}\t{title}", self.number, self.branch)?;
        if self.is_draft {
            f.write_str(language.pick(" [draft]", " [草稿]"))?;
        }
        Ok(())
    }
}

/// `{:#}` is for the room, and leaves out the command that only the host should run.
impl Display for Facts {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (language, target) = (language::of_the_command(), &self.target);
        if f.alternate() {
            sayln!(f, language, "Facts from git:\n", "git 给出的事实：\n")?;
        }
        for branch in &self.branches {
            let (mut name, content) = (branch.work.name.clone(), content(branch, language));
            if branch.work.midway {
                name += &format!(" ({})", midway().say(language));
            }
            sayln!(f, language, "- {name}: {content}", "- {name}：{content}")?;
            write_secrets(f, &branch.work.secrets)?;
        }
        let mut clean: Vec<_> = self.overlaps.iter().collect();
        clean.retain(|pair| {
            self.conflicts
                .iter()
                .all(|it| (&it.a, &it.b) != (&pair.a, &pair.b))
        });
        write_pairs(
            f,
            phrase!("conflicts", "冲突"),
            self.conflicts.iter().collect(),
        )?;
        write_pairs(
            f,
            phrase!("same files, merging cleanly", "改了相同文件但不冲突"),
            clean,
        )?;
        let Some(next) = &self.next else {
            return sayln!(
                f,
                language,
                "there is nothing to merge into {target}",
                "没有要合入 {target} 的内容"
            );
        };
        let order = self.order.join(language.pick(", then ", "、"));
        sayln!(
            f,
            language,
            "proposal: into {target}, merge {order}",
            "建议：把 {order} 依次合入 {target}"
        )?;
        if !f.alternate() {
            sayln!(f, language, "next: {next}", "下一步：{next}")?;
        }
        Ok(())
    }
}

fn write_pairs(f: &mut Formatter, title: Phrase, pairs: Vec<&BranchPair>) -> fmt::Result {
    let language = language::of_the_command();
    let title = title.say(language);
    if pairs.is_empty() {
        return sayln!(f, language, "{title}: none", "{title}：无");
    }
    sayln!(f, language, "{title}:", "{title}：")?;
    for BranchPair { a, b, paths } in pairs.iter().take(SHOWN_PAIRS) {
        write_list(f, phrase!("- {a} and {b}", "- {a} 与 {b}"), paths)?;
    }
    if let more @ 1.. = pairs.len().saturating_sub(SHOWN_PAIRS) {
        sayln!(
            f,
            language,
            "- {more} more; use --json",
            "- 还有 {more} 对，用 --json 查看"
        )?;
    }
    Ok(())
}

fn content(branch: &BranchFacts, language: Language) -> String {
    if let Some(other) = &branch.contained_in {
        return say!(
            language,
            "already contained in {other}",
            "已包含在 {other} 里"
        );
    }
    let mut kind = match branch.kind {
        BranchContent::Code => say!(language, "code", "代码"),
        BranchContent::Documents => say!(language, "documents only", "只有文档"),
        BranchContent::Empty | BranchContent::Contained => {
            return say!(language, "empty", "没有改动");
        }
        BranchContent::Unrelated => {
            return say!(
                language,
                "shares no history with the target",
                "与目标分支没有共同历史"
            );
        }
    };
    if branch.uncommitted {
        kind += language.pick(", with uncommitted work", "，含未提交的改动");
    }
    let count = branch.files.len();
    let (files, paths) = (
        counted(count, "file"),
        first_few(&Vec::from_iter(branch.files.clone())),
    );
    let (base, commit) = (
        branch.base.as_ref().map_or("", Oid::short),
        branch.work.commit.short(),
    );
    say!(
        language,
        "{kind}; {files} ({paths}); git diff {base} {commit}",
        "{kind}；{count} 个文件（{paths}）；git diff {base} {commit}"
    )
}

impl Display for TrialReport {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (language, target) = (language::of_the_command(), &self.target);
        match &self.check {
            Some(check) => sayln!(
                f,
                language,
                "trial into {target}, checked with `{check}`",
                "试合并到 {target}，检查命令是 `{check}`"
            )?,
            None => sayln!(f, language, "trial into {target}", "试合并到 {target}")?,
        }
        for (number, step) in (1..).zip(&self.steps) {
            let (branch, outcome) = (&step.branch, outcome(step, target, language));
            sayln!(
                f,
                language,
                "{number}. {branch}: {outcome}",
                "{number}. {branch}：{outcome}"
            )?;
            write_details(f, step, language)?;
        }
        if let Some(receipt) = self.failed.as_ref().and_then(|step| step.receipt.as_ref()) {
            for line in last_part(&receipt.output, SHOWN_OUTPUT_BYTES)
                .trim()
                .lines()
            {
                writeln!(f, "    {line}")?;
            }
        }
        let uncommitted = phrase!(
            "includes the uncommitted and untracked files of these members",
            "包含这些成员未提交和未跟踪的文件"
        );
        write_list(f, uncommitted, &self.uncommitted)?;
        write_secrets(f, &self.secrets)?;
        write_dropped(f, &self.dropped)?;
        let rewritten = phrase!(
            "so the result has copies of the commits of these, which git will not list as merged",
            "因此结果里是这些分支的提交的副本，git 不会把原分支算作已合并"
        );
        write_list(f, rewritten, &self.rewritten)?;
        write_list(f, midway(), &self.midway)?;

        let (kept, next) = (self.kept.as_deref().unwrap_or(""), &self.next);
        let Some(worktree) = self.worktree.as_deref().map(Path::display) else {
            return sayln!(
                f,
                language,
                "kept as {kept}\non the user's word: tao standup deliver, with --into BRANCH for another than {target}",
                "结果保存在 {kept}\n用户同意后运行 tao standup deliver；不想交付到 {target} 就加上 --into 分支名"
            );
        };
        if self
            .failed
            .as_ref()
            .is_some_and(MergeStep::blames_the_target)
        {
            return sayln!(
                f,
                language,
                "no member is to blame: name a check that passes on {target}, or put first a member that mends it\n\
                 only if the user wants {target} mended here, edit the files in {worktree} and use --continue\n\
                 next: {next}",
                "这不是成员的问题：请换一个在 {target} 上能通过的检查命令，或者把能修好它的成员排在最前面\n\
                 只有用户想在这里修复 {target} 时，才编辑 {worktree} 里的文件并使用 --continue\n\
                 下一步：{next}"
            );
        }
        sayln!(
            f,
            language,
            "to mend it, edit the files in {worktree} (no git commands needed)\n\
             to give up, use --abort; a new trial also replaces this one\n\
             next: {next}",
            "要修复，直接编辑 {worktree} 里的文件（不需要 git 命令）\n\
             要放弃，用 --abort；重新试合并也会取代这一次\n\
             下一步：{next}"
        )
    }
}

fn outcome(step: &MergeStep, target: &str, language: Language) -> String {
    let summary = step
        .receipt
        .as_ref()
        .map(|receipt| receipt.summary(language))
        .unwrap_or_default();
    let merged = if step.fixed {
        language.pick("merged with a fix", "已合并并修复")
    } else if step.has_edits() {
        language.pick("conflict resolved", "冲突已解决")
    } else {
        language.pick("merges cleanly", "合并无冲突")
    };
    let paths = first_few(&step.paths);
    match step.result {
        MergeOutcome::Passed => say!(
            language,
            "{merged}, check passes ({summary})",
            "{merged}，检查通过（{summary}）"
        ),
        MergeOutcome::Unchecked => say!(
            language,
            "{merged}, NOT CHECKED: no check was found; name one with --check",
            "{merged}，【未检查】没有找到检查命令，请用 --check 指定"
        ),
        MergeOutcome::Conflict => say!(
            language,
            "CONFLICT in {paths}; between markers, its side is the lower one",
            "【冲突】{paths}；冲突标记的下半部分来自这个分支"
        ),
        MergeOutcome::Broken => say!(
            language,
            "{merged}, but BREAKS the check ({summary})",
            "{merged}，但【合并后检查失败】（{summary}）"
        ),
        MergeOutcome::TargetBroken => say!(
            language,
            "{merged}; the check FAILS ({summary}), as it does on {target} alone",
            "{merged}；【检查本来就失败】（{summary}），单独检查 {target} 也是如此"
        ),
    }
}

/// The edits that came from an earlier trial, and the conflicts that have no markers.
fn write_details(f: &mut Formatter, step: &MergeStep, language: Language) -> fmt::Result {
    let remembered = phrase!(
        "   edited as in an earlier trial",
        "   沿用上次试合并时的改法"
    );
    write_list(f, remembered, &step.remembered)?;
    let state = match step.result {
        MergeOutcome::Conflict => {
            language.pick("has no markers, and stands", "没有冲突标记，目前是")
        }
        _ => language.pick("was kept", "保留了"),
    };
    for file in &step.unmarked {
        let mut side = match file.side.as_deref() {
            Some(EARLIER_MERGES) => say!(language, "in {EARLIER_MERGES}", "此前合并出的版本"),
            Some(side) => say!(language, "in {side}", " {side} 的版本"),
            None => say!(language, "git left it", " git 留下的版本"),
        };
        if file.deleted {
            side += language.pick(": deleted", "：已删除");
        }
        let path = one_line(&file.path);
        sayln!(
            f,
            language,
            "   {path} {state} as {side}",
            "   {path} {state}{side}"
        )?;
    }
    Ok(())
}

impl Display for StandupDelivery {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let language = language::of_the_command();
        let (branch, commit) = (&self.branch, self.commit.short());
        sayln!(
            f,
            language,
            "delivered to {branch}, now at {commit}",
            "已交付到 {branch}，最新提交是 {commit}"
        )?;
        if let Some(worktree) = &self.worktree {
            let worktree = worktree.display();
            sayln!(f, language, "worktree: {worktree}", "工作树：{worktree}")?;
        }
        if self.check.is_none() {
            sayln!(
                f,
                language,
                "NOT CHECKED: the trial had no check",
                "【未检查】试合并时没有检查命令"
            )?;
        }
        write_dropped(f, &self.dropped)?;
        let newer = phrase!(
            "changed since the trial, and that newer work is not included",
            "这些成员在试合并之后又有改动，新的改动不在结果里"
        );
        write_list(f, newer, &self.newer)?;
        let staged = phrase!(
            "what was staged and then edited again is kept as",
            "暂存后又被改过的那一版保存在"
        );
        write_list(f, staged, self.staged.as_slice())
    }
}

/// A line with a label and the first few names, or nothing when there are none.
fn write_list(f: &mut Formatter, label: Phrase, names: &[String]) -> fmt::Result {
    if names.is_empty() {
        return Ok(());
    }
    let language = language::of_the_command();
    let (label, names) = (label.say(language), first_few(names));
    sayln!(f, language, "{label}: {names}", "{label}：{names}")
}

fn write_secrets(f: &mut Formatter, paths: &[String]) -> fmt::Result {
    write_list(
        f,
        phrase!("  left out as secrets", "  疑似密钥，已排除"),
        paths,
    )
}

fn write_dropped(f: &mut Formatter, paths: &[String]) -> fmt::Result {
    let label = phrase!(
        "dropped from the result and its history",
        "已从结果及其历史中剔除"
    );
    write_list(f, label, paths)
}

fn midway() -> Phrase {
    phrase!(
        "in the middle of a merge or rebase, so only its committed work counts",
        "正在合并或变基，所以只算已提交的部分"
    )
}
