//! The sweep's second tier needs a model. This says when it is due, and which pairs of files it is to read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::state::{self, Field, Section, StateFile};
use crate::drift::mentions::MentionForm;
use crate::drift::pages::DocPage;
use crate::drift::role::PageRole;
use crate::drift::{SweptProject, derived, phrasing, tree};
use crate::sys::file::{self, Text};
use crate::sys::parallel;
use crate::sys::text::{digest, is_han};

const FILE: &str = ".yushio/compared.json";
const ROUNDS_BETWEEN: u32 = 10;
const SOURCES_AT_ONCE: usize = 4;
const PAGES_FOR_A_SOURCE: usize = 3;
const DECIDES: &str = "spec|specs|specification|design|architecture|adr|adrs|decision|decisions|prd|requirements|rfc|rfcs|\
    设计|规格|规范|架构|决策|需求";

/// How things stood at the last comparison.
#[derive(Serialize, Deserialize)]
struct Compared {
    version: u32,
    round: u32,
    /// A digest of each source.
    sources: BTreeMap<String, String>,
}

#[derive(Debug, Serialize)]
pub struct ComparisonDue {
    pub due: bool,
    pub reasons: Vec<String>,
    pub pairs: Vec<Pair>,
}

#[derive(Debug, Serialize)]
pub struct Pair {
    /// A decision document, or the user's correction.
    pub source: String,
    pub other: String,
}

/// Whether a page settles things, so that memory and derived pages give way to it.
pub fn decides(path: &str) -> bool {
    tree::is_prose(path) && !Path::new(path).is_absolute() && phrasing::says(path, DECIDES)
}

/// Reads only. `correction` is what the user has just put right.
pub fn due(project: &SweptProject, home: &Path, correction: Option<&str>) -> Result<ComparisonDue> {
    let last = read(home)?;
    let mut sources = changed(project, last.as_ref());
    let mut reasons = Vec::new();
    if last.is_some() {
        reasons.extend(sources.iter().map(|page| format!("{} changed", page.path)));
    } else if !sources.is_empty() {
        reasons.push("the decision documents have never been compared".into());
    }
    let rounds = rounds(home).saturating_sub(last.map_or(0, |last| last.round));
    if rounds >= ROUNDS_BETWEEN {
        reasons.push(format!("{rounds} rounds have passed"));
        if sources.is_empty() {
            sources = changed(project, None);
        }
    }
    if correction.is_some() {
        reasons.push("the user has corrected something".into());
    }
    let mut pairs = Vec::new();
    if !reasons.is_empty() {
        let index = PageIndex::of(project);
        let corrected = correction
            .into_iter()
            .flat_map(|words| index.nearest(words, None, 3 * PAGES_FOR_A_SOURCE));
        pairs.extend(corrected.map(|other| Pair {
            source: "the correction".into(),
            other: other.into(),
        }));
        for source in sources {
            let others = index
                .nearest(&source.body, Some(source), PAGES_FOR_A_SOURCE)
                .into_iter()
                .chain(code_named(project, source));
            pairs.extend(others.map(|other| Pair {
                source: source.path.clone(),
                other: other.into(),
            }));
        }
    }
    Ok(ComparisonDue {
        due: !reasons.is_empty(),
        reasons,
        pairs,
    })
}

/// The end of a comparison.
#[derive(Debug, Serialize)]
pub struct Recorded {
    /// Those in the inbox.
    pub proposals: usize,
}

/// Records that the pairs which [`due`] gave have been read.
pub fn record(swept: &Path, root: &Path, memory: Option<&Path>) -> Result<Recorded> {
    let project = SweptProject::read(swept, memory)?;
    let _lock = state::lock(root)?;
    let last = read(root)?;
    // The first comparison sets the base for all, or a project with many decisions would be due for weeks.
    let read = if last.is_some() {
        changed(&project, last.as_ref())
    } else {
        sources(&project)
    };
    let mut sources = last.map(|last| last.sources).unwrap_or_default();
    sources.extend(
        read.iter()
            .map(|page| (page.path.clone(), digest(&page.body))),
    );
    file::write(
        &root.join(FILE),
        serde_json::to_vec_pretty(&Compared {
            version: 1,
            round: rounds(root),
            sources,
        })?,
    )?;
    let proposals = |state: StateFile| {
        state
            .items(Section::Inbox)
            .iter()
            .filter(|item| item.contains(state::PROPOSALS))
            .count()
    };
    Ok(Recorded {
        proposals: StateFile::read(root)?.map_or(0, proposals),
    })
}

