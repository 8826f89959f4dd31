//! Claude Code's own sandbox, set so that a worker can build, test, install and read the web, and write nowhere else.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::account::ClaudeSettings;
use super::events::STREAM_FLAGS;
use crate::agent::caches;
use crate::agent::json::{items, string};
use crate::agent::launcher::Launcher;
use crate::sys::process::{self, Watch};
use crate::sys::text::shell_word;
use crate::sys::{file, home};

/// The sandbox that the user's own settings put around a chat's commands.
pub struct ChatSandbox {
    pub excludes_tao: bool,
    writable: Vec<PathBuf>,
}

impl ChatSandbox {
    /// `None` when it is off.
    pub fn of(project: &Path) -> Option<Self> {
        let settings = ClaudeSettings::read(project);
        let (_, is_on) = settings.switch("/sandbox/enabled")?;
        let (mut excludes_tao, mut writable) = (false, vec![project.to_owned()]);
        for file in settings.files() {
            let sandbox = &file["sandbox"];
            for pattern in items(&sandbox["excludedCommands"]) {
                excludes_tao |= matches!(string(pattern), "tao *" | "tao:*");
            }
            for folder in items(&sandbox["filesystem"]["allowWrite"]) {
                writable.push(project.join(home::expand(string(folder))));
            }
        }

        (is_on && is_present()).then_some(Self {
            excludes_tao,
            writable,
        })
    }

    pub fn may_write(&self, path: &Path) -> bool {
        let mut folders = self.writable.iter();
        folders.any(|folder| path.starts_with(file::real_path(folder)))
    }
}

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
    let caches = caches::folders(launcher);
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
pub fn rehearse(launcher: &Launcher, line: &str, watch: Watch) -> Result<bool> {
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
    let mut command = launcher.command();
    command.arg("/tao-sandbox:rehearse").args(STREAM_FLAGS);
    command.args(["--permission-mode", "default", "--allowedTools", "Bash"]);
    command.args(["--strict-mcp-config", "--no-session-persistence"]);
    command.arg("--plugin-dir").arg(plugin.path());
    command.args(["--settings", &settings.to_string()]);
    command.env("TAO_REHEARSAL", plugin.path().join("run"));
    // Should a host take the skill's name for a prompt, there is no such model to pay for.
    command.args(["--model", "none-for-a-rehearsal"]);
    // The limit is tao's to keep: at the host's own, the command would move to the background.
    command.envs(["BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS"].map(|name| (name, "86400000")));
    let finished = process::supervise(&mut command, watch)?;
    remove_placeholders(launcher.dir);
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
