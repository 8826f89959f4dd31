//! The files that git ignores. No check may see one that a worker made, and none that is work may be lost.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::handle::Worktree;
use crate::sys::name;
use crate::sys::problem::Cannot;

/// Ignored folders that stay in place during a check, because their tools rebuild what has changed.
const CACHES: &str = "node_modules .venv .tox .nox *.egg-info .gradle .dart_tool /venv /.build /_build /deps /vendor /Pods /.yarn /.husky build-tao";

/// Where incremental builds note what they have built. Their output is swept away, so these go with it.
const TOOL_CACHES: [&str; 2] = ["node_modules/.cache", "node_modules/.tmp"];

/// What an install writes beside the code, and that does not depend on the code.
const INSTALL_TRACES: &str = "__pycache__ *.log _version.py .pnp.*";

/// What tools leave behind wherever they run.
const DEBRIS: &str = "__pycache__ .*_cache .cache .hypothesis .coverage .coverage.* htmlcov .nyc_output \
    .next .nuxt .svelte-kit .turbo .parcel-cache .eslintcache .terraform .DS_Store CMakeFiles \
    *.pyc *.log *.o *.d *.a *.so *.dylib *.obj *.class *.tsbuildinfo *.profraw *.gcda *.gcno";

/// Names for a folder of build output. Elsewhere than beside a manifest, they are ordinary words.
const OUTPUT_FOLDERS: &str = "build dist target coverage bin obj test-results playwright-report";
const MANIFESTS: &str = "package.json Cargo.toml pom.xml build.gradle build.gradle.kts build.sbt pyproject.toml \
    setup.py CMakeLists.txt meson.build Makefile go.mod pubspec.yaml";

/// Lockfiles that an install makes in a project that has chosen not to commit them.
const LOCKFILES: &str = "Cargo.lock package-lock.json yarn.lock pnpm-lock.yaml uv.lock poetry.lock Gemfile.lock composer.lock";

impl Worktree<'_> {
    /// Removes every file that a check must not see.
    pub fn sweep(&self) -> Result<()> {
        self.git().run(&self.sparing(&["clean", "-ffdxq"]))?;
        let installed = self.provisions().map(|it| it.cached).unwrap_or_default();
        for cache in self.tool_caches()? {
            if !installed.contains(&cache) {
                let _ = fs::remove_file(&cache).or_else(|_| fs::remove_dir_all(&cache));
            }
        }
        Ok(())
    }

    /// The entries in each package's [`TOOL_CACHES`].
    pub(super) fn tool_caches(&self) -> Result<Vec<PathBuf>> {
        let mut entries = Vec::new();
        let mut packages = self.folders_with(&["package.json"])?;
        packages.push(String::new());
        for package in packages {
            for name in TOOL_CACHES {
                let folder = self.file(&package).join(name);
                // A worker may have linked `node_modules` to the user's.
                if dunce::canonicalize(&folder).is_ok_and(|real| real.starts_with(&self.path)) {
                    entries.extend(
                        fs::read_dir(folder)
                            .into_iter()
                            .flatten()
                            .flatten()
                            .map(|it| it.path()),
                    );
                }
            }
        }
        Ok(entries)
    }

    /// The folders that hold one of these tracked files, each with its final slash.
    pub(super) fn folders_with(&self, names: &[&str]) -> Result<Vec<String>> {
        let mut command = vec!["ls-files".to_owned(), "-z".to_owned()];
        command.extend(names.iter().map(|name| format!(":(glob)**/{name}")));
        let mut paths = self.git().list(&command)?;
        for path in &mut paths {
            path.truncate(path.rfind('/').map_or(0, |slash| slash + 1));
        }
        Ok(paths)
    }

    /// Those of the paths that set-up has added which hold more than dependencies.
    pub(super) fn generated_among(
        &self,
        added: &[String],
        build_folders: &[String],
    ) -> Result<Vec<String>> {
        if added.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = ["ls-files", "-z", "--others"].map(String::from).to_vec();
        for list in [CACHES, LOCKFILES, INSTALL_TRACES] {
            command.extend(
                list.split_whitespace()
                    .map(|pattern| format!("--exclude={pattern}")),
            );
        }
        command.extend(
            build_folders
                .iter()
                .map(|folder| format!("--exclude=/{folder}")),
        );
        let files = self.git().list(&command)?;
        let holds_one = |path: &&String| files.iter().any(|file| Path::new(file).starts_with(path));
        Ok(added.iter().filter(holds_one).cloned().collect())
    }

    /// The ignored files that look like work. All other work must be staged.
    /// Build output is not work, unless `task`, the text of the request, names its path.
    pub fn ignored_work(&self, task: &str) -> Result<Vec<String>> {
        let mut command = self.sparing(&["ls-files", "-z", "--others"]);
        for pattern in DEBRIS
            .split_whitespace()
            .chain(LOCKFILES.split_whitespace())
        {
            command.push(format!("--exclude={pattern}"));
        }
        let mut paths = self.git().list(&command)?;
        paths.retain(|path| task.contains(path.as_str()) || !self.is_build_output(path));
        if let Some(provisions) = self.provisions() {
            paths.extend(self.edited_copies(&provisions));
        }
        paths.retain(|path| self.file(path).is_file() && !self.is_copy_of_the_users(path));
        Ok(paths)
    }

    fn is_build_output(&self, path: &str) -> bool {
        let mut parent = self.path.clone();
        for folder in Path::new(path).parent().into_iter().flatten() {
            if OUTPUT_FOLDERS.split_whitespace().any(|name| folder == name)
                && MANIFESTS
                    .split_whitespace()
                    .any(|name| parent.join(name).exists())
            {
                return true;
            }
            parent.push(folder);
        }
        false
    }

    /// Such as the `.env` that a worker fetched from the checkout to run the tests.
    fn is_copy_of_the_users(&self, path: &str) -> bool {
        let users = fs::read(self.project.git().file(path));
        users.is_ok_and(|users| fs::read(self.file(path)).is_ok_and(|own| own == users))
    }

    fn sparing(&self, command: &[&str]) -> Vec<String> {
        let mut command: Vec<String> = command.iter().map(|&word| word.to_owned()).collect();
        for pattern in CACHES
            .split(' ')
            .map(String::from)
            .chain(self.provisions().into_iter().flat_map(|it| it.added))
        {
            command.push(format!("--exclude={pattern}"));
        }
        command
    }
}

/// A folder that keeps one task's ignored files. They go into no commit, since they may be secret or large.
pub struct IgnoredWork {
    pub folder: PathBuf,
}

impl IgnoredWork {
    pub fn keep(&self, worktree: &Worktree, paths: &[String]) -> Result<()> {
        for path in paths {
            copy(&worktree.file(path), &self.folder.join(name::to_path(path)))?;
        }
        Ok(())
    }

    /// Gives the next worker of the task the files that the last one left.
    pub fn restore(&self, worktree: &Worktree) -> Result<()> {
        for entry in WalkDir::new(&self.folder).into_iter().flatten() {
            let place = worktree.path.join(entry.path().strip_prefix(&self.folder)?);
            if entry.file_type().is_file() && !place.exists() {
                copy(entry.path(), &place)?;
            }
        }
        Ok(())
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::copy(from, to).with_context(|| Cannot::Copy.at(from))?;
    Ok(())
}
