//! Recurring work with guardrails, and the sweep for drift between memory, docs and code.

pub mod compare;
pub mod propose;
pub mod rounds;
pub mod state;

use std::collections::hash_map::{Entry, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::drift::{StaleReference, StaleReferences, SweptProject, pages};
use crate::sys::problem::Problem;
use crate::sys::text::{clip, counted, one_line};
use state::{Section, State};

/// What a sweep found, and whether its second tier is due.
#[derive(Debug, Serialize)]
pub struct Sweep {
    pub findings: Vec<StaleReference>,
    /// References that are gone too, on pages that may be right to have them.
    pub unsure: Vec<StaleReference>,
    pub pages: usize,
    pub memory: Option<PathBuf>,
    pub notes: Vec<String>,
    pub tier2: compare::Due,
    /// What earlier rounds and sweeps have left for the user.
    pub inbox: Vec<String>,
    /// How many entries the text lists. The unsure ones are listed only if all fit.
    #[serde(skip)]
    pub limit: Option<usize>,
}

/// The folder that the user named, or else Claude's for this project.
pub fn memory_folder(root: &Path, named: Option<&Path>) -> Result<Option<PathBuf>> {
    let Some(named) = named else {
        return Ok(pages::memory_folder(root));
    };
    ensure!(
        named.is_dir(),
        Problem::new("no_file", format!("{} is not a folder", named.display()))
    );
    Ok(Some(std::path::absolute(named)?))
}

impl Sweep {
    /// `home` is the checkout that holds the loop's state, which may not be the one that is swept.
    pub fn of(
        root: &Path,
        home: &Path,
        memory: Option<PathBuf>,
        correction: Option<&str>,
    ) -> Result<Self> {
        let project = SweptProject::read(root, memory.as_deref())?;
        let (
            StaleReferences {
                sure: findings,
                unsure,
            },
            tier2,
        ) = (
            project.findings()?,
            compare::due(&project, home, correction)?,
        );
        let inbox = State::read(home)?.map(|state| {
            state
                .items(Section::Inbox)
                .into_iter()
                .map(str::to_owned)
                .collect()
        });
        let inbox = inbox.unwrap_or_default();
        Ok(Self {
            findings,
            unsure,
            tier2,
            inbox,
            pages: project.pages.len(),
            memory,
            notes: project.notes,
            limit: Some(20),
        })
    }
}

/// Lists each stale reference of a page once, with the later lines that repeat it. Gives how many findings that showed.
fn list(
    f: &mut fmt::Formatter<'_>,
    findings: &[StaleReference],
    limit: Option<usize>,
) -> Result<usize, fmt::Error> {
    let (mut entries, mut places) = (
        Vec::<(&StaleReference, Vec<String>)>::new(),
        HashMap::<_, usize>::new(),
    );
    for finding in findings {
        match places.entry((&finding.path, &finding.text, &finding.evidence)) {
            Entry::Occupied(place) => entries[*place.get()].1.push(finding.line.to_string()),
            Entry::Vacant(place) => {
                place.insert(entries.len());
                entries.push((finding, Vec::new()));
            }
        }
    }
    entries.truncate(limit.unwrap_or(usize::MAX));
    for (
        StaleReference {
            path,
            line,
            text,
            quote,
            evidence,
            ..
        },
        repeats,
    ) in &entries
    {
        write!(
            f,
            "{path}:{line}: {}: {}",
            one_line(text),
            one_line(evidence)
        )?;
        if !repeats.is_empty() {
            write!(f, " (also on {})", repeats.join(", "))?;
        }
        writeln!(f, "\n  > {}", clip(&one_line(quote), 120))?;
    }
    Ok(entries.iter().map(|(_, repeats)| 1 + repeats.len()).sum())
}

impl fmt::Display for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = if self.findings.is_empty() {
            "No stale references found".into()
        } else {
            counted(self.findings.len(), "stale reference")
        };
        let memory = if self.memory.is_some() {
            "memory included"
        } else {
            "no memory folder"
        };
        writeln!(f, "{found} in {} ({memory})", counted(self.pages, "page"))?;
        let shown = list(f, &self.findings, self.limit)?;
        if shown < self.findings.len() {
            writeln!(
                f,
                "{shown} of {}; for the rest: tao yushio sweep --all",
                self.findings.len()
            )?;
        }
        if let count @ 1.. = self.unsure.len() {
            write!(
                f,
                "{count} unsure: gone too, but the page may be right to keep the name"
            )?;
            if self
                .limit
                .is_some_and(|limit| self.findings.len() + count > limit)
            {
                writeln!(f, "; to list: tao yushio sweep --all")?;
            } else {
                writeln!(f)?;
                list(f, &self.unsure, None)?;
            }
        }
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "note: {note}"))?;
        if let count @ 1.. = self.inbox.len() {
            writeln!(
                f,
                "{} from before still in the inbox: {}",
                counted(count, "item"),
                state::FILE
            )?;
        }
        if !self.tier2.due {
            return writeln!(f, "Tier 2 is not due.");
        }
        writeln!(f, "Tier 2 is due: {}", self.tier2.reasons.join("; "))?;
        self.tier2
            .pairs
            .iter()
            .try_for_each(|pair| writeln!(f, "  compare {} with {}", pair.source, pair.other))?;
        writeln!(
            f,
            "next: follow the skill's page on tier 2, which ends with tao yushio compared"
        )
    }
}
