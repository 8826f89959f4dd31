//! `tao loop` on ten repositories and on a hundred, each with a plan of a hundred tasks.

use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::support::{Folder, Sandbox, TAO};
use crate::timing;

const TASKS: usize = 100;
const WORKER: &str = "touch made-$TAO_TASK_ID; echo STATUS: DONE";
/// Long enough for the loop's first look at every repository.
const SETTLING: Duration = Duration::from_secs(10);
const IDLE: Duration = Duration::from_secs(20);
const INTERVAL_SECONDS: f64 = 300.0;

pub fn run() {
    for count in [10, 100] {
        let sandbox = Sandbox::new();
        let repos: Vec<Folder> = (0..count).map(|number| repo(&sandbox, number)).collect();
        let (home, input) = (
            sandbox.folder("home"),
            format!("{count} repositories of {TASKS} tasks"),
        );
        let row = |name: &str, time| timing::row(&format!("loop {name}"), &input, time, &[]);
        let median =
            |args: &[&str]| timing::median(|| home.command(TAO, &[&["loop"], args].concat()), "");
        let once = |args: &[&str]| {
            let started = Instant::now();
            (home.json(&[&["loop"], args].concat()), started.elapsed())
        };
        row("discover", median(&["discover", "--root", "projects"]));
        row("scan", median(&["scan", "--root", "projects"]));
        let (ingested, time) = once(&["ingest"]);
        assert_eq!(ingested["open"], count * TASKS);
        timing::row(
            "loop ingest",
            &format!("{input}, the first time"),
            time,
            &[],
        );
        row("ingest", median(&["ingest"]));
        timing::row(
            "loop status",
            &format!("{input}, the first time"),
            once(&["status"]).1,
            &[],
        );
        row("status", median(&["status"]));
        row("status REPO", median(&["status", "app0"]));

        // The loop is idle once nothing is open: all but one task is ticked, and that one lands.
        for (number, repo) in repos.iter().enumerate() {
            let plan = repo.read("docs/loop-plan.md").replace("pending", "done");
            repo.write(
                "docs/loop-plan.md",
                plan.replacen("done", "pending", usize::from(number == 0)),
            );
        }
        assert_eq!(
            home.json(&["loop", "dispatch", "app0", "--agent-cmd", WORKER])["done"],
            TASKS
        );
        home.json(&["loop", "ingest"]);
        let (up, time) = once(&["up", "--port", "0"]);
        row("up", time);
        if count == 100 {
            timing::figure(
                "loop up",
                &format!("{input}, idle"),
                &idle(&up["pid"].to_string()),
                "",
            );
        }
        row("down", once(&["down"]).1);
    }
}

fn repo(sandbox: &Sandbox, number: usize) -> Folder {
    let roles = ["coder", "coder", "architect", "coder", "reviewer"];
    let row = |task: usize| {
        let (id, role) = (
            format!("P{}-{:02}", task / 20 + 1, task % 20 + 1),
            roles[task % roles.len()],
        );
        format!(
            "| {id} | Handle case {task} of the importer in src/import.rs | `test -f made-{id}` | {role} | pending |\n"
        )
    };
    let rows: String = (0..TASKS).map(row).collect();
    let plan = format!(
        "# Plan\n\n| ID | Task | Acceptance | Role | Status |\n|---|---|---|---|---|\n{rows}"
    );
    let readme =
        "## Usage\n\nSome words on how to use it, with `code` and a [link](docs/loop-plan.md).\n\n"
            .repeat(50);
    let files = [
        ("docs/loop-plan.md", plan.as_str()),
        ("README.md", &readme),
        ("Makefile", "test:\n\ttrue\n"),
    ];
    sandbox.repo(&format!("home/projects/app{number}"), &files)
}

/// Peak memory, and the share of a core: what it uses at rest, plus one look at every repository an interval, git included.
fn idle(pid: &str) -> String {
    let read = |name: &str| fs::read_to_string(format!("/proc/{pid}/{name}")).ok();
    // Fields 14 to 17 are its own time and its children's, in hundredths of a second.
    let busy = || {
        Some(
            read("stat")?
                .split(' ')
                .skip(13)
                .take(4)
                .flat_map(str::parse::<f64>)
                .sum::<f64>()
                / 100.0,
        )
    };
    let measure = || {
        busy()?;
        thread::sleep(SETTLING);
        let look = busy()?;
        thread::sleep(IDLE);
        let share = (busy()? - look) / IDLE.as_secs_f64() + look / INTERVAL_SECONDS;
        let peak: f64 = read("status")?
            .split_once("VmHWM:")?
            .1
            .split_whitespace()
            .next()?
            .parse()
            .ok()?;
        Some(format!(
            "{:.1} MB, {:.2}% of a core",
            peak / 1024.0,
            share * 100.0
        ))
    };
    measure().unwrap_or_else(|| "skipped: it needs /proc".to_owned())
}
