//! What tao needs of this machine, what is missing, and the fix for each.

use std::ffi::OsStr;
use std::path::Path;
use std::{env, fmt, fs};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::bundle;
use super::folder::{self, VERSION, plugin_dir};
use crate::agent::{Health, Payer};
use crate::model::Agent;
use crate::sys::{home, process, repo};

/// The first with `merge-tree --stdin`.
const GIT: [u32; 3] = [2, 39, 0];
/// The first whose hooks can fail closed.
const CLAUDE: [u32; 3] = [2, 1, 295];

#[derive(Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    checks: Vec<Requirement>,
    agents: Vec<Health>,
}

#[derive(Serialize)]
struct Requirement {
    name: &'static str,
    state: Readiness,
    detail: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Readiness {
    Ok,
    /// tao works, with less.
    Warning,
    Missing,
}

impl Requirement {
    fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self {
            name,
            state: Readiness::Ok,
            detail: detail.into(),
            fix: None,
        }
    }

    fn missing(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            name,
            state: Readiness::Missing,
            detail: detail.into(),
            fix: Some(fix.into()),
        }
    }

    fn optional(self) -> Self {
        Self {
            state: Readiness::Warning,
            ..self
        }
    }
}

pub fn doctor() -> Result<Diagnosis> {
    let agents = Agent::examine_all();
    let mut checks = vec![git(), plugin()?];
    checks.extend(
        [hooks_switched_off(), another_tao(), no_awake_keeper()]
            .into_iter()
            .flatten(),
    );
    let has_worker = agents.iter().any(|agent| agent.works && agent.confined);
    for agent in &agents {
        match agent.fix {
            None => checks.push(working(agent)),
            Some(fix) if agent.name == Agent::Claude.name() => {
                let check = Requirement::missing(agent.name, &agent.detail.english, fix);
                checks.push(if has_worker { check.optional() } else { check });
            }
            Some(_) => {}
        }
    }
    checks.push(sandbox());
    Ok(Diagnosis {
        ok: checks.iter().all(|check| check.state != Readiness::Missing),
        checks,
        agents,
    })
}

fn git() -> Requirement {
    let fix = format!("install git {}.{} or later", GIT[0], GIT[1]);
    match version_of("git") {
        Some(version) if numbers(&version) >= GIT => Requirement::ok("git", version),
        Some(version) => Requirement::missing("git", format!("{version} is too old"), fix),
        None => Requirement::missing("git", "not installed", fix),
    }
}

fn plugin() -> Result<Requirement> {
    let (dir, files) = (plugin_dir(), bundle::plugin()?);
    let missing =
        |what: &str, fix| Requirement::missing("plugin", format!("{} {what}", dir.display()), fix);
    Ok(if folder::is_foreign(&dir) {
        missing(
            "was not installed by tao",
            "move it elsewhere, then run: tao install",
        )
    } else if !folder::is_ours(&dir) {
        missing("is not there", "tao install")
    } else if let Some(name) = folder::first_difference(&dir, &files) {
        missing(
            &format!("is out of date or damaged: {} differs", name.display()),
            "tao install",
        )
    } else if version_of(dir.join(bundle::binary())).is_none() {
        missing("has a binary that does not start", "tao install")
    } else {
        Requirement::ok("plugin", format!("{VERSION} in {}", dir.display()))
    })
}

/// Of the settings files that speak of a switch, the most particular decides.
fn hooks_switched_off() -> Option<Requirement> {
    let project = repo::project_root().unwrap_or_default().join(".claude");
    let paths = [
        project.join("settings.local.json"),
        project.join("settings.json"),
        home::claude().join("settings.json"),
    ];
    let read = |path: &Path| serde_json::from_slice::<Value>(&fs::read(path).ok()?).ok();
    [
        ("/disableAllHooks", true),
        ("/enabledPlugins/tao@skills-dir", false),
    ]
    .into_iter()
    .find_map(|(pointer, off)| {
        let (path, value) = paths
            .iter()
            .find_map(|path| Some((path, read(path)?.pointer(pointer)?.as_bool()?)))?;
        let key = pointer.rsplit('/').next()?;
        let fix = format!("remove \"{key}\" from {}", path.display());
        (value == off).then(|| {
            Requirement::missing(
                "hooks",
                "switched off, so a run in a chat would have no guard",
                fix,
            )
        })
    })
}

/// The plugin's own binary comes last on a chat's PATH, so any other `tao` there is the one that skills run.
fn another_tao() -> Option<Requirement> {
    let found = which::which("tao").ok()?;
    let is_this_one = fs::read(&found).ok() == env::current_exe().and_then(fs::read).ok();
    let detail = format!(
        "skills will run {}, which is another program or version",
        found.display()
    );
    (!is_this_one).then(|| {
        Requirement::missing("PATH", detail, "update or remove it, then run: tao install")
            .optional()
    })
}

fn no_awake_keeper() -> Option<Requirement> {
    let has_one = ["caffeinate", "systemd-inhibit"]
        .iter()
        .any(|program| which::which(program).is_ok());
    let detail = "there is no caffeinate or systemd-inhibit to keep this machine awake";
    (!has_one).then(|| {
        Requirement::missing("sleep", detail, "turn off automatic sleep before a night").optional()
    })
}

fn working(agent: &Health) -> Requirement {
    if agent.name == Agent::Claude.name() && numbers(&agent.detail.english) < CLAUDE {
        return Requirement::missing(
            agent.name,
            format!("{} is too old for tao's hooks", agent.detail),
            "claude update",
        );
    }
    let payer = match agent.payer {
        Payer::Subscription => "; a subscription pays",
        Payer::ApiKey => "; an API key pays",
        Payer::Unknown => "",
    };
    let confinement = if agent.confined {
        ""
    } else {
        "; unguarded, so used only when named with --agent"
    };
    Requirement::ok(agent.name, format!("{}{payer}{confinement}", agent.detail))
}

fn sandbox() -> Requirement {
    if Agent::Claude.can_sandbox() {
        return Requirement::ok(
            "sandbox",
            "used for headless workers where the project's check passes in it",
        );
    }
    let fix = if env::consts::OS == "linux" {
        "install bubblewrap and socat"
    } else {
        "run tao under WSL"
    };
    Requirement::missing("sandbox", "headless workers will have the guard alone", fix).optional()
}

fn version_of(program: impl AsRef<OsStr>) -> Option<String> {
    let output = process::capture(process::command(program).arg("--version"), b"").ok()?;
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The first three numbers in a version line.
fn numbers(version: &str) -> [u32; 3] {
    let mut numbers = version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok());
    [(); 3].map(|()| numbers.next().unwrap_or(0))
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Requirement {
            name,
            state,
            detail,
            fix,
        } in &self.checks
        {
            let mark = match state {
                Readiness::Ok => '✓',
                Readiness::Warning => '!',
                Readiness::Missing => '✗',
            };
            writeln!(f, "{mark} {name:9}{detail}")?;
            if let Some(fix) = fix {
                writeln!(f, "{:11}fix: {fix}", "")?;
            }
        }
        writeln!(
            f,
            "{}",
            if self.ok {
                "tao is ready."
            } else {
                "tao is not ready: fix each ✗ above."
            }
        )
    }
}
