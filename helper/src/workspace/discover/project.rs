//! One folder of a repository, and the files in it. A file that cannot be read counts as empty.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::syntax::paths;
use crate::syntax::recipes::{Recipes, Runner};
use crate::syntax::scan::is_listed;
use crate::sys::file::Text;
use crate::sys::text::shell_word;

const MANIFESTS: &str = "package.json Cargo.toml go.mod pyproject.toml setup.py setup.cfg tox.ini pytest.ini \
    requirements.txt pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts composer.json \
    Gemfile CMakeLists.txt";

/// The ecosystems that need no more than a line: files that mark a project, and the test command that goes with any of them.
pub const USUAL: &[(&str, &str)] = &[
    ("deno.json", "deno test"),
    ("mix.exs", "mix test"),
    ("Package.swift", "swift test"),
    (".rspec", "bundle exec rspec"),
    ("phpunit.xml phpunit.xml.dist", "vendor/bin/phpunit"),
    ("Makefile.PL Build.PL cpanfile dist.ini", "prove -lr t"),
];

/// Folders whose manifests are not the project's own.
const ASIDE: &str = "node_modules vendor third_party examples example samples docs doc website site test tests \
    fixtures bench benches benchmarks target dist build venv";

pub struct Subproject {
    pub root: PathBuf,
    /// Relative to the root, and empty for the root itself.
    pub folder: String,
    package: OnceCell<Value>,
    pyproject: OnceCell<Value>,
    scripts: OnceCell<Recipes>,
}

impl Subproject {
    pub fn at(root: &Path, folder: &str) -> Self {
        let (package, pyproject, scripts) = Default::default();
        Self {
            root: root.to_owned(),
            folder: folder.to_owned(),
            package,
            pyproject,
            scripts,
        }
    }

    /// The project that `cd path` leads to; `None` unless that is a folder of this repository.
    pub fn enter(&self, path: &str) -> Option<Self> {
        let project = Self::at(&self.root, &paths::join(&self.folder, path)?);
        let foreign = path.starts_with('/') || (!project.folder.is_empty() && project.has(".git"));
        (!foreign && project.path("").is_dir()).then_some(project)
    }

    pub fn has_manifest(&self) -> bool {
        self.has_any(MANIFESTS) || USUAL.iter().any(|(files, _)| self.has_any(files))
    }

    /// The folders directly in this one that hold a project.
    pub fn inner(&self) -> impl Iterator<Item = Self> {
        let own = self
            .list(&[""])
            .into_iter()
            .filter(|name| !name.starts_with('.') && !is_listed(name, ASIDE));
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

    /// The entries of these folders, each with its folder before it, and sorted within it.
    pub fn list(&self, folders: &[&str]) -> Vec<String> {
        let mut paths = Vec::new();
        for folder in folders {
            let entries = fs::read_dir(self.path(folder))
                .into_iter()
                .flatten()
                .flatten();
            let names: BTreeSet<_> = entries.map(|entry| entry.file_name()).collect();
            paths.extend(
                names
                    .iter()
                    .filter_map(|name| paths::join(folder, name.to_str()?)),
            );
        }
        paths
    }

    pub fn read(&self, name: &str) -> Option<String> {
        Some(
            Text::read(&self.path(name))
                .ok()?
                .body
                .replace("\r\n", "\n"),
        )
    }

    pub fn text(&self, name: &str) -> String {
        self.read(name).unwrap_or_default()
    }

    pub fn scripts(&self) -> &Recipes {
        self.scripts
            .get_or_init(|| Recipes::parse(Runner::Package, &self.text("package.json")))
    }

    pub fn package(&self) -> &Value {
        self.package
            .get_or_init(|| serde_json::from_str(&self.text("package.json")).unwrap_or_default())
    }

    pub fn pyproject(&self) -> &Value {
        self.pyproject
            .get_or_init(|| toml::from_str(&self.text("pyproject.toml")).unwrap_or_default())
    }
}

/// `command` as it is run from the root.
pub fn within(folder: &str, command: &str) -> String {
    match folder {
        "" => command.to_owned(),
        _ if command.contains("||") => format!("cd {} && ({command})", shell_word(folder)),
        _ => format!("cd {} && {command}", shell_word(folder)),
    }
}
