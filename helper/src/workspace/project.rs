//! The user's folder: a git checkout, or a plain folder with a private git directory.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use super::settings::RunSettings;
use super::{discover, location, snapshot};
use crate::guard;
use crate::syntax::paths;
use crate::sys::file::{self, Lock};
use crate::sys::git::{self, Git, Oid};
use crate::sys::problem::Problem;
use crate::sys::repo::{self, Repo};
use crate::sys::stamp::Stamp;
use crate::sys::text::phrase;
use crate::sys::{home, marker, private};

const PRIVATE_GIT_DIR: &str = ".claude/tao/git";

/// Dependencies and caches that no project means to commit, whether or not it ignores them.
pub const NEVER_COMMITTED: &str = "node_modules\n.venv\n__pycache__\n*.pyc\n*.egg-info\n.pytest_cache\n.mypy_cache\n.ruff_cache\n.tox\nbuild-tao\n.DS_Store\n";

#[derive(Debug, Clone)]
pub struct Project {
    pub root: PathBuf,
    /// Where the user was, which in a monorepo says which package they mean.
    start: PathBuf,
    repo: Repo,
}

impl Project {
    /// The project around the current directory.
    pub fn current() -> Result<Self> {
        Ok(Self::find(&repo::current_dir()?))
    }

    /// The project around `dir`. From inside one of tao's worktrees, that is the checkout which it serves.
    pub fn find(dir: &Path) -> Self {
        let served = dir.ancestors().find_map(marker::checkout_served_by);
        let dir = served.as_deref().unwrap_or(dir);
        let repo = Repo::find(dir).unwrap_or_else(|| {
            let root = dir
                .ancestors()
                .find(|dir| dir.join(PRIVATE_GIT_DIR).exists())
                .unwrap_or(dir);
            let git_dir = root.join(PRIVATE_GIT_DIR);
            Repo {
                root: root.to_owned(),
                common_dir: git_dir.clone(),
                git_dir,
            }
        });
        private::protect_project(&repo.root, &repo.common_dir);
        Self {
            root: repo.root.clone(),
            start: dir.to_owned(),
            repo,
        }
    }

    /// The same repository's checkout at `root`, or this one when that has moved or gone.
    pub fn sibling(&self, root: &Path) -> Self {
        let same = Repo::at(root).filter(|repo| repo.common_dir == self.repo.common_dir);
        same.map_or_else(
            || self.clone(),
            |repo| Self {
                root: repo.root.clone(),
                start: self.start.clone(),
                repo,
            },
        )
    }

    pub fn has_git(&self) -> bool {
        !self.repo.git_dir.ends_with(PRIVATE_GIT_DIR)
    }

    pub fn git(&self) -> Git {
        if self.has_git() {
            self.repo.git()
        } else {
            self.repo.git().with_git_dir(&self.repo.git_dir)
        }
    }

    /// How a person calls git on this project from its root.
    pub fn git_for_people(&self) -> String {
        if self.has_git() {
            "git".to_owned()
        } else {
            format!("git --git-dir={PRIVATE_GIT_DIR} --work-tree=.")
        }
    }

    /// What `HEAD` or a full ref name points at.
    pub fn resolve(&self, name: &str) -> Result<Option<Oid>> {
        self.repo.resolve(name)
    }

    /// Holds this checkout's HEAD and index.
    pub fn git_dir(&self) -> &Path {
        &self.repo.git_dir
    }

    pub fn common_dir(&self) -> &Path {
        &self.repo.common_dir
    }

    /// Of git's files, one of which changes whenever HEAD names another commit. It starts no git.
    pub fn head_stamps(&self) -> [Stamp; 3] {
        let (own, shared) = (self.git_dir(), self.common_dir());
        let head = fs::read_to_string(own.join("HEAD")).unwrap_or_default();
        let branch = head.trim().trim_start_matches("ref: ");
        [
            own.join("HEAD"),
            shared.join(branch),
            shared.join("reftable/tables.list"),
        ]
        .map(|path| Stamp::of(&path))
    }

    /// Whether a check or set-up command keeps the iron rules, as written.
    pub fn allows(&self, command: &str) -> bool {
        guard::judge_check(command, &self.root).is_ok()
    }

    /// The project's own checks, best first.
    pub fn checks(&self) -> Vec<String> {
        let mut checks = discover::checks_around(&self.root, &self.start);
        if checks.is_empty() {
            checks = discover::checks(&self.root);
        }
        checks.retain(|check| self.allows(check));
        checks
    }

    /// The checkout's ignored files that no worktree gets, and that look like local settings or are named in a check's `output`.
    pub fn uncopied_inputs(&self, output: &str) -> Result<Vec<String>> {
        if !self.has_git() {
            return Ok(Vec::new());
        }
        let list = |rule: &str| {
            self.git().list(&[
                "ls-files",
                "-z",
                "--others",
                "--ignored",
                "--directory",
                rule,
            ])
        };
        let mut ignored = list("--exclude-standard")?;
        ignored.retain(|path| {
            let name = paths::file_name(path);
            let is_settings = name.starts_with(".env")
                || name.ends_with(".env")
                || name.split(['.', '_', '-']).any(|word| word == "local");
            !path.ends_with('/')
                && !path.starts_with(".claude/")
                && !paths::is_prose(path)
                && (is_settings || output.contains(name))
        });
        if !ignored.is_empty() && self.root.join(".worktreeinclude").is_file() {
            let copied = list("--exclude-from=.worktreeinclude")?;
            ignored.retain(|path| !copied.iter().any(|copy| Path::new(path).starts_with(copy)));
        }
        Ok(ignored)
    }

