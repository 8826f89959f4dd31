//! How the sweep and its second tier read as text.

use std::fmt::{self, Display, Formatter};

use super::compare::THE_CORRECTION;
use super::sweep::Sweep;
use super::wording::write_next;
use crate::drift::StaleReference;
use crate::sys::text::{Language, clip, counted, one_line, phrase, say, sayln};

impl Display for Sweep {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let language = self.language;
        self.write_findings(f)?;
        self.write_unsure(f)?;
        for note in &self.notes {
            let note = note.say(language);
            sayln!(f, language, "note: {note}", "注意：{note}")?;
        }
        if let count @ 1.. = self.inbox.len() {
            let (items, file) = (counted(count, "item"), self.place.state_file());
            sayln!(
                f,
                language,
                "{items} from before still in the inbox: {file}",
                "收件箱里还有之前留下的 {count} 项：{file}"
            )?;
        }
        self.write_comparison(f)
    }
}

impl Sweep {
    fn write_findings(&self, f: &mut Formatter) -> fmt::Result {
        let (language, found, page_count) = (self.language, self.findings.len(), self.pages);
        let (references, pages) = (
            counted(found, "stale reference"),
            counted(page_count, "page"),
        );
        let memory = match self.memory {
            Some(_) => language.pick("memory included", "含记忆"),
            None => language.pick("no memory folder", "没有记忆目录"),
        };
        if found == 0 {
            return sayln!(
                f,
                language,
                "No stale references found in {pages} ({memory})",
                "查了 {page_count} 份文档（{memory}），没有发现失效的引用"
            );
        }
        sayln!(
            f,
            language,
            "{references} in {pages} ({memory})",
            "查了 {page_count} 份文档（{memory}），发现 {found} 处失效的引用"
        )?;
        let shown = write_references(f, &self.findings, self.limit, language)?;
        if shown < found {
            sayln!(
                f,
                language,
                "{shown} of {found}; for the rest: tao yushio sweep --all",
                "只列出 {found} 处中的 {shown} 处；查看全部：tao yushio sweep --all"
            )?;
        }
        Ok(())
    }

    fn write_unsure(&self, f: &mut Formatter) -> fmt::Result {
        let (language, unsure) = (self.language, self.unsure.len());
        if unsure == 0 {
            return Ok(());
        }
        let heading = say!(
            language,
            "{unsure} unsure: gone too, but the page may be right to keep the name",
            "另有 {unsure} 处拿不准：所指的东西也不在了，但文档可能本就该保留旧名"
        );
        if self
            .limit
            .is_some_and(|limit| self.findings.len() + unsure > limit)
        {
            return sayln!(
                f,
                language,
                "{heading}; to list: tao yushio sweep --all",
                "{heading}；查看：tao yushio sweep --all"
            );
        }
        writeln!(f, "{heading}")?;
        write_references(f, &self.unsure, None, language).map(drop)
    }

    fn write_comparison(&self, f: &mut Formatter) -> fmt::Result {
        let (language, tier2) = (self.language, &self.tier2);
        if !tier2.due {
            return sayln!(
                f,
                language,
                "Tier 2 is not due.",
                "暂时不需要比对内容（第二层）。"
            );
        }
        let reasons: Vec<&str> = tier2.reasons.iter().map(|it| it.say(language)).collect();
        let reasons = reasons.join(language.pick("; ", "；"));
        sayln!(
            f,
            language,
            "Tier 2 is due: {reasons}",
            "需要比对内容（第二层）：{reasons}"
        )?;
        // Each source is named once, with all that it is to be compared with.
        for pairs in tier2.pairs.chunk_by(|one, next| one.source == next.source) {
            let others: Vec<&str> = pairs.iter().map(|pair| &*pair.other).collect();
            let others = others.join(language.pick(", ", "、"));
            let source = match &*pairs[0].source {
                THE_CORRECTION => language.pick(THE_CORRECTION, "你的纠正"),
                path => path,
            };
            sayln!(
                f,
                language,
                "  compare {source} with {others}",
                "  比对 {source} 与 {others}"
            )?;
        }
        if tier2.pairs.is_empty() {
            sayln!(
                f,
                language,
                "  no two files to compare were found; name a spec with --spec PATH",
                "  没有找到可以相互比对的文件；可以用 --spec 路径 指定规格文档"
            )?;
        }
        if let count @ 1.. = tier2.unpaired {
            let specs = counted(count, "older spec");
            sayln!(
                f,
                language,
                "  {specs} left out; to compare every one: tao yushio sweep --all",
                "  还有 {count} 份较早的规格文档没有列入；全部比对：tao yushio sweep --all"
            )?;
        }
        let tao = self.place.command();
        let next = phrase!(
            "follow the skill's page on tier 2, which ends with {tao} compared",
            "按技能里第二层（tier 2）的说明比对，最后运行 {tao} compared"
        );
        write_next(f, &next, language)
    }
}

/// Lists each stale reference of a page once, with the later lines that repeat it. Returns how many findings that showed.
fn write_references<'a>(
    f: &mut Formatter,
    findings: &'a [StaleReference],
    limit: Option<usize>,
    language: Language,
) -> Result<usize, fmt::Error> {
    let mut groups: Vec<Vec<&StaleReference>> = Vec::new();
    for finding in findings {
        let key = |it: &'a StaleReference| (&it.path, &it.text, &it.evidence.english);
        match groups
            .iter_mut()
            .rfind(|group| key(group[0]) == key(finding))
        {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups.truncate(limit.unwrap_or(usize::MAX));
    for group in &groups {
        let first = group[0];
        let (text, evidence) = (
            one_line(&first.text),
            one_line(first.evidence.say(language)),
        );
        write!(f, "{}:{}: {text}: {evidence}", first.path, first.line)?;
        let repeats: Vec<String> = group[1..].iter().map(|one| one.line.to_string()).collect();
        if !repeats.is_empty() {
            let lines = repeats.join(", ");
            f.write_str(&say!(
                language,
                " (also on {lines})",
                "（另见第 {lines} 行）"
            ))?;
        }
        writeln!(f, "\n  > {}", clip(&one_line(&first.quote), 120))?;
    }
    Ok(groups.iter().map(Vec::len).sum())
}