fn read(root: &Path) -> Result<Option<Compared>> {
    let parse = |text: Text| {
        serde_json::from_str(&text.body).with_context(|| format!("{FILE} is damaged; delete it"))
    };
    Text::read_if_present(&root.join(FILE))?
        .map(parse)
        .transpose()
}

/// A sweep goes ahead whatever state the loop is in.
fn rounds(root: &Path) -> u32 {
    StateFile::read(root)
        .ok()
        .flatten()
        .and_then(|state| state.count(Field::Rounds).ok())
        .unwrap_or(0)
}

/// Decision documents, pages that others derive from, and corrections that Claude has remembered. Newest first.
fn sources(project: &SweptProject) -> Vec<&DocPage> {
    let marked: HashSet<String> = project.pages.iter().flat_map(derives_from).collect();
    let is_feedback = |page: &DocPage| {
        page.role == PageRole::Memory
            && page
                .body
                .lines()
                .take(10)
                .any(|line| line.trim() == "type: feedback")
    };
    let mut sources: Vec<&DocPage> = project
        .pages
        .iter()
        .filter(|page| decides(&page.path) || marked.contains(&page.path) || is_feedback(page))
        .collect();
    sources.sort_by_key(|page| Reverse(project.last_edit(page)));
    sources
}

fn changed<'a>(project: &'a SweptProject, last: Option<&Compared>) -> Vec<&'a DocPage> {
    let differs = |page: &&DocPage| {
        last.is_none_or(|last| last.sources.get(&page.path) != Some(&digest(&page.body)))
    };
    sources(project)
        .into_iter()
        .filter(differs)
        .take(SOURCES_AT_ONCE)
        .collect()
}

fn derives_from(page: &DocPage) -> Vec<String> {
    derived::marks(page)
        .iter()
        .flat_map(|mark| mark.readings(page))
        .collect()
}

/// The first source files that a page names.
fn code_named<'a>(project: &'a SweptProject, page: &'a DocPage) -> Vec<&'a str> {
    let named = page.mentions.iter().filter(|mention| {
        matches!(mention.form, MentionForm::Span | MentionForm::Link)
            && tree::is_source(&mention.text)
    });
    let mut files: Vec<&str> = named
        .filter_map(|mention| {
            project
                .tree
                .present_like(mention.text.trim_start_matches(['.', '/']))
                .min()
        })
        .collect();
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(*file));
    files.truncate(2);
    files
}

/// The pages that speak of today, for finding those on one subject.
struct PageIndex<'a>(Vec<(&'a DocPage, String)>);

impl<'a> PageIndex<'a> {
    fn of(project: &'a SweptProject) -> Self {
        Self(
            project
                .pages
                .iter()
                .filter(|page| page.role <= PageRole::Manual)
                .map(|page| (page, page.body.to_lowercase()))
                .collect(),
        )
    }

    /// Those that derive from a source or name it come first, then those that share its rarer words.
    fn nearest(&self, text: &str, source: Option<&DocPage>, most: usize) -> Vec<&'a str> {
        let text = text.to_lowercase();
        let wanted: HashSet<&str> = terms(&text).collect();
        let others: Vec<_> = self
            .0
            .iter()
            .filter(|(page, _)| source.is_none_or(|source| source.path != page.path))
            .collect();
        let shared: Vec<HashSet<&str>> = parallel::compute(&others, |(_, body)| {
            terms(body)
                .filter_map(|term| wanted.get(term).copied())
                .collect()
        });
        let mut pages_with: HashMap<&str, usize> = HashMap::new();
        shared
            .iter()
            .flatten()
            .for_each(|term| *pages_with.entry(term).or_default() += 1);
        let score = |page: &DocPage, shared: &HashSet<&str>| {
            let words: usize = shared
                .iter()
                .map(|term| 1_000_000 / pages_with[term])
                .sum::<usize>()
                / (page.body.len() + 2000).isqrt();
            let derives = source.is_some_and(|source| derives_from(page).contains(&source.path));
            let names = source.is_some_and(|source| page.body.contains(&source.path));
            (
                derives,
                names,
                words * if page.is_for_agents() { 3 } else { 1 },
            )
        };
        let scored = others
            .iter()
            .zip(&shared)
            .map(|((page, _), shared)| (Reverse(score(page, shared)), &*page.path));
        let mut scored: Vec<_> = scored
            .filter(|(score, _)| score.0 != (false, false, 0))
            .collect();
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
