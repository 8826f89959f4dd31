//! Telling from its words whether a page speaks of this project as it is today.

use super::mentions::Mention;
use super::pages::{DocPage, Earlier};
use super::tree::{file_name, folder, is_source, stem};

/// Phrases with `|` between them. Those in Latin letters match whole words only.
type Cues = &'static str;

const RECORD_FOLDERS: Cues = "changelog|changelogs|change logs|changeset|changes|release notes|releasenotes|releases|announce|announcements|news|blog|posts|adr|adrs|\
    decisions|decision records|rfc|rfcs|proposals|archive|archived|archives|completed|done|history|legacy|deprecated|old|\
    versioned docs|docs old|old docs|migration|migrating|upgrading|postmortems|retrospectives|归档|存档|已完成|决策|更新日志|迁移";
const RECORD_NAMES: Cues = "changelog|change log|changelogs|release notes|releasenotes|whats new|whatsnew|announcement|what s new|migration guide|\
    migrating|migrate from|migrate to|migration from|migration to|upgrade guide|upgrading|upgrade from|upgrade to|\
    breaking changes|deprecations|adr|decision record|decision records|decision log|postmortem|post mortem|retrospective|\
    version history|release history|revision history|\
    更新日志|变更日志|变更历史|更新说明|更新记录|变更记录|修订记录|版本历史|更新历史|发布说明|迁移指南|迁移说明|升级指南|升级说明|决策记录|复盘|已删除|已移除";
/// These mark a record only when they are the whole name, since "Database migration" is a manual.
const RECORD_ALONE: Cues = "changes|history|update history|news|updates|releases|migration|migrate|upgrade|decisions|removed|deprecated|deprecation|\
    迁移|升级|历史|决策|已完成|已移除|已废弃|新闻|最新动态";
/// Among instructions these head the way to do a thing, more often than what was done.
const CHORES: Cues = "releases|release notes|changelog|changes|updates|migration|migrate|upgrade|upgrading|迁移|升级|更新日志";
/// Fields that tie a page to one day, as "Last updated" does not.
const DAY_FIELDS: Cues = "date|created|completed|日期|创建日期|创建时间|完成日期|完成时间";
const MONTHS: Cues = "january|february|march|april|may|june|july|august|september|october|november|december|\
    jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec";
const PLAN: Cues = "plan|plans|planning|计划|实施方案";
/// Pages that are often written for one piece of work, and then left.
const OF_ITS_DAY: Cues = "work|todo|tasks|evidence|session|sessions|stories|sprint|milestone|phase|backlog|draft|drafts|report|reports|review|reviews|audit|research|investigation|analysis|summary|\
    fix|fixes|bugfix|issues|handoff|refactor|refactoring|cleanup|improvements|completion|implementation|optimization|notes|compare|\
    comparison|proposal|migration|方案|报告|调研|总结|分析|修复|重构|优化|记录";
const OF_A_STUDY: Cues = "rfc|prd|proposal|inventory|triage|report|draft|verification|findings|investigation|audit|报告|提案|草案|调研";
/// Headings that only a page written ahead of the work, or just after it, has.
const OF_A_PROPOSAL: Cues = "implementation plan|implementation checklist|implementation order|implementation phases|\
    current state|proposed|open questions|acceptance criteria|files to modify|files to create|files changed|\
    files modified|changes made|实施步骤|实施计划|实现计划|现状分析|验收标准|修改的文件|修改文件";
/// Folders of thinking aloud, whose names are those of the day or were only ever proposed.
const DESIGN_NOTES: Cues = "design|designs|ideas|notes|explorations|brainstorms|设计|想法|笔记";
pub const UNWRITTEN: Cues = "todo|tbd|wip|coming soon|to be written|not yet written|not written yet|planned|待写|待补充|待编写|待完成|编写中|即将推出";
/// Where a project keeps the pages that it means to be true.
const MANUAL: Cues = "readme|contributing|architecture|docs|doc|documentation|devdocs|spec|specs|book|guide|guides|manual|wiki|website|claude|cursor|\
    github|rules|skills|agents|文档";
