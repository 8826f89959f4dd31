//! The folders outside its worktree that a sandboxed worker may write to.

use std::fs;
use std::path::{Path, PathBuf};

use super::launcher::Launcher;

/// Where package managers and compilers keep their downloads, under the home folder.
const CACHES: &str = ".cache Library/Caches .npm .pnpm-store .local/share/pnpm Library/pnpm .yarn .bun/install .deno \
    .cargo/registry .cargo/git go/pkg .local/share/uv .m2/repository .gradle .ivy2 .nuget .pub-cache .gem .bundle .hex";
/// The variables that move such a cache.
const MOVED_CACHES: [&str; 7] = [
    "XDG_CACHE_HOME",
    "npm_config_cache",
    "CARGO_TARGET_DIR",
    "GOCACHE",
    "GOMODCACHE",
    "UV_CACHE_DIR",
    "PIP_CACHE_DIR",
];

/// Not all of them exist.
pub fn folders(launcher: &Launcher) -> Vec<PathBuf> {
    let home = launcher.home();
    // On Linux only a folder that exists can be opened for writing, and these are not always made by the set-up.
    for name in [".cache", ".npm", ".cargo/registry"] {
        let _ = fs::create_dir(home.join(name));
    }
    let mut caches: Vec<PathBuf> = CACHES
        .split_whitespace()
        .map(|name| home.join(name))
        .collect();
    if let Some(cargo) = launcher.var("CARGO_HOME") {
        caches.extend(["registry", "git"].map(|name| Path::new(&cargo).join(name)));
    }
    for name in MOVED_CACHES {
        caches.extend(launcher.var(name).map(PathBuf::from));
    }
    caches
}
