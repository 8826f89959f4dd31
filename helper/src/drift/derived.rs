//! `derives-from` marks, by which a page names the source that it restates.

use std::fs;
use std::time::UNIX_EPOCH;

use anyhow::Result;

use super::history::Content;
use super::pages::DocPage;
use super::role::PageRole;
use super::tree::{self, join};
use super::{ReferenceKind, StaleReference, SweptProject, headings};
use crate::syntax::fence::Fences;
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
    // Few pages have any, and this is far quicker than reading their lines.
    if !page.body.contains("erives") && !page.body.contains("ERIVES") {
        return Vec::new();
    }
    let (mut marks, mut at, mut fences, mut listing) =
        (Vec::new(), 0, Fences::in_file(&page.path), false);
    for line in page.body.split_inclusive('\n') {
        let fenced = fences.hold(line);
        let value = if listing && let Some(item) = line.trim_start().strip_prefix("- ") {
            Some(item)
        } else {
            value(line)
        };
        listing = value.is_some_and(|value| listing || value.trim().is_empty());
        let sources = value
            .filter(|_| !fenced)
            .into_iter()
            .flat_map(|value| value.split([',', '，', '、']));
        marks.extend(sources.filter_map(|source| mark(source, at)));
        at += line.len();
    }
    marks
}

fn value(line: &str) -> Option<&str> {
    let start = line.as_bytes().windows(12).position(|word| {
        word.eq_ignore_ascii_case(b"derives-from") || word.eq_ignore_ascii_case(b"derives_from")
    })?;
    let in_a_sentence = line[..start].matches('`').count() % 2 == 1
        && line[..start].contains(char::is_alphanumeric);
    let value = line[start + 12..].trim_start_matches(['*', ' ', ':', '：', '=']);
    (!in_a_sentence).then_some(value)?.split("-->").next()
}

fn mark(source: &str, at: usize) -> Option<SourceMark<'_>> {
    let source = source
        .split_once("](")
        .map_or(source, |(_, address)| address);
    let text = source.trim_matches(|c: char| c.is_whitespace() || "`\"'[]()*。".contains(c));
    let pinned = text
        .rsplit_once('@')
        .filter(|(_, id)| id.trim().len() >= 7 && id.trim().chars().all(|c| c.is_ascii_hexdigit()));
    let (place, commit) = pinned.map_or((text, None), |(place, id)| (place, Some(id.trim())));
    let (path, heading) = place.split_once('#').unwrap_or((place, ""));
    let path = path
        .split([' ', '`', '§', '（'])
        .next()?
        .trim_end_matches('.');
    (path.contains(['/', '.']) && !path.contains([':', '<'])).then_some(SourceMark {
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
        let beside = (page.role == PageRole::Memory)
            .then(|| format!("{}/{}", tree::folder(&page.path), self.path));
        page.bases()
            .filter_map(|base| join(base, self.path))
            .chain(beside)
            .chain([self.path.to_owned()])
            .collect()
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
                findings.extend(changed(project, page, &mark, source, finding)?);
            } else if let Some((was, gone)) = readings
                .iter()
                .find_map(|was| Some((was, project.history.gone_at(was)?)))
            {
                findings.push(project.went(finding, was, gone));
            } else {
                findings.push(StaleReference {
                    evidence: format!("there is no {}", mark.path),
                    ..finding
                });
            }
        }
    }
    Ok(findings)
}

/// A source has changed when it differs from what it was at the mark's commit, or else when the page was last edited.
fn changed(
    project: &SweptProject,
    page: &DocPage,
    mark: &SourceMark,
    source: &str,
    finding: StaleReference,
) -> Result<Option<StaleReference>> {
    let history = &project.history;
    let Some(last) = history.versions(source).last() else {
        return Ok(None);
    };
    let Ok(now) = Text::read(&project.tree.root.join(source)) else {
        return Ok(None);
    };
    let pinned = mark
        .commit
        .map(|commit| history.git.resolve(&format!("{commit}:{source}")))
        .transpose()?
        .flatten();
    let Some(then) = pinned.or_else(|| as_last_seen(project, page, source)) else {
        return Ok(None);
    };
    let part = |text: &str| {
        let part = if mark.heading.is_empty() {
            None
        } else {
            headings::section(text, mark.heading)
        };
        part.unwrap_or(text)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let differs = history.with_text(&then, part)? != part(&now.body);
    Ok(differs.then(|| {
        project.dated(
            finding,
            &format!("{source} has changed since, last"),
            last.at,
        )
    }))
}

fn as_last_seen(project: &SweptProject, page: &DocPage, source: &str) -> Option<Oid> {
    let history = &project.history;
    let modified = |path: &str| {
        fs::metadata(project.tree.root.join(path))
            .and_then(|about| about.modified())
            .ok()
    };
    let at = match history.versions(&page.path) {
        [.., last] if last.content != Content::OnDisk => last.at,
        // Git lists a file that was only touched as perhaps changed.
        [.., last, _]
            if history
                .with_text(last.blob()?, |old| old == page.body)
                .ok()? =>
        {
            last.at
        }
        _ if modified(&page.path)? >= modified(source)? => return None,
        _ => {
            let written = modified(&page.path)?
                .duration_since(UNIX_EPOCH)
                .ok()?
                .as_secs()
                .cast_signed();
            // The source was touched after the page, so a commit of the same second came after it too.
            let versions = history.versions(source);
            history
                .moment_by(written - 1)
                .unwrap_or(0)
                .max(versions.first()?.at)
        }
    };
    history.blob_at(source, at).cloned()
}
