//! The entries for cron and launchd.

use super::reminders::Reminders;
use super::todo;
use crate::support::{Sandbox, eventually};

#[test]
fn a_cron_line_runs_as_cron_would_run_it() {
    let project = Sandbox::new().folder("it's 100% 待办");
    todo(&project, &["add", "Water the plants"]);
    let entries = todo(&project, &["schedule", "cron"])["entries"].clone();
    let lines = [0, 1, 2].map(|entry| entries[entry]["text"].as_str().unwrap().to_owned());
    for (line, (time, job)) in
        lines
            .iter()
            .zip([("*/30 *", "sync"), ("30 8", "extract"), ("0 9", "remind")])
    {
        assert!(
            line.starts_with(&format!("{time} * * * cd "))
                && line.contains(&format!(" todo {job} ")),
            "{line}"
        );
        assert_eq!(line.matches('%').count(), line.matches(r"\%").count());
    }
    let elsewhere = project.sandbox.folder("home");
    assert!(
        elsewhere
            .sh(&lines[2]["0 9 * * * ".len()..].replace(r"\%", "%"))
            .ok()
            .stdout
            .contains("Water the plants")
    );
}

#[test]
fn launchd_gets_one_file_for_each_job() {
    let project = Sandbox::new().folder("a <b> & c");
    let entries = todo(&project, &["schedule", "launchd"])["entries"].clone();
    let text = |entry: usize| entries[entry]["text"].as_str().unwrap();
    assert!(
        text(0).contains("<key>StartInterval</key><integer>1800</integer>")
            && text(0).contains("a &lt;b&gt; &amp; c")
    );
    assert!(
        text(1)
            .contains("<key>Hour</key><integer>8</integer><key>Minute</key><integer>30</integer>")
    );
    assert!(
        entries[2]["path"]
            .as_str()
            .unwrap()
            .starts_with("~/Library/LaunchAgents/tao.todo.remind.")
    );
}

#[test]
fn a_scheduled_sync_that_is_refused_reaches_the_user() {
    let mut sandbox = Sandbox::new();
    let reminders = Reminders::install(&mut sandbox);
    let project = sandbox.folder("project");
    project.write(
        ".claude/tao.yaml",
        "run:\n  notify: 'echo \"$TAO_MESSAGE\" >> notices'\n",
    );
    todo(&project, &["add", "Water the plants"]);
    let entry = todo(&project, &["schedule", "cron"])["entries"][0]["text"].clone();
    let job = &entry.as_str().unwrap()["*/30 * * * * ".len()..];

    reminders.phone().unauthorized = true;
    assert_eq!(project.tao(&["todo", "sync"]).code, 1);
    assert_eq!([project.sh(job).code, project.sh(job).code], [1, 1]);
    eventually("the notice", || {
        project.has("notices") && project.read("notices").contains("System Settings")
    });

    // The terminal's own access does not mend the job's.
    reminders.phone().unauthorized = false;
    todo(&project, &["sync"]);
    for command in ["list", "remind"] {
        let text = project.tao(&["todo", command]).stdout;
        assert!(text.contains("no full access to Reminders"), "{text}");
    }
    project.sh(job).ok();
    assert!(!project.tao(&["todo", "list"]).stdout.contains("Reminders"));
    assert_eq!(project.read("notices").lines().count(), 1);
}
