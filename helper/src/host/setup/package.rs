//! Which package manager put `tao` on the user's PATH.

use std::path::Path;

use crate::sys::process::binary;

/// The crate and the npm package have the one name.
const PACKAGE: &str = env!("CARGO_PKG_NAME");

/// What removes the `tao` command. The running binary may be the plugin's copy, so the one on PATH is looked at too.
pub fn uninstall_command() -> Option<String> {
    let running = binary::path().ok().and_then(|path| command_for(&path));
    running.or_else(|| command_for(&dunce::canonicalize(which::which("tao").ok()?).ok()?))
}

fn command_for(program: &Path) -> Option<String> {
    if program.iter().any(|part| part == "node_modules") {
        return Some(format!("npm uninstall --global {PACKAGE}"));
    }
    // cargo lists what it has installed in a file beside its bin folder.
    let list = program.parent()?.with_file_name(".crates.toml");
    list.exists().then(|| format!("cargo uninstall {PACKAGE}"))
}
