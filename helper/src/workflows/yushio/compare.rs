//! The sweep's second tier needs a model. This says when it is due, and which pairs of files it is to read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::place::LoopPlace;
use super::refusals;
use super::specs::SweepScope;
use super::state::{self, Field, Section, StateFile};
use crate::drift::mentions::MentionForm;
use crate::drift::pages::DocPage;
use crate::drift::role::PageRole;
use crate::drift::{SweptProject, derived, tree};
use crate::sys::file::{self, Text};
use crate::sys::text::{Language, Phrase, digest, is_han, phrase};
use crate::sys::{language, parallel};

const FILE: &str = ".yushio/compared.json";
const ROUNDS_BETWEEN: u32 = 10;
const SOURCES_AT_ONCE: usize = 4;
const PAGES_FOR_A_SOURCE: usize = 3;
/// A sweep that the user asked for reads more, since they are waiting for an answer about the whole project.
const SOURCES_WHEN_ASKED: usize = 8;
/// What a pair's `source` is when that is no file.
pub const THE_CORRECTION: &str = "the correction";

/// Why a sweep is made, which decides how much it compares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// A round has ended, or a schedule has fired: only what is due.
    Routine,
    /// The user has asked: the specs that have changed, and the newest.
    Asked,
    /// The user has asked for every spec.
    AskedForAll,
}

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
    pub reasons: Vec<Phrase>,
    pub pairs: Vec<Pair>,
    /// The specs for which a sweep that the user asked for had no room.
    pub unpaired: usize,
}

#[derive(Debug, Serialize)]
pub struct Pair {
    /// A decision document, or the user's correction.
    pub source: String,
    pub other: String,
}

/// Reads only. `correction` is what the user has just put right.
pub fn due(
    project: &SweptProject,
    scope: &SweepScope,
    place: &LoopPlace,
    occasion: Occasion,
    correction: Option<&str>,
) -> Result<ComparisonDue> {
    let last = read(&place.root)?;
    let all = sources(project, scope);
    let mut sources = changed(&all, last.as_ref());
    let mut reasons = Vec::new();
    if last.is_some() {
        for DocPage { path, .. } in &sources {
            reasons.push(phrase!("{path} changed", "{path} 有改动"));
        }
    } else if !sources.is_empty() {
        reasons.push(phrase!(
            "the decision documents have never been compared",
            "规格文档还从未比对过"
        ));
    }
    let rounds = rounds(place).saturating_sub(last.map_or(0, |last| last.round));
    if rounds >= ROUNDS_BETWEEN {
        reasons.push(phrase!(
            "{rounds} rounds have passed",
            "已经过了 {rounds} 轮"
        ));
        if sources.is_empty() {
            sources = changed(&all, None);
        }
    }
    if correction.is_some() {
        reasons.push(phrase!(
            "the user has corrected something",
            "你刚做了一处纠正"
        ));
    }
    let mut unpaired = 0;
    if occasion != Occasion::Routine {
        reasons.push(phrase!("the user has asked", "你要求巡检"));
        add_for_the_user(&mut sources, &all, scope, occasion);
        unpaired = all.len() - sources.len();
    }
    let mut pairs = Vec::new();
    if !reasons.is_empty() {
        pairs = pairs_to_read(project, &sources, occasion, correction);
    }
    Ok(ComparisonDue {
        due: !reasons.is_empty(),
        reasons,
        pairs,
        unpaired,
    })
}

/// Adds the specs that the user has named, and the newest of the others while there is room.
fn add_for_the_user<'a>(
    sources: &mut Vec<&'a DocPage>,
    all: &[&'a DocPage],
    scope: &SweepScope,
    occasion: Occasion,
) {
    for page in all {
        let has_room = occasion == Occasion::AskedForAll || sources.len() < SOURCES_WHEN_ASKED;
        let is_there = sources.iter().any(|source| source.path == page.path);
        if !is_there && (has_room || scope.named_specs.contains(&page.path)) {
            sources.push(page);
        }
    }
}

