//! The environment of whatever runs in a worktree, and ending what it leaves running.

use std::env;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

use super::Worktree;
use crate::guard::secrets;
use crate::sys;

/// Every process started in a worktree inherits this variable, by which the leftovers are found.
const MARK: &str = "TAO_WORKTREE";

impl Worktree<'_> {
    /// The variables to set, or with `None` to remove, for whatever runs here.
    pub fn environment(&self) -> Vec<(String, Option<OsString>)> {
        let is_token = |name: &String| {
            secrets::is_publishing_token(name) && !self.settings.keep_env.contains(name)
        };
        // A target folder shared between checkouts would let cargo take another tree's build for this one's.
        let unwanted = |name: &String| is_token(name) || name == "CARGO_TARGET_DIR";
        let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let mut variables: Vec<_> = names.filter(unwanted).map(|name| (name, None)).collect();
        let mut set = |name: &str, value: OsString| variables.push((name.to_owned(), Some(value)));
        let own = [".venv/bin", "node_modules/.bin"].map(|bin| self.path.join(bin));
        let inherited = env::var_os("PATH").unwrap_or_default();
        set(
            "PATH",
            env::join_paths(own.into_iter().chain(env::split_paths(&inherited)))
                .unwrap_or(inherited),
        );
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
}