    pub fn runs_dir(&self) -> PathBuf {
        self.repo.common_dir.join("tao/runs")
    }

    /// Why no run can start here now, with the fix. Reads only.
    pub fn obstacle(&self) -> Result<Option<Problem>> {
        if !self.has_git() {
            let too_wide =
                dunce::canonicalize(home::user()).is_ok_and(|home| home.starts_with(&self.root));
            let mut entries = WalkDir::new(&self.root)
                .max_depth(4)
                .into_iter()
                .filter_entry(|entry| entry.file_name() != ".claude")
                .flatten();
            let too_wide = too_wide || entries.any(|entry| entry.file_name() == ".git");
            let root = self.root.display();
            let message = phrase!(
                "{root} is not one project: it is your home, or holds git repositories",
                "{root} 不是单个项目：它是你的主目录，或者里面另有 git 仓库"
            );
            let next = phrase!("cd to the project", "先 cd 到项目目录");
            return Ok(too_wide.then(|| Problem::new("no_project", message).next(next)));
        }
        let operations = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ];
        if let Some((_, verb)) = operations
            .iter()
            .find(|(marker, _)| self.repo.git_dir.join(marker).exists())
        {
            let root = self.root.display();
            let problem = Problem::new(
                "mid_operation",
                phrase!(
                    "a git {verb} is under way in {root}",
                    "{root} 里有一个 git {verb} 还没完成"
                ),
            );
            return Ok(Some(problem.next(phrase!(
                "git {verb} --continue, or git {verb} --abort",
                "git {verb} --continue，或 git {verb} --abort"
            ))));
        }
        let unborn = || {
            Problem::new(
                "no_commits",
                phrase!("the repository has no commits yet", "仓库里还没有提交"),
            )
            .next("git add --all && git commit -m Start")
        };
        Ok(self.resolve("HEAD")?.is_none().then(unborn))
    }

    /// Makes the project ready for a run: a git directory if it has none, and tao's folders hidden from git.
    pub fn make_ready(&self) -> Result<Lock> {
        if let Some(problem) = self.obstacle()? {
            bail!(problem);
        }
        let settings = RunSettings::load(&self.root)?;
        location::require_writable(&location::path_for(&self.root, &settings, "any"))?;
        let one_at_a_time = Lock::wait(&self.common_dir().join("tao/locks/begin.lock"))?;
        if !self.has_git() && !self.repo.git_dir.join("info/attributes").exists() {
            Git::at(&self.repo.git_dir).run(&[
                "init",
                "--quiet",
                "--bare",
                "--initial-branch=main",
                "--template=",
            ])?;
            file::write(&self.repo.git_dir.join("info/exclude"), NEVER_COMMITTED)?;
            file::write(
                &self.repo.git_dir.join("info/attributes"),
                "* -text -filter\n",
            )?;
        }
        ["/.claude/night/", "/.claude/tao/"]
            .into_iter()
            .try_for_each(|pattern| self.repo.exclude(pattern))?;
        Ok(one_at_a_time)
    }

    /// Hides a pattern from the user's git.
    pub(super) fn exclude(&self, pattern: &str) -> Result<()> {
        self.repo.exclude(pattern)
    }

    /// The user's latest commit. For a folder with no git, that is one made of its files as they are now, less its secrets.
    pub fn head(&self) -> Result<Oid> {
        let git = self.git();
        let head = self.resolve("HEAD")?;
        if self.has_git() {
            return head
                .ok_or_else(|| Problem::new("no_commits", "the checkout has no commit").into());
        }
        snapshot::stage_all(&git)?;
        let tree = Oid::new(git.run(&["write-tree"])?);
        match head {
            Some(head) if git.tree_of(&head)? == tree => Ok(head),
            _ => {
                let commit =
                    git.commit_tree(&tree, head.as_deref().as_slice(), "The folder as it was")?;
                git.run(&["update-ref", "HEAD", &commit])?;
                Ok(commit)
            }
        }
    }

    /// The variables that let git commit on a machine where it does not know who the user is.
    pub fn lent_identity(&self) -> &'static [(&'static str, &'static str)] {
        if self.git().run(&["var", "GIT_COMMITTER_IDENT"]).is_ok() {
            &[]
        } else {
            &git::TAO_IDENTITY
        }
    }

    pub fn hooks_path(&self) -> Result<Option<PathBuf>> {
        Ok(self
            .git()
            .configured(&["--path", "core.hooksPath"])?
            .map(PathBuf::from))
    }

    /// Whether some checkout has `branch` checked out, so that moving it would pull the floor from under a person.
    pub fn is_checked_out(&self, branch: &str) -> Result<bool> {
        let place = self.git().run(&[
            "for-each-ref",
            "--format=%(worktreepath)",
            &format!("refs/heads/{branch}"),
        ])?;
        Ok(!place.is_empty())
    }
}
