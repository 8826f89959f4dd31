//! What the list says once the user's branch has moved under its work.

use serde_json::json;

use super::run::{DONE, home, project, results, run};
use super::{LIST, brief, todo};

#[test]
fn a_todo_that_conflicts_is_pending_again_and_runs_as_it_now_stands() {
    let project = project();
    project.write(LIST, "- [ ] T001 a\n  - check: `grep -q work T001.txt`\n");
    run(
        &project,
        &[],
        &format!("echo 'The file is now written out.'; {DONE}"),
    );
    project
        .sh("echo mine > T001.txt && git add T001.txt && git commit -qm Mine")
        .ok();
    project.tao(&["apply", "--resolve"]).ok();

    let listed = todo(&project, &["list"]);
    assert_eq!(
        json!([listed["tasks"][0]["status"], listed["next"]]),
        json!(["pending", null])
    );
    assert!(project.read(LIST).contains("The next run resolves"));
    assert_eq!(todo(&project, &["status"])["next"], "tao todo run");

    todo(&project, &["edit", "T001", "--check", "test -f resolved"]);
    let summary = run(
        &project,
        &["T001"],
        &format!("touch resolved; echo 'The two versions are now merged.'; {DONE}"),
    );
    assert_eq!(results(&summary), ["T001 succeeded"], "{summary}");
    let told = home(&project).read("T001.brief");
    assert!(told.contains("must pass: `test -f resolved`"), "{told}");
    assert_eq!(brief(&project), ["T001 done a"]);
    assert_eq!(
        todo(&project, &["show", "T001"])["result"],
        "The file is now written out."
    );
    project.tao(&["apply"]).ok();
    assert_eq!(project.read("T001.txt"), "mine\nwork\n");
}

#[test]
fn no_commit_is_cited_that_the_branch_has_left_behind() {
    let project = project();
    project.write(LIST, "- [ ] T001 a\n");
    run(&project, &[], DONE);
    let old = project.git(&["rev-parse", "tao/todo"]);
    project.git(&["commit", "--quiet", "--allow-empty", "-m", "Mine"]);
    project.tao(&["apply", "--resolve"]).ok();

    let new = project.git(&["rev-parse", "tao/todo"]);
    assert_ne!(old, new);
    assert!(!project.read(LIST).contains(&old[..7]));
    assert_eq!(todo(&project, &["show", "T001"])["commit"], new);
    assert_eq!(todo(&project, &["status"])["tasks"][0]["commit"], new);
}
