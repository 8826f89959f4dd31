//! A night from end to end, with shell scripts as its workers.

mod applying;
mod chat;
mod checkout;
mod deciding;
mod discarding;
mod exactness;
mod gates;
mod isolation;
mod location;
mod messages;
mod morning;
mod outcomes;
mod projects;
mod queue;
mod reporting;
mod repositories;
mod review;
mod stored;
mod survival;

use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::{Folder, Ran, Sandbox, TAO};

/// A plan whose tasks each have a check that `ID.txt` exists. `depends` holds each task's Depends cell.
fn plan(depends: &[&str]) -> String {
    let row = |(depends, id): (&&str, usize)| {
        format!("| {id} | Write {id} | `test -f {id}.txt` | {depends} |\n")
    };
    format!(
        "| ID | Task | Check | Depends |\n|---|---|---|---|\n{}",
        depends.iter().zip(1..).map(row).collect::<String>()
    )
}

/// The worker that does such a task.
const HONEST: &str = "echo $TAO_TASK_ID >> $TAO_TASK_ID.txt; echo 'STATUS: DONE'";

fn project() -> Folder {
    Sandbox::new().repo("project", &[("README.md", "A project\n")])
}

trait Night {
    fn try_night(&self, plan: &str, worker: &str, flags: &[&str]) -> Ran;
    /// Runs a night that must finish, and returns its report.
    fn night(&self, plan: &str, worker: &str, flags: &[&str]) -> Value;
    /// Starts a night and leaves it running.
    fn spawn_night(&self, plan: &str, worker: &str, flags: &[&str]) -> Child;
    fn report(&self) -> Value;
    fn branch(&self) -> String;
    /// The subjects of the commits on the night's branch, oldest first.
    fn subjects(&self) -> Vec<String>;
    fn page(&self, name: &str) -> String;
    /// Sets keys of the `run` settings, given as `key: value, …`.
    fn prefer(&self, settings: &str);
    /// Something that a worker wrote to `$HOME`, or nothing yet.
    fn noted(&self, name: &str) -> String;
}

impl Night for Folder {
    fn try_night(&self, plan: &str, worker: &str, flags: &[&str]) -> Ran {
        self.tao_fed(
            &[
                &["night", "run", "-", "--json", "--agent-cmd", worker],
                flags,
            ]
            .concat(),
            plan,
        )
    }

    #[track_caller]
    fn night(&self, plan: &str, worker: &str, flags: &[&str]) -> Value {
        self.try_night(plan, worker, flags).ok().json()
    }

    fn spawn_night(&self, plan: &str, worker: &str, flags: &[&str]) -> Child {
        let path = self.sandbox.root.join("plan.md");
        std::fs::write(&path, plan).unwrap();
        let mut command = self.command(
            TAO,
            &[
                &[
                    "night",
                    "run",
                    path.to_str().unwrap(),
                    "--agent-cmd",
                    worker,
                ],
                flags,
            ]
            .concat(),
        );
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    }

    #[track_caller]
    fn report(&self) -> Value {
        self.json(&["night", "report"])
    }

    fn branch(&self) -> String {
        self.report()["branch"].as_str().unwrap().to_owned()
    }

    fn subjects(&self) -> Vec<String> {
        self.git(&[
            "log",
            "--reverse",
            "--format=%s",
            &format!("main..{}", self.branch()),
        ])
        .lines()
        .map(String::from)
        .collect()
    }

    fn page(&self, name: &str) -> String {
        self.read(
            &self.report()["page"]
                .as_str()
                .unwrap()
                .replace("WAKEUP.md", name),
        )
    }

    fn prefer(&self, settings: &str) {
        self.sandbox
            .folder("home/.tao")
            .write("config.yaml", format!("run: {{ {settings} }}\n"));
    }

    fn noted(&self, name: &str) -> String {
        std::fs::read_to_string(self.sandbox.home.join(name)).unwrap_or_default()
    }
}

fn outcomes(report: &Value) -> Vec<&str> {
    report["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|task| task["outcome"].as_str().unwrap())
        .collect()
}

/// All the reasons of the task at this place in the plan, counted from 0.
fn reasons(report: &Value, task: usize) -> String {
    report["tasks"][task]["reasons"]
        .as_array()
        .unwrap()
        .iter()
        .map(|reason| reason.as_str().unwrap())
        .collect::<Vec<_>>()
        .join("\n")
}

/// A zombie that nobody has reaped counts as gone.
fn is_running(folder: &Folder, process: &str) -> bool {
    let state = folder
        .sh(&format!("ps -o stat= -p {}", process.trim()))
        .stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}
