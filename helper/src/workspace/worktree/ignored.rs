//! The files that git ignores. No check may see one that a worker made, and none that is work may be lost.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::handle::Worktree;
use crate::sys::name;

/// Ignored folders that stay in place during a check, because their tools rebuild what has changed.
const CACHES: &str = "node_modules .venv .tox .nox *.egg-info .gradle .dart_tool /venv /.build /_build /deps /vendor /Pods /.yarn /.husky";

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
        Ok(())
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
            .chain(self.provisioned())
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
    fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(())
}
