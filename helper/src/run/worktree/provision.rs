//! What a worktree holds besides the commit: dependencies, copied files, caches, and the environment to use them.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Worktree, fence};
use crate::guard::secrets;
use crate::proof::{Receipt, check, discover};
use crate::run::project::NEVER_COMMITTED;
use crate::sys::git::Oid;
use crate::sys::process::{self, Watch};
use crate::sys::{self, file, home};

/// Ignored folders that stay in place during a check, because their tools rebuild what has changed.
const CACHES: [&str; 16] = [
    "node_modules",
    ".venv",
    "venv",
    ".tox",
    ".nox",
    "*.egg-info",
    "target",
    ".gradle",
    ".build",
    "_build",
    "deps",
    "vendor",
    "Pods",
    ".yarn",
    ".husky",
    ".dart_tool",
];

/// Every process started in a worktree inherits this variable, by which the leftovers are found.
const MARK: &str = "TAO_WORKTREE";

/// What the last set-up did.
#[derive(Serialize, Deserialize)]
struct Provisions {
    commit: Oid,
    commands: Vec<String>,
    /// A pattern for each path that it added.
    added: Vec<String>,
    failure: Option<Receipt>,
}

impl Worktree<'_> {
    /// Sets the worktree up for `commit`, which it holds, unless that is done and no lockfile has changed since.
    /// Returns the set-up command that failed, now or last time.
    pub fn provision(&self, commit: &Oid, log: Option<&Path>, cancelled: &dyn Fn() -> bool) -> Result<Option<Receipt>> {
        let commands = self.preferences.setup.clone().unwrap_or_else(|| discover::setup(&self.path));
        let old = self.provisions();
        if let Some(old) = old.as_ref().filter(|old| old.commands == commands)
            && (commands.is_empty() || !self.inputs_differ(&old.commit, commit)?)
        {
            return Ok(old.failure.clone());
        }
        let there_before = if old.is_some() { self.untracked(&[])? } else { Vec::new() };
        self.copy_included()?;
        let mut failure = None;
        for command in &commands {
            let mut receipt = self.run(command, commit.clone(), log, cancelled)?;
            if !receipt.end.is_success() {
                receipt.command.truncate(command.find('\n').unwrap_or(command.len()));
                failure = Some(receipt);
                break;
            }
        }
        let new: Vec<String> = self
            .untracked(&[])?
            .iter()
            .filter(|path| !there_before.contains(path))
            .map(|path| pattern_for(path))
            .collect();
        file::open_for_append(&self.ignore_file())?.write_all(format!("{}\n", new.join("\n")).as_bytes())?;
        if !commands.is_empty() {
            self.switch_to(commit)?;
        }
        if !cancelled() {
            let added = old.into_iter().flat_map(|old| old.added).chain(new).collect();
            let provisions = Provisions { commit: commit.clone(), commands, added, failure: failure.clone() };
            file::write_derived(&self.admin.join("tao-provisions.json"), serde_json::to_vec(&provisions)?)?;
        }
        Ok(failure)
    }

    pub fn set_up_failure(&self) -> Option<Receipt> {
        self.provisions()?.failure
    }

    /// Runs a check or a set-up command on what the worktree holds, which the receipt will name as `tree`.
    pub fn run(&self, line: &str, tree: Oid, log: Option<&Path>, cancelled: &dyn Fn() -> bool) -> Result<Receipt> {
        let mut shell = process::shell(line, &self.path);
        self.set_environment(&mut shell);
        let (total, idle) = (Some(self.preferences.check_limit), Some(self.preferences.idle_limit));
        check::run(
            &mut shell,
            line,
            tree,
            Watch { total, idle, log, end_strays: true, cancelled: Some(cancelled), ..Watch::default() },
        )
    }

    /// The variables to set, or with `None` to remove, for whatever runs here.
    pub fn environment(&self) -> Vec<(String, Option<OsString>)> {
        let is_token = |name: &String| secrets::is_publishing_token(name) && !self.preferences.keep_env.contains(name);
        // A target folder shared between checkouts would let cargo take another tree's build for this one's.
        let unwanted = |name: &String| is_token(name) || name == "CARGO_TARGET_DIR";
        let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let mut variables: Vec<_> = names.filter(unwanted).map(|name| (name, None)).collect();
        let mut set = |name: &str, value: OsString| variables.push((name.to_owned(), Some(value)));
        let own = [".venv/bin", "node_modules/.bin"].map(|bin| self.path.join(bin));
        let inherited = env::var_os("PATH").unwrap_or_default();
        set("PATH", env::join_paths(own.into_iter().chain(env::split_paths(&inherited))).unwrap_or(inherited));
        set(MARK, self.mark().into());
        if self.path.join(".venv").is_dir() {
            set("VIRTUAL_ENV", self.path.join(".venv").into());
            variables.extend(["CONDA_PREFIX", "PYTHONHOME"].map(|name| (name.to_owned(), None)));
        }
        variables
    }

    pub fn set_environment(&self, command: &mut Command) {
        for (name, value) in self.environment() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }

    /// Ends the servers and watchers that were left running here.
    pub fn end_processes(&self) {
        sys::end_marked(&format!("{MARK}={}", self.mark()));
    }

    fn mark(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.path.hash(&mut hasher);
        format!("{:x}", hasher.finish())
    }

    /// Removes what a check left behind, so that the next one cannot lean on it.
    pub fn sweep(&self) -> Result<()> {
        self.git().run(&[&["clean", "-ffdxq"].map(String::from), self.spared().as_slice()].concat()).map(drop)
    }

    /// Moves the worker's ignored files out of the way, since a check must see only what is committed.
    /// All else must be staged. They come back when the result is dropped.
    pub fn set_strays_aside(&self) -> Result<Strays> {
        let shelf = self.admin.join("tao-aside");
        let _ = fs::remove_dir_all(&shelf);
        fs::create_dir_all(&shelf)?;
        let mut moved = Vec::new();
        for (number, path) in self.untracked(&self.spared())?.iter().enumerate() {
            let (home, away) = (self.path.join(path.trim_end_matches('/')), shelf.join(number.to_string()));
            match fs::rename(&home, &away) {
                Ok(()) => moved.push((home, away)),
                Err(_) => self.sweep()?,
            }
        }
        Ok(Strays(moved))
    }

    fn spared(&self) -> Vec<String> {
        let added = self.provisions().into_iter().flat_map(|provisions| provisions.added);
        CACHES.map(String::from).into_iter().chain(added).map(|pattern| format!("--exclude={pattern}")).collect()
    }

    /// What the index does not know, ignored or not.
    fn untracked(&self, excludes: &[String]) -> Result<Vec<String>> {
        self.git().list(&[&["ls-files", "-z", "--others", "--directory"].map(String::from), excludes].concat())
    }

    fn provisions(&self) -> Option<Provisions> {
        serde_json::from_slice(&fs::read(self.admin.join("tao-provisions.json")).ok()?).ok()
    }

    fn inputs_differ(&self, one: &Oid, other: &Oid) -> Result<bool> {
        let changed = || self.git().list(&["diff-tree", "-r", "-z", "--name-only", one, other]);
        Ok(one != other && changed()?.iter().any(|path| discover::is_setup_input(path)))
    }

    /// Copies the ignored files that the checkout's `.worktreeinclude` lists.
    fn copy_included(&self) -> Result<()> {
        let root = &self.project.root;
        if !root.join(".worktreeinclude").is_file() {
            return Ok(());
        }
        let list = |rule: &str| self.project.git().list(&["ls-files", "-z", "--others", "--ignored", rule]);
        let ignored = list("--exclude-standard")?;
        for path in list("--exclude-from=.worktreeinclude")?.iter().filter(|path| ignored.binary_search(path).is_ok()) {
            let (source, copy) = (root.join(path), self.path.join(path));
            if source.is_file() {
                fs::create_dir_all(copy.parent().unwrap_or(&self.path))?;
                fs::copy(source, copy)?;
            }
        }
        Ok(())
    }

    /// Fills each submodule that the user has checked out from the user's own copy, with no network.
    pub(super) fn update_submodules(&self) -> Result<()> {
        if !self.path.join(".gitmodules").exists() {
            return Ok(());
        }
        let entries = self
            .git()
            .ask(&["config", "--null", "--file=.gitmodules", "--get-regexp", r"\.path$"])?
            .unwrap_or_default();
        for (key, path) in entries.split('\0').filter_map(|entry| entry.split_once('\n')) {
            let (name, source) = (key.trim_end_matches(".path"), self.project.root.join(path));
            if source.join(".git").exists() {
                let git = self
                    .git()
                    .with_setting("protocol.file.allow=always")
                    .with_setting(format!("{name}.url={}", source.display()));
                git.with_setting(format!("{name}.active=true")).run(&[
                    "submodule",
                    "--quiet",
                    "update",
                    "--force",
                    "--checkout",
                    "--",
                    path,
                ])?;
            }
        }
        self.git().run(&["submodule", "--quiet", "foreach", &fence::for_submodules()]).map(drop)
    }

    pub(super) fn ignore_file(&self) -> PathBuf {
        self.admin.join("tao-ignore")
    }

    /// The file stands in for the user's own list of ignored files, so it starts with that.
    pub(super) fn write_ignore_file(&self, commit: &Oid) -> Result<()> {
        let git = self.project.git();
        let configured = git.ask(&["config", "--path", "core.excludesFile"])?.map(PathBuf::from);
        let config_home = env::var_os("XDG_CONFIG_HOME").map_or_else(|| home::user().join(".config"), PathBuf::from);
        let own = fs::read_to_string(configured.unwrap_or_else(|| config_home.join("git/ignore"))).unwrap_or_default();
        // Merely running the tests makes these. Ignoring has no effect on a lockfile that the project tracks.
        let builds = !git.run(&["ls-tree", commit, "Cargo.toml", "pom.xml"])?.is_empty();
        let built = if builds { "/target/\n/Cargo.lock\n" } else { "" };
        file::write(&self.ignore_file(), format!("{own}\n{NEVER_COMMITTED}{built}"))
    }
}

/// The ignore pattern that matches exactly this path.
fn pattern_for(path: &str) -> String {
    let escape = |c: char| if r"\*?[ ".contains(c) { format!("\\{c}") } else { c.to_string() };
    format!("/{}", path.chars().map(escape).collect::<String>())
}

/// A worker's ignored files, away from their places for now.
pub struct Strays(Vec<(PathBuf, PathBuf)>);

impl Drop for Strays {
    fn drop(&mut self) {
        for (home, away) in self.0.iter().filter(|(home, _)| !home.exists()) {
            let _ = fs::rename(away, home);
        }
    }
}
