//! Running every search, and putting the findings in order.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::finding::{ReferenceKind, StaleReference};
use super::project::SweptProject;
use super::{address, confidence, derived, links, memory, names, paths, scripts};
use crate::syntax::paths::file_name;
use crate::sys::parallel;

#[derive(Debug, Default)]
pub struct StaleReferences {
    pub sure: Vec<StaleReference>,
    pub unsure: Vec<StaleReference>,
}

impl SweptProject {
    /// Memory and instructions first, since agents act on them.
    pub fn findings(&self) -> Result<StaleReferences> {
        // Where two searches find one fault, the earlier one reports it.
        let searches = [
            derived::find,
            memory::find,
            links::find,
            paths::find,
            scripts::find,
            names::find,
        ];
        let mut all = Vec::new();
        for found in parallel::map(&searches, |search| search(self)) {
            all.extend(found?);
        }
        remove_duplicates(&mut all);
        all.sort_by_cached_key(|finding| {
            (
                self.page(&finding.path).map(|page| page.role),
                finding.path.clone(),
                finding.line,
            )
        });

        let mut stale_on_page: HashMap<&str, HashSet<&str>> = HashMap::new();
        for finding in all
            .iter()
            .filter(|finding| finding.kind != ReferenceKind::Link)
        {
            stale_on_page
                .entry(&finding.path)
                .or_default()
                .insert(&finding.text);
        }
        let mut findings = StaleReferences::default();
        for finding in &all {
            let count = stale_on_page.get(&*finding.path).map_or(0, HashSet::len);
            if confidence::is_sure(self, finding, count)? {
                findings.sure.push(finding.clone());
            } else {
                findings.unsure.push(finding.clone());
            }
        }
        Ok(findings)
    }
}

/// One fault can be found as two kinds: a link's label often repeats its address, and a `derives-from` mark is a path too.
fn remove_duplicates(findings: &mut Vec<StaleReference>) {
    let mut first_kind = HashMap::new();
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        let fault = (
            finding.path.clone(),
            finding.line,
            finding.stale_since,
            target_name(finding),
        );
        *first_kind.entry(fault.clone()).or_insert(finding.kind) == finding.kind
            && seen.insert((fault, finding.text.trim_matches('/').to_owned()))
    });
}

/// The name of what a finding refers to, without its folders, anchor or commit.
fn target_name(finding: &StaleReference) -> String {
    if finding.kind == ReferenceKind::Script {
        return address::decode(&finding.text);
    }
    let path = finding.text.split(['#', '@']).find(|part| !part.is_empty());
    address::decode(file_name(path.unwrap_or_default().trim_end_matches('/')))
}