pub const FOR_CONTRIBUTORS: Cues = "contributing|development|hacking|maintainers|开发|贡献";
pub const FOR_DEVELOPERS: Cues = "readme|contributing|contributor|contributors|development|developing|developer|developers|develop|dev|\
    hacking|architecture|design|spec|specs|internal|internals|maintainers|rules|claude|github|agents|开发|架构|设计|贡献|规范";
const FINISHED: Cues = "done|complete|completed|finished|implemented|shipped|merged|closed|archived|superseded|deprecated|obsolete|\
    rejected|abandoned|historical|已完成|已实现|已实施|已上线|已归档|已废弃|已取代";

/// The sentence itself says that the thing is no more. "reference" stands for the thing.
const GONE: Cues = "formerly|previously|used to be|used to live|used to have|no longer|was removed|were removed|been removed|\
    was deleted|were deleted|been deleted|was renamed|were renamed|been renamed|renamed to|renamed from|was moved|been moved|\
    moved from|has migrated from|we migrated from|was replaced|been replaced|removed in|we removed|we renamed|we moved|we deleted|is gone|are gone|the old|old name|\
    older versions|still contains|was called|superseded|reintroduce|reference does not exist|reference doesn t exist|no reference|\
    removed reference|deleted reference|renamed reference|replaced reference|replaces reference|删除了 reference|移除了 reference|删掉了 reference|\
    不提供|没有 reference|\
    已删除|已移除|已被删|已被移|已被替|已被废|已被重命名|已经删|已废弃|已弃用|不再|曾经|曾用|原名|原来|原先|以前|旧的|旧版|更名为|改名为|已重命名|已改名|已迁移|已移至|已移到|reference 不存在|已不存在";
/// These may say so, when they were written after it went.
const PERHAPS_GONE: Cues = "removed|deleted|renamed|moved|replaced|replaces|deprecated|legacy|old|older|former|was|were|had|\
    used to|dropped|retired|migrated|merged into|instead of|earlier|originally|obsolete|stale|not reference|not or reference|not the|reference arrow|\
    never a|never an|never use|never reference|not allowed|forbidden|recreate|禁止|do not use|don t use|prior to|earlier than|there is no|does not exist|doesn t exist|不存在|已被|rather than|不要用|不要使用|而不是|\
    删除|删掉|移除|重命名|改名|改为|替换|取代|废弃|弃用|迁移|合并到|旧";
const READERS_OWN: Cues = "your project|your own|your app|your application|your repo|your repository|your home|your workspace|\
    your site|your plugin|your package|your codebase|their project|user s project|consumer s|\
    你的项目|您的项目|你自己的|自己的项目|你的应用|你的仓库|你的插件|用户的项目|用户项目";
const MADE: Cues = "create a|create an|creates|is created|are created|be created|generates|is generated|are generated|be generated|\
    is written|are written|writes to|generated reference|already generated|created by|created on|\
    生成的|写入|输出到|at run time|at runtime|创建一个|新建|会生成|自动生成|将生成|会创建|自动创建|运行时";
const EXAMPLE: Cues = "e g|for example|for instance|such as|example|例如|比如";
const SUGGESTION: Cues = "like|your|create|你的|创建";

/// Lower case, with one space for each run of anything but letters and digits, and around Han characters.
fn plain(text: &str) -> String {
    let mut plain = String::from(" ");
    for c in text.chars() {
        let last = plain.chars().next_back().unwrap_or(' ');
        if last != ' ' && (!c.is_alphanumeric() || c.is_ascii() != last.is_ascii()) {
            plain.push(' ');
        }
        plain.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
    }
    plain + " "
}

