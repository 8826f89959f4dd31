//! Which stale references the sweep stands behind, and which a reader must judge.
//!
//! Instructions and READMEs speak of this project as it is today. Any other page may be the manual of an old release,
//! the notes of one piece of work or a guide to the reader's own project, and no wording tells all of those apart.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::history::{CommitIndex, FileVersion};
use super::pages::DocPage;
use super::role::PageRole;
use super::{ReferenceKind, StaleReference, SweptProject};

/// A page that names more long-gone things than this, with no edit since they went, is likely a picture of its own day.
const MOST_SLIPS: usize = 4;

/// How surely a reference means the thing that went, whatever page it stands on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Footing {
    /// The thing may live on elsewhere, or be the reader's.
    Shaky,
    Usual,
    /// A path that gives the whole way to the file.
    Firm,
}

#[derive(Debug, Default)]
pub struct StaleReferences {
    pub sure: Vec<StaleReference>,
    pub unsure: Vec<StaleReference>,
}

pub fn divide(project: &SweptProject, all: Vec<StaleReference>) -> Result<StaleReferences> {
    let mut slips: HashMap<String, HashSet<String>> = HashMap::new();
    for finding in all
        .iter()
        .filter(|finding| finding.kind != ReferenceKind::Link)
    {
        slips
            .entry(finding.path.clone())
            .or_default()
            .insert(finding.text.clone());
    }
    let mut divided = StaleReferences::default();
    for finding in all {
        let Some(page) = project.page(&finding.path) else {
            continue;
        };
        let is_sure = is_sure(
            project,
            page,
            &finding,
            slips.get(&page.path).map_or(0, HashSet::len),
        )?;
        if is_sure {
            &mut divided.sure
        } else {
            &mut divided.unsure
        }
        .push(finding);
    }
    Ok(divided)
}

fn is_sure(
    project: &SweptProject,
    page: &DocPage,
    finding: &StaleReference,
    slips: usize,
) -> Result<bool> {
    let history = &project.history;
    Ok(match (finding.kind, finding.at) {
        _ if finding.footing == Footing::Shaky || page.role == PageRole::Borrowed => false,
        (
            ReferenceKind::DerivesFrom | ReferenceKind::MemoryIndex | ReferenceKind::RelativeDate,
            _,
        )
        | (ReferenceKind::Link, Some(_)) => true,
        (ReferenceKind::Link, None) => page.is_about_the_work() || is_new(project, page, finding)?,
        (_, None) => {
            page.is_for_agents() || page.is_for_contributors() || is_new(project, page, finding)?
        }
        _ if page.role == PageRole::Study => false,
        // Notes that were edited along with a change, or after it, are telling of it.
        (_, Some(at)) if page.role == PageRole::Notes => {
            history.is_recent(at)
                && (history.is_young() || project.last_edit(page) < at)
                && !was_passed_over(project, finding, at)?
        }
        _ if page.is_about_the_work() => true,
        (_, Some(at)) if history.is_recent(at) && !was_passed_over(project, finding, at)? => true,
        (ReferenceKind::Path, Some(at)) => {
            finding.footing == Footing::Firm
                && (slips <= MOST_SLIPS || project.last_edit(page) > at)
        }
        (kind, _) => kind != ReferenceKind::Identifier,
    })
}

/// Written in the last few commits. What never existed and has stood for long is most often a sample, or a build's.
fn is_new(project: &SweptProject, page: &DocPage, finding: &StaleReference) -> Result<bool> {
    let history = &project.history;
    let settled = history
        .versions(&page.path)
        .iter()
        .rfind(|version| !history.is_recent(version.at));
    settled
        .and_then(FileVersion::blob)
        .map_or(Ok(true), |blob| {
            history.with_text(blob, |old| !old.contains(&finding.text))
        })
}

/// Whether the commit that took a thing away also took it out of some page. Then its author may have left this one on purpose.
fn was_passed_over(
    project: &SweptProject,
    finding: &StaleReference,
    at: CommitIndex,
) -> Result<bool> {
    let history = &project.history;
    if history.is_young() {
        return Ok(false);
    }
    let count = |text: &str| text.matches(&finding.text).count();
    for page in project
        .pages
        .iter()
        .filter(|page| page.path != finding.path)
    {
        if let Some((old, new)) = history.edit_at(&page.path, at)
            && history.with_text(new, count)? < history.with_text(old, count)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
