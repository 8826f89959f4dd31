//! Which stale references the sweep is sure of, and which a reader must judge.
//!
//! Instructions and READMEs speak of this project as it is today. Any other page may be the manual of an old release,
//! the notes of one piece of work or a guide to the reader's own project, and no wording tells all of those apart.

use anyhow::Result;

use super::finding::{Confidence, ReferenceKind, StaleReference};
use super::history::CommitIndex;
use super::project::SweptProject;
use super::role::PageRole;

/// A page that names more long-gone things than this, with no edit since they went, probably describes its own day.
const MOST_STALE_ON_PAGE: usize = 4;

/// `stale_on_page` is how many different stale references, other than links, the finding's page has.
pub fn is_sure(
    project: &SweptProject,
    finding: &StaleReference,
    stale_on_page: usize,
) -> Result<bool> {
    use ReferenceKind::*;
    let history = &project.history;
    let Some(page) = project.page(&finding.path) else {
        return Ok(false);
    };
    if finding.confidence == Confidence::Low || page.role == PageRole::Borrowed {
        return Ok(false);
    }
    let gone = match (finding.kind, finding.stale_since) {
        (DerivesFrom | MemoryIndex | RelativeDate, _) | (Link, Some(_)) => return Ok(true),
        (Link, None) if page.is_about_the_work() => return Ok(true),
        (_, None) if page.is_for_agents() || page.is_for_contributors() => return Ok(true),
        (_, None) => return is_newly_written(project, finding),
        (_, Some(gone)) => gone,
    };
    let is_fresh =
        || anyhow::Ok(history.is_recent(gone) && !was_passed_over(project, finding, gone)?);
    Ok(match page.role {
        PageRole::Study => false,
        // Notes that were edited along with a change, or after it, are describing that change.
        PageRole::Notes => (history.is_young() || project.last_edit(page) < gone) && is_fresh()?,
        _ if page.is_about_the_work() || is_fresh()? => true,
        _ if finding.kind == Path => {
            finding.confidence == Confidence::High
                && (stale_on_page <= MOST_STALE_ON_PAGE || project.last_edit(page) > gone)
        }
        _ => finding.kind == Script,
    })
}

/// Written in the last few commits. A reference that never held and is old is most often a sample, or a build's output.
fn is_newly_written(project: &SweptProject, finding: &StaleReference) -> Result<bool> {
    let history = &project.history;
    let versions = history.versions(&finding.path);
    let older = versions
        .iter()
        .rfind(|version| !history.is_recent(version.at));
    match older.and_then(|version| version.blob()) {
        Some(blob) => Ok(!history.text(blob)?.contains(&finding.text)),
        None => Ok(true),
    }
}

/// Whether the commit that removed a thing also took it out of another page. Its author may then have left this one on purpose.
fn was_passed_over(
    project: &SweptProject,
    finding: &StaleReference,
    gone: CommitIndex,
) -> Result<bool> {
    let history = &project.history;
    if history.is_young() {
        return Ok(false);
    }
    let count = |blob| anyhow::Ok(history.text(blob)?.matches(&finding.text).count());
    for page in &project.pages {
        if page.path != finding.path
            && let Some((old, new)) = history.edit_at(&page.path, gone)
            && count(new)? < count(old)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
