//! What goes wrong only in memory: an index entry with no file, and a date that was relative to a day now unknown.

use std::path::Path;

use regex::regex;

use super::finding::{ReferenceKind, StaleReference};
use super::mentions::{Mention, MentionForm};
use super::pages::DocPage;
use super::project::SweptProject;
use super::role::PageRole;
use super::{address, phrasing, tree, wording};
use crate::syntax::paths::file_name;
use crate::sys::home;

/// Whether a link in memory is to another memory, not into the project.
pub fn is_own_link(page: &DocPage, address: &str) -> bool {
    Path::new(tree::folder(&page.path)).join(address).exists()
        || (is_index(page) && tree::is_prose(address))
}

fn is_index(page: &DocPage) -> bool {
    file_name(&page.path).eq_ignore_ascii_case("MEMORY.md")
}

pub fn find(project: &SweptProject) -> anyhow::Result<Vec<StaleReference>> {
    let mut findings = Vec::new();
    for (page, mention) in project
        .mentions()
        .filter(|(page, _)| page.role == PageRole::Memory)
    {
        if is_index(page)
            && let Some(file) = listed_file(page, mention)
            && is_missing(project, page, &file)
        {
            let finding = StaleReference::new(ReferenceKind::MemoryIndex, page, mention.at, &file);
            findings.push(finding.because(wording::not_in_memory()));
        }
        if mention.form != MentionForm::Prose {
            continue;
        }
        for date in relative_dates(&mention.text) {
            let at = mention.at + date.start();
            if !has_other_sense(&mention.text[..date.start()]) && !phrasing::is_dated(page.line(at))
            {
                let finding =
                    StaleReference::new(ReferenceKind::RelativeDate, page, at, date.as_str());
                findings.push(finding.because(wording::relative_date()));
            }
        }
    }
    Ok(findings)
}

fn relative_dates(text: &str) -> regex::Matches<'static, '_> {
    regex!("(?x)
    (?i-u: \\b (?: yesterday | today | tomorrow | tonight | this\\ (?:morning|afternoon|evening)
      | (?:last|next|this) \\ (?:night|week|weekend|month|quarter|year|sprint|(?:mon|tues|wednes|thurs|fri|satur|sun)day)
      | (?:by|until) \\ (?:mon|tues|wednes|thurs|fri|satur|sun)day
      | (?:[0-9]+|an?|one|two|three|four|five|six|ten|a\\ few|several|a\\ couple\\ of) \\ (?:hour|day|week|month|year)s? \\ (?:ago|from\\ now)
      | in \\ (?:[0-9]+|two|three|a\\ few) \\ (?:days|weeks|months) ) \\b )
    | [昨今明前后]天 | [昨今明]晚 | [昨今明]日 | [去今明]年 | [上下本这]个?(?:周|星期|礼拜)[一二三四五六日天末]? | [上下这]个(?:月|季度) | [上下本]月
    | [0-9一两二三四五六七八九十几半]+\\ ?个?(?:天|周|星期|月|年)[之以]?前 | 前几天 | 过几天")
    .find_iter(text)
}

/// Whether the text before a date makes something else of it: "每周" repeats, "当前天数" is no date, and a quoted word is only being named.
fn has_other_sense(before: &str) -> bool {
    before.ends_with(|c| "\"“「每当目之以说版脚线".contains(c)) || before.ends_with("the ")
}

/// The file that a piece of the index lists: by a link, or by its name at the head of an item.
fn listed_file(page: &DocPage, mention: &Mention) -> Option<String> {
    let name = match mention.form {
        MentionForm::Link => address::decode(mention.text.split('#').next()?),
        MentionForm::Span | MentionForm::Prose => {
            let name = mention.text.split([' ', ':', '：']).next()?;
            let item = page
                .line(mention.at)
                .strip_prefix(['-', '*'])?
                .trim_start_matches([' ', '`', '*']);
            (item.starts_with(name) && !name.contains('/')).then(|| name.to_owned())?
        }
        _ => return None,
    };
    (tree::is_prose(&name) && !name.contains(':')).then_some(name)
}

fn is_missing(project: &SweptProject, index: &DocPage, file: &str) -> bool {
    let beside = Path::new(tree::folder(&index.path)).join(home::expand(file));
    !beside.exists() && !project.tree.on_disk(file)
}
