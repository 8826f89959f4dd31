//! Paths in prose, code and drawings that history shows to be gone.
//!
//! `candidates` picks out the words that look like paths, `gone` finds the removed file or folder that each one names,
//! and `judge` decides whether the page is wrong to name it.

mod candidates;
mod gone;
mod judge;

use anyhow::Result;

use super::finding::{ReferenceKind, StaleReference};
use super::project::SweptProject;
use gone::GonePath;

pub fn find(project: &SweptProject) -> Result<Vec<StaleReference>> {
    let mut paths = Vec::new();
    for (page, mention) in project.mentions() {
        for text in candidates::in_mention(mention) {
            paths.extend(GonePath::named_by(project, page, mention, text));
        }
    }
    let old_pages = paths
        .iter()
        .filter_map(|path| project.page_before(path.page, path.gone));
    project.history.load(old_pages)?;
    let ignored = project.ignored(paths.iter().map(|path| &path.was))?;

    let mut findings = Vec::new();
    let mut last_reported = None;
    for path in &paths {
        let is_reported = last_reported.is_some_and(|folder| path.is_drawn_inside(folder));
        if is_reported || ignored.contains(&path.was) || !path.is_stale()? {
            continue;
        }
        let finding = StaleReference::new(ReferenceKind::Path, path.page, path.offset(), path.text);
        let mut finding = project.with_removal(finding, &path.was, path.gone);
        if finding
            .moved_to
            .as_ref()
            .is_some_and(|new| path.allows_for_move(new))
        {
            continue;
        }
        finding.confidence = path.confidence();
        findings.push(finding);
        last_reported = Some(path);
    }
    Ok(findings)
}
