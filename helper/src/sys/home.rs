//! The per-user folders.

use std::env;
use std::path::PathBuf;

pub fn user() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

/// Where tao keeps its per-user state.
pub fn tao() -> PathBuf {
    from_env("TAO_HOME").unwrap_or_else(|| user().join(".tao"))
}

/// Claude Code's configuration folder.
pub fn claude() -> PathBuf {
    from_env("CLAUDE_CONFIG_DIR").unwrap_or_else(|| user().join(".claude"))
}

/// Expands a leading `~`, for paths that no shell has seen.
pub fn expand(path: impl Into<PathBuf>) -> PathBuf {
    let path = path.into();
    match path.strip_prefix("~") {
        Ok(rest) => user().join(rest),
        Err(_) => path,
    }
}

fn from_env(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
}
