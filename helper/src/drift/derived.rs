//! `derives-from` marks, by which a page names the source that it restates.

use std::fs;

use anyhow::Result;
use jiff::Timestamp;
use regex::regex;

use super::finding::{ReferenceKind, StaleReference};
use super::history::Content;
use super::pages::DocPage;
use super::project::SweptProject;
use super::role::PageRole;
use super::{headings, tree, wording};
use crate::syntax::fence::Fences;
use crate::syntax::scan::{contains_any, span};
use crate::sys::file::Text;
use crate::sys::git::Oid;

/// `path`, then perhaps `#heading`, then perhaps `@commit`.
pub struct SourceMark<'a> {
    pub at: usize,
    pub text: &'a str,
    pub path: &'a str,
    heading: &'a str,
    commit: Option<&'a str>,
}

pub fn marks(page: &DocPage) -> Vec<SourceMark<'_>> {
    let mut marks = Vec::new();
    // Few pages have any, and this is far quicker than reading their lines.
    if !contains_any(&page.body, &["erives", "ERIVES"]) {
        return marks;
    }
    let mut fences = Fences::in_file(&page.path);
    // The key had no value on its line, so the bullets under it are its values.
    let mut in_list = false;
    for line in page.body.split_inclusive('\n') {
        let is_fenced = fences.hold(line);
        let item = line.trim_start().strip_prefix("- ").filter(|_| in_list);
        let Some(value) = item.or_else(|| after_key(line)) else {
            in_list = false;
            continue;
        };
        in_list |= value.trim().is_empty();
        if !is_fenced {
            let at = span(&page.body, line).start;
            marks.extend(
                value
                    .split([',', '，', '、'])
                    .filter_map(|source| parse_mark(source, at)),
            );
        }
    }
    marks
}

/// What follows `derives-from:` on a line, unless a sentence is only quoting the key.
fn after_key(line: &str) -> Option<&str> {
    let key = regex!("(?i-u:derives[-_]from)[* :：=]*").find(line)?;
    let before = &line[..key.start()];
    if before.matches('`').count() % 2 == 1 && before.contains(char::is_alphanumeric) {
        return None;
    }
    line[key.end()..].split("-->").next()
}

fn parse_mark(source: &str, at: usize) -> Option<SourceMark<'_>> {
    let source = source
        .split_once("](")
        .map_or(source, |(_, address)| address);
    let text = source.trim_matches(|c: char| c.is_whitespace() || "`\"'[]()*。".contains(c));
    let is_hash = |id: &str| id.len() >= 7 && id.chars().all(|c| c.is_ascii_hexdigit());
    let (place, commit) = match text.rsplit_once('@') {
        Some((place, id)) if is_hash(id.trim()) => (place, Some(id.trim())),
        _ => (text, None),
    };
    let (path, heading) = place.split_once('#').unwrap_or((place, ""));
    let path = path
        .split([' ', '`', '§', '（'])
        .next()?
        .trim_end_matches('.');
    if !path.contains(['/', '.']) || path.contains([':', '<']) {
        return None;
    }
    Some(SourceMark {
        at,
        text,
        path,
        heading: heading.trim(),
        commit,
    })
}

impl SourceMark<'_> {
    /// The files that it may mean, nearest first.
    pub fn readings(&self, page: &DocPage) -> Vec<String> {
        let mut readings: Vec<_> = page.resolve(self.path).collect();
        if page.role == PageRole::Memory {
            readings.push(format!("{}/{}", tree::folder(&page.path), self.path));
        }
        readings.push(self.path.to_owned());
        readings
    }
}

pub fn find(project: &SweptProject) -> Result<Vec<StaleReference>> {
    let mut findings = Vec::new();
    for page in project
        .pages
        .iter()
        .filter(|page| page.role != PageRole::Record)
    {
        for mark in marks(page) {
            let finding = StaleReference::new(ReferenceKind::DerivesFrom, page, mark.at, mark.text);
            let readings = mark.readings(page);
            if let Some(source) = readings.iter().find(|path| project.tree.on_disk(path)) {
                if let Some(at) = project.history.changed_at(source)
                    && has_changed(project, page, &mark, source)?
                {
                    findings.push(project.dated(finding, &wording::source_changed(source), at));
                }
            } else if let Some((was, gone)) = readings
                .iter()
                .find_map(|was| Some((was, project.history.gone_at(was)?)))
            {
                findings.push(project.with_removal(finding, was, gone));
            } else {
                findings.push(finding.because(wording::never_existed(mark.path)));
            }
        }
    }
    Ok(findings)
}

/// A source has changed when it differs from what it was at the mark's commit, or else when the page was last edited.
fn has_changed(
    project: &SweptProject,
    page: &DocPage,
    mark: &SourceMark,
    source: &str,
) -> Result<bool> {
    let Ok(now) = Text::read(&project.tree.root.join(source)) else {
        return Ok(false);
    };
    let pinned = match mark.commit {
        Some(commit) => project.history.git.resolve(&format!("{commit}:{source}"))?,
        None => None,
    };
    let Some(then) = pinned.or_else(|| as_last_seen(project, page, source)) else {
        return Ok(false);
    };
    let then = project.history.text(&then)?;
    Ok(!marked_words(&then, mark).eq(marked_words(&now.body, mark)))
}

/// The words of the section that a mark names, or of the whole source. Spacing does not count as a change.
fn marked_words<'a>(source: &'a str, mark: &SourceMark) -> impl Iterator<Item = &'a str> {
    let section = match mark.heading {
        "" => None,
        heading => headings::section(source, heading),
    };
    section.unwrap_or(source).split_whitespace()
}

/// The version of `source` that was current when the page was last edited.
fn as_last_seen(project: &SweptProject, page: &DocPage, source: &str) -> Option<Oid> {
    let history = &project.history;
    let modified = |path: &str| {
        let about = fs::metadata(project.tree.root.join(path)).ok()?;
        Timestamp::try_from(about.modified().ok()?).ok()
    };
    let at = match history.versions(&page.path) {
        [.., last] if last.content != Content::OnDisk => last.at,
        // Git lists a file that was only touched as perhaps changed.
        [.., last, _] if *history.text(last.blob()?).ok()? == page.body => last.at,
        _ if modified(&page.path)? >= modified(source)? => return None,
        _ => {
            // The source was touched after the page, so a commit of the same second came after it too.
            let written = modified(&page.path)?.as_second();
            history
                .last_commit_by(written - 1)
                .unwrap_or(0)
                .max(history.born_at(source)?)
        }
    };
    history.blob_at(source, at).cloned()
}
