//! The sweep for drift, as yushio reports it.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::compare;
use super::state::{Section, StateFile};
use crate::drift::{StaleReference, StaleReferences, SweptProject, pages};
use crate::sys::problem::Problem;

/// What a sweep found, and whether its second tier is due.
#[derive(Debug, Serialize)]
pub struct Sweep {
    pub findings: Vec<StaleReference>,
    /// References that are gone too, on pages that may be right to have them.
    pub unsure: Vec<StaleReference>,
    pub pages: usize,
    pub memory: Option<PathBuf>,
    pub notes: Vec<String>,
    pub tier2: compare::ComparisonDue,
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
        let StaleReferences { sure, unsure } = project.findings()?;
        let inbox = match StateFile::read(home)? {
            Some(file) => file.items(Section::Inbox),
            None => Vec::new(),
        };
        Ok(Self {
            findings: sure,
            unsure,
            tier2: compare::due(&project, home, correction)?,
            inbox,
            pages: project.pages.len(),
            memory,
            notes: project.notes,
            limit: Some(20),
        })
    }
}
