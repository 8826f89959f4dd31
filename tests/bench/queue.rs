//! How much sooner a night ends than its tasks would one after another, with a suite that takes real time.

use std::time::{Duration, Instant};

use crate::support::Sandbox;
use crate::timing::row;

const TASKS: u32 = 12;
const WORK_SECONDS: u32 = 12;

/// Each task adds a function and its test, as a real one would, so that every step of the proof runs.
const WORKER: &str = r#"n=$TAO_TASK_ID
printf 'def charge(amount):\n    if amount > 100:\n        return amount - %s\n    return amount\n' $n > shop/rule$n.py
printf 'from shop.rule%s import charge\n\n\ndef test_discount():\n    assert charge(101) == 101 - %s\n\n\ndef test_no_discount():\n    assert charge(50 + 50) == 100\n' $n $n > tests/test_rule$n.py
echo 'STATUS: DONE'"#;

pub fn run() {
    night("a suite of 4 s, and no other check", 4, false);
    night("a suite of 12 s, and a quick check for each task", 12, true);
}

fn night(input: &str, suite_seconds: u32, has_own_checks: bool) {
    let slow_test = format!("import time\n\n\ndef test_slow():\n    time.sleep({suite_seconds})\n");
    let files = [
        ("shop/__init__.py", ""),
        ("tests/__init__.py", ""),
        ("tests/test_slow.py", &slow_test),
    ];
    let repo = Sandbox::new().repo("shop", &files);
    let mut plan = "| ID | Task | Check |\n|-|-|-|\n".to_owned();
    for id in 1..=TASKS {
        let check = if has_own_checks {
            format!("`pytest -q tests/test_rule{id}.py`")
        } else {
            String::new()
        };
        plan += &format!("| {id} | Add discount rule {id} | {check} |\n");
    }
    let worker = format!("sleep {WORK_SECONDS}; {WORKER}");
    let arguments = [
        "night",
        "run",
        "-",
        "--json",
        "--check",
        "pytest -q",
        "--agent-cmd",
        &worker,
    ];
    let started = Instant::now();
    let report = repo.tao_fed(&arguments, &plan).ok().json();
    let elapsed = started.elapsed();
    assert_eq!(report["totals"]["verified"], TASKS, "{report}");
    let one_by_one = Duration::from_secs((TASKS * WORK_SECONDS).into());
    let input = format!("{TASKS} tasks of {WORK_SECONDS} s, three wide; {input}");
    row(
        "night run",
        &input,
        elapsed,
        &[("the work alone, one task after another", one_by_one)],
    );
}
