//! `tao loop`, on a folder of real repositories.

mod daemon;
mod dashboard;
mod discover;
mod history;
mod hosts;
mod iterate;
mod language;
mod plans;
mod recall;
mod verbs;
mod work;

use std::ops::Deref;

use serde_json::Value;

use crate::support::{Folder, Ran, Sandbox, eventually};

const PLAN: &str = "docs/loop-plan.md";

/// Notes its start and its brief, waits while a file `hold-REPO` exists, and then does what [`plan`]'s checks ask.
const WORKER: &str = r#"
repo=$(basename "${PWD%-tao-*}")
cat > "$HOME/brief-$repo-$TAO_TASK_ID"
echo "$repo $TAO_TASK_ID" >> "$HOME/starts"
echo "begun <b>$TAO_TASK_ID</b>" | tee "begun-$TAO_TASK_ID"
echo $$ > "$HOME/pid-$repo-$TAO_TASK_ID"
while [ -e "$HOME/hold-$repo" ] || [ -e "$HOME/hold-$repo-$TAO_TASK_ID" ]; do sleep 0.05; done
[ -e "$HOME/fail-$repo" ] || [ -e "$HOME/fail-$repo-$TAO_TASK_ID" ] || echo made > "made-$TAO_TASK_ID"
echo "STATUS: DONE"
"#;

/// A table of coders' tasks, each proved by a file that the worker makes.
fn plan(ids: &[&str]) -> String {
    let rows: String = ids
        .iter()
        .map(|id| format!("| {id} | Make {id} | `test -f made-{id}` | coder | pending |\n"))
        .collect();
    format!("| ID | Task | Acceptance | Role | Status |\n|---|---|---|---|---|\n{rows}")
}

/// A user's machine, seen from their home folder, which is no repository. Its loop ends with it.
struct Fleet(Folder);

impl Fleet {
    fn new() -> Self {
        Self::on(&Sandbox::new())
    }

    fn on(sandbox: &Sandbox) -> Self {
        Self(sandbox.folder("home"))
    }

    /// A registered repository with a committed plan.
    fn repo(&self, name: &str, plan: &str) -> Folder {
        let repo = self
            .sandbox
            .repo(&format!("home/projects/{name}"), &[(PLAN, plan)]);
        self.ok(&["discover", "--root", "projects"]);
        repo
    }

    fn run(&self, args: &[&str]) -> Ran {
        self.tao(&[&["--json", "loop"], args].concat())
    }

    #[track_caller]
    fn ok(&self, args: &[&str]) -> Value {
        self.run(args).ok().json()
    }

    #[track_caller]
    fn work(&self) -> Value {
        self.ok(&["loop", "--all", "--agent-cmd", WORKER])
    }

    #[track_caller]
    fn up(&self, options: &[&str]) -> Value {
        self.ok(&[&["up", "--port", "0", "--agent-cmd", WORKER], options].concat())
    }

    #[track_caller]
    fn card(&self, name: &str) -> Value {
        let status = self.ok(&["status"]);
        status["repos"]
            .as_array()
            .unwrap()
            .iter()
            .find(|repo| repo["name"] == name)
            .unwrap()
            .clone()
    }

    #[track_caller]
    fn wait_for(&self, name: &str, state: &str) {
        eventually(&format!("{name} is {state}"), || {
            self.card(name)["state"] == state
        });
    }

    /// Every start of a worker so far, as "REPO ID".
    fn starts(&self) -> Vec<String> {
        std::fs::read_to_string(self.path.join("starts"))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    /// Waits for a worker that has written its first file, and returns its process.
    #[track_caller]
    fn worker(&self, repo: &str, id: &str) -> String {
        let process = || {
            self.sh(&format!("cat pid-{repo}-{id}"))
                .stdout
                .trim()
                .to_owned()
        };
        eventually("a worker begins", || self.is_alive(process()));
        process()
    }

    fn remove(&self, name: &str) {
        std::fs::remove_file(self.path.join(name)).unwrap();
    }

    /// A process that has ended but is not yet reaped does not count.
    fn is_alive(&self, process: impl std::fmt::Display) -> bool {
        let state = self.sh(&format!("ps -o stat= -p {process}")).stdout;
        !state.trim().is_empty() && !state.trim().starts_with('Z')
    }
}

impl Deref for Fleet {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.0
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        self.run(&["down"]);
        self.tao(&["open", "--stop"]);
    }
}
