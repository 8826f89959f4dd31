//! Folding a crowd of long-gone references into one finding.
//!
//! Where much has been wrong for long and nobody has minded, the pages most often describe another version or another
//! project. That is one question for their owner, not a fault on each line.

use std::collections::{BTreeMap, BTreeSet};

use super::mentions::Form;
use super::pages::Role;
use super::tree::folder;
use super::{Finding, Kind, Project};

/// Fewer findings than this are quicker to read than to ask about.
const CROWD: usize = 5;
const LONG_DAYS: i64 = 30;

/// Keeps the first finding of each cluster, which then tells of the others.
pub fn fold(project: &Project, findings: Vec<Finding>) -> Vec<Finding> {
    let by_folder = fold_by(project, findings, folder, |place, members| {
        let touched: BTreeSet<&str> = members.iter().map(|finding| &*finding.path).collect();
        let pages = project.pages.iter().filter(|page| page.role == Role::Manual && folder(&page.path) == place);
        !place.is_empty() && touched.len() > 2 && touched.len() * 2 >= pages.count()
    });
    fold_by(
        project,
        by_folder,
        |path| path,
        |place, members| {
            let mentions = project.page(place).into_iter().flat_map(|page| &page.mentions);
            members.len() * 10 >= mentions.filter(|mention| matches!(mention.form, Form::Span | Form::Drawing)).count()
        },
    )
}

fn fold_by(
    project: &Project,
    findings: Vec<Finding>,
    place_of: for<'a> fn(&'a str) -> &'a str,
    is_a_large_share: impl Fn(&str, &[Finding]) -> bool,
) -> Vec<Finding> {
    let (old, mut kept): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| is_long_gone(project, finding));
    let mut places: BTreeMap<String, Vec<Finding>> = BTreeMap::new();
    for finding in old {
        places.entry(place_of(&finding.path).to_owned()).or_default().push(finding);
    }
    for (place, mut members) in places {
        if members.len() >= CROWD && is_a_large_share(&place, &members) {
            let others = members.split_off(1);
            let texts: BTreeSet<&str> = others.iter().map(|finding| &*finding.text).collect();
            members[0].evidence += &format!(
                "; {} more in {place} went long ago, so it may describe another version or project: {}",
                others.len(),
                Vec::from_iter(texts).join(", ")
            );
        }
        kept.extend(members);
    }
    kept
}

/// A broken link is broken in any version, and agents act on every line of their instructions.
fn is_long_gone(project: &Project, finding: &Finding) -> bool {
    let history = &project.history;
    matches!(finding.kind, Kind::Path | Kind::Identifier | Kind::Script)
        && finding.at.is_some_and(|at| !history.is_recent(at) && history.days_since(at) > LONG_DAYS)
        && project.page(&finding.path).is_some_and(|page| !page.is_for_agents())
}
