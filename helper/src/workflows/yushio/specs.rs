//! What a sweep reads, and which of those pages are specs: the ones that settle things, so that the others give way.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use crate::drift::{SweptProject, pages, phrasing, tree};
use crate::syntax::paths;
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, phrase};
use crate::sys::{home, settings};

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
                let name = folder.display();
                let message = phrase!("{name} is not a folder", "{name} 不是文件夹");
                ensure!(folder.is_dir(), Problem::new("no_file", message));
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
            let Some(path) = from_root(root, &find_file(spec, &[root])?) else {
                let spec = spec.display();
                bail!(Problem::usage(phrase!(
                    "{spec} is not in this project",
                    "{spec} 不在本项目里"
                )));
            };
            named_specs.push(path);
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

/// The real path of what is `named` from the current folder, or else from one of `bases`.
pub fn find_file(named: &Path, bases: &[&Path]) -> Result<PathBuf> {
    for base in [Path::new(".")].iter().chain(bases) {
        if let Ok(whole) = dunce::canonicalize(base.join(home::expand(named))) {
            return Ok(whole);
        }
    }
    let named = named.display();
    bail!(Problem::new(
        "no_file",
        phrase!("{named} does not exist", "{named} 不存在")
    ))
}

/// A path as git names it; `None` when it is outside the project.
pub fn from_root(root: &Path, whole: &Path) -> Option<String> {
    let own = whole.strip_prefix(root).ok()?;
    Some(own.to_string_lossy().replace('\\', "/"))
}
