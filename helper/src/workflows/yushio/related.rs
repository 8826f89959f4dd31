//! Finding the pages and the code that are on the same subject as a page.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::drift::mentions::MentionForm;
use crate::drift::pages::DocPage;
use crate::drift::role::PageRole;
use crate::drift::{SweptProject, derived, tree};
use crate::sys::parallel;
use crate::sys::text::is_han;

pub fn derives_from(page: &DocPage) -> Vec<String> {
    let marks = derived::marks(page);
    marks.iter().flat_map(|mark| mark.readings(page)).collect()
}

/// The first two source files that a page names.
pub fn code_named<'a>(project: &'a SweptProject, page: &'a DocPage) -> Vec<&'a str> {
    let mut files = Vec::new();
    for mention in &page.mentions {
        let path = mention.text.trim_start_matches(['.', '/']);
        if files.len() < 2
            && matches!(mention.form, MentionForm::Span | MentionForm::Link)
            && tree::is_source(&mention.text)
            && let Some(file) = project.tree.present_like(path).min()
            && !files.contains(&file)
        {
            files.push(file);
        }
    }
    files
}

/// The pages that speak of today, each with its text in lower case.
pub struct PageIndex<'a>(Vec<(&'a DocPage, String)>);

impl<'a> PageIndex<'a> {
    pub fn of(project: &'a SweptProject) -> Self {
        let pages = project
            .pages
            .iter()
            .filter(|page| page.role <= PageRole::Manual);
        Self(pages.map(|page| (page, page.body.to_lowercase())).collect())
    }

    /// The nearest first. Those that derive from a source or name it lead, then those that share its rarer words.
    pub fn nearest(&self, text: &str, source: Option<&String>, most: usize) -> Vec<&'a str> {
        let text = text.to_lowercase();
        let wanted: HashSet<&str> = terms(&text).collect();
        let others: Vec<_> = self
            .0
            .iter()
            .filter(|(page, _)| source != Some(&page.path))
            .collect();
        let shared: Vec<HashSet<&str>> = parallel::compute(&others, |(_, body)| {
            terms(body)
                .filter_map(|term| wanted.get(term).copied())
                .collect()
        });
        let mut pages_with: HashMap<&str, usize> = HashMap::new();
        for term in shared.iter().flatten() {
            *pages_with.entry(term).or_default() += 1;
        }
        let mut scored = Vec::new();
        for ((page, _), shared) in others.into_iter().zip(&shared) {
            let rarity: usize = shared.iter().map(|term| 1_000_000 / pages_with[term]).sum();
            let weight = if page.is_for_agents() { 3 } else { 1 };
            let words = rarity / (page.body.len() + 2000).isqrt() * weight;
            let derives = source.is_some_and(|source| derives_from(page).contains(source));
            let names = source.is_some_and(|source| page.body.contains(source));
            if derives || names || words > 0 {
                scored.push((Reverse((derives, names, words)), &*page.path));
            }
        }
        scored.sort_unstable();
        scored
            .into_iter()
            .take(most)
            .map(|(_, path)| path)
            .collect()
    }
}

/// Words of four letters or more, and each pair of Han characters.
fn terms(text: &str) -> impl Iterator<Item = &str> {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| word.len() >= 4);
    let runs = text.split(|c| !is_han(c)).filter(|run| !run.is_empty());
    words.chain(runs.flat_map(|run| run.char_indices().filter_map(|(at, _)| run.get(at..at + 6))))
}
