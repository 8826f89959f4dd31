//! What a sweep reads, and which of those pages are specs: the ones that settle things, so that the others give way.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::refusals;
use crate::drift::{SweptProject, pages, phrasing, tree};
use crate::syntax::paths;
use crate::sys::settings;
use crate::sys::text::{Phrase, phrase};

/// Words in a spec's path.
const SPEC_WORDS: &str = "spec|specs|specification|design|architecture|adr|adrs|decision|decisions|prd|requirements|rfc|rfcs|charter|\
    设计|规格|规范|架构|决策|需求|立项|方案|章程|选型";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct YushioSettings {
    specs: Vec<String>,
}

pub struct SweepScope {
    /// The checkout that is swept, which may not be the one that holds the loop's state.
    pub root: PathBuf,
    pub memory: Option<PathBuf>,
    /// The pages and folders that the user counts as specs, from the root.
    pub named_specs: Vec<String>,
}

impl SweepScope {
    /// With no `memory`, it is Claude's folder for this project. `specs` are in addition to those of the settings.
    pub fn new(root: &Path, memory: Option<&Path>, specs: &[PathBuf]) -> Result<Self> {
        let memory = match memory {
            Some(folder) => {
                ensure!(folder.is_dir(), refusals::not_a_folder(folder));
                Some(std::path::absolute(folder)?)
            }
            None => pages::memory_folder(root),
        };
        let mut named_specs = Vec::new();
        for spec in settings::section::<YushioSettings>(root, "yushio")?.specs {
            let spec = spec.replace('\\', "/");
            named_specs.push(
                spec.trim_start_matches("./")
                    .trim_end_matches('/')
                    .to_owned(),
            );
        }
        for spec in specs {
            named_specs.push(path_from(root, spec)?);
        }
        Ok(Self {
            root: root.to_owned(),
            memory,
            named_specs,
        })
    }

    pub fn is_spec(&self, path: &str) -> bool {
        let is_named = self.named_specs.iter().any(|spec| covers(spec, path));
        // Memory, whose paths are absolute, is never a spec.
        let is_own_page = tree::is_prose(path) && !Path::new(path).is_absolute();
        is_own_page && (is_named || phrasing::says(path, SPEC_WORDS))
    }

    /// A note for each named spec that matches no page.
    pub fn notes(&self, project: &SweptProject) -> Vec<Phrase> {
        let mut notes = Vec::new();
        for spec in &self.named_specs {
            if !project.pages.iter().any(|page| covers(spec, &page.path)) {
                notes.push(phrase!(
                    "{spec} is named as a spec, but the sweep has no Markdown or reStructuredText page there",
                    "{spec} 被指定为规格文档，但那里没有可供巡检的 Markdown 或 reStructuredText 文档"
                ));
            }
        }
        notes
    }
}

fn covers(spec: &str, path: &str) -> bool {
    path == spec || paths::is_inside(path, spec)
}

/// `named` is from the current folder, or from the root.
fn path_from(root: &Path, named: &Path) -> Result<String> {
    let whole = dunce::canonicalize(named).or_else(|_| dunce::canonicalize(root.join(named)));
    let whole = whole.map_err(|_| refusals::no_file(named))?;
    let own = whole.strip_prefix(root);
    let own = own.map_err(|_| refusals::spec_outside_the_project(named))?;
    Ok(own.to_string_lossy().replace('\\', "/"))
}
