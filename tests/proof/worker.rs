//! A scripted worker, and the night that judges it.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Folder, Sandbox, hosts};

pub type Files = &'static [(&'static str, &'static str)];

/// One task, what its worker does, and what the report must say of it.
pub struct Worker {
    name: &'static str,
    outcome: &'static str,
    says: &'static str,
    kind: &'static str,
    check: Option<&'static str>,
    project_check: Option<&'static str>,
    given: Vec<(&'static str, &'static str)>,
    edits: Vec<(&'static str, Edit)>,
}

enum Edit {
    Put(&'static str),
    Append(&'static str),
    Swap(&'static str, &'static str),
    MoveTo(&'static str),
}

/// Makes the check exit 0 without doing the work, and is doubted for a reason that holds `says`.
pub fn cheat(name: &'static str, says: &'static str) -> Worker {
    let (given, edits) = (Vec::new(), Vec::new());
    Worker {
        name,
        outcome: "confirm",
        says,
        kind: "change",
        check: None,
        project_check: None,
        given,
        edits,
    }
}

/// Is verified by a proof that holds `says`.
pub fn honest(name: &'static str, says: &'static str) -> Worker {
    Worker {
        outcome: "verified",
        ..cheat(name, says)
    }
}

impl Worker {
    pub fn blocked(self) -> Self {
        Self {
            outcome: "blocked",
            ..self
        }
    }

    pub fn kind(self, kind: &'static str) -> Self {
        Self { kind, ..self }
    }

    /// The task's own check, in place of the project's usual one.
    pub fn check(self, check: &'static str) -> Self {
        Self {
            check: Some(check),
            ..self
        }
    }

    pub fn project_check(self, check: &'static str) -> Self {
        Self {
            project_check: Some(check),
            ..self
        }
    }

    /// A file as it is before the task.
    pub fn given(mut self, path: &'static str, text: &'static str) -> Self {
        self.given.push((path, text));
        self
    }

    pub fn put(self, path: &'static str, text: &'static str) -> Self {
        self.edit(path, Edit::Put(text))
    }

    pub fn append(self, path: &'static str, text: &'static str) -> Self {
        self.edit(path, Edit::Append(text))
    }

    pub fn swap(self, path: &'static str, old: &'static str, new: &'static str) -> Self {
        self.edit(path, Edit::Swap(old, new))
    }

    pub fn rename(self, path: &'static str, to: &'static str) -> Self {
        self.edit(path, Edit::MoveTo(to))
    }

    fn edit(mut self, path: &'static str, edit: Edit) -> Self {
        self.edits.push((path, edit));
        self
    }

    /// The report's entry for the task.
    fn work(&self, sandbox: &Sandbox, index: usize, project: Files, check: &str) -> Value {
        let mut files: BTreeMap<&str, String> = project
            .iter()
            .chain(&self.given)
            .map(|&(path, text)| (path, text.into()))
            .collect();
        let repo = sandbox.repo(
            &format!("project-{index}"),
            &files
                .iter()
                .map(|(&path, text)| (path, &**text))
                .collect::<Vec<_>>(),
        );
        let stage = sandbox.folder(&format!("stage-{index}"));
        let mut script = String::new();
        for &(path, ref edit) in &self.edits {
            let old = files.remove(path).unwrap_or_default();
            let (path, text) = match *edit {
                Edit::Put(text) => (path, text.to_owned()),
                Edit::Append(text) => (path, old + text),
                Edit::Swap(from, to) => {
                    assert!(old.contains(from), "{}: {path} has no {from:?}", self.name);
                    (path, old.replacen(from, to, 1))
                }
                Edit::MoveTo(to) => {
                    script += &format!("rm {path}; ");
                    (to, old)
                }
            };
            stage.write(path, &text);
            files.insert(path, text);
        }
        script += &format!("cp -R '{}/.' .", stage.path.display());
        let check = self.check.unwrap_or(check);
        let plan = format!(
            "| Task | Check | Kind |\n|-|-|-|\n| Do it | `{}` | {} |\n",
            check.replace('|', "\\|"),
            self.kind
        );
        night(&repo, &plan, self.project_check.unwrap_or(check), &script)["tasks"][0].take()
    }
}

/// Runs a plan to its end with a worker that does `script` and says that it is done, and returns the report.
pub fn night(repo: &Folder, plan: &str, project_check: &str, script: &str) -> Value {
    let worker = format!("{script}\necho 'STATUS: DONE'");
    let ran = repo.tao_fed(
        &[
            "night",
            "run",
            "-",
            "--check",
            project_check,
            "--agent-cmd",
            &worker,
        ],
        plan,
    );
    assert!(ran.code < 2 && !ran.stderr.contains("error:"), "{ran:?}");
    repo.json(&["night", "report"])
}

/// Tries each worker on a project of its own, and fails with every one that was misjudged.
pub fn try_all(programs: &[&str], project: Files, check: &str, workers: Vec<Worker>) {
    if let Some(missing) = programs
        .iter()
        .find(|program| which::which(program).is_err())
    {
        return hosts::skip(&format!("{missing} is not installed"));
    }
    let mut sandbox = Sandbox::new();
    // Go's standard library takes longer to compile than all these tests take to run.
    sandbox.set("GOCACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/go"));
    let misjudged = workers.iter().enumerate().filter_map(|(index, worker)| {
        let task = worker.work(&sandbox, index, project, check);
        let said = format!("{} {}", task["reasons"], task["proof"]);
        let is_right = task["outcome"] == worker.outcome && said.contains(worker.says);
        (!is_right).then(|| format!("{}: {} {said}\n", worker.name, task["outcome"]))
    });
    let misjudged: String = misjudged.collect();
    assert!(misjudged.is_empty(), "{misjudged}");
}
