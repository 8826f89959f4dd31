//! Keeps `~/.tao/bin/tao` pointing at the installed tao.
//!
//! A marketplace puts each version in a folder of its own, and npm's folder may change with the version of Node.js.
//! So whatever has to find tao months later, such as a scheduled job, is given this script's path.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::folder::{self, plugin_dir};
use super::{bundle, marketplace};
use crate::sys::process::binary;
use crate::sys::text::shell_word;
use crate::sys::{self, file};

/// Writes the launcher, and returns its path.
pub fn place() -> Result<PathBuf> {
    let launcher = binary::launcher();
    let script = format!(
        "#!/bin/sh\n# tao rewrites this file after each update.\nexec {} \"$@\"\n",
        shell_word(&installed_binary()?.to_string_lossy())
    );
    if !fs::read(&launcher).is_ok_and(|found| found == script.as_bytes()) {
        file::write(&launcher, script)?;
    }
    sys::make_executable(&launcher)?;
    Ok(launcher)
}

/// Follows an update. With a marketplace the launcher is always kept, being all that the user's own terminal can call.
pub fn refresh() -> Result<()> {
    if binary::launcher().exists() || marketplace::ours().is_some() {
        place()?;
    }
    Ok(())
}

/// The one that the hooks run, so that jobs and hooks are of one version.
fn installed_binary() -> Result<PathBuf> {
    if let Some(plugin) = marketplace::ours() {
        return Ok(plugin.binary());
    }
    if folder::is_ours(&plugin_dir()) {
        return Ok(plugin_dir().join(bundle::binary()));
    }
    binary::path()
}
