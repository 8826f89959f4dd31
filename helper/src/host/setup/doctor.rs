//! What tao needs of this machine, what is missing, and the fix for each.

use std::{env, fmt};

use anyhow::Result;
use serde::Serialize;

use super::plugin_checks;
use super::requirement::{Requirement, version_of};
use super::version::numbers;
use crate::agent::{Health, Payer};
use crate::host;
use crate::model::Agent;
use crate::sys::language;
use crate::sys::text::{phrase, sayln};
use crate::workspace::Project;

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

pub fn doctor() -> Result<Diagnosis> {
    let agents = Agent::examine_all();
    let mut checks = vec![git()];
    checks.extend(plugin_checks::all()?);
    checks.extend(no_awake_keeper());
    let has_worker = agents.iter().any(|agent| agent.works && agent.confined);
    for agent in &agents {
        match agent.fix {
            None => checks.push(working(agent)),
            Some(fix) if agent.name == Agent::Claude.name() => {
                let check = Requirement::missing(agent.name, agent.detail.clone(), fix);
                checks.push(if has_worker { check.optional() } else { check });
            }
            Some(_) => {}
        }
    }
    checks.push(sandbox());
    if let Some(problem) = host::sandbox::in_the_settings(&Project::current()?)?
        && let Some(fix) = problem.next
    {
        checks.push(Requirement::missing("chat", problem.message, fix));
    }
    Ok(Diagnosis {
        ok: !checks.iter().any(Requirement::is_missing),
        checks,
        agents,
    })
}

fn git() -> Requirement {
    let detail = match version_of("git") {
        Some(version) if numbers(&version) >= GIT => return Requirement::ok("git", version),
        Some(version) => phrase!("{version} is too old", "{version} 太旧"),
        None => phrase!("not installed", "未安装"),
    };
    let [major, minor, _] = GIT;
    let fix = phrase!(
        "install git {major}.{minor} or later",
        "安装 git {major}.{minor} 或更新的版本"
    );
    Requirement::missing("git", detail, fix)
}

fn no_awake_keeper() -> Option<Requirement> {
    let has_one = ["caffeinate", "systemd-inhibit"]
        .iter()
        .any(|program| which::which(program).is_ok());
    if has_one {
        return None;
    }
    let detail = phrase!(
        "there is no caffeinate or systemd-inhibit to keep this machine awake",
        "没有 caffeinate 或 systemd-inhibit，无法阻止这台电脑休眠"
    );
    let fix = phrase!(
        "turn off automatic sleep before a night",
        "夜跑之前先关闭自动休眠"
    );
    Some(Requirement::missing("sleep", detail, fix).optional())
}

fn working(agent: &Health) -> Requirement {
    let version = agent.detail.to_string();
    if agent.name == Agent::Claude.name() && numbers(&version) < CLAUDE {
        let detail = phrase!(
            "{version} is too old for tao's hooks",
            "{version} 太旧，不支持 tao 的钩子"
        );
        return Requirement::missing(agent.name, detail, "claude update");
    }
    let mut detail = match agent.payer {
        Payer::Subscription => phrase!("{version}; a subscription pays", "{version}；由订阅付费"),
        Payer::ApiKey => phrase!("{version}; an API key pays", "{version}；由 API 密钥付费"),
        Payer::Unknown => version.into(),
    };
    if !agent.confined {
        detail.english += "; unguarded, so used only when named with --agent";
        detail.chinese += "；没有守卫，只在用 --agent 指定时才会使用";
    }
    Requirement::ok(agent.name, detail)
}

fn sandbox() -> Requirement {
    if Agent::Claude.can_sandbox() {
        let detail = phrase!(
            "used for headless workers where the project's check passes in it",
            "只要项目的检查能在沙箱里通过，后台执行者就会使用它"
        );
        return Requirement::ok("sandbox", detail);
    }
    let detail = phrase!(
        "headless workers will have the guard alone",
        "后台执行者将只受守卫约束，没有沙箱"
    );
    let fix = if env::consts::OS == "linux" {
        phrase!("install bubblewrap and socat", "安装 bubblewrap 和 socat")
    } else {
        phrase!("run tao under WSL", "在 WSL 里运行 tao")
    };
    Requirement::missing("sandbox", detail, fix).optional()
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = language::of_the_command();
        for check in &self.checks {
            writeln!(f, "{}", check.say(language))?;
        }
        if self.ok {
            sayln!(f, language, "tao is ready.", "tao 已就绪。")
        } else {
            sayln!(
                f,
                language,
                "tao is not ready: fix each ✗ above.",
                "tao 尚未就绪：请先解决上面标有 ✗ 的问题。"
            )
        }
    }
}
