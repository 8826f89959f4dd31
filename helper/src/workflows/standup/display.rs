//! Standup's reports as text, in the language that the command has chosen.

use std::fmt::{self, Display, Formatter};

use super::facts::{BranchContent, BranchFacts, BranchPair, Facts};
use super::prs::PullRow;
use super::trial::{MergeOutcome, MergeStep, StandupDelivery, TrialReport};
use super::wording::EARLIER_MERGES;
use super::worktrees::WorktreeRow;
use crate::sys::git::Oid;
use crate::sys::language;
use crate::sys::text::{Language, counted, last_part, one_line, say, sayln};

const SHOWN_PAIRS: usize = 20;
const SHOWN_PATHS: usize = 5;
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
            let (name, content) = (
                name_with_cautions(branch, language),
                content(branch, language),
            );
            sayln!(f, language, "- {name}: {content}", "- {name}：{content}")?;
        }
        let is_clean = |pair: &&BranchPair| {
            !self
                .conflicts
                .iter()
                .any(|other| other.a == pair.a && other.b == pair.b)
        };
        let title = language.pick("conflicts", "冲突");
        write_pairs(f, title, self.conflicts.iter().collect(), language)?;
        let title = language.pick("same files, merging cleanly", "改了相同文件但不冲突");
        write_pairs(
            f,
            title,
            self.overlaps.iter().filter(is_clean).collect(),
            language,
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

fn write_pairs(
    f: &mut Formatter,
    title: &str,
    pairs: Vec<&BranchPair>,
    language: Language,
) -> fmt::Result {
    if pairs.is_empty() {
        return sayln!(f, language, "{title}: none", "{title}：无");
    }
    sayln!(f, language, "{title}:", "{title}：")?;
    for BranchPair { a, b, paths } in pairs.iter().take(SHOWN_PAIRS) {
        let paths = some_of(paths, language);
        sayln!(
            f,
            language,
            "- {a} and {b}: {paths}",
            "- {a} 与 {b}：{paths}"
        )?;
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

fn midway(language: Language) -> &'static str {
    language.pick(
        "in the middle of a merge or rebase, so only its committed work counts",
        "正在合并或变基，所以只算已提交的部分",
    )
}

fn name_with_cautions(branch: &BranchFacts, language: Language) -> String {
    let mut name = branch.name.clone();
    if branch.midway {
        let midway = midway(language);
        name += &say!(language, " ({midway})", "（{midway}）");
    }
    if !branch.secrets.is_empty() {
        let secrets = some_of(&branch.secrets, language);
        name += &say!(
            language,
            " (left out as secrets: {secrets})",
            "（疑似密钥，已排除：{secrets}）"
        );
    }
    name
}

fn content(branch: &BranchFacts, language: Language) -> String {
    let mut kind = match branch.kind {
        BranchContent::Code => say!(language, "code", "代码"),
        BranchContent::Documents => say!(language, "documents only", "只有文档"),
        BranchContent::Empty => return say!(language, "empty", "没有改动"),
        BranchContent::Unrelated => {
            return say!(
                language,
                "shares no history with the target",
                "与目标分支没有共同历史"
            );
        }
        BranchContent::Contained => {
            let other = branch.contained_in.as_deref().unwrap_or("");
            return say!(
                language,
                "already contained in {other}",
                "已包含在 {other} 里"
            );
        }
    };
    if branch.uncommitted {
        kind += language.pick(", with uncommitted work", "，含未提交的改动");
    }
    let count = branch.files.len();
    let (files, paths) = (counted(count, "file"), some_of(&branch.files, language));
    let (base, commit) = (
        branch.base.as_ref().map_or("", Oid::short),
        branch.commit.short(),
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
        self.write_contents(f, language)?;
        if let Some(kept) = &self.kept {
            return sayln!(
                f,
                language,
                "kept as {kept}\non the user's word: tao standup deliver, with --into BRANCH for another than {target}",
                "结果保存在 {kept}\n用户同意后运行 tao standup deliver；不想交付到 {target} 就加上 --into 分支名"
            );
        }
        if let Some(worktree) = &self.worktree {
            let worktree = worktree.display();
            sayln!(
                f,
                language,
                "to mend it, edit the files in {worktree} (no git commands needed)\n\
                 to give up, use --abort; a new trial also replaces this one",
                "要修复，直接编辑 {worktree} 里的文件（不需要 git 命令）\n\
                 要放弃，用 --abort；重新试合并也会取代这一次"
            )?;
        }
        let next = &self.next;
        sayln!(f, language, "next: {next}", "下一步：{next}")
    }
}

impl TrialReport {
    /// What is in the merges that one might not expect, and what is not.
    fn write_contents(&self, f: &mut Formatter, language: Language) -> fmt::Result {
        if !self.uncommitted.is_empty() {
            let names = listed(&self.uncommitted, language);
            sayln!(
                f,
                language,
                "includes the uncommitted and untracked files of {names}",
                "包含 {names} 里未提交和未跟踪的文件"
            )?;
        }
        if !self.secrets.is_empty() {
            let secrets = some_of(&self.secrets, language);
            sayln!(
                f,
                language,
                "left out as secrets: {secrets}",
                "疑似密钥，已排除：{secrets}"
            )?;
        }
        write_dropped(f, &self.dropped, language)?;
        if !self.rewritten.is_empty() {
            let names = listed(&self.rewritten, language);
            sayln!(
                f,
                language,
                "so the result has copies of the commits of {names}, which git will not list as merged",
                "因此结果里是 {names} 的提交的副本，git 不会把原分支算作已合并"
            )?;
        }
        for name in &self.midway {
            let midway = midway(language);
            sayln!(f, language, "{name} is {midway}", "{name} {midway}")?;
        }
        Ok(())
    }
}

fn write_dropped(f: &mut Formatter, dropped: &[String], language: Language) -> fmt::Result {
    if dropped.is_empty() {
        return Ok(());
    }
    let paths = some_of(dropped, language);
    sayln!(
        f,
        language,
        "dropped from the result and its history: {paths}",
        "已从结果及其历史中剔除：{paths}"
    )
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
        MergeOutcome::Conflict => {
            let paths = some_of(&step.paths, language);
            say!(
                language,
                "CONFLICT in {paths}; between markers, its side is the lower one",
                "【冲突】{paths}；冲突标记的下半部分来自这个分支"
            )
        }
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
    if !step.remembered.is_empty() {
        let paths = some_of(&step.remembered, language);
        sayln!(
            f,
            language,
            "   edited as in an earlier trial: {paths}",
            "   沿用上次试合并时的改法：{paths}"
        )?;
    }
    let state = match step.result {
        MergeOutcome::Conflict => {
            language.pick("has no markers, and stands", "没有冲突标记，目前是")
        }
        _ => language.pick("was kept", "保留了"),
    };
    for file in &step.unmarked {
        let side = match file.side.as_deref() {
            Some(EARLIER_MERGES) => say!(language, "in {EARLIER_MERGES}", "此前合并出的版本"),
            Some(side) => say!(language, "in {side}", " {side} 的版本"),
            None => say!(language, "git left it", " git 留下的版本"),
        };
        let deleted = if file.deleted {
            language.pick(": deleted", "：已删除")
        } else {
            ""
        };
        let path = one_line(&file.path);
        sayln!(
            f,
            language,
            "   {path} {state} as {side}{deleted}",
            "   {path} {state}{side}{deleted}"
        )?;
    }
    Ok(())
}

impl Display for StandupDelivery {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (language, branch, commit) = (
            language::of_the_command(),
            &self.branch,
            self.commit.short(),
        );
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
        write_dropped(f, &self.dropped, language)?;
        if !self.newer.is_empty() {
            let names = listed(&self.newer, language);
            sayln!(
                f,
                language,
                "changed since the trial, and that newer work is not included: {names}",
                "{names} 在试合并之后又有改动，这些改动不在结果里"
            )?;
        }
        if let Some(staged) = &self.staged {
            sayln!(
                f,
                language,
                "what was staged and then edited again is kept as {staged}",
                "暂存后又被改过的那一版保存在 {staged}"
            )?;
        }
        Ok(())
    }
}

fn listed(names: &[String], language: Language) -> String {
    names.join(language.pick(", ", "、"))
}

/// The first few paths, and how many more there are.
fn some_of<'a>(paths: impl IntoIterator<Item = &'a String>, language: Language) -> String {
    let mut paths = paths.into_iter();
    let mut shown: Vec<_> = paths
        .by_ref()
        .take(SHOWN_PATHS)
        .map(|path| one_line(path))
        .collect();
    let more = paths.count();
    if more > 0 {
        shown.push(say!(language, "{more} more", "另有 {more} 个"));
    }
    listed(&shown, language)
}
