//! Where each run is, and the name that it has in the page's addresses. A request never names a path.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::engine::Run;
use crate::model::Workflow;
use crate::sys::problem::Problem;
use crate::sys::text::{self, phrase};
use crate::workflows;
use crate::workspace::Project;

pub struct RunPlace {
    /// Such as `shop-1f3a9c/night-2027-01-02`.
    pub key: String,
    pub project: Project,
    pub workflow: Workflow,
    pub name: String,
    /// No later run of its workflow is in the project.
    pub is_latest: bool,
}

impl RunPlace {
    /// Every run on this machine. It opens none.
    pub fn all() -> Vec<Self> {
        let mut places = Vec::new();
        for project in workflows::known_projects() {
            for workflow in Workflow::ALL {
                let mut names = Run::names(&project, workflow);
                names.retain(|name| Run::journal_path(&project, name).exists());
                for (age, name) in names.into_iter().enumerate() {
                    places.push(Self {
                        key: run_key(&project.root, &name),
                        project: project.clone(),
                        workflow,
                        name,
                        is_latest: age == 0,
                    });
                }
            }
        }
        places
    }

    pub fn find(key: &str) -> Result<Self> {
        let place = Self::all().into_iter().find(|place| place.key == key);
        Ok(place.ok_or_else(gone)?)
    }

    pub fn open(&self) -> Result<Run> {
        Ok(Run::open(&self.project, &self.name)?.ok_or_else(gone)?)
    }

    pub fn journal(&self) -> PathBuf {
        Run::journal_path(&self.project, &self.name)
    }
}

/// Two checkouts may have the same folder name, so a digest of the path follows it.
pub fn run_key(root: &Path, run_name: &str) -> String {
    let digest = text::digest(&root.to_string_lossy());
    format!("{}-{}/{run_name}", folder_name(root), &digest[10..])
}

pub fn folder_name(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

fn gone() -> Problem {
    Problem::new(
        "no_run",
        phrase!("that run is no longer there", "这次运行已经不存在了"),
    )
}
