//! Deciding and applying on the page.

use super::{Desk, WORKER};
use crate::support::browser::{CONTROL, ENTER};
use crate::support::eventually;

const ASSUMES: &str = "echo made > $TAO_TASK_ID.txt; printf 'STATUS: DONE\\nASSUMPTION: prices are in dollars\\n'; exit";
const GIVES_UP: &str = "echo made > $TAO_TASK_ID.txt; printf 'STATUS: BLOCKED\\nREASON: I am unsure of the rate\\n'; exit";
const TWO_TASKS: [&str; 2] = [
    "1 | First | `test -f 1.txt`",
    "2 | Second | `test -f 2.txt`",
];

fn card(id: &str, inside: &str) -> String {
    format!(".decision[data-id='{id}'] {inside}")
}

#[test]
fn a_whole_morning() {
    let Some(desk) = Desk::new(&[]) else { return };
    desk.worker("1", "echo hello > 1.txt");
    desk.worker("2", GIVES_UP);
    desk.worker("3", ASSUMES);
    desk.night(&[TWO_TASKS[0], TWO_TASKS[1], "3 | Third | `test -f 3.txt`"]);

    desk.open(&desk.url);
    desk.wait_for("h1", "2 things need you");
    desk.type_in(".search", "seco");
    desk.wait_for(".found .name", "2 Second");
    assert_eq!(desk.count(".found .row, .run"), 1);
    desk.open_run();
    desk.wait_for("h1", "2 of 3 tasks done");
    assert_eq!(desk.count(".track i"), 3);

    // A task has its own address, which Back and reload keep to.
    desk.click(".tasks [data-id='1']");
    desk.wait_for(".added", "hello");
    desk.reload();
    desk.wait_for(".added", "hello");
    desk.back();
    desk.wait_for("h1", "2 of 3 tasks done");

    desk.click(&card("2", "[data-kind=take]"));
    desk.wait_for(&card("2", ".receipt"), "Taken");
    assert!(desk.task("2")["commit"].is_string());

    // The rest takes only the keyboard.
    desk.click(".tasks [data-id='2']");
    desk.wait_for("h1", "Second");
    desk.press(&["]"]);
    desk.wait_for("h1", "Third");
    desk.press(&["2"]);
    desk.press(&[ENTER]);
    desk.type_in("textarea:focus", &format!("Use euros{CONTROL}{ENTER}"));
    desk.wait_for(".receipt", "Queued: 3");
    desk.press(&["u"]);
    desk.wait_for(".stop", "Tasks are queued");
    desk.press(&["a"]);
    desk.wait_for("dialog h2", "Apply the work");
    assert_eq!(desk.text("dialog .name"), "1 First 2 Second");
    desk.press(&[ENTER]);
    desk.wait_for("dialog h2", "Applied 2 tasks");
    let has = |name| desk.project.has(name);
    assert_eq!(["1.txt", "2.txt", "3.txt"].map(has), [true, true, false]);

    desk.worker("3", "echo euros > 3.txt");
    desk.click("dialog button");
    desk.click(".resume");
    desk.wait_for("h1", "3 of 3 tasks done");
    assert!(desk.home.read("brief-3").contains("Use euros"));
    desk.wait_for(".apply", "Apply 1 task");
}

#[test]
fn some_tasks_go_to_a_new_branch_and_a_conflict_goes_to_a_worker() {
    let Some(desk) = Desk::new(&[]) else { return };
    desk.worker("1", "echo one > 1.txt");
    desk.worker("2", "echo two > 2.txt");
    desk.night(&TWO_TASKS);
    desk.open_run();
    desk.click(".apply");
    desk.click("dialog .row input");
    desk.click(".new-branch");
    desk.type_in(".branch", &format!("second{ENTER}"));
    desk.wait_for("dialog h2", "Applied 1 task");
    assert_eq!(
        desk.project.git(&["ls-tree", "--name-only", "second"]),
        "2.txt"
    );
    assert!(!desk.project.has("2.txt"));

    // A task that is sent back while the dialog is open is not applied.
    desk.click("dialog button");
    desk.click(".apply");
    desk.wait_for("dialog .name", "2 Second");
    desk.project.json(&["night", "answer", "2", "Write more"]);
    desk.click("dialog .primary");
    desk.wait_for("dialog .refusal", "task 2 no longer waits");

    desk.project.commit("Mine", &[("1.txt", "mine\n")]);
    desk.click("dialog button.plain");
    desk.click(".apply");
    desk.click("dialog .primary");
    desk.wait_for("dialog .refusal", "task 1 conflicts with your branch");
    desk.click(".resolve");
    desk.wait_for("dialog h2", "rebuilt on your commit");
    assert_eq!(desk.task("1")["status"], "queued");
}

#[test]
fn a_double_click_is_one_decision_and_can_be_undone() {
    let Some(desk) = Desk::new(&[]) else { return };
    desk.worker("1", ASSUMES);
    desk.worker("2", ASSUMES);
    desk.night(&TWO_TASKS);
    desk.open(&desk.url);
    desk.wait_for("h1", "2 things need you");
    let second_top = || desk.evaluate("document.querySelector('[data-id=\"2\"]').offsetTop");
    let before = second_top();

    desk.double_click(&card("1", "[data-kind=accept]"));
    desk.wait_for("h1", "1 thing needs you");
    desk.wait_for(&card("1", ".receipt"), "It is now kept");
    assert_eq!(second_top(), before);
    assert_eq!(
        ["1", "2"].map(|id| desk.task(id)["accepted"] == true),
        [true, false]
    );

    desk.click(&card("1", ".undo"));
    desk.wait_for("h1", "2 things need you");
    assert_eq!(desk.task("1")["accepted"], false);
}

