//! What a page is to the project, going by its place, its words and its history.

use std::fs;

use super::history::FileHistory;
use super::phrasing;
use super::tree::{self, Tree};
use crate::syntax::paths::{file_name, is_inside, join};
use crate::syntax::scan::starts_with_any;

const LICENCES: [&str; 4] = ["LICENSE", "LICENSE.md", "LICENSE.txt", "COPYING"];
pub const INSTRUCTIONS: [&str; 6] = [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "GEMINI.md",
    "copilot-instructions.md",
    ".cursorrules",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PageRole {
    /// Claude's memory of the project, which lives outside it.
    Memory,
    /// CLAUDE.md and its like, which speak of this project and of today.
    Instructions,
    Manual,
    /// A plan under way, or a page that may be for one piece of work. Only what went lately is news to it.
    Notes,
    /// A proposal or a report that was written once. Its names are those of its day, but its links should hold.
    Study,
    /// It came with another project's code, and speaks of that project.
    Borrowed,
    /// A changelog, migration guide, finished plan or decision record, where old names belong.
    Record,
}

impl PageRole {
    pub(super) fn of(path: &str, body: &str, tree: &Tree, history: &FileHistory) -> Self {
        let (born, changed) = (history.born_at(path), history.changed_at(path));
        // Few plans are ever marked as finished. One that nobody has touched lately is taken to be.
        let dormant = changed.is_some_and(|at| !history.is_recent(at));
        let days = |at: Option<_>| at.map_or(0, |at| history.days_since(at));
        let written_once = dormant && days(born) - days(changed) < 14;
        if INSTRUCTIONS.contains(&file_name(path)) || is_inside(path, ".claude/rules") {
            Self::Instructions
        } else if tree::folders(path).any(|folder| is_an_earlier_edition(folder, tree)) {
            Self::Record
        } else if tree::folders(path).any(|folder| is_another_edition(folder, tree)) {
            Self::Notes
        } else if written_once && is_borrowed(path, tree, history) {
            Self::Borrowed
        } else if is_named_for_its_subject(path, tree) {
            Self::Manual
        } else if phrasing::is_record(path, body, dormant) {
            Self::Record
        } else if !history.is_young() && phrasing::is_a_study(path, body) {
            if written_once {
                Self::Study
            } else {
                Self::Notes
            }
        } else if phrasing::is_plan(path, body)
            || (!history.is_young() && phrasing::may_be_work_notes(path, body))
            || (written_once && phrasing::is_in_design_notes(path))
            || (dormant && !phrasing::is_in_the_manual(path))
        {
            Self::Notes
        } else {
            Self::Manual
        }
    }
}

/// The README of some code, or an agent's command or skill. There "review" or "posts" is a subject, not a kind of page.
fn is_named_for_its_subject(path: &str, tree: &Tree) -> bool {
    let folder = tree::folder(path);
    starts_with_any(
        path,
        &[".claude/commands/", ".claude/agents/", ".claude/skills/"],
    ) || (file_name(path).starts_with("README")
        && !phrasing::says(folder, "archive|archived|legacy|deprecated|old|归档")
        && tree
            .files_starting_with(&format!("{folder}/"))
            .any(|file| tree::is_source(file)))
}

/// Came into the project together with a licence that is not the project's.
fn is_borrowed(path: &str, tree: &Tree, history: &FileHistory) -> bool {
    let licence = |folder: &str| {
        let mut files = LICENCES.iter().filter_map(|name| join(folder, name));
        files.find(|file| tree.files.contains(file))
    };
    let terms = |file: Option<String>| file.and_then(|file| fs::read(tree.root.join(file)).ok());
    let own = tree::folders(path)
        .filter(|folder| !folder.is_empty())
        .find_map(licence);
    own.is_some_and(|own| {
        history.born_at(&own) == history.born_at(path) && terms(Some(own)) != terms(licence(""))
    })
}

/// `docs/v2` beside `docs/v3`, which describes a release that the code has left behind.
fn is_an_earlier_edition(folder: &str, tree: &Tree) -> bool {
    let has_next =
        |(manual, number): (&str, u16)| tree.has(&format!("{manual}/v{}", u32::from(number) + 1));
    edition(folder, "/v").is_some_and(has_next)
}

/// `docs-v2` beside `docs`, which may be the last manual or the next.
fn is_another_edition(folder: &str, tree: &Tree) -> bool {
    edition(folder, "-v").is_some_and(|(manual, _)| tree.has(manual))
}

/// The manual that a folder is a numbered edition of, and the number.
fn edition<'a>(folder: &'a str, mark: &str) -> Option<(&'a str, u16)> {
    let (manual, number) = folder.rsplit_once(mark)?;
    phrasing::says(file_name(manual), "docs|doc|documentation|文档")
        .then_some((manual, number.parse().ok()?))
}
