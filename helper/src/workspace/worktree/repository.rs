//! A worktree's own git repository.
//!
//! A worktree made by `git worktree add` shares the stash, hooks, configuration and branches of the
//! user's repository, so any worker or install script could change them. This one borrows the
//! user's objects, as `git clone --shared` does, and has its own copy of everything else.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use crate::sys::file;
use crate::sys::git::{Git, Oid};
use crate::sys::marker::WORKTREE_MARKER;
use crate::workspace::project::{NEVER_COMMITTED, Project};

/// Where every push goes. git has no such transport, and its error says the name.
const DEAD_END: &str = "tao-refuses-to-push://";

/// What a checkout needs from the user's git directory besides objects, refs and configuration.
const COPIED: [&str; 3] = ["info/attributes", "shallow", "git-crypt"];

const ALTERNATES: &str = "objects/info/alternates";

pub struct PrivateRepository<'a> {
    project: &'a Project,
    /// The worktree's `.git` folder.
    pub dir: PathBuf,
    marker: PathBuf,
}

impl<'a> PrivateRepository<'a> {
    pub fn new(project: &'a Project, worktree: &Path) -> Self {
        Self {
            project,
            dir: worktree.join(".git"),
            marker: worktree.join(WORKTREE_MARKER),
        }
    }

    /// False when a worker has removed or replaced the repository, the project has moved, or tao was killed while it
    /// was clearing the refs or removing the worktree.
    pub fn is_linked(&self) -> bool {
        let link = fs::read_to_string(self.dir.join(ALTERNATES));
        link.is_ok_and(|link| link == self.link_text())
            && self.dir.join("HEAD").is_file()
            && self.dir.join("refs").is_dir()
    }

    /// Makes the repository, or what is missing of it, with HEAD at `commit`.
    pub fn link(&self, commit: &Oid) -> Result<()> {
        file::write_derived(&self.marker, self.project.root.to_string_lossy().as_bytes())?;
        file::write_derived(&self.dir.join("HEAD"), format!("{commit}\n"))?;
        self.refresh(commit)?;
        self.write_ignore_rules(commit)?;
        // Last, so that a crash before this line leaves a repository that is made again.
        file::write_derived(&self.dir.join(ALTERNATES), self.link_text())
    }

    /// Copies the user's refs and configuration afresh, and drops the branches, stash and settings
    /// that anything else has made here.
    pub fn refresh(&self, commit: &Oid) -> Result<()> {
        for folder in ["refs", "logs", "reftable"] {
            let _ = fs::remove_dir_all(self.dir.join(folder));
        }
        fs::create_dir_all(self.dir.join("refs/heads"))?;
        fs::create_dir_all(self.dir.join("hooks"))?;
        // Build tools read tags for a version, and linters compare with `origin/main`.
        let refs = self.project.git().feed(
            &[
                "for-each-ref",
                "--format=%(objectname) %(refname)",
                "refs/heads",
                "refs/remotes",
                "refs/replace",
                "refs/tags",
            ],
            b"",
        )?;
        file::write_derived(&self.dir.join("packed-refs"), refs)?;
        file::write_derived(&self.dir.join("config"), self.configuration(commit)?)?;
        for name in COPIED {
            copy_files(&self.project.common_dir().join(name), &self.dir.join(name))?;
        }
        Ok(())
    }

    /// Moves the objects made here into the user's repository, where tao's refs can keep them.
    pub fn hand_over_objects(&self) -> Result<()> {
        let (own, shared) = (
            self.dir.join("objects"),
            self.project.common_dir().join("objects"),
        );
        let mut files = Vec::new();
        for entry in WalkDir::new(&own).min_depth(2).max_depth(2) {
            let path = entry?.path().strip_prefix(&own)?.to_owned();
            if is_object_file(&path) {
                files.push(path);
            }
        }
        // git takes a pack for complete once its index is there.
        files.sort_by_key(|path| path.extension().is_some_and(|end| end == "idx"));
        for path in files {
            let (from, to) = (own.join(&path), shared.join(&path));
            if !to.exists() {
                fs::create_dir_all(to.parent().unwrap_or(&shared))?;
                if fs::hard_link(&from, &to).is_err() {
                    file::write(&to, fs::read(&from)?)?;
                }
            }
            // Windows keeps a file that is open. It is then only stored twice.
            let _ = fs::remove_file(&from);
        }
        Ok(())
    }

    /// The worktree's ignore rules, on top of the project's `.gitignore` files.
    pub fn ignore_file(&self) -> PathBuf {
        self.dir.join("info/exclude")
    }

    fn write_ignore_rules(&self, commit: &Oid) -> Result<()> {
        let mut rules =
            fs::read(self.project.common_dir().join("info/exclude")).unwrap_or_default();
        rules.push(b'\n');
        rules.extend(NEVER_COMMITTED.as_bytes());
        // Merely running the tests makes these. Ignoring has no effect on a tracked lockfile.
        let manifests = self
            .project
            .git()
            .run(&["ls-tree", commit, "Cargo.toml", "pom.xml"])?;
        if !manifests.is_empty() {
            rules.extend(b"/target/\n/Cargo.lock\n");
        }
        file::write_derived(&self.ignore_file(), rules)
    }