#[test]
fn a_drop_is_refused_once_the_task_has_changed() {
    let Some(desk) = Desk::new(&[]) else { return };
    desk.worker("1", GIVES_UP);
    desk.night(&TWO_TASKS[..1]);
    desk.open(&desk.url);
    desk.click(&card("1", "[data-kind=drop]"));
    desk.wait_for("dialog h2", "Drop it?");

    desk.worker("1", "echo better > 1.txt");
    desk.project
        .json(&["night", "answer", "1", "The rate is 2"]);
    desk.project.json(&["night", "run"]);
    desk.wait_for("h1", "Nothing needs you");
    desk.click("dialog .danger");
    desk.wait_for(".refusal", "has changed since you looked at it");
    assert_eq!(desk.task("1")["outcome"], "verified");

    // A ✅ can be reverted too, and brought back.
    desk.open_task("1");
    desk.click("[data-kind=revert]");
    desk.click("dialog .danger");
    desk.wait_for(".receipt", "Reverted");
    assert_eq!(desk.task("1")["status"], "cancelled");
    desk.click("[data-kind=undo]");
    desk.wait_for(".heading .badge", "verified");
}

#[test]
fn a_box_keeps_its_text_and_the_keys_while_other_decisions_come() {
    let Some(desk) = Desk::new(&[]) else { return };
    let mut plan = "| ID | Task | Check | Depends |\n|---|---|---|---|\n".to_owned();
    for id in 1..=5 {
        plan += &format!("| {id} | Write {id} | `test -f {id}.txt` | |\n");
        desk.worker(
            &id.to_string(),
            &format!("until [ -e ~/go ]; do sleep 0.05; done; {GIVES_UP}"),
        );
    }
    // Each later decision holds a task up, and so ranks above the first.
    plan += "| 6 | Last | `true` | 2, 3, 4, 5 |\n";
    desk.worker("1", GIVES_UP);
    let mut night = desk.start_plan(&plan);
    desk.open(&desk.url);
    desk.click(&card("1", "[data-kind=redo]"));
    desk.type_in("textarea:focus", "Use the");
    desk.home.write("go", "");
    night.wait().unwrap();
    desk.wait_for("h1", "5 things need you");
    desk.press(&["m"]);
    let typed = "document.querySelector('.decision[data-id=\"1\"] textarea:focus').value";
    assert_eq!(desk.evaluate(typed), "Use them");

    // Nor does the text go when the task itself is answered elsewhere.
    desk.project.json(&["night", "answer", "1", "--accept"]);
    desk.wait_for(&card("1", ".receipt"), "answered elsewhere");
    assert_eq!(desk.evaluate(typed), "Use them");
}

#[test]
fn the_choices_fit_the_task_and_the_advice_is_the_main_button() {
    let Some(desk) = Desk::new(&[("app.txt", "An app\n")]) else {
        return;
    };
    desk.worker(
        "1",
        "echo half > 1.txt; printf 'STATUS: PARTIAL\\nREASON: half is left\\n'; exit",
    );
    desk.worker(
        "2",
        "printf 'It loses data.\\nSTATUS: DONE\\nVERDICT: FAIL\\n'; exit",
    );
    desk.worker(
        "3",
        "echo fine > review.md; printf 'STATUS: DONE\\nVERDICT: PASS\\n'; exit",
    );
    let plan = "| ID | Task | Check | Role |\n|---|---|---|---|\n| 1 | Write it | `test -f 1.txt` | coder |\n\
        | 2 | Review the app | | reviewer |\n| 3 | Review the docs | | reviewer |\n";
    desk.start_plan(plan).wait().unwrap();
    let kinds = || {
        desk.evaluate(
            "[...document.querySelectorAll('.choice')].map((it) => it.dataset.kind).join()",
        )
    };

    desk.open_run();
    desk.wait_for(&card("1", ".primary"), "Send it back");
    desk.open_task("2");
    desk.wait_for(".account", "It loses data.");
    assert_eq!(kinds(), "accept,redo,drop");
    assert!(!desk.text(".choice").contains("Keep"));
    desk.open_task("3");
    desk.wait_for(".added", "fine");
    assert_eq!(kinds(), "accept,redo,revert");
}

#[test]
fn todos_and_yushios_inbox_are_on_the_same_page() {
    let list = "# Todo\n\n- [ ] Make the file\n";
    let Some(desk) = Desk::new(&[("notes/list.md", list)]) else {
        return;
    };
    let worker = format!("TAO_TASK_ID=any; {WORKER}");
    desk.worker("any", GIVES_UP);
    desk.project.tao(&[
        "todo",
        "--file",
        "notes/list.md",
        "run",
        "--agent-cmd",
        &worker,
    ]);
    desk.project
        .json(&["yushio", "init", "--goal", "Keep the docs true"]);
    desk.project.json(&[
        "yushio",
        "note",
        "--to",
        "inbox",
        "The deploy key expires soon",
    ]);

    desk.open(&desk.url);
    desk.wait_for(".inbox", "The deploy key expires soon");
    desk.wait_for(".decision h3", "Make the file");
    let before = desk.project.read("notes/list.md");
    desk.click(".decision [data-kind=take]");
    desk.wait_for(".receipt", "Taken");
    eventually("the list follows", || {
        desk.project.read("notes/list.md").contains("- [x]")
    });
    assert!(!before.contains("- [x]"));
    desk.click("[data-filter=yushio]");
    assert_eq!(desk.text(".run .name small"), "tao/yushio");
}
