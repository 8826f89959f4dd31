//! The headings of a page: which anchors lead to them, and when a page lost one.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::history::{CommitIndex, FileHistory};
use super::pages::DocPage;
use super::role::PageRole;
use crate::syntax::fence::Fences;
use crate::syntax::scan::{span, split_while, starts_with_any};
use crate::sys::git::Oid;
use crate::sys::text::letters;

struct PageHeading<'a> {
    title: &'a str,
    /// The start of the line that makes it a heading.
    at: usize,
    /// `None` for an underline, which may as well be a rule.
    level: Option<usize>,
    is_fenced: bool,
}

/// Headings in Markdown, HTML and reStructuredText. A Markdown parser would miss those inside a site's own tags.
fn headings(body: &str) -> Vec<PageHeading<'_>> {
    let mut found = Vec::new();
    let mut fences = Fences::BACKTICKS;
    let mut previous = "";
    for line in body.split_inclusive('\n') {
        let (at, is_fenced) = (span(body, line).start, fences.hold(line));
        let mut add = |title, level| {
            found.push(PageHeading {
                title,
                at,
                level,
                is_fenced,
            })
        };
        let text = line.trim_start_matches([' ', '>']);
        if text.starts_with('#') {
            add(text, Some(split_while(text, |c| c == '#').0.len()));
        } else if text.starts_with('<')
            && let Some(tag) = text.find("<h")
            && let Some(level @ b'1'..=b'6') = text.as_bytes().get(tag + 2)
        {
            let rest = &body[span(body, text).start + tag..];
            let element = rest
                .split_once("</h")
                .map_or(&text[tag..], |(element, _)| element);
            add(element, Some(usize::from(level - b'0')));
        } else if starts_with_any(line, &["===", "---"]) && !previous.trim().is_empty() {
            add(previous, None);
        }
        previous = line;
    }
    found
}

/// The anchors that a title may have. Sites differ on punctuation, which is left out, and on whether badges and tags count.
fn anchors_of(title: &str) -> Vec<String> {
    let without_markup = without(&without(title, "<", '>'), "](", ')');
    let cut_short = ["<", "{", "](", " ["]
        .iter()
        .filter_map(|mark| title.split(mark).next());
    cut_short.chain([&*without_markup]).map(letters).collect()
}

/// Removes each stretch from `open` to `close`.
fn without(text: &str, open: &str, close: char) -> String {
    let mut parts = text.split(open);
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        kept += part.split_once(close).map_or(part, |(_, after)| after);
    }
    kept
}

/// The text under the heading that an anchor names.
pub fn section<'a>(body: &'a str, anchor: &str) -> Option<&'a str> {
    let wanted = letters(anchor);
    let mut headings = headings(body)
        .into_iter()
        .filter(|heading| !heading.is_fenced);
    let first = headings.find(|heading| anchors_of(heading.title).contains(&wanted))?;
    let next = headings.find(|next| {
        next.level
            .is_some_and(|level| level <= first.level.unwrap_or(2))
    });
    Some(&body[first.at..next.map_or(body.len(), |next| next.at)])
}

fn anchors(body: &str) -> HashSet<String> {
    let mut anchors = HashSet::new();
    for heading in headings(body) {
        // `##` is seldom a comment, so one inside a block more likely means that the block was misread.
        if !heading.is_fenced || heading.level > Some(1) {
            anchors.extend(anchors_of(heading.title));
        }
    }
    anchors
}

/// Finds the headings that pages have lost, and parses each version of a page once.
#[derive(Default)]
pub struct LostHeadings<'a> {
    /// Each page's anchors. `None` where they cannot be known.
    today: HashMap<&'a str, Option<HashSet<String>>>,
    past: HashMap<&'a Oid, HashSet<String>>,
}

impl<'a> LostHeadings<'a> {
    /// The commit in which a page lost this anchor, if it once had it and has it no more.
    pub fn when(
        &mut self,
        history: &'a FileHistory,
        page: &'a DocPage,
        anchor: &str,
    ) -> Result<Option<CommitIndex>> {
        let wanted = letters(anchor);
        let today = self.today.entry(&page.path).or_insert_with(|| {
            // The headings of a page that includes other text cannot all be seen, and a changelog's come and go.
            let is_knowable = page.role != PageRole::Record && page.inclusions().next().is_none();
            is_knowable.then(|| anchors(&page.body))
        });
        if today.as_ref().is_none_or(|today| today.contains(&wanted))
            || is_set_by_hand(&page.body, anchor)
        {
            return Ok(None);
        }
        for (version, blob) in history.sample_versions(&page.path)? {
            if !self.past.contains_key(blob) {
                self.past.insert(blob, anchors(&history.text(blob)?));
            }
            if self.past[blob].contains(&wanted) {
                return history
                    .lost_after(&page.path, version, |old| anchors(old).contains(&wanted));
            }
        }
        Ok(None)
    }
}

/// As an attribute, after a heading, or as a key of the front matter that the site makes a section of.
fn is_set_by_hand(body: &str, anchor: &str) -> bool {
    let front_matter = body
        .strip_prefix("---")
        .and_then(|rest| rest.split("\n---").next())
        .unwrap_or_default();
    let patterns = [
        "=\"ID\"", "='ID'", "{#ID", "{ #ID", "{: #ID", "[#ID]", "#ID*/",
    ];
    patterns
        .iter()
        .any(|pattern| body.contains(&pattern.replace("ID", anchor)))
        || front_matter.contains(&format!("\n{}:", anchor.replace('-', "_")))
}
