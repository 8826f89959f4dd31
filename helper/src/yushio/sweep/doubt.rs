//! Which stale references the sweep stands behind, and which a reader must judge.
//!
//! Instructions and READMEs speak of this project as it is today. Any other page may be the manual of an old release,
//! the notes of one piece of work or a guide to the reader's own project, and no wording tells all of those apart.

use std::collections::{HashMap, HashSet};

use super::pages::{Page, Role};
use super::{Finding, Kind, Project};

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

#[derive(Debug)]
pub struct Findings {
    pub sure: Vec<Finding>,
    pub unsure: Vec<Finding>,
}

pub fn divide(project: &Project, all: Vec<Finding>) -> Findings {
    let mut slips: HashMap<String, HashSet<String>> = HashMap::new();
    for finding in all.iter().filter(|finding| finding.kind != Kind::Link) {
        slips.entry(finding.path.clone()).or_default().insert(finding.text.clone());
    }
    let (sure, unsure) = all.into_iter().partition(|finding| {
        let slips = slips.get(&finding.path).map_or(0, HashSet::len);
        project.page(&finding.path).is_some_and(|page| is_sure(project, page, finding, slips))
    });
    Findings { sure, unsure }
}

fn is_sure(project: &Project, page: &Page, finding: &Finding, slips: usize) -> bool {
    let history = &project.history;
    match (finding.kind, finding.at) {
        _ if finding.footing == Footing::Shaky || page.role == Role::Borrowed => false,
        (Kind::DerivesFrom, _) | (Kind::Link, Some(_)) => true,
        (Kind::Link, None) => page.is_about_the_work() || project.is_fresh(page),
        _ if page.role == Role::Study => false,
        // Notes that were edited along with a change, or after it, are telling of it.
        (_, at) if page.role == Role::Notes => {
            at.is_some_and(|at| history.is_recent(at) && (history.is_young() || project.last_edit(page) < at))
        }
        (_, at) if page.is_about_the_work() || at.is_none_or(|at| history.is_recent(at)) => true,
        (Kind::Path, Some(at)) => {
            finding.footing == Footing::Firm && (slips <= MOST_SLIPS || project.last_edit(page) > at)
        }
        (kind, _) => kind != Kind::Identifier,
    }
}
