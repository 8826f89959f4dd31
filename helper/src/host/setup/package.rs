//! Which package manager put `tao` on the user's PATH.

use std::path::Path;

use crate::sys::process::binary;

/// The crate and the npm package have the one name.
const PACKAGE: &str = env!("CARGO_PKG_NAME");

#[derive(Clone, Copy)]
pub enum PackageManager {
    Npm,
    Cargo,
}

impl PackageManager {
    /// The running binary may be the plugin's copy, so the `tao` on PATH is looked at too.
    pub fn of_the_command() -> Option<Self> {
        let running = binary::path().ok().and_then(|path| Self::of(&path));
        running.or_else(|| Self::of(&dunce::canonicalize(which::which("tao").ok()?).ok()?))
    }

    fn of(program: &Path) -> Option<Self> {
        if program.iter().any(|part| part == "node_modules") {
            return Some(Self::Npm);
        }
        // cargo lists what it has installed in a file beside its bin folder.
        let root = program.parent()?.parent()?;
        root.join(".crates.toml").exists().then_some(Self::Cargo)
    }

    pub fn uninstall_command(self) -> String {
        match self {
            Self::Npm => format!("npm uninstall --global {PACKAGE}"),
            Self::Cargo => format!("cargo uninstall {PACKAGE}"),
        }
    }
}
