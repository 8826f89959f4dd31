//! `tao open`, in a real browser. What only the loop has is in `tests/loop/dashboard.rs`.

mod deciding;
mod reading;
mod server;

use std::ops::Deref;
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::browser::Browser;
use crate::support::{Folder, Sandbox, TAO};

/// Runs the script that the test has written for the task.
const WORKER: &str = r#"cat > "$HOME/brief-$TAO_TASK_ID"; . "$HOME/worker-$TAO_TASK_ID""#;

/// A project, with the page open on its machine. The server ends with it.
struct Desk {
    project: Folder,
    home: Folder,
    browser: Browser,
    url: String,
}

impl Desk {
    /// `None` means that the test is skipped.
    fn new(files: &[(&str, &str)]) -> Option<Self> {
        let sandbox = Sandbox::new();
        let (project, home) = (sandbox.repo("shop", files), sandbox.folder("home"));
        let browser = Browser::start(&home)?;
        Some(Self {
            url: serve(&home),
            project,
            home,
            browser,
        })
    }

    /// Sets what a task's worker does. It ends by saying that it is done, unless the script has exited.
    fn worker(&self, id: &str, script: &str) {
        let script = format!("{script}\necho 'STATUS: DONE'\n");
        self.home.write(&format!("worker-{id}"), script);
    }

    /// Each row is the cells of `ID | Task | Check`.
    fn start_night(&self, rows: &[&str]) -> Child {
        let rows: String = rows.iter().map(|row| format!("| {row} |\n")).collect();
        self.start_plan(&format!("| ID | Task | Check |\n|---|---|---|\n{rows}"))
    }

    fn start_plan(&self, plan: &str) -> Child {
        self.home.write("plan.md", plan);
        let plan = self.home.path.join("plan.md");
        let arguments = [
            "night",
            "run",
            plan.to_str().unwrap(),
            "--agent-cmd",
            WORKER,
        ];
        let mut command = self.project.command(TAO, &arguments);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().unwrap()
    }

    fn night(&self, rows: &[&str]) {
        assert!(self.start_night(rows).wait().unwrap().success());
    }

    /// As `tao night report` has it.
    fn task(&self, id: &str) -> Value {
        let report = self.project.json(&["night", "report"]);
        let mut tasks = report["tasks"].as_array().unwrap().iter();
        tasks.find(|task| task["id"] == id).unwrap().clone()
    }

    fn open_run(&self) {
        self.open(&self.url);
        self.click("[data-run=shop] .row");
        self.wait_for(".tasks h2", "Tasks");
    }

    fn open_task(&self, id: &str) {
        self.open_run();
        self.click(&format!(".tasks [data-id='{id}']"));
        self.wait_for("span.crumb", id);
    }
}

impl Deref for Desk {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        &self.browser
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.home.tao(&["open", "--stop"]);
    }
}

fn serve(folder: &Folder) -> String {
    let opened = folder.json(&["open", "--no-browser", "--port", "0"]);
    opened["url"].as_str().unwrap().to_owned()
}
