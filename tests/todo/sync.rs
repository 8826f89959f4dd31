//! Sync, one case at a time.

use jiff::{SignedDuration, Timestamp};

use super::reminders::{DEFAULT_LIST, Fault, Reminders};
use super::{LIST, brief, edit_by_hand, todo};
use crate::support::{Folder, Sandbox};

const STATE: &str = "contexts/todo/.sync_state.json";

/// A project whose todos have these titles, already synced.
fn synced(titles: &[&str]) -> (Folder, Reminders) {
    let mut sandbox = Sandbox::new();
    let reminders = Reminders::install(&mut sandbox);
    let project = sandbox.folder("project");
    for title in titles {
        todo(&project, &["add", "--desc", "- a bullet", "--", title]);
    }
    todo(&project, &["sync"]);
    (project, reminders)
}

#[track_caller]
fn refusal(project: &Folder) -> String {
    let ran = project.tao(&["todo", "sync"]);
    assert_eq!(ran.code, 1, "{ran:?}");
    ran.stderr
}

#[test]
fn everything_crosses_both_ways() {
    let (project, reminders) = synced(&["a", "b", "c", "d", "e", "moved"]);
    todo(&project, &["done", "T001"]);
    todo(&project, &["cancel", "T002"]);
    edit_by_hand(&project, "- [ ] T003 c\n", "- [ ] by hand\n");
    {
        let mut phone = reminders.phone();
        phone.touch("d").completed = true;
        phone.delete("e");
        phone.touch("moved").list = "Home".to_owned();
        let new = phone.add("整理发票");
        (new.priority, new.notes) = ("high".to_owned(), "in\nthe drawer".to_owned());
    }
    insta::assert_snapshot!(project.tao(&["todo", "sync"]).ok().stdout, @r#"
    synced with "项目待办": 3 changes here, 4 there
    completed here: T004 d
    cancelled here: T005 e
    added here: T008 整理发票
    completed there: T001 a
    completed there: T002 b
    completed there: T003 c
    added there: T007 by hand
    "#);
    assert_eq!(
        reminders.phone().brief(),
        ["x a", "x b", "x c", "x d", "moved", "整理发票", "by hand"]
    );
    let pulled = todo(&project, &["show", "T008"]);
    assert_eq!(
        [
            &pulled["priority"],
            &pulled["description"],
            &pulled["source"]
        ],
        ["high", "in\nthe drawer", "reminders"]
    );

    let before = (project.read(LIST), reminders.phone().writes);
    todo(&project, &["sync"]);
    let after = (project.read(LIST), reminders.phone().writes);
    assert_eq!(before, after);
    assert_eq!(reminders.phone().lists, [DEFAULT_LIST]);
}

#[test]
fn titles_that_look_like_flags_cross_unchanged() {
    let titles = ["- a bullet", "--help", "-h", "a | b\nc", "12"];
    let (project, reminders) = synced(&titles);
    assert_eq!(reminders.phone().brief(), titles);
    todo(&project, &["edit", "T005", "--title", "--force"]);
    todo(&project, &["sync"]);
    assert_eq!(
        todo(&project, &["sync"])["pulled"]
            .as_array()
            .unwrap()
            .len(),
        0
    );
    assert_eq!(reminders.phone().brief()[4], "--force");
}

#[test]
fn the_later_change_wins() {
    let (project, reminders) = synced(&["a", "b", "c"]);
    for (title, hours) in [("a", -1), ("b", 1), ("c", 1)] {
        let mut phone = reminders.phone();
        let reminder = phone.touch(title);
        reminder.title += " there";
        reminder.modified = Timestamp::now() + SignedDuration::from_hours(hours);
    }
    todo(&project, &["edit", "T001", "--title", "a here"]);
    todo(
        &project,
        &["edit", "T002", "--title", "b here", "--priority", "high"],
    );
    edit_by_hand(&project, "- [ ] T003 c\n", "");
    todo(&project, &["sync"]);
    assert_eq!(
        brief(&project),
        [
            "T001 pending a here",
            "T002 pending b there",
            "T004 pending c there"
        ]
    );
    assert_eq!(reminders.phone().brief(), ["a here", "b there", "c there"]);
    assert_eq!(reminders.phone().touch("b there").priority, "high");
}

#[test]
fn completing_after_a_cancel_makes_it_done() {
    let (project, reminders) = synced(&["a"]);
    todo(&project, &["cancel", "T001"]);
    reminders.phone().touch("a").completed = true;
    reminders.phone().reminders[0].modified += SignedDuration::from_hours(1);
    todo(&project, &["sync"]);
    assert_eq!(brief(&project), ["T001 done a"]);
}

#[test]
fn a_failed_or_empty_listing_cancels_nothing() {
    let (project, reminders) = synced(&["a", "b"]);
    let before = project.read(LIST);
    reminders.phone().fault = Some((2, Fault::Before));
    assert!(refusal(&project).contains("remindctl show failed"));
    reminders.phone().fault = Some((2, Fault::Empty));
    assert!(refusal(&project).contains("counts 2"));
    reminders.phone().fault = Some((0, Fault::Empty));
    assert!(
        project
            .tao(&["todo", "sync"])
            .ok()
            .stdout
            .contains("no todo was cancelled")
    );
    reminders.phone().lists.clear();
    assert!(refusal(&project).contains("no longer has the list"));
    assert_eq!(
        (project.read(LIST), reminders.phone().brief().len()),
        (before, 2)
    );
}

#[test]
fn a_missing_list_file_completes_nothing() {
    let (project, reminders) = synced(&["a"]);
    project.write(LIST, "");
    assert!(refusal(&project).contains("missing or empty"));
    project.write(LIST, "```\n- [ ] T001 a\n");
    assert!(refusal(&project).contains("TODO.md:1: this code fence"));
    assert_eq!(reminders.phone().brief(), ["a"]);
}

#[test]
fn an_add_that_was_cut_short_is_not_made_twice() {
    for fault in [Fault::After, Fault::Kill] {
        for then_empty in [false, true] {
            let (project, reminders) = synced(&["first"]);
            todo(&project, &["add", "a"]);
            reminders.phone().fault = Some((3, fault));
            assert_ne!(project.tao(&["todo", "sync"]).code, 0);
            reminders.phone().touch("a").title = "renamed".to_owned();
            if then_empty {
                reminders.phone().fault = Some((0, Fault::Empty));
                todo(&project, &["sync"]);
                reminders.phone().fault = None;
            }
            todo(&project, &["sync"]);
            assert_eq!(reminders.phone().brief(), ["first", "renamed"]);
            assert_eq!(
                brief(&project),
                ["T001 pending first", "T002 pending renamed"]
            );
        }
    }
}

#[test]
fn lost_state_or_changed_identifiers_make_no_duplicates() {
    let (project, reminders) = synced(&["ours"]);
    reminders.phone().add("theirs");
    todo(&project, &["sync"]);
    reminders
        .phone()
        .reminders
        .iter_mut()
        .for_each(|reminder| reminder.id.insert(0, 'A'));
    todo(&project, &["sync"]);
    std::fs::remove_file(project.path.join(STATE)).unwrap();
    todo(&project, &["sync"]);
    assert_eq!(
        brief(&project),
        ["T001 pending ours", "T002 pending theirs"]
    );
    assert_eq!(reminders.phone().brief(), ["ours", "theirs"]);

    let other = project.sandbox.folder("other project");
    todo(&other, &["sync"]);
    assert_eq!(
        brief(&other),
        ["T001 pending theirs"],
        "one project does not take in another's todos"
    );
}

#[test]
fn pull_and_dry_run_hold_back() {
    let (project, reminders) = synced(&["a"]);
    edit_by_hand(&project, "- [ ] T001 a", "- [ ] new here\n- [x] T001 a");
    reminders.phone().add("new there");
    let before = (project.fingerprint(), reminders.phone().writes);
    let dry = todo(&project, &["sync", "--dry-run"]);
    assert_eq!(
        [&dry["pulled"][0]["title"], &dry["pushed"][1]["title"]],
        ["new there", "new here"]
    );
    assert_eq!(project.fingerprint(), before.0);
    todo(&project, &["sync", "--pull"]);
    assert_eq!(
        (brief(&project).len(), reminders.phone().writes),
        (3, before.1)
    );
    todo(&project, &["sync"]);
    assert_eq!(reminders.phone().brief(), ["x a", "new there", "new here"]);
}

#[test]
fn the_list_is_chosen_exactly_and_no_prompt_is_raised() {
    let (project, reminders) = synced(&[]);
    project.write(".claude/tao.yaml", "todo:\n  reminders_list: My Work\n");
    reminders.phone().lists.push("my-work".to_owned());
    reminders.phone().add("private").list = "my-work".to_owned();
    todo(&project, &["add", "a"]);
    todo(&project, &["sync"]);
    assert_eq!(
        (brief(&project).len(), &*reminders.phone().touch("a").list),
        (1, "My Work")
    );
    reminders.phone().lists.push("My Work".to_owned());
    assert!(refusal(&project).contains("two lists"));
    reminders.phone().unauthorized = true;
    assert!(refusal(&project).contains("next: remindctl authorize"));
}

#[test]
fn without_remindctl_sync_says_so_in_one_line() {
    let mut sandbox = Sandbox::new();
    let project = sandbox.set("PATH", "").folder("project");
    let said = project.tao(&["todo", "sync"]).ok().stdout;
    assert!(
        said.lines().count() == 1
            && said.contains("remindctl is not installed")
            && !project.has("contexts")
    );
}

#[test]
fn the_stored_sample_is_still_read() {
    let (project, reminders) = synced(&[]);
    project.write(
        LIST,
        "- [ ] T001 kept\n- [ ] T002 cut short\n- [x] T003 old\n",
    );
    project.write(STATE, include_str!("samples/sync_state.json"));
    reminders.phone().add("kept").priority = "high".to_owned();
    reminders.phone().add("renamed").notes = "tao: project T002".to_owned();
    todo(&project, &["sync"]);
    assert_eq!(reminders.phone().brief(), ["kept", "renamed"]);
    assert_eq!(reminders.phone().touch("kept").priority, "medium");
    assert_eq!(brief(&project)[1], "T002 pending renamed");
}

#[test]
fn reopening_wins_over_an_earlier_completion_only() {
    let (project, reminders) = synced(&["a", "b"]);
    for (id, title, hours) in [("T001", "a", -1), ("T002", "b", 1)] {
        todo(&project, &["done", id]);
        todo(&project, &["start", id]);
        let mut phone = reminders.phone();
        let reminder = phone.touch(title);
        (reminder.completed, reminder.modified) =
            (true, Timestamp::now() + SignedDuration::from_hours(hours));
    }
    todo(&project, &["sync"]);
    assert_eq!(brief(&project), ["T001 running a", "T002 done b"]);
    assert_eq!(reminders.phone().brief(), ["a", "x b"]);
}

#[test]
fn a_hand_written_todo_keeps_its_id_and_reminder_from_a_copy() {
    let (project, reminders) = synced(&[]);
    project.write(LIST, "- [ ] T001 real\n");
    todo(&project, &["sync"]);
    project.write(LIST, "- [ ] T001 copy\n- [ ] T001 real\n");
    todo(&project, &["sync"]);
    assert_eq!(brief(&project), ["T002 pending copy", "T001 pending real"]);
    assert_eq!(reminders.phone().brief(), ["real", "copy"]);
}
