//! Where tao's own binary is. An update may replace or remove it while a night or the loop runs.

use std::env;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result};

use crate::sys::home;
use crate::sys::text::phrase;

static AT_START: OnceLock<Option<PathBuf>> = OnceLock::new();

/// Call this as the process starts. Once the file is replaced, Linux no longer tells the path that it had.
pub fn remember() -> Option<&'static PathBuf> {
    AT_START.get_or_init(|| env::current_exe().ok()).as_ref()
}

/// A path that starts tao now: the one that started this process or, if an update has removed that, the launcher.
pub fn path() -> Result<PathBuf> {
    if let Some(path) = remember()
        && path.exists()
    {
        return Ok(path.clone());
    }
    Some(launcher())
        .filter(|launcher| launcher.exists())
        .with_context(|| {
            phrase!(
                "cannot find tao's own binary",
                "找不到 tao 自身的可执行文件"
            )
        })
}

/// A script at a path that no update changes, which starts the installed tao.
pub fn launcher() -> PathBuf {
    home::tao().join("bin/tao")
}
