//! The environment of whatever runs in a worktree, and ending what it leaves running.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::handle::Worktree;
use crate::guard::secrets;
use crate::sys::{self, home};
use crate::workspace::discover::VENV_PROGRAMS;

/// Every process started in a worktree inherits this variable, by which the leftovers are found.
const MARK: &str = "TAO_WORKTREE";

/// cargo would take another tree's build for this one's, and the user's next build would take tao's.
const CARGO_FOLDERS: [&str; 3] = [
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
];

impl Worktree<'_> {
    /// The variables other than PATH to set, or with `None` to remove, for whatever runs here.
    pub fn environment(&self) -> Vec<(String, Option<OsString>)> {
        let checkout = self.checkout_paths();
        let mut variables = Vec::new();
        for (name, value) in env::vars_os() {
            let Ok(name) = name.into_string() else {
                continue;
            };
            if CARGO_FOLDERS.contains(&name.as_str()) {
                variables.push((name, None));
            } else if self.settings.keep_env.contains(&name) {
                continue;
            } else if secrets::is_publishing_token(&name) {
                variables.push((name, None));
            } else if may_name_project_files(&name)
                && let Some(moved) = self.redirect(&value.to_string_lossy(), &checkout)
            {
                variables.push((name, Some(moved.into())));
            }
        }
        if self.is_cargo_configured_to_share() {
            let target = self.path.join("target");
            variables
                .extend(CARGO_FOLDERS.map(|name| (name.to_owned(), Some(target.clone().into()))));
        }
        variables.push((MARK.to_owned(), Some(self.mark().into())));
        variables.push(("TAO_SLOT".to_owned(), Some(self.slot.to_string().into())));
        let venv = self.path.join(".venv");
        if venv.is_dir() {
            variables.push(("VIRTUAL_ENV".to_owned(), Some(venv.into())));
            variables.extend(["CONDA_PREFIX", "PYTHONHOME"].map(|name| (name.to_owned(), None)));
        }
        variables
    }

    /// What goes in front of PATH. The checkout's own entries stay behind, since a toolchain may be installed there.
    pub fn program_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![
            self.path.join(VENV_PROGRAMS),
            self.path.join("node_modules/.bin"),
        ];
        let checkout = self.checkout_paths();
        for entry in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
            if let Some(moved) = self.redirect(&entry.to_string_lossy(), &checkout) {
                folders.push(moved.into());
            }
        }
        folders
    }

    pub fn set_environment(&self, command: &mut Command) {
        for (name, value) in self.environment() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let mut folders = self.program_folders();
        folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        if let Ok(path) = env::join_paths(folders) {
            command.env("PATH", path);
        }
    }

    /// The checkout's real path, and the one by which the user's shell reached it through a link.
    fn checkout_paths(&self) -> Vec<String> {
        let root = &self.project.root;
        let mut paths = vec![root.display().to_string()];
        let shells = PathBuf::from(env::var_os("PWD").unwrap_or_default());
        if !shells.starts_with(root) {
            let is_root =
                |folder: &&Path| dunce::canonicalize(folder).is_ok_and(|real| real == *root);
            paths.extend(
                shells
                    .ancestors()
                    .find(is_root)
                    .map(|link| link.display().to_string()),
            );
        }
        paths
    }

    /// `value` with its paths into the checkout turned into paths into the worktree, if it has any.
    fn redirect(&self, value: &str, checkout: &[String]) -> Option<String> {
        let worktree = self.path.to_string_lossy();
        if value.contains(&*worktree) {
            return None;
        }
        let mut moved = value.to_owned();
        for path in checkout {
            moved = replace_folder(&moved, path, &worktree);
        }
        (moved != value).then_some(moved)
    }

    /// Whether one of cargo's configuration files may send its output outside the worktree.
    pub(super) fn is_cargo_configured_to_share(&self) -> bool {
        let cargo_home =
            env::var_os("CARGO_HOME").map_or(home::user().join(".cargo"), PathBuf::from);
        let above = self.path.ancestors().map(|folder| folder.join(".cargo"));
        for folder in above.chain([cargo_home]) {
            for name in ["config.toml", "config"] {
                let Ok(text) = fs::read_to_string(folder.join(name)) else {
                    continue;
                };
                let config: serde_json::Value = toml::from_str(&text).unwrap_or_default();
                let leads_out = |key: &str| {
                    config["build"][key].as_str().is_some_and(|path| {
                        !folder.join("..").join(path).starts_with(&self.path)
                            || path.contains("..")
                            || path.contains('{')
                    })
                };
                if leads_out("target-dir") || leads_out("build-dir") || !config["include"].is_null()
                {
                    return true;
                }
            }
        }
        false
    }

    /// Ends the servers and watchers that were left running here.
    pub fn end_processes(&self) {
        sys::end_marked(&format!("{MARK}={}", self.mark()), Some(&self.path));
    }

    fn mark(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.path.hash(&mut hasher);
        format!("{:x}", hasher.finish())
    }
}

/// False for the shell's and the hosts' own variables, and for the homes of tools, which no commit holds.
fn may_name_project_files(name: &str) -> bool {
    let is_hosts = ["TAO_", "CLAUDE", "GIT_"]
        .iter()
        .any(|start| name.starts_with(start));
    !is_hosts
        && !name.ends_with("HOME")
        && !["PATH", "PWD", "OLDPWD", "TMPDIR", "_"].contains(&name)
}

/// Replaces `folder` where it begins a path: alone, in a list, after an option such as `-I`, or in a URL.
fn replace_folder(text: &str, folder: &str, by: &str) -> String {
    const BETWEEN_PATHS: [char; 7] = [':', ';', ',', '=', ' ', '"', '\''];
    let (mut replaced, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(folder) {
        let end = start + folder.len();
        let before = text[..start]
            .rsplit(BETWEEN_PATHS)
            .next()
            .unwrap_or_default();
        let next = text[end..].chars().next().unwrap_or('/');
        if !before.trim_end_matches('/').contains('/')
            && (std::path::is_separator(next) || BETWEEN_PATHS.contains(&next))
            && !text[end..].starts_with("/../")
        {
            replaced += &text[copied..start];
            replaced += by;
            copied = end;
        }
    }
    replaced + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_replaced_only_where_it_begins_a_path() {
        for (text, expected) in [
            ("/app", "/new"),
            ("/lib:/app/src:/app", "/lib:/new/src:/new"),
            (
                "-I/app/include --require=/app/a.js",
                "-I/new/include --require=/new/a.js",
            ),
            ("sqlite:////app/dev.db", "sqlite:////new/dev.db"),
        ] {
            assert_eq!(replace_folder(text, "/app", "/new"), expected);
        }
        for text in [
            "/apple",
            "/app-2/src",
            "/srv/app",
            "https://host/app",
            "/app/../shared",
        ] {
            assert_eq!(replace_folder(text, "/app", "/new"), text);
        }
    }
}