    fn link_text(&self) -> String {
        format!("{}\n", self.project.common_dir().join("objects").display())
    }

    /// The user's configuration by reference, so that `git config` here writes to this file alone.
    fn configuration(&self, commit: &Oid) -> Result<String> {
        const SHA_256_DIGITS: usize = 64;
        let shared = |name: &str| self.project.common_dir().join(name).display().to_string();
        let mut config = String::new();
        if commit.len() == SHA_256_DIGITS {
            config += &setting("core", "repositoryFormatVersion", "1");
            config += &setting("extensions", "objectFormat", "sha256");
        }
        config += &setting("lfs", "storage", &shared("lfs"));
        config += &setting("include", "path", &shared("config"));
        config += &setting("core", "bare", "false");
        // A check runs on the whole commit, also where the user's checkout is sparse.
        config += &setting("core", "sparseCheckout", "false");
        let dead_end = format!("url \"{DEAD_END}\"");
        config += &setting(&dead_end, "pushInsteadOf", "");

        let wanted = r"^(remote\..*\.(push)?url|user\.(name|email)|core\.hookspath)$";
        let entries = self
            .project
            .git()
            .configured(&["--null", "--get-regexp", wanted])?;
        for entry in entries.unwrap_or_default().split('\0') {
            let Some((key, value)) = entry.split_once('\n') else {
                continue;
            };
            config += &match key.rsplit('.').next() {
                // The longest match wins, so each remote is named in full.
                Some("url") => setting(&dead_end, "pushInsteadOf", value),
                // `pushInsteadOf` has no say over a push URL.
                Some("pushurl") => setting(&dead_end, "insteadOf", value),
                // An install script that asks git where hooks go must not be led out of the worktree.
                Some("hookspath") if leads_outside(value) => {
                    setting("core", "hooksPath", ".git/hooks")
                }
                // An `includeIf` may give the user this identity in their checkout alone.
                Some(name @ ("name" | "email")) => setting("user", name, value),
                _ => continue,
            };
        }
        Ok(config)
    }

    /// Takes over a worktree that tao 0.1 made with `git worktree add`. Its index, HEAD and
    /// submodules are kept, and the user's repository forgets it.
    pub fn adopt_linked_worktree(&self, git: &Git) -> Result<()> {
        // Only the name is taken from the link, since the project may have moved.
        let link = fs::read_to_string(&self.dir)?;
        let name = link.trim().rsplit('/').next().unwrap_or_default();
        let linked = self.project.common_dir().join("worktrees");
        let head = self
            .project
            .git()
            .resolve(&format!("worktrees/{name}/HEAD"))?;
        fs::remove_file(&self.dir)?;
        let Some(head) = head else {
            return Ok(());
        };
        fs::rename(linked.join(name), &self.dir)?;
        for pointer in ["commondir", "gitdir"] {
            fs::remove_file(self.dir.join(pointer))?;
        }
        self.link(&head)?;
        let _ = fs::rename(self.dir.join("tao-ignore"), self.ignore_file());
        git.run(&["submodule", "absorbgitdirs"])?;

        let others = fs::read_dir(&linked)?.flatten();
        let is_last = !others
            .into_iter()
            .any(|other| other.path().join("tao-ignore").exists());
        if is_last && fs::remove_file(self.project.common_dir().join("tao/no-push.config")).is_ok()
        {
            let section = "includeIf.gitdir:**/worktrees/tao-*--*";
            let _ = self
                .project
                .git()
                .run(&["config", "--local", "--remove-section", section]);
        }
        Ok(())
    }
}

/// Makes git refuse every push from a submodule, which has a configuration of its own.
pub fn refuse_pushes(submodule: &Git) -> Result<()> {
    submodule.run(&["config", &format!("url.{DEAD_END}.pushInsteadOf"), ""])?;
    Ok(())
}

fn setting(section: &str, name: &str, value: &str) -> String {
    let value = value
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n");
    format!("[{section}]\n\t{name} = \"{value}\"\n")
}

fn leads_outside(path: &str) -> bool {
    Path::new(path).is_absolute() || path.starts_with('~') || path.starts_with("..")
}

/// A loose object or part of a pack, by its path under `objects`. git's temporary files are neither.
fn is_object_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("pack-") || name.chars().all(|c| c.is_ascii_hexdigit())
}

/// Copies a file, or every file under a folder, if there is one.
fn copy_files(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).into_iter().flatten() {
        if entry.file_type().is_file() {
            let copy: PathBuf = to
                .join(entry.path().strip_prefix(from)?)
                .components()
                .collect();
            fs::create_dir_all(copy.parent().unwrap_or(to))?;
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
