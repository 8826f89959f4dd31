//! The user's branch moves, and the work gets home all the same.

mod checks;
mod merges;
mod moving;
mod property;
mod pull_request;

use serde_json::Value;

use crate::support::{Folder, Sandbox};

/// Keeps its brief, and runs the script that [`Work::teach`] left for its task.
const WORKER: &str = "cat > ~/brief-$TAO_TASK_ID; echo $TAO_TASK_ID >> ~/starts; \
                      echo 'STATUS: DONE'; . ~/work-$TAO_TASK_ID";

/// Its suite is the scripts in `tests/`.
fn project() -> Folder {
    project_on(&Sandbox::new())
}

fn project_on(sandbox: &Sandbox) -> Folder {
    let files = [
        (".gitignore", "contexts\n"),
        ("test.sh", "for t in tests/*.sh; do sh $t || exit 1; done\n"),
        ("tests/0.sh", "true\n"),
        ("notes.md", "one\n"),
    ];
    sandbox.repo("project", &files)
}

trait Work {
    fn teach(&self, id: &str, script: &str);
    /// Adds a todo that `script` does, and runs the list.
    fn todo(&self, id: &str, script: &str) -> Value;
    fn run_todos(&self) -> Value;
    /// A night with a task for each script, numbered from 1.
    fn night(&self, scripts: &[&str], flags: &[&str]) -> Value;
    /// The task of each worker so far.
    fn starts(&self) -> String;
    fn unapplied(&self, workflow: &str) -> Value;
    /// The JSON error of a `tao apply` that must fail, and change nothing.
    fn refusal(&self, args: &[&str]) -> Value;
}

impl Work for Folder {
    fn teach(&self, id: &str, script: &str) {
        self.write(&format!("../home/work-{id}"), script);
    }

    #[track_caller]
    fn todo(&self, id: &str, script: &str) -> Value {
        self.teach(id, script);
        self.tao(&["todo", "add", &format!("Do {id}")]).ok();
        self.run_todos()
    }

    #[track_caller]
    fn run_todos(&self) -> Value {
        self.tao(&["todo", "run", "--json", "--agent-cmd", WORKER])
            .json()
    }

    #[track_caller]
    fn night(&self, scripts: &[&str], flags: &[&str]) -> Value {
        let mut plan = "| ID | Task |\n|-|-|\n".to_owned();
        for (script, id) in scripts.iter().zip(1..) {
            self.teach(&id.to_string(), script);
            plan += &format!("| {id} | Do part {id} |\n");
        }
        let run = ["night", "run", "-", "--json", "--agent-cmd", WORKER];
        self.tao_fed(&[&run, flags].concat(), &plan).ok().json()
    }

    fn starts(&self) -> String {
        self.read("../home/starts").trim().replace('\n', " ")
    }

    #[track_caller]
    fn unapplied(&self, workflow: &str) -> Value {
        self.json(&[workflow, "report"])["unapplied"].take()
    }

    #[track_caller]
    fn refusal(&self, args: &[&str]) -> Value {
        let checkout = || (self.fingerprint(), self.git(&["for-each-ref"]));
        let before = checkout();
        let ran = self.tao(&[&["apply", "--json"], args].concat());
        assert!(ran.code != 0 && checkout() == before, "{ran:?}");
        ran.json()
    }
}

/// A sandbox in which a printed command finds `tao`.
fn with_tao_on_path() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.prefer(std::path::Path::new(crate::support::TAO).parent().unwrap());
    sandbox
}

const ONE_AT_A_TIME: [&str; 2] = ["--parallel", "1"];
