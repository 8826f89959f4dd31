//! The files that a todo names.

use crate::syntax::paths;

/// The path as git names it; `None` if it leads out of the project.
pub fn in_project(path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    if path.starts_with(['/', '~']) || path.contains(":/") {
        return None;
    }
    paths::join("", &path).filter(|path| !path.is_empty())
}
