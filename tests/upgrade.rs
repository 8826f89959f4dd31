//! Runs that tao 0.1.0 left half done must resume, and their work must apply.
//!
//! The sample is a project in which that version ran a night, the loop and the todos. In each, the first task landed,
//! and the run was stopped while the second's worker was at work. A sample is never edited.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::support::{Folder, Ran, Sandbox};

const WORKER: &str = "cat >> ~/briefs; echo $TAO_TASK_ID > $TAO_TASK_ID.txt; echo 'STATUS: DONE'";

#[derive(Deserialize)]
struct Sample {
    /// As `git fast-export` writes it.
    history: String,
    files: BTreeMap<String, String>,
}

fn project_left_by_the_release() -> Folder {
    let sample: Sample = serde_json::from_str(include_str!("samples/stopped-runs-1.json")).unwrap();
    let sandbox = Sandbox::new();
    let repo = sandbox.folder("project");
    repo.git(&["init", "--quiet", "--initial-branch=main"]);
    Ran::of(
        &mut repo.command("git", &["fast-import", "--quiet"]),
        &sample.history,
    )
    .ok();
    repo.git(&["reset", "--quiet", "--hard"]);
    for (path, content) in &sample.files {
        sandbox.folder("").write(
            path,
            content.replace("@ROOT@", sandbox.root.to_str().unwrap()),
        );
    }
    repo
}

#[test]
fn a_stopped_night_loop_and_todo_run_resume_and_apply() {
    let repo = project_left_by_the_release();
    let runs = repo.json(&["status"])["runs"].clone();
    assert_eq!(runs.as_array().unwrap().len(), 3, "{runs}");

    let resumptions: [(&[&str], &str, &[&str]); 3] = [
        (&["night", "run"], "night/2027-01-02", &["N1", "N2", "N3"]),
        (&["todo", "run"], "tao/todo", &["T001", "T002"]),
        (&["loop", "dispatch", "project"], "tao/loop", &["L1", "L2"]),
    ];
    for (resume, branch, tasks) in resumptions {
        repo.tao(&[resume, &["--agent-cmd", WORKER]].concat()).ok();
        assert_eq!(
            repo.json(&["apply", "--from", branch])["applied"],
            serde_json::json!(tasks)
        );
        let briefs = repo.read("../home/briefs");
        for task in tasks {
            assert_eq!(repo.read(&format!("{task}.txt")).trim(), *task);
            let was_landed = *task == tasks[0];
            assert_eq!(
                briefs.contains(&format!("# Task {task}:")),
                !was_landed,
                "{task}"
            );
        }
    }
    assert_eq!(
        repo.read("../home/briefs")
            .matches("Its work is kept")
            .count(),
        3
    );
    assert_eq!(repo.read("docs/loop-plan.md").matches("done").count(), 2);
    assert_eq!(
        repo.read("contexts/todo/TODO.md").matches("- [x]").count(),
        2
    );
}
