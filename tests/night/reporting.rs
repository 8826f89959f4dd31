//! What the user is told: at bedtime, when the run ends, and in the report.

use super::*;
use crate::support::{assert_chinese, eventually};

const GRADED: &str = "| ID | Task | Check | Grade |\n|-|-|-|-|\n\
    | 1 | Parse dates | `test -f 1.txt` | green |\n\
    | 2 | Show dates | `test -f 2.txt` | yellow: assumes UTC |\n\
    | 3 | Take payments | `test -f 3.txt` | red: which provider? |\n";

#[test]
fn good_night_says_what_each_grade_means_and_why_a_task_has_it() {
    let said = project().tao_fed(&["night", "start", "-"], GRADED).ok();
    let grades: Vec<&str> = said.stdout.lines().skip(1).take(5).collect();
    assert_eq!(
        grades,
        [
            "🟢 Green needs nothing from you, since a check can prove it: task 1",
            "🟡 Yellow is done tonight, and you judge it in the morning:",
            "   task 2, Show dates: assumes UTC",
            "🔴 Red does not start until you answer:",
            "   task 3, Take payments: which provider?",
        ]
    );
}

#[test]
fn the_report_opens_with_a_sentence_and_gives_a_verified_task_two_lines() {
    let repo = project();
    let worker = format!("seq 3 > README.md; {HONEST}; echo \"NOTE: seen in $TAO_TASK_ID\"");
    let report = repo.night(GRADED, &worker, &["--parallel", "1"]);
    assert_eq!(
        report["tasks"][0]["size"],
        serde_json::json!({"files": 2, "added": 4, "removed": 1})
    );
    let page = repo.page("WAKEUP.md");
    assert_eq!(
        page.lines().nth(2),
        Some("2 of 3 tasks done, and 2 need your decision, in this order: 3, 2.")
    );
    let commit = &report["tasks"][0]["commit"].as_str().unwrap()[..8];
    let verified = format!(
        "## ✅ Verified\n\n- **1** Parse dates ({commit} · 2 files, +4 −1)\n  \
         - `test -f 1.txt` fails without the change and passes with it.\n\n## ⚠️"
    );
    assert!(page.contains(&verified), "{page}");
    assert!(page.contains("noticed\n\n- **1** seen in 1\n- **2** seen in 2\n"));
}

#[test]
fn the_user_is_notified_once_when_a_night_ends_and_when_it_stops_for_them() {
    let mut sandbox = Sandbox::new();
    for desktop in ["notify-send", "osascript"] {
        sandbox.program(desktop, "#!/bin/sh\necho \"$*\" >> ~/desktop\n");
    }
    let repo = sandbox.repo("$(shop)", &[("README.md", "A project\n")]);
    repo.prefer("notify: 'echo \"$TAO_MESSAGE\" >> ~/phone'");
    repo.night(&plan(&[""]), HONEST, &[]);
    let ended = "$(shop): 1 of 1 task done, and nothing to decide.\n";
    eventually("both notices", || {
        repo.noted("phone") == ended && repo.noted("desktop").ends_with(ended)
    });

    repo.try_night(&plan(&[""; 4]), "exit 1", &["--parallel", "1"]);
    eventually("the second notice", || {
        repo.noted("phone").lines().count() == 2
    });
    let told = repo.noted("phone");
    assert!(
        told.contains("0 of 4 tasks done") && told.contains("in a row"),
        "{told}"
    );
}

#[test]
fn the_language_is_the_setting_else_the_content_else_the_locale() {
    let mut sandbox = Sandbox::new();
    sandbox.set("LANG", "zh_CN.UTF-8");
    let repo = sandbox.repo("project", &[("README.md", "A project\n")]);
    assert!(repo.tao(&["night", "status"]).stderr.starts_with("错误："));

    assert_eq!(repo.night(&plan(&[""]), HONEST, &[])["language"], "en");
    let error = repo.tao(&["night", "revert", "9"]).stderr;
    assert!(error.starts_with("error: "), "{error}");

    sandbox
        .folder("home/.tao")
        .write("config.yaml", "language: zh\n");
    assert_eq!(repo.night(&plan(&[""]), HONEST, &[])["language"], "zh");
}

#[test]
fn errors_and_housekeeping_follow_the_language() {
    let mut sandbox = Sandbox::new();
    sandbox.set("LANG", "zh_CN.UTF-8");
    let repo = sandbox.repo("project", &[("README.md", "A project\n")]);
    let commands: [&[&str]; 6] = [
        &["status"],
        &["night", "status"],
        &["night", "prune"],
        &["audit", "HEAD..HEAD"],
        &["audit", "absent..HEAD"],
        &["plan", "show", "absent.md"],
    ];
    for command in commands {
        assert_chinese(&repo.tao(command));
    }
    // What tao was doing is a context of the parser's error, which stays in English.
    repo.write(".claude/tao.yaml", "language: [zh]\n");
    repo.write("plan.md", "- [ ] a\n");
    let error = repo.tao(&["plan", "show", "plan.md"]).stderr;
    assert!(error.contains("里的 `language` 有误"), "{error}");
}