fn pairs_to_read(
    project: &SweptProject,
    sources: &[&DocPage],
    occasion: Occasion,
    correction: Option<&str>,
) -> Vec<Pair> {
    let index = PageIndex::of(project);
    let mut pairs: Vec<Pair> = Vec::new();
    let mut add = |source: &str, other: &str| {
        let is_same = |pair: &Pair| {
            let sides = [&*pair.source, &*pair.other];
            sides == [source, other] || sides == [other, source]
        };
        if source != other && !pairs.iter().any(is_same) {
            let (source, other) = (source.to_owned(), other.to_owned());
            pairs.push(Pair { source, other });
        }
    };
    if let Some(words) = correction {
        for other in index.nearest(words, None, 3 * PAGES_FOR_A_SOURCE) {
            add(THE_CORRECTION, other);
        }
    }
    // Agents act on these in every session. They may contradict a spec without sharing a word with it, as in
    // another language, and in a project with no spec they are all there is to compare.
    let mut front_pages = Vec::new();
    if occasion != Occasion::Routine {
        front_pages.extend(project.pages.iter().filter(|page| is_a_front_page(page)));
    }
    for source in sources.iter().chain(&front_pages) {
        let nearest = index.nearest(&source.body, Some(source), PAGES_FOR_A_SOURCE);
        for other in nearest.into_iter().chain(code_named(project, source)) {
            add(&source.path, other);
        }
        for page in &front_pages {
            add(&source.path, &page.path);
        }
    }
    pairs
}

/// The project's own instructions and README.
fn is_a_front_page(page: &DocPage) -> bool {
    let path = page.path.trim_start_matches(".claude/");
    let is_readme = ["README.md", "README.rst"].contains(&&*page.path);
    is_readme || (page.role == PageRole::Instructions && !path.contains('/'))
}

/// The end of a comparison.
#[derive(Debug, Serialize)]
pub struct Recorded {
    /// Those in the inbox.
    pub proposals: usize,
    #[serde(skip)]
    pub file: String,
    #[serde(skip)]
    pub language: Language,
}

/// Records that the pairs which [`due`] gave have been read.
pub fn record(scope: &SweepScope, place: &LoopPlace) -> Result<Recorded> {
    let project = SweptProject::read(&scope.root, scope.memory.as_deref())?;
    let root = &place.root;
    let _lock = state::lock(root)?;
    let last = read(root)?;
    // The first comparison sets the base for all, or a project with many decisions would be due for weeks.
    let read = if last.is_some() {
        changed(&sources(&project, scope), last.as_ref())
    } else {
        sources(&project, scope)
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
            round: rounds(place),
            sources,
        })?,
    )?;
    let state = StateFile::read(place)?;
    let inbox = state.iter().flat_map(|state| state.items(Section::Inbox));
    Ok(Recorded {
        proposals: inbox.filter(|item| item.contains(state::PROPOSALS)).count(),
        file: place.state_file(),
        language: language_of(&project, place)?,
    })
}

/// A sweep speaks the language of the loop's goal, or where there is no loop, of the project's front pages.
pub fn language_of(project: &SweptProject, place: &LoopPlace) -> Result<Language> {
    if let Some(file) = StateFile::read(place)? {
        return Ok(file.language);
    }
    // Many Chinese users keep an English README for others, and write their instructions for themselves.
    let front_pages = project.pages.iter().filter(|page| is_a_front_page(page));
    let page = front_pages.min_by_key(|page| page.role);
    language::choose(&place.root, page.map_or("", |page| &page.body))
}

fn read(root: &Path) -> Result<Option<Compared>> {
    let Some(text) = Text::read_if_present(&root.join(FILE))? else {
        return Ok(None);
    };
    let compared = serde_json::from_str(&text.body);
    Ok(Some(
        compared.map_err(|_| refusals::damaged_comparison(FILE))?,
    ))
}

/// Those of all the project's loops. A sweep goes ahead whatever state they are in.
fn rounds(place: &LoopPlace) -> u32 {
    let mut rounds: u32 = 0;
    for one in place.named_loops().into_iter().chain([place.unnamed()]) {
        if let Ok(Some(file)) = StateFile::read(&one) {
            rounds = rounds.saturating_add(file.count(Field::Rounds).unwrap_or(0));
        }
    }
    rounds
}

/// Decision documents, pages that others derive from, and corrections that Claude has remembered. Newest first.
fn sources<'a>(project: &'a SweptProject, scope: &SweepScope) -> Vec<&'a DocPage> {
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
        .filter(|page| {
            scope.is_spec(&page.path) || marked.contains(&page.path) || is_feedback(page)
        })
        .collect();
    sources.sort_by_key(|page| Reverse(project.last_edit(page)));
    sources
}

fn changed<'a>(sources: &[&'a DocPage], last: Option<&Compared>) -> Vec<&'a DocPage> {
    let differs = |page: &&DocPage| {
        last.is_none_or(|last| last.sources.get(&page.path) != Some(&digest(&page.body)))
    };
    sources
        .iter()
        .copied()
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
