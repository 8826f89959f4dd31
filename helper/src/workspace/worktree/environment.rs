//! The environment of whatever runs in a worktree, and ending what it leaves running.

use std::env;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

use super::handle::Worktree;
use crate::guard::secrets;
use crate::sys;

/// Every process started in a worktree inherits this variable, by which the leftovers are found.
const MARK: &str = "TAO_WORKTREE";

impl Worktree<'_> {
    /// The variables to set, or with `None` to remove, for whatever runs here.
    pub fn environment(&self) -> Vec<(String, Option<OsString>)> {
        let mut variables = Vec::new();
        for (name, _) in env::vars_os() {
            if let Ok(name) = name.into_string()
                && self.is_withheld(&name)
            {
                variables.push((name, None));
            }
        }
        variables.push(("PATH".to_owned(), Some(self.search_path())));
        variables.push((MARK.to_owned(), Some(self.mark().into())));
        variables.push(("TAO_SLOT".to_owned(), Some(self.slot.to_string().into())));
        let venv = self.path.join(".venv");
        if venv.is_dir() {
            variables.push(("VIRTUAL_ENV".to_owned(), Some(venv.into())));
            variables.extend(["CONDA_PREFIX", "PYTHONHOME"].map(|name| (name.to_owned(), None)));
        }
        variables
    }

    fn is_withheld(&self, name: &str) -> bool {
        // A target folder shared between checkouts would let cargo take another tree's build for this one's.
        if name == "CARGO_TARGET_DIR" {
            return true;
        }
        secrets::is_publishing_token(name)
            && !self.settings.keep_env.iter().any(|kept| kept == name)
    }

    /// PATH, with the worktree's own programs first.
    fn search_path(&self) -> OsString {
        let own = [".venv/bin", "node_modules/.bin"].map(|bin| self.path.join(bin));
        let inherited = env::var_os("PATH").unwrap_or_default();
        env::join_paths(own.into_iter().chain(env::split_paths(&inherited))).unwrap_or(inherited)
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
