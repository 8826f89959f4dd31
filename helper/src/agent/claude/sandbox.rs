//! Claude Code's own sandbox, set so that a worker can build, test, install and read the web, and write nowhere else.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::events::STREAM_FLAGS;
use crate::agent::launcher::Launcher;
use crate::sys::file;
use crate::sys::process::{self, Watch};
use crate::sys::text::shell_word;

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

pub fn is_present() -> bool {
    match std::env::consts::OS {
        "macos" => true,
        "linux" => ["bwrap", "socat"]
            .iter()
            .all(|program| which::which(program).is_ok()),
        _ => false,
    }
}

pub fn settings(launcher: &Launcher) -> Value {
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
    let caches: Vec<_> = caches.iter().map(|path| path.to_string_lossy()).collect();
    json!({
        "enabled": true,
        "failIfUnavailable": true,
        "allowUnsandboxedCommands": false,
        "filesystem": { "allowWrite": caches },
        "network": { "allowedDomains": ["*"], "allowLocalBinding": true },
    })
}

/// The host runs a skill's inline command in its sandbox before it calls the model, and calls none if the command
/// fails. So the line goes into a skill of its own, inside a script that reports how it ended and then always fails.
pub fn rehearse(
    launcher: &Launcher,
    program: &Path,
    dir: &Path,
    line: &str,
    watch: Watch,
) -> Result<bool> {
    const PASSED: &str = "tao: the rehearsal passed";
    let plugin = tempfile::tempdir()?;
    let mut script = String::new();
    for name in launcher.restored() {
        script += &format!("unset {name}\n");
    }
    script += &format!(
        "sh -c {} >/dev/null 2>&1 && echo {PASSED}\nexit 1\n",
        shell_word(line)
    );
    let skill = "---\nname: rehearse\ndescription: A rehearsal\n---\n!`sh \"$TAO_REHEARSAL\"`\n";
    let files = [
        (".claude-plugin/plugin.json", r#"{"name":"tao-sandbox"}"#),
        ("skills/rehearse/SKILL.md", skill),
        ("run", &script),
    ];
    for (name, content) in files {
        file::write_derived(&plugin.path().join(name), content)?;
    }

    let settings = json!({ "sandbox": settings(launcher) });
    let mut command = launcher.command(program, dir);
    command
        .args([
            "/tao-sandbox:rehearse",
            "--permission-mode",
            "default",
            "--strict-mcp-config",
        ])
        .args(STREAM_FLAGS);
    command
        .args([
            "--no-session-persistence",
            "--allowedTools",
            "Bash",
            "--plugin-dir",
        ])
        .arg(plugin.path());
    command
        .arg("--settings")
        .arg(settings.to_string())
        .env("TAO_REHEARSAL", plugin.path().join("run"));
    // Should a host take the skill's name for a prompt, there is no such model to pay for.
    command.args(["--model", "none-for-a-rehearsal"]);
    // The limit is tao's to keep: at the host's own, the command would move to the background.
    command.envs(["BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS"].map(|name| (name, "86400000")));
    let finished = process::supervise(&mut command, watch)?;
    remove_placeholders(dir);
    Ok(finished.tail.contains(PASSED))
}

/// On Linux the sandbox covers names such as `.bashrc` with empty read-only files, and a killed host leaves them behind
/// to be committed. git never checks a file out read-only, so none of these is the project's.
pub fn remove_placeholders(dir: &Path) {
    let is_placeholder =
        |it: fs::Metadata| it.is_file() && it.len() == 0 && it.permissions().readonly();
    for folder in [dir, &dir.join(".claude")] {
        let Ok(entries) = fs::read_dir(folder) else {
            continue;
        };
        for entry in entries.flatten() {
            if entry.metadata().is_ok_and(is_placeholder) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