pub fn says(text: &str, cues: Cues) -> bool {
    let text = plain(text);
    let whole = |start: usize, cue: &str| {
        text[..start].ends_with(' ') && text[start + cue.len()..].starts_with(' ')
    };
    cues.split('|').any(|cue| {
        text.match_indices(cue)
            .any(|(start, _)| !cue.is_ascii() || whole(start, cue))
    })
}

fn is_just(text: &str, cues: Cues) -> bool {
    let text = plain(text);
    cues.split('|').any(|cue| cue == text.trim())
}

/// Holds a date such as 2026-03-14 or 2026年3月.
pub fn is_dated(text: &str) -> bool {
    text.match_indices("20").any(|(start, _)| {
        let mut rest = text[start + 2..].chars().filter(|&c| c != ' ');
        let mut next = |fits: fn(char) -> bool| rest.next().is_some_and(fits);
        let digit = |c: char| c.is_ascii_digit();
        next(digit) && next(digit) && next(|c| "-/._年".contains(c)) && next(digit)
    })
}

/// Starts with a version, as "v2.1" or "[1.4.0] - 2026-03-14" does. "2.1 Setup" is a numbered heading.
fn is_version(text: &str) -> bool {
    let text = text.trim_start_matches(['#', '[', ' ']).to_lowercase();
    let number = text
        .trim_start_matches("version ")
        .trim_start_matches("version-")
        .trim_start_matches('v');
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let parts = number[..number.len() - rest.len()]
        .split_terminator('.')
        .count();
    parts >= 2
        && (number.len() < text.len() || is_dated(rest) || !rest.contains(char::is_alphabetic))
}

/// Leads to a changelog or its like, as the section about one does.
pub fn names_a_record(address: &str) -> bool {
    heads_the_past(stem(address))
}

/// An item such as "- **0.1.27:** Added…", "- [2024.07.23] Added…" or "- **July 23, 2024** Added…".
pub fn logs_a_release(item: &str) -> bool {
    let mut words = item
        .trim_start_matches(['-', '*', '+', ' ', '\\', '['])
        .split([' ', '*', ':', '：', '\\', ']']);
    let opening = words.next().unwrap_or_default();
    let is_year = |word: &str| {
        word.parse()
            .is_ok_and(|year: u16| (2000..2100).contains(&year))
    };
    (opening.starts_with("20") && is_dated(opening))
        || (words.take(2).any(is_year) && is_just(opening, MONTHS))
        || (opening.matches('.').count() == 2 && item.contains("**") && is_version(opening))
}

pub fn heads_the_past(heading: &str) -> bool {
    let moves = says(heading, "migration|migrate|upgrade|迁移|升级")
        && says(heading, "from|to|v1|v2|v3|x|从|到");
    // "Add an entry to the changelog" is an instruction.
    let names = says(heading, RECORD_NAMES)
        && !says(heading, "add|update|write|writing|updating|the changelog");
    // "[2026-03-14] Faster sums" in a journal, or "shop 2.1.0" in a list of releases.
    let words: Vec<&str> = heading
        .lines()
        .next()
        .unwrap_or_default()
        .trim_start_matches('#')
        .split_whitespace()
        .collect();
    let is_an_entry = words.first().is_some_and(|first| is_dated(first))
        || matches!(words[..], [_, number] if number.matches('.').count() == 2 && is_version(number));
    let is_done = heading.to_lowercase().contains(" (completed)") || heading.contains("（已完成）");
    moves
        || names
        || is_an_entry
        || is_done
        || is_just(heading, RECORD_ALONE)
        || is_version(heading)
}

/// Whether a section of instructions only sounds like history: "Changelog entries", with no dates or versions.
pub fn heads_a_chore(heading: &str, below: &str) -> bool {
    let mut lines = below.lines().take_while(|line| !line.starts_with('#'));
    says(heading, CHORES)
        && !says(heading, "from|guide|breaking|从|指南")
        && !heading.contains(|c: char| c.is_ascii_digit())
        && !lines.any(|line| is_dated(line) || is_version(line.trim_start_matches(['-', '*', ' '])))
}

