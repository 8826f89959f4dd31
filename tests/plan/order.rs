//! The order that numbered headings imply.

use super::read;
use crate::support::Sandbox;

/// Each task as a run gets it: `id`, with `<ids` if it waits for any.
fn waits(text: &str) -> String {
    let line = |task: tao::plan::PlanTask| match task.depends.join(",") {
        none if none.is_empty() => task.id.unwrap(),
        earlier => format!("{}<{earlier}", task.id.unwrap()),
    };
    let plan = read(text);
    plan.runnable().unwrap();
    let lines: Vec<_> = plan.numbered().into_iter().map(line).collect();
    lines.join(" ")
}

/// A heading for each title, numbered from 1.
fn headings(titles: &[&str]) -> String {
    let heading = |(title, number)| format!("### Task {number}: {title}\n");
    waits(&titles.iter().zip(1..).map(heading).collect::<String>())
}

#[test]
fn numbered_headings_go_in_order_and_nothing_else_does() {
    assert_eq!(headings(&["a", "Parallel downloads", "c"]), "1 2<1 3<2");
    assert_eq!(waits("## 任务一：甲\n## 任务二：乙"), "一 二<一");
    assert_eq!(waits("## Task\u{a0}1: a\n## Task\u{a0}2: b"), "1 2<1");
    assert_eq!(waits("## T1 a\n## T2 b"), "T1 T2<T1");
    assert_eq!(
        waits("# A\n## Task 1: a\n# B\n## Task 1: b\n## Task 2: c"),
        "1 1-2<1 2<1-2"
    );
    assert_eq!(
        waits("| ID | Task |\n|-|-|\n| T1 | a |\n| T2 | b |\n## T1 a\n## T2 b"),
        "T1 T2<T1"
    );

    assert_eq!(
        waits("## BUG-1 a\nStatus: open\n## BUG-2 b\nStatus: open"),
        "BUG-1 BUG-2"
    );
    assert_eq!(waits("- [ ] T1 a\n- [ ] T2 b"), "T1 T2");
    assert_eq!(waits("| ID | Task |\n|-|-|\n| 1 | a |\n| 2 | b |"), "1 2");
}

#[test]
fn a_stated_dependency_or_a_parallel_mark_lifts_the_order() {
    assert_eq!(headings(&["a", "b\nDepends: none", "verify"]), "1 2 3<1,2");
    assert_eq!(
        headings(&["a", "[P] b", "c (parallel)", "verify"]),
        "1 2<1 3<1 4<2,3"
    );
    for mark in [
        "b [P]",
        "b（可并行）",
        "b\n**Parallel:** yes",
        "b\nCan run in parallel with Task 1.",
    ] {
        assert_eq!(headings(&["a", mark, "verify"]), "1 2 3<1,2", "{mark}");
    }
    assert_eq!(headings(&["a", "b\n**Parallel:** no"]), "1 2<1");
    // In order, these would be a cycle.
    assert_eq!(headings(&["a\nDepends: 3", "b", "c"]), "1<3 2 3");
}

#[test]
fn a_finished_task_does_not_free_the_one_after_it() {
    assert_eq!(headings(&["a", "b ✅", "c", "d"]), "1 2<1 3<1,2 4<3");
}

#[test]
fn a_night_starts_each_task_from_the_one_before() {
    let repo = Sandbox::new().repo("project", &[("README.md", "A project\n")]);
    let plan = "### Task 1: Model\n### Task 2: View\n### Task 3: Verify\n";
    let worker =
        "echo $TAO_TASK_ID: step* >> ~/seen; echo x > step$TAO_TASK_ID; echo 'STATUS: DONE'";
    repo.tao_fed(&["night", "run", "-", "--agent-cmd", worker], plan)
        .ok();
    assert_eq!(
        repo.sandbox.folder("home").read("seen"),
        "1: step*\n2: step1\n3: step1 step2\n"
    );
}

#[test]
fn in_the_loop_a_blocked_task_holds_the_headings_after_it() {
    let plan = "### Task 1: Model\n### Task 2: View\n### Task 3: Logo\nDepends: none\n";
    let sandbox = Sandbox::new();
    sandbox.repo("home/projects/app", &[("PLAN.md", plan)]);
    let home = sandbox.folder("home");
    home.json(&["loop", "discover", "--root", "projects"]);
    home.json(&["loop", "ingest"]);
    let worker = "echo $TAO_TASK_ID >> ~/starts; echo 'STATUS: BLOCKED'; echo 'REASON: no schema'";
    home.json(&["loop", "loop", "--all", "--agent-cmd", worker]);
    assert_eq!(home.read("starts"), "1\n3\n");
}
