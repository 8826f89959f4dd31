//! The sweep's second tier needs a model. This says when it is due, and which pairs of files it is to read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::lines::{Field, Section};
use super::place::LoopPlace;
use super::related::{PageIndex, code_named, derives_from};
use super::specs::SweepScope;
use super::state::{self, StateFile};
use super::views::YushioReply;
use crate::drift::SweptProject;
use crate::drift::pages::DocPage;
use crate::drift::role::PageRole;
use crate::sys::file::{self, Text};
use crate::sys::language;
use crate::sys::text::{Language, Phrase, counted, digest, phrase, say};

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
        // The specs that the user has named, and the newest of the others while there is room.
        for page in &all {
            let has_room = occasion == Occasion::AskedForAll || sources.len() < SOURCES_WHEN_ASKED;
            let is_there = sources.iter().any(|source| source.path == page.path);
            if !is_there && (has_room || scope.named_specs.contains(&page.path)) {
                sources.push(page);
            }
        }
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
        let nearest = index.nearest(&source.body, Some(&source.path), PAGES_FOR_A_SOURCE);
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

/// Records that the pairs which [`due`] gave have been read.
pub fn record(scope: &SweepScope, place: &LoopPlace) -> Result<YushioReply> {
    let project = SweptProject::read(&scope.root, scope.memory.as_deref())?;
    let _lock = state::lock(&place.root)?;
    // The first comparison sets the base for all, or a project with many decisions would be due for weeks.
    let (mut compared, mut digests) = (sources(&project, scope), BTreeMap::new());
    if let Some(last) = read(&place.root)? {
        compared = changed(&compared, Some(&last));
        digests = last.sources;
    }
    for page in compared {
        digests.insert(page.path.clone(), digest(&page.body));
    }
    let record = Compared {
        version: 1,
        round: rounds(place),
        sources: digests,
    };
    file::write(&place.root.join(FILE), serde_json::to_vec_pretty(&record)?)?;

    let inbox = StateFile::read_or_start(place, "")?.items(Section::Inbox);
    let count = inbox
        .iter()
        .filter(|item| item.contains(state::PROPOSALS))
        .count();
    let (proposals, file) = (counted(count, "proposal"), place.state_file());
    let language = language_of(&project, place)?;
    let text = match count {
        0 => say!(
            language,
            "Recorded: no contradictions found",
            "已记录：没有发现矛盾"
        ),
        _ => say!(
            language,
            "Recorded: {proposals} in the inbox, {file}",
            "已记录：收件箱里有 {count} 条修改建议，见 {file}"
        ),
    };
    let json = json!({ "proposals": count });
    Ok(YushioReply { json, text })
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
    let damaged = phrase!("{FILE} is damaged; delete it", "{FILE} 已损坏，请删除它");
    serde_json::from_str(&text.body).context(damaged)
}

/// Those of all the project's loops. A sweep goes ahead whatever state they are in.
fn rounds(place: &LoopPlace) -> u32 {
    let mut rounds: u32 = 0;
    let names = place.sibling(None).other_names().into_iter();
    for name in names.map(Some).chain([None]) {
        if let Ok(Some(file)) = StateFile::read(&place.sibling(name)) {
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