pub fn is_record(path: &str, body: &str, dormant: bool) -> bool {
    let stem = stem(path);
    let by_place = folder(path)
        .split('/')
        .any(|part| is_just(part, RECORD_FOLDERS) || is_version(part));
    let shouted = stem
        .split(['-', '_'])
        .any(|word| word == word.to_uppercase() && is_just(word, RECORD_ALONE));
    // `release_v1.2.0.md`, or `sep/sep-014.rst` in a series of proposals.
    let release = file_name(path)
        .split(['-', '_'])
        .any(|part| is_version(part.rsplit_once('.').map_or("", |(stem, _)| stem)));
    let numbered = |series: &str| {
        stem.strip_prefix(series.trim_end_matches('s'))
            .is_some_and(|rest| rest.starts_with("-0"))
    };
    let release = release || numbered(file_name(folder(path)));
    let described = fields(body)
        .any(|(key, value)| is_just(key, "title|description|tags") && says(value, "release notes"));
    let by_name = heads_the_past(stem) || shouted || release || described || is_dated(path);
    let is_plan = is_plan(path, body);
    let is_task = is_plan || says(path, "task|tasks|todo|roadmap|任务|方案");
    let all_ticked = body.contains("- [x]") && !body.contains("- [ ]");
    by_place
        || by_name
        || is_closed(body)
        || (is_task && (all_ticked || says(title(body), FINISHED)))
        || (is_plan && dormant)
}

/// Lies where notes for the next changelog are gathered.
pub fn is_a_fragment(path: &str) -> bool {
    !is_source(path)
        && is_just(
            file_name(folder(path)),
            "news|changeset|changelog|changelog d|newsfragments|changes",
        )
}

pub fn is_plan(path: &str, body: &str) -> bool {
    // "Plan mode" is not a plan.
    let ends_so = |part: &str| {
        PLAN.split('|')
            .any(|cue| plain(part).trim_end().ends_with(cue))
    };
    let stem = stem(path);
    says(folder(path), PLAN) || ends_so(stem) || title(body).split([':', '：']).any(ends_so)
}

pub fn is_in_the_manual(path: &str) -> bool {
    !path.contains('/') || says(path, MANUAL)
}

/// Where each piece of work gets pages of its own: `design/cart.md`, or `specs/cart/design.md`.
pub fn is_one_works(path: &str) -> bool {
    says(folder(path), DESIGN_NOTES) || is_just(file_name(folder(folder(path))), "specs")
}

/// May have been written for one piece of work.
pub fn is_of_its_day(path: &str, body: &str) -> bool {
    let of_one_day = fields(body).any(|(key, value)| is_just(key, DAY_FIELDS) && is_dated(value));
    of_one_day || says(path, OF_ITS_DAY)
}

/// A proposal, or an account of the code as it stood: such pages cite it line by line.
pub fn is_a_study(path: &str, body: &str) -> bool {
    let cites_a_line = |word: &&str| {
        word.split_once(':').is_some_and(|(file, line)| {
            is_source(file) && line.starts_with(|c: char| c.is_ascii_digit())
        })
    };
    let proposes = || {
        body.lines()
            .any(|line| line.starts_with("##") && says(line, OF_A_PROPOSAL))
    };
    let is_close = || {
        body.split_whitespace()
            .filter(cites_a_line)
            .nth(9)
            .is_some()
    };
    let is_a_mainstay =
        path.starts_with("README") || is_just(stem(path), "architecture|spec|design|架构");
    !is_a_mainstay
        && (says(title(body), OF_A_STUDY)
            || (!file_name(path).starts_with("README") && (proposes() || is_close())))
}

/// The `key: value` lines at the top of a page.
fn fields(body: &str) -> impl Iterator<Item = (&str, &str)> {
    body.lines()
        .take(20)
        .filter_map(|line| line.split_once([':', '：', '=']))
}

