//! The sweep for drift, as yushio reports it.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::compare::{self, ComparisonDue, Occasion};
use super::inbox;
use super::lines::Section;
use super::place::LoopPlace;
use super::specs::SweepScope;
use super::state::StateFile;
use crate::drift::{StaleReference, StaleReferences, SweptProject};
use crate::sys::text::{Language, Phrase};

/// What a sweep found, and whether its second tier is due.
#[derive(Debug, Serialize)]
pub struct Sweep {
    pub findings: Vec<StaleReference>,
    /// References that are gone too, on pages that may be right to have them.
    pub unsure: Vec<StaleReference>,
    pub pages: usize,
    pub memory: Option<PathBuf>,
    pub notes: Vec<Phrase>,
    pub tier2: ComparisonDue,
    /// What earlier rounds and sweeps have left for the user.
    pub inbox: Vec<String>,
    /// How many entries the text lists. The unsure ones are listed only if all fit.
    #[serde(skip)]
    pub limit: Option<usize>,
    #[serde(skip)]
    pub place: LoopPlace,
    #[serde(skip)]
    pub language: Language,
}

impl Sweep {
    pub fn of(
        scope: &SweepScope,
        place: &LoopPlace,
        occasion: Occasion,
        correction: Option<&str>,
    ) -> Result<Self> {
        let project = SweptProject::read(&scope.root, scope.memory.as_deref())?;
        let language = compare::language_of(&project, place)?;
        let StaleReferences { sure, unsure } = project.findings()?;
        Ok(Self {
            findings: sure,
            unsure,
            tier2: compare::due(&project, scope, place, occasion, correction)?,
            inbox: still_waiting(place)?,
            pages: project.pages.len(),
            memory: scope.memory.clone(),
            notes: [scope.notes(&project), project.notes].concat(),
            limit: Some(20),
            place: place.clone(),
            language,
        })
    }
}

/// The inbox, less what has been applied. A sweep writes nothing, so the loop's next command ticks that in the file.
fn still_waiting(place: &LoopPlace) -> Result<Vec<String>> {
    let Some(mut file) = StateFile::read(place)? else {
        return Ok(Vec::new());
    };
    if let Some(run) = place.run()? {
        inbox::tick_settled(&mut file, &*run.state()?);
    }
    Ok(file.items(Section::Inbox))
}
