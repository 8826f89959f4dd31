//! Asking an agent directly, as the engine does, from inside a sandbox.

use std::cell::RefCell;
use std::process::Command;
use std::time::Duration;

use tao::agent::{GUARD_IS_LIVE, Reply, Request};
use tao::model::{Agent, AgentOptions};

use crate::support::{Folder, Sandbox};

pub const LONG: Duration = Duration::from_secs(120);

/// Stands in for `tao hook`: it is live, refuses anything that says "forbidden", and allows the rest.
const HOOK: &str = r#"#!/bin/sh
case $(cat) in
*'"SessionStart"'*) echo "$1" ;;
*forbidden*) exit 2 ;;
*crash*) exit 101 ;;
*'"PermissionRequest"'*) echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}' ;;
esac
"#;

pub struct Worker {
    agent: Agent,
    pub dir: Folder,
    /// Every session that the agent has announced.
    pub sessions: RefCell<Vec<String>>,
}

impl Worker {
    pub fn new(agent: Agent, sandbox: &Sandbox) -> Self {
        sandbox.folder("tao's hook").write_executable("hook", HOOK);
        Self {
            agent,
            dir: sandbox.repo("任务 tree", &[]),
            sessions: RefCell::default(),
        }
    }

    pub fn ask(&self) -> Reply {
        self.ask_as(|request| self.send(request))
    }

    /// Hands the usual request to `send`, which changes what it likes and passes it to [`Self::send`].
    pub fn ask_as(&self, send: impl FnOnce(Request) -> Reply) -> Reply {
        let root = &self.dir.sandbox.root;
        send(Request {
            dir: &self.dir.path,
            prompt: "Do the task",
            resume: None,
            options: &AgentOptions::default(),
            read_only: false,
            sandboxed: false,
            budget_usd: None,
            hook: &[
                root.join("tao's hook/hook").display().to_string(),
                GUARD_IS_LIVE.to_owned(),
            ],
            prepare: &|command| self.prepare(command),
            total: LONG,
            idle: LONG,
            log: &root.join("log"),
            cancelled: &|| false,
            on_session: &|session| self.sessions.borrow_mut().push(session.to_owned()),
        })
    }

    pub fn send(&self, request: Request) -> Reply {
        self.agent.ask(request).unwrap()
    }

    pub fn prepare(&self, command: &mut Command) {
        let sandboxed = self.dir.command("", &[]);
        command.env_clear().envs(
            sandboxed
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.dir.sandbox.root.join("log")).unwrap_or_default()
    }
}

/// `assert_ends!(reply, Ending::Failed(why) if why.contains("…"))`
macro_rules! assert_ends {
    ($reply:expr, $($pattern:tt)+) => {{
        let reply = &$reply;
        assert!(matches!(&reply.ending, $($pattern)+), "{reply:?}");
    }};
}
pub(super) use assert_ends;