fn title(body: &str) -> &str {
    body.lines()
        .take(12)
        .find(|line| line.starts_with("# ") || line.starts_with("title:"))
        .unwrap_or_default()
}

/// Has a status that says it is over, or the shape of a decision record.
fn is_closed(body: &str) -> bool {
    let mut statuses = fields(body)
        .filter(|(key, _)| is_just(key, "status|状态"))
        .map(|(_, status)| status);
    let heads = |titles: &[&str]| {
        body.lines()
            .filter_map(|line| line.strip_prefix("## "))
            .any(|title| titles.contains(&title.trim()))
    };
    let decided =
        |status| says(status, "accepted|已接受|已采纳") && says(body, "decision|决策|决定");
    statuses.any(|status| {
        (says(status, FINISHED) && !says(status, "not|partly|partially|部分")) || decided(status)
    }) || (heads(&["Decision", "决策", "决定"])
        && heads(&["Consequences", "Status", "后果", "状态"]))
}

/// The words around a reference, less any code: its sentence, or for a block the one that leads in.
pub struct Sentence(String);

impl Sentence {
    pub fn around(page: &DocPage, mention: &Mention, reference: &str) -> Self {
        let passage = &page.body[mention.passage.clone()];
        let last = passage.trim_end().len().saturating_sub(1);
        let at = mention
            .offset_of(reference)
            .saturating_sub(mention.passage.start)
            .min(last);
        let stops = [
            ". ", ".\n", ".\r", "。", "；", "; ", "\n- ", "\n  - ", "\n* ", "\n\n",
        ];
        // In "that is gone — use this", the advice is about today.
        let advice = ["— use ", "– use ", " - use ", "，改用", "，请改用"];
        let stops = stops
            .iter()
            .chain(&advice)
            .flat_map(|stop| passage.match_indices(stop))
            .map(|(start, _)| start);
        let stops: Vec<usize> = stops
            .filter(|&stop| stop < last && !passage[..stop].ends_with("e.g"))
            .collect();
        let start = stops
            .iter()
            .copied()
            .filter(|&stop| stop < at)
            .max()
            .unwrap_or(0);
        let end = stops
            .iter()
            .copied()
            .filter(|&stop| stop >= at)
            .min()
            .unwrap_or(passage.len());
        let comment = page
            .line(mention.at)
            .split_once('#')
            .filter(|_| !mention.block.is_empty());
        let marked = passage[start..end]
            .replace(reference, " REFERENCE ")
            .replace('→', " arrow ");
        let outside_code = |(index, part): (usize, _)| match index % 2 {
            0 => Some(part),
            _ => str::contains(part, " REFERENCE ").then_some("REFERENCE"),
        };
        let prose = marked
            .split('`')
            .enumerate()
            .filter_map(outside_code)
            .chain(comment.map(|(_, words)| words));
        Self(
            prose
                .flat_map(str::split_whitespace)
                .filter(|word| !word.contains("://"))
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    /// Whether it makes no claim on today's project. A line from before the change cannot be telling of it.
    pub fn excuses(&self, earlier: Earlier) -> bool {
        let written_since = matches!(earlier, Earlier::Nothing | Earlier::Reference);
        says(&self.0, GONE)
            || says(&self.0, READERS_OWN)
            || (written_since && says(&self.0, PERHAPS_GONE))
    }

    pub fn is_about_making(&self) -> bool {
        says(&self.0, MADE)
            && !says(
                &self.0,
                "from reference|by reference|reference generates|reference creates|由 reference|根据 reference",
            )
    }

    pub fn gives_an_example(&self) -> bool {
        says(&self.0, EXAMPLE)
    }

    /// Whether a name that proves little by itself may be one for the reader to adopt.
    pub fn suggests(&self) -> bool {
        self.gives_an_example() || says(&self.0, SUGGESTION)
    }
}
