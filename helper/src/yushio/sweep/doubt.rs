//! Which stale references the sweep stands behind, and which a reader must judge.
//!
//! Instructions and READMEs speak of this project as it is today. Any other page may be the manual of an old release,
//! the notes of one piece of work or a guide to the reader's own project, and no wording tells all of those apart.

use std::collections::HashMap;

use super::pages::{Page, Role};
use super::{Finding, Kind, Project};

/// A page with more long-gone references than this, and no edit since they went, is likely a picture of its own day.
const MOST_SLIPS: usize = 4;

#[derive(Debug, Default)]
pub struct Findings {
    pub sure: Vec<Finding>,
    pub unsure: Vec<Finding>,
}

/// Keeps the order.
pub fn sort(project: &Project, all: Vec<Finding>) -> Findings {
    let mut slips: HashMap<String, usize> = HashMap::new();
    for finding in all.iter().filter(|finding| finding.kind != Kind::Link) {
        *slips.entry(finding.path.clone()).or_default() += 1;
    }
    let mut sorted = Findings::default();
    for finding in all {
        let Some(page) = project.page(&finding.path) else { continue };
        if page.role == Role::Leftover && !is_news(project, page, &finding) {
            continue;
        }
        let is_sure = page.is_about_the_work()
            || match (finding.kind, finding.at) {
                (_, Some(at)) if project.history.is_recent(at) => true,
                (Kind::Link | Kind::Script, None) => project.is_fresh(page),
                (Kind::Path, Some(at)) => {
                    finding.is_in_full && (slips[&page.path] <= MOST_SLIPS || project.last_edit(page) > at)
                }
                (Kind::Identifier, _) => false,
                _ => true,
            };
        if is_sure { &mut sorted.sure } else { &mut sorted.unsure }.push(finding);
    }
    sorted
}

/// Notes that were edited along with a change, or after it, are telling of it.
fn is_news(project: &Project, page: &Page, finding: &Finding) -> bool {
    let history = &project.history;
    matches!(finding.kind, Kind::Link | Kind::DerivesFrom)
        || finding.at.is_some_and(|at| history.is_recent(at) && (history.is_young() || project.last_edit(page) < at))
}
