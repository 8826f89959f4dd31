//! The headings of a page: which anchors lead to them, and when a page lost one.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::SweptProject;
use super::history::CommitIndex;
use super::pages::DocPage;
use super::role::PageRole;
use crate::syntax::fence::Fences;
use crate::sys::text::letters;

/// A heading, from the end of the line that makes it one.
struct Heading<'a> {
    title: &'a str,
    at: usize,
    /// None for an underline, which may as well be a rule.
    level: Option<usize>,
    fenced: bool,
}

fn headings(body: &str) -> impl Iterator<Item = Heading<'_>> {
    let (mut next, mut fences, mut last) = (0, Fences::BACKTICKS, "");
    body.split_inclusive('\n').filter_map(move |line| {
        let (at, previous, fenced) = (next, last, fences.hold(line));
        (next, last) = (at + line.len(), line);
        let bare = line.trim_start_matches([' ', '>']);
        let bare = bare
            .find("<h")
            .filter(|_| bare.starts_with('<'))
            .map_or(bare, |tag| &bare[tag..]);
        let (title, level) = match bare.as_bytes() {
            [b'#', ..] => (bare, Some(bare.len() - bare.trim_start_matches('#').len())),
            [b'<', b'h', level @ b'1'..=b'6', ..] => {
                let rest = &body[next - bare.len()..];
                (
                    rest.split_once("</h").map_or(bare, |(element, _)| element),
                    Some(usize::from(level - b'0')),
                )
            }
            [b'=', b'=', b'=', ..] | [b'-', b'-', b'-', ..]
                if bare == line && !previous.trim().is_empty() =>
            {
                (previous, None)
            }
            _ => return None,
        };
        Some(Heading {
            title,
            at,
            level,
            fenced,
        })
    })
}

impl Heading<'_> {
    /// Sites differ on punctuation, which is left out, and on whether the badges and tags after the words count.
    fn anchors(&self) -> Vec<String> {
        let without = |text: &str, open: &str, close: char| -> String {
            let (first, rest) = text.split_once(open).unwrap_or((text, ""));
            [first]
                .into_iter()
                .chain(
                    rest.split(open)
                        .map(|part| part.split_once(close).map_or(part, |(_, after)| after)),
                )
                .collect()
        };
        let untagged = without(&without(self.title, "<", '>'), "](", ')');
        let cut = ["<", "{", "](", " ["]
            .iter()
            .filter_map(|mark| self.title.split(mark).next());
        cut.chain([&*untagged]).map(letters).collect()
    }
}

/// The text under the heading that an anchor names.
pub fn section<'a>(body: &'a str, anchor: &str) -> Option<&'a str> {
    let (wanted, mut headings) = (
        letters(anchor),
        headings(body).filter(|heading| !heading.fenced),
    );
    let first = headings.find(|heading| heading.anchors().contains(&wanted))?;
    let next = headings.find(|next| {
        next.level
            .is_some_and(|level| level <= first.level.unwrap_or(2))
    });
    Some(&body[first.at..next.map_or(body.len(), |next| next.at)])
}

/// `##` is seldom a comment, so one inside a block more likely means that the block was misread.
fn anchors(body: &str) -> HashSet<String> {
    let headings = headings(body).filter(|heading| !heading.fenced || heading.level > Some(1));
    headings.flat_map(|heading| heading.anchors()).collect()
}

/// Finds the headings that pages have lost, and reads each page's past once.
pub struct Losses<'a> {
    project: &'a SweptProject,
    today: HashMap<&'a str, Option<HashSet<String>>>,
    /// Newest first, with the version's number.
    past: HashMap<&'a str, Vec<(usize, HashSet<String>)>>,
}

impl<'a> Losses<'a> {
    pub fn of(project: &'a SweptProject) -> Self {
        Self {
            project,
            today: HashMap::new(),
            past: HashMap::new(),
        }
    }

    pub fn when(&mut self, page: &'a DocPage, anchor: &str) -> Result<Option<CommitIndex>> {
        let (history, wanted) = (&self.project.history, letters(anchor));
        // The headings of a page that takes in other text cannot all be seen, and a changelog's come and go.
        let seen = || {
            (page.role != PageRole::Record && page.inclusions().next().is_none())
                .then(|| anchors(&page.body))
        };
        let today = self.today.entry(&page.path).or_insert_with(seen);
        if today.as_ref().is_none_or(|today| today.contains(&wanted))
            || is_set_by_hand(&page.body, anchor)
        {
            return Ok(None);
        }
        if !self.past.contains_key(&*page.path) {
            let read = |(version, blob)| Ok((version, history.with_text(blob, anchors)?));
            self.past.insert(
                &page.path,
                history
                    .spread(&page.path)?
                    .into_iter()
                    .map(read)
                    .collect::<Result<_>>()?,
            );
        }
        match self.past[&*page.path]
            .iter()
            .find(|(_, anchors)| anchors.contains(&wanted))
        {
            Some(&(version, _)) => {
                history.lost_after(&page.path, version, |old| anchors(old).contains(&wanted))
            }
            None => Ok(None),
        }
    }
}

/// As an attribute, after a heading, or as a key of the front matter that the site makes a section of.
fn is_set_by_hand(body: &str, anchor: &str) -> bool {
    let front_matter = body
        .strip_prefix("---")
        .and_then(|rest| rest.split("\n---").next())
        .unwrap_or_default();
    let marks = [
        ("=\"", "\""),
        ("='", "'"),
        ("{#", ""),
        ("{ #", ""),
        ("{: #", ""),
        ("[#", "]"),
        ("#", "*/"),
    ];
    marks
        .iter()
        .any(|(before, after)| body.contains(&format!("{before}{anchor}{after}")))
        || front_matter.contains(&format!("\n{}:", anchor.replace('-', "_")))
}
