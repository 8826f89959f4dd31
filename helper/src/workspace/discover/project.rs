//! One folder of a repository, and the files in it. A file that cannot be read counts as empty.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::listed;
use super::recipes::{self, Recipes};
use crate::sys::file::Text;

const MANIFESTS: &str = "package.json Cargo.toml go.mod pyproject.toml setup.py setup.cfg tox.ini pytest.ini \
    requirements.txt pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts composer.json mix.exs \
    Gemfile Package.swift deno.json";

/// Folders whose manifests are not the project's own.
const ASIDE: &str = "node_modules vendor third_party examples example samples docs doc website site test tests \
    fixtures bench benches benchmarks target dist build venv";

pub struct Project {
    pub root: PathBuf,
    /// Relative to the root, and empty for the root itself.
    pub folder: String,
    package: OnceCell<Value>,
    pyproject: OnceCell<Value>,
    make: OnceCell<Recipes>,
    just: OnceCell<Recipes>,
}

impl Project {
    pub fn at(root: &Path, folder: &str) -> Self {
        let (package, pyproject, make, just) = Default::default();
        Self {
            root: root.to_owned(),
            folder: folder.to_owned(),
            package,
            pyproject,
            make,
            just,
        }
    }

    /// The project that `cd path` leads to; `None` unless that is a folder of this repository.
    pub fn enter(&self, path: &str) -> Option<Self> {
        let mut parts: Vec<&str> = self.folder.split_terminator('/').collect();
        for part in path.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        let project = Self::at(&self.root, &parts.join("/"));
        let foreign = path.starts_with('/') || (!parts.is_empty() && project.has(".git"));
        (!foreign && project.path("").is_dir()).then_some(project)
    }

    pub fn has_manifest(&self) -> bool {
        self.has_any(MANIFESTS)
    }

    /// The folders directly in this one that hold a project.
    pub fn inner(&self) -> impl Iterator<Item = Self> {
        let own = self
            .list("")
            .into_iter()
            .filter(|name| !name.starts_with('.') && !listed(ASIDE, name));
        own.filter_map(|name| self.enter(&name))
            .filter(Self::has_manifest)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(&self.folder).join(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn has_any(&self, names: &str) -> bool {
        names.split_whitespace().any(|name| self.has(name))
    }

    /// The entries of a folder, sorted, each with that folder before it.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .flatten();
        let separator = if folder.is_empty() { "" } else { "/" };
        let mut names: Vec<_> = entries
            .map(|entry| format!("{folder}{separator}{}", entry.file_name().display()))
            .collect();
        names.sort();
        names
    }

    pub fn text(&self, name: &str) -> String {
        Text::read(&self.path(name))
            .map(|text| text.body.replace("\r\n", "\n"))
            .unwrap_or_default()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap_or_default()
    }

    pub fn package(&self) -> &Value {
        self.package.get_or_init(|| self.json("package.json"))
    }

    pub fn pyproject(&self) -> &Value {
        self.pyproject
            .get_or_init(|| toml::from_str(&self.text("pyproject.toml")).unwrap_or_default())
    }

    pub fn make(&self) -> &Recipes {
        self.make
            .get_or_init(|| recipes::of_make(&self.first_text("GNUmakefile makefile Makefile")))
    }

    pub fn just(&self) -> &Recipes {
        self.just
            .get_or_init(|| recipes::of_just(&self.first_text("justfile Justfile .justfile")))
    }

    fn first_text(&self, names: &str) -> String {
        names
            .split(' ')
            .find(|name| self.has(name))
            .map(|name| self.text(name))
            .unwrap_or_default()
    }
}
